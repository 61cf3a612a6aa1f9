/* An input that executors read in order, taking turns. */
#pragma once

#include "sql/formats/compression.h"
#include "sql/formats/format.h"

/* How far one file, or the request, has been read. It starts as zeros. */
typedef struct {
    u64 offset; /* in the file, or the request's head */
    bool has_ended;
    struct Feed *feed; /* may be NULL. Only the one who has the turn may read through it */
} StreamPosition;

/* This process's way to the bytes from `*position` on, which it advances. `file` is NULL for the request. */
ByteReader *stream_reader(Context *context, Arena *arena, const Input *input, const InputFile *file,
                          StreamPosition *position);
/* The most bytes that an executor should take for that task, when its sink wants large batches. */
size_t stream_task_bytes(Context *context, u64 task);

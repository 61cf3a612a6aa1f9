/* The bytes of one file, or of the request, read at any offset. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/io/io.h"
#include "sql/formats/format.h"

/* Where the bytes are. It lives in the region. */
struct Origin {
    const InputFile *file; /* NULL for the request */
    u64 size;
    const char *memory; /* if they were few, and came as a stream or compressed */
    bool is_spilled;    /* if they were many: they lie in the query's spill file, from `start` */
    u64 start;
};

/* Makes an Origin of bytes as they come. For the planner. It starts as { context, { arena }, most_in_memory }. */
typedef struct {
    Context *context;
    Buffer pending;
    size_t most_in_memory;
    Origin origin;
} OriginFiller;

void origin_filler_add(OriginFiller *filler, Str bytes);
void origin_filler_clear(OriginFiller *filler);
const Origin *origin_filler_finish(OriginFiller *filler, const InputFile *file);

/* A file's bytes as they are stored. */
Origin origin_stored(const InputFile *file);
/* For the planner. It takes in the whole of the request, or of a compressed file. */
const Origin *origin_of(Context *context, const Input *input, u32 position);

/* Runs body(data). If it fails, the message also names the file and, unless it is NULL, the column. */
void origin_run(const Origin *origin, const Str *column, void body(void *), void *data);

/* For the planner: the same for each of an input's files, or for the request unless that has no data. `*origin` is
 * the one in hand. Returns how many there were, with the request as one. */
u32 origin_run_each(Context *context, const Input *input, const Origin **origin, void body(void *), void *data);

typedef struct {
    const Origin *origin;
    IoFile io; /* no path if the bytes are in memory or remote */
    struct Windows *remote;
} OriginReader;

/* It closes with `arena`. */
OriginReader origin_open(Context *context, Arena *arena, const Origin *origin);
/* Both fail with INCORRECT_DATA past the end. */
void origin_read(const OriginReader *reader, void *out, u64 offset, size_t size);
Str origin_load(const OriginReader *reader, Arena *arena, u64 offset, size_t size);

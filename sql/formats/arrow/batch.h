/* The messages of Arrow data, and the buffers of one batch. */
#pragma once

#include "sql/formats/arrow/schema.h"
#include "sql/formats/container/origin.h"
#include "sql/formats/container/packer.h"

/* Where a batch of rows, or of a dictionary's values, lies. */
typedef struct {
    u64 offset;
    u64 body_offset;
    u64 body_size;
    u64 rows;
    MessageKind kind; /* 0 at the end of a stream */
    bool is_packed;
    bool is_delta;
    i64 dictionary_id;
    u32 dictionaries_before; /* how many of the file's dictionary messages apply to it */
} ArrowMessage;

typedef LIST(ArrowMessage) ArrowMessages;

/* Also gives the message's table, which lies in `arena`. */
ArrowMessage arrow_message_read(const OriginReader *file, Arena *arena, u64 offset, FlatTable *table);

/* It ends with its arena. */
typedef struct ArrowBatch ArrowBatch;

ArrowBatch *arrow_batch_open(Arena *arena, const OriginReader *file, Packer *packer, u64 offset,
                             const ArrowField *fields, u32 count);
u64 arrow_batch_rows(const ArrowBatch *batch, const ArrowField *field);
bool arrow_batch_has_nulls(const ArrowBatch *batch, const ArrowField *field);
/* A field's buffers are numbered from 0, which is its validity if it has one. */
u32 arrow_batch_buffer_count(const ArrowBatch *batch, const ArrowField *field);
/* Items of a buffer, aligned, in `arena` or the batch's. Only those are read, unless the buffer is compressed. */
const void *arrow_batch_items(ArrowBatch *batch, Arena *arena, const ArrowField *field, u32 buffer, u64 first,
                              u64 count, size_t width);
/* All of a buffer, in the batch's arena. */
Str arrow_batch_buffer(ArrowBatch *batch, const ArrowField *field, u32 buffer);

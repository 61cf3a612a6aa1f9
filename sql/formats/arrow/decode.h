/* Turns the buffers of an Arrow batch into vectors. Numbers and strings stay where they were read. */
#pragma once

#include "sql/formats/arrow/batch.h"

typedef struct {
    ArrowBatch *batch;
    Arena *arena;
    /* A field's values as they stand at this batch, after one entry that is the type's default. */
    const Vector *(*dictionary)(void *state, const ArrowField *field);
    void *state;
} ArrowDecoder;

/* The result points into both the decoder's arena and the batch's. */
const Vector *arrow_decode(const ArrowDecoder *decoder, const ArrowField *field, u64 first, u64 rows);

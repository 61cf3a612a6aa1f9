/* A uniform sample of bounded size, inside an aggregate state. It draws as ClickHouse's quantile() does. */
#pragma once

#include "sql/aggregates/value_list.h"

#define SAMPLE_SEED 123456

typedef struct {
    ValueList list;
    u64 seen;
    u64 generator; /* 0 until it is seeded */
} Sample;

/* Only the first seed counts. */
INLINE void sample_seed(Sample *sample, u64 seed)
{
    if (!sample->generator)
        sample->generator = seed | 3;
}

/* Below `bound`, from a 64-bit multiplicative PCG. */
INLINE u64 sample_draw(Sample *sample, u64 bound)
{
    sample_seed(sample, SAMPLE_SEED);
    u64 bits = 0;
    for (u32 half = 0; half <= (bound > UINT32_MAX); half++) {
        u64 state = sample->generator;
        sample->generator = state * 6364136223846793005;
        bits = bits << 32 | (u32)((state ^ state >> 22) >> (22 + (state >> 61)));
    }
    return bound > UINT32_MAX ? bits % bound : (u32)bits % (u32)bound;
}

/* Returns where the item was put, or NULL. */
INLINE void *sample_add(Sample *sample, const AggregateWork *work, const void *item, u32 width, u32 limit)
{
    sample->seen++;
    if (sample->list.count < limit) {
        value_list_add(&sample->list, work, item, 1, width);
        return sample->list.items + (size_t)(sample->list.count - 1) * width;
    }
    u64 place = sample_draw(sample, sample->seen);
    return place < limit ? memcpy(sample->list.items + place * width, item, width) : NULL;
}

/* Copies what it keeps of `source`. */
void sample_merge(const ListOps *self, const AggregateWork *work, Sample *target, Sample source, u32 limit);
void sample_save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out);
/* Its memory ends with the block. */
Sample sample_read(const AggregateOps *ops, const AggregateWork *work, Cursor *stored, u32 limit);

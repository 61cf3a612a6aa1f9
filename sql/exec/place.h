/* Where a block stood in its stage's input, for a sink that must bring its blocks back into that order. */
#pragma once

#include "runtime/base/base.h"

typedef struct {
    u64 batch;
    u64 number; /* rises within the batch */
} BlockPlace;

/* For qsort(), over items that start with one. */
static inline int compare_leading_places(const void *left, const void *right)
{
    const BlockPlace *a = left;
    const BlockPlace *b = right;
    if (a->batch != b->batch)
        return a->batch < b->batch ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

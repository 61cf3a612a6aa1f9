/* Sorts rows by several columns, in the order of value_compare(). Used by ORDER BY, inserts and merges. */
#pragma once

#include "runtime/column/vector.h"

typedef struct {
    u32 column;
    bool descending;
    bool nulls_first; /* where NULL and NaN end up, whatever the direction */
} SortKey;

/* The block's row numbers in sorted order; equal rows keep their order. Only the first `limit` need be right. */
u32 *sort_rows(Arena *arena, const Block *block, const SortKey *keys, u32 key_count, u32 limit);

/* Negative if a's row comes first, zero if the rows tie. */
int sort_compare(const Block *a, u32 a_row, const Block *b, u32 b_row, const SortKey *keys, u32 key_count);
/* The first row of a sorted block that does not come before `other`'s row, or with `is_upper` that comes after it. */
u32 sort_bound(const Block *sorted, const Block *other, u32 row, const SortKey *keys, u32 key_count, bool is_upper);

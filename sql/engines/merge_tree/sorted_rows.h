/* What inserts and merges share in putting rows in a key's order. */
#pragma once

#include "runtime/column/sort.h"

/* Sorts by a block's first `count` columns, as parts are sorted. */
static inline SortKey *ascending_keys(Arena *arena, u32 count)
{
    SortKey *keys = ARENA_ZEROED(arena, SortKey, count);
    for (u32 i = 0; i < count; i++)
        keys[i].column = i;
    return keys;
}

static inline u32 *sort_by_all_columns(Arena *arena, const Block *keys)
{
    return sort_rows(arena, keys, ascending_keys(arena, keys->count), keys->count, keys->rows);
}

/* The first row of a sorted block, from `from` on, that comes after a row of `other`; or that does not come before it,
 * unless `past_ties`. */
static inline u32 sorted_search(const Block *block, u32 from, const Block *other, u32 other_row, const SortKey *keys,
                                bool past_ties)
{
    for (u32 end = block->rows; from < end;) {
        u32 middle = from + (end - from) / 2;
        int order = sort_compare(block, middle, other, other_row, keys, block->count);
        if (order < 0 || (order == 0 && past_ties))
            from = middle + 1;
        else
            end = middle;
    }
    return from;
}

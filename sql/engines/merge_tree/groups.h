/* Runs of rows with equal keys. */
#pragma once

#include "runtime/column/vector.h"

/* Group g is the rows order[starts[g]] up to, and without, order[starts[g + 1]]. */
typedef struct {
    const u32 *order;
    const u32 *starts;
    u32 count;
} Groups;

/* `order` sorts the keys; NULL if they are sorted already. There must be rows. */
Groups find_groups(Arena *arena, const Block *keys, const u32 *order);
/* As GROUP BY forms them, which tells apart floats that sort as equal. They are in no useful order. */
Groups find_identical_rows(Arena *arena, const Block *keys);
/* The first row of each. */
u32 *group_firsts(Arena *arena, const Groups *groups);

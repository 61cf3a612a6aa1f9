/* Most cells of a column tell nothing about its type that earlier ones have not. These pass over such cells fast. */
#pragma once

#include "runtime/base/str.h"

/* The rest of one column of a tile. */
typedef struct {
    const Str *first;
    u32 stride;
    u32 count;
} CellRun;

INLINE void cell_run_skip(CellRun *run, u32 count)
{
    run->count -= count;
    run->first += run->count ? (size_t)count * run->stride : 0;
}

/* Both count from the start of the run. */

/* Numbers of up to 15 bytes, with no leading zero or exponent. */
u32 count_plain_numbers(CellRun run, bool may_be_negative, bool may_have_point);
/* Cells that differ from `known` only in their time of day, if that is a plain date or time, perhaps in quotes. */
u32 count_times_of_day(CellRun run, Str known);

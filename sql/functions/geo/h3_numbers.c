/* The bits of a cell's number. */
#include "sql/functions/geo/h3_plane.h"

#define ALL_DIGITS (((u64)1 << H3_FINEST * DIGIT_BITS) - 1)
#define CELL_MODE ((u64)1 << 59)
/* The digit that a pentagon's descendants never start with. */
#define MISSING_DIGIT 1

/* All ones, as are the digits past a cell's resolution. */
INLINE u64 unused_digits(u32 resolution)
{
    return ((u64)1 << digit_shift(resolution)) - 1;
}

u32 h3_leading_digit(u64 cell)
{
    u64 digits = cell & ALL_DIGITS & ~unused_digits(h3_resolution(cell));
    return digits ? digits >> (bit_width(digits) - 1) / DIGIT_BITS * DIGIT_BITS : 0;
}

bool h3_is_valid(u64 cell)
{
    u64 unused = unused_digits(h3_resolution(cell));
    u64 sevens = cell & cell >> 1 & cell >> 2 & ALL_DIGITS / 7;
    return cell >> 56 == CELL_MODE >> 56 && h3_base(cell) < H3_BASE_CELLS && sevens == unused / 7 &&
           !(h3_base_is_pentagon(h3_base(cell)) && h3_leading_digit(cell) == MISSING_DIGIT);
}

bool h3_is_pentagon(u64 cell)
{
    return h3_base_is_pentagon(h3_base(cell)) && !h3_leading_digit(cell);
}

u64 h3_base_cell(u32 base)
{
    return CELL_MODE | (u64)base << 45 | ALL_DIGITS;
}

u64 h3_descendant_count(u32 levels)
{
    return levels ? 7 * h3_descendant_count(levels - 1) : 1;
}

u64 h3_cell_count(u32 resolution)
{
    return 2 + (H3_BASE_CELLS - 2) * h3_descendant_count(resolution);
}

u64 h3_at_resolution(u64 cell, u32 resolution)
{
    u64 kept = cell & ~unused_digits(h3_resolution(cell)) & ~((u64)15 << 52);
    return kept | (u64)resolution << 52 | unused_digits(resolution);
}

void h3_add_children(Arena *arena, Cells *cells, u64 cell, u32 resolution)
{
    u32 next = h3_resolution(cell) + 1;
    if (next > resolution) {
        LIST_ADD(arena, cells, cell);
        return;
    }
    for (u64 digit = 0; digit <= DIRECTIONS; digit++) {
        if (digit != MISSING_DIGIT || !h3_is_pentagon(cell))
            h3_add_children(arena, cells, h3_at_resolution(cell, next) | digit << digit_shift(next), resolution);
    }
}

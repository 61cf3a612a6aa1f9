/* Uber's H3 grid: hexagons, and twelve pentagons, on an icosahedron that is projected onto the Earth. A cell is a
 * 64-bit number that holds one of 122 base cells and a digit for each finer resolution. Calls take valid cells. */
#pragma once

#include "runtime/base/list.h"
#include "sql/context.h"

#define H3_FINEST 15
#define H3_BASE_CELLS 122
#define H3_MOST_CORNERS 10

/* In degrees. */
typedef struct {
    f64 latitude;
    f64 longitude;
} Place;

typedef LIST(u64) Cells;

INLINE u32 h3_resolution(u64 cell)
{
    return cell >> 52 & 15;
}

INLINE u32 h3_base(u64 cell)
{
    return cell >> 45 & 127;
}

bool h3_is_valid(u64 cell);
bool h3_is_pentagon(u64 cell);
u64 h3_base_cell(u32 base);
/* Of a hexagon, so many resolutions further down. */
u64 h3_descendant_count(u32 levels);
u64 h3_cell_count(u32 resolution);
/* Its ancestor, or its central descendant. */
u64 h3_at_resolution(u64 cell, u32 resolution);
/* Adds its descendants in ascending order. */
void h3_add_children(Arena *arena, Cells *cells, u64 cell, u32 resolution);

/* The place is finite. */
u64 h3_cell_at(Place place, u32 resolution);
Place h3_centre(u64 cell);
/* Anticlockwise, with a further corner where a side bends over an edge of the icosahedron. Returns how many. */
u32 h3_corners(u64 cell, Place corners[H3_MOST_CORNERS]);
/* On the unit sphere. */
f64 h3_area(u64 cell);

/* Adds the cells from `nearest` to `farthest` steps away, ring by ring. */
void h3_add_rings(Context *context, Arena *arena, Cells *cells, u64 cell, u32 nearest, u32 farthest);
/* The fewest steps between two cells, or -1 if they differ in resolution or are more than two faces apart. */
i64 h3_steps_between(u64 from, u64 to);
bool h3_base_is_pentagon(u32 base);
bool h3_are_neighbours(u64 a, u64 b);

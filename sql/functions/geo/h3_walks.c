/* Steps from cell to cell. */
#include <stdlib.h>

#include "runtime/base/hash.h"
#include "sql/functions/geo/h3_plane.h"

/* Whether the cell was new to the set, whose free slots are 0. */
static bool mark_seen(u64 *seen, size_t capacity, u64 cell)
{
    size_t at = hash_u64(cell) & (capacity - 1);
    while (seen[at] && seen[at] != cell)
        at = (at + 1) & (capacity - 1);
    bool is_new = !seen[at];
    seen[at] = cell;
    return is_new;
}

/* The way to a ring's cell, counting anticlockwise. */
static Lattice ring_offset(u32 ring, u32 number)
{
    Lattice offset = { (i32)ring, (i32)(number % ring) };
    for (u32 side = number / ring; side > 0; side--)
        offset = (Lattice){ offset.a - offset.b, offset.a };
    return offset;
}

/* One of a pentagon's comes twice. */
static void find_neighbours(u64 cell, u64 beside[DIRECTIONS])
{
    bool has_all = true;
    for (u32 i = 0; has_all && i < DIRECTIONS; i++) {
        beside[i] = h3_cell_moved(cell, ring_offset(1, i));
        has_all = beside[i];
    }
    if (has_all)
        return;
    u32 resolution = h3_resolution(cell);
    bool is_pentagon = h3_is_pentagon(cell);
    Spot spot = is_pentagon ? h3_spot_of_cell(cell, &(Plane){ 0 }) : h3_own_spot(cell);
    for (int i = 0; i < DIRECTIONS; i++) {
        spot.face = is_pentagon ? h3_face_after(spot.face) : spot.face;
        beside[i] = h3_cell_beside(spot, turned(h3_step(resolution), is_pentagon ? INWARDS : i), resolution);
    }
}

/* Near a pentagon the rings are not those of a plane, so they are found from neighbour to neighbour. */
static void spread_rings(Context *context, Arena *arena, Cells *cells, u64 cell, u32 nearest, u32 farthest)
{
    u32 resolution = h3_resolution(cell);
    Arena *scratch = arena_child(arena);
    u64 most_cells = MIN(4 * (u64)(farthest + 1) * (farthest + 1), h3_cell_count(resolution));
    size_t capacity = next_power_of_two(2 * most_cells);
    u64 *seen = ARENA_ZEROED(scratch, u64, capacity);
    Cells found = { 0 };
    LIST_ADD(scratch, &found, cell);
    mark_seen(seen, capacity, cell);
    for (u32 ring = 0, at = 0; ring <= farthest && at < found.count; ring++) {
        context_check(context);
        for (u32 end = found.count; at < end; at++) {
            u64 each = found.items[at];
            if (ring >= nearest)
                LIST_ADD(arena, cells, each);
            u64 beside[DIRECTIONS];
            if (ring < farthest)
                find_neighbours(each, beside);
            for (u32 i = 0; ring < farthest && i < DIRECTIONS; i++)
                if (mark_seen(seen, capacity, beside[i]))
                    LIST_ADD(scratch, &found, beside[i]);
        }
    }
    arena_destroy(scratch);
}

static bool is_near_pentagon(u64 cell, u32 steps)
{
    Plane own = h3_own_spot(cell).at;
    bool is_near = false;
    for (int corner = 0; corner < 3; corner++)
        is_near |= cabs(own - turned(2, 2 * corner)) <= (steps + 1) * cabs(h3_step(h3_resolution(cell)));
    return is_near;
}

/* Returns false, having added some, if the rings are not those of a plane. */
static bool add_flat_rings(Context *context, Arena *arena, Cells *cells, u64 cell, u32 nearest, u32 farthest)
{
    Plane step = 0;
    Spot spot = { 0 };
    if (nearest == 0)
        LIST_ADD(arena, cells, cell);
    for (u32 ring = MAX(nearest, 1); ring <= farthest; ring++) {
        context_check(context);
        /* As in the H3 library, a lone ring starts one cell earlier than those of a disc. */
        for (u32 i = !nearest; i < DIRECTIONS * ring + !nearest; i++) {
            Lattice offset = ring_offset(ring, i);
            u64 moved = h3_cell_moved(cell, offset);
            if (!moved && step == 0) {
                if (is_near_pentagon(cell, farthest))
                    return false;
                spot = h3_spot_of_cell(cell, &step);
            }
            if (!moved)
                moved = h3_cell_beside(spot, (offset.a + offset.b * turns[2]) * step, h3_resolution(cell));
            LIST_ADD(arena, cells, moved);
        }
    }
    return true;
}

void h3_add_rings(Context *context, Arena *arena, Cells *cells, u64 cell, u32 nearest, u32 farthest)
{
    u32 count = cells->count;
    if (add_flat_rings(context, arena, cells, cell, nearest, farthest))
        return;
    cells->count = count;
    spread_rings(context, arena, cells, cell, nearest, farthest);
}

bool h3_are_neighbours(u64 a, u64 b)
{
    for (u32 i = 0; a != b && i < DIRECTIONS; i++) {
        u64 beside = h3_cell_moved(a, ring_offset(1, i));
        if (!beside || beside == b)
            return beside || h3_steps_between(a, b) == 1;
    }
    return false;
}

/* False unless the spot's face is this one, or shares an edge with it. */
static bool unfold_onto(Face face, Spot spot, Plane *at)
{
    f64 weights[3] = { 0 };
    bool is_shared[3] = { 0 };
    f64 outside = 0;
    u32 shared = 0;
    for (u32 i = 0; i < 3; i++) {
        const u8 *same = memchr(face.corners, spot.face.corners[i], 3);
        shared += same != NULL;
        if (same)
            is_shared[same - face.corners] = true;
        *(same ? &weights[same - face.corners] : &outside) = weight_of(spot.at, i);
    }
    *at = 0;
    for (size_t i = 0; i < 3; i++)
        *at += 2 * turns[2 * i] * (weights[i] + (is_shared[i] ? outside : -outside));
    return shared >= 2;
}

static i64 steps_along(Plane way, u32 resolution)
{
    Lattice steps = h3_nearest_point(way, resolution);
    return MAX(MAX(labs(steps.a), labs(steps.b)), labs(steps.a - steps.b));
}

i64 h3_steps_between(u64 from, u64 to)
{
    if (from == to)
        return 0;
    if (h3_resolution(from) != h3_resolution(to))
        return -1;
    /* A hexagon's descendants lie on one plane. */
    Plane step;
    if (h3_base(from) == h3_base(to) && !h3_base_is_pentagon(h3_base(from)))
        return steps_along(h3_spot_of_cell(to, &step).at - h3_spot_of_cell(from, &step).at, h3_resolution(from));
    Spot ends[] = { h3_own_spot(from), h3_own_spot(to) };
    i64 fewest = -1;
    for (u32 i = 0; i < FACES; i++) {
        Plane start;
        Plane end;
        if (!unfold_onto(h3_face(i), ends[0], &start) || !unfold_onto(h3_face(i), ends[1], &end))
            continue;
        i64 steps = steps_along(end - start, h3_resolution(from));
        fewest = fewest < 0 ? steps : MIN(fewest, steps);
    }
    return fewest;
}

/* Whether points lie in shapes on a plane. A boundary belongs to its shape. */
#include <math.h>

#include "sql/functions/geo/shapes.h"

#define MOST_BANDS 1024
/* An edge may cross every band, so a long ring gets fewer. */
#define MOST_BAND_ENTRIES ((u32)1 << 22)

typedef struct {
    const f64 *x;
    const f64 *y;
    u32 count;
    bool is_hole;
    /* A constant ring is cut into horizontal bands, each with the edges that touch it. */
    u32 bands;
    f64 bottom;
    f64 top;
    f64 bands_per_unit;
    u32 *band_starts;
    u32 *edges;
} Ring;

/* Polygons one after another, each an outer ring and then its holes. */
typedef LIST(Ring) Rings;

typedef enum { OUTSIDE, INSIDE, ON_EDGE } Place;

static void list_rings(Arena *arena, Rings *rings, const Shapes *shapes, Span shape)
{
    rings->count = 0;
    for (u32 i = 0; i < shape.size; i++) {
        Span polygon = shapes->polygons[shape.start + i];
        for (u32 j = 0; j < polygon.size; j++) {
            Span ring = shapes->rings[polygon.start + j];
            LIST_ADD(arena, rings, (Ring){ shapes->x + ring.start, shapes->y + ring.start, ring.size, j > 0 });
        }
    }
}

INLINE u32 band_of(const Ring *ring, f64 y)
{
    f64 band = (y - ring->bottom) * ring->bands_per_unit;
    return band < ring->bands ? (u32)band : ring->bands - 1;
}

/* Edge i ends at point i. */
INLINE u32 edge_start(const Ring *ring, u32 edge)
{
    return (edge ? edge : ring->count) - 1;
}

/* Counts each band's edges, or, once there is room for them, places them from each band's end backwards. */
static void deal_edges(Ring *ring)
{
    for (u32 edge = 0; edge < ring->count; edge++) {
        u32 a = band_of(ring, ring->y[edge_start(ring, edge)]);
        u32 b = band_of(ring, ring->y[edge]);
        for (u32 band = MIN(a, b); band <= MAX(a, b); band++) {
            if (ring->edges)
                ring->edges[--ring->band_starts[band]] = edge;
            else
                ring->band_starts[band]++;
        }
    }
}

static void cut_into_bands(Arena *arena, Ring *ring, u32 all_points)
{
    ring->bottom = INFINITY;
    ring->top = -INFINITY;
    for (u32 i = 0; i < ring->count; i++) {
        if (!isfinite(ring->x[i]) || !isfinite(ring->y[i]))
            fail(BAD_ARGUMENTS, "A polygon's corners must be finite");
        ring->bottom = MIN(ring->bottom, ring->y[i]);
        ring->top = MAX(ring->top, ring->y[i]);
    }
    u32 most = MIN(MOST_BANDS, MOST_BAND_ENTRIES / all_points);
    ring->bands = MAX(1, MIN(ring->count, most));
    ring->bands_per_unit = ring->bands / (ring->top - ring->bottom);
    ring->band_starts = ARENA_ZEROED(arena, u32, ring->bands + 1);
    deal_edges(ring);
    for (u32 band = 0; band < ring->bands; band++)
        ring->band_starts[band + 1] += ring->band_starts[band];
    ring->edges = ARENA_ARRAY(arena, u32, ring->band_starts[ring->bands]);
    deal_edges(ring);
}

/* Counts the edges that a ray to the right crosses. */
static Place place_in(const Ring *ring, f64 x, f64 y)
{
    if (ring->bands && !(y >= ring->bottom && y <= ring->top))
        return OUTSIDE;
    const u32 *band = ring->bands ? ring->band_starts + band_of(ring, y) : (const u32[]){ 0, ring->count };
    bool inside = false;
    for (u32 i = band[0]; i < band[1]; i++) {
        u32 to = ring->bands ? ring->edges[i] : i;
        u32 from = edge_start(ring, to);
        f64 from_x = ring->x[from] - x;
        f64 from_y = ring->y[from] - y;
        f64 to_x = ring->x[to] - x;
        f64 to_y = ring->y[to] - y;
        f64 turn = from_x * to_y - to_x * from_y;
        if (UNLIKELY(turn == 0 && from_x * to_x + from_y * to_y <= 0))
            return ON_EDGE;
        inside ^= ((from_y <= 0) & (to_y > 0) & (turn > 0)) | ((from_y > 0) & (to_y <= 0) & (turn < 0));
    }
    return inside ? INSIDE : OUTSIDE;
}

static bool rings_hold(const Rings *rings, f64 x, f64 y)
{
    bool held = false;
    FOR_EACH (ring, *rings) {
        if (!ring->is_hole && held)
            break;
        held = ring->is_hole ? held && place_in(ring, x, y) != INSIDE : place_in(ring, x, y) != OUTSIDE;
    }
    return held;
}

/* The arguments are x, y and, unless it is constant, the shape. */
static const Vector *run_in_polygon(const Batch *batch)
{
    const Rings *constant = batch->call->data;
    Shapes shapes =
        constant ? (Shapes){ 0 } : shapes_of(batch->arena, vector_flatten(batch->arena, batch->arguments[2]));
    Rings own = { 0 };
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        if (row % TILE_ROWS == 0)
            context_check(batch->context);
        if (!constant)
            list_rings(batch->arena, &own, &shapes, vector_span(batch->arguments[2], row));
        ((u8 *)result->data)[row] =
            rings_hold(constant ? constant : &own, batch_double(batch, 0, row), batch_double(batch, 1, row));
    }
    return result;
}

static void bind_in_shape(Context *context, Call *call)
{
    call_take_doubles(context, call, 2);
    call->result = type_of(TYPE_UINT8);
    call->costly = true;
    const Vector *constant = call_constant(call, 2);
    if (!constant)
        return;
    Rings *rings = ARENA_NEW(context->shared, Rings, 0);
    Shapes shapes = shapes_of(context->shared, constant->entries);
    list_rings(context->shared, rings, &shapes, vector_span(constant, 0));
    u32 points = 1;
    FOR_EACH (ring, *rings)
        points += ring->count;
    FOR_EACH (ring, *rings)
        cut_into_bands(context->shared, ring, points);
    call->data = rings;
    call->count = 2;
}

static const Function in_shape = { "pointInPolygon", 3, 3, bind_in_shape, run_in_polygon };

static void bind_in_polygon(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_point(call->types[0]), "a tuple of two numbers");
    u32 deepest = call->count > 2 ? POLYGON_DEPTH : MULTI_POLYGON_DEPTH;
    u32 depth = call_take_shape(context, call, 1, deepest);
    for (u32 i = 2; i < call->count; i++)
        call_expect(context, call, i, call_take_shape(context, call, i, deepest) == depth,
                    "a shape of the same kind as the first");
    const Expr *shape = call->arguments[1];
    for (u32 level = depth; level < MULTI_POLYGON_DEPTH; level++)
        shape = level == depth ? expr_call(context, STR("array"), call->arguments + 1, call->count - 1)
                               : EXPR_CALL_OF(context, "array", shape);
    const Expr *point = call->arguments[0];
    const Expr *arguments[] = { expr_field(context, point, 0), expr_field(context, point, 1), shape };
    call->replacement = expr_bind(context, &in_shape, arguments, COUNT_OF(arguments));
}

static const Vector *run_in_ellipses(const Batch *batch)
{
    u8 *inside = ARENA_ZEROED(batch->arena, u8, batch->rows);
    for (u32 first = 2; first < batch->call->count; first += 4) {
        for (u32 row = 0; row < batch->rows; row++) {
            f64 x =
                (batch_double(batch, 0, row) - batch_double(batch, first, row)) / batch_double(batch, first + 2, row);
            f64 y = (batch_double(batch, 1, row) - batch_double(batch, first + 1, row)) /
                    batch_double(batch, first + 3, row);
            inside[row] |= x * x + y * y <= 1;
        }
    }
    return vector_over(batch->arena, batch->call->result, inside, NULL, batch->rows);
}

static void bind_in_ellipses(Context *context, Call *call)
{
    if (call->count % 4 != 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "pointInEllipses takes x, y and four numbers for each ellipse");
    for (u32 i = 0; i < call->count; i++)
        call_expect(context, call, i, call->types[i]->id == TYPE_FLOAT64, "a Float64");
    call->result = type_of(TYPE_UINT8);
    call->takes_constants = true;
}

// clang-format off
const Function containment_functions[] = {
    { "pointInPolygon", 2, ANY_COUNT, bind_in_polygon,
      .doc = "Whether a point is in a ring but not in the holes that follow it, or in a polygon, or in one of several.",
      .example = { "pointInPolygon((1, 1), [(0, 0), (4, 0), (0, 4)])", "1" } },
    { "pointInEllipses", 6, ANY_COUNT, bind_in_ellipses, run_in_ellipses,
      .doc = "Whether x and y are in any ellipse, each given by its centre's x and y and its two half axes.",
      .example = { "pointInEllipses(3., 0., 0., 0., 4., 1.)", "1" } },
    { 0 },
};
// clang-format on

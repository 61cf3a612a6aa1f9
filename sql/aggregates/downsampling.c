/* Largest-Triangle-Three-Buckets: the few points of a series that best keep its shape in a chart. */
#include <math.h>

#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_list.h"
#include "sql/exec/mask.h"

/* A point is the order keys of two Float64s. */
typedef struct {
    ListOps list;
    u64 wanted;
} DownsamplingOps;

typedef struct {
    f64 x;
    f64 y;
} Point;

static bool is_time(const Type *type)
{
    return type_is_date(type) || type_is_datetime(type);
}

static const u64 *coordinates_of(Arena *arena, const Vector *values)
{
    u64 *keys = ARENA_ARRAY(arena, u64, values->rows);
    order_keys(keys, is_time(values->type) ? units_of(arena, values) : reals_of(arena, values), values->rows,
               LAYOUT_F64);
    return keys;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    Arena *arena = work->arena;
    const Pair *points =
        pairs_of(arena, coordinates_of(arena, arguments[0]), coordinates_of(arena, arguments[1]), rows);
    const u8 *mask = mask_and(arena, mask_of_numbers(arena, arguments[0]), mask_of_numbers(arena, arguments[1]), rows);
    value_lists_add(work, states, points, sizeof(Pair), mask, rows);
}

static Point point_of(Pair keys)
{
    return (Point){ order_key_units(keys.first, LAYOUT_F64), order_key_units(keys.second, LAYOUT_F64) };
}

static Point centre_of(const Pair *points, u32 start, u32 end)
{
    Point sum = { 0 };
    for (u32 i = start; i < end; i++) {
        Point point = point_of(points[i]);
        sum = (Point){ sum.x + point.x, sum.y + point.y };
    }
    return (Point){ sum.x / (end - start), sum.y / (end - start) };
}

/* The point that makes the largest triangle with the two corners. */
static Point farthest_out(const Pair *points, u32 start, u32 end, Point before, Point after)
{
    Point best = point_of(points[start]);
    f64 largest = 0;
    for (u32 i = start; i < end; i++) {
        Point point = point_of(points[i]);
        f64 area = fabs(before.x * point.y + point.x * after.y + after.x * before.y - before.x * after.y -
                        point.x * before.y - after.x * point.y);
        if (area > largest) {
            largest = area;
            best = point;
        }
    }
    return best;
}

/* Point `place` of the `kept`. The ends stay, and the points between them are shared out among the other places. */
static Point choose(const Pair *points, u32 count, u32 kept, u32 place, Point before)
{
    if (kept == count || place == 0 || place == kept - 1)
        return point_of(points[place == 0 ? 0 : count - kept + place]);
    f64 width = (f64)(count - 2) / (kept - 2);
    u32 start = 1 + (u32)((place - 1) * width), end = 1 + (u32)(place * width);
    u32 next_end = (u32)MIN(1 + floor((place + 1.0) * width), count);
    return farthest_out(points, start, end, before, centre_of(points, end, next_end));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Arena *arena = work->arena;
    Span *spans = ARENA_ARRAY(arena, Span, count);
    u32 total = 0;
    for (u32 i = 0; i < count; i++) {
        const ValueList *list = state_at(states, i);
        spans[i] = (Span){ total, MIN(list->count, ((const DownsamplingOps *)ops)->wanted) };
        total = elements_checked((u64)total + spans[i].size);
    }
    f64 *units = ARENA_ARRAY(arena, f64, 2 * (size_t)total);
    for (u32 i = 0; i < count; i++) {
        const ValueList *list = state_at(states, i);
        Pair *points = (Pair *)list->items;
        pairs_sort(arena, points, list->count);
        Point point = { 0 };
        for (u32 place = 0; place < spans[i].size; place++) {
            point = choose(points, list->count, spans[i].size, place, point);
            units[spans[i].start + place] = point.x;
            units[(size_t)total + spans[i].start + place] = point.y;
        }
    }
    return vector_of_arrays(arena, ops->result, spans, count,
                            vector_of_units(arena, ops->result->children[0], units, total));
}

static const AggregateOps *bind_downsampling(Context *context, const Signature *signature)
{
    signature_need_parameters(signature, 1);
    const Type *axes[2];
    for (u32 i = 0; i < 2; i++) {
        const Type *type = signature->types[i];
        if (!is_time(type) && !type_is_number(type) && type->id != TYPE_DECIMAL)
            fail(NOT_IMPLEMENTED, "%s takes numbers, dates and times, not %s", signature->function->info.name,
                 type_name(context->arena, type));
        axes[i] = is_time(type) ? type : type_of(TYPE_FLOAT64);
    }
    DownsamplingOps *self =
        ARENA_NEW(context->shared, DownsamplingOps, list_ops(sizeof(Pair)), parameter_natural(signature, 0, 0));
    self->list.ops.add = add;
    self->list.ops.finish = finish;
    self->list.ops.result = type_array(context->shared, type_tuple(context->shared, axes, NULL, 2));
    return &self->list.ops;
}

const Aggregate downsampling_aggregates[] = {
    { ABOUT("largestTriangleThreeBuckets", "As many of the points (x, y) as the parameter says, chosen for a chart.",
            "largestTriangleThreeBuckets(3)(number, number = 4) FROM numbers(9)", "[(0,0),(4,1),(8,0)]",
            .aliases = "lttb"),
      2, 2, bind_downsampling, .max_parameters = 1 },
    { { 0 } },
};

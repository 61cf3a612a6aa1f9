/* Areas and perimeters on a plane. As in ClickHouse, a ring is not closed unless it repeats its first point. */
#include <math.h>

#include "sql/functions/geo/shapes.h"

#define FEWEST_CLOSED_POINTS 4

typedef struct {
    f64 (*of_ring)(const f64 *x, const f64 *y, u32 count);
} Measure;

static f64 clockwise_area(const f64 *x, const f64 *y, u32 count)
{
    f64 twice = 0;
    for (u32 i = 1; count >= FEWEST_CLOSED_POINTS && i < count; i++)
        twice += (x[i - 1] + x[i]) * (y[i - 1] - y[i]);
    return twice / 2;
}

static f64 length(const f64 *x, const f64 *y, u32 count)
{
    f64 total = 0;
    for (u32 i = 1; i < count; i++)
        total += sqrt((x[i] - x[i - 1]) * (x[i] - x[i - 1]) + (y[i] - y[i - 1]) * (y[i] - y[i - 1]));
    return total;
}

static const Vector *run_measure(const Batch *batch)
{
    const Measure *measure = batch->call->data;
    Shapes shapes = shapes_of(batch->arena, batch->arguments[0]);
    f64 *totals = ARENA_ZEROED(batch->arena, f64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Span shape = vector_span(batch->arguments[0], row);
        for (u32 i = 0; i < shape.size; i++) {
            Span polygon = shapes.polygons[shape.start + i];
            for (const Span *ring = shapes.rings + polygon.start; polygon.size--; ring++)
                totals[row] += measure->of_ring(shapes.x + ring->start, shapes.y + ring->start, ring->size);
        }
    }
    return batch_result_of(batch, totals, LAYOUT_F64);
}

static void bind_measure(Context *context, Call *call)
{
    call_take_multi_polygons(context, call);
    call->result = type_of(TYPE_FLOAT64);
    call->costly = true;
}

// clang-format off
const Function measure_functions[] = {
    { "polygonAreaCartesian", 1, 1, bind_measure, run_measure, &(const Measure){ clockwise_area },
      .doc = "A shape's area. A clockwise ring adds to it, and an anticlockwise one takes away.",
      .example = { "polygonAreaCartesian([(0., 0.), (0., 4.), (3., 0.), (0., 0.)])", "6" } },
    { "polygonPerimeterCartesian", 1, 1, bind_measure, run_measure, &(const Measure){ length },
      .doc = "The length of a shape's rings.",
      .example = { "polygonPerimeterCartesian([(0., 0.), (0., 4.), (3., 0.), (0., 0.)])", "12" } },
    { 0 },
};
// clang-format on

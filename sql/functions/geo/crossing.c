#include "sql/functions/geo/crossing.h"

#include <math.h>

#define MOST_PAIRS_OF_SIDES 1024
/* Far above what rounding can do to a cross product, as a share of its terms. */
#define DOUBT 1e-12

typedef struct {
    f64 x, y;
} Point;

typedef struct {
    Point low, high;
} Box;

static Box box_of(const Shapes *shapes, Span shape)
{
    Box box = { { INFINITY, INFINITY }, { -INFINITY, -INFINITY } };
    for (const Span *polygon = shapes->polygons + shape.start; shape.size--; polygon++) {
        Span ring = polygon->size ? shapes->rings[polygon->start] : (Span){ 0 };
        for (u32 at = ring.start; at < ring.start + ring.size; at++) {
            box.low = (Point){ MIN(box.low.x, shapes->x[at]), MIN(box.low.y, shapes->y[at]) };
            box.high = (Point){ MAX(box.high.x, shapes->x[at]), MAX(box.high.y, shapes->y[at]) };
        }
    }
    return box;
}

/* 1 or -1 for a point that is surely on one side of the line, and otherwise 0. */
static int side_of(const Point line[2], Point point)
{
    f64 left = (line[1].x - line[0].x) * (point.y - line[0].y);
    f64 right = (line[1].y - line[0].y) * (point.x - line[0].x);
    f64 doubt = DOUBT * (fabs(left) + fabs(right));
    return (left - right > doubt) - (right - left > doubt);
}

static bool lies_across(const Point line[2], const Point ends[2])
{
    return side_of(line, ends[0]) * side_of(line, ends[1]) < 0;
}

static Point corner_of(const Shapes *shapes, Span ring, u32 number)
{
    u32 at = ring.start + (number < ring.size ? number : 0);
    return (Point){ shapes->x[at], shapes->y[at] };
}

/* Empty unless it is long enough to enclose something, whether or not it repeats its first point. */
static Span first_ring(const Shapes *shapes, Span shape)
{
    const Span *polygon = shapes->polygons + shape.start;
    Span ring = shape.size && polygon->size ? shapes->rings[polygon->start] : (Span){ 0 };
    if (ring.size != 3)
        return ring.size > 3 ? ring : (Span){ 0 };
    Point first = corner_of(shapes, ring, 0);
    Point last = corner_of(shapes, ring, 2);
    return first.x != last.x || first.y != last.y ? ring : (Span){ 0 };
}

Meeting shapes_meeting(const Shapes shapes[2], const Span chosen[2])
{
    Box a = box_of(&shapes[0], chosen[0]);
    Box b = box_of(&shapes[1], chosen[1]);
    if (a.high.x < b.low.x || b.high.x < a.low.x || a.high.y < b.low.y || b.high.y < a.low.y)
        return SHAPES_ARE_APART;
    Span rings[] = { first_ring(&shapes[0], chosen[0]), first_ring(&shapes[1], chosen[1]) };
    if ((u64)rings[0].size * rings[1].size > MOST_PAIRS_OF_SIDES)
        return SHAPES_MAY_MEET;
    for (u32 i = 0; i < rings[0].size; i++) {
        Point one[] = { corner_of(&shapes[0], rings[0], i), corner_of(&shapes[0], rings[0], i + 1) };
        for (u32 j = 0; j < rings[1].size; j++) {
            Point other[] = { corner_of(&shapes[1], rings[1], j), corner_of(&shapes[1], rings[1], j + 1) };
            if (lies_across(one, other) && lies_across(other, one))
                return SHAPES_CROSS;
        }
    }
    return SHAPES_MAY_MEET;
}

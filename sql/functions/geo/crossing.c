#include "sql/functions/geo/crossing.h"

#define MOST_PAIRS_OF_SIDES 1024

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
        return SURELY_APART;
    Span rings[] = { first_ring(&shapes[0], chosen[0]), first_ring(&shapes[1], chosen[1]) };
    if ((u64)rings[0].size * rings[1].size > MOST_PAIRS_OF_SIDES)
        return MAY_MEET;
    for (u32 i = 0; i < rings[0].size; i++) {
        Point one[] = { corner_of(&shapes[0], rings[0], i), corner_of(&shapes[0], rings[0], i + 1) };
        for (u32 j = 0; j < rings[1].size; j++) {
            Point other[] = { corner_of(&shapes[1], rings[1], j), corner_of(&shapes[1], rings[1], j + 1) };
            if (sides_meeting(one, other) == SURELY_CROSSING)
                return SURELY_CROSSING;
        }
    }
    return MAY_MEET;
}

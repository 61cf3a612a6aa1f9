/* Points and lines on a plane, with tests that own up to what rounding leaves in doubt. */
#pragma once

#include <math.h>

#include "sql/functions/geo/shapes.h"

/* Far above what rounding can do to a cross product, as a share of its terms. */
#define DOUBT 1e-12

typedef struct {
    f64 x, y;
} Point;

/* 1 for a point that is surely left of the line, -1 for one surely right of it, and otherwise 0. */
static inline int side_of(const Point line[2], Point point)
{
    f64 left = (line[1].x - line[0].x) * (point.y - line[0].y);
    f64 right = (line[1].y - line[0].y) * (point.x - line[0].x);
    f64 doubt = DOUBT * (fabs(left) + fabs(right));
    return (left - right > doubt) - (right - left > doubt);
}

static inline bool are_apart_on_axis(f64 a0, f64 a1, f64 b0, f64 b1)
{
    return MAX(a0, a1) < MIN(b0, b1) || MAX(b0, b1) < MIN(a0, a1);
}

typedef enum { SURELY_APART, SURELY_CROSSING, MAY_MEET } Meeting;

static inline Meeting sides_meeting(const Point a[2], const Point b[2])
{
    if (are_apart_on_axis(a[0].x, a[1].x, b[0].x, b[1].x) || are_apart_on_axis(a[0].y, a[1].y, b[0].y, b[1].y))
        return SURELY_APART;
    int ends_of_a = side_of(b, a[0]) * side_of(b, a[1]);
    int ends_of_b = side_of(a, b[0]) * side_of(a, b[1]);
    if (ends_of_a > 0 || ends_of_b > 0)
        return SURELY_APART;
    return ends_of_a < 0 && ends_of_b < 0 ? SURELY_CROSSING : MAY_MEET;
}

/* The corner after the last is the first. */
static inline Point corner_of(const Shapes *shapes, Span ring, u32 number)
{
    u32 at = ring.start + (number < ring.size ? number : 0);
    return (Point){ shapes->x[at], shapes->y[at] };
}

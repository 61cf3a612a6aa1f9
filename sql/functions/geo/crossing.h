/* Whether two shapes meet, where that is plain to see. */
#pragma once

#include "sql/functions/geo/shapes.h"

typedef enum { SHAPES_ARE_APART, SHAPES_CROSS, SHAPES_MAY_MEET } Meeting;

/* It looks only at their boxes, and at the outer rings of small ones. Their points are finite. */
Meeting shapes_meeting(const Shapes shapes[2], const Span chosen[2]);

/* Whether two shapes meet, where that is plain to see. */
#pragma once

#include "sql/functions/geo/plane.h"

/* It looks only at their boxes, and at the outer rings of small ones. Their points are finite. */
Meeting shapes_meeting(const Shapes shapes[2], const Span chosen[2]);

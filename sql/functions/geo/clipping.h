/* The intersection or union of two small rings that plainly cross, without the cost of setting up GEOS. */
#pragma once

#include "runtime/column/builder.h"
#include "sql/functions/geo/shapes.h"

/* Adds a row of polygons. False, with nothing added, unless each shape is one simple ring, the rings cross, and no
 * corner is on or near a side of the other. Their points are finite. */
bool shapes_try_clipping(Builder *out, const Shapes shapes[2], const Span chosen[2], bool wants_union);

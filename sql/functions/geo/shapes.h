/* Arguments that are rings, polygons or several polygons. */
#pragma once

#include "sql/functions/numeric/operands.h"

/* How many arrays deep their points are. */
enum { RING_DEPTH = 1, POLYGON_DEPTH, MULTI_POLYGON_DEPTH };

/* Array(Array(Array(Tuple(Float64, Float64)))), flat at every level. */
typedef struct {
    const Span *polygons;
    const Span *rings;
    const f64 *x;
    const f64 *y;
} Shapes;

Shapes shapes_of(Arena *arena, const Vector *flat);
bool type_is_point(const Type *type);
/* Converts an argument's points to Float64, and returns its depth. */
u32 call_take_shape(Context *context, Call *call, u32 index, u32 deepest);
/* Makes every argument several polygons, of which a ring or a polygon is the only one. */
void call_take_multi_polygons(Context *context, Call *call);

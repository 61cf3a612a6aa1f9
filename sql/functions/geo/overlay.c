/* How polygons on a plane relate and combine, through GEOS. A process loads it when it first needs it. */
#include "sql/functions/geo/clipping.h"
#include "sql/functions/geo/crossing.h"

typedef enum { INTERSECTION, UNION, EITHER_ALONE, HULL, WITHIN, EQUALS, INTERSECTS, DISTANCE } Overlay;

#if __has_include(<geos_c.h>)

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>
#include <math.h>
#include <stdio.h>

#include "runtime/base/library.h"
#include "runtime/column/builder.h"
#include "sql/analysis/analyze.h"

// clang-format off
#define GEOS_FUNCTIONS(X) \
    X(GEOS_init_r) X(GEOSContext_setErrorMessageHandler_r) X(GEOSCoordSeq_copyFromArrays_r) X(GEOSCoordSeq_getSize_r) \
    X(GEOSCoordSeq_getXY_r) X(GEOSGeom_createLinearRing_r) X(GEOSGeom_createPolygon_r) X(GEOSGeom_createCollection_r) \
    X(GEOSGeom_destroy_r) X(GEOSGeom_getCoordSeq_r) X(GEOSGeomTypeId_r) X(GEOSGetNumGeometries_r) \
    X(GEOSGetGeometryN_r) X(GEOSGetExteriorRing_r) X(GEOSGetNumInteriorRings_r) X(GEOSGetInteriorRingN_r) \
    X(GEOSisEmpty_r) X(GEOSIntersection_r) X(GEOSUnion_r) X(GEOSSymDifference_r) X(GEOSConvexHull_r) X(GEOSWithin_r) \
    X(GEOSEquals_r) X(GEOSIntersects_r) X(GEOSDistance_r)
// clang-format on

static struct {
    GEOS_FUNCTIONS(LIBRARY_POINTER)
} geos;

static GEOSContextHandle_t handle;
static char problem[256];

static void note_problem(const char *message, void *unused)
{
    snprintf(problem, sizeof problem, "%s", message);
}

static void *load_geos(Context *context, Arena *arena, const Call *call)
{
    static const char *const names[] = { GEOS_FUNCTIONS(LIBRARY_NAME) NULL };
    if (library_load(call->function->name, (const char *[]){ "libgeos_c.so.1", NULL }, names, &geos)) {
        handle = geos.GEOS_init_r();
        geos.GEOSContext_setErrorMessageHandler_r(handle, note_problem, NULL);
    }
    return NULL;
}

static void expect_success(const Batch *batch, bool succeeded)
{
    if (!succeeded)
        fail(BAD_ARGUMENTS, "%s was given a polygon that is not valid: %s", batch->call->function->name, problem);
}

static void destroy(void *geometry)
{
    geos.GEOSGeom_destroy_r(handle, geometry);
}

static GEOSGeometry *owned(const Batch *batch, Arena *scratch, GEOSGeometry *geometry)
{
    expect_success(batch, geometry);
    arena_defer(scratch, destroy, geometry);
    return geometry;
}

/* With its first point again at the end, unless it is there. */
static Span close_ring(Arena *scratch, Shapes *points, Span ring)
{
    u32 last = ring.start + ring.size - 1;
    if (points->x[last] == points->x[ring.start] && points->y[last] == points->y[ring.start])
        return ring;
    const f64 **axes[] = { &points->x, &points->y };
    for (u32 i = 0; i < COUNT_OF(axes); i++) {
        f64 *closed = ARENA_ARRAY(scratch, f64, ring.size + 1);
        memcpy(closed, *axes[i] + ring.start, ring.size * sizeof *closed);
        closed[ring.size] = closed[0];
        *axes[i] = closed;
    }
    return (Span){ 0, ring.size + 1 };
}

/* NULL if it is too short to enclose anything. */
static GEOSGeometry *make_ring(Arena *scratch, Shapes points, Span ring)
{
    ring = ring.size ? close_ring(scratch, &points, ring) : ring;
    if (ring.size <= 3)
        return NULL;
    GEOSCoordSequence *corners =
        geos.GEOSCoordSeq_copyFromArrays_r(handle, points.x + ring.start, points.y + ring.start, NULL, NULL, ring.size);
    return corners ? geos.GEOSGeom_createLinearRing_r(handle, corners) : NULL;
}

static void check_finite(const Batch *batch, const Shapes *shapes, Span shape)
{
    for (const Span *polygon = shapes->polygons + shape.start; shape.size--; polygon++) {
        for (u32 i = 0; i < polygon->size; i++) {
            Span ring = shapes->rings[polygon->start + i];
            for (u32 at = ring.start; at < ring.start + ring.size; at++) {
                if (!isfinite(shapes->x[at]) || !isfinite(shapes->y[at]))
                    fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s needs finite points", batch->call->function->name);
            }
        }
    }
}

static GEOSGeometry *make_shape(const Batch *batch, Arena *scratch, const Shapes *shapes, Span shape)
{
    GEOSGeometry **polygons = ARENA_ARRAY(scratch, GEOSGeometry *, shape.size);
    u32 count = 0;
    for (const Span *polygon = shapes->polygons + shape.start; shape.size--; polygon++) {
        GEOSGeometry **rings = ARENA_ARRAY(scratch, GEOSGeometry *, polygon->size);
        u32 made = 0;
        for (u32 i = 0; i < polygon->size && (made || !i); i++) {
            rings[made] = make_ring(scratch, *shapes, shapes->rings[polygon->start + i]);
            made += rings[made] != NULL;
        }
        if (made)
            polygons[count++] = geos.GEOSGeom_createPolygon_r(handle, rings[0], rings + 1, made - 1);
    }
    if (count == 1)
        return owned(batch, scratch, polygons[0]);
    return owned(batch, scratch, geos.GEOSGeom_createCollection_r(handle, GEOS_MULTIPOLYGON, polygons, count));
}

static void add_ring(Builder *rings, const GEOSGeometry *ring)
{
    const GEOSCoordSequence *corners = geos.GEOSGeom_getCoordSeq_r(handle, ring);
    Builder *points = rings->children;
    unsigned count = 0;
    geos.GEOSCoordSeq_getSize_r(handle, corners, &count);
    for (unsigned i = 0; i < count; i++) {
        builder_add(points);
        geos.GEOSCoordSeq_getXY_r(handle, corners, i, builder_add(&points->children[0]),
                                  builder_add(&points->children[1]));
    }
    builder_end_array(rings);
}

/* Leaves out points and lines, which have no area. Returns how many it added. */
static u32 add_polygons(Builder *polygons, const GEOSGeometry *geometry)
{
    int kind = geos.GEOSGeomTypeId_r(handle, geometry);
    u32 count = 0;
    for (int i = 0; kind >= GEOS_MULTIPOLYGON && i < geos.GEOSGetNumGeometries_r(handle, geometry); i++)
        count += add_polygons(polygons, geos.GEOSGetGeometryN_r(handle, geometry, i));
    if (kind != GEOS_POLYGON || geos.GEOSisEmpty_r(handle, geometry))
        return count;
    add_ring(polygons->children, geos.GEOSGetExteriorRing_r(handle, geometry));
    for (int i = 0; i < geos.GEOSGetNumInteriorRings_r(handle, geometry); i++)
        add_ring(polygons->children, geos.GEOSGetInteriorRingN_r(handle, geometry, i));
    builder_end_array(polygons);
    return 1;
}

static void add_result(const Batch *batch, Arena *scratch, const GEOSGeometry *a, const GEOSGeometry *b, Builder *out)
{
    Overlay operation = *(const Overlay *)batch->call->data;
    if (operation == DISTANCE) {
        expect_success(batch, geos.GEOSDistance_r(handle, a, b, builder_add(out)));
    } else if (operation == HULL) {
        if (!add_polygons(out, owned(batch, scratch, geos.GEOSConvexHull_r(handle, a))))
            builder_end_array(out);
    } else if (operation >= WITHIN) {
        char holds = (operation == WITHIN   ? geos.GEOSWithin_r
                      : operation == EQUALS ? geos.GEOSEquals_r
                                            : geos.GEOSIntersects_r)(handle, a, b);
        expect_success(batch, holds <= 1);
        builder_add_integer(out, holds);
    } else {
        GEOSGeometry *combined = (operation == INTERSECTION ? geos.GEOSIntersection_r
                                  : operation == UNION      ? geos.GEOSUnion_r
                                                            : geos.GEOSSymDifference_r)(handle, a, b);
        add_polygons(out->children, owned(batch, scratch, combined));
        builder_end_array(out);
    }
}

static bool try_plain_case(Builder *out, Overlay operation, const Shapes shapes[2], const Span chosen[2])
{
    if (operation == INTERSECTION || operation == UNION)
        return shapes_try_clipping(out, shapes, chosen, operation == UNION);
    Meeting meeting = operation == INTERSECTS ? shapes_meeting(shapes, chosen) : MAY_MEET;
    if (meeting != MAY_MEET)
        builder_add_integer(out, meeting == SURELY_CROSSING);
    return meeting != MAY_MEET;
}

static const Vector *run_operation(const Batch *batch)
{
    u32 count = batch->call->count;
    Shapes shapes[2];
    for (u32 i = 0; i < count; i++)
        shapes[i] = shapes_of(batch->arena, batch->arguments[i]);
    Builder out = builder_start(batch->arena, batch->call->result, batch->rows);
    Arena *scratch = arena_child(batch->arena);
    for (u32 row = 0; row < batch->rows; row++) {
        context_check(batch->context);
        Span chosen[2] = { 0 };
        for (u32 i = 0; i < count; i++) {
            chosen[i] = vector_span(batch->arguments[i], row);
            check_finite(batch, &shapes[i], chosen[i]);
        }
        if (try_plain_case(&out, *(const Overlay *)batch->call->data, shapes, chosen))
            continue;
        GEOSGeometry *given[2] = { 0 };
        for (u32 i = 0; i < count; i++)
            given[i] = make_shape(batch, scratch, &shapes[i], chosen[i]);
        add_result(batch, scratch, given[0], given[1], &out);
        arena_reset(scratch);
    }
    return builder_finish(&out);
}

static void bind_operation(Context *context, Call *call)
{
    Overlay operation = *(const Overlay *)call->data;
    call_take_multi_polygons(context, call);
    const char *result = operation == DISTANCE ? "Float64"
                         : operation >= WITHIN ? "UInt8"
                         : operation == HULL   ? "Polygon"
                                               : "MultiPolygon";
    call->result = type_parse(context->shared, str_of(result));
    call->kernel = run_operation;
    call->open = load_geos;
    call->can_fail = true;
}

#else

static void bind_operation(Context *context, Call *call)
{
    fail(NOT_IMPLEMENTED, "%s needs GEOS, and this Stoa was built without it", call->function->name);
}

#endif

// clang-format off
#define OPERATION(name, count, operation) name, count, count, bind_operation, NULL, &(const Overlay){ operation }
#define SQUARES "([(0., 0.), (0., 2.), (2., 2.), (2., 0.)], [(1., 1.), (1., 3.), (3., 3.), (3., 1.)])"

const Function overlay_functions[] = {
    { OPERATION("polygonsIntersectionCartesian", 2, INTERSECTION), .doc = "The polygons that are in both shapes.",
      .example = { "polygonAreaCartesian(polygonsIntersectionCartesian" SQUARES ")", "1" } },
    { OPERATION("polygonsUnionCartesian", 2, UNION), .doc = "The polygons that are in either shape.",
      .example = { "polygonAreaCartesian(polygonsUnionCartesian" SQUARES ")", "7" } },
    { OPERATION("polygonsSymDifferenceCartesian", 2, EITHER_ALONE), .doc = "The polygons that are in just one shape.",
      .example = { "polygonAreaCartesian(polygonsSymDifferenceCartesian" SQUARES ")", "6" } },
    { OPERATION("polygonConvexHullCartesian", 1, HULL), .doc = "The smallest convex polygon around a shape.",
      .example = { "polygonConvexHullCartesian([(0., 0.), (0., 4.), (1., 1.), (4., 0.)])", "[[(0,0),(0,4),(4,0),(0,0)]]" } },
    { OPERATION("polygonsWithinCartesian", 2, WITHIN), .doc = "Whether the first shape is inside the second.",
      .example = { "polygonsWithinCartesian" SQUARES, "0" } },
    { OPERATION("polygonsEqualsCartesian", 2, EQUALS), .doc = "Whether two shapes cover the same points.",
      .example = { "polygonsEqualsCartesian" SQUARES, "0" } },
    { OPERATION("polygonsIntersectCartesian", 2, INTERSECTS), .doc = "Whether two shapes share a point.",
      .example = { "polygonsIntersectCartesian" SQUARES, "1" } },
    { OPERATION("polygonsDistanceCartesian", 2, DISTANCE), .doc = "The least distance between two shapes.",
      .example = { "polygonsDistanceCartesian" SQUARES, "0" } },
    { 0 },
};
// clang-format on

/* Distances on the Earth. They follow ClickHouse's approximation, which reads tables in place of trigonometry:
 * nearby points lie on a plane, and the others on a sphere. */
#include <math.h>

#include "sql/functions/numeric/operands.h"

#define EARTH_DIAMETER_METRES (2 * 6371007.180918475)
#define FLAT_BELOW_DEGREES 13
#define STEPS 1024
#define ARC_STEPS 512
#define RADIANS (M_PI / 180)

typedef enum { SPHERE_DEGREES, SPHERE_METRES, ELLIPSOID_METRES } Measure;

typedef struct {
    f64 cosines[STEPS + 1];
    f64 arcs[ARC_STEPS + 1]; /* asin(sqrt(x)) */
    /* The squared length of a degree northwards and eastwards, by latitude. */
    f64 north[STEPS + 1];
    f64 east[STEPS + 1];
} Tables;

INLINE f64 squared(f64 x)
{
    return x * x;
}

static void *make_tables(Context *context, Arena *arena, const Call *call)
{
    Measure measure = *(const Measure *)call->data;
    Tables *tables = ARENA_ARRAY(arena, Tables, 1);
    for (u32 i = 0; i <= ARC_STEPS; i++)
        tables->arcs[i] = asin(sqrt((f64)i / ARC_STEPS));
    for (u32 i = 0; i <= STEPS; i++) {
        f64 latitude = i * (M_PI / STEPS) - M_PI / 2;
        f64 north = measure == SPHERE_DEGREES ? 1 : EARTH_DIAMETER_METRES * M_PI / 360;
        f64 east = north * cos(latitude);
        if (measure == ELLIPSOID_METRES) {
            north = 111132.09 - 566.05 * cos(2 * latitude) + 1.2 * cos(4 * latitude);
            east = 111415.13 * cos(latitude) - 94.55 * cos(3 * latitude) + 0.12 * cos(5 * latitude);
        }
        tables->cosines[i] = cos(2 * M_PI * i / STEPS);
        tables->north[i] = squared(north);
        tables->east[i] = squared(east);
    }
    return tables;
}

/* Reads a table that wraps around, `back` whole steps before a position. */
INLINE f64 interpolate(const f64 *table, f64 position, u32 back)
{
    i64 whole = fabs(position) < 0x1p62 ? (i64)position : 0;
    const f64 *pair = table + (u64)(whole - back) % STEPS;
    return pair[0] + (pair[1] - pair[0]) * (position - (f64)whole);
}

INLINE f64 wave(const Tables *tables, f64 radians, u32 back)
{
    return interpolate(tables->cosines, fabs(radians) * (STEPS / M_PI / 2), back);
}

INLINE f64 arc_of(const Tables *tables, f64 x)
{
    if (x < 0.122) {
        f64 root = sqrt(x);
        return root + x * root * 0.166666666666666 + x * x * root * 0.075 + x * x * x * root * 0.044642857142857;
    }
    return x < 0.948 ? interpolate(tables->arcs, x * ARC_STEPS, 0) : asin(sqrt(x > 1 ? 1 : x));
}

INLINE f64 degrees_apart(f64 a, f64 b)
{
    f64 apart = fabs(a - b);
    return apart > 180 ? 360 - apart : apart;
}

static const Vector *run_distance(const Batch *batch)
{
    const Tables *tables = batch->state;
    f64 diameter = *(const Measure *)batch->call->data == SPHERE_DEGREES ? 360 / M_PI : EARTH_DIAMETER_METRES;
    f64 *distances = ARENA_ARRAY(batch->arena, f64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        f64 from = batch_double(batch, 1, row);
        f64 to = batch_double(batch, 3, row);
        f64 north = degrees_apart(from, to);
        f64 east = degrees_apart(batch_double(batch, 0, row), batch_double(batch, 2, row));
        if (east < FLAT_BELOW_DEGREES) {
            f64 middle = (from + to + 180) * STEPS / 360;
            distances[row] = sqrt(interpolate(tables->north, middle, 0) * north * north +
                                  interpolate(tables->east, middle, 0) * east * east);
        } else {
            f64 haversine = squared(wave(tables, north * (RADIANS / 2), STEPS / 4)) +
                            wave(tables, from * RADIANS, 0) * wave(tables, to * RADIANS, 0) *
                                squared(wave(tables, east * (RADIANS / 2), STEPS / 4));
            distances[row] = diameter * arc_of(tables, haversine);
        }
    }
    return batch_result_of(batch, distances, LAYOUT_F64);
}

static void bind_distance(Context *context, Call *call)
{
    call->result = type_of(TYPE_FLOAT32);
    for (u32 i = 0; i < call->count; i++)
        call->result = call->types[i]->id == TYPE_FLOAT64 ? call->types[i] : call->result;
    call_take_doubles(context, call, call->count);
    call->open = make_tables;
    call->costly = true;
}

// clang-format off
const Function earth_functions[] = {
    { "greatCircleDistance", 4, 4, bind_distance, run_distance, &(const Measure){ SPHERE_METRES },
      .doc = "The metres between two places, each a longitude and a latitude, on a round Earth.",
      .example = { "round(greatCircleDistance(0., 0., 0., 1.))", "111195" } },
    { "geoDistance", 4, 4, bind_distance, run_distance, &(const Measure){ ELLIPSOID_METRES },
      .doc = "The metres between two places on the WGS 84 ellipsoid.",
      .example = { "round(geoDistance(10., 50., 11., 51.))", "131940" } },
    { "greatCircleAngle", 4, 4, bind_distance, run_distance, &(const Measure){ SPHERE_DEGREES },
      .doc = "The degrees between two places, seen from the Earth's centre.",
      .example = { "greatCircleAngle(0., 0., 0., 5.)", "5" } },
    { 0 },
};
// clang-format on

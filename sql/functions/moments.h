/* Dates and times of any type as local days and seconds, a tile at a time, for loops that know only the calendar.
 *
 *     Moments moments;
 *     for (moments_start(&moments, vector, zone); moments_next(&moments);)
 *         use(moments.days, moments.seconds, moments.rows);
 */
#pragma once

#include "runtime/column/wide.h"
#include "runtime/time/zone.h"
#include "sql/functions/loops.h"

/* The ends of DateTime64: the years 0 and 9999. */
#define FIRST_SECOND (-62167219200)
#define LAST_SECOND 253402300799
/* The ends of Date32: 1900-01-01 and 2299-12-31. */
#define FIRST_DAY (-25567)
#define LAST_DAY 120529

typedef struct {
    const Vector *vector;
    const Zone *zone;
    ZonePeriod period;
    u32 start; /* the vector's row that the tile begins with */
    u32 rows;
    /* The tile as Unix times, if all of them fit 32 bits and lie in `period`; else NULL. */
    const u32 *utc;
    _Alignas(32) i32 days[TILE_ROWS];
    u32 seconds[TILE_ROWS];       /* since midnight; 0 for a date */
    u32 whole_seconds[TILE_ROWS]; /* room for a DateTime64's `utc` */
} Moments;

/* The vector is flat. */
void moments_start(Moments *moments, const Vector *vector, const Zone *zone);
bool moments_next(Moments *moments);

/* A DateTime64's ticks as whole seconds, rounded down. */
void ticks_to_seconds(i64 *seconds, const i64 *ticks, u32 scale, size_t rows);
/* The same, faster. False, with nothing of use in `seconds`, unless a DateTime can hold them all. */
bool ticks_to_unix_times(u32 *seconds, const i64 *ticks, u32 scale, size_t rows);
/* For a tile of the local times at which days or intervals start. One that the clocks skip moves to the gap's end. */
void starts_to_utc(const Zone *zone, i64 *times, u32 rows);
/* The ticks past the second in a row of a flat vector of dates or times. */
INLINE i64 moment_fraction(const Vector *vector, u32 row)
{
    u32 scale = vector->type->scale;
    return scale ? floor_modulo(((const i64 *)vector->data)[row], powers_of_ten[scale]) : 0;
}

/* The digits after the point that a unit needs. */
static inline u32 unit_scale(TimeUnit unit)
{
    return unit < UNIT_SECOND ? 3 * (UNIT_SECOND - unit) : 0;
}

static inline i64 clamp_i64(i64 value, i64 least, i64 greatest)
{
    return value < least ? least : MIN(value, greatest);
}

/* The type's zone, else the session's. */
const Zone *context_zone(const Context *context, const Type *type);
/* Whether the local date never falls as a value of this date or time type rises. */
bool type_keeps_date_order(const Context *context, const Type *type);

/* For bind(): the name of a zone that exists, from a constant argument. NULL if it is empty or there is no such
 * argument. */
const char *call_zone_name(Context *context, const Call *call, u32 index);
/* For bind(): checks that an argument is a date or time, and shows a time in the zone that `zone_index` names. */
void call_take_moment(Context *context, Call *call, u32 index, u32 zone_index);
/* For bind(): a DateTime64, or for no scale a DateTime unless `is_long`, from the arguments [scale][, zone] that start
 * at `index`. The zone is otherwise the first argument's. */
const Type *call_time_type(Context *context, const Call *call, u32 index, bool is_long);
/* The same for a function that parses its first argument, where a scale of 0 means DateTime. */
const Type *call_parsed_time_type(Context *context, const Call *call, bool is_long);
/* For bind(): if there is a zone at `index`, the last argument, and it is not a constant, drops it and makes the first
 * argument a time in UTC that shows what that zone's clocks do. */
bool call_take_varying_zone(Context *context, Call *call, u32 index);
/* The same instants in another zone. A date, or a NULL zone, changes nothing. */
const Expr *expr_in_zone(Context *context, const Expr *expr, const char *zone);
/* For bind(): the unit that a constant such as 'day', 'DAYS' or 'dd' names. */
TimeUnit call_time_unit(Context *context, const Call *call, u32 index);

/* Time zones, read from the system's TZif files and kept for the life of the process.
 * A Zone is private to its process: what lives in a query's region holds the name instead.
 * Times are seconds since 1970: `utc` as it passed, `local` as the zone's clocks showed it. */
#pragma once

#include "runtime/column/type.h"
#include "runtime/time/calendar.h"

typedef struct Zone Zone;

/* A stretch of UTC, from `start` up to but not including `end`, over which local = utc + offset.
 * A zone with a fixed offset has one period, from INT64_MIN to INT64_MAX. All zeros is an empty period. */
typedef struct {
    i64 start;
    i64 end;
    i32 offset;
} ZonePeriod;

/* Fails with BAD_ARGUMENTS if there is no such zone. */
const Zone *zone_find(Str name);
/* Where the zones' files are. */
const char *zone_folder(void);
/* From TZ, else /etc/localtime, else UTC. */
const Zone *zone_of_server(void);
/* The type's zone, else `session_zone` unless that is empty, else the server's. `type` may be NULL. */
const Zone *zone_of(const Type *type, const char *session_zone);
const char *zone_name(const Zone *zone);

ZonePeriod zone_period(const Zone *zone, i64 utc);
bool zone_is_fixed(const Zone *zone);
/* False if the clocks were put back across a midnight after that time. */
bool zone_keeps_date_order(const Zone *zone, i64 since_utc);
/* Of a time that the clocks showed twice, the first. A time that they skipped takes the offset after the change, as
 * in ClickHouse. */
i64 zone_to_utc(const Zone *zone, i64 local);
/* The offset at each of many times, in any order. */
void zone_offsets(const Zone *zone, i32 *offsets, const u32 *utc, size_t count);
/* zone_to_utc() of many times in any order, in place. */
void zone_all_to_utc(const Zone *zone, i64 *times, size_t count);

/* For loops: searches only when `utc` is outside `*period`, which then moves to it. */
INLINE i32 zone_offset(const Zone *zone, ZonePeriod *period, i64 utc)
{
    if (UNLIKELY(utc < period->start || utc >= period->end))
        *period = zone_period(zone, utc);
    return period->offset;
}

/* zone_to_utc() for loops, with the same use of `*period`. No offset changes by as much as two days. */
INLINE i64 zone_to_utc_near(const Zone *zone, ZonePeriod *period, i64 local)
{
    i64 utc = local - period->offset;
    if (LIKELY(utc - 2 * SECONDS_PER_DAY >= period->start && utc < period->end))
        return utc;
    utc = zone_to_utc(zone, local);
    *period = zone_period(zone, utc);
    return utc;
}

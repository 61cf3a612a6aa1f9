#include "sql/functions/moments.h"

#include "sql/functions/arguments.h"
#include "sql/functions/number.h"

void moments_start(Moments *moments, const Vector *vector, const Zone *zone)
{
    moments->vector = vector;
    moments->zone = zone;
    moments->period = zone_period(zone, 0);
    moments->start = 0;
    moments->rows = 0;
}

/* The offset is added to the time of day, where it cannot overflow 32 bits. */
KERNEL void split_at_offset(i32 *restrict days, u32 *restrict seconds, const u32 *utc, size_t rows, i32 offset)
{
    i32 whole_days = floor_divide(offset, SECONDS_PER_DAY);
    u32 rest = floor_modulo(offset, SECONDS_PER_DAY);
    for (size_t i = 0; i < rows; i++) {
        u32 day = utc[i] / SECONDS_PER_DAY;
        i32 second = utc[i] - day * SECONDS_PER_DAY + rest;
        bool next_day = second >= SECONDS_PER_DAY;
        days[i] = day + whole_days + next_day;
        seconds[i] = next_day ? second - SECONDS_PER_DAY : second;
    }
}

KERNEL void split_at_offsets(i32 *restrict days, u32 *restrict seconds, const u32 *utc, size_t rows, const i32 *offsets)
{
    for (size_t i = 0; i < rows; i++) {
        u32 day = utc[i] / SECONDS_PER_DAY;
        i32 second = utc[i] - day * SECONDS_PER_DAY + offsets[i];
        i32 carry = (second >= SECONDS_PER_DAY) - (second < 0);
        days[i] = day + carry;
        seconds[i] = second - carry * SECONDS_PER_DAY;
    }
}

/* Arithmetic can leave any number in a Date32. */
KERNEL void clamp_days(i32 *days, size_t rows)
{
    i32 first = FIRST_SECOND / SECONDS_PER_DAY;
    i32 last = LAST_SECOND / SECONDS_PER_DAY;
    for (size_t i = 0; i < rows; i++)
        days[i] = MIN(MAX(days[i], first), last);
}

static void split_each(Moments *moments, const i64 *utc)
{
    for (u32 i = 0; i < moments->rows; i++) {
        i64 time = clamp_i64(utc[i], FIRST_SECOND - SECONDS_PER_DAY, LAST_SECOND + SECONDS_PER_DAY);
        i64 local = clamp_i64(time + zone_offset(moments->zone, &moments->period, time), FIRST_SECOND, LAST_SECOND);
        moments->days[i] = floor_divide(local, SECONDS_PER_DAY);
        moments->seconds[i] = floor_modulo(local, SECONDS_PER_DAY);
    }
}

/* Moves the period to the times, and tells whether it holds them all. */
static bool share_a_period(Moments *moments, const u32 *utc)
{
    if (moments->period.start <= 0 && moments->period.end > UINT32_MAX)
        return true;
    i128 first;
    i128 last;
    integers_range(utc, LAYOUT_U32, moments->rows, &first, &last);
    zone_offset(moments->zone, &moments->period, (i64)first);
    return last < moments->period.end;
}

bool moments_next(Moments *moments)
{
    const Type *type = moments->vector->type;
    moments->start += moments->rows;
    moments->rows = MIN(moments->vector->rows - moments->start, TILE_ROWS);
    u32 rows = moments->rows;
    if (rows == 0)
        return false;
    const void *values = vector_value(moments->vector, moments->start);
    const u32 *narrow = type->id == TYPE_DATETIME ? values : NULL;
    if (type->id == TYPE_DATETIME64 && ticks_to_unix_times(moments->whole_seconds, values, type->scale, rows))
        narrow = moments->whole_seconds;
    moments->utc = narrow && share_a_period(moments, narrow) ? narrow : NULL;
    if (type_is_date(type)) {
        numbers_convert(moments->days, LAYOUT_I32, values, type->layout, rows);
        clamp_days(moments->days, rows);
        memset(moments->seconds, 0, rows * sizeof(u32));
    } else if (moments->utc) {
        split_at_offset(moments->days, moments->seconds, moments->utc, rows, moments->period.offset);
    } else if (narrow) {
        i32 offsets[TILE_ROWS];
        zone_offsets(moments->zone, offsets, narrow, rows);
        split_at_offsets(moments->days, moments->seconds, narrow, rows, offsets);
    } else {
        i64 utc[TILE_ROWS];
        ticks_to_seconds(utc, values, type->scale, rows);
        split_each(moments, utc);
    }
    return true;
}

INLINE void divide_all(i64 *out, const i64 *in, i64 divisor, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = floor_divide(in[i], divisor);
}

/* The common scales divide by a constant, which needs no divide instruction. */
void ticks_to_seconds(i64 *seconds, const i64 *ticks, u32 scale, size_t rows)
{
    if (scale == 0)
        divide_all(seconds, ticks, 1, rows);
    else if (scale == 3)
        divide_all(seconds, ticks, 1000, rows);
    else if (scale == 6)
        divide_all(seconds, ticks, 1000000, rows);
    else if (scale == 9)
        divide_all(seconds, ticks, 1000000000, rows);
    else
        divide_all(seconds, ticks, powers_of_ten[scale], rows);
}

/* AVX2 can neither divide 64-bit integers nor convert them, but below 2^52 they are the low bits of a float. Measured
 * from the middle of their second, ticks round to it, with a margin that is safe for a `unit` of up to 1000. */
KERNEL bool divide_as_floats(u32 *restrict seconds, const i64 *ticks, u32 unit, size_t rows)
{
    typedef union {
        u64 bits;
        f64 real;
    } Word;
    const Word high = { .real = 0x1p52 };
    const Word rounder = { .real = 0x1.8p52 };
    f64 middle = (unit - 1) / 2.0;
    f64 inverse = 1.0 / unit;
    u64 overflow = 0;
    for (size_t i = 0; i < rows; i++) {
        Word word = { .bits = (u64)ticks[i] | high.bits };
        word.real = (word.real - high.real - middle) * inverse + rounder.real;
        overflow |= (u64)ticks[i] >> 52 | (word.bits - rounder.bits) >> 32;
        seconds[i] = word.bits;
    }
    return !overflow;
}

bool ticks_to_unix_times(u32 *seconds, const i64 *ticks, u32 scale, size_t rows)
{
    if (scale <= 3)
        return divide_as_floats(seconds, ticks, powers_of_ten[scale], rows);
    u64 bits = 0;
    i64 wide[TILE_ROWS];
    for (size_t start = 0; start < rows; start += TILE_ROWS) {
        size_t count = MIN(rows - start, TILE_ROWS);
        ticks_to_seconds(wide, ticks + start, scale, count);
        for (size_t i = 0; i < count; i++) {
            bits |= wide[i];
            seconds[start + i] = wide[i];
        }
    }
    return bits <= UINT32_MAX;
}

void starts_to_utc(const Zone *zone, i64 *times, u32 rows)
{
    i64 locals[TILE_ROWS];
    memcpy(locals, times, rows * sizeof(i64));
    zone_all_to_utc(zone, times, rows);
    ZonePeriod period = { 0 };
    for (u32 i = 0; i < rows; i++) {
        if (times[i] + zone_offset(zone, &period, times[i]) < locals[i])
            times[i] = period.end;
    }
}

const Zone *context_zone(const Context *context, const Type *type)
{
    return zone_of(type, context->settings->session_timezone);
}

bool type_keeps_date_order(const Context *context, const Type *type)
{
    return type_is_date(type) ||
           zone_keeps_date_order(context_zone(context, type), type->id == TYPE_DATETIME ? 0 : FIRST_SECOND);
}

const char *call_zone_name(Context *context, const Call *call, u32 index)
{
    Str name = index < call->count ? call_constant_str(context, call, index) : STR("");
    if (name.size == 0)
        return NULL;
    zone_find(name);
    return name.data;
}

const Type *call_time_type(Context *context, const Call *call, u32 index, bool is_long)
{
    bool has_scale = call->count > index && !type_is_string(call->types[index]);
    call_expect(context, call, index, !has_scale || type_is_integer(call->types[index]), "a scale or a zone");
    bool needs_scale = call->count > index + !is_long;
    call_expect(context, call, index, has_scale || !needs_scale, "a scale");
    u32 scale = has_scale ? clamp_i64(call_constant_integer(context, call, index), -1, INT32_MAX) : is_long ? 3 : 0;
    const char *zone = call_zone_name(context, call, index + has_scale);
    zone = zone ? zone : call->types[0]->zone;
    return scale || is_long ? type_datetime64(context->shared, scale, zone) : type_datetime(context->shared, zone);
}

const Type *call_parsed_time_type(Context *context, const Call *call, bool is_long)
{
    const Type *type = call_time_type(context, call, 1, is_long);
    return type->scale ? type : type_datetime(context->shared, type->zone);
}

const Expr *expr_in_zone(Context *context, const Expr *expr, const char *zone)
{
    if (!zone || !type_is_datetime(expr->type))
        return expr;
    Type *type = arena_copy(context->shared, expr->type, sizeof *type);
    type->zone = zone;
    return expr_cast(context, expr, type, CAST_SQL);
}

void call_take_moment(Context *context, Call *call, u32 index, u32 zone_index)
{
    call_expect(context, call, index, type_is_temporal(call->types[index]), "a date or a time");
    const char *zone = call_zone_name(context, call, zone_index);
    call_set_argument(context, call, index, expr_in_zone(context, call->arguments[index], zone));
}

static const Vector *run_local_clock(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    i64 unit = powers_of_ten[result->type->scale];
    const Zone *zone = NULL;
    ZonePeriod period = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        Str name = vector_str(batch->arguments[1], row);
        if (!zone || !str_equal(name, vector_str(batch->arguments[1], row - 1))) {
            zone = zone_find(name);
            period = (ZonePeriod){ 0 };
        }
        i64 ticks = vector_integer(batch->arguments[0], row);
        ((u64 *)result->data)[row] = (u64)ticks + zone_offset(zone, &period, floor_divide(ticks, unit)) * unit;
    }
    return result;
}

static void bind_local_clock(Context *context, Call *call)
{
    call_take_string(context, call, 1);
    call->result = type_datetime64(context->shared, call->types[0]->scale, "UTC");
    call->can_fail = true;
}

bool call_take_varying_zone(Context *context, Call *call, u32 index)
{
    static const Function local_clock = { "localClock", 2, 2, bind_local_clock, run_local_clock };
    if (index >= call->count || call_constant(call, index) || !type_is_datetime(call->types[0]))
        return false;
    const Expr *arguments[] = { call->arguments[0], call->arguments[index] };
    call_set_argument(context, call, 0, expr_bind(context, &local_clock, arguments, 2));
    call->count = index;
    return true;
}

TimeUnit call_time_unit(Context *context, const Call *call, u32 index)
{
    static const char *const short_names[TIME_UNITS][2] = {
        { "ns", "ns" }, { "us", "u" },  { "ms", "ms" }, { "ss", "s" }, { "mi", "n" },    { "hh", "h" },
        { "dd", "d" },  { "wk", "ww" }, { "mm", "m" },  { "qq", "q" }, { "yyyy", "yy" },
    };
    Str name = call_constant_str(context, call, index);
    Str singular = str_slice(name, 0, name.size - (name.size && (name.data[name.size - 1] | 0x20) == 's'));
    for (TimeUnit unit = 0; unit < TIME_UNITS; unit++) {
        if (str_equal_ignoring_case(singular, str_of(time_unit_names[unit])) ||
            str_equal_ignoring_case(name, str_of(short_names[unit][0])) ||
            str_equal_ignoring_case(name, str_of(short_names[unit][1])))
            return unit;
    }
    fail(BAD_ARGUMENTS, "%s does not know the unit '%s'", call->function->name, name.data);
}

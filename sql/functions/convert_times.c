/* Conversions to dates and times from numbers and from each other. As in ClickHouse, a number out of range saturates,
 * but a date or time wraps, and so does a wide integer in a DateTime. */
#include <math.h>

#include "sql/functions/conversion.h"
#include "sql/functions/moments.h"

static i64 fit(Conversion *conversion, u32 row, i64 value, i64 least, i64 greatest, bool wraps)
{
    if (LIKELY(value >= least && value <= greatest))
        return value;
    if (conversion->rules.exact)
        conversion_reject(conversion, row,
                          conversion->rules.null_to_default ? VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE : CANNOT_CONVERT_TYPE,
                          "it is out of the type's range");
    return wraps ? value : clamp_i64(value, least, greatest);
}

/* Rewrites a tile of whole numbers in the units of the result. */
typedef void Step(Conversion *conversion, i64 *values, u32 start, u32 rows);

/* Numbers too large for any time saturate. */
static void read_whole_numbers(Conversion *conversion, i64 *values, u32 start, u32 rows)
{
    const Vector *in = conversion->in;
    if (layout_is_native_integer(in->type->layout) && in->type->id != TYPE_DECIMAL) {
        numbers_convert(values, LAYOUT_I64, vector_value(in, start), in->type->layout, rows);
        for (u32 i = 0; in->type->layout == LAYOUT_U64 && i < rows; i++)
            values[i] = values[i] < 0 ? INT64_MAX : values[i];
        return;
    }
    f64 reals[TILE_ROWS];
    if (type_is_float(in->type))
        numbers_convert(reals, LAYOUT_F64, vector_value(in, start), in->type->layout, rows);
    for (u32 i = 0; i < rows; i++) {
        f64 value = type_is_float(in->type) ? reals[i] : number_to_f64(number_at(in, start + i));
        if (isnan(value))
            conversion_reject(conversion, start + i, CANNOT_CONVERT_TYPE, "it is not a number");
        values[i] = (i64)(value > -0x1p62 ? MIN(value, 0x1p62) : -0x1p62);
    }
}

static const Vector *convert_by_step(Conversion *conversion, Step *step)
{
    Vector *out = vector_new(conversion->arena, conversion->to, conversion->rows);
    i64 values[TILE_ROWS];
    for (u32 start = 0; start < out->rows; start += TILE_ROWS) {
        u32 rows = MIN(out->rows - start, TILE_ROWS);
        read_whole_numbers(conversion, values, start, rows);
        step(conversion, values, start, rows);
        numbers_convert((void *)vector_value(out, start), out->type->layout, values, LAYOUT_I64, rows);
    }
    return out;
}

/* A number past the last day is taken for a Unix time. */
static void step_to_days(Conversion *conversion, i64 *values, u32 start, u32 rows)
{
    bool narrow = conversion->to->id == TYPE_DATE;
    bool from_date = type_is_date(conversion->from);
    i64 first = narrow ? 0 : FIRST_DAY;
    i64 last = narrow ? UINT16_MAX : LAST_DAY;
    i64 last_time = narrow ? UINT32_MAX : (LAST_DAY + (i64)1) * SECONDS_PER_DAY - 1;
    const Zone *zone = context_zone(conversion->context, NULL);
    ZonePeriod period = { 0 };
    for (u32 i = 0; i < rows; i++) {
        if (values[i] > last && !from_date) {
            i64 time = fit(conversion, start + i, values[i], 0, last_time, false);
            values[i] = floor_divide(time + zone_offset(zone, &period, time), SECONDS_PER_DAY);
        }
        values[i] = fit(conversion, start + i, values[i], first, last, from_date);
    }
}

static const Vector *convert_to_days(Conversion *conversion)
{
    return convert_by_step(conversion, step_to_days);
}

static void step_to_seconds(Conversion *conversion, i64 *values, u32 start, u32 rows)
{
    const Type *from = conversion->from;
    const Type *to = conversion->to;
    const Zone *zone = context_zone(conversion->context, to);
    if (type_is_date(from)) {
        for (u32 i = 0; i < rows; i++)
            values[i] *= SECONDS_PER_DAY;
        starts_to_utc(zone, values, rows);
    }
    for (u32 i = 0; from->id == TYPE_DATETIME64 && conversion->rules.lossless && i < rows; i++) {
        if (values[i] % (i64)powers_of_ten[from->scale])
            conversion_reject(conversion, start + i, CANNOT_CONVERT_TYPE, "it has a fraction");
    }
    if (from->id == TYPE_DATETIME64)
        ticks_to_seconds(values, values, from->scale, rows);
    bool wraps = type_is_temporal(from);
    if (to->id == TYPE_DATETIME) {
        for (u32 i = 0; i < rows; i++)
            values[i] = fit(conversion, start + i, values[i], 0, UINT32_MAX, wraps);
        return;
    }
    for (u32 i = 0; i < rows; i++) {
        i64 seconds = fit(conversion, start + i, values[i], FIRST_SECOND, LAST_SECOND, false);
        if (__builtin_mul_overflow(seconds, (i64)powers_of_ten[to->scale], &values[i]))
            conversion_reject(conversion, start + i, DECIMAL_OVERFLOW, "it is out of range at that precision");
    }
}

static const Vector *convert_to_seconds(Conversion *conversion)
{
    const Type *from = conversion->from;
    if (from->id == TYPE_DATETIME64 && conversion->to->id == TYPE_DATETIME && !conversion->rules.lossless) {
        Vector *out = vector_new(conversion->arena, conversion->to, conversion->rows);
        if (ticks_to_unix_times(out->data, conversion->in->data, from->scale, out->rows))
            return out;
    }
    return convert_by_step(conversion, step_to_seconds);
}

KERNEL void saturate_days(u16 *restrict out, const i32 *days, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = MAX(days[i], 0);
}

static const Vector *convert_time_to_date(Conversion *conversion)
{
    const Type *to = conversion->to;
    Vector *out = vector_new(conversion->arena, to, conversion->rows);
    bool narrow = to->id == TYPE_DATE;
    Moments moments;
    moments_start(&moments, conversion->in, context_zone(conversion->context, conversion->from));
    while (moments_next(&moments)) {
        void *days = (void *)vector_value(out, moments.start);
        for (u32 i = 0; conversion->rules.exact && i < moments.rows; i++)
            fit(conversion, moments.start + i, moments.days[i], narrow ? 0 : FIRST_DAY, narrow ? UINT16_MAX : LAST_DAY,
                true);
        if (narrow && conversion->from->id == TYPE_DATETIME)
            saturate_days(days, moments.days, moments.rows);
        else
            numbers_convert(days, to->layout, moments.days, LAYOUT_I32, moments.rows);
    }
    return out;
}

/* Between the scales of decimals and times, and from floats. */
static const Vector *convert_to_ticks(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    const Vector *in = conversion->in;
    if (type_is_float(in->type)) {
        f64 *times = ARENA_ARRAY(arena, f64, in->rows);
        numbers_convert(times, LAYOUT_F64, in->data, in->type->layout, in->rows);
        for (u32 row = 0; !conversion->rules.exact && row < in->rows; row++)
            times[row] = times[row] < FIRST_SECOND ? FIRST_SECOND : times[row] > LAST_SECOND ? LAST_SECOND : times[row];
        in = vector_over(arena, type_with_flags(arena, type_of(TYPE_FLOAT64), true, false), times, in->nulls, in->rows);
    }
    Type decimal = { TYPE_DECIMAL, LAYOUT_I64, sizeof(i64), .scale = conversion->to->scale };
    Conversion inner = *conversion;
    inner.in = in;
    inner.from = in->type;
    const Vector *ticks = route_to_number(in->type, &decimal, inner.rules).convert(&inner);
    conversion->rejected = inner.rejected;
    return ticks;
}

static Route route_to_date(const Context *context, const Type *from, const Type *to, CastRules rules)
{
    if (type_is_datetime(from)) {
        bool wraps = from->id == TYPE_DATETIME64 && to->id == TYPE_DATE;
        return (Route){ convert_time_to_date, rules.exact, !wraps && type_keeps_date_order(context, from) };
    }
    if (from->id == TYPE_UINT16 && to->id == TYPE_DATE)
        return (Route){ convert_nothing_but_type, .monotonic = true };
    if (type_is_number(from) || type_is_date(from) || from->id == TYPE_ENUM)
        return (Route){ convert_to_days, rules.exact || type_is_float(from), from->width <= 2 };
    return (Route){ 0 };
}

Route route_to_time(const Context *context, const Type *from, const Type *to, CastRules rules)
{
    if (type_is_date(to))
        return route_to_date(context, from, to, rules);
    if ((from->id == to->id && from->scale == to->scale) || (from->id == TYPE_UINT32 && to->id == TYPE_DATETIME))
        return (Route){ convert_nothing_but_type, .monotonic = true };
    if (to->id == TYPE_DATETIME64 && (type_is_scaled(from) || type_is_float(from))) {
        bool coarser = from->id == TYPE_DATETIME64 && from->scale > to->scale && !rules.exact;
        return (Route){ convert_to_ticks, !coarser, coarser };
    }
    if (!type_is_number(from) && !type_is_temporal(from) && from->id != TYPE_DECIMAL && from->id != TYPE_ENUM)
        return (Route){ 0 };
    if (to->id == TYPE_DATETIME && type_is_integer(from) && type_is_wide(from) && !rules.exact)
        return route_to_number(from, type_of(TYPE_UINT32), rules);
    bool overflows = to->scale > 7 && from->id != TYPE_DATETIME && from->id != TYPE_DATE;
    bool wraps = to->id == TYPE_DATETIME && type_is_temporal(from);
    bool can_fail = rules.exact || type_is_float(from) || overflows;
    return (Route){ convert_to_seconds, can_fail, !wraps && !can_fail };
}

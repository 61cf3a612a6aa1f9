#include "sql/functions/calendar/clock_times.h"

#include "sql/formats/value/clock_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/moments.h"

/* The number type with the same bits as a Time or Time64; any other type stays as it is. */
static Type as_number(const Type *type)
{
    Type number = *type;
    if (type_is_time(type))
        number.id = type->id == TYPE_TIME ? TYPE_INT32 : TYPE_DECIMAL;
    if (type->id == TYPE_TIME64)
        number.precision = decimal_digits(type->width);
    return number;
}

static Route route_of_numbers(const Context *context, const Type *from, const Type *to, CastRules rules)
{
    return type_is_temporal(to) ? route_to_time(context, from, to, rules) : route_to_number(from, to, rules);
}

static const Vector *convert_as_numbers(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    Type from = as_number(conversion->from), to = as_number(conversion->to);
    Conversion inner = *conversion;
    inner.from = arena_copy(arena, &from, sizeof from);
    inner.to = arena_copy(arena, &to, sizeof to);
    inner.in = vector_retype(arena, conversion->in, inner.from);
    const Vector *out = route_of_numbers(inner.context, inner.from, inner.to, inner.rules).convert(&inner);
    conversion->rejected = inner.rejected;
    return vector_retype(arena, out, conversion->to);
}

/* From 64-bit integers, which would otherwise wrap or overflow. */
static const Vector *convert_saturating(Conversion *conversion)
{
    const i64 *values = conversion->in->data;
    bool is_signed = type_is_signed(conversion->from);
    i64 second = powers_of_ten[conversion->to->scale];
    i64 *ticks = ARENA_ARRAY(conversion->arena, i64, conversion->rows);
    for (size_t row = 0; row < conversion->rows; row++) {
        i64 seconds = is_signed || values[row] >= 0 ? values[row] : INT64_MAX;
        ticks[row] = clamp_i64(seconds, -LONGEST_CLOCK_TIME, LONGEST_CLOCK_TIME) * second;
    }
    Vector *out = vector_new(conversion->arena, conversion->to, conversion->rows);
    numbers_convert(out->data, out->type->layout, ticks, LAYOUT_I64, out->rows);
    return out;
}

static const Vector *convert_to_time_of_day(Conversion *conversion)
{
    const Vector *in = conversion->in;
    Vector *out = vector_new(conversion->arena, conversion->to, in->rows);
    i64 second = powers_of_ten[out->type->scale], own_second = powers_of_ten[in->type->scale];
    i64 ticks[TILE_ROWS];
    Moments moments;
    for (moments_start(&moments, in, context_zone(conversion->context, in->type)); moments_next(&moments);) {
        for (u32 i = 0; i < moments.rows; i++)
            ticks[i] = moments.seconds[i] * second;
        for (u32 i = 0; second > 1 && own_second > 1 && i < moments.rows; i++)
            ticks[i] += moment_fraction(in, moments.start + i) * second / own_second;
        numbers_convert((void *)vector_value(out, moments.start), out->type->layout, ticks, LAYOUT_I64, moments.rows);
    }
    return out;
}

Route route_with_clock_time(const Context *context, const Type *from, const Type *to, CastRules rules)
{
    if (type_is_temporal(from))
        return (Route){ convert_to_time_of_day };
    if (type_is_date(to))
        return (Route){ 0 };
    if ((from->id == TYPE_INT64 || from->id == TYPE_UINT64) && !rules.exact)
        return (Route){ convert_saturating, .monotonic = true };
    Type from_number = as_number(from), to_number = as_number(to);
    Route route = route_of_numbers(context, &from_number, &to_number, rules);
    route.convert = route.convert ? convert_as_numbers : NULL;
    return route;
}

/* An integer, or a Decimal of a Time64. */
static const Expr *seconds_of(Context *context, const Expr *time)
{
    Type number = as_number(time->type);
    return expr_cast_values(context, time, arena_copy(context->shared, &number, sizeof number));
}

static const Expr *seconds_of_amount(Context *context, const Call *call, const Expr *amount, const Type *time)
{
    const Expr *count = expr_cast_values(context, amount, type_of(TYPE_INT64));
    TimeUnit unit = amount->type->id == TYPE_INTERVAL ? amount->type->unit : UNIT_SECOND;
    if (unit > UNIT_HOUR || (unit < UNIT_SECOND && time->id == TYPE_TIME))
        call_refuse_pair(context, call);
    if (unit >= UNIT_SECOND) {
        u32 seconds = unit == UNIT_HOUR ? 3600 : unit == UNIT_MINUTE ? 60 : 1;
        return EXPR_CALL_OF(context, "multiply", count, expr_integer(context, type_of(TYPE_INT64), seconds));
    }
    const Type *fraction = type_decimal(context->shared, decimal_digits(sizeof(i64)), unit_scale(unit));
    return EXPR_CALL_OF(context, "multiply", count, expr_integer(context, fraction, 1));
}

static const Expr *on_date(Context *context, const Expr *date, const Expr *time)
{
    bool is_short = date->type->id == TYPE_DATE && time->type->id == TYPE_TIME;
    const Type *type = is_short ? type_of(TYPE_DATETIME) : type_datetime64(context->shared, time->type->scale, NULL);
    const Type *seconds = type_decimal(context->shared, decimal_digits(sizeof(i64)), type->scale);
    const Expr *midnight = expr_cast_values(context, expr_cast_values(context, date, type), seconds);
    return expr_cast_values(context, EXPR_CALL_OF(context, "plus", midnight, seconds_of(context, time)), type);
}

bool bind_clock_arithmetic(Context *context, Call *call, bool subtracts)
{
    u32 index = !type_is_time(call->types[0]);
    const Type *type = call->types[index], *other_type = call->types[!index];
    if (!type_is_time(type))
        return false;
    const Expr *time = call->arguments[index], *other = call->arguments[!index];
    if (subtracts && type_is_time(other_type)) {
        const Expr *span = EXPR_CALL_OF(context, "minus", seconds_of(context, time), seconds_of(context, other));
        call->replacement = type_is_integer(span->type) ? expr_cast_values(context, span, type_of(TYPE_INT32)) : span;
    } else if (!subtracts && type_is_date(other_type)) {
        call->replacement = on_date(context, other, time);
    } else if ((type_is_native_number(other_type) || other_type->id == TYPE_INTERVAL) && !(subtracts && index)) {
        const Expr *amount = seconds_of_amount(context, call, other, type);
        const Expr *moved = EXPR_CALL_OF(context, subtracts ? "minus" : "plus", seconds_of(context, time), amount);
        if (moved->type->scale > type->scale)
            type = type_time64(context->shared, moved->type->scale);
        call->replacement = expr_cast_values(context, moved, type);
    } else {
        call_refuse_pair(context, call);
    }
    return true;
}

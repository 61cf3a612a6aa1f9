/* Functions that convert a value, or that tell or change its type. */
#include "sql/analysis/analyze.h"
#include "sql/functions/arguments.h"
#include "sql/functions/conversion.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"

/* The data of toT, toTOrNull and toTOrZero. */
typedef struct {
    TypeId id;
    OnReject on_reject;
    u32 detail; /* a Decimal's precision or an Interval's unit */
} Target;

static u32 constant_u32(Context *context, const Call *call, u32 index)
{
    call_expect(context, call, index, type_is_integer(call->types[index]), "an integer");
    return clamp_i64(call_constant_integer(context, call, index), -1, INT32_MAX);
}

static const Type *target_type(Context *context, const Call *call, const Target *target)
{
    switch (target->id) {
    case TYPE_DATETIME:
    case TYPE_DATETIME64:
        return call_time_type(context, call, 1, target->id == TYPE_DATETIME64);
    case TYPE_TIME64:
        if (target->on_reject != REJECT_FAILS && call->count > 1 && constant_u32(context, call, 1) == 0)
            return type_of(TYPE_TIME);
        return type_time64(context->shared, call->count > 1 ? constant_u32(context, call, 1) : 3);
    case TYPE_DECIMAL:
        call_expect(context, call, 1, !type_is_signed(call->types[1]), "an unsigned integer");
        return type_decimal(context->shared, target->detail, constant_u32(context, call, 1));
    case TYPE_FIXED_STRING:
        return type_fixed_string(context->shared, constant_u32(context, call, 1));
    case TYPE_INTERVAL:
        return type_interval(context->shared, target->detail);
    default:
        return type_of(target->id);
    }
}

/* The tables give one count of arguments for all forms of a conversion, but some forms take fewer. */
static void check_parameters(Context *context, const Call *call, const Target *target)
{
    bool can_fail = target->on_reject == REJECT_FAILS;
    u32 least = (target->id == TYPE_DATETIME64 || target->id == TYPE_TIME64) && can_fail ? 2 : 1;
    u32 most = call->count;
    if (target->id == TYPE_STRING)
        most = type_is_datetime(call->types[0]) ? 2 : 1;
    else if (((target->id == TYPE_DATE || target->id == TYPE_DATE32) && !can_fail) || target->id == TYPE_TIME)
        most = 1;
    else if (target->id == TYPE_DATETIME && !can_fail)
        most = 2;
    if (call->count < least || call->count > most)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s of %s takes %s arguments than %u", call->function->name,
             type_name(context->arena, call->types[0]), call->count < least ? "more" : "fewer", call->count);
    if (target->id == TYPE_DATETIME && !can_fail && call->count > 1)
        call_expect(context, call, 1, type_is_string(call->types[1]), "a zone");
}

/* A number past the last day is a Unix time, and only then does the zone matter. */
static const Expr *expr_day_of_number(Context *context, const Expr *number, const Type *type, const char *zone)
{
    const Expr *last = expr_integer(context, type_of(TYPE_UINT32), type->id == TYPE_DATE ? UINT16_MAX : LAST_DAY);
    const Type *wide = type_with_flags_of(context, type_datetime64(context->shared, 0, NULL), number->type);
    const Expr *latest = expr_integer(context, type_of(TYPE_INT64), (LAST_DAY + (u64)1) * SECONDS_PER_DAY - 1);
    const Expr *time = type->id == TYPE_DATE
                           ? EXPR_CALL_OF(context, "toDateTime", number)
                           : expr_cast(context, EXPR_CALL_OF(context, "min2", number, latest), wide, CAST_SQL);
    time = expr_in_zone(context, time, zone);
    return EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "greater", number, last),
                        expr_cast(context, time, type, CAST_SQL), expr_cast(context, number, type, CAST_SQL));
}

static void bind_conversion(Context *context, Call *call)
{
    const Target *target = call->data;
    if (target->id == TYPE_TIME && target->on_reject == REJECT_FAILS && context->settings->use_legacy_to_time) {
        call->replacement = expr_call(context, STR("toTimeWithFixedDate"), call->arguments, call->count);
        return;
    }
    check_parameters(context, call, target);
    if (target->id == TYPE_STRING)
        call_take_varying_zone(context, call, 1);
    const Expr *value = call->arguments[0];
    bool is_checked_number = target->on_reject == REJECT_TO_NULL && type_is_integer(value->type) &&
                             !type_is_wide(value->type) &&
                             (target->id == TYPE_DATE || target->id == TYPE_DATETIME || target->id == TYPE_DATETIME64);
    if (target->on_reject != REJECT_FAILS && !is_checked_number)
        call_expect(context, call, 0, type_is_string(value->type), "a string");
    bool parses_time = target->id == TYPE_DATETIME64 && target->on_reject != REJECT_FAILS;
    const Type *type = parses_time ? call_parsed_time_type(context, call, true) : target_type(context, call, target);
    type = type_with_flags_of(context, type, value->type);
    if (type_is_scaled(type))
        type = type_with_flags(context->shared, type, type->nullable, false);
    if (type->id == TYPE_STRING || type_is_date(type)) {
        const char *zone = call_zone_name(context, call, 1);
        if (zone && type_is_date(type) && type_is_number(value->type) && value->type->width > 2)
            value = expr_day_of_number(context, value, type, zone);
        value = expr_in_zone(context, value, zone);
    }
    if (target->on_reject == REJECT_TO_NULL)
        type = type_nullable(context->shared, type);
    CastRules rules = { .exact = is_checked_number, .on_reject = target->on_reject };
    call->replacement = expr_convert(context, value, type, rules);
}

const Type *call_constant_type(Context *context, const Call *call, u32 index)
{
    return type_parse(context->shared, call_constant_str(context, call, index));
}

/* As in ClickHouse, numbers are checked unless they become a Date32 or DateTime64, while dates, times and enums are
 * not, and a Decimal loses its fraction. */
static const Expr *expr_cast_accurately(Context *context, const Expr *value, const Type *type, OnReject on_reject)
{
    const Type *from = value->type;
    if (on_reject == REJECT_TO_NULL) {
        if (!type_can_be_nullable(type))
            fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot be NULL where a cast fails", type_name(context->arena, type));
        type = type_nullable(context->shared, type);
    }
    if (from->id == TYPE_DECIMAL && type_is_integer(type))
        value = EXPR_CALL_OF(context, "trunc", value);
    bool is_lenient = type->id == TYPE_BOOL || type_is_temporal(from) || from->id == TYPE_ENUM ||
                      (type_is_string(from) && !type_is_integer(type));
    is_lenient |= type_is_number(from) && (type->id == TYPE_DATE32 || type->id == TYPE_DATETIME64);
    CastRules rules = { .exact = !is_lenient, .on_reject = on_reject };
    rules.lossless = type_is_float(type) && type_is_number(from);
    return expr_convert(context, value, type, rules);
}

static void bind_accurate_cast(Context *context, Call *call)
{
    const Type *type = call_constant_type(context, call, 1);
    type_check_enabled(context, type);
    OnReject on_reject = *(const OnReject *)call->data;
    if (on_reject == REJECT_TO_NULL && type_is_string(call->types[0]) && type_is_datetime(type))
        call->replacement = expr_cast(context, call->arguments[0], type_nullable(context->shared, type), CAST_SQL);
    else
        call->replacement = expr_cast_accurately(context, call->arguments[0], type, on_reject);
}

/* `fallback` may be NULL, for the type's default. */
static const Expr *expr_cast_or(Context *context, const Expr *value, const Type *type, const Expr *fallback)
{
    const Type *given = fallback ? fallback->type : type;
    if (given->id != type->id || given->width != type->width || given->scale != type->scale)
        fail(BAD_ARGUMENTS, "The default must be of type %s, not %s", type_name(context->arena, type),
             type_name(context->arena, given));
    if (!fallback && type->id == TYPE_DATE32 && !type->nullable)
        fallback = expr_integer(context, type, FIRST_DAY);
    fallback = fallback ? expr_cast(context, fallback, type, CAST_INSERT) : expr_default(context, type);
    const Expr *cast = expr_cast_accurately(context, value, type, REJECT_TO_NULL);
    const Expr *result = EXPR_CALL_OF(context, "ifNull", cast, fallback);
    if (type->nullable && value->type->nullable)
        result = EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isNull", value), cast, result);
    return expr_cast(context, result, type, CAST_INSERT);
}

static void bind_cast_or_default(Context *context, Call *call)
{
    call->replacement = expr_cast_or(context, call->arguments[0], call_constant_type(context, call, 1),
                                     call->count > 2 ? call->arguments[2] : NULL);
}

/* Moves a Date32 or DateTime64 to the nearest value that a Date or DateTime holds. */
static const Expr *expr_saturated(Context *context, const Expr *value, const Type *to)
{
    u64 last = to->id == TYPE_DATE ? UINT16_MAX : UINT32_MAX / SECONDS_PER_DAY - 1;
    if (value->type->id == TYPE_DATETIME64 && to->id == TYPE_DATE)
        value = EXPR_CALL_OF(context, "toDate32", value);
    const Type *type = type_plain(context->shared, value->type);
    if (type->id == TYPE_DATETIME64)
        last = UINT32_MAX * powers_of_ten[type->scale];
    return EXPR_CALL_OF(context, "clamp", value, expr_integer(context, type, 0), expr_integer(context, type, last));
}

/* The default comes after the type's own arguments. */
static void bind_conversion_or_default(Context *context, Call *call)
{
    const Target *target = call->data;
    u32 parameters = target->id == TYPE_DATETIME64 ? 2 : target->id == TYPE_DECIMAL || target->id == TYPE_DATETIME;
    if (call->count > parameters + 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes at most %u arguments", call->function->name, parameters + 2);
    const Expr *fallback = call->count == parameters + 2 ? call->arguments[--call->count] : NULL;
    if (target->id == TYPE_DATETIME && call->count > 1)
        call_expect(context, call, 1, type_is_string(call->types[1]), "a zone");
    call_expect(context, call, 1, target->id != TYPE_DECIMAL || call->count > 1, "a scale");
    if (target->id == TYPE_DECIMAL && type_is_integer(call->types[1]) && type_is_signed(call->types[1]))
        fail(BAD_ARGUMENTS, "The scale of %s must be unsigned", call->function->name);
    if (target->id == TYPE_DATETIME64 && call->count < 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s needs a scale", call->function->name);
    const Type *type = target_type(context, call, target);
    if (type->id == TYPE_DATETIME && call->count == 1)
        type = type_datetime(context->shared, NULL);
    if (type->id == TYPE_DATETIME64 && call->count == 2)
        type = type_datetime64(context->shared, type->scale, NULL);
    const Expr *value = call->arguments[0];
    bool is_long = value->type->id == TYPE_DATE32 || value->type->id == TYPE_DATETIME64;
    if (is_long && (type->id == TYPE_DATE || type->id == TYPE_DATETIME))
        value = expr_saturated(context, value, type);
    bool keeps_dictionary = call->arguments[0]->type->low_cardinality && !type_is_scaled(type) &&
                            (!fallback || fallback->kind == EXPR_CONSTANT);
    call->replacement = expr_cast(context, expr_cast_or(context, value, type, fallback),
                                  type_with_flags(context->shared, type, false, keeps_dictionary), CAST_SQL);
}

static void bind_to_interval(Context *context, Call *call)
{
    const Type *type = type_interval(context->shared, call_time_unit(context, call, 1));
    call->replacement = expr_cast_values(context, call->arguments[0], type);
}

static void bind_alias(Context *context, Call *call)
{
    call->replacement = expr_call(context, str_of(call->data), call->arguments, call->count);
}

static void bind_type_name(Context *context, Call *call)
{
    const Type *type = call->written[0]->type;
    call->replacement =
        expr_string(context, context->settings->print_pretty_type_names ? type_pretty_name(context->arena, type)
                                                                        : str_of(type_name(context->arena, type)));
}

static const Vector *run_identity(const Batch *batch)
{
    return batch->arguments[0];
}

static void bind_same_type(Context *context, Call *call)
{
    call->result = call->written[0]->type;
}

static void bind_to_nullable(Context *context, Call *call)
{
    const Expr *value = call->arguments[0];
    call_expect(context, call, 0, type_can_be_nullable(value->type), "of a type that can be Nullable");
    call->replacement = expr_cast(context, value, type_nullable(context->shared, value->type), CAST_SQL);
}

static void bind_assume_not_null(Context *context, Call *call)
{
    const Expr *value = call->arguments[0];
    if (value->type->id == TYPE_NOTHING)
        fail(ILLEGAL_COLUMN, "assumeNotNull has no value to give for NULL");
    const Type *type = type_with_flags(context->shared, value->type, false, value->type->low_cardinality);
    call->replacement = expr_cast(context, value, type, CAST_INSERT);
}

static void bind_to_low_cardinality(Context *context, Call *call)
{
    const Expr *value = call->arguments[0];
    call_expect(context, call, 0, type_is_scalar(value->type) && !type_is_open(value->type),
                "a number, string, date or time");
    const Type *type = type_with_flags(context->shared, value->type, value->type->nullable, true);
    call->replacement = expr_cast(context, value, type, CAST_SQL);
}

// clang-format off
#define TO(name, least, most, target, detail, arguments, result)                                  \
    { "to" name, least, most, bind_conversion, .data = &(const Target){ target, REJECT_FAILS, detail }, \
      .takes_dynamic = true,                                                                      \
      .doc = "Converts a value to " name ".", .example = { "to" name "(" arguments ")", result } }

/* toT, toTOrNull and toTOrZero. `rest` is what follows the value in their examples. */
#define TO_OR_ZERO(name, least, most, target, detail, text, rest, zero)                           \
    TO(name, least, most, target, detail, "'" text "'" rest, text),                               \
    { "to" name "OrNull", least, most, bind_conversion, .data = &(const Target){ target, REJECT_TO_NULL, detail }, \
      .doc = "Reads a string as " name ", or gives NULL.", .example = { "to" name "OrNull('x'" rest ")", "\\N" } }, \
    { "to" name "OrZero", least, most, bind_conversion, .data = &(const Target){ target, REJECT_TO_ZERO, detail }, \
      .doc = "Reads a string as " name ", or gives zero.", .example = { "to" name "OrZero('x'" rest ")", zero } }

/* Those and toTOrDefault. */
#define TO_OR(name, least, most, target, detail, text, rest, zero)                                \
    TO_OR_ZERO(name, least, most, target, detail, text, rest, zero),                              \
    { "to" name "OrDefault", least, (most) + 1, bind_conversion_or_default,                       \
      .data = &(const Target){ target, REJECT_TO_NULL, detail }, .takes_nulls = true,             \
      .doc = "Converts a value to " name " if it fits, or gives the last argument or zero.",      \
      .example = { "to" name "OrDefault('x'" rest ")", zero } }

#define TO_NUMBER(name, target) TO_OR(name, 1, 1, target, 0, "42", "", "0")
#define TO_DECIMAL(name, precision) TO_OR(name, 2, 2, TYPE_DECIMAL, precision, "1.25", ", 2", "0")
#define TO_INTERVAL(name, unit) TO("Interval" name, 1, 1, TYPE_INTERVAL, unit, "3", "3")

const Function type_functions[] = {
    TO_NUMBER("UInt8", TYPE_UINT8),
    TO_NUMBER("UInt16", TYPE_UINT16),
    TO_NUMBER("UInt32", TYPE_UINT32),
    TO_NUMBER("UInt64", TYPE_UINT64),
    TO_NUMBER("UInt128", TYPE_UINT128),
    TO_NUMBER("UInt256", TYPE_UINT256),
    TO_NUMBER("Int8", TYPE_INT8),
    TO_NUMBER("Int16", TYPE_INT16),
    TO_NUMBER("Int32", TYPE_INT32),
    TO_NUMBER("Int64", TYPE_INT64),
    TO_NUMBER("Int128", TYPE_INT128),
    TO_NUMBER("Int256", TYPE_INT256),
    TO_NUMBER("Float32", TYPE_FLOAT32),
    TO_NUMBER("Float64", TYPE_FLOAT64),
    TO_DECIMAL("Decimal32", 9),
    TO_DECIMAL("Decimal64", 18),
    TO_DECIMAL("Decimal128", 38),
    TO_DECIMAL("Decimal256", 76),
    TO_OR("Date", 1, 2, TYPE_DATE, 0, "2024-02-29", "", "1970-01-01"),
    TO_OR("Date32", 1, 2, TYPE_DATE32, 0, "1925-06-01", "", "1900-01-01"),
    TO_OR("DateTime", 1, 3, TYPE_DATETIME, 0, "2024-02-29 12:30:00", ", 'UTC'", "1970-01-01 00:00:00"),
    TO_OR("DateTime64", 1, 3, TYPE_DATETIME64, 0, "2024-02-29 12:30:00.25", ", 2, 'UTC'", "1970-01-01 00:00:00.00"),
    TO_OR("UUID", 1, 1, TYPE_UUID, 0, "0f8fad5b-d9cb-469f-a165-70867728950e", "",
          "00000000-0000-0000-0000-000000000000"),
    TO_OR("IPv4", 1, 1, TYPE_IPV4, 0, "192.0.2.1", "", "0.0.0.0"),
    TO_OR("IPv6", 1, 1, TYPE_IPV6, 0, "2001:db8::1", "", "::"),
    TO_OR_ZERO("Time", 1, 2, TYPE_TIME, 0, "12:30:00", "", "00:00:00"),
    TO_OR_ZERO("Time64", 1, 2, TYPE_TIME64, 0, "12:30:00.25", ", 2", "00:00:00.00"),
    TO_OR_ZERO("BFloat16", 1, 1, TYPE_BFLOAT16, 0, "1.5", "", "0"),
    TO("Bool", 1, 1, TYPE_BOOL, 0, "2", "true"),
    TO("String", 1, 2, TYPE_STRING, 0, "[1, 2]", "[1,2]"),
    TO("FixedString", 2, 2, TYPE_FIXED_STRING, 0, "'ab', 3", "ab\\0"),
    TO_INTERVAL("Nanosecond", UNIT_NANOSECOND),
    TO_INTERVAL("Microsecond", UNIT_MICROSECOND),
    TO_INTERVAL("Millisecond", UNIT_MILLISECOND),
    TO_INTERVAL("Second", UNIT_SECOND),
    TO_INTERVAL("Minute", UNIT_MINUTE),
    TO_INTERVAL("Hour", UNIT_HOUR),
    TO_INTERVAL("Day", UNIT_DAY),
    TO_INTERVAL("Week", UNIT_WEEK),
    TO_INTERVAL("Month", UNIT_MONTH),
    TO_INTERVAL("Quarter", UNIT_QUARTER),
    TO_INTERVAL("Year", UNIT_YEAR),
    { "toInterval", 2, 2, bind_to_interval,
      .doc = "An interval of the unit named second.", .example = { "toTypeName(toInterval(3, 'day'))", "IntervalDay" } },
    { "DATE", 1, 2, bind_alias, .data = "toDate", .any_case = true,
      .doc = "The same as toDate.", .example = { "DATE('2024-02-29')", "2024-02-29" } },
    { "toDateTime32", 1, 2, bind_alias, .data = "toDateTime",
      .doc = "The same as toDateTime.", .example = { "toDateTime32(60, 'UTC')", "1970-01-01 00:01:00" } },
    { "accurateCast", 2, 2, bind_accurate_cast, .data = &(const OnReject){ REJECT_FAILS }, .takes_nulls = true,
      .drops_low_cardinality = true,
      .doc = "A CAST that fails on a number that the type cannot hold.", .example = { "accurateCast(5, 'Int8')", "5" } },
    { "accurateCastOrNull", 2, 2, bind_accurate_cast, .data = &(const OnReject){ REJECT_TO_NULL }, .takes_nulls = true,
      .drops_low_cardinality = true,
      .doc = "accurateCast, or NULL where that fails.", .example = { "accurateCastOrNull(-1, 'UInt8')", "\\N" } },
    { "accurateCastOrDefault", 2, 3, bind_cast_or_default, .takes_nulls = true, .drops_low_cardinality = true,
      .doc = "accurateCast, or where that fails the third argument or the type's default.",
      .example = { "accurateCastOrDefault(-1, 'UInt8', 7)", "7" } },
    { "toTypeName", 1, 1, bind_type_name, .takes_nulls = true, .drops_low_cardinality = true,
      .doc = "The name of a value's type.", .example = { "toTypeName(1 + 1)", "UInt16" } },
    { "materialize", 1, 1, bind_same_type, run_identity, .takes_nulls = true, .drops_low_cardinality = true,
      .varies = true,
      .doc = "Its argument, no longer a constant.", .example = { "materialize(1)", "1" } },
    { "identity", 1, 1, bind_same_type, run_identity, .takes_nulls = true, .drops_low_cardinality = true,
      .doc = "Its argument, hidden from indexes.", .example = { "identity(1)", "1" } },
    { "toNullable", 1, 1, bind_to_nullable, .takes_nulls = true,
      .doc = "The same value, in a type that can be NULL.",
      .example = { "toTypeName(toNullable(1))", "Nullable(UInt8)" } },
    { "assumeNotNull", 1, 1, bind_assume_not_null, .takes_nulls = true,
      .doc = "The same value, in a type that cannot be NULL; NULL becomes the type's default.",
      .example = { "toTypeName(assumeNotNull(toNullable(1)))", "UInt8" } },
    { "toLowCardinality", 1, 1, bind_to_low_cardinality, .takes_nulls = true,
      .doc = "The same value, in a LowCardinality type.",
      .example = { "toTypeName(toLowCardinality('a'))", "LowCardinality(String)" } },
    { 0 },
};
// clang-format on

/* Dates and times from their parts, and from counts of days. */
#include "sql/formats/value/digits.h"
#include "sql/formats/value/time_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/conversion.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"

#define LAST_YEAR 9999
#define JULIAN_DAY_OF_1970 40587
#define DATE_TEXT_SIZE 10

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FRACTION, PARTS };

INLINE bool within(i64 value, i64 least, i64 greatest)
{
    return value >= least && value <= greatest;
}

/* A day past the month's end runs on. A year out of range gives a day that is out of range too. */
INLINE i64 days_of(const i64 *parts)
{
    return calendar_days(clamp_i64(parts[YEAR], -1, LAST_YEAR + 1), parts[MONTH], parts[DAY]);
}

INLINE i64 local_time_of(const i64 *parts)
{
    return days_of(parts) * SECONDS_PER_DAY + parts[HOUR] * SECONDS_PER_HOUR + parts[MINUTE] * SECONDS_PER_MINUTE +
           parts[SECOND];
}

INLINE bool is_valid(const i64 *parts, i64 last_hour, i64 last_minute)
{
    return within(parts[MONTH], 1, 12) && within(parts[DAY], 1, 31) && within(parts[HOUR], 0, last_hour) &&
           within(parts[MINUTE], 0, last_minute) && within(parts[SECOND], 0, last_minute);
}

INLINE void store(Vector *result, u32 row, i64 value)
{
    if (result->type->width == sizeof(u16))
        ((u16 *)result->data)[row] = value;
    else if (result->type->width == sizeof(u32))
        ((u32 *)result->data)[row] = value;
    else
        ((i64 *)result->data)[row] = value;
}

/* In days or ticks. */
typedef struct {
    i64 least;
    i64 greatest;
} Range;

static Range range_of(const Type *type)
{
    if (type->id == TYPE_DATE32)
        return (Range){ FIRST_DAY, LAST_DAY };
    if (type->id != TYPE_DATETIME64)
        return (Range){ 0, (i64)type_greatest(type) };
    i128 day = (i128)SECONDS_PER_DAY * powers_of_ten[type->scale];
    return (Range){ (i64)(FIRST_DAY * day), (i64)MIN((LAST_DAY + 1) * day - 1, INT64_MAX) };
}

INLINE i64 ticks_within(Range range, i64 seconds, u32 scale, i64 fraction)
{
    i128 ticks = (i128)seconds * (i64)powers_of_ten[scale] + fraction;
    return (i64)MIN(MAX(ticks, range.least), range.greatest);
}

typedef void ReadParts(i64 *parts, const Operand *operands, u32 row);

INLINE void read_arguments(i64 *parts, const Operand *operands, u32 row)
{
#pragma GCC unroll 8
    for (u32 part = 0; part < PARTS; part++)
        parts[part] = OPERAND_AT(i64, operands[part], row);
}

/* Splits 20240229. */
INLINE void split_digits(i64 *parts, i64 number)
{
    parts[0] = number / 10000;
    parts[1] = number / 100 % 100;
    parts[2] = number % 100;
}

INLINE void read_date_digits(i64 *parts, const Operand *operands, u32 row)
{
    split_digits(parts, OPERAND_AT(i64, operands[0], row));
}

INLINE void read_time_digits(i64 *parts, const Operand *operands, u32 row)
{
    i64 number = OPERAND_AT(i64, operands[0], row);
    split_digits(parts, number / 1000000);
    split_digits(parts + HOUR, number % 1000000);
    parts[FRACTION] = OPERAND_AT(i64, operands[1], row);
}

/* As in ClickHouse, a date that is invalid or out of range is 1970-01-01, while a time saturates. */
INLINE const Vector *make_all(const Batch *batch, ReadParts read, bool is_date)
{
    static const i64 zero = 0;
    const Type *type = batch->call->result;
    u32 count = batch->call->count;
    const Zone *zone = context_zone(batch->context, type);
    Vector *result = vector_new(batch->arena, type, batch->rows);
    Range range = range_of(type);
    Operand operands[PARTS];
    for (u32 part = 0; part < PARTS; part++)
        operands[part] = part < count ? operand_of(batch->arguments[part]) : (Operand){ &zero };
    ZonePeriod period = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        i64 parts[PARTS] = { 0 };
        read(parts, operands, row);
        i64 value = is_date ? 0 : range.least;
        if (is_date && count == 2) {
            i64 day_of_year = parts[1];
            parts[MONTH] = 1;
            parts[DAY] = day_of_year;
            value = within(day_of_year, 1, 365 + calendar_is_leap(parts[YEAR])) ? days_of(parts) : 0;
        } else if (is_date) {
            value = is_valid(parts, 99, 99) ? days_of(parts) : 0;
        } else if (is_valid(parts, 99, 99)) {
            value = ticks_within(range, zone_to_utc_near(zone, &period, local_time_of(parts)), type->scale,
                                 clamp_i64(parts[FRACTION], 0, powers_of_ten[type->scale] - 1));
        }
        store(result, row, within(value, range.least, range.greatest) ? value : 0);
    }
    return result;
}

static const Vector *run_make(const Batch *batch)
{
    return make_all(batch, read_arguments, type_is_date(batch->call->result));
}

static const Vector *run_from_digits(const Batch *batch)
{
    return type_is_date(batch->call->result) ? make_all(batch, read_date_digits, true)
                                             : make_all(batch, read_time_digits, false);
}

static const Expr *expr_whole_or_zero(Context *context, const Expr *real)
{
    const Type *whole = type_with_flags_of(context, type_of(TYPE_INT64), real->type);
    return expr_convert(context, real, whole, (CastRules){ .on_reject = REJECT_TO_ZERO });
}

/* For a function whose parts are followed by a scale or a zone from argument `index` on. */
static const Type *type_made(Context *context, const Call *call, u32 index)
{
    TypeId id = *(const TypeId *)call->data;
    if (id == TYPE_DATETIME)
        call_expect(context, call, index, call->count == index || type_is_string(call->types[index]), "a zone");
    bool is_long = id == TYPE_DATETIME64;
    return id == TYPE_DATETIME || is_long ? call_time_type(context, call, index, is_long) : type_of(id);
}

static void bind_make(Context *context, Call *call)
{
    u32 parts = MIN(call->count, *(const TypeId *)call->data == TYPE_DATETIME64 ? PARTS : FRACTION);
    call->result = type_made(context, call, parts);
    call->count = parts;
    for (u32 part = 0; part < parts; part++) {
        if (call->types[part]->id == TYPE_DECIMAL || type_is_wide(call->types[part]))
            call_take_real(context, call, part);
        if (type_is_float(call->types[part]))
            call_set_argument(context, call, part, expr_whole_or_zero(context, call->arguments[part]));
        call_take_i64(context, call, part);
    }
    call->takes_constants = true;
}

/* The kernel takes 20240229134709.25 as a whole number, and then the fraction in ticks. */
static void bind_from_digits(Context *context, Call *call)
{
    const Expr *number = call->arguments[0];
    call_expect(context, call, 0, type_is_number(number->type) || number->type->id == TYPE_DECIMAL, "a number");
    call->result = type_made(context, call, 1);
    call->count = call->result->id == TYPE_DATETIME64 && !type_is_integer(number->type) ? 2 : 1;
    call->arguments = ARENA_ARRAY(context->shared, const Expr *, call->count);
    call->types = ARENA_ARRAY(context->shared, const Type *, call->count);
    call_set_argument(context, call, 0, expr_cast_values(context, number, type_of(TYPE_INT64)));
    if (call->count == 1)
        return;
    const Expr *unit = expr_integer(context, type_of(TYPE_INT64), powers_of_ten[call->result->scale]);
    const Expr *rest = EXPR_CALL_OF(context, "toFloat64", EXPR_CALL_OF(context, "minus", number, call->arguments[0]));
    const Expr *ticks = EXPR_CALL_OF(context, "round", EXPR_CALL_OF(context, "multiply", rest, unit));
    call_set_argument(context, call, 1, expr_whole_or_zero(context, ticks));
}

static const Vector *run_change(const Batch *batch)
{
    u32 changed = *(const u32 *)batch->call->data;
    const Type *type = batch->call->result;
    const Vector *in = vector_retype(batch->arena, batch->arguments[0], type);
    Vector *result = vector_new(batch->arena, type, batch->rows);
    Range range = range_of(type);
    if (type->id == TYPE_DATETIME64)
        range = (Range){ (i64)MAX((i128)FIRST_SECOND * powers_of_ten[type->scale], INT64_MIN), INT64_MAX };
    ZonePeriod period = { 0 };
    Moments moments;
    for (moments_start(&moments, in, context_zone(batch->context, type)); moments_next(&moments);) {
        for (u32 i = 0; i < moments.rows; i++) {
            u32 row = moments.start + i;
            CivilDate date = calendar_date(moments.days[i]);
            u32 minutes = moments.seconds[i] / SECONDS_PER_MINUTE;
            i64 parts[] = { date.year, date.month, date.day, minutes / 60, minutes % 60, moments.seconds[i] % 60 };
            parts[changed] = ((const i64 *)batch->arguments[1]->data)[row];
            if (!is_valid(parts, 23, 59))
                store(result, row, range.least);
            else if (type_is_date(type))
                store(result, row, clamp_i64(days_of(parts), range.least, range.greatest));
            else
                store(result, row,
                      ticks_within(range, zone_to_utc_near(moments.zone, &period, local_time_of(parts)), type->scale,
                                   moment_fraction(in, row)));
        }
    }
    return result;
}

static void bind_change(Context *context, Call *call)
{
    call_take_moment(context, call, 0, 2);
    call_expect(context, call, 1, type_is_integer(call->types[1]), "an integer");
    call_take_i64(context, call, 1);
    TypeId id = call->types[0]->id;
    if (*(const u32 *)call->data >= HOUR && type_is_date(call->types[0]))
        call_cast_argument(context, call, 0,
                           id == TYPE_DATE ? type_of(TYPE_DATETIME) : type_datetime64(context->shared, 3, NULL));
    call->result = call->types[0];
}

static const Vector *run_fixed_date(const Batch *batch)
{
    const Type *type = batch->call->types[0];
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    ZonePeriod period = { 0 };
    Moments moments;
    moments_start(&moments, vector_retype(batch->arena, batch->arguments[0], type), context_zone(batch->context, type));
    while (moments_next(&moments)) {
        for (u32 i = 0; i < moments.rows; i++)
            store(result, moments.start + i,
                  zone_to_utc_near(moments.zone, &period, SECONDS_PER_DAY + moments.seconds[i]));
    }
    return result;
}

static void bind_fixed_date(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_datetime(call->types[0]), "a time");
    call_take_moment(context, call, 0, 1);
    call->result = type_datetime(context->shared, call->types[0]->zone);
    call->count = 1;
}

/* timestamp(text[, time of day]) */
static void bind_timestamp(Context *context, Call *call)
{
    call_take_strings(context, call);
    call->replacement = expr_cast_values(context, call->arguments[0], type_datetime64(context->shared, 6, NULL));
    if (call->count == 1)
        return;
    const Expr *text = EXPR_CALL_OF(context, "concat", expr_string(context, STR("1970-01-01 ")), call->arguments[1]);
    const Expr *time = expr_cast_values(context, text, type_datetime64(context->shared, 6, "UTC"));
    call->replacement = EXPR_CALL_OF(context, "addMicroseconds", call->replacement,
                                     EXPR_CALL_OF(context, "toUnixTimestamp64Micro", time));
}

static const Vector *run_from_year_zero(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        i64 days = ((const i64 *)batch->arguments[0]->data)[row];
        if (days < 0)
            fail(ARGUMENT_OUT_OF_BOUND, "%s cannot count %ld days", batch->call->function->name, days);
        store(result, row, days - DAYS_BEFORE_1970);
    }
    return result;
}

static void take_day_count(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_integer(call->types[0]), "an integer");
    call_take_i64(context, call, 0);
}

static void bind_from_year_zero(Context *context, Call *call)
{
    take_day_count(context, call);
    call->result = type_of(*(const TypeId *)call->data);
    call->can_fail = true;
}

/* The functions of Julian days fail, or give NULL if their result can be. */
static Vector *start_julian_result(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    if (!batch->call->can_fail)
        result->nulls = ARENA_ZEROED(batch->arena, u8, batch->rows);
    return result;
}

static void set_julian_result(Context *context, Call *call, TypeId id)
{
    call->can_fail = !*(const bool *)call->data;
    call->result = call->can_fail ? type_of(id) : type_nullable(context->shared, type_of(id));
}

static const Vector *run_to_julian(const Batch *batch)
{
    Vector *result = start_julian_result(batch);
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = vector_str(batch->arguments[0], row);
        TimeText time = { 0 };
        if (text.size != DATE_TEXT_SIZE || !time_text_parse_plain(text, &time)) {
            if (!result->nulls)
                fail(text.size == DATE_TEXT_SIZE ? CANNOT_PARSE_DATE : CANNOT_PARSE_INPUT_ASSERTION_FAILED,
                     "Cannot read %s as a date in the form YYYY-MM-DD", text_excerpt(batch->arena, text).data);
            result->nulls[row] = 1;
        }
        store(result, row, time.seconds / SECONDS_PER_DAY + JULIAN_DAY_OF_1970);
    }
    return result;
}

static void bind_to_julian(Context *context, Call *call)
{
    call_take_string(context, call, 0);
    call_cast_argument(context, call, 0, type_of(TYPE_STRING));
    set_julian_result(context, call, TYPE_INT32);
}

static const Vector *run_from_julian(const Batch *batch)
{
    Vector *result = start_julian_result(batch);
    char *out = arena_array(batch->arena, batch->rows + 1, DATE_TEXT_SIZE);
    for (u32 row = 0; row < batch->rows; row++) {
        i64 day = ((const i64 *)batch->arguments[0]->data)[row];
        if (!within(day, JULIAN_DAY_OF_1970 - DAYS_BEFORE_1970, JULIAN_DAY_OF_1970 + LAST_SECOND / SECONDS_PER_DAY)) {
            if (!result->nulls)
                fail(CANNOT_FORMAT_DATETIME, "Modified Julian day %ld is not in the years 0 to 9999", day);
            result->nulls[row] = 1;
            day = 0;
        }
        CivilDate date = calendar_date(day - JULIAN_DAY_OF_1970);
        ((Str *)result->data)[row] = (Str){ out, DATE_TEXT_SIZE };
        digits_put_padded(out, date.year, 4);
        digits_put_padded(out + 4, date.month * 1000 + date.day, 6);
        out[4] = '-';
        out[7] = '-';
        out += DATE_TEXT_SIZE;
    }
    return result;
}

static void bind_from_julian(Context *context, Call *call)
{
    take_day_count(context, call);
    set_julian_result(context, call, TYPE_STRING);
}

// clang-format off
#define MAKE(name, id, least, most, parts, digits, digits_most, number, rest, result)                        \
    { "make" name, least, most, bind_make, run_make, &(const TypeId){ id }, .any_case = true,                \
      .doc = "A " name " from its parts, the year first.", .example = { "make" name "(" parts ")", result } }, \
    { digits "To" name, 1, digits_most, bind_from_digits, run_from_digits, &(const TypeId){ id },            \
      .doc = "A " name " from a number whose digits are " digits ".",                                        \
      .example = { digits "To" name "(" number rest ")", result } }
#define CHANGE(name, part, value, result)                                                                    \
    { "change" name, 2, 2, bind_change, run_change, &(const u32){ part },                                    \
      .doc = "A date or time with another " name ".",                                                        \
      .example = { "change" name "(toDateTime('2024-03-04 05:06:07', 'UTC'), " value ")", result } }

const Function date_making_functions[] = {
    MAKE("Date", TYPE_DATE, 2, 3, "2024, 2, 29", "YYYYMMDD", 1, "20240229", "", "2024-02-29"),
    MAKE("Date32", TYPE_DATE32, 2, 3, "1924, 60", "YYYYMMDD", 1, "19240229", "", "1924-02-29"),
    MAKE("DateTime", TYPE_DATETIME, 6, 7, "2024, 2, 29, 13, 47, 9", "YYYYMMDDhhmmss", 2, "20240229134709", ", 'UTC'",
         "2024-02-29 13:47:09"),
    MAKE("DateTime64", TYPE_DATETIME64, 6, 9, "2024, 2, 29, 13, 47, 9, 25, 2", "YYYYMMDDhhmmss", 3,
         "20240229134709.25", ", 2", "2024-02-29 13:47:09.25"),
    CHANGE("Year", YEAR, "2000", "2000-03-04 05:06:07"),
    CHANGE("Month", MONTH, "9", "2024-09-04 05:06:07"),
    CHANGE("Day", DAY, "9", "2024-03-09 05:06:07"),
    CHANGE("Hour", HOUR, "9", "2024-03-04 09:06:07"),
    CHANGE("Minute", MINUTE, "9", "2024-03-04 05:09:07"),
    CHANGE("Second", SECOND, "9", "2024-03-04 05:06:09"),
    { "toTimeWithFixedDate", 1, 2, bind_fixed_date, run_fixed_date,
      .doc = "The same time of day on 2 January 1970.",
      .example = { "toTimeWithFixedDate(toDateTime('2024-03-04 05:06:07', 'UTC'))", "1970-01-02 05:06:07" } },
    { "timestamp", 1, 2, bind_timestamp, .any_case = true,
      .doc = "Reads a DateTime64(6), and adds a time of day to it.",
      .example = { "timestamp('2024-03-04', '05:06:07.5')", "2024-03-04 05:06:07.500000" } },
    { "fromDaysSinceYearZero", 1, 1, bind_from_year_zero, run_from_year_zero, &(const TypeId){ TYPE_DATE }, "from_days",
      .doc = "The Date that many days after 1 January of the year 0.",
      .example = { "fromDaysSinceYearZero(739310)", "2024-02-29" } },
    { "fromDaysSinceYearZero32", 1, 1, bind_from_year_zero, run_from_year_zero, &(const TypeId){ TYPE_DATE32 },
      .doc = "The Date32 that many days after 1 January of the year 0.",
      .example = { "fromDaysSinceYearZero32(719527)", "1969-12-31" } },
    { "toModifiedJulianDay", 1, 1, bind_to_julian, run_to_julian, &(const bool){ false },
      .doc = "The days from 17 November 1858 to a date written as YYYY-MM-DD.",
      .example = { "toModifiedJulianDay('1858-11-18')", "1" } },
    { "toModifiedJulianDayOrNull", 1, 1, bind_to_julian, run_to_julian, &(const bool){ true },
      .doc = "As toModifiedJulianDay, or NULL.", .example = { "toModifiedJulianDayOrNull('2023-02-29')", "\\N" } },
    { "fromModifiedJulianDay", 1, 1, bind_from_julian, run_from_julian, &(const bool){ false },
      .doc = "The date that many days after 17 November 1858, as text.",
      .example = { "fromModifiedJulianDay(1)", "1858-11-18" } },
    { "fromModifiedJulianDayOrNull", 1, 1, bind_from_julian, run_from_julian, &(const bool){ true },
      .doc = "As fromModifiedJulianDay, or NULL.", .example = { "fromModifiedJulianDayOrNull(10000000)", "\\N" } },
    { 0 },
};
// clang-format on

/* Moving dates and times, the distance between them, and their zones. */
#include "runtime/base/clock.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"
#include "sql/functions/operators.h"

/* Beyond these every result is out of range, and within them the calendar's sums cannot overflow. */
#define MOST_DAYS 4000000
#define MOST_MONTHS 130000

typedef struct {
    TimeUnit unit;
    bool subtracts;
} Move;

/* How many seconds, days or months a unit is. */
static const u32 unit_sizes[TIME_UNITS] = { 1, 1, 1, 1, SECONDS_PER_MINUTE, SECONDS_PER_HOUR, 1, 7, 1, 3, 12 };

/* An amount as days or months forward. */
INLINE i32 steps_of(i64 amount, Move move)
{
    i64 most = move.unit < UNIT_MONTH ? MOST_DAYS : MOST_MONTHS;
    return clamp_i64(clamp_i64(amount, -most, most) * unit_sizes[move.unit] * (move.subtracts ? -1 : 1), -most, most);
}

KERNEL void move_days(i32 *restrict days, const i32 *steps, size_t rows, bool by_months)
{
    for (size_t i = 0; !by_months && i < rows; i++)
        days[i] += steps[i];
    for (size_t i = 0; by_months && i < rows; i++) {
        CivilDate date = calendar_date(days[i]);
        u32 months = 12 * (date.year + CALENDAR_SHIFT_YEARS) + date.month - 1 + steps[i];
        i32 year = (i32)(months / 12) - CALENDAR_SHIFT_YEARS;
        u32 month = months % 12 + 1;
        days[i] = calendar_days(year, month, MIN(date.day, calendar_month_days(year, month)));
    }
}

/* Days and longer units keep the time on the local clock. */
static const Vector *run_calendar_move(const Batch *batch)
{
    Move move = *(const Move *)batch->call->data;
    const Type *type = batch->call->result;
    const Vector *in = vector_retype(batch->arena, vector_flatten(batch->arena, batch->arguments[0]), type);
    Operand amounts = operand_of(batch->arguments[1]);
    bool varies = batch->arguments[1]->form != VECTOR_CONSTANT;
    bool by_months = move.unit >= UNIT_MONTH;
    Vector *result = vector_new(batch->arena, type, batch->rows);
    i64 unit = powers_of_ten[type->scale];
    Moments moments;
    i32 steps[TILE_ROWS];
    i64 values[TILE_ROWS];
    for (moments_start(&moments, in, context_zone(batch->context, type)); moments_next(&moments);) {
        u32 rows = moments.rows;
        for (u32 i = 0; (varies || moments.start == 0) && i < rows; i++)
            steps[i] = steps_of(OPERAND_AT(i64, amounts, moments.start + i), move);
        move_days(moments.days, steps, rows, by_months);
        if (type_is_datetime(type)) {
            for (u32 i = 0; i < rows; i++)
                values[i] = (i64)moments.days[i] * SECONDS_PER_DAY + moments.seconds[i];
            zone_all_to_utc(moments.zone, values, rows);
        } else {
            numbers_convert(values, LAYOUT_I64, moments.days, LAYOUT_I32, rows);
        }
        for (u32 i = 0; type->scale && i < rows; i++)
            values[i] = (i64)((u64)values[i] * unit + moment_fraction(in, moments.start + i));
        for (u32 i = 0; by_months && !type_is_signed(type) && i < rows; i++)
            values[i] = MAX(values[i], 0);
        numbers_convert((void *)vector_value(result, moments.start), type->layout, values, LAYOUT_I64, rows);
    }
    return result;
}

LOOP(add_multiple)
{
    u64 factor = *(const u64 *)parameter;
    for (size_t i = 0; i < rows; i++)
        ((u64 *)out)[i] = ((const u64 *)a)[i] + ((const u64 *)b)[i] * factor;
}

static const Type *moved_type(Context *context, const Type *type, TimeUnit unit)
{
    u32 scale = unit_scale(unit);
    if (unit < UNIT_DAY && type_is_date(type))
        return type->id == TYPE_DATE ? type_of(TYPE_DATETIME) : type_datetime64(context->shared, 3, NULL);
    return scale > type->scale ? type_datetime64(context->shared, scale, type->zone) : type;
}

static void bind_move(Context *context, Call *call)
{
    const Move *move = call->data;
    if (call->types[0]->id == TYPE_STRING)
        call_cast_argument(context, call, 0, type_datetime64(context->shared, 3, call_zone_name(context, call, 2)));
    call_take_moment(context, call, 0, 2);
    call_expect(context, call, 0, move->unit >= UNIT_SECOND || type_is_datetime(call->types[0]), "a time");
    call_take_i64(context, call, 1);
    const Type *type = moved_type(context, call->types[0], move->unit);
    call_cast_argument(context, call, 0, type);
    call->result = type;
    call->count = 2;
    call->takes_constants = true;
    if (move->unit >= (type_is_date(type) ? UNIT_MONTH : UNIT_DAY))
        return;
    u64 factor = unit_sizes[move->unit] * powers_of_ten[type->scale - unit_scale(move->unit)];
    const u64 *parameter = arena_copy(context->shared, &(u64){ move->subtracts ? -factor : factor }, sizeof factor);
    call_use_loop(context, call, (LoopPlan){ add_multiple, LAYOUT_I64, LAYOUT_I64, .parameter = parameter });
}

const Expr *expr_add_interval(Context *context, const Expr *time, const Expr *amount, TimeUnit unit, bool subtracts)
{
    Str name = str_format(context->arena, "%s%ss", subtracts ? "subtract" : "add", time_unit_names[unit]);
    return EXPR_CALL_OF(context, name.data, time, expr_cast_values(context, amount, type_of(TYPE_INT64)));
}

/* A minute or less is the same in every zone. */
static void count_short_units(i64 *ticks, u32 scale, TimeUnit unit, size_t rows)
{
    u32 wanted = unit_scale(unit);
    if (scale > wanted)
        ticks_to_seconds(ticks, ticks, scale - wanted, rows);
    for (size_t i = 0; scale < wanted && i < rows; i++)
        ticks[i] = (i64)((u64)ticks[i] * powers_of_ten[wanted - scale]);
    for (size_t i = 0; unit == UNIT_MINUTE && i < rows; i++)
        ticks[i] = floor_divide(ticks[i], SECONDS_PER_MINUTE);
}

INLINE i64 long_units_at(TimeUnit unit, i64 utc, i32 days, u32 seconds)
{
    if (unit == UNIT_HOUR)
        return floor_divide((i64)((u64)utc - seconds % SECONDS_PER_HOUR), SECONDS_PER_HOUR);
    if (unit < UNIT_MONTH)
        return unit == UNIT_DAY ? days : floor_divide((i64)days + 3, 7);
    CivilDate date = calendar_date(days);
    return (12 * date.year + (i32)date.month - 1) / (i32)unit_sizes[unit];
}

static const Vector *run_count_units(const Batch *batch)
{
    TimeUnit unit = *(const TimeUnit *)batch->call->data;
    const Type *type = batch->call->types[0];
    const Vector *in = vector_retype(batch->arena, batch->arguments[0], type);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    numbers_convert(result->data, LAYOUT_I64, in->data, type->layout, batch->rows);
    if (unit <= UNIT_HOUR)
        count_short_units(result->data, type->scale, unit, batch->rows);
    if (unit < UNIT_HOUR)
        return result;
    Moments moments;
    for (moments_start(&moments, in, context_zone(batch->context, type)); moments_next(&moments);) {
        i64 *out = (i64 *)result->data + moments.start;
        for (u32 i = 0; i < moments.rows; i++)
            out[i] = long_units_at(unit, out[i], moments.days[i], moments.seconds[i]);
    }
    return result;
}

static void bind_count_units(Context *context, Call *call)
{
    call->data = arena_copy(context->shared, &call->types[1]->unit, sizeof(TimeUnit));
    call->count = 1;
    call->result = type_of(TYPE_INT64);
}

/* Numbers the unit that a time falls in. Its second argument is an interval of that unit. */
static const Function count_units = { "countUnits", 2, 2, bind_count_units, run_count_units };

static const Expr *expr_count_units(Context *context, const Expr *time, TimeUnit unit)
{
    if (unit < UNIT_DAY && type_is_date(time->type))
        time = expr_cast_values(context, time, type_datetime64(context->shared, 0, NULL));
    const Type *type = time->type;
    if ((unit == UNIT_SECOND && type->id == TYPE_DATETIME) || (unit == UNIT_DAY && type_is_date(type)))
        return expr_cast_values(context, expr_cast_values(context, time, type_of_layout(type->layout)),
                                type_of(TYPE_INT64));
    const Expr *interval = expr_default(context, type_interval(context->shared, unit));
    return expr_bind(context, &count_units, (const Expr *[]){ time, interval }, 2);
}

static void bind_difference(Context *context, Call *call)
{
    TimeUnit unit = call_time_unit(context, call, 0);
    call_take_moment(context, call, 1, 3);
    call_take_moment(context, call, 2, 3);
    call->replacement = EXPR_CALL_OF(context, "minus", expr_count_units(context, call->arguments[2], unit),
                                     expr_count_units(context, call->arguments[1], unit));
}

static void bind_seconds_between(Context *context, Call *call)
{
    call->replacement =
        EXPR_CALL_OF(context, "dateDiff", expr_string(context, STR("second")), call->arguments[0], call->arguments[1]);
}

/* A day or month, and the nanoseconds since it began. */
typedef struct {
    i64 count;
    i64 rest;
} Position;

INLINE Position position_of(const Moments *moments, u32 i, bool in_months)
{
    CivilDate date = calendar_date(moments->days[i]);
    i64 seconds = moments->seconds[i] + (in_months ? date.day * SECONDS_PER_DAY : 0);
    i64 fraction = moment_fraction(moments->vector, moments->start + i);
    return (Position){ in_months ? 12 * date.year + (i32)date.month : moments->days[i],
                       seconds * powers_of_ten[9] + fraction * powers_of_ten[9 - moments->vector->type->scale] };
}

static const Vector *run_age(const Batch *batch)
{
    TimeUnit unit = *(const TimeUnit *)batch->call->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Moments ends[2];
    for (u32 end = 0; end < 2; end++) {
        const Type *type = batch->call->types[end];
        moments_start(&ends[end], vector_retype(batch->arena, batch->arguments[end], type),
                      context_zone(batch->context, type));
    }
    while (moments_next(&ends[0]) && moments_next(&ends[1])) {
        for (u32 i = 0; i < ends[0].rows; i++) {
            Position from = position_of(&ends[0], i, unit >= UNIT_MONTH);
            Position to = position_of(&ends[1], i, unit >= UNIT_MONTH);
            i32 whole = to.count - from.count;
            whole += (whole < 0 && to.rest > from.rest) - (whole > 0 && to.rest < from.rest);
            ((i64 *)result->data)[ends[0].start + i] = whole / (i32)unit_sizes[unit];
        }
    }
    return result;
}

static void bind_age(Context *context, Call *call)
{
    TimeUnit unit = call_time_unit(context, call, 0);
    call_take_moment(context, call, 1, 3);
    call_take_moment(context, call, 2, 3);
    const Expr *from = call->arguments[1];
    const Expr *to = call->arguments[2];
    if (unit < UNIT_DAY) {
        TimeUnit fine = MIN(unit, UNIT_SECOND - (MAX(from->type->scale, to->type->scale) + 2U) / 3);
        const Expr *distance =
            EXPR_CALL_OF(context, "minus", expr_count_units(context, to, fine), expr_count_units(context, from, fine));
        u64 size = unit_sizes[unit] * powers_of_ten[unit_scale(fine) - unit_scale(unit)];
        call->replacement = EXPR_CALL_OF(context, "intDiv", distance, expr_integer(context, type_of(TYPE_INT64), size));
        return;
    }
    call_set_argument(context, call, 0, from);
    call_set_argument(context, call, 1, to);
    call->count = 2;
    call->data = arena_copy(context->shared, &unit, sizeof unit);
    call->result = type_of(TYPE_INT64);
}

/* Hours are numbered from a day earlier in a zone that is not a whole number of them from UTC, as in ClickHouse. */
static void bind_relative_number(Context *context, Call *call)
{
    TimeUnit unit = *(const TimeUnit *)call->data;
    call_take_moment(context, call, 0, 1);
    const Expr *time = call->arguments[0];
    bool saturates = time->type->id == TYPE_DATE32;
    if (type_is_date(time->type))
        time = expr_cast_values(context, time, type_datetime64(context->shared, 0, call_zone_name(context, call, 1)));
    const Expr *number = expr_count_units(context, time, MIN(unit, UNIT_MINUTE));
    if (unit == UNIT_HOUR) {
        i32 offset = zone_period(context_zone(context, time->type), 0).offset;
        const Type *type = type_of(TYPE_INT64);
        u64 minutes = offset % SECONDS_PER_HOUR ? (SECONDS_PER_DAY - offset) / SECONDS_PER_MINUTE : 0;
        number = EXPR_CALL_OF(context, "plus", number, expr_integer(context, type, minutes));
        number = EXPR_CALL_OF(context, "intDiv", number, expr_integer(context, type, 60));
    }
    if (saturates)
        number = EXPR_CALL_OF(context, "clamp", number, expr_integer(context, type_of(TYPE_INT64), 0),
                              expr_integer(context, type_of(TYPE_INT64), UINT32_MAX));
    call->replacement = expr_cast_values(context, number, type_of(TYPE_UINT32));
}

static void bind_unix_timestamp(Context *context, Call *call)
{
    const Expr *value = call->arguments[0];
    call_expect(context, call, 1, call->count < 2 || type_is_string(call->types[1]), "a zone");
    if (type_is_date(value->type) || type_is_string(value->type))
        value = expr_cast_values(context, value, type_datetime(context->shared, call_zone_name(context, call, 1)));
    call->replacement = expr_cast_values(context, value, type_of(TYPE_UINT32));
}

static void bind_to_ticks(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_DATETIME64, "a DateTime64");
    TimeUnit unit = *(const TimeUnit *)call->data;
    u32 scale = call->types[0]->scale;
    if (scale <= unit_scale(unit)) {
        call->replacement = expr_count_units(context, call->arguments[0], unit);
        return;
    }
    /* Spare digits are dropped, so a time before 1970 rounds up. */
    const Expr *divisor = expr_integer(context, type_of(TYPE_INT64), powers_of_ten[scale - unit_scale(unit)]);
    call->replacement =
        EXPR_CALL_OF(context, "intDiv", EXPR_CALL_OF(context, "reinterpretAsInt64", call->arguments[0]), divisor);
}

static const Vector *run_from_ticks(const Batch *batch)
{
    return vector_retype(batch->arena, batch->arguments[0], batch->call->result);
}

static void bind_from_ticks(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_integer(call->types[0]), "an integer");
    call_cast_argument(context, call, 0, type_of(TYPE_INT64));
    u32 scale = unit_scale(*(const TimeUnit *)call->data);
    call->result = type_datetime64(context->shared, scale, call_zone_name(context, call, 1));
    call->count = 1;
    call->monotonic = 1;
}

static const Vector *run_fraction(const Batch *batch)
{
    u32 scale = batch->call->types[0]->scale;
    if (!scale)
        return vector_defaults(batch->arena, batch->call->result, batch->rows);
    const i64 *ticks = batch->arguments[0]->data;
    i64 *rests = ARENA_ARRAY(batch->arena, i64, batch->rows);
    ticks_to_seconds(rests, ticks, scale, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        rests[row] = (i64)((u64)ticks[row] - (u64)rests[row] * powers_of_ten[scale]);
    count_short_units(rests, scale, *(const TimeUnit *)batch->call->data, batch->rows);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    numbers_convert(result->data, result->type->layout, rests, LAYOUT_I64, batch->rows);
    return result;
}

static void bind_fraction(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_datetime(call->types[0]), "a time");
    call->result = type_of(*(const TimeUnit *)call->data == UNIT_MILLISECOND ? TYPE_UINT16 : TYPE_UINT32);
}

static void bind_to_timezone(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_datetime(call->types[0]), "a time");
    Type *type = arena_copy(context->shared, call->arguments[0]->type, sizeof *type);
    type->zone = call_zone_name(context, call, 1);
    call->replacement = expr_cast(context, call->arguments[0], type, CAST_SQL);
}

static void bind_timezone_of(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_datetime(call->types[0]), "a time");
    call->replacement = expr_string(context, str_of(zone_name(context_zone(context, call->types[0]))));
}

static const Vector *run_offset(const Batch *batch)
{
    const Type *type = batch->call->types[0];
    const Zone *zone = context_zone(batch->context, type);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    if (type->id == TYPE_DATETIME) {
        zone_offsets(zone, result->data, batch->arguments[0]->data, batch->rows);
        return result;
    }
    ZonePeriod period = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        i64 utc = floor_divide(vector_integer(batch->arguments[0], row), powers_of_ten[type->scale]);
        ((i32 *)result->data)[row] = zone_offset(zone, &period, utc);
    }
    return result;
}

static void bind_offset(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_datetime(call->types[0]), "a time");
    call->result = type_of(TYPE_INT32);
}

static void bind_shift(Context *context, Call *call)
{
    const Expr *time = call->arguments[0];
    const Expr *there = expr_in_zone(context, time, call_zone_name(context, call, 1));
    call->replacement = EXPR_CALL_OF(context, call->data, time, EXPR_CALL_OF(context, "timezoneOffset", there));
}

static void bind_utc_now(Context *context, Call *call)
{
    call->replacement = EXPR_CALL_OF(context, "now", expr_string(context, STR("UTC")));
}

static const Vector *run_block_time(const Batch *batch)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const Type *type = batch->call->result;
    u64 ticks = (now.tv_sec * NS_PER_SECOND + now.tv_nsec) / powers_of_ten[9 - type->scale];
    return vector_repeat(batch->arena, vector_of_integer(batch->arena, type, ticks), 0, batch->rows);
}

/* `data` names the function whose type it has. */
static void bind_block_time(Context *context, Call *call)
{
    call->result = expr_call(context, str_of(call->data), call->arguments, call->count)->type;
    call->count = 0;
}

static void bind_server_zone(Context *context, Call *call)
{
    call->replacement = expr_string(context, str_of(zone_name(zone_of_server())));
}

// clang-format off
#define SAMPLE "(toDateTime('2024-01-31 12:00:00', 'UTC'), 1)"
#define MOVES(name, unit, later, earlier)                                                              \
    { "add" name, 2, 3, bind_move, run_calendar_move, &(const Move){ unit, false },                    \
      .doc = "Moves a date or time forward by " name ".", .example = { "add" name SAMPLE, later } },   \
    { "subtract" name, 2, 3, bind_move, run_calendar_move, &(const Move){ unit, true },                \
      .doc = "Moves a date or time back by " name ".", .example = { "subtract" name SAMPLE, earlier } }
#define TICKS(name, unit, ticks, fraction)                                                             \
    { "toUnixTimestamp64" name, 1, 1, bind_to_ticks, .data = &(const TimeUnit){ unit },                \
      .doc = "A DateTime64 as a count of that unit since 1970.",                                       \
      .example = { "toUnixTimestamp64" name "(toDateTime64(5, 3))", ticks } },                         \
    { "fromUnixTimestamp64" name, 1, 2, bind_from_ticks, run_from_ticks, &(const TimeUnit){ unit },    \
      .doc = "A count of that unit since 1970 as a DateTime64.",                                       \
      .example = { "fromUnixTimestamp64" name "(" ticks ", 'UTC')", "1970-01-01 00:00:05" fraction } }
#define FRACTION(name, unit, result)                                                                   \
    { "to" name, 1, 1, bind_fraction, run_fraction, &(const TimeUnit){ unit }, .aliases = name,        \
      .doc = "The part of a time after the point, in that unit.",                                      \
      .example = { "to" name "(toDateTime64(1.25, 2))", result } }
#define RELATIVE(name, unit, result)                                                                   \
    { "toRelative" name "Num", 1, 2, bind_relative_number, .data = &(const TimeUnit){ unit },          \
      .doc = name "s since 1970.", .example = { "toRelative" name "Num(toDateTime(7200, 'UTC'))", result } }

const Function date_arithmetic_functions[] = {
    MOVES("Nanoseconds", UNIT_NANOSECOND, "2024-01-31 12:00:00.000000001", "2024-01-31 11:59:59.999999999"),
    MOVES("Microseconds", UNIT_MICROSECOND, "2024-01-31 12:00:00.000001", "2024-01-31 11:59:59.999999"),
    MOVES("Milliseconds", UNIT_MILLISECOND, "2024-01-31 12:00:00.001", "2024-01-31 11:59:59.999"),
    MOVES("Seconds", UNIT_SECOND, "2024-01-31 12:00:01", "2024-01-31 11:59:59"),
    MOVES("Minutes", UNIT_MINUTE, "2024-01-31 12:01:00", "2024-01-31 11:59:00"),
    MOVES("Hours", UNIT_HOUR, "2024-01-31 13:00:00", "2024-01-31 11:00:00"),
    MOVES("Days", UNIT_DAY, "2024-02-01 12:00:00", "2024-01-30 12:00:00"),
    MOVES("Weeks", UNIT_WEEK, "2024-02-07 12:00:00", "2024-01-24 12:00:00"),
    MOVES("Months", UNIT_MONTH, "2024-02-29 12:00:00", "2023-12-31 12:00:00"),
    MOVES("Quarters", UNIT_QUARTER, "2024-04-30 12:00:00", "2023-10-31 12:00:00"),
    MOVES("Years", UNIT_YEAR, "2025-01-31 12:00:00", "2023-01-31 12:00:00"),
    TICKS("Second", UNIT_SECOND, "5", ""),
    TICKS("Milli", UNIT_MILLISECOND, "5000", ".000"),
    TICKS("Micro", UNIT_MICROSECOND, "5000000", ".000000"),
    TICKS("Nano", UNIT_NANOSECOND, "5000000000", ".000000000"),
    { "dateDiff", 3, 4, bind_difference, .aliases = "date_diff timestampDiff timestamp_diff", .any_case = true,
      .doc = "How many boundaries of the unit lie between two dates or times.",
      .example = { "dateDiff('month', toDate('2024-01-31'), toDate('2024-02-01'))", "1" } },
    { "toUnixTimestamp", 1, 2, bind_unix_timestamp,
      .doc = "A date, a time or its text as seconds since 1970.",
      .example = { "toUnixTimestamp('1970-01-02 00:00:00', 'UTC')", "86400" } },
    FRACTION("Millisecond", UNIT_MILLISECOND, "250"),
    FRACTION("Microsecond", UNIT_MICROSECOND, "250000"),
    FRACTION("Nanosecond", UNIT_NANOSECOND, "250000000"),
    RELATIVE("Hour", UNIT_HOUR, "2"),
    RELATIVE("Minute", UNIT_MINUTE, "120"),
    RELATIVE("Second", UNIT_SECOND, "7200"),
    { "age", 3, 4, bind_age, run_age, .any_case = true,
      .doc = "How many whole units lie between two dates or times.",
      .example = { "age('month', toDate('2024-01-31'), toDate('2024-02-01'))", "0" } },
    { "timeDiff", 2, 2, bind_seconds_between, .any_case = true,
      .doc = "The seconds from one date or time to another.",
      .example = { "timeDiff(toDateTime(10), toDateTime(70))", "60" } },
    { "toUTCTimestamp", 2, 2, bind_shift, .data = "minus", .aliases = "to_utc_timestamp",
      .doc = "Moves a time back by a zone's offset.",
      .example = { "toUTCTimestamp(toDateTime(36000), 'Asia/Tokyo')", "1970-01-01 01:00:00" } },
    { "fromUTCTimestamp", 2, 2, bind_shift, .data = "plus", .aliases = "from_utc_timestamp",
      .doc = "Moves a time forward by a zone's offset.",
      .example = { "fromUTCTimestamp(toDateTime(0), 'Asia/Tokyo')", "1970-01-01 09:00:00" } },
    { "UTCTimestamp", 0, 0, bind_utc_now, .aliases = "utc_timestamp", .any_case = true,
      .doc = "now(), shown in UTC.", .example = { "UTCTimestamp() = now()", "1" } },
    { "nowInBlock", 0, 1, bind_block_time, run_block_time, "now", .varies = true,
      .doc = "The time at which each block is computed.", .example = { "toTypeName(nowInBlock())", "DateTime" } },
    { "nowInBlock64", 0, 2, bind_block_time, run_block_time, "now64", .varies = true,
      .doc = "nowInBlock, as a DateTime64.", .example = { "toTypeName(nowInBlock64(6))", "DateTime64(6)" } },
    { "serverTimezone", 0, 0, bind_server_zone, .any_case = true, .describes_query = true,
      .doc = "The server's time zone, whatever the session's is.", .example = { "notEmpty(serverTimezone())", "1" } },
    { "toTimezone", 2, 2, bind_to_timezone, .any_case = true,
      .doc = "The same instant, shown in another zone.",
      .example = { "toTimezone(toDateTime(0), 'Asia/Tokyo')", "1970-01-01 09:00:00" } },
    { "timezoneOf", 1, 1, bind_timezone_of, .any_case = true, .takes_nulls = true,
      .doc = "The name of a time's zone.", .example = { "timezoneOf(toDateTime(0, 'Asia/Tokyo'))", "Asia/Tokyo" } },
    { "timezoneOffset", 1, 1, bind_offset, run_offset, .any_case = true,
      .doc = "How many seconds a time's zone is ahead of UTC at that time.",
      .example = { "timezoneOffset(toDateTime(0, 'Asia/Tokyo'))", "32400" } },
    { 0 },
};
// clang-format on

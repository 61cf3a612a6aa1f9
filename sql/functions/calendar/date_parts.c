/* The parts of dates and times, and rounding them down. */
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"
#include "sql/functions/operators.h"

/* What a part's value is, which says how it becomes the result. */
typedef enum {
    GIVES_NUMBER,
    GIVES_DATE,
    GIVES_MIDNIGHT,     /* a day, for the time at which it starts */
    GIVES_TIME_OF_DAY,  /* on the same day */
    GIVES_SECONDS_BACK, /* from the argument */
} Gives;

typedef void PartLoop(i32 *restrict out, const Moments *moments, u32 step);

typedef struct {
    PartLoop *loop;
    Gives gives;
    TypeId number; /* the result of GIVES_NUMBER */
    u32 step;
    bool needs_time;
    bool rises;     /* with the local date */
    bool of_a_date; /* as written: a midnight that a DateTime cannot hold is then the nearest time that it can */
} Part;

#define PART_LOOP(name)                                                          \
    KERNEL void name##_loop(i32 *restrict out, const Moments *moments, u32 step) \
    {                                                                            \
        for (size_t i = 0, rows = moments->rows; i < rows; i++)                  \
            out[i] = name(moments->days[i], moments->seconds[i], step);          \
    }

/* Defines what a function does to one day and time of day, and its loop. */
#define PART(name)                                    \
    INLINE i32 name(i32 days, u32 seconds, u32 step); \
    PART_LOOP(name)                                   \
    INLINE i32 name(i32 days, u32 seconds, u32 step)

/* Floats divide a time of day exactly, and unlike integers they do it in vectors. */
INLINE i32 floor_time_of_day(i32 seconds, i32 step)
{
    return (i32)(((f32)seconds + 0.5F) * (1.0F / (f32)step)) * step;
}

// clang-format off
PART(year) { return calendar_date(days).year; }
PART(quarter) { return (calendar_date(days).month + 2) / 3; }
PART(month) { return calendar_date(days).month; }
PART(day_of_month) { return calendar_date(days).day; }
PART(day_of_year) { return calendar_day_of_year(days); }
PART(iso_year) { return year(calendar_thursday(days), 0, 0); }
PART(iso_week) { return calendar_iso_week(days); }
PART(hour) { return seconds / SECONDS_PER_HOUR; }
PART(minute) { return seconds / SECONDS_PER_MINUTE % 60; }
PART(second) { return seconds % SECONDS_PER_MINUTE; }
PART(year_month) { return year(days, 0, 0) * 100 + month(days, 0, 0); }
PART(year_month_day) { return year_month(days, 0, 0) * 100 + day_of_month(days, 0, 0); }
/* `step` is the mode: 1 and 2 count from 0, and 2 and 3 start on Sunday. */
PART(day_of_week) { return calendar_weekday(days + (step >> 1)) - ((step ^ step >> 1) & 1); }
PART(days_in_month) { return calendar_month_days(year(days, 0, 0), month(days, 0, 0)); }
PART(years_since_1970) { return MAX(year(days, 0, 0) - 1970, 0); }
PART(quarter_number) { return 4 * year(days, 0, 0) + quarter(days, 0, 0) - 1; }
/* `step` is the number of the first. */
PART(month_number) { return MAX((i32)(12 * year(days, 0, 0) + month(days, 0, 0) - 1 + step), 0); }
PART(day_number) { return MAX(days + (i32)step, 0); }
PART(week_number) { return MAX(days + 8 - (i32)calendar_weekday(days), 0) / 7; }
PART(clock_digits) { return hour(0, seconds, 0) * 10000 + minute(0, seconds, 0) * 100 + second(0, seconds, 0); }

PART(iso_year_start) { return calendar_iso_year_start(iso_year(days, 0, 0)); }
PART(same_day) { return days; }
PART(month_start) { return days - day_of_month(days, 0, 0) + 1; }
PART(month_end) { return month_start(days, 0, 0) + calendar_month_days(year(days, 0, 0), month(days, 0, 0)) - 1; }
PART(quarter_start) { return calendar_days(year(days, 0, 0), 3 * quarter(days, 0, 0) - 2, 1); }
PART(year_start) { return days - day_of_year(days, 0, 0) + 1; }
/* `step` is the mode: weeks start on Monday if it is odd, else on Sunday. */
PART(week_start) { return days + 1 - (i32)calendar_weekday(days + (~step & 1)); }
PART(week_end) { return week_start(days, 0, step) + 6; }
PART(past_hour) { return seconds % SECONDS_PER_HOUR; }
PART(past_step) { return seconds - floor_time_of_day(seconds, step); }

PART(hours_start) { return floor_time_of_day(seconds, step); }
PART(days_start) { return days - floor_modulo(days, step); }
PART(weeks_start) { return days - floor_modulo(days - 4, step); }
PART(years_start) { return calendar_days(year(days, 0, 0) / (i32)step * (i32)step, 1, 1); }
// clang-format on

PART(months_start)
{
    i32 months = 12 * (year(days, 0, 0) - 1900) + month(days, 0, 0) - 1;
    months -= floor_modulo(months, step);
    return calendar_days(1900 + floor_divide(months, 12), floor_modulo(months, 12) + 1, 1);
}

/* In MySQL's modes, a week belongs to the year that has its first day or its fourth; in modes 8 and 9, its last. */
INLINE i32 deciding_day(i32 days, u32 mode)
{
    u32 fourth = (mode ^ mode >> 2) & 1;
    return week_start(days, 0, mode) + (i32)(mode & 8 ? 6 : 3 * fourth);
}

PART(year_week)
{
    i32 day = deciding_day(days, step);
    return year(day, 0, 0) * 100 + (day_of_year(day, 0, 0) + 6) / 7;
}

/* Modes 0, 1, 4 and 5 count within the date's own year, from 0. */
PART(week)
{
    i32 day = deciding_day(days, step);
    return (u32)(day - year_start(step & 10 ? day : days, 0, 0) + 7) / 7;
}

KERNEL void saturate_dates(u16 *restrict out, const i32 *days, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = MIN(MAX(days[i], 0), UINT16_MAX);
}

KERNEL void step_back(u32 *restrict out, const u32 *times, const i32 *seconds, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = times[i] - MIN(times[i], (u32)seconds[i]);
}

/* Takes the tile's offset off the local times. False if a result may lie outside its period, or be shown twice. */
KERNEL bool subtract_offset(u32 *restrict out, const Moments *moments, const i32 *values, bool are_days)
{
    const u32 *utc = moments->utc;
    u32 least = clamp_i64(MAX(moments->period.start, 0) + 2 * SECONDS_PER_DAY, 0, UINT32_MAX);
    u32 offset = moments->period.offset;
    u32 faults = 0;
    for (size_t i = 0, rows = moments->rows; i < rows; i++) {
        u32 on_same_day = (u32)moments->days[i] * SECONDS_PER_DAY + values[i];
        u32 time = (are_days ? (u32)values[i] * SECONDS_PER_DAY : on_same_day) - offset;
        faults |= (time < least) | (time > utc[i]) | (time > UINT32_MAX - SECONDS_PER_DAY);
        out[i] = time;
    }
    return !faults;
}

static void find_times(i64 *times, const Moments *moments, const i32 *values, bool are_days)
{
    for (u32 i = 0; i < moments->rows; i++)
        times[i] = are_days ? (i64)values[i] * SECONDS_PER_DAY : (i64)moments->days[i] * SECONDS_PER_DAY + values[i];
    starts_to_utc(moments->zone, times, moments->rows);
}

static void write_times(Vector *result, const Moments *moments, const i32 *values, const Part *part)
{
    Gives gives = part->gives;
    const Type *from = moments->vector->type;
    const void *in = vector_value(moments->vector, moments->start);
    void *out = (void *)vector_value(result, moments->start);
    if (gives == GIVES_SECONDS_BACK && from->id == TYPE_DATETIME) {
        step_back(out, in, values, moments->rows);
        return;
    }
    if (moments->utc && result->type->id == TYPE_DATETIME && gives != GIVES_SECONDS_BACK &&
        subtract_offset(out, moments, values, gives == GIVES_MIDNIGHT))
        return;
    i64 times[TILE_ROWS];
    bool saturates = from->id == TYPE_DATETIME || (gives == GIVES_SECONDS_BACK && result->type->id == TYPE_DATETIME);
    if (gives == GIVES_SECONDS_BACK)
        ticks_to_seconds(times, in, from->scale, moments->rows);
    else
        find_times(times, moments, values, gives == GIVES_MIDNIGHT);
    for (u32 i = 0; i < moments->rows; i++) {
        i64 time = gives == GIVES_SECONDS_BACK ? (i64)((u64)times[i] - values[i]) : times[i];
        times[i] = saturates ? MAX(time, 0) : (i64)((u64)time * powers_of_ten[result->type->scale]);
    }
    for (u32 i = 0; part->of_a_date && result->type->id == TYPE_DATETIME && i < moments->rows; i++)
        times[i] = clamp_i64(times[i], 0, UINT32_MAX);
    numbers_convert(out, result->type->layout, times, LAYOUT_I64, moments->rows);
}

static const Vector *compute_part(const Batch *batch, const Vector *in)
{
    const Part *part = batch->call->data;
    Vector *result = vector_new(batch->arena, batch->call->result, in->rows);
    Moments moments;
    _Alignas(32) i32 values[TILE_ROWS];
    for (moments_start(&moments, in, context_zone(batch->context, in->type)); moments_next(&moments);) {
        void *out = (void *)vector_value(result, moments.start);
        part->loop(values, &moments, part->step);
        if (result->type->id == TYPE_DATE)
            saturate_dates(out, values, moments.rows);
        else if (part->gives <= GIVES_DATE)
            numbers_convert(out, result->type->layout, values, LAYOUT_I32, moments.rows);
        else
            write_times(result, &moments, values, part);
    }
    return result;
}

/* A block of sorted data often lies in one month or day. Its ends then show that the result is a constant. */
static const Vector *run_part(const Batch *batch)
{
    const Vector *in = vector_retype(batch->arena, batch->arguments[0], batch->call->types[0]);
    if (batch->call->monotonic && batch->rows > TILE_ROWS) {
        i128 least;
        i128 greatest;
        integers_range(in->data, in->type->layout, in->rows, &least, &greatest);
        Vector *ends = vector_new(batch->arena, in->type, 2);
        vector_set_wide(ends, 0, wide_of_i128(least));
        vector_set_wide(ends, 1, wide_of_i128(greatest));
        const Vector *parts = compute_part(batch, ends);
        if (vector_integer(parts, 0) == vector_integer(parts, 1))
            return vector_repeat(batch->arena, parts, 0, batch->rows);
    }
    return compute_part(batch, in);
}

/* `extended` results keep the range of a Date32 or DateTime64 argument, with `scale` digits of a second. */
static void use_part(Context *context, Call *call, Part part, bool extended, u32 scale)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, !part.needs_time || type_is_datetime(type), "a time");
    part.of_a_date |= type_is_date(type);
    bool is_long = type->id == TYPE_DATE32 || type->id == TYPE_DATETIME64;
    extended = extended && is_long;
    if (part.gives == GIVES_NUMBER)
        call->result = type_of(part.number);
    else if (part.gives == GIVES_DATE)
        call->result = type_of(extended ? TYPE_DATE32 : TYPE_DATE);
    else
        call->result =
            extended ? type_datetime64(context->shared, scale, type->zone) : type_datetime(context->shared, type->zone);
    /* Only a DateTime's days all fit a DateTime. */
    bool wraps = part.gives > GIVES_DATE && type->id != TYPE_DATETIME;
    call->monotonic = part.rises && !wraps && type_keeps_date_order(context, type);
    call->kernel = run_part;
    call->data = arena_copy(context->shared, &part, sizeof part);
    call->count = 1;
}

static void use_named_part(Context *context, Call *call, Part part)
{
    const Type *type = call->types[0];
    use_part(context, call, part, context->settings->enable_extended_results_for_datetime_functions,
             type->id == TYPE_DATETIME64 ? type->scale : 3);
}

static void bind_part(Context *context, Call *call)
{
    Part part = *(const Part *)call->data;
    if (part.gives == GIVES_DATE && call->count > 1)
        call_expect(context, call, 0, type_is_datetime(call->types[0]), "a time, if a zone follows");
    call_take_moment(context, call, 0, 1);
    /* A date has no zone of its own, so the named one says when its day starts. */
    const char *zone = call_zone_name(context, call, 1);
    part.of_a_date = type_is_date(call->types[0]);
    if (zone && part.gives == GIVES_MIDNIGHT && part.of_a_date)
        call_cast_argument(context, call, 0, type_datetime64(context->shared, 0, zone));
    use_named_part(context, call, part);
}

static void bind_part_with_mode(Context *context, Call *call)
{
    Part part = *(const Part *)call->data;
    if (call->types[0]->id == TYPE_STRING && part.gives == GIVES_NUMBER)
        call_cast_argument(context, call, 0, type_datetime64(context->shared, 3, call_zone_name(context, call, 2)));
    call_take_moment(context, call, 0, 2);
    /* The table gives the bits that a mode may have. */
    part.step &= call->count > 1 ? call_constant_integer(context, call, 1) : 0;
    use_named_part(context, call, part);
}

/* Rounds ticks or seconds since 1970 down to a multiple. */
static void floor_to_multiple(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)
{
    const i64 *in = a;
    for (size_t i = 0; i < rows; i++)
        ((u64 *)out)[i] = (u64)in[i] - floor_modulo(in[i], *(const i64 *)parameter);
}

LOOP(floor_seconds)
{
    u32 step = *(const i64 *)parameter;
    f64 inverse = 1.0 / step;
    for (size_t i = 0; i < rows; i++)
        ((u32 *)out)[i] = (u32)(i32)((((const u32 *)a)[i] + 0.5) * inverse) * step;
}

static void use_multiple(Context *context, Call *call, const Type *type, i64 step)
{
    call_expect(context, call, 0, type_is_datetime(call->types[0]), "a time");
    call_cast_argument(context, call, 0, type);
    call->result = type;
    call->count = 1;
    call->monotonic = type->id == TYPE_DATETIME;
    const i64 *parameter = arena_copy(context->shared, &step, sizeof step);
    bool narrow = type->id == TYPE_DATETIME && step > 1 && step <= UINT32_MAX;
    Layout layout = narrow ? LAYOUT_U32 : LAYOUT_I64;
    call_use_loop(context, call,
                  (LoopPlan){ narrow ? floor_seconds : floor_to_multiple, layout, layout, .parameter = parameter });
}

static void bind_fraction_start(Context *context, Call *call)
{
    u32 scale = *(const u32 *)call->data;
    call_take_moment(context, call, 0, 1);
    const Type *type = call->types[0];
    call_expect(context, call, 0, type->id == TYPE_DATETIME64, "a DateTime64");
    type = type_datetime64(context->shared, MAX(scale, type->scale), type->zone);
    use_multiple(context, call, type, powers_of_ten[type->scale - scale]);
}

#define LONGEST_STEP 100000

static void use_interval(Context *context, Call *call, TimeUnit unit, i64 count, bool extended)
{
    const Type *type = call->types[0];
    if (count <= 0 || count > (unit <= UNIT_MINUTE ? INT32_MAX : LONGEST_STEP))
        fail(ARGUMENT_OUT_OF_BOUND, "%s cannot round to an interval of %ld", call->function->name, count);
    if (unit <= UNIT_MINUTE) {
        u32 scale = unit_scale(unit);
        call_expect(context, call, 0, !scale || type->id == TYPE_DATETIME64, "a DateTime64");
        type = scale || (extended && type->id == TYPE_DATETIME64) ? type_datetime64(context->shared, scale, type->zone)
                                                                  : type_datetime(context->shared, type->zone);
        use_multiple(context, call, type, count * (unit == UNIT_MINUTE ? SECONDS_PER_MINUTE : 1));
        return;
    }
    const Part parts[] = {
        [UNIT_HOUR] = count == 1 ? (Part){ past_hour_loop, GIVES_SECONDS_BACK, .rises = true }
                                 : (Part){ hours_start_loop, GIVES_TIME_OF_DAY, .step = count * SECONDS_PER_HOUR },
        [UNIT_DAY] = { count == 1 ? same_day_loop : days_start_loop, GIVES_MIDNIGHT, .step = count, .rises = true },
        [UNIT_WEEK] = { weeks_start_loop, GIVES_DATE, .step = 7 * count, .rises = true },
        [UNIT_MONTH] = { count == 1 ? month_start_loop : months_start_loop, GIVES_DATE, .step = count, .rises = true },
        [UNIT_QUARTER] = { months_start_loop, GIVES_DATE, .step = 3 * count, .rises = true },
        [UNIT_YEAR] = { years_start_loop, GIVES_DATE, .step = count, .rises = true },
    };
    call_expect(context, call, 0, unit > UNIT_HOUR || type_is_datetime(type), "a time");
    use_part(context, call, parts[unit], extended, 0);
}

/* The arguments are a distance, whether it runs backwards, and the step. */
static const Vector *run_whole_steps(const Batch *batch)
{
    if (memchr(batch->arguments[1]->data, 1, batch->rows))
        fail(BAD_ARGUMENTS, "The origin of toStartOfInterval must not be after the date or time");
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    floor_to_multiple(result->data, batch->arguments[0]->data, NULL, batch->rows, batch->call->data);
    return result;
}

static void bind_whole_steps(Context *context, Call *call)
{
    i64 step = call_constant_integer(context, call, 2);
    if (step <= 0)
        fail(ARGUMENT_OUT_OF_BOUND, "toStartOfInterval cannot round to an interval of %ld", step);
    call->data = arena_copy(context->shared, &step, sizeof step);
    call->count = 2;
    call->result = type_of(TYPE_INT64);
    call->can_fail = true;
}

static const Function whole_steps = { "wholeSteps", 3, 3, bind_whole_steps, run_whole_steps };

static i64 interval_count(Context *context, const Call *call)
{
    return vector_integer(call_require_constant(context, call, 1), 0);
}

static void use_origin(Context *context, Call *call, TimeUnit unit)
{
    call_take_moment(context, call, 0, 3);
    const Expr *time = call->arguments[0];
    call_expect(context, call, 0, unit > UNIT_HOUR || type_is_datetime(time->type), "a time");
    if (call->types[2]->id != time->type->id)
        fail(BAD_ARGUMENTS, "The origin of toStartOfInterval must have the type of the date or time");
    const Expr *origin = expr_cast_values(context, call->arguments[2], call->types[0]);
    const Expr *arguments[] = {
        EXPR_CALL_OF(context, "age", expr_string(context, str_of(time_unit_names[unit])), origin, time),
        EXPR_CALL_OF(context, "less", time, origin),
        expr_integer(context, type_of(TYPE_INT64), interval_count(context, call)),
    };
    call->replacement = expr_add_interval(context, origin, expr_bind(context, &whole_steps, arguments, 3), unit, false);
}

static void bind_interval_start(Context *context, Call *call)
{
    call_expect(context, call, 1, call->types[1]->id == TYPE_INTERVAL, "an interval");
    if (call->count == 4 || (call->count == 3 && type_is_temporal(call->types[2]))) {
        use_origin(context, call, call->types[1]->unit);
        return;
    }
    call_take_moment(context, call, 0, 2);
    use_interval(context, call, call->types[1]->unit, interval_count(context, call),
                 context->settings->enable_extended_results_for_datetime_functions);
}

static void bind_truncate(Context *context, Call *call)
{
    TimeUnit unit = call_time_unit(context, call, 0);
    call_take_moment(context, call, 1, 2);
    call_set_argument(context, call, 0, call->arguments[1]);
    use_interval(context, call, unit, 1, true);
}

static const Function clock_number = { "clockDigits", 1, 1, bind_part,
                                       .data = &(const Part){ clock_digits_loop, GIVES_NUMBER, TYPE_UINT32 } };

static void bind_all_digits(Context *context, Call *call)
{
    call_take_moment(context, call, 0, 1);
    const Expr *date = EXPR_CALL_OF(context, "multiply", EXPR_CALL_OF(context, "toYYYYMMDD", call->arguments[0]),
                                    expr_integer(context, type_of(TYPE_UINT32), 1000000));
    call->replacement = EXPR_CALL_OF(context, "plus", date, expr_bind(context, &clock_number, call->arguments, 1));
}

// clang-format off
#define SAMPLE "(toDateTime('2024-02-29 13:47:09', 'UTC'))"
#define NUMBER(name, loop_name, type, result, ...)                                                    \
    { name, 1, 2, bind_part, .data = &(const Part){ loop_name##_loop, GIVES_NUMBER, TYPE_##type, __VA_ARGS__ }, \
      .example = { name SAMPLE, result }
#define START(name, loop_name, gives, result, ...)                                                    \
    { name, 1, 2, bind_part, .data = &(const Part){ loop_name##_loop, gives, .rises = true, __VA_ARGS__ }, \
      .example = { name SAMPLE, result }
#define MINUTES(name, minutes, result) \
    START(name, past_step, GIVES_SECONDS_BACK, result, .step = (minutes) * SECONDS_PER_MINUTE, .needs_time = true)
#define FRACTION(name, scale, result)                                  \
    { name, 1, 2, bind_fraction_start, .data = &(const u32){ scale },  \
      .example = { name "(toDateTime64('2024-02-29 13:47:09.1234567', 7, 'UTC'))", "2024-02-29 13:47:09." result }

const Function date_part_functions[] = {
    NUMBER("toYear", year, UINT16, "2024", .rises = true), .aliases = "year", .doc = "The year." },
    NUMBER("toQuarter", quarter, UINT8, "1"), .aliases = "quarter", .doc = "The quarter, from 1 to 4." },
    NUMBER("toMonth", month, UINT8, "2"), .aliases = "month", .doc = "The month, from 1 to 12." },
    NUMBER("toDayOfMonth", day_of_month, UINT8, "29"), .aliases = "day dayofmonth", .doc = "The day of the month." },
    NUMBER("toDayOfYear", day_of_year, UINT16, "60"), .aliases = "dayofyear", .doc = "The day of the year, from 1." },
    NUMBER("toISOYear", iso_year, UINT16, "2024"), .doc = "The year that the ISO 8601 week belongs to." },
    NUMBER("toISOWeek", iso_week, UINT8, "9"), .doc = "The ISO 8601 week, from 1 to 53." },
    NUMBER("toHour", hour, UINT8, "13", .needs_time = true), .aliases = "hour", .doc = "The hour, from 0 to 23." },
    NUMBER("toMinute", minute, UINT8, "47", .needs_time = true), .aliases = "minute", .doc = "The minute." },
    NUMBER("toSecond", second, UINT8, "9", .needs_time = true), .aliases = "second", .doc = "The second." },
    NUMBER("toYYYYMM", year_month, UINT32, "202402", .rises = true), .doc = "The year and month as one number." },
    NUMBER("toYYYYMMDD", year_month_day, UINT32, "20240229", .rises = true), .doc = "The date as one number." },
    { "toDayOfWeek", 1, 3, bind_part_with_mode, .data = &(const Part){ day_of_week_loop, GIVES_NUMBER, TYPE_UINT8, 3 },
      .aliases = "dayofweek",
      .doc = "The day of the week. Modes 0 to 3 give Monday as 1, Monday as 0, Sunday as 0 and Sunday as 1.",
      .example = { "toDayOfWeek" SAMPLE, "4" } },
    { "toWeek", 1, 3, bind_part_with_mode, .data = &(const Part){ week_loop, GIVES_NUMBER, TYPE_UINT8, 15 },
      .aliases = "week", .doc = "The week of the year, in one of MySQL's modes.", .example = { "toWeek" SAMPLE, "8" } },
    { "toYearWeek", 1, 3, bind_part_with_mode, .data = &(const Part){ year_week_loop, GIVES_NUMBER, TYPE_UINT32, 15 },
      .aliases = "yearweek",
      .doc = "A week and the year that it belongs to, as one number.", .example = { "toYearWeek" SAMPLE, "202408" } },
    { "toYYYYMMDDhhmmss", 1, 2, bind_all_digits,
      .doc = "The date and time as one number.", .example = { "toYYYYMMDDhhmmss" SAMPLE, "20240229134709" } },
    NUMBER("toDaysInMonth", days_in_month, UINT8, "29"), .doc = "How many days the month has." },
    NUMBER("toRelativeYearNum", year, UINT16, "2024", .rises = true), .doc = "Years since the year 0." },
    NUMBER("toRelativeQuarterNum", quarter_number, UINT32, "8096", .rises = true), .doc = "Quarters since the year 0." },
    NUMBER("toRelativeMonthNum", month_number, UINT32, "24290", .step = 1, .rises = true),
      .doc = "The month, counted from 1 in the year 0." },
    NUMBER("toRelativeWeekNum", week_number, UINT32, "2826"), .doc = "Weeks since 1970." },
    NUMBER("toRelativeDayNum", day_number, UINT32, "19782"), .doc = "Days since 1970." },
    NUMBER("toYearNumSinceEpoch", years_since_1970, UINT16, "54"), .doc = "Years since 1970." },
    NUMBER("toMonthNumSinceEpoch", month_number, UINT32, "649", .step = -12 * 1970), .doc = "Months since 1970." },
    NUMBER("toDaysSinceYearZero", day_number, UINT32, "739310", .step = DAYS_BEFORE_1970, .rises = true),
      .aliases = "to_days", .doc = "Days since 1 January of the year 0." },

    START("toStartOfISOYear", iso_year_start, GIVES_DATE, "2024-01-01"), .doc = "The first day of the ISO 8601 year." },
    { "toLastDayOfWeek", 1, 3, bind_part_with_mode,
      .data = &(const Part){ week_end_loop, GIVES_DATE, .step = 1, .rises = true },
      .doc = "The Saturday on or after a date, or with an odd mode the Sunday.",
      .example = { "toLastDayOfWeek" SAMPLE, "2024-03-02" } },
    MINUTES("timeSlot", 30, "2024-02-29 13:30:00"), .doc = "Rounds a time down to the half hour." },
    START("toStartOfYear", year_start, GIVES_DATE, "2024-01-01"), .doc = "The first day of the year." },
    START("toStartOfQuarter", quarter_start, GIVES_DATE, "2024-01-01"), .doc = "The first day of the quarter." },
    START("toStartOfMonth", month_start, GIVES_DATE, "2024-02-01"), .doc = "The first day of the month." },
    START("toLastDayOfMonth", month_end, GIVES_DATE, "2024-02-29"), .aliases = "last_day",
      .doc = "The last day of the month." },
    START("toMonday", week_start, GIVES_DATE, "2024-02-26", .step = 1), .doc = "The Monday on or before a date." },
    { "toStartOfWeek", 1, 3, bind_part_with_mode, 
      .data = &(const Part){ week_start_loop, GIVES_DATE, .step = 1, .rises = true },
      .doc = "The Sunday on or before a date, or with an odd mode the Monday.",
      .example = { "toStartOfWeek" SAMPLE, "2024-02-25" } },
    START("toStartOfDay", same_day, GIVES_MIDNIGHT, "2024-02-29 00:00:00"), .doc = "The time at which the day starts." },
    START("toStartOfHour", past_hour, GIVES_SECONDS_BACK, "2024-02-29 13:00:00", .needs_time = true),
      .doc = "Rounds a time down to the hour." },
    MINUTES("toStartOfFifteenMinutes", 15, "2024-02-29 13:45:00"), .doc = "Rounds a time down to 15 minutes." },
    MINUTES("toStartOfTenMinutes", 10, "2024-02-29 13:40:00"), .doc = "Rounds a time down to 10 minutes." },
    MINUTES("toStartOfFiveMinutes", 5, "2024-02-29 13:45:00"), .aliases = "toStartOfFiveMinute",
      .doc = "Rounds a time down to 5 minutes." },
    START("toStartOfMinute", second, GIVES_SECONDS_BACK, "2024-02-29 13:47:00", .needs_time = true),
      .doc = "Rounds a time down to the minute." },
    FRACTION("toStartOfSecond", 0, "0000000"), .doc = "Rounds a DateTime64 down to the second." },
    FRACTION("toStartOfMillisecond", 3, "1230000"), .doc = "Rounds a DateTime64 down to the millisecond." },
    FRACTION("toStartOfMicrosecond", 6, "1234560"), .doc = "Rounds a DateTime64 down to the microsecond." },
    FRACTION("toStartOfNanosecond", 9, "123456700"), .doc = "A DateTime64 with nine digits after the point." },
    { "toStartOfInterval", 2, 4, bind_interval_start, .aliases = "time_bucket date_bin",
      .doc = "Rounds a date or time down to a multiple of an interval, counted from an origin if one follows.",
      .example = { "toStartOfInterval(toDateTime('2024-02-29 13:47:09', 'UTC'), INTERVAL 6 HOUR)",
                   "2024-02-29 12:00:00" } },
    { "dateTrunc", 2, 3, bind_truncate, .aliases = "date_trunc",
      .doc = "Rounds a date or time down to the unit named first.",
      .example = { "dateTrunc('month', toDate('2024-02-29'))", "2024-02-01" } },
    { 0 },
};
// clang-format on

/* Writing dates and times by a pattern. Each row has room for the longest text, so a tile is written piece by piece. */
#include "sql/formats/value/digits.h"
#include "sql/functions/arguments.h"
#include "sql/functions/calendar/date_pattern.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"

INLINE u32 field_value(DateField field, i32 days, u32 seconds)
{
    bool is_iso = field == FIELD_ISO_YEAR || field == FIELD_SHORT_ISO_YEAR;
    CivilDate date = calendar_date(is_iso ? calendar_thursday(days) : days);
    u32 year = MAX(date.year, 0);
    u32 hour = seconds / SECONDS_PER_HOUR;
    // clang-format off
    switch (field) {
    case FIELD_YEAR: case FIELD_ISO_YEAR: return year;
    case FIELD_SHORT_YEAR: case FIELD_SHORT_ISO_YEAR: return year % 100;
    case FIELD_CENTURY: return year / 100;
    case FIELD_ISO_WEEK: return calendar_iso_week(days);
    case FIELD_QUARTER: return (date.month + 2) / 3;
    case FIELD_MONTH: return date.month;
    case FIELD_DAY: return date.day;
    case FIELD_DAY_OF_YEAR: return calendar_day_of_year(days);
    case FIELD_WEEKDAY: return calendar_weekday(days);
    case FIELD_WEEKDAY_FROM_0: return calendar_weekday(days) % 7;
    case FIELD_HOUR: return hour;
    case FIELD_HOUR_TO_24: return hour ? hour : 24;
    case FIELD_HOUR_TO_11: return hour % 12;
    case FIELD_HOUR_TO_12: return (hour + 11) % 12 + 1;
    case FIELD_HALF_DAY: return 1 + (hour >= 12);
    case FIELD_MINUTE: return seconds / SECONDS_PER_MINUTE % 60;
    default: return seconds % SECONDS_PER_MINUTE;
    }
    // clang-format on
}

/* Unrolling gives each field a loop of its own. */
KERNEL void field_values(u32 *restrict out, const Moments *moments, DateField wanted)
{
#pragma GCC unroll 32
    for (DateField field = 0; field <= FIELD_SECOND; field++) {
        if (field != wanted)
            continue;
        for (size_t i = 0, rows = moments->rows; i < rows; i++)
            out[i] = field_value(field, moments->days[i], moments->seconds[i]);
    }
}

INLINE char *put_number(char *out, u32 value, u32 digits, char padding)
{
    if (digits == 2 && value < 100) {
        out[0] = value < 10 ? padding : (char)('0' + value / 10);
        out[1] = (char)('0' + value % 10);
        return out + 2;
    }
    for (; digits > 8; digits--)
        *out++ = '0';
    return value < powers_of_ten[digits] ? digits_put_padded(out, value, digits) : digits_put_short(out, value);
}

/* Where each row's text goes on. While all have the same size, `ends` is not kept up. */
typedef struct {
    char *bytes;
    size_t room;
    u32 rows;
    bool are_even;
    size_t size; /* of each, while they are even */
    char *ends[TILE_ROWS];
} Lines;

static char **line_ends(Lines *lines)
{
    for (size_t i = 0, rows = lines->rows; lines->are_even && i < rows; i++)
        lines->ends[i] = lines->bytes + i * lines->room + lines->size;
    lines->are_even = false;
    return lines->ends;
}

KERNEL u32 greatest_of(const u32 *values, size_t rows)
{
    u32 greatest = 0;
    for (size_t i = 0; i < rows; i++)
        greatest = MAX(greatest, values[i]);
    return greatest;
}

/* Values below 10,000 become four digits of text. */
KERNEL void spell_digits(u32 *values, size_t rows)
{
    for (size_t i = 0; i < rows; i++) {
        u32 hundreds = values[i] * 5243 >> 19;
        u32 pairs = (values[i] - 100 * hundreds) << 16 | hundreds;
        u32 tens = (pairs * 103 >> 10) & 0x000f000f;
        values[i] = (pairs - 10 * tens) << 8 | tens | (u32)ASCII_ZEROS;
    }
}

/* False unless every value takes just the piece's digits. */
static bool write_evenly(Lines *lines, u32 *values, DatePiece piece)
{
    u32 digits = piece.digits;
    if (!lines->are_even || piece.names || piece.pads_with_space || digits == 0 || digits > sizeof(u32) ||
        greatest_of(values, lines->rows) >= powers_of_ten[digits])
        return false;
    spell_digits(values, lines->rows);
    char *at = lines->bytes + lines->size;
    for (size_t i = 0, rows = lines->rows, room = lines->room; i < rows; i++)
        memcpy(at + i * room, &(u32){ values[i] >> (32 - 8 * digits) }, sizeof(u32));
    lines->size += digits;
    return true;
}

static void write_field(Lines *lines, const Moments *moments, DatePiece piece)
{
    u32 values[TILE_ROWS];
    u32 rows = moments->rows;
    field_values(values, moments, piece.field);
    if (write_evenly(lines, values, piece))
        return;
    char **ends = line_ends(lines);
    for (u32 i = 0; piece.names && i < rows; i++) {
        const DateName *name = &piece.names[values[i] - 1];
        memcpy(ends[i], name, sizeof *name);
        ends[i] += name->size;
    }
    for (u32 i = 0; !piece.names && i < rows; i++)
        ends[i] = put_number(ends[i], values[i], piece.digits, piece.pads_with_space ? ' ' : '0');
}

static void write_text(Lines *lines, Str text)
{
    u32 rows = lines->rows;
    if (lines->are_even && text.size == 1) {
        char *at = lines->bytes + lines->size++;
        char byte = *text.data;
        for (size_t i = 0, room = lines->room; i < rows; i++)
            at[i * room] = byte;
        return;
    }
    char **ends = line_ends(lines);
    for (u32 i = 0; i < rows; i++) {
        if (text.size == 1)
            *ends[i] = *text.data;
        else
            memcpy(ends[i], text.data, text.size);
        ends[i] += text.size;
    }
}

static void write_fractions(char **ends, const Moments *moments, u32 digits)
{
    u32 factor = powers_of_ten[9 - moments->vector->type->scale];
    for (u32 i = 0; i < moments->rows; i++) {
        u32 nanoseconds = moment_fraction(moments->vector, moments->start + i) * factor;
        ends[i][0] = (char)('0' + nanoseconds / TEN_TO_THE_8);
        digits_put_padded(ends[i] + 1, nanoseconds % TEN_TO_THE_8, 8);
        if (digits > 9)
            memset(ends[i] + 9, '0', digits - 9);
        ends[i] += digits;
    }
}

static void write_offsets(char **ends, const Moments *moments)
{
    ZonePeriod period = moments->period;
    i64 unit = powers_of_ten[moments->vector->type->scale];
    for (u32 i = 0; i < moments->rows; i++) {
        i64 utc = floor_divide(vector_integer(moments->vector, moments->start + i), unit);
        i32 offset = zone_offset(moments->zone, &period, utc);
        u32 minutes = (offset < 0 ? -offset : offset) / SECONDS_PER_MINUTE;
        *ends[i] = offset < 0 ? '-' : '+';
        ends[i] = digits_put_padded(ends[i] + 1, minutes / 60 * 100 + minutes % 60, 4);
    }
}

/* With the bytes past its text that writing a piece may touch. */
static size_t room_for(const DatePattern *pattern)
{
    size_t room = sizeof(DateName);
    FOR_EACH (piece, *pattern) {
        u32 digits = MAX(piece->digits, piece->field <= FIELD_DAY_OF_YEAR ? 5 : 2);
        room += piece->field == FIELD_TEXT ? piece->text.size : piece->names ? LONGEST_DATE_NAME : digits;
    }
    return room;
}

static const Vector *run_format(const Batch *batch)
{
    const DatePattern *pattern = batch->call->data;
    const Type *type = batch->call->types[0];
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    size_t room = room_for(pattern);
    Lines lines = { .room = room };
    Moments moments;
    moments_start(&moments, vector_retype(batch->arena, batch->arguments[0], type), context_zone(batch->context, type));
    while (moments_next(&moments)) {
        context_check(batch->context);
        char *bytes = arena_array(batch->arena, moments.rows, room);
        lines.bytes = bytes;
        lines.rows = moments.rows;
        lines.are_even = true;
        lines.size = 0;
        FOR_EACH (piece, *pattern) {
            if (piece->field == FIELD_TEXT)
                write_text(&lines, piece->text);
            else if (piece->field == FIELD_FRACTION)
                write_fractions(line_ends(&lines), &moments, piece->digits);
            else if (piece->field == FIELD_OFFSET)
                write_offsets(line_ends(&lines), &moments);
            else
                write_field(&lines, &moments, *piece);
        }
        char **ends = line_ends(&lines);
        for (u32 i = 0; i < moments.rows; i++, bytes += room)
            ((Str *)result->data)[moments.start + i] = (Str){ bytes, ends[i] - bytes };
    }
    return result;
}

static void use_pattern(Context *context, Call *call, Str text, bool is_joda, bool zone_varies)
{
    const Type *type = call->types[0];
    DatePattern pattern = date_pattern_for_writing(context, text, is_joda, type->scale);
    FOR_EACH (piece, pattern) {
        call_expect(context, call, 0, piece->field != FIELD_OFFSET || type_is_datetime(type), "a time");
        if (zone_varies && (piece->field == FIELD_OFFSET || piece->field == FIELD_ZONE))
            fail(NOT_IMPLEMENTED, "%s can write a zone or its offset only if the zone is a constant",
                 call->function->name);
        if (piece->field == FIELD_ZONE) {
            Str name = str_copy(context->shared, str_of(zone_name(context_zone(context, type))));
            *piece = (DatePiece){ FIELD_TEXT, .text = name };
        }
    }
    call->data = arena_copy(context->shared, &pattern, sizeof pattern);
    call->kernel = run_format;
    call->count = 1;
    call->result = type_of(TYPE_STRING);
    call->costly = true;
}

static void bind_format(Context *context, Call *call)
{
    bool zone_varies = call_take_varying_zone(context, call, 2);
    call_take_moment(context, call, 0, 2);
    use_pattern(context, call, call_constant_str(context, call, 1), *(const bool *)call->data, zone_varies);
}

static void bind_from_unix_time(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_integer(type) || (call->count > 1 && type_is_temporal(type)), "an integer");
    if (call->count == 1) {
        call->replacement = EXPR_CALL_OF(context, "toDateTime", call->arguments[0]);
        return;
    }
    if (type_is_integer(type))
        call_cast_argument(context, call, 0, type_datetime64(context->shared, 0, NULL));
    bind_format(context, call);
}

static void bind_date_name(Context *context, Call *call)
{
    static const char *const parts[][2] = {
        { "year", "y" },       { "month", "MMMM" }, { "week", "w" },   { "dayofyear", "D" }, { "day", "d" },
        { "weekday", "EEEE" }, { "hour", "H" },     { "minute", "m" }, { "second", "s" },    { "quarter", "%Q" },
    };
    Str name = call_constant_str(context, call, 0);
    call_take_moment(context, call, 1, 2);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *pattern = parts[i][1];
        if (!str_equal_ignoring_case(name, str_of(parts[i][0])))
            continue;
        call_expect(context, call, 1, !strchr("Hms", *pattern) || type_is_datetime(call->types[1]), "a time");
        call_set_argument(context, call, 0, call->arguments[1]);
        use_pattern(context, call, str_of(pattern), *pattern != '%', false);
        return;
    }
    fail(BAD_ARGUMENTS, "dateName does not know the part '%s'", name.data);
}

static void bind_month_name(Context *context, Call *call)
{
    call_take_moment(context, call, 0, 1);
    use_pattern(context, call, STR("MMMM"), true, false);
}

// clang-format off
const Function date_format_functions[] = {
    { "formatDateTime", 2, 3, bind_format, .data = &(const bool){ false }, .aliases = "date_format",
      .doc = "Writes a date or time by a pattern in MySQL's syntax.",
      .example = { "formatDateTime(toDate('2024-02-29'), '%a %d/%m/%y')", "Thu 29/02/24" } },
    { "formatDateTimeInJodaSyntax", 2, 3, bind_format, .data = &(const bool){ true },
      .doc = "Writes a date or time by a pattern in Joda's syntax.",
      .example = { "formatDateTimeInJodaSyntax(toDate('2024-02-29'), 'd MMM yyyy')", "29 Feb 2024" } },
    { "fromUnixTimestamp", 1, 3, bind_from_unix_time, .data = &(const bool){ false }, .aliases = "from_unixtime",
      .doc = "Seconds since 1970 as a time, or as text by a pattern in MySQL's syntax.",
      .example = { "fromUnixTimestamp(86400, '%F', 'UTC')", "1970-01-02" } },
    { "fromUnixTimestampInJodaSyntax", 1, 3, bind_from_unix_time, .data = &(const bool){ true },
      .doc = "Seconds since 1970 as a time, or as text by a pattern in Joda's syntax.",
      .example = { "fromUnixTimestampInJodaSyntax(86400, 'EEEE', 'UTC')", "Friday" } },
    { "dateName", 2, 3, bind_date_name, .any_case = true,
      .doc = "The named part of a date or time, as text.",
      .example = { "dateName('weekday', toDate('2024-02-29'))", "Thursday" } },
    { "monthName", 1, 1, bind_month_name, .any_case = true,
      .doc = "The month's name in English.", .example = { "monthName(toDate('2024-02-29'))", "February" } },
    { 0 },
};
// clang-format on

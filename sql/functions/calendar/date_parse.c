/* Reading times by a pattern, or in whatever spelling they have. */
#include "sql/formats/value/bytes.h"
#include "sql/formats/value/time_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/calendar/date_pattern.h"
#include "sql/functions/conversion.h"
#include "sql/functions/families.h"
#include "sql/functions/moments.h"

typedef struct {
    OnReject on_reject;
    bool is_long; /* gives a DateTime64 */
    bool is_joda;
    bool month_first;
    const DatePattern *patterns;
    u32 candidates[7]; /* a bit for each loose spelling that can start with so many digits */
} Parser;

typedef struct {
    const char *at;
    const char *end;
    u32 seen;               /* a bit for each field */
    i32 values[FIELD_TEXT]; /* these two are set only where seen */
    Str zone;
} Scan;

#define BIT(field) (1U << (field))
#define SEEN(scan, field) ((scan)->seen & BIT(FIELD_##field))
#define VALUE_OR(scan, field, otherwise) (SEEN(scan, field) ? (scan)->values[FIELD_##field] : (otherwise))

static const struct {
    u8 digits;
    u8 least;
    u16 greatest;
} limits[] = {
    [FIELD_YEAR] = { 4, 0, 9999 },         [FIELD_SHORT_YEAR] = { 2, 0, 99 },
    [FIELD_CENTURY] = { 2, 0, 99 },        [FIELD_ISO_YEAR] = { 4, 0, 9999 },
    [FIELD_SHORT_ISO_YEAR] = { 2, 0, 99 }, [FIELD_ISO_WEEK] = { 2, 1, 53 },
    [FIELD_MONTH] = { 2, 1, 12 },          [FIELD_DAY] = { 2, 1, 31 },
    [FIELD_DAY_OF_YEAR] = { 3, 1, 366 },   [FIELD_WEEKDAY] = { 1, 1, 7 },
    [FIELD_WEEKDAY_FROM_0] = { 1, 0, 6 },  [FIELD_HOUR] = { 2, 0, 23 },
    [FIELD_HOUR_TO_24] = { 2, 1, 24 },     [FIELD_HOUR_TO_11] = { 2, 0, 11 },
    [FIELD_HOUR_TO_12] = { 2, 1, 12 },     [FIELD_MINUTE] = { 2, 0, 59 },
    [FIELD_SECOND] = { 2, 0, 59 },
};

/* Returns how many it took. */
INLINE u32 take_digits(Scan *scan, u32 most, i32 *value)
{
    const char *at = scan->at;
    u32 room = MIN((size_t)(scan->end - at), most);
    u32 count = 0;
    i32 number = 0;
    for (; count < room && byte_is_digit(at[count]); count++)
        number = MIN(number, INT32_MAX / 10 - 1) * 10 + (at[count] - '0');
    scan->at += count;
    *value = number;
    return count;
}

INLINE bool take_byte(Scan *scan, char byte)
{
    bool found = scan->at < scan->end && *scan->at == byte;
    scan->at += found;
    return found;
}

static bool take_name(Scan *scan, const DateName *names, i32 *value)
{
    for (const DateName *name = names; name->size; name++) {
        if (name->size <= scan->end - scan->at && (*scan->at | 0x20) == (name->text[0] | 0x20) &&
            str_equal_ignoring_case((Str){ scan->at, name->size }, (Str){ name->text, name->size })) {
            scan->at += name->size;
            *value = name - names + 1;
            return true;
        }
    }
    return false;
}

static bool take_offset(Scan *scan, i32 *offset)
{
    bool is_behind = take_byte(scan, '-');
    i32 hours;
    i32 minutes;
    if ((!is_behind && !take_byte(scan, '+')) || take_digits(scan, 2, &hours) != 2)
        return false;
    take_byte(scan, ':');
    bool complete = take_digits(scan, 2, &minutes) == 2;
    *offset = (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE) * (is_behind ? -1 : 1);
    return complete && hours < 24 && minutes < 60;
}

INLINE bool take_piece(Scan *scan, const DatePiece *piece)
{
    DateField field = piece->field;
    if (field == FIELD_TEXT) {
        for (size_t i = 0; i < piece->text.size; i++) {
            if (!take_byte(scan, piece->text.data[i]))
                return false;
        }
        return true;
    }
    i32 *value = &scan->values[field];
    scan->seen |= BIT(field);
    if (piece->names)
        return take_name(scan, piece->names, value);
    if (field == FIELD_OFFSET)
        return take_offset(scan, value);
    if (field == FIELD_ZONE) {
        scan->zone = str_between(scan->at, scan->end);
        scan->at = scan->end;
        return scan->zone.size;
    }
    if (field == FIELD_FRACTION) {
        u32 count = take_digits(scan, MIN(piece->digits, 9), value);
        *value *= (i32)powers_of_ten[9 - count];
        return count;
    }
    if (piece->pads_with_space)
        take_byte(scan, ' ');
    u32 count = take_digits(scan, piece->flexible ? MAX(piece->digits, limits[field].digits) : piece->digits, value);
    return count >= (piece->flexible ? 1 : piece->digits) && *value >= limits[field].least &&
           *value <= limits[field].greatest;
}

static i32 year_of_two_digits(i32 year)
{
    return year + (year < 70 ? 2000 : 1900);
}

static bool find_day(const Scan *scan, i32 default_year, i32 *days)
{
    i32 year = VALUE_OR(scan, ISO_YEAR, VALUE_OR(scan, YEAR, default_year));
    if (SEEN(scan, SHORT_YEAR) || SEEN(scan, SHORT_ISO_YEAR))
        year = year_of_two_digits(VALUE_OR(scan, SHORT_YEAR, scan->values[FIELD_SHORT_ISO_YEAR]));
    if (SEEN(scan, CENTURY) && !SEEN(scan, YEAR))
        year = 100 * scan->values[FIELD_CENTURY] + VALUE_OR(scan, SHORT_YEAR, 0);
    if (SEEN(scan, DAY_OF_YEAR)) {
        *days = calendar_days(year, 1, scan->values[FIELD_DAY_OF_YEAR]);
        return scan->values[FIELD_DAY_OF_YEAR] <= 365 + calendar_is_leap(year);
    }
    u32 by_week = BIT(FIELD_ISO_YEAR) | BIT(FIELD_SHORT_ISO_YEAR) | BIT(FIELD_ISO_WEEK) | BIT(FIELD_WEEKDAY) |
                  BIT(FIELD_WEEKDAY_FROM_0);
    if ((scan->seen & by_week) && !SEEN(scan, DAY)) {
        i32 weekday = VALUE_OR(scan, WEEKDAY, VALUE_OR(scan, WEEKDAY_FROM_0, 1));
        *days = calendar_iso_year_start(year) + 7 * (VALUE_OR(scan, ISO_WEEK, 1) - 1) + (weekday + 6) % 7;
        return true;
    }
    u32 month = VALUE_OR(scan, MONTH, 1);
    u32 day = VALUE_OR(scan, DAY, 1);
    *days = calendar_days(year, month, day);
    return day <= calendar_month_days(year, month);
}

static void find_zone(void *data)
{
    zone_find(*(const Str *)data);
}

/* `year` is for a text that names none. If that is 0, it is 2000, or 1970 for a time of day alone. */
static bool read_by_pattern(const DatePattern *pattern, Str text, i32 year, TimeText *time)
{
    Scan scan; /* clearing the values would cost as much as reading them */
    scan.at = text.data;
    scan.end = str_end(text);
    scan.seen = 0;
    FOR_EACH (piece, *pattern) {
        if (!take_piece(&scan, piece))
            return false;
    }
    i32 days;
    if (!year)
        year = scan.seen & (BIT(FIELD_HOUR) - 1) ? 2000 : 1970;
    if (scan.at != scan.end || !find_day(&scan, year, &days))
        return false;
    i32 hour = VALUE_OR(&scan, HOUR_TO_12, VALUE_OR(&scan, HOUR_TO_11, 0)) % 12;
    hour += VALUE_OR(&scan, HALF_DAY, 0) == 2 ? 12 : 0;
    hour = VALUE_OR(&scan, HOUR, VALUE_OR(&scan, HOUR_TO_24, hour) % 24);
    i32 clock = hour * SECONDS_PER_HOUR + VALUE_OR(&scan, MINUTE, 0) * SECONDS_PER_MINUTE + VALUE_OR(&scan, SECOND, 0);
    *time = (TimeText){ .seconds = (i64)days * SECONDS_PER_DAY + clock,
                        .nanoseconds = VALUE_OR(&scan, FRACTION, 0),
                        .offset = VALUE_OR(&scan, OFFSET, 0),
                        .has_offset = SEEN(&scan, OFFSET) || SEEN(&scan, ZONE) };
    if (SEEN(&scan, ZONE)) {
        Error error;
        if (!guard(find_zone, &scan.zone, &error))
            return false;
        time->offset = time->seconds - zone_to_utc(zone_find(scan.zone), time->seconds);
    }
    return true;
}

/* Spellings that input formats refuse, most because they leave something to guess. */
static const struct {
    const char *pattern;
    u8 least_digits; /* that the text starts with */
    u8 most_digits;
} loose_spellings[] = {
    { "%Y", 4, 4 },
    { "%Y%m", 6, 6 },
    { "%Y-%m", 4, 4 },
    { "%Y/%m", 4, 4 },
    { "%b %Y", 0, 0 },
    { "%M %Y", 0, 0 },
    { "%e/%c/%y", 1, 2 },
    { "%e.%c.%y", 1, 2 },
    { "%e-%c-%y", 1, 2 },
    { "%e-%b-%y", 1, 2 },
    { "%e %b %y", 1, 2 },
    { "%F%z", 4, 4 },
    { "%F %k:%i", 4, 4 },
    { "%a %b %e %T %Y", 0, 0 },
    { "%a %b %e %T UTC %Y", 0, 0 },
    { "%a %b %e %T %z %Y", 0, 0 },
    { "%d/%b/%Y:%T %z", 1, 2 },
    { "%T", 1, 2 },
    { "%R", 1, 2 },
    { "%e %b", 1, 2 },
    { "%e %M", 1, 2 },
    { "%b %e", 0, 0 },
    { "%M %e", 0, 0 },
    { "%b %e %T", 0, 0 },
    { "%e", 1, 2 },
};

/* A date without a year is the last such date, as in a syslog. */
static bool read_loosely(const DatePattern *pattern, Str text, i64 now, TimeText *time)
{
    i32 year = calendar_date(now / SECONDS_PER_DAY).year;
    return read_by_pattern(pattern, text, year, time) &&
           (time->seconds <= now || read_by_pattern(pattern, text, year - 1, time));
}

static bool read_any_loose_spelling(const Batch *batch, Str text, TimeText *time)
{
    const Parser *parser = batch->call->data;
    size_t digits = bytes_skip_digits(text.data, str_end(text)) - text.data;
    for (u32 left = digits < COUNT_OF(parser->candidates) ? parser->candidates[digits] : 0; left; left &= left - 1) {
        if (read_loosely(&parser->patterns[__builtin_ctz(left)], text, batch->context->query->start_time, time))
            return true;
    }
    return false;
}

static bool read_best_effort(const Batch *batch, Str text, TimeText *time)
{
    const Parser *parser = batch->call->data;
    *time = (TimeText){ 0 };
    if (time_text_parse_plain(text, time))
        return true;
    text = bytes_trim(text);
    if (!time_text_starts_well(text))
        return false;
    bool in_summer = str_ends_with(text, STR("MSD"));
    bool in_moscow = in_summer || str_ends_with(text, STR("MSK"));
    if (in_moscow)
        text = bytes_trim(str_slice(text, 0, text.size - 3));
    u32 flags = TEXT_BEST_EFFORT | (parser->month_first ? TEXT_MONTH_FIRST : 0);
    bool is_read =
        time_text_parse(text, flags, time) == TEXT_OK ||
        (time->spelling >= SPELLING_DAY_FIRST && time_text_parse(text, flags ^ TEXT_MONTH_FIRST, time) == TEXT_OK) ||
        read_any_loose_spelling(batch, text, time);
    if (in_moscow) {
        time->has_offset = true;
        time->offset = (3 + in_summer) * SECONDS_PER_HOUR;
    }
    return is_read;
}

/* A time out of the type's range is refused if there is a pattern, and otherwise saturates. */
INLINE const Vector *parse_all(const Batch *batch, bool by_pattern)
{
    const Parser *parser = batch->call->data;
    const Type *type = batch->call->result;
    const Zone *zone = context_zone(batch->context, type);
    Vector *result = vector_new(batch->arena, type, batch->rows);
    if (parser->on_reject == REJECT_TO_NULL)
        result->nulls = ARENA_ZEROED(batch->arena, u8, batch->rows);
    i64 unit = powers_of_ten[type->scale];
    bool is_long = type->id == TYPE_DATETIME64;
    i64 least = is_long ? INT64_MIN / unit : 0;
    i64 greatest = is_long ? INT64_MAX / unit - 1 : UINT32_MAX;
    ZonePeriod period = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = vector_str(batch->arguments[0], row);
        TimeText time;
        i64 ticks = 0;
        bool is_read =
            by_pattern ? read_by_pattern(parser->patterns, text, 0, &time) : read_best_effort(batch, text, &time);
        if (is_read) {
            i64 utc = time.has_offset ? time.seconds - time.offset : zone_to_utc_near(zone, &period, time.seconds);
            is_read = !by_pattern || (utc >= least && utc <= greatest);
            if (is_read)
                ticks = clamp_i64(utc, least, greatest) * unit + time.nanoseconds / (u32)powers_of_ten[9 - type->scale];
        }
        if (!is_read && parser->on_reject == REJECT_FAILS)
            fail(CANNOT_PARSE_DATETIME, "%s cannot read %s as a %s", batch->call->function->name,
                 text_excerpt(batch->arena, text).data, type_name(batch->arena, type));
        if (result->nulls)
            result->nulls[row] = !is_read;
        if (is_long)
            ((i64 *)result->data)[row] = ticks;
        else
            ((u32 *)result->data)[row] = ticks;
    }
    return result;
}

static const Vector *run_by_pattern(const Batch *batch)
{
    return parse_all(batch, true);
}

static const Vector *run_best_effort(const Batch *batch)
{
    return parse_all(batch, false);
}

static void use_parser(Context *context, Call *call, Parser parser, const Type *type)
{
    call_cast_argument(context, call, 0, type_of(TYPE_STRING));
    call->data = arena_copy(context->shared, &parser, sizeof parser);
    call->count = 1;
    call->result = parser.on_reject == REJECT_TO_NULL ? type_nullable(context->shared, type) : type;
    call->can_fail = parser.on_reject == REJECT_FAILS;
    call->costly = true;
}

static void bind_by_pattern(Context *context, Call *call)
{
    Parser parser = *(const Parser *)call->data;
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a String");
    Str text = parser.is_joda ? STR("yyyy-MM-dd HH:mm:ss") : parser.is_long ? STR("%F %T.%f") : STR("%F %T");
    if (call->count > 1)
        text = call_constant_str(context, call, 1);
    DatePattern pattern = date_pattern_for_reading(context, text, parser.is_joda);
    u32 scale = parser.is_joda ? 0 : 6;
    FOR_EACH (piece, pattern) {
        if (piece->field == FIELD_QUARTER)
            fail(NOT_IMPLEMENTED, "%s cannot read a quarter", call->function->name);
        if (piece->field == FIELD_FRACTION)
            scale = piece->digits;
    }
    parser.patterns = arena_copy(context->shared, &pattern, sizeof pattern);
    const char *zone = call_zone_name(context, call, 2);
    if (!zone)
        zone = str_copy(context->shared, str_of(zone_name(context_zone(context, NULL)))).data;
    use_parser(context, call, parser,
               parser.is_long ? type_datetime64(context->shared, scale, zone) : type_datetime(context->shared, zone));
}

static void bind_best_effort(Context *context, Call *call)
{
    Parser parser = *(const Parser *)call->data;
    call_expect(context, call, 0, type_is_string(call->types[0]), "a string");
    DatePattern *patterns = ARENA_ARRAY(context->shared, DatePattern, COUNT_OF(loose_spellings));
    for (size_t i = 0; i < COUNT_OF(loose_spellings); i++) {
        const char *pattern = loose_spellings[i].pattern;
        bool swaps = parser.month_first && strcmp(pattern, "%e/%c/%y") == 0;
        patterns[i] = date_pattern_for_reading(context, str_of(swaps ? "%c/%e/%y" : pattern), false);
        for (u32 digits = loose_spellings[i].least_digits; digits <= loose_spellings[i].most_digits; digits++)
            parser.candidates[digits] |= 1U << i;
    }
    parser.patterns = patterns;
    use_parser(context, call, parser, call_parsed_time_type(context, call, parser.is_long));
}

// clang-format off
#define PARSER(name, way, on_reject, alias, sentence, arguments, result, ...)                           \
    { name, 1, 3, bind_##way, run_##way, &(const Parser){ on_reject, __VA_ARGS__ }, alias,              \
      .doc = sentence, .example = { name "(" arguments ")", result } }
/* `rest` is what follows the text in the examples, and `zeros` is their fraction. */
#define PARSERS(name, way, alias, null_alias, how, text, rest, zeros, ...)                              \
    PARSER(name, way, REJECT_FAILS, alias, "Reads a time " how ".", "'" text "'" rest,                  \
           "2024-03-04 00:00:00" zeros, __VA_ARGS__),                                                   \
    PARSER(name "OrNull", way, REJECT_TO_NULL, null_alias, "As " name ", or NULL.", "'x'" rest, "\\N",  \
           __VA_ARGS__),                                                                                \
    PARSER(name "OrZero", way, REJECT_TO_ZERO, NULL, "As " name ", or the start of 1970.", "'x'" rest,  \
           "1970-01-01 00:00:00" zeros, __VA_ARGS__)
#define MYSQL "by a pattern in MySQL's syntax", "4 Mar 24", ", '%e %b %y', 'UTC'"
#define JODA "by a pattern in Joda's syntax", "4 Mar 24", ", 'd MMM yy', 'UTC'"
#define DAY_FIRST "in any common spelling", "04/03/2024"
#define MONTH_FIRST "in any common spelling, with the month before the day", "03/04/2024"
#define FAMILY_OF(...) PARSERS(__VA_ARGS__)

const Function date_parse_functions[] = {
    FAMILY_OF("parseDateTime", by_pattern, "to_unixtime", "str_to_date", MYSQL, "", .is_long = false),
    FAMILY_OF("parseDateTime64", by_pattern, NULL, NULL, MYSQL, ".000000", .is_long = true),
    FAMILY_OF("parseDateTimeInJodaSyntax", by_pattern, NULL, NULL, JODA, "", .is_joda = true),
    FAMILY_OF("parseDateTime64InJodaSyntax", by_pattern, NULL, NULL, JODA, "", .is_long = true, .is_joda = true),
    FAMILY_OF("parseDateTimeBestEffort", best_effort, NULL, NULL, DAY_FIRST, ", 'UTC'", "", .is_long = false),
    FAMILY_OF("parseDateTime32BestEffort", best_effort, NULL, NULL, DAY_FIRST, ", 'UTC'", "", .is_long = false),
    FAMILY_OF("parseDateTime64BestEffort", best_effort, NULL, NULL, DAY_FIRST, ", 3, 'UTC'", ".000",
              .is_long = true),
    FAMILY_OF("parseDateTimeBestEffortUS", best_effort, NULL, NULL, MONTH_FIRST, ", 'UTC'", "", .month_first = true),
    FAMILY_OF("parseDateTime64BestEffortUS", best_effort, NULL, NULL, MONTH_FIRST, ", 3, 'UTC'", ".000",
              .is_long = true, .month_first = true),
    { 0 },
};
// clang-format on

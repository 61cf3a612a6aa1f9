#include "sql/syntax/read_time.h"

#include <ctype.h>
#include <stdlib.h>

#include "runtime/column/type.h"

static const struct {
    const char *spellings;
    const char *name;
    const char *extractor;
} time_units[TIME_UNITS] = {
    [UNIT_NANOSECOND] = { "NANOSECOND NANOSECONDS SQL_TSI_NANOSECOND NS", "nanosecond", "toNanosecond" },
    [UNIT_MICROSECOND] = { "MICROSECOND MICROSECONDS SQL_TSI_MICROSECOND MCS", "microsecond", "toMicrosecond" },
    [UNIT_MILLISECOND] = { "MILLISECOND MILLISECONDS SQL_TSI_MILLISECOND MS", "millisecond", "toMillisecond" },
    [UNIT_SECOND] = { "SECOND SECONDS SQL_TSI_SECOND SS S", "second", "toSecond" },
    [UNIT_MINUTE] = { "MINUTE MINUTES SQL_TSI_MINUTE MI N", "minute", "toMinute" },
    [UNIT_HOUR] = { "HOUR HOURS SQL_TSI_HOUR HH H", "hour", "toHour" },
    [UNIT_DAY] = { "DAY DAYS SQL_TSI_DAY DD D", "day", "toDayOfMonth" },
    [UNIT_WEEK] = { "WEEK WEEKS SQL_TSI_WEEK WK WW", "week", "toISOWeek" },
    [UNIT_MONTH] = { "MONTH MONTHS SQL_TSI_MONTH MM M", "month", "toMonth" },
    [UNIT_QUARTER] = { "QUARTER QUARTERS SQL_TSI_QUARTER QQ Q", "quarter", "toQuarter" },
    [UNIT_YEAR] = { "YEAR YEARS SQL_TSI_YEAR YYYY YY", "year", "toYear" },
};

/* TIME_UNITS if it is none. */
static TimeUnit unit_of(Token token)
{
    TimeUnit unit = 0;
    while (unit < TIME_UNITS && !token_is_any(token, time_units[unit].spellings))
        unit++;
    return unit;
}

bool token_is_time_unit(Token token)
{
    return unit_of(token) < TIME_UNITS;
}

static TimeUnit read_unit(Parser *parser)
{
    TimeUnit unit = unit_of(parser->token);
    if (unit == TIME_UNITS)
        fail_expected(parser, "a unit of time, such as DAY");
    advance(parser);
    return unit;
}

static Node *interval_of(Parser *parser, const Node *amount, TimeUnit unit)
{
    return CALL_OF(parser, str_format(parser->arena, "toInterval%s", time_unit_names[unit]).data, amount);
}

Str read_unit_name(Parser *parser)
{
    return str_of(time_units[read_unit(parser)].name);
}

Node *make_interval(Parser *parser, const Node *amount, Token unit)
{
    return interval_of(parser, amount, unit_of(unit));
}

/* '1 day 2 hours' is a tuple of intervals. */
static Node *read_interval_text(Parser *parser)
{
    Str text = token_value(parser->arena, parser->token);
    Parser inner = { parser->arena, .limits.bytes = SIZE_MAX, .text = text, .token = lex(text, 0) };
    Nodes parts = { 0 };
    Node *part;
    do {
        Literal amount;
        if (!take_literal(&inner, &amount) || !token_is_time_unit(inner.token))
            fail_expected(parser, "an interval, such as '2 days'");
        part = interval_of(parser, node_literal(parser->arena, amount), read_unit(&inner));
        LIST_ADD(parser->arena, &parts, part);
    } while (inner.token.kind != TOKEN_END);
    advance(parser);
    return parts.count == 1 ? part : make_call(parser, "tuple", parts.items, parts.count);
}

/* The fields of SQL's two kinds of compound interval, each with what is written before it. */
static const struct {
    TimeUnit unit;
    const char *separator; /* NULL if it can only come first */
    u64 most;              /* unless it comes first */
} compound_fields[] = {
    { UNIT_YEAR },          { UNIT_MONTH, "-", 11 },  { UNIT_DAY },
    { UNIT_HOUR, " ", 23 }, { UNIT_MINUTE, ":", 59 }, { UNIT_SECOND, ":", 59 },
};

static size_t read_compound_field(Parser *parser)
{
    for (size_t field = 0; field < COUNT_OF(compound_fields); field++) {
        if (compound_fields[field].unit == unit_of(parser->token)) {
            advance(parser);
            return field;
        }
    }
    fail_expected(parser, "YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
}

/* '1 2:03' DAY TO MINUTE is a tuple of intervals. */
static Node *read_compound_interval(Parser *parser)
{
    Str text = read_string(parser, "an interval");
    size_t first = read_compound_field(parser);
    expect(parser, "TO");
    size_t last = read_compound_field(parser);
    bool is_negative = *text.data == '-';
    char *next = (char *)text.data + (is_negative || *text.data == '+');
    bool fits = first < last;
    Nodes parts = { 0 };
    for (size_t field = first; fits && field <= last; field++) {
        const char *separator = field == first ? "" : compound_fields[field].separator;
        fits = separator && !strncmp(next, separator, strlen(separator)) && isdigit((u8)next[strlen(separator)]);
        u64 amount = fits ? strtoull(next + strlen(separator), &next, 10) : 0;
        fits &= amount <= (field == first ? INT64_MAX : compound_fields[field].most);
        const Node *number = node_natural(parser->arena, amount);
        if (is_negative)
            number = CALL_OF(parser, "negate", number);
        LIST_ADD(parser->arena, &parts, interval_of(parser, number, compound_fields[field].unit));
    }
    if (!fits || next != text.data + text.size)
        fail(
            SYNTAX_ERROR,
            "The interval '%s' does not fit its fields. Write it as '1-11' YEAR TO MONTH or '1 23:59:59' DAY TO SECOND",
            text.data);
    return make_call(parser, "tuple", parts.items, parts.count);
}

Node *read_interval(Parser *parser)
{
    if (parser->token.kind == TOKEN_STRING && token_is(peek(parser, 2), "TO") && token_is_time_unit(peek(parser, 3)))
        return read_compound_interval(parser);
    if (parser->token.kind == TOKEN_STRING && !token_is_time_unit(peek(parser, 1)))
        return read_interval_text(parser);
    const Node *amount = read_aliased(parser);
    return interval_of(parser, amount, read_unit(parser));
}

static Node *with_number(Parser *parser, const char *function, const Node *value, u64 number)
{
    return CALL_OF(parser, function, value, node_natural(parser->arena, number));
}

/* NULL if the field is not one of those that take arithmetic. */
static Node *make_computed_field(Parser *parser, Token field, const Node *time)
{
    if (token_is(field, "DECADE"))
        return with_number(parser, "intDiv", CALL_OF(parser, "toYear", time), 10);
    if (token_is_any(field, "CENTURY MILLENNIUM")) {
        const Node *years_before = with_number(parser, "minus", CALL_OF(parser, "toYear", time), 1);
        return with_number(parser, "plus",
                           with_number(parser, "intDiv", years_before, token_is(field, "CENTURY") ? 100 : 1000), 1);
    }
    if (!token_is_any(field, "TIMEZONE_HOUR TIMEZONE_MINUTE"))
        return NULL;
    const Node *seconds = CALL_OF(parser, "timezoneOffset", time);
    if (token_is(field, "TIMEZONE_HOUR"))
        return with_number(parser, "intDiv", seconds, 3600);
    return with_number(parser, "intDiv", CALL_OF(parser, "toInt64", with_number(parser, "modulo", seconds, 3600)), 60);
}

Node *make_time_field(Parser *parser, Token field, Nodes arguments)
{
    static const struct {
        const char *spellings;
        const char *extractor;
    } others[] = { { "EPOCH", "toUnixTimestamp" },
                   { "DOW ISODOW", "toDayOfWeek" },
                   { "DOY", "toDayOfYear" },
                   { "ISOYEAR", "toISOYear" } };
    Node *computed = arguments.count == 1 ? make_computed_field(parser, field, arguments.items[0]) : NULL;
    if (computed)
        return computed;
    const char *extractor = token_is_time_unit(field) ? time_units[unit_of(field)].extractor : NULL;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (token_is_any(field, others[i].spellings))
            extractor = others[i].extractor;
    if (!extractor)
        fail(SYNTAX_ERROR, "A time has no field '%.*s'. Use a unit, such as DAY", STR_ARG(field.text));
    if (token_is(field, "DOW"))
        LIST_ADD(parser->arena, &arguments, node_natural(parser->arena, 2));
    return make_call(parser, extractor, arguments.items, arguments.count);
}

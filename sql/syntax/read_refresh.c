/* The schedule of a refreshable materialized view. */
#include "sql/syntax/grammar.h"
#include "sql/syntax/words.h"

/* Of about a thousand years, so that sums of times cannot overflow. */
#define MOST_MONTHS 12000
#define MOST_SECONDS (1ULL << 35)

static Period read_unit(Parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(period_units); i++)
        if (take(parser, period_units[i].singular) || take(parser, period_units[i].plural))
            return period_units[i].length;
    fail_expected(parser, "SECOND, MINUTE, HOUR, DAY, WEEK, MONTH or YEAR");
}

static Period read_period(Parser *parser)
{
    Period period = { 0 };
    do {
        u64 count = read_natural(parser, "a period starts with a whole number");
        count = MIN(count, MOST_SECONDS + 1);
        Period unit = read_unit(parser);
        period.months += count * unit.months;
        period.seconds += count * unit.seconds;
        if (period.months > MOST_MONTHS || period.seconds > MOST_SECONDS)
            fail(BAD_ARGUMENTS, "A period of REFRESH can be at most a thousand years");
    } while (parser->token.kind == TOKEN_NUMBER);
    return period;
}

static u64 shortest_seconds(Period period)
{
    return (period.months / 12 * 365 + period.months % 12 * 28) * 86400 + period.seconds;
}

const RefreshSchedule *read_refresh(Parser *parser)
{
    RefreshSchedule *refresh = ARENA_NEW(parser->arena, RefreshSchedule, take(parser, "AFTER"));
    if (!refresh->is_after && !take(parser, "EVERY"))
        fail_expected(parser, "EVERY or AFTER");
    refresh->period = read_period(parser);
    if (!refresh->is_after && take(parser, "OFFSET"))
        refresh->offset = read_period(parser);
    if (take(parser, "RANDOMIZE FOR"))
        refresh->spread = read_period(parser);
    if (looking_at(parser, "DEPENDS ON"))
        fail(NOT_IMPLEMENTED, "REFRESH ... DEPENDS ON is not supported");
    if (take(parser, "SETTINGS"))
        read_setting_changes(parser, &refresh->settings);
    refresh->appends = take(parser, "APPEND");
    if (shortest_seconds(refresh->offset) >= shortest_seconds(refresh->period))
        fail(BAD_ARGUMENTS, "The period of REFRESH must be above zero, and longer than its OFFSET");
    if (!refresh->is_after && refresh->period.months && refresh->period.seconds)
        fail(BAD_ARGUMENTS, "REFRESH EVERY cannot mix months or years with shorter units");
    return refresh;
}

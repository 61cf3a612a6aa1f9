/* Calls of functions, with SQL's special forms such as CAST(x AS T) and EXTRACT(DAY FROM d), and intervals. */
#include "runtime/column/type.h"
#include "sql/syntax/grammar.h"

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

static Node *make_interval(Parser *parser, const Node *amount, TimeUnit unit)
{
    return CALL_OF(parser, str_format(parser->arena, "toInterval%s", time_unit_names[unit]).data, amount);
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
        part = make_interval(parser, node_literal(parser->arena, amount), read_unit(&inner));
        LIST_ADD(parser->arena, &parts, part);
    } while (inner.token.kind != TOKEN_END);
    advance(parser);
    return parts.count == 1 ? part : make_call(parser, "tuple", parts.items, parts.count);
}

Node *read_interval(Parser *parser)
{
    if (parser->token.kind == TOKEN_STRING && !token_is_time_unit(peek(parser, 1)))
        return read_interval_text(parser);
    const Node *amount = read_aliased(parser);
    return make_interval(parser, amount, read_unit(parser));
}

/* In f(x, y -> x + y) the names before the lambda are its parameters. */
static void adopt_parameters(Parser *parser, Nodes *before, Node *lambda)
{
    Names parameters = { 0 };
    FOR_EACH (node, *before) {
        if (!node_is_word(*node) || (*node)->alias.size)
            return;
        LIST_ADD(parser->arena, &parameters, (*node)->parts.items[0]);
    }
    LIST_ADD(parser->arena, &parameters, lambda->parts.items[0]);
    lambda->parts = parameters;
    before->count = 0;
}

/* The arguments that are still to come, and the closing parenthesis. */
static void read_arguments(Parser *parser, Nodes *arguments)
{
    while (!looking_at(parser, ")")) {
        bool enclosed = looking_at(parser, "(");
        bool is_select = token_starts_select(parser->token);
        Node *argument = is_select ? make_subquery(parser, read_select(parser)) : read_aliased(parser);
        if (argument->kind == NODE_LAMBDA && !enclosed && argument->parts.count)
            adopt_parameters(parser, arguments, argument);
        LIST_ADD(parser->arena, arguments, argument);
        /* ELSE is for viewIfPermitted. */
        if (!take(parser, ",") && !(is_select && take(parser, "ELSE")))
            break;
    }
    if (!take(parser, ")"))
        fail_expected(parser, "',' or ')'");
}

/* The end of a special form, which may go on as an ordinary call. */
static Node *finish_form(Parser *parser, Node *call)
{
    if (!call->arguments.count || take(parser, ","))
        read_arguments(parser, &call->arguments);
    else
        expect(parser, ")");
    return finish_node(parser, call);
}

static Node *start_form(Parser *parser, const char *name, const Node *first)
{
    return node_call(parser->arena, str_of(name), &first, first != NULL);
}

static Node *read_cast(Parser *parser, Str name)
{
    Node *value = read_expression(parser);
    if (looking_at(parser, "AS") && token_is_any(peek(parser, 2), "AS ,"))
        value->alias = read_alias(parser, true);
    else if (token_is_name(parser->token) && token_is_any(peek(parser, 1), "AS ,") && !looking_at(parser, "AS"))
        value->alias = read_alias(parser, false);
    if (!take(parser, "AS")) {
        Node *call = finish_form(parser, start_form(parser, "CAST", value));
        if (call->arguments.count < 2)
            fail(SYNTAX_ERROR, "CAST needs a value and a type, as in CAST(x AS UInt8)");
        return call;
    }
    Node *cast = make_cast(parser, value, read_type(parser));
    expect(parser, ")");
    return cast;
}

static Node *read_extract(Parser *parser, Str name)
{
    static const char *const fields[] = { "EPOCH FROM", "DOW FROM", "ISODOW FROM", "DOY FROM", "ISOYEAR FROM" };
    static const char *const functions[] = { "toUnixTimestamp", "toDayOfWeek", "toDayOfWeek", "toDayOfYear",
                                             "toISOYear" };
    if (!token_is(peek(parser, 1), "FROM"))
        return finish_form(parser, start_form(parser, "extract", NULL));
    bool from_sunday = looking_at(parser, "DOW");
    int field = take_one_of(parser, fields, COUNT_OF(fields));
    const char *function = field >= 0 ? functions[field] : time_units[read_unit(parser)].extractor;
    if (field < 0)
        expect(parser, "FROM");
    Node *call = start_form(parser, function, read_aliased(parser));
    if (from_sunday)
        LIST_ADD(parser->arena, &call->arguments, node_natural(parser->arena, 2));
    return finish_form(parser, call);
}

static Node *read_trim(Parser *parser, Str name)
{
    static const char *const sides[] = { "BOTH", "LEADING", "TRAILING" };
    static const char *const functions[] = { "trimBoth", "trimLeft", "trimRight" };
    int side = token_is_any(peek(parser, 1), ") ,") ? -1 : take_one_of(parser, sides, COUNT_OF(sides));
    if (side < 0) {
        side = word_is_any(name, "ltrim") ? 1 : word_is_any(name, "rtrim") ? 2 : 0;
        return finish_form(parser, start_form(parser, functions[side], NULL));
    }
    const Node *characters = looking_at(parser, "FROM") ? NULL : read_aliased(parser);
    expect(parser, "FROM");
    Node *call = start_form(parser, functions[side], read_aliased(parser));
    if (characters)
        LIST_ADD(parser->arena, &call->arguments, characters);
    return finish_form(parser, call);
}

static Node *read_substring(Parser *parser, Str name)
{
    Node *call = start_form(parser, "substring", read_aliased(parser));
    if (take(parser, "FROM") || take(parser, ","))
        LIST_ADD(parser->arena, &call->arguments, read_aliased(parser));
    if (take(parser, "FOR"))
        LIST_ADD(parser->arena, &call->arguments, read_aliased(parser));
    return finish_form(parser, call);
}

static Node *read_overlay(Parser *parser, Str name)
{
    static const char *const keywords[] = { "PLACING", "FROM", "FOR" };
    Node *call = start_form(parser, word_is_any(name, "overlay") ? "overlay" : "overlayUTF8", read_aliased(parser));
    for (size_t i = 0; i < COUNT_OF(keywords) && take(parser, keywords[i]); i++)
        LIST_ADD(parser->arena, &call->arguments, read_aliased(parser));
    return finish_form(parser, call);
}

/* lambda(tuple(x, y), body) is (x, y) -> body. */
static Node *read_lambda_call(Parser *parser, Str name)
{
    Nodes arguments = { 0 };
    read_arguments(parser, &arguments);
    if (arguments.count != 2 || !node_is_call(arguments.items[0], "tuple"))
        fail(BAD_ARGUMENTS, "lambda takes a tuple of names and an expression");
    Node *lambda = ARENA_NEW(parser->arena, Node, NODE_LAMBDA, .arguments = { arguments.items + 1, 1 });
    FOR_EACH (parameter, arguments.items[0]->arguments) {
        if (!node_is_word(*parameter))
            fail(BAD_ARGUMENTS, "The parameters of a lambda must be plain names");
        LIST_ADD(parser->arena, &lambda->parts, (*parameter)->parts.items[0]);
    }
    return finish_node(parser, lambda);
}

static Node *read_position(Parser *parser, Str name)
{
    Node *first = read_aliased(parser);
    if (!node_is_call(first, "in") || !first->is_operator || first->in_parentheses || !take(parser, ")"))
        return finish_form(parser, start_form(parser, "position", first));
    return CALL_OF(parser, "position", first->arguments.items[1], first->arguments.items[0]);
}

static bool at_unit_argument(const Parser *parser)
{
    return token_is_time_unit(parser->token) && token_is(peek(parser, 1), ",");
}

static Node *read_date_diff(Parser *parser, Str name)
{
    const Node *unit = NULL;
    if (at_unit_argument(parser))
        unit = node_string(parser->arena, str_of(time_units[read_unit(parser)].name));
    return finish_form(parser, start_form(parser, "dateDiff", unit));
}

/* DATE_ADD(unit, amount, date) or DATE_ADD(date, interval). */
static Node *read_date_add(Parser *parser, Str name)
{
    const char *function = strcasestr(name.data, "add") ? "plus" : "minus";
    Token first = parser->token;
    Nodes arguments = { 0 };
    read_arguments(parser, &arguments);
    if (arguments.count != 3)
        return make_call(parser, function, arguments.items, arguments.count);
    if (first.kind == TOKEN_STRING)
        first = (Token){ TOKEN_WORD, token_value(parser->arena, first) };
    if (!token_is_time_unit(first))
        fail(SYNTAX_ERROR, "The first of three arguments of %s must be a unit of time, such as DAY", name.data);
    return CALL_OF(parser, function, arguments.items[2], make_interval(parser, arguments.items[1], unit_of(first)));
}

static const struct {
    const char *names;
    Node *(*read)(Parser *parser, Str name);
} special_forms[] = {
    { "cast", read_cast },
    { "extract", read_extract },
    { "trim ltrim rtrim", read_trim },
    { "substring", read_substring },
    { "overlay overlayUTF8", read_overlay },
    { "lambda", read_lambda_call },
    { "position", read_position },
    { "dateDiff date_diff timestampDiff timestamp_diff", read_date_diff },
    { "dateAdd date_add timestampAdd timestamp_add dateSub date_sub timestampSub timestamp_sub", read_date_add },
};

static void add_suffix(Parser *parser, Node *call, const char *suffix)
{
    call->name = str_format(parser->arena, "%s%s", call->name.data, suffix);
}

/* After the opening parenthesis. */
static void read_quantified_arguments(Parser *parser, Node *call)
{
    if (token_is_any(parser->token, "DISTINCT ALL") && !token_is_any(peek(parser, 1), ") ,")) {
        if (looking_at(parser, "DISTINCT"))
            add_suffix(parser, call, "Distinct");
        advance(parser);
    }
    read_arguments(parser, &call->arguments);
}

static void read_filter(Parser *parser, Node *call)
{
    bool counts_rows = word_is_any(call->name, "count") && call->arguments.count == 1 &&
                       call->arguments.items[0]->kind == NODE_MATCHER;
    if (counts_rows)
        call->arguments.count = 0;
    add_suffix(parser, call, "If");
    LIST_ADD(parser->arena, &call->arguments, read_aliased(parser));
    expect(parser, ")");
}

static void read_over(Parser *parser, Node *call)
{
    u32 tallest_outside = parser->tallest;
    parser->tallest = 0;
    Window window = looking_at(parser, "(") ? read_window(parser)
                                            : (Window){ .base = read_name(parser, "a window"), .only_base = true };
    call->window = arena_copy(parser->arena, &window, sizeof window);
    call->depth = parser->tallest + 1;
    count_tree(parser, tallest_outside, 0);
}

Node *read_call(Parser *parser, Str name)
{
    expect(parser, "(");
    for (size_t i = 0; i < COUNT_OF(special_forms); i++)
        if (word_is_any(name, special_forms[i].names) && !looking_at(parser, ")"))
            return special_forms[i].read(parser, name);

    Node *call = node_call(parser->arena, name, NULL, 0);
    read_quantified_arguments(parser, call);
    if (take(parser, "(")) {
        call->parameters = call->arguments;
        call->arguments = (Nodes){ 0 };
        read_quantified_arguments(parser, call);
    }
    if (take(parser, "FILTER ( WHERE"))
        read_filter(parser, call);
    if (take(parser, "RESPECT NULLS"))
        call->nulls = NULLS_RESPECTED;
    else if (take(parser, "IGNORE NULLS"))
        call->nulls = NULLS_IGNORED;
    if (take(parser, "OVER"))
        read_over(parser, call);
    return finish_node(parser, call);
}

/* Calls of functions, with SQL's special forms such as CAST(x AS T) and EXTRACT(DAY FROM d). */
#include "sql/syntax/grammar.h"
#include "sql/syntax/read_time.h"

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
    if (!token_is(peek(parser, 1), "FROM"))
        return finish_form(parser, start_form(parser, "extract", NULL));
    Token field = parser->token;
    advance(parser);
    advance(parser);
    Nodes arguments = { 0 };
    read_arguments(parser, &arguments);
    return make_time_field(parser, field, arguments);
}

static Node *read_date_part(Parser *parser, Str name)
{
    Token field = { TOKEN_WORD, read_string(parser, "a field in quotes, such as 'year'") };
    expect(parser, ",");
    Nodes arguments = { 0 };
    read_arguments(parser, &arguments);
    return make_time_field(parser, field, arguments);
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
        unit = node_string(parser->arena, read_unit_name(parser));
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
    return CALL_OF(parser, function, arguments.items[2], make_interval(parser, arguments.items[1], first));
}

static const struct {
    const char *names;
    Node *(*read)(Parser *parser, Str name);
} special_forms[] = {
    { "cast", read_cast },
    { "extract", read_extract },
    { "date_part datePart", read_date_part },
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

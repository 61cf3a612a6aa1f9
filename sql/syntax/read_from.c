/* FROM: tables, table functions, subqueries and joins. */
#include "sql/syntax/grammar.h"

ExplainKind read_explain_kind(Parser *parser)
{
    int kind = take_one_of(parser, explain_words, EXPLAIN_KINDS);
    SettingChanges options = { 0 };
    if (token_is_name(parser->token) && token_is(peek(parser, 1), "="))
        read_setting_changes(parser, &options);
    /* These ask ClickHouse for more or less detail. Stoa always gives all that it has. */
    FOR_EACH (option, options)
        if (!word_is_any(option->name, "indexes actions header description projections sorting compact pretty"))
            fail(NOT_IMPLEMENTED, "EXPLAIN has no option `%.*s`", STR_ARG(option->name));
    if (token_is_any(parser->token, "QUERY TABLE CURRENT INSERT CREATE ALTER"))
        fail_unsupported(parser, "EXPLAIN ");
    return MAX(kind, EXPLAIN_PLAN);
}

static const Node *read_explained_query(Parser *parser)
{
    Arena *arena = parser->arena;
    Str kind = str_format(arena, "EXPLAIN %s", explain_words[read_explain_kind(parser)]);
    const Node *query = make_subquery(parser, read_select(parser));
    expect(parser, ")");
    return CALL_OF(parser, "viewExplain", node_string(arena, kind), node_string(arena, STR("")), query);
}

TableSource read_table_source(Parser *parser)
{
    TableSource source = { 0 };
    descend(parser);
    if (take(parser, "( VALUES")) {
        Nodes rows = read_enclosed(parser, ")");
        source.function = make_call(parser, "values", rows.items, rows.count);
    } else if (take(parser, "( EXPLAIN")) {
        source.function = read_explained_query(parser);
    } else if (take(parser, "(")) {
        source.subquery = read_select(parser);
        expect(parser, ")");
    } else if (parser->token.kind == TOKEN_STRING) {
        source.function = CALL_OF(parser, "file", read_operand(parser));
    } else if (token_is_name(parser->token) && token_is(peek(parser, 1), "(")) {
        source.function = read_call(parser, read_name(parser, "a table function"));
    } else {
        source.table = read_table_name(parser);
    }
    ascend(parser);
    count_tree(parser, 1, 1);
    return source;
}

static TableSource read_aliased_source(Parser *parser)
{
    TableSource source = read_table_source(parser);
    source.alias = read_alias(parser, false);
    if (source.alias.size && looking_at(parser, "("))
        source.column_aliases = read_names(parser);
    source.final = take(parser, "FINAL");
    if (take(parser, "SAMPLE")) {
        source.sample = read_expression(parser);
        if (take(parser, "OFFSET"))
            source.sample_offset = read_expression(parser);
    }
    return source;
}

static void read_strictness(Parser *parser, Join *join)
{
    static const char *const words[] = {
        [MATCH_ALL] = "ALL", [MATCH_ANY] = "ANY", [MATCH_ASOF] = "ASOF", [MATCH_SEMI] = "SEMI", [MATCH_ANTI] = "ANTI",
    };
    if (join->strictness != MATCH_UNSAID)
        return;
    int strictness = take(parser, "ONLY") ? MATCH_ANTI : take_one_of(parser, words, COUNT_OF(words));
    join->strictness = MAX(strictness, MATCH_UNSAID);
}

/* The words up to and including JOIN. False if there are none. */
static bool take_join_words(Parser *parser, Join *join)
{
    static const char *const kinds[] = {
        [JOIN_INNER] = "INNER", [JOIN_LEFT] = "LEFT",   [JOIN_RIGHT] = "RIGHT",
        [JOIN_FULL] = "FULL",   [JOIN_CROSS] = "CROSS", [JOIN_PASTE] = "PASTE",
    };
    size_t start = parser->consumed;
    join->global = take(parser, "GLOBAL");
    if (!join->global)
        take(parser, "LOCAL");
    join->natural = take(parser, "NATURAL");
    read_strictness(parser, join);
    int kind = take_one_of(parser, kinds, COUNT_OF(kinds));
    read_strictness(parser, join);
    if (kind == JOIN_LEFT || kind == JOIN_RIGHT || kind == JOIN_FULL)
        take(parser, "OUTER");
    if (parser->consumed == start && !looking_at(parser, "JOIN"))
        return false;
    expect(parser, "JOIN");
    bool is_one_sided = join->strictness == MATCH_SEMI || join->strictness == MATCH_ANTI;
    join->kind = kind >= 0 ? kind : is_one_sided ? JOIN_LEFT : JOIN_INNER;
    return true;
}

static void read_join_condition(Parser *parser, Join *join)
{
    if (join->natural || join->kind == JOIN_CROSS || join->kind == JOIN_PASTE)
        return;
    if (take(parser, "ON"))
        join->on = read_aliased(parser);
    else if (looking_at(parser, "USING ( )"))
        fail_syntax(parser, "USING needs at least one column");
    else if (take(parser, "USING ("))
        join->columns = read_enclosed(parser, ")");
    else if (take(parser, "USING"))
        join->columns = read_expressions(parser);
    else
        fail_expected(parser, "ON or USING");
}

static bool take_join(Parser *parser, Join *join)
{
    *join = (Join){ .kind = looking_at(parser, "LEFT") ? JOIN_LEFT_ARRAY : JOIN_ARRAY };
    if (take(parser, "LEFT ARRAY JOIN") || take(parser, "INNER ARRAY JOIN") || take(parser, "ARRAY JOIN")) {
        join->columns = read_columns(parser);
    } else if (take(parser, ",")) {
        join->kind = JOIN_COMMA;
        join->source = read_aliased_source(parser);
    } else if (take_join_words(parser, join)) {
        join->source = read_aliased_source(parser);
        read_join_condition(parser, join);
    } else {
        return false;
    }
    return true;
}

void read_joins(Parser *parser, Select *select)
{
    Join join;
    while (take_join(parser, &join))
        LIST_ADD(parser->arena, &select->joins, join);
}

void read_from(Parser *parser, Select *select)
{
    TableSource first = read_aliased_source(parser);
    select->from = arena_copy(parser->arena, &first, sizeof first);
    read_joins(parser, select);
}

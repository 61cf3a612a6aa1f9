/* SELECT and the set operations. */
#include "sql/syntax/grammar.h"

bool token_starts_select(Token token)
{
    return token_is_any(token, "SELECT WITH");
}

/* Whether FROM starts its clause here, after a trailing comma, and is not a column's name. */
static bool at_from_clause(const Parser *parser)
{
    if (!looking_at(parser, "FROM"))
        return false;
    Token next = peek(parser, 1);
    return next.kind == TOKEN_SYMBOL ? token_is_any(next, "( {") : !token_is_any(next, "FROM AS");
}

Nodes read_columns(Parser *parser)
{
    Nodes columns = { 0 };
    do {
        Node *column = read_expression(parser);
        Str alias = read_alias(parser, false);
        if (alias.size)
            column->alias = alias;
        LIST_ADD(parser->arena, &columns, column);
    } while (take(parser, ",") && !at_from_clause(parser) && parser->token.kind != TOKEN_END &&
             !token_is_any(parser->token, ") ;"));
    return columns;
}

/* name [(columns)] AS (select) */
static bool at_named_subquery(const Parser *parser)
{
    if (!token_is_name(parser->token))
        return false;
    Token token = peek(parser, 1);
    if (token_is(token, "(")) {
        do
            token = token_after(parser, token);
        while (token_is_name(token) || token_is(token, ","));
        token = token_after(parser, token);
    }
    if (!token_is(token, "AS"))
        return false;
    token = token_after(parser, token);
    return token_is(token_is(token, "MATERIALIZED") ? token_after(parser, token) : token, "(");
}

static WithItem read_with_item(Parser *parser)
{
    if (!at_named_subquery(parser))
        return (WithItem){ read_aliased(parser) };
    WithItem item = { .name = read_name(parser, "a name") };
    if (looking_at(parser, "("))
        item.column_aliases = read_names(parser);
    expect(parser, "AS");
    take(parser, "MATERIALIZED");
    expect(parser, "(");
    item.select = read_select(parser);
    expect(parser, ")");
    return item;
}

static void read_with(Parser *parser, Select *select)
{
    select->recursive = take(parser, "RECURSIVE");
    do
        LIST_ADD(parser->arena, &select->with, read_with_item(parser));
    while (take(parser, ",") && !looking_at(parser, "SELECT"));
}

/* Between SELECT and its columns. */
static void read_modifiers(Parser *parser, Select *select)
{
    if (take(parser, "DISTINCT ON (")) {
        select->limit_by = read_expressions(parser);
        select->limit_by_count = node_natural(parser->arena, 1);
        expect(parser, ")");
    } else if (token_is_any(parser->token, "DISTINCT ALL") && !token_is_any(peek(parser, 1), ", FROM AS")) {
        select->distinct = looking_at(parser, "DISTINCT");
        advance(parser);
    }
    if (looking_at(parser, "TOP") && peek(parser, looking_at(parser, "TOP (") ? 2 : 1).kind == TOKEN_NUMBER) {
        advance(parser);
        select->limit = read_operand(parser);
        select->with_ties = take(parser, "WITH TIES");
    }
}

static void read_grouping_sets(Parser *parser, Select *select)
{
    select->grouping = GROUP_SETS;
    do {
        Nodes set = { 0 };
        if (take(parser, "("))
            set = read_enclosed(parser, ")");
        else
            LIST_ADD(parser->arena, &set, read_aliased(parser));
        LIST_ADD(parser->arena, &select->grouping_sets, set);
    } while (take(parser, ","));
    expect(parser, ")");
}

static void read_group_by(Parser *parser, Select *select)
{
    static const char *const before_keys[] = { [GROUP_ROLLUP] = "ROLLUP (", [GROUP_CUBE] = "CUBE (" };
    int grouping = take_one_of(parser, before_keys, COUNT_OF(before_keys));
    if (grouping >= 0) {
        select->grouping = grouping;
        select->group_by = read_expressions(parser);
        expect(parser, ")");
    } else if (take(parser, "GROUPING SETS (")) {
        read_grouping_sets(parser, select);
    } else if (take(parser, "ALL")) {
        select->grouping = GROUP_ALL;
    } else {
        select->group_by = read_expressions(parser);
    }
}

/* WITH TOTALS may stand before or after WITH ROLLUP or WITH CUBE. */
static void read_group_modifiers(Parser *parser, Select *select)
{
    static const char *const modifiers[] = { [GROUP_ROLLUP] = "WITH ROLLUP", [GROUP_CUBE] = "WITH CUBE" };
    select->with_totals = take(parser, "WITH TOTALS");
    if (select->group_by.count && select->grouping == GROUP_PLAIN) {
        int grouping = take_one_of(parser, modifiers, COUNT_OF(modifiers));
        select->grouping = MAX(grouping, GROUP_PLAIN);
    }
    select->with_totals = select->with_totals || take(parser, "WITH TOTALS");
}

static void read_windows(Parser *parser, Select *select)
{
    do {
        Str name = read_name(parser, "a window's name");
        expect(parser, "AS");
        Window window = read_window(parser);
        window.name = name;
        LIST_ADD(parser->arena, &select->windows, window);
    } while (take(parser, ","));
}

static void read_interpolate(Parser *parser, Select *select)
{
    select->interpolates = true;
    if (!take(parser, "(") || take(parser, ")"))
        return;
    do {
        Str column = read_name(parser, "a column's name");
        Node *value = take(parser, "AS") ? read_expression(parser) : node_word(parser->arena, column);
        value->alias = column;
        LIST_ADD(parser->arena, &select->interpolate, value);
    } while (take(parser, ","));
    expect(parser, ")");
}

static void read_order_by(Parser *parser, Select *select)
{
    select->order_by_all = take(parser, "ALL");
    if (select->order_by_all)
        LIST_ADD(parser->arena, &select->order_by, read_ordering(parser, NULL));
    else
        select->order_by = read_order_items(parser);
    if (take(parser, "INTERPOLATE"))
        read_interpolate(parser, select);
}

/* After LIMIT. It is LIMIT BY if BY follows. */
static void read_limit(Parser *parser, Select *select)
{
    const Node *count = read_aliased(parser), *offset = NULL;
    if (take(parser, ",")) {
        offset = count;
        count = read_aliased(parser);
    } else if (take(parser, "OFFSET")) {
        offset = read_aliased(parser);
    }
    if (select->limit || (select->limit_by_count && looking_at(parser, "BY")))
        fail_syntax(parser, "the query already has such a limit");
    if (take(parser, "BY")) {
        select->limit_by_count = count;
        select->limit_by_offset = offset;
        select->limit_by = take(parser, "ALL") ? (Nodes){ 0 } : read_expressions(parser);
    } else {
        select->limit = count;
        select->offset = offset;
        select->with_ties = take(parser, "WITH TIES");
    }
}

static void read_limits(Parser *parser, Select *select)
{
    while (take(parser, "LIMIT"))
        read_limit(parser, select);
    if (!select->offset && take(parser, "OFFSET")) {
        select->offset = read_aliased(parser);
        if (token_is_any(parser->token, "ROW ROWS"))
            advance(parser);
    }
    if (!select->limit && (take(parser, "FETCH FIRST") || take(parser, "FETCH NEXT"))) {
        select->limit = read_aliased(parser);
        if (!take(parser, "ROW"))
            expect(parser, "ROWS");
        select->with_ties = take(parser, "WITH TIES");
        if (!select->with_ties)
            expect(parser, "ONLY");
    }
}

static void read_clauses(Parser *parser, Select *select)
{
    if (take(parser, "WITH"))
        read_with(parser, select);
    if (take(parser, "FROM"))
        read_from(parser, select);
    expect(parser, "SELECT");
    read_modifiers(parser, select);
    select->columns = read_columns(parser);
    if (!select->from && take(parser, "FROM")) {
        read_from(parser, select);
    } else if (!select->from && (looking_at(parser, "ARRAY JOIN") || looking_at(parser, "LEFT ARRAY JOIN"))) {
        read_joins(parser, select);
    }
    select->prewhere = read_after(parser, "PREWHERE");
    select->where = read_after(parser, "WHERE");
    if (take(parser, "GROUP")) {
        expect(parser, "BY");
        read_group_by(parser, select);
    }
    read_group_modifiers(parser, select);
    select->having = read_after(parser, "HAVING");
    if (take(parser, "WINDOW"))
        read_windows(parser, select);
    select->qualify = read_after(parser, "QUALIFY");
    if (take(parser, "ORDER")) {
        expect(parser, "BY");
        read_order_by(parser, select);
    }
    read_limits(parser, select);
    if (take(parser, "SETTINGS"))
        read_setting_changes(parser, &select->settings);
}

static const Select *read_set_operand(Parser *parser)
{
    if (take(parser, "(")) {
        const Select *enclosed = read_select(parser);
        expect(parser, ")");
        return enclosed;
    }
    u32 tallest_outside = parser->tallest;
    parser->tallest = 0;
    Select *select = ARENA_ZEROED(parser->arena, Select, 1);
    read_clauses(parser, select);
    select->depth = parser->tallest + 1;
    count_tree(parser, MAX(select->depth, tallest_outside), 1);
    return select;
}

/* INTERSECT binds more tightly than UNION and EXCEPT. A run of one operator makes one node. */
static const Select *read_set_operations(Parser *parser, const Select *left, bool intersections)
{
    static const char *const loose[] = { [SELECT_UNION] = "UNION", [SELECT_EXCEPT] = "EXCEPT" };
    static const char *const tight[COUNT_OF(loose)] = { [SELECT_INTERSECT] = "INTERSECT" };
    static const char *const quantifiers[] = { [QUANTIFIER_ALL] = "ALL", [QUANTIFIER_DISTINCT] = "DISTINCT" };
    Select *run = NULL;
    int kind;
    while ((kind = take_one_of(parser, intersections ? tight : loose, COUNT_OF(loose))) >= 0) {
        int written = take_one_of(parser, quantifiers, COUNT_OF(quantifiers));
        Quantifier quantifier = MAX(written, QUANTIFIER_UNSAID);
        if (!run || run->kind != (SelectKind)kind || run->quantifier != quantifier) {
            run = ARENA_NEW(parser->arena, Select, kind, .depth = left->depth + 1, .quantifier = quantifier);
            LIST_ADD(parser->arena, &run->operands, left);
            left = run;
        }
        const Select *right = read_set_operand(parser);
        if (!intersections)
            right = read_set_operations(parser, right, true);
        LIST_ADD(parser->arena, &run->operands, right);
        run->depth = MAX(run->depth, right->depth + 1);
        count_tree(parser, run->depth, 1);
    }
    return left;
}

const Select *read_select_after(Parser *parser, const Select *first)
{
    return read_set_operations(parser, read_set_operations(parser, first, true), false);
}

const Select *read_select(Parser *parser)
{
    descend(parser);
    const Select *select = read_select_after(parser, read_set_operand(parser));
    ascend(parser);
    return select;
}

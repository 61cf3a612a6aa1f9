/* Operators, by precedence climbing, and lists of expressions. */
#include "sql/syntax/grammar.h"
#include "sql/syntax/print.h"

static u32 deepest_of(Nodes nodes)
{
    u32 depth = 0;
    FOR_EACH (node, nodes)
        depth = MAX(depth, (*node)->depth);
    return depth;
}

Node *finish_node(Parser *parser, Node *node)
{
    u32 below = MAX(deepest_of(node->arguments), deepest_of(node->parameters));
    node->depth = MAX(node->depth, below + 1);
    count_tree(parser, node->depth, !node->is_literal);
    return node;
}

Node *make_call(Parser *parser, const char *name, const Node *const *arguments, u32 count)
{
    return finish_node(parser, node_call(parser->arena, str_of(name), arguments, count));
}

static Node *as_operator(Node *call)
{
    call->is_operator = true;
    return call;
}

Node *make_cast(Parser *parser, const Node *value, const TypeNode *type)
{
    Buffer name = { parser->arena };
    print_type(&name, type);
    return CALL_OF(parser, "CAST", value, node_string(parser->arena, buffer_finish(&name)));
}

Node *make_subquery(Parser *parser, const Select *select)
{
    return finish_node(parser,
                       ARENA_NEW(parser->arena, Node, NODE_SUBQUERY, .depth = select->depth + 1, .select = select));
}

/* 0.1::Decimal(2, 1) is cast from its text, so that no digit is lost on the way through a float. */
static const Node *cast_operand(Parser *parser, const Node *node, size_t start)
{
    if (!node->is_literal || node->in_parentheses || node->alias.size)
        return node;
    Str text = str_copy(parser->arena, str_slice(parser->text, start, parser->consumed - start));
    bool is_plain = strspn(text.data, "0123456789.-e[], ") == text.size && !strstr(text.data, "- ");
    return is_plain ? node_string(parser->arena, text) : node;
}

static Node *read_element(Parser *parser, const Node *tuple)
{
    bool is_from_end = peek(parser, 1).kind == TOKEN_NUMBER && take(parser, "-");
    if (parser->token.kind != TOKEN_NUMBER)
        return CALL_OF(parser, "tupleElement", tuple, node_string(parser->arena, read_name(parser, "an element")));
    Literal position = token_number(parser->arena, parser->token, false);
    if (position.kind != LITERAL_NATURAL)
        fail_expected(parser, "an element's position");
    advance(parser);
    const Node *number = node_literal(parser->arena, position);
    if (is_from_end)
        return CALL_OF(parser, "tupleElement", tuple, CALL_OF(parser, "negate", number));
    return as_operator(CALL_OF(parser, "tupleElement", tuple, number));
}

/* An operand with its subscripts, elements and casts. */
static Node *read_postfixed(Parser *parser)
{
    size_t start = token_start(parser->text, parser->token);
    Node *node = read_operand(parser);
    for (;;) {
        if (take(parser, "[")) {
            node = as_operator(CALL_OF(parser, "arrayElement", node, read_aliased(parser)));
            expect(parser, "]");
        } else if (take(parser, ".")) {
            node = read_element(parser, node);
        } else if (looking_at(parser, "::")) {
            const Node *value = cast_operand(parser, node, start);
            advance(parser);
            node = make_cast(parser, value, read_type(parser));
        } else if (take(parser, "AT TIME ZONE")) {
            descend(parser);
            node = CALL_OF(parser, "toTimeZone", node, read_operand(parser));
            ascend(parser);
        } else {
            return node;
        }
    }
}

static Node *read_prefixed(Parser *parser)
{
    if (take(parser, "NOT"))
        return as_operator(CALL_OF(parser, "not", read_operators(parser, BINDS_NOT)));
    if (!token_is_any(parser->token, "- +"))
        return read_postfixed(parser);
    Token next = peek(parser, 1);
    if (next.kind == TOKEN_NUMBER || token_is_any(next, "inf infinity nan"))
        return read_postfixed(parser);
    if (take(parser, "+"))
        return read_operators(parser, BINDS_SIGN);
    advance(parser);
    return as_operator(CALL_OF(parser, "negate", read_operators(parser, BINDS_SIGN)));
}

/* SELECT function(*) FROM (select) */
static Node *make_extreme(Parser *parser, const char *function, const Select *select)
{
    Arena *arena = parser->arena;
    Select *outer = ARENA_NEW(arena, Select, .depth = select->depth + 1);
    outer->from = ARENA_NEW(arena, TableSource, .subquery = select);
    LIST_ADD(arena, &outer->columns, CALL_OF(parser, function, ARENA_NEW(arena, Node, NODE_MATCHER, .depth = 1)));
    return make_subquery(parser, outer);
}

/* x = ANY (select) is x IN (select), and x > ALL (select) compares with the greatest. */
static Node *read_quantified(Parser *parser, const Operator *op, const Node *left)
{
    bool all = looking_at(parser, "ALL");
    advance(parser);
    const Node *subquery = read_operand(parser);
    Str function = str_of(op->function);
    bool is_less = str_starts_with(function, STR("less"));
    if (is_less || str_starts_with(function, STR("greater"))) {
        const Node *bound = make_extreme(parser, is_less == all ? "min" : "max", subquery->select);
        return as_operator(CALL_OF(parser, op->function, left, bound));
    }
    if (!str_is(function, all ? "notEquals" : "equals"))
        fail(NOT_IMPLEMENTED, "%s %s (subquery) is not supported", op->spelling, all ? "ALL" : "ANY");
    return as_operator(CALL_OF(parser, all ? "notIn" : "in", left, subquery));
}

static bool at_quantified_subquery(const Parser *parser)
{
    return token_is_any(parser->token, "ANY SOME ALL") && token_is(peek(parser, 1), "(") &&
           token_starts_select(peek(parser, 2));
}

/* After ESCAPE: the same pattern with a backslash as its escape. */
static const Node *read_escape(Parser *parser, const Node *pattern)
{
    Str escape = read_string(parser, "a character");
    if (escape.size != 1)
        fail(BAD_ARGUMENTS, "ESCAPE takes one character");
    if (!node_is_literal(pattern, LITERAL_STRING))
        fail(NOT_IMPLEMENTED, "With ESCAPE, the pattern must be a string literal");
    Str text = pattern->literal.string;
    Buffer out = { parser->arena };
    for (size_t at = 0; at < text.size; at++) {
        bool is_escaped = text.data[at] == escape.data[0];
        if (is_escaped && ++at == text.size)
            fail(CANNOT_PARSE_ESCAPE_SEQUENCE, "The pattern ends in its escape character");
        if (text.data[at] == '\\' || (is_escaped && (text.data[at] == '%' || text.data[at] == '_')))
            buffer_add_byte(&out, '\\');
        buffer_add_byte(&out, text.data[at]);
    }
    return node_string(parser->arena, buffer_finish(&out));
}

static Node *read_operation(Parser *parser, const Operator *op, const Node *left)
{
    if (op->binding == BINDS_COMPARISON && at_quantified_subquery(parser))
        return read_quantified(parser, op, left);
    Node *call = node_call(parser->arena, str_of(op->function), &left, 1);
    call->is_operator = !op->prints_as_call;
    if (op->form != POSTFIX) {
        do
            LIST_ADD(parser->arena, &call->arguments, read_operators(parser, op->binding + 1));
        while (op->form == CHAIN && take(parser, op->spelling));
    }
    if (strstr(op->spelling, "LIKE") && take(parser, "ESCAPE"))
        call->arguments.items[1] = read_escape(parser, call->arguments.items[1]);
    return finish_node(parser, call);
}

static Node *read_between(Parser *parser, const Node *value)
{
    bool negated = take(parser, "NOT");
    expect(parser, "BETWEEN");
    const Node *low = read_operators(parser, BINDS_COMPARISON);
    expect(parser, "AND");
    const Node *high = read_operators(parser, BINDS_COMPARISON);
    low = as_operator(CALL_OF(parser, negated ? "less" : "greaterOrEquals", value, low));
    high = as_operator(CALL_OF(parser, negated ? "greater" : "lessOrEquals", value, high));
    return as_operator(CALL_OF(parser, negated ? "or" : "and", low, high));
}

/* After IS: [NOT] TRUE or FALSE. */
static Node *read_truth_test(Parser *parser, const Node *value)
{
    const char *function = take(parser, "NOT") ? "isDistinctFrom" : "isNotDistinctFrom";
    if (!token_is_any(parser->token, "true false"))
        fail_expected(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    return as_operator(CALL_OF(parser, function, value, read_operand(parser)));
}

static Node *read_ternary(Parser *parser, const Node *condition)
{
    const Node *then = read_operators(parser, BINDS_TERNARY);
    expect(parser, ":");
    return CALL_OF(parser, "if", condition, then, read_operators(parser, BINDS_TERNARY));
}

static const Operator *take_operator(Parser *parser, Binding loosest)
{
    for (const Operator *op = operators; op->spelling; op++)
        if (op->binding >= loosest && take(parser, op->spelling))
            return op;
    return NULL;
}

Node *read_operators(Parser *parser, Binding loosest)
{
    descend(parser);
    size_t start = parser->consumed;
    u64 elements_before = parser->elements;
    Node *left = read_prefixed(parser);
    while (!token_is_any(parser->token, ", )") && !looking_at(parser, "IN PARTITION")) {
        const Operator *op = take_operator(parser, loosest);
        if (op) {
            left = read_operation(parser, op, left);
        } else if (loosest <= BINDS_BETWEEN && (looking_at(parser, "BETWEEN") || looking_at(parser, "NOT BETWEEN"))) {
            /* The value stands in the tree twice, so nesting would double the work each time if it were free. */
            count_tree(parser, 0, parser->elements - elements_before + (parser->consumed - start) / 64);
            left = read_between(parser, left);
        } else if (loosest <= BINDS_IS && take(parser, "IS")) {
            left = read_truth_test(parser, left);
        } else if (loosest == BINDS_TERNARY && take(parser, "?")) {
            left = read_ternary(parser, left);
        } else {
            break;
        }
    }
    ascend(parser);
    return left;
}

static bool at_lambda(const Parser *parser)
{
    Token token = parser->token;
    if (token_is(token, "(")) {
        do {
            token = token_after(parser, token);
            if (!token_is_name(token))
                break;
            token = token_after(parser, token);
        } while (token_is(token, ","));
        if (!token_is(token, ")"))
            return false;
    } else if (!token_is_name(token)) {
        return false;
    }
    return token_is(token_after(parser, token), "->");
}

Node *read_expression(Parser *parser)
{
    if (!at_lambda(parser))
        return read_operators(parser, BINDS_TERNARY);
    Node *lambda = ARENA_NEW(parser->arena, Node, NODE_LAMBDA);
    if (!looking_at(parser, "("))
        LIST_ADD(parser->arena, &lambda->parts, read_name(parser, "a name"));
    else if (!take(parser, "( )"))
        lambda->parts = read_names(parser);
    expect(parser, "->");
    descend(parser);
    LIST_ADD(parser->arena, &lambda->arguments, read_expression(parser));
    ascend(parser);
    return finish_node(parser, lambda);
}

Node *read_aliased(Parser *parser)
{
    Node *node = read_expression(parser);
    if (looking_at(parser, "AS"))
        node->alias = read_alias(parser, true);
    return node;
}

const Node *read_after(Parser *parser, const char *keyword)
{
    return take(parser, keyword) ? read_aliased(parser) : NULL;
}

Nodes read_expressions(Parser *parser)
{
    Nodes nodes = { 0 };
    do
        LIST_ADD(parser->arena, &nodes, read_aliased(parser));
    while (take(parser, ","));
    return nodes;
}

Nodes read_enclosed(Parser *parser, const char *closer)
{
    Nodes nodes = { 0 };
    while (!looking_at(parser, closer)) {
        LIST_ADD(parser->arena, &nodes, read_aliased(parser));
        if (!take(parser, ","))
            break;
    }
    expect(parser, closer);
    return nodes;
}

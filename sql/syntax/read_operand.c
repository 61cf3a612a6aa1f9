/* What operators work on: literals, names, brackets, CASE, subqueries and column matchers. */
#include <ctype.h>

#include "runtime/base/buffer.h"
#include "sql/syntax/grammar.h"

static Node *make_brackets(Parser *parser, const char *function, Nodes items)
{
    Node *call = ARENA_NEW(parser->arena, Node, NODE_CALL, .name = str_of(function), .arguments = items,
                           .is_operator = true, .is_literal = true);
    FOR_EACH (item, items)
        call->is_literal &= (*item)->is_literal && !(*item)->alias.size;
    return finish_node(parser, call);
}

static bool operand_follows(const Parser *parser);

/* After the opening parenthesis. */
static Node *read_parenthesized(Parser *parser)
{
    if (take(parser, ")"))
        return make_brackets(parser, "tuple", (Nodes){ 0 });
    bool is_select = token_starts_select(parser->token) || (looking_at(parser, "FROM") && operand_follows(parser));
    Node *first = is_select ? make_subquery(parser, read_select(parser)) : read_aliased(parser);
    if (take(parser, ",")) {
        Nodes items = { 0 };
        LIST_ADD(parser->arena, &items, first);
        Nodes rest = read_enclosed(parser, ")");
        FOR_EACH (item, rest)
            LIST_ADD(parser->arena, &items, *item);
        return make_brackets(parser, "tuple", items);
    }
    if (first->kind == NODE_SUBQUERY && !first->alias.size)
        first = make_subquery(parser, read_select_after(parser, first->select));
    expect(parser, ")");
    first->in_parentheses = first->kind != NODE_SUBQUERY;
    return first;
}

static Node *read_case(Parser *parser)
{
    Arena *arena = parser->arena;
    bool has_subject = !looking_at(parser, "WHEN");
    Node *call = node_call(arena, has_subject ? STR("caseWithExpression") : STR("multiIf"), NULL, 0);
    if (has_subject)
        LIST_ADD(arena, &call->arguments, read_aliased(parser));
    do {
        expect(parser, "WHEN");
        LIST_ADD(arena, &call->arguments, read_aliased(parser));
        expect(parser, "THEN");
        LIST_ADD(arena, &call->arguments, read_aliased(parser));
    } while (looking_at(parser, "WHEN"));
    const Node *otherwise =
        take(parser, "ELSE") ? read_aliased(parser) : node_literal(arena, (Literal){ LITERAL_NULL });
    LIST_ADD(arena, &call->arguments, otherwise);
    expect(parser, "END");
    return finish_node(parser, call);
}

static Node *read_parameter(Parser *parser)
{
    expect(parser, "{");
    Node *node = ARENA_NEW(parser->arena, Node, NODE_PARAMETER, .name = read_name(parser, "a parameter's name"));
    expect(parser, ":");
    node->type = read_type(parser);
    expect(parser, "}");
    return finish_node(parser, node);
}

static const Node *read_transformer_item(Parser *parser, const Transformer *transformer)
{
    if (transformer->kind == TRANSFORM_EXCEPT) {
        if (parser->token.kind == TOKEN_STRING)
            return node_string(parser->arena, read_string(parser, "a pattern"));
        return node_word(parser->arena, read_name(parser, "a column's name"));
    }
    if (transformer->kind == TRANSFORM_REPLACE) {
        Node *value = read_expression(parser);
        expect(parser, "AS");
        value->alias = read_name(parser, "a column's name");
        return value;
    }
    if (token_is(peek(parser, 1), "->"))
        return read_expression(parser);
    Node *call = node_call(parser->arena, read_name(parser, "a function's name"), NULL, 0);
    call->is_bare = true;
    if (take(parser, "("))
        call->parameters = read_enclosed(parser, ")");
    return finish_node(parser, call);
}

/* In `SELECT * EXCEPT (SELECT ...)` it is the set operation. */
static bool at_set_operation(const Parser *parser)
{
    if (!looking_at(parser, "EXCEPT"))
        return false;
    Token token = peek(parser, 1);
    while (token_is(token, "("))
        token = token_after(parser, token);
    return token_starts_select(token) || token_is_any(token, "ALL DISTINCT");
}

static Node *read_transformers(Parser *parser, Node *matcher)
{
    static const char *const keywords[] = { "APPLY", "EXCEPT", "REPLACE" };
    int kind;
    while (!at_set_operation(parser) && (kind = take_one_of(parser, keywords, COUNT_OF(keywords))) >= 0) {
        Transformer transformer = { kind, .strict = kind != TRANSFORM_APPLY && take(parser, "STRICT") };
        bool enclosed = take(parser, "(");
        do {
            const Node *item = read_transformer_item(parser, &transformer);
            matcher->depth = MAX(matcher->depth, item->depth + 1);
            LIST_ADD(parser->arena, &transformer.items, item);
        } while (enclosed && kind != TRANSFORM_APPLY && take(parser, ","));
        if (enclosed)
            expect(parser, ")");
        LIST_ADD(parser->arena, &matcher->transformers, transformer);
    }
    return finish_node(parser, matcher);
}

/* In a path of a JSON, ^a is an object, @a that or a value, and :Int64 a type. They are spelled as in ClickHouse. */
static Str read_name_part(Parser *parser, bool is_first)
{
    const char *mark = is_first            ? NULL
                       : take(parser, "^") ? "^"
                       : take(parser, "@") ? "@"
                       : take(parser, ":") ? ":"
                                           : NULL;
    Str name = read_name(parser, is_first ? "an expression" : "a name");
    return mark ? str_format(parser->arena, "%s`%s`", mark, name.data) : name;
}

/* a[] stands for a.:`Array(JSON)`. */
static void take_arrays_of_objects(Parser *parser, Names *parts)
{
    u32 depth = 0;
    while (parts->count > 1 && take(parser, "[ ]"))
        depth++;
    Buffer part = { parser->arena };
    for (u32 i = 0; i < depth; i++)
        buffer_add_text(&part, i ? "Array(" : ":`Array(");
    for (u32 i = 0; i < depth; i++)
        buffer_add_text(&part, i ? ")" : "JSON)");
    if (depth) {
        buffer_add_byte(&part, '`');
        LIST_ADD(parser->arena, parts, buffer_finish(&part));
    }
}

/* `* LIKE 'a%'` is COLUMNS('^a.*$'). */
static void read_name_pattern(Parser *parser, Node *matcher)
{
    Buffer regex = { parser->arena };
    buffer_add_text(&regex, looking_at(parser, "ILIKE") ? "(?is)^" : "(?s)^");
    advance(parser);
    Str pattern = read_string(parser, "a pattern");
    for (const char *at = pattern.data; at < pattern.data + pattern.size; at++) {
        if (*at == '%' || *at == '_') {
            buffer_add_text(&regex, *at == '%' ? ".*" : ".");
            continue;
        }
        at += *at == '\\' && (at[1] == '%' || at[1] == '_' || at[1] == '\\');
        if (ispunct((u8)*at))
            buffer_add_byte(&regex, '\\');
        buffer_add_byte(&regex, *at);
    }
    buffer_add_byte(&regex, '$');
    matcher->name = STR("COLUMNS");
    LIST_ADD(parser->arena, &matcher->arguments, node_string(parser->arena, buffer_finish(&regex)));
}

/* A name of one or more parts, or the call or matcher that starts with one. */
static Node *read_named(Parser *parser)
{
    Node *node = ARENA_NEW(parser->arena, Node, NODE_NAME);
    do {
        if (take(parser, "*")) {
            node->kind = NODE_MATCHER;
            if (token_is_any(parser->token, "LIKE ILIKE") && peek(parser, 1).kind == TOKEN_STRING)
                read_name_pattern(parser, node);
            return read_transformers(parser, node);
        }
        if (take(parser, "COLUMNS (")) {
            node->kind = NODE_MATCHER;
            node->name = STR("COLUMNS");
            node->arguments = read_expressions(parser);
            expect(parser, ")");
            return read_transformers(parser, node);
        }
        LIST_ADD(parser->arena, &node->parts, read_name_part(parser, !node->parts.count));
        take_arrays_of_objects(parser, &node->parts);
    } while (looking_at(parser, ".") && peek(parser, 1).kind != TOKEN_NUMBER && !token_is(peek(parser, 1), "-") &&
             take(parser, "."));
    if (node->parts.count == 1 && looking_at(parser, "("))
        return read_call(parser, node->parts.items[0]);
    return finish_node(parser, node);
}

/* INTERVAL, CASE and FROM are also fair names for columns. They are keywords when an operand follows. */
static bool operand_follows(const Parser *parser)
{
    Token next = peek(parser, 1);
    if (next.kind == TOKEN_SYMBOL)
        return token_is_any(next, "( [ {");
    bool is_call = next.kind == TOKEN_WORD && token_is(peek(parser, 2), "(") && !token_is_any(next, "AND OR IN FROM");
    return next.kind != TOKEN_END && (is_call || (!token_is_reserved(next) && !token_is_any(next, "ASC DESC")));
}

static bool at_interval(const Parser *parser)
{
    if (!looking_at(parser, "INTERVAL"))
        return false;
    if (token_is_any(peek(parser, 1), "- +"))
        return token_is_time_unit(peek(parser, 3)) || token_is(peek(parser, 2), "(");
    return operand_follows(parser);
}

Node *read_operand(Parser *parser)
{
    Literal literal;
    if (!looking_at(parser, "NULL (") && take_literal(parser, &literal))
        return finish_node(parser, node_literal(parser->arena, literal));
    if (take(parser, "("))
        return read_parenthesized(parser);
    if (take(parser, "["))
        return make_brackets(parser, "array", read_enclosed(parser, "]"));
    if (looking_at(parser, "{") && !at_name_parameter(parser))
        return read_parameter(parser);
    if (looking_at(parser, "CASE") && (operand_follows(parser) || token_is_any(peek(parser, 1), "- NOT"))) {
        advance(parser);
        return read_case(parser);
    }
    if (at_interval(parser)) {
        advance(parser);
        return read_interval(parser);
    }
    if (token_is_any(parser->token, "DATE TIMESTAMP") && peek(parser, 1).kind == TOKEN_STRING) {
        const char *function = looking_at(parser, "DATE") ? "toDate" : "toDateTime";
        advance(parser);
        return CALL_OF(parser, function, read_operand(parser));
    }
    if (token_is_any(parser->token, "FROM SELECT WHERE") && operand_follows(parser))
        fail_expected(parser, "an expression");
    return read_named(parser);
}

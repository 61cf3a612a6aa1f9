/* The parser's place in the text, its limits and errors, and the smallest pieces of the grammar. */
#include <math.h>

#include "runtime/base/buffer.h"
#include "sql/syntax/grammar.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"

#define SHOWN_BYTES 60

static bool continues_character(char byte)
{
    return ((u8)byte & 0xc0) == 0x80;
}

static size_t count_characters(Str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += !continues_character(text.data[i]);
    return count;
}

/* A little of the line from `start` on, in whole characters. */
static Str excerpt(Str text, size_t start)
{
    size_t end = start;
    while (end < text.size && text.data[end] != '\n' && end - start < SHOWN_BYTES)
        end++;
    while (end > start && end < text.size && continues_character(text.data[end]))
        end--;
    return str_slice(text, start, end - start);
}

static void add_visible(Buffer *out, Str text)
{
    for (size_t i = 0; i < text.size; i++)
        buffer_add_byte(out, (u8)text.data[i] < ' ' ? ' ' : text.data[i]);
}

void fail_syntax(const Parser *parser, const char *problem)
{
    Str text = parser->text;
    size_t position = parser->token.kind == TOKEN_END ? parser->consumed : token_start(text, parser->token);
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i < position; i++) {
        if (text.data[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    size_t column = count_characters(str_slice(text, line_start, position - line_start)) + 1;
    if (secrets_are_in(text))
        fail(SYNTAX_ERROR, "Syntax error at line %zu, column %zu: %s", line, column, problem);
    size_t start = position - MIN(position - line_start, SHOWN_BYTES);
    while (start < position && continues_character(text.data[start]))
        start++;
    Str before = str_slice(text, start, position - start);
    Buffer shown = { parser->arena };
    add_visible(&shown, before);
    add_visible(&shown, excerpt(text, position));
    fail(SYNTAX_ERROR, "Syntax error at line %zu, column %zu: %s\n%s\n%*s^", line, column, problem,
         buffer_finish(&shown).data, (int)count_characters(before), "");
}

void fail_expected(const Parser *parser, const char *what)
{
    Token token = parser->token;
    if (token.kind == TOKEN_UNCLOSED)
        fail_syntax(parser, token.text.data[0] == '/' ? "this comment is never closed" : "this quote is never closed");
    if (secrets_are_in(parser->text))
        fail_syntax(parser, str_format(parser->arena, "expected %s", what).data);
    Buffer problem = { parser->arena };
    buffer_printf(&problem, "expected %s, found %s", what, token.kind == TOKEN_END ? "the end of the text" : "");
    add_visible(&problem, excerpt(token.text, 0));
    fail_syntax(parser, buffer_finish(&problem).data);
}

Token token_after(const Parser *parser, Token token)
{
    return lex(parser->text, token_end(parser->text, token));
}

void advance(Parser *parser)
{
    parser->consumed = token_end(parser->text, parser->token);
    parser->token = token_after(parser, parser->token);
    if (token_end(parser->text, parser->token) > parser->limits.bytes)
        fail(SYNTAX_ERROR, "The statement is longer than max_query_size, which is %zu bytes", parser->limits.bytes);
}

Token peek(const Parser *parser, u32 distance)
{
    Token token = parser->token;
    while (distance--)
        token = token_after(parser, token);
    return token;
}

/* The tokens in the phrase, or 0 if it does not come next. */
static u32 match(const Parser *parser, const char *phrase)
{
    Token token = parser->token;
    for (u32 count = 1; token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL; count++) {
        if ((token.text.data[0] ^ phrase[0]) & ~0x20)
            return 0;
        Str part = { phrase, strcspn(phrase, " ") };
        if (!str_equal_ignoring_case(token.text, part))
            return 0;
        if (!phrase[part.size])
            return count;
        phrase += part.size + 1;
        token = token_after(parser, token);
    }
    return 0;
}

bool looking_at(const Parser *parser, const char *phrase)
{
    return match(parser, phrase) > 0;
}

bool take(Parser *parser, const char *phrase)
{
    u32 count = match(parser, phrase);
    for (u32 i = 0; i < count; i++)
        advance(parser);
    return count > 0;
}

int take_one_of(Parser *parser, const char *const *phrases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (phrases[i] && take(parser, phrases[i]))
            return (int)i;
    return -1;
}

void expect(Parser *parser, const char *phrase)
{
    if (!take(parser, phrase))
        fail_expected(parser, strlen(phrase) == 1 ? str_format(parser->arena, "'%s'", phrase).data : phrase);
}

void descend(Parser *parser)
{
    if (++parser->nesting > parser->limits.nesting)
        fail(TOO_DEEP_RECURSION, "The statement nests more deeply than max_parser_depth, which is %u",
             parser->limits.nesting);
}

void ascend(Parser *parser)
{
    parser->nesting--;
}

void count_tree(Parser *parser, u32 depth, u64 elements)
{
    parser->tallest = MAX(parser->tallest, depth);
    parser->elements += elements;
    if (depth > parser->limits.depth)
        fail(TOO_DEEP_AST, "The statement has more levels than max_ast_depth, which is %u", parser->limits.depth);
    if (parser->elements > parser->limits.elements)
        fail(TOO_BIG_AST, "The statement has more parts than max_ast_elements, which is %lu", parser->limits.elements);
}

bool token_is_name(Token token)
{
    return token.kind == TOKEN_WORD || (token.kind == TOKEN_QUOTED_NAME && token.text.size > 2);
}

bool token_is_reserved(Token token)
{
    return token_is_any(token, "ALL AND ANTI ANY ARRAY AS ASOF BETWEEN CROSS EXCEPT FETCH FINAL FORMAT FROM FULL "
                               "GLOBAL GROUP HAVING ILIKE IN INNER INTERSECT INTO IS JOIN LEFT LIKE LIMIT NATURAL NOT "
                               "OFFSET ON ONLY OR ORDER PASTE PREWHERE QUALIFY RIGHT SAMPLE SELECT SEMI SETTINGS "
                               "UNION USING WHERE WINDOW WITH");
}

bool at_name_parameter(const Parser *parser)
{
    return looking_at(parser, "{") && token_is(peek(parser, 2), ":") && str_is(peek(parser, 3).text, "Identifier");
}

Str read_parameter_value(Parser *parser)
{
    if (!parser->context)
        fail_syntax(parser, "a query parameter cannot stand here");
    expect(parser, "{");
    Str name = token_value(parser->arena, parser->token);
    advance(parser);
    expect(parser, ":");
    read_type(parser);
    expect(parser, "}");
    return str_copy(parser->arena, parameter_value(parser->context, name));
}

Str read_name(Parser *parser, const char *what)
{
    Str name = { 0 };
    if (at_name_parameter(parser)) {
        name = read_parameter_value(parser);
        if (!name.size)
            fail(BAD_QUERY_PARAMETER, "A query parameter that stands for %s cannot be empty", what);
        return name;
    }
    if (token_is_name(parser->token))
        name = token_value(parser->arena, parser->token);
    if (!name.size)
        fail_expected(parser, what);
    advance(parser);
    return name;
}

Str read_dotted_name(Parser *parser, const char *what)
{
    Str first = read_name(parser, what);
    if (!looking_at(parser, "."))
        return first;
    Buffer name = { parser->arena };
    buffer_add_str(&name, first);
    while (take(parser, ".")) {
        buffer_add_byte(&name, '.');
        buffer_add_str(&name, read_name(parser, what));
    }
    return buffer_finish(&name);
}

Names read_names(Parser *parser)
{
    Names names = { 0 };
    expect(parser, "(");
    do
        LIST_ADD(parser->arena, &names, read_dotted_name(parser, "a name"));
    while (take(parser, ",") && !looking_at(parser, ")"));
    expect(parser, ")");
    return names;
}

Str read_string(Parser *parser, const char *what)
{
    if (parser->token.kind != TOKEN_STRING)
        fail_expected(parser, what);
    Str value = token_value(parser->arena, parser->token);
    advance(parser);
    return value;
}

Str read_alias(Parser *parser, bool needs_as)
{
    if (take(parser, "AS"))
        return read_name(parser, "an alias");
    bool is_comment = looking_at(parser, "COMMENT") && peek(parser, 1).kind == TOKEN_STRING;
    bool is_fallback = looking_at(parser, "ELSE") && token_is(peek(parser, 2), "(") && token_is_name(peek(parser, 1));
    if (needs_as || is_comment || is_fallback || !token_is_name(parser->token) || token_is_reserved(parser->token))
        return (Str){ 0 };
    return read_name(parser, "an alias");
}

TableName read_table_name(Parser *parser)
{
    Str first = read_name(parser, "a table's name");
    if (take(parser, "."))
        return (TableName){ first, read_name(parser, "a table's name") };
    return (TableName){ .name = first };
}

bool take_literal(Parser *parser, Literal *literal)
{
    bool negated = looking_at(parser, "-");
    bool has_sign = negated || looking_at(parser, "+");
    Token token = peek(parser, has_sign);
    if (token.kind == TOKEN_NUMBER)
        *literal = token_number(parser->arena, token, negated);
    else if (token_is_any(token, "inf infinity"))
        *literal = (Literal){ LITERAL_FLOAT, .real = negated ? -INFINITY : INFINITY };
    else if (token_is(token, "nan"))
        *literal = (Literal){ LITERAL_FLOAT, .real = NAN };
    else if (!has_sign && token.kind == TOKEN_STRING)
        *literal = (Literal){ LITERAL_STRING, .string = token_value(parser->arena, token) };
    else if (!has_sign && token_is_any(token, "true false"))
        *literal = (Literal){ LITERAL_BOOL, .natural = token_is(token, "true") };
    else if (!has_sign && token_is(token, "NULL"))
        *literal = (Literal){ LITERAL_NULL };
    else
        return false;
    if (has_sign)
        advance(parser);
    advance(parser);
    return true;
}

/* {'key': 'value', ...}, as it was written. */
static Str read_map_text(Parser *parser)
{
    size_t start = token_start(parser->text, parser->token);
    expect(parser, "{");
    while (parser->token.kind == TOKEN_STRING || token_is_any(parser->token, ": ,"))
        advance(parser);
    expect(parser, "}");
    return str_copy(parser->arena, str_slice(parser->text, start, parser->consumed - start));
}

void read_setting_value(Parser *parser, SettingChange *change)
{
    Literal literal;
    if (take(parser, "DEFAULT")) {
        change->to_default = true;
    } else if (looking_at(parser, "{")) {
        change->value = token_is_name(peek(parser, 1)) ? read_parameter_value(parser) : read_map_text(parser);
        change->quoted = true;
    } else if (take_literal(parser, &literal)) {
        change->quoted = literal.kind == LITERAL_STRING;
        change->value = change->quoted ? literal.string : node_sql(parser->arena, node_literal(parser->arena, literal));
    } else if (token_is_any(parser->token, "[ (")) {
        change->value = node_sql(parser->arena, read_operand(parser));
        change->quoted = true;
    } else {
        change->value = read_name(parser, "a setting's value");
        change->quoted = true;
    }
}

void read_setting_changes(Parser *parser, SettingChanges *changes)
{
    do {
        SettingChange change = { read_name(parser, "a setting's name"), STR("1") };
        if (take(parser, "="))
            read_setting_value(parser, &change);
        LIST_ADD(parser->arena, changes, change);
    } while (take(parser, ","));
}

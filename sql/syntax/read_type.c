/* The names of types, whatever they turn out to mean. */
#include "sql/syntax/grammar.h"

/* The words that may follow the first in SQL's longer names. */
static const struct {
    const char *first_words;
    const char *rest;
} longer_names[] = {
    { "DOUBLE", "PRECISION" },
    { "NATIONAL", "CHARACTER LARGE OBJECT" },
    { "NATIONAL", "CHARACTER VARYING" },
    { "NATIONAL", "CHAR VARYING" },
    { "NATIONAL", "CHARACTER" },
    { "NATIONAL", "CHAR" },
    { "BINARY CHAR CHARACTER NCHAR", "LARGE OBJECT" },
    { "BINARY CHAR CHARACTER NCHAR", "VARYING" },
    { "INT INTEGER INT1 TINYINT SMALLINT MEDIUMINT BIGINT", "SIGNED" },
    { "INT INTEGER INT1 TINYINT SMALLINT MEDIUMINT BIGINT", "UNSIGNED" },
};

static void read_rest_of_name(Parser *parser, TypeNode *type)
{
    for (size_t i = 0; i < COUNT_OF(longer_names); i++)
        if (word_is_any(type->name, longer_names[i].first_words) && take(parser, longer_names[i].rest))
            type->name = str_format(parser->arena, "%s %s", type->name.data, longer_names[i].rest);
}

static bool at_element_name(const Parser *parser)
{
    Token next = peek(parser, 1);
    return token_is_name(parser->token) && next.kind == TOKEN_WORD &&
           (parser->token.kind == TOKEN_QUOTED_NAME || !token_is_any(next, "PRECISION VARYING LARGE SIGNED UNSIGNED"));
}

static TypeArgument read_type_argument(Parser *parser)
{
    TypeArgument argument = { 0 };
    if (at_element_name(parser)) {
        argument.name = read_name(parser, "a name");
        argument.type = read_type(parser);
    } else if (!take_literal(parser, &argument.value)) {
        argument.type = read_type(parser);
    } else if (argument.value.kind == LITERAL_STRING && take(parser, "=")) {
        argument.name = argument.value.string;
        if (!take_literal(parser, &argument.value))
            fail_expected(parser, "a number");
    }
    return argument;
}

/* Of JSON or Dynamic. */
static TypeArgument read_open_argument(Parser *parser)
{
    if (looking_at(parser, "SKIP REGEXP") && peek(parser, 2).kind == TOKEN_STRING && take(parser, "SKIP REGEXP"))
        return (TypeArgument){ read_string(parser, "a pattern"), .kind = ARGUMENT_SKIP_REGEXP };
    if (take(parser, "SKIP"))
        return (TypeArgument){ read_dotted_name(parser, "a path"), .kind = ARGUMENT_SKIP };
    TypeArgument argument = { read_dotted_name(parser, "a path") };
    if (!take(parser, "="))
        argument.type = read_type(parser);
    else if (take_literal(parser, &argument.value))
        argument.kind = ARGUMENT_LIMIT;
    else
        fail_expected(parser, "a number");
    return argument;
}

const TypeNode *read_type(Parser *parser)
{
    if (parser->token.kind != TOKEN_WORD)
        fail_expected(parser, "a type");
    descend(parser);
    TypeNode *type = ARENA_NEW(parser->arena, TypeNode, .name = read_name(parser, "a type"));
    read_rest_of_name(parser, type);
    if (take(parser, "(")) {
        type->has_parentheses = true;
        bool is_open = word_is_any(type->name, "JSON Dynamic");
        while (!looking_at(parser, ")")) {
            LIST_ADD(parser->arena, &type->arguments, (is_open ? read_open_argument : read_type_argument)(parser));
            if (!take(parser, ","))
                break;
        }
        expect(parser, ")");
        read_rest_of_name(parser, type);
    }
    ascend(parser);
    count_tree(parser, 1, 1);
    return type;
}

#include "sql/syntax/parser.h"

#include "sql/notes.h"
#include "sql/syntax/grammar.h"

/* Everything that walks a tree recurses, so no setting lifts this. */
#define DEEPEST_TREE 1000

/* Stored definitions were within some user's limits once, but are printed with more parentheses than were typed. */
static const ParserLimits fixed_limits = { SIZE_MAX, 3 * DEEPEST_TREE, DEEPEST_TREE, 1000000 };

static Parser start(Arena *arena, Str text, ParserLimits limits)
{
    if (!text.data)
        text = STR("");
    Parser parser = { arena, .limits = limits, .text = text, .token.text = str_slice(text, 0, 0) };
    advance(&parser);
    return parser;
}

static void expect_end(const Parser *parser)
{
    if (parser->token.kind != TOKEN_END)
        fail_expected(parser, "the end of the text");
}

/* Zero stands for the most. */
static u64 limit_of(u64 setting, u64 most)
{
    return setting ? MIN(setting, most) : most;
}

const Statement *parse_query(Context *context)
{
    const Settings *settings = context->settings;
    Str text = context->query->text;
    ParserLimits limits = {
        .bytes = limit_of(settings->max_query_size, SIZE_MAX),
        .nesting = limit_of(settings->max_parser_depth, DEEPEST_TREE),
        .depth = limit_of(settings->max_ast_depth, DEEPEST_TREE),
        .elements = limit_of(settings->max_ast_elements, UINT32_MAX),
    };
    Parser parser = start(context->shared, text, limits);
    parser.context = context;
    const Statement *statement = read_statement(&parser);
    if (context->query->has_input && !statement->insert.format.size)
        fail(SYNTAX_ERROR, "The request goes on past its first %zu bytes, which only an INSERT's data may do",
             text.size);
    notes_add_statement(context->query, statement);
    return statement;
}

Str parameter_value(const Context *context, Str name)
{
    FOR_EACH (parameter, context->query->parameters)
        if (str_equal(parameter->name, name))
            return parameter->value;
    Str value;
    if (!settings_parameter(context->settings, name, &value))
        fail(UNKNOWN_QUERY_PARAMETER, "The query parameter `%.*s` has no value; give it one as param_%.*s",
             STR_ARG(name), STR_ARG(name));
    return value;
}

const Statement *parse_statement(Arena *arena, Str text)
{
    Parser parser = start(arena, text, fixed_limits);
    return read_statement(&parser);
}

const Node *parse_expression(Arena *arena, Str text)
{
    Parser parser = start(arena, text, fixed_limits);
    const Node *node = read_aliased(&parser);
    expect_end(&parser);
    return node;
}

const TypeNode *parse_type(Arena *arena, Str text)
{
    Parser parser = start(arena, text, fixed_limits);
    const TypeNode *type = read_type(&parser);
    expect_end(&parser);
    return type;
}

ColumnDefinitions parse_columns(Arena *arena, Str text)
{
    Parser parser = start(arena, text, fixed_limits);
    ColumnDefinitions columns = { 0 };
    do
        LIST_ADD(arena, &columns, read_column_definition(&parser));
    while (take(&parser, ",") && parser.token.kind != TOKEN_END);
    expect_end(&parser);
    return columns;
}

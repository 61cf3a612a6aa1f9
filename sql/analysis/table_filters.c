/* The settings by which a dashboard narrows queries that it did not write. */
#include "sql/access/access.h"
#include "sql/analysis/derived.h"
#include "sql/engines/lookup.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"

typedef struct {
    Str text;
    Token token;
} MapReader;

static bool take_symbol(MapReader *reader, const char *symbol)
{
    bool is_there = token_is(reader->token, symbol);
    if (is_there)
        reader->token = lex(reader->text, token_end(reader->text, reader->token));
    return is_there;
}

static void expect(const MapReader *reader, bool holds)
{
    if (!holds)
        fail(CANNOT_PARSE_INPUT_ASSERTION_FAILED,
             "additional_table_filters takes {'table': 'condition', ...}, not %.*s", STR_ARG(reader->text));
}

static Str take_string(Arena *arena, MapReader *reader)
{
    Token string = reader->token;
    expect(reader, string.kind == TOKEN_STRING);
    reader->token = lex(reader->text, token_end(reader->text, string));
    return token_value(arena, string);
}

/* By its alias, its full name, or in the session's database its name alone. */
static bool names_table(Context *context, Str key, const ScopeTable *table)
{
    TableName name = table->name;
    if (key.size && str_equal(key, table->alias))
        return true;
    if (!name.name.size)
        return false;
    bool is_at_hand = database_is_temporary(name.database) || str_is(name.database, context->query->session.database);
    return (is_at_hand && str_equal(key, name.name)) ||
           str_equal(key, str_format(context->arena, "%.*s.%.*s", STR_ARG(name.database), STR_ARG(name.name)));
}

/* The first that is meant for the table, or nothing. */
static Str find_filter(Context *context, const ScopeTable *table)
{
    Str text = str_copy(context->arena, str_of(context->settings->additional_table_filters));
    MapReader reader = { text, lex(text, 0) };
    Str found = { 0 };
    expect(&reader, take_symbol(&reader, "{"));
    while (!take_symbol(&reader, "}")) {
        Str key = take_string(context->arena, &reader);
        expect(&reader, take_symbol(&reader, ":"));
        Str condition = take_string(context->arena, &reader);
        if (!found.data && names_table(context, key, table))
            found = condition;
        expect(&reader, take_symbol(&reader, ",") || token_is(reader.token, "}"));
    }
    expect(&reader, reader.token.kind == TOKEN_END);
    return found;
}

/* A mutation, or what a materialized view makes of an INSERT, must not depend on it. Inside a view that has
 * its definer's rights, a filter would have them too. */
bool table_filters_apply(const Context *context)
{
    const char *filters = context->settings->additional_table_filters;
    const Statement *statement = context->query->statement;
    return *filters && strcmp(filters, "{}") != 0 && statement && statement->select &&
           statement->kind != STATEMENT_CREATE_VIEW && !access_borrowed_database(context).size;
}

static Rel *filter_by_text(Context *context, Str filter, TableName table, Rel *rows)
{
    /* A subquery in the filter may read the same table. */
    Settings *unfiltered = arena_copy(context->shared, context->settings, sizeof *unfiltered);
    unfiltered->additional_table_filters[0] = 0;
    Context *inner = arena_copy(context->arena, context, sizeof *context);
    inner->settings = unfiltered;
    const Expr *condition =
        analyze_table_expression(inner, parse_expression(context->shared, filter), table, rows->fields);
    if (condition->type->id != TYPE_NOTHING && !type_is_native_number(condition->type))
        fail(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "The filter %.*s gives %s, not a condition", STR_ARG(filter),
             type_name(context->arena, condition->type));
    return rel_filter(context, rows, condition);
}

Rel *plan_table_filter(Scope *scope, const ScopeTable *table, Rel *rows)
{
    bool applies = !scope->analysis->stand_in && table_filters_apply(scope->context);
    Str filter = applies ? find_filter(scope->context, table) : STR("");
    return filter.size ? filter_by_text(scope->context, filter, table->name, rows) : rows;
}

Rel *analyze_result_filter(Context *context, Rel *result)
{
    Str filter = str_of(context->settings->additional_result_filter);
    /* What a shard gives is not yet the result. */
    if (!filter.size || context->query->provenance.depth)
        return result;
    return filter_by_text(context, str_copy(context->shared, filter), (TableName){ 0 }, result);
}

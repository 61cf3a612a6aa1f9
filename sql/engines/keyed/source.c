/* Where a dictionary's rows come from: a table or a query of this server, a file, or PostgreSQL. */
#include "runtime/base/hash.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/lookup.h"
#include "sql/engines/postgres/postgres.h"
#include "sql/engines/words.h"
#include "sql/formats/file.h"
#include "sql/syntax/parser.h"

static const DictionaryClause *source_of(const Table *table)
{
    return &table->definition->create.dictionary->source;
}

static Str option(Context *context, const Table *table, const char *name)
{
    return dictionary_option_text(context->shared, source_of(table), name);
}

static const Select *parse_select(Context *context, Str text)
{
    const Statement *statement = parse_statement(context->shared, text);
    if (statement->kind != STATEMENT_SELECT)
        fail(INCORRECT_QUERY, "A dictionary's QUERY must be a SELECT");
    return statement->select;
}

/* The options that are passed over say how to connect, or how to save work. */
static void check_local_source(Context *context, const Table *table)
{
    Str host = option(context, table, "HOST");
    if (host.size && !word_is_among(host, "localhost 127.0.0.1 ::1 hostName() hostname()"))
        fail(NOT_IMPLEMENTED, "A dictionary can read only this server's tables, and not those of '%s'", host.data);
    FOR_EACH (given, source_of(table)->options)
        if (!word_is_among(given->name, "DB DATABASE TABLE QUERY WHERE HOST PORT USER PASSWORD SECURE INVALIDATE_QUERY "
                                        "UPDATE_FIELD UPDATE_LAG QUOTA_KEY"))
            fail(NOT_IMPLEMENTED, "The option %s of a CLICKHOUSE source is not supported", given->name.data);
    Str query = option(context, table, "QUERY");
    if (!query.size == !option(context, table, "TABLE").size)
        fail(BAD_ARGUMENTS, "A CLICKHOUSE source takes either TABLE or QUERY");
    if (query.size && option(context, table, "WHERE").size)
        fail(BAD_ARGUMENTS, "WHERE goes with TABLE. Write the condition in the QUERY");
    if (table_names_equal(dictionary_source_table(context, table), table_name(table)))
        fail(INFINITE_LOOP, "The dictionary `%s` would read itself", table->stored.name.data);
}

static void check_postgres_source(Context *context, const Table *table)
{
    postgres_dictionary_target(context, source_of(table));
    FOR_EACH (field, table->fields)
        if (table->columns[field->id].definition->expression)
            fail(NOT_IMPLEMENTED, "With a POSTGRESQL source, compute `%s` in a QUERY, and not by EXPRESSION",
                 field->name.data);
}

void dictionary_check_source(Context *context, const Table *table)
{
    Str kind = source_of(table)->name;
    if (str_is(kind, "CLICKHOUSE"))
        check_local_source(context, table);
    else if (str_is(kind, "POSTGRESQL"))
        check_postgres_source(context, table);
    else if (str_is(kind, "FILE") && (!option(context, table, "PATH").size || !option(context, table, "FORMAT").size))
        fail(BAD_ARGUMENTS, "A FILE source takes PATH and FORMAT");
    else if (!word_is_among(kind, "FILE NULL"))
        fail(UNKNOWN_ELEMENT_IN_CONFIG, "Unknown dictionary source %s", kind.data);
}

static Str source_database(Context *context, const Table *table)
{
    Str database = option(context, table, dictionary_option(source_of(table), "DB") ? "DB" : "DATABASE");
    return database.size ? database : table->stored.database;
}

TableName dictionary_source_table(Context *context, const Table *table)
{
    const Node *written = dictionary_option(source_of(table), "TABLE");
    if (!written || !str_is(source_of(table)->name, "CLICKHOUSE"))
        return (TableName){ 0 };
    if (written->kind == NODE_NAME && written->parts.count == 2)
        return (TableName){ written->parts.items[0], written->parts.items[1] };
    return (TableName){ source_database(context, table), option(context, table, "TABLE") };
}

u64 dictionary_source_stamp(Context *context, const Table *table)
{
    TableName name = dictionary_source_table(context, table);
    bool is_plain = name.name.size && !dictionary_option(source_of(table), "WHERE");
    FOR_EACH (field, table->fields)
        is_plain &= !table->columns[field->id].definition->expression;
    const Table *source = is_plain ? lookup_optional(context, name, WITHOUT_PARTS) : NULL;
    if (!source || !engine_has_parts(source->engine) || source->engine == ENGINE_DICTIONARY ||
        source->declared.count != source->fields.count)
        return 0;
    return hash_combine(hash_u64(source->stored.id), source->stored.generation) | 1;
}

static Rel *table_rows(Context *context, const Table *table, TableName name)
{
    Str where = option(context, table, "WHERE");
    Select *select = ARENA_NEW(context->shared, Select, .from = ARENA_NEW(context->shared, TableSource, name),
                               .where = where.size ? parse_expression(context->shared, where) : NULL);
    FOR_EACH (field, table->fields) {
        const Node *expression = table->columns[field->id].definition->expression;
        if (expression && node_is_literal(expression, LITERAL_STRING))
            expression = parse_expression(context->shared, expression->literal.string);
        Node *column = expression ? arena_copy(context->shared, expression, sizeof *expression)
                                  : node_word(context->shared, field->name);
        column->alias = expression ? field->name : STR("");
        LIST_ADD(context->shared, &select->columns, column);
    }
    return analyze_view(context, select, name.database);
}

/* By name if every column has a result of its name, and otherwise in the order that the definition lists them. */
static Rel *match_results(Context *context, const Table *table, Rel *rows)
{
    Fields chosen = { ARENA_ZEROED(context->shared, Field, table->fields.count), table->fields.count };
    u32 named = 0;
    FOR_EACH (result, rows->fields) {
        u32 position = table_find_column(table, result->name);
        if (position != NO_COLUMN && !chosen.items[position].type) {
            chosen.items[position] = *result;
            named++;
        }
    }
    if (named < chosen.count && rows->fields.count != chosen.count)
        fail(NUMBER_OF_COLUMNS_DOESNT_MATCH, "The source gives %u columns, and the dictionary has %u",
             rows->fields.count, chosen.count);
    for (u32 i = 0; named < chosen.count && i < chosen.count; i++)
        chosen.items[table_find_column(table, table->definition->create.columns.items[i].name)] = rows->fields.items[i];
    return rel_pass_on(context, rows, chosen);
}

static Rel *postgres_rows(Context *context, const Table *table)
{
    Fields listed = { 0 };
    FOR_EACH (column, table->definition->create.columns)
        LIST_ADD(context->shared, &listed, table->fields.items[table_find_column(table, column->name)]);
    const PostgresTarget *target = postgres_dictionary_target(context, source_of(table));
    return match_results(context, table, rel_scan(context, postgres_relation(context, target, listed)));
}

Rel *dictionary_source_rows(Context *context, const Table *table)
{
    Str kind = source_of(table)->name;
    if (str_is(kind, "NULL"))
        return rel_scan(context, relation_of_blocks(context, table->stored.name, table->fields, NULL, 0));
    if (str_is(kind, "POSTGRESQL"))
        return postgres_rows(context, table);
    if (str_is(kind, "FILE")) {
        FileArguments file = { option(context, table, "PATH"), option(context, table, "FORMAT"), table->fields };
        Rel *rows = rel_scan(context, file_relation(context, file));
        return rel_pass_on(context, rows, (Fields){ rows->fields.items, table->fields.count });
    }
    TableName name = dictionary_source_table(context, table);
    if (name.name.size)
        return table_rows(context, table, name);
    const Select *select = parse_select(context, option(context, table, "QUERY"));
    return match_results(context, table, analyze_view(context, select, source_database(context, table)));
}

Str dictionary_source_text(Context *context, const Table *table)
{
    Str kind = source_of(table)->name;
    TableName name = dictionary_source_table(context, table);
    if (str_is(kind, "FILE"))
        return str_format(context->arena, "File: %s, %s", option(context, table, "PATH").data,
                          option(context, table, "FORMAT").data);
    if (str_is(kind, "POSTGRESQL")) {
        Str remote = option(context, table, "TABLE");
        return str_format(context->arena, "PostgreSQL: %s", remote.size ? remote.data : "query");
    }
    if (name.name.size)
        return str_format(context->arena, "ClickHouse: %.*s.%.*s", STR_ARG(name.database), STR_ARG(name.name));
    return str_is(kind, "NULL") ? STR("Null") : STR("ClickHouse: query");
}

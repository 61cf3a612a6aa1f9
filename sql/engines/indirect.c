#include "sql/engines/indirect.h"

#include "sql/analysis/analyze.h"
#include "sql/cluster/distributed.h"
#include "sql/engines/defaulted.h"
#include "sql/engines/kafka/arrivals.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/engines/lookup.h"
#include "sql/engines/merge_engine.h"
#include "sql/engines/open.h"
#include "sql/engines/postgres/postgres.h"
#include "sql/engines/table_functions.h"
#include "sql/formats/file.h"
#include "sql/functions/arguments.h"
#include "sql/outside/web/stores.h"
#include "sql/syntax/print.h"

#define DEEPEST_INDIRECTION 32

static u32 depth;

static void ascend(void *unused)
{
    depth--;
}

Arena *indirect_descend(Context *context, const Table *table)
{
    if (depth >= DEEPEST_INDIRECTION)
        fail(TOO_DEEP_RECURSION, "`%s` reads itself, or lies inside more than %d other tables and dictionaries",
             table->stored.name.data, DEEPEST_INDIRECTION);
    Arena *level = arena_child(context->arena);
    depth++;
    arena_defer(level, ascend, NULL);
    return level;
}

static const Vector *argument_value(Context *context, const Node *argument)
{
    if (argument->kind != NODE_NAME)
        return analyze_constant(context, argument);
    return vector_of_str(context->arena,
                         node_is_word(argument) ? argument->parts.items[0] : node_sql(context->arena, argument));
}

Exprs indirect_arguments(Context *context, const Node *call)
{
    Exprs arguments = { 0 };
    FOR_EACH (argument, call->arguments)
        LIST_ADD(context->arena, &arguments, expr_constant(context, argument_value(context, *argument)));
    return arguments;
}

const Node *indirect_fix_arguments(Context *context, const Node *call)
{
    if (is_outside_function(call->name))
        return call;
    Node *fixed = arena_copy(context->arena, call, sizeof *call);
    fixed->arguments = (Nodes){ 0 };
    FOR_EACH (argument, call->arguments) {
        bool is_collection = argument == call->arguments.items && str_is(call->name, "Kafka");
        bool stays = (is_collection && node_is_word(*argument)) || (*argument)->kind == NODE_SUBQUERY ||
                     node_is_call(*argument, "REGEXP") || node_is_call(*argument, "equals");
        const Vector *value = stays ? NULL : argument_value(context, *argument);
        bool is_text = value && value->type->id == TYPE_STRING && !value->type->nullable;
        LIST_ADD(context->arena, &fixed->arguments,
                 is_text ? node_string(context->arena, str_copy(context->arena, vector_str(value, 0))) : *argument);
    }
    return fixed;
}

static Str text_argument(Context *context, const char *callee, const Expr *argument)
{
    if (!type_is_string(argument->type) || vector_is_null(argument->value, 0))
        fail(BAD_ARGUMENTS, "%s takes strings, and not %s", callee, type_name(context->arena, argument->type));
    return str_copy(context->shared, vector_str(argument->value, 0));
}

static MergedTables merged_tables(Context *context, Exprs arguments)
{
    if (!arguments.count || arguments.count > 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Merge takes a database, and a pattern for the names of its tables");
    Str database = arguments.count == 2 ? text_argument(context, "Merge", arguments.items[0]) : STR("");
    return (MergedTables){ lookup_qualify(context, (TableName){ database }).database,
                           text_argument(context, "Merge", arguments.items[arguments.count - 1]) };
}

static MergedTables merged_by_engine(Context *context, const Node *engine)
{
    Nodes written = engine->arguments;
    if (written.count != 2 || !node_is_call(written.items[0], "REGEXP") || written.items[0]->arguments.count != 1)
        return merged_tables(context, indirect_arguments(context, engine));
    const Node *both[] = { written.items[0]->arguments.items[0], written.items[1] };
    MergedTables tables = merged_by_engine(context, node_call(context->arena, engine->name, both, 2));
    tables.database_is_pattern = true;
    return tables;
}

void indirect_check_merge(Context *context, const Node *engine)
{
    const Expr *pattern = expr_string(context, merged_by_engine(context, engine).pattern);
    EXPR_CALL_OF(context, "match", pattern, pattern);
}

TableRows merge_function(Context *context, Exprs arguments, const TableSource *source)
{
    return merge_engine_rows(context, merged_tables(context, arguments), (Fields){ 0 }, source);
}

static TableName buffer_destination(Context *context, const Node *engine)
{
    enum { NAMES = 2, THRESHOLDS = 7 };
    if (engine->arguments.count < NAMES + THRESHOLDS)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
             "Buffer takes a database, a table, a number of layers, and the least and "
             "most seconds, rows and bytes");
    Exprs arguments = indirect_arguments(context, engine);
    TableName name = { text_argument(context, "Buffer", arguments.items[0]),
                       text_argument(context, "Buffer", arguments.items[1]) };
    if (!name.name.size)
        fail(NOT_IMPLEMENTED, "A Buffer table needs a destination. For rows that only views read, use the engine Null");
    return name;
}

TableName indirect_buffer_destination(Context *context, const Table *table)
{
    TableName name = buffer_destination(context, table->definition->create.storage.engine);
    return (TableName){ name.database.size ? name.database : table->stored.database, name.name };
}

void indirect_check_buffer(Context *context, const Table *table)
{
    if (table_names_equal(indirect_buffer_destination(context, table), table_name(table)))
        fail(INFINITE_LOOP, "The Buffer table `%s` is its own destination", table->stored.name.data);
    if (table->definition->create.constraints.count)
        fail(NOT_IMPLEMENTED, "A Buffer table cannot have constraints. Give them to its destination");
}

static TableName dictionary_argument(Context *context, Exprs arguments)
{
    if (arguments.count != 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Dictionary takes the name of one");
    return keyed_parse_name(context, text_argument(context, "Dictionary", arguments.items[0]));
}

TableName indirect_dictionary_name(Context *context, const Table *table)
{
    TableName name =
        dictionary_argument(context, indirect_arguments(context, table->definition->create.storage.engine));
    return (TableName){ name.database.size ? name.database : table->stored.database, name.name };
}

static TableRows dictionary_rows(Context *context, TableName name, const TableSource *source)
{
    return read_stored(context, keyed_named(context, name, ENGINE_DICTIONARY)->table, source);
}

TableRows dictionary_function(Context *context, Exprs arguments, const TableSource *source)
{
    return dictionary_rows(context, dictionary_argument(context, arguments), source);
}

static const Relation *random_relation(Context *context, Exprs options, Fields fields)
{
    Buffer structure = { context->arena };
    FOR_EACH (field, fields) {
        buffer_add_text(&structure, field == fields.items ? "" : ", ");
        buffer_add_quoted(&structure, field->name, '`');
        buffer_printf(&structure, " %s", type_name(context->arena, field->type));
    }
    Exprs arguments = { 0 };
    LIST_ADD(context->arena, &arguments, expr_string(context, buffer_finish(&structure)));
    FOR_EACH (option, options)
        LIST_ADD(context->arena, &arguments, *option);
    return random_function(context, arguments);
}

/* `table` is NULL while its columns are being inferred. */
static TableRows original_rows(Context *context, Engine engine, const Create *create, const Table *table,
                               const TableSource *source)
{
    const Node *call = create->storage.engine;
    Fields fields = table ? table->fields : (Fields){ 0 };
    if (engine == ENGINE_MERGE) {
        MergedTables tables = merged_by_engine(context, call);
        tables.own_id = table ? table->stored.id : 0;
        return merge_engine_rows(context, tables, fields, source);
    }
    if (engine == ENGINE_BUFFER) {
        TableName name = table ? indirect_buffer_destination(context, table) : buffer_destination(context, call);
        return read_table(context, name, source);
    }
    if (engine == ENGINE_DISTRIBUTED)
        return distributed_rows(context, table, source);
    if (engine == ENGINE_OF_FUNCTION) {
        TableSource function = { .function = create->as_function, .final = source->final, .sample = source->sample };
        return (TableRows){ analyze_source(context, &function) };
    }
    if (engine == ENGINE_KAFKA)
        return read_relation(context, kafka_relation(context, table), source);
    if (engine == ENGINE_POSTGRESQL) {
        const PostgresTarget *target = postgres_target(context, call, table ? CALLED_BY_TABLE : CALLED_BY_USER);
        return read_relation(context, postgres_relation(context, target, fields), source);
    }
    if (engine == ENGINE_URL || engine == ENGINE_S3) {
        FileArguments file = store_arguments(context, call, false, table ? CALLED_BY_TABLE : CALLED_BY_USER);
        file.fields = table ? fields : file_with_fields(context, file).fields;
        return read_relation(context, file_relation(context, file), source);
    }
    Exprs arguments = indirect_arguments(context, call);
    if (engine == ENGINE_OF_DICTIONARY)
        return dictionary_rows(
            context, table ? indirect_dictionary_name(context, table) : dictionary_argument(context, arguments),
            source);
    if (engine == ENGINE_RANDOM)
        return read_relation(context, random_relation(context, arguments, fields), source);
    Str format = text_argument(context, "File", arguments.items[0]);
    Str path = text_argument(context, "File", arguments.items[1]);
    Positions stored = { 0 };
    for (u32 i = 0; i < fields.count; i++)
        LIST_ADD(context->arena, &stored, i);
    return read_with_defaults(context, file_relation(context, (FileArguments){ path, format, fields }),
                              table ? structure_of_columns(context, table, stored, &(Positions){ 0 }) : STR(""),
                              source);
}

Fields indirect_infer_fields(Context *context, Engine engine, const Create *create)
{
    if (engine == ENGINE_RANDOM || engine == ENGINE_KAFKA)
        return (Fields){ 0 };
    if (engine == ENGINE_DISTRIBUTED)
        return distributed_infer_fields(context, destination_fix_engine(context, create->storage.engine));
    TableRows read = original_rows(context, engine, create, NULL, &(TableSource){ 0 });
    return (Fields){ read.rows->fields.items, read.rows->fields.count - read.hidden_count };
}

Rel *indirect_rows(Context *context, const Table *table, const TableSource *source)
{
    Arena *level = indirect_descend(context, table);
    TableRows read = original_rows(context, table->engine, &table->definition->create, table, source);
    arena_destroy(level);
    Fields given = read.rows->fields;
    Rel *project = rel_new(context, REL_PROJECT, read.rows);
    FOR_EACH (field, table->fields) {
        const Field *found = field_named(given, field->name);
        if (!found)
            fail(THERE_IS_NO_COLUMN, "The table `%s` has a column `%s`, which its source does not give",
                 table->stored.name.data, field->name.data);
        rel_add_expr(context, project, field->name,
                     expr_cast(context, expr_column(context, found->id, found->type), field->type, CAST_SQL));
    }
    for (const Field *field = given.items + given.count - read.hidden_count; field < given.items + given.count; field++)
        if (table_find_column(table, field->name) == NO_COLUMN)
            rel_add_expr(context, project, field->name, expr_column(context, field->id, field->type));
    return project;
}

/* INSERT, into a table or a file. */
#include "sql/analysis/analyze.h"
#include "sql/cluster/distributed.h"
#include "sql/engines/indirect.h"
#include "sql/engines/postgres/postgres.h"
#include "sql/engines/table_functions.h"
#include "sql/exec/run.h"
#include "sql/formats/file.h"
#include "sql/formats/format.h"
#include "sql/formats/partitions.h"
#include "sql/host.h"
#include "sql/outside/web/stores.h"
#include "sql/statements/insert_structure.h"
#include "sql/statements/kinds.h"
#include "sql/statements/sent_data.h"
#include "sql/statements/state_input.h"

static void add_named(Context *context, const Table *table, Str name, Positions *named)
{
    u32 position = table_need_column(context, table, name, NO_SUCH_COLUMN_IN_TABLE);
    DefaultKind kind = table_default_kind(table, position);
    if (kind == DEFAULT_ALIAS)
        fail(NO_SUCH_COLUMN_IN_TABLE, "Column `%.*s` is an ALIAS, and holds no values", STR_ARG(name));
    if (kind == DEFAULT_MATERIALIZED && !context->settings->insert_allow_materialized_columns)
        fail(ILLEGAL_COLUMN, "Column `%.*s` is MATERIALIZED, so an INSERT cannot give it", STR_ARG(name));
    LIST_ADD(context->arena, named, position);
}

/* The table's columns that the statement fills, in its order. `face` is the table, or a view that writes to it. */
static Positions named_columns(Context *context, const Table *table, const Table *face, Nodes listed)
{
    Positions usual = insertable_columns(context, face);
    if (!listed.count && face == table)
        return usual;
    Fields starred = { 0 };
    FOR_EACH (position, usual)
        LIST_ADD(context->arena, &starred, face->declared.items[*position]);
    Positions named = { 0 };
    for (u32 i = 0; !listed.count && i < starred.count; i++)
        add_named(context, table, starred.items[i].name, &named);
    FOR_EACH (node, listed) {
        Exprs matched = node_is_word(*node) ? (Exprs){ 0 } : analyze_list(context, (Nodes){ node, 1 }, starred);
        if (node_is_word(*node))
            add_named(context, table, (*node)->parts.items[0], &named);
        FOR_EACH (column, matched) {
            if ((*column)->kind != EXPR_COLUMN)
                fail(BAD_ARGUMENTS, "An INSERT lists columns, and not expressions");
            add_named(context, table, face->declared.items[(*column)->column].name, &named);
        }
    }
    bool *seen = ARENA_ZEROED(context->arena, bool, table->declared.count);
    FOR_EACH (position, named) {
        if (seen[*position])
            fail(DUPLICATE_COLUMN, "Column `%.*s` is listed twice", STR_ARG(table->declared.items[*position].name));
        seen[*position] = true;
    }
    return named;
}

static NewRows sent_rows(Context *context, const Insert *insert, const Table *table, Positions named)
{
    Fields structure = { 0 };
    FOR_EACH (position, named) {
        const Field *field = &table->declared.items[*position];
        LIST_ADD(context->shared, &structure,
                 (Field){ structure.count, field->name, state_input_type(context, field->type) });
    }
    SentData sent = sent_data(context, insert, table);
    const Format *format = sent.format;
    const Relation *relation = format_insert_relation(context, format, sent.input, structure);

    NewRows rows = { rel_scan(context, relation), ARENA_ZEROED(context->arena, GivenColumn, table->declared.count) };
    Exprs columns = fields_columns(context, rows.plan->fields);
    for (u32 i = 0; i < named.count; i++) {
        GivenColumn *given = &rows.given[named.items[i]];
        given->value = state_input_value(context, table->declared.items[named.items[i]].type, columns.items[i]);
        if (format->tells_gaps)
            given->missing = columns.items[columns.count - named.count + i];
    }
    return rows;
}

/* `select` is NULL if the rows come with the request. */
static NewRows new_rows(Context *context, const Insert *insert, Rel *select, const Table *table, Positions named)
{
    return select ? rows_by_position(context, select, table, named) : sent_rows(context, insert, table, named);
}

static NewRows rows_for_table(Context *context, const Statement *statement, const Table *table, const Table *face)
{
    Positions named = named_columns(context, table, face, statement->insert.columns);
    const Select *select = statement->select ? insert_lend_structure(context, statement->select, table, &named) : NULL;
    return new_rows(context, &statement->insert, select ? analyze_select(context, select) : NULL, table, named);
}

static void write_file(Context *context, FileArguments file, const Table *table, NewRows rows, const Node *partition_by)
{
    Rel *plan = defaults_complete(context, table, rows.plan, rows.given, NULL);
    plan = rel_pass_on(context, plan, (Fields){ plan->fields.items, table->fields.count });
    context->host->forbid_retry(context);
    file.fields = table->fields;
    if (!partition_by || !path_has_partition(file.path)) {
        plan_run(context, plan, file_sink(context, file));
        return;
    }
    const Expr *key = analyze_expression(context, partition_by, plan->fields);
    plan = rel_pass_on(context, plan, plan->fields);
    rel_add_expr(context, plan, STR("_partition_id"), EXPR_CALL_OF(context, "toString", key));
    Sink *partitions = partitions_sink(context, file);
    plan_run(context, plan, partitions);
    partitions_write(context, partitions);
}

static FileArguments file_of_table(Context *context, const Table *table)
{
    const Node *engine = table->definition->create.storage.engine;
    if (table->engine != ENGINE_FILE_AT_PATH)
        return store_arguments(context, engine, false, CALLED_BY_TABLE);
    Exprs written = indirect_arguments(context, engine);
    return file_function_arguments(context, (Exprs){ (const Expr *[]){ written.items[1], written.items[0] }, 2 });
}

/* Views could not commit together with the file. */
static void insert_into_file_table(Context *context, const Statement *statement, const Table *table, const Table *face)
{
    if (lookup_dependent_views(context, table_name(table)).count || table->definition->create.constraints.count)
        fail(NOT_IMPLEMENTED, "A table that is a file or an object cannot have materialized views or constraints");
    write_file(context, file_of_table(context, table), table, rows_for_table(context, statement, table, face), NULL);
}

/* A column that is given no value, and has no DEFAULT here, is left to PostgreSQL's own default. */
static void write_postgres(Context *context, const PostgresTarget *target, const Table *table, NewRows rows)
{
    Positions sent = { 0 };
    FOR_EACH (field, table->fields)
        if (rows.given[field->id].value || table->columns[field->id].definition->default_value)
            LIST_ADD(context->arena, &sent, field->id);
    if (!sent.count)
        fail(EMPTY_LIST_OF_COLUMNS_PASSED, "The INSERT gives no column of PostgreSQL's table");
    Rel *project = rel_new(context, REL_PROJECT, defaults_complete(context, table, rows.plan, rows.given, NULL));
    FOR_EACH (position, sent)
        rel_add_expr(context, project, table->fields.items[*position].name, rows.given[*position].value);
    postgres_insert(context, target, project);
}

static bool is_postgres_function(const Node *call)
{
    return call && str_equal_ignoring_case(call->name, STR("postgresql"));
}

static void insert_into_postgres_table(Context *context, const Statement *statement, const Table *table,
                                       const Table *face)
{
    const Create *create = &table->definition->create;
    if (lookup_dependent_views(context, table_name(table)).count || create->constraints.count)
        fail(NOT_IMPLEMENTED, "A PostgreSQL table that has materialized views or constraints cannot be written");
    const PostgresTarget *target = create->as_function
                                       ? postgres_target(context, create->as_function, CALLED_BY_USER)
                                       : postgres_target(context, create->storage.engine, CALLED_BY_TABLE);
    write_postgres(context, target, table, rows_for_table(context, statement, table, face));
}

static void write_table(Context *context, const Statement *statement, const Table *table, const Table *face)
{
    NewRows rows = rows_for_table(context, statement, table, face);
    table = distributed_if_remote(context, table);
    /* The shards see to repeats. */
    Insertion insertion = { context, table->engine == ENGINE_DISTRIBUTED
                                         ? NULL
                                         : deduplication_create(context, table, !statement->select) };
    insertion_add(&insertion, table, rows);
    Change change = commit_begin(context);
    insertion_commit(&insertion, &change);
}

static void insert_into_table(Context *context, const Statement *statement)
{
    const Table *face = lookup_table(context, statement->target, WITHOUT_PARTS);
    const Table *table = lookup_storage_for(context, PRIVILEGE_INSERT, face, WITHOUT_PARTS);
    if (table->engine == ENGINE_VIEW)
        fail(NOT_IMPLEMENTED, "`%.*s` is a view, and can only be read", STR_ARG(table->stored.name));
    if (table->engine == ENGINE_FILE_AT_PATH || table->engine == ENGINE_URL || table->engine == ENGINE_S3) {
        insert_into_file_table(context, statement, table, face);
        return;
    }
    if (table->engine == ENGINE_POSTGRESQL || is_postgres_function(table->definition->create.as_function)) {
        insert_into_postgres_table(context, statement, table, face);
        return;
    }
    write_table(context, statement, table, face);
}

static FileArguments target_file(Context *context, const Node *function)
{
    if (store_is_called(function))
        return file_with_fields(context, store_arguments(context, function, true, CALLED_BY_USER));
    if (!str_equal_ignoring_case(function->name, STR("file")))
        fail(NOT_IMPLEMENTED, "INSERT INTO FUNCTION cannot write to %.*s()", STR_ARG(function->name));
    return file_function_arguments(context, indirect_arguments(context, function));
}

/* A table function is filled as a table with no DEFAULT expressions would be. */
static Table table_of_function(Context *context, Fields fields)
{
    static const ColumnDefinition plain;
    Table table = { .fields = fields,
                    .declared = fields,
                    .columns = ARENA_ARRAY(context->arena, TableColumn, fields.count) };
    for (u32 i = 0; i < fields.count; i++) {
        table.columns[i] = (TableColumn){ .definition = &plain };
        LIST_ADD(context->arena, &table.order, i);
    }
    return table;
}

static void insert_into_postgres_function(Context *context, const Statement *statement)
{
    const PostgresTarget *target = postgres_target(context, statement->insert.function, CALLED_BY_USER);
    Table table = table_of_function(context, postgres_relation(context, target, (Fields){ 0 })->fields);
    write_postgres(context, target, &table, rows_for_table(context, statement, &table, &table));
}

static void insert_into_file(Context *context, const Statement *statement)
{
    FileArguments file = target_file(context, statement->insert.function);
    Rel *select = statement->select ? analyze_select(context, statement->select) : NULL;
    if (!file.fields.count && !select)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "To insert values into a table function, give it their structure");
    if (!file.fields.count)
        FOR_EACH (field, select->fields)
            LIST_ADD(context->shared, &file.fields, (Field){ file.fields.count, field->name, field->type });

    Table table = table_of_function(context, file.fields);
    Positions named = named_columns(context, &table, &table, statement->insert.columns);
    write_file(context, file, &table, new_rows(context, &statement->insert, select, &table, named),
               statement->insert.partition_by);
}

void run_insert(Context *context, const Statement *statement)
{
    const Node *function = statement->insert.function;
    const Table *remote = function && is_destination_function(function->name) ? remote_table(context, function) : NULL;
    if (remote)
        write_table(context, statement, remote, remote);
    else if (is_postgres_function(function))
        insert_into_postgres_function(context, statement);
    else if (function)
        insert_into_file(context, statement);
    else
        insert_into_table(context, statement);
}

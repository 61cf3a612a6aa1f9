#include "sql/statements/definition.h"

#include <stdlib.h>

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/cluster/distributed.h"
#include "sql/engines/indirect.h"
#include "sql/engines/kafka/options.h"
#include "sql/engines/lookup.h"
#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/fold.h"
#include "sql/engines/postgres/postgres.h"
#include "sql/engines/replicated/definition.h"
#include "sql/engines/sampling.h"
#include "sql/engines/tiers/placement.h"
#include "sql/formats/format.h"
#include "sql/functions/function.h"
#include "sql/outside/web/stores.h"
#include "sql/statements/checks.h"
#include "sql/statements/dictionary.h"
#include "sql/statements/nested.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"
#include "sql/syntax/walk.h"

static bool can_be_stored(const Type *type)
{
    for (u32 i = 0; i < type->child_count; i++)
        if (!can_be_stored(type->children[i]))
            return false;
    return type->id != TYPE_NOTHING && type->id != TYPE_INTERVAL;
}

/* In ClickHouse's own spelling: INT becomes Int32. */
static const TypeNode *spell_type(Context *context, Str column, const Type *type)
{
    const char *name = type_name(context->arena, type);
    if (!can_be_stored(type))
        fail(DATA_TYPE_CANNOT_BE_USED_IN_TABLES, "Column `%.*s` has the type %s, which a table cannot hold",
             STR_ARG(column), name);
    return parse_type(context->arena, str_of(name));
}

static void refuse_low_cardinality_numbers(Context *context, Str column, const Type *type)
{
    for (u32 i = 0; i < type->child_count; i++)
        refuse_low_cardinality_numbers(context, column, type->children[i]);
    if (type->low_cardinality && !type_is_string(type) && type->id != TYPE_UUID)
        fail(SUSPICIOUS_TYPE_FOR_LOW_CARDINALITY,
             "Column `%.*s` uses %s, which needs allow_suspicious_low_cardinality_types = 1", STR_ARG(column),
             type_name(context->arena, type));
}

static ColumnDefinitions columns_of_fields(Context *context, Fields fields)
{
    ColumnDefinitions columns = { 0 };
    FOR_EACH (field, fields)
        LIST_ADD(context->arena, &columns,
                 (ColumnDefinition){ field->name, spell_type(context, field->name, field->type) });
    return columns;
}

static int compare_column_names(const void *a, const void *b)
{
    return str_compare(((const ColumnDefinition *)a)->name, ((const ColumnDefinition *)b)->name);
}

static void check_names_differ(Context *context, ColumnDefinitions columns)
{
    ColumnDefinition *sorted = arena_copy(context->arena, columns.items, columns.count * sizeof *sorted);
    qsort(sorted, columns.count, sizeof *sorted, compare_column_names);
    for (u32 i = 1; i < columns.count; i++)
        if (str_equal(sorted[i - 1].name, sorted[i].name))
            fail(ILLEGAL_COLUMN, "There are two columns named `%.*s`", STR_ARG(sorted[i].name));
}

/* A column without a type takes its default's, which may read the typed columns and the untyped ones before it. */
ColumnDefinitions definition_complete_columns(Context *context, ColumnDefinitions written, Fields others)
{
    if (context->settings->flatten_nested)
        written = nested_flatten(context->arena, written);
    check_names_differ(context, written);
    Fields known = { others.items, others.count };
    FOR_EACH (column, written)
        if (column->type)
            LIST_ADD(context->shared, &known,
                     (Field){ known.count, column->name, type_resolve(context->shared, column->type) });

    ColumnDefinitions columns = { 0 };
    u32 next_typed = others.count;
    FOR_EACH (column, written) {
        if (!column->type && !column->default_value)
            fail(BAD_ARGUMENTS, "Column `%.*s` needs a type or a default", STR_ARG(column->name));
        walk_node(&(Visitor){ dictionary_qualify_call, .data = context }, column->default_value);
        const Type *type;
        if (column->type) {
            type = known.items[next_typed++].type;
        } else {
            type = analyze_expression(context, column->default_value, known)->type;
            LIST_ADD(context->shared, &known, (Field){ known.count, column->name, type });
        }
        if (!context->settings->allow_suspicious_low_cardinality_types && !column->id)
            refuse_low_cardinality_numbers(context, column->name, type);
        if (!column->id)
            type_check_enabled(context, type);
        ColumnDefinition complete = *column;
        complete.type = spell_type(context, column->name, type);
        complete.codecs = column_codecs_complete(context->arena, column->codecs, type);
        LIST_ADD(context->arena, &columns, complete);
    }
    return columns;
}

static void complete_merge_tree(Context *context, EngineClauses *storage)
{
    if (!storage->order_by)
        storage->order_by = storage->primary_key;
    if (!storage->order_by)
        storage->order_by = node_call(context->arena, STR("tuple"), NULL, 0);

    SettingChanges settings = { 0 };
    bool has_granularity = false;
    FOR_EACH (setting, storage->settings) {
        has_granularity |= str_is(setting->name, "index_granularity");
        LIST_ADD(context->arena, &settings, *setting);
    }
    if (!has_granularity)
        LIST_ADD(context->arena, &settings,
                 (SettingChange){ STR("index_granularity"), STR(DEFAULT_INDEX_GRANULARITY) });
    storage->settings = settings;
}

static const Node *default_engine(Context *context)
{
    Str name = str_copy(context->arena, str_of(context->settings->default_table_engine));
    if (str_is(name, "None"))
        fail(ENGINE_REQUIRED, "The table needs an ENGINE, since default_table_engine is None");
    return node_call(context->arena, name, NULL, 0);
}

static void complete_storage(Context *context, EngineClauses *storage)
{
    Engine engine = engine_find(context, storage->engine);
    if (engine_is_merge_tree(engine))
        complete_merge_tree(context, storage);
    if (engine == ENGINE_DISTRIBUTED)
        distributed_complete(context, storage);
    else if (engine_is_indirect(engine) || engine == ENGINE_FILE)
        storage->engine = indirect_fix_arguments(context, storage->engine);
}

/* The copy could read and write whatever the model's own credentials reach. */
static void need_rights_to_copy(Context *context, const Node *engine, TableName model)
{
    if (!engine || !secrets_are_in(node_sql(context->arena, engine)))
        return;
    access_need(context, PRIVILEGE_SELECT, model);
    access_need(context, PRIVILEGE_INSERT, model);
}

/* AS other: its columns, and whatever of its storage is not given and suits the engine. */
static void take_from_table(Context *context, Create *create)
{
    const Table *other = lookup_table(context, create->as_table, WITHOUT_PARTS);
    if (other->engine == ENGINE_DICTIONARY)
        fail(INCORRECT_QUERY, "`%.*s` is a dictionary, so a table cannot be AS it", STR_ARG(create->as_table.name));
    const Create *model = &definition_read(context, other)->create;
    EngineClauses *storage = &create->storage;
    if (!create->columns.count) {
        create->columns = model->columns;
        create->constraints = model->constraints;
    }
    if (!storage->engine)
        need_rights_to_copy(context, model->as_function ? model->as_function : model->storage.engine,
                            lookup_existing(context, create->as_table));
    if (!storage->engine && model->as_function) {
        create->as_function = model->as_function;
        return;
    }
    if (!storage->engine && !model->storage.engine)
        fail(INCORRECT_QUERY, "`%.*s` is a view, so a table AS it needs an ENGINE", STR_ARG(create->as_table.name));
    if (!storage->engine) {
        storage->engine = replicated_engine_for_copy(context->arena, model->storage.engine);
        if (!storage->settings.count)
            storage->settings = model->storage.settings;
        if (!create->comment.size)
            create->comment = model->comment;
        if (!storage->ttl.count)
            storage->ttl = model->storage.ttl;
    }
    Engine engine = engine_find(context, storage->engine);
    if (engine == ENGINE_BUFFER && create->columns.items == model->columns.items)
        create->constraints.count = 0;
    if (engine == ENGINE_KEY_VALUE && !storage->primary_key)
        storage->primary_key = model->storage.primary_key;
    if (!engine_is_merge_tree(engine)) {
        FOR_EACH (column, create->columns)
            column->ttl = NULL;
        return;
    }
    if (create->columns.items == model->columns.items) {
        create->indexes = model->indexes;
        create->projections = model->projections;
    }
    if (!storage->sample_by)
        storage->sample_by = model->storage.sample_by;
    if (!storage->partition_by)
        storage->partition_by = model->storage.partition_by;
    if (!storage->order_by && !storage->primary_key) {
        storage->order_by = model->storage.order_by;
        storage->primary_key = model->storage.primary_key;
    }
}

/* Dropping or replacing the function would change what the table's stored rows mean. */
static void refuse_sql_function(void *data, const Node *node)
{
    Context *context = data;
    if (node->kind == NODE_CALL && !function_find(node->name) && lookup_function(context, context->arena, node->name))
        fail(NOT_IMPLEMENTED, "A table's definition cannot call the SQL function `%s`", node->name.data);
}

Statement *definition_read(Context *context, const Table *table)
{
    return (Statement *)parse_statement(context->shared, table->stored.definition);
}

Str definition_text(Context *context, const Statement *definition)
{
    Buffer text = { context->shared };
    print_create(&text, definition, PRINT_ONE_LINE);
    return buffer_finish(&text);
}

static void check_clauses(const Table *table)
{
    const EngineClauses *storage = &table->definition->create.storage;
    bool is_key_value = table->engine == ENGINE_KEY_VALUE;
    bool has_clauses = storage->order_by || (storage->primary_key && !is_key_value) || storage->partition_by ||
                       storage->sample_by || storage->ttl.count;
    FOR_EACH (field, table->declared)
        has_clauses |= table->columns[field->id].definition->ttl != NULL;
    if (!engine_is_merge_tree(table->engine) && has_clauses)
        fail(BAD_ARGUMENTS, "The engine %s takes no ORDER BY, %sPARTITION BY, SAMPLE BY or TTL",
             engine_name(table->engine), is_key_value ? "" : "PRIMARY KEY, ");
    if (!engine_takes_settings(table->engine) && storage->settings.count)
        fail(NOT_IMPLEMENTED, "Settings of the engine %s are not supported", engine_name(table->engine));
    sampling_check(table);
}

static void check_engine_arguments(Context *context, const Table *table)
{
    const Node *engine = table->definition->create.storage.engine;
    if (table->engine == ENGINE_FILE || table->engine == ENGINE_FILE_AT_PATH) {
        if (!engine->arguments.count)
            fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "File takes a format, and then perhaps a path");
        FOR_EACH (argument, engine->arguments)
            if (!node_is_literal(*argument, LITERAL_STRING))
                fail(BAD_ARGUMENTS, "File takes a format, and then perhaps a path");
        format_find(context, engine->arguments.items[0]->literal.string);
        if (table->engine == ENGINE_FILE_AT_PATH)
            access_need(context, PRIVILEGE_READ_ON_FILE, EVERYTHING);
    } else if (table->engine == ENGINE_KAFKA) {
        kafka_check_table(context, table);
    } else if (table->engine == ENGINE_POSTGRESQL) {
        postgres_target(context, engine, CALLED_BY_USER);
    } else if (table->engine == ENGINE_URL || table->engine == ENGINE_S3) {
        store_arguments(context, engine, false, CALLED_BY_USER);
    } else if (table->engine == ENGINE_DISTRIBUTED) {
        distributed_check(context, table);
    } else if (table->engine == ENGINE_BUFFER) {
        indirect_check_buffer(context, table);
    } else if (table->engine == ENGINE_MERGE) {
        indirect_check_merge(context, engine);
    } else if (table->engine == ENGINE_OF_DICTIONARY || table->engine == ENGINE_RANDOM) {
        indirect_rows(context, table, &(TableSource){ 0 });
    } else if (table->engine == ENGINE_DICTIONARY) {
        dictionary_check(context, table);
    }
}

typedef struct {
    Context *context;
    const CatalogTable *stored;
} Unattended;

static void resolve_for_merges(void *data)
{
    const Unattended *unattended = data;
    expiry_check(unattended->context, table_resolve(unattended->context, unattended->stored));
}

static void resolve_without_rights(void *data)
{
    access_run_with(((Unattended *)data)->context, NULL, resolve_for_merges, data);
}

/* Merges run for no user, so they may read nothing but their own table. */
static void check_unattended(Context *context, const CatalogTable *stored)
{
    Error error;
    if (guard(resolve_without_rights, &(Unattended){ context, stored }, &error))
        return;
    if (error.code == ACCESS_DENIED)
        fail(NOT_IMPLEMENTED, "A key, index, projection or TTL cannot read another table, a dictionary or a file");
    fail_with(&error);
}

const Table *definition_check(Context *context, const CatalogTable *stored)
{
    const Table *table = table_resolve(context, stored);
    if (table->engine == ENGINE_VIEW)
        return table;
    if (!table->fields.count)
        fail(EMPTY_LIST_OF_COLUMNS_PASSED, "A table needs a column that is stored");
    check_clauses(table);
    check_engine_arguments(context, table);
    if (engine_is_merge_tree(table->engine))
        placement_check(table);
    walk_create(&(Visitor){ refuse_sql_function, .data = context }, &table->definition->create);
    defaults_check(context, table);
    checks_validate(context, table);
    refuse_lookups_in_ttl(table);
    check_unattended(context, stored);
    folding_create(context, context->arena, table, NULL);
    return table;
}

/* The name is the catalog's to keep, so that renaming a table leaves its definition alone. */
static Statement table_definition(Context *context, const Create *create, Fields selected)
{
    Create written = *create;
    if (written.as_table.name.size)
        take_from_table(context, &written);
    if (written.as_function && written.storage.engine)
        fail(INCORRECT_QUERY, "A table is either AS a table function or has an ENGINE");
    if (written.as_function)
        written.as_function = indirect_fix_arguments(context, written.as_function);
    else if (!written.storage.engine)
        written.storage.engine = default_engine(context);
    Engine engine = written.as_function ? ENGINE_OF_FUNCTION : engine_find(context, written.storage.engine);
    if (engine == ENGINE_OF_FUNCTION || (!written.columns.count && !selected.count && engine_is_indirect(engine)))
        selected = indirect_infer_fields(context, engine, &written);
    if (!written.columns.count)
        written.columns = columns_of_fields(context, selected);
    if (!written.columns.count)
        fail(INCORRECT_QUERY, "CREATE TABLE needs a list of columns, AS another table, or AS SELECT");

    Statement definition = { .kind = STATEMENT_CREATE_TABLE, .target.name = STR("_") };
    definition.create = (Create){ .columns = definition_complete_columns(context, written.columns, (Fields){ 0 }),
                                  .indexes = written.indexes,
                                  .constraints = written.constraints,
                                  .projections = written.projections,
                                  .storage = written.storage,
                                  .as_function = written.as_function,
                                  .comment = written.comment };
    for (u32 i = 0; i < definition.create.columns.count; i++)
        if (!definition.create.columns.items[i].id)
            definition.create.columns.items[i].id = i + 1;
    if (!written.as_function)
        complete_storage(context, &definition.create.storage);
    return definition;
}

Str definition_write(Context *context, const Create *create, Fields selected)
{
    Statement definition = table_definition(context, create, selected);
    return definition_text(context, &definition);
}

static void note_parameter(void *data, const Node *node)
{
    *(bool *)data |= node->kind == NODE_PARAMETER;
}

static void qualify_table(void *data, const TableSource *source, bool is_named_query)
{
    if (source->table.name.size && !is_named_query)
        ((TableSource *)source)->table = lookup_qualify(data, source->table);
}

const Select *definition_select(Context *context, const Select *select, bool qualifies)
{
    /* Parsing gives a tree of its own, which can be changed in place. */
    Buffer text = { context->arena };
    print_select(&text, select, PRINT_ONE_LINE);
    select = parse_statement(context->shared, buffer_finish(&text))->select;
    if (qualifies)
        walk_select(&(Visitor){ dictionary_qualify_call, qualify_table, context }, select);
    return select;
}

ColumnDefinitions definition_view_columns(Context *context, Fields fields)
{
    ColumnDefinitions columns = { 0 };
    FOR_EACH (field, fields) {
        const TypeNode *type = parse_type(context->arena, str_of(type_name(context->arena, field->type)));
        LIST_ADD(context->arena, &columns, (ColumnDefinition){ field->name, type });
    }
    return columns;
}

Str definition_write_view(Context *context, const Statement *statement)
{
    const Create *create = &statement->create;
    const Select *select = definition_select(context, statement->select, !statement->temporary);
    bool has_parameters = false;
    walk_select(&(Visitor){ note_parameter, .data = &has_parameters }, select);
    if (has_parameters && create->materialized)
        fail(QUERY_IS_NOT_SUPPORTED_IN_MATERIALIZED_VIEW, "A materialized view cannot have query parameters");
    Fields fields = has_parameters ? (Fields){ 0 } : analyze_view(context, select, (Str){ 0 })->fields;

    Statement definition = { .target.name = STR("_"), .create.comment = create->comment };
    if (create->materialized && !create->to.name.size) {
        definition = table_definition(context, create, fields);
    } else {
        if (create->storage.engine)
            fail(SYNTAX_ERROR, "A materialized view has either TO or an ENGINE");
        ColumnDefinitions columns = create->columns.count ? create->columns : definition_view_columns(context, fields);
        FOR_EACH (column, columns)
            if (!column->type || column->default_kind)
                fail(NOT_IMPLEMENTED, "A view's column with a default or without a type is not supported");
        FOR_EACH (column, columns)
            type_check_enabled(context, type_resolve(context->arena, column->type));
        if (columns.count)
            check_names_differ(context, columns);
        definition.create.columns = columns;
        definition.create.to = create->materialized ? lookup_qualify(context, create->to) : (TableName){ 0 };
    }
    definition.kind = STATEMENT_CREATE_VIEW;
    definition.create.materialized = create->materialized;
    definition.create.refresh = create->refresh;
    definition.select = select;
    access_settle_definer(context, &definition.create, create);
    return definition_text(context, &definition);
}

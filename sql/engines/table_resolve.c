/* Turns a table's stored definition into a Table, and checks it on the way. */
#include "sql/analysis/analyze.h"
#include "sql/engines/derived/derived.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/keyed/join_table.h"
#include "sql/engines/keyed/key_value.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/engines/replicated/definition.h"
#include "sql/engines/table.h"
#include "sql/engines/words.h"
#include "sql/functions/function.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

static Str nodes_text(Arena *arena, Nodes nodes)
{
    Buffer text = { arena };
    print_nodes(&text, nodes);
    return buffer_finish(&text);
}

Str table_column_codec_text(Arena *arena, const TableColumn *column)
{
    return nodes_text(arena, column->definition->codecs);
}

static bool any_node(const Node *node, bool test(const Node *))
{
    for (u32 i = 0; i < node->arguments.count; i++)
        if (any_node(node->arguments.items[i], test))
            return true;
    return test(node);
}

static bool needs_more_than_the_table(const Node *node)
{
    return node->kind == NODE_SUBQUERY || node->kind == NODE_PARAMETER;
}

Context context_for_stored(const Context *context, const Node *node, const char *thing)
{
    if (any_node(node, needs_more_than_the_table))
        fail(BAD_ARGUMENTS, "%s cannot hold a subquery or a query parameter", thing);
    Context strict = *context;
    strict.stored_thing = thing;
    return strict;
}

static bool is_in_parts(const ColumnDefinition *definition)
{
    return definition->default_kind != DEFAULT_ALIAS && definition->default_kind != DEFAULT_EPHEMERAL;
}

/* Takes what only the catalog knows out of the definitions. */
static void resolve_columns(Context *context, Table *table, ColumnDefinitions definitions)
{
    Arena *shared = context->shared;
    Field *fields = ARENA_ARRAY(shared, Field, definitions.count);
    table->columns = ARENA_ARRAY(shared, TableColumn, definitions.count);
    table->declared = (Fields){ fields, definitions.count };
    table->fields = (Fields){ fields };
    FOR_EACH (definition, definitions)
        table->fields.count += is_in_parts(definition);
    u32 next_stored = 0;
    u32 next_other = table->fields.count;
    FOR_EACH (definition, definitions) {
        if (definition->default_value && any_node(definition->default_value, needs_more_than_the_table))
            fail(BAD_ARGUMENTS, "The DEFAULT of column `%.*s` cannot hold a subquery or a query parameter",
                 STR_ARG(definition->name));
        u32 position = is_in_parts(definition) ? next_stored++ : next_other++;
        fields[position] = (Field){ position, definition->name, type_resolve(shared, definition->type) };
        table->columns[position] =
            (TableColumn){ definition->id, column_codec_resolve(definition->codecs), definition, definition->missing };
        definition->id = 0;
        definition->missing = (Str){ 0 };
        LIST_ADD(shared, &table->order, position);
    }
}

Nodes table_key_nodes(const Node *const *clause)
{
    if (*clause && node_is_call(*clause, "tuple"))
        return (*clause)->arguments;
    return (Nodes){ (const Node **)clause, *clause != NULL };
}

static bool holds_nullable(const Type *type)
{
    for (u32 i = 0; i < type->child_count; i++)
        if (holds_nullable(type->children[i]))
            return true;
    return type->nullable;
}

static TableKey resolve_key(Context *context, const Table *table, const char *role, Nodes nodes)
{
    TableKey key = { .names = ARENA_ARRAY(context->shared, Str, nodes.count) };
    key.text = nodes_text(context->shared, nodes);
    for (u32 i = 0; i < nodes.count; i++) {
        Str text = key.names[i] = node_sql(context->shared, nodes.items[i]);
        const char *thing = str_format(context->arena, "%.*s in the %s key", STR_ARG(text), role).data;
        Context strict = context_for_stored(context, nodes.items[i], thing);
        const Expr *expr = analyze_expression(&strict, nodes.items[i], table->fields);
        if (expr->kind == EXPR_CONSTANT)
            fail(ILLEGAL_COLUMN, "The %s key cannot hold the constant %.*s", role, STR_ARG(text));
        if (type_holds_open(expr->type))
            fail(DATA_TYPE_CANNOT_BE_USED_IN_KEY, "%.*s in the %s key is Dynamic or JSON. Use a typed path or a cast",
                 STR_ARG(text), role);
        if (type_holds_qbit(expr->type))
            fail(DATA_TYPE_CANNOT_BE_USED_IN_KEY, "%.*s in the %s key is a QBit", STR_ARG(text), role);
        if (holds_nullable(expr->type) && !table->settings.allow_nullable_key)
            fail(ILLEGAL_COLUMN, "%.*s in the %s key is Nullable. To allow that, add SETTINGS allow_nullable_key = 1",
                 STR_ARG(text), role);
        FOR_EACH (earlier, key.exprs)
            if (expr_equal(*earlier, expr) && !table->settings.allow_repeated_keys)
                fail(BAD_ARGUMENTS, "The %s key holds %.*s twice", role, STR_ARG(text));
        LIST_ADD(context->shared, &key.exprs, expr);
    }
    return key;
}

static void check_keys(const Table *table)
{
    Exprs primary = table->primary_key.exprs, sorting = table->sorting_key.exprs;
    for (u32 i = 0; i < primary.count; i++)
        if (i >= sorting.count || !expr_equal(primary.items[i], sorting.items[i]))
            fail(BAD_ARGUMENTS, "The primary key (%.*s) must be a prefix of the sorting key (%.*s)",
                 STR_ARG(table->primary_key.text), STR_ARG(table->sorting_key.text));
    for (u32 i = 0; i < table->partition_key.exprs.count; i++)
        if (type_is_float(table->partition_key.exprs.items[i]->type) && !table->settings.allow_float_partitions)
            fail(BAD_ARGUMENTS,
                 "%.*s in the partition key is a float, which needs allow_floating_point_partition_key = 1",
                 STR_ARG(table->partition_key.names[i]));
}

static u32 named_column(const Table *table, const Node *argument)
{
    const char *engine = engine_name(table->engine);
    if (argument->kind != NODE_NAME)
        fail(BAD_ARGUMENTS, "The arguments of %s are names of columns", engine);
    u32 position = table_find_column(table, argument->parts.items[0]);
    if (position >= table->fields.count)
        fail(NO_SUCH_COLUMN_IN_TABLE, "%s names the column `%s`, which the table does not store", engine,
             argument->parts.items[0].data);
    return position;
}

static bool suits_version(const Type *type)
{
    return type_is_integer(type) || type_is_date(type) || type_is_datetime(type);
}

static bool suits_sign(const Type *type)
{
    return type->id == TYPE_INT8;
}

static bool suits_flag(const Type *type)
{
    return type->id == TYPE_UINT8 || type->id == TYPE_BOOL;
}

static u32 role_column(const Table *table, Nodes arguments, u32 index, bool suits(const Type *), const char *wanted)
{
    if (index >= arguments.count)
        return NO_COLUMN;
    const Field *field = &table->fields.items[named_column(table, arguments.items[index])];
    if (!suits(field->type) || field->type->nullable)
        fail(BAD_TYPE_OF_FIELD, "%s needs the column `%s` to be %s", engine_name(table->engine), field->name.data,
             wanted);
    return field->id;
}

/* A Nested column stands for its arrays. */
static void list_column(Context *context, Table *table, const Node *argument)
{
    u32 before = table->roles.listed.count;
    FOR_EACH (field, table->fields)
        if (node_is_word(argument) && str_equal(table_nested_name(field), argument->parts.items[0]))
            LIST_ADD(context->shared, &table->roles.listed, field->id);
    if (table->roles.listed.count == before)
        LIST_ADD(context->shared, &table->roles.listed, named_column(table, argument));
}

static void resolve_roles(Context *context, Table *table, Nodes arguments)
{
    Engine engine = table->engine;
    bool collapses = engine == ENGINE_COLLAPSING || engine == ENGINE_VERSIONED_COLLAPSING;
    if (arguments.count > engine_most_arguments(engine) ||
        (collapses && arguments.count < engine_most_arguments(engine)))
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The engine %s takes %s%u arguments", engine_name(engine),
             collapses ? "" : "at most ", engine_most_arguments(engine));
    EngineColumns *roles = &table->roles;
    if (collapses || engine == ENGINE_REPLACING)
        roles->version = role_column(table, arguments, collapses, suits_version, "an integer, a date or a time");
    if (collapses)
        roles->sign = role_column(table, arguments, 0, suits_sign, "Int8");
    if (engine == ENGINE_REPLACING)
        roles->is_deleted = role_column(table, arguments, 1, suits_flag, "UInt8");
    if (roles->version != NO_COLUMN && (roles->version == roles->sign || roles->version == roles->is_deleted))
        fail(BAD_ARGUMENTS, "The arguments of %s must be different columns", engine_name(engine));
    if ((engine == ENGINE_SUMMING || engine == ENGINE_COALESCING) && arguments.count) {
        Nodes listed = table_key_nodes(arguments.items);
        FOR_EACH (argument, listed)
            list_column(context, table, *argument);
    }
}

/* VersionedCollapsingMergeTree sorts by the version last. */
static Nodes sorting_nodes(Context *context, const Table *table, Nodes written)
{
    if (table->engine != ENGINE_VERSIONED_COLLAPSING)
        return written;
    Str version = table->fields.items[table->roles.version].name;
    FOR_EACH (node, written)
        if (node_is_word(*node) && str_equal((*node)->parts.items[0], version))
            return written;
    Nodes nodes = { written.items, written.count };
    LIST_ADD(context->shared, &nodes, node_word(context->shared, version));
    return nodes;
}

static void resolve_storage(Context *context, Table *table, const EngineClauses *storage)
{
    table->engine = engine_find(context, storage->engine);
    bool is_keyed = table->engine == ENGINE_JOIN || table->engine == ENGINE_SET;
    SettingChanges of_parts = table->engine == ENGINE_KAFKA ? (SettingChanges){ 0 } : storage->settings;
    table->settings = table->engine == ENGINE_KEY_VALUE ? key_value_settings_resolve(of_parts)
                      : is_keyed                        ? keyed_settings_resolve(of_parts)
                                                        : table_settings_resolve(of_parts);
    if (engine_is_replicated(storage->engine))
        table->settings.deduplication_window = table->settings.replicated_window;
    resolve_roles(context, table, replicated_other_arguments(storage->engine));

    /* Stored rows are ordered by their keys, so those must mean the same in every session. */
    Context neutral = *context;
    neutral.settings = &default_settings;
    Nodes order_by = table->engine == ENGINE_JOIN        ? join_table_key(table, storage->engine->arguments)
                     : table->engine == ENGINE_KEY_VALUE ? key_value_key(storage)
                                                         : table_key_nodes(&storage->order_by);
    Nodes sorting = sorting_nodes(context, table, order_by);
    table->sorting_key = table->primary_key = resolve_key(&neutral, table, "sorting", sorting);
    if (storage->primary_key || sorting.count != order_by.count)
        table->primary_key = resolve_key(&neutral, table, "primary",
                                         storage->primary_key ? table_key_nodes(&storage->primary_key) : order_by);
    table->partition_key = resolve_key(&neutral, table, "partition", table_key_nodes(&storage->partition_by));
    table->sampling_key = resolve_key(&neutral, table, "sampling", table_key_nodes(&storage->sample_by));
    check_keys(table);
    derived_resolve(&neutral, table);
    FOR_EACH (position, table->roles.listed)
        if (table_column_is_key(context, table, *position))
            fail(BAD_ARGUMENTS, "%s cannot fold the column `%s`, which is in a key", engine_name(table->engine),
                 table->fields.items[*position].name.data);
}

/* Its parts are not merged, so what a process has read of them stays good until the next load. */
static void resolve_dictionary(Context *context, Table *table)
{
    Nodes key = { 0 };
    resolve_columns(context, table, dictionary_columns(context, &table->definition->create, &key));
    table->engine = ENGINE_DICTIONARY;
    table->settings = keyed_settings_resolve((SettingChanges){ 0 });
    table->settings.largest_merged_bytes = 0;
    table->settings.is_transient = true;
    table->sorting_key = table->primary_key = resolve_key(context, table, "primary", key);
}

const Table *table_resolve(Context *context, const CatalogTable *stored)
{
    if (!stored->definition.size)
        fail(CHECKSUM_DOESNT_MATCH, "The catalog's definition of table %.*s.%.*s is damaged", STR_ARG(stored->database),
             STR_ARG(stored->name));
    Statement *definition = (Statement *)parse_statement(context->shared, stored->definition);
    definition->temporary = database_is_temporary(stored->database);
    definition->target = (TableName){ definition->temporary ? STR("") : stored->database, stored->name };
    Table *table = ARENA_NEW(context->shared, Table, *stored, ENGINE_VIEW, { NO_COLUMN, NO_COLUMN, NO_COLUMN },
                             .definition = definition);
    if (definition->create.dictionary) {
        resolve_dictionary(context, table);
        return table;
    }
    resolve_columns(context, table, definition->create.columns);
    if (definition->create.as_function)
        table->engine = ENGINE_OF_FUNCTION;
    if (definition->create.storage.engine)
        resolve_storage(context, table, &definition->create.storage);
    return table;
}

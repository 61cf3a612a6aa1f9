#include "sql/cluster/distributed.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/cluster/remote.h"
#include "sql/engines/words.h"
#include "sql/syntax/parser.h"

typedef struct {
    Str name;
    const Type *type;
    Str default_kind, default_text;
} Described;

typedef LIST(Described) Description;

typedef struct {
    Context *context;
    const ShardDestination *destination;
    const Shard *shard;
    Str answer;
} Describing;

static void ask_shard(void *argument)
{
    Describing *describing = argument;
    Context *context = describing->context;
    Str text = str_format(context->arena, "DESCRIBE TABLE %s FORMAT RowBinary",
                          destination_source(context, describing->destination).data);
    Settings settings = *context->settings;
    settings_drop_table_filters(&settings);
    describing->answer =
        inquiry_ask(context, &describing->destination->passport, destination_replicas(context, describing->shard),
                    &(Question){ text, .settings = question_settings(context, &settings) });
}

/* By the first shard that can be reached. */
static Description describe(Context *context, const ShardDestination *destination)
{
    Describing describing = { context, destination, destination->shards.items };
    for (Error error; !guard(ask_shard, &describing, &error);)
        if (error.code != ALL_CONNECTION_TRIES_FAILED ||
            ++describing.shard == destination->shards.items + destination->shards.count)
            fail_with(&error);
    Description columns = { 0 };
    for (Cursor cursor = cursor_over(describing.answer, CANNOT_READ_ALL_DATA, "A shard's answer");
         cursor_left(&cursor);) {
        Str cells[7];
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            cells[i] = str_copy(context->shared, cursor_sized(&cursor));
        LIST_ADD(context->arena, &columns,
                 (Described){ cells[0], type_parse(context->shared, cells[1]), cells[2], cells[3] });
    }
    return columns;
}

static bool is_computed(const Described *column)
{
    return str_is(column->default_kind, "MATERIALIZED") || str_is(column->default_kind, "ALIAS");
}

static void add_fields(Context *context, Fields *fields, Description columns, bool computed)
{
    FOR_EACH (column, columns)
        if (is_computed(column) == computed && !str_is(column->default_kind, "EPHEMERAL"))
            LIST_ADD(context->shared, fields, (Field){ fields->count, column->name, column->type });
}

const ShardDestination *distributed_destination(Context *context, const Table *table)
{
    const Create *create = &table->definition->create;
    return create->as_function ? destination_of_function(context, create->as_function)
                               : destination_of_engine(context, create->storage.engine);
}

TableRows distributed_rows(Context *context, const Table *table, const TableSource *source)
{
    return remote_rows(context, distributed_destination(context, table), table->fields, 0, source);
}

void distributed_complete(Context *context, EngineClauses *storage)
{
    storage->engine = destination_fix_engine(context, storage->engine);
    SettingChanges others = { 0 };
    FOR_EACH (setting, storage->settings) {
        Str name = setting->name;
        if (!str_starts_with(name, STR("background_insert_")) && !str_starts_with(name, STR("monitor_")) &&
            !word_is_among(name, "fsync_after_insert fsync_directories bytes_to_throw_insert bytes_to_delay_insert "
                                 "max_delay_to_insert flush_on_detach"))
            LIST_ADD(context->arena, &others, *setting);
    }
    storage->settings = others;
}

const Table *distributed_if_remote(Context *context, const Table *table)
{
    const Node *call = table->definition->create.as_function;
    if (!call || !is_destination_function(call->name))
        return table;
    Table *copy = arena_copy(context->shared, table, sizeof *table);
    copy->engine = ENGINE_DISTRIBUTED;
    return copy;
}

Fields distributed_infer_fields(Context *context, const Node *engine)
{
    access_need(context, PRIVILEGE_REMOTE, EVERYTHING);
    Fields fields = { 0 };
    add_fields(context, &fields, describe(context, destination_of_engine(context, engine)), false);
    return fields;
}

void distributed_check(Context *context, const Table *table)
{
    access_need(context, PRIVILEGE_REMOTE, EVERYTHING);
    destination_key(context, distributed_destination(context, table), table->fields);
}

TableRows remote_function(Context *context, const Node *call, const TableSource *source)
{
    const ShardDestination *destination = destination_of_function(context, call);
    Description columns = describe(context, destination);
    Fields fields = { 0 };
    add_fields(context, &fields, columns, false);
    u32 visible_count = fields.count;
    add_fields(context, &fields, columns, true);
    return remote_rows(context, destination, fields, fields.count - visible_count, source);
}

typedef struct {
    Context *context;
    Fields fields;
    Str text;
    ColumnDefinition *definition;
} DefaultReading;

static void read_default(void *argument)
{
    DefaultReading *reading = argument;
    const Node *value = parse_expression(reading->context->shared, reading->text);
    analyze_expression(reading->context, value, reading->fields);
    reading->definition->default_kind = DEFAULT_PLAIN;
    reading->definition->default_value = value;
}

const Table *remote_table(Context *context, const Node *call)
{
    Description columns = describe(context, destination_of_function(context, call));
    Table *table = ARENA_NEW(context->shared, Table, { NEW_TABLE, .name = call->name }, ENGINE_DISTRIBUTED,
                             { NO_COLUMN, NO_COLUMN, NO_COLUMN },
                             .definition = ARENA_NEW(context->shared, Statement, .create.as_function = call));
    add_fields(context, &table->fields, columns, false);
    table->declared = table->fields;
    table->columns = ARENA_ZEROED(context->shared, TableColumn, table->fields.count);
    FOR_EACH (column, columns) {
        u32 position = table_find_column(table, column->name);
        if (position == NO_COLUMN)
            continue;
        ColumnDefinition *definition = ARENA_NEW(context->shared, ColumnDefinition, column->name);
        /* One that means nothing on this host is left to the other, for a column that the INSERT does not name. */
        if (column->default_text.size)
            guard(read_default, &(DefaultReading){ context, table->fields, column->default_text, definition },
                  &(Error){ 0 });
        table->columns[position].definition = definition;
        LIST_ADD(context->shared, &table->order, position);
    }
    return table;
}

#include "sql/cluster/remote.h"

#include <ctype.h>

#include "sql/analysis/derived.h"
#include "sql/syntax/print.h"

#define LONGEST_HINT 24

Str remote_new_name(Context *context, Str hint)
{
    size_t size = 0;
    while (size < MIN(hint.size, LONGEST_HINT) &&
           (isalpha((u8)hint.data[size]) || hint.data[size] == '_' || (size && isdigit((u8)hint.data[size]))))
        size++;
    return str_format(context->shared, "%.*s_%u", (int)size, size ? hint.data : "", rel_new_column(context));
}

/* The cast is nothing where a shard's column has the same type, and otherwise keeps its states from being misread. */
static Str column_sql(Context *context, const Field *field)
{
    Buffer text = { context->shared };
    buffer_add_text(&text, "CAST(_t.");
    buffer_add_quoted(&text, field->name, '`');
    buffer_add_text(&text, ", ");
    buffer_add_quoted(&text, str_of(type_name(context->arena, field->type)), '\'');
    buffer_add_byte(&text, ')');
    return buffer_finish(&text);
}

static Str from_clause(Context *context, TableSource source)
{
    const Node *one = node_natural(context->arena, 1);
    source.alias = STR("_t");
    Buffer text = { context->shared };
    print_select(&text, &(Select){ .columns = { &one, 1 }, .from = &source }, PRINT_ONE_LINE);
    Str select = buffer_finish(&text);
    return str_of(strstr(select.data, "FROM"));
}

static void add_column(Context *context, Remote *remote, Str name, const Type *type, Str sql)
{
    Fields *fields = &remote->relation.fields;
    Field field = { fields->count, name, type };
    LIST_ADD(context->shared, &remote->columns,
             (RemoteColumn){ sql.size ? sql : column_sql(context, &field), false, field.id });
    LIST_ADD(context->shared, fields, field);
}

static Remote *remote_new(Context *context, TableSource named, Fields fields, u32 hidden_count,
                          const TableSource *source)
{
    named.final = source->final;
    named.sample = source->sample;
    named.sample_offset = source->sample_offset;
    Remote *remote = ARENA_NEW(context->shared, Remote, { .hidden_count = hidden_count, .scan = remote_source },
                               .from = from_clause(context, named));
    FOR_EACH (field, fields)
        add_column(context, remote, field->name, field->type, STR(""));
    remote->table_fields = (Fields){ remote->relation.fields.items, fields.count };
    return remote;
}

static void add_virtual(Context *context, Remote *remote, const char *name, const Type *type, Str sql)
{
    FOR_EACH (field, remote->table_fields)
        if (str_is(field->name, name))
            return;
    add_column(context, remote, str_of(name), type, sql);
    remote->relation.hidden_count++;
}

static void add_virtual_name(Context *context, Remote *remote, const char *name, Str value)
{
    Buffer text = { context->shared };
    if (value.size) {
        buffer_add_text(&text, "toLowCardinality(");
        buffer_add_quoted(&text, value, '\'');
        buffer_add_byte(&text, ')');
    }
    add_virtual(context, remote, name, type_with_flags(context->shared, type_of(TYPE_STRING), false, true),
                buffer_finish(&text));
}

TableRows remote_rows(Context *context, const ShardDestination *destination, Fields fields, u32 hidden_count,
                      const TableSource *source)
{
    Remote *remote =
        remote_new(context, (TableSource){ destination->table, destination->function }, fields, hidden_count, source);
    remote->relation.name = str_format(context->shared, "shards of %.*s", STR_ARG(destination->title));
    remote->destination = destination;
    remote->takes_filters = table_filters_apply(context);
    remote->sharding_key = destination_key(context, destination, remote->table_fields);
    remote->from = str_format(context->shared, "%s" SHARE_MARK, remote->from.data);
    remote->last_clause = UP_TO_END;
    for (u32 i = 0; i < destination->shards.count; i++) {
        LIST_ADD(context->shared, &remote->asked, i);
        remote->may_share |= destination->shards.items[i].replicas.count > 1 && !destination->function &&
                             context->settings->max_parallel_replicas > 1;
    }
    add_virtual(context, remote, "_shard_num", type_of(TYPE_UINT32), STR("toUInt32(" SHARD_NUMBER_MARK ")"));
    if (!destination->function) {
        add_virtual_name(context, remote, "_table", destination->table.name);
        add_virtual_name(context, remote, "_database", destination->table.database);
        add_virtual_name(context, remote, "_part", STR(""));
        add_virtual_name(context, remote, "_partition_id", STR(""));
    }
    return (TableRows){ rel_scan(context, &remote->relation), remote->relation.hidden_count };
}

TableRows remote_own_rows(Context *context, TableName name, TableRows model, const TableSource *source)
{
    Remote *remote = remote_new(context, (TableSource){ name }, model.rows->fields, model.hidden_count, source);
    remote->relation.name = name.name;
    model.rows = rel_scan(context, &remote->relation);
    return model;
}

const Remote *remote_of(const Rel *rel)
{
    return rel->kind == REL_SCAN && rel->relation->scan == remote_source ? (const Remote *)rel->relation : NULL;
}

const Remote *remote_beneath(const Rel *rel)
{
    while (rel->kind == REL_PROJECT || rel->kind == REL_FILTER)
        rel = rel->inputs.items[0];
    return remote_of(rel);
}

bool plan_has_remote(const Rel *plan, bool only_own)
{
    bool has = remote_of(plan) && !(only_own && remote_of(plan)->destination);
    FOR_EACH (input, plan->inputs)
        has = has || plan_has_remote(*input, only_own);
    return has;
}

bool remote_is_whole(const Remote *remote)
{
    return !remote->destination || (remote->asked.count == 1 && !remote->may_share);
}

Remote *remote_copy(Context *context, const Rel *scan)
{
    Remote *copy = arena_copy(context->shared, remote_of(scan), sizeof *copy);
    copy->relation.fields = (Fields){ scan->fields.items, scan->fields.count };
    copy->columns = (RemoteColumns){ 0 };
    FOR_EACH (column, scan->scanned)
        LIST_ADD(context->shared, &copy->columns, remote_of(scan)->columns.items[column->position]);
    copy->tables.capacity = 0;
    return copy;
}

static bool repeats_name(const Remote *remote, const RemoteColumn *column)
{
    for (const RemoteColumn *earlier = remote->columns.items; column->is_name && earlier < column; earlier++)
        if (str_equal(earlier->sql, column->sql))
            return true;
    return false;
}

void remote_nest(Context *context, Remote *remote)
{
    Buffer text = { context->shared };
    buffer_add_text(&text, "FROM (SELECT ");
    size_t bare_size = text.size;
    for (u32 i = 0; i < remote->columns.count; i++) {
        RemoteColumn *column = &remote->columns.items[i];
        if (repeats_name(remote, column))
            continue;
        buffer_add_text(&text, text.size > bare_size ? ", " : "");
        buffer_add_str(&text, column->sql);
        if (column->is_name)
            continue;
        *column =
            (RemoteColumn){ remote_new_name(context, remote->relation.fields.items[i].name), true, column->origin };
        buffer_printf(&text, " AS %s", column->sql.data);
    }
    if (!remote->columns.count)
        buffer_printf(&text, "1 AS %s", remote_new_name(context, STR("one")).data);
    buffer_printf(&text, " %s)", remote->from.data);
    remote->from = buffer_finish(&text);
    remote->last_clause = UP_TO_FROM;
}

void remote_open(Context *context, Remote *remote, LastClause last)
{
    bool is_open = remote->last_clause <= last;
    FOR_EACH (column, remote->columns)
        is_open &= column->is_name;
    if (!is_open)
        remote_nest(context, remote);
}

void remote_append(Context *context, Remote *remote, LastClause clause, const char *format, ...)
{
    Buffer text = { context->shared };
    buffer_add_str(&text, remote->from);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    remote->from = buffer_finish(&text);
    remote->last_clause = clause;
}

Rel *remote_scan(Context *context, Remote *remote, Fields fields, RemoteColumns columns)
{
    Rel *scan = rel_new(context, REL_SCAN, NULL);
    scan->relation = &remote->relation;
    remote->columns = columns;
    remote->relation.fields = (Fields){ 0 };
    remote->relation.hidden_count = 0;
    for (u32 i = 0; i < fields.count; i++) {
        Field field = fields.items[i];
        LIST_ADD(context->shared, &scan->fields, field);
        LIST_ADD(context->shared, &scan->scanned, (ScanColumn){ i });
        LIST_ADD(context->shared, &remote->relation.fields, (Field){ i, field.name, field.type });
    }
    return scan;
}

Str remote_text(Context *context, const Remote *remote, RemoteColumns columns)
{
    Buffer text = { context->shared };
    buffer_add_text(&text, columns.count ? "SELECT " : "SELECT 1");
    FOR_EACH (column, columns)
        buffer_printf(&text, "%s%s", column == columns.items ? "" : ", ", column->sql.data);
    buffer_printf(&text, " %s", remote->from.data);
    return buffer_finish(&text);
}

void remote_fail_without_global(void)
{
    fail(DISTRIBUTED_IN_JOIN_SUBQUERY_DENIED,
         "Without GLOBAL, a table on the right of JOIN or IN means each shard's own, and the shards cannot run this "
         "query. Write GLOBAL JOIN or GLOBAL IN to use this host's table");
}

#include "sql/engines/derived/projection.h"

#include "sql/analysis/analyze.h"
#include "sql/engines/derived/scan_chain.h"
#include "sql/engines/lookup.h"
#include "sql/functions/function.h"
#include "sql/syntax/print.h"

Nodes projection_key_nodes(Arena *arena, const Select *select)
{
    Nodes written = { select->group_by.items, select->group_by.count };
    FOR_EACH (item, select->order_by)
        LIST_ADD(arena, &written, item->expression);
    return written.count == 1 ? table_key_nodes(written.items) : written;
}

static void check_clauses(const Select *select, const char *name)
{
    bool has_more = select->kind != SELECT_PLAIN || select->from || select->distinct || select->prewhere ||
                    select->having || select->qualify || select->windows.count || select->grouping != GROUP_PLAIN ||
                    select->with_totals || select->order_by_all || select->limit || select->offset ||
                    select->limit_by_count || select->settings.count;
    FOR_EACH (item, select->order_by)
        has_more |= item->descending || item->nulls_first || item->collation.size || item->fill;
    if (has_more)
        fail(SYNTAX_ERROR, "The projection `%s` can have only a SELECT list, and GROUP BY or a plain ORDER BY", name);
    if (select->where)
        fail(NOT_IMPLEMENTED, "The projection `%s` cannot have a WHERE", name);
}

typedef struct {
    Context strict;
    const Table *table;
    u32 position;
} AliasTrial;

static void try_alias(void *data)
{
    AliasTrial *trial = data;
    table_alias_value(&trial->strict, trial->table, trial->position, trial->table->fields);
}

/* An ALIAS that depends on more than the row is hidden, so that it hinders only a projection that names it. */
static Positions usable_columns(Context *context, const Table *table)
{
    Positions usable = { 0 };
    FOR_EACH (position, table->order) {
        AliasTrial trial = { *context, table, *position };
        trial.strict.stored_thing = "An ALIAS";
        Error error;
        if (table_default_kind(table, *position) != DEFAULT_ALIAS || guard(try_alias, &trial, &error))
            LIST_ADD(context->arena, &usable, *position);
    }
    return usable;
}

/* The plan of the SELECT over the table. The expressions of an ORDER BY are its last fields. */
static const Rel *analyze(Context *context, const Table *table, const ProjectionDefinition *definition, Nodes keys)
{
    /* Under a name that no view can have. */
    Table *rows = (Table *)table_with_parts(context, table, (CatalogParts){ 0 });
    rows->stored.database = STR(SYSTEM_DATABASE);
    rows->order = usable_columns(context, table);
    Select select = *definition->select;
    select.from = &(TableSource){ table_name(rows) };
    select.columns.capacity = 0;
    for (u32 i = 0; select.order_by.count && i < keys.count; i++)
        LIST_ADD(context->arena, &select.columns, keys.items[i]);
    select.order_by.count = 0;
    const char *thing = str_format(context->arena, "The projection `%s`", definition->name.data).data;
    Context strict = *context;
    FOR_EACH (item, select.with) {
        if (!item->expression)
            fail(BAD_ARGUMENTS, "%s cannot hold a subquery", thing);
        strict = context_for_stored(context, item->expression, thing);
    }
    FOR_EACH (node, select.columns)
        strict = context_for_stored(context, *node, thing);
    FOR_EACH (node, keys)
        strict = context_for_stored(context, *node, thing);
    return analyze_view_over(&strict, &select, rows);
}

static void add_value(Context *context, Projection *projection, const Expr *value)
{
    FOR_EACH (known, projection->values)
        if (expr_equal(*known, value))
            return;
    if (value->kind != EXPR_CONSTANT)
        LIST_ADD(context->shared, &projection->values, value);
}

/* Returns how many of the values are the sorting key. */
static u32 take_apart(Context *context, Projection *projection, const Rel *plan, u32 key_count)
{
    const char *name = projection->derived.name.data;
    const Rel *grouping = plan;
    while (grouping->kind == REL_PROJECT)
        grouping = grouping->inputs.items[0];
    projection->aggregates = grouping->kind == REL_AGGREGATE;
    ScanChain chain;
    if (!scan_chain_flatten(context, projection->aggregates ? grouping->inputs.items[0] : plan, &chain))
        fail(ILLEGAL_PROJECTION, "The projection `%s` can only compute, group or sort rows", name);
    if (projection->aggregates && projection->select->order_by.count)
        fail(ILLEGAL_PROJECTION, "The projection `%s` aggregates, so it cannot have an ORDER BY", name);
    Exprs values = projection->aggregates ? scan_chain_exprs(context, &chain, grouping->exprs) : chain.values;
    for (u32 i = projection->aggregates ? 0 : values.count - key_count; i < values.count; i++)
        add_value(context, projection, values.items[i]);
    key_count = projection->values.count;
    FOR_EACH (value, values)
        add_value(context, projection, *value);
    FOR_EACH (call, grouping->aggregates)
        LIST_ADD(context->shared, &projection->calls, scan_chain_call(context, &chain, *call));
    if (!key_count && !projection->calls.count)
        fail(BAD_ARGUMENTS, "The projection `%s` needs an ORDER BY, a GROUP BY or an aggregate function", name);
    return key_count;
}

static void add_inputs(Context *context, const Table *table, Derived *derived, Exprs inputs)
{
    FOR_EACH (input, inputs) {
        if (!fields_cover(context, &table->fields, *input))
            fail(NOT_IMPLEMENTED, "The projection `%s` cannot read a virtual column", derived->name.data);
        LIST_ADD(context->shared, &derived->inputs, *input);
    }
}

static void derive(Context *context, const Table *table, Projection *projection, u32 key_count)
{
    Buffer recipe = { context->arena };
    buffer_printf(&recipe, "projection %d %u %u", projection->aggregates, key_count, projection->values.count);
    add_inputs(context, table, &projection->derived, projection->values);
    FOR_EACH (call, projection->calls) {
        buffer_printf(&recipe, " %.*s %u %u", STR_ARG((*call)->name), (*call)->parameters.count,
                      (*call)->arguments.count);
        add_inputs(context, table, &projection->derived, (*call)->parameters);
        add_inputs(context, table, &projection->derived, (*call)->arguments);
    }
    projection->derived.label = derived_label(context, table, buffer_finish(&recipe), projection->derived.inputs);
}

static void add_column(Context *context, Table *storage, Str name, const Type *type, Codec codec)
{
    static const ColumnDefinition plain;
    u32 position = storage->fields.count;
    LIST_ADD(context->shared, &storage->fields, (Field){ position, name, type });
    storage->columns[position] = (TableColumn){ position + 1, codec, &plain };
}

static const Table *make_storage(Context *context, const Table *table, const Projection *projection, u32 key_count,
                                 Nodes keys)
{
    static const Statement plain;
    Arena *shared = context->shared;
    Table *storage = ARENA_NEW(shared, Table, { .database = table->stored.database }, ENGINE_MERGE_TREE,
                               { NO_COLUMN, NO_COLUMN, NO_COLUMN }, table->settings, .definition = &plain);
    storage->stored.name =
        str_format(shared, "%.*s (projection %s)", STR_ARG(table->stored.name), projection->derived.name.data);
    storage->columns = ARENA_ARRAY(shared, TableColumn, projection->values.count + projection->calls.count);
    FOR_EACH (value, projection->values) {
        bool is_column = (*value)->kind == EXPR_COLUMN;
        add_column(context, storage,
                   is_column ? table->fields.items[(*value)->column].name : str_of((*value)->call->function->name),
                   (*value)->type, is_column ? table->columns[(*value)->column].codec : (Codec){ 0 });
    }
    FOR_EACH (call, projection->calls)
        add_column(context, storage, (*call)->name, type_of(TYPE_STRING), (Codec){ 0 });
    storage->fields.capacity = 0;
    storage->declared = storage->fields;
    Buffer text = { shared };
    print_nodes(&text, keys);
    storage->sorting_key.exprs = fields_columns(context, (Fields){ storage->fields.items, key_count });
    storage->sorting_key.text = buffer_finish(&text);
    storage->primary_key = storage->sorting_key;
    return storage;
}

const Projection *projection_resolve(Context *context, const Table *table, const ProjectionDefinition *definition)
{
    Projection *projection = ARENA_NEW(context->shared, Projection, { definition->name }, definition->select);
    check_clauses(definition->select, definition->name.data);
    Nodes keys = projection_key_nodes(context->arena, definition->select);
    u32 key_count = take_apart(context, projection, analyze(context, table, definition, keys), keys.count);
    derive(context, table, projection, key_count);
    projection->storage = make_storage(context, table, projection, key_count, keys);
    return projection;
}

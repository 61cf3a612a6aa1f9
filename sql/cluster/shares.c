#include "sql/cluster/shares.h"

#include "runtime/column/compare.h"
#include "sql/cluster/expr_sql.h"
#include "sql/engines/listing.h"
#include "sql/engines/lookup.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/exec/run.h"

#define MOST_SHARES 1000

typedef struct {
    Context *context;
    const ShardDestination *destination;
    HostAddresses replicas;
    Names shares;
} Asking;

static void ask(void *argument)
{
    Asking *asking = argument;
    Context *context = asking->context;
    const ShardDestination *destination = asking->destination;
    u64 answering = 0;
    FOR_EACH (replica, asking->replicas)
        answering += !topology_shunned_ns(replica);
    u64 count = MIN(answering, context->settings->max_parallel_replicas);
    if (count < 2)
        return;
    Buffer text = { context->arena };
    buffer_add_text(&text, "SELECT condition FROM scanShares(");
    buffer_add_quoted(&text, destination->table.database, '\'');
    buffer_add_text(&text, ", ");
    buffer_add_quoted(&text, destination->table.name, '\'');
    buffer_printf(&text, ", %lu) FORMAT RowBinary", count);
    Str answer = inquiry_ask(context, &destination->passport, asking->replicas, &(Question){ buffer_finish(&text) });
    for (Cursor cursor = cursor_over(answer, CANNOT_READ_ALL_DATA, "A shard's answer"); cursor_left(&cursor);)
        LIST_ADD(context->arena, &asking->shares, cursor_sized(&cursor));
}

Names shares_ask(Context *context, const ShardDestination *destination, HostAddresses replicas)
{
    Asking asking = { context, destination, replicas };
    Error error;
    /* The scan itself decides what a shard's absence means. */
    if (!guard(ask, &asking, &error) && error.code != ALL_CONNECTION_TRIES_FAILED)
        fail_with(&error);
    return asking.shares;
}

/* The first column of every granule's key, in order. No rows if ranges of it would not hold every row. */
static Block sorted_marks(Context *context, const Table *table)
{
    const Type *type = table && table->primary_key.exprs.count ? table->primary_key.exprs.items[0]->type : NULL;
    if (!type || type->nullable || type->layout > LAYOUT_STRING || layout_is_float(type->layout) ||
        !engine_is_merge_tree(table->engine) || !table->stored.parts.count)
        return (Block){ 0 };
    Blocks marks = { 0 };
    FOR_EACH (record, table->stored.parts) {
        Arena *scratch = arena_child(context->arena);
        Block index = stored_index(scratch, table, stored_open(context, scratch, record), 1);
        index = block_slice(scratch, &index, 0, MAX(index.rows, 2) - 1);
        LIST_ADD(context->arena, &marks, block_copy(context->arena, &index));
        arena_destroy(scratch);
    }
    Block all = block_concat(context->arena, marks.items, marks.count);
    return block_gather(context->arena, &all, sort_rows(context->arena, &all, &(SortKey){ 0 }, 1, all.rows), all.rows);
}

static Names bounds_of(Context *context, const Table *table, u64 count)
{
    Block marks = sorted_marks(context, table);
    Names bounds = { 0 };
    for (u64 i = 1, last = 0; marks.rows && i < count; i++) {
        u32 row = i * marks.rows / count;
        if (value_identical(marks.columns[0], row, marks.columns[0], last))
            continue;
        const Vector *value = vector_retype(context->arena, vector_slice(context->arena, marks.columns[0], row, 1),
                                            table->primary_key.exprs.items[0]->type);
        Str text = constant_sql(context, expr_constant(context, value));
        if (text.size)
            LIST_ADD(context->arena, &bounds, text);
        last = row;
    }
    return bounds;
}

const Relation *shares_function(Context *context, Exprs arguments)
{
    const Expr *const *given = arguments.items;
    if (arguments.count != 3 || !type_equal(given[0]->type, type_of(TYPE_STRING)) ||
        !type_equal(given[1]->type, type_of(TYPE_STRING)) || !layout_is_native_integer(given[2]->type->layout))
        fail(BAD_ARGUMENTS, "scanShares takes a database, a table and a number of shares");
    TableName name =
        lookup_qualify(context, (TableName){ vector_str(given[0]->value, 0), vector_str(given[1]->value, 0) });
    const Table *table =
        database_is_built_in(name.database) ? NULL : lookup_for(context, PRIVILEGE_SELECT, name, WITH_PARTS);
    Names bounds = bounds_of(context, table, MIN((u64)vector_integer(given[2]->value, 0), MOST_SHARES));
    Listing rows = listing_start(context, "condition String");
    for (u32 i = 0; bounds.count && i <= bounds.count; i++) {
        Buffer condition = { context->arena };
        Str key = table->primary_key.names[0];
        if (i > 0)
            buffer_printf(&condition, "(%.*s) >= %s", STR_ARG(key), bounds.items[i - 1].data);
        if (i < bounds.count)
            buffer_printf(&condition, "%s(%.*s) < %s", i ? " AND " : "", STR_ARG(key), bounds.items[i].data);
        listing_add_str(&rows, buffer_finish(&condition));
    }
    return listing_finish(&rows, STR("scanShares"));
}

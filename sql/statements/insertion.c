#include "sql/statements/insertion.h"

#include "runtime/base/clock.h"
#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/commit.h"
#include "sql/engines/indirect.h"
#include "sql/engines/kafka/producer.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/exec/run.h"
#include "sql/exec/tap.h"
#include "sql/host.h"
#include "sql/statements/alter/conform.h"
#include "sql/statements/checks.h"
#include "sql/statements/nested.h"
#include "sql/statements/spool.h"
#include "sql/statements/to_shards.h"

#define HELD_TICK_NS NS_PER_MS

/* One plan's rows, in one table. */
struct Write {
    Tap counter;
    _Atomic bool has_rows;
    const Table *table; /* whose parts are the new ones */
    Tables through;
    Tables views;
    Spool *spool;       /* NULL if views are to read the parts themselves */
    Delivery *delivery; /* if the table is Distributed */
    bool is_stale;
};

/* The views of a table, and of the views and Buffer tables that the rows come through. */
static Tables views_of(Context *context, const Table *table, Tables through)
{
    if (table->stored.id == NEW_TABLE)
        return (Tables){ 0 };
    /* A Kafka table's views get its rows when they come back from the topic. */
    bool is_sent_away = table->engine == ENGINE_KAFKA && !table->arrivals;
    Tables views = is_sent_away ? (Tables){ 0 } : lookup_dependent_views(context, table_name(table));
    FOR_EACH (other, through) {
        Tables more = *other != table ? lookup_dependent_views(context, table_name(*other)) : (Tables){ 0 };
        FOR_EACH (view, more)
            LIST_ADD(context->arena, &views, *view);
    }
    return views;
}

static void count_rows(Context *context, Tap *tap, Arena *arena, const Block *block)
{
    ((Write *)tap)->has_rows = true;
    context->query->progress.written_rows += block->rows;
    context->query->progress.written_bytes += block_bytes(block);
}

static void discard_block(void *state, Pipe *pipe, const Block *block)
{
}

static Rel *plan_whole_rows(Context *context, const Table *table, NewRows rows)
{
    Rel *plan = rel_new(context, REL_PROJECT, defaults_complete(context, table, rows.plan, rows.given, NULL));
    FOR_EACH (field, table->fields)
        rel_add_expr(context, plan, field->name, rows.given[field->id].value);
    return plan;
}

static const Table *buffer_target(Context *context, const Table *buffer)
{
    const Table *named =
        lookup_for(context, PRIVILEGE_INSERT, indirect_buffer_destination(context, buffer), WITHOUT_PARTS);
    return lookup_storage_for(context, PRIVILEGE_INSERT, named, WITHOUT_PARTS);
}

static Write *write_rows(Context *context, const Table *table, NewRows rows, Tables through, const Insertion *insertion)
{
    while (table->engine == ENGINE_BUFFER) {
        if (through.count > DEEPEST_VIEW_CHAIN)
            fail(INFINITE_LOOP, "The Buffer table `%s` writes to itself", table->stored.name.data);
        LIST_ADD(context->arena, &through, table);
        nested_complete(context, table, rows.given);
        Rel *whole = plan_whole_rows(context, table, rows);
        table = buffer_target(context, table);
        rows = rows_by_name(context, whole, table, true);
    }
    bool is_distributed = table->engine == ENGINE_DISTRIBUTED;
    bool produces = table->engine == ENGINE_KAFKA;
    if ((engine_is_indirect(table->engine) && !produces && !is_distributed) ||
        (table->engine == ENGINE_DICTIONARY && !insertion->skips_views))
        fail(NOT_IMPLEMENTED, "`%s` has the engine %s, and can only be read", table->stored.name.data,
             engine_name(table->engine));
    Deduplication *deduplication = insertion->deduplication;
    if (produces && deduplication)
        fail(NOT_IMPLEMENTED,
             "What is sent to Kafka cannot be taken back, so insert_deduplication_token does not apply");
    Write *write = ARENA_NEW(context->shared, Write, { count_rows }, .through = through);
    if (!insertion->skips_views)
        write->views = views_of(context, table, through);
    nested_complete(context, table, rows.given);
    Positions sent = is_distributed ? columns_to_send(context, table, rows.given) : (Positions){ 0 };
    Rel *plan = plan_whole_rows(context, table, rows);

    Sink *parts =
        engine_has_parts(table->engine) ? merge_tree_sink(context, table, context->settings->optimize_on_insert) : NULL;
    Sink *sink = parts      ? parts
                 : produces ? kafka_sink(context, table)
                            : ARENA_NEW(context->shared, Sink, .write = discard_block);
    if (is_distributed) {
        write->delivery = plan_delivery(context, table, sent, rows.given, plan);
        sink = delivery_sink(write->delivery);
    }
    if (write->views.count) {
        write->spool = spool_create(context, table, write->views);
        sink = spool_sink(context, write->spool, is_distributed ? sink : parts);
    }
    if (deduplication)
        sink = deduplication_watch(context, deduplication, sink);
    sink = checks_enforce(context, table, plan, rows.given, NULL, tap_sink(context, &write->counter, sink));
    plan_run(context, plan, sink);
    write->table =
        table_with_parts(context, table, parts ? merge_tree_written_parts(context, parts) : (CatalogParts){ 0 });
    return write;
}

void insertion_add(Insertion *insertion, const Table *table, NewRows rows)
{
    Context *context = insertion->context;
    LIST_ADD(context->arena, &insertion->added, write_rows(context, table, rows, (Tables){ 0 }, insertion));
}

void insertion_add_arrivals(Insertion *insertion, const Table *table, const Relation *arrivals)
{
    Context *context = insertion->context;
    Table *fed = arena_copy(context->shared, table, sizeof *table);
    fed->arrivals = arrivals;
    LIST_ADD(context->arena, &insertion->added,
             ARENA_NEW(context->shared, Write, .has_rows = arrivals->estimated_rows > 0, .table = fed,
                       .views = views_of(context, fed, (Tables){ 0 })));
}

/* The new rows, as a table with the name that the view reads. NULL if they came before it and were not kept. */
static const Table *rows_for_view(Context *context, const Write *write, const Table *view)
{
    if (write->table->arrivals)
        return write->table;
    const Table *rows = write->spool ? spool_rows(context, write->spool, write->table, view) : NULL;
    if (!rows && !engine_has_parts(write->table->engine) && write->spool)
        fail(CHANGE_CONFLICT, "The table `%s` or its views were altered during the INSERT. Nothing was done: try again",
             write->table->stored.name.data);
    if (!rows && !engine_has_parts(write->table->engine))
        return NULL;
    Table *named = arena_copy(context->shared, rows ? rows : write->table, sizeof *named);
    named->stored.database = view->stored.source.database;
    named->stored.name = view->stored.source.name;
    return named;
}

typedef struct {
    Context *context;
    const Insertion *insertion;
    Change *change;
    LIST(u64) tables;
    LIST(Delivery *) deliveries;
} Collection;

typedef struct {
    Context *context;
    const Table *view;
    const Table *rows;
    Write *write;
} Feeding;

static void run_view(void *data)
{
    Feeding *feeding = data;
    Context *context = feeding->context;
    const Table *target = lookup_storage_for(context, PRIVILEGE_INSERT, feeding->view, WITHOUT_PARTS);
    if (target->engine == ENGINE_VIEW)
        fail(NOT_IMPLEMENTED, "`%s` is a view, and can only be read", target->stored.name.data);
    Rel *select = analyze_view_over(context, feeding->view->definition->select, feeding->rows);
    Tables through = { 0 };
    LIST_ADD(context->arena, &through, feeding->view);
    feeding->write =
        write_rows(context, target, rows_by_name(context, select, target, false), through, &(Insertion){ context });
}

static void feed_view(void *data)
{
    Feeding *feeding = data;
    access_run_as_definer(feeding->context, feeding->view->definition, run_view, feeding);
}

static bool is_passed_over(Context *context, const Table *view)
{
    TableName to = view->definition->create.to;
    return to.name.size && context->settings->ignore_materialized_views_with_dropped_target_table &&
           !lookup_has_table(context, to);
}

/* Adds the write to the change, and then what its views make of it. */
static void collect(Collection *collection, const Write *write, u32 depth)
{
    Context *context = collection->context;
    const CatalogTable *stored = &write->table->stored;
    if (depth > DEEPEST_VIEW_CHAIN)
        fail(INFINITE_LOOP, "More than %d materialized views feed one another in a row", DEEPEST_VIEW_CHAIN);
    if (stored->id != NEW_TABLE)
        change_add_about(collection->change, CHANGE_EXPECT_LINKS, stored, stored->links_version);
    LIST_ADD(context->arena, &collection->tables, stored->id);
    if (write->delivery)
        LIST_ADD(context->arena, &collection->deliveries, write->delivery);
    FOR_EACH (part, stored->parts)
        change_add_part(collection->change, stored, part);
    FOR_EACH (view, write->views) {
        Feeding feeding = { context, *view, rows_for_view(context, write, *view) };
        if (!feeding.rows || is_passed_over(context, *view))
            continue;
        Error error;
        if (!guard(feed_view, &feeding, &error))
            fail(error.code, "%s (while feeding the view `%s`)", error.message, (*view)->stored.name.data);
        if (feeding.write->has_rows)
            collect(collection, feeding.write, depth + 1);
    }
}

static void catch_up(Context *context, Write *write)
{
    const Table *old = write->table;
    const Table *table = table_reload(context, old->stored.id, false);
    if (!table)
        fail(UNKNOWN_TABLE, "Table `%.*s`.`%.*s` was dropped while rows were being written to it",
             STR_ARG(old->stored.database), STR_ARG(old->stored.name));
    write->table = table_with_parts(context, table, conform_parts(context, old, table));
    write->views = views_of(context, table, write->through);
}

static bool is_among(Str partition, CatalogNames partitions)
{
    FOR_EACH (other, partitions)
        if (str_equal(*other, partition))
            return true;
    return false;
}

static void drop_repeats(Context *context, const Deduplication *deduplication, Write *write)
{
    CatalogNames known = deduplication_known(context, deduplication, write->table);
    if (!known.count)
        return;
    CatalogParts fresh = { 0 };
    FOR_EACH (part, write->table->stored.parts)
        if (!is_among(part->partition, known))
            LIST_ADD(context->shared, &fresh, *part);
    write->table = table_with_parts(context, write->table, fresh);
    write->has_rows = fresh.count > 0;
    write->spool = NULL;
}

static void wait_while_held(Context *context, u64 table)
{
    Event *changed = &context->query->changed;
    while (table != NEW_TABLE && context->host->rival_claim(context, table).holds_inserts) {
        context_check(context);
        event_wait(changed, event_read(changed), HELD_TICK_NS);
    }
}

static void collect_all(void *data)
{
    Collection *collection = data;
    Context *context = collection->context;
    const Insertion *insertion = collection->insertion;
    FOR_EACH (added, insertion->added) {
        Write *write = *added;
        if (write->is_stale && write->table->stored.id != NEW_TABLE)
            catch_up(context, write);
        if (insertion->skips_views)
            write->views.count = 0;
        write->is_stale = true;
        if (insertion->deduplication)
            drop_repeats(context, insertion->deduplication, write);
        if (insertion->deduplication && write->has_rows)
            deduplication_remember(context, insertion->deduplication, write->table, collection->change);
        if (write->has_rows)
            collect(collection, write, 0);
    }
}

/* Whether a table has since been renamed, or has other views. */
static bool has_stale_links(Context *context, const Change *change)
{
    FOR_EACH (operation, change->operations) {
        if (operation->kind != CHANGE_EXPECT_LINKS)
            continue;
        const CatalogTable *now =
            catalog_get_table(context->host->catalog(context), context->arena, operation->table, WITHOUT_PARTS);
        if (!now || now->links_version != operation->number)
            return true;
    }
    return false;
}

bool insertion_try_commit(Insertion *insertion, const Change *first)
{
    Context *context = insertion->context;
    Change change = *first;
    change.operations.capacity = 0;
    Collection collection = { context, insertion, &change };
    Error error;
    if (!guard(collect_all, &collection, &error)) {
        /* The view that failed may be one that has been dropped or changed. */
        if (query_failed(context->query) || !has_stale_links(context, &change))
            fail_with(&error);
        return false;
    }
    /* Shards cannot be part of the commit. They go first, so that if one refuses its rows, this host keeps none. */
    for (u32 i = 0; !insertion->has_delivered && i < collection.deliveries.count; i++)
        delivery_send(context, collection.deliveries.items[i], i);
    insertion->has_delivered = true;
    FOR_EACH (table, collection.tables)
        wait_while_held(context, *table);
    return commit_try(context, &change);
}

void insertion_commit(Insertion *insertion, const Change *change)
{
    while (!insertion_try_commit(insertion, change))
        context_check(insertion->context);
}

#include "sql/exec/lower.h"

#include "sql/exec/array_join.h"
#include "sql/exec/cutoff.h"
#include "sql/exec/grouping/group_by.h"
#include "sql/exec/grouping/limit_by.h"
#include "sql/exec/join/spilled_join.h"
#include "sql/exec/limit.h"
#include "sql/exec/order_by.h"
#include "sql/exec/project.h"
#include "sql/exec/window/buckets.h"
#include "sql/exec/window/window.h"
#include "sql/functions/open/open.h"
#include "sql/plan/estimate.h"
#include "sql/plan/row_order.h"

/* From about this many rows, a window hashes its partitions and a LIMIT BY thins what is sorted for it. */
#define MANY_ROWS 200000

/* Feeds that have no sink yet: one, or one for each branch of a UNION. */
typedef LIST(Feed) Flow;

typedef struct {
    Context *context;
    Lowered lowered;
    bool is_metered;
    Meter *meter; /* of the operator being lowered */
    /* A scan, of whose rows that pass its filter only so many are used. */
    const Rel *limited_scan;
    u64 scan_limit;
} Lowering;

/* What operators further on can tell the scan about a column of the operator being lowered. */
typedef struct {
    ColumnId column;
    const RowHint *hint;
    bool prefers_last;
} ColumnHint;

typedef LIST(ColumnHint) Hints;

#define NO_HINTS ((Hints){ 0 })

static Flow lower(Lowering *lowering, const Rel *rel, Hints hints);

/* The hints that are about columns which the operator passes on from its first input. */
static Hints hints_below(Lowering *lowering, const Rel *rel, Hints hints)
{
    Hints below = { 0 };
    if (hints.count && rel_reads_other_rows(lowering->context, rel))
        return below;
    FOR_EACH (hint, hints) {
        ColumnHint moved = *hint;
        if (rel->kind == REL_PROJECT) {
            const Expr *expr = rel->exprs.items[fields_position(&rel->fields, hint->column)];
            if (expr->kind != EXPR_COLUMN)
                continue;
            moved.column = expr->column;
        }
        if (fields_have(&rel->inputs.items[0]->fields, moved.column))
            LIST_ADD(lowering->context->arena, &below, moved);
    }
    return below;
}

static Flow lower_input(Lowering *lowering, const Rel *rel, Hints hints)
{
    return lower(lowering, rel->inputs.items[0], hints_below(lowering, rel, hints));
}

static Flow flow_from(Lowering *lowering, Source *source, const Rel *rel, bool reads_input)
{
    Flow flow = { 0 };
    LIST_ADD(lowering->context->arena, &flow, (Feed){ source, rel->fields.count, reads_input });
    return flow;
}

static Flow then(Lowering *lowering, Flow flow, Operator *operator)
{
    FOR_EACH (feed, flow)
        LIST_ADD(lowering->context->shared, &feed->operators, operator);
    return flow;
}

static void end_in(Lowering *lowering, Flow flow, Sink *sink)
{
    program_add(lowering->context, lowering->lowered.program, flow.items, flow.count, sink);
}

static Meter *add_meter(Lowering *lowering, const Rel *rel)
{
    Meter *meter = ARENA_ZEROED(lowering->context->shared, Meter, 1);
    LIST_ADD(lowering->context->arena, &lowering->lowered.meters, (LoweredMeter){ rel, meter });
    return meter;
}

typedef struct {
    Context *context;
    const Rel *scan;
} ScanNames;

static const Expr *by_position(void *data, const Expr *expr)
{
    const ScanNames *names = data;
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    ScanColumn column = names->scan->scanned.items[fields_position(&names->scan->fields, expr->column)];
    const Expr *stored =
        expr_column(names->context, column.position, names->scan->relation->fields.items[column.position].type);
    if (column.path.data)
        return expr_json_path(names->context, stored, column.path);
    return column.lengths_only ? EXPR_CALL_OF(names->context, "length", stored) : stored;
}

/* A scan is always followed by a filter, which decides what is fetched. `filter` may be NULL. */
static Flow lower_scan(Lowering *lowering, const Rel *scan, const Rel *filter, Hints hints)
{
    Context *context = lowering->context;
    const Expr *condition = filter ? filter->condition : NULL;
    ScanRequest *request = ARENA_NEW(context->shared, ScanRequest, scan->scanned.items, scan->scanned.count);
    if (condition && context->settings->allow_optimizations)
        request->condition = expr_rewrite(context, condition, by_position, &(ScanNames){ context, scan });
    if (scan == lowering->limited_scan)
        request->limit = lowering->scan_limit;
    lowering->limited_scan = NULL;
    FOR_EACH (hint, hints)
        request->last_first |= hint->prefers_last;
    Source *source = scan->relation->scan(context, scan->relation, request);
    LIST_ADD(context->arena, &lowering->lowered.scans, (LoweredScan){ scan, source });
    Operator *operator= filter_create(context, scan->fields, (filter ? filter : scan)->fields, condition);
    FOR_EACH (hint, hints)
        filter_add_hint(context, operator, hint->column, hint->hint);
    Flow flow = flow_from(lowering, source, scan, true);
    if (lowering->is_metered && filter)
        flow = then(lowering, flow, gate_create(context, add_meter(lowering, scan), lowering->meter));
    return then(lowering, flow, operator);
}

static Flow lower_filter(Lowering *lowering, const Rel *rel, Hints hints)
{
    const Rel *input = rel->inputs.items[0];
    if (input->kind == REL_SCAN)
        return lower_scan(lowering, input, rel, hints_below(lowering, rel, hints));
    Operator *filter = filter_create(lowering->context, input->fields, rel->fields, rel->condition);
    return then(lowering, lower_input(lowering, rel, hints), filter);
}

static Flow then_project(Lowering *lowering, Flow flow, const Rel *input, Exprs exprs)
{
    return then(lowering, flow, project_create(lowering->context, input->fields, exprs));
}

static Flow lower_aggregate(Lowering *lowering, const Rel *rel)
{
    Context *context = lowering->context;
    const Rel *input = rel->inputs.items[0];
    Exprs columns = { rel->exprs.items, rel->exprs.count };
    FOR_EACH (call, rel->aggregates) {
        FOR_EACH (argument, (*call)->arguments)
            LIST_ADD(context->shared, &columns, *argument);
    }
    GroupBy *grouping = grouping_create(context, rel->exprs, rel->aggregates.items, rel->aggregates.count);
    /* Pieces change the last bits of float sums, which for small inputs are ClickHouse's. */
    bool in_pieces = rel->exprs.count == 0 && rel_estimate(input).rows >= MANY_ROWS &&
                     context->settings->allow_optimizations && !rel_reads_other_rows(context, rel);
    Operator *project = (in_pieces ? project_in_pieces_create : project_create)(context, input->fields, columns);
    Sink *sink = group_by_sink(context, grouping);
    sink->batch_rows = must_fold_in_order(context, rel) ? ONE_BATCH : 0;
    end_in(lowering, then(lowering, lower(lowering, input, NO_HINTS), project), sink);
    return flow_from(lowering, group_by_source(context, grouping), rel, false);
}

/* The operator's `order`, by positions in its input, with no limit. */
static Ordering *ordering_of(Lowering *lowering, const Rel *rel)
{
    Arena *shared = lowering->context->shared;
    SortKey *keys = arena_copy(shared, rel->order.items, rel->order.count * sizeof *keys);
    for (u32 i = 0; i < rel->order.count; i++)
        keys[i].column = fields_position(&rel->inputs.items[0]->fields, keys[i].column);
    return ARENA_NEW(shared, Ordering, keys, rel->order.count, 0, NO_LIMIT);
}

/* `thinner` may drop rows before they are sorted, or be NULL. */
static Flow sort_input(Lowering *lowering, const Rel *rel, const Ordering *ordering, Operator *thinner)
{
    Context *context = lowering->context;
    Hints hints = { 0 };
    if (ordering->limit != NO_LIMIT) {
        SortKey first = rel->order.items[0];
        LIST_ADD(context->arena, &hints, (ColumnHint){ first.column, cutoff_hint(context, first), first.descending });
    }
    Links *runs = ARENA_ZEROED(context->shared, Links, 1);
    Flow flow = lower_input(lowering, rel, hints);
    end_in(lowering, thinner ? then(lowering, flow, thinner) : flow, order_by_sink(context, ordering, runs));
    return flow_from(lowering, order_by_source(context, ordering, runs), rel->inputs.items[0], false);
}

/* The scan, if the operator's rows are those that the filter after one lets through. Otherwise NULL. */
static const Rel *scan_that_gives_rows(const Rel *rel)
{
    /* A function such as neighbor() looks at the rows that follow. */
    FOR_EACH (expr, rel->exprs) {
        if ((*expr)->varies)
            return NULL;
    }
    if (rel->kind == REL_PROJECT)
        return scan_that_gives_rows(rel->inputs.items[0]);
    const Rel *scan = rel->kind == REL_FILTER ? rel->inputs.items[0] : rel;
    return scan->kind == REL_SCAN ? scan : NULL;
}

static Flow lower_limit(Lowering *lowering, const Rel *rel)
{
    Context *context = lowering->context;
    const Rel *input = rel->inputs.items[0];
    bool counts_all = rel->reports_rows && context->settings->exact_rows_before_limit;
    if (rel->limit == 0 && !counts_all)
        return flow_from(lowering, ARENA_ZEROED(context->shared, Source, 1), rel, false);
    bool is_top = input->kind == REL_SORT && input->order.count && !rel->order.count && !counts_all &&
                  context->settings->allow_optimizations;
    Ordering *ordering = ordering_of(lowering, is_top ? input : rel);
    ordering->offset = rel->offset;
    ordering->limit = rel->limit;
    ordering->reports = rel->reports_rows;
    if (is_top)
        return sort_input(lowering, input, ordering, NULL);
    const Rel *scan = !rel->order.count && context->settings->allow_optimizations ? scan_that_gives_rows(input) : NULL;
    lowering->limited_scan = counts_all ? NULL : scan;
    lowering->scan_limit = ordering_end(ordering);
    Flow flow = lower(lowering, input, NO_HINTS);
    /* A small table is read whole, and counted so. */
    if (scan && ordering_end(ordering) < BLOCK_ROWS && scan->relation->has_row_numbers &&
        scan->relation->estimated_rows >= MANY_ROWS)
        filter_keep_first(flow.items[0].operators.items[0], ordering_end(ordering));
    return then(lowering, flow, limit_create(context, ordering));
}

/* Whether `expr`, over the fields of `rel`, is the first key of the sort beneath, under whatever name. */
static bool is_first_sort_key(const Expr *expr, const Rel *rel, const Rel *sort)
{
    for (; rel != sort && expr->kind == EXPR_COLUMN; rel = rel->inputs.items[0]) {
        if (rel->kind == REL_PROJECT)
            expr = rel->exprs.items[fields_position(&rel->fields, expr->column)];
    }
    return expr->kind == EXPR_COLUMN && expr->column == sort->order.items[0].column;
}

/* The first sort key of its input, by position, if that is one of its own keys too. Otherwise NULL. */
static const SortKey *sorted_key(Lowering *lowering, const Rel *limit_by)
{
    const Rel *input = limit_by->inputs.items[0];
    const Rel *sort = rel_sort_beneath(input);
    FOR_EACH (key, limit_by->exprs) {
        if (sort && is_first_sort_key(*key, input, sort)) {
            SortKey *first = arena_copy(lowering->context->shared, sort->order.items, sizeof *first);
            first->column = fields_position(&input->fields, (*key)->column);
            return first;
        }
    }
    return NULL;
}

static Flow lower_limit_by(Lowering *lowering, const Rel *rel)
{
    Context *context = lowering->context;
    const Rel *input = rel->inputs.items[0];
    u64 limit = rel->kind == REL_DISTINCT ? 1 : rel->limit;
    const SortKey *sorted = context->settings->allow_optimizations ? sorted_key(lowering, rel) : NULL;
    Operator *limit_by = limit_by_create(context, input->fields, rel->exprs, sorted, rel->offset, limit);
    bool thins =
        input->kind == REL_SORT && rel_estimate(input).rows >= MANY_ROWS && context->settings->allow_optimizations;
    FOR_EACH (key, rel->exprs)
        thins = thins && !(*key)->varies;
    const Ordering *ordering = thins ? ordering_of(lowering, input) : NULL;
    Flow flow = thins ? sort_input(lowering, input, ordering, limit_by_thinner(context, limit_by, ordering))
                      : lower(lowering, input, NO_HINTS);
    flow = then(lowering, flow, limit_by);
    LIST_ADD(context->arena, &flow, limit_by_remainder(context, limit_by));
    return flow;
}

static Flow lower_join(Lowering *lowering, const Rel *rel, Hints hints)
{
    Context *context = lowering->context;
    const JoinSpec *join = &rel->join;
    const Rel *right = rel->inputs.items[1];
    Exprs columns = join_table_columns(context, rel);
    Flow build = then_project(lowering, lower(lowering, right, NO_HINTS), right, columns);
    JoinTable *table = join_table_create(context, lowering->lowered.program, join, columns, build.items, build.count);

    /* Dropping a left row early must not change what happens to the right ones. */
    bool keeps_right = join_keeps_right(join);
    bool is_inner_any = join->kind == KEEP_NEITHER && join->pairing == PAIR_ANY;
    Hints below = keeps_right || is_inner_any ? NO_HINTS : hints_below(lowering, rel, hints);
    bool drops_unmatched = join->kind == KEEP_NEITHER || join->kind == KEEP_RIGHT || join->pairing == PAIR_SEMI;
    const JoinKey *key = table->shape.count == 1 ? join->keys.items : NULL;
    if (drops_unmatched && key && key->left->kind == EXPR_COLUMN && !key->nulls_match &&
        context->settings->allow_optimizations)
        LIST_ADD(context->arena, &below, (ColumnHint){ key->left->column, join_table_hint(context, table) });
    Operator *probe = join_probe_create(context, rel, table);
    Flow flow = then(lowering, lower(lowering, rel->inputs.items[0], below), probe);
    if (keeps_right)
        LIST_ADD(context->arena, &flow, (Feed){ join_unmatched_create(context, probe), rel->fields.count });
    if (table->shape.count)
        LIST_ADD(context->arena, &flow, (Feed){ spilled_join_create(context, probe, table), rel->fields.count });
    return flow;
}

/* Whether the input is a window that leaves its rows sorted and partitioned as this one needs them. */
static bool follows_same_order(const Rel *rel)
{
    const Rel *input = rel->inputs.items[0];
    bool same = input->kind == REL_WINDOW && input->window.partition_count == rel->window.partition_count &&
                input->order.count >= rel->order.count;
    for (u32 i = 0; same && i < rel->order.count; i++) {
        SortKey a = rel->order.items[i];
        SortKey b = input->order.items[i];
        same = a.column == b.column && a.descending == b.descending && a.nulls_first == b.nulls_first;
    }
    return same;
}

/* Floats are left out: 0 and -0 are one partition, with two hashes. */
static bool can_hash_partitions(const Rel *rel, const Ordering *ordering)
{
    bool can = ordering->group_key_count > 0 && rel_estimate(rel).rows >= MANY_ROWS;
    for (u32 i = 0; i < ordering->group_key_count; i++) {
        Layout layout = rel->inputs.items[0]->fields.items[ordering->keys[i].column].type->layout;
        can = can && layout <= LAYOUT_STRING && !layout_is_float(layout);
    }
    return can;
}

static Flow lower_window(Lowering *lowering, const Rel *rel)
{
    Ordering *ordering = ordering_of(lowering, rel);
    ordering->keeps_groups = true;
    ordering->group_key_count = rel->window.partition_count;
    Flow flow = lower_input(lowering, rel, NO_HINTS);
    if (!follows_same_order(rel)) {
        Context *context = lowering->context;
        bool hashes = can_hash_partitions(rel, ordering);
        Links *runs = ARENA_ZEROED(context->shared, Links, 1);
        Sink *sink = hashes ? buckets_sink(context, ordering) : order_by_sink(context, ordering, runs);
        if (rel->order.count == 0 && order_is_relied_on(context, rel->inputs.items[0]))
            sink->batch_rows = ONE_BATCH;
        end_in(lowering, flow, sink);
        Source *source = hashes ? buckets_source(context, sink) : order_by_source(context, ordering, runs);
        flow = flow_from(lowering, source, rel->inputs.items[0], false);
    }
    return then(lowering, flow, window_create(lowering->context, rel, ordering->keys));
}

static Flow lower_union(Lowering *lowering, const Rel *rel)
{
    Flow all = { 0 };
    FOR_EACH (input, rel->inputs) {
        Flow branch = lower(lowering, *input, NO_HINTS);
        FOR_EACH (feed, branch)
            LIST_ADD(lowering->context->arena, &all, *feed);
    }
    return all;
}

static Flow lower_operator(Lowering *lowering, const Rel *rel, Hints hints)
{
    switch (rel->kind) {
    case REL_SCAN:
        return lower_scan(lowering, rel, NULL, hints);
    case REL_FILTER:
        return lower_filter(lowering, rel, hints);
    case REL_PROJECT:
        return then_project(lowering, lower_input(lowering, rel, hints), rel->inputs.items[0], rel->exprs);
    case REL_AGGREGATE:
        return lower_aggregate(lowering, rel);
    case REL_DISTINCT:
    case REL_LIMIT_BY:
        return lower_limit_by(lowering, rel);
    case REL_SORT:
        return sort_input(lowering, rel, ordering_of(lowering, rel), NULL);
    case REL_LIMIT:
        return lower_limit(lowering, rel);
    case REL_JOIN:
        return lower_join(lowering, rel, hints);
    case REL_ARRAY_JOIN:
        return then(lowering, lower_input(lowering, rel, hints), array_join_create(lowering->context, rel));
    case REL_WINDOW:
        return lower_window(lowering, rel);
    case REL_UNION:
        return lower_union(lowering, rel);
    }
    panic("unknown operator %d", rel->kind);
}

static Flow lower(Lowering *lowering, const Rel *rel, Hints hints)
{
    if (!lowering->is_metered)
        return lower_operator(lowering, rel, hints);
    Meter *above = lowering->meter;
    Meter *own = add_meter(lowering, rel);
    lowering->meter = own;
    Flow flow = lower_operator(lowering, rel, hints);
    lowering->meter = above;
    return then(lowering, flow, gate_create(lowering->context, own, above));
}

static Lowered lower_plan(Context *context, const Rel *plan, Sink *sink, bool is_metered)
{
    Lowering lowering = { context, { program_create(context) }, is_metered };
    end_in(&lowering, lower(&lowering, plan, NO_HINTS), sink);
    return lowering.lowered;
}

Lowered plan_lower(Context *context, const Rel *plan, Sink *sink)
{
    return lower_plan(context, plan, sink, false);
}

Lowered plan_lower_metered(Context *context, const Rel *plan, Sink *sink)
{
    return lower_plan(context, plan, sink, true);
}

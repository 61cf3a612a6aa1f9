#include "sql/engines/merge_tree/reducer.h"

#include "sql/aggregates/ops.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/exec/evaluator.h"

struct Reducer {
    Context *context;
    Reduction reduction;
    Evaluator *arguments;
    Evaluator *results;
    bool *results_read;
};

const Expr *reduction_add(Context *context, Reduction *reduction, const AggregateCall *call)
{
    LIST_ADD(context->arena, &reduction->calls, call);
    return expr_column(context, reduction->column_count + reduction->calls.count - 1, call->result);
}

Reducer *reducer_create(Context *context, Arena *arena, const Reduction *reduction)
{
    Exprs arguments = { 0 };
    FOR_EACH (call, reduction->calls) {
        FOR_EACH (argument, (*call)->arguments)
            LIST_ADD(arena, &arguments, *argument);
    }
    bool *results_read = ARENA_ZEROED(arena, bool, reduction->column_count + reduction->calls.count);
    mark_columns(context, results_read, reduction->results);
    return ARENA_NEW(
        arena, Reducer, context, *reduction, evaluator_create(context, arena, arguments.items, arguments.count, NULL),
        evaluator_create(context, arena, reduction->results.items, reduction->results.count, NULL), results_read);
}

static const u32 *group_of_each_row(Arena *arena, const Groups *groups)
{
    u32 *ids = ARENA_ARRAY(arena, u32, groups->starts[groups->count]);
    for (u32 group = 0; group < groups->count; group++)
        for (u32 at = groups->starts[group]; at < groups->starts[group + 1]; at++)
            ids[groups->order[at]] = group;
    return ids;
}

Block reducer_run(Reducer *reducer, Arena *arena, const Block *rows, const Groups *groups)
{
    const Reduction *reduction = &reducer->reduction;
    /* States last only as long as the block, so they take no memory from the region. */
    Context local = *reducer->context;
    local.shared = arena;
    AggregateWork work = { &local, arena };
    const u32 *ids = group_of_each_row(arena, groups);
    const u32 *firsts = group_firsts(arena, groups);
    Block grouped = block_new(arena, reduction->column_count + reduction->calls.count, groups->count);
    const Vector **out = grouped.columns;
    for (u32 i = 0; i < reduction->column_count; i++)
        *out++ = reducer->results_read[i] ? vector_gather(arena, rows->columns[i], firsts, groups->count) : NULL;
    const Vector **arguments = evaluator_run(reducer->arguments, arena, rows).columns;
    FOR_EACH (call, reduction->calls) {
        const AggregateOps *ops = (*call)->ops;
        States states = { arena_zeroed(arena, groups->count, ops_stride(ops)), ops_stride(ops) };
        ops->add(ops, &work, (States){ states.base, states.stride, ids, groups->count }, arguments, rows->rows);
        *out++ = vector_retype(arena, ops->finish(ops, &work, states, groups->count), (*call)->result);
        arguments += (*call)->arguments.count;
    }
    return evaluator_run(reducer->results, arena, &grouped);
}

#include "sql/plan/optimize.h"

#include "sql/cluster/pushdown.h"
#include "sql/engines/derived/projection.h"
#include "sql/plan/joins.h"
#include "sql/plan/rewrites.h"

static Rel *bottom_up(Context *context, Rel *rel, Rel *rewrite(Context *, Rel *))
{
    FOR_EACH (input, rel->inputs)
        *input = bottom_up(context, *input, rewrite);
    return rewrite(context, rel);
}

static Rel *join_as_written(Context *context, Rel *rel)
{
    return rel->kind == REL_JOIN ? plan_join_as_written(context, rel) : rel;
}

Rel *plan_optimize(Context *context, const Rel *plan)
{
    Rel *rel = rel_copy(context, plan);
    /* Joins go to the shards as they are written. What is left may have new conditions beside its scans. */
    bool has_shards = plan_has_remote(rel, false);
    if (has_shards)
        rel = push_to_shards(context, prune_columns(context, rel));
    if (!context->settings->allow_optimizations)
        return prune_columns(context, bottom_up(context, rel, join_as_written));
    rel = push_conditions(context, rel, (Exprs){ 0 });
    rel = prune_columns(context, rel);
    if (has_shards)
        rel = prune_columns(context, push_to_shards(context, rel));
    rel = distinct_by_grouping(context, rel, ORDER_SHOWS);
    read_projections(context, rel);
    rel = bottom_up(context, rel, project_after_limit);
    rel = prune_columns(context, rel);
    rel = use_stored_order(context, rel);
    rel = bottom_up(context, rel, fetch_after_top);
    rel = bottom_up(context, rel, inline_projection);
    rel = bottom_up(context, rel, share_sums);
    rel = bottom_up(context, rel, extremes_from_bounds);
    rel = bottom_up(context, rel, scan_string_lengths);
    rel = bottom_up(context, rel, split_distinct_count);
    rel = bottom_up(context, rel, scan_json_paths);
    return prune_columns(context, rel);
}

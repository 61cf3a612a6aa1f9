#include "sql/plan/row_order.h"

#include "sql/functions/function.h"
#include "sql/plan/estimate.h"
#include "sql/syntax/lexer.h"

/* ClickHouse's merge_tree_min_rows_for_concurrent_read. */
#define MOST_ROWS_OF_ONE_THREAD 163840

/* How their names start. Rounding and sampling aside, these and their combinators give one answer in any order. */
static const char *const indifferent_families[] = { "count",    "sum", "avg",    "min",   "max",  "uniq",
                                                    "quantile", "var", "stddev", "covar", "corr", "groupBit" };

static bool minds_order(const AggregateCall *call)
{
    for (size_t i = 0; i < COUNT_OF(indifferent_families); i++) {
        if (str_starts_with(call->name, str_of(indifferent_families[i])))
            return false;
    }
    return true;
}

bool folding_minds_order(const Rel *aggregate)
{
    bool minds = false;
    FOR_EACH (call, aggregate->aggregates)
        minds |= minds_order(*call);
    return minds;
}

bool order_is_relied_on(const Context *context, const Rel *rel)
{
    if (rel->kind == REL_SORT || rel->kind == REL_WINDOW || rel->kind == REL_AGGREGATE)
        return rel->kind != REL_AGGREGATE;
    if (rel->kind == REL_SCAN)
        return rel->relation->promises_order || context->settings->max_threads == 1 ||
               rel_estimate(rel).rows <= MOST_ROWS_OF_ONE_THREAD;
    return order_is_relied_on(context, rel->inputs.items[0]);
}

bool must_fold_in_order(const Context *context, const Rel *aggregate)
{
    return folding_minds_order(aggregate) && order_is_relied_on(context, aggregate->inputs.items[0]);
}

typedef struct {
    Context *context;
    bool found;
} Search;

static bool look_for_other_rows(void *data, const Expr *expr)
{
    Search *search = data;
    if (!expr->varies)
        return false;
    const Call *call = expr->call;
    search->found |= call->function->reads_other_rows;
    if (call->lambda)
        search->found |= expr_reads_other_rows(search->context, call->lambda->body);
    return !search->found;
}

bool expr_reads_other_rows(Context *context, const Expr *expr)
{
    Search search = { context };
    if (expr->varies)
        expr_walk(context, expr, look_for_other_rows, &search);
    return search.found;
}

bool rel_reads_other_rows(Context *context, const Rel *rel)
{
    Search search = { context };
    rel_walk_exprs(context, rel, look_for_other_rows, &search);
    return search.found;
}

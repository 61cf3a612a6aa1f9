#include "sql/exec/run.h"

#include "sql/exec/collect.h"
#include "sql/exec/lower.h"
#include "sql/host.h"
#include "sql/plan/optimize.h"

void plan_run_inner(Context *context, const Rel *plan, Sink *sink)
{
    context->host->run(context, plan_lower(context, plan_optimize(context, plan), sink).program);
}

void plan_run(Context *context, const Rel *plan, Sink *sink)
{
    Rel *marked = rel_copy(context, plan);
    Rel *outermost = marked;
    while (outermost->kind == REL_PROJECT)
        outermost = outermost->inputs.items[0];
    if (outermost->kind == REL_LIMIT) {
        outermost->reports_rows = true;
        context->query->progress.has_limit = true;
    }
    plan_run_inner(context, marked, sink);
}

Blocks plan_collect(Context *context, const Rel *plan)
{
    Sink *sink = collect_create(context);
    plan_run_inner(context, plan, sink);
    return collect_result(sink);
}

/* Runs logical plans, from the planner. */
#pragma once

#include "sql/plan/rel.h"

typedef LIST(Block) Blocks;

/* The sink gets blocks of the plan's fields. Returns when it has finished. */
void plan_run(Context *context, const Rel *plan, Sink *sink);
/* The same for a part of the query, whose LIMIT is not the one that clients hear of. */
void plan_run_inner(Context *context, const Rel *plan, Sink *sink);
/* The result, in order, in the region. */
Blocks plan_collect(Context *context, const Rel *plan);
/* Lines that describe how the plan would run. */
Str plan_explain(Context *context, const Rel *plan);
/* Runs it, drops its rows, and gives the same lines with the rows and time of each operator. */
Str plan_analyze(Context *context, const Rel *plan);

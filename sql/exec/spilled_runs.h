/* ORDER BY's runs in the spill file. A run is cut into pieces, and the first key of each stays in memory. Those keys
 * cut the whole order into tasks that fit in memory, and tell a task which pieces of each run to read. */
#pragma once

#include "sql/exec/order_by.h"

/* Writes the listed rows, which are in order. NULL `rows` stands for the first `count`. */
const SpilledRun *run_spill(Context *context, const Ordering *ordering, const Block *block, const u32 *rows, u32 count);

typedef struct SpilledRuns SpilledRuns;

/* Spills the runs that are still in memory, and sets the source's counts. */
const SpilledRuns *spilled_runs_plan(Context *context, const Ordering *ordering, const SortedRun *runs, u32 count,
                                     Source *source);
/* It may leave out a task's rows if the offset and limit want none of them. */
RunSlices spilled_runs_read(Context *context, Arena *arena, const SpilledRuns *self, u64 task);

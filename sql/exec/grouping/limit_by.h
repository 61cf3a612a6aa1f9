/* LIMIT BY, which keeps its input's order and streams. DISTINCT is LIMIT 1 BY; but executors take turns at one table
 * here, so where order does not matter the optimiser makes that a GROUP BY.
 *
 * Once the table is too large it stays as it is, and every further row is numbered and spilled by its key. Those rows
 * are then decided a share at a time, and sorted back into their order. */
#pragma once

#include "sql/exec/order_by.h"
#include "sql/plan/expr.h"

/* If the input is sorted by one of the keys, `sorted` says how, and the table holds only that key's current value. */
Operator *limit_by_create(Context *context, Fields input, Exprs keys, const SortKey *sorted, u64 offset, u64 limit);
/* For before the sort that feeds `limit_by`: drops the rows that others in their own block already rule out. */
Operator *limit_by_thinner(Context *context, const Operator *limit_by, const Ordering *ordering);
/* For after all of its input: the spilled rows that pass. It has no tasks unless some were spilled. */
Feed limit_by_remainder(Context *context, Operator *limit_by);

/* WHERE and HAVING. Straight after a source it also decides what is read: it skips blocks by their bounds, runs the
 * cheapest conditions first, and fetches other columns only for the rows that pass. */
#pragma once

#include "sql/exec/operator.h"
#include "sql/plan/pruning.h"

/* `output` is some of `input`. `condition` may be NULL. */
Operator *filter_create(Context *context, Fields input, Fields output, const Expr *condition);
/* Says that only so many rows are wanted of any one block, so that the others need not be fetched. */
void filter_keep_first(Operator *filter, u32 rows);

/* A test of one column by which a later operator says, while the query runs, which rows it would drop anyway.
 * It lives in the region, as the first member of a larger struct. */
typedef struct RowHint RowHint;
struct RowHint {
    /* EVERY_ROW_PASSES if it has nothing to say yet. */
    Verdict (*judge)(const RowHint *hint, Pipe *pipe, Bounds bounds);
    const u8 *(*mask)(const RowHint *hint, Pipe *pipe, const Vector *column);
};

void filter_add_hint(Context *context, Operator *filter, ColumnId column, const RowHint *hint);

/* What Summing, Aggregating and CoalescingMergeTree compute for the rows of one key. */
#pragma once

#include "sql/engines/merge_tree/reducer.h"
#include "sql/engines/table.h"

typedef struct {
    /* The results are a value for each of `positions`, whether all of those fit their columns, and whether the row
     * is to be dropped. */
    Reduction reduction;
    Positions positions;
    bool drops_zeros;
} Totals;

/* May leave out the columns that are not `wanted`; with NULL, all are. */
Totals totals_plan(Context *context, const Table *table, const bool *wanted);

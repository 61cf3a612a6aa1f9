/* Aggregates groups of a table's rows, within one block. */
#pragma once

#include "sql/aggregates/aggregate.h"
#include "sql/engines/merge_tree/groups.h"

typedef struct {
    u32 column_count;
    LIST(const AggregateCall *) calls; /* over the columns */
    Exprs results;                     /* over the columns, in a group's first row, and then the calls */
} Reduction;

/* Returns the column that stands for the call in `results`. */
const Expr *reduction_add(Context *context, Reduction *reduction, const AggregateCall *call);

/* Private to one process. */
typedef struct Reducer Reducer;

Reducer *reducer_create(Context *context, Arena *arena, const Reduction *reduction);
/* A row of results for each group. Columns that nothing reads may be NULL. A group's rows are added in the order in
 * which they lie. */
Block reducer_run(Reducer *reducer, Arena *arena, const Block *rows, const Groups *groups);

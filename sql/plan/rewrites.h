/* The optimiser's passes. Each takes a tree that it may change, and returns the tree that stands for it. */
#pragma once

#include "sql/plan/rel.h"

/* Applies `conditions` to the result, moves them and all others towards the scans, and plans the joins on the way. */
Rel *push_conditions(Context *context, Rel *rel, Exprs conditions);
/* Drops the columns that nothing uses. */
Rel *prune_columns(Context *context, Rel *rel);

/* Starts from the plan's root. */
Rel *use_stored_order(Context *context, Rel *rel);

/* The longest top-N whose other columns are fetched afterwards. */
#define MOST_TOP_ROWS_FETCHED 1000

/* These look at one operator, whose inputs have been rewritten already. */
Rel *inline_projection(Context *context, Rel *rel);
Rel *project_after_limit(Context *context, Rel *rel);
Rel *fetch_after_top(Context *context, Rel *rel);
Rel *split_distinct_count(Context *context, Rel *rel);
Rel *share_sums(Context *context, Rel *rel);
Rel *extremes_from_bounds(Context *context, Rel *rel);
Rel *scan_string_lengths(Context *context, Rel *rel);
Rel *scan_json_paths(Context *context, Rel *rel);

/* What the reader of an operator makes of the order of its rows. */
typedef enum { ORDER_UNUSED, ORDER_SHOWS, FIRST_ROWS_WANTED } OrderUse;
Rel *distinct_by_grouping(Context *context, Rel *rel, OrderUse use);

/* Whether any of this one operator's expressions does. */
bool rel_varies(Context *context, const Rel *rel);
/* The scan under a chain of projections and filters that give the same rows each time, or NULL. */
Rel *repeatable_scan(Context *context, Rel *rel);
/* Repeats the input's rows, and returns the column that numbers the copies from 0. */
const Expr *repeat_rows(Context *context, Rel **input, u32 copies);
const Expr *is_copy(Context *context, const Expr *copy, u32 number);

/* An expression over an operator's fields, written over its input instead. */
typedef struct {
    const Fields *fields;
    Exprs exprs; /* for the first fields */
} Definitions;

const Expr *substitute_definition(void *definitions, const Expr *expr);

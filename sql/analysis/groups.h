/* The steps that GROUP BY, its sets and its totals are planned in. */
#pragma once

#include "sql/analysis/scope.h"

/* Rows that are still to be grouped: the input's own, or groups that hold the saved states of their aggregates. */
typedef struct {
    Rel *rel;
    Exprs written; /* the distinct keys that are not constant, as the query has them */
    Exprs keys;    /* each of those over `rel`, and perhaps more after them */
    LIST(const AggregateCall *) calls;
    bool needs_rows; /* without keys too, no rows make no group */
} Rows;

/* grouping.c */
Rows rows_of_input(Scope *scope, const GroupBy *group_by);
/* A row for each group, with a field for each key and then one for each saved state. */
Rel *save_groups(Context *context, Rows rows);
/* The same rows, taken from `saved`, whose fields start and end like those of save_groups(). */
Rows rows_of_saved(Context *context, Rows rows, Rel *saved);
/* Makes the groups scope->input, and notes the column of each aggregate. Returns those of the keys. */
Exprs finish_groups(Scope *scope, Rows rows);
/* Adds a column to scope->input, a PROJECT, to stand for a key or a placeholder. */
void give_meaning(Scope *scope, const Expr *meaning, const Expr *value);
/* The column that a key means under group_by_use_nulls, or else the key. */
const Expr *meaning_of_key(const Scope *scope, const Expr *key);
/* What grouping() gives for the groups of `set`. */
u64 grouping_bits(const Scope *scope, const GroupBy *group_by, Exprs arguments, Exprs set);
void plan_groups_of(Scope *scope, const GroupBy *group_by, Rows rows);

/* grouping_sets.c */
void plan_sets(Scope *scope, const GroupBy *group_by, Rows rows);

/* totals.c: the rows, read now and kept for both the result and its totals. */
Rows rows_kept_for_totals(Scope *scope, Rows rows);

/* Rows that come from other queries: views, and the clauses for which the planner runs a query and reworks its
 * result. */
#pragma once

#include "sql/analysis/scope.h"

/* view.c: NULL unless the source names a view, with or without arguments. */
Rel *plan_view(Scope *scope, const TableSource *source, ScopeTable *table);

/* table_filters.c: the rows that additional_table_filters leaves of a table or view. */
Rel *plan_table_filter(Scope *scope, const ScopeTable *table, Rel *rows);
/* Whether that setting is set, and acts on what is being planned. */
bool table_filters_apply(const Context *context);

/* recursive.c: a query of WITH RECURSIVE, which need not read itself. */
Rel *plan_recursive(Scope *owner, NamedQuery *query);

/* relative_limit.c: plan_plain_select(), and also WITH FILL and limits that are fractions. */
Rel *plan_select(Scope *scope, const Select *select);

/* fill.c */
bool select_fills(const Select *select);
/* The SELECT has no LIMIT or OFFSET. Rows after the first `wanted` may be left out. */
Rel *plan_filled_select(Scope *scope, const Select *select, u64 wanted);

/* derived.c */
/* plan_plain_select() for a plan that will run on its own. */
Rel *plan_uncorrelated(Scope *scope, const Select *select);
/* Rows in the region, under the names and types of `fields`. */
const Relation *relation_like(Context *context, Str name, Fields fields, const Block *blocks, u32 count);
/* The input's first columns, under the names and types of `wanted`. */
Rel *plan_as_fields(Context *context, Rel *input, Fields wanted);

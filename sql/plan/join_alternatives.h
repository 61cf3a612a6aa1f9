/* Keeps a join on `p OR q` from comparing every pair of rows. */
#pragma once

#include "sql/plan/rel.h"

/* Adds whatever all the alternatives of one of the conditions require. */
void add_common_conjuncts(Context *context, Exprs *conditions);
/* Adds to `own` what the conditions with alternatives require of this input alone. */
void add_implied_conditions(Context *context, const Rel *input, Exprs conditions, Exprs *own);

/* Whether it has alternatives, and each of them an equality between the two sides. */
bool has_keyed_alternatives(Context *context, const Rel *left, const Rel *right, const Expr *condition);
/* For a join whose keys have been taken. If it is large and has none, gives the same rows by way of those equalities.
 */
Rel *join_by_alternatives(Context *context, Rel *join);

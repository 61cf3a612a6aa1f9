/* Finds the equalities in a join's condition that its hash table can answer. */
#pragma once

#include "sql/plan/rel.h"

/* Of a condition that may be NULL. */
Exprs conjuncts_of(Context *context, const Expr *condition);
/* Whether the input's rows alone decide its value. */
bool reads_only(Context *context, const Rel *input, const Expr *expr);

/* Whether the condition equates something of one side with something of the other. */
bool join_key_of(Context *context, const Rel *left, const Rel *right, const Expr *condition, JoinKey *key);
/* Casts both sides to one type. False if there is none. */
bool join_key_unify(Context *context, JoinKey *key);
/* Makes keys of the conditions that can be, and the join's condition of the rest. */
void join_take_keys(Context *context, Rel *join, Exprs conditions);

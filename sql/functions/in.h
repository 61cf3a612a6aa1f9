/* `x IN set`. The result is a call of `in` or `notIn` with the one argument x, and the set in its data. */
#pragma once

#include "sql/plan/expr.h"

/* `right` is the constant after IN: one element, or a tuple or array of them. If `left` is a tuple, so is each element.
 * A list that is not constant becomes comparisons joined by `or`. The same as binding in(left, right). */
const Expr *expr_in_list(Context *context, const Expr *left, const Expr *right, bool negated);

/* How a subquery's rows become the members of a set. */
typedef struct {
    const Type *type; /* `left`'s, without Nullable */
    const Type *row_type;
    bool by_fields;
} SetMembers;

/* The subquery has one column of `left`'s kind, or one for each field of a tuple. `types` are in the region. */
SetMembers in_members_for(Context *context, const Expr *left, const Type *const *types, u32 type_count);
/* Leaves out NULLs, and values that the type cannot hold. */
const Vector *in_members(Context *context, Arena *arena, SetMembers members, const Block *block);
/* The values are copied, so the blocks need not outlive the call. */
const Expr *expr_in_blocks(Context *context, const Expr *left, SetMembers members, const Block *blocks, u32 block_count,
                           bool negated);

/* For a call of `in` or `notIn`: the set's distinct values, flat and in no order, in the argument's type without
 * Nullable. NULLs, and values that the type cannot hold, are left out. */
const Vector *in_set_values(const Call *call);

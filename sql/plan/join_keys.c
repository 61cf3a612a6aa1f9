#include "sql/plan/join_keys.h"

#include "sql/functions/cast.h"
#include "sql/functions/function.h"

Exprs conjuncts_of(Context *context, const Expr *condition)
{
    Exprs conjuncts = { 0 };
    if (condition)
        expr_add_conjuncts(context->arena, &conjuncts, condition);
    return conjuncts;
}

bool reads_only(Context *context, const Rel *input, const Expr *expr)
{
    return !expr->varies && fields_cover(context, &input->fields, expr);
}

/* Splits a comparison of one side with the other, and says whether it was written right side first. */
static bool split_comparison(Context *context, const Rel *left, const Rel *right, const Expr *comparison, JoinKey *key,
                             bool *is_flipped)
{
    const Expr *const *sides = comparison->call->written;
    if (comparison->call->written_count != 2 || sides[0]->kind == EXPR_CONSTANT || sides[1]->kind == EXPR_CONSTANT)
        return false;
    *is_flipped = !reads_only(context, left, sides[0]);
    key->left = sides[*is_flipped];
    key->right = sides[!*is_flipped];
    return reads_only(context, left, key->left) && reads_only(context, right, key->right);
}

bool join_key_unify(Context *context, JoinKey *key)
{
    const Type *types[] = { key->left->type, key->right->type };
    const Type *common = common_type_or_null(context, types, 2);
    if (!common && type_is_native_number(types[0]) && type_is_native_number(types[1]) && type_is_integer(types[0]) &&
        type_is_integer(types[1]))
        common =
            type_with_flags(context->shared, type_of(TYPE_INT128), types[0]->nullable || types[1]->nullable, false);
    if (!common)
        return false;
    common = type_with_flags(context->shared, common, common->nullable, false);
    key->left = expr_cast(context, key->left, common, CAST_SQL);
    key->right = expr_cast(context, key->right, common, CAST_SQL);
    return true;
}

bool join_key_of(Context *context, const Rel *left, const Rel *right, const Expr *condition, JoinKey *key)
{
    bool is_flipped;
    key->nulls_match = expr_is_call(condition, "isNotDistinctFrom");
    return (key->nulls_match || expr_is_call(condition, "equals")) &&
           split_comparison(context, left, right, condition, key, &is_flipped);
}

/* ASOF searches the right side's rows in order, so that side is sorted by its keys. */
static void take_inequality(Context *context, Rel *join, Exprs rest)
{
    const Expr *condition = rest.count == 1 ? rest.items[0] : NULL;
    bool is_less = condition && (expr_is_call(condition, "less") || expr_is_call(condition, "lessOrEquals"));
    bool is_greater = condition && (expr_is_call(condition, "greater") || expr_is_call(condition, "greaterOrEquals"));
    Rel **right = &join->inputs.items[1];
    JoinKey key = { 0 };
    bool is_flipped;
    if (!(is_less || is_greater) ||
        !split_comparison(context, join->inputs.items[0], *right, condition, &key, &is_flipped) ||
        !join_key_unify(context, &key))
        fail(INVALID_JOIN_ON_EXPRESSION,
             "An ASOF join needs equalities and exactly one inequality between its two sides");
    join->join.looks_ahead = is_less != is_flipped;
    join->join.is_strict = expr_is_call(condition, "less") || expr_is_call(condition, "greater");
    LIST_ADD(context->shared, &join->join.keys, key);
    Rel *project = rel_pass_on(context, *right, (*right)->fields);
    FOR_EACH (each, join->join.keys)
        each->right = rel_add_expr(context, project, STR("key"), each->right);
    *right = rel_new(context, REL_SORT, project);
    FOR_EACH (each, join->join.keys)
        LIST_ADD(context->shared, &(*right)->order, (SortKey){ each->right->column });
}

void join_take_keys(Context *context, Rel *join, Exprs conditions)
{
    Exprs rest = { 0 };
    FOR_EACH (condition, conditions) {
        JoinKey key;
        if (join_key_of(context, join->inputs.items[0], join->inputs.items[1], *condition, &key) &&
            join_key_unify(context, &key))
            LIST_ADD(context->shared, &join->join.keys, key);
        else
            LIST_ADD(context->arena, &rest, *condition);
    }
    if (join->join.pairing == PAIR_ASOF)
        take_inequality(context, join, rest);
    join->condition = join->join.pairing == PAIR_ASOF ? NULL : expr_conjunction(context, rest);
}

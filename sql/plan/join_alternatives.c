#include "sql/plan/join_alternatives.h"

#include "sql/functions/arguments.h"
#include "sql/functions/function.h"
#include "sql/plan/estimate.h"
#include "sql/plan/join_keys.h"
#include "sql/plan/rewrites.h"

/* Fewer pairs are soon compared, and come in the order that users expect. */
#define FEWEST_PAIRS 1e7
#define MOST_ALTERNATIVES 16

static void add_alternatives(Context *context, Exprs *alternatives, const Expr *condition)
{
    if (!expr_is_call(condition, "or")) {
        LIST_ADD(context->arena, alternatives, condition);
        return;
    }
    for (u32 i = 0; i < condition->call->count; i++)
        add_alternatives(context, alternatives, condition->call->arguments[i]);
}

/* None unless it is an OR that is worth taking apart. */
static Exprs alternatives_of(Context *context, const Expr *condition)
{
    Exprs alternatives = { 0 };
    if (expr_is_call(condition, "or") && !condition->varies)
        add_alternatives(context, &alternatives, condition);
    return alternatives.count >= 2 && alternatives.count <= MOST_ALTERNATIVES ? alternatives : (Exprs){ 0 };
}

static bool has_conjunct(Context *context, const Expr *alternative, const Expr *wanted)
{
    bool found = false;
    Exprs conjuncts = conjuncts_of(context, alternative);
    FOR_EACH (conjunct, conjuncts)
        found = found || expr_equal(*conjunct, wanted);
    return found;
}

void add_common_conjuncts(Context *context, Exprs *conditions)
{
    for (u32 i = 0, count = conditions->count; i < count; i++) {
        Exprs alternatives = alternatives_of(context, conditions->items[i]);
        Exprs candidates = conjuncts_of(context, alternatives.count ? alternatives.items[0] : NULL);
        FOR_EACH (candidate, candidates) {
            bool is_common = !(*candidate)->can_fail;
            FOR_EACH (alternative, alternatives)
                is_common = is_common && has_conjunct(context, *alternative, *candidate);
            if (is_common)
                LIST_ADD(context->arena, conditions, *candidate);
        }
    }
}

/* NULL if the alternative requires nothing of the input. */
static const Expr *own_part(Context *context, const Rel *input, const Expr *alternative)
{
    Exprs own = { 0 };
    Exprs conjuncts = conjuncts_of(context, alternative);
    FOR_EACH (conjunct, conjuncts) {
        if (!(*conjunct)->can_fail && reads_only(context, input, *conjunct))
            LIST_ADD(context->arena, &own, *conjunct);
    }
    return expr_conjunction(context, own);
}

void add_implied_conditions(Context *context, const Rel *input, Exprs conditions, Exprs *own)
{
    FOR_EACH (condition, conditions) {
        Exprs parts = alternatives_of(context, *condition);
        bool is_implied = parts.count > 0;
        FOR_EACH (part, parts) {
            *part = own_part(context, input, *part);
            is_implied = is_implied && *part;
        }
        if (is_implied)
            LIST_ADD(context->arena, own, expr_call(context, STR("or"), parts.items, parts.count));
    }
}

/* Equal floats may differ in their bits, which is what a key compares. */
static bool find_key(Context *context, const Rel *left, const Rel *right, const Expr *alternative, JoinKey *key)
{
    Exprs conjuncts = conjuncts_of(context, alternative);
    FOR_EACH (conjunct, conjuncts) {
        if (!(*conjunct)->can_fail && join_key_of(context, left, right, *conjunct, key) && !key->nulls_match &&
            join_key_unify(context, key) && key->left->type->layout <= LAYOUT_STRING && !type_is_float(key->left->type))
            return true;
    }
    return false;
}

bool has_keyed_alternatives(Context *context, const Rel *left, const Rel *right, const Expr *condition)
{
    Exprs alternatives = alternatives_of(context, condition);
    bool has = alternatives.count > 0;
    FOR_EACH (alternative, alternatives)
        has = has && find_key(context, left, right, *alternative, &(JoinKey){ 0 });
    return has;
}

/* Both sides are repeated, and copy i of a row looks for its partners by the key of alternative i. A pair is kept in
 * the copy of the first alternative that holds for it, and so only once. */
static Rel *join_copies(Context *context, Rel *join, Exprs alternatives)
{
    const Rel *left = join->inputs.items[0];
    const Rel *right = join->inputs.items[1];
    JoinKey copy = { repeat_rows(context, &join->inputs.items[0], alternatives.count),
                     repeat_rows(context, &join->inputs.items[1], alternatives.count) };
    LIST_ADD(context->shared, &join->join.keys, copy);
    Exprs branches = { 0 };
    for (u32 i = 0; i < alternatives.count; i++) {
        JoinKey key;
        find_key(context, left, right, alternatives.items[i], &key);
        const Expr *blank = expr_default(context, type_plain(context->shared, key.left->type));
        key.left = EXPR_CALL_OF(context, "if", is_copy(context, copy.left, i), key.left, blank);
        key.right = EXPR_CALL_OF(context, "if", is_copy(context, copy.right, i), key.right, blank);
        LIST_ADD(context->shared, &join->join.keys, key);
        LIST_ADD(context->arena, &branches, alternatives.items[i]);
        LIST_ADD(context->arena, &branches, expr_integer(context, copy.left->type, i));
    }
    LIST_ADD(context->arena, &branches, expr_integer(context, copy.left->type, alternatives.count));
    const Expr *first = expr_call(context, STR("multiIf"), branches.items, branches.count);
    join->condition = EXPR_CALL_OF(context, "and", join->condition, EXPR_CALL_OF(context, "equals", first, copy.left));
    return join;
}

/* The rows of one side that no alternative finds a partner for, with the join's fields. */
static Rel *without_partners(Context *context, const Rel *join, u32 side, Exprs alternatives)
{
    const Rel *kept = join->inputs.items[side];
    Rel *rows = rel_copy(context, kept);
    FOR_EACH (alternative, alternatives) {
        Rel *others = rel_copy(context, join->inputs.items[!side]);
        rows = rel_join(context, rel_pass_on(context, rows, kept->fields), others, KEEP_LEFT, PAIR_ANTI, NULL);
        JoinKey key;
        find_key(context, kept, others, *alternative, &key);
        LIST_ADD(context->shared, &rows->join.keys, key);
        rows->condition = join->condition;
    }
    return rel_pass_on(context, rows, join->fields);
}

static Rel *outer_join_in_parts(Context *context, Rel *join, Exprs alternatives)
{
    Rel *inner = rel_copy(context, join);
    inner->join.kind = KEEP_NEITHER;
    Rel *all =
        rel_new(context, REL_UNION, rel_pass_on(context, join_copies(context, inner, alternatives), join->fields));
    all->fields = join->fields;
    for (u32 side = 0; side < 2; side++) {
        if (join->join.kind == KEEP_BOTH || join->join.kind == (side ? KEEP_RIGHT : KEEP_LEFT))
            LIST_ADD(context->shared, &all->inputs, without_partners(context, join, side, alternatives));
    }
    return all;
}

Rel *join_by_alternatives(Context *context, Rel *join)
{
    Rel *left = join->inputs.items[0];
    Rel *right = join->inputs.items[1];
    if (join->join.keys.count || !join->condition || join->condition->varies ||
        rel_estimate(left).rows * rel_estimate(right).rows < FEWEST_PAIRS)
        return join;
    bool can_reread = repeatable_scan(context, left) && repeatable_scan(context, right);
    Exprs conditions = conjuncts_of(context, join->condition);
    FOR_EACH (condition, conditions) {
        if (!has_keyed_alternatives(context, left, right, *condition))
            continue;
        Exprs alternatives = alternatives_of(context, *condition);
        if (join->join.pairing == PAIR_ALL && join->join.kind == KEEP_NEITHER)
            return join_copies(context, join, alternatives);
        if (join->join.pairing == PAIR_ALL && can_reread)
            return outer_join_in_parts(context, join, alternatives);
        if (join->join.pairing == PAIR_ANTI && can_reread)
            return without_partners(context, join, 0, alternatives);
    }
    return join;
}

#include "sql/plan/joins.h"

#include "sql/plan/estimate.h"
#include "sql/plan/join_alternatives.h"
#include "sql/plan/join_keys.h"
#include "sql/plan/rewrites.h"

/* Inputs smaller than this are joined as written, which keeps their rows in the order that users expect. */
#define REORDER_ROWS 10000
/* Ordering takes the cube of the number of tables. */
#define MOST_REORDERED 16

static void swap_sides(Rel *join)
{
    Rel *left = join->inputs.items[0];
    join->inputs.items[0] = join->inputs.items[1];
    join->inputs.items[1] = left;
    KeptSides kind = join->join.kind;
    join->join.kind = kind == KEEP_LEFT ? KEEP_RIGHT : kind == KEEP_RIGHT ? KEEP_LEFT : kind;
}

static void put_kept_side_first(Rel *join)
{
    if (join->join.kind == KEEP_RIGHT && join->join.pairing != PAIR_ALL)
        swap_sides(join);
}

Rel *plan_join_as_written(Context *context, Rel *join)
{
    put_kept_side_first(join);
    join_take_keys(context, join, conjuncts_of(context, join->condition));
    return join;
}

/* Moves the conditions that need only this input out of the list. One that can fail stays: the join may guard it. */
static Exprs take_own(Context *context, const Rel *input, Exprs *conditions)
{
    Exprs own = { 0 };
    Exprs others = { 0 };
    FOR_EACH (condition, *conditions) {
        bool moves = !(*condition)->can_fail && reads_only(context, input, *condition);
        LIST_ADD(context->arena, moves ? &own : &others, *condition);
    }
    *conditions = others;
    return own;
}

static bool is_better_swapped(const Rel *left, const Rel *right)
{
    f64 right_rows = rel_estimate(right).rows;
    return right_rows > REORDER_ROWS && right_rows > rel_estimate(left).rows;
}

/* Any join but INNER ALL keeps its place. A side's rows may be filtered first by WHERE if the join invents no rows
 * for that side, and by ON if it keeps none that do not match. */
static Rel *plan_fixed(Context *context, Rel *rel, Exprs above)
{
    put_kept_side_first(rel);
    const JoinSpec *join = &rel->join;
    Exprs on = conjuncts_of(context, rel->condition);
    if (join->pairing == PAIR_ALL)
        add_common_conjuncts(context, &on);
    for (u32 side = 0; side < 2; side++) {
        Rel **input = &rel->inputs.items[side];
        bool is_kept = join->kind == (side ? KEEP_RIGHT : KEEP_LEFT);
        Exprs own = { 0 };
        if (is_kept)
            own = take_own(context, *input, &above);
        else if (join->kind != KEEP_BOTH)
            own = take_own(context, *input, &on);
        *input = push_conditions(context, *input, own);
    }
    if (join->pairing == PAIR_ALL && is_better_swapped(rel->inputs.items[0], rel->inputs.items[1]))
        swap_sides(rel);
    join_take_keys(context, rel, on);
    return rel_filter(context, join_by_alternatives(context, rel), expr_conjunction(context, above));
}

typedef LIST(Rel *) Rels;

static bool is_inner(const Rel *rel)
{
    return rel->kind == REL_JOIN && rel->join.kind == KEEP_NEITHER && rel->join.pairing == PAIR_ALL;
}

static void flatten(Context *context, Rel *rel, Rels *inputs, Exprs *conditions)
{
    if (!is_inner(rel)) {
        LIST_ADD(context->arena, inputs, rel);
        return;
    }
    FOR_EACH (input, rel->inputs)
        flatten(context, *input, inputs, conditions);
    if (rel->condition)
        expr_add_conjuncts(context->arena, conditions, rel->condition);
}

/* About how many rows joining the two gives. */
static f64 joined_rows(Context *context, const Rel *left, const Rel *right, Exprs conditions)
{
    bool has_key = false;
    FOR_EACH (condition, conditions)
        has_key = has_key || join_key_of(context, left, right, *condition, &(JoinKey){ 0 }) ||
                  has_keyed_alternatives(context, left, right, *condition);
    return estimate_join(rel_estimate(left), rel_estimate(right), has_key).rows;
}

/* Joins two inputs by every condition that they can now answer. Those that can fail wait for the last join. */
static Rel *join_pair(Context *context, Rel *left, Rel *right, Exprs *conditions, bool is_last)
{
    Rel *join = rel_join(context, left, right, KEEP_NEITHER, PAIR_ALL, NULL);
    if (is_better_swapped(left, right))
        swap_sides(join);
    Exprs own = { 0 };
    Exprs others = { 0 };
    FOR_EACH (condition, *conditions) {
        bool is_key = join_key_of(context, left, right, *condition, &(JoinKey){ 0 });
        bool is_due = is_last || is_key || (!(*condition)->can_fail && reads_only(context, join, *condition));
        LIST_ADD(context->arena, is_due ? &own : &others, *condition);
    }
    *conditions = others;
    join_take_keys(context, join, own);
    return join_by_alternatives(context, join);
}

/* A key compares bits after a cast, so it pairs NaN with NaN, and a date with the time that it wraps to. ON does too in
 * ClickHouse, but WHERE must not. */
static bool is_looser_as_key(const JoinKey *key)
{
    const Type *left = key->left->type;
    const Type *right = key->right->type;
    bool is_time = type_is_datetime(left) || type_is_datetime(right);
    return type_is_float(left) || type_is_float(right) || (is_time && left->id != right->id);
}

/* Those of the conditions that must be checked again if they become keys between the inputs. */
static Exprs loose_equalities(Context *context, const Rel *all, Rels inputs, Exprs conditions)
{
    Exprs loose = { 0 };
    FOR_EACH (condition, conditions) {
        JoinKey key;
        bool is_loose = join_key_of(context, all, all, *condition, &key) && !key.nulls_match && is_looser_as_key(&key);
        FOR_EACH (input, inputs)
            is_loose = is_loose && !reads_only(context, *input, *condition);
        if (is_loose)
            LIST_ADD(context->arena, &loose, *condition);
    }
    return loose;
}

/* Inner joins may run in any order: always join next the pair with the smallest result. */
static Rel *plan_inner(Context *context, Rel *rel, Exprs above)
{
    Rels inputs = { 0 };
    Exprs conditions = { 0 };
    flatten(context, rel, &inputs, &conditions);
    Exprs rechecked = loose_equalities(context, rel, inputs, above);
    FOR_EACH (condition, above)
        LIST_ADD(context->arena, &conditions, *condition);
    add_common_conjuncts(context, &conditions);
    FOR_EACH (input, inputs) {
        Exprs own = take_own(context, *input, &conditions);
        add_implied_conditions(context, *input, conditions, &own);
        *input = push_conditions(context, *input, own);
    }
    while (inputs.count > 1) {
        u32 left = 0;
        u32 right = 1;
        f64 fewest = joined_rows(context, inputs.items[0], inputs.items[1], conditions);
        bool reorders = fewest > REORDER_ROWS && inputs.count <= MOST_REORDERED;
        for (u32 a = 0; reorders && a < inputs.count; a++) {
            for (u32 b = a + 1; b < inputs.count; b++) {
                f64 rows = joined_rows(context, inputs.items[a], inputs.items[b], conditions);
                if (rows < fewest) {
                    fewest = rows;
                    left = a;
                    right = b;
                }
            }
        }
        inputs.items[left] =
            join_pair(context, inputs.items[left], inputs.items[right], &conditions, inputs.count == 2);
        inputs.count--;
        memmove(inputs.items + right, inputs.items + right + 1, (inputs.count - right) * sizeof *inputs.items);
    }
    inputs.items[0]->fields = rel->fields;
    return rel_filter(context, inputs.items[0], expr_conjunction(context, rechecked));
}

Rel *plan_join(Context *context, Rel *join, Exprs conditions)
{
    return is_inner(join) ? plan_inner(context, join, conditions) : plan_fixed(context, join, conditions);
}

#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"
#include "sql/plan/joins.h"
#include "sql/plan/rewrites.h"
#include "sql/plan/row_order.h"

/* Whether the condition means the same below an operator that defines its columns so. */
static bool can_substitute(Context *context, const Definitions *definitions, const Expr *condition)
{
    bool can = !condition->varies;
    Exprs columns = expr_columns(context, condition);
    FOR_EACH (column, columns) {
        u32 position = fields_position(definitions->fields, (*column)->column);
        can = can && position < definitions->exprs.count && !definitions->exprs.items[position]->varies;
    }
    return can;
}

/* Pushes what it can into one input, and returns the rest. */
static Exprs push_through(Context *context, Rel **input, Definitions definitions, Exprs conditions, bool drops_rows)
{
    Exprs below = { 0 };
    Exprs above = { 0 };
    FOR_EACH (condition, conditions) {
        /* One that can fail stays behind whatever drops rows first, which may be its guard. */
        bool is_guarded = (*condition)->can_fail && (above.count > 0 || drops_rows);
        if (!is_guarded && can_substitute(context, &definitions, *condition))
            LIST_ADD(context->arena, &below, expr_rewrite(context, *condition, substitute_definition, &definitions));
        else
            LIST_ADD(context->arena, &above, *condition);
    }
    *input = push_conditions(context, *input, below);
    return above;
}

/* The fields that an operator passes on in a way that lets a condition on them go first. */
static Definitions definitions_of(Context *context, const Rel *rel, const Rel *input)
{
    if (rel->kind == REL_PROJECT || rel->kind == REL_AGGREGATE)
        return (Definitions){ &rel->fields, rel->exprs };
    if (rel->kind == REL_UNION)
        return (Definitions){ &rel->fields, fields_columns(context, input->fields) };
    /* An ARRAY JOIN may have dropped some of its input's fields. */
    Fields passed = { rel->fields.items, rel->fields.count - rel->exprs.count };
    return (Definitions){ &rel->fields, fields_columns(context, passed) };
}

/* A condition on a column that is constant in one branch of a union, as _table is, can rule the branch out. */
static bool rules_out_all(Context *context, Exprs conditions)
{
    FOR_EACH (condition, conditions) {
        const Expr *test = *condition;
        if (test->kind != EXPR_CALL || test->varies || test->can_fail || expr_columns(context, test).count)
            continue;
        if (!*mask_of_true(context->arena, evaluate(context, context->arena, test, &(Block){ .rows = 1 })))
            return true;
    }
    return false;
}

static bool lets_conditions_through(Context *context, const Rel *rel)
{
    bool lets = rel->kind == REL_PROJECT || rel->kind == REL_SORT || rel->kind == REL_UNION ||
                rel->kind == REL_ARRAY_JOIN || (rel->kind == REL_AGGREGATE && rel->exprs.count > 0);
    return lets && !rel_reads_other_rows(context, rel);
}

Rel *push_conditions(Context *context, Rel *rel, Exprs conditions)
{
    if (rel->kind == REL_JOIN)
        return plan_join(context, rel, conditions);
    if (rel->kind == REL_FILTER && !rel_reads_other_rows(context, rel)) {
        Exprs all = { 0 };
        expr_add_conjuncts(context->arena, &all, rel->condition);
        FOR_EACH (condition, conditions)
            LIST_ADD(context->arena, &all, *condition);
        return push_conditions(context, rel->inputs.items[0], all);
    }
    if (rel->kind == REL_SCAN && rules_out_all(context, conditions))
        rel->relation = relation_of_blocks(context, rel->relation->name, rel->relation->fields, NULL, 0);
    bool lets_through = conditions.count && lets_conditions_through(context, rel);
    Exprs rest = conditions;
    FOR_EACH (input, rel->inputs) {
        if (lets_through)
            rest = push_through(context, input, definitions_of(context, rel, *input), conditions,
                                rel->kind == REL_ARRAY_JOIN);
        else
            *input = push_conditions(context, *input, (Exprs){ 0 });
    }
    return rel_filter(context, rel, expr_conjunction(context, rest));
}

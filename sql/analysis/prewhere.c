/* PREWHERE is a WHERE, except under FINAL: there it chooses the rows that are folded. */
#include "sql/access/access.h"
#include "sql/analysis/scope.h"
#include "sql/cluster/pushdown.h"
#include "sql/engines/merge_tree/merge_tree.h"

typedef struct {
    Context *context;
    const Rel *rel;
    bool is_foreign; /* it reads a column that the scan lacks */
} Descent;

/* A projection's column becomes its expression, and a scan's its position. */
static const Expr *one_step_down(void *data, const Expr *expr)
{
    Descent *descent = data;
    const Rel *rel = descent->rel;
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    for (u32 i = 0; i < rel->fields.count; i++)
        if (rel->fields.items[i].id == expr->column && type_equal(rel->fields.items[i].type, expr->type))
            return rel->kind == REL_SCAN ? expr_column(descent->context, i, expr->type) : rel->exprs.items[i];
    descent->is_foreign |= rel->kind == REL_SCAN;
    return expr;
}

bool plan_prewhere_under_final(Scope *scope, const Expr *condition)
{
    Context *context = scope->context;
    if (!scope->select->from->final && !context->settings->final)
        return false;
    Rel *rel = scope->input;
    for (; rel->inputs.count; rel = rel->inputs.items[0])
        if (rel->kind == REL_PROJECT)
            condition = expr_rewrite(context, condition, one_step_down, &(Descent){ context, rel });
    /* The condition must not see rows that a definer's view leaves out. */
    if (rel->kind != REL_SCAN ||
        (!scope->remote &&
         !access_allows(context, PRIVILEGE_SELECT, (TableName){ rel->relation->database, rel->relation->name })))
        return false;
    Descent descent = { context, rel };
    condition = expr_rewrite(context, condition, one_step_down, &descent);
    const Relation *filtered = descent.is_foreign ? NULL
                               : scope->remote    ? remote_with_prewhere(context, remote_of(rel), condition)
                                                  : merge_tree_fold_only(context, rel->relation, condition);
    if (filtered)
        rel->relation = filtered;
    return filtered;
}

/* Scalar and EXISTS subqueries. One that uses no outer column is run at once, and becomes a constant. */
#include "sql/analysis/scope.h"
#include "sql/exec/run.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"
#include "sql/syntax/lexer.h"

/* Returns how many rows the plan gives, up to `most`. If there is one, `block` starts with it. */
static u64 run_for_first_row(Context *context, Rel *plan, u64 most, Block *first)
{
    Blocks blocks = plan_collect(context, plan_limit(context, plan, most, 0));
    u64 rows = 0;
    FOR_EACH (block, blocks) {
        if (!rows)
            *first = *block;
        rows += block->rows;
    }
    return rows;
}

Rel *plan_correlatable(Scope *scope, const Select *select, Correlation *correlation)
{
    Scope *inner = scope_new(scope->analysis, scope);
    inner->correlation = scope->has_tables && scope->input ? correlation : NULL;
    return plan_in_scope(inner, select);
}

/* It is run on this host, wherever the expression around it is computed. */
static Rel *plan_here(Scope *scope, const Select *select, Correlation *correlation)
{
    bool was_on_shards = scope->analysis->is_on_shards;
    scope->analysis->is_on_shards = false;
    Rel *plan = plan_correlatable(scope, select, correlation);
    scope->analysis->is_on_shards = was_on_shards;
    return plan;
}

static const Expr *as_nullable(Context *context, const Expr *value)
{
    if (!type_can_be_nullable(value->type))
        return value;
    return expr_cast(context, value, type_nullable(context->shared, value->type), CAST_SQL);
}

/* Several columns make a tuple. With no row a lone column is NULL, so its type is Nullable even when there is one. */
const Expr *as_one_value(Context *context, Exprs columns)
{
    if (columns.count != 1)
        return expr_call(context, STR("tuple"), columns.items, columns.count);
    return as_nullable(context, columns.items[0]);
}

/* Whether it is a lone count, which is 0 and not NULL for an outer row that nothing matches. */
static bool only_counts(const Select *select)
{
    const Node *column = select->columns.items[0];
    return select->columns.count == 1 && column->kind == NODE_CALL && !column->window &&
           word_is_any(column->name, "count countIf countDistinct uniq uniqExact") && !select->group_by.count &&
           select->grouping == GROUP_PLAIN && !select->having && !select->limit && !select->offset;
}

const Expr *resolve_scalar_subquery(Scope *scope, const Select *select)
{
    Context *context = scope->context;
    Correlation correlation = { .is_scalar = true };
    Rel *plan = plan_here(scope, select, &correlation);
    Exprs values =
        fields_columns(context, (Fields){ plan->fields.items, plan->fields.count - correlation.outer.count });
    if (correlation.domain && only_counts(select)) {
        const Expr *count = defer_correlated(scope, plan, &correlation, values.items[0]);
        return as_one_value(context, (Exprs){ &count, 1 });
    }
    if (correlation.domain)
        return defer_correlated(scope, plan, &correlation, as_nullable(context, as_one_value(context, values)));

    Block block = { 0 };
    u64 rows = run_for_first_row(context, plan, 2, &block);
    if (rows > 1)
        fail(INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "A subquery that stands for one value gave more than one row");
    if (!rows) {
        const Type *type = as_nullable(context, as_one_value(context, values))->type;
        if (type->layout == LAYOUT_ARRAY)
            fail(INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "A subquery gave no row, and %s cannot be NULL",
                 type_name(context->arena, type));
        return expr_default(context, type);
    }
    for (u32 i = 0; i < values.count; i++)
        values.items[i] =
            expr_constant(context, vector_retype(scope->analysis->scratch, block.columns[i], values.items[i]->type));
    return as_one_value(context, values);
}

const Expr *resolve_exists(Scope *scope, const Node *call)
{
    Context *context = scope->context;
    if (call->arguments.count != 1 || call->arguments.items[0]->kind != NODE_SUBQUERY)
        fail(SYNTAX_ERROR, "EXISTS takes a subquery");
    Correlation correlation = { 0 };
    Rel *plan = plan_here(scope, call->arguments.items[0]->select, &correlation);
    if (correlation.domain)
        return defer_correlated(scope, plan, &correlation, integer_constant(context, TYPE_UINT8, 1));
    return integer_constant(context, TYPE_UINT8, run_for_first_row(context, plan, 1, &(Block){ 0 }) > 0);
}

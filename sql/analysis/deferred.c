/* Values that take an operator to compute, and making expressions ready for the plan as it stands. */
#include "sql/analysis/scope.h"

void refuse_lambda_parameters(Scope *scope, const Expr *input)
{
    Exprs columns = expr_columns(scope->context, input);
    FOR_EACH (column, columns)
        if ((*column)->column >= scope->context->query->column_count && scope->input)
            fail(BAD_ARGUMENTS,
                 "A lambda's parameter cannot be used in arrayJoin, or in an aggregate or window function");
}

const Expr *defer(Scope *scope, Deferred deferred, const Type *type)
{
    Arena *arena = scope->analysis->scratch;
    deferred.column = expr_column(scope->context, rel_new_column(scope->context), type);
    FOR_EACH (input, deferred.inputs) {
        refuse_lambda_parameters(scope, *input);
        const char *late = late_function_within(scope, *input);
        if (late)
            expr_map_put(&scope->late_columns, deferred.column, late);
    }
    /* Each one adds to the plan's depth and to the width of every operator above it. */
    analysis_expand(scope->analysis, scope->deferred.count + scope->columns.count, 0);
    Deferred *kept = arena_copy(arena, &deferred, sizeof deferred);
    LIST_ADD(arena, &scope->deferred, kept);
    expr_map_put(&scope->deferred_by_column, deferred.column, kept);
    return deferred.column;
}

void give_last_field(Scope *scope, Deferred *deferred)
{
    Fields *fields = &scope->input->fields;
    fields->items[fields->count - 1].id = deferred->column->column;
    deferred->is_planned = true;
    if (scope->ungrouped)
        expr_map_put(&scope->grouped, deferred->column, deferred->column);
}

static const Expr *read_from_groups(void *data, const Expr *expr)
{
    const Scope *scope = data;
    if (expr->kind == EXPR_CONSTANT)
        return expr;
    const Expr *result = expr_map_get(&scope->grouped, expr);
    if (!result && expr->kind == EXPR_COLUMN)
        fail(NOT_AN_AGGREGATE, "Column `%.*s` is neither in GROUP BY nor inside an aggregate function",
             STR_ARG(scope->ungrouped->items[fields_position(scope->ungrouped, expr->column)].name));
    return result;
}

const Expr *ready(Scope *scope, const Expr *expr)
{
    Exprs columns = scope->deferred.count ? expr_columns(scope->context, expr) : (Exprs){ 0 };
    FOR_EACH (column, columns) {
        Deferred *deferred = (Deferred *)expr_map_get(&scope->deferred_by_column, *column);
        if (deferred && !deferred->is_planned)
            deferred->plan(scope, deferred);
    }
    return scope->ungrouped ? expr_rewrite(scope->context, expr, read_from_groups, scope) : expr;
}

Exprs ready_all(Scope *scope, Exprs exprs)
{
    Exprs results = { 0 };
    FOR_EACH (expr, exprs)
        LIST_ADD(scope->context->shared, &results, ready(scope, *expr));
    return results;
}

static const Expr *add_column(Scope *scope, const Expr *expr)
{
    analysis_expand(scope->analysis, scope->input->fields.count, 0);
    scope->input = rel_pass_on(scope->context, scope->input, scope->input->fields);
    return rel_add_expr(scope->context, scope->input, STR("value"), expr);
}

const Expr *as_column(Scope *scope, const Expr *expr)
{
    return expr->kind == EXPR_COLUMN ? expr : add_column(scope, expr);
}

static void plan_once(Scope *scope, Deferred *deferred)
{
    add_column(scope, ready(scope, deferred->inputs.items[0]));
    give_last_field(scope, deferred);
}

const Expr *defer_once(Scope *scope, const Expr *value)
{
    Exprs inputs = { arena_copy(scope->analysis->scratch, &value, sizeof value), 1 };
    return defer(scope, (Deferred){ plan_once, inputs }, value->type);
}

static void plan_elements(Scope *scope, Deferred *deferred)
{
    const Expr *array = ready(scope, deferred->inputs.items[0]);
    scope->input = rel_new(scope->context, REL_ARRAY_JOIN, scope->input);
    rel_add_array(scope->context, scope->input, STR("arrayJoin(...)"), array);
    give_last_field(scope, deferred);
}

/* Equal calls are one: they give the same element, and multiply the rows once. */
const Expr *resolve_array_join(Scope *scope, const Node *call)
{
    Exprs arguments = resolve_list(scope, call->arguments);
    if (arguments.count != 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "arrayJoin takes one array, not %u arguments", arguments.count);
    const Type *type = arguments.items[0]->type;
    if (type->layout != LAYOUT_ARRAY)
        fail(TYPE_MISMATCH, "arrayJoin takes an array or a map, not %s", type_name(scope->analysis->scratch, type));
    FOR_EACH (earlier, scope->deferred)
        if ((*earlier)->plan == plan_elements && exprs_equal((*earlier)->inputs, arguments))
            return (*earlier)->column;
    return defer(scope, (Deferred){ plan_elements, arguments, .changes_rows = true }, type->children[0]);
}

/* The end of a SELECT: DISTINCT, ORDER BY, the limits and the result's columns. */
#include <math.h>

#include "sql/analysis/scope.h"

/* A negative LIMIT or OFFSET counts from the end. */
typedef struct {
    u64 rows;
    bool from_end;
} RowCount;

const Expr *resolve_limit(Scope *scope, const Node *node)
{
    const Expr *count = resolve(scope, node);
    if (count->kind != EXPR_CONSTANT || !type_is_native_number(count->type) || vector_is_null(count->value, 0))
        fail(INVALID_LIMIT_EXPRESSION, "LIMIT and OFFSET take a constant number, and %s is not one",
             result_name(scope, node).data);
    return count;
}

static RowCount resolve_row_count(Scope *scope, const Node *node, u64 otherwise)
{
    if (!node)
        return (RowCount){ otherwise };
    const Expr *count = resolve_limit(scope, node);
    f64 real = vector_f64(count->value, 0);
    if (real != floor(real))
        fail(NOT_IMPLEMENTED, "LIMIT BY cannot take a fraction: %g", real);
    if (type_is_float(count->type) || real < 0)
        return (RowCount){ fabs(real) < 0x1p64 ? (u64)fabs(real) : UINT64_MAX, real < 0 };
    return (RowCount){ vector_integer(count->value, 0) };
}

Rel *plan_limit(Context *context, Rel *input, u64 limit, u64 offset)
{
    if (limit == NO_LIMIT && !offset)
        return input;
    Rel *rel = rel_new(context, REL_LIMIT, input);
    rel->limit = limit;
    rel->offset = offset;
    return rel;
}

Rel *plan_distinct(Context *context, Rel *input)
{
    Rel *distinct = rel_new(context, REL_DISTINCT, input);
    distinct->exprs = fields_columns(context, input->fields);
    return distinct;
}

/* Keeps the last `rows` rows with each value of the `keys` columns, or all but those. Keys need the rows' `position`.
 */
static Rel *choose_by_end(Context *context, Rel *input, Exprs keys, const Expr *position, u64 rows, bool keeps)
{
    Rel *window = rel_new(context, REL_WINDOW, input);
    window->window = (WindowSpec){ keys.count, true, .start = { EDGE_CURRENT_ROW }, .end = { EDGE_UNBOUNDED } };
    FOR_EACH (key, keys)
        LIST_ADD(context->shared, &window->order, (SortKey){ (*key)->column });
    if (position)
        LIST_ADD(context->shared, &window->order, (SortKey){ position->column });
    const AggregateCall *count = aggregate_bind(context, STR("count"), (Exprs){ 0 }, (Exprs){ 0 });
    const Expr *left = rel_add_aggregate(context, window, STR("rows left"), count);
    const Expr *bound = integer_constant(context, TYPE_UINT64, rows);
    Rel *chosen = rel_filter(context, window, EXPR_CALL_OF(context, keeps ? "lessOrEquals" : "greater", left, bound));
    if (!position)
        return chosen;
    Rel *sort = rel_new(context, REL_SORT, chosen);
    LIST_ADD(context->shared, &sort->order, (SortKey){ position->column });
    return sort;
}

static Rel *choose_by_start(Context *context, Rel *input, Exprs keys, u64 limit, u64 offset)
{
    if (!keys.count)
        return plan_limit(context, input, limit, offset);
    Rel *rel = rel_new(context, REL_LIMIT_BY, input);
    rel->exprs = keys;
    rel->limit = limit;
    rel->offset = offset;
    return rel;
}

/* A limit for each value of the `keys` columns, or with none for all the rows. */
static Rel *plan_limit_by(Context *context, Rel *rel, Exprs keys, RowCount limit, RowCount offset)
{
    if (!limit.from_end && !offset.from_end)
        return choose_by_start(context, rel, keys, limit.rows, offset.rows);
    const Expr *position = keys.count ? number_rows(context, &rel, (Exprs){ 0 }) : NULL;
    if (offset.from_end)
        rel = choose_by_end(context, rel, keys, position, offset.rows, false);
    else if (offset.rows)
        rel = choose_by_start(context, rel, keys, INT64_MAX, offset.rows);
    return limit.from_end ? choose_by_end(context, rel, keys, position, limit.rows, true)
                          : choose_by_start(context, rel, keys, limit.rows, 0);
}

/* A projection that adds columns to its input, once for each expression. */
typedef struct {
    Context *context;
    Rel *project;
    ExprMap columns;
} Computed;

static const Expr *compute(Computed *computed, const Expr *expr)
{
    const Expr *column = expr->kind == EXPR_COLUMN ? expr : expr_map_get(&computed->columns, expr);
    if (!column) {
        column = rel_add_expr(computed->context, computed->project, STR("value"), expr);
        expr_map_put(&computed->columns, expr, column);
    }
    return column;
}

static Exprs compute_all(Computed *computed, Exprs exprs)
{
    Exprs columns = { 0 };
    FOR_EACH (expr, exprs)
        LIST_ADD(computed->context->shared, &columns, compute(computed, *expr));
    return columns;
}

static const Expr *already_computed(void *data, const Expr *expr)
{
    return expr->kind == EXPR_CONSTANT ? expr : expr_map_get(&((Computed *)data)->columns, expr);
}

static Exprs with_correlated(Scope *scope, Exprs exprs)
{
    Exprs all = { exprs.items, exprs.count }, correlated = correlated_columns(scope);
    FOR_EACH (column, correlated)
        LIST_ADD(scope->context->shared, &all, ready(scope, *column));
    return all;
}

/* `sort` has the keys of ORDER BY. */
static Rel *plan_final_limit(Scope *scope, const Select *select, Rel *rel, const Rel *sort)
{
    Context *context = scope->context;
    RowCount limit = resolve_row_count(scope, select->limit, NO_LIMIT);
    RowCount offset = resolve_row_count(scope, select->offset, 0);
    Exprs correlated = with_correlated(scope, (Exprs){ 0 });
    bool is_signed = limit.from_end || offset.from_end;
    if (select->with_ties && !select->order_by.count)
        fail(WITH_TIES_WITHOUT_ORDER_BY, "WITH TIES needs an ORDER BY");
    if (select->with_ties && (correlated.count || is_signed))
        fail(NOT_IMPLEMENTED, "WITH TIES is not supported with a negative limit or in a correlated subquery");
    if (is_signed || (correlated.count && (select->limit || select->offset)))
        return plan_limit_by(context, rel, correlated, limit, offset);
    if (select->with_ties && !sort->order.count && limit.rows)
        limit.rows = NO_LIMIT;
    rel = plan_limit(context, rel, limit.rows, offset.rows);
    if (select->with_ties && limit.rows != NO_LIMIT) {
        FOR_EACH (key, sort->order)
            LIST_ADD(context->shared, &rel->order, *key);
    }
    return rel;
}

/* Under a LIMIT, only what choosing the rows needs is computed before it. A constant key orders nothing. */
static Rel *plan_row_choice(Scope *scope, const Select *select, const Clauses *clauses, Exprs outputs,
                            Computed *computed)
{
    Context *context = scope->context;
    if (select->distinct || (!select->limit && clauses->order_by.count))
        outputs = compute_all(computed, outputs);
    Rel keys = { 0 };
    for (u32 i = 0; i < clauses->order_by.count; i++) {
        if (clauses->order_by.items[i]->kind == EXPR_CONSTANT)
            continue;
        SortKey key = clauses->order.items[i];
        key.column = compute(computed, clauses->order_by.items[i])->column;
        LIST_ADD(context->shared, &keys.order, key);
    }
    Exprs limit_keys = compute_all(computed, with_correlated(scope, clauses->limit_by));

    Rel *rel = computed->columns.count ? computed->project : scope->input;
    if (select->distinct) {
        rel = rel_new(context, REL_DISTINCT, rel);
        rel->exprs = outputs;
        rel = plan_row_limit(context, rel, ROW_LIMIT(context, max_rows_in_distinct, SET_SIZE_LIMIT_EXCEEDED));
    }
    if (keys.order.count) {
        rel = rel_new(context, REL_SORT, rel);
        rel->order = keys.order;
    }
    if (select->limit_by_count)
        rel = plan_limit_by(context, rel, limit_keys, resolve_row_count(scope, select->limit_by_count, NO_LIMIT),
                            resolve_row_count(scope, select->limit_by_offset, 0));
    rel = plan_final_limit(scope, select, rel, &keys);
    RowLimit sorted = ROW_LIMIT(context, max_rows_to_sort, TOO_MANY_ROWS_OR_BYTES);
    return keys.order.count ? plan_row_limit(context, rel, sorted) : rel;
}

Rel *plan_result(Scope *scope, const Select *select, const Clauses *clauses)
{
    Context *context = scope->context;
    Names names = clauses->outputs.names;
    if (!names.count)
        fail(EMPTY_LIST_OF_COLUMNS_QUERIED, "The query selects no column");
    Exprs outputs = with_correlated(scope, clauses->outputs.values);
    Computed computed = { context,
                          rel_pass_on(context, scope->input, scope->input->fields),
                          { scope->analysis->scratch } };
    Rel *result = rel_new(context, REL_PROJECT, plan_row_choice(scope, select, clauses, outputs, &computed));
    for (u32 i = 0; i < outputs.count; i++)
        rel_add_expr(context, result, i < names.count ? names.items[i] : STR("outer"),
                     expr_rewrite(context, outputs.items[i], already_computed, &computed));
    return result;
}

/* Calls of aggregate functions and of grouping(). */
#include "sql/analysis/scope.h"
#include "sql/syntax/lexer.h"

typedef struct {
    Scope *scope;
    const char *found;
} Search;

static bool look_for_late_column(void *data, const Expr *expr)
{
    Search *search = data;
    if (!search->found && expr->kind == EXPR_COLUMN)
        search->found = expr_map_get(&search->scope->late_columns, expr);
    return !search->found;
}

const char *late_function_within(Scope *scope, const Expr *expr)
{
    Search search = { scope };
    if (scope->late_columns.count)
        expr_walk(scope->context, expr, look_for_late_column, &search);
    return search.found;
}

void refuse_aggregates(Scope *scope, const Expr *expr, const char *place)
{
    const char *name = late_function_within(scope, expr);
    if (name)
        fail(ILLEGAL_AGGREGATION, "%s works on many rows at once, so it cannot be used in %s", name, place);
}

bool counts_all_rows(const Node *call)
{
    if (!word_is_any(call->name, "count") || call->arguments.count != 1)
        return false;
    const Node *argument = call->arguments.items[0];
    return argument->kind == NODE_MATCHER && !argument->name.size && !argument->transformers.count;
}

const AggregateCall *bind_aggregate(Scope *scope, const Node *call)
{
    Str name = call->name;
    if (word_is_any(name, "countDistinct"))
        name = str_of(scope->context->settings->count_distinct_implementation);
    if (call->nulls == NULLS_RESPECTED) {
        name = str_format(scope->context->shared, "%s_respect_nulls", name.data);
        if (!aggregate_exists(name))
            fail(NOT_IMPLEMENTED, "%s does not take RESPECT NULLS", call->name.data);
    }
    if (scope->context->settings->aggregate_functions_null_for_empty)
        name = aggregate_or_null(scope->context->shared, name);
    name = aggregate_with_or_null_placed(scope->context->shared, name);
    Exprs parameters = resolve_list(scope, call->parameters);
    FOR_EACH (parameter, parameters)
        if ((*parameter)->kind != EXPR_CONSTANT)
            fail(BAD_ARGUMENTS, "The parameters of %s must be constants", call->name.data);
    Exprs arguments = counts_all_rows(call) ? (Exprs){ 0 } : resolve_list(scope, call->arguments);
    return aggregate_bind(scope->context, name, parameters, arguments);
}

static const Expr *add_aggregate(Scope *scope, const Node *call, Aggregate aggregate)
{
    FOR_EACH (earlier, scope->aggregates)
        if (earlier->call && aggregate.call
                ? aggregate_equal(earlier->call, aggregate.call)
                : earlier->call == aggregate.call && exprs_equal(earlier->keys, aggregate.keys))
            return earlier->placeholder;
    const Type *type = aggregate.call ? aggregate.call->result : type_of(TYPE_UINT64);
    aggregate.placeholder = expr_column(scope->context, rel_new_column(scope->context), type);
    LIST_ADD(scope->analysis->scratch, &scope->aggregates, aggregate);
    expr_map_put(&scope->late_columns, aggregate.placeholder, call->name.data);
    return aggregate.placeholder;
}

const Expr *resolve_aggregate(Scope *scope, const Node *call)
{
    bool was_inside = scope->in_aggregate;
    scope->in_aggregate = true;
    const AggregateCall *bound = bind_aggregate(scope, call);
    scope->in_aggregate = was_inside;
    FOR_EACH (argument, bound->arguments) {
        refuse_aggregates(scope, *argument, "an aggregate function");
        refuse_lambda_parameters(scope, *argument);
    }
    return add_aggregate(scope, call, (Aggregate){ bound });
}

const Expr *resolve_grouping(Scope *scope, const Node *call)
{
    bool was_inside = scope->in_aggregate;
    scope->in_aggregate = true;
    Exprs keys = resolve_list(scope, call->arguments);
    scope->in_aggregate = was_inside;
    if (!keys.count || keys.count > 64)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "grouping takes 1 to 64 keys, not %u", keys.count);
    return add_aggregate(scope, call, (Aggregate){ .keys = keys });
}

/* Subqueries that use the enclosing query's columns. Such a subquery runs once, for all the distinct values of those
 * columns together (its domain), and its result is joined back to the enclosing rows by them. */
#include "sql/analysis/scope.h"

typedef struct {
    Rel *results; /* the domain's columns, perhaps one that is searched, and last the value */
    const Correlation *correlation;
} Subquery;

const Expr *correlate(Scope *scope, const Expr *outer_column)
{
    Context *context = scope->context;
    Correlation *correlation = scope->correlation;
    if (!correlation->domain)
        correlation->domain = rel_new(context, REL_PROJECT, NULL);
    for (u32 i = 0; i < correlation->outer.count; i++)
        if (expr_equal(correlation->outer.items[i], outer_column))
            return expr_column(context, correlation->domain->fields.items[i].id, outer_column->type);
    LIST_ADD(context->shared, &correlation->outer, outer_column);
    return rel_add_expr(context, correlation->domain, STR("outer"), outer_column);
}

Exprs correlated_columns(const Scope *scope)
{
    const Rel *domain = scope->correlation ? scope->correlation->domain : NULL;
    return domain ? fields_columns(scope->context, domain->fields) : (Exprs){ 0 };
}

/* A correlated plan's fields end in its domain's. */
static Fields domain_fields(const Rel *plan, const Correlation *correlation)
{
    return (Fields){ plan->fields.items + plan->fields.count - correlation->outer.count, correlation->outer.count };
}

/* The domain has no input so far. A subquery within this one draws its own from a copy, so there may be several. */
static void attach_values(Scope *scope, Rel *rel, const Rel *domain, const Rel *values)
{
    FOR_EACH (input, rel->inputs)
        attach_values(scope, *input, domain, values);
    if (rel->kind != REL_PROJECT || rel->inputs.count || rel->fields.items[0].id != domain->fields.items[0].id)
        return;
    rel->exprs = fields_columns(scope->context, values->fields);
    LIST_ADD(scope->context->shared, &rel->inputs, analysis_copy(scope->analysis, values));
}

Rel *join_domain(Scope *scope, Rel *rows, const Correlation *part)
{
    Context *context = scope->context;
    if (!correlated_columns(scope).count)
        return rows;
    const Rel *domain = scope->correlation->domain;
    const Expr *same = NULL;
    if (part->domain) {
        Rel *values = rel_new(context, REL_AGGREGATE, analysis_copy(scope->analysis, domain));
        FOR_EACH (column, part->outer)
            rel_add_expr(context, values, STR("outer"), *column);
        attach_values(scope, rows, part->domain, values);
        same = all_identical(context, part->outer, fields_columns(context, domain_fields(rows, part)));
    }
    return rel_join(context, rows, analysis_copy(scope->analysis, domain), KEEP_NEITHER, PAIR_ALL, same);
}

/* Domains are drawn from the rows as they were before any subquery was joined, or the plan would double each time. */
static void fill_domain(Scope *scope, const Subquery *subquery, Exprs outer)
{
    Context *context = scope->context;
    FOR_EACH (column, outer)
        if (!scope->domain_source || !fields_have(&scope->domain_source->fields, (*column)->column))
            scope->domain_source = scope->input;
    Rel *values = rel_new(context, REL_AGGREGATE, scope->domain_source);
    FOR_EACH (column, outer) {
        if (!fields_cover(context, &scope->input->fields, *column))
            fail(NOT_IMPLEMENTED, "A subquery in FROM or ARRAY JOIN cannot use an outer query's column");
        rel_add_expr(context, values, STR("outer"), *column);
    }
    attach_values(scope, subquery->results, subquery->correlation->domain, values);
}

static void plan_subquery(Scope *scope, Deferred *deferred)
{
    Context *context = scope->context;
    const Subquery *subquery = deferred->detail;
    Exprs inputs = ready_all(scope, deferred->inputs), outer = { inputs.items, subquery->correlation->outer.count };
    fill_domain(scope, subquery, outer);
    Exprs results = fields_columns(context, subquery->results->fields);
    const Expr *same = all_identical(context, outer, results);
    if (inputs.count > outer.count)
        same = EXPR_CALL_OF(context, "and", same,
                            EXPR_CALL_OF(context, "equals", inputs.items[outer.count], results.items[outer.count]));
    Rel *join = rel_join(context, scope->input, subquery->results, KEEP_LEFT, PAIR_ANY, same);
    const Field *value = &join->fields.items[join->fields.count - 1];
    scope->input = rel_pass_on(context, join, scope->input->fields);
    rel_add_expr(context, scope->input, STR("subquery"), expr_column(context, value->id, value->type));
    give_last_field(scope, deferred);
}

static const Expr *defer_results(Scope *scope, Subquery subquery, Exprs inputs, const Expr *value)
{
    Arena *arena = scope->analysis->scratch;
    rel_add_expr(scope->context, subquery.results, STR("value"), value);
    subquery.correlation = arena_copy(arena, subquery.correlation, sizeof *subquery.correlation);
    return defer(scope, (Deferred){ plan_subquery, inputs, arena_copy(arena, &subquery, sizeof subquery) },
                 value->type);
}

const Expr *defer_correlated(Scope *scope, Rel *plan, const Correlation *correlation, const Expr *value)
{
    Subquery subquery = { rel_pass_on(scope->context, plan, domain_fields(plan, correlation)), correlation };
    return defer_results(scope, subquery, correlation->outer, value);
}

const Expr *defer_correlated_search(Scope *scope, Rel *plan, const Correlation *correlation, const Expr *wanted,
                                    const Expr *value)
{
    Context *context = scope->context;
    Subquery subquery = { rel_pass_on(context, plan, domain_fields(plan, correlation)), correlation };
    rel_add_expr(context, subquery.results, STR("member"), value);
    Exprs inputs = { correlation->outer.items, correlation->outer.count };
    LIST_ADD(context->shared, &inputs, wanted);
    return defer_results(scope, subquery, inputs, integer_constant(context, TYPE_UINT8, 1));
}

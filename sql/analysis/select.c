/* One SELECT. Every clause is resolved first, and then planned in the order in which it works. */
#include "sql/analysis/scope.h"
#include "sql/functions/open/open.h"
#include "sql/functions/text/collation.h"
#include "sql/plan/row_order.h"

static void declare_all(Scope *scope, Nodes nodes)
{
    FOR_EACH (node, nodes)
        scope_declare_aliases(scope, *node);
}

static void declare_names(Scope *scope, const Select *select)
{
    const Node *conditions[] = { select->prewhere, select->where, select->having, select->qualify };
    scope_declare_with(scope, select);
    declare_all(scope, select->columns);
    declare_all(scope, (Nodes){ conditions, COUNT_OF(conditions) });
    declare_all(scope, select->group_by);
    declare_all(scope, select->limit_by);
    FOR_EACH (set, select->grouping_sets)
        declare_all(scope, *set);
    FOR_EACH (join, select->joins)
        scope_declare_aliases(scope, join->on);
    FOR_EACH (item, select->order_by)
        scope_declare_aliases(scope, item->expression);
    declare_windows(scope, select);
}

static const Expr *resolve_row_filter(Scope *scope, const Node *node, const char *clause)
{
    if (!node)
        return NULL;
    scope->in_where = true;
    const Expr *condition = resolve_condition(scope, node, clause);
    scope->in_where = false;
    refuse_aggregates(scope, condition, clause);
    return condition;
}

/* A bare integer means that column of the result, counted from the end if it is negative. */
void add_key(Scope *scope, Exprs *keys, const Node *node, Exprs outputs)
{
    bool is_natural = node_is_literal(node, LITERAL_NATURAL);
    Exprs found;
    if ((is_natural || node_is_literal(node, LITERAL_NEGATIVE)) && !node->alias.size &&
        scope->context->settings->enable_positional_arguments) {
        u64 position = is_natural ? node->literal.natural - 1 : outputs.count + node->literal.natural;
        if (position >= outputs.count)
            fail(BAD_ARGUMENTS, "The result has no column number %s: it has %u", result_name(scope, node).data,
                 outputs.count);
        found = (Exprs){ &outputs.items[position], 1 };
    } else {
        found = resolve_list(scope, (Nodes){ &node, 1 });
    }
    FOR_EACH (key, found)
        LIST_ADD(scope->context->shared, keys, *key);
}

static void add_all_outputs(Scope *scope, Clauses *clauses)
{
    if (!scope->context->settings->enable_order_by_all) {
        add_key(scope, &clauses->order_by, node_word(scope->analysis->scratch, STR("all")), clauses->outputs.values);
        return;
    }
    FOR_EACH (name, clauses->outputs.names)
        if (str_equal_ignoring_case(*name, STR("all")))
            fail(UNEXPECTED_EXPRESSION,
                 "ORDER BY ALL could mean the column `all`; for that, set enable_order_by_all = 0");
    FOR_EACH (output, clauses->outputs.values)
        LIST_ADD(scope->context->shared, &clauses->order_by, *output);
}

static void resolve_order(Scope *scope, const Select *select, Clauses *clauses)
{
    Arena *arena = scope->context->shared;
    FOR_EACH (item, select->order_by) {
        if (item->expression)
            add_key(scope, &clauses->order_by, item->expression, clauses->outputs.values);
        else
            add_all_outputs(scope, clauses);
        while (clauses->order.count < clauses->order_by.count) {
            const Expr **key = &clauses->order_by.items[clauses->order.count];
            if (item->collation.data)
                *key = expr_collation_key(scope->context, *key, item->collation);
            *key = expr_order_key(scope->context, *key);
            LIST_ADD(arena, &clauses->order, (SortKey){ 0, item->descending, item->nulls_first });
        }
    }
    if (select->limit_by_count && !select->limit_by.count)
        clauses->limit_by = keys_of_outputs(scope, clauses->outputs.values);
    FOR_EACH (node, select->limit_by)
        add_key(scope, &clauses->limit_by, *node, clauses->outputs.values);
}

/* Whether the condition, or a deferred value that it reads, depends on which rows are there. */
static bool needs_all_rows(Scope *scope, const Expr *condition)
{
    bool needs = expr_reads_other_rows(scope->context, condition);
    Exprs columns = expr_columns(scope->context, condition);
    FOR_EACH (column, columns) {
        const Deferred *deferred = expr_map_get(&scope->deferred_by_column, *column);
        for (u32 i = 0; deferred && i < deferred->inputs.count; i++)
            needs = needs || expr_reads_other_rows(scope->context, deferred->inputs.items[i]);
    }
    return needs;
}

/* The conjuncts that need no operator go first, so that fewer rows reach a subquery's join or an arrayJoin. */
static void plan_filter(Scope *scope, const Expr *condition)
{
    if (!condition)
        return;
    Context *context = scope->context;
    Exprs conjuncts = { 0 }, early = { 0 };
    if (scope->deferred.count && !scope->ungrouped && !needs_all_rows(scope, condition))
        expr_add_conjuncts(context->arena, &conjuncts, condition);
    FOR_EACH (conjunct, conjuncts)
        if (!(*conjunct)->varies && !(*conjunct)->can_fail && fields_cover(context, &scope->input->fields, *conjunct))
            LIST_ADD(context->arena, &early, *conjunct);
    if (early.count < conjuncts.count)
        scope->input = rel_filter(context, scope->input, expr_conjunction(context, early));
    condition = ready(scope, condition);
    scope->input = rel_filter(context, scope->input, condition);
}

static void make_ready(Scope *scope, Clauses *clauses, const Expr *qualify)
{
    Exprs *lists[] = { &clauses->outputs.values, &clauses->order_by, &clauses->limit_by };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        plan_windows(scope, *lists[i]);
    if (qualify)
        plan_windows(scope, (Exprs){ &qualify, 1 });
    plan_filter(scope, qualify);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        *lists[i] = ready_all(scope, *lists[i]);
    FOR_EACH (deferred, scope->deferred)
        if ((*deferred)->changes_rows && !(*deferred)->is_planned)
            ready(scope, (*deferred)->column);
}

/* The result's columns over the one row of totals, which no filter or limit drops. */
static Rel *plan_totals_row(Scope *scope, Outputs outputs)
{
    Clauses clauses = { outputs };
    make_ready(scope, &clauses, NULL);
    return plan_result(scope, &(Select){ 0 }, &clauses);
}

Rel *plan_plain_select(Scope *scope, const Select *select)
{
    scope->select = select;
    declare_names(scope, select);
    plan_from(scope, select);

    const Expr *prewhere = resolve_row_filter(scope, select->prewhere, "PREWHERE");
    const Expr *where = resolve_row_filter(scope, select->where, "WHERE");
    Clauses clauses = { resolve_outputs(scope, select->columns) };
    GroupBy group_by = resolve_group_by(scope, select, clauses.outputs.values);
    if (group_by.sets.count && scope->context->settings->group_by_use_nulls) {
        make_keys_nullable(scope, group_by);
        clauses.outputs.values = resolve_list(scope, select->columns);
    }
    const Expr *having = select->having ? resolve_condition(scope, select->having, "HAVING") : NULL;
    const Expr *qualify = select->qualify ? resolve_condition(scope, select->qualify, "QUALIFY") : NULL;
    resolve_order(scope, select, &clauses);
    bool is_grouped = group_by.keys.count || group_by.sets.count || scope->aggregates.count;
    if (select->with_totals && !is_grouped)
        fail(NOT_IMPLEMENTED, "WITH TOTALS needs GROUP BY or an aggregate function");

    if (passes_totals_on(scope)) {
        if (is_grouped)
            plan_grouping(scope, group_by);
        return plan_limit(scope->context, plan_totals_row(scope, clauses.outputs), !is_grouped, 0);
    }
    /* Each row meets each value of the outer columns. The optimiser turns WHERE's equalities into the join's keys. */
    scope->input = join_domain(scope, scope->input, &scope->of_source);
    if (prewhere && !plan_prewhere_under_final(scope, prewhere))
        plan_filter(scope, prewhere);
    plan_filter(scope, where);
    if (scope->totals == TOTALS_WANTED) {
        plan_totals(scope, group_by, having);
        return plan_totals_row(scope, clauses.outputs);
    }
    if (is_grouped)
        plan_grouping(scope, group_by);
    plan_filter(scope, having);
    make_ready(scope, &clauses, qualify);
    return plan_result(scope, select, &clauses);
}

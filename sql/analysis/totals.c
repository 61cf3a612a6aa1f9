/* WITH TOTALS. A query is analysed twice, for its result and for its totals, and both plans read the same groups, which
 * the first analysis keeps. As in ClickHouse, totals pass up through subqueries, joins and UNION, but not through
 * another grouping. A plan that has none to give has no row. */
#include "sql/analysis/derived.h"
#include "sql/analysis/groups.h"
#include "sql/exec/run.h"
#include "sql/functions/arguments.h"

bool select_has_totals(const Select *select)
{
    if (!select)
        return false;
    bool found = select->with_totals || (select->from && select_has_totals(select->from->subquery));
    FOR_EACH (join, select->joins)
        found = found || select_has_totals(join->source.subquery);
    FOR_EACH (operand, select->operands)
        found = found || (select->kind == SELECT_UNION && select_has_totals(*operand));
    return found;
}

TotalsPass totals_pass_of_source(const Scope *outer, const Select *subquery)
{
    const Select *select = outer && outer->totals ? outer->select : NULL;
    if (!select || select->with_totals)
        return TOTALS_UNSEEN;
    bool is_source = select->from && select->from->subquery == subquery;
    FOR_EACH (join, select->joins)
        is_source = is_source || join->source.subquery == subquery;
    return is_source && select_has_totals(subquery) ? outer->totals : TOTALS_UNSEEN;
}

bool passes_totals_on(const Scope *scope)
{
    return scope->totals == TOTALS_WANTED && !scope->select->with_totals;
}

Rel *join_totals(Scope *scope, const Join *join, Rel *left, Rel *right)
{
    Context *context = scope->context;
    Select before = { .from = scope->select->from, .joins = scope->select->joins };
    before.joins.count = join - before.joins.items;
    left = plan_limit(context, left, select_has_totals(&before), 0);
    right = plan_limit(context, right, select_has_totals(join->source.subquery), 0);
    return rel_join(context, left, right, KEEP_BOTH, PAIR_ALL, integer_constant(context, TYPE_UINT8, 1));
}

Rows rows_kept_for_totals(Scope *scope, Rows rows)
{
    Context *context = scope->context;
    const Relation *groups = NULL;
    FOR_EACH (kept, scope->analysis->kept_groups)
        groups = kept->columns == scope->select->columns.items ? kept->groups : groups;
    if (!groups) {
        Rel *saved = save_groups(context, rows);
        Blocks blocks = plan_collect(context, saved);
        groups = relation_like(context, STR("groups"), saved->fields, blocks.items, blocks.count);
        LIST_ADD(scope->analysis->scratch, &scope->analysis->kept_groups,
                 (KeptGroups){ scope->select->columns.items, groups });
    }
    return rows_of_saved(context, rows, rel_scan(context, groups));
}

static Rel *passing_groups(Scope *scope, const GroupBy *group_by, Rows rows, const Expr *having)
{
    Context *context = scope->context;
    if (group_by->sets.count)
        fail(NOT_IMPLEMENTED, "WITH TOTALS and HAVING are not supported together with ROLLUP, CUBE or GROUPING SETS");
    Rel *all = analysis_copy(scope->analysis, rows.rel);
    plan_groups_of(scope, group_by, rows);
    having = ready(scope, having);
    const Expr *same = all_identical(context, rows.keys, ready_all(scope, rows.written));
    scope->grouped = (ExprMap){ scope->analysis->scratch };
    return rel_join(context, all, rel_filter(context, scope->input, having), KEEP_LEFT, PAIR_SEMI, same);
}

void plan_totals(Scope *scope, GroupBy group_by, const Expr *having)
{
    Context *context = scope->context;
    Rows rows = rows_of_input(scope, &group_by);
    if (having && strcmp(context->settings->totals_mode, "before_having") != 0)
        rows.rel = passing_groups(scope, &group_by, rows, having);
    rows.keys = (Exprs){ 0 };
    rows.needs_rows = false;
    finish_groups(scope, rows);
    scope->input = rel_pass_on(context, scope->input, scope->input->fields);
    FOR_EACH (key, rows.written) {
        const Expr *meaning = meaning_of_key(scope, *key);
        give_meaning(scope, meaning, expr_default(context, meaning->type));
    }
    FOR_EACH (aggregate, scope->aggregates) {
        if (aggregate->call)
            continue;
        u64 bits = grouping_bits(scope, &group_by, aggregate->keys, (Exprs){ 0 });
        give_meaning(scope, aggregate->placeholder, integer_constant(context, TYPE_UINT64, bits));
    }
}

/* Limits that apply to a finished result: fractions of it, and any that follow WITH FILL. */
#include <math.h>

#include "sql/analysis/derived.h"
#include "sql/exec/fill.h"

typedef FillValue Amount;

static bool is_plain_count(const Node *node)
{
    return !node || node_is_literal(node, LITERAL_NATURAL);
}

static bool is_fraction(Amount amount)
{
    return amount > 0 && amount < 1;
}

static bool is_relative(Amount amount)
{
    return amount < 0 || is_fraction(amount);
}

static Amount resolve_amount(Scope *scope, const Node *node, Amount otherwise)
{
    if (!node)
        return otherwise;
    if (node_is_word(node) && !find_alias(scope, node->parts.items[0]))
        fail(INVALID_LIMIT_EXPRESSION, "LIMIT and OFFSET take a constant number, and `%s` is not one",
             node->parts.items[0].data);
    Amount amount = fill_value(resolve_limit(scope, node)->value, 0);
    if (!is_fraction(amount) && (amount != floorl(amount) || amount > UINT64_MAX || amount < INT64_MIN))
        fail(INVALID_LIMIT_EXPRESSION, "LIMIT and OFFSET take a whole number, or a fraction between 0 and 1, not %Lg",
             amount);
    return amount;
}

static u64 rows_of(Amount amount, u64 total)
{
    return is_fraction(amount) ? (u64)ceil((f64)amount * (f64)total) : (u64)fabsl(amount);
}

static Rel *plan_relative_limit(Context *context, Rel *plan, Amount limit, Amount offset)
{
    Blocks blocks = plan_collect(context, plan);
    const Relation *rows = relation_like(context, STR("result"), plan->fields, blocks.items, blocks.count);
    u64 total = rows->estimated_rows;
    u64 skipped = MIN(total, rows_of(offset, total));
    u64 kept = MIN(total - skipped, rows_of(limit, total));
    u64 first = (offset < 0 ? 0 : skipped) + (limit < 0 ? total - skipped - kept : 0);
    return plan_limit(context, rel_scan(context, rows), kept, first);
}

/* The SELECT's aliases without its tables: enough for a constant. */
static Scope *scope_of_constants(Scope *scope, const Select *select)
{
    Scope *constants = scope_new(scope->analysis, scope->outer);
    scope_declare_with(constants, select);
    FOR_EACH (column, select->columns)
        scope_declare_aliases(constants, *column);
    return constants;
}

Rel *plan_select(Scope *scope, const Select *select)
{
    bool fills = select_fills(select);
    if (!fills && is_plain_count(select->limit) && is_plain_count(select->offset))
        return plan_plain_select(scope, select);
    Scope *constants = scope_of_constants(scope, select);
    Amount limit = resolve_amount(constants, select->limit, NO_LIMIT);
    Amount offset = resolve_amount(constants, select->offset, 0);
    bool relative = is_relative(limit) || is_relative(offset);
    if (!fills && !is_fraction(limit) && !is_fraction(offset))
        return plan_plain_select(scope, select);
    if (select->with_ties)
        fail(NOT_IMPLEMENTED, "WITH TIES cannot go with WITH FILL or a fractional limit");

    Select whole = *select;
    whole.limit = whole.offset = NULL;
    if (scope->totals == TOTALS_WANTED)
        return plan_plain_select(scope, &whole);
    u64 wanted = relative ? NO_LIMIT : (u64)fminl(limit + offset, NO_LIMIT);
    Rel *plan = fills ? plan_filled_select(scope, &whole, wanted) : plan_uncorrelated(scope, &whole);
    if (relative)
        return plan_relative_limit(scope->context, plan, limit, offset);
    return plan_limit(scope->context, plan, (u64)limit, (u64)offset);
}

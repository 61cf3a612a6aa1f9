#include "sql/plan/row_order.h"

/* How their names start. Rounding and sampling aside, these and their combinators give one answer in any order. */
static const char *const indifferent_families[] = { "count",    "sum", "avg",    "min",   "max",  "uniq",
                                                    "quantile", "var", "stddev", "covar", "corr", "groupBit" };

static bool minds_order(const AggregateCall *call)
{
    for (size_t i = 0; i < COUNT_OF(indifferent_families); i++) {
        if (str_starts_with(call->name, str_of(indifferent_families[i])))
            return false;
    }
    return true;
}

bool folding_minds_order(const Rel *aggregate)
{
    bool minds = false;
    FOR_EACH (call, aggregate->aggregates)
        minds |= minds_order(*call);
    return minds;
}

static bool follows_sort(const Rel *rel)
{
    bool follows = rel->kind == REL_SORT;
    FOR_EACH (input, rel->inputs)
        follows = follows || (rel->kind != REL_AGGREGATE && follows_sort(*input));
    return follows;
}

bool must_fold_in_order(const Rel *aggregate)
{
    return folding_minds_order(aggregate) && follows_sort(aggregate->inputs.items[0]);
}

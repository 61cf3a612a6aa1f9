/* Where the order of rows shows in a result, as in groupArray() of a sorted subquery, or in neighbor(). */
#pragma once

#include "sql/plan/rel.h"

/* Whether a query may count on the order of these rows: they are sorted or counted out, or ClickHouse would pass them
 * through one thread. */
bool order_is_relied_on(const Context *context, const Rel *rel);
/* Whether any of an AGGREGATE's results can depend on the order of its input. */
bool folding_minds_order(const Rel *aggregate);
/* Both of those. */
bool must_fold_in_order(const Context *context, const Rel *aggregate);

/* Whether its value for a row depends on the rows around it, so that none of those may be dropped sooner. */
bool expr_reads_other_rows(Context *context, const Expr *expr);
/* The same for any of this one operator's expressions. */
bool rel_reads_other_rows(Context *context, const Rel *rel);

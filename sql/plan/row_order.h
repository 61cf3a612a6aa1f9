/* Where the order of rows shows in a result, as in groupArray() of a sorted subquery. */
#pragma once

#include "sql/plan/rel.h"

/* Whether any of an AGGREGATE's results can depend on the order of its input. */
bool folding_minds_order(const Rel *aggregate);
/* Whether it does, and the query has asked for an order. */
bool must_fold_in_order(const Rel *aggregate);

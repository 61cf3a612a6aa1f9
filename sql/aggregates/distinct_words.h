/* groupUniqArray of native numbers, which need no boxes. Its stored form is that of any other type. */
#pragma once

#include "sql/aggregates/ops.h"

const AggregateOps *ops_distinct_words(Context *context, const Type *type, u64 limit);

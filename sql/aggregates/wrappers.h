/* Ops built around other ops: each is written once for all aggregate functions. */
#pragma once

#include "sql/aggregates/ops.h"

/* Whether these are the ops of count(), which count_where() can then stand in for. The mask is of 0 and 1. */
bool ops_only_count(const AggregateOps *ops);
void count_where(States states, const u8 *mask, u32 rows);

/* Skips rows with a NULL argument. With `gives_null`, a state that saw no other row gives NULL. */
const AggregateOps *ops_skipping_nulls(Context *context, const AggregateOps *inner, u32 argument_count,
                                       bool gives_null);
/* -If: takes one more argument, and skips rows where it is not true. */
const AggregateOps *ops_conditional(Context *context, const AggregateOps *inner, u32 argument_count);
/* -OrNull and -OrDefault: a state that saw no row gives the default of `result`. */
const AggregateOps *ops_or_default(Context *context, const AggregateOps *inner, const Type *result);
/* -State: gives stored states, of type `result`. */
const AggregateOps *ops_saving(Context *context, const AggregateOps *inner, const Type *result);
/* -Merge: takes stored states. */
const AggregateOps *ops_absorbing(Context *context, const AggregateOps *inner);
/* -Array: takes the elements of arrays. */
const AggregateOps *ops_over_elements(Context *context, const AggregateOps *inner, u32 argument_count);
/* -ArgMin and -ArgMax: takes one more argument, and only the rows where that is the one that `extreme` keeps. */
const AggregateOps *ops_at_extreme(Context *context, const AggregateOps *inner, u32 argument_count,
                                   const AggregateOps *extreme);
/* -Distinct: takes each combination of arguments once. `arguments` is a tuple. */
const AggregateOps *ops_distinct(Context *context, const AggregateOps *inner, const Type *arguments);
/* -ForEach: an inner state for each position of arrays. */
const AggregateOps *ops_for_each(Context *context, const AggregateOps *inner, u32 argument_count);
/* -Map: an inner state for each key of maps. */
const AggregateOps *ops_by_key(Context *context, const AggregateOps *inner, u32 argument_count, const Type *key);
/* -Resample: takes one more argument, and has an inner state for each step of it from `start` up to `end`. */
const AggregateOps *ops_resampling(Context *context, const AggregateOps *inner, u32 argument_count, i128 start,
                                   i128 end, u64 step);
/* The same under another result type with the same layout. */
const AggregateOps *ops_retyped(Context *context, const AggregateOps *inner, const Type *result);
/* Ignores its rows and gives the type's default. */
const AggregateOps *ops_constant(Context *context, const Type *result);

/* For aggregating in two steps. The first gives its states as they lie in memory, and the second merges those. */
const AggregateOps *ops_giving_states(Context *context, const AggregateOps *inner);
const AggregateOps *ops_taking_states(Context *context, const AggregateOps *inner);

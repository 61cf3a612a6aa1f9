/* GROUP BY, in two stages. Each executor folds its rows into a table that fits the cache, and empties that into hash
 * partitions in the region when it fills. Then each partition is merged and finished by one executor. A result with
 * few groups is never partitioned.
 *
 * Once it spills, strings, states and partitions go to private memory instead, which is written out and reset whenever
 * it fills. What is in the region by then stays there. */
#pragma once

#include "sql/aggregates/ops.h"
#include "sql/exec/grouping/partitions.h"
#include "sql/exec/operator.h"
#include "sql/exec/spill/gauge.h"
#include "sql/exec/spill/shares.h"

typedef struct {
    const AggregateOps *ops;
    u32 offset;         /* of its state in an entry */
    u32 first_argument; /* in the sink's blocks, which are the keys and then every aggregate's arguments */
    const Type *result;
} GroupAggregate;

/* What one executor leaves for the second stage: its table as it stands, or partitions. */
typedef struct {
    Link link;
    u64 first_batch;
    KeyRows whole;
    Partitions *partitions;
} GroupRun;

/* Lives in the region. */
typedef struct {
    KeyShape keys;
    LIST(GroupAggregate) aggregates;
    u32 entry_size;
    bool has_outside_states; /* some point to more memory */
    bool gives_states;
    Links runs;
    SpillGauge gauge;
    Spilled spilled;
} GroupBy;

GroupBy *grouping_create(Context *context, Exprs keys, const AggregateCall *const *calls, u32 call_count);
Sink *group_by_sink(Context *context, GroupBy *grouping);
/* Blocks of the keys and then the aggregates' results. */
Source *group_by_source(Context *context, GroupBy *grouping);

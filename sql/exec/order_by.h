/* ORDER BY, in two stages. Each executor sorts what it gets into runs in the region, keeping only the best rows if
 * there is a limit. Then the key range is cut into tasks, and each task merges its slice of every run. */
#pragma once

#include "runtime/column/sort.h"
#include "sql/exec/operator.h"
#include "sql/exec/spill/gauge.h"

/* What sort_rows() needs. */
#define SORT_BYTES_PER_ROW 32

typedef struct {
    const SortKey *keys;
    u32 key_count;
    u64 offset;
    u64 limit;    /* UINT64_MAX for none */
    bool reports; /* its input counts as the query's rows_before_limit */
    /* Rows that tie on the first `group_key_count` keys come in one block, however large. */
    bool keeps_groups;
    u32 group_key_count;
} Ordering;

typedef struct SpilledRun SpilledRun;

/* Sorted rows: a block in the region, or else spilled. */
typedef struct {
    Link link;
    u64 first_batch;
    u64 rows_before; /* in its executor's earlier runs */
    Block block;
    const SpilledRun *spilled;
} SortedRun;

/* One task's part of each run. */
typedef struct {
    LIST(Block) blocks;
    u64 rows_before; /* in earlier tasks */
} RunSlices;

/* The sink adds SortedRuns to `runs`; the source, in a later stage, gives their rows in order. */
Sink *order_by_sink(Context *context, const Ordering *ordering, Links *runs);
Source *order_by_source(Context *context, const Ordering *ordering, Links *runs);

/* How many of the first rows matter. */
static inline u64 ordering_end(const Ordering *ordering)
{
    return ordering->limit > UINT64_MAX - ordering->offset ? UINT64_MAX : ordering->offset + ordering->limit;
}

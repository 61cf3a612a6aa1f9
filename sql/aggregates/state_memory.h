/* Memory that a state points to and may outgrow. The region frees nothing, so outgrown blocks go to other states. */
#pragma once

#include "sql/aggregates/ops.h"

/* Lists of unused blocks, by the logarithm of their size. All zeros is empty. It must not outlast any of them. */
struct SpareBlocks {
    void *first[64];
};

void *state_memory_take(const AggregateWork *work, size_t size);
void *state_memory_zeroed(const AggregateWork *work, size_t size);
/* Nothing else may point into the block. */
void state_memory_give_back(const AggregateWork *work, void *block, size_t size);

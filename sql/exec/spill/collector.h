/* A sink that keeps its rows in the region while they fit, and otherwise spills all of them by hash. */
#pragma once

#include "sql/exec/run.h"
#include "sql/exec/spill/gauge.h"
#include "sql/exec/spill/shares.h"

typedef struct Collector Collector;
struct Collector {
    Sink sink;
    const u64 *(*hash)(const void *owner, Arena *arena, const Block *block); /* NULL if the rows cannot spill */
    const void *owner;
    /* What the owner will need for rows that stay in memory: this many copies of them, and this much for each. */
    u32 copies;
    u32 row_bytes;
    SpillGauge gauge;
    Sink *in_memory;

    /* Once it has finished, gauge.spills says which of these has the rows. */
    Blocks blocks;
    Spilled spilled;
};

/* From the fields that the caller has set. */
Collector *collector_create(Context *context, Collector wanted);

/* Chooses the parts and granules in which a condition may hold. */
#pragma once

#include "sql/engines/table.h"
#include "sql/exec/pipeline.h"

/* A run of granules in one of the table's parts. */
typedef struct {
    u32 part;
    u32 first;
    u32 end;
} GranuleRun;

typedef struct {
    LIST(GranuleRun) runs; /* in order, with no two adjacent; in context->arena */
    Str description;       /* for EXPLAIN; in the region */
    GranuleCount kept;
} GranuleSelection;

/* What may rule a row out. Under FINAL, one that fails the condition may still replace another that passes. */
typedef enum { PRUNE_BY_ANYTHING, PRUNE_BY_PARTITION_AND_KEY, PRUNE_BY_KEY } Pruning;

/* `condition` may be NULL. */
GranuleSelection select_granules(Context *context, const Table *table, const Expr *condition, Pruning pruning);

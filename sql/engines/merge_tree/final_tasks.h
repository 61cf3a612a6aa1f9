/* What final.c plans and final_read.c reads. */
#pragma once

#include "sql/engines/merge_tree/selection.h"
#include "sql/plan/relation.h"

/* The granules that the index kept of one part. */
typedef struct {
    const GranuleRun *runs;
    u32 count;
} PartRuns;

/* Parts whose rows fold together: a partition's, or all. */
typedef struct {
    LIST(PartRuns) parts; /* oldest first */
    Block cuts;           /* ascending primary keys */
} FoldedParts;

/* The rows from the cut before this one, if any, up to this one, if any. */
typedef struct {
    const FoldedParts *parts;
    u32 cut;
} FinalTask;

typedef struct {
    Source source;
    const Table *table;
    const Relation *relation;
    const ScanColumn *columns;
    u32 column_count;
    const Expr *folded;
    LIST(FinalTask) tasks;
} FinalScan;

void *final_open(Context *context, Source *source);
bool final_read(void *state, u64 task, Pipe *pipe);

/* Work on whole parts, which the query's executors share. */
#pragma once

#include "sql/engines/merge_tree/merge.h"

/* All that it points to is in the region. */
typedef struct PartJob PartJob;
struct PartJob {
    CatalogPart (*run)(Context *context, PartMaker *maker, const PartJob *job);
    const Table *table; /* by which the sources are read */
    const CatalogPart *sources;
    u32 count;
    MergeRules rules;
    CatalogPart *result; /* may be the source */
};

typedef LIST(PartJob) PartJobs;

/* The results are parts of `table`, and are synced when this returns. */
void part_jobs_run(Context *context, const Table *table, PartJobs jobs);
/* A `run` that merges the sources. */
CatalogPart part_job_merge(Context *context, PartMaker *maker, const PartJob *job);
/* Takes those without rows out of the list. */
void parts_drop_empty(CatalogParts *parts);

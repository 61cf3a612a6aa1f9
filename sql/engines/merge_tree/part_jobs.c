#include "sql/engines/merge_tree/part_jobs.h"

#include <stdlib.h>

#include "sql/exec/program.h"

/* A source with a task for each job, and no rows. */
typedef struct {
    Source source;
    const Table *table;
    PartJobs jobs;
} JobSource;

typedef struct {
    Context *context;
    const JobSource *source;
    PartMaker *maker;
} Worker;

static void *open_worker(Context *context, Source *base)
{
    const JobSource *source = (const JobSource *)base;
    return ARENA_NEW(context->arena, Worker, context, source,
                     part_maker_create(context, context->arena, source->table));
}

static bool run_job(void *state, u64 task, Pipe *pipe)
{
    const Worker *worker = state;
    const PartJob *job = &worker->source->jobs.items[task];
    *job->result = job->run(worker->context, worker->maker, job);
    part_maker_sync(worker->maker);
    return true;
}

static u64 rows_of(const PartJob *job)
{
    u64 rows = 0;
    for (u32 i = 0; i < job->count; i++)
        rows += job->sources[i].rows;
    return rows;
}

static int largest_first(const void *a, const void *b)
{
    return (rows_of(a) < rows_of(b)) - (rows_of(a) > rows_of(b));
}

void part_jobs_run(Context *context, const Table *table, PartJobs jobs)
{
    if (!jobs.count)
        return;
    jobs.items = arena_copy(context->shared, jobs.items, jobs.count * sizeof(PartJob));
    qsort(jobs.items, jobs.count, sizeof(PartJob), largest_first);
    JobSource *source = ARENA_NEW(context->shared, JobSource,
                                  { .open = open_worker, .read = run_job, .task_count = jobs.count }, table, jobs);
    FOR_EACH (job, jobs)
        source->source.estimated_rows += rows_of(job);
    program_run_pipeline(context, &source->source, 0, ARENA_ZEROED(context->shared, Sink, 1));
}

CatalogPart part_job_merge(Context *context, PartMaker *maker, const PartJob *job)
{
    return merge_parts(context, job->table, maker, job->sources, job->count, job->rules);
}

void parts_drop_empty(CatalogParts *parts)
{
    u32 count = 0;
    FOR_EACH (part, *parts)
        if (part->rows)
            parts->items[count++] = *part;
    parts->count = count;
}

/* Cuts a run that is too wide for one merge into even ones. */
static u32 next_width(const Context *context, const CatalogPart *parts, u32 run)
{
    return CEIL_DIV(run, CEIL_DIV(run, merge_width(context, parts, run)));
}

CatalogParts merge_neighbours(Context *context, const Table *table, CatalogParts parts,
                              bool joins(const CatalogPart *part), MergeRules rules)
{
    PartJobs jobs = { 0 };
    CatalogParts left = { ARENA_ARRAY(context->shared, CatalogPart, parts.count) };
    for (u32 first = 0, run_end = 0, width; first < parts.count; first += width) {
        const CatalogPart *sources = &parts.items[first];
        while (run_end < parts.count && joins(&parts.items[run_end]) &&
               str_equal(parts.items[run_end].partition, sources->partition))
            run_end++;
        run_end = MAX(run_end, first + 1);
        width = next_width(context, sources, run_end - first);
        CatalogPart *result = &left.items[left.count++];
        *result = *sources;
        if (width > 1)
            LIST_ADD(context->arena, &jobs, (PartJob){ part_job_merge, table, sources, width, rules, result });
    }
    part_jobs_run(context, table, jobs);
    parts_drop_empty(&left);
    return left;
}

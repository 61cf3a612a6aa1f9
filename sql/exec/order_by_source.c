#include <stdlib.h>

#include "sql/exec/spilled_runs.h"

#define SAMPLES_PER_TASK 8

typedef struct {
    Source source;
    const Ordering *ordering;
    Links *links;
    LIST(SortedRun) runs;
    Block splitters;            /* row t is where task t + 1 begins */
    const SpilledRuns *spilled; /* instead, if any run is */
} OrderBySource;

static int compare_runs(const void *left, const void *right)
{
    const SortedRun *a = left;
    const SortedRun *b = right;
    if (a->first_batch != b->first_batch)
        return a->first_batch < b->first_batch ? -1 : 1;
    return (a->rows_before > b->rows_before) - (a->rows_before < b->rows_before);
}

/* Evenly spaced rows of every run, sorted. */
static Block sample_runs(Arena *arena, const OrderBySource *self)
{
    const u32 step = BLOCK_ROWS / SAMPLES_PER_TASK;
    Block *samples = ARENA_ARRAY(arena, Block, self->runs.count);
    for (u32 r = 0; r < self->runs.count; r++) {
        const Block *run = &self->runs.items[r].block;
        u32 count = CEIL_DIV(run->rows, step);
        u32 *rows = ARENA_ARRAY(arena, u32, count);
        for (u32 i = 0; i < count; i++)
            rows[i] = i * step;
        samples[r] = block_gather(arena, run, rows, count);
    }
    Block all = block_concat(arena, samples, self->runs.count);
    const u32 *order = sort_rows(arena, &all, self->ordering->keys, self->ordering->key_count, all.rows);
    return block_gather(arena, &all, order, all.rows);
}

static void prepare(Context *context, Source *source)
{
    OrderBySource *self = (OrderBySource *)source;
    u64 rows = 0;
    bool has_spilled = false;
    for (Link *link = *self->links; link; link = link->next) {
        LIST_ADD(context->shared, &self->runs, *(SortedRun *)link);
        rows += ((SortedRun *)link)->block.rows;
        has_spilled |= ((SortedRun *)link)->spilled != NULL;
    }
    u32 runs = self->runs.count;
    if (runs == 0)
        return;
    qsort(self->runs.items, runs, sizeof(SortedRun), compare_runs);
    if (has_spilled) {
        self->spilled = spilled_runs_plan(context, self->ordering, self->runs.items, runs, source);
        return;
    }
    u32 tasks = CEIL_DIV(rows, BLOCK_ROWS);
    source->task_count = tasks;
    source->estimated_rows = MIN(rows, self->ordering->limit);
    if (tasks == 1)
        return;
    Block samples = sample_runs(context->arena, self);
    u32 *chosen = ARENA_ARRAY(context->arena, u32, tasks);
    for (u32 task = 1; task < tasks; task++)
        chosen[task - 1] = (u64)samples.rows * task / tasks;
    Block splitters = block_gather(context->arena, &samples, chosen, tasks - 1);
    self->splitters = block_copy(context->shared, &splitters);
}

static u32 start_in_run(const OrderBySource *self, const Block *run, u64 task)
{
    if (task == 0 || task == self->source.task_count)
        return task ? run->rows : 0;
    const Ordering *ordering = self->ordering;
    u32 key_count = ordering->keeps_groups ? ordering->group_key_count : ordering->key_count;
    return sort_bound(run, &self->splitters, task - 1, ordering->keys, key_count, false);
}

static RunSlices slices_in_memory(const OrderBySource *self, Arena *arena, u64 task)
{
    RunSlices slices = { 0 };
    FOR_EACH (run, self->runs) {
        u32 start = start_in_run(self, &run->block, task);
        u32 end = start_in_run(self, &run->block, task + 1);
        slices.rows_before += start;
        if (end > start)
            LIST_ADD(arena, &slices.blocks, block_slice(arena, &run->block, start, end - start));
    }
    return slices;
}

typedef struct {
    Context *context;
    const OrderBySource *source;
    Arena *task_arena;
} Merger;

static void *open_merger(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, Merger, context, (const OrderBySource *)source, arena_child(context->arena));
}

static bool read_range(void *state, u64 task, Pipe *pipe)
{
    Merger *merger = state;
    const OrderBySource *self = merger->source;
    const Ordering *ordering = self->ordering;
    Arena *arena = merger->task_arena;
    arena_reset(arena);
    RunSlices slices = self->spilled ? spilled_runs_read(merger->context, arena, self->spilled, task)
                                     : slices_in_memory(self, arena, task);
    u64 first = slices.rows_before;
    u64 last = first;
    FOR_EACH (slice, slices.blocks)
        last += slice->rows;
    u64 from = MAX(first, ordering->offset);
    u64 to = MIN(last, ordering_end(ordering));
    if (from >= to)
        return true;
    Block all = block_concat(arena, slices.blocks.items, slices.blocks.count);
    const u32 *order =
        slices.blocks.count > 1 ? sort_rows(arena, &all, ordering->keys, ordering->key_count, to - first) : NULL;
    u32 step = ordering->keeps_groups ? all.rows : BLOCK_ROWS;
    for (bool wanted = true; wanted && from < to; from += step) {
        u32 count = MIN(step, to - from);
        Block block = order ? block_gather(pipe_arena(pipe), &all, order + (from - first), count)
                            : block_slice(pipe_arena(pipe), &all, from - first, count);
        wanted = pipe_push(pipe, &block);
    }
    return true;
}

Source *order_by_source(Context *context, const Ordering *ordering, Links *runs)
{
    return &ARENA_NEW(context->shared, OrderBySource, { prepare, open_merger, read_range }, ordering, runs)->source;
}

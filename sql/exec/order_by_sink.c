#include "sql/exec/cutoff.h"
#include "sql/exec/mask.h"
#include "sql/exec/order_by.h"
#include "sql/exec/run.h"
#include "sql/exec/spill/blocks.h"
#include "sql/exec/spilled_runs.h"

/* A top-N up to this size keeps a cutoff. */
#define MOST_TOP_ROWS ((u64)1 << 19)
/* Runs start small enough to sort in the cache, and grow so that a large input does not make too many. */
#define RUN_ROWS ((u64)1 << 17)

typedef struct {
    Sink sink;
    const Ordering *ordering;
    Links *runs;
    SpillGauge gauge;
} OrderBySink;

typedef struct {
    Context *context;
    OrderBySink *sink;
    u64 wanted;
    Arena *held; /* owns `blocks` and `cutoff` */
    Blocks blocks;
    u64 rows;
    u64 rows_published;
    u64 first_batch;
    Block cutoff; /* the last row wanted, once that many have been seen */
} Sorter;

static void *open_sorter(Context *context, Sink *sink)
{
    OrderBySink *self = (OrderBySink *)sink;
    return ARENA_NEW(context->arena, Sorter, context, self, ordering_end(self->ordering), arena_child(context->arena));
}

/* The best rows of the block, in order, as views. */
static Block best_rows(const Sorter *sorter, Arena *arena, const Block *block)
{
    const Ordering *ordering = sorter->sink->ordering;
    u32 count = MIN(sorter->wanted, block->rows);
    return block_gather(arena, block, sort_rows(arena, block, ordering->keys, ordering->key_count, count), count);
}

static void hold(Sorter *sorter, const Block *block)
{
    LIST_ADD(sorter->held, &sorter->blocks, block_copy(sorter->held, block));
    sorter->rows += block->rows;
}

/* All that is held, as one block, and starts afresh. The result lives in the returned arena. */
static Arena *take_held(Sorter *sorter, Block *all)
{
    Arena *old = sorter->held;
    *all = block_concat(old, sorter->blocks.items, sorter->blocks.count);
    sorter->held = arena_child(sorter->context->arena);
    sorter->blocks = (Blocks){ 0 };
    sorter->rows = 0;
    sorter->cutoff.rows = 0;
    return old;
}

static bool must_spill(Sorter *sorter, const Block *run)
{
    const Ordering *ordering = sorter->sink->ordering;
    /* A lone group would have to be read back whole. */
    if (ordering->keeps_groups && ordering->group_key_count == 0)
        return false;
    return gauge_add(sorter->context, &sorter->sink->gauge, block_bytes(run), 0);
}

static void publish_run(Sorter *sorter)
{
    Context *context = sorter->context;
    const Ordering *ordering = sorter->sink->ordering;
    Block all;
    Arena *old = take_held(sorter, &all);
    u32 count = MIN(sorter->wanted, all.rows);
    const u32 *order = sort_rows(old, &all, ordering->keys, ordering->key_count, count);
    SortedRun *run = ARENA_NEW(context->shared, SortedRun, .first_batch = sorter->first_batch, sorter->rows_published);
    if (must_spill(sorter, &all)) {
        run->spilled = run_spill(context, ordering, &all, order, count);
    } else {
        Block sorted = block_gather(old, &all, order, count);
        run->block = block_copy(context->shared, &sorted);
    }
    sorter->rows_published += count;
    links_add(sorter->sink->runs, &run->link);
    arena_destroy(old);
}

static void tighten(Sorter *sorter)
{
    Block all;
    Arena *old = take_held(sorter, &all);
    Block sorted = best_rows(sorter, old, &all);
    hold(sorter, &sorted);
    sorter->cutoff = block_slice(sorter->held, sorter->blocks.items, sorted.rows - 1, 1);
    arena_destroy(old);
}

static bool has_full_run(const Sorter *sorter, bool is_top)
{
    const SpillGauge *gauge = &sorter->sink->gauge;
    if (!is_top && !gauge->spills && sorter->rows >= MAX(RUN_ROWS, sorter->rows_published / 16))
        return true;
    /* Sorting makes it flat, which is large beside a few dictionaries. */
    u64 sorting_bytes = sorter->rows * (flat_row_bytes(sorter->blocks.items) + SORT_BYTES_PER_ROW);
    return gauge_buffer_is_full(sorter->context, gauge, MAX(arena_size(sorter->held), sorting_bytes / 2));
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    Sorter *sorter = state;
    const Ordering *ordering = sorter->sink->ordering;
    Arena *arena = pipe_arena(pipe);
    if (ordering->reports)
        sorter->context->query->progress.rows_before_limit += block->rows;
    Block candidates = *block;
    if (sorter->cutoff.rows) {
        const u8 *better = cutoff_rows_before(arena, block, &sorter->cutoff, ordering->keys, ordering->key_count);
        Selection kept = mask_select(arena, better, block->rows);
        candidates = block_gather(arena, block, kept.rows, kept.count);
    }
    if (candidates.rows == 0 || sorter->wanted == 0)
        return;
    if (candidates.rows > sorter->wanted)
        candidates = best_rows(sorter, arena, &candidates);
    if (sorter->rows == 0)
        sorter->first_batch = pipe_batch(pipe);
    hold(sorter, &candidates);

    /* A small top-N is sorted again for every block, as a tight cutoff saves far more; a large one when it doubles. */
    bool is_top = sorter->wanted <= MOST_TOP_ROWS;
    u64 slack = sorter->wanted <= 128 || !sorter->cutoff.rows ? 0 : sorter->wanted;
    if (is_top && sorter->rows >= sorter->wanted + slack)
        tighten(sorter);
    else if (!sorter->cutoff.rows && has_full_run(sorter, is_top))
        publish_run(sorter);
    pipe_set_cutoff(pipe, sorter->cutoff.rows ? sorter->cutoff.columns[ordering->keys[0].column] : NULL);
}

static void close_sorter(void *state)
{
    Sorter *sorter = state;
    if (sorter->rows)
        publish_run(sorter);
}

Sink *order_by_sink(Context *context, const Ordering *ordering, Links *runs)
{
    Sink sink = { open_sorter, write_block, .close = close_sorter };
    return &ARENA_NEW(context->shared, OrderBySink, sink, ordering, runs, { SPILL_SORT })->sink;
}

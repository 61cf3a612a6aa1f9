#include <stdlib.h>

#include "sql/aggregates/state_memory.h"
#include "sql/exec/grouping/spilled_groups.h"

/* How much of a state is searched for pointers. */
#define LEADING_BYTES 16
/* Even a few groups are worth sharing out if their states hold this much. */
#define HEAVY_BYTES (4 * MIB)

typedef struct {
    Source source;
    GroupBy *grouping;
    LIST(GroupRun) runs;
    bool is_partitioned;
} GroupBySource;

typedef struct {
    Context *context;
    const GroupBySource *source;
    KeyTable table;
    Arena *share_arena; /* owns the next two */
    Context *keeper;    /* its `shared` takes what merging adds to states */
    SpareBlocks *spares;
} Finisher;

static int compare_runs(const void *left, const void *right)
{
    const GroupRun *a = left;
    const GroupRun *b = right;
    return (a->first_batch > b->first_batch) - (a->first_batch < b->first_batch);
}

static void prepare(Context *context, Source *source)
{
    GroupBySource *self = (GroupBySource *)source;
    GroupBy *grouping = self->grouping;
    for (Link *link = grouping->runs; link; link = link->next) {
        LIST_ADD(context->shared, &self->runs, *(GroupRun *)link);
        self->is_partitioned |= ((GroupRun *)link)->partitions != NULL;
    }
    /* Without keys there is a group even when there are no rows. */
    if (self->runs.count == 0 && grouping->keys.count == 0) {
        KeyRows empty = { arena_zeroed(context->shared, 1, grouping->entry_size), grouping->entry_size, 1 };
        LIST_ADD(context->shared, &self->runs, (GroupRun){ .whole = empty });
    }
    if (self->runs.count == 0)
        return;
    qsort(self->runs.items, self->runs.count, sizeof(GroupRun), compare_runs);
    self->is_partitioned |= grouping->has_outside_states && grouping->gauge.held_bytes > HEAVY_BYTES;
    source->task_count = self->is_partitioned ? PARTITIONS : 1;
    if (grouping->spilled.rows) {
        self->is_partitioned = true;
        /* A state that grows leaves its outgrown memory behind. */
        u64 outgrown = grouping->has_outside_states ? 2 * grouping->spilled.bytes / grouping->spilled.rows : 0;
        source->task_count = spilled_plan_shares(context, &grouping->spilled, grouping->entry_size + outgrown);
        source->estimated_rows = grouping->spilled.rows;
    }
    FOR_EACH (run, self->runs) {
        if (self->is_partitioned && !run->partitions) {
            run->partitions = ARENA_ZEROED(context->shared, Partitions, 1);
            partitions_add(run->partitions, context->shared, &grouping->keys, run->whole, NULL);
        }
        for (const Chunk *chunk = run->partitions ? run->partitions->chunks[0] : NULL; chunk; chunk = chunk->next)
            source->estimated_rows += (u64)chunk->rows.count * PARTITIONS;
    }
}

static void *open_finisher(Context *context, Source *source)
{
    const GroupBySource *self = (const GroupBySource *)source;
    return ARENA_NEW(context->arena, Finisher, context, self,
                     key_table(&self->grouping->keys, self->grouping->entry_size), arena_child(context->arena));
}

static void absorb_stored(Finisher *finisher, Arena *arena, const SpilledGroups *groups, const u32 *into)
{
    const GroupBy *grouping = finisher->source->grouping;
    KeyRows entries = finisher->table.entries;
    AggregateWork work = { finisher->keeper, arena, finisher->spares };
    for (u32 a = 0; a < grouping->aggregates.count; a++) {
        const AggregateOps *ops = grouping->aggregates.items[a].ops;
        States states = { entries.base + grouping->aggregates.items[a].offset, entries.stride, into };
        for (u32 i = 0; ops->absorb && i < groups->entries.count; i++) {
            Cursor stored = cursor_over(groups->stored[i * grouping->aggregates.count + a], LOGICAL_ERROR, "A state");
            ops->absorb(ops, &work, state_at(states, i), &stored);
        }
    }
}

/* What states point to lies scattered over the region. Any word that is too large for a count may be such a pointer. */
static void prefetch_outside(States states, u32 size, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        const u8 *state = state_at(states, i);
        for (u32 at = 0; at + sizeof(u64) <= MIN(size, LEADING_BYTES); at += sizeof(u64)) {
            u64 word = load_u64(state + at);
            __builtin_prefetch(word >> 40 ? (const void *)(uintptr_t)word : state);
        }
    }
}

/* `spilled` is where the rows are from, or NULL if that is the region. */
static void merge_entries(Finisher *finisher, Arena *arena, KeyRows rows, const SpilledGroups *spilled)
{
    const GroupBy *grouping = finisher->source->grouping;
    KeyTable *table = &finisher->table;
    u64 *hashes = ARENA_ARRAY(arena, u64, rows.count);
    u32 *into = ARENA_ARRAY(arena, u32, rows.count);
    u32 next_new = table->entries.count;
    keys_hash(&grouping->keys, rows, hashes);
    key_table_reserve(table, finisher->context->arena, rows.count);
    key_table_add(table, rows, hashes, into, spilled ? finisher->keeper->shared : NULL);
    if (spilled)
        absorb_stored(finisher, arena, spilled, into);
    if (grouping->aggregates.count == 0 || table->entries.count == next_new + rows.count)
        return;

    /* A row that made a new entry brought its states along. The others are merged into theirs. */
    u32 *from = (u32 *)hashes;
    u32 count = 0;
    for (u32 i = 0; i < rows.count; i++) {
        bool is_new = into[i] == next_new;
        into[count] = into[i];
        from[count] = i;
        next_new += is_new;
        count += !is_new;
    }
    AggregateWork work = { finisher->keeper, arena, finisher->spares };
    FOR_EACH (aggregate, grouping->aggregates) {
        States targets = { table->entries.base + aggregate->offset, rows.stride, into };
        States sources = { rows.base + aggregate->offset, rows.stride, from };
        if (!spilled && aggregate->ops->save) {
            prefetch_outside(sources, aggregate->ops->size, count);
            prefetch_outside(targets, aggregate->ops->size, count);
        }
        if (!spilled || !aggregate->ops->absorb)
            aggregate->ops->merge(aggregate->ops, &work, targets, sources, count);
    }
}

static Block finish_entries(Finisher *finisher, Arena *arena, KeyRows entries)
{
    const GroupBy *grouping = finisher->source->grouping;
    Block block = block_new(arena, grouping->keys.count + grouping->aggregates.count, entries.count);
    u32 column = 0;
    for (; column < grouping->keys.count; column++)
        block.columns[column] = keys_unpack(arena, &grouping->keys, column, entries);
    AggregateWork work = { finisher->keeper, arena };
    FOR_EACH (aggregate, grouping->aggregates) {
        States states = { entries.base + aggregate->offset, entries.stride };
        const Vector *results = aggregate->ops->finish(aggregate->ops, &work, states, entries.count);
        block.columns[column++] = vector_retype(arena, results, aggregate->result);
    }
    return block;
}

static void merge_region(Finisher *finisher, Arena *arena, Share share)
{
    const KeyShape *shape = &finisher->source->grouping->keys;
    FOR_EACH (run, finisher->source->runs) {
        if (!run->partitions)
            merge_entries(finisher, arena, run->whole, NULL);
        const Chunk *chunk = run->partitions ? run->partitions->chunks[share.partition] : NULL;
        for (; chunk; chunk = chunk->next) {
            if (chunk->next)
                __builtin_prefetch(chunk->next);
            KeyRows rows = share.passes > 1 ? entries_in_share(arena, shape, chunk->rows, share) : chunk->rows;
            merge_entries(finisher, arena, rows, NULL);
            arena_reset(arena);
        }
    }
}

static void merge_spilled(Finisher *finisher, Arena *arena, Share share)
{
    const GroupBy *grouping = finisher->source->grouping;
    Extents extents = spilled_extents(finisher->context, finisher->share_arena, &grouping->spilled, share);
    Arena *extent_arena = arena_child(finisher->share_arena);
    FOR_EACH (extent, extents) {
        for (Cursor cursor = spill_read(finisher->context, extent_arena, *extent); cursor_left(&cursor);) {
            SpilledGroups groups = groups_take(arena, grouping, &cursor, share);
            merge_entries(finisher, arena, groups.entries, &groups);
            arena_reset(arena);
        }
        arena_reset(extent_arena);
    }
}

static bool read_partition(void *state, u64 task, Pipe *pipe)
{
    Finisher *finisher = state;
    Arena *arena = pipe_arena(pipe);
    bool has_spilled = finisher->source->grouping->spilled.rows > 0;
    Share share = spilled_share(&finisher->source->grouping->spilled, task);
    key_table_clear(&finisher->table);
    arena_reset(finisher->share_arena);
    /* Once the query has spilled, whoever is given states copies them. */
    bool must_last = finisher->source->grouping->gives_states && !has_spilled;
    finisher->keeper =
        must_last ? finisher->context : context_with_private_memory(finisher->context, finisher->share_arena);
    finisher->spares = ARENA_ZEROED(finisher->share_arena, SpareBlocks, 1);
    merge_region(finisher, arena, share);
    if (has_spilled)
        merge_spilled(finisher, arena, share);
    KeyRows all = finisher->table.entries;
    bool wanted = true;
    for (u32 start = 0; wanted && start < all.count; start += BLOCK_ROWS) {
        KeyRows some = { all.base + start * all.stride, all.stride, MIN(BLOCK_ROWS, all.count - start) };
        Block block = finish_entries(finisher, arena, some);
        wanted = pipe_push(pipe, &block);
    }
    return true;
}

Source *group_by_source(Context *context, GroupBy *grouping)
{
    return &ARENA_NEW(context->shared, GroupBySource, { prepare, open_finisher, read_partition }, grouping)->source;
}

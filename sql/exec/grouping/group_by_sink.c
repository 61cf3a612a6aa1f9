#include "sql/aggregates/state_memory.h"
#include "sql/exec/grouping/group_by.h"
#include "sql/exec/grouping/recurrence.h"
#include "sql/exec/grouping/repeats.h"
#include "sql/exec/grouping/spilled_groups.h"

/* The table is emptied into the partitions when it passes this size. */
#define TABLE_BYTES (4 * MIB)
/* The table grows to hold every group once each has been handed on this often, so that memory follows the groups and
 * not the rows. Entries that point to more memory waste more. */
#define PLAIN_RECURRENCE 4.0
#define POINTING_RECURRENCE 1.3
/* Up to this many groups, one executor merges the tables faster than all could partition them. */
#define FEW_GROUPS 8192
/* When the table folds almost nothing, this many rows go straight to the partitions before it is tried again. */
#define BYPASS_ROWS ((u64)4 << 20)
/* Rows are packed and probed this many at a time, to stay in the cache. */
#define TILE_ROWS 8192
/* Runs this long on average go to the aggregates whole. */
#define LONG_RUN 128

typedef struct {
    Sink sink;
    GroupBy *grouping;
} GroupBySink;

typedef struct {
    Context *context;
    GroupBy *grouping;
    GroupRun *run;
    KeyTable table;
    Arena *table_arena;
    CodeMemory codes;
    u64 probes; /* since the table was last empty */
    u64 bypass_rows_left;
    u64 most_entries;
    Recurrence recurrence;
    Arena *tile_arena;
    Context *keeper; /* its `shared` takes strings and states */
    SpareBlocks spares;
    size_t region_bytes_before;
    size_t gauged_bytes;

    /* Only once it spills. */
    Arena *unwritten; /* owns `keeper` and `partitions` */
    Partitions *partitions;
    u64 partitioned_rows;
} Grouper;

GroupBy *grouping_create(Context *context, Exprs keys, const AggregateCall *const *calls, u32 call_count)
{
    const Type *const *types = exprs_types(context->arena, keys);
    GroupBy *grouping = ARENA_NEW(context->shared, GroupBy, key_shape(context->shared, types, keys.count));
    u32 offset = grouping->keys.size;
    u32 argument = keys.count;
    for (u32 i = 0; i < call_count; i++) {
        LIST_ADD(context->shared, &grouping->aggregates,
                 (GroupAggregate){ calls[i]->ops, offset, argument, calls[i]->result });
        offset += ROUND_UP(calls[i]->ops->size, sizeof(u64));
        grouping->has_outside_states |= calls[i]->ops->save != NULL;
        grouping->gives_states |= calls[i]->ops->gives_states;
        argument += calls[i]->arguments.count;
    }
    grouping->entry_size = offset;
    grouping->gauge.kind = SPILL_GROUP_BY;
    return grouping;
}

static size_t bytes_in_table(const GroupBy *grouping)
{
    return grouping->entry_size + 2 * sizeof(u32);
}

static void *open_grouper(Context *context, Sink *sink)
{
    GroupBy *grouping = ((GroupBySink *)sink)->grouping;
    Grouper *grouper = ARENA_NEW(context->arena, Grouper, context, grouping);
    grouper->table = key_table(&grouping->keys, grouping->entry_size);
    grouper->table_arena = arena_child(context->arena);
    grouper->most_entries = TABLE_BYTES / bytes_in_table(grouping);
    grouper->recurrence = recurrence_start(context->arena);
    grouper->codes.arena = arena_child(context->arena);
    grouper->tile_arena = arena_child(context->arena);
    grouper->keeper = context;
    grouper->region_bytes_before = arena_size(context->shared);
    return grouper;
}

static void add_to_partitions(Grouper *grouper, KeyRows entries)
{
    if (grouper->unwritten) {
        partitions_add(grouper->partitions, grouper->unwritten, &grouper->grouping->keys, entries, NULL);
        grouper->partitioned_rows += entries.count;
        return;
    }
    Arena *shared = grouper->context->shared;
    if (!grouper->run->partitions)
        grouper->run->partitions = ARENA_ZEROED(shared, Partitions, 1);
    partitions_add(grouper->run->partitions, shared, &grouper->grouping->keys, entries, &grouper->recurrence.hashes);
}

static void empty_table(Grouper *grouper)
{
    add_to_partitions(grouper, grouper->table.entries);
    if (grouper->probes < (u64)grouper->table.entries.count * 3 / 2)
        grouper->bypass_rows_left = BYPASS_ROWS;
    grouper->probes = 0;
    key_table_clear(&grouper->table);
    code_memory_forget(&grouper->codes);
}

static void add_to_states(Grouper *grouper, Arena *arena, const Block *block, States entries)
{
    AggregateWork work = { grouper->keeper, arena, &grouper->spares };
    FOR_EACH (aggregate, grouper->grouping->aggregates) {
        States states = { entries.base + aggregate->offset, entries.stride, entries.ids, entries.id_count };
        aggregate->ops->add(aggregate->ops, &work, states, block->columns + aggregate->first_argument, block->rows);
    }
}

/* `numbers` has the entry of each leader. */
static void aggregate_rows(Grouper *grouper, Arena *arena, const Block *block, const Repeats *repeats, KeyRows entries,
                           const u32 *numbers)
{
    u32 leaders = repeats->leaders.rows;
    if (grouper->grouping->aggregates.count == 0 && !repeats->of_rows)
        return;
    if (repeats->kind != REPEATS_IN_RUNS || leaders > MAX(1, block->rows / LONG_RUN)) {
        const u32 *ids = repeats_spread(arena, repeats, numbers, block->rows);
        add_to_states(grouper, arena, block, (States){ entries.base, entries.stride, ids, entries.count });
        return;
    }
    for (u32 i = 0; i < leaders; i++) {
        u32 start = i ? repeats->rows[i] : 0;
        u32 end = i + 1 < leaders ? repeats->rows[i + 1] : block->rows;
        Block run = block_slice(arena, block, start, end - start);
        add_to_states(grouper, arena, &run, (States){ entries.base + numbers[i] * entries.stride });
    }
}

static void group_rows(Grouper *grouper, Arena *arena, const Block *block, const Repeats *repeats)
{
    const GroupBy *grouping = grouper->grouping;
    Arena *shared = grouper->keeper->shared;
    u32 count = repeats->leaders.rows;
    KeyRows packed = { arena_zeroed(arena, count, grouping->entry_size), grouping->entry_size, count };
    u32 *numbers = ARENA_ARRAY(arena, u32, count);
    if (grouper->bypass_rows_left) {
        grouper->bypass_rows_left -= MIN(grouper->bypass_rows_left, count);
        keys_pack(arena, &grouping->keys, &repeats->leaders, packed, shared);
        for (u32 i = 0; i < count; i++)
            numbers[i] = i;
        aggregate_rows(grouper, arena, block, repeats, packed, numbers);
        add_to_partitions(grouper, packed);
        return;
    }
    u64 *hashes = ARENA_ARRAY(arena, u64, count);
    keys_pack(arena, &grouping->keys, &repeats->leaders, packed, NULL);
    keys_hash(&grouping->keys, packed, hashes);
    key_table_reserve(&grouper->table, grouper->table_arena, count);
    key_table_add(&grouper->table, packed, hashes, numbers, shared);
    grouper->probes += repeats->of_rows ? block->rows : count;
    aggregate_rows(grouper, arena, block, repeats, grouper->table.entries, numbers);
    /* The next tile must not double its capacity. */
    if (grouper->table.entries.count + MIN(count, TILE_ROWS) > grouper->most_entries)
        empty_table(grouper);
}

static void watch_recurrence(Grouper *grouper, Arena *arena)
{
    const GroupBy *grouping = grouper->grouping;
    f64 times = grouping->has_outside_states ? POINTING_RECURRENCE : PLAIN_RECURRENCE;
    u64 groups = recurring_groups(&grouper->recurrence, arena, times);
    u64 entries = MIN(3 * groups, MOST_TABLE_ENTRIES / 2);
    f64 bytes = (f64)(entries * bytes_in_table(grouping)) * context_executors(grouper->context);
    if (entries <= grouper->most_entries || spill_is_likely(grouper->context, SPILL_GROUP_BY, 4 * bytes))
        return;
    grouper->most_entries = entries;
    grouper->bypass_rows_left = 0;
}

static void group_block(Grouper *grouper, Pipe *pipe, const Block *block)
{
    const KeyShape *shape = &grouper->grouping->keys;
    Arena *arena = pipe_arena(pipe);
    if (!grouper->run)
        grouper->run = ARENA_NEW(grouper->context->shared, GroupRun, .first_batch = pipe_batch(pipe),
                                 { .stride = grouper->grouping->entry_size });
    Repeats repeats = { REPEATS_IN_RUNS, { .rows = 1 } };
    if (shape->count)
        repeats = repeats_find(arena, &(Block){ block->rows, shape->count, block->columns },
                               grouper->bypass_rows_left ? NULL : &grouper->codes);
    /* Tiles would hash a dictionary's entries once each. */
    if (repeats.kind != REPEATS_UNKNOWN || shape->string_count) {
        group_rows(grouper, arena, block, &repeats);
        return;
    }
    for (u32 start = 0; start < block->rows; start += TILE_ROWS) {
        Block tile = block_slice(grouper->tile_arena, block, start, MIN(TILE_ROWS, block->rows - start));
        group_rows(grouper, grouper->tile_arena, &tile, &(Repeats){ REPEATS_UNKNOWN, tile });
        arena_reset(grouper->tile_arena);
    }
}

static void start_afresh(Grouper *grouper)
{
    arena_reset(grouper->unwritten);
    grouper->keeper = context_with_private_memory(grouper->context, grouper->unwritten);
    grouper->partitions = ARENA_ZEROED(grouper->unwritten, Partitions, 1);
    grouper->partitioned_rows = 0;
    grouper->spares = (SpareBlocks){ 0 };
}

static void start_spilling(Grouper *grouper)
{
    grouper->unwritten = arena_child(grouper->context->arena);
    grouper->most_entries = TABLE_BYTES / bytes_in_table(grouper->grouping);
    start_afresh(grouper);
}

static void write_out(Grouper *grouper)
{
    empty_table(grouper);
    groups_spill(grouper->context, grouper->keeper, grouper->grouping, grouper->partitions);
    start_afresh(grouper);
}

static void watch_memory(Grouper *grouper)
{
    Context *context = grouper->context;
    GroupBy *grouping = grouper->grouping;
    size_t kept_bytes = arena_size(grouper->keeper->shared);
    if (grouper->unwritten) {
        if (gauge_buffer_is_full(context, &grouping->gauge,
                                 kept_bytes + grouper->partitioned_rows * grouping->entry_size))
            write_out(grouper);
        return;
    }
    size_t bytes =
        kept_bytes - grouper->region_bytes_before + (size_t)grouper->table.entries.count * grouping->entry_size;
    size_t more = bytes - MIN(bytes, grouper->gauged_bytes);
    grouper->gauged_bytes += more;
    /* Merging states may take as much again. */
    if (gauge_add(context, &grouping->gauge, more, grouping->has_outside_states ? more : 0))
        start_spilling(grouper);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    Grouper *grouper = state;
    /* What is spilled is merged after what is in the region, so later rows must not go there. */
    if (grouper->grouping->gauge.spills && !grouper->unwritten)
        start_spilling(grouper);
    group_block(grouper, pipe, block);
    if (!grouper->unwritten)
        watch_recurrence(grouper, pipe_arena(pipe));
    /* A lone group would have to be read back whole. */
    if (grouper->grouping->keys.count)
        watch_memory(grouper);
}

static void close_grouper(void *state)
{
    Grouper *grouper = state;
    GroupRun *run = grouper->run;
    if (!run)
        return;
    KeyRows entries = grouper->table.entries;
    if (grouper->unwritten) {
        write_out(grouper);
    } else if (run->partitions || entries.count > FEW_GROUPS) {
        add_to_partitions(grouper, entries);
    } else {
        run->whole = entries;
        run->whole.base = arena_copy(grouper->context->shared, entries.base, entries.count * entries.stride);
    }
    arena_destroy(grouper->table_arena);
    links_add(&grouper->grouping->runs, &run->link);
}

Sink *group_by_sink(Context *context, GroupBy *grouping)
{
    return &ARENA_NEW(context->shared, GroupBySink, { open_grouper, write_block, .close = close_grouper }, grouping)
                ->sink;
}

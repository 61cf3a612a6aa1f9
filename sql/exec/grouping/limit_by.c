#include "sql/exec/grouping/limit_by.h"

#include "sql/exec/evaluator.h"
#include "sql/exec/grouping/partitions.h"
#include "sql/exec/grouping/repeats.h"
#include "sql/exec/project.h"
#include "sql/exec/spill/scatter.h"
#include "sql/plan/rel.h"

/* Spilled rows come only once the input has ended, which a LIMIT over a few keys should not have to wait for. */
#define FEWEST_KEYS_SPILLED 4096

typedef struct {
    Operator operator;
    Fields input;
    Exprs keys;
    const SortKey *sorted;
    u64 first;
    u64 end;
    const Ordering *ordering; /* for thinning */
    KeyShape shape;
    KeyTable seen; /* each key, and then how many rows have had it */

    bool can_spill;
    u64 ungauged_bytes;
    SpillGauge gauge;
    Spilled spilled;
    u64 rows_numbered;
} LimitBy;

typedef struct {
    LimitBy *limit_by;
    Context *context;
    Evaluator *keys;
    bool thinning_is_futile;
    Scatterer *scatterer; /* NULL until it spills */
} LimitByState;

static void *open_limit_by(Context *context, Operator *self)
{
    LimitBy *limit_by = (LimitBy *)self;
    Evaluator *keys =
        evaluator_create(context, context->arena, limit_by->keys.items, limit_by->keys.count, &limit_by->input);
    return ARENA_NEW(context->arena, LimitByState, limit_by, context, keys);
}

/* The rows that are number `first` to before `end` with their key, counting on from the table. */
static Block rows_in_range(const LimitByState *local, Arena *arena, const Block *block, KeyTable *seen, Arena *keeper,
                           u64 first, u64 end)
{
    const KeyShape *shape = seen->shape;
    size_t stride = seen->entries.stride;
    Block keys = evaluator_run(local->keys, arena, block);
    Repeats repeats = repeats_find(arena, &keys, NULL);
    KeyRows packed = { arena_zeroed(arena, repeats.leaders.rows, stride), stride, repeats.leaders.rows };
    u64 *hashes = ARENA_ARRAY(arena, u64, packed.count);
    u32 *numbers = ARENA_ARRAY(arena, u32, packed.count);
    keys_pack(arena, shape, &repeats.leaders, packed, NULL);
    keys_hash(shape, packed, hashes);
    key_table_reserve(seen, keeper, packed.count);
    key_table_add(seen, packed, hashes, numbers, keeper);
    const u32 *entries = repeats_spread(arena, &repeats, numbers, block->rows);
    u8 *counts = seen->entries.base + shape->size;
    u32 *kept = ARENA_ARRAY(arena, u32, block->rows);
    u32 count = 0;
    for (u32 row = 0; row < block->rows; row++) {
        u64 earlier = (*(u64 *)(counts + entries[row] * stride))++;
        kept[count] = row;
        count += earlier >= first && earlier < end;
    }
    return block_gather(arena, block, kept, count);
}

/* Without the rows that others in the block rule out. */
static Block thin(const LimitByState *local, Arena *arena, const Block *block)
{
    const LimitBy *self = local->limit_by;
    KeyTable seen = key_table(&self->shape, self->seen.entries.stride);
    return rows_in_range(local, arena, block, &seen, arena, 0, self->end);
}

static void spill_block(LimitByState *local, Pipe *pipe, const Block *block)
{
    LimitBy *self = local->limit_by;
    Arena *arena = pipe_arena(pipe);
    /* This keeps a frequent key from swamping its share. */
    Block thinned = thin(local, arena, block);
    Block numbered = block_new(arena, self->input.count + 1, thinned.rows);
    memcpy(numbered.columns, thinned.columns, self->input.count * sizeof *thinned.columns);
    Vector *numbers = vector_new(arena, type_of(TYPE_UINT64), thinned.rows);
    for (u32 row = 0; row < thinned.rows; row++)
        ((u64 *)numbers->data)[row] = self->rows_numbered + row;
    self->rows_numbered += thinned.rows;
    numbered.columns[self->input.count] = numbers;
    if (!local->scatterer)
        local->scatterer = scatterer_create(local->context, &self->spilled, &self->gauge);
    Block keys = evaluator_run(local->keys, arena, &thinned);
    scatterer_add(local->scatterer, &numbered, keys_hash_block(arena, &self->shape, &keys), pipe_batch(pipe));
}

/* Call it with the turn. */
static Block count_on(LimitByState *local, Arena *arena, const Block *block)
{
    LimitBy *self = local->limit_by;
    Arena *shared = local->context->shared;
    size_t before = arena_size(shared);
    Block passed = rows_in_range(local, arena, block, &self->seen, shared, self->first, self->end);
    self->ungauged_bytes += arena_size(shared) - before;
    return passed;
}

/* The rows between a block's first and last runs share no key with another block, so they need no turn. */
typedef struct {
    u32 start;
    u32 end;
    Block passed;
} InnerRuns;

static InnerRuns decide_inner_runs(const LimitByState *local, Arena *arena, const Block *block)
{
    const LimitBy *self = local->limit_by;
    if (!self->sorted || !block->rows)
        return (InnerRuns){ block->rows };
    InnerRuns runs = { sort_bound(block, block, 0, self->sorted, 1, true),
                       sort_bound(block, block, block->rows - 1, self->sorted, 1, false) };
    if (runs.start <= runs.end) {
        Block inner = block_slice(arena, block, runs.start, runs.end - runs.start);
        KeyTable seen = key_table(&self->shape, self->seen.entries.stride);
        runs.passed = inner.rows ? rows_in_range(local, arena, &inner, &seen, arena, self->first, self->end) : inner;
    }
    return runs;
}

static Block add_outer_runs(LimitByState *local, Arena *arena, const Block *block, const InnerRuns *inner)
{
    Block first = block_slice(arena, block, 0, inner->start);
    Block last = block_slice(arena, block, inner->end, block->rows - inner->end);
    Block passed[3] = { count_on(local, arena, &first), inner->passed };
    key_table_clear(&local->limit_by->seen);
    passed[2] = count_on(local, arena, &last);
    return block_concat(arena, passed, COUNT_OF(passed));
}

static void push(void *state, Pipe *pipe, const Block *block, Step *next)
{
    LimitByState *local = state;
    LimitBy *self = local->limit_by;
    Arena *arena = pipe_arena(pipe);
    InnerRuns inner = decide_inner_runs(local, arena, block);
    pipe_wait_turn(pipe);
    if (self->gauge.spills) {
        spill_block(local, pipe, block);
        return;
    }
    bool is_one_run = inner.start == block->rows;
    Block passed = is_one_run ? count_on(local, arena, block) : add_outer_runs(local, arena, block, &inner);
    if (self->can_spill && self->seen.entries.count >= FEWEST_KEYS_SPILLED) {
        /* The table's next doubling takes about as much as it has taken so far. */
        gauge_add(local->context, &self->gauge, self->ungauged_bytes, self->ungauged_bytes);
        self->ungauged_bytes = 0;
    }
    step_push(next, pipe, &passed);
}

static void close_limit_by(void *state)
{
    scatterer_close(((LimitByState *)state)->scatterer);
}

static void push_thinned(void *state, Pipe *pipe, const Block *block, Step *next)
{
    LimitByState *local = state;
    const LimitBy *self = local->limit_by;
    Arena *arena = pipe_arena(pipe);
    Block thinned = *block;
    if (!local->thinning_is_futile) {
        const u32 *order = sort_rows(arena, block, self->ordering->keys, self->ordering->key_count, block->rows);
        Block sorted = block_gather(arena, block, order, block->rows);
        thinned = thin(local, arena, &sorted);
        local->thinning_is_futile = thinned.rows > BLOCK_ROWS / 4;
    }
    step_push(next, pipe, &thinned);
}

Operator *limit_by_create(Context *context, Fields input, Exprs keys, const SortKey *sorted, u64 offset, u64 limit)
{
    LimitBy *self = ARENA_NEW(context->shared, LimitBy, { open_limit_by, push, .close = close_limit_by }, input, keys,
                              sorted, offset, offset + MIN(limit, UINT64_MAX - offset));
    self->shape = key_shape(context->shared, exprs_types(context->arena, keys), keys.count);
    self->seen = key_table(&self->shape, self->shape.size + sizeof(u64));
    self->gauge.kind = SPILL_GROUP_BY;
    /* Spilled rows have their keys computed again. */
    self->can_spill = true;
    FOR_EACH (key, keys)
        self->can_spill &= !(*key)->varies;
    return &self->operator;
}

Operator *limit_by_thinner(Context *context, const Operator *limit_by, const Ordering *ordering)
{
    LimitBy *self = arena_copy(context->shared, limit_by, sizeof *self);
    self->operator.push = push_thinned;
    self->ordering = ordering;
    return &self->operator;
}

typedef struct {
    Source source;
    LimitBy *limit_by;
    Partitions *seen; /* the table's entries */
} Remainder;

typedef struct {
    const Remainder *remainder;
    LimitByState *local;
} RemainderReader;

static void prepare_remainder(Context *context, Source *source)
{
    Remainder *self = (Remainder *)source;
    LimitBy *limit_by = self->limit_by;
    if (!limit_by->spilled.layers)
        return;
    self->seen = ARENA_ZEROED(context->shared, Partitions, 1);
    partitions_add(self->seen, context->shared, &limit_by->shape, limit_by->seen.entries, NULL);
    source->task_count = spilled_plan_shares(context, &limit_by->spilled, 4 * limit_by->seen.entries.stride);
    source->estimated_rows = limit_by->spilled.rows;
}

static void *open_remainder(Context *context, Source *source)
{
    const Remainder *self = (const Remainder *)source;
    return ARENA_NEW(context->arena, RemainderReader, self, open_limit_by(context, &self->limit_by->operator));
}

static bool decide_share(void *state, u64 task, Pipe *pipe)
{
    const RemainderReader *reader = state;
    const LimitBy *limit_by = reader->remainder->limit_by;
    Arena *arena = pipe_arena(pipe);
    Share share = spilled_share(&limit_by->spilled, task);
    Block rows = share_load(reader->local->context, arena, &limit_by->spilled, share);
    if (rows.rows == 0)
        return true;
    KeyTable seen = key_table(&limit_by->shape, limit_by->seen.entries.stride);
    for (const Chunk *chunk = reader->remainder->seen->chunks[share.partition]; chunk; chunk = chunk->next) {
        u64 *hashes = ARENA_ARRAY(arena, u64, chunk->rows.count);
        keys_hash(seen.shape, chunk->rows, hashes);
        key_table_reserve(&seen, arena, chunk->rows.count);
        key_table_add(&seen, chunk->rows, hashes, ARENA_ARRAY(arena, u32, chunk->rows.count), NULL);
    }
    Block passed = rows_in_range(reader->local, arena, &rows, &seen, arena, limit_by->first, limit_by->end);
    pipe_push(pipe, &passed);
    return true;
}

Feed limit_by_remainder(Context *context, Operator *limit_by)
{
    Arena *shared = context->shared;
    Fields input = ((const LimitBy *)limit_by)->input;
    Source deciding = { prepare_remainder, open_remainder, decide_share };
    const Ordering *by_number = ARENA_NEW(shared, Ordering, ARENA_NEW(shared, SortKey, input.count), 1, 0, NO_LIMIT);
    Links *runs = ARENA_ZEROED(shared, Links, 1);
    Feed feed = { order_by_source(context, by_number, runs), input.count + 1 };
    feed.prelude =
        ARENA_NEW(shared, Feed, &ARENA_NEW(shared, Remainder, deciding, (LimitBy *)limit_by)->source, input.count + 1);
    feed.prelude_sink = order_by_sink(context, by_number, runs);
    LIST_ADD(shared, &feed.operators, project_create(context, input, fields_columns(context, input)));
    return feed;
}

#include "sql/exec/join/spilled_join.h"

#include "sql/exec/spill/scatter.h"

#define PROBED_BYTES MIB

typedef struct {
    Source source;
    const Operator *probe;
    const JoinTable *table;
} SpilledJoin;

typedef struct {
    Context *context;
    const SpilledJoin *join;
    ProbeState *probe;
    Arena *share_arena;
    Arena *block_arena;
} Joiner;

static void prepare(Context *context, Source *source)
{
    const JoinTable *table = ((const SpilledJoin *)source)->table;
    if (!join_table_has_spilled(table))
        return;
    source->task_count = spilled_plan_shares(context, &table->right->spilled, 2 * (u64)join_table_row_bytes(table));
    source->estimated_rows = table->spilled_left.rows + table->right->spilled.rows;
}

static void *open_joiner(Context *context, Source *source)
{
    const SpilledJoin *join = (const SpilledJoin *)source;
    return ARENA_NEW(context->arena, Joiner, context, join, join_probe_open(context, join->probe),
                     arena_child(context->arena), arena_child(context->arena));
}

static bool join_share(void *state, u64 task, Pipe *pipe)
{
    Joiner *joiner = state;
    Context *context = joiner->context;
    const JoinTable *whole = joiner->join->table;
    Share share = spilled_share(&whole->right->spilled, task);
    Arena *arena = joiner->share_arena;
    arena_reset(arena);
    const JoinTable *table = join_table_of_share(context, arena, whole, share);
    ShareReader left = share_open(context, arena, &whole->spilled_left, share);
    bool wanted = true;
    for (Block block; wanted && (block = share_read(&left, joiner->block_arena, PROBED_BYTES)).rows;) {
        wanted = join_probe_block(joiner->probe, table, joiner->block_arena, pipe, &block, pipe_first_step(pipe));
        arena_reset(joiner->block_arena);
    }
    for (u32 first = 0; wanted && join_keeps_right(table->join) && first < table->rows; first += BLOCK_ROWS) {
        Block block = join_unmatched_rows(joiner->join->probe, table, pipe_arena(pipe), first);
        wanted = pipe_push(pipe, &block);
    }
    return true;
}

Source *spilled_join_create(Context *context, const Operator *probe, const JoinTable *table)
{
    return &ARENA_NEW(context->shared, SpilledJoin, { prepare, open_joiner, join_share }, probe, table)->source;
}

#include "sql/exec/limit.h"

/* Only the executor that has the turn changes it. */
typedef struct {
    Operator operator;
    const Ordering *ordering;
    u64 to_skip;
    u64 to_pass;
    Block last; /* the last row within the limit, while rows may still tie with it */
} Limit;

typedef struct {
    Context *context;
    Limit *limit;
} LimitState;

static void *open_limit(Context *context, Operator *self)
{
    return ARENA_NEW(context->arena, LimitState, context, (Limit *)self);
}

/* Where the rows from `row` on stop tying with the last one. */
static u32 end_of_ties(Limit *limit, const Block *block, u32 row)
{
    const Ordering *ordering = limit->ordering;
    while (limit->last.rows && row < block->rows) {
        if (sort_compare(block, row, &limit->last, 0, ordering->keys, ordering->key_count) == 0)
            row++;
        else
            limit->last.rows = 0;
    }
    return row;
}

static void push(void *state, Pipe *pipe, const Block *block, Step *next)
{
    const LimitState *local = state;
    Limit *limit = local->limit;
    pipe_wait_turn(pipe);
    bool counts_all = limit->ordering->reports && local->context->settings->exact_rows_before_limit;
    if (counts_all || (limit->ordering->reports && limit->to_pass))
        local->context->query->progress.rows_before_limit += block->rows;
    u32 skipped = MIN(limit->to_skip, block->rows);
    u32 passed = MIN(limit->to_pass, block->rows - skipped);
    limit->to_skip -= skipped;
    limit->to_pass -= passed;
    if (passed && limit->to_pass == 0 && limit->ordering->key_count) {
        Block last = block_slice(pipe_arena(pipe), block, skipped + passed - 1, 1);
        limit->last = block_copy(local->context->shared, &last);
    }
    u32 end = end_of_ties(limit, block, skipped + passed);
    if (limit->to_pass == 0 && limit->last.rows == 0 && !counts_all)
        pipe_stop(pipe, next);
    Block slice = block_slice(pipe_arena(pipe), block, skipped, end - skipped);
    step_push(next, pipe, &slice);
}

Operator *limit_create(Context *context, const Ordering *ordering)
{
    return &ARENA_NEW(context->shared, Limit, { open_limit, push }, ordering, ordering->offset, ordering->limit)
                ->
                operator;
}

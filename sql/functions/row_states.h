/* An aggregate's state for each row of a block. They last only as long as it, so they take nothing from the region. */
#pragma once

#include "sql/aggregates/ops.h"

typedef struct {
    AggregateWork work;
    States states;
} RowStates;

static inline RowStates row_states_start(Context *context, Arena *arena, const AggregateOps *ops, u32 rows)
{
    Context *local = arena_copy(arena, context, sizeof *context);
    local->shared = arena;
    u32 *ids = ARENA_ARRAY(arena, u32, rows);
    for (u32 row = 0; row < rows; row++)
        ids[row] = row;
    return (RowStates){ { local, arena }, { arena_zeroed(arena, rows, ops_stride(ops)), ops_stride(ops), ids } };
}

static inline const Vector *row_states_finish(RowStates *self, const AggregateOps *ops, u32 rows)
{
    self->states.ids = NULL;
    return vector_retype(self->work.arena, ops->finish(ops, &self->work, self->states, rows), ops->result);
}

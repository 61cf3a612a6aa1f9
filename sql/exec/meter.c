#include "sql/exec/meter.h"

typedef struct {
    Operator operator;
    Meter *giver;
    Meter *taker;
} Gate;

static void *open_gate(Context *context, Operator *self)
{
    return self;
}

static void push(void *state, Pipe *pipe, const Block *block, Step *next)
{
    const Gate *gate = state;
    gate->giver->rows += block->rows;
    Meter *before = stopwatch_switch(pipe_stopwatch(pipe), gate->taker);
    step_push(next, pipe, block);
    stopwatch_switch(pipe_stopwatch(pipe), before);
}

/* The filter after a scan calls back for columns, and that time is the scan's. */
typedef struct {
    const Gate *gate;
    const LazyBlock *block;
    Stopwatch *stopwatch;
    bool was_judged;
    bool was_fetched;
} Fetching;

static const Vector *fetch(void *state, Arena *arena, u32 column, const u32 *rows, u32 count)
{
    Fetching *self = state;
    Meter *before = stopwatch_switch(self->stopwatch, self->gate->giver);
    const Vector *vector = self->block->fetch(self->block->state, arena, column, rows, count);
    stopwatch_switch(self->stopwatch, before);
    self->was_fetched = true;
    return vector;
}

static const Vector *bounds(void *state, Arena *arena, u32 column, bool *has_nulls)
{
    Fetching *self = state;
    self->was_judged = true;
    return self->block->bounds(self->block->state, arena, column, has_nulls);
}

static void push_lazy(void *state, Pipe *pipe, const LazyBlock *block, Step *next)
{
    const Gate *gate = state;
    Fetching fetching = { gate, block, pipe_stopwatch(pipe) };
    Meter *before = stopwatch_switch(fetching.stopwatch, gate->taker);
    step_push_lazy(next, pipe, &(LazyBlock){ &fetching, block->rows, fetch, block->bounds ? bounds : NULL });
    stopwatch_switch(fetching.stopwatch, before);
    /* Its bounds alone may have settled it. */
    if (fetching.was_fetched || !fetching.was_judged)
        gate->giver->rows += block->rows;
}

Operator *gate_create(Context *context, Meter *giver, Meter *taker)
{
    return &ARENA_NEW(context->shared, Gate, { open_gate, push, push_lazy }, giver, taker)->operator;
}

void feed_find_meters(const Feed *feed, Meter **source, Meter **sink)
{
    bool is_first = true;
    FOR_EACH (each, feed->operators) {
        if ((*each)->open != open_gate)
            continue;
        const Gate *gate = (const Gate *)*each;
        if (is_first)
            *source = gate->giver;
        *sink = gate->taker;
        is_first = false;
    }
}

#include "sql/exec/collect.h"

#include <stdlib.h>

#include "sql/exec/place.h"

typedef struct {
    BlockPlace place;
    Block block;
} PlacedBlock;

typedef struct {
    Link link;
    PlacedBlock placed;
} Collected;

typedef struct {
    Sink sink;
    Links collected;
    Blocks result;
} Collect;

typedef struct {
    Collect *collect;
    Arena *shared;
    u64 count;
} CollectState;

static void *open_collect(Context *context, Sink *sink)
{
    return ARENA_NEW(context->arena, CollectState, (Collect *)sink, context->shared);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    CollectState *self = state;
    PlacedBlock placed = { { pipe_batch(pipe), self->count++ }, block_copy(self->shared, block) };
    Collected *item = ARENA_NEW(self->shared, Collected, .placed = placed);
    links_add(&self->collect->collected, &item->link);
}

static void finish(Context *context, Sink *sink)
{
    Collect *collect = (Collect *)sink;
    LIST(PlacedBlock) items = { 0 };
    for (Link *link = collect->collected; link; link = link->next)
        LIST_ADD(context->arena, &items, ((Collected *)link)->placed);
    if (items.count)
        qsort(items.items, items.count, sizeof *items.items, compare_leading_places);
    FOR_EACH (item, items)
        LIST_ADD(context->shared, &collect->result, item->block);
}

Sink *collect_create(Context *context)
{
    return &ARENA_NEW(context->shared, Collect, { open_collect, write_block, .finish = finish })->sink;
}

Blocks collect_result(const Sink *sink)
{
    return ((const Collect *)sink)->result;
}

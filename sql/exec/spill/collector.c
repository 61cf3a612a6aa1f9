#include "sql/exec/spill/collector.h"

#include "sql/exec/collect.h"
#include "sql/exec/spill/blocks.h"
#include "sql/exec/spill/scatter.h"

typedef struct {
    Context *context;
    Collector *collector;
    void *in_memory;
    Scatterer *scatterer; /* NULL until it spills */
} Writer;

static void *open_writer(Context *context, Sink *sink)
{
    Collector *self = (Collector *)sink;
    return ARENA_NEW(context->arena, Writer, context, self, self->in_memory->open(context, self->in_memory));
}

static void spill_block(Writer *writer, Arena *arena, const Block *block, u64 batch)
{
    Collector *self = writer->collector;
    if (!writer->scatterer)
        writer->scatterer = scatterer_create(writer->context, &self->spilled, &self->gauge);
    scatterer_add(writer->scatterer, block, self->hash(self->owner, arena, block), batch);
}

static bool must_spill(Context *context, Collector *self, const Block *block)
{
    u64 bytes = block_bytes(block);
    u64 copy_bytes = MAX(bytes, block->rows * flat_row_bytes(block));
    return gauge_add(context, &self->gauge, bytes, self->copies * copy_bytes + (u64)block->rows * self->row_bytes);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    Writer *writer = state;
    Collector *self = writer->collector;
    if (self->hash && must_spill(writer->context, self, block))
        spill_block(writer, pipe_arena(pipe), block, 1 + pipe_batch(pipe));
    else
        self->in_memory->write(writer->in_memory, pipe, block);
}

static void close_writer(void *state)
{
    scatterer_close(((Writer *)state)->scatterer);
}

static void finish(Context *context, Sink *sink)
{
    Collector *self = (Collector *)sink;
    self->in_memory->finish(context, self->in_memory);
    Blocks blocks = collect_result(self->in_memory);
    if (!self->gauge.spills) {
        self->blocks = blocks;
        return;
    }
    Writer writer = { context, self };
    Arena *scratch = arena_child(context->arena);
    FOR_EACH (block, blocks) {
        spill_block(&writer, scratch, block, 0);
        arena_reset(scratch);
    }
    close_writer(&writer);
}

Collector *collector_create(Context *context, Collector wanted)
{
    wanted.sink = (Sink){ open_writer, write_block, .close = close_writer, finish };
    wanted.in_memory = collect_create(context);
    return arena_copy(context->shared, &wanted, sizeof wanted);
}

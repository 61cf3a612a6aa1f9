#include "sql/formats/container/batch_sink.h"

#include "sql/formats/output.h"

/* How much an executor encodes ahead of its turn. */
#define LONGEST_LEAD (16 * MIB)
/* Larger blocks are cut up, so that a batch's offsets fit in 32 bits and its buffers stay small. */
#define LARGEST_BATCH (32 * MIB)

typedef struct {
    Context *context;
    BatchSink *sink;
    Packer *packer;
    Arena *scratch;
    Buffer pending;
} BatchWriter;

static void write_bytes(Context *context, BatchSink *sink, Str bytes)
{
    output_write(context, sink->output, bytes);
    sink->size += bytes.size;
}

static void write_head(Context *context, BatchSink *sink)
{
    if (!sink->size)
        write_bytes(context, sink, sink->head);
}

static void *open_writer(Context *context, Sink *sink)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, BatchWriter, context, (BatchSink *)sink, packer_create(arena), arena_child(arena),
                     { arena });
}

static void flush(BatchWriter *writer, Pipe *pipe)
{
    BatchSink *sink = writer->sink;
    if (!writer->pending.size)
        return;
    Str batches = buffer_finish(&writer->pending);
    Packed packed = output_pack(writer->scratch, sink->output, batches);
    pipe_wait_turn(pipe);
    write_head(writer->context, sink);
    if (sink->note)
        sink->note(writer->context, sink, batches);
    output_write_packed(writer->context, sink->output, packed);
    sink->size += batches.size;
    arena_reset(writer->scratch);
    writer->pending.size = 0;
}

static void encode(BatchWriter *writer, Pipe *pipe, const Block *block)
{
    BatchSink *sink = writer->sink;
    if (block->rows > BLOCK_ROWS || (block->rows > 1 && block_bytes(block) > LARGEST_BATCH)) {
        u32 half = block->rows / 2;
        Block halves[] = { block_slice(pipe_arena(pipe), block, 0, half),
                           block_slice(pipe_arena(pipe), block, half, block->rows - half) };
        encode(writer, pipe, &halves[0]);
        encode(writer, pipe, &halves[1]);
        return;
    }
    context_check(writer->context);
    sink->encode(writer->context, sink, writer->scratch, writer->packer, block, &writer->pending);
    arena_reset(writer->scratch);
    bool seems_next = sink->batches_ended >= pipe_batch(pipe);
    if (seems_next || writer->pending.size >= LONGEST_LEAD)
        flush(writer, pipe);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    BatchWriter *writer = state;
    output_count(writer->context, writer->sink->output, block);
    if (writer->sink->encodes_in_turn)
        pipe_wait_turn(pipe);
    encode(writer, pipe, block);
}

static void end_batch(void *state, Pipe *pipe)
{
    BatchWriter *writer = state;
    flush(writer, pipe);
    writer->sink->batches_ended++;
}

static void finish(Context *context, Sink *base)
{
    BatchSink *sink = (BatchSink *)base;
    write_head(context, sink);
    if (sink->tail)
        write_bytes(context, sink, sink->tail(context, sink));
}

Sink *batch_sink_start(BatchSink *sink)
{
    sink->sink = (Sink){ open_writer, write_block, end_batch, .finish = finish };
    return &sink->sink;
}

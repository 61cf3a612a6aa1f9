#include "sql/formats/binary/sink.h"

#include "sql/formats/output.h"

/* Clients pay for each block, and the gateway holds a whole one for each connection. */
#define BLOCK_BYTES (8 * MIB)
/* Without the turn, an executor works this far ahead. */
#define LONGEST_LEAD_BYTES (16 * MIB)

typedef struct {
    Context *context;
    BinarySink *sink;
    Arena *scratch;
    Buffer bytes;
} BinaryWriter;

static void *open_writer(Context *context, Sink *sink)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, BinaryWriter, context, (BinarySink *)sink, arena_child(arena), { arena });
}

const BinarySink *binary_sink_of(const void *state)
{
    return ((const BinaryWriter *)state)->sink;
}

void binary_sink_encode_row(void *state, Buffer *out, Block block, u32 row)
{
    BinaryWriter *writer = state;
    Block slice = block_slice(writer->scratch, &block, row, 1);
    /* A copy has none of the other rows' elements. */
    Block own = block_copy(writer->scratch, &slice);
    writer->sink->encode(writer->context, writer->sink, writer->scratch, out, &own);
    arena_reset(writer->scratch);
}

static void write_head(Context *context, BinarySink *sink)
{
    if (sink->head.size && !output_continues(sink->output))
        output_write(context, sink->output, sink->head);
    sink->head.size = 0;
}

static void flush(BinaryWriter *writer, Pipe *pipe)
{
    BinarySink *sink = writer->sink;
    if (!writer->bytes.size)
        return;
    Packed packed = output_pack(writer->scratch, sink->output, buffer_finish(&writer->bytes));
    pipe_wait_turn(pipe);
    write_head(writer->context, sink);
    output_write_packed(writer->context, sink->output, packed);
    arena_reset(writer->scratch);
    writer->bytes.size = 0;
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    BinaryWriter *writer = state;
    BinarySink *sink = writer->sink;
    output_count(writer->context, sink->output, block);
    u64 slices = block_bytes(block) / BLOCK_BYTES + 1;
    u32 most_rows = MIN(CEIL_DIV(block->rows, slices), writer->context->settings->max_block_size);
    for (u64 start = 0; start < block->rows; start += most_rows) {
        Block slice = block_slice(writer->scratch, block, start, MIN(most_rows, block->rows - start));
        sink->encode(writer->context, sink, writer->scratch, &writer->bytes, &slice);
        arena_reset(writer->scratch);
        if (writer->bytes.size >= LONGEST_LEAD_BYTES)
            flush(writer, pipe);
    }
    /* A guess that it has the turn, which only decides when to flush. */
    if (sink->batches_ended >= pipe_batch(pipe))
        flush(writer, pipe);
}

static void end_batch(void *state, Pipe *pipe)
{
    BinaryWriter *writer = state;
    flush(writer, pipe);
    writer->sink->batches_ended++;
}

static void finish(Context *context, Sink *base)
{
    BinarySink *sink = (BinarySink *)base;
    write_head(context, sink);
    if (!sink->encode_foot)
        return;
    Buffer foot = { context->arena };
    sink->encode_foot(context, sink, &foot);
    output_write(context, sink->output, buffer_finish(&foot));
}

const Sink binary_sink = { open_writer, write_block, end_batch, .finish = finish };

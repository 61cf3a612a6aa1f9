#include "sql/formats/orc/sink.h"

#include "sql/formats/orc/schema.h"
#include "sql/formats/orc/stripe_writer.h"
#include "sql/formats/output.h"

/* A stripe is what one executor reads, so a file of a few million rows should have several. */
#define STRIPE_ROWS_WANTED (8 * (u64)BLOCK_ROWS)
/* It waits in memory, compressed, until its turn, and ends early once it takes this much. */
#define LARGEST_STRIPE (64 * MIB)
/* What the streams of one column may hold uncompressed, which a shorter stripe would not shrink. */
#define COLUMN_BUFFERS MIB

typedef struct WrittenStripe {
    struct WrittenStripe *next;
    OrcStripe stripe;
    Str statistics;
} WrittenStripe;

typedef struct {
    Sink sink;
    Output *output;
    OrcStyle style;

    /* Changed only by the executor that has the turn. */
    u64 size;
    OrcStatistics *totals;
    WrittenStripe *first;
    WrittenStripe *last;
} OrcSink;

typedef struct {
    Context *context;
    OrcSink *sink;
    Packer *packer;
    Arena *stripe_arena;
    StripeWriter *stripe; /* NULL between two */
    u64 rows;
} OrcWriter;

static void start_file(Context *context, OrcSink *sink)
{
    if (sink->size)
        return;
    output_write(context, sink->output, STR(ORC_MAGIC));
    sink->size = strlen(ORC_MAGIC);
}

static void *open_writer(Context *context, Sink *sink)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, OrcWriter, context, (OrcSink *)sink, packer_create(arena), arena_child(arena));
}

static void end_stripe(void *state, Pipe *pipe)
{
    OrcWriter *writer = state;
    if (!writer->stripe)
        return;
    OrcSink *sink = writer->sink;
    Arena *arena = writer->stripe_arena;
    Arena *shared = writer->context->shared;
    OrcWrittenStripe encoded = stripe_writer_finish(writer->stripe);
    Buffer statistics = { arena };
    orc_add_stripe_statistics(&statistics, sink->style.columns, encoded.statistics);
    WrittenStripe *written =
        ARENA_NEW(shared, WrittenStripe, NULL, encoded.stripe, str_copy(shared, buffer_finish(&statistics)));
    Packed *packed = ARENA_ARRAY(arena, Packed, encoded.pieces.count);
    for (u32 i = 0; i < encoded.pieces.count; i++)
        packed[i] = output_pack(arena, sink->output, encoded.pieces.items[i]);

    pipe_wait_turn(pipe);
    start_file(writer->context, sink);
    for (u32 i = 0; i < encoded.pieces.count; i++)
        output_write_packed(writer->context, sink->output, packed[i]);
    written->stripe.offset = sink->size;
    sink->size += encoded.stripe.data_size + encoded.stripe.footer_size;
    for (u32 i = 0; i < sink->style.columns.count; i++)
        orc_statistics_merge(&sink->totals[i], &encoded.statistics[i]);
    *(sink->last ? &sink->last->next : &sink->first) = written;
    sink->last = written;
    arena_reset(arena);
    writer->stripe = NULL;
    writer->rows = 0;
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    OrcWriter *writer = state;
    const OrcStyle *style = &writer->sink->style;
    output_count(writer->context, writer->sink->output, block);
    for (u32 start = 0; start < block->rows; start += BLOCK_ROWS) {
        context_check(writer->context);
        if (!writer->stripe)
            writer->stripe = stripe_writer_create(writer->stripe_arena, writer->packer, style);
        Arena *scratch = arena_child(pipe_arena(pipe));
        Block slice = block_slice(scratch, block, start, MIN(BLOCK_ROWS, block->rows - start));
        stripe_writer_add(writer->stripe, scratch, &slice);
        arena_destroy(scratch);
        writer->rows += slice.rows;
        /* A batch comes out a little over or under its size, and must not leave a tiny stripe. */
        if (writer->rows >= 2 * STRIPE_ROWS_WANTED ||
            arena_size(writer->stripe_arena) >= LARGEST_STRIPE + style->columns.count * COLUMN_BUFFERS)
            end_stripe(writer, pipe);
    }
}

static void finish_file(Context *context, Sink *base)
{
    OrcSink *sink = (OrcSink *)base;
    Arena *arena = context->arena;
    start_file(context, sink);
    OrcTail tail = { sink->style.codec,
                     sink->style.columns,
                     .statistics = { sink->totals, sink->style.columns.count },
                     sink->totals[0].values,
                     { sink->size } };
    Buffer statistics = { arena };
    for (const WrittenStripe *written = sink->first; written; written = written->next) {
        LIST_ADD(arena, &tail.stripes, written->stripe);
        buffer_add_str(&statistics, written->statistics);
    }
    output_write(context, sink->output, orc_write_tail(arena, packer_create(arena), &tail, buffer_finish(&statistics)));
}

static OrcCodec choose_codec(const Settings *settings)
{
    static const char *const names[COUNT_OF(orc_packings)] = { "none", "zlib", "snappy", NULL, "lz4", "zstd" };
    const char *name = settings->output_format_orc_compression_method;
    u64 chunk_size = settings->output_format_orc_compression_block_size;
    if (!chunk_size || chunk_size > ORC_LARGEST_CHUNK)
        fail(BAD_ARGUMENTS, "output_format_orc_compression_block_size must be from 1 to %zu", ORC_LARGEST_CHUNK);
    for (u32 i = 0; i < COUNT_OF(names); i++) {
        if (names[i] && strcmp(names[i], name) == 0)
            return (OrcCodec){ orc_packings[i], chunk_size };
    }
    fail(BAD_ARGUMENTS, "ORC has no compression method '%s': use zstd, lz4, snappy, zlib or none", name);
}

Sink *orc_plan_sink(Context *context, const Format *format, Fields fields, Output *output)
{
    OrcStyle style = { orc_columns_of(context, fields), choose_codec(context->settings),
                       context->settings->output_format_orc_dictionary_key_size_threshold };
    Sink base = { open_writer, write_block, end_stripe, .finish = finish_file, .batch_rows = STRIPE_ROWS_WANTED };
    return &ARENA_NEW(context->shared, OrcSink, base, output, style,
                      .totals = ARENA_ZEROED(context->shared, OrcStatistics, style.columns.count))
                ->sink;
}

#include "sql/formats/parquet/sink.h"

#include "sql/formats/output.h"
#include "sql/formats/parquet/column_writer.h"
#include "sql/formats/parquet/physical.h"

/* A row group waits in memory, compressed, until its turn. It ends early once it takes this much. */
#define LARGEST_GROUP (96 * MIB)

typedef struct WrittenGroup {
    struct WrittenGroup *next;
    RowGroup group;
} WrittenGroup;

typedef struct {
    Sink sink;
    Output *output;
    Packing codec;
    u64 group_rows;
    SchemaElements schema;
    ParquetColumns columns;
    const ParquetNode **nodes;
    u32 leaf_count;

    /* Changed only by the executor that has the turn. */
    u64 size;
    WrittenGroup *first;
    WrittenGroup *last;
} ParquetSink;

typedef struct {
    Context *context;
    ParquetSink *sink;
    PageStyle style;
    LeafWriter **leaves;
    Arena *group_arena;
    u64 rows;
} GroupWriter;

static void write_bytes(Context *context, ParquetSink *sink, Str bytes)
{
    output_write(context, sink->output, bytes);
    sink->size += bytes.size;
}

static void start_file(Context *context, ParquetSink *sink)
{
    if (sink->size == 0)
        write_bytes(context, sink, STR(PARQUET_MAGIC));
}

static void *open_writer(Context *context, Sink *base)
{
    ParquetSink *sink = (ParquetSink *)base;
    Arena *arena = context->arena;
    PageStyle style = { packer_create(arena), sink->codec, context->settings->output_format_parquet_write_checksums,
                        MIN(context->settings->output_format_parquet_max_dictionary_size, LARGEST_GROUP) };
    return ARENA_NEW(arena, GroupWriter, context, sink, style, ARENA_ARRAY(arena, LeafWriter *, sink->leaf_count),
                     arena_child(arena));
}

static void start_group(GroupWriter *writer)
{
    const ParquetSink *sink = writer->sink;
    LeafWriter **next = writer->leaves;
    for (u32 i = 0; i < sink->columns.count; i++)
        next = column_writers_create(writer->group_arena, &writer->style, sink->nodes[i], next);
}

static void end_group(void *state, Pipe *pipe)
{
    GroupWriter *writer = state;
    if (writer->rows == 0)
        return;
    ParquetSink *sink = writer->sink;
    Arena *shared = writer->context->shared;
    ColumnChunk *chunks = ARENA_ARRAY(shared, ColumnChunk, sink->leaf_count);
    WrittenGroup *written = ARENA_NEW(shared, WrittenGroup, .group = { writer->rows, { chunks, sink->leaf_count } });
    Arena *arena = writer->group_arena;
    Pieces pieces = { 0 };
    PageIndex *indexes = ARENA_ARRAY(arena, PageIndex, sink->leaf_count);
    for (u32 i = 0; i < sink->leaf_count; i++)
        chunks[i] = leaf_writer_finish(writer->leaves[i], shared, &pieces, &indexes[i]);
    Packed *packed = ARENA_ARRAY(arena, Packed, pieces.count);
    for (u32 i = 0; i < pieces.count; i++)
        packed[i] = output_pack(arena, sink->output, pieces.items[i]);

    pipe_wait_turn(pipe);
    start_file(writer->context, sink);
    u64 offset = sink->size;
    FOR_EACH (chunk, written->group.chunks) {
        chunk->offset += offset;
        chunk->data_offset += offset;
        offset += chunk->compressed_size;
    }
    for (u32 i = 0; i < pieces.count; i++)
        output_write_packed(writer->context, sink->output, packed[i]);
    sink->size = offset;
    /* The page indexes follow their group, so that they need not be kept until the end. */
    Buffer index_bytes = { arena };
    for (u32 i = 0; i < sink->leaf_count; i++)
        page_index_write(&index_bytes, offset, indexes[i], &chunks[i]);
    write_bytes(writer->context, sink, buffer_finish(&index_bytes));
    *(sink->last ? &sink->last->next : &sink->first) = written;
    sink->last = written;
    arena_reset(writer->group_arena);
    writer->rows = 0;
}

/* Every leaf has buffers for a page and a dictionary, which a shorter group would not shrink. */
static bool group_is_full(const GroupWriter *writer)
{
    const ParquetSink *sink = writer->sink;
    return writer->rows == sink->group_rows ||
           arena_size(writer->group_arena) >= MAX(LARGEST_GROUP, sink->leaf_count * PAGE_BYTES);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    GroupWriter *writer = state;
    const ParquetSink *sink = writer->sink;
    Arena *arena = pipe_arena(pipe);
    output_count(writer->context, sink->output, block);
    for (u32 start = 0, rows; start < block->rows; start += rows) {
        if (writer->rows == 0)
            start_group(writer);
        rows = MIN(block->rows - start, sink->group_rows - writer->rows);
        for (u32 i = 0; i < block->count; i++)
            column_write(arena, writer->leaves + sink->columns.items[i].first_leaf, sink->nodes[i],
                         vector_slice(arena, block->columns[i], start, rows));
        writer->rows += rows;
        if (group_is_full(writer))
            end_group(writer, pipe);
    }
}

static void finish_file(Context *context, Sink *base)
{
    ParquetSink *sink = (ParquetSink *)base;
    Footer footer = { sink->schema };
    for (const WrittenGroup *written = sink->first; written; written = written->next)
        LIST_ADD(context->arena, &footer.groups, written->group);
    Buffer out = { context->arena };
    footer_write(context->arena, &out, footer);
    buffer_add(&out, &(u32){ out.size }, sizeof(u32));
    buffer_add_text(&out, PARQUET_MAGIC);
    start_file(context, sink);
    write_bytes(context, sink, buffer_finish(&out));
}

static Packing packing_named(const char *name)
{
    static const char *const names[] = {
        [PACKING_NONE] = "none",     [PACKING_SNAPPY] = "snappy", [PACKING_GZIP] = "gzip",
        [PACKING_BROTLI] = "brotli", [PACKING_ZSTD] = "zstd",     [PACKING_LZ4] = "lz4",
    };
    for (u32 packing = 0; packing < COUNT_OF(names); packing++) {
        if (names[packing] && strcmp(names[packing], name) == 0)
            return packing;
    }
    fail(BAD_ARGUMENTS, "Parquet has no compression method '%s': use zstd, lz4, snappy, gzip, brotli or none", name);
}

Sink *parquet_plan_sink(Context *context, const Format *format, Fields fields, Output *output)
{
    Arena *shared = context->shared;
    u64 group_rows = context->settings->output_format_parquet_row_group_size;
    if (group_rows == 0)
        fail(BAD_ARGUMENTS, "output_format_parquet_row_group_size must be at least 1");
    /* A batch comes out a little over or under its size, and one that is over would leave a tiny group. */
    Sink base = { open_writer, write_block, end_group, .finish = finish_file,
                  .batch_rows = group_rows - group_rows / 8 };
    ParquetSink *sink = ARENA_NEW(shared, ParquetSink, base, output,
                                  packing_named(context->settings->output_format_parquet_compression_method),
                                  group_rows, physical_schema(context, fields));
    sink->columns = schema_columns(shared, (Footer){ sink->schema });
    sink->nodes = ARENA_ARRAY(shared, const ParquetNode *, fields.count);
    for (u32 i = 0; i < fields.count; i++) {
        sink->nodes[i] = schema_node(shared, &sink->columns.items[i], true);
        sink->leaf_count += sink->columns.items[i].leaf_count;
    }
    return &sink->sink;
}

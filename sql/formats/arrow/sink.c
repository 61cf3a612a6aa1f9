#include "sql/formats/arrow/sink.h"

#include "sql/formats/arrow/encode.h"
#include "sql/formats/container/batch_sink.h"

#define PREFIX_SIZE (2 * sizeof(u32))

typedef LIST(ArrowExtent) Extents;

typedef struct {
    BatchSink base;
    ArrowSchema schema;
    Packing packing;
    ArrowDictionary *dictionaries;
    /* For a file's footer. */
    Extents dictionary_extents;
    Extents batch_extents;
} ArrowSink;

static void encode(Context *context, BatchSink *base, Arena *scratch, Packer *packer, const Block *block, Buffer *out)
{
    const ArrowSink *sink = (const ArrowSink *)base;
    arrow_encode_batch(&(ArrowEncoder){ context, scratch, packer, sink->packing, sink->dictionaries, out },
                       sink->schema, block);
}

static void note_extents(Context *context, BatchSink *base, Str messages)
{
    ArrowSink *sink = (ArrowSink *)base;
    for (size_t at = 0; at < messages.size;) {
        u32 size = load_u32(messages.data + at + sizeof(u32));
        FlatTable message = flat_root(str_slice(messages, at + PREFIX_SIZE, size));
        ArrowExtent extent = { base->size + at, PREFIX_SIZE + size,
                               flat_integer(message, MESSAGE_BODY_SIZE, sizeof(i64), 0) };
        Extents *extents =
            flat_integer(message, MESSAGE_KIND, 1, 0) == HOLDS_BATCH ? &sink->batch_extents : &sink->dictionary_extents;
        LIST_ADD(context->shared, extents, extent);
        at += extent.header_size + extent.body_size;
    }
}

static Str end_stream(Context *context, BatchSink *base)
{
    return STR("\xff\xff\xff\xff\0\0\0\0");
}

static void write_extents(Buffer *footer, size_t link, Extents extents)
{
    flat_put_list(footer, link, extents.items, extents.count, sizeof(ArrowExtent));
}

static Str end_file(Context *context, BatchSink *base)
{
    const ArrowSink *sink = (const ArrowSink *)base;
    Buffer footer = { context->arena };
    size_t root = flat_put_root(&footer);
    size_t table = FLAT_PUT_TABLE(&footer, root, ARROW_VERSION_5, FLAT_LINK, FLAT_LINK, FLAT_LINK);
    arrow_schema_write(&footer, flat_link_of(table, FOOTER_SCHEMA), sink->schema);
    write_extents(&footer, flat_link_of(table, FOOTER_DICTIONARIES), sink->dictionary_extents);
    write_extents(&footer, flat_link_of(table, FOOTER_BATCHES), sink->batch_extents);
    Buffer tail = { context->arena };
    buffer_add_str(&tail, end_stream(context, base));
    buffer_add(&tail, footer.data, footer.size);
    buffer_add(&tail, &(u32){ footer.size }, sizeof(u32));
    buffer_add_text(&tail, ARROW_MAGIC);
    return buffer_finish(&tail);
}

static Packing packing_named(const char *name)
{
    if (strcmp(name, "lz4_frame") == 0)
        return PACKING_LZ4_FRAME;
    if (strcmp(name, "zstd") == 0)
        return PACKING_ZSTD;
    if (strcmp(name, "none") != 0)
        fail(BAD_ARGUMENTS, "Arrow has no compression method '%s': use lz4_frame, zstd or none", name);
    return PACKING_NONE;
}

static Sink *create_sink(Context *context, Fields fields, Output *output, bool is_file)
{
    ArrowSchema schema = arrow_schema_of(context, fields);
    Buffer head = { context->arena };
    buffer_add_text(&head, is_file ? ARROW_MAGIC : "");
    flat_pad(&head);
    arrow_encode_schema(&head, schema);
    BatchSink base = { .output = output,
                       str_copy(context->shared, buffer_finish(&head)),
                       encode,
                       is_file ? note_extents : NULL,
                       is_file ? end_file : end_stream,
                       schema.dictionary_count };
    ArrowSink *sink = ARENA_NEW(context->shared, ArrowSink, base, schema,
                                packing_named(context->settings->output_format_arrow_compression_method),
                                ARENA_ZEROED(context->shared, ArrowDictionary, schema.dictionary_count));
    return batch_sink_start(&sink->base);
}

Sink *arrow_file_sink(Context *context, const Format *format, Fields fields, Output *output)
{
    return create_sink(context, fields, output, true);
}

Sink *arrow_stream_sink(Context *context, const Format *format, Fields fields, Output *output)
{
    return create_sink(context, fields, output, false);
}

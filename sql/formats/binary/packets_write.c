#include <strings.h>
#include <unistd.h>

#include "sql/access/hosts.h"
#include "sql/analysis/analyze.h"
#include "sql/formats/binary/exchange.h"
#include "sql/formats/binary/native.h"
#include "sql/formats/binary/packets.h"
#include "sql/formats/binary/revisions.h"
#include "sql/formats/binary/sink.h"
#include "sql/formats/frames.h"

typedef struct {
    BinarySink base;
    NativeShape shape;
    _Atomic u64 blocks;
} PacketSink;

/* Returns where the record starts. */
static size_t begin_record(Buffer *out)
{
    buffer_add(out, &(RecordHead){ 0 }, sizeof(RecordHead));
    return out->size - sizeof(RecordHead);
}

static Str end_record(Buffer *out, size_t start, bool asks_for_blocks)
{
    RecordHead head = { out->size - start - sizeof head, asks_for_blocks };
    memcpy(out->data + start, &head, sizeof head);
    return (Str){ out->data + start, out->size - start };
}

static FrameMethod frame_method(const Context *context)
{
    const char *name = context->settings->network_compression_method;
    struct in6_addr address;
    memcpy(&address, context->query->session.identity.address, sizeof address);
    /* Within a host, compressing takes longer than it saves, and some clients cannot read plain frames. */
    if (strcasecmp(name, "LZ4") == 0 && host_is_loopback(&address))
        return FRAME_LAZY_LZ4;
    if (strcasecmp(name, "LZ4") == 0 || strcasecmp(name, "LZ4HC") == 0)
        return FRAME_LZ4;
    if (strcasecmp(name, "ZSTD") == 0)
        return FRAME_ZSTD;
    if (strcasecmp(name, "NONE") != 0)
        fail(BAD_ARGUMENTS, "The setting network_compression_method takes LZ4, ZSTD or NONE, not '%s'", name);
    return FRAME_PLAIN;
}

static void add_block(Context *context, Arena *scratch, Buffer *out, ServerPacket packet, const NativeShape *shape,
                      const Block *block)
{
    buffer_add_varint(out, packet);
    buffer_add_sized(out, STR(""));
    if (!context->query->native.compresses || packet == SERVER_PROFILE_EVENTS) {
        native_write_block(shape, scratch, out, block);
        return;
    }
    Buffer plain = { scratch };
    native_write_block(shape, scratch, &plain, block);
    frames_add(out, frame_method(context), buffer_finish(&plain));
}

static void encode(Context *context, BinarySink *base, Arena *scratch, Buffer *out, const Block *block)
{
    PacketSink *sink = (PacketSink *)base;
    size_t start = begin_record(out);
    add_block(context, scratch, out, SERVER_DATA, &sink->shape, block);
    end_record(out, start, false);
    sink->blocks++;
}

static void encode_nothing(Context *context, BinarySink *base, Arena *scratch, Buffer *out, const Block *block)
{
}

static void add_profile_info(Buffer *out, const Progress *progress, u64 blocks)
{
    buffer_add_varint(out, SERVER_PROFILE_INFO);
    buffer_add_varint(out, progress->result_rows);
    buffer_add_varint(out, blocks);
    buffer_add_varint(out, progress->result_bytes);
    buffer_add_byte(out, progress->has_limit);
    buffer_add_varint(out, progress->has_limit ? progress->rows_before_limit : 0);
    buffer_add_byte(out, true);
}

static const Vector *repeated_integer(Arena *arena, const Field *field, u64 value, u32 rows)
{
    return vector_repeat(arena, vector_of_integer(arena, field->type, value), 0, rows);
}

static void add_profile_events(Context *context, Buffer *out)
{
    Arena *arena = context->arena;
    const Query *query = context->query;
    Str names[] = { str_copy(arena, STR("SelectedRows")), str_copy(arena, STR("SelectedBytes")) };
    u64 values[] = { query->progress.read_rows, query->progress.read_bytes };
    u32 rows = COUNT_OF(names);
    Fields fields = structure_parse(arena, STR("host_name String, current_time DateTime, thread_id UInt64, "
                                               "type Enum8('increment' = 1, 'gauge' = 2), name String, value Int64"));
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const Vector *columns[] = {
        vector_repeat(arena, vector_of_str(arena, str_of(host)), 0, rows),
        repeated_integer(arena, &fields.items[1], query->start_time, rows),
        repeated_integer(arena, &fields.items[2], 0, rows),
        repeated_integer(arena, &fields.items[3], 1, rows),
        vector_over(arena, fields.items[4].type, names, NULL, rows),
        vector_over(arena, fields.items[5].type, values, NULL, rows),
    };
    NativeShape shape = native_shape(context, fields, query->native);
    add_block(context, arena, out, SERVER_PROFILE_EVENTS, &shape, &(Block){ rows, COUNT_OF(columns), columns });
}

static void encode_foot(Context *context, BinarySink *base, Buffer *out)
{
    PacketSink *sink = (PacketSink *)base;
    const OutputExtras *extras = output_extras(base->output);
    size_t start = begin_record(out);
    if (extras->totals.rows)
        add_block(context, context->arena, out, SERVER_TOTALS, &sink->shape, &extras->totals);
    if (extras->extremes.rows)
        add_block(context, context->arena, out, SERVER_EXTREMES, &sink->shape, &extras->extremes);
    add_profile_info(out, &context->query->progress, sink->blocks);
    if (sink->shape.revision >= SINCE_PROFILE_EVENTS)
        add_profile_events(context, out);
    add_block(context, context->arena, out, SERVER_DATA, &(NativeShape){ sink->shape.revision }, &(Block){ 0 });
    end_record(out, start, false);
}

static Str header_record(Context *context, const NativeShape *shape, bool asks_for_blocks)
{
    Buffer out = { context->shared };
    size_t start = begin_record(&out);
    add_block(context, context->arena, &out, SERVER_DATA, shape, &(Block){ 0 });
    return end_record(&out, start, asks_for_blocks);
}

Sink *packets_write(Context *context, const Format *format, Fields fields, Output *output)
{
    NativeShape shape = native_shape(context, fields, context->query->native);
    /* The client would only drop the rows. */
    bool is_discarded = str_is(context->query->statement->format, "Null");
    BinarySink base = { binary_sink, output, is_discarded ? encode_nothing : encode, encode_foot,
                        header_record(context, &shape, false) };
    return (Sink *)ARENA_NEW(context->shared, PacketSink, base, shape);
}

void packets_write_table_columns(Context *context, Str description)
{
    if (context->query->native.revision < SINCE_TABLE_COLUMNS ||
        !context->settings->input_format_defaults_for_omitted_fields)
        return;
    Buffer out = { context->arena };
    size_t start = begin_record(&out);
    buffer_add_varint(&out, SERVER_TABLE_COLUMNS);
    buffer_add_sized(&out, STR(""));
    buffer_add_sized(&out, description);
    output_write(context, output_to_client(context), end_record(&out, start, false));
}

void packets_ask_for_blocks(Context *context, Fields fields)
{
    NativeShape shape = native_shape(context, fields, context->query->native);
    output_write(context, output_to_client(context), header_record(context, &shape, true));
}

#include "sql/formats/binary/native.h"
#include "sql/formats/binary/revisions.h"
#include "sql/formats/binary/sink.h"
#include "sql/functions/collections/arrays.h"

typedef struct {
    BinarySink base;
    NativeShape shape;
} NativeSink;

static NativeColumn describe_column(Context *context, const Field *field, NativeClient client)
{
    Arena *shared = context->shared;
    bool has_dictionaries = !client.uses_packets || (client.revision >= SINCE_LOW_CARDINALITY &&
                                                     context->settings->low_cardinality_allow_in_native_format);
    const Type *type = has_dictionaries ? field->type : type_without_low_cardinality(context, field->type);
    Str name = str_of(type_name(shared, type));
    if (client.revision < SINCE_ZONES_IN_TYPES && !client.wants_header && str_starts_with(name, STR("DateTime(")))
        name = STR("DateTime");
    Buffer start = { shared };
    buffer_add_sized(&start, field->name);
    buffer_add_sized(&start, name);
    if (client.revision >= SINCE_CUSTOM_LAYOUTS)
        buffer_add_byte(&start, false);
    return (NativeColumn){ buffer_finish(&start), coding_of(shared, type, true) };
}

NativeShape native_shape(Context *context, Fields fields, NativeClient client)
{
    NativeShape shape = { client.revision, context->settings };
    FOR_EACH (field, fields)
        LIST_ADD(context->shared, &shape.columns, describe_column(context, field, client));
    return shape;
}

void native_write_block(const NativeShape *shape, Arena *scratch, Buffer *out, const Block *block)
{
    if (shape->revision)
        buffer_add_str(out, STR(PLAIN_BLOCK_INFO));
    buffer_add_varint(out, shape->columns.count);
    buffer_add_varint(out, block->rows);
    /* Growing by steps would copy the first columns again and again. */
    buffer_reserve(out, block->rows ? block_bytes(block) : 0);
    Arena *arena = arena_child(scratch);
    for (u32 i = 0; i < shape->columns.count; i++) {
        const NativeColumn *column = &shape->columns.items[i];
        buffer_add_str(out, column->start);
        if (!block->rows)
            continue;
        const Coding *coding = coding_for_values(column->coding, arena, block->columns[i], shape->settings);
        coding_write_prefix(coding, out);
        coding_write(coding, arena, out, block->columns[i]);
        arena_reset(arena);
    }
    arena_destroy(arena);
}

static void encode(Context *context, BinarySink *sink, Arena *scratch, Buffer *out, const Block *block)
{
    native_write_block(&((NativeSink *)sink)->shape, scratch, out, block);
}

Sink *native_write(Context *context, const Format *format, Fields fields, Output *output)
{
    NativeClient client = output_is_client(output) ? context->query->native : (NativeClient){ 0 };
    NativeSink *sink =
        ARENA_NEW(context->shared, NativeSink, { binary_sink, output, encode }, native_shape(context, fields, client));
    if (client.wants_header) {
        Buffer head = { context->shared };
        native_write_block(&sink->shape, context->arena, &head, &(Block){ 0 });
        sink->base.head = buffer_finish(&head);
    }
    return &sink->base.sink;
}

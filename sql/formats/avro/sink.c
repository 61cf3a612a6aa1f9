#include "sql/formats/avro/sink.h"

#include "runtime/column/selection.h"
#include "sql/formats/avro/header.h"
#include "sql/formats/container/batch_sink.h"
#include "sql/formats/container/values.h"
#include "sql/functions/cast.h"

#define LONGEST_NUMBER 10
#define SMALLEST_INTERVAL 32

typedef struct {
    BatchSink base;
    AvroHeader header;
} AvroSink;

/* A vector made ready for writing row by row: numbers as i64, and all kinds of bytes as Str. */
typedef struct Column Column;
struct Column {
    AvroKind kind;
    const void *values; /* of a union, its NULL flags if any, or a Variant's alternatives */
    u32 null_member;
    u32 child_count;
    Column *children; /* a map has its keys, then its values */
};

static const i64 *integers(Arena *arena, const AvroNode *node, const Vector *flat)
{
    if (node->kind == AVRO_ENUM)
        flat = vector_over(arena, type_of(TYPE_UINT32), enum_places(arena, flat), NULL, flat->rows);
    if (flat->type->layout == LAYOUT_U32)
        flat = vector_retype(arena, flat, type_of(TYPE_INT32));
    return vector_integers(arena, flat);
}

/* Big-endian for decimals, which drop the bytes that only repeat the sign. */
static const Str *number_bytes(Arena *arena, const AvroNode *node, const Vector *flat)
{
    size_t width = flat->type->width;
    char *bytes = arena_array(arena, flat->rows, width);
    if (node->kind == AVRO_FIXED)
        wide_swap_bytes(flat->type, bytes, flat->data, flat->rows);
    Str *views = ARENA_ARRAY(arena, Str, flat->rows);
    for (size_t row = 0; row < flat->rows; row++, bytes += width) {
        size_t first = 0;
        for (size_t i = 0; node->kind == AVRO_BYTES && i < width; i++)
            bytes[i] = ((const char *)flat->data)[(row + 1) * width - 1 - i];
        while (node->kind == AVRO_BYTES && first + 1 < width && (i8)bytes[first] == (i8)bytes[first + 1] >> 7)
            first++;
        views[row] = (Str){ bytes + first, width - first };
    }
    return views;
}

static const Str *texts(Context *context, Arena *arena, const Vector *vector)
{
    if (vector->type->layout != LAYOUT_STRING)
        vector = vector_cast(context, arena, vector,
                             type_with_flags(arena, type_of(TYPE_STRING), vector->type->nullable, false), CAST_SQL);
    return vector_flatten(arena, vector)->data;
}

static Column prepare(Context *context, Arena *arena, const AvroNode *node, const Vector *vector)
{
    const Vector *flat = vector_flatten(arena, vector);
    Column column = { node->kind, flat->data, .child_count = node->child_count,
                      ARENA_ARRAY(arena, Column, node->child_count + 1) };
    if (node->kind == AVRO_INT || node->kind == AVRO_LONG || node->kind == AVRO_ENUM) {
        column.values = integers(arena, node, flat);
    } else if (node->kind == AVRO_STRING) {
        column.values = texts(context, arena, flat);
    } else if ((node->kind == AVRO_BYTES || node->kind == AVRO_FIXED) && layout_is_fixed(flat->type->layout)) {
        column.values = number_bytes(arena, node, flat);
    } else if (node->kind == AVRO_MAP) {
        const Vector *pairs = vector_flatten(arena, flat->children[0]);
        column.children[0] = (Column){ AVRO_STRING, texts(context, arena, pairs->children[0]) };
        column.children[column.child_count++] = prepare(context, arena, node->children[0], pairs->children[1]);
    } else if (node->kind == AVRO_UNION && node->type->nullable) {
        column.values = flat->nulls;
        column.children[0] = prepare(context, arena, node->children[0], flat);
    } else {
        bool is_variant = node->kind == AVRO_UNION;
        if (is_variant) {
            column.values = vector_flatten(arena, flat->children[0])->data;
            column.null_member = node->child_count;
        }
        for (u32 i = 0; i < node->child_count; i++)
            column.children[i] = prepare(context, arena, node->children[i], flat->children[is_variant + i]);
    }
    return column;
}

INLINE char *put_long(char *at, i64 number)
{
    u64 value = zigzag_from_signed(number);
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at = (char)value;
    return at + 1;
}

INLINE void add_long(Buffer *out, i64 value)
{
    char *end = put_long(buffer_reserve(out, LONGEST_NUMBER), value);
    out->size = end - out->data;
}

static void add_nested(Buffer *out, const Column *column, u32 row);

INLINE void add_value(Buffer *out, const Column *column, u32 row)
{
    switch (column->kind) {
    case AVRO_NULL:
        break;
    case AVRO_BOOLEAN:
        buffer_add_byte(out, (char)(((const u8 *)column->values)[row] != 0));
        break;
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM:
        add_long(out, ((const i64 *)column->values)[row]);
        break;
    case AVRO_FLOAT:
        buffer_add(out, (const f32 *)column->values + row, sizeof(f32));
        break;
    case AVRO_DOUBLE:
        buffer_add(out, (const f64 *)column->values + row, sizeof(f64));
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
    case AVRO_FIXED: {
        Str bytes = ((const Str *)column->values)[row];
        char *at = buffer_reserve(out, LONGEST_NUMBER + bytes.size + COPY_SLACK);
        if (column->kind != AVRO_FIXED)
            at = put_long(at, (i64)bytes.size);
        copy_padded(at, bytes.data, bytes.size);
        out->size = at + bytes.size - out->data;
        break;
    }
    default:
        add_nested(out, column, row);
    }
}

static void add_fields(Buffer *out, const Column *record, u32 row)
{
    for (u32 i = 0; i < record->child_count; i++)
        add_value(out, &record->children[i], row);
}

static void add_nested(Buffer *out, const Column *column, u32 row)
{
    if (column->kind == AVRO_RECORD) {
        add_fields(out, column, row);
    } else if (column->kind == AVRO_UNION) {
        u32 byte = column->values ? ((const u8 *)column->values)[row] : 0;
        bool is_variant = column->null_member;
        bool is_null = is_variant ? !byte : byte;
        add_long(out, is_null ? column->null_member : is_variant ? byte - 1 : 1);
        if (!is_null)
            add_value(out, &column->children[is_variant ? byte - 1 : 0], row);
    } else {
        Span span = ((const Span *)column->values)[row];
        if (span.size)
            add_long(out, span.size);
        for (u32 i = 0; i < span.size; i++)
            add_fields(out, column, span.start + i);
        add_long(out, 0);
    }
}

static void add_block(Buffer *out, Packer *packer, const AvroHeader *header, Str bytes, u32 rows)
{
    Str packed = packer_pack(packer, header->packing, bytes);
    bool has_checksum = header->packing == PACKING_SNAPPY;
    add_long(out, rows);
    add_long(out, (i64)(packed.size + has_checksum * sizeof(u32)));
    buffer_add_str(out, packed);
    if (has_checksum)
        buffer_add(out, &(u32){ __builtin_bswap32(packer_checksum(bytes)) }, sizeof(u32));
    buffer_add(out, header->marker, sizeof header->marker);
}

static void encode(Context *context, BatchSink *base, Arena *scratch, Packer *packer, const Block *block, Buffer *out)
{
    const AvroHeader *header = &((const AvroSink *)base)->header;
    Column record = { AVRO_RECORD, .child_count = block->count, ARENA_ARRAY(scratch, Column, block->count) };
    for (u32 i = 0; i < block->count; i++)
        record.children[i] = prepare(context, scratch, header->record->children[i], block->columns[i]);
    u64 interval = context->settings->output_format_avro_sync_interval;
    Buffer bytes = { scratch };
    for (u32 row = 0, first = 0; row < block->rows; first = row) {
        bytes.size = 0;
        while (row < block->rows && bytes.size < interval)
            add_fields(&bytes, &record, row++);
        add_block(out, packer, header, buffer_finish(&bytes), row - first);
    }
}

Sink *avro_sink(Context *context, const Format *format, Fields fields, Output *output)
{
    if (context->settings->output_format_avro_sync_interval < SMALLEST_INTERVAL)
        fail(AVRO_EXCEPTION, "output_format_avro_sync_interval must be at least %d", SMALLEST_INTERVAL);
    Buffer head = { context->shared };
    AvroHeader header = avro_header_write(context, fields, &head);
    AvroSink *sink = ARENA_NEW(context->shared, AvroSink, { .output = output, buffer_finish(&head), encode }, header);
    return batch_sink_start(&sink->base);
}

#include "sql/formats/binary/msgpack.h"
#include "sql/formats/binary/sink.h"
#include "sql/formats/container/values.h"

typedef struct {
    BinarySink base;
    u32 column_count;
} PackSink;

static bool can_hold(const Type *type)
{
    bool can = type->layout <= LAYOUT_STRING ? type->id != TYPE_STATE && !type_is_open(type)
                                             : type->id == TYPE_ARRAY || type->id == TYPE_MAP || type->id == TYPE_TUPLE;
    for (u32 i = 0; can && type->layout > LAYOUT_STRING && i < type->child_count; i++)
        can = can_hold(type->children[i]);
    return can;
}

void msgpack_check_types(Context *context, Fields fields)
{
    FOR_EACH (field, fields) {
        if (!can_hold(field->type))
            fail(ILLEGAL_COLUMN, "MsgPack cannot hold `%.*s`, which is %s", STR_ARG(field->name),
                 type_name(context->arena, field->type));
    }
}

/* A first byte, and then a big-endian number of `width` bytes. */
INLINE void put_head(Buffer *out, u8 first, u64 number, u32 width)
{
    char *to = buffer_reserve(out, 1 + sizeof(u64));
    *to = (char)first;
    store_u64(to + 1, __builtin_bswap64(number << (64 - 8 * width)));
    out->size += 1 + width;
}

/* In the narrowest of the forms that start at `first_of_byte` and double in width. */
INLINE void put_narrowest(Buffer *out, u8 first_of_byte, u64 number, u64 magnitude)
{
    u32 doublings = (magnitude > UINT8_MAX) + (magnitude > UINT16_MAX) + (magnitude > UINT32_MAX);
    put_head(out, first_of_byte + doublings, number, 1U << doublings);
}

INLINE void put_integer(Buffer *out, i64 value, bool is_signed)
{
    bool is_negative = is_signed && value < 0;
    if (is_negative ? value >= (i8)MSGPACK_SMALL_NEGATIVE : (u64)value <= INT8_MAX)
        buffer_add_byte(out, (char)value);
    else if (is_negative)
        put_narrowest(out, MSGPACK_INT8, value, ~(u64)value << 1);
    else
        put_narrowest(out, MSGPACK_UINT8, value, value);
}

static void put_bytes(Buffer *out, Str bytes)
{
    if (bytes.size > UINT32_MAX)
        fail(TOO_LARGE_STRING_SIZE, "MsgPack cannot hold a string of %zu bytes", bytes.size);
    put_narrowest(out, MSGPACK_BIN8, bytes.size, bytes.size);
    buffer_add_str(out, bytes);
}

static void put_count(Buffer *out, u8 small, u8 first_of_two_bytes, u32 count)
{
    if (count < 16)
        buffer_add_byte(out, (char)(small | count));
    else
        put_head(out, first_of_two_bytes + (count > UINT16_MAX), count, count > UINT16_MAX ? 4 : 2);
}

static void put_wide(Buffer *out, const Type *type, const u8 *value)
{
    if (type->id != TYPE_UUID && type->id != TYPE_IPV6) {
        put_bytes(out, (Str){ (const char *)value, type->width });
        return;
    }
    bool is_uuid = type->id == TYPE_UUID;
    u64 halves[2];
    wide_swap_bytes(type, halves, value, 1);
    put_head(out, is_uuid ? MSGPACK_FIXED_EXT16 : MSGPACK_BIN8, is_uuid ? MSGPACK_UUID : sizeof halves, 1);
    buffer_add(out, halves, sizeof halves);
}

static void put_value(Buffer *out, const Vector *vector, u32 row);

static void put_fields(Buffer *out, const Vector *tuples, u32 row)
{
    const Vector *flat = vector_locate(tuples, &row);
    for (u32 i = 0; i < flat->type->child_count; i++)
        put_value(out, flat->children[i], row);
}

static void put_elements(Buffer *out, const Vector *flat, Span span, bool is_map)
{
    put_count(out, is_map ? MSGPACK_SMALL_MAP : MSGPACK_SMALL_ARRAY, is_map ? MSGPACK_MAP16 : MSGPACK_ARRAY16,
              span.size);
    for (u32 at = span.start; at < span.start + span.size; at++)
        (is_map ? put_fields : put_value)(out, flat->children[0], at);
}

static void put_value(Buffer *out, const Vector *vector, u32 row)
{
    const Type *type = vector->type;
    const Vector *flat = vector_locate(vector, &row);
    const void *value = vector_value(flat, row);
    if (vector_is_null(flat, row) || type->id == TYPE_NOTHING) {
        buffer_add_byte(out, (char)MSGPACK_NIL);
    } else if (layout_is_native_integer(type->layout)) {
        /* ClickHouse writes the ticks of a DateTime64 as unsigned. */
        put_integer(out, vector_integer(flat, row),
                    layout_is_signed_integer(type->layout) && type->id != TYPE_DATETIME64);
    } else if (type->layout == LAYOUT_STRING) {
        put_bytes(out, *(const Str *)value);
    } else if (type->layout == LAYOUT_F64) {
        put_head(out, MSGPACK_FLOAT64, load_u64(value), sizeof(f64));
    } else if (type->layout == LAYOUT_F32) {
        put_head(out, MSGPACK_FLOAT32, load_u32(value), sizeof(f32));
    } else if (type->layout == LAYOUT_ARRAY) {
        put_elements(out, flat, *(const Span *)value, type->id == TYPE_MAP);
    } else if (type->layout == LAYOUT_TUPLE) {
        put_count(out, MSGPACK_SMALL_ARRAY, MSGPACK_ARRAY16, type->child_count);
        put_fields(out, flat, row);
    } else {
        put_wide(out, type, value);
    }
}

static void put_row(Buffer *out, const Vector *const *columns, u32 count, u32 row)
{
    for (u32 i = 0; i < count; i++)
        put_value(out, columns[i], row);
}

static void encode(Context *context, BinarySink *sink, Arena *scratch, Buffer *out, const Block *block)
{
    for (u32 row = 0; row < block->rows; row++)
        put_row(out, block->columns, block->count, row);
}

void msgpack_write_single(void *state, Buffer *out, const Vector *const *columns, u32 row)
{
    put_row(out, columns, ((const PackSink *)binary_sink_of(state))->column_count, row);
}

Sink *msgpack_write(Context *context, const Format *format, Fields fields, Output *output)
{
    msgpack_check_types(context, fields);
    return (Sink *)ARENA_NEW(context->shared, PackSink, { binary_sink, output, encode }, fields.count);
}

#include "sql/formats/avro/decode.h"

#include "sql/formats/container/values.h"
#include "sql/formats/value/identifiers.h"

#define MOST_FREE_ITEMS (1 << 24)
#define LONGEST_NUMBER 10

AvroBytes avro_bytes(Str bytes)
{
    return (AvroBytes){ (const u8 *)bytes.data, (const u8 *)bytes.data + bytes.size, MOST_FREE_ITEMS };
}

INLINE const void *take(AvroBytes *bytes, u64 size)
{
    avro_expect(size <= (u64)(bytes->end - bytes->at), "a block ends within a value");
    bytes->at += size;
    return bytes->at - size;
}

static u64 take_long_varint(AvroBytes *bytes)
{
    Cursor cursor = avro_cursor((Str){ (const char *)bytes->at, MIN(LONGEST_NUMBER, bytes->end - bytes->at) });
    u64 value = cursor_varint(&cursor);
    bytes->at = cursor.at;
    return value;
}

/* Up to eight bytes are joined with no branch on their number. */
INLINE i64 take_long(AvroBytes *bytes)
{
    u64 word = load_u64(bytes->at);
    u64 last_bytes = ~word & 0x8080808080808080;
    if (UNLIKELY(!last_bytes))
        return zigzag_to_signed(take_long_varint(bytes));
    take(bytes, __builtin_ctzll(last_bytes) / 8 + 1);
    word &= (last_bytes ^ (last_bytes - 1)) & 0x7f7f7f7f7f7f7f7f;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return zigzag_to_signed((word & 0x0fffffff) | word >> 32 << 28);
}

i64 avro_take_long(AvroBytes *bytes)
{
    return take_long(bytes);
}

INLINE Str take_string(AvroBytes *bytes)
{
    u64 size = take_long(bytes);
    return (Str){ take(bytes, size), size };
}

INLINE u32 take_index(AvroBytes *bytes, u32 count)
{
    u64 index = take_long(bytes);
    avro_expect(index < count, "a union or enum has no such member");
    return index;
}

/* Of the next run of a list or map; 0 at its end. */
static u64 take_item_count(AvroBytes *bytes, const AvroNode *node)
{
    u64 count = take_long(bytes);
    if ((i64)count < 0) {
        count = -count;
        take_long(bytes);
    }
    if (node->kind == AVRO_ARRAY && node->children[0]->takes_no_bytes) {
        u64 weight = node->children[0]->weight;
        avro_expect(count <= bytes->free_items / weight, "a list claims millions of empty elements");
        bytes->free_items -= count * weight;
    } else {
        avro_expect(count <= (u64)(bytes->end - bytes->at), "a list is longer than its block");
    }
    return count;
}

static void skip_nested(AvroBytes *bytes, const AvroNode *node);

INLINE void skip(AvroBytes *bytes, const AvroNode *node)
{
    if (node->kind == AVRO_INT || node->kind == AVRO_LONG || node->kind == AVRO_ENUM)
        take_long(bytes);
    else if (node->kind == AVRO_STRING || node->kind == AVRO_BYTES)
        take_string(bytes);
    else if (node->kind == AVRO_BOOLEAN || node->kind == AVRO_FLOAT || node->kind == AVRO_DOUBLE)
        take(bytes, node->type->width);
    else if (!node->takes_no_bytes)
        skip_nested(bytes, node);
}

static void skip_nested(AvroBytes *bytes, const AvroNode *node)
{
    if (node->kind == AVRO_FIXED) {
        take(bytes, node->size);
    } else if (node->kind == AVRO_UNION) {
        skip(bytes, node->children[take_index(bytes, node->child_count)]);
    } else if (node->kind == AVRO_RECORD) {
        for (u32 i = 0; i < node->child_count; i++)
            skip(bytes, node->children[i]);
    } else {
        for (u64 left = 0; left || (left = take_item_count(bytes, node)); left--) {
            if (node->kind == AVRO_MAP)
                take_string(bytes);
            skip(bytes, node->children[0]);
        }
    }
}

static void add_logical(Builder *builder, const AvroNode *node, Str value)
{
    void *slot = builder_add(builder);
    if (node->type->id == TYPE_DECIMAL)
        avro_expect(integer_of_big_endian(slot, node->type->width, value),
                    "a decimal is larger than its precision allows");
    else if (node->kind == AVRO_FIXED)
        wide_swap_bytes(node->type, slot, value.data, 1);
    else if (!uuid_parse(value, slot))
        fail(CANNOT_PARSE_UUID, "Cannot read '%.*s' as a UUID", (int)MIN(value.size, 100), value.data);
}

INLINE void add_bytes(Builder *builder, const AvroNode *node, Str value)
{
    if (LIKELY(builder->type->layout == LAYOUT_STRING))
        builder_add_view(builder, value);
    else
        add_logical(builder, node, value);
}

static void decode_nested(AvroBytes *bytes, const AvroNode *node, Builder *builder);

INLINE void decode(AvroBytes *bytes, const AvroNode *node, Builder *builder)
{
    if (node->kind == AVRO_UNION && !node->alternatives)
        node = node->children[take_index(bytes, node->child_count)];
    switch (node->kind) {
    case AVRO_NULL:
        builder_add_default(builder);
        break;
    case AVRO_BOOLEAN:
        *(u8 *)builder_add(builder) = *(const u8 *)take(bytes, 1) != 0;
        break;
    case AVRO_INT: {
        i64 value = take_long(bytes);
        avro_expect(value == (i32)value, "an int is over 32 bits");
        if (LIKELY(builder->type->width == sizeof(i32)))
            *(i32 *)builder_add(builder) = (i32)value;
        else
            *(i64 *)builder_add(builder) = value;
        break;
    }
    case AVRO_LONG:
        *(i64 *)builder_add(builder) = take_long(bytes);
        break;
    case AVRO_FLOAT:
        memcpy(builder_add(builder), take(bytes, sizeof(f32)), sizeof(f32));
        break;
    case AVRO_DOUBLE:
        memcpy(builder_add(builder), take(bytes, sizeof(f64)), sizeof(f64));
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
        add_bytes(builder, node, take_string(bytes));
        break;
    case AVRO_FIXED:
        add_bytes(builder, node, (Str){ take(bytes, node->size), node->size });
        break;
    case AVRO_ENUM:
        builder_add_integer(builder, take_index(bytes, node->size));
        break;
    default:
        decode_nested(bytes, node, builder);
    }
}

static void decode_nested(AvroBytes *bytes, const AvroNode *node, Builder *builder)
{
    if (node->kind == AVRO_UNION) {
        u32 member = take_index(bytes, node->child_count);
        Builder *chosen = variant_add_row(builder, node->alternatives[member]);
        if (node->alternatives[member])
            decode(bytes, node->children[member], chosen);
    } else if (node->kind == AVRO_RECORD) {
        builder_add(builder);
        for (u32 i = 0; i < node->child_count; i++)
            decode(bytes, node->children[i], &builder->children[i]);
    } else {
        Builder *items = builder->children;
        for (u64 left = 0; left || (left = take_item_count(bytes, node)); left--) {
            if (node->kind == AVRO_MAP) {
                builder_add(items);
                builder_add_view(&items->children[0], take_string(bytes));
            }
            decode(bytes, node->children[0], node->kind == AVRO_MAP ? &items->children[1] : items);
        }
        builder_end_array(builder);
    }
}

void avro_decode_rows(AvroBytes *bytes, const AvroNode *record, Builder *const *columns, u32 rows)
{
    const AvroNode *const *fields = record->children;
    u32 count = record->child_count;
    for (u32 row = 0; row < rows; row++) {
        for (u32 i = 0; i < count; i++) {
            if (columns[i])
                decode(bytes, fields[i], columns[i]);
            else
                skip(bytes, fields[i]);
        }
    }
}

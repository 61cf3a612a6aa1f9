#include "runtime/column/row_binary.h"

void value_encode(Buffer *out, const Type *type, const Vector *vector, u32 row)
{
    vector = vector_locate(vector, &row);
    if (type->nullable) {
        buffer_add_byte(out, vector_is_null(vector, row));
        if (vector_is_null(vector, row))
            return;
    }
    if (type->id == TYPE_FIXED_STRING) {
        buffer_add_str(out, vector_str(vector, row));
    } else if (type->layout == LAYOUT_STRING) {
        buffer_add_sized(out, vector_str(vector, row));
    } else if (type->layout == LAYOUT_ARRAY) {
        Span span = vector_span(vector, row);
        buffer_add_varint(out, span.size);
        const Type *element = type->children[0];
        const Vector *elements = vector->children[0];
        bool is_one_piece = layout_is_fixed(element->layout) && !element->nullable && elements->form == VECTOR_FLAT;
        if (is_one_piece && span.size)
            buffer_add(out, vector_value(elements, span.start), (size_t)span.size * element->width);
        for (u32 i = 0; !is_one_piece && i < span.size; i++)
            value_encode(out, element, elements, span.start + i);
    } else {
        buffer_add(out, vector_value(vector, row), type->width);
        for (u32 i = 0; i < type->child_count; i++)
            value_encode(out, type->children[i], vector->children[i], row);
    }
}

Str *values_encode(Arena *arena, const Type *type, const Vector *vector)
{
    Str *encoded = ARENA_ARRAY(arena, Str, vector->rows);
    if (layout_is_fixed(type->layout) && !type->nullable) {
        const char *values = vector_flatten(arena, vector)->data;
        for (size_t row = 0, width = type->width; row < vector->rows; row++)
            encoded[row] = (Str){ values + row * width, width };
        return encoded;
    }
    Buffer bytes = { arena };
    for (u32 row = 0; row < vector->rows; row++) {
        size_t start = bytes.size;
        value_encode(&bytes, type, vector, row);
        encoded[row].size = bytes.size - start;
    }
    const char *at = buffer_finish(&bytes).data;
    for (u32 row = 0; row < vector->rows; row++) {
        encoded[row].data = at;
        at += encoded[row].size;
    }
    return encoded;
}

/* A Variant's first byte is later used as an index among its children. */
static void check_alternative(const Type *variant, Cursor cursor)
{
    cursor_expect(&cursor, cursor_u8(&cursor) < variant->child_count, "a Variant has no such type");
}

void value_decode(Builder *builder, Cursor *cursor)
{
    const Type *type = builder->type;
    if (type->nullable && cursor_u8(cursor)) {
        builder_add_default(builder);
    } else if (type->id == TYPE_FIXED_STRING) {
        builder_add_view(builder, (Str){ cursor_take(cursor, type->length), type->length });
    } else if (type->layout == LAYOUT_STRING) {
        builder_add_view(builder, cursor_sized(cursor));
    } else if (type->layout == LAYOUT_ARRAY) {
        u64 count = cursor_varint(cursor);
        cursor_expect(cursor, type->id != TYPE_QBIT || count == type->length, "a QBit has the wrong length");
        for (u64 i = 0; i < count; i++)
            value_decode(builder->children, cursor);
        builder_end_array(builder);
    } else {
        if (type->id == TYPE_VARIANT)
            check_alternative(type, *cursor);
        const void *bytes = cursor_take(cursor, type->width);
        memcpy(builder_add(builder), bytes, type->width);
        for (u32 i = 0; i < type->child_count; i++)
            value_decode(&builder->children[i], cursor);
    }
}

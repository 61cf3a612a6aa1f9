/* Dynamic values sort by the names of their types, and then by value. Documents sort as lists of paths and values. */
#include "sql/functions/arguments.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/open/open.h"

enum { MARK_END, MARK_VALUE, MARK_NULL };

static void put_value(Arena *scratch, Buffer *out, const Type *type, const Vector *vector, u32 row);

static void put_string(Buffer *out, Str text)
{
    for (size_t i = 0; i < text.size; i++) {
        buffer_add_byte(out, text.data[i]);
        if (!text.data[i])
            buffer_add_byte(out, MARK_VALUE);
    }
    buffer_add(out, (u8[]){ 0, MARK_END }, 2);
}

static void put_number(Buffer *out, const Type *type, const u8 *bytes)
{
    bool is_float = type_is_float(type);
    u8 flip = is_float && bytes[type->width - 1] >> 7 ? UINT8_MAX : 0;
    u8 sign = !flip && (is_float || layout_is_signed_integer(type->layout)) ? 0x80 : 0;
    for (u32 i = type->width; i--; sign = 0)
        buffer_add_byte(out, (char)(bytes[i] ^ flip ^ sign));
}

static void put_dynamic(Arena *scratch, Buffer *out, Str bytes)
{
    buffer_add_byte(out, bytes.size ? MARK_VALUE : MARK_NULL);
    if (!bytes.size)
        return;
    put_string(out, type_name_of_code(scratch, dynamic_open(bytes).code));
    const Vector *value = dynamic_read(scratch, bytes);
    put_value(scratch, out, value->type, value, 0);
}

static void put_document(Arena *scratch, Buffer *out, const Type *type, Str document)
{
    Buffer whole = { scratch };
    document_merge(&whole, document, json_defaults(scratch, type));
    Entry entry;
    for (Cursor cursor = document_cursor(buffer_finish(&whole)); document_next(&cursor, &entry);) {
        buffer_add_byte(out, MARK_VALUE);
        put_string(out, entry.path);
        put_dynamic(scratch, out, entry.value);
    }
    buffer_add_byte(out, MARK_END);
}

static void put_value(Arena *scratch, Buffer *out, const Type *type, const Vector *vector, u32 row)
{
    vector = vector_locate(vector, &row);
    if (type->nullable)
        buffer_add_byte(out, vector_is_null(vector, row) ? MARK_NULL : MARK_VALUE);
    if (vector_is_null(vector, row))
        return;
    if (type->id == TYPE_DYNAMIC) {
        put_dynamic(scratch, out, vector_str(vector, row));
    } else if (type->id == TYPE_JSON) {
        put_document(scratch, out, type, vector_str(vector, row));
    } else if (type->layout == LAYOUT_STRING) {
        put_string(out, vector_str(vector, row));
    } else if (type->layout == LAYOUT_ARRAY) {
        Span span = vector_span(vector, row);
        for (u32 i = 0; i < span.size; i++) {
            buffer_add_byte(out, MARK_VALUE);
            put_value(scratch, out, type->children[0], vector->children[0], span.start + i);
        }
        buffer_add_byte(out, MARK_END);
    } else if (type->layout == LAYOUT_TUPLE) {
        for (u32 i = 0; i < type->child_count; i++)
            put_value(scratch, out, type->children[i], vector->children[i], row);
    } else {
        put_number(out, type, vector_value(vector, row));
    }
}

static const Type *key_type(Arena *arena, const Type *type)
{
    return type_with_flags(arena, type_of(TYPE_STRING), type->id == TYPE_DYNAMIC, false);
}

static const Vector *keys_of(Arena *arena, const Type *type, const Vector *values, const Type *result)
{
    u32 rows = values->rows;
    Vector *out = vector_new(arena, result, rows);
    Str *keys = out->data;
    out->nulls = type->id == TYPE_DYNAMIC ? ARENA_ARRAY(arena, u8, rows) : NULL;
    Arena *scratch = arena_child(arena);
    Buffer bytes = { arena };
    for (u32 row = 0; row < rows; row++) {
        size_t start = bytes.size;
        put_value(scratch, &bytes, type, values, row);
        keys[row].size = bytes.size - start;
        if (out->nulls)
            out->nulls[row] = !vector_str(values, row).size;
        scratch_trim(scratch);
    }
    strings_place(keys, rows, &bytes);
    return out;
}

const Vector *vector_order_keys(Arena *arena, const Vector *values)
{
    const Type *type = values->type;
    return type_holds_open(type) ? keys_of(arena, type, values, key_type(arena, type)) : values;
}

static const Vector *run_order_key(const Batch *batch)
{
    return keys_of(batch->arena, batch->call->types[0], batch->arguments[0], batch->call->result);
}

static void bind_order_key(Context *context, Call *call)
{
    call->result = key_type(context->shared, call->types[0]);
}

const Expr *expr_order_key(Context *context, const Expr *value)
{
    static const Function order_key = { "orderKey", 1, 1, bind_order_key, run_order_key };
    return type_holds_open(value->type) ? expr_bind(context, &order_key, &value, 1) : value;
}

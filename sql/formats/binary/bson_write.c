#include "runtime/column/selection.h"
#include "sql/formats/binary/bson.h"
#include "sql/formats/binary/sink.h"
#include "sql/formats/container/values.h"
#include "sql/formats/value_text.h"

typedef struct {
    BinarySink base;
    Fields fields;
} BsonSink;

/* A vector, flat at every level, with what its values need. */
typedef struct Column Column;
struct Column {
    BsonKind kind;
    const Vector *flat;
    const i64 *integers;
    const Str *names; /* of a tuple's fields, or of each of a map's values */
    Column *children;
};

/* 0 if there is none. */
static BsonKind kind_of(const Type *type, const Settings *settings)
{
    switch (type->id) {
    case TYPE_NOTHING:
        return BSON_NULL;
    case TYPE_BOOL:
        return BSON_BOOL;
    case TYPE_FLOAT32:
    case TYPE_FLOAT64:
        return BSON_DOUBLE;
    case TYPE_UINT32:
    case TYPE_DATETIME:
        return BSON_INT64;
    case TYPE_DATETIME64:
        return type->scale == BSON_DATETIME_SCALE ? BSON_DATETIME : BSON_INT64;
    case TYPE_STRING:
    case TYPE_FIXED_STRING:
        return settings->output_format_bson_string_as_string ? BSON_STRING : BSON_BINARY;
    case TYPE_ARRAY:
        return BSON_ARRAY;
    case TYPE_MAP:
        return BSON_DOCUMENT;
    case TYPE_TUPLE:
        return type->child_names ? BSON_DOCUMENT : BSON_ARRAY;
    case TYPE_BFLOAT16:
    case TYPE_TIME:
    case TYPE_TIME64:
    case TYPE_INTERVAL:
    case TYPE_VARIANT:
    case TYPE_DYNAMIC:
    case TYPE_JSON:
    case TYPE_STATE:
    case TYPE_QBIT:
        return 0;
    default:
        return type->width > sizeof(i64) ? BSON_BINARY : type->width == sizeof(i64) ? BSON_INT64 : BSON_INT32;
    }
}

static void check_name(Str name)
{
    if (name.size && memchr(name.data, 0, name.size))
        fail(ILLEGAL_COLUMN, "BSON cannot hold a name or a map's key that has a zero byte");
}

static void check_type(Context *context, const Type *type)
{
    if (!kind_of(type, context->settings))
        fail(ILLEGAL_COLUMN, "BSON cannot hold the type %s", type_name(context->arena, type));
    for (u32 i = 0; i < type->child_count; i++) {
        if (type->child_names)
            check_name(type->child_names[i]);
        check_type(context, type->children[i]);
    }
}

static Column prepare(Arena *arena, const Settings *settings, const Vector *vector)
{
    const Type *type = vector->type;
    Column column = { kind_of(type, settings), vector_flatten(arena, vector), .names = type->child_names };
    if (layout_is_native_integer(type->layout))
        column.integers = vector_integers(arena, column.flat);
    const Vector *const *children = column.flat->children;
    if (type->id == TYPE_MAP) {
        const Vector *const *pair = vector_flatten(arena, children[0])->children;
        column.names = text_write_all(arena, text_writer(arena, settings, pair[0]->type, TEXT_PLAIN), pair[0]);
        children = &pair[1];
    }
    column.children = ARENA_ARRAY(arena, Column, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        column.children[i] = prepare(arena, settings, children[i]);
    return column;
}

static size_t open_document(Buffer *out)
{
    buffer_add(out, &(u32){ 0 }, sizeof(u32));
    return out->size - sizeof(u32);
}

static void close_document(Buffer *out, size_t start)
{
    buffer_add_byte(out, 0);
    if (out->size - start > BSON_LARGEST_DOCUMENT)
        fail(TOO_LARGE_STRING_SIZE, "A row of BSON cannot be over 1 GiB");
    memcpy(out->data + start, &(u32){ out->size - start }, sizeof(u32));
}

static void put_bytes(Buffer *out, const Column *column, u32 row)
{
    const Type *type = column->flat->type;
    const void *value = vector_value(column->flat, row);
    Str bytes = type->layout == LAYOUT_STRING ? *(const Str *)value : (Str){ value, type->width };
    bool is_text = column->kind == BSON_STRING;
    buffer_add(out, &(u32){ bytes.size + is_text }, sizeof(u32));
    if (!is_text)
        buffer_add_byte(out, type->id == TYPE_UUID ? BSON_UUID : BSON_PLAIN_BINARY);
    char *to = buffer_reserve(out, bytes.size + COPY_SLACK);
    copy_padded(to, bytes.data, bytes.size);
    if (type->id == TYPE_IPV6)
        wide_swap_bytes(type, to, to, 1);
    to[bytes.size] = 0;
    out->size += bytes.size + is_text;
}

static void put_element(Buffer *out, Str name, const Column *column, u32 row);

static void put_numbered(Buffer *out, u32 number, const Column *column, u32 row)
{
    char digits[NUMBER_TEXT_SIZE];
    put_element(out, (Str){ digits, text_put_u64(digits, number) - digits }, column, row);
}

static void put_nested(Buffer *out, const Column *column, u32 row)
{
    const Type *type = column->flat->type;
    size_t start = open_document(out);
    Span span = type->id == TYPE_TUPLE ? (Span){ 0, type->child_count } : vector_span(column->flat, row);
    for (u32 i = 0; i < span.size; i++) {
        if (type->id == TYPE_ARRAY) {
            put_numbered(out, i, column->children, span.start + i);
        } else if (type->id == TYPE_MAP) {
            check_name(column->names[span.start + i]);
            put_element(out, column->names[span.start + i], column->children, span.start + i);
        } else if (column->names) {
            put_element(out, column->names[i], &column->children[i], row);
        } else {
            put_numbered(out, i + 1, &column->children[i], row);
        }
    }
    close_document(out, start);
}

static void put_element(Buffer *out, Str name, const Column *column, u32 row)
{
    const Vector *flat = column->flat;
    BsonKind kind = flat->nulls && flat->nulls[row] ? BSON_NULL : column->kind;
    char *to = buffer_reserve(out, name.size + 2 + sizeof(u64));
    *to++ = (char)kind;
    to = mempcpy(to, name.data, name.size);
    *to++ = 0;
    out->size += name.size + 2;
    if (kind == BSON_NULL)
        return;
    if (column->integers) {
        store_u64(to, column->integers[row]);
        out->size += kind == BSON_BOOL ? 1 : kind == BSON_INT32 ? sizeof(i32) : sizeof(i64);
    } else if (kind == BSON_DOUBLE) {
        buffer_add(out, &(f64){ vector_f64(flat, row) }, sizeof(f64));
    } else if (kind == BSON_STRING || kind == BSON_BINARY) {
        put_bytes(out, column, row);
    } else {
        put_nested(out, column, row);
    }
}

static void encode(Context *context, BinarySink *sink, Arena *scratch, Buffer *out, const Block *block)
{
    const Field *fields = ((const BsonSink *)sink)->fields.items;
    Column *columns = ARENA_ARRAY(scratch, Column, block->count);
    for (u32 i = 0; i < block->count; i++)
        columns[i] = prepare(scratch, context->settings, block->columns[i]);
    for (u32 row = 0; row < block->rows; row++) {
        size_t start = open_document(out);
        for (u32 i = 0; i < block->count; i++)
            put_element(out, fields[i].name, &columns[i], row);
        close_document(out, start);
    }
}

void bson_write_single(void *state, Buffer *out, const Vector *const *columns, u32 row)
{
    u32 count = ((const BsonSink *)binary_sink_of(state))->fields.count;
    binary_sink_encode_row(state, out, (Block){ row + 1, count, (const Vector **)columns }, row);
}

Sink *bson_write(Context *context, const Format *format, Fields fields, Output *output)
{
    BsonSink *sink = ARENA_NEW(context->shared, BsonSink, { binary_sink, output, encode });
    FOR_EACH (field, fields) {
        check_name(field->name);
        check_type(context, field->type);
        LIST_ADD(context->shared, &sink->fields,
                 (Field){ field->id, str_copy(context->shared, field->name), field->type });
    }
    return &sink->base.sink;
}

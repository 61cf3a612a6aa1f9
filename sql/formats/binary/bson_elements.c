#include "sql/formats/binary/bson.h"

#define OBJECT_ID_SIZE 12

INLINE Str take_bytes(Cursor *cursor, size_t size)
{
    return (Str){ cursor_take(cursor, size), size };
}

/* `size` counts the zero. */
INLINE Str take_closed(Cursor *cursor, size_t size)
{
    Str bytes = take_bytes(cursor, size);
    cursor_expect(cursor, size && !bytes.data[size - 1], "a string or document does not end in a zero");
    return str_slice(bytes, 0, size - 1);
}

INLINE Str take_name(Cursor *cursor)
{
    return take_closed(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1);
}

static Str take_elements(Cursor *cursor)
{
    u32 size = cursor_u32(cursor);
    cursor_expect(cursor, size >= BSON_EMPTY_DOCUMENT, "a document is too short");
    return take_closed(cursor, size - sizeof size);
}

Cursor bson_take_document(Cursor *cursor)
{
    return cursor_over(take_elements(cursor), INCORRECT_DATA, cursor->what);
}

Cursor bson_elements_of(const Cursor *outer, const BsonElement *element)
{
    return cursor_over(element->value, INCORRECT_DATA, outer->what);
}

static Str take_binary(Cursor *cursor, u8 *subtype)
{
    u32 size = cursor_u32(cursor);
    *subtype = cursor_u8(cursor);
    Str bytes = take_bytes(cursor, size);
    bool repeats_size =
        *subtype == BSON_OLD_BINARY && size >= sizeof size && load_u32(bytes.data) == size - sizeof size;
    return repeats_size ? str_slice(bytes, sizeof size, size - sizeof size) : bytes;
}

INLINE Str take_value(Cursor *cursor, BsonElement *element)
{
    switch (element->kind) {
    case BSON_UNDEFINED:
    case BSON_NULL:
    case BSON_MIN_KEY:
    case BSON_MAX_KEY:
        return take_bytes(cursor, 0);
    case BSON_BOOL:
        return take_bytes(cursor, 1);
    case BSON_INT32:
        return take_bytes(cursor, sizeof(i32));
    case BSON_DOUBLE:
    case BSON_DATETIME:
    case BSON_TIMESTAMP:
    case BSON_INT64:
        return take_bytes(cursor, sizeof(i64));
    case BSON_OBJECT_ID:
        return take_bytes(cursor, OBJECT_ID_SIZE);
    case BSON_DECIMAL128:
        return take_bytes(cursor, sizeof(i128));
    case BSON_STRING:
    case BSON_CODE:
    case BSON_SYMBOL:
        return take_closed(cursor, cursor_u32(cursor));
    case BSON_DOCUMENT:
    case BSON_ARRAY:
    case BSON_SCOPED_CODE:
        return take_elements(cursor);
    case BSON_BINARY:
        return take_binary(cursor, &element->subtype);
    case BSON_REGEX:
        take_name(cursor);
        return take_name(cursor);
    case BSON_POINTER:
        take_closed(cursor, cursor_u32(cursor));
        return take_bytes(cursor, OBJECT_ID_SIZE);
    }
    fail(UNKNOWN_TYPE, "%s is damaged: no BSON type has the number %u", cursor->what, element->kind);
}

bool bson_take_element(Cursor *elements, BsonElement *element)
{
    if (!cursor_left(elements))
        return false;
    element->kind = cursor_u8(elements);
    element->subtype = BSON_PLAIN_BINARY;
    element->name = take_name(elements);
    element->value = take_value(elements, element);
    return true;
}

const char *bson_kind_name(BsonKind kind)
{
    static const char *const names[] = {
        [BSON_DOUBLE] = "a double",
        [BSON_STRING] = "a string",
        [BSON_DOCUMENT] = "a document",
        [BSON_ARRAY] = "an array",
        [BSON_BINARY] = "a binary",
        [BSON_UNDEFINED] = "an undefined value",
        [BSON_OBJECT_ID] = "an ObjectId",
        [BSON_BOOL] = "a boolean",
        [BSON_DATETIME] = "a datetime",
        [BSON_NULL] = "a null",
        [BSON_REGEX] = "a pattern",
        [BSON_POINTER] = "a DBPointer",
        [BSON_CODE] = "a script",
        [BSON_SYMBOL] = "a symbol",
        [BSON_SCOPED_CODE] = "a script with a scope",
        [BSON_INT32] = "an int32",
        [BSON_TIMESTAMP] = "a timestamp",
        [BSON_INT64] = "an int64",
        [BSON_DECIMAL128] = "a decimal128",
    };
    return kind < COUNT_OF(names) ? names[kind] : "a least or greatest key";
}

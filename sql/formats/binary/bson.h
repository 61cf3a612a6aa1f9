/* BSONEachRow: a BSON document for each row. */
#pragma once

#include "sql/formats/binary/source.h"

typedef enum {
    BSON_DOUBLE = 1,
    BSON_STRING,
    BSON_DOCUMENT,
    BSON_ARRAY,
    BSON_BINARY,
    BSON_UNDEFINED,
    BSON_OBJECT_ID,
    BSON_BOOL,
    BSON_DATETIME,
    BSON_NULL,
    BSON_REGEX,
    BSON_POINTER,
    BSON_CODE,
    BSON_SYMBOL,
    BSON_SCOPED_CODE,
    BSON_INT32,
    BSON_TIMESTAMP,
    BSON_INT64,
    BSON_DECIMAL128,
    BSON_MAX_KEY = 0x7f,
    BSON_MIN_KEY = 0xff,
} BsonKind;

enum { BSON_PLAIN_BINARY = 0, BSON_OLD_BINARY = 2, BSON_OLD_UUID = 3, BSON_UUID = 4 };

/* A document's size, which counts itself, and its closing zero. */
#define BSON_EMPTY_DOCUMENT 5
#define BSON_LARGEST_DOCUMENT GIB
#define BSON_DATETIME_SCALE 3

typedef struct {
    BsonKind kind;
    u8 subtype; /* of a binary */
    Str name;
    Str value; /* without its size or closing zero, so that of a document is its elements */
} BsonElement;

extern const Format bson_format;

/* Takes a document, and gives a cursor over its elements. Damage fails with INCORRECT_DATA. */
Cursor bson_take_document(Cursor *cursor);
/* False if there are no more. */
bool bson_take_element(Cursor *elements, BsonElement *element);
/* Of a document or array that `outer` gave. */
Cursor bson_elements_of(const Cursor *outer, const BsonElement *element);
/* With an article, for messages. */
const char *bson_kind_name(BsonKind kind);

Fields bson_describe(const BinaryPiece *piece);
Sink *bson_write(Context *context, const Format *format, Fields fields, Output *output);
/* As row_binary_write_single(). */
void bson_write_single(void *state, Buffer *out, const Vector *const *columns, u32 row);

/* An Avro schema, which is JSON, as a tree with ClickHouse types. */
#pragma once

#include "runtime/base/cursor.h"
#include "sql/plan/expr.h"

#define AVRO_MAGIC "Obj\x01"
#define AVRO_SYNC_SIZE 16

typedef enum {
    /* These have the names of avro_kind_names. */
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_RECORD,

    AVRO_UNION,
} AvroKind;

extern const char *const avro_kind_names[AVRO_UNION];

/* A named type is one node, however often it is used. */
typedef struct AvroNode AvroNode;
struct AvroNode {
    AvroKind kind;
    const Type *type; /* as it is read, or as it is given for writing */
    u32 size;         /* a fixed value's bytes, or an enum's symbols */
    u32 child_count;
    const AvroNode **children; /* a map has only its value's */
    const Str *names;          /* a record's fields */
    u8 *alternatives;          /* for each member of a union that is a Variant */
    bool takes_no_bytes;
    u32 depth;
    u64 weight; /* its nodes, if named types were spelled out */
};

static inline Cursor avro_cursor(Str bytes)
{
    return cursor_over(bytes, AVRO_EXCEPTION, "The Avro data");
}

INLINE void avro_expect(bool condition, const char *problem)
{
    Cursor cursor = avro_cursor(STR(""));
    cursor_expect(&cursor, condition, problem);
}

/* The root is a record. `text` must lie in an arena; the result does not point into it. */
const AvroNode *avro_schema_parse(Arena *arena, Arena *scratch, Str text);
/* How Stoa writes these fields, as ClickHouse does. The result is in the region, and its JSON is added to `text`. */
const AvroNode *avro_schema_of(Context *context, Fields fields, Buffer *text);

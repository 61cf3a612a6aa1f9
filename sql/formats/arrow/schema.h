/* An Arrow schema, and its columns as ClickHouse types. */
#pragma once

#include "sql/formats/arrow/flat.h"
#include "sql/plan/expr.h"

#define ARROW_MAGIC "ARROW1"
#define ARROW_UUID "arrow.uuid"
#define ARROW_EXTENSION_KEY "ARROW:extension:name"
/* Times count in seconds, or their thousandths, millionths or billionths. */
#define DIGITS_A_UNIT 3

/* The numbers of the format's Schema.fbs. */
typedef enum {
    ARROW_DICTIONARY, /* ours: the codes, whose one child is the values */
    ARROW_NULL,
    ARROW_INTEGER,
    ARROW_FLOAT,
    ARROW_BINARY,
    ARROW_TEXT,
    ARROW_BOOL,
    ARROW_DECIMAL,
    ARROW_DATE,
    ARROW_TIME,
    ARROW_TIMESTAMP,
    ARROW_INTERVAL,
    ARROW_LIST,
    ARROW_STRUCT,
    ARROW_UNION,
    ARROW_FIXED_BINARY,
    ARROW_FIXED_LIST,
    ARROW_MAP,
    ARROW_DURATION,
    ARROW_LARGE_BINARY,
    ARROW_LARGE_TEXT,
    ARROW_LARGE_LIST,
    ARROW_RUNS,
    ARROW_BINARY_VIEW,
    ARROW_TEXT_VIEW,
    ARROW_LIST_VIEW,
    ARROW_LARGE_LIST_VIEW,
    ARROW_KINDS
} ArrowKind;

/* The field ids of the tables that both directions use. */
enum { MESSAGE_VERSION, MESSAGE_KIND, MESSAGE_HEADER, MESSAGE_BODY_SIZE };
enum { FOOTER_VERSION, FOOTER_SCHEMA, FOOTER_DICTIONARIES, FOOTER_BATCHES };
enum { SCHEMA_BYTE_ORDER, SCHEMA_FIELDS };
enum { FIELD_NAME, FIELD_NULLABLE, FIELD_KIND, FIELD_TYPE, FIELD_DICTIONARY, FIELD_CHILDREN, FIELD_METADATA };
enum { BATCH_ROWS, BATCH_NODES, BATCH_BUFFERS, BATCH_COMPRESSION, BATCH_VIEW_BUFFERS };
enum { DICTIONARY_ID, DICTIONARY_BATCH, DICTIONARY_IS_DELTA };

typedef enum { HOLDS_SCHEMA = 1, HOLDS_DICTIONARY, HOLDS_BATCH } MessageKind;

#define ARROW_VERSION_4 3
#define ARROW_VERSION_5 4
/* It comes before each message's size, except in the oldest streams. */
#define ARROW_CONTINUATION UINT32_MAX
/* In place of a compressed buffer's size. */
#define ARROW_STORED_RAW UINT64_MAX

/* How a file's footer lists a message. */
typedef struct {
    u64 offset;
    u64 header_size; /* in the low half */
    u64 body_size;
} ArrowExtent;

typedef struct ArrowField ArrowField;
struct ArrowField {
    Str name;
    ArrowKind kind;
    u32 width; /* bytes of a value, an offset or a code; a fixed list's elements */
    bool nullable;
    bool is_signed;
    bool is_dense; /* a union */
    bool is_uuid;
    i32 scale; /* of a decimal, or of a time's seconds */
    i32 precision;
    Str zone;
    i64 dictionary_id;
    u32 dictionary; /* counts the schema's fields that have one */
    u8 union_tag;   /* what its parent calls it */
    u32 node;       /* its place among the fields of a batch, which are listed parents first */
    u32 child_count;
    ArrowField *children;
    const Type *type;
};

typedef struct {
    ArrowField *columns;
    u32 count;
    u32 dictionary_count;
} ArrowSchema;

/* The result does not point into the table. Its types are not yet set. */
ArrowSchema arrow_schema_parse(Arena *arena, FlatTable table);
/* Sets the types of a column and all below it. */
const Type *arrow_column_type(Arena *arena, ArrowField *column);

/* How Stoa writes these fields. It is in the region, and its types are theirs. */
ArrowSchema arrow_schema_of(Context *context, Fields fields);
void arrow_schema_write(Buffer *out, size_t link, ArrowSchema schema);

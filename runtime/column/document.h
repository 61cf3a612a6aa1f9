/* The bytes of Dynamic and JSON values. Identical values have identical bytes, and no bytes are NULL or {}.
 *
 * A Dynamic is its type's code, after its size, and then its payload: a String's own bytes, or value_encode() of
 * anything else. A JSON is a document: by ascending path, each path and its Dynamic, both after their sizes. */
#pragma once

#include "runtime/base/cursor.h"
#include "runtime/base/list.h"
#include "runtime/column/vector.h"

/* The first bytes of ClickHouse's binary names for types. These numbers are stored. */
enum {
    CODE_NOTHING = 0x00,
    CODE_UINT64 = 0x04,
    CODE_INT64 = 0x0a,
    CODE_FLOAT32 = 0x0d,
    CODE_FLOAT64 = 0x0e,
    CODE_DATE = 0x0f,
    CODE_DATETIME = 0x11,
    CODE_ZONED_DATETIME = 0x12,
    CODE_DATETIME64 = 0x13,
    CODE_ZONED_DATETIME64 = 0x14,
    CODE_STRING = 0x15,
    CODE_FIXED_STRING = 0x16,
    CODE_ENUM8 = 0x17,
    CODE_ENUM16 = 0x18,
    CODE_DECIMAL32 = 0x19,
    CODE_DECIMAL256 = 0x1c,
    CODE_ARRAY = 0x1e,
    CODE_TUPLE = 0x1f,
    CODE_NAMED_TUPLE = 0x20,
    CODE_INTERVAL = 0x22,
    CODE_NULLABLE = 0x23,
    CODE_LOW_CARDINALITY = 0x26,
    CODE_MAP = 0x27,
    CODE_VARIANT = 0x2a,
    CODE_DYNAMIC = 0x2b,
    CODE_ALIAS = 0x2c,
    CODE_BOOL = 0x2d,
    CODE_JSON = 0x30,
    CODE_TIME64 = 0x34,
    CODE_QBIT = 0x36,
};

/* For vectors, whose types must outlast them. */
extern const Type plain_dynamic_type;

INLINE Cursor document_cursor(Str bytes)
{
    return cursor_over(bytes.size ? bytes : STR(""), CORRUPTED_DATA, "A Dynamic or JSON value");
}

typedef struct {
    Str code; /* empty for NULL */
    Str payload;
} Dynamic;

INLINE Dynamic dynamic_open(Str bytes)
{
    Cursor cursor = document_cursor(bytes);
    Str code = bytes.size ? cursor_sized(&cursor) : bytes;
    return (Dynamic){ code, { (const char *)cursor.at, cursor_left(&cursor) } };
}

typedef struct {
    Str path;
    Str value; /* a Dynamic */
} Entry;

INLINE bool document_next(Cursor *cursor, Entry *entry)
{
    if (!cursor_left(cursor))
        return false;
    entry->path = cursor_sized(cursor);
    entry->value = cursor_sized(cursor);
    return true;
}

INLINE void document_add(Buffer *out, Entry entry)
{
    buffer_add_sized(out, entry.path);
    buffer_add_sized(out, entry.value);
}

/* What is added between these two comes after its size. */
INLINE size_t sized_begin(Buffer *out)
{
    buffer_add_byte(out, 0);
    return out->size;
}

void sized_end(Buffer *out, size_t start);

/* For an arena that serves one value after another: emptying it each time would cost more than the values. */
INLINE void scratch_trim(Arena *scratch)
{
    if (arena_size(scratch) > MIB / 4)
        arena_reset(scratch);
}

/* Empty if there is no such path. */
Str document_find(Str document, Str path);
/* Adds the entries of both. Where they share a path, `document` has it. */
void document_merge(Buffer *out, Str document, Str defaults);
/* For qsort() and bsearch(), of structs that start with a Str. */
int compare_leading_strs(const void *a, const void *b);
/* Points strings, whose sizes are set, at their bytes, which lie end to end. */
void strings_place(Str *strings, u32 count, Buffer *bytes);

/* The strings that equal one key. */
typedef struct {
    Str key;
    u32 count;
    u32 *members; /* ascending */
} StringGroup;

typedef LIST(StringGroup) StringGroups;

/* In the order of their first members. */
StringGroups strings_group(Arena *arena, const Str *strings, u32 count);
/* By their codes. The NULLs are a group with an empty key. */
StringGroups dynamics_group(Arena *arena, const Str *values, u32 count);

/* One path of many documents. */
typedef struct {
    Str path;
    u32 count;
    const u32 *rows; /* ascending; NULL for the first `count` */
    const Str *values;
} PathColumn;

typedef LIST(PathColumn) PathColumns;

/* Adds a column for each path in a flat vector of documents. NULL rows have none. */
void documents_split(Arena *arena, PathColumns *columns, const Vector *flat);
/* The reverse. It sorts the columns, and leaves out their NULLs. */
Str *documents_join(Arena *arena, PathColumns columns, u32 rows);
/* Moves to the front, and counts, those that deserve a place of their own: the typed paths and the commonest others. */
u32 documents_choose(PathColumns columns, const JsonOf *json);
/* The position among json->typed, or -1. */
i64 json_typed_position(const JsonOf *json, Str path);

/* FlatBuffers, in which Arrow writes its schemas and the headers of its batches. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/cursor.h"

/* Fails with INCORRECT_DATA unless `condition` holds. */
INLINE void arrow_expect(bool condition, const char *problem)
{
    cursor_expect(&(Cursor){ .code = INCORRECT_DATA, .what = "The Arrow data" }, condition, problem);
}

/* Every step is checked against `bytes`. A table that is absent has `at` 0, and all its fields are absent. */
typedef struct {
    Str bytes;
    size_t at;
    Str places; /* where each field lies */
} FlatTable;

typedef struct {
    Str bytes;
    const char *items;
    u32 count;
} FlatList;

FlatTable flat_root(Str bytes);
/* Signed, unless it is one byte. */
i64 flat_integer(FlatTable table, u32 field, u32 width, i64 if_absent);
FlatTable flat_table(FlatTable table, u32 field);
Str flat_string(FlatTable table, u32 field);
FlatList flat_list(FlatTable table, u32 field, size_t item_size);
/* Of a list of tables, whose items take four bytes. */
FlatTable flat_item(FlatList list, u32 index);

/* Writing goes from the root down. A *link* is the place of a field or item that will point at something; each of these
 * writes that thing and fills in the link. The buffer starts empty, and its size stays a multiple of 8. */
size_t flat_put_root(Buffer *out);
/* `values` are of fields 0, 1 and so on. Returns the table, for flat_link_of(). Links that stay empty must be absent.
 */
size_t flat_put_table(Buffer *out, size_t link, const i64 *values, u32 count);
void flat_put_string(Buffer *out, size_t link, Str text);
/* Returns the place of the first item. With NULL `items`, they are links. */
size_t flat_put_list(Buffer *out, size_t link, const void *items, u32 count, size_t item_size);

#define FLAT_ABSENT INT64_MIN
#define FLAT_LINK 0
#define FLAT_PUT_TABLE(out, link, ...) \
    flat_put_table(out, link, (const i64[]){ __VA_ARGS__ }, sizeof((const i64[]){ __VA_ARGS__ }) / sizeof(i64))

static inline size_t flat_link_of(size_t table, u32 field)
{
    return table + sizeof(u32) + field * sizeof(i64);
}

/* Zeros, up to a multiple of 8. */
void flat_pad(Buffer *out);

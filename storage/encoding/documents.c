/* Common paths have a strand each. Rare ones share a few strands of smaller documents, so the head stays short. */
#include "runtime/column/document.h"
#include "storage/encoding/checksum.h"
#include "storage/encoding/open_types.h"

#define BUCKETS 16

static u32 bucket_of(Str path)
{
    return checksum_of(path) % BUCKETS;
}

/* The rows that have a value, and their values. */
static void encode_strand(const Encoder *encoder, const Type *type, PathColumn column, u32 rows)
{
    buffer_add_varint(encoder->head, column.count);
    if (column.count && column.count < rows)
        nested_encode(encoder, vector_over(encoder->scratch, type_of(TYPE_UINT32), column.rows, NULL, column.count));
    if (column.count)
        nested_encode(encoder, vector_over(encoder->scratch, type, column.values, NULL, column.count));
}

static void encode_bucket(const Encoder *encoder, PathColumns columns, u32 rows)
{
    Str *documents = documents_join(encoder->scratch, columns, rows);
    u32 *filled = ARENA_ARRAY(encoder->scratch, u32, rows);
    u32 count = 0;
    for (u32 row = 0; row < rows; row++) {
        filled[count] = row;
        documents[count] = documents[row];
        count += documents[row].size > 0;
    }
    encode_strand(encoder, type_of(TYPE_STRING), (PathColumn){ .count = count, filled, documents }, rows);
}

void documents_encode(const Encoder *encoder, const Vector *flat)
{
    PathColumns columns = { 0 };
    documents_split(encoder->scratch, &columns, flat);
    u32 chosen = documents_choose(columns, flat->type->json);
    buffer_add_varint(encoder->head, chosen);
    for (u32 i = 0; i < chosen; i++) {
        buffer_add_sized(encoder->head, columns.items[i].path);
        encode_strand(encoder, &plain_dynamic_type, columns.items[i], flat->rows);
    }
    PathColumns buckets[BUCKETS] = { 0 };
    for (u32 i = chosen; i < columns.count; i++) {
        PathColumns *bucket = &buckets[bucket_of(columns.items[i].path)];
        LIST_ADD(encoder->scratch, bucket, columns.items[i]);
    }
    buffer_add_byte(encoder->head, (char)(chosen < columns.count));
    for (u32 i = 0; chosen < columns.count && i < BUCKETS; i++)
        encode_bucket(encoder, buckets[i], flat->rows);
}

typedef struct {
    Arena *arena;
    Cursor *head;
    const Pages *pages;
    u32 count;
    Rows rows;
} Reading;

typedef struct {
    u32 count;
    Nested rows;
    Nested values;
} Strand;

static Strand open_strand(const Reading *reading)
{
    u64 count = cursor_varint(reading->head);
    cursor_expect(reading->head, count <= reading->count, "a path has too many values");
    Strand strand = { count };
    if (count && count < reading->count)
        strand.rows = nested_open(reading->head, reading->pages);
    if (count)
        strand.values = nested_open(reading->head, reading->pages);
    return strand;
}

/* The values of those wanted rows that have one. `*places` says which they are, or is NULL if they are the first. */
static const Vector *decode_strand(const Reading *reading, Strand strand, const Type *type, const u32 **places)
{
    Arena *arena = reading->arena;
    Rows rows = strand.count ? reading->rows : rows_all(0);
    *places = NULL;
    if (strand.count && strand.count < reading->count) {
        const Vector *stored =
            nested_decode(arena, strand.rows, type_of(TYPE_UINT32), strand.count, rows_all(strand.count));
        const u32 *filled = vector_flatten(arena, stored)->data;
        u32 *own = ARENA_ARRAY(arena, u32, MIN(strand.count, rows.count));
        u32 *found = ARENA_ARRAY(arena, u32, MIN(strand.count, rows.count));
        u32 count = 0;
        for (u32 i = 0, next = 0; i < strand.count && next < rows.count;) {
            u32 row = filled[i], wanted = rows_at(rows, next);
            own[count] = i;
            found[count] = next;
            count += row == wanted;
            i += row <= wanted;
            next += row >= wanted;
        }
        rows = rows_listed(own, count);
        *places = found;
    }
    return rows.count ? nested_decode(arena, strand.values, type, strand.count, rows) : vector_defaults(arena, type, 0);
}

/* The same, with a default in each other row. Repeated values stay a dictionary. */
static const Vector *decode_spread(const Reading *reading, Strand strand, const Type *type)
{
    Arena *arena = reading->arena;
    const u32 *places;
    const Vector *values = decode_strand(reading, strand, type, &places);
    u32 rows = reading->rows.count;
    if (!values->rows || values->rows == rows)
        return values->rows ? values : vector_defaults(arena, type, rows);
    const Vector *entries[] = { vector_defaults(arena, type, 1), values->entries ? values->entries : values };
    u32 *codes = ARENA_ZEROED(arena, u32, rows);
    for (u32 i = 0; i < values->rows; i++) {
        u32 entry = i;
        vector_locate(values, &entry);
        codes[places[i]] = entry + 1;
    }
    return vector_dictionary(arena, vector_concat(arena, type, entries, COUNT_OF(entries)), codes, rows);
}

Str *documents_decode(Arena *arena, Cursor *head, const Pages *pages, u32 count, Rows rows)
{
    Arena *scratch = arena_child(arena);
    Reading reading = { scratch, head, pages, count, rows };
    PathColumns columns = { 0 };
    for (u64 left = cursor_varint(head); left; left--) {
        PathColumn column = { cursor_sized(head) };
        const Vector *values = decode_strand(&reading, open_strand(&reading), &plain_dynamic_type, &column.rows);
        column.count = values->rows;
        column.values = vector_flatten(scratch, values)->data;
        LIST_ADD(scratch, &columns, column);
    }
    for (u32 left = cursor_u8(head) ? BUCKETS : 0; left; left--) {
        const Vector *shared = decode_spread(&reading, open_strand(&reading), type_of(TYPE_STRING));
        documents_split(scratch, &columns, vector_flatten(scratch, shared));
    }
    Str *documents = documents_join(arena, columns, rows.count);
    arena_destroy(scratch);
    return documents;
}

const Vector *documents_decode_path(Arena *arena, Cursor *head, const Pages *pages, u32 count, Rows rows, Str path)
{
    Reading reading = { arena, head, pages, count, rows };
    Strand own = { 0 }, shared = { 0 };
    for (u64 left = cursor_varint(head); left; left--) {
        bool is_wanted = str_equal(cursor_sized(head), path);
        Strand strand = open_strand(&reading);
        own = is_wanted ? strand : own;
    }
    for (u32 i = 0, buckets = cursor_u8(head) ? BUCKETS : 0; i < buckets; i++) {
        Strand strand = open_strand(&reading);
        shared = i == bucket_of(path) ? strand : shared;
    }
    if (own.count || !shared.count)
        return decode_spread(&reading, own, &plain_dynamic_type);
    const Vector *documents = decode_spread(&reading, shared, type_of(TYPE_STRING));
    Vector *values = vector_new(arena, &plain_dynamic_type, rows.count);
    for (u32 row = 0; row < rows.count; row++)
        ((Str *)values->data)[row] = document_find(vector_str(documents, row), path);
    return values;
}

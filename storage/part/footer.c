/* Finds and checks what a part says about itself. */
#include "runtime/base/cursor.h"
#include "storage/encoding/checksum.h"
#include "storage/part/format.h"
#include "storage/part/part.h"

/* Most footers come with the trailer in one read of this size. */
#define TAIL_BYTES (4 * KIB)

void part_read_bytes(Part *part, const IoRead *reads, u32 count)
{
    if (part->remote) {
        part->remote->read(part->remote, reads, count);
        return;
    }
    if (!part->bytes) {
        io_read_batch(part_file(part), reads, count);
        return;
    }
    for (u32 i = 0; i < count; i++)
        memcpy(reads[i].into, part->bytes + reads[i].offset, reads[i].size);
}

static Str read_range(Arena *arena, Part *part, u64 offset, u64 size)
{
    char *bytes = arena_alloc(arena, size);
    part_read_bytes(part, &(IoRead){ bytes, size, offset }, 1);
    return (Str){ bytes, size };
}

Str part_read_blob(Arena *arena, Part *part, const Blob *blob)
{
    if (blob->inline_bytes)
        return (Str){ arena_copy(arena, blob->inline_bytes, blob->size), blob->size };
    Str bytes = read_range(arena, part, blob->offset, blob->size);
    checksum_verify(bytes, blob->checksum);
    return bytes;
}

void part_fail(const Part *part, const PartColumn *column, const Error *error)
{
    const char *title = part->title ? part->title : "";
    const char *joint = part->title ? ", file " : "";
    if (column)
        fail(error->code, "%s (in column %.*s of part %s%s%s)", error->message, STR_ARG(column->name), title, joint,
             part->name);
    fail(error->code, "%s (in part %s%s%s)", error->message, title, joint, part->name);
}

static u64 read_at_most(Cursor *cursor, u64 limit)
{
    u64 value = cursor_varint(cursor);
    cursor_expect(cursor, value <= limit, "a number is too large");
    return value;
}

/* Of items that each take at least a byte. */
static u32 read_count(Cursor *cursor)
{
    return read_at_most(cursor, cursor_left(cursor));
}

static Blob read_blob(const Part *part, Cursor *cursor)
{
    Blob blob = { read_at_most(cursor, part->size) };
    if (blob.size <= LONGEST_INLINE_BLOB) {
        blob.inline_bytes = cursor_take(cursor, blob.size);
    } else {
        blob.offset = read_at_most(cursor, part->size - blob.size);
        blob.checksum = cursor_u64(cursor);
    }
    return blob;
}

static StoredVector read_vector(const Part *part, Cursor *cursor)
{
    StoredVector vector = { read_blob(part, cursor) };
    vector.pages_size = read_at_most(cursor, part->size);
    if (vector.pages_size)
        vector.pages_offset = read_at_most(cursor, part->size - vector.pages_size);
    return vector;
}

const StoredSegment *part_stored_segments(Part *part, StoredColumn *column)
{
    if (column->segments)
        return column->segments;
    Cursor cursor = cursor_over(part_read_blob(part->arena, part, &column->directory), CORRUPTED_DATA, "The directory");
    StoredSegment *segments = ARENA_ARRAY(part->arena, StoredSegment, part->segment_count);
    for (u32 i = 0; i < part->segment_count; i++) {
        u64 kind = read_at_most(&cursor, SEGMENT_ABSENT);
        segments[i] = (StoredSegment){ .has_nulls = kind == SEGMENT_WITH_NULLS, .is_absent = kind == SEGMENT_ABSENT };
        if (segments[i].is_absent)
            continue;
        segments[i].vector = read_vector(part, &cursor);
        segments[i].bounds = cursor_sized(&cursor);
    }
    column->segments = segments;
    return segments;
}

static void read_segments(Part *part, Cursor *footer)
{
    part->first_segment = read_at_most(footer, INT32_MAX);
    part->segment_count = read_count(footer);
    PartSegment *segments = ARENA_ARRAY(part->arena, PartSegment, part->segment_count);
    for (u32 i = 0; i < part->segment_count; i++) {
        u32 rows = read_at_most(footer, BLOCK_ROWS);
        u32 granule_rows = read_at_most(footer, BLOCK_ROWS);
        cursor_expect(footer, rows && granule_rows && part->granule_count < INT32_MAX, "a segment has the wrong size");
        segments[i] =
            (PartSegment){ part->rows, rows, part->granule_count, CEIL_DIV(rows, granule_rows), granule_rows };
        part->rows += rows;
        part->granule_count += segments[i].granule_count;
    }
    cursor_expect(footer, part->rows > 0, "it has no rows");
    part->segments = segments;
}

static void read_columns(Part *part, Cursor *footer)
{
    part->column_count = read_count(footer);
    part->columns = ARENA_ZEROED(part->arena, StoredColumn, part->column_count);
    for (StoredColumn *column = part->columns; column < part->columns + part->column_count; column++) {
        column->id = cursor_varint(footer);
        cursor_expect(footer, column == part->columns || column[-1].id < column->id, "its columns are out of order");
        column->signature = read_at_most(footer, UINT32_MAX);
        column->bytes = read_at_most(footer, part->size);
        column->directory = read_blob(part, footer);
    }
}

static void read_keys(Part *part, Cursor *footer)
{
    part->key_count = read_count(footer);
    StoredKey *keys = ARENA_ZEROED(part->arena, StoredKey, part->key_count);
    for (u32 i = 0; i < part->key_count; i++) {
        keys[i].signature = read_at_most(footer, UINT32_MAX);
        keys[i].vector = read_vector(part, footer);
    }
    part->keys = keys;
}

static Str find_footer(Part *part)
{
    Trailer trailer;
    if (part->size < sizeof trailer)
        fail(CORRUPTED_DATA, "The part is cut short");
    u64 tail_size = MIN(part->size, TAIL_BYTES);
    Str tail = read_range(part->arena, part, part->size - tail_size, tail_size);
    tail.size -= sizeof trailer;
    memcpy(&trailer, tail.data + tail.size, sizeof trailer);
    u64 end = part->size - sizeof trailer;
    if (memcmp(trailer.magic, PART_MAGIC, sizeof trailer.magic) != 0 || trailer.footer_size > end)
        fail(CORRUPTED_DATA, "The part is cut short or its end is damaged");
    if (trailer.version != PART_VERSION)
        fail(NOT_IMPLEMENTED, "The part has format version %u, and this program reads version %u", trailer.version,
             PART_VERSION);
    u64 size = trailer.footer_size;
    Str footer =
        size <= tail.size ? str_slice(tail, tail.size - size, size) : read_range(part->arena, part, end - size, size);
    checksum_verify(footer, trailer.footer_checksum);
    return footer;
}

static void parse_footer(void *context)
{
    Part *part = context;
    if (!part->bytes)
        part->size = part->remote ? part->remote->size : io_size(part_file(part));
    Cursor footer = cursor_over(find_footer(part), CORRUPTED_DATA, "The footer");
    read_segments(part, &footer);
    read_columns(part, &footer);
    read_keys(part, &footer);
    cursor_expect(&footer, cursor_left(&footer) == 0, "bytes are left over");
}

void part_read_footer(Part *part)
{
    Error error;
    if (!guard(parse_footer, part, &error))
        part_fail(part, NULL, &error);
}

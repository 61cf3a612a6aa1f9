#include "storage/part/writer.h"

#include <stdlib.h>

#include "runtime/base/list.h"
#include "runtime/io/io.h"
#include "storage/encoding/checksum.h"
#include "storage/encoding/segment.h"
#include "storage/part/format.h"
#include "storage/part/part.h"

#define LARGEST_GRANULE_BYTES (10 * MIB)
#define SEGMENT_BYTES (64 * MIB)
#define FLUSH_BYTES MIB
#define WRITE_BEHIND_BYTES (8 * MIB)

typedef struct {
    const PartColumn *column;
    Buffer directory;
    u64 bytes;
} ColumnWriter;

struct PartWriter {
    Arena *arena;
    Arena *scratch;
    PartOptions options;
    PartSummary summary;

    IoFile file; /* has no path until the first flush */
    Buffer unwritten;
    u64 written_bytes;
    u64 written_behind_bytes;

    Buffer head;
    Buffer pages;
    ColumnWriter *columns;
    Buffer segments;
    LIST(Block) first_keys;
    Block last_key;
};

PartWriter *part_writer_start(Arena *arena, const PartOptions *options)
{
    PartWriter *writer = ARENA_NEW(arena, PartWriter, arena, arena_child(arena), *options, .unwritten = { arena },
                                   .head = { arena }, .pages = { arena }, .segments = { arena });
    if (options->path)
        writer->options.path = str_copy(arena, str_of(options->path)).data;
    writer->options.granule_rows = options->granule_rows ? MIN(options->granule_rows, BLOCK_ROWS) : GRANULE_ROWS;
    if (!options->granule_bytes || options->granule_bytes > LARGEST_GRANULE_BYTES)
        writer->options.granule_bytes = LARGEST_GRANULE_BYTES;
    writer->columns = ARENA_ARRAY(arena, ColumnWriter, options->column_count);
    for (u32 i = 0; i < options->column_count; i++)
        writer->columns[i] = (ColumnWriter){ &options->columns[i], { arena } };
    return writer;
}

static Str contents(const Buffer *buffer)
{
    return (Str){ buffer->data, buffer->size };
}

static u64 position(const PartWriter *writer)
{
    return writer->written_bytes + writer->unwritten.size;
}

static bool needs_file(const PartWriter *writer, size_t more)
{
    return writer->options.path && position(writer) + more > writer->options.memory_limit_bytes;
}

static void write_out(PartWriter *writer, Str bytes)
{
    if (!writer->file.path)
        writer->file = io_create(writer->arena, writer->options.path);
    if (bytes.size)
        io_write(writer->file, bytes.data, bytes.size, writer->written_bytes);
    writer->written_bytes += bytes.size;
    /* Stops short of the last page, which the next write would dirty again. */
    u64 end = writer->written_bytes / WRITE_BEHIND_BYTES * WRITE_BEHIND_BYTES;
    if (!writer->options.skip_sync && end > writer->written_behind_bytes) {
        io_write_behind(writer->file, writer->written_behind_bytes, end - writer->written_behind_bytes);
        writer->written_behind_bytes = end;
    }
}

static void flush(PartWriter *writer)
{
    write_out(writer, contents(&writer->unwritten));
    writer->unwritten.size = 0;
}

static void append(PartWriter *writer, Str bytes)
{
    bool full = needs_file(writer, bytes.size) && writer->unwritten.size + bytes.size > FLUSH_BYTES;
    if (full)
        flush(writer);
    if (full && bytes.size > FLUSH_BYTES / 2)
        write_out(writer, bytes);
    else
        buffer_add_str(&writer->unwritten, bytes);
}

/* Stores the bytes, and tells `owner` how to find and check them. */
static void add_blob(PartWriter *writer, Buffer *owner, Str bytes)
{
    buffer_add_varint(owner, bytes.size);
    if (bytes.size <= LONGEST_INLINE_BLOB) {
        buffer_add_str(owner, bytes);
        return;
    }
    buffer_add_varint(owner, position(writer));
    buffer_add(owner, &(u64){ checksum_of(bytes) }, sizeof(u64));
    append(writer, bytes);
}

static void add_vector(PartWriter *writer, Buffer *owner, Str head, Str pages)
{
    add_blob(writer, owner, head);
    buffer_add_varint(owner, pages.size);
    if (pages.size)
        buffer_add_varint(owner, position(writer));
    append(writer, pages);
}

/* The bounds follow. */
static void begin_entry(PartWriter *writer, ColumnWriter *column, bool has_nulls, Str head, Str pages)
{
    u64 start = position(writer);
    buffer_add_byte(&column->directory, has_nulls ? SEGMENT_WITH_NULLS : SEGMENT_WITHOUT_NULLS);
    add_vector(writer, &column->directory, head, pages);
    column->bytes += position(writer) - start;
}

static void add_column_segment(PartWriter *writer, ColumnWriter *column, const Vector *vector)
{
    const Type *type = column->column->type;
    if (vector->type->layout != type->layout)
        fail(LOGICAL_ERROR, "Column %.*s was given values of another type", STR_ARG(column->column->name));
    vector = vector_retype(writer->scratch, vector, type);
    SegmentFacts facts = segment_encode(writer->scratch, &writer->head, &writer->pages, vector, column->column->codec);
    begin_entry(writer, column, facts.has_nulls, contents(&writer->head), contents(&writer->pages));
    writer->head.size = 0;
    /* A lone row is its own bounds. */
    if (facts.bounds && vector->rows > 1)
        segment_encode(writer->scratch, &writer->head, &writer->pages, facts.bounds, (Codec){ 0 });
    buffer_add_sized(&column->directory, contents(&writer->head));
    arena_reset(writer->scratch);
}

/* The head is checked. The pages keep the checksums that it has for them. */
static void copy_column_segment(PartWriter *writer, ColumnWriter *column, SegmentPlace from)
{
    if (!from.layer) {
        buffer_add_byte(&column->directory, SEGMENT_ABSENT);
        return;
    }
    if (from.column->signature != layout_signature(column->column->type))
        fail(TYPE_MISMATCH, "Column %.*s was stored with another type", STR_ARG(column->column->name));
    const StoredVector *vector = &from.segment->vector;
    char *pages = arena_alloc(writer->scratch, vector->pages_size);
    if (vector->pages_size)
        part_read_bytes(from.layer, &(IoRead){ pages, vector->pages_size, vector->pages_offset }, 1);
    begin_entry(writer, column, from.segment->has_nulls, part_read_blob(writer->scratch, from.layer, &vector->head),
                (Str){ pages, vector->pages_size });
    buffer_add_sized(&column->directory, from.segment->bounds);
    arena_reset(writer->scratch);
}

static void end_segment(PartWriter *writer, u32 rows, u32 granule_rows)
{
    buffer_add_varint(&writer->segments, rows);
    buffer_add_varint(&writer->segments, granule_rows);
    writer->summary.rows += rows;
    writer->summary.segment_count++;
    writer->summary.granule_count += CEIL_DIV(rows, granule_rows);
}

static void keep_keys(PartWriter *writer, const Block *keys, const u32 *rows, u32 count, Block *kept)
{
    Block chosen = block_gather(writer->scratch, keys, rows, count);
    for (u32 i = 0; i < chosen.count; i++)
        chosen.columns[i] = vector_flatten(writer->scratch, chosen.columns[i]);
    *kept = block_copy(writer->arena, &chosen);
    for (u32 i = 0; i < kept->count; i++)
        kept->columns[i] =
            vector_retype(writer->arena, kept->columns[i], type_copy(writer->arena, keys->columns[i]->type));
}

static void add_segment(PartWriter *writer, const Block *block, const Block *keys, u32 start, u32 rows,
                        u32 granule_rows)
{
    for (u32 i = 0; i < block->count; i++)
        add_column_segment(writer, &writer->columns[i], vector_slice(writer->scratch, block->columns[i], start, rows));
    u32 granules = CEIL_DIV(rows, granule_rows);
    if (keys && keys->count) {
        u32 *first_rows = ARENA_ARRAY(writer->scratch, u32, granules);
        for (u32 i = 0; i < granules; i++)
            first_rows[i] = start + i * granule_rows;
        Block first_keys;
        keep_keys(writer, keys, first_rows, granules, &first_keys);
        LIST_ADD(writer->arena, &writer->first_keys, first_keys);
        if (start + rows == block->rows)
            keep_keys(writer, keys, &(u32){ block->rows - 1 }, 1, &writer->last_key);
    }
    end_segment(writer, rows, granule_rows);
}

void part_writer_copy(PartWriter *writer, Part *from, u32 segment, const Block *keys)
{
    const PartSegment *shape = &from->segments[segment];
    for (ColumnWriter *column = writer->columns; column < writer->columns + writer->options.column_count; column++)
        copy_column_segment(writer, column, part_locate(from, column->column->id, segment));
    if (keys->count) {
        Block marks = block_slice(writer->scratch, keys, shape->first_granule, shape->granule_count + 1);
        Block first_keys;
        keep_keys(writer, &marks, NULL, shape->granule_count, &first_keys);
        LIST_ADD(writer->arena, &writer->first_keys, first_keys);
        keep_keys(writer, &marks, &shape->granule_count, 1, &writer->last_key);
    }
    end_segment(writer, shape->rows, shape->granule_rows);
}

void part_writer_patch(PartWriter *writer, Part *part, const Vector *const *vectors)
{
    u32 segment = writer->options.first_segment + writer->summary.segment_count;
    for (u32 i = 0; i < writer->options.column_count; i++) {
        ColumnWriter *column = &writer->columns[i];
        u64 id = column->column->id;
        /* A segment whose rows are all deleted may still have a type that its column has left. */
        bool takes_over = !vectors && part_is_patched(part, id, segment) &&
                          part_locate(part, id, segment).column->signature == layout_signature(column->column->type);
        if (vectors && vectors[i])
            add_column_segment(writer, column, vectors[i]);
        else
            copy_column_segment(writer, column, takes_over ? part_locate(part, id, segment) : (SegmentPlace){ 0 });
    }
    end_segment(writer, part->segments[segment].rows, part->segments[segment].granule_rows);
}

/* Halves `rows` until that many take at most `limit` bytes. */
static u32 rows_within(u32 rows, u64 row_bytes, u64 limit)
{
    while (rows > 1 && rows * row_bytes > limit)
        rows /= 2;
    return rows;
}

void part_writer_add(PartWriter *writer, const Block *block, const Block *keys)
{
    ENSURE(block->count == writer->options.column_count);
    for (u32 start = 0, rows; start < block->rows; start += rows) {
        Block next = block_slice(writer->scratch, block, start, MIN(BLOCK_ROWS, block->rows - start));
        u64 bytes = block_bytes(&next);
        u64 row_bytes = bytes / next.rows;
        u32 granule_rows = rows_within(writer->options.granule_rows, row_bytes, writer->options.granule_bytes);
        u32 granules = rows_within(BLOCK_ROWS / granule_rows, granule_rows * row_bytes, SEGMENT_BYTES);
        rows = MIN(next.rows, granules * granule_rows);
        add_segment(writer, block, keys, start, rows, granule_rows);
        writer->summary.uncompressed_bytes += bytes * rows / next.rows;
    }
}

static void add_index(PartWriter *writer, Buffer *footer)
{
    u32 count = writer->last_key.count;
    buffer_add_varint(footer, count);
    if (count == 0)
        return;
    LIST_ADD(writer->arena, &writer->first_keys, writer->last_key);
    Block keys = block_concat(writer->scratch, writer->first_keys.items, writer->first_keys.count);
    for (u32 i = 0; i < count; i++) {
        buffer_add_varint(footer, layout_signature(keys.columns[i]->type));
        segment_encode(writer->scratch, &writer->head, &writer->pages, keys.columns[i], (Codec){ 0 });
        add_vector(writer, footer, contents(&writer->head), contents(&writer->pages));
    }
}

static int by_id(const void *a, const void *b)
{
    u64 left = ((const ColumnWriter *)a)->column->id;
    u64 right = ((const ColumnWriter *)b)->column->id;
    return (left > right) - (left < right);
}

static void add_columns(PartWriter *writer, Buffer *footer)
{
    u32 count = writer->options.column_count;
    qsort(writer->columns, count, sizeof *writer->columns, by_id);
    buffer_add_varint(footer, count);
    for (const ColumnWriter *column = writer->columns; column < writer->columns + count; column++) {
        ENSURE(column == writer->columns || by_id(column - 1, column));
        buffer_add_varint(footer, column->column->id);
        buffer_add_varint(footer, layout_signature(column->column->type));
        buffer_add_varint(footer, column->bytes);
        add_blob(writer, footer, contents(&column->directory));
    }
}

PartSummary part_writer_finish(PartWriter *writer)
{
    ENSURE(writer->summary.rows > 0);
    Buffer footer = { writer->scratch };
    buffer_add_varint(&footer, writer->options.first_segment);
    buffer_add_varint(&footer, writer->summary.segment_count);
    buffer_add_str(&footer, contents(&writer->segments));
    add_columns(writer, &footer);
    add_index(writer, &footer);
    if (footer.size > UINT32_MAX)
        fail(TOO_MANY_BYTES, "A part's footer cannot take %zu bytes", footer.size);
    Trailer trailer = { checksum_of(contents(&footer)), footer.size, PART_MAGIC, PART_VERSION };
    buffer_add(&footer, &trailer, sizeof trailer);
    append(writer, contents(&footer));

    writer->summary.size_bytes = position(writer);
    if (needs_file(writer, 0)) {
        flush(writer);
        if (!writer->options.skip_sync)
            io_sync(writer->file);
    } else {
        writer->summary.bytes = contents(&writer->unwritten);
    }
    arena_reset(writer->scratch);
    return writer->summary;
}

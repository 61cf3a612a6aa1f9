#include "sql/engines/merge_tree/segment.h"

#include "sql/engines/merge_tree/virtual.h"
#include "sql/functions/open/open.h"

/* Each row's offset in its part, plus `base`. */
static const Vector *number_rows(Arena *arena, StoredRows rows, u64 base)
{
    Vector *numbers = vector_new(arena, type_of(TYPE_UINT64), rows.count);
    u64 first = base + part_segments(rows.part)[rows.segment].first_row;
    for (u32 i = 0; i < rows.count; i++)
        ((u64 *)numbers->data)[i] = first + (rows.rows ? rows.rows[i] : i);
    return numbers;
}

static u64 first_row_number(const SegmentReader *reader)
{
    return (u64)(reader->record - reader->table->stored.parts.items) << PART_ROW_BITS;
}

static const Vector *read_virtual(const SegmentReader *reader, Arena *arena, u32 position, StoredRows rows)
{
    const Table *table = reader->table;
    const Field *field = &reader->relation->fields.items[position];
    if (position - table->fields.count != VIRTUAL_PART_OFFSET)
        return vector_repeat(arena, virtual_values(arena, table, field, reader->record, 1), 0, rows.count);
    return number_rows(arena, rows, 0);
}

static const Vector *lengths_of(Arena *arena, const Vector *strings)
{
    const Type *type = type_with_flags(arena, type_of(TYPE_UINT64), strings->type->nullable, false);
    u64 *lengths = ARENA_ARRAY(arena, u64, strings->rows);
    for (u32 row = 0; row < strings->rows; row++)
        lengths[row] = vector_str(strings, row).size;
    return vector_over(arena, type, lengths, vector_nulls(arena, strings), strings->rows);
}

/* False for a virtual column, or one that is newer than the part. */
static bool find_stored(const SegmentReader *reader, u32 position, PartColumn *column)
{
    const Table *table = reader->table;
    if (position >= table->fields.count)
        return false;
    *column = stored_column(table, position);
    return part_has_segment(reader->rows.part, column->id, reader->rows.segment);
}

static const Vector *read_column(const SegmentReader *reader, Arena *arena, u32 index, const u32 *rows, u32 count)
{
    const Table *table = reader->table;
    ScanColumn wanted = reader->columns[index];
    StoredRows read = stored_choose(arena, reader->rows, rows, count);
    if (wanted.row_numbers)
        return number_rows(arena, read, first_row_number(reader));
    PartColumn column;
    if (find_stored(reader, wanted.position, &column)) {
        if (reader->ahead && !wanted.path.data)
            part_read_ahead(read.part, &column, reader->ahead, wanted.lengths_only);
        if (wanted.lengths_only)
            return part_read_lengths(arena, read.part, &column, read.segment, read.rows, read.count);
        if (wanted.path.data)
            return part_read_path(arena, read.part, &column, read.segment, read.rows, read.count, wanted.path);
    }
    const Vector *values = wanted.position < table->fields.count ? stored_read(arena, table, wanted.position, read)
                                                                 : read_virtual(reader, arena, wanted.position, read);
    if (wanted.path.data)
        return json_path_values(arena, values, wanted.path);
    return wanted.lengths_only ? lengths_of(arena, values) : values;
}

static const Vector *fetch(void *state, Arena *arena, u32 index, const u32 *rows, u32 count)
{
    SegmentReader *reader = state;
    size_t before = arena_size(arena);
    const Vector *values = read_column(reader, arena, index, rows, count);
    bool is_text = values->form == VECTOR_FLAT && type_is_string(values->type);
    if (!layout_is_fixed(values->type->layout))
        *(is_text ? &reader->text_bytes : &reader->other_bytes) += arena_size(arena) - before;
    return values;
}

static const Vector *bounds(void *state, Arena *arena, u32 index, bool *has_nulls)
{
    const SegmentReader *reader = state;
    ScanColumn wanted = reader->columns[index];
    PartColumn column;
    *has_nulls = !wanted.row_numbers;
    if (wanted.row_numbers) {
        StoredRows ends = reader->rows;
        ends.rows = (u32[]){ 0, part_segments(ends.part)[ends.segment].rows - 1 };
        ends.count = 2;
        return number_rows(arena, ends, first_row_number(reader));
    }
    if (wanted.lengths_only || wanted.path.data || !find_stored(reader, wanted.position, &column))
        return NULL;
    return part_bounds(arena, reader->rows.part, &column, reader->rows.segment, has_nulls);
}

LazyBlock segment_block(SegmentReader *reader)
{
    return (LazyBlock){ reader, reader->rows.count, fetch, bounds };
}

/* The last that starts at or before a row, or else a granule. */
static u32 find_segment(const Part *part, u64 place, bool is_row)
{
    const PartSegment *segments = part_segments(part);
    u32 found = 0;
    for (u32 end = part_segment_count(part); end - found > 1;) {
        u32 middle = found + (end - found) / 2;
        u64 start = is_row ? segments[middle].first_row : segments[middle].first_granule;
        if (start <= place)
            found = middle;
        else
            end = middle;
    }
    return found;
}

u32 segment_of_row(const Part *part, u64 row)
{
    return find_segment(part, row, true);
}

u32 segment_of_granule(const Part *part, u32 granule)
{
    return find_segment(part, granule, false);
}

Span segment_span(const PartSegment *segment, u32 first_granule, u32 end_granule)
{
    u32 start = (MAX(first_granule, segment->first_granule) - segment->first_granule) * segment->granule_rows;
    u32 end = MIN((u64)(end_granule - segment->first_granule) * segment->granule_rows, segment->rows);
    return (Span){ start, end - start };
}

StoredRows segment_rows_in(Arena *arena, Part *part, u32 segment, const Span *spans, u32 span_count)
{
    StoredRows kept = stored_segment(part, segment);
    if (span_count == 0 || spans->size == kept.count)
        return kept;
    u32 *rows = ARENA_ARRAY(arena, u32, kept.count);
    u32 count = 0;
    for (const Span *span = spans; span < spans + span_count; span++)
        for (u32 row = span->start, end = row + span->size; row < end; row++)
            rows[count++] = row;
    return (StoredRows){ part, segment, rows, count };
}

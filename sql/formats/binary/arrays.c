/* Arrays and Maps. Native has where each one ends, then all the elements; RowBinary has a count before each. */
#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/partial.h"

/* Empty tuples take no bytes in RowBinary, so nothing else would bound the work that a few bytes ask for. */
#define MOST_EMPTY_ELEMENTS 4096

static const Vector *elements_in_order(Arena *arena, const Vector *arrays, u32 total)
{
    const Span *spans = arrays->data;
    u32 *positions = ARENA_ARRAY(arena, u32, total);
    for (u32 row = 0, next = 0; row < arrays->rows; row++) {
        for (u32 i = 0; i < spans[row].size; i++)
            positions[next++] = spans[row].start + i;
    }
    return vector_gather(arena, arrays->children[0], positions, total);
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    const Vector *flat = vector_flatten(scratch, vector);
    const Span *spans = flat->data;
    char *ends = buffer_reserve(out, flat->rows * sizeof(u64));
    u64 total = 0;
    bool lie_in_order = true;
    for (size_t row = 0; row < flat->rows; row++) {
        lie_in_order &= spans[row].start == spans[0].start + total;
        total += spans[row].size;
        store_u64(ends + row * sizeof(u64), total);
    }
    out->size += flat->rows * sizeof(u64);
    if (!coding_checked_count(total))
        return;
    coding_write(coding->children, scratch, out,
                 lie_in_order ? vector_slice(scratch, flat->children[0], spans[0].start, total)
                              : elements_in_order(scratch, flat, total));
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const char *ends = cursor_take(cursor, rows * sizeof(u64));
    Vector *arrays = vector_new(arena, coding->type, rows);
    Span *spans = arrays->data;
    u64 start = 0;
    bool ascend = true;
    for (size_t row = 0; row < rows; row++) {
        u64 end = load_u64(ends + row * sizeof(u64));
        ascend &= end >= start;
        spans[row] = (Span){ start, end - start };
        start = end;
    }
    if (!ascend)
        fail(INCORRECT_DATA, "%s is damaged: an array ends before it starts", cursor->what);
    arrays->children[0] = coding_read(coding->children, arena, cursor, start);
    return arrays;
}

static bool scan_last_end(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    u64 total;
    if (!partial_u64(cursor, &total))
        return false;
    scanner_push_values(scanner, step->coding->children, total);
    return true;
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    scanner_push(scanner, (ScanStep){ scan_last_end, step->coding });
    scanner_push_bytes(scanner, (step->count - 1) * sizeof(u64));
    return true;
}

static bool holds_bare_numbers(const Coding *coding)
{
    return coding->children->layout == &number_layout && !coding->children->type->nullable;
}

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    Span span = vector_span(vector, row);
    const Vector *elements = vector->children[0];
    buffer_add_varint(out, span.size);
    if (span.size && holds_bare_numbers(coding) && elements->form == VECTOR_FLAT) {
        size_t size = (size_t)span.size * coding->children->width;
        numbers_to_bytes(coding->children, buffer_reserve(out, size), vector_value(elements, span.start), span.size);
        out->size += size;
        return;
    }
    for (u32 i = 0; i < span.size; i++)
        coding_write_row(coding->children, out, elements, span.start + i);
}

static void check_count(const Cursor *cursor, u64 count, u64 most)
{
    if (count > most)
        fail(TOO_LARGE_ARRAY_SIZE, "%s has an array of %lu elements, and the most is %lu", cursor->what, count, most);
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    u64 count;
    if (!partial_varint(cursor, &count))
        return false;
    check_count(cursor, count, MIN(limits->array_elements, INT32_MAX));
    if (holds_bare_numbers(coding))
        return partial_skip(cursor, count * coding->children->width);
    const u8 *start = cursor->at;
    for (u64 i = 0; i < count; i++) {
        if (!coding_skip_row(coding->children, cursor, limits))
            return false;
        if (cursor->at == start)
            check_count(cursor, count, MOST_EMPTY_ELEMENTS);
    }
    return true;
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    u64 count = cursor_varint(cursor);
    Builder *elements = builder->children;
    if (holds_bare_numbers(coding)) {
        while (elements->capacity - elements->rows < count)
            builder_grow(elements);
        numbers_from_bytes(coding->children, elements->data + (size_t)elements->rows * elements->type->width,
                           cursor_take(cursor, count * coding->children->width), NULL, count);
        elements->rows += count;
    } else {
        for (u64 i = 0; i < count; i++)
            coding_read_row(coding->children, elements, cursor);
    }
    builder_end_array(builder);
}

const BinaryLayout array_layout = { .write = write_column, read_column, scan_column, write_row, skip_row, read_row };

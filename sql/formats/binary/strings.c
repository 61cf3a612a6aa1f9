/* A FixedString is its bytes. A String, or an aggregate function's state, has its size before them. */
#include "runtime/column/selection.h"
#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/partial.h"

#define LONGEST_NATIVE_STRING GIB

static void write_fixed(Buffer *out, const Str *strings, const u8 *nulls, size_t rows, size_t width)
{
    char *to = buffer_reserve(out, rows * width + COPY_SLACK);
    for (size_t i = 0; i < rows; i++) {
        if (nulls && nulls[i])
            memset(to + i * width, 0, width);
        else
            copy_padded(to + i * width, strings[i].data, width);
    }
    out->size += rows * width;
}

#define PREFETCH_ROWS 24

KERNEL void write_sized(Buffer *out, const Str *strings, const u8 *nulls, size_t rows)
{
    size_t total = 0;
    for (size_t i = 0; i < rows; i++)
        total += strings[i].size;
    /* A size takes one byte, and at most one more for each 128 bytes of its string. */
    char *to = buffer_reserve(out, total + rows + total / 128 + COPY_SLACK);
    for (size_t i = 0; i < rows; i++) {
        /* After a GROUP BY, a sort or a join they lie far apart. */
        Str later = strings[MIN(i + PREFETCH_ROWS, rows - 1)];
        __builtin_prefetch(later.data);
        __builtin_prefetch(later.data + later.size);
        Str string = strings[i];
        if (nulls && nulls[i])
            string.size = 0;
        to = put_varint(to, string.size);
        copy_padded(to, string.data, string.size);
        to += string.size;
    }
    out->size = to - out->data;
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    const Vector *flat = vector_flatten(scratch, vector);
    const u8 *nulls = coding->type->nullable ? flat->nulls : NULL;
    nulls_write(coding, out, flat);
    if (coding->width)
        write_fixed(out, flat->data, nulls, flat->rows, coding->width);
    else
        write_sized(out, flat->data, nulls, flat->rows);
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const u8 *nulls = nulls_read(coding, arena, cursor, rows);
    Str *strings = ARENA_ARRAY(arena, Str, rows);
    Cursor rest = *cursor;
    size_t width = coding->width;
    for (size_t i = 0; i < rows; i++) {
        if (width)
            strings[i] = (Str){ cursor_take(&rest, width), width };
        else
            cursor_expect(&rest, partial_sized(&rest, LONGEST_NATIVE_STRING, &strings[i]), "it ends too early");
    }
    *cursor = rest;
    return vector_over(arena, coding->type, strings, nulls, rows);
}

static bool scan_sized(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    Cursor rest = *cursor;
    u64 left = step->count;
    u64 size = 0;
    bool is_inside_string = false;
    for (; left && !is_inside_string && partial_size(&rest, LONGEST_NATIVE_STRING, &size); left--)
        is_inside_string = !partial_skip(&rest, size);
    *cursor = rest;
    step->count = left;
    if (!is_inside_string)
        return !left;
    scanner_push(scanner, *step);
    scanner_push_bytes(scanner, size);
    return true;
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    const Coding *coding = step->coding;
    if (!coding->width)
        scanner_push(scanner, (ScanStep){ scan_sized, coding, step->count });
    scanner_push_bytes(scanner, step->count * (coding->type->nullable + coding->width));
    return true;
}

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    if (coding->width)
        buffer_add_str(out, vector_str(vector, row));
    else
        buffer_add_sized(out, vector_str(vector, row));
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    Str unused;
    return coding->width ? partial_skip(cursor, coding->width) : partial_sized(cursor, limits->string_bytes, &unused);
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    size_t width = coding->width;
    builder_add_view(builder, width ? (Str){ cursor_take(cursor, width), width } : cursor_sized(cursor));
}

const BinaryLayout string_layout = { .write = write_column, read_column, scan_column, write_row, skip_row, read_row };

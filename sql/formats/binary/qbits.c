/* QBit. Native has a column for each plane of bits; RowBinary has an array. */
#include "runtime/column/bit_planes.h"
#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/partial.h"

static size_t column_bytes(const Type *type, u64 rows)
{
    coding_checked_count((u64)coding_checked_count(rows) * type->length);
    return rows * bit_plane_count(type) * bit_plane_bytes(type);
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    size_t size = column_bytes(coding->type, vector->rows);
    bit_planes_write(scratch, (u8 *)buffer_reserve(out, size), coding->type, vector, 0, bit_plane_count(coding->type));
    out->size += size;
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    return bit_planes_read(arena, coding->type, cursor_take(cursor, column_bytes(coding->type, rows)), rows);
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    scanner_push_bytes(scanner, column_bytes(step->coding->type, step->count));
    return true;
}

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    array_layout.write_row(coding, out, vector, row);
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    Cursor ahead = *cursor;
    u64 count;
    if (partial_varint(&ahead, &count) && count != coding->type->length)
        fail(SERIALIZATION_ERROR, "%s has %lu elements for a QBit of %u", cursor->what, count, coding->type->length);
    return array_layout.skip_row(coding, cursor, limits);
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    array_layout.read_row(coding, builder, cursor);
}

const BinaryLayout qbit_layout = { .write = write_column, read_column, scan_column, write_row, skip_row, read_row };

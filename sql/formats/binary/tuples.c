/* A tuple is its fields, one after another. In Native, one without fields takes a byte. */
#include "sql/formats/binary/coding.h"

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    const Vector *flat = vector_flatten(scratch, vector);
    nulls_write(coding, out, flat);
    for (u32 i = 0; i < coding->child_count; i++)
        coding_write(&coding->children[i], scratch, out, vector_slice(scratch, flat->children[i], 0, flat->rows));
    if (coding->child_count)
        return;
    memset(buffer_reserve(out, flat->rows), '0', flat->rows);
    out->size += flat->rows;
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    Vector *tuples = vector_new(arena, coding->type, rows);
    tuples->nulls = (u8 *)nulls_read(coding, arena, cursor, rows);
    for (u32 i = 0; i < coding->child_count; i++)
        tuples->children[i] = coding_read(&coding->children[i], arena, cursor, rows);
    if (!coding->child_count)
        cursor_take(cursor, rows);
    return tuples;
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    const Coding *coding = step->coding;
    for (u32 i = coding->child_count; i-- > 0;)
        scanner_push_values(scanner, &coding->children[i], step->count);
    if (!coding->child_count)
        scanner_push_bytes(scanner, step->count);
    if (coding->type->nullable)
        scanner_push_bytes(scanner, step->count);
    return true;
}

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    for (u32 i = 0; i < coding->child_count; i++)
        coding_write_row(&coding->children[i], out, vector->children[i], row);
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    for (u32 i = 0; i < coding->child_count; i++) {
        if (!coding_skip_row(&coding->children[i], cursor, limits))
            return false;
    }
    return true;
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    builder_add(builder);
    for (u32 i = 0; i < coding->child_count; i++)
        coding_read_row(&coding->children[i], &builder->children[i], cursor);
}

const BinaryLayout tuple_layout = { .write = write_column, read_column, scan_column, write_row, skip_row, read_row };

/* A Variant is a byte that numbers its type from 0, or 255 for NULL, and then the value. Native has all those bytes,
 * then each type's values. */
#include "sql/formats/binary/coding.h"
#include "sql/formats/container/values.h"

/* The child that the byte stands for, or 0 for NULL. */
INLINE u8 child_of(const Coding *coding, u8 byte)
{
    u8 child = byte + 1;
    if (UNLIKELY(child >= coding->child_count))
        fail(INCORRECT_DATA, "The data chooses type %u of a Variant that has %u", byte, coding->child_count - 1);
    return child;
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    const Vector *flat = vector_flatten(scratch, vector);
    const u8 *tags = vector_flatten(scratch, flat->children[0])->data;
    u32 rows = flat->rows;
    char *to = buffer_reserve(out, rows);
    for (u32 row = 0; row < rows; row++)
        to[row] = (char)(tags[row] - 1);
    out->size += rows;
    for (u32 child = 1; child < coding->child_count; child++) {
        u32 *chosen = ARENA_ARRAY(scratch, u32, rows);
        u32 count = 0;
        for (u32 row = 0; row < rows; row++) {
            chosen[count] = row;
            count += tags[row] == child;
        }
        coding_write(&coding->children[child], scratch, out,
                     vector_gather(scratch, flat->children[child], chosen, count));
    }
}

/* The child's values in the rows that chose it, and defaults between them. */
static const Vector *read_child(const Coding *coding, Arena *arena, Cursor *cursor, const u8 *tags, u8 child, u32 rows)
{
    u32 count = 0;
    for (u32 row = 0; row < rows; row++)
        count += tags[row] == child;
    if (!count)
        return vector_defaults(arena, coding->type, rows);
    const Vector *values = coding_read(coding, arena, cursor, count);
    if (count == rows)
        return values;
    u32 *codes = ARENA_ARRAY(arena, u32, rows);
    for (u32 row = 0, next = 0; row < rows; row++)
        codes[row] = tags[row] == child ? next++ : count;
    const Vector *entries[] = { values, vector_defaults(arena, coding->type, 1) };
    return vector_dictionary(arena, vector_concat(arena, coding->type, entries, COUNT_OF(entries)), codes, rows);
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const u8 *bytes = cursor_take(cursor, rows);
    u8 *tags = arena_alloc(arena, rows);
    for (u32 row = 0; row < rows; row++)
        tags[row] = child_of(coding, bytes[row]);
    Vector *variants = vector_new(arena, coding->type, rows);
    variants->children[0] = vector_over(arena, coding->children[0].type, tags, NULL, rows);
    for (u32 child = 1; child < coding->child_count; child++)
        variants->children[child] = read_child(&coding->children[child], arena, cursor, tags, child, rows);
    return variants;
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    const Coding *coding = step->coding;
    if (!step->tally)
        step->tally = ARENA_ZEROED(scanner_arena(scanner), u64, coding->child_count);
    for (; step->count && cursor_left(cursor); step->count--)
        step->tally[child_of(coding, cursor_u8(cursor))]++;
    if (step->count)
        return false;
    for (u32 child = coding->child_count - 1; child > 0; child--)
        scanner_push_values(scanner, &coding->children[child], step->tally[child]);
    return true;
}

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    u8 child = *(const u8 *)vector_value(vector->children[0], row);
    buffer_add_byte(out, (char)(child - 1));
    if (child)
        coding_write_row(&coding->children[child], out, vector->children[child], row);
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    if (!cursor_left(cursor))
        return false;
    u8 child = child_of(coding, cursor_u8(cursor));
    return !child || coding_skip_row(&coding->children[child], cursor, limits);
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    u8 chosen = child_of(coding, cursor_u8(cursor));
    Builder *values = variant_add_row(builder, chosen);
    if (chosen)
        coding_read_row(&coding->children[chosen], values, cursor);
}

/* The prefix says that each row has its own byte. */
const BinaryLayout variant_layout = { true, 0, write_column, read_column, scan_column, write_row, skip_row, read_row };

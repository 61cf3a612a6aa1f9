/* Native's flattened Dynamic: a byte a row that numbers a listed type, or is their count for NULL, and then each
 * type's values. The coding has a child for each type. */
#include "sql/formats/binary/open_types.h"

static u32 position_of(const Coding *coding, const Type *type)
{
    u32 position = 0;
    while (!type_equal(coding->children[position].type, type))
        position++;
    return position;
}

void flat_dynamics_write(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    Alternatives alternatives = dynamics_split(scratch, vector);
    const Vector **values = ARENA_ZEROED(scratch, const Vector *, coding->child_count);
    char *numbers = memset(buffer_reserve(out, vector->rows), (int)coding->child_count, vector->rows);
    FOR_EACH (own, alternatives) {
        u32 position = position_of(coding, own->values->type);
        values[position] = own->values;
        for (u32 i = 0; i < own->rows.count; i++)
            numbers[own->rows.rows[i]] = (char)position;
    }
    out->size += vector->rows;
    for (u32 i = 0; i < coding->child_count; i++) {
        if (values[i])
            coding_write(&coding->children[i], scratch, out, values[i]);
    }
}

static void tally_numbers(const Coding *coding, u64 *tally, const u8 *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] > coding->child_count)
            fail(INCORRECT_DATA, "The data chooses type %u of a Dynamic that has %u", numbers[i], coding->child_count);
        tally[numbers[i]]++;
    }
}

const Vector *flat_dynamics_read(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const u8 *numbers = cursor_take(cursor, rows);
    u64 *tally = ARENA_ZEROED(arena, u64, coding->child_count + 1);
    tally_numbers(coding, tally, numbers, rows);
    const Str **next = ARENA_ARRAY(arena, const Str *, coding->child_count);
    for (u32 i = 0; i < coding->child_count; i++) {
        const Coding *child = &coding->children[i];
        next[i] = dynamics_of(arena, child->type, coding_read(child, arena, cursor, tally[i]));
    }
    Vector *out = vector_new(arena, coding->type, rows);
    Str null = { (const char *)out->data, 0 };
    for (u32 row = 0; row < rows; row++)
        ((Str *)out->data)[row] = numbers[row] < coding->child_count ? *next[numbers[row]]++ : null;
    return out;
}

bool flat_dynamics_scan(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    const Coding *coding = step->coding;
    if (!step->tally)
        step->tally = ARENA_ZEROED(scanner_arena(scanner), u64, coding->child_count + 1);
    size_t count = MIN(step->count, cursor_left(cursor));
    tally_numbers(coding, step->tally, cursor_take(cursor, count), count);
    step->count -= count;
    for (u32 i = coding->child_count; !step->count && i--;)
        scanner_push_values(scanner, &coding->children[i], step->tally[i]);
    return !step->count;
}

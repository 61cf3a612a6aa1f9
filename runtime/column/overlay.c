#include "runtime/column/overlay.h"

#include "runtime/column/selection.h"

static const Vector *entries_of(const Vector *vector)
{
    return vector->form == VECTOR_FLAT ? vector : vector->entries;
}

/* Where each row is among entries that start at `first`. */
static void write_codes(u32 *codes, const Vector *vector, u32 first)
{
    u32 step = vector->form == VECTOR_FLAT;
    if (vector->form == VECTOR_DICTIONARY)
        for (u32 row = 0; row < vector->rows; row++)
            codes[row] = first + vector->codes[row];
    else
        for (u32 row = 0; row < vector->rows; row++)
            codes[row] = first + row * step;
}

const Vector *vector_chain(Arena *arena, const Type *type, const Vector *const *vectors, u32 count)
{
    if (count == 1)
        return vectors[0];
    const Vector **entries = ARENA_ARRAY(arena, const Vector *, count);
    u64 entry_count = 0;
    u32 rows = 0;
    for (u32 i = 0; i < count; i++) {
        entries[i] = entries_of(vectors[i]);
        entry_count += entries[i]->rows;
        rows += vectors[i]->rows;
    }
    if (type->layout != LAYOUT_STRING || entry_count >= rows)
        return vector_concat(arena, type, vectors, count);
    u32 *codes = ARENA_ARRAY(arena, u32, rows);
    for (u32 i = 0, row = 0, first = 0; i < count; row += vectors[i]->rows, first += entries[i++]->rows)
        write_codes(codes + row, vectors[i], first);
    return vector_dictionary(arena, vector_concat(arena, type, entries, count), codes, rows);
}

const Vector *vector_overlay(Arena *arena, const Vector *base, const u32 *rows, const Vector *values)
{
    const Type *type = base->type;
    if (values->rows == base->rows)
        return values;
    if (layout_is_fixed(type->layout) && !type->nullable) {
        void *data = arena_copy(arena, vector_flatten(arena, base)->data, (size_t)base->rows * type->width);
        scatter_values(data, vector_flatten(arena, values)->data, type->width, rows, values->rows);
        return vector_over(arena, type, data, NULL, base->rows);
    }
    const Vector *entries[] = { entries_of(base), entries_of(values) };
    u32 *codes = ARENA_ARRAY(arena, u32, base->rows);
    u32 *new_codes = ARENA_ARRAY(arena, u32, values->rows);
    write_codes(codes, base, 0);
    write_codes(new_codes, values, entries[0]->rows);
    scatter_values(codes, new_codes, sizeof(u32), rows, values->rows);
    return vector_dictionary(arena, vector_concat(arena, type, entries, 2), codes, base->rows);
}

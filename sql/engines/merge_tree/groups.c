#include "sql/engines/merge_tree/groups.h"

#include "runtime/column/compare.h"
#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"
#include "sql/engines/merge_tree/sorted_rows.h"

/* Marks each row that differs from the one before. */
static void mark_changes(Arena *arena, u8 *restrict changes, const Vector *sorted)
{
    const Type *type = sorted->type;
    u32 rows = sorted->rows;
    bool has_nulls = vector_nulls(arena, sorted);
    if (layout_is_native_integer(type->layout) && !has_nulls) {
        const i64 *values = vector_integers(arena, sorted);
        for (u32 row = 1; row < rows; row++)
            changes[row] |= values[row] != values[row - 1];
    } else if (type->layout == LAYOUT_STRING && !has_nulls) {
        const Str *values = vector_flatten(arena, sorted)->data;
        for (u32 row = 1; row < rows; row++)
            changes[row] = changes[row] || !strings_equal(values[row], values[row - 1]);
    } else {
        for (u32 row = 1; row < rows; row++)
            changes[row] = changes[row] || value_compare(sorted, row, sorted, row - 1, false) != 0;
    }
}

Groups find_groups(Arena *arena, const Block *keys, const u32 *order)
{
    u32 rows = keys->rows;
    u8 *changes = ARENA_ZEROED(arena, u8, rows + 1);
    changes[0] = changes[rows] = true;
    Arena *scratch = arena_child(arena);
    for (u32 i = 0; i < keys->count; i++) {
        mark_changes(scratch, changes,
                     order ? vector_gather(scratch, keys->columns[i], order, rows) : keys->columns[i]);
        arena_reset(scratch);
    }
    arena_destroy(scratch);
    if (!order) {
        u32 *in_place = ARENA_ARRAY(arena, u32, rows);
        for (u32 row = 0; row < rows; row++)
            in_place[row] = row;
        order = in_place;
    }
    u32 *starts = ARENA_ARRAY(arena, u32, rows + 1 + SELECTION_SLACK);
    return (Groups){ order, starts, select_nonzero(starts, changes, rows + 1) - 1 };
}

static bool holds_floats(const Type *type)
{
    bool holds = type_is_float(type);
    for (u32 i = 0; i < type->child_count; i++)
        holds = holds || holds_floats(type->children[i]);
    return holds;
}

Groups find_identical_rows(Arena *arena, const Block *keys)
{
    Block exact = block_new(arena, keys->count, keys->rows);
    for (u32 i = 0; i < keys->count; i++) {
        const Vector *key = exact.columns[i] = keys->columns[i];
        if (holds_floats(key->type))
            exact.columns[i] =
                vector_over(arena, type_of(TYPE_STRING), values_encode(arena, key->type, key), NULL, key->rows);
    }
    return find_groups(arena, &exact, sort_by_all_columns(arena, &exact));
}

u32 *group_firsts(Arena *arena, const Groups *groups)
{
    u32 *firsts = ARENA_ARRAY(arena, u32, groups->count);
    gather_values(firsts, groups->order, sizeof(u32), groups->starts, groups->count);
    return firsts;
}

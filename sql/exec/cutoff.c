#include "sql/exec/cutoff.h"

#include "runtime/column/compare.h"
#include "runtime/column/selection.h"

#define TEMPLATE "sql/exec/cutoff.inc"
#include "runtime/column/each_number.h"

KERNEL void order_nulls(i8 *restrict order, const u8 *nulls, size_t rows, i8 missing)
{
    for (size_t i = 0; i < rows; i++)
        order[i] = nulls[i] ? missing : order[i];
}

KERNEL void mark_below(u8 *restrict mask, const i8 *order, size_t rows, i8 limit)
{
    for (size_t i = 0; i < rows; i++)
        mask[i] = order[i] < limit;
}

KERNEL void break_ties(i8 *restrict order, const i8 *next, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        order[i] = order[i] ? order[i] : next[i];
}

static void order_strings(i8 *order, const Str *values, u32 rows, Str limit, i8 direction)
{
    for (u32 i = 0; i < rows; i++) {
        int sign = strings_compare(values[i], limit);
        order[i] = ((sign > 0) - (sign < 0)) * direction;
    }
}

static void order_flat(i8 *order, const Vector *column, const Vector *cutoff, SortKey key)
{
    static void (*const kernels[])(i8 *, const void *, size_t, const void *, i8, i8) = PER_NUMBER(order);
    Layout layout = column->type->layout;
    i8 direction = key.descending ? -1 : 1;
    i8 missing = key.nulls_first ? -1 : 1;
    bool is_ordinary = !vector_is_null(cutoff, 0) && !(layout_is_float(layout) && isnan(vector_f64(cutoff, 0)));
    if (is_ordinary && layout < NATIVE_LAYOUTS) {
        kernels[layout](order, column->data, column->rows, vector_value(cutoff, 0), direction, missing);
    } else if (is_ordinary && layout == LAYOUT_STRING) {
        order_strings(order, column->data, column->rows, vector_str(cutoff, 0), direction);
    } else {
        for (u32 i = 0; i < column->rows; i++) {
            int sign = value_compare(column, i, cutoff, 0, key.nulls_first != key.descending);
            order[i] = ((sign > 0) - (sign < 0)) * direction;
        }
        return;
    }
    if (column->nulls)
        order_nulls(order, column->nulls, column->rows, missing);
}

/* For each row: negative if it sorts before the cutoff's one row, zero if they tie, else positive. */
static i8 *cutoff_order(Arena *arena, const Vector *column, const Vector *cutoff, SortKey key)
{
    i8 *order = arena_alloc(arena, column->rows);
    if (column->form == VECTOR_CONSTANT)
        memset(order, cutoff_order(arena, column->entries, cutoff, key)[0], column->rows);
    else if (column->form == VECTOR_DICTIONARY && column->entries->rows <= column->rows)
        gather_values(order, cutoff_order(arena, column->entries, cutoff, key), 1, column->codes, column->rows);
    else
        order_flat(order, vector_flatten(arena, column), cutoff, key);
    return order;
}

static const u8 *mask_below(Arena *arena, const i8 *order, u32 rows, i8 limit)
{
    u8 *mask = arena_alloc(arena, rows);
    mark_below(mask, order, rows, limit);
    return mask;
}

typedef struct {
    RowHint hint;
    SortKey key;
} CutoffHint;

static Verdict judge(const RowHint *hint, Pipe *pipe, Bounds bounds)
{
    SortKey key = ((const CutoffHint *)hint)->key;
    const Vector *cutoff = pipe_cutoff(pipe);
    if (!cutoff)
        return EVERY_ROW_PASSES;
    if (!bounds.low || (bounds.has_nulls && (key.nulls_first || vector_is_null(cutoff, 0))))
        return SOME_ROWS_MAY_PASS;
    const Vector *best = key.descending ? bounds.high : bounds.low;
    return cutoff_order(pipe_arena(pipe), best, cutoff, key)[0] > 0 ? NO_ROW_PASSES : SOME_ROWS_MAY_PASS;
}

static const u8 *mask_not_after(const RowHint *hint, Pipe *pipe, const Vector *column)
{
    Arena *arena = pipe_arena(pipe);
    const i8 *order = cutoff_order(arena, column, pipe_cutoff(pipe), ((const CutoffHint *)hint)->key);
    return mask_below(arena, order, column->rows, 1);
}

const RowHint *cutoff_hint(Context *context, SortKey key)
{
    return &ARENA_NEW(context->shared, CutoffHint, { judge, mask_not_after }, key)->hint;
}

const u8 *cutoff_rows_before(Arena *arena, const Block *block, const Block *cutoff, const SortKey *keys, u32 key_count)
{
    i8 *order = ARENA_ZEROED(arena, i8, block->rows);
    for (u32 i = 0; i < key_count && memchr(order, 0, block->rows); i++) {
        u32 column = keys[i].column;
        break_ties(order, cutoff_order(arena, block->columns[column], cutoff->columns[column], keys[i]), block->rows);
    }
    return mask_below(arena, order, block->rows, 0);
}

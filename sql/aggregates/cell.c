#include "sql/aggregates/cell.h"

#include "runtime/column/row_binary.h"

#define PREFETCH_CELLS 16

void cell_set(Cell *cell, const AggregateWork *work, Str bytes)
{
    if (bytes.size > INT32_MAX)
        fail(TOO_LARGE_STRING_SIZE, "An aggregate function cannot keep a value of %zu bytes", bytes.size);
    if (bytes.size > MAX(cell->capacity, sizeof cell->inside)) {
        u32 capacity = MAX(bytes.size, 2 * cell->capacity);
        cell->outside = arena_alloc(work->context->shared, capacity);
        cell->capacity = capacity;
    }
    cell->size = bytes.size;
    if (cell->size)
        memcpy((char *)cell_bytes(cell).data, bytes.data, cell->size);
}

void cell_store(Cell *cell, const AggregateWork *work, Buffer *scratch, const Type *type, const Vector *vector, u32 row)
{
    scratch->size = 0;
    value_encode(scratch, type, vector, row);
    cell_set(cell, work, (Str){ scratch->data, scratch->size });
}

const Vector *cells_load(Arena *arena, const Type *type, States cells, u32 count)
{
    Builder builder = builder_start(arena, type, count);
    for (u32 i = 0; i < count; i++) {
        __builtin_prefetch(cell_bytes(state_at(cells, MIN(i + PREFETCH_CELLS, count - 1))).data);
        Cell *cell = state_at(cells, i);
        Cursor cursor = cursor_over(cell_bytes(cell), LOGICAL_ERROR, "An aggregate state");
        if (cell->size)
            value_decode(&builder, &cursor);
        else
            builder_add_default(&builder);
    }
    return builder_finish(&builder);
}

#include "sql/exec/array_join.h"

#include "sql/exec/evaluator.h"

typedef struct {
    Operator operator;
    const Rel *rel;
} ArrayJoin;

typedef struct {
    const Rel *rel;
    Evaluator *arrays;
    Arena *piece_arena;
} ArrayJoinState;

static void *open_array_join(Context *context, Operator *self)
{
    const Rel *rel = ((const ArrayJoin *)self)->rel;
    Evaluator *arrays =
        evaluator_create(context, context->arena, rel->exprs.items, rel->exprs.count, &rel->inputs.items[0]->fields);
    return ARENA_NEW(context->arena, ArrayJoinState, rel, arrays, arena_child(context->arena));
}

static void check_sizes(const Block *arrays)
{
    const Span *first = arrays->columns[0]->data;
    for (u32 i = 1; i < arrays->count; i++) {
        const Span *spans = arrays->columns[i]->data;
        for (u32 row = 0; row < arrays->rows; row++) {
            if (spans[row].size != first[row].size)
                fail(SIZES_OF_ARRAYS_DONT_MATCH, "The arrays of an ARRAY JOIN have %u and %u elements in the same row",
                     first[row].size, spans[row].size);
        }
    }
}

/* Element indexes[i] of row rows[i]; the default where the array is empty. */
static const Vector *elements_at(Arena *arena, const Vector *array, const u32 *rows, const u32 *indexes, u32 count)
{
    const Span *spans = array->data;
    const Vector *elements = array->children[0];
    u32 *positions = ARENA_ARRAY(arena, u32, count);
    bool has_empty = false;
    for (u32 i = 0; i < count; i++) {
        Span span = spans[rows[i]];
        positions[i] = span.size ? span.start + indexes[i] : elements->rows;
        has_empty |= span.size == 0;
    }
    if (has_empty) {
        const Type *type = array->type->children[0];
        elements = vector_concat(arena, type, (const Vector *[]){ elements, vector_defaults(arena, type, 1) }, 2);
    }
    return vector_gather(arena, elements, positions, count);
}

static void push(void *state, Pipe *pipe, const Block *block, Step *next)
{
    ArrayJoinState *self = state;
    const Rel *rel = self->rel;
    Block arrays = evaluator_run(self->arrays, pipe_arena(pipe), block);
    for (u32 i = 0; i < arrays.count; i++)
        arrays.columns[i] = vector_flatten(pipe_arena(pipe), arrays.columns[i]);
    check_sizes(&arrays);
    const Span *spans = arrays.columns[0]->data;
    u32 *rows = ARENA_ARRAY(pipe_arena(pipe), u32, BLOCK_ROWS);
    u32 *indexes = ARENA_ARRAY(pipe_arena(pipe), u32, BLOCK_ROWS);
    u32 passed = rel->fields.count - arrays.count;
    for (u32 row = 0, index = 0; row < block->rows;) {
        u32 count = 0;
        while (row < block->rows && count < BLOCK_ROWS) {
            u32 size = MAX(spans[row].size, (u32)rel->keeps_empty);
            for (; index < size && count < BLOCK_ROWS; count++) {
                rows[count] = row;
                indexes[count] = index++;
            }
            if (index == size) {
                row++;
                index = 0;
            }
        }
        Arena *arena = self->piece_arena;
        Block piece = block_new(arena, rel->fields.count, count);
        for (u32 i = 0; i < passed; i++) {
            const Vector *column =
                block->columns[fields_position(&rel->inputs.items[0]->fields, rel->fields.items[i].id)];
            piece.columns[i] = vector_gather(arena, column, rows, count);
        }
        for (u32 i = 0; i < arrays.count; i++)
            piece.columns[passed + i] = elements_at(arena, arrays.columns[i], rows, indexes, count);
        bool wanted = step_push_piece(next, pipe, &piece);
        arena_reset(arena);
        if (!wanted)
            break;
    }
}

static void push_for_each_element(void *state, Pipe *pipe, const Block *block, Step *next)
{
    const Rel *rel = ((const ArrayJoinState *)state)->rel;
    const Vector *array = rel->exprs.items[0]->value->entries;
    Span span = vector_span(array, 0);
    Block piece = block_new(pipe_arena(pipe), rel->fields.count, block->rows);
    for (u32 i = 0; i + 1 < piece.count; i++)
        piece.columns[i] = block->columns[fields_position(&rel->inputs.items[0]->fields, rel->fields.items[i].id)];
    for (u32 i = 0; i < span.size; i++) {
        piece.columns[piece.count - 1] =
            vector_repeat(pipe_arena(pipe), array->children[0], span.start + i, piece.rows);
        if (!step_push_piece(next, pipe, &piece))
            break;
    }
}

Operator *array_join_create(Context *context, const Rel *rel)
{
    return &ARENA_NEW(context->shared, ArrayJoin, { open_array_join, rel->by_element ? push_for_each_element : push },
                      rel)
                ->
                operator;
}

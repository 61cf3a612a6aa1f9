#include "sql/exec/project.h"

#include "sql/exec/evaluator.h"

#define PIECE_ROWS 4096
#define FEWEST_CALLS_FOR_PIECES 3

typedef struct {
    Operator operator;
    Fields input;
    Exprs exprs;
} Project;

static void *open_project(Context *context, Operator *self)
{
    const Project *project = (const Project *)self;
    return evaluator_create(context, context->arena, project->exprs.items, project->exprs.count, &project->input);
}

static void push(void *evaluator, Pipe *pipe, const Block *block, Step *next)
{
    Block output = evaluator_run(evaluator, pipe_arena(pipe), block);
    step_push(next, pipe, &output);
}

/* A dictionary's entries would be worked on again for each piece. */
static bool is_flat_numbers(const Block *block)
{
    bool is = true;
    for (u32 i = 0; is && i < block->count; i++)
        is = block->columns[i]->form != VECTOR_DICTIONARY && layout_is_fixed(block->columns[i]->type->layout);
    return is;
}

typedef struct {
    Evaluator *evaluator;
    Arena *arena;
} Pieces;

static void *open_pieces(Context *context, Operator *self)
{
    return ARENA_NEW(context->arena, Pieces, open_project(context, self), arena_child(context->arena));
}

static void push_pieces(void *state, Pipe *pipe, const Block *block, Step *next)
{
    const Pieces *pieces = state;
    u32 step = is_flat_numbers(block) ? PIECE_ROWS : block->rows;
    for (u32 start = 0; start < block->rows; start += step) {
        Block piece = block_slice(pieces->arena, block, start, MIN(step, block->rows - start));
        Block output = evaluator_run(pieces->evaluator, pieces->arena, &piece);
        step_push_piece(next, pipe, &output);
        arena_reset(pieces->arena);
    }
}

static bool count_call(void *count, const Expr *expr)
{
    *(u32 *)count += expr->kind == EXPR_CALL;
    return true;
}

Operator *project_in_pieces_create(Context *context, Fields input, Exprs exprs)
{
    u32 calls = 0;
    FOR_EACH (expr, exprs)
        expr_walk(context, *expr, count_call, &calls);
    if (calls < FEWEST_CALLS_FOR_PIECES)
        return project_create(context, input, exprs);
    return &ARENA_NEW(context->shared, Project, { open_pieces, push_pieces }, input, exprs)->operator;
}

Operator *project_create(Context *context, Fields input, Exprs exprs)
{
    return &ARENA_NEW(context->shared, Project, { open_project, push }, input, exprs)->operator;
}

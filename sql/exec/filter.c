#include "sql/exec/filter.h"

#include "runtime/column/selection.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"
#include "sql/functions/function.h"
#include "sql/plan/row_order.h"

/* Rough costs for a row, in units of reading and comparing a number. */
#define COST_OF_STRING 12
#define COST_OF_COSTLY_CALL 12
/* A condition this cheap runs on all rows and is combined by masks, unless few rows are left. */
#define CHEAP 4
#define FEW_ROWS_SHARE 16

/* A hint that drops less than this share of rows sits out so many blocks. */
#define USEFUL_SHARE 0.2
#define RESTING_BLOCKS 8

/* One operand of the condition's top-level AND, or a hint. */
typedef struct {
    const Expr *expr;
    const RowHint *hint;
    LIST(u32) positions;
    const RangeTest *range_test; /* its subjects are the columns at `positions` */
    u32 cost;
} Conjunct;

typedef struct {
    Operator operator;
    Fields input;
    LIST(u32) output;
    LIST(Conjunct) conjuncts;
    bool reorders;
    u32 most_rows;
} Filter;

typedef struct {
    const Conjunct *conjunct;
    Evaluator *evaluator;
    Pruner *pruner;
    f64 rows_in;
    f64 rows_out;
    u32 rest;
    bool needed; /* for the current block */
} Check;

typedef struct {
    const Filter *filter;
    Check *checks;
    u32 check_count;
} FilterState;

/* A block on its way through the checks. */
typedef struct {
    Arena *arena;
    const LazyBlock *source;
    Selection selection;
    const Vector **columns; /* those fetched so far, for the selected rows */
    const u8 *mask;         /* which of the selected rows still pass; NULL for all */
    u32 passing;
    u64 bytes_read;
} Narrowing;

static const Vector *column_at(Narrowing *block, u32 position)
{
    const LazyBlock *source = block->source;
    if (!block->columns[position]) {
        Selection selection = block->selection;
        block->columns[position] =
            source->fetch(source->state, block->arena, position, selection.rows, selection.count);
        block->bytes_read += vector_bytes(block->columns[position]);
    }
    return block->columns[position];
}

static bool is_used_later(const FilterState *state, u32 next_check, u32 position)
{
    bool used = false;
    FOR_EACH (output, state->filter->output)
        used |= *output == position;
    for (u32 i = next_check; !used && i < state->check_count; i++) {
        FOR_EACH (input, state->checks[i].conjunct->positions)
            used |= *input == position && state->checks[i].needed;
    }
    return used;
}

/* Turns the mask into a smaller selection. */
static void compact(const FilterState *state, Narrowing *block, u32 next_check)
{
    Selection kept = mask_select(block->arena, block->mask, block->selection.count);
    block->mask = NULL;
    if (!kept.rows)
        return;
    for (u32 i = 0; i < state->filter->input.count; i++) {
        bool stays = block->columns[i] && is_used_later(state, next_check, i);
        block->columns[i] = stays ? vector_gather(block->arena, block->columns[i], kept.rows, kept.count) : NULL;
    }
    if (block->selection.rows) {
        u32 *rows = ARENA_ARRAY(block->arena, u32, kept.count);
        gather_values(rows, block->selection.rows, sizeof(u32), kept.rows, kept.count);
        kept.rows = rows;
    }
    block->selection = kept;
}

static void keep_first(Narrowing *block, u32 column_count, u32 count)
{
    u32 *rows = ARENA_ARRAY(block->arena, u32, count);
    for (u32 i = 0; i < count; i++)
        rows[i] = block->selection.rows ? block->selection.rows[i] : i;
    block->selection = (Selection){ rows, count };
    block->passing = count;
    for (u32 i = 0; i < column_count; i++)
        block->columns[i] = block->columns[i] ? vector_slice(block->arena, block->columns[i], 0, count) : NULL;
}

static Bounds bounds_of(const LazyBlock *source, Arena *arena, u32 position)
{
    bool has_nulls = false;
    const Vector *pair = source->bounds(source->state, arena, position, &has_nulls);
    if (!pair)
        return (Bounds){ 0 };
    const u8 *nulls = has_nulls ? arena_copy(arena, &(u8){ 1 }, 1) : NULL;
    return (Bounds){ vector_slice(arena, pair, 0, 1), vector_slice(arena, pair, 1, 1), NULL, nulls };
}

static Verdict judge(Check *check, Pipe *pipe, const LazyBlock *source)
{
    const Conjunct *conjunct = check->conjunct;
    if (conjunct->hint) {
        Bounds bounds =
            source->bounds ? bounds_of(source, pipe_arena(pipe), conjunct->positions.items[0]) : (Bounds){ 0 };
        Verdict verdict = conjunct->hint->judge(conjunct->hint, pipe, bounds);
        if (verdict != SOME_ROWS_MAY_PASS || check->rest == 0)
            return verdict;
        check->rest--;
        return EVERY_ROW_PASSES;
    }
    if (!check->pruner || !source->bounds)
        return SOME_ROWS_MAY_PASS;
    Arena *arena = pipe_arena(pipe);
    Bounds *bounds = ARENA_ZEROED(arena, Bounds, conjunct->positions.count);
    for (u32 i = 0; i < conjunct->positions.count; i++) {
        if (range_test_uses(conjunct->range_test, i))
            bounds[i] = bounds_of(source, arena, conjunct->positions.items[i]);
    }
    return pruner_judge(check->pruner, arena, bounds, 1)[0];
}

static void run_check(FilterState *state, Pipe *pipe, Narrowing *block, u32 index)
{
    Check *check = &state->checks[index];
    const Conjunct *conjunct = check->conjunct;
    bool runs_on_all = conjunct->cost <= CHEAP && !(conjunct->expr && conjunct->expr->can_fail) &&
                       block->passing > block->selection.count / FEW_ROWS_SHARE;
    if (!runs_on_all)
        compact(state, block, index);
    FOR_EACH (position, conjunct->positions)
        column_at(block, *position);
    u32 rows = block->selection.count;
    const u8 *mask;
    if (conjunct->expr) {
        Block input = { rows, state->filter->input.count, block->columns };
        mask = mask_of_true(block->arena, evaluator_run(check->evaluator, block->arena, &input).columns[0]);
    } else {
        mask = conjunct->hint->mask(conjunct->hint, pipe, block->columns[conjunct->positions.items[0]]);
    }
    block->mask = mask_and(block->arena, block->mask, mask, rows);
    /* Older blocks fade, so that the order follows data that changes along the table. */
    check->rows_in = 0.75 * check->rows_in + block->passing;
    block->passing = count_nonzero(block->mask, rows);
    check->rows_out = 0.75 * check->rows_out + block->passing;
    if (conjunct->hint && check->rows_out > (1 - USEFUL_SHARE) * check->rows_in)
        check->rest = RESTING_BLOCKS;
}

/* The cost of dropping a row. A check that has not run yet counts as dropping half. */
static f64 rank(const Check *check)
{
    f64 dropped = check->rows_in > 0 ? 1 - check->rows_out / check->rows_in : 0.5;
    return check->conjunct->cost / MAX(dropped, 0.001);
}

/* A condition that can fail never overtakes another, which may be what guards it. */
static void reorder(FilterState *state)
{
    for (u32 i = 1; state->filter->reorders && i < state->check_count; i++) {
        Check check = state->checks[i];
        bool may_move = !(check.conjunct->expr && check.conjunct->expr->can_fail);
        u32 at = i;
        for (; may_move && at > 0 && rank(&check) < 0.8 * rank(&state->checks[at - 1]); at--)
            state->checks[at] = state->checks[at - 1];
        state->checks[at] = check;
    }
}

/* Decides from bounds which checks the block needs. False if no row of it can pass. */
static bool choose_checks(FilterState *state, Pipe *pipe, const LazyBlock *source)
{
    reorder(state);
    for (u32 i = 0; i < state->check_count; i++) {
        Verdict verdict = judge(&state->checks[i], pipe, source);
        if (verdict == NO_ROW_PASSES)
            return false;
        state->checks[i].needed = verdict != EVERY_ROW_PASSES;
    }
    return true;
}

/* Returns the bytes fetched. */
static u64 filter_block(FilterState *state, Pipe *pipe, const LazyBlock *source, Step *next)
{
    const Filter *filter = state->filter;
    Arena *arena = pipe_arena(pipe);
    const Vector **columns = ARENA_ZEROED(arena, const Vector *, filter->input.count);
    Narrowing block = { arena, source, { NULL, source->rows }, columns, .passing = source->rows };
    for (u32 i = 0; block.passing && i < state->check_count; i++) {
        if (state->checks[i].needed)
            run_check(state, pipe, &block, i);
    }
    if (block.passing == 0)
        return block.bytes_read;
    if (filter->output.count)
        compact(state, &block, state->check_count);
    if (block.passing > filter->most_rows)
        keep_first(&block, filter->input.count, filter->most_rows);
    Block output = block_new(arena, filter->output.count, block.passing);
    for (u32 i = 0; i < output.count; i++)
        output.columns[i] = column_at(&block, filter->output.items[i]);
    step_push(next, pipe, &output);
    return block.bytes_read;
}

static void push_lazy(void *state, Pipe *pipe, const LazyBlock *block, Step *next)
{
    if (choose_checks(state, pipe, block))
        pipe_count_read(pipe, block->rows, filter_block(state, pipe, block, next));
}

static const Vector *fetch_from_block(void *state, Arena *arena, u32 column, const u32 *rows, u32 count)
{
    const Block *block = state;
    return vector_gather(arena, block->columns[column], rows, count);
}

static void push(void *state, Pipe *pipe, const Block *block, Step *next)
{
    LazyBlock lazy = { (void *)block, block->rows, fetch_from_block };
    if (choose_checks(state, pipe, &lazy))
        filter_block(state, pipe, &lazy, next);
}

static u32 cost_of_column(const Type *type)
{
    return layout_is_fixed(type->layout) ? 1 : COST_OF_STRING;
}

static void *open_filter(Context *context, Operator *self)
{
    const Filter *filter = (const Filter *)self;
    FilterState *state = ARENA_NEW(context->arena, FilterState, filter);
    state->checks = ARENA_ZEROED(context->arena, Check, filter->conjuncts.count);
    FOR_EACH (conjunct, filter->conjuncts) {
        Check *check = &state->checks[state->check_count++];
        check->conjunct = conjunct;
        if (conjunct->expr)
            check->evaluator = evaluator_create(context, context->arena, &conjunct->expr, 1, &filter->input);
        if (conjunct->range_test)
            check->pruner = pruner_create(context, context->arena, conjunct->range_test);
    }
    return state;
}

static bool add_cost(void *data, const Expr *expr)
{
    u32 *cost = data;
    if (expr->kind == EXPR_COLUMN)
        *cost += cost_of_column(expr->type);
    if (expr->kind == EXPR_CALL && expr->call->costly)
        *cost += COST_OF_COSTLY_CALL;
    return true;
}

static Conjunct make_conjunct(Context *context, const Fields *input, const Expr *expr)
{
    Conjunct conjunct = { expr };
    Exprs columns = expr_columns(context, expr);
    FOR_EACH (column, columns)
        LIST_ADD(context->shared, &conjunct.positions, fields_position(input, (*column)->column));
    conjunct.range_test = range_test_create(context, expr, columns.items, columns.count);
    expr_walk(context, expr, add_cost, &conjunct.cost);
    return conjunct;
}

Operator *filter_create(Context *context, Fields input, Fields output, const Expr *condition)
{
    Filter *filter =
        ARENA_NEW(context->shared, Filter, { open_filter, push, push_lazy }, input, .most_rows = UINT32_MAX);
    filter->reorders = context->settings->allow_optimizations && !(condition && condition->varies);
    FOR_EACH (field, output)
        LIST_ADD(context->shared, &filter->output, fields_position(&input, field->id));
    Exprs conjuncts = { 0 };
    if (condition && expr_reads_other_rows(context, condition))
        LIST_ADD(context->arena, &conjuncts, condition);
    else if (condition)
        expr_add_conjuncts(context->arena, &conjuncts, condition);
    FOR_EACH (expr, conjuncts)
        LIST_ADD(context->shared, &filter->conjuncts, make_conjunct(context, &input, *expr));
    return &filter->operator;
}

void filter_keep_first(Operator *filter, u32 rows)
{
    ((Filter *)filter)->most_rows = rows;
}

void filter_add_hint(Context *context, Operator *filter, ColumnId column, const RowHint *hint)
{
    Filter *self = (Filter *)filter;
    u32 position = fields_position(&self->input, column);
    Conjunct conjunct = { .hint = hint, .cost = cost_of_column(self->input.items[position].type) + 1 };
    LIST_ADD(context->shared, &conjunct.positions, position);
    LIST_ADD(context->shared, &self->conjuncts, conjunct);
}

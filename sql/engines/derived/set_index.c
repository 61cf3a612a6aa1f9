/* set(N): the distinct rows of the inputs, as an array for each, on which the condition itself is tried.
 * The arrays are empty if there are more than N. */
#include "runtime/column/elements.h"
#include "sql/engines/derived/skip_index.h"
#include "sql/engines/merge_tree/groups.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"

/* Shared subexpressions can make a small condition a huge tree. What lies past this many is taken as unknown. */
#define MOST_STEPS 2000

static void resolve(Context *context, SkipIndex *index, Nodes arguments)
{
    if (arguments.count != 1 || !node_is_literal(arguments.items[0], LITERAL_NATURAL))
        fail(INCORRECT_QUERY, "The index `%s` needs set(N), for at most N values a granule, or set(0) for any number",
             index->derived.name.data);
    index->most_values = arguments.items[0]->literal.natural;
    FOR_EACH (input, index->derived.inputs)
        skip_index_add_column(context, index, type_array(context->shared, (*input)->type));
}

static Block summarize(Arena *arena, const SkipIndex *index, const Block *values)
{
    Groups groups = find_identical_rows(arena, values);
    const u32 *firsts = group_firsts(arena, &groups);
    u32 count = index->most_values && groups.count > index->most_values ? 0 : groups.count;
    Block entry = block_new(arena, values->count, 1);
    for (u32 i = 0; i < values->count; i++) {
        Vector *array = vector_new(arena, index->columns.items[i].type, 1);
        *(Span *)array->data = (Span){ 0, count };
        array->children[0] = vector_gather(arena, values->columns[i], firsts, MAX(count, 1));
        entry.columns[i] = array;
    }
    return entry;
}

typedef struct {
    Context *context;
    Exprs subjects;
    Exprs columns;
    u32 steps;
} Weakening;

/* A condition on the subjects alone that holds wherever this one does. NULL if none is known. */
static const Expr *weaken(Weakening *weakening, const Expr *condition)
{
    Context *context = weakening->context;
    if (++weakening->steps > MOST_STEPS || condition->kind == EXPR_CONSTANT || !type_is_native_number(condition->type))
        return NULL;
    const Expr *whole = expr_in_terms_of(context, condition, weakening->subjects, weakening->columns);
    bool is_or = expr_is_call(condition, "or");
    if (whole || (!is_or && !expr_is_call(condition, "and")))
        return whole;
    Exprs operands = { 0 };
    for (u32 i = 0; i < condition->call->count; i++) {
        const Expr *operand = weaken(weakening, condition->call->arguments[i]);
        if (operand)
            LIST_ADD(context->arena, &operands, operand);
        else if (is_or)
            return NULL;
    }
    return is_or ? expr_call(context, STR("or"), operands.items, operands.count) : expr_conjunction(context, operands);
}

static const void *plan(Context *context, const SkipIndex *index, Exprs subjects, const Expr *condition)
{
    return weaken(&(Weakening){ context, subjects, exprs_as_columns(context, index->derived.inputs) }, condition);
}

typedef struct {
    Context *context;
    Arena *arena;
    const Expr *condition;
    const Block *values;
    const u8 *passes;
} Trial;

static void try_condition(void *data)
{
    Trial *trial = data;
    trial->passes = mask_of_true(trial->arena, evaluate(trial->context, trial->arena, trial->condition, trial->values));
}

static const u8 *judge(Context *context, Arena *arena, const SkipIndex *index, const void *test, const Block *entries)
{
    const Vector **arrays = ARENA_ARRAY(arena, const Vector *, entries->count);
    for (u32 i = 0; i < entries->count; i++)
        arrays[i] = vector_flatten(arena, entries->columns[i]);
    Elements elements = elements_of(arena, arrays, entries->count, entries->rows);
    Trial trial = { context, arena, test, &elements.values };
    Error error;
    /* It may fail on a row that another condition would have dropped first. */
    if (elements.values.rows && !guard(try_condition, &trial, &error))
        context_check(context);
    u8 *kept = arena_alloc(arena, entries->rows);
    for (u32 i = 0; i < entries->rows; i++)
        kept[i] = !trial.passes || vector_span(arrays[0], i).size == 0;
    for (u32 i = 0; trial.passes && i < elements.values.rows; i++)
        kept[elements.rows[i]] |= trial.passes[i];
    return kept;
}

const IndexKind set_index = { resolve, summarize, plan, judge };

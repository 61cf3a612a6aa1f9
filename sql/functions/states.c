/* Functions that run an aggregate function within each row. */
#include <math.h>

#include "runtime/column/elements.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/wrappers.h"
#include "sql/analysis/analyze.h"
#include "sql/functions/arguments.h"
#include "sql/functions/operators.h"
#include "sql/functions/row_states.h"
#include "sql/syntax/parser.h"

static const Vector *reduce_each(const Batch *batch, const Vector *const *arguments, u32 rows)
{
    const AggregateOps *ops = batch->call->data;
    if (rows == 0)
        return vector_defaults(batch->arena, ops->result, 0);
    RowStates each = row_states_start(batch->context, batch->arena, ops, rows);
    ops->add(ops, &each.work, each.states, arguments, rows);
    return row_states_finish(&each, ops, rows);
}

static void use_ops(Call *call, const AggregateOps *ops)
{
    call->data = ops;
    call->result = ops->result;
    call->can_fail = true;
    call->costly = true;
}

static const Vector *run_finalize(const Batch *batch)
{
    return reduce_each(batch, batch->arguments, batch->rows);
}

static void bind_finalize(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_STATE, "the state of an aggregate function");
    use_ops(call, aggregate_merging(context, call->arguments[0])->ops);
}

static void bind_merge_elements(Context *context, Call *call)
{
    const Type *state = call->types[0]->children[0];
    const AggregateOps *merging = aggregate_merging(context, expr_column(context, 0, state))->ops;
    use_ops(call, ops_over_elements(context, ops_saving(context, merging, state), 1));
}

bool bind_state_arithmetic(Context *context, Call *call, Operator operation)
{
    static const Function merge_elements = { "mergeStates", 1, 1, bind_merge_elements, run_finalize };
    u32 index = call->types[0]->id != TYPE_STATE;
    const Expr *state = call->arguments[index], *other = call->arguments[!index], *states;
    if (state->type->id != TYPE_STATE)
        return false;
    if (operation == OPERATOR_PLUS && other->type->id == TYPE_STATE)
        states = EXPR_CALL_OF(context, "array", state, expr_cast(context, other, state->type, CAST_SQL));
    else if (operation == OPERATOR_MULTIPLY && other->type->id <= TYPE_UINT64 && !other->type->nullable)
        states = EXPR_CALL_OF(context, "arrayWithConstant", other, state);
    else
        return false;
    call->replacement = expr_bind(context, &merge_elements, &states, 1);
    return true;
}

/* The first argument names the function, as in 'quantile(0.9)'. It takes the arguments from `first` on. */
static const AggregateOps *named_ops(Context *context, Call *call, u32 first, bool takes_elements)
{
    Str name = call_constant_str(context, call, 0);
    if (name.size == 0)
        fail(BAD_ARGUMENTS, "%s needs the name of an aggregate function", call->function->name);
    Exprs parameters = { 0 };
    if (memchr(name.data, '(', name.size)) {
        const Node *node = parse_expression(context->arena, name);
        name = node->name;
        FOR_EACH (parameter, node->arguments)
            LIST_ADD(context->arena, &parameters, expr_constant(context, analyze_constant(context, *parameter)));
    }
    Exprs arguments = { 0 };
    for (u32 i = first; i < call->count; i++) {
        const Type *type = call->types[i];
        call_expect(context, call, i, !takes_elements || type->id == TYPE_ARRAY, "an array");
        LIST_ADD(context->arena, &arguments, expr_column(context, i, takes_elements ? type->children[0] : type));
    }
    const AggregateOps *ops = aggregate_bind(context, name, parameters, arguments)->ops;
    call->takes_constants = true;
    return takes_elements ? ops_over_elements(context, ops, arguments.count) : ops;
}

static const Vector *run_named(const Batch *batch)
{
    return reduce_each(batch, batch->arguments + 1, batch->rows);
}

static void bind_initialize(Context *context, Call *call)
{
    use_ops(call, named_ops(context, call, 1, false));
}

static void bind_reduce(Context *context, Call *call)
{
    use_ops(call, named_ops(context, call, 1, true));
}

/* Each range becomes a view of the row's arrays. */
static const Vector *run_ranges(const Batch *batch)
{
    Arena *arena = batch->arena;
    Elements ranges = elements_of(arena, batch->arguments + 1, 1, batch->rows);
    u32 total = ranges.values.rows;
    const Vector *bounds = vector_flatten(arena, ranges.values.columns[0]);
    const f64 *starts = units_of(arena, bounds->children[0]);
    const f64 *sizes = units_of(arena, bounds->children[1]);
    const Vector **slices = ARENA_ARRAY(arena, const Vector *, batch->call->count);
    for (u32 i = 2; i < batch->call->count; i++) {
        const Vector *arrays = vector_flatten(arena, batch->arguments[i]);
        Span *spans = ARENA_ARRAY(arena, Span, total);
        for (u32 at = 0; at < total; at++) {
            Span whole = vector_span(arrays, ranges.rows[at]);
            f64 start = starts[at] > 0 ? starts[at] - 1 : whole.size + starts[at];
            start = start >= 0 && start < whole.size ? start : whole.size;
            spans[at] = (Span){ whole.start + (u32)start, (u32)fmax(fmin(sizes[at], whole.size - start), 0) };
        }
        slices[i] = vector_of_arrays(arena, arrays->type, spans, total, arrays->children[0]);
    }
    Span *spans = ARENA_ARRAY(arena, Span, batch->rows);
    for (u32 row = 0, start = 0; row < batch->rows; start += spans[row++].size)
        spans[row] = (Span){ start, vector_span(batch->arguments[1], row).size };
    return vector_of_arrays(arena, batch->call->result, spans, batch->rows, reduce_each(batch, slices + 2, total));
}

static void bind_ranges(Context *context, Call *call)
{
    const Type *range = call->types[1]->id == TYPE_ARRAY ? call->types[1]->children[0] : type_of(TYPE_NOTHING);
    bool suits = range->id == TYPE_TUPLE && range->child_count == 2 && type_is_integer(range->children[0]) &&
                 type_is_integer(range->children[1]);
    call_expect(context, call, 1, suits, "an array of (start, size) tuples");
    use_ops(call, named_ops(context, call, 2, true));
    call->result = type_array(context->shared, call->result);
}

const Function state_functions[] = {
    { "finalizeAggregation", 1, 1, bind_finalize, run_finalize,
      .doc = "The result that an aggregate function's state stands for.",
      .example = { "finalizeAggregation(initializeAggregation('avgState', 3))", "3" } },
    { "initializeAggregation", 2, ANY_COUNT, bind_initialize, run_named, .takes_nulls = true,
      .drops_low_cardinality = true, .doc = "Runs the named aggregate function over this row alone.",
      .example = { "initializeAggregation('groupArray', 3)", "[3]" } },
    { "arrayReduce", 2, ANY_COUNT, bind_reduce, run_named,
      .doc = "Runs the named aggregate function over the elements of arrays.",
      .example = { "arrayReduce('quantileExact(0.5)', [5, 1, 3])", "3" } },
    { "arrayReduceInRanges", 3, ANY_COUNT, bind_ranges, run_ranges,
      .doc = "As arrayReduce, for each (start, size) range of the arrays.",
      .example = { "arrayReduceInRanges('sum', [(1, 2), (2, 2)], [1, 10, 100])", "[11,110]" } },
    { 0 },
};

/* Functions that look at other rows of the same block. Their results depend on where blocks end, so ClickHouse has
 * put most of them behind a setting, in favour of window functions. */
#include "runtime/column/builder.h"
#include "runtime/column/compare.h"
#include "sql/aggregates/ops.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/number.h"

static void check_allowed(const Context *context, const Call *call)
{
    if (!context->settings->allow_deprecated_error_prone_window_functions)
        fail(DEPRECATED_FUNCTION,
             "%s sees only one block of rows. Use a window function, or set "
             "allow_deprecated_error_prone_window_functions = 1",
             call->function->name);
}

/* Row i is row picks[i] of the first argument, or past its end of the last. */
static const Vector *pick_rows(const Batch *batch, const u32 *picks)
{
    const Vector *both[] = { batch->arguments[0], batch->arguments[batch->call->count - 1] };
    return vector_gather(batch->arena, vector_concat(batch->arena, batch->call->result, both, 2), picks, batch->rows);
}

static const Vector *run_neighbor(const Batch *batch)
{
    const i64 *offsets = batch->arguments[1]->data;
    u32 *picks = ARENA_ARRAY(batch->arena, u32, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        u64 other = row + (u64)offsets[row];
        picks[row] = other < batch->rows ? other : batch->rows + row;
    }
    return pick_rows(batch, picks);
}

static void bind_neighbor_or(Context *context, Call *call)
{
    call->result = common_type(context, (const Type *[]){ call->types[0], call->types[2] }, 2);
    call_cast_argument(context, call, 0, call->result);
    call_cast_argument(context, call, 2, call->result);
    call_take_i64(context, call, 1);
}

static void bind_neighbor(Context *context, Call *call)
{
    static const Function neighbor_or = { "neighbor",
                                          3,
                                          3,
                                          bind_neighbor_or,
                                          run_neighbor,
                                          .takes_nulls = true,
                                          .drops_low_cardinality = true,
                                          .varies = true,
                                          .reads_other_rows = true };
    check_allowed(context, call);
    call_expect(context, call, 1, type_is_integer(call->types[1]) && !call->types[1]->nullable, "an integer");
    const Expr *otherwise = call->count > 2 ? call->arguments[2] : expr_default(context, call->types[0]);
    call->replacement =
        expr_bind(context, &neighbor_or, (const Expr *[]){ call->arguments[0], call->arguments[1], otherwise }, 3);
}

/* The last value before this row that is not NULL. Before the first there is the second argument. */
static const Vector *run_previous(const Batch *batch)
{
    const u8 *nulls = batch->arguments[0]->nulls;
    u32 *picks = ARENA_ARRAY(batch->arena, u32, batch->rows);
    for (u32 row = 0, last = UINT32_MAX; row < batch->rows; row++) {
        picks[row] = last == UINT32_MAX ? batch->rows + row : last;
        last = nulls && nulls[row] ? last : row;
    }
    return pick_rows(batch, picks);
}

static void bind_previous(Context *context, Call *call)
{
    call->result = call->types[0];
}

static void bind_difference(Context *context, Call *call)
{
    static const Function previous = { "previous",
                                       2,
                                       2,
                                       bind_previous,
                                       run_previous,
                                       .takes_nulls = true,
                                       .drops_low_cardinality = true,
                                       .varies = true,
                                       .reads_other_rows = true };
    check_allowed(context, call);
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_number(type) || (type_is_temporal(type) && !type_is_scaled(type)),
                "a number, date or time");
    const Type *number = type_of_layout(type->layout);
    const Expr *value = expr_cast_values(context, call->arguments[0], number);
    const Expr *first =
        *(const bool *)call->data ? expr_cast(context, expr_default(context, number), value->type, CAST_SQL) : value;
    call->replacement =
        EXPR_CALL_OF(context, "minus", value, expr_bind(context, &previous, (const Expr *[]){ value, first }, 2));
}

/* The state lasts only as long as its block, so it takes no memory from the region. */
static const Vector *run_accumulate(const Batch *batch)
{
    const AggregateOps *ops = batch->call->data;
    Context local = *batch->context;
    local.shared = batch->arena;
    Arena *scratch = arena_child(batch->arena);
    const Vector *groups = batch->call->count > 1 ? batch->arguments[1] : NULL;
    Builder results = builder_start(batch->arena, ops->result, batch->rows);
    u8 *state = arena_zeroed(batch->arena, 1, ops_stride(ops));
    for (u32 row = 0; row < batch->rows; row++) {
        AggregateWork work = { &local, scratch };
        if (groups && row && !value_identical(groups, row - 1, groups, row))
            memset(state, 0, ops_stride(ops));
        const Vector *stored = vector_slice(scratch, batch->arguments[0], row, 1);
        ops->add(ops, &work, (States){ state }, &stored, 1);
        const Vector *result = ops->finish(ops, &work, (States){ state, ops_stride(ops) }, 1);
        builder_add_row(&results, layout_is_fixed(ops->result->layout) ? result : vector_copy(batch->arena, result), 0);
        arena_reset(scratch);
    }
    return builder_finish(&results);
}

static void bind_accumulate(Context *context, Call *call)
{
    check_allowed(context, call);
    call_expect(context, call, 0, call->types[0]->id == TYPE_STATE, "the state of an aggregate function");
    const AggregateOps *ops = aggregate_merging(context, call->arguments[0])->ops;
    call->data = ops;
    call->result = ops->result;
}

/* The ends of the open events are a heap, with the earliest first. */
static void push_end(i64 *heap, u32 count, i64 end)
{
    u32 at = count;
    for (; at && heap[(at - 1) / 2] > end; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = end;
}

static void pop_end(i64 *heap, u32 count)
{
    i64 last = heap[--count];
    u32 at = 0;
    for (u32 child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= last)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
}

static const Vector *run_concurrency(const Batch *batch)
{
    const i64 *starts = vector_integers(batch->arena, batch->arguments[0]);
    const i64 *ends = vector_integers(batch->arena, batch->arguments[1]);
    i64 *heap = ARENA_ARRAY(batch->arena, i64, batch->rows);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0, open = 0; row < batch->rows; row++) {
        if (starts[row] > ends[row])
            fail(INCORRECT_DATA, "An event given to runningConcurrency ends before it starts");
        push_end(heap, open++, ends[row]);
        while (open && heap[0] <= starts[row])
            pop_end(heap, open--);
        ((u32 *)result->data)[row] = open;
    }
    return result;
}

static void bind_concurrency(Context *context, Call *call)
{
    const Type *start = call->types[0], *end = call->types[1];
    call_expect(context, call, 0, start->id == TYPE_DATE || type_is_datetime(start), "a Date, DateTime or DateTime64");
    call_expect(context, call, 1, end->id == start->id && end->scale == start->scale, "of the first one's type");
    call->result = type_of(TYPE_UINT32);
    call->can_fail = true;
}

#define GATED " Needs allow_deprecated_error_prone_window_functions."

// clang-format off
const Function running_functions[] = {
    { "neighbor", 2, 3, bind_neighbor, .takes_nulls = true, .varies = true, .reads_other_rows = true,
      .doc = "The value some rows further on in the same block, or else the third argument or a default." GATED,
      .example = { "neighbor(5, 1, 7)", "7" } },
    { "runningDifference", 1, 1, bind_difference, .data = &(const bool){ false }, .varies = true,
      .reads_other_rows = true,
      .doc = "A value minus the one before it in the same block; 0 for the first." GATED,
      .example = { "runningDifference(5)", "0" } },
    { "runningDifferenceStartingWithFirstValue", 1, 1, bind_difference, .data = &(const bool){ true }, .varies = true,
      .reads_other_rows = true,
      .doc = "runningDifference, but the first value stands as it is." GATED,
      .example = { "runningDifferenceStartingWithFirstValue(5)", "5" } },
    { "runningAccumulate", 1, 2, bind_accumulate, run_accumulate, .takes_nulls = true, .varies = true,
      .reads_other_rows = true,
      .doc = "The result of the block's aggregate states so far. It starts anew where the second argument changes."
             GATED,
      .example = { "runningAccumulate(initializeAggregation('sumState', 5))", "5" } },
    { "runningConcurrency", 2, 2, bind_concurrency, run_concurrency, .varies = true, .reads_other_rows = true,
      .doc = "How many of the block's events, which must be in order of their starts, are open as each one starts.",
      .example = { "runningConcurrency(toDate(1), toDate(2))", "1" } },
    { 0 },
};
// clang-format on

/* The settings that fail a query when an operator meets too many rows, such as max_rows_to_sort. */
#include <stdatomic.h>

#include "sql/analysis/scope.h"
#include "sql/functions/function.h"

typedef struct {
    RowLimit limit;
    _Atomic u64 seen;
} Tally;

static const Vector *run_count_rows(const Batch *batch)
{
    Tally *tally = (Tally *)batch->call->data;
    RowLimit limit = tally->limit;
    if (atomic_fetch_add(&tally->seen, batch->rows) + batch->rows > limit.most)
        fail(limit.code, "The query has more rows than %s allows, which is %lu", limit.setting, limit.most);
    return vector_repeat(batch->arena, vector_of_integer(batch->arena, batch->call->result, 1), 0, batch->rows);
}

Rel *plan_row_limit(Context *context, Rel *input, RowLimit limit)
{
    static const Function count_rows = { "countRows", .varies = true };
    if (!limit.most)
        return input;
    const Call *call =
        ARENA_NEW(context->shared, Call, &count_rows, .result = type_of(TYPE_UINT8), .kernel = run_count_rows,
                  .data = ARENA_NEW(context->shared, Tally, limit), .can_fail = true);
    return rel_filter(context, input, expr_of_call(context, call, call->result));
}

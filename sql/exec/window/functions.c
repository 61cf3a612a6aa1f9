#include "sql/exec/window/functions.h"

#include <math.h>

#include "runtime/time/calendar.h"
#include "sql/exec/window/series.h"
#include "sql/functions/cast.h"

#define NO_ROW UINT32_MAX

typedef enum {
    ROW_NUMBER,
    RANK,
    DENSE_RANK,
    PERCENT_RANK,
    CUME_DIST,
    NTILE,
    LAG,
    LEAD,
    LAG_IN_FRAME,
    LEAD_IN_FRAME,
    NTH_VALUE,
    DERIVATIVE,
    DECAYED_SUM,
    DECAYED_COUNT,
    DECAYED_MEAN,
    DECAYED_MAXIMUM,
} Kind;

static const struct {
    AggregateInfo info;
    u32 min_arguments;
    u32 max_arguments;
} functions[] = {
    [ROW_NUMBER] = { { "row_number",
                       NULL,
                       true,
                       "The row's place in its partition, from 1.",
                       { "row_number() OVER () FROM numbers(1)", "1" } },
                     0,
                     UINT32_MAX },
    [RANK] = { { "rank",
                 NULL,
                 true,
                 "One more than the number of rows that sort before this one.",
                 { "rank() OVER (ORDER BY number) FROM numbers(1)", "1" } },
               0,
               UINT32_MAX },
    [DENSE_RANK] = { { "denseRank",
                       "dense_rank",
                       false,
                       "The rank, without gaps after ties.",
                       { "denseRank() OVER (ORDER BY number) FROM numbers(1)", "1" } },
                     0,
                     UINT32_MAX },
    [PERCENT_RANK] = { { "percentRank",
                         "percent_rank",
                         false,
                         "The rank, scaled to run from 0 to 1.",
                         { "percentRank() OVER (ORDER BY number) FROM numbers(1)", "0" } },
                       0,
                       0 },
    [CUME_DIST] = { { "cume_dist",
                      NULL,
                      true,
                      "The share of the partition that sorts before or with this row.",
                      { "cume_dist() OVER (ORDER BY number) FROM numbers(1)", "1" } },
                    0,
                    0 },
    [NTILE] = { { "ntile",
                  NULL,
                  true,
                  "Which of n nearly equal slices of the partition the row is in.",
                  { "ntile(2) OVER (ORDER BY number) FROM numbers(1)", "1" } },
                1,
                1 },
    [LAG] = { { "lag",
                NULL,
                true,
                "lag(x, n, default): x of n rows earlier in the partition.",
                { "lag(number, 1, 7) OVER () FROM numbers(1)", "7" } },
              1,
              3 },
    [LEAD] = { { "lead",
                 NULL,
                 true,
                 "lead(x, n, default): x of n rows later in the partition.",
                 { "lead(number, 1, 7) OVER () FROM numbers(1)", "7" } },
               1,
               3 },
    [LAG_IN_FRAME] = { { "lagInFrame",
                         NULL,
                         false,
                         "Like lag, but within the frame.",
                         { "lagInFrame(number, 1, 7) OVER () FROM numbers(1)", "7" } },
                       1,
                       3 },
    [LEAD_IN_FRAME] = { { "leadInFrame",
                          NULL,
                          false,
                          "Like lead, but within the frame.",
                          { "leadInFrame(number, 1, 7) OVER () FROM numbers(1)", "7" } },
                        1,
                        3 },
    [NTH_VALUE] = { { "nth_value",
                      NULL,
                      true,
                      "nth_value(x, n): x of the frame's nth row.",
                      { "nth_value(number, 1) OVER () FROM numbers(5, 1)", "5" } },
                    2,
                    2 },
    [DERIVATIVE] = { { "nonNegativeDerivative",
                       NULL,
                       false,
                       "How fast a value has risen since the previous row's time, in a second or a given interval.",
                       { "nonNegativeDerivative(number, now()) OVER () FROM numbers(1)", "0" } },
                     2,
                     3 },
    [DECAYED_SUM] = { { "exponentialTimeDecayedSum",
                        NULL,
                        false,
                        "The sum of values at times. Each shrinks e times in the parameter, up to the time of the "
                        "frame's last row.",
                        { "round(exponentialTimeDecayedSum(2)(10, number) OVER (), 2) FROM numbers(2) LIMIT 1",
                          "16.07" } },
                      2,
                      2 },
    [DECAYED_COUNT] = { { "exponentialTimeDecayedCount",
                          NULL,
                          false,
                          "exponentialTimeDecayedSum of ones.",
                          { "round(exponentialTimeDecayedCount(2)(number) OVER (), 2) FROM numbers(2) LIMIT 1",
                            "1.61" } },
                        1,
                        1 },
    [DECAYED_MEAN] = { { "exponentialTimeDecayedAvg",
                         NULL,
                         false,
                         "exponentialTimeDecayedSum divided by exponentialTimeDecayedCount.",
                         { "round(exponentialTimeDecayedAvg(2)(number, number) OVER (), 2) FROM numbers(2) LIMIT 1",
                           "0.62" } },
                       2,
                       2 },
    [DECAYED_MAXIMUM] = { { "exponentialTimeDecayedMax",
                            NULL,
                            false,
                            "The largest of the terms of exponentialTimeDecayedSum.",
                            { "round(exponentialTimeDecayedMax(2)(10 - 9 * number, number) OVER (), 2) FROM numbers(2) "
                              "LIMIT 1",
                              "6.07" } },
                          2,
                          2 },
};

const AggregateInfo *window_function_info(u32 index)
{
    return index < COUNT_OF(functions) ? &functions[index].info : NULL;
}

static Kind kind_of(Str name)
{
    Kind kind = 0;
    while (kind < COUNT_OF(functions) && !aggregate_is_named(&functions[kind].info, name))
        kind++;
    return kind;
}

bool window_function_exists(Str name)
{
    return kind_of(name) < COUNT_OF(functions);
}

static void check_integer(Context *context, const AggregateCall *call, const Expr *argument)
{
    if (!type_is_integer(argument->type) || !type_is_native_number(argument->type) || argument->type->nullable)
        fail(BAD_ARGUMENTS, "%.*s counts rows with an integer, not %s", STR_ARG(call->name),
             type_name(context->arena, argument->type));
}

static void bind_other_row(Context *context, AggregateCall *call)
{
    const Expr **arguments = call->arguments.items;
    call->result = type_with_flags(context->shared, arguments[0]->type, arguments[0]->type->nullable, false);
    if (call->arguments.count > 1)
        check_integer(context, call, arguments[1]);
    if (call->arguments.count < 3)
        return;
    const Type *common = common_type(context, (const Type *[]){ call->result, arguments[2]->type }, 2);
    if (!type_equal(type_with_flags(context->arena, common, common->nullable, false), call->result))
        fail(BAD_ARGUMENTS, "The default of %.*s is %s, which %s cannot hold", STR_ARG(call->name),
             type_name(context->arena, arguments[2]->type), type_name(context->arena, call->result));
    arguments[2] = expr_cast(context, arguments[2], call->result, CAST_SQL);
}

static void check_argument(Context *context, const AggregateCall *call, u32 index, bool suits, const char *wanted)
{
    const Type *type = call->arguments.items[index]->type;
    if (!suits || type->nullable)
        fail(BAD_ARGUMENTS, "Argument %u of %.*s must be %s, not %s", index + 1, STR_ARG(call->name), wanted,
             type_name(context->arena, type));
}

static void take_real(Context *context, AggregateCall *call, u32 index, bool may_be_time)
{
    const Type *type = call->arguments.items[index]->type;
    bool suits = type_is_number(type) || type->id == TYPE_DECIMAL || (may_be_time && type_is_datetime(type));
    check_argument(context, call, index, suits, may_be_time ? "a number or a time" : "a number");
    call->arguments.items[index] = expr_cast(context, call->arguments.items[index], type_of(TYPE_FLOAT64), CAST_SQL);
}

/* The interval becomes a number of the time's ticks. */
static void bind_derivative(Context *context, AggregateCall *call)
{
    static const f64 unit_seconds[] = { 1e-9, 1e-6, 1e-3, 1, 60, 3600, SECONDS_PER_DAY, 7 * SECONDS_PER_DAY };
    const Type *time = call->arguments.items[1]->type;
    take_real(context, call, 0, false);
    check_argument(context, call, 1, type_is_datetime(time), "a time");
    f64 seconds = 1;
    if (call->arguments.count > 2) {
        const Expr *interval = call->arguments.items[2];
        check_argument(context, call, 2, interval->type->id == TYPE_INTERVAL && interval->kind == EXPR_CONSTANT,
                       "a constant interval");
        if (interval->type->unit > UNIT_WEEK)
            fail(ILLEGAL_TYPE_OF_ARGUMENT, "The interval of nonNegativeDerivative must have a fixed length");
        seconds = vector_f64(interval->value, 0) * unit_seconds[interval->type->unit];
        call->arguments.count--;
    }
    const Vector *ticks = vector_of_f64(context->arena, seconds * pow(10, time->scale));
    LIST_ADD(context->shared, &call->parameters, expr_constant(context, ticks));
}

static void bind_decayed(Context *context, AggregateCall *call, Exprs parameters)
{
    if (parameters.count != 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*s takes one parameter", STR_ARG(call->name));
    const Expr *decay = parameters.items[0];
    if (decay->kind != EXPR_CONSTANT || !type_is_number(decay->type))
        fail(BAD_ARGUMENTS, "The parameter of %.*s must be a constant number", STR_ARG(call->name));
    LIST_ADD(context->shared, &call->parameters, expr_cast(context, decay, type_of(TYPE_FLOAT64), CAST_SQL));
    for (u32 i = 0; i < call->arguments.count; i++)
        take_real(context, call, i, i + 1 == call->arguments.count);
}

const AggregateCall *window_function_bind(Context *context, Str name, Exprs parameters, Exprs arguments)
{
    Kind kind = kind_of(name);
    if (arguments.count < functions[kind].min_arguments || arguments.count > functions[kind].max_arguments)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*s cannot take %u arguments", STR_ARG(name), arguments.count);
    AggregateCall *call = ARENA_NEW(context->shared, AggregateCall, str_of(functions[kind].info.name));
    for (u32 i = 0; kind >= NTILE && i < arguments.count; i++)
        LIST_ADD(context->shared, &call->arguments, arguments.items[i]);
    call->result =
        type_of(kind == PERCENT_RANK || kind == CUME_DIST || kind >= DERIVATIVE ? TYPE_FLOAT64 : TYPE_UINT64);
    if (kind == NTILE) {
        const Expr *slices = arguments.items[0];
        check_integer(context, call, slices);
        i64 count = slices->kind == EXPR_CONSTANT ? vector_integer(slices->value, 0) : 0;
        if (count == 0 || (count < 0 && layout_is_signed_integer(slices->type->layout)))
            fail(BAD_ARGUMENTS, "ntile takes a constant number of slices, above zero");
    }
    if (kind >= DECAYED_SUM)
        bind_decayed(context, call, parameters);
    else if (kind == DERIVATIVE)
        bind_derivative(context, call);
    else if (kind >= LAG)
        bind_other_row(context, call);
    return call;
}

/* The first slices have a row more than the others. */
static u64 slice_of(u64 place, u64 size, u64 slices)
{
    u64 small = size / slices;
    u64 in_large = size % slices * (small + 1);
    return 1 + (place < in_large ? place / (small + 1) : size % slices + (place - in_large) / small);
}

static const Vector *ranks(Kind kind, Vector *result, const Frames *frames, u64 slices)
{
    u64 *whole = result->data;
    f64 *share = result->data;
    for (u32 row = 0; row < frames->rows; row++) {
        u32 first = frames->partitions.start[row];
        u32 size = frames->partitions.end[row] - first;
        if (kind == ROW_NUMBER)
            whole[row] = row - first + 1;
        else if (kind == RANK)
            whole[row] = frames->peers.start[row] - first + 1;
        else if (kind == DENSE_RANK)
            whole[row] = row == first ? 1 : whole[row - 1] + (frames->peers.start[row] == row);
        else if (kind == PERCENT_RANK)
            share[row] = size > 1 ? (f64)(frames->peers.start[row] - first) / (size - 1) : 0;
        else if (kind == CUME_DIST)
            share[row] = (f64)(frames->peers.end[row] - first) / size;
        else
            whole[row] = slice_of(row - first, size, slices);
    }
    return result;
}

static u32 other_row(Kind kind, const AggregateCall *call, const Frames *frames, u32 row, i64 distance)
{
    if (distance < (kind == NTH_VALUE))
        fail(BAD_ARGUMENTS, "%.*s cannot count %ld rows", STR_ARG(call->name), distance);
    Ranges within = kind == LAG || kind == LEAD ? frames->partitions : frames->frames;
    distance = MIN(distance, UINT32_MAX);
    bool looks_back = kind == LAG || kind == LAG_IN_FRAME;
    i64 target = kind == NTH_VALUE ? within.start[row] + distance - 1 : looks_back ? row - distance : row + distance;
    return target >= within.start[row] && target < within.end[row] ? target : NO_ROW;
}

static const Vector *run_series(Kind kind, const AggregateCall *call, Arena *arena, const Frames *frames,
                                const Vector *const *arguments)
{
    Vector *result = vector_new(arena, call->result, frames->rows);
    f64 *results = result->data;
    f64 parameter = vector_f64(call->parameters.items[0]->value, 0);
    const f64 *values = kind == DECAYED_COUNT ? NULL : vector_flatten(arena, arguments[0])->data;
    const Vector *times = vector_flatten(arena, arguments[call->arguments.count - 1]);
    if (kind == DERIVATIVE)
        series_rates(results, frames, values, vector_integers(arena, times), parameter);
    else if (kind == DECAYED_MAXIMUM)
        series_decayed_maxima(arena, results, frames, (Decaying){ values, times->data, parameter });
    else
        series_decayed_sums(results, frames, (Decaying){ values, times->data, parameter });
    if (kind == DECAYED_MEAN) {
        f64 *counts = ARENA_ARRAY(arena, f64, frames->rows);
        series_decayed_sums(counts, frames, (Decaying){ NULL, times->data, parameter });
        for (u32 row = 0; row < frames->rows; row++)
            results[row] /= counts[row];
    }
    return result;
}

const Vector *window_function_run(const AggregateCall *call, Arena *arena, const Frames *frames,
                                  const Vector *const *arguments)
{
    Kind kind = kind_of(call->name);
    u32 rows = frames->rows;
    if (kind >= DERIVATIVE)
        return run_series(kind, call, arena, frames, arguments);
    if (kind < LAG)
        return ranks(kind, vector_new(arena, call->result, rows), frames,
                     kind == NTILE ? vector_integer(arguments[0], 0) : 0);
    const Vector *fallback = call->arguments.count > 2 ? arguments[2] : vector_defaults(arena, call->result, rows);
    bool is_constant = fallback->form == VECTOR_CONSTANT;
    const Vector *choices[] = { arguments[0], vector_slice(arena, fallback, 0, is_constant ? 1 : rows) };
    u32 *picked = ARENA_ARRAY(arena, u32, rows);
    for (u32 row = 0; row < rows; row++) {
        u32 other =
            other_row(kind, call, frames, row, call->arguments.count > 1 ? vector_integer(arguments[1], row) : 1);
        picked[row] = other != NO_ROW ? other : is_constant ? rows : rows + row;
    }
    return vector_gather(arena, vector_concat(arena, call->result, choices, 2), picked, rows);
}

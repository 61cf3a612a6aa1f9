/* numbers(), generate_series() and zeros(): rows that are made as they are read. */
#include <math.h>

#include "sql/engines/table_functions.h"
#include "sql/plan/pruning.h"

#define ENDLESS UINT64_MAX
/* Fewer rows are made sooner than their range could be narrowed. */
#define WORTH_NARROWING 1000000

/* Row i is first + i * step. With a step of 0, it is a UInt8. */
typedef struct {
    u64 first;
    u64 step;
    u64 rows;
} Series;

typedef struct {
    Relation relation;
    Series series;
} SeriesRelation;

typedef struct {
    Source source;
    Series series;
    u32 block_rows;
    u32 column_count;
} SeriesSource;

KERNEL void fill_series(u64 *restrict out, u64 value, u64 step, u32 rows)
{
    for (u32 i = 0; i < rows; i++, value += step)
        out[i] = value;
}

static const Vector *make_rows(Arena *arena, Series series, u64 first_row, u32 rows)
{
    Vector *vector = vector_new(arena, type_of(series.step ? TYPE_UINT64 : TYPE_UINT8), rows);
    if (series.step)
        fill_series(vector->data, series.first + first_row * series.step, series.step, rows);
    else
        memset(vector->data, 0, rows);
    return vector;
}

static bool read_series(void *state, u64 task, Pipe *pipe)
{
    const SeriesSource *source = state;
    u64 first_row = task * source->block_rows;
    u32 rows = MIN(source->block_rows, source->series.rows - first_row);
    Block block = block_new(pipe_arena(pipe), source->column_count, rows);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = make_rows(pipe_arena(pipe), source->series, first_row, rows);
    pipe_push(pipe, &block);
    return true;
}

static bool none_pass(Pruner *pruner, Arena *arena, Series series, u64 first_row, u64 last_row)
{
    Bounds bounds = { make_rows(arena, series, first_row, 1), make_rows(arena, series, last_row, 1) };
    return pruner_judge(pruner, arena, &bounds, 1)[0] == NO_ROW_PASSES;
}

/* Cuts off the rows at either end that cannot pass, so that `system.numbers WHERE number < 10` ends. */
static Series narrow_series(Context *context, Series series, const Expr *condition)
{
    bool rises = series.step && series.rows - 1 <= (UINT64_MAX - series.first) / series.step;
    if (!condition || series.rows < WORTH_NARROWING || !rises)
        return series;
    const Expr *number = expr_column(context, 0, type_of(TYPE_UINT64));
    const RangeTest *test = range_test_create(context, condition, &number, 1);
    if (!test)
        return series;

    Arena *arena = arena_child(context->arena);
    Pruner *pruner = pruner_create(context, arena, test);
    u64 start = 0, end = series.rows;
    for (u64 cut = (u64)1 << 63; cut; cut /= 2)
        if (cut <= end && none_pass(pruner, arena, series, end - cut, end - 1))
            end -= cut;
    for (u64 cut = (u64)1 << 63; cut; cut /= 2)
        if (cut <= end - start && none_pass(pruner, arena, series, start, start + cut - 1))
            start += cut;
    arena_destroy(arena);
    return (Series){ series.first + start * series.step, series.step, end - start };
}

static u64 estimate_rows(Series series)
{
    return series.rows > INT64_MAX ? 0 : series.rows;
}

static Source *scan_series(Context *context, const Relation *relation, const ScanRequest *request)
{
    Series series = narrow_series(context, ((const SeriesRelation *)relation)->series, request->condition);
    u32 block_rows = MAX(1, MIN(context->settings->max_block_size, BLOCK_ROWS));
    u64 tasks = series.rows / block_rows + (series.rows % block_rows != 0);
    Source source = { .read = read_series,
                      .task_count = MIN(tasks, INT64_MAX),
                      .estimated_rows = estimate_rows(series) };
    return &ARENA_NEW(context->shared, SeriesSource, source, series, block_rows, request->column_count)->source;
}

static const Relation *series_relation(Context *context, Str name, Field field, Series series)
{
    Relation relation = {
        .name = name, .estimated_rows = estimate_rows(series), .scan = scan_series, .promises_order = true
    };
    LIST_ADD(context->shared, &relation.fields, field);
    return &ARENA_NEW(context->shared, SeriesRelation, relation, series)->relation;
}

u64 count_argument(Context *context, const char *function, const Expr *argument)
{
    const Type *type = argument->type;
    if (!type_is_native_number(type) || vector_is_null(argument->value, 0))
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s() takes numbers, not %s", function, type_name(context->arena, type));
    f64 value = vector_f64(argument->value, 0);
    if (value < 0 || (type_is_float(type) && (value != floor(value) || value >= 0x1p64)))
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s() takes whole numbers that fit UInt64, not %g", function, value);
    return type_is_float(type) ? (u64)value : (u64)vector_integer(argument->value, 0);
}

const Relation *numbers_function(Context *context, Exprs arguments)
{
    if (arguments.count > 3)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "numbers() takes a length, or a start, a length and perhaps a step");
    u64 first = arguments.count > 1 ? count_argument(context, "numbers", arguments.items[0]) : 0;
    u64 length = arguments.count ? count_argument(context, "numbers", arguments.items[arguments.count > 1]) : ENDLESS;
    u64 step = arguments.count > 2 ? count_argument(context, "numbers", arguments.items[2]) : 1;
    if (!step)
        fail(BAD_ARGUMENTS, "The step of numbers() cannot be 0");
    Series series = { first, step, length / step + (length % step != 0) };
    return series_relation(context, STR("numbers"), (Field){ 0, STR("number"), type_of(TYPE_UINT64) }, series);
}

const Relation *series_function(Context *context, Exprs arguments)
{
    const char *name = "generate_series";
    if (arguments.count < 2 || arguments.count > 3)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s() takes a first value, a last one and perhaps a step", name);
    u64 first = count_argument(context, name, arguments.items[0]);
    u64 last = count_argument(context, name, arguments.items[1]);
    u64 step = arguments.count > 2 ? count_argument(context, name, arguments.items[2]) : 1;
    if (!step)
        fail(INVALID_SETTING_VALUE, "The step of %s() cannot be 0", name);
    Series series = { first, step, first > last ? 0 : MIN((last - first) / step, ENDLESS - 1) + 1 };
    return series_relation(context, str_of(name), (Field){ 0, str_of(name), type_of(TYPE_UINT64) }, series);
}

const Relation *zeros_function(Context *context, Exprs arguments)
{
    if (arguments.count > 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "zeros() takes only a length");
    Series series = { .rows = arguments.count ? count_argument(context, "zeros", arguments.items[0]) : ENDLESS };
    return series_relation(context, STR("zeros"), (Field){ 0, STR("zero"), type_of(TYPE_UINT8) }, series);
}

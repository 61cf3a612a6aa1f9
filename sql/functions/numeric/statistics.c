/* Statistics of a row's own values. */
#include <math.h>

#include "sql/aggregates/distributions.h"
#include "sql/functions/numeric/operands.h"

static void set_mean(Vector *means, u32 row, u256 total, u32 count)
{
    u256 remainder;
    bool is_small = wide_fits(total, true, sizeof(i64), true);
    vector_set_wide(means, row,
                    is_small ? wide_of_i128((i64)total.words[0] / (i64)count)
                             : wide_divide(total, wide_of_i128(count), true, &remainder));
}

static const Vector *run_midpoint(const Batch *batch)
{
    const Type *type = batch->call->result;
    Vector *means = vector_new(batch->arena, type, batch->rows);
    means->nulls = type->nullable ? arena_alloc(batch->arena, batch->rows) : NULL;
    for (u32 row = 0; row < batch->rows; row++) {
        u256 units = { 0 };
        f64 real = 0;
        u32 count = 0;
        for (u32 i = 0; i < batch->call->count; i++) {
            const Vector *values = batch->arguments[i];
            if (vector_is_null(values, row))
                continue;
            count++;
            if (type->layout == LAYOUT_F32)
                real = (f32)real + ((const f32 *)values->data)[row];
            else if (type->layout == LAYOUT_F64)
                real += ((const f64 *)values->data)[row];
            else
                units = wide_add(units, vector_wide(values, row));
        }
        if (means->nulls)
            means->nulls[row] = !count;
        count = MAX(count, 1);
        if (type->layout == LAYOUT_F32)
            ((f32 *)means->data)[row] = (f32)(real / count);
        else if (type->layout == LAYOUT_F64)
            ((f64 *)means->data)[row] = real / count;
        else
            set_mean(means, row, units, count);
    }
    return means;
}

static void bind_midpoint(Context *context, Call *call)
{
    if (call->count == 1) {
        call->replacement = call->arguments[0];
        return;
    }
    const Type *type = common_type(context, call->types, call->count);
    bool suits = type_is_number(type) || type_is_scaled(type) || type_is_temporal(type) || type_is_time(type) ||
                 type->id == TYPE_NOTHING;
    call_expect(context, call, 0, suits, "a number, a date or a time");
    if (type->width > sizeof(u128) || type->id == TYPE_BFLOAT16)
        fail(NOT_IMPLEMENTED, "%s does not take %s", call->function->name, type_name(context->arena, type));
    for (u32 i = 0; i < call->count; i++)
        call_cast_argument(context, call, i, type);
    call->result = type;
}

enum { Z_STATISTIC, P_VALUE, LOW_END, HIGH_END, TEST_RESULTS };

/* The interval is never pooled. `reach` is its half in standard errors. */
static void test_proportions(f64 *results, const f64 *successes, const f64 *trials, f64 reach, bool is_pooled)
{
    f64 shares[2];
    f64 variance = 0;
    bool is_valid = !isnan(reach);
    for (u32 i = 0; i < 2; i++) {
        shares[i] = successes[i] / trials[i];
        variance += shares[i] * (1 - shares[i]) / trials[i];
        is_valid &= successes[i] > 0 && successes[i] <= trials[i];
    }
    f64 pooled = (successes[0] + successes[1]) / (trials[0] + trials[1]);
    f64 gap = shares[0] - shares[1];
    f64 z = gap / sqrt(is_pooled ? pooled * (1 - pooled) * (1 / trials[0] + 1 / trials[1]) : variance);
    results[Z_STATISTIC] = z;
    results[P_VALUE] = 2 * normal_tail(fabs(z));
    results[LOW_END] = gap - reach * sqrt(variance);
    results[HIGH_END] = gap + reach * sqrt(variance);
    for (u32 i = 0; !(is_valid && isfinite(z)) && i < TEST_RESULTS; i++)
        results[i] = NAN;
}

static const Vector *run_proportions(const Batch *batch)
{
    Vector *tuples = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 i = 0; i < TEST_RESULTS; i++)
        tuples->children[i] = vector_new(batch->arena, type_of(TYPE_FLOAT64), batch->rows);
    f64 reach = 0;
    for (u32 row = 0; row < batch->rows; row++) {
        f64 level = batch_double(batch, 4, row);
        if (row == 0 || level != batch_double(batch, 4, row - 1))
            reach = normal_bound_of_tail((1 - level) / 2);
        f64 successes[] = { batch_double(batch, 0, row), batch_double(batch, 1, row) };
        f64 trials[] = { batch_double(batch, 2, row), batch_double(batch, 3, row) };
        f64 results[TEST_RESULTS];
        test_proportions(results, successes, trials, reach, *(const bool *)batch->call->data);
        for (u32 i = 0; i < TEST_RESULTS; i++)
            ((f64 *)tuples->children[i]->data)[row] = results[i];
    }
    return tuples;
}

static void bind_proportions(Context *context, Call *call)
{
    for (u32 i = 0; i < 4; i++)
        call_expect(context, call, i, type_is_integer(call->types[i]) && !type_is_signed(call->types[i]),
                    "an unsigned integer");
    call_expect(context, call, 4, type_is_float(call->types[4]), "a float");
    call_expect(context, call, 5, type_is_string(call->types[5]) && call_constant(call, 5), "a constant string");
    Str pooling = call_constant_str(context, call, --call->count);
    bool is_pooled = str_is(pooling, "pooled");
    if (!is_pooled && !str_is(pooling, "unpooled"))
        fail(BAD_ARGUMENTS, "The last argument of proportionsZTest must be 'pooled' or 'unpooled'");
    call_take_doubles(context, call, call->count);
    const Type *real = type_of(TYPE_FLOAT64);
    Str names[] = { STR("z_statistic"), STR("p_value"), STR("confidence_interval_low"),
                    STR("confidence_interval_high") };
    call->result = type_tuple(context->shared, (const Type *[]){ real, real, real, real }, names, TEST_RESULTS);
    call->data = arena_copy(context->shared, &is_pooled, sizeof is_pooled);
    call->costly = true;
}

// clang-format off
const Function statistic_functions[] = {
    { "midpoint", 1, ANY_COUNT, bind_midpoint, run_midpoint, .any_case = true, .takes_nulls = true,
      .doc = "The mean of the arguments that are not NULL, in their common type.",
      .example = { "midpoint(1, 2, NULL, 4)", "2" } },
    { "avg2", 2, 2, bind_midpoint, run_midpoint, .any_case = true, .takes_nulls = true,
      .doc = "The midpoint of two values.", .example = { "avg2(1, 2.5)", "1.75" } },
    { "proportionsZTest", 6, 6, bind_proportions, run_proportions,
      .doc = "Z, its p-value and the interval of the difference, from two counts of successes, two of trials, a "
             "confidence level, and 'pooled' or 'unpooled'.",
      .example = { "round(proportionsZTest(10, 11, 100, 101, 0.95, 'pooled').2, 3)", "0.836" } },
    { 0 },
};
// clang-format on

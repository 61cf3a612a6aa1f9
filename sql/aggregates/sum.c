/* count, sum and avg. A state is a total as wide as its type, and for some a count after that. */
#include "runtime/column/selection.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/wrappers.h"
#include "sql/functions/number.h"

typedef u128 Total128 __attribute__((aligned(8)));

/* The state for totals of one word. */
typedef struct {
    union {
        u64 as_u64;
        f64 as_f64;
    } total;
    u64 count;
} Sum;

#define FEW_GROUPS 128
#define LANES 8
#define FEWEST_ROWS_FOR_LANES 8192

#define TEMPLATE "sql/aggregates/sum.inc"
#include "runtime/column/each_number.h"

typedef struct {
    AggregateOps ops;
    const Type *total;
} SumOps;

static const Type *total_of(const AggregateOps *ops)
{
    return ((const SumOps *)ops)->total;
}

static void add_count(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                      u32 rows)
{
    if (!states.ids) {
        *(u64 *)states.base += rows;
        return;
    }
#pragma GCC unroll 4
    for (u32 row = 0; row < rows; row++)
        ++*(u64 *)(states.base + states.ids[row] * states.stride);
}

bool ops_only_count(const AggregateOps *ops)
{
    return ops->add == add_count;
}

void count_where(States states, const u8 *mask, u32 rows)
{
    if (!states.ids) {
        *(u64 *)states.base += count_nonzero(mask, rows);
        return;
    }
#pragma GCC unroll 4
    for (u32 row = 0; row < rows; row++)
        *(u64 *)(states.base + states.ids[row] * states.stride) += mask[row];
}

static bool keeps_count(const AggregateOps *ops)
{
    return ops->size > total_of(ops)->width;
}

static States counts_of(const AggregateOps *ops, States states)
{
    states.base += total_of(ops)->width;
    return states;
}

static void add_sum(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                    u32 rows)
{
    static void (*const all[])(Sum *, const void *, size_t) = PER_NUMBER(sum_all);
    static void (*const each[])(States, const void *, size_t, bool) = PER_NUMBER(sum_each);
    const Vector *values = vector_flatten(work->arena, arguments[0]);
    if (states.ids) {
        each[values->type->layout](states, values->data, rows, keeps_count(ops));
        return;
    }
    all[values->type->layout]((Sum *)states.base, values->data, rows);
    if (keeps_count(ops))
        ((Sum *)states.base)->count += rows;
}

/* The halves are added apart, where they cannot overflow, so that this vectorises. */
KERNEL u128 sum_into_128_bits(const u64 *values, size_t rows)
{
    u64 low = 0;
    u64 high = 0;
    for (size_t row = 0; row < rows; row++) {
        low += (u32)values[row];
        high += (values[row] ^ (u64)1 << 63) >> 32;
    }
    return low + ((u128)high << 32) - ((u128)rows << 63);
}

static void add_wide(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                     u32 rows)
{
    const Vector *values = vector_flatten(work->arena, arguments[0]);
    if (values->type->width == sizeof(u256)) {
        for (u32 row = 0; row < rows; row++)
            *(u256 *)state_at(states, row) = wide_add(*(u256 *)state_at(states, row), ((u256 *)values->data)[row]);
    } else if (values->type->width == sizeof(u128)) {
        for (u32 row = 0; row < rows; row++)
            *(Total128 *)state_at(states, row) += ((const Total128 *)values->data)[row];
    } else if (states.ids) {
        const i64 *units = (const i64 *)words_of(work->arena, values);
#pragma GCC unroll 4
        for (u32 row = 0; row < rows; row++)
            *(Total128 *)(states.base + states.ids[row] * states.stride) += (u128)units[row];
    } else {
        *(Total128 *)states.base += sum_into_128_bits(words_of(work->arena, values), rows);
    }
    if (keeps_count(ops))
        add_count(ops, work, counts_of(ops, states), NULL, rows);
}

static void merge_sums(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    u32 width = total_of(ops)->width;
    bool is_float = type_is_float(total_of(ops));
    bool counts = keeps_count(ops);
    for (u32 i = 0; i < count; i++) {
        u8 *target = state_at(into, i);
        const u8 *source = state_at(from, i);
        if (is_float)
            *(f64 *)target += *(const f64 *)source;
        else if (width == sizeof(u64))
            *(u64 *)target += *(const u64 *)source;
        else if (width == sizeof(u128))
            *(Total128 *)target += *(const Total128 *)source;
        else
            *(u256 *)target = wide_add(*(u256 *)target, *(const u256 *)source);
        if (counts)
            *(u64 *)(target + width) += *(const u64 *)(source + width);
    }
}

static const Vector *finish_total(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    if (ops->result->layout != LAYOUT_F32)
        return states_values(work->arena, ops->result, states, count);
    return vector_of_units(work->arena, ops->result, states_values(work->arena, total_of(ops), states, count)->data,
                           count);
}

static const Vector *finish_both(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Vector *result = vector_new(work->arena, ops->result, count);
    result->children[0] = states_values(work->arena, total_of(ops), states, count);
    result->children[1] = states_values(work->arena, type_of(TYPE_UINT64), counts_of(ops, states), count);
    return result;
}

static const Vector *finish_mean(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    f64 *means = (f64 *)reals_of(work->arena, states_values(work->arena, total_of(ops), states, count));
    bool is_time = type_is_temporal(ops->result);
    for (u32 i = 0; i < count; i++) {
        means[i] /= (f64) * (const u64 *)state_at(counts_of(ops, states), i);
        means[i] = is_time ? rint(means[i]) : means[i];
    }
    return vector_of_units(work->arena, ops->result, means, count);
}

static const AggregateOps *bind_count(Context *context, const Signature *signature)
{
    const Type *total = type_of(TYPE_UINT64);
    return &ARENA_NEW(context->shared, SumOps, { sizeof(u64), add_count, merge_sums, finish_total, total }, total)->ops;
}

const Type *sum_type(Context *context, const Type *type)
{
    if (type->id == TYPE_DECIMAL)
        return type_decimal(context->shared, decimal_digits(MAX(type->width, sizeof(u128))), type->scale);
    if (type_is_float(type))
        return type_of(TYPE_FLOAT64);
    return type_integer(layout_is_signed_integer(type->layout), MAX(type->width, sizeof(u64)));
}

enum { TOTAL, WRAPPED_TOTAL, TOTAL_AND_COUNT, MEAN };

static const AggregateOps *bind_sum(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    int variant = signature->function->variant;
    bool is_time = variant == MEAN && type_is_temporal(type);
    bool suits = type_is_number(type) || type->id == TYPE_DECIMAL ||
                 (type->id == TYPE_ENUM && variant < TOTAL_AND_COUNT) || is_time;
    signature_expect(context, signature, 0, suits, "a number");
    const Type *total = is_time ? type_of(TYPE_INT128) : sum_type(context, type);
    AggregateOps ops = { total->width, type_is_wide(total) ? add_wide : add_sum, merge_sums, finish_total, total };
    if (variant == WRAPPED_TOTAL) {
        ops.result = type->id == TYPE_DECIMAL ? type : type_of_layout(type->layout);
    } else if (variant == TOTAL_AND_COUNT) {
        ops.finish = finish_both;
        ops.result = type_tuple(context->shared, (const Type *[]){ total, type_of(TYPE_UINT64) }, NULL, 2);
    } else if (variant == MEAN) {
        ops.finish = finish_mean;
        ops.result = is_time ? type : type_of(TYPE_FLOAT64);
    }
    ops.size += variant >= TOTAL_AND_COUNT ? sizeof(u64) : 0;
    return &ARENA_NEW(context->shared, SumOps, ops, total)->ops;
}

enum { FIRST_DEFAULT, ALWAYS_NULL, ALWAYS_ZERO };

static const AggregateOps *bind_nothing(Context *context, const Signature *signature)
{
    int variant = signature->function->variant;
    const Type *null = type_nullable(context->shared, type_of(TYPE_NOTHING));
    if (variant == FIRST_DEFAULT && signature->count)
        return ops_constant(context, signature->types[0]);
    return ops_constant(context, variant == ALWAYS_ZERO ? type_of(TYPE_UINT64) : null);
}

const Aggregate sum_aggregates[] = {
    { ABOUT("count", "Counts rows, or those where the argument is not NULL.", "count() FROM numbers(3)", "3",
            .any_case = true),
      0, 1, bind_count, .never_null = true },
    { ABOUT("sum", "Adds up numbers. Integers of up to 64 bits wrap at 64 bits.", "sum(number) FROM numbers(4)", "6",
            .any_case = true),
      1, 1, bind_sum, TOTAL },
    { ABOUT("sumWithOverflow", "Adds up numbers in their own type, which may wrap.",
            "sumWithOverflow(200) FROM numbers(2)", "144"),
      1, 1, bind_sum, WRAPPED_TOTAL },
    { ABOUT("sumCount", "The sum and the count, as a tuple.", "sumCount(number) FROM numbers(4)", "(6,4)"), 1, 1,
      bind_sum, TOTAL_AND_COUNT, .keeps_result_type = true },
    { ABOUT("avg", "The arithmetic mean, or nan of no rows.", "avg(number) FROM numbers(4)", "1.5", .any_case = true),
      1, 1, bind_sum, MEAN },
    { ABOUT("nothing", "The default of the first argument's type.", "nothing(7)", "0"), 0, UINT32_MAX, bind_nothing,
      FIRST_DEFAULT, UINT32_MAX, .takes_nulls = true },
    { ABOUT("nothingNull", "NULL. Most functions stand for this when given the constant NULL.", "nothingNull(7)",
            "\\N"),
      0, UINT32_MAX, bind_nothing, ALWAYS_NULL, UINT32_MAX, .takes_nulls = true },
    { ABOUT("nothingUInt64", "Zero. Counts stand for this when given the constant NULL.", "nothingUInt64(7)", "0"), 0,
      UINT32_MAX, bind_nothing, ALWAYS_ZERO, UINT32_MAX, .takes_nulls = true },
    { { 0 } },
};

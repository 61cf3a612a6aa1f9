/* Functions whose state is a few words that each row updates. */
#include <math.h>

#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_list.h"
#include "sql/exec/mask.h"
#include "sql/functions/number.h"

typedef struct {
    AggregateOps ops;
    int variant;
    u32 count;
} FoldOps;

static const AggregateOps *fold_ops(Context *context, const Signature *signature, AggregateOps ops)
{
    return &ARENA_NEW(context->shared, FoldOps, ops, signature->function->variant, signature->count)->ops;
}

static const Vector *finish_value(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    return states_values(work->arena, ops->result, states, count);
}

/* AND keeps the bits that were ever clear, so that its empty state is zero too. */
enum { BITS_OR, BITS_XOR, BITS_AND };

INLINE void fold_bits(States states, States sources, u32 count, u32 size, bool toggles, u64 flip)
{
    for (u32 at = 0; at < size; at += sizeof(u64)) {
        u64 all = 0;
        for (u32 i = 0; i < count; i++) {
            u64 bits = load_u64((u8 *)state_at(sources, i) + at) ^ flip;
            if (states.stride) {
                u64 *word = (u64 *)((u8 *)state_at(states, i) + at);
                *word = toggles ? *word ^ bits : *word | bits;
            }
            all = toggles ? all ^ bits : all | bits;
        }
        u64 *only = (u64 *)(states.base + at);
        if (!states.stride)
            *only = toggles ? *only ^ all : *only | all;
    }
}

static void add_bits(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                     u32 rows)
{
    int variant = ((const FoldOps *)ops)->variant;
    const void *words = type_is_wide(ops->result) ? vector_flatten(work->arena, arguments[0])->data
                                                  : (const void *)words_of(work->arena, arguments[0]);
    States sources = { (u8 *)words, ops->size };
    if (variant == BITS_XOR)
        fold_bits(states, sources, rows, ops->size, true, 0);
    else
        fold_bits(states, sources, rows, ops->size, false, variant == BITS_AND ? UINT64_MAX : 0);
}

static void merge_bits(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    fold_bits(into, from, count, ops->size, ((const FoldOps *)ops)->variant == BITS_XOR, 0);
}

static const Vector *finish_bits(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Vector *result = states_values(work->arena, ops->result, states, count);
    for (size_t i = 0; ((const FoldOps *)ops)->variant == BITS_AND && i < (size_t)count * ops->result->width; i++)
        ((u8 *)result->data)[i] ^= UINT8_MAX;
    return result;
}

static const AggregateOps *bind_bits(Context *context, const Signature *signature)
{
    const Type *type = type_of_layout(MIN(signature->types[0]->layout, LAYOUT_I256));
    signature_expect(context, signature, 0, type_is_integer(signature->types[0]), "an integer");
    return fold_ops(context, signature,
                    (AggregateOps){ MAX(type->width, sizeof(u64)), add_bits, merge_bits, finish_bits, type });
}

static void add_retention(const AggregateOps *ops, const AggregateWork *work, States states,
                          const Vector *const *arguments, u32 rows)
{
    for (u32 i = 0; i < ((const FoldOps *)ops)->count; i++) {
        const u8 *holds = mask_of_true(work->arena, arguments[i]);
        for (u32 row = 0; row < rows; row++)
            *(u64 *)state_at(states, row) |= (u64)holds[row] << i;
    }
}

static const Vector *finish_retention(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    u32 size = ((const FoldOps *)ops)->count;
    Vector *flags = vector_new(work->arena, type_of(TYPE_UINT8), elements_checked((u64)count * size));
    for (u32 i = 0; i < count; i++) {
        u64 seen = *(u64 *)state_at(states, i);
        for (u32 at = 0; at < size; at++)
            ((u8 *)flags->data)[i * size + at] = seen >> at & seen & 1;
    }
    return vector_of_rows(work->arena, ops->result, count, size, flags);
}

static const AggregateOps *bind_retention(Context *context, const Signature *signature)
{
    signature_expect_conditions(context, signature, 0);
    const Type *result = type_array(context->shared, type_of(TYPE_UINT8));
    return fold_ops(context, signature,
                    (AggregateOps){ sizeof(u64), add_retention, merge_bits, finish_retention, result });
}

typedef struct {
    f64 total;
    f64 excess;
} Compensated;

INLINE void compensated_add(Compensated *sum, f64 value)
{
    f64 corrected = value - sum->excess;
    f64 total = sum->total + corrected;
    *sum = (Compensated){ total, (total - sum->total) - corrected };
    if (UNLIKELY(!isfinite(total)))
        sum->excess = 0;
}

static void add_kahan(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                      u32 rows)
{
    const f64 *values = units_of(work->arena, arguments[0]);
    if (states.stride) {
        for (u32 row = 0; row < rows; row++)
            compensated_add(state_at(states, row), values[row]);
        return;
    }
    Compensated sum = *(Compensated *)states.base;
    for (u32 row = 0; row < rows; row++)
        compensated_add(&sum, values[row]);
    *(Compensated *)states.base = sum;
}

static void merge_kahan(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        const Compensated *source = state_at(from, i);
        compensated_add(state_at(into, i), source->total);
        compensated_add(state_at(into, i), -source->excess);
    }
}

static const AggregateOps *bind_kahan(Context *context, const Signature *signature)
{
    if (signature->types[0]->id == TYPE_DECIMAL)
        return ops_of(context, "sum", signature->types[0]);
    signature_expect_numbers(context, signature);
    return fold_ops(context, signature,
                    (AggregateOps){ sizeof(Compensated), add_kahan, merge_kahan, finish_value, type_of(TYPE_FLOAT64) });
}

/* A run of rows. Each end is a time and a value, as order keys. */
typedef struct {
    union {
        u64 word;
        f64 real;
    } rises;
    Pair first;
    Pair last;
    u64 seen;
} Run;

INLINE void run_rise(Run *run, u64 from, u64 to, bool is_float)
{
    if (!is_float)
        run->rises.word += to > from ? to - from : 0;
    else if (to > from)
        run->rises.real += fmax(order_key_units(to, LAYOUT_F64) - order_key_units(from, LAYOUT_F64), 0);
}

static void add_deltas(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    const u64 *values = order_keys_of(work->arena, arguments[0]);
    const u64 *times = ((const FoldOps *)ops)->count == 2 ? order_keys_of(work->arena, arguments[1]) : NULL;
    bool is_float = type_is_float(ops->result);
    for (u32 row = 0; row < rows; row++) {
        Run *run = state_at(states, row);
        Pair point = { times ? times[row] : 0, values[row] };
        if (run->seen)
            run_rise(run, run->last.second, point.second, is_float);
        else
            run->first = point;
        run->last = point;
        run->seen = true;
    }
}

static void merge_deltas(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    bool is_float = type_is_float(ops->result);
    for (u32 i = 0; i < count; i++) {
        Run *target = state_at(into, i);
        const Run *source = state_at(from, i);
        if (!target->seen || !source->seen) {
            *target = source->seen ? *source : *target;
            continue;
        }
        bool comes_first = source->first.first < target->first.first;
        Run joined = comes_first ? *source : *target;
        const Run *later = comes_first ? target : source;
        run_rise(&joined, joined.last.second, later->first.second, is_float);
        if (is_float)
            joined.rises.real += later->rises.real;
        else
            joined.rises.word += later->rises.word;
        joined.last = later->last;
        *target = joined;
    }
}

static const Vector *finish_deltas(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    if (!type_is_float(ops->result))
        return finish_value(ops, work, states, count);
    const f64 *rises = states_values(work->arena, type_of(TYPE_FLOAT64), states, count)->data;
    return vector_of_units(work->arena, ops->result, rises, count);
}

static void expect_numbers_or_times(Context *context, const Signature *signature)
{
    for (u32 i = 0; i < signature->count; i++) {
        const Type *type = signature->types[i];
        signature_expect(context, signature, i, type_is_native_number(type) || type_is_temporal(type),
                         "a number of at most 64 bits");
    }
}

static const AggregateOps *bind_deltas(Context *context, const Signature *signature)
{
    expect_numbers_or_times(context, signature);
    const Type *result = type_of_layout(signature->types[0]->layout);
    return fold_ops(context, signature, (AggregateOps){ sizeof(Run), add_deltas, merge_deltas, finish_deltas, result });
}

typedef struct {
    f64 left[2];
    f64 right[2];
    u64 seen;
} Bounds;

INLINE void bounds_add(Bounds *bounds, const f64 point[2])
{
    if (!bounds->seen || point[0] < bounds->left[0])
        memcpy(bounds->left, point, sizeof bounds->left);
    if (!bounds->seen || point[0] > bounds->right[0])
        memcpy(bounds->right, point, sizeof bounds->right);
    bounds->seen = true;
}

static void add_bounds(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    const f64 *x = reals_of(work->arena, arguments[0]);
    const f64 *y = reals_of(work->arena, arguments[1]);
    for (u32 row = 0; row < rows; row++)
        bounds_add(state_at(states, row), (f64[]){ x[row], y[row] });
}

static void merge_bounds(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        const Bounds *source = state_at(from, i);
        if (source->seen) {
            bounds_add(state_at(into, i), source->left);
            bounds_add(state_at(into, i), source->right);
        }
    }
}

static const Vector *finish_slope(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Vector *result = vector_new(work->arena, ops->result, count);
    for (u32 i = 0; i < count; i++) {
        const Bounds *bounds = state_at(states, i);
        ((f64 *)result->data)[i] = (bounds->right[1] - bounds->left[1]) / (bounds->right[0] - bounds->left[0]);
    }
    return result;
}

static const AggregateOps *bind_slope(Context *context, const Signature *signature)
{
    for (u32 i = 0; i < signature->count; i++) {
        const Type *type = signature->types[i];
        signature_expect(context, signature, i, type->layout < NATIVE_LAYOUTS || type->id == TYPE_DECIMAL,
                         "a number or a time");
    }
    return fold_ops(context, signature,
                    (AggregateOps){ sizeof(Bounds), add_bounds, merge_bounds, finish_slope, type_of(TYPE_FLOAT64) });
}

const Aggregate fold_aggregates[] = {
    { ABOUT("groupBitOr", "The bits set in any value.", "groupBitOr(number) FROM numbers(4, 3)", "7",
            .aliases = "BIT_OR"),
      1, 1, bind_bits, BITS_OR },
    { ABOUT("groupBitXor", "The bits set in an odd number of values.", "groupBitXor(number) FROM numbers(4, 2)", "1",
            .aliases = "BIT_XOR"),
      1, 1, bind_bits, BITS_XOR },
    { ABOUT("groupBitAnd", "The bits set in every value.", "groupBitAnd(number) FROM numbers(4, 3)", "4",
            .aliases = "BIT_AND"),
      1, 1, bind_bits, BITS_AND },
    { ABOUT("retention", "For each condition, whether both it and the first held in some row.",
            "retention(number = 0, number = 1, number = 9) FROM numbers(3)", "[1,1,0]"),
      2, 32, bind_retention, BITS_OR },
    { ABOUT("sumKahan", "Adds up floats, making up for rounding errors.", "sumKahan(0.1) FROM numbers(10)", "1"), 1, 1,
      bind_kahan },
    { ABOUT("deltaSum", "Adds up the rises from each row to the next.", "deltaSum(number % 3) FROM numbers(6)", "4"), 1,
      1, bind_deltas, .never_null = true },
    { ABOUT("deltaSumTimestamp", "As deltaSum, with a time that puts merged states in order.",
            "deltaSumTimestamp(number % 3, number) FROM numbers(6)", "4"),
      2, 2, bind_deltas, .never_null = true },
    { ABOUT("boundingRatio", "The slope from the leftmost point to the rightmost.",
            "boundingRatio(number, number * number) FROM numbers(4)", "3"),
      2, 2, bind_slope },
    { { 0 } },
};

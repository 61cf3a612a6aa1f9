/* Sums, extremes and differences within each array. */
#include "runtime/column/compare.h"
#include "sql/functions/collections/arrays.h"
#include "sql/functions/families.h"
#include "sql/functions/number.h"

#define TEMPLATE "sql/functions/collections/totals.inc"
#include "runtime/column/each_number.h"
#include "sql/functions/open/open.h"

typedef void Reduction(void *out, const void *values, const Span *spans, u32 rows);

static Reduction *const sum_loops[] = PER_NUMBER(sums);
static Reduction *const least_loops[] = PER_NUMBER(least);
static Reduction *const greatest_loops[] = PER_NUMBER(greatest);

const Type *type_of_sum(Context *context, const Type *type)
{
    if (type->nullable)
        return NULL;
    if (type->id == TYPE_DECIMAL)
        return type_decimal(context->shared, decimal_digits(MAX(type->width, sizeof(u128))), type->scale);
    if (type_is_float(type))
        return type_of(TYPE_FLOAT64);
    return type_is_integer(type) ? type_integer(type_is_signed(type), MAX(type->width, sizeof(u64))) : NULL;
}

static _Noreturn void refuse_values(Context *context, const Call *call, const Type *type)
{
    fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s needs numbers, not %s", call->function->name, type_name(context->arena, type));
}

static const Type *take_addends(Context *context, Call *call)
{
    const Type *type = call_take_mapped(context, call, 0);
    const Type *sum = type_of_sum(context, type);
    if (!sum)
        refuse_values(context, call, type);
    return sum;
}

static const Vector *sums_of(const Batch *batch, const Type *type)
{
    Packed packed = arrays_map(batch, 0);
    const Vector *values = vector_flatten(batch->arena, packed.values);
    Vector *sums = vector_new(batch->arena, type, batch->rows);
    if (!type_is_wide(type)) {
        sum_loops[values->type->layout](sums->data, values->data, packed.spans, packed.rows);
        return sums;
    }
    for (u32 row = 0; row < packed.rows; row++) {
        u256 sum = { 0 };
        for (u32 at = packed.spans[row].start; at < span_end(packed.spans[row]); at++)
            sum = wide_add(sum, vector_wide(values, at));
        vector_set_wide(sums, row, sum);
    }
    return sums;
}

static const Vector *run_sum(const Batch *batch)
{
    return sums_of(batch, batch->call->result);
}

static void bind_sum(Context *context, Call *call)
{
    call->result = take_addends(context, call);
}

static const Vector *run_average(const Batch *batch)
{
    const Vector *sums = sums_of(batch, batch->call->data);
    const f64 *totals = vector_cast(batch->context, batch->arena, sums, batch->call->result, CAST_SQL)->data;
    const Span *spans = batch->arguments[0]->data;
    f64 *averages = ARENA_ARRAY(batch->arena, f64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        averages[row] = totals[row] / MAX(spans[row].size, 1);
    return batch_values(batch, averages);
}

static void bind_average(Context *context, Call *call)
{
    call->data = take_addends(context, call);
    call->result = type_of(TYPE_FLOAT64);
}

static const Vector *run_product(const Batch *batch)
{
    Packed packed = arrays_map(batch, 0);
    const f64 *values = vector_flatten(batch->arena, packed.values)->data;
    f64 *products = ARENA_ARRAY(batch->arena, f64, batch->rows);
    for (u32 row = 0; row < packed.rows; row++) {
        f64 product = packed.spans[row].size > 0;
        for (u32 at = packed.spans[row].start; at < span_end(packed.spans[row]); at++)
            product *= values[at];
        products[row] = product;
    }
    return batch_values(batch, products);
}

static void bind_product(Context *context, Call *call)
{
    bind_average(context, call);
    call_cast_mapped(context, call, call->result);
}

static const Vector *run_extreme(const Batch *batch)
{
    Reduction *const *loops = batch->call->data;
    const Type *type = batch->call->result;
    Packed packed = arrays_map(batch, 0);
    if (type->layout < NATIVE_LAYOUTS && !type->nullable && type->id != TYPE_ENUM) {
        Vector *result = vector_new(batch->arena, type, batch->rows);
        loops[type->layout](result->data, vector_flatten(batch->arena, packed.values)->data, packed.spans, packed.rows);
        return result;
    }
    bool greatest = loops == greatest_loops;
    const Vector *keys = vector_order_keys(batch->arena, packed.values);
    u32 *positions = ARENA_ARRAY(batch->arena, u32, batch->rows);
    for (u32 row = 0; row < packed.rows; row++) {
        Span span = packed.spans[row];
        u32 best = span.size ? span.start : NO_ELEMENT;
        for (u32 at = span.start + 1; at < span_end(span); at++) {
            int order = value_compare(keys, at, keys, best, greatest);
            best = (greatest ? order > 0 : order < 0) ? at : best;
        }
        positions[row] = best;
    }
    return elements_pick(batch->arena, type, packed.values, positions, batch->rows);
}

static void bind_extreme(Context *context, Call *call)
{
    call->result = call_take_mapped(context, call, 0);
}

typedef enum { RUNNING_SUM, RUNNING_SUM_FROM_ZERO, DIFFERENCE } Scan;

INLINE void scan_floats(f64 *restrict out, const f64 *values, Span span, Scan scan)
{
    f64 sum = 0;
    for (size_t at = span.start; at < span_end(span); at++) {
        sum += values[at];
        sum = scan == RUNNING_SUM_FROM_ZERO && sum < 0 ? 0 : sum;
        out[at] = scan != DIFFERENCE ? sum : at > span.start ? values[at] - values[at - 1] : 0;
    }
}

INLINE void scan_words(u64 *restrict out, const u64 *values, Span span, Scan scan)
{
    u64 sum = 0;
    for (size_t at = span.start; at < span_end(span); at++) {
        sum += values[at];
        sum = scan == RUNNING_SUM_FROM_ZERO && (i64)sum < 0 ? 0 : sum;
        out[at] = scan != DIFFERENCE ? sum : at > span.start ? values[at] - values[at - 1] : 0;
    }
}

static void scan_wide(Vector *out, const Vector *values, Span span, Scan scan)
{
    u256 result = { 0 };
    for (u32 at = span.start; at < span_end(span); at++) {
        if (scan != DIFFERENCE)
            result = wide_add(result, vector_wide(values, at));
        else if (at > span.start)
            result = wide_subtract(vector_wide(values, at), vector_wide(values, at - 1));
        if (scan == RUNNING_SUM_FROM_ZERO && wide_is_negative(result))
            result = (u256){ 0 };
        vector_set_wide(out, at, result);
    }
}

/* Native values are widened to 64 bits, and the results narrowed again. */
static const Vector *run_scan(const Batch *batch)
{
    const Type *type = batch->call->result->children[0];
    Scan scan = *(const Scan *)batch->call->data;
    scan = scan == RUNNING_SUM_FROM_ZERO && !type_is_signed(type) ? RUNNING_SUM : scan;
    Packed packed = arrays_map(batch, 0);
    const Vector *values = vector_flatten(batch->arena, packed.values);
    Vector *result = vector_new(batch->arena, type, values->rows);
    if (type_is_wide(type)) {
        for (u32 row = 0; row < packed.rows; row++)
            scan_wide(result, values, packed.spans[row], scan);
        return batch_arrays(batch, packed.spans, result);
    }
    Layout widest = type_is_float(type) ? LAYOUT_F64 : LAYOUT_I64;
    void *in = ARENA_ARRAY(batch->arena, u64, values->rows);
    void *out = type->width == sizeof(u64) ? result->data : ARENA_ARRAY(batch->arena, u64, values->rows);
    numbers_convert(in, widest, values->data, values->type->layout, values->rows);
    for (u32 row = 0; row < packed.rows; row++) {
        if (widest == LAYOUT_F64)
            scan_floats(out, in, packed.spans[row], scan);
        else
            scan_words(out, in, packed.spans[row], scan);
    }
    if (out != result->data)
        numbers_convert(result->data, type->layout, out, widest, values->rows);
    return batch_arrays(batch, packed.spans, result);
}

static void bind_running_sum(Context *context, Call *call)
{
    call->result = type_array(context->shared, take_addends(context, call));
}

static void bind_difference(Context *context, Call *call)
{
    const Type *type = call_take_mapped(context, call, 0);
    if (type->nullable || !(type_is_number(type) || type_is_scaled(type) || type_is_temporal(type)))
        refuse_values(context, call, type);
    if (type_is_scaled(type))
        type =
            type->id == TYPE_DECIMAL ? type : type_decimal(context->shared, decimal_digits(type->width), type->scale);
    else if (type_is_float(type))
        type = type_of(TYPE_FLOAT64);
    else if (type->id == TYPE_DATE32)
        type = type_of(TYPE_INT32);
    else
        type = type_integer(true, type->width < sizeof(u64) ? 2 * type->width : type->width);
    call->result = type_array(context->shared, type);
}

#define TOTAL(name, bind, kernel) name, 1, ANY_COUNT, bind, kernel, .lambda_parameters = element_parameters

// clang-format off
const Function array_total_functions[] = {
    { TOTAL("arraySum", bind_sum, run_sum),
      .doc = "The sum of the elements, or of a lambda's results.", .example = { "arraySum([1, 2])", "3" } },
    { TOTAL("arrayAvg", bind_average, run_average),
      .doc = "The mean of the elements, or 0 if there are none.", .example = { "arrayAvg([1, 2])", "1.5" } },
    { TOTAL("arrayProduct", bind_product, run_product),
      .doc = "The product of the elements, or 0 if there are none.", .example = { "arrayProduct([2, 3])", "6" } },
    { TOTAL("arrayMin", bind_extreme, run_extreme), .data = least_loops, .drops_low_cardinality = true,
      .doc = "The least element, or the default.", .example = { "arrayMin([2, 1])", "1" } },
    { TOTAL("arrayMax", bind_extreme, run_extreme), .data = greatest_loops, .drops_low_cardinality = true,
      .doc = "The greatest element, or the default.", .example = { "arrayMax([2, 1])", "2" } },
    { TOTAL("arrayCumSum", bind_running_sum, run_scan), .data = &(const Scan){ RUNNING_SUM },
      .doc = "The running sums.", .example = { "arrayCumSum([1, 2, 3])", "[1,3,6]" } },
    { TOTAL("arrayCumSumNonNegative", bind_running_sum, run_scan), .data = &(const Scan){ RUNNING_SUM_FROM_ZERO },
      .doc = "Running sums that start again from 0 when they fall below it.",
      .example = { "arrayCumSumNonNegative([1, -3, 2])", "[1,0,2]" } },
    { TOTAL("arrayDifference", bind_difference, run_scan), .data = &(const Scan){ DIFFERENCE },
      .doc = "Each element minus the one before; 0 for the first.",
      .example = { "arrayDifference([1, 4, 2])", "[0,3,-2]" } },
    { 0 },
};
// clang-format on

/* Lengths of vectors and distances between them. A vector is an array or a tuple of numbers, or a QBit. */
#include <tgmath.h>

#include "runtime/column/bit_planes.h"
#include "sql/functions/collections/arrays.h"
#include "sql/functions/collections/qbits.h"
#include "sql/functions/collections/tuples.h"
#include "sql/functions/families.h"

/* Those before MEASURE_DOT also measure one vector. */
typedef enum {
    MEASURE_L1,
    MEASURE_L2,
    MEASURE_L2_SQUARED,
    MEASURE_LINF,
    MEASURE_LP,
    MEASURE_DOT,
    MEASURE_COSINE
} Measure;

typedef struct {
    Measure measure;
    f64 power;
} Metric;

typedef struct {
    Operand spans;
    const void *values;
} Side;

#define TEMPLATE "sql/functions/collections/distances.inc"
#define FLOATS_ONLY
#include "runtime/column/each_number.h"

static Side side_of(const Batch *batch, u32 index)
{
    const Vector *arrays = batch->arguments[index];
    return (Side){ operand_of(arrays), vector_flatten(batch->arena, elements_under(arrays))->data };
}

static const Vector *run_measure(const Batch *batch)
{
    Side a = side_of(batch, 0);
    Side b = batch->call->count > 1 ? side_of(batch, 1) : (Side){ 0 };
    if (batch->call->count > 1)
        arrays_require_same_sizes(batch, vector_flatten(batch->arena, batch->arguments[0])->data,
                                  vector_flatten(batch->arena, batch->arguments[1])->data);
    Metric metric = *(const Metric *)batch->call->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    if (result->type->layout == LAYOUT_F32)
        measure_rows_f32(result->data, metric, a, b, batch->rows);
    else
        measure_rows_f64(result->data, metric, a, b, batch->rows);
    return result;
}

static const Expr *expr_f64(Context *context, f64 value)
{
    return expr_constant(context, vector_of_f64(context->arena, value));
}

static const Expr *tuple_norm(Context *context, Metric metric, const Expr *tuple)
{
    Exprs terms = { 0 };
    for (u32 field = 0; field < tuple->type->child_count; field++) {
        const Expr *value = expr_field(context, tuple, field);
        bool squares = metric.measure == MEASURE_L2 || metric.measure == MEASURE_L2_SQUARED;
        value = squares ? EXPR_CALL_OF(context, "multiply", value, value) : EXPR_CALL_OF(context, "abs", value);
        if (metric.measure == MEASURE_LP)
            value = EXPR_CALL_OF(context, "pow", value, expr_f64(context, metric.power));
        if (metric.measure == MEASURE_LINF)
            value = expr_cast_values(context, value, type_of(TYPE_FLOAT64));
        LIST_ADD(context->arena, &terms, value);
    }
    const Expr *total = exprs_combine(context, metric.measure == MEASURE_LINF ? "greatest" : "plus", terms);
    if (metric.measure == MEASURE_LP)
        return EXPR_CALL_OF(context, "pow", total, expr_f64(context, 1 / metric.power));
    return metric.measure == MEASURE_L2 ? EXPR_CALL_OF(context, "sqrt", total) : total;
}

static const Expr *measure_tuples(Context *context, const Call *call, Metric metric)
{
    const Expr *a = call->arguments[0];
    if (call->count == 1)
        return tuple_norm(context, metric, a);
    const Expr *b = call->arguments[1];
    call_expect(context, call, 1, b->type->id == TYPE_TUPLE, "a tuple");
    if (metric.measure < MEASURE_DOT)
        return tuple_norm(context, metric, EXPR_CALL_OF(context, "tupleMinus", a, b));
    const Expr *dot = exprs_combine(context, "plus", call_each_field(context, call, "multiply"));
    if (metric.measure == MEASURE_DOT)
        return dot;
    Metric length = { MEASURE_L2 };
    const Expr *lengths =
        EXPR_CALL_OF(context, "multiply", tuple_norm(context, length, a), tuple_norm(context, length, b));
    return EXPR_CALL_OF(context, "minus", expr_f64(context, 1), EXPR_CALL_OF(context, "divide", dot, lengths));
}

/* Exact, in the type of one product. */
static const Expr *integer_dot_product(Context *context, const Call *call)
{
    Field fields[2];
    const Expr *factors[2];
    for (u32 i = 0; i < 2; i++) {
        factors[i] = call_operand(context, call, 2, i);
        fields[i] = (Field){ i, .type = factors[i]->type };
    }
    const Expr *product = expr_call(context, STR("multiply"), factors, 2);
    const Expr *sum =
        expr_bind_lambda(context, function_find(STR("arraySum")), (Fields){ fields, 2 }, product, call->arguments, 2);
    return expr_cast(context, sum, product->type, CAST_SQL);
}

/* Reads and drops the last argument of an Lp function. */
static Metric take_metric(Context *context, Call *call)
{
    Metric metric = *(const Metric *)call->data;
    if (metric.measure != MEASURE_LP)
        return metric;
    u32 last = --call->count;
    call_expect(context, call, last, type_is_native_number(call->types[last]), "a number");
    metric.power = vector_f64(call_require_constant(context, call, last), 0);
    if (!(metric.power >= 1) || isinf(metric.power))
        fail(ARGUMENT_OUT_OF_BOUND, "The power of %s must be finite and at least 1", call->function->name);
    return metric;
}

static void bind_measure(Context *context, Call *call)
{
    Metric metric = take_metric(context, call);
    if (call->types[0]->id == TYPE_TUPLE) {
        call->replacement = measure_tuples(context, call, metric);
        return;
    }
    u32 singles = 0;
    u32 floats = 0;
    bool fits_single = true;
    for (u32 i = 0; i < call->count; i++) {
        const Type *element = call_take_array(context, call, i);
        call_expect(context, call, i, type_is_native_number(element) && !element->nullable, "an array of numbers");
        singles += element->layout == LAYOUT_F32;
        floats += type_is_float(element);
        fits_single &= element->layout == LAYOUT_F32 || (element->width <= 2 && metric.measure != MEASURE_DOT);
    }
    if (metric.measure == MEASURE_DOT && floats == 0) {
        call->replacement = integer_dot_product(context, call);
        return;
    }
    call->result = type_of(singles && fits_single ? TYPE_FLOAT32 : TYPE_FLOAT64);
    for (u32 i = 0; i < call->count; i++)
        call_cast_argument(context, call, i, type_array(context->shared, call->result));
    call->data = arena_copy(context->shared, &metric, sizeof metric);
    call->takes_constants = true;
    call->can_fail = call->count > 1;
    call->costly = true;
}

static const Vector *run_transposed(const Batch *batch)
{
    Side a = side_of(batch, 0);
    Side b = side_of(batch, 1);
    for (u32 row = 0; row < batch->rows; row++) {
        u32 wanted = OPERAND_AT(Span, a.spans, row).size;
        u32 given = OPERAND_AT(Span, b.spans, row).size;
        if (given != wanted)
            fail(BAD_ARGUMENTS, "The array of %s has %u elements, and the QBit %u", batch->call->function->name, given,
                 wanted);
    }
    Measure measure = ((const Metric *)batch->call->data)->measure;
    f64 *results = ARENA_ARRAY(batch->arena, f64, batch->rows);
    if (batch->call->types[0]->children[0]->layout == LAYOUT_F32)
        measure_transposed_f32(results, measure, a, b, batch->rows);
    else
        measure_transposed_f64(results, measure, a, b, batch->rows);
    return batch_values(batch, results);
}

/* Reads and drops the arguments after the two vectors. */
static u32 take_precision(Context *context, Call *call)
{
    const Type *qbit = call->types[0];
    call_expect(context, call, 2, call->types[2]->id == TYPE_UINT8 && call_constant(call, 2), "a constant UInt8");
    u32 bits = call_constant_integer(context, call, 2);
    if (bits < 1 || bits > bit_plane_count(qbit))
        fail(BAD_ARGUMENTS, "The precision of %s must be 1 to %u", call->function->name, bit_plane_count(qbit));
    if (call->count > 3 && call_constant_integer(context, call, 3) != qbit->length)
        fail(BAD_ARGUMENTS, "%s must use all %u elements of a QBit without a stride", call->function->name,
             qbit->length);
    call->count = 2;
    return bits;
}

static void bind_transposed(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_QBIT, "a QBit");
    call_take_array(context, call, 1);
    const Type *element = call->types[0]->children[0];
    u32 bits = take_precision(context, call);
    call_set_argument(context, call, 0, expr_coarse_elements(context, call->arguments[0], bits));
    /* Where a BFloat16 holds what is left of a Float32, ClickHouse cuts the array to that too. */
    bool is_brief = element->id == TYPE_FLOAT32 && bits < 8 * sizeof(u16);
    call_cast_argument(context, call, 1, type_array(context->shared, is_brief ? type_of(TYPE_BFLOAT16) : element));
    const Type *summed = type_of(element->layout == LAYOUT_F32 ? TYPE_FLOAT32 : TYPE_FLOAT64);
    for (u32 i = 0; i < call->count; i++)
        call_cast_argument(context, call, i, type_array(context->shared, summed));
    call->result = type_of(TYPE_FLOAT64);
    call->takes_constants = true;
    call->can_fail = true;
    call->costly = true;
}

static void bind_normalize(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_TUPLE, "a tuple");
    const Expr *norm = tuple_norm(context, take_metric(context, call), call->arguments[0]);
    call->replacement = EXPR_CALL_OF(context, "tupleDivideByNumber", call->arguments[0], norm);
}

#define MEASURE(name, count, kind)                                 \
    name, count, count, bind_measure, run_measure, &(const Metric) \
    {                                                              \
        MEASURE_##kind                                             \
    }
#define TRANSPOSED(name, kind)                                   \
    name, 3, 4, bind_transposed, run_transposed, &(const Metric) \
    {                                                            \
        MEASURE_##kind                                           \
    }
#define NORMALIZE(name, count, kind)                            \
    name, count, count, bind_normalize, .data = &(const Metric) \
    {                                                           \
        MEASURE_##kind                                          \
    }

// clang-format off
const Function distance_functions[] = {
    { MEASURE("L1Norm", 1, L1), .aliases = "normL1",
      .doc = "The sum of a vector's magnitudes.", .example = { "L1Norm([3, -4])", "7" } },
    { MEASURE("L2Norm", 1, L2), .aliases = "normL2",
      .doc = "A vector's length.", .example = { "L2Norm([3, -4])", "5" } },
    { MEASURE("L2SquaredNorm", 1, L2_SQUARED), .aliases = "normL2Squared",
      .doc = "The square of a vector's length.", .example = { "L2SquaredNorm([3, -4])", "25" } },
    { MEASURE("LinfNorm", 1, LINF), .aliases = "normLinf",
      .doc = "The greatest of a vector's magnitudes.", .example = { "LinfNorm([3, -4])", "4" } },
    { MEASURE("LpNorm", 2, LP), .aliases = "normLp",
      .doc = "The p-th root of the sum of the p-th powers of the magnitudes.", .example = { "LpNorm([3, -4], 2)", "5" } },
    { MEASURE("L1Distance", 2, L1), .aliases = "distanceL1",
      .doc = "The L1Norm of two vectors' difference.", .example = { "L1Distance([0, 0], [3, 4])", "7" } },
    { MEASURE("L2Distance", 2, L2), .aliases = "distanceL2",
      .doc = "The straight distance between two points.", .example = { "L2Distance([0, 0], [3, 4])", "5" } },
    { MEASURE("L2SquaredDistance", 2, L2_SQUARED), .aliases = "distanceL2Squared",
      .doc = "The square of L2Distance.", .example = { "L2SquaredDistance([0, 0], [3, 4])", "25" } },
    { MEASURE("LinfDistance", 2, LINF), .aliases = "distanceLinf",
      .doc = "The LinfNorm of two vectors' difference.", .example = { "LinfDistance([0, 0], [3, 4])", "4" } },
    { MEASURE("LpDistance", 3, LP), .aliases = "distanceLp",
      .doc = "The LpNorm of two vectors' difference.", .example = { "LpDistance([0, 0], [3, 4], 1)", "7" } },
    { MEASURE("cosineDistance", 2, COSINE), .aliases = "distanceCosine",
      .doc = "One minus the cosine of the angle between two vectors.",
      .example = { "cosineDistance([1, 0], [0, 2])", "1" } },
    { MEASURE("dotProduct", 2, DOT), .aliases = "scalarProduct arrayDotProduct",
      .doc = "The sum of the products of two vectors' elements.", .example = { "dotProduct([1, 2], [3, 4])", "11" } },
    { TRANSPOSED("L2DistanceTransposed", L2), .aliases = "distanceL2Transposed",
      .doc = "The L2Distance from a QBit to an array, by that many of the highest bits of the QBit's elements.",
      .example = { "L2DistanceTransposed([3, 4]::QBit(Float32, 2), [0, 0], 32)", "5" } },
    { TRANSPOSED("cosineDistanceTransposed", COSINE), .aliases = "distanceCosineTransposed",
      .doc = "As L2DistanceTransposed, for cosineDistance.",
      .example = { "cosineDistanceTransposed([1, 0]::QBit(Float32, 2), [0, 2], 16)", "1" } },
    { TRANSPOSED("dotProductTransposed", DOT), .aliases = "scalarProductTransposed",
      .doc = "As L2DistanceTransposed, for dotProduct.",
      .example = { "dotProductTransposed([1, 2]::QBit(Float32, 2), [1, 1], 12)", "3.1875" } },
    { NORMALIZE("L1Normalize", 1, L1), .aliases = "normalizeL1",
      .doc = "A tuple divided by its L1Norm.", .example = { "L1Normalize((1, 3))", "(0.25,0.75)" } },
    { NORMALIZE("L2Normalize", 1, L2), .aliases = "normalizeL2",
      .doc = "A tuple divided by its L2Norm.", .example = { "L2Normalize((3, 4))", "(0.6,0.8)" } },
    { NORMALIZE("LinfNormalize", 1, LINF), .aliases = "normalizeLinf",
      .doc = "A tuple divided by its LinfNorm.", .example = { "LinfNormalize((3, 4))", "(0.75,1)" } },
    { NORMALIZE("LpNormalize", 2, LP), .aliases = "normalizeLp",
      .doc = "A tuple divided by its LpNorm.", .example = { "LpNormalize((3, 4), 2)", "(0.6,0.8)" } },
    { 0 },
};
// clang-format on

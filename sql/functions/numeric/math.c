/* Functions of floats. Their arguments may be any numbers, and are read as Float64. */
#include <math.h>

#include "sql/functions/numeric/angles.h"
#include "sql/functions/numeric/operands.h"

typedef struct {
    f64 (*of_one)(f64);
    f64 (*of_two)(f64, f64);
} Math;

static void call_each(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)
{
    const Math *math = parameter;
    for (size_t i = 0; i < rows; i++)
        ((f64 *)out)[i] =
            b ? math->of_two(((const f64 *)a)[i], ((const f64 *)b)[i]) : math->of_one(((const f64 *)a)[i]);
}

LOOP(square_roots)
{
    for (size_t i = 0; i < rows; i++)
        ((f64 *)out)[i] = sqrt(((const f64 *)a)[i]);
}

static void use_floats(Context *context, Call *call, Loop *loop, TypeId result)
{
    for (u32 i = 0; i < call->count; i++)
        call_take_real(context, call, i);
    call->result = type_of(result);
    call->costly = loop == call_each;
    call_use_loop(context, call, (LoopPlan){ loop, LAYOUT_F64, call->result->layout, .parameter = call->data });
}

static void bind_math(Context *context, Call *call)
{
    use_floats(context, call, call_each, TYPE_FLOAT64);
}

static void bind_sqrt(Context *context, Call *call)
{
    use_floats(context, call, square_roots, TYPE_FLOAT64);
}

typedef enum { FLOAT_FINITE, FLOAT_INFINITE, FLOAT_NAN } FloatKind;

LOOP(test_kind)
{
    FloatKind wanted = *(const FloatKind *)parameter;
    for (size_t i = 0; i < rows; i++) {
        f64 size = fabs(((const f64 *)a)[i]);
        ((u8 *)out)[i] = (size < INFINITY ? FLOAT_FINITE : size == INFINITY ? FLOAT_INFINITE : FLOAT_NAN) == wanted;
    }
}

static void bind_kind(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_native_number(call->types[0]), "a number of at most 64 bits");
    use_floats(context, call, test_kind, TYPE_UINT8);
}

static void bind_constant(Context *context, Call *call)
{
    call->replacement = expr_constant(context, vector_of_f64(context->arena, *(const f64 *)call->data));
}

/* These three overflow without the library, which is slow to report it. */
static f64 power_of_e(f64 x)
{
    return x > 710 ? INFINITY : exp(x);
}

static f64 power_of_two(f64 x)
{
    return x > 1024 ? INFINITY : exp2(x);
}

/* exp10() is not exact even for whole numbers. */
static f64 power_of_ten(f64 x)
{
    return x > 309 ? INFINITY : pow(10, x);
}

/* The gamma function has no value at a negative whole number. */
static f64 log_gamma(f64 x)
{
    return x < 0 && x == floor(x) ? NAN : lgamma(x);
}

static f64 sigmoid(f64 x)
{
    return x > 40 ? 1 : 1 / (1 + exp(-x));
}

/* ClickHouse's formula, whose last digit can differ from tanh()'s. */
static f64 hyperbolic_tangent(f64 x)
{
    return fabs(x) > 20 ? copysign(1, x) : 2 / (1 + exp(-2 * x)) - 1;
}

MAP_LOOP(scale_by, f64, f64, *(const f64 *)parameter *x)
MAP_LOOP(signs, f64, i8, x < 0 ? -1 : x != 0)

static void bind_scaling(Context *context, Call *call)
{
    use_floats(context, call, scale_by, TYPE_FLOAT64);
}

static void bind_sign(Context *context, Call *call)
{
    use_floats(context, call, signs, TYPE_INT8);
}

static void bind_either(Context *context, Call *call)
{
    call_take_doubles(context, call, 2);
    const Expr *const *pair = call->arguments;
    const Expr *takes_first = EXPR_CALL_OF(context, call->data, pair[0], pair[1]);
    const Expr *is_null = EXPR_CALL_OF(context, "isNull", pair[0]);
    call->replacement =
        EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "or", takes_first, is_null), pair[0], pair[1]);
}

static void bind_if_not_finite(Context *context, Call *call)
{
    const Expr *value = call->arguments[0];
    call->replacement =
        EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isFinite", value), value, call->arguments[1]);
}

static u64 bucket_of(f64 value, f64 low, f64 high, u64 count)
{
    if (count == 0 || isnan(value) || !isfinite(low) || !isfinite(high))
        fail(BAD_ARGUMENTS, "widthBucket needs a number, finite bounds and at least one bucket");
    if (value < low || low >= high)
        return 0;
    f64 bucket = (f64)count * ((value - low) / (high - low)) + 1;
    return value >= high || !(bucket < 0x1p64) ? count + 1 : (u64)bucket;
}

static const Vector *run_width_bucket(const Batch *batch)
{
    u64 *buckets = ARENA_ARRAY(batch->arena, u64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        buckets[row] = bucket_of(batch_double(batch, 0, row), batch_double(batch, 1, row), batch_double(batch, 2, row),
                                 batch_word(batch, 3, row));
    return batch_result_of(batch, buckets, LAYOUT_U64);
}

static void bind_width_bucket(Context *context, Call *call)
{
    call_expect_word(context, call, 3);
    call_expect(context, call, 3, !type_is_signed(call->types[3]), "an unsigned integer");
    call->result = type_integer(false, MIN(2 * call->types[3]->width, sizeof(u64)));
    call_take_doubles(context, call, 3);
    call_cast_argument(context, call, 3, type_of(TYPE_UINT64));
    call->can_fail = true;
}

// clang-format off
const Function math_functions[] = {
    { "sqrt", 1, 1, bind_sqrt, .any_case = true,
      .doc = "The square root.", .example = { "sqrt(16)", "4" } },
    { "exp", 1, 1, bind_math, .data = &(const Math){ power_of_e }, .any_case = true,
      .doc = "e to a power.", .example = { "exp(1)", "2.718281828459045" } },
    { "log", 1, 1, bind_math, .data = &(const Math){ log }, .aliases = "ln", .any_case = true,
      .doc = "The natural logarithm.", .example = { "log(10)", "2.302585092994046" } },
    { "log2", 1, 1, bind_math, .data = &(const Math){ log2 }, .any_case = true,
      .doc = "The logarithm to base 2.", .example = { "log2(8)", "3" } },
    { "log10", 1, 1, bind_math, .data = &(const Math){ log10 }, .any_case = true,
      .doc = "The logarithm to base 10.", .example = { "log10(1000)", "3" } },
    { "pow", 2, 2, bind_math, .data = &(const Math){ .of_two = pow }, .aliases = "power", .any_case = true,
      .doc = "A number to a power.", .example = { "pow(2, 10)", "1024" } },
    { "pi", 0, 0, bind_constant, .data = &(const f64){ M_PI }, .any_case = true,
      .doc = "The number pi.", .example = { "pi()", "3.141592653589793" } },
    { "isFinite", 1, 1, bind_kind, .data = &(const FloatKind){ FLOAT_FINITE },
      .doc = "Whether a number is neither infinite nor NaN.", .example = { "isFinite(1 / 0)", "0" } },
    { "isInfinite", 1, 1, bind_kind, .data = &(const FloatKind){ FLOAT_INFINITE },
      .doc = "Whether a number is infinite.", .example = { "isInfinite(1 / 0)", "1" } },
    { "isNaN", 1, 1, bind_kind, .data = &(const FloatKind){ FLOAT_NAN },
      .doc = "Whether a number is NaN.", .example = { "isNaN(0 / 0)", "1" } },
    { "cbrt", 1, 1, bind_math, .data = &(const Math){ cbrt },
      .doc = "The cube root.", .example = { "cbrt(8)", "2" } },
    { "exp2", 1, 1, bind_math, .data = &(const Math){ power_of_two },
      .doc = "2 to a power.", .example = { "exp2(3)", "8" } },
    { "exp10", 1, 1, bind_math, .data = &(const Math){ power_of_ten },
      .doc = "10 to a power.", .example = { "exp10(3)", "1000" } },
    { "log1p", 1, 1, bind_math, .data = &(const Math){ log1p },
      .doc = "The natural logarithm of one more than a number.", .example = { "log1p(0)", "0" } },
    { "sin", 1, 1, bind_math, .data = &(const Math){ angle_sine }, .any_case = true,
      .doc = "The sine of an angle in radians.", .example = { "sin(0)", "0" } },
    { "cos", 1, 1, bind_math, .data = &(const Math){ angle_cosine }, .any_case = true,
      .doc = "The cosine of an angle in radians.", .example = { "cos(0)", "1" } },
    { "tan", 1, 1, bind_math, .data = &(const Math){ angle_tangent }, .any_case = true,
      .doc = "The tangent of an angle in radians.", .example = { "tan(0)", "0" } },
    { "asin", 1, 1, bind_math, .data = &(const Math){ asin }, .any_case = true,
      .doc = "The arc sine.", .example = { "asin(1)", "1.5707963267948966" } },
    { "acos", 1, 1, bind_math, .data = &(const Math){ acos }, .any_case = true,
      .doc = "The arc cosine.", .example = { "acos(1)", "0" } },
    { "atan", 1, 1, bind_math, .data = &(const Math){ atan }, .any_case = true,
      .doc = "The arc tangent.", .example = { "atan(1)", "0.7853981633974483" } },
    { "sinh", 1, 1, bind_math, .data = &(const Math){ sinh },
      .doc = "The hyperbolic sine.", .example = { "sinh(0)", "0" } },
    { "cosh", 1, 1, bind_math, .data = &(const Math){ cosh },
      .doc = "The hyperbolic cosine.", .example = { "cosh(0)", "1" } },
    { "tanh", 1, 1, bind_math, .data = &(const Math){ hyperbolic_tangent }, .any_case = true,
      .doc = "The hyperbolic tangent.", .example = { "tanh(1)", "0.7615941559557646" } },
    { "asinh", 1, 1, bind_math, .data = &(const Math){ asinh },
      .doc = "The inverse hyperbolic sine.", .example = { "asinh(0)", "0" } },
    { "acosh", 1, 1, bind_math, .data = &(const Math){ acosh },
      .doc = "The inverse hyperbolic cosine.", .example = { "acosh(1)", "0" } },
    { "atanh", 1, 1, bind_math, .data = &(const Math){ atanh },
      .doc = "The inverse hyperbolic tangent.", .example = { "atanh(1)", "inf" } },
    { "erf", 1, 1, bind_math, .data = &(const Math){ erf },
      .doc = "The error function.", .example = { "erf(0)", "0" } },
    { "erfc", 1, 1, bind_math, .data = &(const Math){ erfc },
      .doc = "One less the error function.", .example = { "erfc(0)", "1" } },
    { "lgamma", 1, 1, bind_math, .data = &(const Math){ log_gamma },
      .doc = "The logarithm of the gamma function.", .example = { "lgamma(1)", "0" } },
    { "tgamma", 1, 1, bind_math, .data = &(const Math){ tgamma },
      .doc = "The gamma function.", .example = { "tgamma(5)", "24" } },
    { "sigmoid", 1, 1, bind_math, .data = &(const Math){ sigmoid },
      .doc = "The logistic function.", .example = { "sigmoid(0)", "0.5" } },
    { "atan2", 2, 2, bind_math, .data = &(const Math){ .of_two = atan2 }, .any_case = true,
      .doc = "The angle of the point whose y and x are given.", .example = { "atan2(0, 1)", "0" } },
    { "hypot", 2, 2, bind_math, .data = &(const Math){ .of_two = hypot }, .any_case = true,
      .doc = "The long side of a right triangle.", .example = { "hypot(3, 4)", "5" } },
    { "degrees", 1, 1, bind_scaling, .data = &(const f64){ 180 / M_PI }, .any_case = true,
      .doc = "Converts radians to degrees.", .example = { "degrees(pi())", "180" } },
    { "radians", 1, 1, bind_scaling, .data = &(const f64){ M_PI / 180 }, .any_case = true,
      .doc = "Converts degrees to radians.", .example = { "radians(180)", "3.141592653589793" } },
    { "e", 0, 0, bind_constant, .data = &(const f64){ M_E },
      .doc = "The number e.", .example = { "e()", "2.718281828459045" } },
    { "sign", 1, 1, bind_sign, .any_case = true,
      .doc = "-1 for a negative number, 0 for zero, else 1.", .example = { "sign(-5)", "-1" } },
    { "max2", 2, 2, bind_either, .data = "greater", .any_case = true,
      .doc = "The larger of two numbers, as a Float64.", .example = { "max2(-1, 2)", "2" } },
    { "min2", 2, 2, bind_either, .data = "less", .any_case = true,
      .doc = "The smaller of two numbers, as a Float64.", .example = { "min2(-1, 2)", "-1" } },
    { "ifNotFinite", 2, 2, bind_if_not_finite, .takes_nulls = true,
      .doc = "The first argument, or the second if that is infinite, NaN or NULL.",
      .example = { "ifNotFinite(1 / 0, 7)", "7" } },
    { "widthBucket", 4, 4, bind_width_bucket, run_width_bucket, .aliases = "width_bucket",
      .doc = "Which of some equal buckets between two bounds holds a number, from 1. Below them is 0.",
      .example = { "widthBucket(5, 0, 10, 4)", "3" } },
    { 0 },
};
// clang-format on

/* Division and remainders. */
#include <math.h>

#include "sql/functions/arguments.h"
#include "sql/functions/collections/operators.h"
#include "sql/functions/families.h"
#include "sql/functions/loops.h"
#include "sql/functions/number.h"
#include "sql/functions/operators.h"
#include "sql/functions/wide_loops.h"

/* Divides by multiplying, after Granlund and Montgomery. */
typedef struct {
    u64 magnitude;
    u64 sign; /* all ones if negative */
    u64 multiplier;
    u32 first_shift;
    u32 last_shift;
} Divisor;

typedef struct {
    bool is_signed;
    bool remainder;
    i64 least; /* of the dividend's type: the one value that -1 cannot divide */
    Divisor divisor;
} Division;

static Divisor divisor_of(u64 value, bool is_signed, u32 bits)
{
    u64 sign = is_signed && (i64)value < 0 ? UINT64_MAX : 0;
    u64 magnitude = (value ^ sign) - sign;
    u32 log = bit_width(magnitude - 1);
    u64 multiplier = (u64)(((((u128)1 << log) - magnitude) << bits) / magnitude + 1);
    return (Divisor){ magnitude, sign, multiplier, MIN(log, 1), MAX(log, 1) - 1 };
}

INLINE void check_division(bool by_zero, bool overflows)
{
    if (UNLIKELY(by_zero))
        fail(ILLEGAL_DIVISION, "Division by zero");
    if (UNLIKELY(overflows))
        fail(ILLEGAL_DIVISION, "The least signed number cannot be divided by -1");
}

#define UNSIGNED u32
#define SIGNED i32
#define DOUBLED u64
#include "sql/functions/division.inc"

#define UNSIGNED u64
#define SIGNED i64
#define DOUBLED u128
#include "sql/functions/division.inc" // NOLINT(readability-duplicate-include)

LOOP(divide_floats)
{
    for (size_t i = 0; i < rows; i++)
        ((f64 *)out)[i] = ((const f64 *)a)[i] / ((const f64 *)b)[i];
}

LOOP(modulo_floats)
{
    const f64 *dividends = a;
    const f64 *divisors = b;
    for (size_t i = 0; i < rows; i++)
        ((f64 *)out)[i] = dividends[i] - __builtin_trunc(dividends[i] / divisors[i]) * divisors[i];
}

typedef struct {
    f64 limit;
    bool is_single; /* with no Float64 operand, ClickHouse divides in Float32 */
} FloatDivision;

static void divide_floats_whole(void *restrict out, const void *a, const void *b, size_t rows, const void *parameter)
{
    FloatDivision division = *(const FloatDivision *)parameter;
    for (size_t i = 0; i < rows; i++) {
        f64 dividend = ((const f64 *)a)[i];
        f64 divisor = ((const f64 *)b)[i];
        check_division(divisor == 0, false);
        f64 quotient = division.is_single ? (f32)dividend / (f32)divisor : dividend / divisor;
        if (!(fabs(quotient) < division.limit))
            fail(ILLEGAL_DIVISION, "The quotient %g does not fit the result of intDiv", quotient);
        ((i64 *)out)[i] = (i64)quotient;
    }
}

WIDE_OPERATION(quotient_wide)
{
    check_division(wide_is_zero(b), false);
    return wide_divide(a, b, is_signed, NULL);
}

static u256 least_of(const Type *type)
{
    return wide_shift_left(wide_of_i128(-1), 8 * type->width - 1);
}

/* A quotient has the dividend's type, in which only the least number over -1 comes out as the least number again. */
static const Vector *run_signed_quotient_wide(const Batch *batch)
{
    const Vector *quotients = run_quotient_wide(batch);
    u256 least = least_of(quotients->type);
    for (u32 row = 0; row < batch->rows; row++) {
        if (UNLIKELY(wide_equal(vector_wide(quotients, row), least)))
            check_division(false, wide_is_negative(vector_wide(batch->arguments[1], row)));
    }
    return quotients;
}

WIDE_OPERATION(remainder_wide)
{
    check_division(wide_is_zero(b), false);
    u256 rest;
    wide_divide(a, b, is_signed, &rest);
    return rest;
}

static void bind_integer_division(Context *context, Call *call, bool is_signed, bool remainder)
{
    const Type *dividend = call->types[0];
    u32 width = MAX(sizeof(u32), MAX(dividend->width, call->types[1]->width));
    call->can_fail = true;
    if (width > sizeof(u64)) {
        Kernel *quotient = is_signed ? run_signed_quotient_wide : run_quotient_wide;
        call_use_wide(context, call, remainder ? run_remainder_wide : quotient, is_signed);
        return;
    }
    i64 least = type_is_signed(dividend) ? (i64)type_least(dividend) : INT64_MIN;
    Division *division = ARENA_NEW(context->shared, Division, is_signed, remainder, least);
    Layout layout = type_integer(is_signed, width)->layout;
    Loop *loop = width == sizeof(u32) ? divide_each_u32 : divide_each_u64;
    const Vector *constant = call_constant(call, 1);
    i64 value = constant ? vector_integer(constant, 0) : 0;
    /* As in ClickHouse, a column of 32 or 64 bits modulo -1 is 0 even for its least number. */
    if (value == -1 && remainder && is_signed && dividend->width >= sizeof(u32) && type_is_signed(call->types[1]) &&
        !call_constant(call, 0))
        value = 1;
    if (value != 0 && value != -1) {
        division->divisor =
            divisor_of(is_signed || width == sizeof(u64) ? (u64)value : (u32)value, is_signed, 8 * width);
        loop = width == sizeof(u32) ? divide_by_constant_u32 : divide_by_constant_u64;
        call->count = 1;
        call->can_fail = false;
        call->monotonic = remainder ? 0 : division->divisor.sign ? -1 : 1;
    }
    call_use_loop(context, call, (LoopPlan){ loop, layout, layout, .parameter = division });
}

static void bind_divide(Context *context, Call *call)
{
    if (bind_collection_arithmetic(context, call))
        return;
    if (bind_numbers_or_decimals(context, call, OPERATOR_DIVIDE))
        return;
    call_take_real(context, call, 0);
    call_take_real(context, call, 1);
    call->result = type_of(TYPE_FLOAT64);
    call_use_loop(context, call, (LoopPlan){ divide_floats, LAYOUT_F64, LAYOUT_F64 });
}

/* If either is signed, ClickHouse reads the dividend as signed, and the divisor too unless it is the narrower. */
static void read_as_signed(Context *context, Call *call, u32 width)
{
    if (!type_is_signed(call->types[0]) && !type_is_signed(call->types[1]))
        return;
    for (u32 i = 0; i < 2; i++) {
        if (i == 0 || call->types[i]->width >= width)
            call_cast_argument(context, call, i, type_integer(true, call->types[i]->width));
    }
}

static void bind_int_div(Context *context, Call *call)
{
    if (bind_collection_arithmetic(context, call))
        return;
    u32 width = call->types[0]->width;
    if (bind_numbers_or_decimals(context, call, OPERATOR_DIVIDE)) {
        const Expr *quotient = EXPR_CALL_OF(context, "divide", call->arguments[0], call->arguments[1]);
        call->replacement = expr_cast_values(context, quotient, type_integer(true, width));
        return;
    }
    /* Beside a float, a wide dividend has become one too, but the result keeps its width. */
    if (width > call->types[0]->width) {
        const Expr *quotient = EXPR_CALL_OF(context, "intDiv", call->arguments[0], call->arguments[1]);
        call->replacement = expr_cast_values(context, quotient, type_integer(true, width));
        return;
    }
    const Type *divisor = call->types[1];
    bool is_signed = type_is_signed(call->types[0]) || type_is_signed(divisor);
    call->result = type_integer(is_signed, MIN(width, call->types[0]->width));
    if (type_is_float(call->types[0]) || type_is_float(divisor)) {
        FloatDivision *division = ARENA_NEW(context->shared, FloatDivision, ldexp(1, 8 * call->result->width - 1),
                                            call->types[0]->id != TYPE_FLOAT64 && divisor->id != TYPE_FLOAT64);
        call->can_fail = true;
        call_use_loop(context, call, (LoopPlan){ divide_floats_whole, LAYOUT_F64, LAYOUT_I64, .parameter = division });
        return;
    }
    read_as_signed(context, call, width);
    bind_integer_division(context, call, is_signed, false);
}

/* ClickHouse follows C here: an unsigned operand of 32 bits or more makes the other unsigned, unless that is wider.
 * Of two wide integers of one width, the divisor decides. */
static void bind_modulo(Context *context, Call *call)
{
    if (bind_collection_arithmetic(context, call))
        return;
    bool is_time = call->types[0]->id == TYPE_DATE || call->types[0]->id == TYPE_DATETIME;
    if (is_time)
        call_cast_argument(context, call, 0, type_of_layout(call->types[0]->layout));
    if (bind_numbers_or_decimals(context, call, OPERATOR_MODULO))
        return;
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    if (type_is_float(a) || type_is_float(b)) {
        call->result = type_of(TYPE_FLOAT64);
        call_use_loop(context, call, (LoopPlan){ modulo_floats, LAYOUT_F64, LAYOUT_F64 });
        return;
    }
    u32 width = MAX(sizeof(u32), MAX(a->width, b->width));
    bool is_unsigned = (!type_is_signed(a) && a->width == width) || (!type_is_signed(b) && b->width == width) ||
                       (!type_is_signed(a) && !type_is_signed(b));
    if (type_is_wide(b) && b->width == width)
        is_unsigned = !type_is_signed(b);
    call->result =
        type_integer(type_is_signed(is_time ? b : a), type_is_signed(a) && b->width < 8 ? 2 * b->width : b->width);
    /* The loop has 256 bits, and a negative number must wrap at 128. */
    for (u32 i = 0; is_unsigned && width == sizeof(u128) && i < 2; i++)
        call_cast_argument(context, call, i, type_of(TYPE_UINT128));
    bind_integer_division(context, call, !is_unsigned, true);
}

/* Where the division would fail. */
static const Expr *cannot_divide(Context *context, const Call *call, bool is_whole)
{
    const Expr *divisor = call->arguments[1];
    const Expr *is_zero = EXPR_CALL_OF(context, "equals", divisor, expr_integer(context, type_of(TYPE_UINT8), 0));
    for (u32 i = 0; i < 2; i++)
        is_whole = is_whole && type_is_integer(call->types[i]) && type_is_signed(call->types[i]);
    if (!is_whole || (divisor->kind == EXPR_CONSTANT && !wide_equal(vector_wide(divisor->value, 0), wide_of_i128(-1))))
        return is_zero;
    Vector *value = vector_new(context->arena, type_plain(context->shared, call->types[0]), 1);
    vector_set_wide(value, 0, least_of(value->type));
    const Expr *least = expr_constant(context, value);
    const Expr *overflows =
        EXPR_CALL_OF(context, "and", EXPR_CALL_OF(context, "equals", call->arguments[0], least),
                     EXPR_CALL_OF(context, "equals", divisor, expr_integer(context, type_of(TYPE_INT8), -1)));
    return EXPR_CALL_OF(context, "or", is_zero, overflows);
}

/* Divides by one where the division would fail, and then replaces those rows. */
static void bind_forgiving(Context *context, Call *call, bool gives_null)
{
    const char *name = call->data;
    for (u32 i = 0; i < 2; i++) {
        call_take_address_as_number(context, call, i);
        if (!type_is_number(call->types[i]) && call->types[i]->id != TYPE_DECIMAL)
            call_refuse_pair(context, call);
    }
    if (strcmp(name, "intDiv") == 0 && type_is_integer(call->types[0]) && type_is_integer(call->types[1]))
        read_as_signed(context, call, call->types[0]->width);
    const Expr *dividend = call->arguments[0];
    const Expr *divisor = call->arguments[1];
    const Expr *fails = cannot_divide(context, call, strcmp(name, "divide") != 0);
    const Expr *one = expr_cast(context, expr_integer(context, type_of(TYPE_UINT8), 1), call->types[1], CAST_SQL);
    const Expr *result = EXPR_CALL_OF(context, name, dividend, EXPR_CALL_OF(context, "if", fails, one, divisor));
    const Type *type = type_with_flags(context->shared, result->type, gives_null, false);
    if (dividend->type->nullable)
        fails = EXPR_CALL_OF(context, "and", fails, EXPR_CALL_OF(context, "isNotNull", dividend));
    call->replacement = EXPR_CALL_OF(context, "if", fails, expr_default(context, type), result);
}

static void bind_or_null(Context *context, Call *call)
{
    bind_forgiving(context, call, true);
}

static void bind_or_zero(Context *context, Call *call)
{
    if (strcmp(call->data, "intDiv") != 0 || !bind_collection_arithmetic(context, call))
        bind_forgiving(context, call, false);
}

static void bind_positive_modulo(Context *context, Call *call)
{
    call_take_address_as_number(context, call, 1);
    const Expr *rest = EXPR_CALL_OF(context, "modulo", call->arguments[0], call->arguments[1]);
    const Expr *step = expr_cast_values(context, EXPR_CALL_OF(context, "abs", call->arguments[1]), rest->type);
    const Expr *raised = expr_cast_values(context, EXPR_CALL_OF(context, "plus", rest, step), rest->type);
    const Expr *is_negative = EXPR_CALL_OF(context, "less", rest, expr_integer(context, type_of(TYPE_UINT8), 0));
    call->replacement = type_is_signed(rest->type) ? EXPR_CALL_OF(context, "if", is_negative, raised, rest) : rest;
    if (type_is_integer(rest->type))
        call->replacement = expr_cast_values(context, call->replacement, type_integer(false, call->types[1]->width));
}

// clang-format off
const Function division_functions[] = {
    { "divide", 2, 2, bind_divide,
      .doc = "Divides as floats, or as decimals if either is one.", .example = { "7 / 2", "3.5" } },
    { "intDiv", 2, 2, bind_int_div,
      .doc = "Divides and rounds towards zero. Dividing by zero is an error.", .example = { "intDiv(-7, 2)", "-3" } },
    { "modulo", 2, 2, bind_modulo, .aliases = "mod",
      .doc = "The remainder of a division, with the dividend's sign.", .example = { "-7 % 2", "-1" } },
    { "positiveModulo", 2, 2, bind_positive_modulo, .aliases = "pmod positive_modulo", .any_case = true,
      .doc = "The remainder of a division, never negative.", .example = { "positiveModulo(-7, 5)", "3" } },
    { "intDivOrZero", 2, 2, bind_or_zero, .data = "intDiv",
      .doc = "As intDiv, but 0 where that is an error.", .example = { "intDivOrZero(1, 0)", "0" } },
    { "moduloOrZero", 2, 2, bind_or_zero, .data = "modulo",
      .doc = "As modulo, but 0 where the divisor is.", .example = { "moduloOrZero(1, 0)", "0" } },
    { "divideOrNull", 2, 2, bind_or_null, .data = "divide",
      .doc = "As divide, but NULL where the divisor is 0.", .example = { "divideOrNull(1, 0)", "\\N" } },
    { "intDivOrNull", 2, 2, bind_or_null, .data = "intDiv",
      .doc = "As intDiv, but NULL where that is an error.", .example = { "intDivOrNull(1, 0)", "\\N" } },
    { "moduloOrNull", 2, 2, bind_or_null, .data = "modulo", .aliases = "modOrNull",
      .doc = "As modulo, but NULL where the divisor is 0.", .example = { "moduloOrNull(1, 0)", "\\N" } },
    { "positiveModuloOrNull", 2, 2, bind_or_null, .data = "positiveModulo",
      .aliases = "pmodOrNull positive_modulo_or_null",
      .doc = "As positiveModulo, but NULL where the divisor is 0.", .example = { "pmodOrNull(1, 0)", "\\N" } },
    { 0 },
};
// clang-format on

/* Whole numbers: divisors, powers and digits, and decimal products at a chosen scale. */
#include <stdlib.h>

#include "sql/functions/divisor.h"
#include "sql/functions/numeric/operands.h"
#include "sql/functions/operators.h"
#include "sql/functions/wide_loops.h"

#define LARGEST_FACTORIAL 20

LOOP(divisors_or_multiples)
{
    bool multiple = *(const bool *)parameter;
    for (size_t i = 0; i < rows; i++) {
        u64 x = ((const u64 *)a)[i];
        u64 y = ((const u64 *)b)[i];
        if (!x || !y)
            fail(ILLEGAL_DIVISION, "Division by zero");
        ((u64 *)out)[i] = multiple ? x / greatest_divisor(x, y) * y : greatest_divisor(x, y);
    }
}

WIDE_OPERATION(divisor_wide)
{
    if (wide_is_zero(a) || wide_is_zero(b))
        fail(ILLEGAL_DIVISION, "Division by zero");
    while (!wide_is_zero(b)) {
        u256 rest;
        wide_divide(a, b, false, &rest);
        a = b;
        b = rest;
    }
    return a;
}

WIDE_OPERATION(multiple_wide)
{
    return wide_multiply(wide_divide(a, divisor_wide(a, b, false), false, NULL), b);
}

static void bind_divisor(Context *context, Call *call)
{
    const Type *a = call->types[0];
    const Type *b = call->types[1];
    for (u32 i = 0; i < 2; i++) {
        call_take_address_as_number(context, call, i);
        call_expect(context, call, i, type_is_integer(call->types[i]), "an integer");
        call_set_argument(context, call, i, EXPR_CALL_OF(context, "abs", call->arguments[i]));
    }
    u32 width = MAX(a->width, b->width);
    call->result = type_integer(type_is_signed(a) || type_is_signed(b), width < sizeof(u64) ? 2 * width : width);
    call->can_fail = true;
    if (type_is_wide(call->result))
        call_use_wide(context, call, *(const bool *)call->data ? run_multiple_wide : run_divisor_wide, false);
    else
        call_use_loop(context, call,
                      (LoopPlan){ divisors_or_multiples, LAYOUT_U64, LAYOUT_U64, .parameter = call->data });
}

LOOP(factorials)
{
    u64 table[LARGEST_FACTORIAL + 1] = { 1 };
    for (u32 i = 1; i <= LARGEST_FACTORIAL; i++)
        table[i] = table[i - 1] * i;
    for (size_t i = 0; i < rows; i++) {
        f64 value = ((const f64 *)a)[i];
        if (value > LARGEST_FACTORIAL)
            fail(BAD_ARGUMENTS, "The factorial of a number above %d does not fit in a UInt64", LARGEST_FACTORIAL);
        ((u64 *)out)[i] = table[(i32)MAX(value, 0)];
    }
}

MAP_LOOP(powers_of_2, f64, u64, x <= -1 ? 0 : x < 64 ? (u64)1 << (i32)x : UINT64_MAX)
MAP_LOOP(powers_of_10, f64, u64, x <= -1 ? 0 : x < 20 ? powers_of_ten[(i32)x] : UINT64_MAX)

/* These take small numbers, which a float holds whatever their type. */
static void bind_growth(Context *context, Call *call)
{
    Loop *loop = *(Loop *const *)call->data;
    call_expect(context, call, 0, type_is_number(call->types[0]), "a number");
    call_take_real(context, call, 0);
    call->result = type_of(TYPE_UINT64);
    call_use_loop(context, call, (LoopPlan){ loop, LAYOUT_F64, LAYOUT_U64 });
}

static void bind_factorial(Context *context, Call *call)
{
    call_expect_word(context, call, 0);
    bind_growth(context, call);
    call->can_fail = true;
}

INLINE u8 digits_of(u64 value)
{
    /* 1233 / 4096 is just under log10(2). */
    u32 guess = bit_width(value | 1) * 1233 >> 12;
    return guess + ((value | 1) >= powers_of_ten[guess]);
}

MAP_LOOP(digits_unsigned, u64, u8, digits_of(x))
MAP_LOOP(digits_signed, i64, u8, digits_of(x < 0 ? -(u64)x : (u64)x))

WIDE_OPERATION(digits_wide)
{
    u32 digits = 0;
    u256 value = is_signed ? wide_magnitude(a) : a;
    for (; !wide_fits(value, false, sizeof(u64), false); digits += 19)
        value = wide_divide(value, wide_power_of_ten(19), false, NULL);
    return wide_of_i128(digits + digits_of(value.words[0]));
}

static void bind_digits(Context *context, Call *call)
{
    const Type *type = call->types[0];
    call_expect(context, call, 0, type_is_integer(type) || type->id == TYPE_DECIMAL, "an integer or a Decimal");
    call->result = type_of(TYPE_UINT8);
    if (type_is_wide(type))
        call_use_wide(context, call, run_digits_wide, type_is_signed(type));
    else
        call_use_loop(context, call,
                      (LoopPlan){ type_is_signed(type) ? digits_signed : digits_unsigned, LAYOUT_U64, LAYOUT_U8 });
}

static void bind_decimal_overflow(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_DECIMAL, "a Decimal");
    i64 precision = call->count > 1 ? call_constant_integer(context, call, 1) : call->types[0]->precision;
    /* Zero is written with one digit, but needs none. */
    call->replacement = precision == 0
                            ? EXPR_CALL_OF(context, "notEquals", call->arguments[0], expr_byte(context, 0))
                            : EXPR_CALL_OF(context, "greater", EXPR_CALL_OF(context, "countDigits", call->arguments[0]),
                                           expr_integer(context, type_of(TYPE_INT64), precision));
}

/* Multiplies by 10^digits, or divides and rounds towards zero. False if it overflows. */
static bool shift_digits(u256 *value, i32 digits)
{
    for (; digits; digits -= MAX(MIN(digits, LARGEST_DECIMAL_DIGITS), -LARGEST_DECIMAL_DIGITS)) {
        u256 factor = wide_power_of_ten(MIN(abs(digits), LARGEST_DECIMAL_DIGITS));
        if (digits < 0)
            *value = wide_divide(*value, factor, true, NULL);
        else if (!wide_multiply_checked(*value, factor, value))
            return false;
    }
    return true;
}

static const Vector *run_at_scale(const Batch *batch)
{
    const Call *call = batch->call;
    bool divides = *(const bool *)call->data;
    i32 digits = call->result->scale - call->types[0]->scale + (divides ? 1 : -1) * call->types[1]->scale;
    u256 limit = wide_power_of_ten(LARGEST_DECIMAL_DIGITS);
    Vector *result = vector_new(batch->arena, call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        u256 value = vector_wide(batch->arguments[0], row);
        u256 other = vector_wide(batch->arguments[1], row);
        if (divides && wide_is_zero(other))
            fail(ILLEGAL_DIVISION, "Division by zero");
        bool fits = (divides || wide_multiply_checked(value, other, &value)) && shift_digits(&value, digits);
        value = divides ? wide_divide(value, other, true, NULL) : value;
        if (!fits || wide_compare(wide_magnitude(value), limit, false) >= 0)
            fail(DECIMAL_OVERFLOW, "%s needs more than %d digits", call->function->name, LARGEST_DECIMAL_DIGITS);
        vector_set_wide(result, row, value);
    }
    return result;
}

static void bind_at_scale(Context *context, Call *call)
{
    for (u32 i = 0; i < 2; i++)
        call_expect(context, call, i, call->types[i]->id == TYPE_DECIMAL, "a Decimal");
    i64 scale =
        call->count > 2 ? call_constant_integer(context, call, 2) : MAX(call->types[0]->scale, call->types[1]->scale);
    if (scale < 0 || scale > LARGEST_DECIMAL_DIGITS)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "The scale of %s must be from 0 to %d", call->function->name,
             LARGEST_DECIMAL_DIGITS);
    call->result = type_decimal(context->shared, LARGEST_DECIMAL_DIGITS, scale);
    call->count = 2;
    call->takes_constants = true;
    call->can_fail = true;
}

// clang-format off
const Function integer_functions[] = {
    { "gcd", 2, 2, bind_divisor, .data = &(const bool){ false },
      .doc = "The greatest common divisor of two integers that are not 0.", .example = { "gcd(12, 18)", "6" } },
    { "lcm", 2, 2, bind_divisor, .data = &(const bool){ true },
      .doc = "The least common multiple of two integers that are not 0.", .example = { "lcm(4, 6)", "12" } },
    { "factorial", 1, 1, bind_factorial, .data = &(Loop *const){ factorials }, .any_case = true,
      .doc = "The product of the integers up to one of at most 20.", .example = { "factorial(5)", "120" } },
    { "intExp2", 1, 1, bind_growth, .data = &(Loop *const){ powers_of_2 },
      .doc = "2 to a power, as a UInt64.", .example = { "intExp2(10)", "1024" } },
    { "intExp10", 1, 1, bind_growth, .data = &(Loop *const){ powers_of_10 },
      .doc = "10 to a power, as a UInt64.", .example = { "intExp10(3)", "1000" } },
    { "countDigits", 1, 1, bind_digits,
      .doc = "The digits in an integer or a Decimal.", .example = { "countDigits(-100)", "3" } },
    { "isDecimalOverflow", 1, 2, bind_decimal_overflow,
      .doc = "Whether a Decimal has more digits than its precision, or than a given one.",
      .example = { "isDecimalOverflow(toDecimal32(1, 3), 3)", "1" } },
    { "multiplyDecimal", 2, 3, bind_at_scale, run_at_scale, &(const bool){ false },
      .doc = "Multiplies Decimals, keeping the larger scale or a given one.",
      .example = { "multiplyDecimal(toDecimal32(1.5, 1), toDecimal32(1.5, 1))", "2.2" } },
    { "divideDecimal", 2, 3, bind_at_scale, run_at_scale, &(const bool){ true },
      .doc = "Divides Decimals, keeping the larger scale or a given one.",
      .example = { "divideDecimal(toDecimal32(1, 0), toDecimal32(3, 0), 3)", "0.333" } },
    { 0 },
};
// clang-format on

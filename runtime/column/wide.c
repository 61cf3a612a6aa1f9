#include "runtime/column/wide.h"

#include <math.h>

#define WORDS 4

const u64 powers_of_ten[20] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};

static u32 significant_bits(u256 value)
{
    for (u32 i = WORDS; i-- > 0;) {
        if (value.words[i])
            return 64 * i + bit_width(value.words[i]);
    }
    return 0;
}

bool wide_product_fits(u256 a, u256 b)
{
    if (significant_bits(wide_magnitude(a)) + significant_bits(wide_magnitude(b)) < 256 || wide_is_zero(a) ||
        wide_is_zero(b))
        return true;
    u256 product = wide_multiply(a, b);
    return wide_is_negative(product) == (wide_is_negative(a) != wide_is_negative(b)) &&
           wide_equal(wide_divide(product, b, true, NULL), a);
}

static u256 divide_by_word(u256 value, u64 divisor, u256 *remainder)
{
    u256 quotient = { 0 };
    u64 rest = 0;
    for (u32 i = CEIL_DIV(significant_bits(value), 64); i-- > 0;) {
        u128 part = (u128)rest << 64 | value.words[i];
        quotient.words[i] = (u64)(part / divisor);
        rest = (u64)part - quotient.words[i] * divisor;
    }
    *remainder = wide_of_i128(rest);
    return quotient;
}

/* Each round guesses about 62 bits of the quotient from the top bits of both, and never guesses too high. */
u256 wide_divide_long(u256 dividend, u256 divisor, u256 *remainder)
{
    u32 divisor_bits = significant_bits(divisor);
    if (divisor_bits <= 64)
        return divide_by_word(dividend, divisor.words[0], remainder);
    u32 dropped = divisor_bits - 64;
    u128 top = (u128)wide_shift_right(divisor, dropped, false).words[0] + 1;
    u256 quotient = { 0 };
    while (wide_compare(dividend, divisor, false) >= 0) {
        u32 excess = significant_bits(dividend) - divisor_bits;
        u32 shift = MAX(excess, 63) - 63;
        u128 guess = wide_low(wide_shift_right(dividend, dropped + shift, false)) / top;
        u256 part = wide_shift_left(wide_of_halves(MAX(guess, 1), 0), shift);
        quotient = wide_add(quotient, part);
        dividend = wide_subtract(dividend, wide_multiply(part, divisor));
    }
    *remainder = dividend;
    return quotient;
}

u256 wide_power_of_ten(u32 exponent)
{
    u256 power = wide_of_i128(powers_of_ten[exponent % 19]);
    for (; exponent >= 19; exponent -= 19)
        power = wide_multiply(power, wide_of_i128(powers_of_ten[19]));
    return power;
}

f64 wide_to_f64_long(u256 value, bool is_signed)
{
    if (is_signed && wide_is_negative(value))
        return -wide_to_f64_long(wide_negate(value), false);
    if (!(value.words[1] | value.words[2] | value.words[3]))
        return (f64)value.words[0];
    /* The top 64 bits round as the whole does, once the lowest of them tells whether any bit below is set. */
    u32 shift = MAX(significant_bits(value), 64) - 64;
    u256 top = wide_shift_right(value, shift, false);
    bool inexact = !wide_equal(wide_shift_left(top, shift), value);
    return ldexp((f64)(top.words[0] | inexact), shift);
}

u256 wide_of_f64_long(f64 value)
{
    if (fabs(value) < 0x1p127)
        return wide_of_i128((i128)value);
    int exponent;
    i64 mantissa = (i64)ldexp(frexp(value, &exponent), 53);
    return exponent - 53 < 256 ? wide_shift_left(wide_of_i128(mantissa), exponent - 53) : (u256){ 0 };
}

/* Arithmetic on 256-bit integers, in which integers and decimals of every width can be computed. It wraps.
 * The common steps are inline: a value that crosses a call goes through memory, which costs more than they do. */
#pragma once

#include "runtime/column/type.h"

#define LARGEST_DECIMAL_DIGITS 76

/* 10^exponent, up to 10^19. */
extern const u64 powers_of_ten[20];

INLINE u256 wide_of_i128(i128 value)
{
    u64 fill = value < 0 ? UINT64_MAX : 0;
    return (u256){ { (u64)value, (u64)(value >> 64), fill, fill } };
}

INLINE bool wide_is_negative(u256 value)
{
    return value.words[3] >> 63;
}

INLINE bool wide_is_zero(u256 value)
{
    return !(value.words[0] | value.words[1] | value.words[2] | value.words[3]);
}

INLINE u128 wide_low(u256 value)
{
    return (u128)value.words[1] << 64 | value.words[0];
}

INLINE u128 wide_high(u256 value)
{
    return (u128)value.words[3] << 64 | value.words[2];
}

INLINE u256 wide_of_halves(u128 low, u128 high)
{
    return (u256){ { (u64)low, (u64)(low >> 64), (u64)high, (u64)(high >> 64) } };
}

/* The value cut to an integer of that width and sign, and extended again. */
INLINE u256 wide_cut(u256 value, u32 width, bool is_signed)
{
    if (width == sizeof(u256))
        return value;
    if (width == sizeof(u128))
        return is_signed ? wide_of_i128((i128)wide_low(value)) : wide_of_halves(wide_low(value), 0);
    u32 spare_bits = 64 - 8 * width;
    u64 top = value.words[0] << spare_bits;
    return is_signed ? wide_of_i128((i64)top >> spare_bits) : wide_of_halves(top >> spare_bits, 0);
}

/* An integer of any layout's width, extended. */
INLINE u256 wide_load(const void *from, u32 width, bool is_signed)
{
    const u8 *at = from;
    if (width == sizeof(u256))
        return (u256){ { load_u64(at), load_u64(at + 8), load_u64(at + 16), load_u64(at + 24) } };
    if (width == sizeof(u128))
        return wide_cut((u256){ { load_u64(at), load_u64(at + 8) } }, width, is_signed);
    u64 word = width == 8 ? load_u64(at) : width == 4 ? load_u32(at) : width == 2 ? load_u16(at) : *at;
    return wide_cut((u256){ { word } }, width, is_signed);
}

INLINE void wide_store(void *to, u32 width, u256 value)
{
    u8 *at = to;
    if (width == sizeof(u256)) {
        store_u64(at + 16, value.words[2]);
        store_u64(at + 24, value.words[3]);
    }
    if (width >= sizeof(u128))
        store_u64(at + 8, value.words[1]);
    if (width >= sizeof(u64))
        store_u64(at, value.words[0]);
    else if (width == sizeof(u32))
        memcpy(at, &(u32){ value.words[0] }, sizeof(u32));
    else if (width == sizeof(u16))
        memcpy(at, &(u16){ value.words[0] }, sizeof(u16));
    else
        *at = value.words[0];
}

INLINE bool wide_equal(u256 a, u256 b)
{
    return !((wide_low(a) ^ wide_low(b)) | (wide_high(a) ^ wide_high(b)));
}

/* Whether an integer of that width and sign holds the value, which is read as signed if `value_is_signed`. */
INLINE bool wide_fits(u256 value, bool value_is_signed, u32 width, bool is_signed)
{
    return wide_equal(wide_cut(value, width, is_signed), value) &
           (value_is_signed == is_signed || !wide_is_negative(value));
}

INLINE int wide_compare(u256 a, u256 b, bool is_signed)
{
    u128 sign = (u128)is_signed << 127;
    bool by_low = wide_high(a) == wide_high(b);
    u128 left = by_low ? wide_low(a) : wide_high(a) ^ sign;
    u128 right = by_low ? wide_low(b) : wide_high(b) ^ sign;
    return (left > right) - (left < right);
}

INLINE u256 wide_add(u256 a, u256 b)
{
    u128 low = wide_low(a) + wide_low(b);
    return wide_of_halves(low, wide_high(a) + wide_high(b) + (low < wide_low(a)));
}

INLINE u256 wide_subtract(u256 a, u256 b)
{
    return wide_of_halves(wide_low(a) - wide_low(b), wide_high(a) - wide_high(b) - (wide_low(a) < wide_low(b)));
}

INLINE u256 wide_negate(u256 value)
{
    return wide_subtract((u256){ 0 }, value);
}

/* With no branch, since signs are often random. */
INLINE u256 wide_negate_if(u256 value, bool negates)
{
    u128 ones = (u128)(i128) - (i64)negates;
    return wide_subtract(wide_of_halves(wide_low(value) ^ ones, wide_high(value) ^ ones), wide_of_halves(ones, ones));
}

/* Of a signed value; the result is unsigned. */
INLINE u256 wide_magnitude(u256 value)
{
    return wide_negate_if(value, wide_is_negative(value));
}

INLINE u256 wide_multiply(u256 a, u256 b)
{
    u128 lowest = (u128)a.words[0] * b.words[0];
    u128 middle = (u128)a.words[1] * b.words[0] + (lowest >> 64);
    u128 crossed = (u128)a.words[0] * b.words[1] + (u64)middle;
    u128 high = (u128)a.words[1] * b.words[1] + (middle >> 64) + (crossed >> 64);
    return wide_of_halves(crossed << 64 | (u64)lowest, high + wide_low(a) * wide_high(b) + wide_high(a) * wide_low(b));
}

/* The general cases of the inline functions below. */
bool wide_product_fits(u256 a, u256 b);
u256 wide_divide_long(u256 dividend, u256 divisor, u256 *remainder);
f64 wide_to_f64_long(u256 value, bool is_signed);
u256 wide_of_f64_long(f64 value);

/* Of signed values. Returns false if the product does not fit. */
INLINE bool wide_multiply_checked(u256 a, u256 b, u256 *product)
{
    if (wide_fits(a, true, sizeof(i64), true) & wide_fits(b, true, sizeof(i64), true)) {
        *product = wide_of_i128((i128)(i64)a.words[0] * (i64)b.words[0]);
        return true;
    }
    *product = wide_multiply(a, b);
    return (wide_fits(a, true, sizeof(i128), true) & wide_fits(b, true, sizeof(i128), true)) || wide_product_fits(a, b);
}

/* Rounds towards zero. `divisor` is not zero; `remainder` may be NULL. */
INLINE u256 wide_divide(u256 dividend, u256 divisor, bool is_signed, u256 *remainder)
{
    bool is_negative = is_signed && wide_is_negative(dividend);
    bool turns = is_signed && wide_is_negative(divisor);
    u256 rest = wide_negate_if(dividend, is_negative);
    u256 step = wide_negate_if(divisor, turns);
    u256 quotient;
    if (wide_high(rest) | wide_high(step)) {
        u256 left_over;
        quotient = wide_divide_long(rest, step, &left_over);
        rest = left_over;
    } else {
        u128 low = rest.words[1] | step.words[1] ? wide_low(rest) / wide_low(step) : rest.words[0] / step.words[0];
        quotient = wide_of_halves(low, 0);
        rest = wide_of_halves(wide_low(rest) - low * wide_low(step), 0);
    }
    if (remainder)
        *remainder = wide_negate_if(rest, is_negative);
    return wide_negate_if(quotient, is_negative != turns);
}

/* `bits` is below 256. */
INLINE u256 wide_shift_left(u256 value, u32 bits)
{
    u128 low = wide_low(value);
    if (bits >= 128)
        return wide_of_halves(0, low << (bits - 128));
    return wide_of_halves(low << bits, wide_high(value) << bits | low >> 1 >> (127 - bits));
}

INLINE u256 wide_shift_right(u256 value, u32 bits, bool is_signed)
{
    u128 fill = (u128)(i128) - (i64)(is_signed && wide_is_negative(value));
    u128 high = wide_high(value);
    u128 shifted = ((high ^ fill) >> bits % 128) ^ fill;
    if (bits >= 128)
        return wide_of_halves(shifted, fill);
    return wide_of_halves(wide_low(value) >> bits | high << 1 << (127 - bits), shifted);
}

u256 wide_power_of_ten(u32 exponent);

INLINE f64 wide_to_f64(u256 value, bool is_signed)
{
    i128 low = (i128)wide_low(value);
    if (!wide_fits(value, is_signed, sizeof low, true) || (u128)(low >> 80) + 1 > 1)
        return wide_to_f64_long(value, is_signed);
    /* Both parts are exact, so only their sum is rounded. */
    return (f64)(i64)(low >> 32) * 0x1p32 + (u32)low;
}

/* Drops the fraction. `value` is finite. */
INLINE u256 wide_of_f64(f64 value)
{
    return __builtin_fabs(value) < 0x1p63 ? wide_of_i128((i64)value) : wide_of_f64_long(value);
}

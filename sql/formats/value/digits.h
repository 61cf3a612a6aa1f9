/* Decimal digits, eight at a time in one word. */
#pragma once

#include "runtime/column/wide.h"

#define ASCII_ZEROS 0x3030303030303030
#define TEN_TO_THE_8 100000000

/* A digit in each byte, the first in the lowest. `value` is below 10^8. */
INLINE u64 digits_spread(u32 value)
{
    u64 halves = value / 10000 | (u64)(value % 10000) << 32;
    u64 hundreds = (halves * 10486 >> 20) & 0x7f0000007f;
    u64 pairs = (halves - 100 * hundreds) << 16 | hundreds;
    u64 tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return (pairs - 10 * tens) << 8 | tens;
}

/* The last `count` digits, at most 8, of a value below 10^8. Writes 8 bytes. */
INLINE char *digits_put_padded(char *out, u32 value, u32 count)
{
    store_u64(out, (digits_spread(value) | ASCII_ZEROS) >> (64 - 8 * count));
    return out + count;
}

/* A value below 10^8, with no branch on its length. */
INLINE char *digits_put_evenly(char *out, u32 value)
{
    u64 digits = digits_spread(value);
    u32 zeros = __builtin_ctzll(digits | (u64)1 << 56) / 8;
    store_u64(out, (digits | ASCII_ZEROS) >> 8 * zeros);
    return out + 8 - zeros;
}

INLINE char *digits_put_short(char *out, u32 value)
{
    if (value < 100) {
        u32 tens = value * 103 >> 10;
        store_u64(out, ((value - 10 * tens) << 8 | tens | ASCII_ZEROS) >> 8 * (value < 10));
        return out + 2 - (value < 10);
    }
    return digits_put_evenly(out, value);
}

INLINE char *digits_put(char *out, u64 value)
{
    if (LIKELY(value < TEN_TO_THE_8))
        return digits_put_short(out, value);
    u64 high = value / TEN_TO_THE_8;
    if (high < TEN_TO_THE_8)
        out = digits_put_short(out, high);
    else
        out = digits_put_padded(digits_put_short(out, high / TEN_TO_THE_8), high % TEN_TO_THE_8, 8);
    return digits_put_padded(out, value % TEN_TO_THE_8, 8);
}

INLINE char *digits_put_signed(char *out, i64 value)
{
    *out = '-';
    return digits_put(out + (value < 0), value < 0 ? -(u64)value : (u64)value);
}

/* Whether every byte of the word is from 0 to 9. */
INLINE bool digits_are_valid(u64 digits)
{
    return !(((digits + 0x7676767676767676) | digits) & 0x8080808080808080);
}

/* The number in the first `count` bytes of a word of text, 1 to 8. False if they are not all digits. */
INLINE bool digits_read_word(u64 word, u32 count, u64 *value)
{
    u64 digits = (word ^ ASCII_ZEROS) << (64 - 8 * count);
    u64 pairs = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    u64 halves = (pairs * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    *value = halves * ((u64)10000 << 32 | 1) >> 32;
    return digits_are_valid(digits);
}

/* False unless the text is 1 to 20 digits whose value fits. */
INLINE bool digits_read(const char *at, size_t count, u64 *value)
{
    if (LIKELY(count - 1 < 8))
        return digits_read_word(load_u64(at), count, value);
    if (count - 1 >= 20)
        return false;
    u32 first = (count - 1) % 8 + 1;
    bool valid = digits_read_word(load_u64(at), first, value);
    for (size_t i = first; i < count; i += 8) {
        u64 next;
        valid &= digits_read_word(load_u64(at + i), 8, &next);
        valid &= !__builtin_mul_overflow(*value, TEN_TO_THE_8, value);
        valid &= !__builtin_add_overflow(*value, next, value);
    }
    return valid;
}

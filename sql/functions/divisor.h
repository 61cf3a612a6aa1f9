/* The greatest common divisor of two words that are not 0. */
#pragma once

#include "runtime/base/base.h"

/* Stein's algorithm, after one step of Euclid's, which evens out the sizes. Neither is zero. */
INLINE u64 greatest_divisor(u64 a, u64 b)
{
    u64 rest = MAX(a, b) % MIN(a, b);
    a = MIN(a, b);
    b = rest;
    u32 twos = __builtin_ctzll(a | b);
    a >>= __builtin_ctzll(a);
    while (b) {
        b >>= __builtin_ctzll(b);
        u64 lesser = MIN(a, b);
        b = MAX(a, b) - lesser;
        a = lesser;
    }
    return a << twos;
}

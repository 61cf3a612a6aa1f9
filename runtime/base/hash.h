/* Hashes for tables in memory. They may change between versions, so never store one. */
#pragma once

#include "runtime/base/str.h"

INLINE u64 hash_fold(u64 a, u64 b)
{
    u128 product = (u128)a * b;
    return (u64)product ^ (u64)(product >> 64);
}

/* Takes one more word into `hash`. */
INLINE u64 hash_combine(u64 hash, u64 value)
{
    return hash_fold(hash ^ value ^ 0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15);
}

/* Mixes twice: after one round, evenly spaced keys crowd into a few slots. */
INLINE u64 hash_u64(u64 value)
{
    return hash_combine(0, hash_combine(0, value));
}

/* Two strings of one size, up to this, have the same hash only if they are equal. */
#define LONGEST_HASHED_EXACTLY 8

u64 hash_str(Str str);
void hash_strings(u64 *hashes, const Str *strings, size_t count);
/* Wide enough to stand for the value, as in uniqExact. */
u128 hash_str_wide(Str str);

/* CityHash 1.0.2, whose values ClickHouse shows to users, and its successor FarmHash. */
#pragma once

#include "runtime/base/str.h"

u64 city_hash64(Str bytes);
u128 city_hash128(Str bytes);
u64 farm_fingerprint64(Str bytes);
/* FarmHash's Hash64 depends on the processor. This is the one for x86-64. */
u64 farm_hash64(Str bytes);

static inline u64 city_hash_pair_by(u64 low, u64 high, u64 multiplier)
{
    u64 a = (low ^ high) * multiplier;
    u64 b = (high ^ a ^ (a >> 47)) * multiplier;
    return (b ^ (b >> 47)) * multiplier;
}

#define CITY_PAIR_MULTIPLIER 0x9ddfea08eb382d69

/* CityHash's mix of two words into one. */
static inline u64 city_hash_pair(u64 low, u64 high)
{
    return city_hash_pair_by(low, high, CITY_PAIR_MULTIPLIER);
}

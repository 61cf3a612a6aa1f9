#include "runtime/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Every byte goes into one word, and every step of the mixing can be undone. */
INLINE u64 hash_short(Str str)
{
    const u8 *bytes = (const u8 *)str.data;
    u64 word = str.size >= 4 ? load_u32(bytes) | (u64)load_u32(bytes + str.size - 4) << 32
               : str.size    ? bytes[0] | (u64)bytes[str.size / 2] << 8 | (u64)bytes[str.size - 1] << 16
                             : 0;
    word += (str.size + 1) * 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

u64 hash_str(Str str)
{
    return str.size <= LONGEST_HASHED_EXACTLY ? hash_short(str) : XXH3_64bits(str.data, str.size);
}

__attribute__((flatten)) void hash_strings(u64 *hashes, const Str *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_str(strings[i]);
}

u128 hash_str_wide(Str str)
{
    XXH128_hash_t hash = XXH3_128bits(str.data, str.size);
    return (u128)hash.high64 << 64 | hash.low64;
}

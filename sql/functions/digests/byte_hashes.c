#include "sql/functions/digests/byte_hashes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/base/city_hash.h"
#include "runtime/base/error.h"

/* All three take 1 to one less than the width. */
INLINE u64 rotate_left(u64 value, u32 bits)
{
    return value << bits | value >> (64 - bits);
}

INLINE u64 rotate_right(u64 value, u32 bits)
{
    return rotate_left(value, 64 - bits);
}

INLINE u32 rotate_left_32(u32 value, u32 bits)
{
    return value << bits | value >> (32 - bits);
}

/* The bytes after the last whole `unit`, which is 4 or 8. */
INLINE u64 tail_of(Str bytes, u32 unit)
{
    u32 left = bytes.size % unit;
    return left ? load_u64(bytes.data + bytes.size - left) & (((u64)1 << 8 * left) - 1) : 0;
}

INLINE u128 pair_of(u64 low, u64 high)
{
    return (u128)high << 64 | low;
}

INLINE void sip_rounds(u64 v[4], u32 count)
{
#pragma GCC unroll 4
    for (u32 i = 0; i < count; i++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate_left(v[1], 13) ^ v[0];
        v[3] = rotate_left(v[3], 16) ^ v[2];
        v[0] = rotate_left(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate_left(v[1], 17) ^ v[2];
        v[3] = rotate_left(v[3], 21) ^ v[0];
        v[2] = rotate_left(v[2], 32);
    }
}

INLINE void sip_absorb(u64 v[4], u64 word)
{
    v[3] ^= word;
    sip_rounds(v, 2);
    v[0] ^= word;
}

/* SipHash-2-4. ClickHouse's own 128 bits are the two halves of the state that the 64-bit hash folds together. */
INLINE u128 sip(Str bytes, u128 key, bool is_reference_128)
{
    u64 low = key;
    u64 high = key >> 64;
    u64 v[4] = { low ^ 0x736f6d6570736575, high ^ 0x646f72616e646f6d, low ^ 0x6c7967656e657261,
                 high ^ 0x7465646279746573 };
    v[1] ^= is_reference_128 ? 0xee : 0;
    for (size_t at = 0; at + 8 <= bytes.size; at += 8)
        sip_absorb(v, load_u64(bytes.data + at));
    sip_absorb(v, tail_of(bytes, 8) | bytes.size << 56);
    v[2] ^= is_reference_128 ? 0xee : 0xff;
    sip_rounds(v, 4);
    if (!is_reference_128)
        return pair_of(v[0] ^ v[1], v[2] ^ v[3]);
    u64 first = v[0] ^ v[1] ^ v[2] ^ v[3];
    v[1] ^= 0xdd;
    sip_rounds(v, 4);
    return pair_of(first, v[0] ^ v[1] ^ v[2] ^ v[3]);
}

INLINE u64 fold(u128 halves)
{
    return (u64)halves ^ (u64)(halves >> 64);
}

INLINE u32 murmur2_32(Str bytes, u32 seed)
{
    const u32 factor = 0x5bd1e995;
    u32 hash = seed ^ bytes.size;
    for (size_t at = 0; at + 4 <= bytes.size; at += 4) {
        u32 word = load_u32(bytes.data + at) * factor;
        hash = hash * factor ^ (word ^ word >> 24) * factor;
    }
    if (bytes.size % 4)
        hash = (hash ^ tail_of(bytes, 4)) * factor;
    hash = (hash ^ hash >> 13) * factor;
    return hash ^ hash >> 15;
}

INLINE u64 murmur2_64(Str bytes, u64 seed)
{
    const u64 factor = 0xc6a4a7935bd1e995;
    u64 hash = seed ^ bytes.size * factor;
    for (size_t at = 0; at + 8 <= bytes.size; at += 8) {
        u64 word = load_u64(bytes.data + at) * factor;
        hash = (hash ^ (word ^ word >> 47) * factor) * factor;
    }
    if (bytes.size % 8)
        hash = (hash ^ tail_of(bytes, 8)) * factor;
    hash = (hash ^ hash >> 47) * factor;
    return hash ^ hash >> 47;
}

INLINE u32 murmur3_scramble_32(u32 word)
{
    return rotate_left_32(word * 0xcc9e2d51, 15) * 0x1b873593;
}

INLINE u32 murmur3_32(Str bytes)
{
    u32 hash = 0;
    for (size_t at = 0; at + 4 <= bytes.size; at += 4)
        hash = rotate_left_32(hash ^ murmur3_scramble_32(load_u32(bytes.data + at)), 13) * 5 + 0xe6546b64;
    hash ^= murmur3_scramble_32(tail_of(bytes, 4)) ^ bytes.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

INLINE u64 murmur3_finish(u64 hash)
{
    hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
    hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
    return hash ^ hash >> 33;
}

INLINE u128 murmur3_128(Str bytes)
{
    const u64 c1 = 0x87c37b91114253d5;
    const u64 c2 = 0x4cf5ad432745937f;
    u64 low = 0;
    u64 high = 0;
    size_t at = 0;
    for (; at + 16 <= bytes.size; at += 16) {
        low = (rotate_left(low ^ rotate_left(load_u64(bytes.data + at) * c1, 31) * c2, 27) + high) * 5 + 0x52dce729;
        high ^= rotate_left(load_u64(bytes.data + at + 8) * c2, 33) * c1;
        high = (rotate_left(high, 31) + low) * 5 + 0x38495ab5;
    }
    bool has_word = bytes.size - at >= 8;
    low ^= rotate_left((has_word ? load_u64(bytes.data + at) : tail_of(bytes, 8)) * c1, 31) * c2 ^ bytes.size;
    high ^= rotate_left((has_word ? tail_of(bytes, 8) : 0) * c2, 33) * c1 ^ bytes.size;
    low += high;
    high = murmur3_finish(high + low);
    low = murmur3_finish(low) + high;
    return pair_of(low, high + low);
}

static const u64 metro_keys[] = { 0xc83a91e1, 0x8648dbdb, 0x7bdec03b, 0x2f5870a5 };

INLINE u64 metro_absorb(u64 hash, u64 word, u32 bits)
{
    hash += word * metro_keys[3];
    return hash ^ rotate_right(hash, bits) * metro_keys[1];
}

/* The first variant of MetroHash64. */
static u64 metro64(Str bytes)
{
    const u64 *k = metro_keys;
    const char *at = bytes.data;
    u64 hash = k[2] * k[0] + bytes.size;
    if (bytes.size >= 32) {
        u64 v[4] = { hash, hash, hash, hash };
        for (size_t blocks = bytes.size / 32; blocks--; at += 32) {
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                v[i] = rotate_right(v[i] + load_u64(at + 8 * i) * k[i], 29) + v[i ^ 2];
        }
        v[2] ^= rotate_right((v[0] + v[3]) * k[0] + v[1], 33) * k[1];
        v[3] ^= rotate_right((v[1] + v[2]) * k[1] + v[0], 33) * k[0];
        v[0] ^= rotate_right((v[0] + v[2]) * k[0] + v[3], 33) * k[1];
        v[1] ^= rotate_right((v[1] + v[3]) * k[1] + v[2], 33) * k[0];
        hash += v[0] ^ v[1];
    }
    if (bytes.size & 16) {
        u64 a = rotate_right(hash + load_u64(at) * k[0], 33) * k[1];
        u64 b = rotate_right(hash + load_u64(at + 8) * k[1], 33) * k[2];
        a ^= rotate_right(a * k[0], 35) + b;
        hash += b ^ (rotate_right(b * k[3], 35) + a);
        at += 16;
    }
    if (bytes.size & 8)
        hash = metro_absorb(hash, load_u64(at), 33);
    if (bytes.size & 4)
        hash = metro_absorb(hash, load_u32(at + (bytes.size & 8)), 15);
    if (bytes.size & 2)
        hash = metro_absorb(hash, load_u16(at + (bytes.size & 12)), 13);
    if (bytes.size & 1)
        hash = metro_absorb(hash, (u8)at[bytes.size & 14], 25);
    hash = (hash ^ rotate_right(hash, 33)) * k[0];
    return hash ^ rotate_right(hash, 33);
}

INLINE u64 wy_mix(u64 a, u64 b)
{
    return fold((u128)a * b);
}

/* wyhash's "final 3". */
INLINE u64 wy64(Str bytes)
{
    static const u64 secrets[] = { 0xe7037ed1a0b428db, 0x8ebc6af09c88c6e3, 0x589965cc75374cc3 };
    const u8 *at = (const u8 *)bytes.data;
    size_t left = bytes.size;
    u64 seed = 0xa0761d6478bd642f;
    u64 a = 0;
    u64 b = 0;
    if (left > 16) {
        u64 lanes[] = { seed, seed, seed };
        for (; left > 48; left -= 48, at += 48) {
#pragma GCC unroll 3
            for (size_t i = 0; i < 3; i++)
                lanes[i] = wy_mix(load_u64(at + 16 * i) ^ secrets[i], load_u64(at + 16 * i + 8) ^ lanes[i]);
        }
        for (seed = lanes[0] ^ lanes[1] ^ lanes[2]; left > 16; left -= 16, at += 16)
            seed = wy_mix(load_u64(at) ^ secrets[0], load_u64(at + 8) ^ seed);
        a = load_u64(at + left - 16);
        b = load_u64(at + left - 8);
    } else if (left >= 4) {
        a = (u64)load_u32(at) << 32 | load_u32(at + left / 8 * 4);
        b = (u64)load_u32(at + left - 4) << 32 | load_u32(at + left - 4 - left / 8 * 4);
    } else if (left) {
        a = at[0] << 16 | at[left / 2] << 8 | at[left - 1];
    }
    return wy_mix(secrets[0] ^ bytes.size, wy_mix(a ^ secrets[0], b ^ seed));
}

u64 wy64_pair(u64 first, u64 second)
{
    u64 both[] = { first, second };
    return wy64((Str){ (const char *)both, sizeof both });
}

INLINE u32 java(Str bytes)
{
    u32 hash = 0;
    for (size_t at = 0; at < bytes.size; at++)
        hash = 31 * hash + (i8)bytes.data[at];
    return hash;
}

static u32 java_utf16(Str bytes)
{
    if (bytes.size % 2)
        fail(BAD_ARGUMENTS, "javaHashUTF16LE needs UTF-16, but a string has %zu bytes", bytes.size);
    u32 hash = 0;
    for (size_t at = str_starts_with(bytes, STR("\xff\xfe")) ? 2 : 0; at < bytes.size; at += 2)
        hash = 31 * hash + load_u16(bytes.data + at);
    return hash;
}

INLINE void hash_each(u64 *out, HashInput input, u32 words, u128 hash(Str bytes, u128 key))
{
    for (size_t row = 0; row < input.rows; row++) {
        u128 value = hash(hash_input_at(input, row), input.keys ? input.keys[row] : 0);
        out[row * words] = value;
        if (words == 2)
            out[row * words + 1] = value >> 64;
    }
}

INLINE u128 xxh3_128(Str bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    return (u128)hash.high64 << 64 | hash.low64;
}

/* Defines name_run() from an expression of `bytes` and `key`. */
#define RUN(name, words, ...)                    \
    INLINE u128 name##_of(Str bytes, u128 key)   \
    {                                            \
        return __VA_ARGS__;                      \
    }                                            \
    void name##_run(u64 *out, HashInput input)   \
    {                                            \
        hash_each(out, input, words, name##_of); \
    }

RUN(city64, 1, city_hash64(bytes))
RUN(farm64, 1, farm_fingerprint64(bytes))
RUN(farm_hash64, 1, farm_hash64(bytes))
RUN(metro64, 1, metro64(bytes))
RUN(wy64, 1, wy64(bytes))
RUN(sip64, 1, fold(sip(bytes, key, false)))
RUN(sip128, 2, sip(bytes, key, false))
RUN(sip128_reference, 2, sip(bytes, key, true))
RUN(xx32, 1, XXH32(bytes.data, bytes.size, 0))
RUN(xx64, 1, XXH64(bytes.data, bytes.size, 0))
RUN(xxh3, 1, XXH3_64bits(bytes.data, bytes.size))
RUN(xxh3_128, 2, xxh3_128(bytes))
RUN(murmur2_32, 1, murmur2_32(bytes, 0))
RUN(murmur2_64, 1, murmur2_64(bytes, 0))
RUN(murmur_gcc, 1, murmur2_64(bytes, 0xc70f6907))
RUN(murmur_kafka, 1, murmur2_32(bytes, 0x9747b28c) & INT32_MAX)
RUN(murmur3_32, 1, murmur3_32(bytes))
RUN(murmur3_64, 1, fold(murmur3_128(bytes)))
RUN(murmur3_128, 2, murmur3_128(bytes))
RUN(java, 1, java(bytes))
RUN(java_utf16, 1, java_utf16(bytes))
RUN(hive, 1, java(bytes) & INT32_MAX)

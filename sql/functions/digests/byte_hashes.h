/* Published hash functions of bytes, each as a loop over many values. They read past a value's end, within
 * ARENA_PADDING. */
#pragma once

#include "runtime/base/str.h"

typedef struct {
    const void *values;
    u32 width; /* of each value; 0 if they are Strs */
    u32 rows;
    const u128 *keys; /* SipHash's, for each row; NULL for zeros */
} HashInput;

INLINE Str hash_input_at(HashInput input, size_t row)
{
    return input.width ? (Str){ (const char *)input.values + row * input.width, input.width }
                       : ((const Str *)input.values)[row];
}

/* Writes a word for each row, or two if the hash has 128 bits. */
typedef void HashRun(u64 *out, HashInput input);

HashRun city64_run, farm64_run, farm_hash64_run, metro64_run, wy64_run, half_md5_run;
HashRun sip64_run, sip128_run, sip128_reference_run;
HashRun xx32_run, xx64_run, xxh3_run, xxh3_128_run;
HashRun murmur2_32_run, murmur2_64_run, murmur_gcc_run, murmur_kafka_run;
HashRun murmur3_32_run, murmur3_64_run, murmur3_128_run;
HashRun md5_run;
HashRun java_run, java_utf16_run, hive_run;

/* The hash of their 16 bytes. */
u64 wy64_pair(u64 first, u64 second);

/* Writes 5 words for each row. */
void sha1_run(u32 *out, HashInput input);

/* What fits in one block. */
#define SHA512_LONGEST_SHORT 111
/* Writes 8 words of SHA-512 or 6 of SHA-384 for each row, but leaves those of longer values as they are. */
void sha512_run_short(u64 *out, HashInput input, size_t out_words);

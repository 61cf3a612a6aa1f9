/* MD5 (RFC 1321) and SHA-1 (FIPS 180-4) of several strings at once. Each step waits for the one before, so one string
 * leaves the processor mostly idle. The two pad their blocks alike, in opposite byte orders. */
#include <math.h>

#include "sql/functions/digests/byte_hashes.h"

#define LANES 8
#define BLOCK_BYTES 64
#define STEPS 64

typedef enum { DIGEST_MD5, DIGEST_SHA1 } Digest;

typedef u32 Lanes __attribute__((vector_size(LANES * sizeof(u32))));

static const u32 initial_state[] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 };

#define ROTATED(lanes, bits) ((lanes) << (bits) | (lanes) >> (32 - (bits)))

INLINE void md5_absorb(Lanes state[4], const Lanes words[16], const u32 *sines)
{
    static const u8 shifts[4][4] = { { 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 } };
    Lanes a = state[0];
    Lanes b = state[1];
    Lanes c = state[2];
    Lanes d = state[3];
#pragma GCC unroll 64
    for (u32 i = 0; i < STEPS; i++) {
        Lanes mixed[] = { d ^ (b & (c ^ d)), c ^ (d & (b ^ c)), b ^ (c ^ d), c ^ (b | ~d) };
        u32 places[] = { i, 5 * i + 1, 3 * i + 5, 7 * i };
        u32 shift = shifts[i / 16][i % 4];
        Lanes sum = a + sines[i] + words[places[i / 16] % 16] + mixed[i / 16];
        a = d;
        d = c;
        c = b;
        b += ROTATED(sum, shift);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

INLINE void sha1_absorb(Lanes state[5], Lanes words[16])
{
    static const u32 roots[] = { 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6 };
    Lanes a = state[0];
    Lanes b = state[1];
    Lanes c = state[2];
    Lanes d = state[3];
    Lanes e = state[4];
#pragma GCC unroll 80
    for (u32 i = 0; i < 80; i++) {
        Lanes *word = &words[i % 16];
        if (i < 16)
            *word = (ROTATED(*word, 8) & 0x00ff00ff) | (ROTATED(*word, 24) & 0xff00ff00);
        else
            *word = ROTATED(*word ^ words[(i + 2) % 16] ^ words[(i + 8) % 16] ^ words[(i + 13) % 16], 1);
        Lanes mixed[] = { d ^ (b & (c ^ d)), b ^ c ^ d, (b & c) | (d & (b | c)), b ^ c ^ d };
        Lanes sum = e + roots[i / 20] + *word + mixed[i / 20] + ROTATED(a, 5);
        e = d;
        d = c;
        c = ROTATED(b, 30);
        b = a;
        a = sum;
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
    state[4] += e;
}

/* The string's block that starts at `at`, padded. Returns whether it is the last. */
INLINE bool read_block(u32 block[16], Str bytes, size_t at, bool is_sha1)
{
    size_t left = bytes.size - MIN(at, bytes.size);
    if (left >= BLOCK_BYTES) {
        memcpy(block, bytes.data + at, BLOCK_BYTES);
        return false;
    }
    memset(block, 0, BLOCK_BYTES);
    if (left)
        memcpy(block, bytes.data + at, left);
    ((u8 *)block)[left] = at <= bytes.size ? 0x80 : 0;
    if (left >= BLOCK_BYTES - sizeof(u64))
        return false;
    memcpy(block + 14, &(u64){ is_sha1 ? __builtin_bswap64(8 * bytes.size) : 8 * bytes.size }, sizeof(u64));
    return true;
}

static const u32 *sine_table(void)
{
    static u32 sines[STEPS];
    for (u32 i = 0; !sines[STEPS - 1]; i++)
        sines[i] = (u32)(fabs(sin(i + 1)) * 0x1p32);
    return sines;
}

/* A lane takes the next row as soon as it finishes one. It writes the first words of each digest. */
KERNEL void digest_rows(u32 *out, HashInput input, size_t out_words, Digest digest)
{
    const u32 *sines = sine_table();
    bool is_sha1 = digest == DIGEST_SHA1;
    Lanes state[COUNT_OF(initial_state)] = { 0 };
    Lanes words[16] = { 0 };
    size_t rows[LANES] = { 0 };
    size_t offsets[LANES] = { 0 };
    for (size_t next = 0, done = 0; done < input.rows;) {
        u32 finishing = 0;
        for (u32 lane = 0; lane < LANES; lane++) {
            if (offsets[lane] == 0) {
                rows[lane] = next++;
                for (u32 i = 0; i < COUNT_OF(initial_state); i++)
                    state[i][lane] = initial_state[i];
            }
            if (rows[lane] >= input.rows)
                continue;
            u32 block[16];
            finishing |= read_block(block, hash_input_at(input, rows[lane]), offsets[lane], is_sha1) << lane;
            offsets[lane] += BLOCK_BYTES;
#pragma GCC unroll 16
            for (u32 i = 0; i < 16; i++)
                ((u32 *)&words[i])[lane] = block[i];
        }
        if (is_sha1)
            sha1_absorb(state, words);
        else
            md5_absorb(state, words, sines);
        for (; finishing; finishing &= finishing - 1, done++) {
            u32 lane = __builtin_ctz(finishing);
            for (size_t i = 0; i < out_words; i++)
                out[rows[lane] * out_words + i] = is_sha1 ? __builtin_bswap32(state[i][lane]) : state[i][lane];
            offsets[lane] = 0;
        }
    }
}

void md5_run(u64 *out, HashInput input)
{
    digest_rows((u32 *)out, input, 4, DIGEST_MD5);
}

void half_md5_run(u64 *out, HashInput input)
{
    digest_rows((u32 *)out, input, 2, DIGEST_MD5);
    for (u32 row = 0; row < input.rows; row++)
        out[row] = __builtin_bswap64(out[row]);
}

void sha1_run(u32 *out, HashInput input)
{
    digest_rows(out, input, 5, DIGEST_SHA1);
}

/* SHA-512 and SHA-384 (FIPS 180-4) of four short strings at once. Processors have no instructions for these two. */
#include "runtime/column/wide.h"
#include "sql/functions/digests/byte_hashes.h"

#define LANES 4
#define ROUNDS 80
#define STATE_WORDS 8
#define BLOCK_WORDS 16

typedef u64 Lanes __attribute__((vector_size(LANES * sizeof(u64))));

#define ROTATED(lanes, bits) ((lanes) >> (bits) | (lanes) << (64 - (bits)))

typedef struct {
    u64 rounds[ROUNDS];
    u64 starts[2 * STATE_WORDS]; /* SHA-512's, then SHA-384's */
} Constants;

/* The first 64 bits after the point of a square or cube root. */
static u64 root_fraction(u32 prime, u32 degree)
{
    u256 scaled = wide_shift_left(wide_of_i128(prime), 64 * degree);
    u128 root = 0;
    for (u128 bit = (u128)1 << 68; bit; bit >>= 1) {
        u256 trial = wide_of_halves(root | bit, 0);
        u256 power = trial;
        for (u32 i = 1; i < degree; i++)
            power = wide_multiply(power, trial);
        root |= wide_compare(power, scaled, false) <= 0 ? bit : 0;
    }
    return (u64)root;
}

static const Constants *constants(void)
{
    static Constants all;
    for (u32 number = 2, found = 0; !all.rounds[ROUNDS - 1]; number++) {
        u32 divisor = 2;
        while (number % divisor)
            divisor++;
        if (divisor < number)
            continue;
        if (found < COUNT_OF(all.starts))
            all.starts[found] = root_fraction(number, 2);
        all.rounds[found++] = root_fraction(number, 3);
    }
    return &all;
}

/* Leaves the digests in the first of the words. */
KERNEL void digest_blocks(Lanes words[BLOCK_WORDS], const u64 *start, const u64 *rounds)
{
    Lanes state[STATE_WORDS];
    for (u32 i = 0; i < STATE_WORDS; i++)
        state[i] = (Lanes){ 0 } + start[i];
    for (u32 first = 0; first < ROUNDS; first += BLOCK_WORDS) {
#pragma GCC unroll 16
        for (u32 i = 0; i < BLOCK_WORDS; i++) {
            if (first) {
                Lanes early = words[(i + 1) % BLOCK_WORDS];
                Lanes late = words[(i + 14) % BLOCK_WORDS];
                words[i] += (ROTATED(early, 1) ^ ROTATED(early, 8) ^ early >> 7) + words[(i + 9) % BLOCK_WORDS] +
                            (ROTATED(late, 19) ^ ROTATED(late, 61) ^ late >> 6);
            }
            /* The names move on by one in each round, and the values stay. */
#define NAMED(letter) state[((letter) - 'a' + BLOCK_WORDS - i) % STATE_WORDS]
            Lanes a = NAMED('a');
            Lanes e = NAMED('e');
            Lanes sum = NAMED('h') + rounds[first + i] + words[i] + (NAMED('g') ^ (e & (NAMED('f') ^ NAMED('g')))) +
                        (ROTATED(e, 14) ^ ROTATED(e, 18) ^ ROTATED(e, 41));
            NAMED('d') += sum;
            NAMED('h') = sum + (ROTATED(a, 28) ^ ROTATED(a, 34) ^ ROTATED(a, 39)) +
                         (NAMED('b') ^ ((a ^ NAMED('b')) & (NAMED('b') ^ NAMED('c'))));
#undef NAMED
        }
    }
    for (u32 i = 0; i < STATE_WORDS; i++)
        words[i] = state[i] + start[i];
}

/* Pads a string into its lane of a block of zeros. */
INLINE void place(Lanes words[BLOCK_WORDS], u32 lane, Str bytes)
{
    size_t whole = bytes.size / sizeof(u64);
    u32 bits = 8 * (bytes.size % sizeof(u64));
    for (size_t i = 0; i < whole; i++)
        words[i][lane] = __builtin_bswap64(load_u64(bytes.data + i * sizeof(u64)));
    u64 last = bits ? load_u64(bytes.data + whole * sizeof(u64)) & (((u64)1 << bits) - 1) : 0;
    words[whole][lane] = __builtin_bswap64(last | (u64)0x80 << bits);
    words[BLOCK_WORDS - 1][lane] = 8 * bytes.size;
}

void sha512_run_short(u64 *out, HashInput input, size_t out_words)
{
    const Constants *all = constants();
    for (size_t next = 0; next < input.rows;) {
        _Alignas(sizeof(Lanes)) Lanes words[BLOCK_WORDS] = { 0 };
        size_t rows[LANES];
        u32 used = 0;
        for (; used < LANES && next < input.rows; next++) {
            if (hash_input_at(input, next).size <= SHA512_LONGEST_SHORT) {
                place(words, used, hash_input_at(input, next));
                rows[used++] = next;
            }
        }
        if (used)
            digest_blocks(words, all->starts + (out_words < STATE_WORDS ? STATE_WORDS : 0), all->rounds);
        for (u32 lane = 0; lane < used; lane++) {
            for (size_t i = 0; i < out_words; i++)
                out[rows[lane] * out_words + i] = __builtin_bswap64(words[i][lane]);
        }
    }
}

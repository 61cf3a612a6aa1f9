#include "sql/formats/parquet/hybrid.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#include "sql/formats/container/values.h"

/* Values are packed in groups of eight, which end on a byte. */
#define GROUP 8
/* A shorter run is not worth its header, nor the branch that it costs a reader. */
#define SHORTEST_RUN 32

HybridDecoder hybrid_start(Str bytes, u32 width)
{
    parquet_expect(width <= 32, "packed values are wider than 32 bits");
    return (HybridDecoder){ parquet_cursor(bytes), width };
}

HybridDecoder hybrid_over_bits(Str bytes, u32 width)
{
    return (HybridDecoder){ parquet_cursor(str_slice(bytes, 0, 0)), width, bytes.size * 8 / width,
                            (const u8 *)bytes.data };
}

static void start_run(HybridDecoder *decoder)
{
    Cursor *cursor = &decoder->cursor;
    u64 header = cursor_varint(cursor);
    cursor_expect(cursor, header <= UINT32_MAX, "a run is too long");
    u32 width = decoder->width;
    bool is_packed = header & 1;
    decoder->left = is_packed ? header / 2 * GROUP : header / 2;
    decoder->packed = NULL;
    decoder->position = 0;
    if (is_packed && width) {
        /* Some writers leave out the padding of the last group. */
        size_t size = MIN(header / 2 * width, cursor_left(cursor));
        decoder->left = size * 8 / width;
        decoder->packed = cursor_take(cursor, size);
    } else {
        decoder->value = packed_value(cursor_take(cursor, CEIL_DIV(width, 8)), 0, ROUND_UP(width, 8));
        cursor_expect(cursor, bit_width(decoder->value) <= width, "a run's value is too wide");
    }
}

/* How many of the next `count` values the current run gives. */
INLINE u32 available(HybridDecoder *decoder, u32 count)
{
    while (decoder->left == 0)
        start_run(decoder);
    return MIN(decoder->left, count);
}

INLINE void advance(HybridDecoder *decoder, u32 count)
{
    decoder->left -= count;
    decoder->position += count;
}

#if HAVE_AVX2
/* A lane loads four bytes and drops up to seven bits. */
#define WIDEST_SHUFFLED 25

static AVX2 void unpack_groups(u32 *out, const u8 *packed, u32 groups, u32 width)
{
    int step = (int)width;
    int upper = step / 2;
    __m256i bits = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(step));
    bits = _mm256_sub_epi32(bits, _mm256_set_m128i(_mm_set1_epi32(8 * upper), _mm_setzero_si128()));
    __m256i bytes = _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101));
    bytes = _mm256_add_epi32(bytes, _mm256_set1_epi32(0x03020100));
    __m256i shifts = bits & _mm256_set1_epi32(7);
    __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    for (size_t group = 0; group < groups; group++, packed += width) {
        __m256i loaded = _mm256_loadu2_m128i((const __m128i *)(packed + upper), (const __m128i *)packed);
        _mm256_storeu_si256((__m256i *)out + group,
                            _mm256_srlv_epi32(_mm256_shuffle_epi8(loaded, bytes), shifts) & mask);
    }
}
#endif

static void unpack(u32 *out, const u8 *packed, u64 position, u32 count, u32 width)
{
    u32 done = 0;
#if HAVE_AVX2
    if (width <= WIDEST_SHUFFLED && cpu_has_avx2()) {
        for (; done < count && (position + done) % GROUP; done++)
            out[done] = packed_value(packed, position + done, width);
        u32 groups = (count - done) / GROUP;
        unpack_groups(out + done, packed + (position + done) / GROUP * width, groups, width);
        done += groups * GROUP;
    }
#endif
    for (; done < count; done++)
        out[done] = packed_value(packed, position + done, width);
}

KERNEL void fill(u32 *out, u32 value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = value;
}

void hybrid_read(HybridDecoder *decoder, u32 *out, u32 count)
{
    for (u32 taken; count; out += taken, count -= taken) {
        taken = available(decoder, count);
        if (decoder->packed)
            unpack(out, decoder->packed, decoder->position, taken, decoder->width);
        else
            fill(out, decoder->value, taken);
        advance(decoder, taken);
    }
}

static void unpack_bytes(u8 *out, const u8 *packed, u64 position, u32 count, u32 width)
{
    u32 done = 0;
    for (; width == 1 && done + GROUP <= count; done += GROUP)
        store_u64(out + done, spread_bits(load_u16(packed + (position + done) / 8) >> position % 8));
    for (; done < count; done++)
        out[done] = packed_value(packed, position + done, width);
}

void hybrid_read_bytes(HybridDecoder *decoder, u8 *out, u32 count)
{
    for (u32 taken; count; out += taken, count -= taken) {
        taken = available(decoder, count);
        if (decoder->packed)
            unpack_bytes(out, decoder->packed, decoder->position, taken, decoder->width);
        else
            memset(out, (int)decoder->value, taken);
        advance(decoder, taken);
    }
}

u32 hybrid_skip_repeats(HybridDecoder *decoder, u32 value, u32 count)
{
    u32 skipped = 0;
    while (skipped < count) {
        u32 taken = available(decoder, count - skipped);
        if (decoder->packed || decoder->value != value)
            break;
        advance(decoder, taken);
        skipped += taken;
    }
    return skipped;
}

/* Only the last call for a stream may have a count that is not a multiple of GROUP. */
static void write_packed(Buffer *out, const u32 *values, u32 count, u32 width)
{
    if (count == 0)
        return;
    size_t groups = CEIL_DIV(count, GROUP);
    buffer_add_varint(out, groups << 1 | 1);
    char *at = buffer_reserve(out, groups * width + sizeof(u64));
    out->size += groups * width;
    memset(at + (groups - 1) * width, 0, width);
    u64 pending = 0;
    u32 bits = 0;
    for (u32 i = 0; i < count; i++) {
        pending |= (u64)values[i] << bits;
        bits += width;
        store_u64(at, pending);
        at += bits / 8;
        pending >>= bits / 8 * 8;
        bits %= 8;
    }
}

static u32 run_length(const u32 *values, u32 count)
{
    u32 length = 1;
    while (length < count && values[length] == values[0])
        length++;
    return length;
}

void hybrid_write(Buffer *out, const u32 *values, u32 count, u32 width)
{
    u32 written = 0;
    for (u32 at = 0; at + SHORTEST_RUN <= count;) {
        u32 length = values[at] == values[at + SHORTEST_RUN - 1] ? run_length(values + at, count - at) : 0;
        if (length < SHORTEST_RUN) {
            at += GROUP;
            continue;
        }
        write_packed(out, values + written, at - written, width);
        buffer_add_varint(out, (u64)length << 1);
        buffer_add(out, &values[at], CEIL_DIV(width, 8));
        at += length;
        written = at;
    }
    write_packed(out, values + written, count - written, width);
}

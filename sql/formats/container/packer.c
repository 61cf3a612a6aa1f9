#include "sql/formats/container/packer.h"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>
#if HAVE_AVX2
#include <immintrin.h>
#endif

#include "runtime/base/error.h"
#include "sql/formats/compression.h"
#include "sql/formats/container/snappy.h"

#define ZSTD_LEVEL 1
#define GZIP_LEVEL 3
/* Added to zlib's window size: write a gzip header, or accept either header. */
#define GZIP_HEADER 16
#define ANY_HEADER 32
#define LARGEST_OVERHEAD 256
#define FIRST_GUESS (64 * KIB)

struct Packer {
    ZSTD_DCtx *zstd_in;
    ZSTD_CCtx *zstd_out;
    LZ4F_dctx *lz4_in;
    Buffer packed;
};

static void free_contexts(void *resource)
{
    Packer *packer = resource;
    ZSTD_freeDCtx(packer->zstd_in);
    ZSTD_freeCCtx(packer->zstd_out);
    LZ4F_freeDecompressionContext(packer->lz4_in);
}

Packer *packer_create(Arena *arena)
{
    Packer *packer = ARENA_NEW(arena, Packer, .packed = { arena });
    arena_defer(arena, free_contexts, packer);
    return packer;
}

static void expect_memory(bool had_enough)
{
    if (!had_enough)
        fail(MEMORY_LIMIT_EXCEEDED, "The system has no memory for a codec");
}

/* A page may hold several gzip members. */
static bool gzip_decompress(Str packed, char *out, size_t size)
{
    z_stream stream = { (const u8 *)packed.data, packed.size, .next_out = (u8 *)out, .avail_out = size };
    expect_memory(inflateInit2(&stream, MAX_WBITS + ANY_HEADER) == Z_OK);
    int status = inflate(&stream, Z_FINISH);
    while (status == Z_STREAM_END && stream.avail_in && inflateReset(&stream) == Z_OK)
        status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.avail_out == 0;
}

static bool lz4_decompress(Str packed, char *out, size_t size)
{
    return LZ4_decompress_safe(packed.data, out, (int)packed.size, (int)size) == (int)size;
}

/* Blocks, each after its two sizes in big-endian order. */
static bool hadoop_decompress(Str packed, char *out, size_t size)
{
    const size_t header = 2 * sizeof(u32);
    while (packed.size >= header) {
        size_t block_size = __builtin_bswap32(load_u32(packed.data));
        size_t packed_size = __builtin_bswap32(load_u32(packed.data + sizeof(u32)));
        if (block_size > size || packed_size > packed.size - header ||
            !lz4_decompress(str_slice(packed, header, packed_size), out, block_size))
            return false;
        packed = str_slice(packed, header + packed_size, packed.size - header - packed_size);
        out += block_size;
        size -= block_size;
    }
    return packed.size == 0 && size == 0;
}

static bool lz4_frame_decompress(Packer *packer, Str packed, char *out, size_t size)
{
    if (!packer->lz4_in)
        expect_memory(!LZ4F_isError(LZ4F_createDecompressionContext(&packer->lz4_in, LZ4F_VERSION)));
    LZ4F_resetDecompressionContext(packer->lz4_in);
    size_t given = size;
    size_t taken = packed.size;
    LZ4F_decompressOptions_t options = { .stableDst = true };
    return LZ4F_decompress(packer->lz4_in, out, &given, packed.data, &taken, &options) == 0 && given == size;
}

static ZSTD_DCtx *zstd_decoder(Packer *packer)
{
    if (!packer->zstd_in)
        packer->zstd_in = ZSTD_createDCtx();
    expect_memory(packer->zstd_in);
    return packer->zstd_in;
}

bool packing_can_give(Packing packing, size_t packed_size, u64 size)
{
    /* Powers of two past each codec's best ratio. */
    static const u8 ratio_bits[] = {
        [PACKING_SNAPPY] = 5,  [PACKING_GZIP] = 11,      [PACKING_LZO] = 30,
        [PACKING_BROTLI] = 30, [PACKING_LZ4_HADOOP] = 8, [PACKING_ZSTD] = 16,
        [PACKING_LZ4] = 8,     [PACKING_LZ4_FRAME] = 8,  [PACKING_DEFLATE] = 11,
    };
    return size >> ratio_bits[packing] <= packed_size;
}

bool packer_unpack(Packer *packer, Packing packing, Str packed, char *out, size_t size)
{
    size_t written = size;
    if (size == 0)
        return true;
    switch (packing) {
    case PACKING_SNAPPY:
        return snappy_unpack(packed, out, size);
    case PACKING_GZIP:
        return gzip_decompress(packed, out, size);
    case PACKING_BROTLI:
        return BrotliDecoderDecompress(packed.size, (const u8 *)packed.data, &written, (u8 *)out) ==
                   BROTLI_DECODER_RESULT_SUCCESS &&
               written == size;
    case PACKING_LZ4_HADOOP:
        /* Some writers gave this name to plain LZ4. */
        return hadoop_decompress(packed, out, size) || lz4_decompress(packed, out, size);
    case PACKING_LZ4:
        return lz4_decompress(packed, out, size);
    case PACKING_LZ4_FRAME:
        return lz4_frame_decompress(packer, packed, out, size);
    case PACKING_ZSTD:
        return ZSTD_decompressDCtx(zstd_decoder(packer), out, size, packed.data, packed.size) == size;
    case PACKING_LZO:
        fail(NOT_IMPLEMENTED, "Data that is compressed with LZO is not supported");
    default:
        return false;
    }
}

static bool inflate_within(Str packed, char *out, size_t *size)
{
    z_stream stream = { (const u8 *)packed.data, packed.size, .next_out = (u8 *)out, .avail_out = *size };
    expect_memory(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    *size -= stream.avail_out;
    return status == Z_STREAM_END;
}

Str packer_unpack_within(Packer *packer, Packing packing, Str packed, size_t most)
{
    packer->packed.size = 0;
    char *out = buffer_reserve(&packer->packed, most);
    size_t size = most;
    bool is_whole = true;
    if (packing == PACKING_DEFLATE)
        is_whole = inflate_within(packed, out, &size);
    else if (packing == PACKING_ZSTD)
        size = ZSTD_decompressDCtx(zstd_decoder(packer), out, most, packed.data, packed.size);
    else if (packing == PACKING_LZ4)
        size = LZ4_decompress_safe(packed.data, out, (int)packed.size, (int)most);
    else
        is_whole = snappy_uncompressed_length(packed.data, packed.size, &size) == SNAPPY_OK && size <= most &&
                   packer_unpack(packer, PACKING_SNAPPY, packed, out, size);
    /* Both libraries' error codes are huge as sizes. */
    return is_whole && size <= most ? (Str){ out, size } : (Str){ 0 };
}

static void end_inflating(void *stream)
{
    inflateEnd(stream);
}

/* These three add to `out`, and give up once it is past `most`. */
static bool inflate_all(Arena *scratch, Str packed, Buffer *out, size_t most)
{
    z_stream *stream = ARENA_NEW(scratch, z_stream, (const u8 *)packed.data, packed.size);
    expect_memory(inflateInit2(stream, -MAX_WBITS) == Z_OK);
    arena_defer(scratch, end_inflating, stream);
    int status = Z_OK;
    while (status == Z_OK && out->size <= most) {
        size_t room = MAX(FIRST_GUESS, out->size);
        stream->next_out = (u8 *)buffer_reserve(out, room);
        stream->avail_out = room;
        status = inflate(stream, Z_NO_FLUSH);
        out->size += room - stream->avail_out;
    }
    return status == Z_STREAM_END;
}

static bool zstd_decompress_all(Packer *packer, Str packed, Buffer *out, size_t most)
{
    ZSTD_DCtx_reset(zstd_decoder(packer), ZSTD_reset_session_only);
    ZSTD_inBuffer input = { packed.data, packed.size };
    while (out->size <= most) {
        size_t room = MAX(FIRST_GUESS, out->size);
        ZSTD_outBuffer output = { buffer_reserve(out, room), room };
        size_t status = ZSTD_decompressStream(packer->zstd_in, &output, &input);
        out->size += output.pos;
        if (ZSTD_isError(status) || (input.pos == input.size && (status == 0 || output.pos < room)))
            return status == 0;
    }
    return false;
}

static bool decompress_all(Arena *scratch, Compression compression, Str packed, Buffer *out, size_t most)
{
    ByteReader *reader = byte_reader_decompress(scratch, byte_reader_of(scratch, packed), compression, "a block");
    while (out->size <= most) {
        size_t size = byte_reader_fill(reader, buffer_reserve(out, FIRST_GUESS), FIRST_GUESS);
        out->size += size;
        if (size < FIRST_GUESS)
            return true;
    }
    return false;
}

Str packer_unpack_all(Packer *packer, Arena *arena, Packing packing, Str packed, size_t most)
{
    if (packing == PACKING_NONE)
        return packed;
    if (packing == PACKING_SNAPPY) {
        size_t size;
        if (snappy_uncompressed_length(packed.data, packed.size, &size) != SNAPPY_OK || size > most ||
            !packing_can_give(packing, packed.size, size))
            return (Str){ 0 };
        char *bytes = arena_alloc(arena, size);
        return (Str){ packer_unpack(packer, packing, packed, bytes, size) ? bytes : NULL, size };
    }
    Arena *scratch = arena_child(arena);
    Buffer *out = &packer->packed;
    out->size = 0;
    bool is_whole;
    if (packing == PACKING_DEFLATE)
        is_whole = inflate_all(scratch, packed, out, most);
    else if (packing == PACKING_ZSTD)
        is_whole = zstd_decompress_all(packer, packed, out, most);
    else
        is_whole =
            decompress_all(scratch, packing == PACKING_XZ ? COMPRESSION_XZ : COMPRESSION_BZIP2, packed, out, most);
    arena_destroy(scratch);
    return is_whole && out->size <= most ? str_copy(arena, buffer_finish(out)) : (Str){ 0 };
}

static size_t deflate_all(Str bytes, int window_bits, char *out, size_t capacity)
{
    z_stream stream = { (const u8 *)bytes.data, bytes.size, .next_out = (u8 *)out, .avail_out = capacity };
    expect_memory(deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    ENSURE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    deflateEnd(&stream);
    return capacity - stream.avail_out;
}

static size_t brotli_compress(Packer *packer, Str bytes, char *out, size_t capacity)
{
    Arena *scratch = arena_child(packer->packed.arena);
    Str packed = compression_pack(scratch, COMPRESSION_BROTLI, bytes);
    ENSURE(packed.size <= capacity);
    memcpy(out, packed.data, packed.size);
    arena_destroy(scratch);
    return packed.size;
}

Str packer_pack(Packer *packer, Packing packing, Str bytes)
{
    if (packing == PACKING_NONE)
        return bytes;
    if (bytes.size > GIB)
        fail(TOO_LARGE_STRING_SIZE, "Cannot compress more than 1 GiB of one column at once");
    /* Snappy's worst case is the largest. */
    size_t size = snappy_max_compressed_length(bytes.size) + LARGEST_OVERHEAD;
    packer->packed.size = 0;
    char *out = buffer_reserve(&packer->packed, size);
    if (packing == PACKING_SNAPPY) {
        ENSURE(snappy_compress(bytes.data, bytes.size, out, &size) == SNAPPY_OK);
    } else if (packing == PACKING_GZIP || packing == PACKING_DEFLATE) {
        size = deflate_all(bytes, packing == PACKING_GZIP ? MAX_WBITS + GZIP_HEADER : -MAX_WBITS, out, size);
    } else if (packing == PACKING_BROTLI) {
        size = brotli_compress(packer, bytes, out, size);
    } else if (packing == PACKING_LZ4) {
        size = LZ4_compress_default(bytes.data, out, (int)bytes.size, (int)size);
    } else if (packing == PACKING_LZ4_FRAME) {
        LZ4F_preferences_t preferences = { { LZ4F_max64KB, LZ4F_blockIndependent } };
        size = LZ4F_compressFrame(out, size, bytes.data, bytes.size, &preferences);
        expect_memory(!LZ4F_isError(size));
    } else {
        if (!packer->zstd_out)
            packer->zstd_out = ZSTD_createCCtx();
        expect_memory(packer->zstd_out);
        size = ZSTD_compressCCtx(packer->zstd_out, out, size, bytes.data, bytes.size, ZSTD_LEVEL);
        expect_memory(!ZSTD_isError(size));
    }
    return (Str){ out, size };
}

#if HAVE_AVX2
#define FOLD_LANES 4
#define FOLD_BYTES (FOLD_LANES * sizeof(__m128i))

/* zlib's CRC-32 would take a tenth of a load. Carry-less products fold the bytes into the last whole 64, without
 * changing their remainder, and zlib finishes. The factors are x^544 and x^480 modulo the polynomial, reflected. */
static __attribute__((target("avx2,pclmul"))) u32 folded_checksum(Str bytes)
{
    const __m128i factors = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
    __m128i lanes[FOLD_LANES];
    memcpy(lanes, bytes.data, FOLD_BYTES);
    lanes[0] ^= _mm_cvtsi32_si128(-1);
    size_t at = FOLD_BYTES;
    for (; at + FOLD_BYTES <= bytes.size; at += FOLD_BYTES) {
#pragma GCC unroll 4
        for (u32 i = 0; i < FOLD_LANES; i++)
            lanes[i] = _mm_clmulepi64_si128(lanes[i], factors, 0x00) ^ _mm_clmulepi64_si128(lanes[i], factors, 0x11) ^
                       _mm_loadu_si128((const __m128i *)(bytes.data + at) + i);
    }
    return crc32(crc32(UINT32_MAX, (const u8 *)lanes, FOLD_BYTES), (const u8 *)bytes.data + at, bytes.size - at);
}
#endif

u32 packer_checksum(Str bytes)
{
#if HAVE_AVX2
    if (bytes.size >= FOLD_BYTES && cpu_has_avx2() && __builtin_cpu_supports("pclmul"))
        return folded_checksum(bytes);
#endif
    return crc32(0, (const u8 *)bytes.data, bytes.size);
}

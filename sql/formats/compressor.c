/* Builds a stream from pieces that were compressed apart. For that, the few bytes that start and end a stream, and the
 * form of a piece that is stored as it is, are written here and not by the libraries. */
#include <brotli/encode.h>
#include <bzlib.h>
#include <lz4.h>
#include <lzma.h>
#include <stdatomic.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "runtime/base/error.h"
#include "runtime/base/take.h"
#include "sql/formats/compression.h"
#include "sql/formats/frames.h"

#define USUAL_LEVEL 3
/* A stream this short is stored: starting a library would cost more than it saves. */
#define STORED_BYTES (2 * KIB)
/* No codec makes a piece grow by more. */
#define ROOM_FOR(size) ((size) + (size) / 16 + KIB)

#define ZLIB_MEMORY_LEVEL 8
#define LZ4_STORED_BIT 0x80000000
#define BROTLI_WINDOW_BITS 19
/* Higher levels have a window past the 2 MiB that the stream's header states. */
#define ZSTD_HIGHEST_STREAM_LEVEL 7

typedef struct {
    Str header;
    Str trailer;
    void (*pack)(Buffer *out, const Compressor *self, Str bytes);
    /* NULL if each piece is a whole stream. */
    void (*store)(Buffer *out, Str bytes);
    /* A piece that starts within this many bytes can be packed only in its turn. */
    u64 in_turn_until;
    u32 highest_level;
    uLong (*checksum)(uLong start, const Bytef *bytes, uInt size);
    uLong (*combine)(uLong first, uLong second, z_off_t second_size);
} Codec;

struct Compressor {
    Compression compression;
    const Codec *codec;
    int level;
    _Atomic u64 plain_size;
    u32 checksum;
    ZSTD_CStream *zstd;
    bool has_packed;
};

static void need(bool has_worked, const Compressor *self)
{
    if (!has_worked)
        fail(CANNOT_COMPRESS, "Cannot compress with %s", compression_name(self->compression));
}

static void add_little_endian(Buffer *out, u32 value, size_t size)
{
    buffer_add(out, &value, size);
}

static void store_deflate(Buffer *out, Str bytes)
{
    buffer_add_byte(out, 0);
    add_little_endian(out, bytes.size | ~bytes.size << 16, 4);
    buffer_add_str(out, bytes);
}

static void pack_deflate(Buffer *out, const Compressor *self, Str bytes)
{
    z_stream stream = { (const u8 *)bytes.data, bytes.size, .avail_out = ROOM_FOR(bytes.size) };
    stream.next_out = (u8 *)buffer_reserve(out, stream.avail_out);
    int status = deflateInit2(&stream, self->level, Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    if (status == Z_OK)
        status = deflate(&stream, Z_SYNC_FLUSH);
    deflateEnd(&stream);
    need(status == Z_OK && stream.avail_out, self);
    out->size += stream.total_out;
}

static void store_zstd(Buffer *out, Str bytes)
{
    add_little_endian(out, bytes.size << 3, 3);
    buffer_add_str(out, bytes);
}

/* A frame's blocks lean on one another, so one stream cannot be shared out. */
static void continue_zstd_frame(Buffer *out, const Compressor *self, Str bytes)
{
    ZSTD_inBuffer input = { bytes.data, bytes.size };
    ZSTD_outBuffer output = { buffer_reserve(out, ROOM_FOR(bytes.size)), ROOM_FOR(bytes.size) };
    need(ZSTD_compressStream2(self->zstd, &output, &input, ZSTD_e_flush) == 0, self);
    size_t own_header = self->has_packed ? 0 : ZSTD_frameHeaderSize(output.dst, output.pos);
    if (own_header)
        memmove(output.dst, (char *)output.dst + own_header, output.pos - own_header);
    out->size += output.pos - own_header;
}

static void pack_zstd_frame(Buffer *out, const Compressor *self, Str bytes)
{
    char *into = buffer_reserve(out, ROOM_FOR(bytes.size));
    ZSTD_CCtx *state = ZSTD_createCCtx();
    need(state, self);
    ZSTD_CCtx_setParameter(state, ZSTD_c_compressionLevel, self->level);
    ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(state, into, ROOM_FOR(bytes.size), bytes.data, bytes.size);
    ZSTD_freeCCtx(state);
    need(!ZSTD_isError(size), self);
    out->size += size;
}

static void store_lz4(Buffer *out, Str bytes)
{
    add_little_endian(out, bytes.size | LZ4_STORED_BIT, 4);
    buffer_add_str(out, bytes);
}

static void pack_lz4(Buffer *out, const Compressor *self, Str bytes)
{
    char *data = buffer_reserve(out, sizeof(u32) + bytes.size) + sizeof(u32);
    u32 size = LZ4_compress_default(bytes.data, data, (int)bytes.size, (int)bytes.size);
    if (!size) {
        store_lz4(out, bytes);
        return;
    }
    memcpy(data - sizeof size, &size, sizeof size);
    out->size += sizeof size + size;
}

static void store_brotli(Buffer *out, Str bytes)
{
    add_little_endian(out, (bytes.size - 1) << 3 | 1 << 19, 3);
    buffer_add_str(out, bytes);
}

/* The library must know how much of the window is filled, and at the very start it would write a header. */
static void pack_brotli(Buffer *out, const Compressor *self, Str bytes)
{
    u32 offset = MIN(self->plain_size, 1 << BROTLI_WINDOW_BITS);
    if (!offset)
        store_brotli(out, str_take(&bytes, ++offset));
    size_t room = ROOM_FOR(bytes.size);
    u8 *next = (u8 *)buffer_reserve(out, room);
    BrotliEncoderState *state = BrotliEncoderCreateInstance(NULL, NULL, NULL);
    need(state, self);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_QUALITY, self->level);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_LGWIN, BROTLI_WINDOW_BITS);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_STREAM_OFFSET, offset);
    bool has_worked;
    do {
        has_worked = BrotliEncoderCompressStream(state, BROTLI_OPERATION_FLUSH, &bytes.size, (const u8 **)&bytes.data,
                                                 &room, &next, NULL);
    } while (has_worked && room && (bytes.size || BrotliEncoderHasMoreOutput(state)));
    BrotliEncoderDestroyInstance(state);
    need(has_worked && room, self);
    out->size = (char *)next - out->data;
}

static void pack_xz(Buffer *out, const Compressor *self, Str bytes)
{
    lzma_options_lzma options;
    need(!lzma_lzma_preset(&options, self->level), self);
    options.dict_size = COMPRESSOR_PIECE_BYTES;
    lzma_filter filters[] = { { LZMA_FILTER_LZMA2, &options }, { LZMA_VLI_UNKNOWN } };
    buffer_reserve(out, ROOM_FOR(bytes.size));
    need(lzma_stream_buffer_encode(filters, LZMA_CHECK_CRC64, NULL, (const u8 *)bytes.data, bytes.size, (u8 *)out->data,
                                   &out->size, out->capacity) == LZMA_OK,
         self);
}

static void pack_bzip2(Buffer *out, const Compressor *self, Str bytes)
{
    unsigned size = ROOM_FOR(bytes.size);
    char *into = buffer_reserve(out, size);
    need(BZ2_bzBuffToBuffCompress(into, &size, (char *)bytes.data, bytes.size, self->level, 0, 0) == BZ_OK, self);
    out->size += size;
}

static void store_frames(Buffer *out, Str bytes)
{
    frames_add(out, FRAME_LZ4, bytes);
}

static void pack_frames(Buffer *out, const Compressor *self, Str bytes)
{
    store_frames(out, bytes);
}

#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define DEFLATE_END BYTES("\x03\0")

static const Codec codecs[COMPRESSIONS] = {
    [COMPRESSION_GZIP] = { BYTES("\x1f\x8b\x08\0\0\0\0\0\0\x03"), DEFLATE_END, pack_deflate, store_deflate,
                           .highest_level = Z_BEST_COMPRESSION, crc32, crc32_combine },
    [COMPRESSION_DEFLATE] = { BYTES("\x78\x5e"), DEFLATE_END, pack_deflate, store_deflate,
                              .highest_level = Z_BEST_COMPRESSION, adler32, adler32_combine },
    [COMPRESSION_ZSTD] = { .pack = pack_zstd_frame, .highest_level = 22 },
    /* Independent blocks of up to 1 MiB. */
    [COMPRESSION_LZ4] = { BYTES("\x04\x22\x4d\x18\x60\x60\x51"), BYTES("\0\0\0\0"), pack_lz4, store_lz4 },
    /* The window's size, and an empty block that fills the byte. */
    [COMPRESSION_BROTLI] = { BYTES("\x65\0"), BYTES("\x03"), pack_brotli, store_brotli, 1 << BROTLI_WINDOW_BITS,
                             BROTLI_MAX_QUALITY },
    [COMPRESSION_XZ] = { .pack = pack_xz, .highest_level = 9 },
    [COMPRESSION_BZIP2] = { .pack = pack_bzip2, .highest_level = 9 },
    [COMPRESSION_FRAMES] = { .pack = pack_frames, store_frames },
};

static const Codec one_zstd_frame = {
    BYTES("\x28\xb5\x2f\xfd\0\x58"), BYTES("\x01\0\0"), continue_zstd_frame, store_zstd, UINT64_MAX,
    ZSTD_HIGHEST_STREAM_LEVEL,
};

static const Codec *codec_for_http(Compression compression)
{
    return compression == COMPRESSION_ZSTD ? &one_zstd_frame : &codecs[compression];
}

static Compressor *create(Arena *home, Compression compression, const Codec *codec, u32 level)
{
    ENSURE(codec->pack);
    return ARENA_NEW(home, Compressor, compression, codec, MIN(level ? level : USUAL_LEVEL, codec->highest_level),
                     .checksum = codec->checksum ? codec->checksum(0, NULL, 0) : 0);
}

Compressor *compressor_create(Arena *home, Compression compression, u32 level)
{
    return create(home, compression, &codecs[compression], level);
}

Compressor *compressor_create_for_http(Arena *home, Compression compression, u32 level)
{
    /* Only one process at a time works on a zstd stream, so it gets a quicker level. */
    if (compression == COMPRESSION_ZSTD)
        level = MAX(level, USUAL_LEVEL) - USUAL_LEVEL + 1;
    return create(home, compression, codec_for_http(compression), level);
}

Packed compressor_pack(Arena *arena, const Compressor *compressor, Str bytes)
{
    const Codec *codec = compressor->codec;
    Packed pieces = { 0 };
    while (bytes.size) {
        PackedPiece piece = { str_take(&bytes, first_lines_within(bytes, COMPRESSOR_PIECE_BYTES).size) };
        if (codec->checksum)
            piece.checksum =
                codec->checksum(codec->checksum(0, NULL, 0), (const u8 *)piece.plain.data, piece.plain.size);
        if (piece.plain.size > STORED_BYTES && compressor->plain_size >= codec->in_turn_until) {
            Buffer out = { arena };
            codec->pack(&out, compressor, piece.plain);
            piece.packed = (Str){ out.data, out.size };
        }
        LIST_ADD(arena, &pieces, piece);
    }
    return pieces;
}

static void pack_in_turn(Buffer *out, Arena *home, Compressor *self, Str bytes)
{
    if (self->codec == &one_zstd_frame && !self->zstd) {
        size_t size = ZSTD_estimateCStreamSize(self->level);
        self->zstd = ZSTD_initStaticCStream(arena_alloc(home, size), size);
        need(self->zstd && !ZSTD_isError(ZSTD_initCStream(self->zstd, self->level)), self);
    }
    self->codec->pack(out, self, bytes);
    self->has_packed = true;
}

Str compressor_add(Arena *arena, Arena *home, Compressor *compressor, PackedPiece piece)
{
    const Codec *codec = compressor->codec;
    Buffer out = { arena };
    if (!compressor->plain_size)
        buffer_add_str(&out, codec->header);
    if (!piece.packed.data && codec->store && compressor->plain_size + piece.plain.size <= STORED_BYTES)
        codec->store(&out, piece.plain);
    else if (!piece.packed.data)
        pack_in_turn(&out, home, compressor, piece.plain);
    else if (out.size)
        buffer_add_str(&out, piece.packed);
    if (codec->checksum)
        compressor->checksum = codec->combine(compressor->checksum, piece.checksum, (z_off_t)piece.plain.size);
    compressor->plain_size += piece.plain.size;
    return out.size ? (Str){ out.data, out.size } : piece.packed;
}

Str compressor_end(Arena *arena, Compressor *compressor)
{
    const Codec *codec = compressor->codec;
    Buffer out = { arena };
    if (!compressor->plain_size && codec->store)
        buffer_add_str(&out, codec->header);
    else if (!compressor->plain_size)
        codec->pack(&out, compressor, STR(""));
    buffer_add_str(&out, codec->trailer);
    if (compressor->compression == COMPRESSION_DEFLATE)
        add_little_endian(&out, __builtin_bswap32(compressor->checksum), 4);
    if (compressor->compression == COMPRESSION_GZIP) {
        add_little_endian(&out, compressor->checksum, 4);
        add_little_endian(&out, compressor->plain_size, 4);
    }
    return buffer_finish(&out);
}

Str compression_pack(Arena *arena, Compression compression, Str bytes)
{
    if (!compression)
        return bytes;
    Compressor *compressor = compressor_create_for_http(arena, compression, 0);
    Packed pieces = compressor_pack(arena, compressor, bytes);
    Buffer out = { arena };
    FOR_EACH (piece, pieces)
        buffer_add_str(&out, compressor_add(arena, arena, compressor, *piece));
    buffer_add_str(&out, compressor_end(arena, compressor));
    return buffer_finish(&out);
}

Str compression_postscript(Arena *arena, Compression compression, Str bytes)
{
    if (!compression)
        return bytes;
    ENSURE(bytes.size && bytes.size <= UINT16_MAX);
    Buffer out = { arena };
    codec_for_http(compression)->store(&out, bytes);
    return buffer_finish(&out);
}

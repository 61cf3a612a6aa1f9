#include "sql/formats/frames.h"

#include <lz4.h>
#include <zstd.h>

#include "runtime/base/city_hash.h"
#include "runtime/base/error.h"
#include "runtime/base/fuzzing.h"

#define PLAIN_BYTES_PER_FRAME MIB
#define LARGEST_FRAME GIB
#define LZ4_BEST_RATIO 255
#define LZ4_GREATEST_ACCELERATION 65537
#define ZSTD_LEVEL 1

typedef struct __attribute__((packed)) {
    u128 checksum; /* of all that follows it */
    u8 method;
    u32 checked_size;
    u32 plain_size;
} FrameHeader;

_Static_assert(sizeof(FrameHeader) == FRAME_HEADER_SIZE, "the header has no padding");

static u128 checksum_of(const FrameHeader *header)
{
    return city_hash128((Str){ (const char *)&header->method, header->checked_size });
}

static size_t compress(FrameMethod method, Str bytes, char *into, size_t capacity)
{
    if ((u8)method == FRAME_LZ4)
        return LZ4_compress_fast(bytes.data, into, (int)bytes.size, (int)capacity,
                                 method == FRAME_LZ4 ? 1 : LZ4_GREATEST_ACCELERATION);
    if (method == FRAME_PLAIN) {
        memcpy(into, bytes.data, bytes.size);
        return bytes.size;
    }
    size_t size = ZSTD_compress(into, capacity, bytes.data, bytes.size, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        fail(CANNOT_COMPRESS, "Cannot compress a frame: %s", ZSTD_getErrorName(size));
    return size;
}

void frames_add(Buffer *out, FrameMethod method, Str bytes)
{
    for (size_t start = 0; start < bytes.size; start += PLAIN_BYTES_PER_FRAME) {
        Str piece = str_slice(bytes, start, MIN(bytes.size - start, PLAIN_BYTES_PER_FRAME));
        size_t capacity = MAX(ZSTD_compressBound(piece.size), (size_t)LZ4_compressBound((int)piece.size));
        FrameHeader *header = (FrameHeader *)buffer_reserve(out, sizeof *header + capacity);
        size_t whole = sizeof *header + compress(method, piece, (char *)(header + 1), capacity);
        *header = (FrameHeader){ 0, (u8)method, whole - sizeof header->checksum, piece.size };
        header->checksum = checksum_of(header);
        out->size += whole;
    }
}

FrameSizes frame_sizes(const char *bytes)
{
    const FrameHeader *header = (const FrameHeader *)bytes;
    if (header->method != FRAME_PLAIN && header->method != FRAME_LZ4 && header->method != FRAME_ZSTD)
        fail(UNKNOWN_COMPRESSION_METHOD, "A compressed frame has the unknown method 0x%02x", header->method);
    FrameSizes sizes = { sizeof header->checksum + header->checked_size, header->plain_size };
    if (sizes.whole > LARGEST_FRAME || sizes.plain > LARGEST_FRAME)
        fail(TOO_LARGE_SIZE_COMPRESSED, "A compressed frame claims %zu bytes, and the most is %zu",
             MAX(sizes.whole, sizes.plain), LARGEST_FRAME);
    if (sizes.whole < sizeof *header ||
        (header->method == FRAME_PLAIN && sizes.plain != sizes.whole - sizeof *header) ||
        (header->method == FRAME_LZ4 && sizes.plain > sizes.whole * LZ4_BEST_RATIO))
        fail(CANNOT_DECOMPRESS, "A compressed frame of %zu bytes cannot hold %zu", sizes.whole, sizes.plain);
    return sizes;
}

bool frame_is_intact(const char *frame)
{
    const FrameHeader *header = (const FrameHeader *)frame;
    return header->checksum == checksum_of(header) || IS_FUZZING;
}

void frame_unpack(const char *frame, char *into)
{
    const FrameHeader *header = (const FrameHeader *)frame;
    FrameSizes sizes = frame_sizes(frame);
    /* As in ClickHouse, a checksum of zeros has a code of its own. */
    if (!frame_is_intact(frame))
        fail(header->checksum ? CHECKSUM_DOESNT_MATCH : CANNOT_DECOMPRESS,
             "A compressed frame of %zu bytes does not match its checksum", sizes.whole);
    const char *data = frame + sizeof *header;
    size_t size = sizes.whole - sizeof *header;
    if (header->method == FRAME_LZ4)
        size = LZ4_decompress_safe(data, into, (int)size, (int)sizes.plain);
    else if (header->method == FRAME_ZSTD)
        size = ZSTD_decompress(into, sizes.plain, data, size);
    else if (size)
        memcpy(into, data, size);
    if (size != sizes.plain)
        fail(CANNOT_DECOMPRESS, "A compressed frame does not hold the %zu bytes that it claims", sizes.plain);
}

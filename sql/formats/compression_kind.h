/* The ways in which a file, a request or a response may be compressed. */
#pragma once

typedef enum {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_DEFLATE, /* in zlib's wrapping */
    COMPRESSION_ZSTD,
    COMPRESSION_LZ4,
    COMPRESSION_BROTLI,
    COMPRESSION_XZ,
    COMPRESSION_BZIP2,
    COMPRESSION_FRAMES, /* ClickHouse's own: see frames.h */
    COMPRESSIONS
} Compression;

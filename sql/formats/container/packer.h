/* The codecs and the checksum of Parquet's pages, Arrow's buffers, Avro's blocks and ORC's chunks. */
#pragma once

#include "runtime/base/buffer.h"

typedef enum {
    /* These have Parquet's numbers. */
    PACKING_NONE,
    PACKING_SNAPPY,
    PACKING_GZIP,
    PACKING_LZO,
    PACKING_BROTLI,
    PACKING_LZ4_HADOOP,
    PACKING_ZSTD,
    PACKING_LZ4,

    PACKING_LZ4_FRAME,
    PACKING_DEFLATE, /* with no header */
    PACKING_XZ,
    PACKING_BZIP2,
} Packing;

/* What the codecs keep from one piece to the next. It ends with its arena. */
typedef struct Packer Packer;

Packer *packer_create(Arena *arena);
/* The result lasts until the next call. */
Str packer_pack(Packer *packer, Packing packing, Str bytes);
/* Whether so few bytes could unpack to `size`. Ask before making room. */
bool packing_can_give(Packing packing, size_t packed_size, u64 size);
/* False unless `packed` gives exactly `size` bytes. */
bool packer_unpack(Packer *packer, Packing packing, Str packed, char *out, size_t size);
/* Where the size is not known. `data` is NULL if the bytes are damaged, or give more than `most`. */
Str packer_unpack_all(Packer *packer, Arena *arena, Packing packing, Str packed, size_t most);
/* The same in one step, for a small `most` and deflate, zstd, LZ4 or Snappy. The result lasts until the next call. */
Str packer_unpack_within(Packer *packer, Packing packing, Str packed, size_t most);

/* The CRC-32 of gzip. */
u32 packer_checksum(Str bytes);

/* ClickHouse's compressed frames, for its native protocol and for compress=1 over HTTP. A frame is a checksum, a
 * method, two sizes and data, and owes nothing to its neighbours. */
#pragma once

#include "runtime/base/buffer.h"

#define FRAME_HEADER_SIZE 25

typedef enum {
    FRAME_PLAIN = 0x02,
    FRAME_LZ4 = 0x82,
    FRAME_ZSTD = 0x90,
    /* LZ4 that hardly looks for repeats, and so costs both sides about as much as a copy. */
    FRAME_LAZY_LZ4 = 0x100 | FRAME_LZ4,
} FrameMethod;

typedef struct {
    size_t whole; /* with the header */
    size_t plain;
} FrameSizes;

/* Adds a frame for each megabyte, and so none for no bytes. */
void frames_add(Buffer *out, FrameMethod method, Str bytes);
/* From a frame's first FRAME_HEADER_SIZE bytes. Fails on an unknown method, or sizes that cannot be or pass 1 GiB. */
FrameSizes frame_sizes(const char *bytes);
/* Whether a whole frame matches its checksum. */
bool frame_is_intact(const char *frame);
/* Checks a whole frame, and writes its `plain` bytes. Fails with CANNOT_DECOMPRESS or CHECKSUM_DOESNT_MATCH. */
void frame_unpack(const char *frame, char *into);

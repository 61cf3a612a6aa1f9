/* ORC's streams of bytes. In a compressed file each is a row of chunks, and a reader holds one chunk at a time. */
#pragma once

#include "runtime/base/cursor.h"
#include "sql/formats/container/origin.h"
#include "sql/formats/container/packer.h"
#include "sql/outside/web/windows.h"

#define ORC_LARGEST_CHUNK (8 * MIB - 1)

typedef struct {
    Packing packing;
    u32 chunk_size; /* the most that one unpacks to */
} OrcCodec;

/* What the streams of one file share, in one process. */
typedef struct {
    Context *context;
    Packer *packer;
    Buffer stored;
    OriginReader file;
    OrcCodec codec;
} OrcSource;

typedef struct {
    Cursor cursor; /* over the bytes at hand */
    OrcSource *source;
    Stretch unread;
    Buffer window;
} OrcStream;

INLINE void orc_expect(bool condition, const char *problem)
{
    if (UNLIKELY(!condition))
        fail(INCORRECT_DATA, "The ORC data is damaged: %s", problem);
}

/* Its `file` and `codec` are for the caller to set. */
OrcSource orc_source(Context *context, Arena *arena);
OrcStream orc_stream_open(Arena *arena, OrcSource *source, Stretch place);
void orc_stream_refill(OrcStream *stream, size_t wanted);

/* Puts `wanted` bytes at hand, or all that are left. */
INLINE void orc_stream_fill(OrcStream *stream, size_t wanted)
{
    if (UNLIKELY(cursor_left(&stream->cursor) < wanted))
        orc_stream_refill(stream, wanted);
}

/* Fails if what is left could not unpack to `size` bytes. */
void orc_stream_expect(const OrcStream *stream, size_t size);
/* The next `size` bytes, in `arena`. */
void *orc_stream_take(OrcStream *stream, Arena *arena, size_t size);

void orc_add_chunks(Buffer *out, Packer *packer, OrcCodec codec, Str bytes);

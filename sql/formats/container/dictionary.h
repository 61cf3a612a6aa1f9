/* Numbers the distinct physical values of a chunk that is being written. */
#pragma once

#include "runtime/base/buffer.h"

/* Start it as { .entries = { arena }, .width = ... }. */
typedef struct {
    Buffer entries; /* by code; a Str owns a copy of its bytes */
    u32 width;      /* 4, 8, or the size of a Str */
    u32 count;
    size_t string_bytes;
    u32 *slots; /* a code plus one, or zero */
    u32 slot_count;
} ChunkDictionary;

void chunk_dictionary_encode(ChunkDictionary *dictionary, const void *values, u32 count, u32 *codes);

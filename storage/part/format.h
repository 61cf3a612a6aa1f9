/* What the writer and the reader agree on. See docs/storage-format.md. */
#pragma once

#include "runtime/column/type.h"

#define PART_MAGIC "STO"
#define PART_VERSION 1
/* A blob up to this size lies where it is mentioned, under the checksum of what mentions it. */
#define LONGEST_INLINE_BLOB 96

/* The byte that starts a segment's entry in a directory. Nothing follows SEGMENT_ABSENT. */
enum { SEGMENT_WITHOUT_NULLS, SEGMENT_WITH_NULLS, SEGMENT_ABSENT };

/* The last bytes of a part. */
typedef struct {
    u64 footer_checksum;
    u32 footer_size;
    char magic[3];
    u8 version;
} Trailer;

/* A number that differs between types that are stored differently. Small for a type without children. */
static inline u32 layout_signature(const Type *type)
{
    u32 signature = (type_is_open(type) ? type->id : type->layout) * 2 + type->nullable;
    for (u32 i = 0; i < type->child_count; i++)
        signature = signature * 37 + layout_signature(type->children[i]) + 1;
    return signature;
}

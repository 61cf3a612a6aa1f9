/* One vector as bytes: a head, which the caller guards with a checksum, and pages, which the head guards.
 * See docs/storage-format.md. */
#pragma once

#include "runtime/column/vector.h"
#include "storage/encoding/text.h"

/* These numbers are stored. */
typedef enum {
    SHAPE_FLAT,
    SHAPE_FLAT_WITH_NULLS,
    SHAPE_CONSTANT,
    SHAPE_DICTIONARY,
    SHAPE_COMPRESSED,
} Shape;

typedef struct {
    bool has_nulls;
    const Vector *bounds; /* see bounds_of() */
} SegmentFacts;

/* Replaces the contents of `head` and `pages`, which must not grow in `scratch`. The facts live in `scratch`. */
SegmentFacts segment_encode(Arena *scratch, Buffer *head, Buffer *pages, const Vector *vector, Codec codec);

typedef struct {
    const Type *type;
    u32 rows;
    Str head; /* padded; decoded vectors may point into it */
    Pages pages;
} Segment;

/* Repeated strings come out as a dictionary, and equal rows as a constant. Damaged bytes fail. */
const Vector *segment_decode(Arena *arena, const Segment *segment, Rows rows);
/* The lengths of strings, as UInt64. Reads no text. */
const Vector *segment_decode_lengths(Arena *arena, const Segment *segment, Rows rows);
/* The Dynamic values at one path of a JSON. Reads no other path that has a place of its own. */
const Vector *segment_decode_path(Arena *arena, const Segment *segment, Rows rows, Str path);

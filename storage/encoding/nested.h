/* A vector stored inside another. It has a head and pages of its own, so it is read only if it is wanted. */
#pragma once

#include "storage/encoding/segment.h"

typedef struct {
    Arena *scratch;
    Buffer *head;
    Buffer *pages;
    Codec codec;
} Encoder;

void nested_encode(const Encoder *outer, const Vector *vector);

typedef struct {
    const Pages *outer;
    u64 offset; /* of its pages, which its head follows */
    u64 pages_size;
    Str head; /* without `data` if it lies in the pages */
    u64 checksum;
} Nested;

/* Reads no page. */
Nested nested_open(Cursor *head, const Pages *pages);
const Vector *nested_decode(Arena *arena, Nested nested, const Type *type, u32 count, Rows rows);

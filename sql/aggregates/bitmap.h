/* A bitmap is a stored state of groupBitmap: a set of integers, kept as the gaps between their words. */
#pragma once

#include "sql/aggregates/ops.h"

/* Ascending. Signed values are extended to words, so the negative ones come last. */
typedef struct {
    u64 *words;
    u32 count;
} Bitmap;

/* The type of the integers, or NULL if the type is not a bitmap's. */
const Type *bitmap_element(const Type *type);
/* The words lie in `room`, until it is used again. */
Bitmap bitmap_read(Buffer *room, Str state);
Str bitmap_write(Arena *arena, Bitmap bitmap);

/* How a naive Bayes model cuts text into n-grams. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/list.h"

typedef enum { UNITS_OF_BYTES, UNITS_OF_CODE_POINTS, UNITS_OF_TOKENS } NgramUnits;

typedef struct {
    u32 size;
    NgramUnits units;
    Str start; /* stands size - 1 times before the text, unless it is empty */
    Str end;
} NgramShape;

typedef LIST(Str) Ngrams;

/* Checks what a user wrote. The padding is a number, or for tokens the text itself, and may be empty. */
NgramShape ngram_shape(Arena *arena, i64 size, Str mode, Str start, Str end);
/* Tokens in an n-gram are joined by one space. The bytes are in `arena`, and the list in `scratch`. */
Ngrams ngrams_of(Arena *arena, Arena *scratch, const NgramShape *shape, Str text);

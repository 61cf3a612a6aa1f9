/* What bloom_index.c, which writes and reads Bloom filters, shares with bloom_needles.c, which knows conditions. */
#pragma once

#include "sql/engines/derived/skip_index.h"

typedef LIST(u64) Hashes;

/* What a granule's filters must hold if a row there can pass: all, or any, of the hashes and the needles below. */
typedef struct Needle Needle;
struct Needle {
    bool needs_all;
    u32 subject; /* whose filter holds the hashes */
    Hashes hashes;
    LIST(const Needle *) below;
};

/* Where more of a string may lie beside the text that is known. */
enum { OPEN_START = 1, OPEN_END = 2 };

/* Adds hashes that the filter holds for any string with this text in it. */
void bloom_hash_text(Arena *arena, Hashes *hashes, const SkipIndex *index, Str text, u32 open);
/* Of a value with a fixed layout. */
u64 bloom_hash_value(const Vector *values, u32 row);

/* An IndexKind's plan(). */
const void *bloom_needles(Context *context, const SkipIndex *index, Exprs subjects, const Expr *condition);

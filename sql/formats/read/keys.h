/* Finds the cells of values that come with keys. A key may differ from its column's name in letter case. */
#pragma once

#include "sql/formats/read/syntax.h"

/* A key as most JSON writes it, with its quotes and its colon. */
typedef struct {
    Bytes16 head;
    u32 ignored; /* a bit for each byte of `head` that is past the colon, and for those past 16 */
    Str text;
} KeyPattern;

struct KeyIndex {
    KeyPattern *patterns; /* one more than the cells, which nothing matches */
    Str *names;
    u32 *slots; /* cells, from 1, by the hash of their names in lower case */
    u32 mask;
    u32 *successors; /* the cell whose key last came after each cell's; the last entry is for the start of a row */
    const char **near_values; /* for each cell, the last value whose key was not exactly its name */
};

void keys_index(Tile *tile);

/* The next row's cells, with no values. */
INLINE Str *keys_start_row(Tile *tile)
{
    if (UNLIKELY(!tile->index))
        keys_index(tile);
    return memset(tile_cell(tile, 0), 0, tile->width * sizeof(Str));
}

INLINE bool key_pattern_matches(const KeyPattern *pattern, const char *at, const char *end)
{
    if ((size_t)(end - at) <= pattern->text.size ||
        (bytes_mask((Bytes16)(bytes_load(at) == pattern->head)) | pattern->ignored) != UINT32_MAX)
        return false;
    return pattern->text.size <= sizeof(Bytes16) || memcmp(at, pattern->text.data, pattern->text.size) == 0;
}

/* The key's cell, or the width if it has none. */
u32 keys_find(const Tile *tile, Str key);
/* Whether no column has this name, but some start with it and a dot. */
bool keys_have_group(const Tile *tile, Str key);
/* Deals with a value whose key has no cell. False if it has reported that as a problem. */
bool keys_skip(Tile *tile, Str key, Str value);

typedef enum { KEY_TAKEN, KEY_REPEATED, KEY_REFUSED } KeyOutcome;

/* Puts a value in the next row. Of a repeated key, the first value stays. `*previous` is the cell of the last key. */
KeyOutcome keys_store(Tile *tile, Str key, Str value, u32 *previous);

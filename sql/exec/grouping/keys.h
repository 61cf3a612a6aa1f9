/* Keys of any types, packed into rows of whole words so that a hash table can treat them alike.
 *
 * A packed key is its fixed-size values and NULL flags, end to end and padded with zeros. If it has strings, its hash
 * comes before those and a Str for each after them. An array or tuple is a string: its encoded bytes. */
#pragma once

#include "runtime/base/hash.h"
#include "runtime/column/selection.h"
#include "runtime/column/vector.h"

typedef struct {
    const Type *type;
    u32 offset;
    u32 null_offset; /* if the type is Nullable */
} KeyColumn;

typedef struct {
    KeyColumn *columns;
    u32 count;
    u32 word_count; /* those that are compared as they are */
    u32 string_count;
    u32 size; /* bytes */
} KeyShape;

/* Keys, or table entries that start with one, `stride` bytes apart. */
typedef struct {
    u8 *base;
    size_t stride;
    u32 count;
} KeyRows;

KeyShape key_shape(Arena *arena, const Type *const *types, u32 count);
/* Fills rows that are all zeros. Strings are copied to `keeper`, or stay views if that is NULL. */
void keys_pack(Arena *arena, const KeyShape *shape, const Block *keys, KeyRows rows, Arena *keeper);
/* Keys alone, with their strings as views. */
KeyRows keys_of(Arena *arena, const KeyShape *shape, const Block *keys);
/* Strings are views. */
const Vector *keys_unpack(Arena *arena, const KeyShape *shape, u32 column, KeyRows rows);
void keys_hash(const KeyShape *shape, KeyRows rows, u64 *hashes);
/* The same from keys that are not packed. */
u64 *keys_hash_block(Arena *arena, const KeyShape *shape, const Block *keys);

INLINE Str *key_strings(const KeyShape *shape, const u8 *key)
{
    return (Str *)(key + shape->word_count * sizeof(u64));
}

INLINE bool keys_equal(const u8 *a, const u8 *b, u32 word_count, u32 string_count)
{
    u64 difference = 0;
    for (u32 i = 0; i < word_count; i++)
        difference |= ((const u64 *)a)[i] ^ ((const u64 *)b)[i];
    if (difference)
        return false;
    const Str *left = (const Str *)(a + word_count * sizeof(u64));
    const Str *right = (const Str *)(b + word_count * sizeof(u64));
    for (u32 i = 0; i < string_count; i++) {
        if (!strings_equal(left[i], right[i]))
            return false;
    }
    return true;
}

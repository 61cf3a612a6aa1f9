#include "sql/formats/container/dictionary.h"

#include "runtime/base/hash.h"

#define FEWEST_SLOTS 256
#define SLOTS_AN_ENTRY 4

INLINE u64 hash_of(const void *value, size_t width)
{
    if (width == sizeof(Str))
        return hash_str(*(const Str *)value);
    return hash_u64(width == sizeof(u32) ? load_u32(value) : load_u64(value));
}

INLINE bool same_value(const void *a, const void *b, size_t width)
{
    return width == sizeof(Str) ? str_equal(*(const Str *)a, *(const Str *)b) : memcmp(a, b, width) == 0;
}

/* The slot that holds the value, or the empty one where it belongs. */
INLINE u32 *find_slot(const ChunkDictionary *dictionary, const void *value, size_t width)
{
    for (u64 at = hash_of(value, width);; at++) {
        u32 *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (!*slot || same_value(dictionary->entries.data + (*slot - 1) * width, value, width))
            return slot;
    }
}

static void grow(ChunkDictionary *dictionary)
{
    size_t width = dictionary->width;
    dictionary->slot_count = MAX(FEWEST_SLOTS, 2 * dictionary->slot_count);
    dictionary->slots = ARENA_ZEROED(dictionary->entries.arena, u32, dictionary->slot_count);
    for (u32 code = 0; code < dictionary->count; code++)
        *find_slot(dictionary, dictionary->entries.data + code * width, width) = code + 1;
}

static void add_entry(ChunkDictionary *dictionary, u32 *slot, const void *value)
{
    Str copy;
    if (dictionary->width == sizeof(Str)) {
        copy = str_copy(dictionary->entries.arena, *(const Str *)value);
        dictionary->string_bytes += copy.size;
        value = &copy;
    }
    buffer_add(&dictionary->entries, value, dictionary->width);
    *slot = ++dictionary->count;
    if (dictionary->count * SLOTS_AN_ENTRY > dictionary->slot_count)
        grow(dictionary);
}

INLINE void encode(ChunkDictionary *dictionary, const u8 *values, u32 count, u32 *codes, size_t width)
{
    for (u32 i = 0; i < count; i++, values += width) {
        u32 *slot = find_slot(dictionary, values, width);
        if (UNLIKELY(!*slot))
            add_entry(dictionary, slot, values);
        codes[i] = *slot - 1;
    }
}

void chunk_dictionary_encode(ChunkDictionary *dictionary, const void *values, u32 count, u32 *codes)
{
    if (!dictionary->slots)
        grow(dictionary);
    if (dictionary->width == sizeof(u32))
        encode(dictionary, values, count, codes, sizeof(u32));
    else if (dictionary->width == sizeof(u64))
        encode(dictionary, values, count, codes, sizeof(u64));
    else
        encode(dictionary, values, count, codes, sizeof(Str));
}

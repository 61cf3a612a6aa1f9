#include "sql/formats/read/keys.h"

#include "runtime/base/hash.h"
#include "sql/formats/value/quoting.h"

#define CASE_BITS 0x2020202020202020

/* `name` can be read past its end. */
static u64 hash_ignoring_case(Str name)
{
    u64 hash = name.size;
    for (size_t at = 0; at < name.size; at += sizeof(u64)) {
        u32 unused_bits = 8 * (sizeof(u64) - MIN(name.size - at, sizeof(u64)));
        hash = hash_u64(hash ^ (load_u64(name.data + at) | CASE_BITS) << unused_bits);
    }
    return hash;
}

static KeyPattern pattern_of(Arena *arena, Str name)
{
    Buffer out = { arena };
    quoting_write(&out, name, TEXT_JSON, QUOTING_KEEP_SLASHES);
    buffer_add_byte(&out, ':');
    KeyPattern pattern = { .ignored = UINT32_MAX << MIN(out.size, sizeof(Bytes16)), buffer_finish(&out) };
    memcpy(&pattern.head, out.data, MIN(out.size, sizeof(Bytes16)));
    return pattern;
}

void keys_index(Tile *tile)
{
    Arena *arena = tile->arena;
    u32 size = next_power_of_two(2 * tile->width + 1);
    KeyIndex *index = tile->index =
        ARENA_NEW(arena, KeyIndex, ARENA_ZEROED(arena, KeyPattern, tile->width + 1),
                  ARENA_ARRAY(arena, Str, tile->width), ARENA_ZEROED(arena, u32, size), size - 1,
                  ARENA_ZEROED(arena, u32, tile->width + 1), ARENA_ZEROED(arena, const char *, tile->width));
    for (u32 i = 0; i < tile->width; i++) {
        index->names[i] = str_copy(arena, tile->keys[i].name);
        index->patterns[i] = pattern_of(arena, index->names[i]);
        u64 hash = hash_ignoring_case(index->names[i]);
        while (index->slots[hash & index->mask])
            hash++;
        index->slots[hash & index->mask] = i + 1;
    }
}

u32 keys_find(const Tile *tile, Str key)
{
    const KeyIndex *index = tile->index;
    u32 near = tile->width;
    for (u64 hash = hash_ignoring_case(key); index->slots[hash & index->mask]; hash++) {
        u32 cell = index->slots[hash & index->mask] - 1;
        if (str_equal(index->names[cell], key))
            return cell;
        if (!tile->stranger && near == tile->width && str_equal_ignoring_case(index->names[cell], key))
            near = cell;
    }
    return near;
}

bool keys_have_group(const Tile *tile, Str key)
{
    for (u32 i = 0; i < tile->width; i++) {
        Str name = tile->index->names[i];
        if (name.size > key.size && name.data[key.size] == '.' && str_starts_with(name, key))
            return keys_find(tile, key) == tile->width;
    }
    return false;
}

bool keys_skip(Tile *tile, Str key, Str value)
{
    if (tile->stranger)
        tile->stranger->meet(tile->stranger, tile, key, value);
    if (tile->stranger || tile->settings->input_format_skip_unknown_fields)
        return true;
    tile_report(tile, value.data, INCORRECT_DATA, "No column is named %s", text_excerpt(tile->arena, key).data);
    tile->at = bytes_find(str_end(value), tile->end, '\n', '\n');
    return false;
}

KeyOutcome keys_store(Tile *tile, Str key, Str value, u32 *previous)
{
    KeyIndex *index = tile->index;
    u32 cell = index->successors[*previous];
    if (!tile->width || !str_equal(index->names[cell], key))
        cell = keys_find(tile, key);
    if (cell == tile->width)
        return keys_skip(tile, key, value) ? KEY_TAKEN : KEY_REFUSED;
    Str *place = tile_cell(tile, cell);
    bool is_exact = str_equal(index->names[cell], key);
    if (place->data && !(is_exact && place->data == index->near_values[cell]))
        return is_exact ? KEY_REPEATED : KEY_TAKEN;
    *place = value;
    if (!is_exact)
        index->near_values[cell] = value.data;
    index->successors[*previous] = cell;
    *previous = cell;
    return KEY_TAKEN;
}

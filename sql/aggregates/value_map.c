#include "sql/aggregates/value_map.h"

#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"
#include "runtime/column/sort.h"

static ValueSlot *slot_of(const ValueMap *map, Str key, u64 hash)
{
    u32 at = hash & (map->capacity - 1);
    while (map->slots[at].entry && (map->slots[at].hash != hash || !strings_equal(map->slots[at].entry->key, key)))
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

/* Goes through both tables in order, and reads no entry. */
static void grow(ValueMap *map, Arena *arena)
{
    if (map->capacity > UINT32_MAX / 2)
        fail(MEMORY_LIMIT_EXCEEDED, "One aggregate state cannot hold more than %u values", map->count);
    u32 capacity = MAX(4, 2 * map->capacity);
    ValueSlot *slots = ARENA_ZEROED(arena, ValueSlot, capacity);
    for (u32 i = 0; i < map->capacity; i++) {
        if (!map->slots[i].entry)
            continue;
        u32 at = map->slots[i].hash & (capacity - 1);
        while (slots[at].entry)
            at = (at + 1) & (capacity - 1);
        slots[at] = map->slots[i];
    }
    map->slots = slots;
    map->capacity = capacity;
}

ValueEntry *value_map_entry(ValueMap *map, const AggregateWork *work, Str key, size_t payload_size)
{
    Arena *shared = work->context->shared;
    if (map->count >= map->capacity - map->capacity / 4)
        grow(map, shared);
    u64 hash = hash_str(key);
    ValueSlot *slot = slot_of(map, key, hash);
    if (slot->entry)
        return slot->entry;
    ValueEntry *entry = arena_zeroed(shared, 1, sizeof *entry + payload_size + key.size);
    entry->key = (Str){ memcpy(entry->payload + payload_size, key.data, key.size), key.size };
    *(map->last ? &map->last->next : &map->first) = entry;
    map->last = entry;
    map->count++;
    *slot = (ValueSlot){ hash, entry };
    return entry;
}

ValueEntry *value_map_find(const ValueMap *map, Str key)
{
    return map->count ? slot_of(map, key, hash_str(key))->entry : NULL;
}

Str value_key_read(Arena *arena, const Type *type, Cursor *stored)
{
    Str key = cursor_sized(stored);
    Cursor bytes = cursor_over(key, stored->code, stored->what);
    Builder value = builder_start(arena, type, 1);
    value_decode(&value, &bytes);
    cursor_expect(&bytes, cursor_left(&bytes) == 0, "a value is too long");
    return key;
}

MapContents value_maps_list(Arena *arena, const Type *type, States maps, u32 count, bool sorted)
{
    Span *spans = ARENA_ARRAY(arena, Span, count);
    Builder keys = builder_start(arena, type, count);
    LIST(u8 *) payloads = { 0 };
    LIST(u32) owners = { 0 };
    for (u32 i = 0; i < count; i++) {
        const ValueMap *map = state_at(maps, i);
        spans[i] = (Span){ payloads.count, map->count };
        for (ValueEntry *entry = map->first; entry; entry = entry->next) {
            Cursor bytes = cursor_over(entry->key, LOGICAL_ERROR, "An aggregate state");
            value_decode(&keys, &bytes);
            LIST_ADD(arena, &payloads, entry->payload);
            LIST_ADD(arena, &owners, i);
        }
    }
    MapContents contents = { spans, builder_finish(&keys), payloads.items };
    u32 total = payloads.count;
    if (!sorted || total == 0)
        return contents;
    const Vector *columns[] = { vector_over(arena, type_of(TYPE_UINT32), owners.items, NULL, total), contents.keys };
    const u32 *order =
        sort_rows(arena, &(Block){ total, 2, columns }, (SortKey[]){ { 0 }, { 1, .nulls_first = true } }, 2, total);
    contents.keys = vector_gather(arena, contents.keys, order, total);
    contents.payloads = ARENA_ARRAY(arena, u8 *, total);
    gather_values(contents.payloads, payloads.items, sizeof(u8 *), order, total);
    return contents;
}

#include "sql/exec/grouping/spilled_groups.h"

typedef struct {
    const GroupBy *grouping;
    const Partitions *partitions;
    AggregateWork work;
} Spilling;

static void put_outside_parts(const Spilling *spilling, const u8 *entry, Buffer *out)
{
    const GroupBy *grouping = spilling->grouping;
    for (u32 i = 0; i < grouping->keys.string_count; i++)
        buffer_add_str(out, key_strings(&grouping->keys, entry)[i]);
    FOR_EACH (aggregate, grouping->aggregates) {
        if (!aggregate->ops->save)
            continue;
        u64 size = 0;
        buffer_add(out, &size, sizeof size);
        size_t start = out->size;
        aggregate->ops->save(aggregate->ops, &spilling->work, entry + aggregate->offset, out);
        size = out->size - start;
        memcpy(out->data + start - sizeof size, &size, sizeof size);
    }
}

static bool points_outside(const GroupBy *grouping)
{
    return grouping->keys.string_count || grouping->has_outside_states;
}

static u64 put_partition(void *data, u32 partition, Buffer *out)
{
    const Spilling *spilling = data;
    u64 total = 0;
    for (const Chunk *chunk = spilling->partitions->chunks[partition]; chunk; chunk = chunk->next) {
        KeyRows rows = chunk->rows;
        buffer_add(out, &(u64){ rows.count }, sizeof(u64));
        buffer_add(out, rows.base, rows.count * rows.stride);
        for (u32 i = 0; points_outside(spilling->grouping) && i < rows.count; i++) {
            if (spilling->grouping->keys.string_count && i + 8 < rows.count)
                __builtin_prefetch(key_strings(&spilling->grouping->keys, rows.base + (i + 8) * rows.stride)->data);
            put_outside_parts(spilling, rows.base + i * rows.stride, out);
        }
        spill_align(out);
        arena_reset(spilling->work.arena);
        total += rows.count;
    }
    return total;
}

void groups_spill(Context *context, Context *states, GroupBy *grouping, const Partitions *partitions)
{
    Spilling spilling = { grouping, partitions, { states, arena_child(context->arena) } };
    spilled_add_layer(context, &grouping->spilled, put_partition, &spilling);
    arena_destroy(spilling.work.arena);
}

static void take_outside_parts(const GroupBy *grouping, Cursor *cursor, u8 *entry, Str *stored)
{
    Str *strings = key_strings(&grouping->keys, entry);
    for (u32 i = 0; i < grouping->keys.string_count; i++)
        strings[i].data = cursor_take(cursor, strings[i].size);
    for (u32 i = 0; i < grouping->aggregates.count; i++) {
        const GroupAggregate *aggregate = &grouping->aggregates.items[i];
        if (!aggregate->ops->save)
            continue;
        stored[i].size = cursor_u64(cursor);
        stored[i].data = cursor_take(cursor, stored[i].size);
        memset(entry + aggregate->offset, 0, aggregate->ops->size);
    }
}

static u32 *rows_in_share(Arena *arena, const KeyShape *shape, KeyRows entries, Share share, u32 *count)
{
    u64 *hashes = ARENA_ARRAY(arena, u64, entries.count);
    u32 *rows = ARENA_ARRAY(arena, u32, entries.count);
    keys_hash(shape, entries, hashes);
    *count = 0;
    for (u32 i = 0; i < entries.count; i++) {
        rows[*count] = i;
        *count += share_has(share, pass_bits(hashes[i]));
    }
    return rows;
}

static void *gathered(Arena *arena, const void *items, size_t item_size, const u32 *rows, u32 count)
{
    void *out = arena_array(arena, count, item_size);
    gather_values(out, items, item_size, rows, count);
    return out;
}

KeyRows entries_in_share(Arena *arena, const KeyShape *shape, KeyRows entries, Share share)
{
    const u32 *rows = rows_in_share(arena, shape, entries, share, &entries.count);
    entries.base = gathered(arena, entries.base, entries.stride, rows, entries.count);
    return entries;
}

SpilledGroups groups_take(Arena *arena, const GroupBy *grouping, Cursor *cursor, Share share)
{
    KeyRows entries = { .stride = grouping->entry_size, .count = cursor_u64(cursor) };
    entries.base = (u8 *)cursor_take(cursor, entries.count * entries.stride);
    size_t width = grouping->has_outside_states ? grouping->aggregates.count : 0;
    Str *stored = ARENA_ARRAY(arena, Str, entries.count * width);
    for (u32 i = 0; points_outside(grouping) && i < entries.count; i++)
        take_outside_parts(grouping, cursor, entries.base + i * entries.stride, stored + i * width);
    spill_skip_padding(cursor);
    if (share.passes == 1)
        return (SpilledGroups){ entries, stored };
    const u32 *rows = rows_in_share(arena, &grouping->keys, entries, share, &entries.count);
    entries.base = gathered(arena, entries.base, entries.stride, rows, entries.count);
    return (SpilledGroups){ entries, width ? gathered(arena, stored, width * sizeof(Str), rows, entries.count) : NULL };
}

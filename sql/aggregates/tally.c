#include "sql/aggregates/tally.h"

#include "sql/aggregates/state_memory.h"

void tally_grow(Tally *tally, const AggregateWork *work)
{
    if (tally->capacity > UINT32_MAX / 2)
        fail(MEMORY_LIMIT_EXCEEDED, "One aggregate state cannot hold more than %u values", tally->count);
    u32 capacity = MAX(4, 2 * tally->capacity);
    Tally grown = { state_memory_zeroed(work, capacity * sizeof(Pair)), tally->count, capacity };
    for (u32 i = 0; i < tally->capacity; i++) {
        if (tally->slots[i].second)
            *tally_slot(&grown, tally->slots[i].first) = tally->slots[i];
    }
    state_memory_give_back(work, tally->slots, tally->capacity * sizeof(Pair));
    *tally = grown;
}

Pair *tally_sorted(Arena *arena, const Tally *tally)
{
    Pair *pairs = ARENA_ARRAY(arena, Pair, tally->count + (size_t)1);
    for (u32 i = 0, count = 0; i < tally->capacity; i++) {
        pairs[count] = tally->slots[i];
        count += tally->slots[i].second != 0;
    }
    pairs_sort(arena, pairs, tally->count);
    return pairs;
}

void tally_merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        Tally *target = state_at(into, i);
        Tally source = *(Tally *)state_at(from, i);
        if (source.count > target->count) {
            Tally smaller = *target;
            *target = source;
            source = smaller;
        }
        for (u32 at = 0; at < source.capacity; at++) {
            if (source.slots[at].second)
                tally_add(target, work, source.slots[at].first, source.slots[at].second);
        }
    }
}

void tally_save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Tally *tally = state;
    buffer_add_varint(out, tally->count);
    for (u32 at = 0; at < tally->capacity; at++) {
        if (tally->slots[at].second) {
            buffer_add(out, &tally->slots[at].first, sizeof(u64));
            buffer_add_varint(out, tally->slots[at].second);
        }
    }
}

void tally_absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    for (u64 left = cursor_varint(stored); left > 0; left--) {
        u64 word = cursor_u64(stored);
        tally_add(state, work, word, cursor_varint(stored));
    }
}

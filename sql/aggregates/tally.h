/* A weight for each of some words, inside an aggregate state. All zeros is empty. */
#pragma once

#include "runtime/base/hash.h"
#include "sql/aggregates/value_list.h"

typedef struct {
    Pair *slots; /* a word and its weight, which is 0 in a free slot */
    u32 count;
    u32 capacity;
} Tally;

void tally_grow(Tally *tally, const AggregateWork *work);

/* The word's slot, or the free one where it belongs. */
INLINE Pair *tally_slot(const Tally *tally, u64 word)
{
    /* Mixing in the capacity keeps one tally's order from crowding a smaller one that it is added to. */
    u32 at = hash_u64(word + tally->capacity) & (tally->capacity - 1);
    while (tally->slots[at].second && tally->slots[at].first != word)
        at = (at + 1) & (tally->capacity - 1);
    return &tally->slots[at];
}

INLINE void tally_add(Tally *tally, const AggregateWork *work, u64 word, u64 weight)
{
    if (UNLIKELY(tally->count >= tally->capacity / 2))
        tally_grow(tally, work);
    Pair *slot = tally_slot(tally, word);
    tally->count += !slot->second && weight;
    u64 total = slot->second + weight;
    *slot = (Pair){ word, total < weight ? UINT64_MAX : total };
}

/* The words in ascending order, with their weights. */
Pair *tally_sorted(Arena *arena, const Tally *tally);

/* For a state that starts with a Tally. */
void tally_merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count);
void tally_save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out);
void tally_absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored);

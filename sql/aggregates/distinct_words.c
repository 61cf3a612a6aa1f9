#include "sql/aggregates/distinct_words.h"

#include "runtime/base/hash.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/state_memory.h"
#include "sql/aggregates/value_list.h"
#include "sql/functions/loops.h"

#define PREFETCH_ROWS 16

typedef struct {
    ValueList words; /* in the order that they came */
    u64 *slots;      /* 0 where free */
    u32 capacity;
    bool has_zero;
} WordSet;

typedef struct {
    AggregateOps ops;
    const Type *type;
    u64 limit;
} WordOps;

/* By the hash's high bits, so that growing goes through both tables in order. */
INLINE u32 home_of(const WordSet *set, u64 word)
{
    return (hash_u64(word) >> 32) * set->capacity >> 32;
}

/* The word's slot, or the free one where it belongs. */
INLINE u64 *slot_of(const WordSet *set, u64 word)
{
    u32 at = home_of(set, word);
    while (set->slots[at] && set->slots[at] != word)
        at = (at + 1) & (set->capacity - 1);
    return &set->slots[at];
}

static void grow(WordSet *set, const AggregateWork *work)
{
    WordSet old = *set;
    set->capacity = elements_checked(MAX(4, 2 * (u64)old.capacity));
    set->slots = state_memory_zeroed(work, set->capacity * sizeof(u64));
    for (u32 at = 0; at < old.capacity; at++) {
        if (old.slots[at])
            *slot_of(set, old.slots[at]) = old.slots[at];
    }
    state_memory_give_back(work, old.slots, old.capacity * sizeof(u64));
}

INLINE void include(const AggregateOps *ops, const AggregateWork *work, WordSet *set, u64 word)
{
    if (set->words.count >= ((const WordOps *)ops)->limit)
        return;
    if (UNLIKELY(set->words.count >= (u64)set->capacity * 5 / 8))
        grow(set, work);
    u64 *slot = slot_of(set, word);
    if (word ? *slot != 0 : set->has_zero)
        return;
    *slot = word;
    set->has_zero |= !word;
    value_list_add(&set->words, work, &word, 1, sizeof word);
}

static void include_all(const AggregateOps *ops, const AggregateWork *work, States states, const u64 *words, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        u32 later = MIN(i + PREFETCH_ROWS, count - 1);
        const WordSet *soon = state_at(states, later);
        if (soon->slots)
            __builtin_prefetch(&soon->slots[home_of(soon, words[later])]);
        include(ops, work, state_at(states, i), words[i]);
    }
}

/* A word holds a value's bytes, with no sign extended. */
static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const Type *bytes = type_integer(false, arguments[0]->type->width);
    const Vector *values = vector_over(work->arena, bytes, vector_flatten(work->arena, arguments[0])->data, NULL, rows);
    include_all(ops, work, states, words_of(work->arena, values), rows);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        WordSet *target = state_at(into, i);
        const WordSet *source = state_at(from, i);
        if (target->words.count)
            include_all(ops, work, (States){ (u8 *)target }, (const u64 *)source->words.items, source->words.count);
        else
            *target = *source;
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const ValueList *words = state;
    for (size_t i = 0; i < words->count; i++) {
        buffer_add_byte(out, true);
        buffer_add_sized(out, (Str){ (char *)words->items + i * sizeof(u64), ((const WordOps *)ops)->type->width });
    }
    buffer_add(out, (bool[]){ false, false }, 2);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    while (cursor_u8(stored)) {
        Str bytes = cursor_sized(stored);
        cursor_expect(stored, bytes.size == ((const WordOps *)ops)->type->width, "a value has the wrong size");
        u64 word = 0;
        memcpy(&word, bytes.data, bytes.size);
        include(ops, work, state, word);
    }
    cursor_u8(stored);
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Span *spans = ARENA_ARRAY(work->arena, Span, count);
    u32 total = 0;
    for (u32 i = 0; i < count; i++) {
        spans[i] = (Span){ total, ((const WordSet *)state_at(states, i))->words.count };
        total = elements_checked((u64)total + spans[i].size);
    }
    Vector *values = vector_new(work->arena, ((const WordOps *)ops)->type, total);
    Layout bytes = type_integer(false, values->type->width)->layout;
    for (u32 i = 0; i < count; i++)
        numbers_convert((void *)vector_value(values, spans[i].start), bytes,
                        ((const WordSet *)state_at(states, i))->words.items, LAYOUT_U64, spans[i].size);
    return vector_of_arrays(work->arena, ops->result, spans, count, values);
}

const AggregateOps *ops_distinct_words(Context *context, const Type *type, u64 limit)
{
    AggregateOps ops = { sizeof(WordSet), add, merge, finish, type_array(context->shared, type), save, absorb };
    return &ARENA_NEW(context->shared, WordOps, ops, type, limit)->ops;
}

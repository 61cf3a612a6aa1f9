/* The most frequent values, by space-saving: when there are at least twice as many counters as are reserved, the
 * lighter ones go, and a value that comes later is assumed to have been as heavy as any that went. */
#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_list.h"
#include "sql/aggregates/value_map.h"

#define MOST_RESERVED 0xffffff
#define LEAST_RESERVED 256
#define LEAST_BEFORE_TRIM 1024
#define SLOTS_PER_COUNTER 4

enum { VALUES, WITH_COUNTS };

typedef struct {
    u64 count; /* never below the true one */
    u64 error; /* the most that it can be above */
    u32 hash;
    u32 key_start;
    u32 key_size;
} Counter;

typedef struct {
    ValueList counters; /* in the order that they came */
    ValueList keys;     /* bytes, by value_encode() */
    u32 *slots;         /* a counter's position from 1, or 0 */
    u32 slot_count;
    u64 forgotten; /* no value without a counter is heavier */
} Summary;

typedef struct {
    ListOps list;
    const Type *key;
    u32 limit;
    u32 reserved;
    bool is_weighted;
    bool gives_counts;
} TopOps;

INLINE Counter *counters_of(const Summary *summary)
{
    return (Counter *)summary->counters.items;
}

INLINE Str key_of(const Summary *summary, const Counter *counter)
{
    return counter->key_size ? (Str){ (char *)summary->keys.items + counter->key_start, counter->key_size } : STR("");
}

static void index_counters(Summary *summary)
{
    u32 mask = summary->slot_count - 1;
    memset(summary->slots, 0, summary->slot_count * sizeof(u32));
    for (u32 i = 0; i < summary->counters.count; i++) {
        u32 at = counters_of(summary)[i].hash & mask;
        while (summary->slots[at])
            at = (at + 1) & mask;
        summary->slots[at] = i + 1;
    }
}

static void grow_index(Summary *summary, const AggregateWork *work)
{
    summary->slot_count = elements_checked(MAX(2 * SLOTS_PER_COUNTER, 2 * (u64)summary->slot_count));
    summary->slots = ARENA_ARRAY(work->context->shared, u32, summary->slot_count);
    index_counters(summary);
}

/* Most keys fit a word, and are copied as one. */
INLINE void add_key(ValueList *keys, const AggregateWork *work, Str key)
{
    if (key.size - 1 >= sizeof(u64) || keys->capacity - keys->count < sizeof(u64)) {
        value_list_add(keys, work, key.data, key.size, 1);
        return;
    }
    store_u64(keys->items + keys->count, load_u64(key.data));
    keys->count += key.size;
}

/* Finds the key's counter, or starts one. */
INLINE Counter *counter_for(Summary *summary, const AggregateWork *work, Str key, u32 hash)
{
    if (UNLIKELY(summary->counters.count >= summary->slot_count / SLOTS_PER_COUNTER))
        grow_index(summary, work);
    u32 mask = summary->slot_count - 1;
    u32 at = hash & mask;
    for (; summary->slots[at]; at = (at + 1) & mask) {
        Counter *counter = &counters_of(summary)[summary->slots[at] - 1];
        if (counter->hash == hash && strings_equal(key_of(summary, counter), key))
            return counter;
    }
    Counter fresh = { summary->forgotten, summary->forgotten, hash, summary->keys.count, key.size };
    add_key(&summary->keys, work, key);
    value_list_add(&summary->counters, work, &fresh, 1, sizeof fresh);
    summary->slots[at] = summary->counters.count;
    return &counters_of(summary)[summary->counters.count - 1];
}

/* The word that sorting would put at `rank`. Each round keeps those that share one more byte with it. */
static u64 word_at_rank(u64 *words, u32 count, u32 rank)
{
    for (;;) {
        u64 differences = 0;
        for (u32 i = 0; i < count; i++)
            differences |= words[i] ^ words[0];
        if (!differences)
            return words[0];
        u32 shift = MAX(bit_width(differences), 8) - 8;
        u32 sizes[UINT8_MAX + 1] = { 0 };
        for (u32 i = 0; i < count; i++)
            sizes[(u8)(words[i] >> shift)]++;
        u8 byte = 0;
        while (rank >= sizes[byte])
            rank -= sizes[byte++];
        u32 kept = 0;
        for (u32 i = 0; i < count; i++) {
            u64 word = words[i];
            words[kept] = word;
            kept += (u8)(word >> shift) == byte;
        }
        count = kept;
    }
}

static void keep_heaviest(Summary *summary, Arena *arena, u32 wanted)
{
    Counter *counters = counters_of(summary);
    u32 count = summary->counters.count;
    Arena *scratch = arena_child(arena);
    u64 *weights = ARENA_ARRAY(scratch, u64, count);
    for (u32 i = 0; i < count; i++)
        weights[i] = counters[i].count;
    u64 heaviest_dropped = word_at_rank(weights, count, count - wanted - 1);
    u32 ties_kept = wanted;
    for (u32 i = 0; i < count; i++)
        ties_kept -= counters[i].count > heaviest_dropped;
    arena_destroy(scratch);

    summary->forgotten = MAX(summary->forgotten, heaviest_dropped);
    u32 kept = 0;
    for (u32 i = 0; i < count; i++) {
        bool is_kept_tie = (counters[i].count == heaviest_dropped) & (ties_kept > 0);
        bool is_kept = (counters[i].count > heaviest_dropped) | is_kept_tie;
        counters[kept] = counters[i];
        kept += is_kept;
        ties_kept -= is_kept_tie;
    }
    summary->counters.count = kept;
    summary->keys.count = 0;
    for (Counter *counter = counters; counter < counters + kept; counter++) {
        u32 gap = counter->key_start - summary->keys.count;
        if (gap >= sizeof(u64) && counter->key_size <= sizeof(u64))
            store_u64(summary->keys.items + summary->keys.count, load_u64(summary->keys.items + counter->key_start));
        else if (gap)
            memmove(summary->keys.items + summary->keys.count, key_of(summary, counter).data, counter->key_size);
        counter->key_start = summary->keys.count;
        summary->keys.count += counter->key_size;
    }
    index_counters(summary);
}

INLINE void trim(const TopOps *self, const AggregateWork *work, Summary *summary)
{
    if (UNLIKELY(summary->counters.count >= MAX(2 * self->reserved, LEAST_BEFORE_TRIM)))
        keep_heaviest(summary, work->arena, self->reserved);
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const TopOps *self = (const TopOps *)ops;
    const Str *keys = values_encode(work->arena, self->key, arguments[0]);
    u64 *hashes = ARENA_ARRAY(work->arena, u64, rows);
    hash_strings(hashes, keys, rows);
    const u64 *weights = self->is_weighted ? words_of(work->arena, arguments[1]) : NULL;
    for (u32 row = 0; row < rows; row++) {
        Summary *summary = state_at(states, row);
        counter_for(summary, work, keys[row], hashes[row])->count += weights ? weights[row] : 1;
        trim(self, work, summary);
    }
}

/* Each value is first taken to be one that the other summary forgot, and then corrected by merge_counter(). */
static void merge_forgotten(Summary *target, u64 forgotten)
{
    target->forgotten += forgotten;
    for (u32 i = 0; forgotten && i < target->counters.count; i++) {
        counters_of(target)[i].count += forgotten;
        counters_of(target)[i].error += forgotten;
    }
}

static void merge_counter(Summary *target, const AggregateWork *work, Str key, Counter source, u64 forgotten)
{
    Counter *counter = counter_for(target, work, key, hash_str(key));
    counter->count += source.count - forgotten;
    counter->error += source.error - forgotten;
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        Summary *target = state_at(into, i);
        const Summary *source = state_at(from, i);
        if (!target->counters.count) {
            *target = *source;
            continue;
        }
        merge_forgotten(target, source->forgotten);
        for (u32 at = 0; at < source->counters.count; at++) {
            const Counter *counter = &counters_of(source)[at];
            merge_counter(target, work, key_of(source, counter), *counter, source->forgotten);
        }
        trim((const TopOps *)ops, work, target);
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Summary *summary = state;
    buffer_add_varint(out, summary->forgotten);
    buffer_add_varint(out, summary->counters.count);
    for (u32 at = 0; at < summary->counters.count; at++) {
        const Counter *counter = &counters_of(summary)[at];
        buffer_add_sized(out, key_of(summary, counter));
        buffer_add_varint(out, counter->count);
        buffer_add_varint(out, counter->error);
    }
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    const TopOps *self = (const TopOps *)ops;
    u64 forgotten = cursor_varint(stored);
    merge_forgotten(state, forgotten);
    for (u64 left = cursor_varint(stored); left > 0; left--) {
        Str key = value_key_read(work->arena, self->key, stored);
        Counter counter = { .count = cursor_varint(stored) };
        counter.error = cursor_varint(stored);
        merge_counter(state, work, key, counter, forgotten);
    }
    trim(self, work, state);
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const TopOps *self = (const TopOps *)ops;
    Arena *arena = work->arena;
    Span *spans = ARENA_ARRAY(arena, Span, count);
    u32 total = 0;
    for (u32 i = 0; i < count; i++) {
        spans[i] = (Span){ total, MIN(((const Summary *)state_at(states, i))->counters.count, self->limit) };
        total = elements_checked((u64)total + spans[i].size);
    }
    Str *keys = ARENA_ARRAY(arena, Str, total);
    u64 *counts = ARENA_ARRAY(arena, u64, total);
    u64 *errors = ARENA_ARRAY(arena, u64, total);
    for (u32 i = 0; i < count; i++) {
        const Summary *summary = state_at(states, i);
        Pair *ranked = ARENA_ARRAY(arena, Pair, summary->counters.count);
        /* Ranking by what is certain keeps a late and rare value from passing on its error alone. */
        for (u32 at = 0; at < summary->counters.count; at++)
            ranked[at] = (Pair){ ~(counters_of(summary)[at].count - counters_of(summary)[at].error), at };
        pairs_sort(arena, ranked, summary->counters.count);
        for (u32 rank = 0, at = spans[i].start; rank < spans[i].size; rank++, at++) {
            const Counter *counter = &counters_of(summary)[ranked[rank].second];
            keys[at] = key_of(summary, counter);
            counts[at] = counter->count;
            errors[at] = counter->error;
        }
    }
    const Vector *elements = list_items_load(&self->list, arena, self->key, keys, total);
    if (self->gives_counts) {
        Vector *tuples = vector_new(arena, ops->result->children[0], total);
        tuples->children[0] = elements;
        tuples->children[1] = vector_over(arena, type_of(TYPE_UINT64), counts, NULL, total);
        tuples->children[2] = vector_over(arena, type_of(TYPE_UINT64), errors, NULL, total);
        elements = tuples;
    }
    return vector_of_arrays(arena, ops->result, spans, count, elements);
}

static const AggregateOps *bind_top(Context *context, const Signature *signature)
{
    const char *name = signature->function->info.name;
    const Type *key = signature->types[0];
    bool is_weighted = signature->count == 2;
    if (is_weighted)
        signature_expect(context, signature, 1,
                         type_is_integer(signature->types[1]) && type_is_native_number(signature->types[1]),
                         "an integer");
    u64 limit = parameter_natural(signature, 0, 10);
    if (limit == 0 || limit > MOST_RESERVED)
        fail(ARGUMENT_OUT_OF_BOUND, "%s cannot keep %lu values", name, limit);
    if (!str_is(parameter_text(signature, 2, "counts"), "counts"))
        fail(BAD_ARGUMENTS, "The third parameter of %s can only be 'counts'", name);
    /* The second parameter is a number of counters for approx_top_k, and a multiple of the first for topK. */
    bool counts_by_default = signature->function->variant == WITH_COUNTS;
    u64 asked = MIN(parameter_natural(signature, 1, counts_by_default ? 3 * limit : 3), MOST_RESERVED);
    u64 reserved = MIN(counts_by_default ? asked : asked * limit, MOST_RESERVED);
    reserved = MAX(MAX(reserved, limit), LEAST_RESERVED);

    bool gives_counts = counts_by_default || signature->parameters.count == 3;
    const Type *fields[] = { key, type_of(TYPE_UINT64), type_of(TYPE_UINT64) };
    const Type *element = gives_counts ? type_named_tuple(context, "item count error", fields, 3) : key;
    AggregateOps ops = { sizeof(Summary), add, merge, finish, type_array(context->shared, element), save, absorb };
    ListOps list = { ops, sizeof(Str), key };
    return &ARENA_NEW(context->shared, TopOps, list, key, limit, reserved, is_weighted, gives_counts)->list.ops;
}

const Aggregate top_aggregates[] = {
    { ABOUT("topK", "So many of the most frequent values, ten by default. Exact for under 1,024 distinct values.",
            "topK(1)(least(number, 2)) FROM numbers(5)", "[2]"),
      1, 1, bind_top, VALUES, 3 },
    { ABOUT("topKWeighted", "As topK, with weights.", "topKWeighted(2)(number, number) FROM numbers(5)", "[4,3]"), 2, 2,
      bind_top, VALUES, 3 },
    { ABOUT("approx_top_k", "As topK, with each value's count and the most that it can be too high.",
            "approx_top_k(1)(least(number, 2)) FROM numbers(5)", "[(2,3,0)]", .aliases = "approx_top_count"),
      1, 1, bind_top, WITH_COUNTS, 3 },
    { ABOUT("approx_top_sum", "As approx_top_k, with weights.", "approx_top_sum(1)(number, number) FROM numbers(5)",
            "[(4,4,0)]"),
      2, 2, bind_top, WITH_COUNTS, 3 },
    { { 0 } },
};

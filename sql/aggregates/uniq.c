/* Distinct counts, each a set of words. uniqExact keeps values, or 128-bit hashes of those wider than a word. uniq
 * follows ClickHouse to the digit: it keeps the 32-bit hashes that end in `skipped_bits` zeros, at most 65,536. */
#include <math.h>

#include "runtime/base/hash.h"
#include "runtime/column/row_binary.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/state_memory.h"

#define MOST_SAMPLED 65536
#define TILE_WORDS 256
#define PREFETCH_ROWS 16

typedef struct {
    u8 *slots; /* 0 is empty */
    u32 count; /* with zero */
    u8 slot_bits;
    u8 skipped_bits;
    bool has_zero;
} Set;

typedef struct {
    AggregateOps ops;
    u32 width; /* of a word: 4 for uniq */
    u32 count;
    const Type **types;
} UniqOps;

INLINE u128 word_at(const u8 *words, size_t index, u32 width)
{
    u128 word = 0;
    memcpy(&word, words + index * width, width);
    return word;
}

INLINE size_t slot_count(const Set *set)
{
    return set->slots ? (size_t)1 << set->slot_bits : 0;
}

INLINE bool is_skipped(const Set *set, u128 word, u32 width)
{
    return width == 4 && ((u32)word & (((u32)1 << set->skipped_bits) - 1));
}

/* Words of 4 and 16 bytes are hashes already. */
INLINE size_t home_of(const Set *set, u128 word, u32 width)
{
    u64 hash = width == 8 ? hash_u64(word) : width == 4 ? (u32)word >> 14 : (u64)word;
    return hash & (((size_t)1 << set->slot_bits) - 1);
}

/* There must be a free slot. */
INLINE void place(Set *set, u128 word, u32 width)
{
    size_t mask = slot_count(set) - 1;
    for (size_t at = home_of(set, word, width);; at = (at + 1) & mask) {
        u128 held = word_at(set->slots, at, width);
        if (held == word)
            return;
        if (held == 0) {
            memcpy(set->slots + at * width, &word, width);
            set->count++;
            return;
        }
    }
}

/* Gathers the words that stay, a few at a time and with no branch, and then places those. */
INLINE void place_again(Set *set, const u8 *old, size_t old_count, u32 width)
{
    u8 staying[TILE_WORDS * sizeof(u128)];
    for (size_t start = 0; start < old_count; start += TILE_WORDS) {
        size_t count = 0;
        for (size_t i = start; i < MIN(start + TILE_WORDS, old_count); i++) {
            u128 word = word_at(old, i, width);
            memcpy(staying + count * width, &word, width);
            count += (word != 0) & !is_skipped(set, word, width);
        }
        for (size_t i = 0; i < count; i++)
            place(set, word_at(staying, i, width), width);
    }
}

/* Places the words again after a change of size or of `skipped_bits`. */
static void rebuild(Set *set, const AggregateWork *work, u32 slot_bits, u32 width)
{
    if (slot_bits > 31)
        fail(MEMORY_LIMIT_EXCEEDED, "One distinct count cannot hold more than %u values", set->count);
    size_t old_count = slot_count(set);
    u8 *old = set->slots;
    bool keeps_size = slot_bits == set->slot_bits;
    if (keeps_size) {
        old = arena_copy(work->arena, old, old_count * width);
        memset(set->slots, 0, old_count * width);
    } else {
        set->slots = state_memory_zeroed(work, (size_t)width << slot_bits);
    }
    set->slot_bits = slot_bits;
    set->count = set->has_zero;
    if (width == 4)
        place_again(set, old, old_count, 4);
    else if (width == 8)
        place_again(set, old, old_count, 8);
    else
        place_again(set, old, old_count, 16);
    if (!keeps_size)
        state_memory_give_back(work, old, old_count * width);
}

static void make_room(Set *set, const AggregateWork *work, u32 width)
{
    if (width != 4 || set->count <= MOST_SAMPLED) {
        rebuild(set, work, set->slots ? set->slot_bits + 1 : 2, width);
        return;
    }
    while (set->count > MOST_SAMPLED) {
        set->skipped_bits++;
        rebuild(set, work, set->slot_bits, width);
    }
}

INLINE void insert(Set *set, const AggregateWork *work, u128 word, u32 width)
{
    if (is_skipped(set, word, width))
        return;
    if (UNLIKELY(!set->slots))
        make_room(set, work, width);
    if (UNLIKELY(word == 0)) {
        set->count += !set->has_zero;
        set->has_zero = true;
    } else {
        place(set, word, width);
    }
    if (UNLIKELY(set->count > slot_count(set) / 2))
        make_room(set, work, width);
}

INLINE void insert_each(const AggregateWork *work, States states, const u8 *words, u32 rows, u32 width)
{
    /* Sorted tables repeat values, and a repeat need not touch the set. */
    u32 *fresh = ARENA_ARRAY(work->arena, u32, rows + 1);
    u32 count = 1;
    fresh[0] = 0;
    for (u32 row = 1; row < rows; row++) {
        const Set *set = state_at(states, row);
        u128 word = word_at(words, row, width);
        bool repeats = (word == word_at(words, row - 1, width)) & (set == state_at(states, row - 1));
        fresh[count] = row;
        count += !(repeats | is_skipped(set, word, width));
    }
    for (u32 i = 0; i < count; i++) {
        u32 soon = fresh[MIN(i + PREFETCH_ROWS, count - 1)];
        const Set *set = state_at(states, soon);
        if (set->slots)
            __builtin_prefetch(set->slots + home_of(set, word_at(words, soon, width), width) * width);
        insert(state_at(states, fresh[i]), work, word_at(words, fresh[i], width), width);
    }
}

static void insert_words(const AggregateWork *work, States states, const u8 *words, u32 rows, u32 width)
{
    if (width == 4)
        insert_each(work, states, words, rows, 4);
    else if (width == 8)
        insert_each(work, states, words, rows, 8);
    else
        insert_each(work, states, words, rows, 16);
}

static const void *sampled_words(const UniqOps *self, Arena *arena, const Vector *const *arguments, u32 rows)
{
    const u64 *keys = fingerprints_of(arena, arguments, self->count);
    bool is_combined = self->count > 1 || self->types[0]->id == TYPE_TUPLE;
    u32 *words = ARENA_ARRAY(arena, u32, rows);
    for (u32 row = 0; row < rows; row++)
        words[row] = is_combined ? keys[row] : sketch_hash64(keys[row]);
    return words;
}

static const void *wide_words(const UniqOps *self, Arena *arena, const Vector *const *arguments, u32 rows)
{
    u128 *words = ARENA_ARRAY(arena, u128, rows);
    Buffer bytes = { arena };
    bool is_string = self->count == 1 && self->types[0]->layout == LAYOUT_STRING;
    for (u32 row = 0; row < rows; row++) {
        bytes.size = 0;
        for (u32 i = 0; !is_string && i < self->count; i++)
            value_encode(&bytes, self->types[i], arguments[i], row);
        words[row] = hash_str_wide(is_string ? vector_str(arguments[0], row) : buffer_finish(&bytes));
    }
    return words;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const UniqOps *self = (const UniqOps *)ops;
    Arena *arena = work->arena;
    const void *words = self->width == 4   ? sampled_words(self, arena, arguments, rows)
                        : self->width == 8 ? words_of(arena, arguments[0])
                                           : wide_words(self, arena, arguments, rows);
    insert_words(work, states, words, rows, self->width);
}

INLINE void unite(Set *target, const AggregateWork *work, Set source, u32 width)
{
    if (source.skipped_bits > target->skipped_bits ||
        (source.skipped_bits == target->skipped_bits && source.count > target->count)) {
        Set smaller = *target;
        *target = source;
        source = smaller;
    }
    if (source.has_zero)
        insert(target, work, 0, width);
    for (size_t i = 0; i < slot_count(&source); i++) {
        if (word_at(source.slots, i, width))
            insert(target, work, word_at(source.slots, i, width), width);
    }
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    u32 width = ((const UniqOps *)ops)->width;
    for (u32 i = 0; i < count; i++) {
        Set *target = state_at(into, i);
        const Set *source = state_at(from, i);
        if (width == 4)
            unite(target, work, *source, 4);
        else if (width == 8)
            unite(target, work, *source, 8);
        else
            unite(target, work, *source, 16);
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Set *set = state;
    u32 width = ((const UniqOps *)ops)->width;
    buffer_add_byte(out, set->skipped_bits);
    buffer_add_varint(out, set->count);
    buffer_add(out, &(u128){ 0 }, set->has_zero ? width : 0);
    char *at = buffer_reserve(out, ((size_t)set->count + 1) * sizeof(u128));
    for (size_t i = 0; i < slot_count(set); i++) {
        u128 word = width == 4   ? word_at(set->slots, i, 4)
                    : width == 8 ? word_at(set->slots, i, 8)
                                 : word_at(set->slots, i, 16);
        memcpy(at, &word, sizeof word);
        at += word ? width : 0;
    }
    out->size = at - out->data;
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    Set *set = state;
    u32 width = ((const UniqOps *)ops)->width;
    u32 skipped_bits = cursor_u8(stored);
    u64 count = cursor_varint(stored);
    cursor_expect(stored, skipped_bits <= (width == 4 ? 16 : 0) && count <= UINT32_MAX, "its set is impossible");
    const u8 *words = cursor_take(stored, count * width);
    if (skipped_bits > set->skipped_bits) {
        set->skipped_bits = skipped_bits;
        rebuild(set, work, set->slots ? set->slot_bits : 2, width);
    }
    /* The words come in the order of their slots, which would crowd a smaller table. */
    u32 slot_bits = bit_width(2 * MIN(MAX(count, 2), width == 4 ? MOST_SAMPLED : count) - 1);
    if (count && skipped_bits == set->skipped_bits && slot_bits > set->slot_bits)
        rebuild(set, work, MAX(slot_bits, 2), width);
    if (count)
        insert_words(work, (States){ state }, words, count, width);
}

static u32 crc32c(u64 value)
{
    u32 crc = UINT32_MAX;
    for (u32 bit = 0; bit < 64; bit++)
        crc = crc >> 1 ^ ((crc ^ value >> bit) & 1 ? 0x82f63b78 : 0);
    return crc;
}

/* Scales the sample up, fills the low bits with noise, and allows for collisions among 32-bit hashes. */
static u64 estimate(const Set *set)
{
    if (set->skipped_bits == 0)
        return set->count;
    u64 scale = (u64)1 << set->skipped_bits;
    f64 seen = (f64)(set->count * scale + crc32c(set->count) % scale);
    f64 hashes = 0x1p32;
    return (u64)round(hashes * (log(hashes) - log(MAX(hashes - seen, 1))));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Vector *result = vector_new(work->arena, ops->result, count);
    for (u32 i = 0; i < count; i++)
        ((u64 *)result->data)[i] = estimate(state_at(states, i));
    return result;
}

enum { SAMPLED, EXACT };

static const AggregateOps *bind_uniq(Context *context, const Signature *signature)
{
    bool fits_a_word = signature->count == 1 && signature->types[0]->layout < NATIVE_LAYOUTS;
    u32 width = signature->function->variant == SAMPLED ? 4 : fits_a_word ? 8 : 16;
    AggregateOps ops = { sizeof(Set), add, merge, finish, type_of(TYPE_UINT64), save, absorb };
    return &ARENA_NEW(context->shared, UniqOps, ops, width, signature->count, signature->types)->ops;
}

const Aggregate uniq_aggregates[] = {
    { { "uniq", .doc = "About how many distinct values there are; exact up to some thousands.",
        .example = { "uniq(number % 3) FROM numbers(10)", "3" } },
      1,
      UINT32_MAX,
      bind_uniq,
      SAMPLED,
      .never_null = true },
    { { "uniqExact", .doc = "How many distinct values there are. count(DISTINCT x) means the same.",
        .example = { "uniqExact(number % 3) FROM numbers(10)", "3" } },
      1,
      UINT32_MAX,
      bind_uniq,
      EXACT,
      .never_null = true },
    { { 0 } },
};

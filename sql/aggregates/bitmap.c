#include "sql/aggregates/bitmap.h"

#include "sql/aggregates/inputs.h"
#include "sql/aggregates/tally.h"

enum { OF_VALUES, UNION, INTERSECTION, ODD };

/* A chunk is 32 words that differ only in their low bits. Its weight in a tally has a bit for each, and IS_USED. */
#define CHUNK_WORDS 32
#define IS_USED ((u64)1 << CHUNK_WORDS)

typedef struct {
    union {
        Tally chunks;
        Bitmap common; /* for an INTERSECTION, which can only shrink */
    };
    bool has_bitmap;
} Combined;

typedef struct {
    AggregateOps ops;
    int variant;
} BitmapOps;

const Type *bitmap_element(const Type *type)
{
    if (type->id != TYPE_STATE || !str_starts_with(type->state->form, STR("groupBitmap ")))
        return NULL;
    const Type *element = type->state->arguments->children[0];
    /* -Array and -Merge leave the form as it is, and wrap the argument. */
    while (element->id == TYPE_ARRAY || element->id == TYPE_STATE)
        element = element->id == TYPE_ARRAY ? element->children[0] : element->state->arguments->children[0];
    return type_of_layout(element->layout);
}

INLINE size_t varint_size(u64 number)
{
    return CEIL_DIV(bit_width(number | 1), 7);
}

INLINE char *put_varint(char *out, u64 number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out = (char)number;
    return out + 1;
}

/* Enough for put(). For a few words a rough bound will do: no gap is above the last word. */
INLINE size_t room_for(Bitmap bitmap)
{
    enum { FEW_WORDS = 8 };
    if (bitmap.count <= FEW_WORDS)
        return 1 + (bitmap.count ? bitmap.count * varint_size(bitmap.words[bitmap.count - 1]) : 0);
    size_t size = varint_size(bitmap.count + (u64)1);
    for (u64 i = 0, last = 0; i < bitmap.count; last = bitmap.words[i++])
        size += varint_size(bitmap.words[i] - last);
    return size;
}

/* The count is stored plus one. Zero stands for no bitmap at all, which an intersection passes over. */
INLINE char *put(char *restrict out, Bitmap bitmap)
{
    out = put_varint(out, bitmap.count + (u64)1);
    for (u64 i = 0, last = 0; i < bitmap.count; last = bitmap.words[i++])
        out = put_varint(out, bitmap.words[i] - last);
    return out;
}

INLINE Bitmap get(Buffer *room, Cursor *stored)
{
    u64 count = cursor_varint(stored);
    if (count-- == 0)
        return (Bitmap){ 0 };
    cursor_expect(stored, count <= MIN(cursor_left(stored), UINT32_MAX), "it ends too early");
    Bitmap bitmap = { (u64 *)buffer_reserve(room, count * sizeof(u64)), count };
    Cursor rest = *stored;
    for (u64 i = 0, last = 0; i < count; i++) {
        u64 word = last + cursor_varint(&rest);
        cursor_expect(&rest, i == 0 || word > last, "its values are out of order");
        bitmap.words[i] = word;
        last = word;
    }
    *stored = rest;
    return bitmap;
}

Bitmap bitmap_read(Buffer *room, Str state)
{
    if (state.size == 0)
        return (Bitmap){ 0 };
    Cursor stored = stored_state_open(state);
    Bitmap bitmap = get(room, &stored);
    cursor_expect(&stored, cursor_left(&stored) == 0, "it is too long");
    return bitmap;
}

Str bitmap_write(Arena *arena, Bitmap bitmap)
{
    char *state = arena_alloc(arena, 1 + room_for(bitmap));
    *state = STATE_VERSION;
    return (Str){ state, put(state + 1, bitmap) - state };
}

static int variant_of(const AggregateOps *ops)
{
    return ((const BitmapOps *)ops)->variant;
}

INLINE void add_chunk(Tally *chunks, const AggregateWork *work, u64 chunk, u32 bits, bool toggles)
{
    if (UNLIKELY(chunks->count >= chunks->capacity / 2))
        tally_grow(chunks, work);
    Pair *slot = tally_slot(chunks, chunk);
    chunks->count += !slot->second;
    *slot = (Pair){ chunk, (toggles ? slot->second ^ bits : slot->second | bits) | IS_USED };
}

INLINE u32 bit_in_chunk(u64 word)
{
    return 1U << word % CHUNK_WORDS;
}

static void add_values(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    const u64 *words = words_of(work->arena, arguments[0]);
    for (u32 row = 0; row < rows; row++)
        add_chunk(state_at(states, row), work, words[row] / CHUNK_WORDS, bit_in_chunk(words[row]), false);
}

static void intersect(Bitmap *common, Bitmap other)
{
    u32 kept = 0;
    for (u32 i = 0, j = 0; i < common->count && j < other.count;) {
        u64 word = common->words[i];
        common->words[kept] = word;
        kept += word == other.words[j];
        i += word <= other.words[j];
        j += other.words[j] <= word;
    }
    common->count = kept;
}

INLINE void combine(int variant, const AggregateWork *work, Combined *combined, Bitmap bitmap)
{
    if (!bitmap.words)
        return;
    if (variant == INTERSECTION && combined->has_bitmap)
        intersect(&combined->common, bitmap);
    else if (variant == INTERSECTION)
        combined->common =
            (Bitmap){ arena_copy(work->context->shared, bitmap.words, bitmap.count * sizeof(u64)), bitmap.count };
    for (u32 i = 0; variant != INTERSECTION && i < bitmap.count;) {
        u64 chunk = bitmap.words[i] / CHUNK_WORDS;
        u32 bits = 0;
        for (; i < bitmap.count && bitmap.words[i] / CHUNK_WORDS == chunk; i++)
            bits |= bit_in_chunk(bitmap.words[i]);
        add_chunk(&combined->chunks, work, chunk, bits, variant == ODD);
    }
    combined->has_bitmap = true;
}

static void add_bitmaps(const AggregateOps *ops, const AggregateWork *work, States states,
                        const Vector *const *arguments, u32 rows)
{
    Buffer room = { work->arena };
    for (u32 row = 0; row < rows; row++)
        combine(variant_of(ops), work, state_at(states, row), bitmap_read(&room, vector_str(arguments[0], row)));
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    int variant = variant_of(ops);
    for (u32 i = 0; i < count; i++) {
        Combined *target = state_at(into, i);
        Combined source = *(const Combined *)state_at(from, i);
        if (variant == INTERSECTION) {
            combine(variant, work, target, source.common);
            continue;
        }
        target->has_bitmap |= source.has_bitmap;
        Tally smaller = source.chunks;
        if (smaller.count > target->chunks.count) {
            smaller = target->chunks;
            target->chunks = source.chunks;
        }
        for (u32 at = 0; at < smaller.capacity; at++) {
            if (smaller.slots[at].second)
                add_chunk(&target->chunks, work, smaller.slots[at].first, smaller.slots[at].second, variant == ODD);
        }
    }
}

static u64 cardinality(const AggregateOps *ops, const Combined *combined)
{
    if (variant_of(ops) == INTERSECTION)
        return combined->common.count;
    u64 count = 0;
    for (u32 at = 0; at < combined->chunks.capacity; at++)
        count += __builtin_popcount((u32)combined->chunks.slots[at].second);
    return count;
}

static Bitmap members(const AggregateOps *ops, Arena *arena, const Combined *combined)
{
    if (variant_of(ops) == INTERSECTION)
        return combined->common;
    const Pair *sorted = tally_sorted(arena, &combined->chunks);
    Bitmap bitmap = { ARENA_ARRAY(arena, u64, elements_checked(cardinality(ops, combined))) };
    for (u32 i = 0; i < combined->chunks.count; i++) {
        for (u32 bits = sorted[i].second; bits; bits &= bits - 1)
            bitmap.words[bitmap.count++] = sorted[i].first * CHUNK_WORDS + __builtin_ctz(bits);
    }
    return bitmap;
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Combined *combined = state;
    if (variant_of(ops) != OF_VALUES && !combined->has_bitmap) {
        buffer_add_varint(out, 0);
        return;
    }
    Bitmap bitmap = members(ops, work->arena, combined);
    char *end = put(buffer_reserve(out, room_for(bitmap)), bitmap);
    out->size = end - out->data;
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    combine(variant_of(ops), work, state, get(&(Buffer){ work->arena }, stored));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    u64 *sizes = ARENA_ARRAY(work->arena, u64, count);
    for (u32 i = 0; i < count; i++)
        sizes[i] = cardinality(ops, state_at(states, i));
    return vector_over(work->arena, ops->result, sizes, NULL, count);
}

static const AggregateOps *bind_bitmap(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    int variant = signature->function->variant;
    if (variant == OF_VALUES)
        signature_expect(context, signature, 0, type_is_integer(type) && type_is_native_number(type),
                         "an integer of at most 64 bits");
    else
        signature_expect(context, signature, 0, bitmap_element(type), "a bitmap");
    AggregateOps ops = { sizeof(Combined),
                         variant == OF_VALUES ? add_values : add_bitmaps,
                         merge,
                         finish,
                         type_of(TYPE_UINT64),
                         save,
                         absorb };
    return &ARENA_NEW(context->shared, BitmapOps, ops, variant)->ops;
}

#define BITMAPS "(bitmapBuild([number, 7, 8])) FROM numbers(2)"

const Aggregate bitmap_aggregates[] = {
    { ABOUT("groupBitmap", "How many distinct integers there are. Its state is a bitmap.",
            "groupBitmap(number % 3) FROM numbers(9)", "3"),
      1, 1, bind_bitmap, OF_VALUES },
    { ABOUT("groupBitmapOr", "How many integers are in any of the bitmaps.", "groupBitmapOr" BITMAPS, "4"), 1, 1,
      bind_bitmap, UNION },
    { ABOUT("groupBitmapAnd", "How many integers are in all of the bitmaps.", "groupBitmapAnd" BITMAPS, "2"), 1, 1,
      bind_bitmap, INTERSECTION },
    { ABOUT("groupBitmapXor", "How many integers are in an odd number of the bitmaps.", "groupBitmapXor" BITMAPS, "2"),
      1, 1, bind_bitmap, ODD },
    { { 0 } },
};

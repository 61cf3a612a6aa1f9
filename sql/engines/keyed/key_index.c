#include "sql/engines/keyed/key_index.h"

#include "sql/exec/grouping/keys.h"

/* A lone integer key indexes an array, if that has at most this many slots for each row. */
#define SPARSEST_ARRAY 4
#define PREFETCH_DISTANCE 16

/* Ends are as ordered_numbers() gives them. */
typedef struct {
    i64 low;
    i64 high;
    i64 reach;   /* the highest `high` among this row and those before it with the same key */
    u32 run_end; /* in a key's first row */
} Range;

struct KeyIndex {
    u32 rows;
    u32 key_count;
    bool takes_last;
    bool is_direct;
    u64 smallest;
    u64 slot_count;
    u32 *slots; /* a row's number, or `rows` */
    KeyShape shape;
    KeyRows packed;
    Range *ranges;
};

/* Numbers that are in the same order as the values. */
static i64 *ordered_numbers(Arena *arena, const Vector *values, i64 of_null)
{
    const Type *type = values->type;
    const u8 *nulls = vector_nulls(arena, values);
    i64 *numbers = arena_copy(arena, vector_integers(arena, values), values->rows * sizeof(i64));
    for (u32 row = 0; row < values->rows; row++) {
        if (type_is_float(type)) {
            f64 real = vector_f64(values, row) + 0.0;
            memcpy(&numbers[row], &real, sizeof real);
            numbers[row] ^= numbers[row] < 0 ? INT64_MAX : 0;
        } else if (type->layout == LAYOUT_U64) {
            numbers[row] ^= INT64_MIN;
        }
        if (nulls && nulls[row])
            numbers[row] = of_null;
    }
    return numbers;
}

static void make_slots(Arena *arena, KeyIndex *index, u64 count)
{
    index->slot_count = count;
    index->slots = ARENA_ARRAY(arena, u32, count);
    for (u64 i = 0; i < count; i++)
        index->slots[i] = index->rows;
}

static void occupy(KeyIndex *index, u32 *slot, u32 row)
{
    if (*slot == index->rows || (index->takes_last && !index->ranges))
        *slot = row;
    if (!index->ranges)
        return;
    index->ranges[*slot].run_end = row + 1;
    if (row > *slot)
        index->ranges[row].reach = MAX(index->ranges[row].reach, index->ranges[row - 1].reach);
}

static bool try_array(Arena *arena, Arena *scratch, KeyIndex *index, const Vector *key)
{
    if (index->key_count > 1 || !layout_is_native_integer(key->type->layout) || key->type->nullable || !index->rows)
        return false;
    const i64 *values = vector_integers(scratch, key);
    i64 least = values[0];
    i64 most = values[0];
    for (u32 row = 0; row < index->rows; row++) {
        least = MIN(least, values[row]);
        most = MAX(most, values[row]);
    }
    u64 span = (u64)most - (u64)least;
    if (span >= (u64)SPARSEST_ARRAY * index->rows)
        return false;
    index->smallest = (u64)least;
    make_slots(arena, index, span + 1);
    for (u32 row = 0; row < index->rows; row++)
        occupy(index, &index->slots[(u64)values[row] - index->smallest], row);
    return true;
}

/* The slot that holds the key, or the empty one where it belongs. */
INLINE u32 *slot_of(const KeyIndex *index, KeyRows keys, const u64 *hashes, u32 row)
{
    u64 mask = index->slot_count - 1;
    if (row + 2 * PREFETCH_DISTANCE < keys.count) {
        __builtin_prefetch(&index->slots[hashes[row + 2 * PREFETCH_DISTANCE] & mask]);
        u32 coming = index->slots[hashes[row + PREFETCH_DISTANCE] & mask];
        __builtin_prefetch(index->packed.base + coming * index->packed.stride);
    }
    const u8 *key = keys.base + row * keys.stride;
    for (u64 at = hashes[row] & mask;; at = (at + 1) & mask) {
        u32 held = index->slots[at];
        if (held == index->rows || keys_equal(index->packed.base + held * index->packed.stride, key,
                                              index->shape.word_count, index->shape.string_count))
            return &index->slots[at];
    }
}

static u64 *hashes_of(Arena *arena, const KeyIndex *index, KeyRows keys)
{
    u64 *hashes = ARENA_ARRAY(arena, u64, keys.count);
    keys_hash(&index->shape, keys, hashes);
    return hashes;
}

static void make_table(Arena *arena, Arena *scratch, KeyIndex *index, const Block *keys)
{
    const Type **types = ARENA_ARRAY(arena, const Type *, keys->count);
    for (u32 i = 0; i < keys->count; i++)
        types[i] = type_copy(arena, keys->columns[i]->type);
    index->shape = key_shape(arena, types, keys->count);
    index->packed = (KeyRows){ arena_zeroed(arena, index->rows, index->shape.size), index->shape.size, index->rows };
    keys_pack(scratch, &index->shape, keys, index->packed, arena);
    u64 slot_count = 2;
    while (slot_count < 2 * (u64)index->rows)
        slot_count *= 2;
    make_slots(arena, index, slot_count);
    const u64 *hashes = hashes_of(scratch, index, index->packed);
    for (u32 row = 0; row < index->rows; row++)
        occupy(index, slot_of(index, index->packed, hashes, row), row);
}

KeyIndex *key_index_create(Arena *arena, Block keys, bool has_range, bool takes_last)
{
    Arena *scratch = arena_child(arena);
    keys.count -= has_range ? 2 : 0;
    KeyIndex *index = ARENA_NEW(arena, KeyIndex, keys.rows, keys.count, takes_last);
    if (has_range) {
        const i64 *lows = ordered_numbers(scratch, keys.columns[keys.count], INT64_MIN);
        const i64 *highs = ordered_numbers(scratch, keys.columns[keys.count + 1], INT64_MAX);
        index->ranges = ARENA_ARRAY(arena, Range, keys.rows + 1);
        for (u32 row = 0; row < keys.rows; row++)
            index->ranges[row] = (Range){ lows[row], highs[row], highs[row] };
    }
    index->is_direct = try_array(arena, scratch, index, keys.columns[0]);
    if (!index->is_direct)
        make_table(arena, scratch, index, &keys);
    arena_destroy(scratch);
    return index;
}

/* The first row from `from` to `end` whose `low` is above the point, or with `by_reach` whose `reach` is not below. */
static u32 search_ranges(const Range *ranges, u32 from, u32 end, i64 point, bool by_reach)
{
    while (from < end) {
        u32 middle = from + (end - from) / 2;
        if (by_reach ? ranges[middle].reach >= point : ranges[middle].low > point)
            end = middle;
        else
            from = middle + 1;
    }
    return from;
}

static u32 row_with_point(const KeyIndex *index, u32 first, i64 point)
{
    const Range *ranges = index->ranges;
    u32 end = search_ranges(ranges, first, ranges[first].run_end, point, false);
    u32 row = search_ranges(ranges, first, end, point, true);
    if (row == end)
        return index->rows;
    while (index->takes_last && ranges[end - 1].high < point)
        end--;
    return index->takes_last ? end - 1 : row;
}

u32 *key_index_find(const KeyIndex *index, Arena *arena, Block probes)
{
    u32 *found = ARENA_ARRAY(arena, u32, probes.rows);
    probes.count = index->key_count;
    if (index->is_direct) {
        const i64 *values = vector_integers(arena, probes.columns[0]);
        for (u32 row = 0; row < probes.rows; row++) {
            u64 slot = (u64)values[row] - index->smallest;
            found[row] = slot < index->slot_count ? index->slots[slot] : index->rows;
        }
    } else {
        KeyRows keys = keys_of(arena, &index->shape, &probes);
        const u64 *hashes = hashes_of(arena, index, keys);
        for (u32 row = 0; row < probes.rows; row++)
            found[row] = *slot_of(index, keys, hashes, row);
    }
    if (!index->ranges)
        return found;
    const i64 *points = ordered_numbers(arena, probes.columns[probes.count], 0);
    for (u32 row = 0; row < probes.rows; row++)
        if (found[row] != index->rows)
            found[row] = row_with_point(index, found[row], points[row]);
    return found;
}

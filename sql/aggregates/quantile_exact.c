/* Quantiles that keep every value, and select by rank. */
#include <math.h>

#include "runtime/column/builder.h"
#include "runtime/column/sort.h"
#include "runtime/column/sort_words.h"
#include "sql/aggregates/quantile.h"

#define BUCKET_BITS 11
#define FEW_KEYS 512
#define FEW_LEVELS 4
#define MANY_VALUES 16384

enum { NEAREST, LOW, HIGH, INCLUSIVE, EXCLUSIVE };

/* Values that are set aside, so that they need not be copied as more come. */
typedef struct Stock {
    struct Stock *next;
    ValueList values;
} Stock;

typedef struct {
    ValueList newest;
    Stock *older;
} Values;

/* One state's values, as order keys. */
typedef struct {
    Arena *arena;
    u64 *keys;
    u32 count;
    bool is_sorted;
} Ranked;

static void set_aside(const AggregateWork *work, Values *state, ValueList values)
{
    state->older = ARENA_NEW(work->context->shared, Stock, state->older, values);
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const Vector *values = vector_flatten(work->arena, arguments[0]);
    Values *lone = states.stride ? NULL : (Values *)states.base;
    if (lone && lone->newest.count >= MANY_VALUES && lone->newest.capacity - lone->newest.count < rows) {
        set_aside(work, lone, lone->newest);
        lone->newest = (ValueList){ 0 };
    }
    value_lists_add(work, states, values->data, values->type->width, mask_of_numbers(work->arena, values), rows);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        Values *target = state_at(into, i);
        Values *source = state_at(from, i);
        for (const Stock *stock = source->older; stock; stock = stock->next)
            set_aside(work, target, stock->values);
        if (source->newest.count >= MANY_VALUES)
            set_aside(work, target, source->newest);
        else
            value_list_merge(ops, work, (States){ (u8 *)target }, (States){ (u8 *)source }, 1);
    }
}

static u32 count_of(const Values *state)
{
    u64 count = state->newest.count;
    for (const Stock *stock = state->older; stock; stock = stock->next)
        count += stock->values.count;
    return elements_checked(count);
}

static ValueList as_one_list(Arena *arena, const Values *state, u32 width)
{
    if (!state->older)
        return state->newest;
    ValueList all = { arena_array(arena, count_of(state), width) };
    for (const Stock *stock = &(Stock){ state->older, state->newest }; stock; stock = stock->next) {
        if (stock->values.count)
            memcpy(all.items + (size_t)all.count * width, stock->values.items, (size_t)stock->values.count * width);
        all.count += stock->values.count;
    }
    return all;
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    ValueList all = as_one_list(work->arena, state, ((const ListOps *)ops)->width);
    value_list_save(ops, work, &all, out);
}

KERNEL Pair key_range(const u64 *keys, size_t count)
{
    Pair range = { UINT64_MAX, 0 };
    for (size_t i = 0; i < count; i++)
        range = (Pair){ MIN(range.first, keys[i]), MAX(range.second, keys[i]) };
    return range;
}

/* Counts the keys into buckets and goes on with the one that holds the rank: linear, whatever the input. */
static u64 key_at_rank(const Ranked *ranked, u32 rank)
{
    if (ranked->is_sorted)
        return ranked->keys[rank];
    const u64 *keys = ranked->keys;
    u64 *fewer = NULL;
    for (u32 count = ranked->count;; keys = fewer) {
        Pair range = key_range(keys, count);
        u32 shift = MAX(bit_width(range.second - range.first), BUCKET_BITS) - BUCKET_BITS;
        u32 sizes[1 << BUCKET_BITS] = { 0 };
        for (u32 i = 0; i < count; i++)
            sizes[(keys[i] - range.first) >> shift]++;
        u32 bucket = 0;
        for (; rank >= sizes[bucket]; bucket++)
            rank -= sizes[bucket];
        if (shift == 0)
            return range.first + bucket;
        fewer = fewer ? fewer : ARENA_ARRAY(ranked->arena, u64, (size_t)sizes[bucket] + 1);
        u32 kept = 0;
        for (u32 i = 0; i < count; i++) {
            u64 key = keys[i];
            fewer[kept] = key;
            kept += (key - range.first) >> shift == bucket;
        }
        count = kept;
    }
}

static u32 rank_of(int method, f64 level, u32 count)
{
    if (method == LOW && level == 0.5)
        return (count - 1) / 2;
    return MIN((u32)(level * count), count - 1);
}

static f64 interpolate(const QuantileOps *self, const Ranked *ranked, f64 level)
{
    f64 place = self->method == EXCLUSIVE ? level * (ranked->count + 1.0) : level * (ranked->count - 1) + 1;
    u64 above = (u64)place;
    f64 low = order_key_units(key_at_rank(ranked, MIN(MAX(above, 1), ranked->count) - 1), self->argument->layout);
    if (above == 0 || above >= ranked->count)
        return low;
    return low + (place - (f64)above) * (order_key_units(key_at_rank(ranked, above), self->argument->layout) - low);
}

static Ranked ranked_values(Arena *arena, const QuantileOps *self, const Values *state)
{
    u32 count = count_of(state);
    Ranked ranked = { arena, ARENA_ARRAY(arena, u64, count), 0, count <= FEW_KEYS || self->level_count > FEW_LEVELS };
    for (const Stock *stock = &(Stock){ state->older, state->newest }; stock; stock = stock->next) {
        order_keys(ranked.keys + ranked.count, stock->values.items, stock->values.count, self->argument->layout);
        ranked.count += stock->values.count;
    }
    if (ranked.is_sorted && count > 1)
        sort_words(ranked.keys, ARENA_ARRAY(arena, u64, count), count, 0, count);
    return ranked;
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const QuantileOps *self = (const QuantileOps *)ops;
    Layout layout = self->argument->layout;
    Arena *scratch = arena_child(work->arena);
    u32 total = elements_checked((u64)count * self->level_count);
    u64 *words = ARENA_ARRAY(work->arena, u64, total);
    f64 nothing = quantile_of_nothing(self, self->method < INCLUSIVE);
    u64 empty = words_of(work->arena, vector_of_units(work->arena, self->value, &nothing, 1))[0];
    for (u32 i = 0, at = 0; i < count; i++, arena_reset(scratch)) {
        Ranked ranked = ranked_values(scratch, self, state_at(states, i));
        for (const f64 *level = self->levels; level < self->levels + self->level_count; level++, at++) {
            if (ranked.count == 0)
                words[at] = empty;
            else if (self->method >= INCLUSIVE)
                words[at] = load_u64(&(f64){ interpolate(self, &ranked, *level) });
            else
                words[at] = order_key_word(key_at_rank(&ranked, rank_of(self->method, *level, ranked.count)), layout);
        }
    }
    return quantile_result(self, work->arena, vector_of_words(work->arena, self->value, words, total), count);
}

static const Vector *finish_wide(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const QuantileOps *self = (const QuantileOps *)ops;
    Builder picked = builder_start(work->arena, self->value, count);
    for (u32 i = 0; i < count; i++) {
        ValueList all = as_one_list(work->arena, state_at(states, i), self->list.width);
        const Vector *values = list_items_load(&self->list, work->arena, self->argument, all.items, all.count);
        const u32 *order = sort_rows(work->arena, &(Block){ all.count, 1, &values }, &(SortKey){ 0 }, 1, all.count);
        for (u32 at = 0; at < self->level_count; at++) {
            if (all.count)
                builder_add_row(&picked, values, order[rank_of(self->method, self->levels[at], all.count)]);
            else
                builder_add_default(&picked);
        }
    }
    return quantile_result(self, work->arena, builder_finish(&picked), count);
}

static const AggregateOps *bind_exact(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    bool interpolates = signature->function->variant % SEVERAL_LEVELS >= INCLUSIVE;
    if (interpolates)
        signature_expect(context, signature, 0, type->layout < NATIVE_LAYOUTS && !type->scale,
                         "a number of at most 64 bits");
    QuantileOps *self = quantile_ops(context, signature, interpolates ? type_of(TYPE_FLOAT64) : type, 0);
    for (u32 i = 0; self->method == EXCLUSIVE && i < self->level_count; i++) {
        if (self->levels[i] == 0 || self->levels[i] == 1)
            fail(BAD_ARGUMENTS, "%s cannot take the levels 0 and 1", signature->function->info.name);
    }
    self->list.ops.size = sizeof(Values);
    self->list.ops.add = add;
    self->list.ops.merge = merge;
    self->list.ops.save = save;
    self->list.ops.finish = type->layout < NATIVE_LAYOUTS ? finish : finish_wide;
    return &self->list.ops;
}

const Aggregate exact_quantile_aggregates[] = {
    QUANTILES("Exact", 1, bind_exact, NEAREST, "The value at a level of the sorted values.", "(0.3)(number)", "1"),
    QUANTILES("ExactLow", 1, bind_exact, LOW, "As quantileExact, with the lower of two medians.", "(0.5)(number)", "2"),
    QUANTILES("ExactHigh", 1, bind_exact, HIGH, "As quantileExact, with the higher of two medians.", "(0.5)(number)",
              "2"),
    QUANTILES("ExactInclusive", 1, bind_exact, INCLUSIVE, "Interpolates as PERCENTILE.INC does in a spreadsheet.",
              "(0.125)(number)", "0.5"),
    QUANTILES("ExactExclusive", 1, bind_exact, EXCLUSIVE, "Interpolates as PERCENTILE.EXC does in a spreadsheet.",
              "(0.25)(number)", "0.5"),
    { { 0 } },
};

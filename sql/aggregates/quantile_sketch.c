/* Quantiles in bounded memory: from a sample of the values, or from a t-digest. */
#include <math.h>

#include "runtime/column/sort_words.h"
#include "sql/aggregates/quantile.h"
#include "sql/aggregates/sample.h"

#define SAMPLE_SIZE 8192
#define MOST_UNMERGED 2048
#define DIGEST_ERROR 0.01F

enum { RANDOM, HASHED, DIGEST };

static void add_random(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    const f64 *units = units_of(work->arena, arguments[0]);
    for (u32 row = 0; row < rows; row++) {
        if (!isnan(units[row]))
            sample_add(state_at(states, row), work, &units[row], sizeof(f64), SAMPLE_SIZE);
    }
}

/* Keeps the values whose hash ends in `skipped_bits` zeros. An item is a value and its hash. */
typedef struct {
    ValueList list;
    u64 skipped_bits;
} Hashed;

INLINE bool is_kept(const Hashed *sample, Pair item)
{
    return (item.second & (((u64)1 << sample->skipped_bits) - 1)) == 0;
}

static void thin_out(Hashed *sample, u64 skipped_bits)
{
    if (skipped_bits > 32)
        fail(MEMORY_LIMIT_EXCEEDED, "quantileDeterministic needs a second argument with more distinct values");
    sample->skipped_bits = skipped_bits;
    Pair *items = (Pair *)sample->list.items;
    u32 kept = 0;
    for (u32 i = 0; i < sample->list.count; i++) {
        items[kept] = items[i];
        kept += is_kept(sample, items[i]);
    }
    sample->list.count = kept;
}

INLINE void hashed_add(Hashed *sample, const AggregateWork *work, Pair item)
{
    if (is_kept(sample, item))
        value_list_add(&sample->list, work, &item, 1, sizeof item);
    while (sample->list.count > SAMPLE_SIZE)
        thin_out(sample, sample->skipped_bits + 1);
}

static void add_hashed(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    const f64 *units = units_of(work->arena, arguments[0]);
    const u64 *words = words_of(work->arena, arguments[1]);
    for (u32 row = 0; row < rows; row++) {
        if (!isnan(units[row]))
            hashed_add(state_at(states, row), work, (Pair){ load_u64(&units[row]), (u32)sketch_hash64(words[row]) });
    }
}

typedef struct {
    f32 mean;
    f32 weight;
} Centroid;

typedef struct {
    ValueList list;
    u64 unmerged;
} Digest;

/* Returns the total weight. */
static f64 sort_centroids(Arena *arena, Centroid *centroids, u32 count)
{
    Arena *scratch = arena_child(arena);
    const Centroid *before = arena_copy(scratch, centroids, count * sizeof *centroids);
    u64 *words = ARENA_ARRAY(scratch, u64, 2 * (size_t)count);
    f64 total = 0;
    for (u32 i = 0; i < count; i++) {
        u32 bits = load_u32(&before[i].mean);
        words[i] = (u64)(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | i;
        total += before[i].weight;
    }
    sort_words(words, words + count, count, 32, count);
    for (u32 i = 0; i < count; i++)
        centroids[i] = before[(u32)words[i]];
    arena_destroy(scratch);
    return total;
}

/* Joins neighbours while they stay light enough for their place: the nearer to an end, the lighter. */
static void compress(Arena *arena, Digest *digest)
{
    Centroid *centroids = (Centroid *)digest->list.items;
    f64 total = sort_centroids(arena, centroids, digest->list.count);
    Centroid *left = centroids;
    f64 passed = 0;
    f64 mean = left->mean;
    f64 weight = left->weight;
    for (const Centroid *right = left + 1; right < centroids + digest->list.count; right++) {
        f64 low = (passed + weight / 2) / total;
        f64 high = (passed + weight + right->weight / 2.0) / total;
        f64 most = total * DIGEST_ERROR * 4 * MIN(low * (1 - low), high * (1 - high));
        if (weight + right->weight <= most && (mean == right->mean || (isfinite(mean) && isfinite(right->mean)))) {
            weight += right->weight;
            mean += mean == right->mean ? 0 : right->weight * (right->mean - mean) / weight;
            *left = (Centroid){ (f32)mean, (f32)weight };
        } else {
            passed += left->weight;
            *++left = *right;
            mean = left->mean;
            weight = left->weight;
        }
    }
    digest->list.count = left + 1 - centroids;
    digest->unmerged = 0;
}

INLINE void digest_add(Digest *digest, const AggregateWork *work, Centroid centroid)
{
    if (isnan(centroid.mean) || !(centroid.weight > 0))
        return;
    value_list_add(&digest->list, work, &centroid, 1, sizeof centroid);
    if (++digest->unmerged > MOST_UNMERGED)
        compress(work->arena, digest);
}

static void add_digest(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    const f64 *units = units_of(work->arena, arguments[0]);
    const f64 *weights = ((const QuantileOps *)ops)->is_weighted ? units_of(work->arena, arguments[1]) : NULL;
    for (u32 row = 0; row < rows; row++)
        digest_add(state_at(states, row), work, (Centroid){ (f32)units[row], weights ? (f32)weights[row] : 1 });
}

static f64 digest_at(const Centroid *centroids, u32 count, f64 level)
{
    f64 total = 0;
    for (u32 i = 0; i < count; i++)
        total += centroids[i].weight;
    f64 place = level * total;
    f64 passed = 0;
    f64 previous_middle = 0;
    Centroid previous = centroids[0];
    for (const Centroid *next = centroids; next < centroids + count; previous = *next++) {
        f64 middle = passed + next->weight / 2.0;
        if (middle >= place) {
            f64 left = previous_middle + (previous.weight == 1 ? 0.5 : 0);
            f64 right = middle - (next->weight == 1 ? 0.5 : 0);
            if (place <= left || place >= right)
                return place <= left ? previous.mean : next->mean;
            f64 share = ((f32)place - (f32)left) / ((f32)right - (f32)left);
            return (1 - share) * previous.mean + share * next->mean;
        }
        passed += next->weight;
        previous_middle = middle;
    }
    return previous.mean;
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    int method = ((const QuantileOps *)ops)->method;
    for (u32 i = 0; i < count; i++) {
        void *target = state_at(into, i);
        const ValueList *source = state_at(from, i);
        if (method == RANDOM)
            sample_merge((const ListOps *)ops, work, target, *(const Sample *)source, SAMPLE_SIZE);
        if (method == HASHED && ((const Hashed *)source)->skipped_bits > ((Hashed *)target)->skipped_bits)
            thin_out(target, ((const Hashed *)source)->skipped_bits);
        for (u32 at = 0; method == HASHED && at < source->count; at++)
            hashed_add(target, work, ((const Pair *)source->items)[at]);
        for (u32 at = 0; method == DIGEST && at < source->count; at++)
            digest_add(target, work, ((const Centroid *)source->items)[at]);
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    int method = ((const QuantileOps *)ops)->method;
    if (method == RANDOM)
        sample_save(ops, work, state, out);
    else
        value_list_save(ops, work, state, out);
    if (method == HASHED)
        buffer_add_varint(out, ((const Hashed *)state)->skipped_bits);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    int method = ((const QuantileOps *)ops)->method;
    void *loaded = arena_zeroed(work->arena, 1, ops->size);
    if (method == RANDOM)
        *(Sample *)loaded = sample_read(ops, work, stored, SAMPLE_SIZE);
    else
        value_list_borrow(ops, work, loaded, stored);
    if (method == HASHED)
        ((Hashed *)loaded)->skipped_bits = cursor_varint(stored);
    merge(ops, work, (States){ state }, (States){ loaded }, 1);
}

static void sample_levels(const QuantileOps *self, const ValueList *list, u64 *scratch, f64 *out)
{
    u64 *keys = scratch + SAMPLE_SIZE;
    for (size_t i = 0; i < list->count; i++)
        scratch[i] = load_u64(list->items + i * self->list.width);
    order_keys(keys, scratch, list->count, LAYOUT_F64);
    sort_words(keys, scratch, list->count, 0, list->count);
    for (u32 i = 0; i < self->level_count; i++) {
        f64 place = self->levels[i] * (list->count - 1);
        u32 below = (u32)place;
        out[i] = order_key_units(keys[below], LAYOUT_F64);
        if (below + 1 < list->count)
            out[i] = out[i] * (below + 1 - place) + order_key_units(keys[below + 1], LAYOUT_F64) * (place - below);
    }
}

static void digest_levels(const QuantileOps *self, Arena *arena, Digest digest, f64 *out)
{
    digest.list.items = arena_copy(arena, digest.list.items, digest.list.count * sizeof(Centroid));
    if (digest.unmerged)
        compress(arena, &digest);
    for (u32 i = 0; i < self->level_count; i++)
        out[i] = digest_at((const Centroid *)digest.list.items, digest.list.count, self->levels[i]);
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const QuantileOps *self = (const QuantileOps *)ops;
    u32 size = elements_checked((u64)count * self->level_count);
    f64 *units = ARENA_ARRAY(work->arena, f64, size);
    for (u32 at = 0; at < size; at++)
        units[at] = NAN;
    u64 scratch[2 * SAMPLE_SIZE];
    for (size_t i = 0; i < count; i++) {
        const ValueList *list = state_at(states, i);
        if (list->count && self->method == DIGEST)
            digest_levels(self, work->arena, *(const Digest *)list, units + i * self->level_count);
        else if (list->count)
            sample_levels(self, list, scratch, units + i * self->level_count);
    }
    return quantile_result(self, work->arena, vector_of_units(work->arena, self->value, units, size), count);
}

static const AggregateOps *bind_sketch(Context *context, const Signature *signature)
{
    int method = signature->function->variant % SEVERAL_LEVELS;
    const Type *value = quantile_type(signature->types[0], method == DIGEST ? TYPE_FLOAT32 : TYPE_FLOAT64);
    QuantileOps *self = quantile_ops(context, signature, value, 0);
    self->list.width = method == HASHED ? sizeof(Pair) : sizeof(u64);
    self->list.ops = (AggregateOps){ sizeof(Sample), add_random, merge, finish, self->list.ops.result, save, absorb };
    if (method != RANDOM)
        self->list.ops.add = method == HASHED ? add_hashed : add_digest;
    return &self->list.ops;
}

const Aggregate sketched_quantile_aggregates[] = {
    QUANTILES("", 1, bind_sketch, RANDOM, "Interpolates a quantile in a random sample of 8,192 values.",
              "(0.125)(number)", "0.5"),
    QUANTILES("Deterministic", 2, bind_sketch, HASHED,
              "As quantile, but a hash of the second argument chooses the sample.", "(0.125)(number, number)", "0.5"),
    QUANTILES("TDigest", 1, bind_sketch, DIGEST, "A quantile from a t-digest, which is most accurate near the ends.",
              "(0.5)(number)", "2"),
    QUANTILES("TDigestWeighted", 2, bind_sketch, DIGEST, "As quantileTDigest, with weights.", "(0.5)(number, 2)", "2"),
    { { 0 } },
};

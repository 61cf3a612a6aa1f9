/* Quantiles that keep a weight for each distinct value, some after rounding it. */
#include <math.h>

#include "sql/aggregates/quantile.h"
#include "sql/aggregates/tally.h"
#include "sql/exec/mask.h"

/* ClickHouse's quantileTiming is exact for few values, and for more it rounds all but short times to steps. */
#define FEW_TIMINGS 5672
#define FEW_WEIGHTED_TIMINGS 31
#define SHORT_TIMING 1024
#define TIMING_STEP 16
#define LONGEST_TIMING 30000

/* The first three tally the argument's own order keys, and the others those of a rounded Float64. */
enum { WEIGHTED, INTERPOLATED, CENTRED, TIMING, BFLOAT16, RELATIVE };

KERNEL void round_timings(f64 *restrict out, const f64 *in, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = (in[i] < 0) | (in[i] > 0x1p63) ? NAN : floor(in[i] > LONGEST_TIMING ? LONGEST_TIMING : fabs(in[i]));
}

/* Above the number of any bucket, so that a bucket's sign can be that of its values. */
#define BUCKET_BIAS 0x1p40

static f64 bucket_width(const QuantileOps *self)
{
    return log((1 + self->accuracy) / (1 - self->accuracy));
}

/* Buckets are in the order of their values. */
static f64 bucket_of(f64 value, f64 width)
{
    return value == 0 ? value : copysign(floor(log(fabs(value)) / width) + BUCKET_BIAS, value);
}

static f64 bucket_value(const QuantileOps *self, f64 bucket)
{
    return copysign(exp((fabs(bucket) - BUCKET_BIAS) * bucket_width(self)) * (1 + self->accuracy), bucket);
}

static f64 cut_to_bfloat16(f64 value)
{
    f32 narrow = (f32)value;
    memcpy(&narrow, &(u32){ load_u32(&narrow) & 0xffff0000 }, sizeof narrow);
    return narrow;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const QuantileOps *self = (const QuantileOps *)ops;
    const Vector *values = arguments[0];
    if (self->method >= TIMING) {
        const f64 *units = units_of(work->arena, values);
        Vector *coarse = vector_new(work->arena, type_of(TYPE_FLOAT64), rows);
        if (self->method == TIMING)
            round_timings(coarse->data, units, rows);
        f64 width = bucket_width(self);
        for (u32 row = 0; self->method != TIMING && row < rows; row++)
            ((f64 *)coarse->data)[row] =
                self->method == RELATIVE ? bucket_of(units[row], width) : cut_to_bfloat16(units[row]);
        values = coarse;
    }
    Selection numbers = mask_select(work->arena, mask_of_numbers(work->arena, values), rows);
    const u64 *keys = order_keys_of(work->arena, values);
    const u64 *weights = self->is_weighted ? words_of(work->arena, arguments[1]) : NULL;
    for (u32 i = 0; i < numbers.count; i++) {
        u32 row = numbers.rows ? numbers.rows[i] : i;
        tally_add(state_at(states, row), work, keys[row], weights ? weights[row] : 1);
    }
}

/* The key of the value that has this place among all the weight, counting from 1. */
static u64 key_at(const Pair *sorted, u32 count, f64 place)
{
    u32 at = 0;
    for (f64 passed = (f64)sorted[0].second; passed < place && at + 1 < count;)
        passed += (f64)sorted[++at].second;
    return sorted[at].first;
}

static f64 timing_at(const QuantileOps *self, const Pair *sorted, u32 count, f64 total, f64 level)
{
    bool is_exact = total <= (self->is_weighted ? FEW_WEIGHTED_TIMINGS : FEW_TIMINGS);
    f64 time = order_key_units(key_at(sorted, count, is_exact ? floor(level * total) + 1 : level * total), LAYOUT_F64);
    if (is_exact || !(time >= SHORT_TIMING && time < LONGEST_TIMING))
        return time;
    u32 step = ((u32)time - SHORT_TIMING) / TIMING_STEP;
    u32 shown = SHORT_TIMING + step * TIMING_STEP + sketch_hash32(step) % TIMING_STEP - TIMING_STEP / 2;
    return shown;
}

/* Each value stands at the middle of its weight, with a straight line to the next. An integer result is cut down, so
 * the steps are in the order that rounds as ClickHouse does. */
static f64 centred_at(const Pair *sorted, u32 count, Layout layout, f64 total, f64 level)
{
    f64 middle = (f64)sorted[0].second / 2;
    for (u32 at = 0; at + 1 < count; at++) {
        f64 gap = ((f64)sorted[at].second + (f64)sorted[at + 1].second) / 2;
        f64 low = order_key_units(sorted[at].first, layout);
        f64 from = middle / total;
        f64 to = (middle + gap) / total;
        if (level <= from)
            return low;
        if (level < to)
            return low + (order_key_units(sorted[at + 1].first, layout) - low) * ((level - from) / (to - from));
        middle += gap;
    }
    return order_key_units(sorted[count - 1].first, layout);
}

static f64 units_at(const QuantileOps *self, const Pair *sorted, u32 count, f64 total, f64 level)
{
    if (self->method == TIMING)
        return timing_at(self, sorted, count, total, level);
    if (self->method == CENTRED)
        return centred_at(sorted, count, self->argument->layout, total, level);
    if (self->method == BFLOAT16)
        return order_key_units(key_at(sorted, count, level * total), LAYOUT_F64);
    f64 place = level * (total - 1) + 1;
    if (self->method == RELATIVE)
        return bucket_value(self, order_key_units(key_at(sorted, count, floor(place)), LAYOUT_F64));
    f64 low = order_key_units(key_at(sorted, count, floor(place)), self->argument->layout);
    f64 high = order_key_units(key_at(sorted, count, ceil(place)), self->argument->layout);
    return low == high ? low : (ceil(place) - place) * low + (place - floor(place)) * high;
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const QuantileOps *self = (const QuantileOps *)ops;
    bool picks = self->method == WEIGHTED;
    u32 size = elements_checked((u64)count * self->level_count);
    f64 *units = ARENA_ARRAY(work->arena, f64, size);
    for (u32 at = 0; at < size; at++)
        units[at] = quantile_of_nothing(self, picks || self->method == CENTRED);
    Vector *values = picks ? vector_of_units(work->arena, self->value, units, size) : NULL;
    for (u32 i = 0; i < count; i++) {
        const Tally *tally = state_at(states, i);
        const Pair *sorted = tally_sorted(work->arena, tally);
        f64 total = 0;
        for (u32 at = 0; at < tally->count; at++)
            total += (f64)sorted[at].second;
        for (size_t level = 0, at = (size_t)i * self->level_count; tally->count && level < self->level_count;
             level++, at++) {
            if (!values) {
                units[at] = units_at(self, sorted, tally->count, total, self->levels[level]);
                continue;
            }
            u64 word = order_key_word(key_at(sorted, tally->count, self->levels[level] * total), self->value->layout);
            memcpy((u8 *)values->data + at * self->value->width, &word, self->value->width);
        }
    }
    return quantile_result(self, work->arena, values ? values : vector_of_units(work->arena, self->value, units, size),
                           count);
}

static const AggregateOps *bind_tallied(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    const char *name = signature->function->info.name;
    int method = signature->function->variant % SEVERAL_LEVELS;
    const Type *value = method == WEIGHTED || method == CENTRED ? type
                        : method == TIMING                      ? type_of(TYPE_FLOAT32)
                                                                : quantile_type(type, TYPE_FLOAT64);
    QuantileOps *self = quantile_ops(context, signature, value, method == RELATIVE);
    if (method < TIMING && type->layout >= NATIVE_LAYOUTS)
        fail(NOT_IMPLEMENTED, "%s of %s is not supported", name, type_name(context->arena, type));
    if (method >= TIMING)
        signature_expect(context, signature, 0, type->id != TYPE_DECIMAL, "an integer or a float");
    self->accuracy = parameter_real(signature, 0, 0);
    if (method == RELATIVE && !(self->accuracy >= 1e-6 && self->accuracy < 1))
        fail(BAD_ARGUMENTS, "%s cannot have an accuracy of %g", name, self->accuracy);
    self->list.ops =
        (AggregateOps){ sizeof(Tally), add, tally_merge, finish, self->list.ops.result, tally_save, tally_absorb };
    return &self->list.ops;
}

const Aggregate tallied_quantile_aggregates[] = {
    QUANTILES("ExactWeighted", 2, bind_tallied, WEIGHTED,
              "The value at a level, where each counts as often as its weight.", "(0.5)(number, number)", "3"),
    QUANTILES("ExactWeightedInterpolated", 2, bind_tallied, INTERPOLATED,
              "As quantileExactWeighted, but between two values it interpolates.", "(0.25)(number, number)", "2.25"),
    QUANTILES("InterpolatedWeighted", 2, bind_tallied, CENTRED,
              "Interpolates between values, each placed at the middle of its weight.", "(0.5)(number * 10, 1)", "20"),
    QUANTILES("Timing", 1, bind_tallied, TIMING,
              "For times up to 30,000 ms. With many rows, those over 1,024 are rounded to steps of 16.",
              "(0.5)(number)", "2"),
    QUANTILES("TimingWeighted", 2, bind_tallied, TIMING, "As quantileTiming, with weights.", "(0.5)(number, number)",
              "3"),
    QUANTILES("BFloat16", 1, bind_tallied, BFLOAT16, "A quantile of the values cut to eight significant bits.",
              "(0.5)(number)", "2"),
    QUANTILES("BFloat16Weighted", 2, bind_tallied, BFLOAT16, "As quantileBFloat16, with weights.",
              "(0.5)(number, number)", "3"),
    QUANTILES("DD", 1, bind_tallied, RELATIVE, "A quantile within the relative error given before the level.",
              "(0.01, 0.25)(number)", "1.01"),
    { { 0 } },
};

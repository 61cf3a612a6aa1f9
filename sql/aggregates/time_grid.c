/* Samples of a time series, read at evenly spaced times. Each time sees the samples in the window that ends there. */
#include <math.h>

#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_list.h"
#include "sql/functions/cast.h"
#include "sql/functions/number.h"

#define MOST_GRID_TIMES (1 << 24)

enum { LAST_VALUE, LAST_CHANGE, LAST_RATE };

/* A sample is two order keys: its time, in the type's ticks, and its value. */
typedef struct {
    ListOps list;
    int variant;
    Layout time_layout;
    Layout value_layout;
    f64 ticks_per_second;
    i64 start;
    i64 step;
    i64 window;
    u32 count;
} GridOps;

static i128 time_of(const GridOps *self, Pair sample)
{
    return (i64)order_key_word(sample.first, self->time_layout);
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    Arena *arena = work->arena;
    const Pair *samples = pairs_of(arena, order_keys_of(arena, arguments[0]), order_keys_of(arena, arguments[1]), rows);
    const GridOps *self = (const GridOps *)ops;
    i128 end = self->start + (i128)(self->count - 1) * self->step;
    u8 *in_a_window = ARENA_ARRAY(arena, u8, rows);
    for (u32 row = 0; row < rows; row++) {
        i128 time = time_of(self, samples[row]);
        in_a_window[row] = time + self->window > self->start && time <= end;
    }
    value_lists_add(work, states, samples, sizeof(Pair), in_a_window, rows);
}

/* In order of time. Of samples with one time, the greatest stays. */
static Pair *distinct_samples(Arena *arena, const ValueList *list, u32 *count)
{
    Pair *samples = arena_copy(arena, list->items, list->count * sizeof(Pair));
    pairs_sort(arena, samples, list->count);
    *count = 0;
    for (u32 i = 0; i < list->count; i++)
        if (i + 1 == list->count || samples[i + 1].first != samples[i].first)
            samples[(*count)++] = samples[i];
    return samples;
}

/* `first` is the last sample, or for a change the one before it. A counter that falls has started again from 0. */
static f64 value_from(const GridOps *self, const Pair *first)
{
    f64 before = order_key_units(first->second, self->value_layout);
    if (self->variant == LAST_VALUE)
        return before;
    f64 after = order_key_units(first[1].second, self->value_layout);
    if (self->variant == LAST_CHANGE)
        return after - before;
    f64 ticks = (f64)(time_of(self, first[1]) - time_of(self, *first));
    return (after < before ? after : after - before) * self->ticks_per_second / ticks;
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const GridOps *self = (const GridOps *)ops;
    u32 total = elements_checked((u64)count * self->count), needed = self->variant == LAST_VALUE ? 1 : 2;
    f64 *values = ARENA_ARRAY(work->arena, f64, total);
    u8 *nulls = ARENA_ARRAY(work->arena, u8, total);
    for (u32 group = 0, at = 0; group < count; group++) {
        u32 sample_count;
        const Pair *samples = distinct_samples(work->arena, state_at(states, group), &sample_count);
        for (u32 i = 0, seen = 0; i < self->count; i++, at++) {
            i128 now = self->start + (i128)i * self->step;
            while (seen < sample_count && time_of(self, samples[seen]) <= now)
                seen++;
            nulls[at] = seen < needed || time_of(self, samples[seen - needed]) + self->window <= now;
            values[at] = nulls[at] ? 0 : value_from(self, &samples[seen - needed]);
        }
    }
    Vector *elements = vector_of_units(work->arena, ops->result->children[0], values, total);
    elements->nulls = nulls;
    return vector_of_rows(work->arena, ops->result, count, self->count, elements);
}

static i64 parameter_ticks(Context *context, const Signature *signature, u32 index)
{
    const Type *ticks = type_datetime64(context->shared, signature->types[0]->scale, NULL);
    return vector_integer(expr_cast(context, signature->parameters.items[index], ticks, CAST_SQL)->value, 0);
}

static const AggregateOps *bind_grid(Context *context, const Signature *signature)
{
    const Type *time = signature->types[0], *value = signature->types[1];
    signature_need_parameters(signature, 4);
    signature_expect(context, signature, 0, type_is_datetime(time) || time->id == TYPE_UINT32, "a time or a UInt32");
    signature_expect(context, signature, 1, type_is_float(value), "a float");
    GridOps *self = ARENA_NEW(context->shared, GridOps, list_ops(sizeof(Pair)), signature->function->variant,
                              time->layout, value->layout, (f64)powers_of_ten[time->scale]);
    self->start = parameter_ticks(context, signature, 0);
    i128 span = (i128)parameter_ticks(context, signature, 1) - self->start;
    self->step = parameter_ticks(context, signature, 2);
    self->window = parameter_ticks(context, signature, 3);
    if (span < 0 || self->window < 0 || (span && (self->step <= 0 || span / self->step >= MOST_GRID_TIMES)))
        fail(BAD_ARGUMENTS, "%s needs an end after its start, a window, and a step that makes at most %d times",
             signature->function->info.name, MOST_GRID_TIMES);
    self->count = span ? span / self->step + 1 : 1;
    self->list.ops.add = add;
    self->list.ops.finish = finish;
    self->list.ops.result = type_array(context->shared, type_nullable(context->shared, value));
    return &self->list.ops;
}

#define SAMPLES "(10, 30, 10, 15)(toUInt32(number * 10), number * 5.) FROM numbers(3)"

const Aggregate time_grid_aggregates[] = {
    { ABOUT("timeSeriesResampleToGridWithStaleness",
            "For (start, end, step, window), the last value in the window that ends at each step.",
            "timeSeriesResampleToGridWithStaleness" SAMPLES, "[5,10,10]", .aliases = "timeSeriesLastToGrid"),
      2, 2, bind_grid, LAST_VALUE, 4 },
    { ABOUT("timeSeriesInstantDeltaToGrid", "The same with the change between the window's last two values.",
            "timeSeriesInstantDeltaToGrid" SAMPLES, "[5,5,NULL]"),
      2, 2, bind_grid, LAST_CHANGE, 4 },
    { ABOUT("timeSeriesInstantRateToGrid", "The same with a counter's rise per second between those two.",
            "timeSeriesInstantRateToGrid" SAMPLES, "[0.5,0.5,NULL]"),
      2, 2, bind_grid, LAST_RATE, 4 },
    { { 0 } },
};

/* sparkbar: a bar chart as text. */
#include <math.h>

#include "runtime/column/builder.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_map.h"
#include "sql/functions/number.h"

#define MOST_BARS 1024
#define TALLEST 8

/* All zeros is the state of no rows. */
typedef struct {
    ValueMap heights; /* from each place, as a word, to the sum of its positive heights */
    u64 least_flipped;
    u64 greatest;
} Chart;

typedef struct {
    AggregateOps ops;
    u32 bars;
    bool has_range;
    u64 first;
    u64 last;
    bool is_whole; /* heights are integers, */
    f64 limit;     /* whose sums stop here */
} ChartOps;

static f64 *height_of(ValueEntry *entry)
{
    return (f64 *)entry->payload;
}

static void widen(Chart *chart, u64 least_flipped, u64 greatest)
{
    chart->least_flipped = MAX(chart->least_flipped, least_flipped);
    chart->greatest = MAX(chart->greatest, greatest);
}

/* A place without a height still widens the chart. */
static void plot(const ChartOps *self, const AggregateWork *work, Chart *chart, u64 place, f64 height)
{
    if (place < self->first || place > self->last)
        return;
    widen(chart, ~place, place);
    if (!(height > 0))
        return;
    u64 key[1 + ARENA_PADDING / sizeof(u64)] = { place };
    f64 *sum = height_of(value_map_entry(&chart->heights, work, (Str){ (const char *)key, sizeof place }, sizeof(f64)));
    *sum = MIN(*sum + height, self->limit);
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const u64 *places = words_of(work->arena, arguments[0]);
    const f64 *heights = reals_of(work->arena, arguments[1]);
    for (u32 row = 0; row < rows; row++)
        plot((const ChartOps *)ops, work, state_at(states, row), places[row], heights[row]);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        const Chart *source = state_at(from, i);
        widen(state_at(into, i), source->least_flipped, source->greatest);
        for (ValueEntry *entry = source->heights.first; entry; entry = entry->next)
            plot((const ChartOps *)ops, work, state_at(into, i), load_u64(entry->key.data), *height_of(entry));
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Chart *chart = state;
    buffer_add_varint(out, chart->least_flipped);
    buffer_add_varint(out, chart->greatest);
    buffer_add_varint(out, chart->heights.count);
    for (ValueEntry *entry = chart->heights.first; entry; entry = entry->next) {
        buffer_add_varint(out, load_u64(entry->key.data));
        buffer_add(out, height_of(entry), sizeof(f64));
    }
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    u64 least_flipped = cursor_varint(stored);
    widen(state, least_flipped, cursor_varint(stored));
    for (u64 left = cursor_varint(stored); left > 0; left--) {
        u64 place = cursor_varint(stored);
        f64 height;
        memcpy(&height, cursor_take(stored, sizeof height), sizeof height);
        plot((const ChartOps *)ops, work, state, place, height);
    }
}

/* From 1 to TALLEST; 0 or NaN for none. */
static f64 level_of(const ChartOps *self, f64 height, f64 tallest)
{
    f64 steps = TALLEST - 1;
    if (!(height > 0))
        return 0;
    if (!self->is_whole)
        return 1 + height / (tallest / steps);
    /* ClickHouse divides first where the product would not fit the heights' type. */
    return 1 + floor(height * steps > self->limit ? height / floor(tallest / steps) : height * steps / tallest);
}

static void add_bar(Buffer *out, f64 level)
{
    static const char *const bars[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    buffer_add_text(out, bars[level <= TALLEST ? (u32)level : 0]);
}

/* A bar is the mean of its places. */
static void draw(const ChartOps *self, const Chart *chart, Buffer *out)
{
    u64 first = self->has_range ? self->first : ~chart->least_flipped;
    u64 last = self->has_range ? self->last : chart->greatest;
    if (first >= last) {
        add_bar(out, TALLEST);
        return;
    }
    f64 heights[MOST_BARS];
    f64 counts[MOST_BARS];
    memset(heights, 0, self->bars * sizeof(f64));
    memset(counts, 0, self->bars * sizeof(f64));
    f64 scale = self->bars / ((f64)(last - first) + 1);
    for (ValueEntry *entry = chart->heights.first; entry; entry = entry->next) {
        u32 bar = (u32)MIN(scale * (f64)(load_u64(entry->key.data) - first), self->bars - 1);
        f64 sum = heights[bar] + *height_of(entry);
        heights[bar] = MIN(sum, self->limit);
        counts[bar] += sum <= self->limit;
    }
    f64 tallest = 0;
    for (u32 bar = 0; bar < self->bars; bar++) {
        f64 mean = heights[bar] / MAX(counts[bar], 1);
        heights[bar] = self->is_whole ? floor(mean) : mean;
        tallest = MAX(tallest, heights[bar]);
    }
    for (u32 bar = 0; bar < self->bars; bar++)
        add_bar(out, level_of(self, heights[bar], tallest));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Builder texts = builder_start(work->arena, ops->result, count);
    for (u32 i = 0; i < count; i++) {
        const Chart *chart = state_at(states, i);
        Buffer text = { work->arena };
        if (chart->heights.count)
            draw((const ChartOps *)ops, chart, &text);
        builder_add_view(&texts, buffer_finish(&text));
    }
    return builder_finish(&texts);
}

static u64 end_of_range(const Signature *signature, u32 index)
{
    const Expr *end = signature->parameters.items[index];
    if (end->type->layout > LAYOUT_U64 || end->type->nullable)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "The ends of sparkbar's range must be unsigned integers, dates or times");
    return vector_integer(end->value, 0);
}

static const AggregateOps *bind_sparkbar(Context *context, const Signature *signature)
{
    const Type *place = signature->types[0];
    const Type *height = signature->types[1];
    if (signature->parameters.count % 2 == 0)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "sparkbar takes a number of bars, and then perhaps a range's two ends");
    signature_expect(context, signature, 0,
                     place->layout <= LAYOUT_U64 && (type_is_integer(place) || type_is_temporal(place)),
                     "an unsigned integer, Date or DateTime");
    signature_expect(context, signature, 1, type_is_number(height), "a number");
    u64 bars = parameter_natural(signature, 0, 0);
    if (bars < 2 || bars > MOST_BARS)
        fail(BAD_ARGUMENTS, "sparkbar draws 2 to %d bars", MOST_BARS);
    AggregateOps ops = { sizeof(Chart), add, merge, finish, type_of(TYPE_STRING), save, absorb };
    ChartOps *self = ARENA_NEW(context->shared, ChartOps, ops, bars, signature->parameters.count > 1, 0, UINT64_MAX,
                               type_is_integer(height), INFINITY);
    if (layout_is_native_integer(height->layout))
        self->limit = (f64)type_greatest(height);
    if (self->has_range) {
        self->first = end_of_range(signature, 1);
        self->last = end_of_range(signature, 2);
    }
    if (self->first >= self->last)
        fail(BAD_ARGUMENTS, "The range of sparkbar must end after its start");
    return &self->ops;
}

const Aggregate sparkbar_aggregates[] = {
    { ABOUT("sparkbar", "A chart of heights at places. Takes the number of bars, and perhaps the first and last place.",
            "sparkbar(4)(number, number + 1) FROM numbers(4)", "▂▄▆█", .aliases = "sparkBar"),
      2, 2, bind_sparkbar, .max_parameters = 3 },
    { { 0 } },
};

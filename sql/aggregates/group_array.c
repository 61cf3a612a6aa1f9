/* Functions that collect rows' values in a list. */
#include "runtime/column/selection.h"
#include "runtime/column/sort.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/sample.h"
#include "sql/exec/cutoff.h"
#include "sql/exec/mask.h"
#include "sql/functions/cast.h"
#include "sql/functions/number.h"
#include "sql/functions/open/open.h"

#define LARGEST_LIMIT 0xffffff
#define LEAST_SLACK 256

enum { FIRST, LAST, SMALLEST, SAMPLED, MOVING_SUM, MOVING_MEAN, JOINED };

typedef struct {
    ListOps list;
    int variant;
    const Type *type; /* of an item */
    u32 limit;
    u64 window;
    u64 seed;
    Str separator;
} CollectOps;

/* Whether the state is a Sample, which also counts the rows. */
static bool is_counted(const CollectOps *self)
{
    return self->variant == LAST || self->variant == SAMPLED;
}

static void keep_last(const CollectOps *self, const AggregateWork *work, ValueList *list, u32 kept)
{
    size_t width = self->list.width;
    u32 dropped = list->count - kept;
    for (u32 i = 0; self->list.boxed && i < dropped; i++)
        list_item_drop(&self->list, work, list->items + i * width);
    memmove(list->items, list->items + dropped * width, kept * width);
}

static void keep_smallest(const CollectOps *self, const AggregateWork *work, ValueList *list, u32 kept)
{
    size_t width = self->list.width;
    Arena *scratch = arena_child(work->arena);
    const u8 *items = arena_copy(scratch, list->items, list->count * width);
    const Vector *values =
        vector_order_keys(scratch, list_items_load(&self->list, scratch, self->type, items, list->count));
    const u32 *order = sort_rows(scratch, &(Block){ list->count, 1, &values }, &(SortKey){ 0 }, 1, kept);
    gather_values(list->items, items, width, order, kept);
    if (self->list.boxed) {
        bool *is_kept = ARENA_ZEROED(scratch, bool, list->count);
        for (u32 i = 0; i < kept; i++)
            is_kept[order[i]] = true;
        for (u32 i = 0; i < list->count; i++)
            if (!is_kept[i])
                list_item_drop(&self->list, work, items + i * width);
    }
    arena_destroy(scratch);
}

/* Cuts the list down to the limit. */
static void settle(const CollectOps *self, const AggregateWork *work, ValueList *list)
{
    u32 kept = MIN(list->count, self->limit);
    if (self->variant == LAST && kept < list->count)
        keep_last(self, work, list, kept);
    if (self->variant == SMALLEST && list->count > 1)
        keep_smallest(self, work, list, kept);
    list->count = kept;
}

/* The state that the list was copied from still needs the items that are cut. */
static void settle_copy(const CollectOps *self, Arena *arena, ValueList *list)
{
    settle(self, &(AggregateWork){ .arena = arena }, list);
}

INLINE void settle_if_long(const CollectOps *self, const AggregateWork *work, ValueList *list)
{
    if (UNLIKELY(list->count > 2 * (u64)self->limit + (self->variant == SMALLEST ? LEAST_SLACK : 0)))
        settle(self, work, list);
}

/* The values that may yet be among a lone state's smallest. */
static const Vector *contenders(const CollectOps *self, const AggregateWork *work, ValueList *list,
                                const Vector *values)
{
    Arena *arena = work->arena;
    if (list->count < self->limit || self->limit > values->rows / 4)
        return values;
    settle(self, work, list);
    const u8 *last = list->items + (size_t)(list->count - 1) * self->list.width;
    const Vector *cutoff = list_items_load(&self->list, arena, self->type, last, 1);
    const u8 *mask =
        cutoff_rows_before(arena, &(Block){ values->rows, 1, &values }, &(Block){ 1, 1, &cutoff }, &(SortKey){ 0 }, 1);
    Selection kept = mask_select(arena, mask, values->rows);
    return vector_gather(arena, values, kept.rows, kept.count);
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const CollectOps *self = (const CollectOps *)ops;
    u32 width = self->list.width;
    const Vector *values = arguments[0];
    if (states.stride == 0 && self->limit < UINT32_MAX && (self->variant == FIRST || self->variant == JOINED)) {
        u32 held = ((const ValueList *)states.base)->count;
        if (held >= self->limit)
            return;
        rows = MIN(rows, self->limit - held);
        values = vector_slice(work->arena, values, 0, rows);
    }
    if (states.stride == 0 && self->variant == LAST && rows > self->limit) {
        ((Sample *)states.base)->seen += rows - self->limit;
        values = vector_slice(work->arena, values, rows - self->limit, self->limit);
        rows = self->limit;
    }
    if (states.stride == 0 && self->variant == SMALLEST) {
        values = contenders(self, work, (ValueList *)states.base, values);
        rows = values->rows;
    }
    if (self->variant >= MOVING_SUM)
        values = vector_cast(work->context, work->arena, values, self->type, CAST_SQL);
    const u8 *items = list_items_of(&self->list, work->arena, self->type, values);
    if (self->limit == UINT32_MAX && !self->list.boxed) {
        value_lists_add(work, states, items, width, NULL, rows);
        return;
    }
    for (size_t row = 0; row < rows; row++) {
        ValueList *list = state_at(states, row);
        if (self->variant == LAST)
            ((Sample *)list)->seen++;
        if (self->variant == SAMPLED) {
            sample_seed((Sample *)list, self->seed);
            void *placed = sample_add((Sample *)list, work, items + row * width, width, self->limit);
            if (placed)
                list_item_keep(&self->list, work, placed);
        } else if (list->count < self->limit || self->variant == LAST || self->variant == SMALLEST) {
            value_list_add(list, work, items + row * width, 1, width);
            list_item_keep(&self->list, work, list->items + (size_t)(list->count - 1) * width);
            settle_if_long(self, work, list);
        }
    }
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    const CollectOps *self = (const CollectOps *)ops;
    for (u32 i = 0; i < count; i++) {
        if (self->variant == SAMPLED) {
            sample_seed(state_at(into, i), self->seed);
            Sample source = *(Sample *)state_at(from, i);
            sample_seed(&source, self->seed);
            sample_merge(&self->list, work, state_at(into, i), source, self->limit);
        } else {
            if (self->variant == LAST)
                ((Sample *)state_at(into, i))->seen += ((Sample *)state_at(from, i))->seen;
            value_list_merge(ops, work, (States){ state_at(into, i) }, (States){ state_at(from, i) }, 1);
            settle_if_long(self, work, state_at(into, i));
        }
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const CollectOps *self = (const CollectOps *)ops;
    ValueList list = *(const ValueList *)state;
    if (list.count > self->limit || self->variant == SMALLEST) {
        list.items = arena_copy(work->arena, list.items, (size_t)list.count * self->list.width);
        settle_copy(self, work->arena, &list);
    }
    if (is_counted(self))
        sample_save(ops, work, &(Sample){ list, ((const Sample *)state)->seen }, out);
    else
        value_list_save(ops, work, &list, out);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    const CollectOps *self = (const CollectOps *)ops;
    if (self->variant == SAMPLED) {
        Sample loaded = sample_read(ops, work, stored, self->limit);
        merge(ops, work, (States){ state }, (States){ (u8 *)&loaded }, 1);
        return;
    }
    if (self->variant == LAST) {
        Sample loaded = sample_read(ops, work, stored, self->limit);
        ((Sample *)state)->seen += loaded.seen;
        value_list_append(&self->list, work, state, &loaded.list);
    } else {
        value_list_absorb(ops, work, state, stored);
    }
    settle_if_long(self, work, state);
}

/* Gives the values of one list after another, and fills in the spans. */
static const Vector *all_values(const CollectOps *self, Arena *arena, States states, u32 count, Span *spans)
{
    Buffer items = { arena };
    size_t width = self->list.width;
    for (u32 i = 0; i < count; i++) {
        /* A copy, because these states may themselves be copies that share their items. */
        ValueList list = *(ValueList *)state_at(states, i);
        size_t start = items.size;
        buffer_add(&items, list.items, list.count * width);
        list.items = list.count ? (u8 *)items.data + start : NULL;
        settle_copy(self, arena, &list);
        items.size = start + list.count * width;
        /* ClickHouse keeps the last values in a ring, and gives that as it lies. */
        size_t turn =
            self->variant == LAST && list.count ? ((Sample *)state_at(states, i))->seen % list.count * width : 0;
        if (turn) {
            const void *newest = arena_copy(arena, items.data + items.size - turn, turn);
            memmove(list.items + turn, list.items, list.count * width - turn);
            memcpy(list.items, newest, turn);
        }
        spans[i] = (Span){ start / width, list.count };
    }
    return list_items_load(&self->list, arena, self->type, items.data, elements_checked(items.size / width));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Span *spans = ARENA_ARRAY(work->arena, Span, count);
    const Vector *values = all_values((const CollectOps *)ops, work->arena, states, count, spans);
    return vector_of_arrays(work->arena, ops->result, spans, count, values);
}

static void move_window(const CollectOps *self, Vector *values, Span span)
{
    bool is_float = type_is_float(self->type);
    f64 *reals = values->data;
    u32 end = span.start + span.size;
    for (u32 at = span.start + 1; at < end; at++) {
        if (is_float)
            reals[at] += reals[at - 1];
        else if (self->type->width == sizeof(u64))
            ((u64 *)values->data)[at] += ((u64 *)values->data)[at - 1];
        else
            vector_set_wide(values, at, wide_add(vector_wide(values, at), vector_wide(values, at - 1)));
    }
    u64 window = self->window ? self->window : span.size;
    for (u32 at = end; at-- > span.start;) {
        bool drops = at - span.start >= window;
        if (is_float) {
            reals[at] -= drops ? reals[at - window] : 0;
            reals[at] /= self->variant == MOVING_MEAN ? (f64)window : 1;
            continue;
        }
        if (self->type->width == sizeof(u64)) {
            ((u64 *)values->data)[at] -= drops ? ((u64 *)values->data)[at - window] : 0;
            continue;
        }
        if (drops)
            vector_set_wide(values, at, wide_subtract(vector_wide(values, at), vector_wide(values, at - window)));
        if (self->variant == MOVING_MEAN)
            vector_set_wide(values, at, wide_divide(vector_wide(values, at), wide_of_i128(window), true, NULL));
    }
}

static const Vector *finish_moving(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const Vector *arrays = finish(ops, work, states, count);
    for (u32 i = 0; i < count; i++)
        move_window((const CollectOps *)ops, (Vector *)arrays->children[0], vector_span(arrays, i));
    return arrays;
}

static const Vector *finish_joined(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const CollectOps *self = (const CollectOps *)ops;
    Span *spans = ARENA_ARRAY(work->arena, Span, count);
    const Str *pieces = all_values(self, work->arena, states, count, spans)->data;
    Vector *result = vector_new(work->arena, ops->result, count);
    Buffer text = { work->arena };
    for (u32 i = 0; i < count; i++) {
        text.size = 0;
        for (u32 at = 0; at < spans[i].size; at++) {
            buffer_add(&text, self->separator.data, at ? self->separator.size : 0);
            buffer_add_str(&text, pieces[spans[i].start + at]);
        }
        ((Str *)result->data)[i] = str_copy(work->arena, buffer_finish(&text));
    }
    return result;
}

static u64 positive_parameter(const Signature *signature, u32 index, u64 otherwise)
{
    u64 value = parameter_natural(signature, index, otherwise);
    if (value == 0 && index < signature->parameters.count)
        fail(BAD_ARGUMENTS, "Parameter %u of %s must be above zero", index + 1, signature->function->info.name);
    return value;
}

static CollectOps *collect_ops(Context *context, const Signature *signature, const Type *type, u64 limit)
{
    CollectOps *self = ARENA_NEW(context->shared, CollectOps, list_ops_of_values(type), signature->function->variant,
                                 type, MIN(limit, UINT32_MAX));
    self->list.ops =
        (AggregateOps){ sizeof(ValueList), add, merge, finish, type_array(context->shared, type), save, absorb };
    return self;
}

static const AggregateOps *bind_collect(Context *context, const Signature *signature)
{
    int variant = signature->function->variant;
    signature_need_parameters(signature, variant != FIRST);
    u64 limit = positive_parameter(signature, 0, UINT32_MAX);
    if (variant == SMALLEST && limit > LARGEST_LIMIT)
        fail(ARGUMENT_OUT_OF_BOUND, "groupArraySorted keeps at most %d values", LARGEST_LIMIT);
    CollectOps *self = collect_ops(context, signature, signature->types[0], limit);
    self->list.drops_items = variant == LAST || variant == SMALLEST;
    if (is_counted(self)) {
        self->limit = MIN(self->limit, UINT32_MAX - 1);
        self->list.ops.size = sizeof(Sample);
        self->seed = positive_parameter(signature, 1, SAMPLE_SEED);
    }
    return &self->list.ops;
}

static const AggregateOps *bind_moving(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    if (type->id != TYPE_DECIMAL)
        signature_expect_numbers(context, signature);
    bool is_real = signature->function->variant == MOVING_MEAN && type->id != TYPE_DECIMAL;
    CollectOps *self =
        collect_ops(context, signature, is_real ? type_of(TYPE_FLOAT64) : sum_type(context, type), UINT32_MAX);
    self->window = positive_parameter(signature, 0, 0);
    self->list.ops.finish = finish_moving;
    return &self->list.ops;
}

static const AggregateOps *bind_joined(Context *context, const Signature *signature)
{
    const Type *text = type_of(TYPE_STRING);
    CollectOps *self = collect_ops(context, signature, text, positive_parameter(signature, 1, UINT32_MAX));
    self->separator = parameter_text(signature, 0, "");
    self->list.ops.finish = finish_joined;
    self->list.ops.result = text;
    return &self->list.ops;
}

const Aggregate group_array_aggregates[] = {
    { ABOUT("groupArray", "The values as an array; with a parameter, only so many.",
            "groupArray(2)(number) FROM numbers(4)", "[0,1]", .aliases = "array_agg"),
      1, 1, bind_collect, FIRST, 1 },
    { ABOUT("groupArrayLast", "So many of the last values, with row n at position n modulo that size.",
            "groupArrayLast(2)(number) FROM numbers(4)", "[2,3]"),
      1, 1, bind_collect, LAST, 1 },
    { ABOUT("groupArraySorted", "So many of the smallest values, in order.",
            "groupArraySorted(2)(-number) FROM numbers(4)", "[-3,-2]"),
      1, 1, bind_collect, SMALLEST, 1 },
    { ABOUT("groupArraySample", "So many values chosen at random. A second parameter is the seed.",
            "groupArraySample(2)(7) FROM numbers(4)", "[7,7]"),
      1, 1, bind_collect, SAMPLED, 2 },
    { ABOUT("groupArrayMovingSum", "For each row, the sum of a window that ends there.",
            "groupArrayMovingSum(2)(number) FROM numbers(4)", "[0,1,3,5]"),
      1, 1, bind_moving, MOVING_SUM, 1 },
    { ABOUT("groupArrayMovingAvg", "For each row, the sum of a window that ends there, divided by the window's size.",
            "groupArrayMovingAvg(2)(number) FROM numbers(4)", "[0,0.5,1.5,2.5]"),
      1, 1, bind_moving, MOVING_MEAN, 1 },
    { ABOUT("groupConcat", "The values as one string. The parameters are a separator and a limit.",
            "groupConcat('-')(number) FROM numbers(3)", "0-1-2", .aliases = "group_concat string_agg"),
      1, 1, bind_joined, JOINED, 2 },
    { { 0 } },
};

/* Functions whose state is a set of values: all that came, or those common to every array. */
#include "runtime/column/elements.h"
#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"
#include "sql/aggregates/distinct_words.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_map.h"

enum { DISTINCT, COMMON };

typedef struct {
    ValueMap map;
    u64 arrays; /* for COMMON. A value is common if its number is this; only the first array adds values. */
} ValueSet;

typedef struct {
    AggregateOps ops;
    int variant;
    const Type *key;
    u64 limit;
} KeyOps;

static u64 *arrays_with(ValueEntry *entry)
{
    return (u64 *)entry->payload;
}

static void include(const KeyOps *self, const AggregateWork *work, ValueSet *set, Str key)
{
    if (set->map.count < self->limit)
        value_map_entry(&set->map, work, key, 0);
}

/* Keeps a value common, as part of the array that is being counted. */
static void confirm(const AggregateWork *work, ValueSet *set, Str key)
{
    ValueEntry *entry =
        set->arrays ? value_map_find(&set->map, key) : value_map_entry(&set->map, work, key, sizeof(u64));
    if (entry && *arrays_with(entry) == set->arrays)
        ++*arrays_with(entry);
}

static bool counts(const KeyOps *self, const ValueSet *set, ValueEntry *entry)
{
    return self->variant != COMMON || *arrays_with(entry) == set->arrays;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const KeyOps *self = (const KeyOps *)ops;
    const Str *keys = values_encode(work->arena, self->key, arguments[0]);
    for (u32 row = 0; row < rows; row++) {
        u32 later = MIN(row + VALUE_MAP_LOOKAHEAD, rows - 1);
        value_map_prefetch(state_at(states, later), keys[later]);
        include(self, work, state_at(states, row), keys[row]);
    }
}

static void add_arrays(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    Elements elements = elements_of(work->arena, arguments, 1, rows);
    const Str *keys = values_encode(work->arena, ((const KeyOps *)ops)->key, elements.values.columns[0]);
    for (u32 row = 0, at = 0; row < rows; row++) {
        ValueSet *set = state_at(states, row);
        for (; at < elements.values.rows && elements.rows[at] == row; at++)
            confirm(work, set, keys[at]);
        set->arrays++;
    }
}

static void take(const KeyOps *self, const AggregateWork *work, ValueSet *target, Str key)
{
    if (self->variant == COMMON)
        confirm(work, target, key);
    else
        include(self, work, target, key);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        ValueSet *target = state_at(into, i);
        const ValueSet *source = state_at(from, i);
        if (!target->map.count && !target->arrays) {
            *target = *source;
            continue;
        }
        const ValueEntry *later = source->map.first;
        for (u32 ahead = 0; later && ahead < VALUE_MAP_LOOKAHEAD; ahead++)
            later = later->next;
        for (ValueEntry *entry = source->map.first; entry; entry = entry->next) {
            if (later) {
                value_map_prefetch(&target->map, later->key);
                later = later->next;
            }
            if (counts((const KeyOps *)ops, source, entry))
                take((const KeyOps *)ops, work, target, entry->key);
        }
        target->arrays += source->arrays != 0;
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const ValueSet *set = state;
    for (ValueEntry *entry = set->map.first; entry; entry = entry->next) {
        if (counts((const KeyOps *)ops, set, entry)) {
            buffer_add_byte(out, true);
            buffer_add_sized(out, entry->key);
        }
    }
    buffer_add_byte(out, false);
    buffer_add_byte(out, set->arrays != 0);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    while (cursor_u8(stored)) {
        Str key = value_key_read(work->arena, ((const KeyOps *)ops)->key, stored);
        take((const KeyOps *)ops, work, state, key);
    }
    ((ValueSet *)state)->arrays += cursor_u8(stored) != 0;
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const KeyOps *self = (const KeyOps *)ops;
    Arena *arena = work->arena;
    MapContents contents = value_maps_list(arena, self->key, states, count, false);
    u32 *order = ARENA_ARRAY(arena, u32, contents.keys->rows);
    u32 kept = 0;
    for (u32 i = 0; i < count; i++) {
        Span span = contents.spans[i];
        u64 arrays = ((const ValueSet *)state_at(states, i))->arrays;
        u32 first = kept;
        for (u32 at = span.start; at < span.start + span.size; at++) {
            order[kept] = at;
            kept += self->variant != COMMON || load_u64(contents.payloads[at]) == arrays;
        }
        contents.spans[i] = (Span){ first, kept - first };
    }
    const Vector *elements = vector_gather(arena, contents.keys, order, kept);
    return vector_of_arrays(arena, ops->result, contents.spans, count, elements);
}

static const AggregateOps *bind_by_key(Context *context, const Signature *signature)
{
    const char *name = signature->function->info.name;
    int variant = signature->function->variant;
    const Type *key = signature->types[0];
    if (variant == COMMON) {
        signature_expect(context, signature, 0, key->id == TYPE_ARRAY, "an array");
        key = key->children[0];
    }
    u64 limit = parameter_natural(signature, 0, UINT64_MAX);
    if (limit == 0)
        fail(BAD_ARGUMENTS, "%s cannot keep 0 values", name);
    if (variant == DISTINCT && key->layout < NATIVE_LAYOUTS && !key->nullable)
        return ops_distinct_words(context, key, limit);
    AggregateOps ops = { sizeof(ValueSet),
                         variant == COMMON ? add_arrays : add,
                         merge,
                         finish,
                         type_array(context->shared, key),
                         save,
                         absorb };
    return &ARENA_NEW(context->shared, KeyOps, ops, variant, key, limit)->ops;
}

const Aggregate by_key_aggregates[] = {
    { ABOUT("groupUniqArray", "The distinct values as an array; with a parameter, only so many.",
            "groupUniqArray(number % 2) FROM numbers(4)", "[0,1]"),
      1, 1, bind_by_key, DISTINCT, 1 },
    { ABOUT("groupArrayIntersect", "The elements that are in every array.",
            "groupArrayIntersect([number, 9]) FROM numbers(3)", "[9]"),
      1, 1, bind_by_key, COMMON },
    { { 0 } },
};

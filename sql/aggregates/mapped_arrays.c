/* Functions over an array of keys and arrays of values. The state is that of -Map for each array of values. */
#include "runtime/column/compare.h"
#include "runtime/column/elements.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_map.h"
#include "sql/aggregates/wrappers.h"
#include "sql/functions/cast.h"

enum { SUM, WRAPPED_SUM, SMALLEST, LARGEST, FILTERED = 4 };

typedef struct {
    AggregateOps ops;
    u32 count;
    const AggregateOps **maps;
    const Type **pairs; /* what each of them takes */
    bool takes_tuple;
    bool drops_empty;     /* leaves out a key whose sums are all zero, or if Nullable, all NULL */
    const Vector *wanted; /* if set, the only keys to give */
} MappedOps;

static States map_states(States states, u32 index)
{
    states.base += index * sizeof(ValueMap);
    return states;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const MappedOps *self = (const MappedOps *)ops;
    Arena *arena = work->arena;
    const Vector *const *arrays = self->takes_tuple ? vector_flatten(arena, arguments[0])->children : arguments;
    Span *spans = ARENA_ARRAY(arena, Span, rows);
    for (u32 row = 0, start = 0; row < rows; start += spans[row++].size) {
        spans[row] = (Span){ start, vector_span(arrays[0], row).size };
        for (u32 i = 1; i <= self->count; i++) {
            if (vector_span(arrays[i], row).size != spans[row].size)
                fail(BAD_ARGUMENTS, "A row has %u keys and %u values", spans[row].size,
                     vector_span(arrays[i], row).size);
        }
    }
    Block elements = elements_of(arena, arrays, self->count + 1, rows).values;
    for (u32 i = 0; elements.rows && i < self->count; i++) {
        Vector *pairs = vector_new(arena, self->pairs[i]->children[0], elements.rows);
        pairs->children[0] = elements.columns[0];
        pairs->children[1] = elements.columns[i + 1];
        const Vector *maps = vector_of_arrays(arena, self->pairs[i], spans, rows, pairs);
        self->maps[i]->add(self->maps[i], work, map_states(states, i), &maps, rows);
    }
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    const MappedOps *self = (const MappedOps *)ops;
    for (u32 i = 0; i < self->count; i++)
        self->maps[i]->merge(self->maps[i], work, map_states(into, i), map_states(from, i), count);
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const MappedOps *self = (const MappedOps *)ops;
    for (u32 i = 0; i < self->count; i++)
        ops_save(self->maps[i], work, (const ValueMap *)state + i, out);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    const MappedOps *self = (const MappedOps *)ops;
    ValueMap *maps = state;
    for (u32 i = 0; i < self->count; i++) {
        ops_absorb(self->maps[i], work, &maps[i], stored);
        cursor_expect(stored, maps[i].count == maps[0].count, "its keys and values differ in number");
    }
}

static bool is_given(const MappedOps *self, const Vector *const *columns, const Vector *const *zeros, u32 at)
{
    bool is_wanted = !self->wanted;
    for (u32 i = 0; !is_wanted && i < self->wanted->rows; i++)
        is_wanted = value_identical(self->wanted, i, columns[0], at);
    for (u32 i = 1; is_wanted && i <= self->count; i++) {
        if (!self->drops_empty || value_compare(columns[i], at, zeros[i], 0, false) != 0)
            return true;
    }
    return false;
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const MappedOps *self = (const MappedOps *)ops;
    Arena *arena = work->arena;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, self->count + 1);
    const Vector **zeros = ARENA_ARRAY(arena, const Vector *, self->count + 1);
    const Vector *maps = self->maps[0]->finish(self->maps[0], work, states, count);
    columns[0] = maps->children[0]->children[0];
    for (u32 i = 0; i < self->count; i++) {
        maps = i ? self->maps[i]->finish(self->maps[i], work, map_states(states, i), count) : maps;
        columns[i + 1] = maps->children[0]->children[1];
        zeros[i + 1] = vector_defaults(arena, columns[i + 1]->type, 1);
    }
    Span *spans = maps->data;
    u32 *kept = ARENA_ARRAY(arena, u32, columns[0]->rows);
    u32 size = 0;
    for (u32 i = 0; i < count; i++) {
        u32 start = size;
        for (u32 at = spans[i].start; at < spans[i].start + spans[i].size; at++) {
            kept[size] = at;
            size += is_given(self, columns, zeros, at);
        }
        spans[i] = (Span){ start, size - start };
    }
    Vector *result = vector_new(arena, ops->result, count);
    for (u32 i = 0; i <= self->count; i++) {
        const Type *type = ops->result->children[i];
        const Vector *values = vector_gather(arena, columns[i], kept, size);
        values = vector_cast(work->context, arena, values, type->children[0], CAST_INSERT);
        result->children[i] = vector_of_arrays(arena, type, spans, count, values);
    }
    return result;
}

static const Vector *wanted_keys(Context *context, const Signature *signature, const Type *key)
{
    signature_need_parameters(signature, 1);
    const Vector *array = signature->parameters.items[0]->value;
    if (array->type->id != TYPE_ARRAY)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "The parameter of %s must be an array of keys", signature->function->info.name);
    const Vector *keys = elements_of(context->arena, &array, 1, 1).values.columns[0];
    return vector_copy(context->shared, vector_cast_fitting(context, context->arena, keys, key));
}

static const AggregateOps *bind_mapped(Context *context, const Signature *signature)
{
    static const char *const names[] = { "sum", "sumWithOverflow", "min", "max" };
    Arena *shared = context->shared;
    int method = signature->function->variant % FILTERED;
    bool takes_tuple = signature->count == 1 && signature->types[0]->id == TYPE_TUPLE;
    const Type *const *types = takes_tuple ? signature->types[0]->children : signature->types;
    u32 count = takes_tuple ? signature->types[0]->child_count : signature->count;
    if (count < 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s needs keys and values", signature->function->info.name);
    for (u32 i = 0; i < count; i++)
        signature_expect(context, signature, takes_tuple ? 0 : i, types[i]->id == TYPE_ARRAY, "arrays");
    const Type *key = type_with_flags(shared, types[0]->children[0], types[0]->children[0]->nullable, false);
    MappedOps *self =
        ARENA_NEW(shared, MappedOps, { (count - 1) * sizeof(ValueMap), add, merge, finish, NULL, save, absorb },
                  count - 1, ARENA_ARRAY(shared, const AggregateOps *, count), ARENA_ARRAY(shared, const Type *, count),
                  takes_tuple, method < SMALLEST);
    const Type **results = ARENA_ARRAY(context->arena, const Type *, count);
    results[0] = type_array(shared, key);
    for (u32 i = 1; i < count; i++) {
        const Type *value = types[i]->children[0];
        bool keeps_type = value->id == TYPE_DECIMAL && method == SUM;
        const AggregateOps *inner = ops_of(context, names[keeps_type ? WRAPPED_SUM : method], value);
        self->maps[i - 1] = ops_by_key(context, inner, 1, key);
        self->pairs[i - 1] = type_map(shared, key, value);
        results[i] = type_array(shared, type_plain(shared, inner->result));
    }
    self->ops.result = type_tuple(shared, results, NULL, count);
    self->wanted = signature->function->variant & FILTERED ? wanted_keys(context, signature, key) : NULL;
    return &self->ops;
}

#define ROWS "([number % 2], [toUInt8(number * 60)]) FROM numbers(5)"

const Aggregate mapped_array_aggregates[] = {
    { ABOUT("sumMap", "The sorted keys, and the sum of each one's values. Sums of zero are left out.", "sumMap" ROWS,
            "([0,1],[360,240])", .aliases = "sumMappedArrays"),
      1, UINT32_MAX, bind_mapped, SUM },
    { ABOUT("sumMapWithOverflow", "As sumMap, in the values' own type.", "sumMapWithOverflow" ROWS,
            "([0,1],[104,240])"),
      1, UINT32_MAX, bind_mapped, WRAPPED_SUM },
    { ABOUT("sumMapFiltered", "As sumMap, for the keys in the parameter.", "sumMapFiltered([0])" ROWS, "([0],[360])"),
      1, UINT32_MAX, bind_mapped, SUM | FILTERED, 1 },
    { ABOUT("sumMapFilteredWithOverflow", "As sumMapFiltered, in the values' own type.",
            "sumMapFilteredWithOverflow([0])" ROWS, "([0],[104])"),
      1, UINT32_MAX, bind_mapped, WRAPPED_SUM | FILTERED, 1 },
    { ABOUT("minMap", "The sorted keys, and each one's smallest value.", "minMap" ROWS, "([0,1],[0,60])",
            .aliases = "minMappedArrays"),
      1, UINT32_MAX, bind_mapped, SMALLEST },
    { ABOUT("maxMap", "The sorted keys, and each one's largest value.", "maxMap" ROWS, "([0,1],[240,180])",
            .aliases = "maxMappedArrays"),
      1, UINT32_MAX, bind_mapped, LARGEST },
    { { 0 } },
};

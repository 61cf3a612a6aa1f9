/* Making and merging maps. A map is an array of pairs, so most of the work is that of arrays. */
#include "runtime/column/compare.h"
#include "sql/functions/collections/sets.h"
#include "sql/functions/families.h"
#include "sql/functions/number.h"

static const Expr *as_map(Context *context, const Expr *pairs)
{
    const Type *pair = pairs->type->children[0];
    if (pair->children[0]->nullable)
        fail(BAD_ARGUMENTS, "A map's keys cannot be %s", type_name(context->arena, pair->children[0]));
    return expr_cast(context, pairs, type_map(context->shared, pair->children[0], pair->children[1]), CAST_SQL);
}

static const Expr *as_pairs(Context *context, const Expr *list)
{
    if (list->type->id != TYPE_MAP)
        return list;
    const Type *pair = type_tuple(context->shared, list->type->children[0]->children, NULL, 2);
    return expr_cast(context, list, type_array(context->shared, pair), CAST_SQL);
}

/* Converts the keys, or from argument 1 the values, to one type. */
static void unify_every_other(Context *context, Call *call, u32 first)
{
    Exprs side = { 0 };
    for (u32 i = first; i < call->count; i += 2)
        LIST_ADD(context->arena, &side, call->arguments[i]);
    const Type *type = common_type_or_variant(context, side.items, side.count);
    for (u32 i = first; i < call->count; i += 2)
        call_cast_argument(context, call, i, type);
}

static void bind_map(Context *context, Call *call)
{
    if (call->count % 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "map takes an even number of arguments, not %u", call->count);
    if (call->count == 0) {
        const Type *nothing = type_of(TYPE_NOTHING);
        call->replacement = expr_default(context, type_map(context->shared, nothing, nothing));
        return;
    }
    unify_every_other(context, call, 0);
    unify_every_other(context, call, 1);
    const Expr **pairs = ARENA_ARRAY(context->arena, const Expr *, call->count / 2);
    for (u32 i = 0; i < call->count; i += 2)
        pairs[i / 2] = EXPR_CALL_OF(context, "tuple", call->arguments[i], call->arguments[i + 1]);
    call->replacement = as_map(context, expr_call(context, STR("array"), pairs, call->count / 2));
}

static void bind_from_arrays(Context *context, Call *call)
{
    const Expr *keys = as_pairs(context, call->arguments[0]);
    call_expect(context, call, 0, keys->type->id == TYPE_ARRAY, "an array or a map");
    const Type *key = type_plain(context->shared, keys->type->children[0]);
    if (key->id != TYPE_NOTHING)
        keys = expr_cast(context, keys, type_array(context->shared, key), CAST_SQL);
    call->replacement = as_map(context, EXPR_CALL_OF(context, "arrayZip", keys, as_pairs(context, call->arguments[1])));
}

static const Vector *run_field(const Batch *batch)
{
    const Vector *maps = batch->arguments[0];
    return batch_arrays(batch, maps->data,
                        pairs_field(batch->arena, maps->children[0], *(const u32 *)batch->call->data));
}

static void bind_field(Context *context, Call *call)
{
    const Type *field = call_take_map(context, call, 0)->children[*(const u32 *)call->data];
    call->result = type_array(context->shared, type_without_low_cardinality(context, field));
}

static const Vector *run_concat(const Batch *batch)
{
    return arrays_join(batch->arena, batch->arguments, batch->call->count);
}

static void bind_concat(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        call_take_map(context, call, i);
    call->result = common_type(context, call->types, call->count);
    for (u32 i = 0; i < call->count; i++)
        call_cast_argument(context, call, i, call->result);
    call->costly = true;
}

/* The pairs, with their keys as the values. */
static Packed by_key(Arena *arena, const Vector *maps)
{
    Packed packed = arrays_pack(arena, maps);
    packed.values = pairs_field(arena, packed.elements, 0);
    return packed;
}

static const Vector *run_update(const Batch *batch)
{
    Packed packed = by_key(batch->arena, run_concat(batch));
    const u32 *firsts = packed_firsts(batch->arena, packed);
    const Span *old = batch->arguments[0]->data;
    u8 *kept = memset(arena_alloc(batch->arena, packed.elements->rows), 1, packed.elements->rows);
    for (u32 row = 0; row < packed.rows; row++) {
        u32 middle = packed.spans[row].start + old[row].size;
        for (u32 at = middle; at < span_end(packed.spans[row]); at++)
            kept[firsts[at]] = firsts[at] >= middle;
        for (u32 at = packed.spans[row].start; at < middle; at++)
            kept[at] = kept[firsts[at]];
    }
    return packed_filter(batch, packed, kept);
}

static const Vector *maps_over(const Batch *batch, const Span *spans, const Vector *keys, const Vector *values)
{
    const Vector *fields[] = { keys, values };
    return batch_arrays(batch, spans, tuples_over(batch->arena, batch->call->result->children[0], fields, keys->rows));
}

/* Adds up the values of each key. The one argument is sorted by key. */
static const Vector *run_add(const Batch *batch)
{
    Arena *arena = batch->arena;
    Packed packed = by_key(arena, batch->arguments[0]);
    const u32 *firsts = packed_firsts(arena, packed);
    const Vector *values = vector_flatten(arena, pairs_field(arena, packed.elements, 1));
    Vector *sums = vector_new(arena, values->type, values->rows);
    memset(sums->data, 0, (size_t)sums->rows * sums->type->width);
    u8 *kept = arena_alloc(arena, values->rows);
    for (u32 at = 0; at < values->rows; at++) {
        kept[at] = firsts[at] == at;
        if (type_is_float(sums->type))
            ((f64 *)sums->data)[firsts[at]] += ((const f64 *)values->data)[at];
        else if (sums->type->width == sizeof(u64))
            ((u64 *)sums->data)[firsts[at]] += ((const u64 *)values->data)[at];
        else
            vector_set_wide(sums, firsts[at], wide_add(vector_wide(sums, firsts[at]), vector_wide(values, at)));
    }
    packed.elements = elements_under(maps_over(batch, packed.spans, packed.values, sums));
    return packed_filter(batch, packed, kept);
}

/* Repeats the call on a map in place of a tuple of keys and values, and gives the result in that form. */
static void rebind_with_maps(Context *context, Call *call, const Expr *const *arguments, u32 count)
{
    const Expr *map = expr_bind(context, call->function, arguments, count);
    call->replacement =
        EXPR_CALL_OF(context, "tuple", EXPR_CALL_OF(context, "mapKeys", map), EXPR_CALL_OF(context, "mapValues", map));
}

static const Expr *with_negated_values(Context *context, const Expr *map, const Type *value)
{
    const Expr *minus_one = expr_integer(context, type_of(TYPE_INT8), -1);
    const Expr *negated = EXPR_CALL_OF(context, "multiply", EXPR_CALL_OF(context, "mapValues", map), minus_one);
    return EXPR_CALL_OF(context, "mapFromArrays", EXPR_CALL_OF(context, "mapKeys", map),
                        expr_cast(context, negated, type_array(context->shared, value), CAST_SQL));
}

static void bind_add(Context *context, Call *call)
{
    if (call->types[0]->id == TYPE_TUPLE) {
        for (u32 i = 0; i < call->count; i++) {
            const Expr *tuple = call->arguments[i];
            call_expect(context, call, i, tuple->type->id == TYPE_TUPLE && tuple->type->child_count == 2,
                        "a tuple of keys and values");
            call->arguments[i] =
                EXPR_CALL_OF(context, "mapFromArrays", expr_field(context, tuple, 0), expr_field(context, tuple, 1));
        }
        rebind_with_maps(context, call, call->arguments, call->count);
        return;
    }
    for (u32 i = 0; i < call->count; i++) {
        const Type *pair = type_without_low_cardinality(context, call_take_map(context, call, i));
        const Type *value = type_of_sum(context, pair->children[1]);
        call_expect(context, call, i, value != NULL, "a map of numbers");
        const Type *type = type_map(context->shared, pair->children[0], value);
        call_expect(context, call, i, i == 0 || type_equal(type, call->result), "a map like the first");
        call->result = type;
        call_cast_argument(context, call, i, type);
        if (i > 0 && call->data)
            call->arguments[i] = with_negated_values(context, call->arguments[i], value);
    }
    const Expr *all = expr_call(context, STR("mapConcat"), call->arguments, call->count);
    call_set_argument(context, call, 0, EXPR_CALL_OF(context, "mapSort", all));
    call->count = 1;
    call->costly = true;
}

INLINE i128 key_of(i64 word, bool is_u64)
{
    return is_u64 ? (i128)(u64)word : word;
}

static const Vector *run_populate(const Batch *batch)
{
    Arena *arena = batch->arena;
    Packed packed = by_key(arena, batch->arguments[0]);
    Span *spans = ARENA_ARRAY(arena, Span, batch->rows);
    i128 *lowest = ARENA_ARRAY(arena, i128, batch->rows);
    const i64 *given = vector_integers(arena, packed.values);
    bool is_u64 = packed.values->type->layout == LAYOUT_U64;
    for (u32 row = 0; row < batch->rows; row++) {
        Span span = packed.spans[row];
        i128 highest = -1;
        lowest[row] = 0;
        for (u32 at = span.start; at < span_end(span); at++) {
            i128 key = key_of(given[at], is_u64);
            lowest[row] = at == span.start ? key : MIN(lowest[row], key);
            highest = at == span.start ? key : MAX(highest, key);
        }
        if (span.size && batch->call->count > 1)
            highest = key_of(vector_integer(batch->arguments[1], row), batch->call->types[1]->layout == LAYOUT_U64);
        spans[row].size = checked_element_count(MIN(MAX(highest - lowest[row] + 1, 0), INT64_MAX));
    }
    u32 total = spans_lay_out(spans, batch->rows);
    const Vector *values = pairs_field(arena, packed.elements, 1);
    u64 *series = ARENA_ARRAY(arena, u64, total);
    u32 *positions = ARENA_ARRAY(arena, u32, total);
    for (u32 row = 0; row < batch->rows; row++) {
        for (u32 i = 0; i < spans[row].size; i++) {
            series[spans[row].start + i] = lowest[row] + i;
            positions[spans[row].start + i] = NO_ELEMENT;
        }
        for (u32 at = packed.spans[row].start; at < span_end(packed.spans[row]); at++) {
            i128 index = key_of(given[at], is_u64) - lowest[row];
            if (index >= spans[row].size)
                continue;
            /* Of a repeated key's values, ClickHouse keeps the least. */
            u32 *position = &positions[spans[row].start + index];
            if (*position == NO_ELEMENT || value_compare(values, at, values, *position, false) < 0)
                *position = at;
        }
    }
    const Type *pair = batch->call->result->children[0];
    Vector *keys = vector_new(arena, pair->children[0], total);
    numbers_convert(keys->data, keys->type->layout, series, LAYOUT_U64, total);
    return maps_over(batch, spans, keys, elements_pick(arena, pair->children[1], values, positions, total));
}

static void bind_populate(Context *context, Call *call)
{
    if (call->types[0]->id == TYPE_ARRAY && call->count > 1) {
        call->arguments[1] = expr_call(context, STR("mapFromArrays"), call->arguments, 2);
        rebind_with_maps(context, call, call->arguments + 1, call->count - 1);
        return;
    }
    const Type *key = call_take_map(context, call, 0)->children[0];
    call_expect(context, call, 0, type_is_integer(key) && !type_is_wide(key), "a map with integer keys");
    if (call->count > 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "mapPopulateSeries takes only a last key after a map");
    if (call->count == 2) {
        call_expect(context, call, 1, type_is_integer(call->types[1]), "an integer");
        call_set_argument(context, call, 1, expr_cast(context, call->arguments[1], key, CAST_EXACT));
    }
    call->result = call->types[0];
    call->can_fail = true;
}

// clang-format off
const Function map_functions[] = {
    { "map", 0, ANY_COUNT, bind_map, .takes_nulls = true,
      .doc = "A map of keys and values, given in turn.", .example = { "map('a', 1)", "{'a':1}" } },
    { "mapFromArrays", 2, 2, bind_from_arrays, .aliases = "MAP_FROM_ARRAYS",
      .doc = "A map of an array of keys and one of values.", .example = { "mapFromArrays(['a'], [1])", "{'a':1}" } },
    { "mapKeys", 1, 1, bind_field, run_field, &(const u32){ 0 },
      .doc = "A map's keys.", .example = { "mapKeys(map('a', 1))", "['a']" } },
    { "mapValues", 1, 1, bind_field, run_field, &(const u32){ 1 },
      .doc = "A map's values.", .example = { "mapValues(map('a', 1))", "[1]" } },
    { "mapConcat", 1, ANY_COUNT, bind_concat, run_concat,
      .doc = "Joins maps, and keeps repeated keys.", .example = { "mapConcat(map(1, 2), map(1, 3))", "{1:2,1:3}" } },
    { "mapUpdate", 2, 2, bind_concat, run_update,
      .doc = "Joins two maps. The second's pairs replace those with the same key.",
      .example = { "mapUpdate(map(1, 2, 3, 4), map(1, 5))", "{3:4,1:5}" } },
    { "mapAdd", 2, ANY_COUNT, bind_add, run_add,
      .doc = "Adds the values of each key, in maps or in tuples of keys and values.",
      .example = { "mapAdd(map(1, 2), map(1, 3))", "{1:5}" } },
    { "mapSubtract", 2, ANY_COUNT, bind_add, run_add, &(const bool){ true },
      .doc = "As mapAdd, but subtracts from the first.", .example = { "mapSubtract(map(1, 3), map(1, 2))", "{1:1}" } },
    { "mapPopulateSeries", 1, 3, bind_populate, run_populate,
      .doc = "Fills the gaps between integer keys with defaults, up to the greatest key or a given one.",
      .example = { "mapPopulateSeries(map(1, 5, 3, 6))", "{1:5,2:0,3:6}" } },
    { 0 },
};
// clang-format on

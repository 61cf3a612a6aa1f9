/* Functions that run a lambda over elements. The lambda sees all of a block's elements as one column. */
#include "runtime/column/selection.h"
#include "runtime/column/sort.h"
#include "sql/exec/mask.h"
#include "sql/functions/collections/arrays.h"
#include "sql/functions/families.h"

typedef struct {
    bool backwards;
    bool or_null;
    bool limited; /* argument 0 is a count */
} Manner;

static const Manner backwards = { .backwards = true };

static Manner manner_of(const Call *call)
{
    return call->data ? *(const Manner *)call->data : (Manner){ 0 };
}

static void require_lambda(const Call *call)
{
    if (!call->lambda)
        fail(call->count == 1 ? NUMBER_OF_ARGUMENTS_DOESNT_MATCH : ILLEGAL_TYPE_OF_ARGUMENT,
             "%s takes a lambda first, such as x -> x > 0", call->function->name);
}

static void take_conditions(Context *context, Call *call)
{
    const Type *type = call_take_mapped(context, call, 0);
    if (type->id != TYPE_UINT8 && type->id != TYPE_BOOL && type->id != TYPE_NOTHING)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s needs conditions of type UInt8, not %s", call->function->name,
             type_name(context->arena, type));
}

const Vector *run_array_map(const Batch *batch)
{
    Packed packed = arrays_map(batch, 0);
    return batch_arrays(batch, packed.spans, packed.values);
}

static void bind_map(Context *context, Call *call)
{
    require_lambda(call);
    call->result = type_array(context->shared, call_take_mapped(context, call, 0));
}

static void bind_map_apply(Context *context, Call *call)
{
    require_lambda(call);
    const Type *pair = call_take_mapped(context, call, 0);
    if (pair->id != TYPE_TUPLE || pair->child_count != 2 || pair->children[0]->nullable)
        fail(BAD_ARGUMENTS, "The lambda of mapApply must give a key and a value, not %s",
             type_name(context->arena, pair));
    call->result = type_map(context->shared, pair->children[0], pair->children[1]);
}

const Vector *run_array_filter(const Batch *batch)
{
    Packed packed = arrays_map(batch, 0);
    return packed_filter(batch, packed, mask_of_true(batch->arena, packed.values));
}

static void bind_filter(Context *context, Call *call)
{
    require_lambda(call);
    take_conditions(context, call);
    call->result = call->types[0];
}

/* The mask bytes of a span of at most eight elements. */
INLINE u64 short_mask(const u8 *mask, Span span)
{
    u32 half = 4 * span.size;
    return load_u64(mask + span.start) & ~(UINT64_MAX << half << half);
}

INLINE u32 count_true(const u8 *mask, Span span)
{
    return span.size <= 8 ? short_mask(mask, span) * 0x0101010101010101 >> 56
                          : count_nonzero(mask + span.start, span.size);
}

/* From 1, or 0 if there is none. */
INLINE u32 find_true(const u8 *mask, Span span, bool last)
{
    if (span.size <= 8) {
        u64 bytes = short_mask(mask, span);
        return ((last ? bit_width(bytes) : (u32)__builtin_ffsll((i64)bytes)) + 7) / 8;
    }
    const u8 *found = (last ? memrchr : memchr)(mask + span.start, 1, span.size);
    return found ? found - (mask + span.start) + 1 : 0;
}

typedef enum { ASK_ANY, ASK_ALL, ASK_COUNT, ASK_INDEX } Question;

INLINE const Vector *answer(const Batch *batch, Question question)
{
    Packed packed = arrays_map(batch, 0);
    const u8 *mask = mask_of_true(batch->arena, packed.values);
    bool last = manner_of(batch->call).backwards;
    u32 *answers = ARENA_ARRAY(batch->arena, u32, packed.rows);
    for (u32 row = 0; row < packed.rows; row++) {
        Span span = packed.spans[row];
        u32 number = question == ASK_INDEX ? find_true(mask, span, last) : count_true(mask, span);
        answers[row] = question == ASK_ANY ? number > 0 : question == ASK_ALL ? number == span.size : number;
    }
    Vector *result = vector_new(batch->arena, batch->call->result, packed.rows);
    numbers_convert(result->data, result->type->layout, answers, LAYOUT_U32, packed.rows);
    return result;
}

static const Vector *answer_any(const Batch *batch)
{
    return answer(batch, ASK_ANY);
}

static const Vector *answer_all(const Batch *batch)
{
    return answer(batch, ASK_ALL);
}

static const Vector *answer_count(const Batch *batch)
{
    return answer(batch, ASK_COUNT);
}

static const Vector *answer_index(const Batch *batch)
{
    return answer(batch, ASK_INDEX);
}

const Vector *run_array_exists(const Batch *batch)
{
    return run_in_pieces(batch, answer_any);
}

static const Vector *run_all(const Batch *batch)
{
    return run_in_pieces(batch, answer_all);
}

const Vector *run_array_count(const Batch *batch)
{
    return run_in_pieces(batch, answer_count);
}

const Vector *run_array_first_index(const Batch *batch)
{
    return run_in_pieces(batch, answer_index);
}

static void bind_test(Context *context, Call *call)
{
    take_conditions(context, call);
    call->result = type_of(TYPE_UINT8);
}

static void bind_count(Context *context, Call *call)
{
    take_conditions(context, call);
    call->result = type_of(TYPE_UINT32);
}

static void bind_index(Context *context, Call *call)
{
    require_lambda(call);
    bind_count(context, call);
}

const Vector *run_array_first(const Batch *batch)
{
    Call indexing = *batch->call;
    indexing.result = type_of(TYPE_UINT32);
    Batch search = *batch;
    search.call = &indexing;
    u32 *positions = run_array_first_index(&search)->data;
    const Span *spans = batch->arguments[0]->data;
    for (u32 row = 0; row < batch->rows; row++)
        positions[row] = positions[row] ? spans[row].start + positions[row] - 1 : NO_ELEMENT;
    const Vector *elements = elements_under(batch->arguments[0]);
    if (batch->call->types[0]->id == TYPE_MAP)
        elements = pairs_field(batch->arena, elements, 1);
    return elements_pick(batch->arena, batch->call->result, elements, positions, batch->rows);
}

static void bind_first(Context *context, Call *call)
{
    bind_filter(context, call);
    call->result = call->types[0]->children[0];
    if (!manner_of(call).or_null)
        return;
    call_expect(context, call, 0, type_can_be_nullable(call->result), "an array of values that can be NULL");
    call->result = type_nullable(context->shared, call->result);
}

static const Vector *run_fill(const Batch *batch)
{
    Packed packed = arrays_map(batch, 0);
    const u8 *mask = mask_of_true(batch->arena, packed.values);
    bool reversed = manner_of(batch->call).backwards;
    u32 *positions = ARENA_ARRAY(batch->arena, u32, packed.elements->rows);
    for (u32 row = 0; row < packed.rows; row++) {
        Span span = packed.spans[row];
        for (u32 i = 0, source = 0; i < span.size; i++) {
            u32 at = reversed ? span_end(span) - 1 - i : span.start + i;
            source = i == 0 || mask[at] ? at : source;
            positions[at] = source;
        }
    }
    return batch_arrays(batch, packed.spans,
                        vector_gather(batch->arena, packed.elements, positions, packed.elements->rows));
}

static const Vector *run_split(const Batch *batch)
{
    Packed packed = arrays_map(batch, 0);
    const u8 *mask = mask_of_true(batch->arena, packed.values);
    bool cuts_after = manner_of(batch->call).backwards;
    Span *parts = ARENA_ARRAY(batch->arena, Span, packed.elements->rows);
    Span *spans = ARENA_ARRAY(batch->arena, Span, packed.rows);
    u32 count = 0;
    for (u32 row = 0; row < packed.rows; row++) {
        Span span = packed.spans[row];
        u32 first = count;
        for (u32 at = span.start; at < span_end(span); at++) {
            if (at == span.start || mask[at - cuts_after])
                parts[count++] = (Span){ at, 0 };
            parts[count - 1].size++;
        }
        spans[row] = (Span){ first, count - first };
    }
    return batch_arrays(batch, spans, arrays_over(batch->arena, batch->call->types[0], parts, count, packed.elements));
}

static void bind_split(Context *context, Call *call)
{
    bind_filter(context, call);
    call->result = type_array(context->shared, call->result);
}

/* A partial sort is a whole one. */
static const Vector *run_sort(const Batch *batch)
{
    Manner manner = manner_of(batch->call);
    Packed packed = arrays_map(batch, manner.limited);
    if (!batch->call->lambda && batch->call->result->id == TYPE_MAP)
        packed.values = pairs_field(batch->arena, packed.elements, 0);
    const u32 *order = packed_order(batch->arena, packed, manner.backwards);
    return batch_arrays(batch, packed.spans, vector_gather(batch->arena, packed.elements, order, packed.values->rows));
}

static const Vector *run_top(const Batch *batch)
{
    const Vector *sorted = run_sort(batch);
    Packed packed = arrays_pack(batch->arena, sorted);
    const i64 *limits = batch->arguments[0]->data;
    u8 *kept = arena_alloc(batch->arena, packed.elements->rows);
    for (u32 row = 0; row < packed.rows; row++) {
        i64 room = limits[row];
        if (room < 0)
            fail(BAD_ARGUMENTS, "%s cannot take %ld elements", batch->call->function->name, room);
        for (u32 at = packed.spans[row].start; at < span_end(packed.spans[row]); at++)
            kept[at] = !vector_is_null(packed.elements, at) && room-- > 0;
    }
    return packed_filter(batch, packed, kept);
}

static void bind_sort(Context *context, Call *call)
{
    u32 first = manner_of(call).limited;
    if (first)
        call_take_integer(context, call, 0);
    call_take_mapped(context, call, first);
    call->result = call->types[first];
}

static void bind_top(Context *context, Call *call)
{
    bind_sort(context, call);
    call->result = type_array(context->shared, type_plain(context->shared, call->result->children[0]));
    call->can_fail = true;
}

static Types parameters_after_limit(Context *context, const Expr *const *arguments, u32 count)
{
    return element_parameters(context, arguments + 1, count ? count - 1 : 0);
}

static Types fold_parameters(Context *context, const Expr *const *arguments, u32 count)
{
    if (count < 2)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "arrayFold takes a lambda, arrays and a first value");
    Types types = { 0 };
    LIST_ADD(context->arena, &types, arguments[count - 1]->type);
    Types elements = element_parameters(context, arguments, count - 1);
    FOR_EACH (element, elements)
        LIST_ADD(context->arena, &types, *element);
    return types;
}

/* Step n runs the lambda on element n of every row that has one. Rows go longest first, so those are a prefix. */
static const Vector *run_fold(const Batch *batch)
{
    Arena *arena = batch->arena;
    u32 arrays = call_own_count(batch->call) - 1;
    u32 *sizes = ARENA_ARRAY(arena, u32, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        sizes[row] = vector_span(batch->arguments[0], row).size;
    for (u32 i = 1; i < arrays; i++)
        arrays_require_same_sizes(batch, batch->arguments[0]->data, batch->arguments[i]->data);
    const Vector *key = vector_over(arena, type_of(TYPE_UINT32), sizes, NULL, batch->rows);
    const u32 *order = sort_rows(arena, &(Block){ batch->rows, 1, &key }, &(SortKey){ 0, true }, 1, batch->rows);
    const Vector **parameters = ARENA_ARRAY(arena, const Vector *, arrays + 1);
    const Vector *state = vector_gather(arena, batch->arguments[arrays], order, batch->rows);
    u32 *positions = ARENA_ARRAY(arena, u32, batch->rows);
    u32 *places = ARENA_ARRAY(arena, u32, batch->rows);
    LIST(const Vector *) finished = { 0 };
    Arena *scratch[] = { arena_child(arena), arena_child(arena) };
    Batch inner = *batch;
    for (u32 step = 0, active = batch->rows, done = 0; active; step++) {
        inner.arena = scratch[step % 2];
        arena_reset(inner.arena);
        u32 before = active;
        while (active && sizes[order[active - 1]] == step)
            active--;
        for (u32 i = active; i < before; i++)
            places[order[i]] = done++;
        if (active < before)
            LIST_ADD(arena, &finished, vector_copy(arena, vector_slice(inner.arena, state, active, before - active)));
        parameters[0] = vector_slice(inner.arena, state, 0, active);
        for (u32 i = 0; i < arrays; i++) {
            const Span *spans = batch->arguments[i]->data;
            for (u32 j = 0; j < active; j++)
                positions[j] = spans[order[j]].start + step;
            parameters[i + 1] = vector_gather(inner.arena, elements_under(batch->arguments[i]), positions, active);
        }
        state = vector_copy(inner.arena, lambda_run(&inner, parameters, order, active));
    }
    const Vector *results = vector_concat(arena, batch->call->result, finished.items, finished.count);
    return vector_gather(arena, results, places, batch->rows);
}

static void bind_fold(Context *context, Call *call)
{
    require_lambda(call);
    call->result = type_without_low_cardinality(context, call->types[call->count - 1]);
    const Type *step = type_without_low_cardinality(context, call->lambda->body->type);
    if (!type_equal(step, call->result))
        fail(TYPE_MISMATCH, "The lambda of arrayFold gives %s, but its first value is %s",
             type_name(context->arena, step), type_name(context->arena, call->result));
    call->can_fail = call->count > 2;
}

#define OVER_ARRAYS(name, bind, kernel) name, 1, ANY_COUNT, bind, kernel, .lambda_parameters = element_parameters
#define OVER_MAP(name, bind, kernel) name, 1, 1, bind, kernel, .lambda_parameters = pair_parameters

// clang-format off
const Function lambda_functions[] = {
    { OVER_ARRAYS("arrayMap", bind_map, run_array_map),
      .doc = "A lambda's result for each element.", .example = { "arrayMap(x -> x * 2, [1, 2])", "[2,4]" } },
    { OVER_ARRAYS("arrayFilter", bind_filter, run_array_filter),
      .doc = "The elements for which a lambda holds.", .example = { "arrayFilter(x -> x > 1, [1, 2])", "[2]" } },
    { OVER_ARRAYS("arrayExists", bind_test, run_array_exists),
      .doc = "Whether a lambda holds for some element.", .example = { "arrayExists(x -> x > 1, [1, 2])", "1" } },
    { OVER_ARRAYS("arrayAll", bind_test, run_all),
      .doc = "Whether a lambda holds for every element.", .example = { "arrayAll(x -> x > 1, [1, 2])", "0" } },
    { OVER_ARRAYS("arrayCount", bind_count, run_array_count),
      .doc = "For how many elements a lambda holds.", .example = { "arrayCount(x -> x > 1, [1, 2, 3])", "2" } },
    { OVER_ARRAYS("arrayFirstIndex", bind_index, run_array_first_index),
      .doc = "The first position where a lambda holds, or 0.",
      .example = { "arrayFirstIndex(x -> x > 4, [4, 5, 6])", "2" } },
    { OVER_ARRAYS("arrayLastIndex", bind_index, run_array_first_index), .data = &backwards,
      .doc = "The last position where a lambda holds, or 0.",
      .example = { "arrayLastIndex(x -> x > 4, [4, 5, 6])", "3" } },
    { OVER_ARRAYS("arrayFirst", bind_first, run_array_first),
      .doc = "The first element for which a lambda holds, or the default.",
      .example = { "arrayFirst(x -> x > 4, [4, 5, 6])", "5" } },
    { OVER_ARRAYS("arrayLast", bind_first, run_array_first), .data = &backwards,
      .doc = "The last element for which a lambda holds, or the default.",
      .example = { "arrayLast(x -> x > 4, [4, 5, 6])", "6" } },
    { OVER_ARRAYS("arrayFirstOrNull", bind_first, run_array_first), .data = &(const Manner){ .or_null = true },
      .doc = "The first element for which a lambda holds, or NULL.",
      .example = { "arrayFirstOrNull(x -> x > 4, [4])", "\\N" } },
    { OVER_ARRAYS("arrayLastOrNull", bind_first, run_array_first), .data = &(const Manner){ true, .or_null = true },
      .doc = "The last element for which a lambda holds, or NULL.",
      .example = { "arrayLastOrNull(x -> x > 4, [5, 6])", "6" } },
    { OVER_ARRAYS("arrayFill", bind_filter, run_fill),
      .doc = "Repeats the element before wherever a lambda does not hold.",
      .example = { "arrayFill(x -> x > 0, [1, 0, 2])", "[1,1,2]" } },
    { OVER_ARRAYS("arrayReverseFill", bind_filter, run_fill), .data = &backwards,
      .doc = "Repeats the element after wherever a lambda does not hold.",
      .example = { "arrayReverseFill(x -> x > 0, [1, 0, 2])", "[1,2,2]" } },
    { OVER_ARRAYS("arraySplit", bind_split, run_split),
      .doc = "Cuts an array before each element for which a lambda holds.",
      .example = { "arraySplit(x -> x = 2, [1, 2, 3])", "[[1],[2,3]]" } },
    { OVER_ARRAYS("arrayReverseSplit", bind_split, run_split), .data = &backwards,
      .doc = "Cuts an array after each element for which a lambda holds.",
      .example = { "arrayReverseSplit(x -> x = 2, [1, 2, 3])", "[[1,2],[3]]" } },
    { OVER_ARRAYS("arraySort", bind_sort, run_sort),
      .doc = "Sorts elements, by a lambda's results if one is given. NaN and NULL come last.",
      .example = { "arraySort([3, 1, 2])", "[1,2,3]" } },
    { OVER_ARRAYS("arrayReverseSort", bind_sort, run_sort), .data = &backwards,
      .doc = "As arraySort, but descending.", .example = { "arrayReverseSort([3, 1, 2])", "[3,2,1]" } },
    { "arrayPartialSort", 2, ANY_COUNT, bind_sort, run_sort, &(const Manner){ .limited = true },
      .lambda_parameters = parameters_after_limit,
      .doc = "As arraySort, but only the first n elements are sure to be in order.",
      .example = { "arrayPartialSort(1, [3, 1, 2])[1]", "1" } },
    { "arrayPartialReverseSort", 2, ANY_COUNT, bind_sort, run_sort, &(const Manner){ true, .limited = true },
      .lambda_parameters = parameters_after_limit,
      .doc = "As arrayPartialSort, but descending.", .example = { "arrayPartialReverseSort(1, [1, 3, 2])[1]", "3" } },
    { "arrayTopK", 2, ANY_COUNT, bind_top, run_top, &(const Manner){ true, .limited = true },
      .lambda_parameters = parameters_after_limit,
      .doc = "The n greatest elements, in order and without NULL.", .example = { "arrayTopK(2, [1, 3, 2])", "[3,2]" } },
    { "arrayBottomK", 2, ANY_COUNT, bind_top, run_top, &(const Manner){ .limited = true },
      .lambda_parameters = parameters_after_limit,
      .doc = "The n least elements, in order and without NULL.", .example = { "arrayBottomK(2, [1, 3, 2])", "[1,2]" } },
    { "arrayFold", 2, ANY_COUNT, bind_fold, run_fold, .takes_nulls = true, .drops_low_cardinality = true,
      .lambda_parameters = fold_parameters,
      .doc = "Runs a lambda over a running value and each element in turn. The last argument is the first value.",
      .example = { "arrayFold((total, x) -> total + x, [1, 2], toUInt64(4))", "7" } },
    { OVER_MAP("mapApply", bind_map_apply, run_array_map),
      .doc = "A map of the pairs that a lambda gives for each key and value.",
      .example = { "mapApply((k, v) -> (k, v * 2), map('a', 1))", "{'a':2}" } },
    { OVER_MAP("mapFilter", bind_filter, run_array_filter),
      .doc = "The pairs for which a lambda holds.",
      .example = { "mapFilter((k, v) -> v > 1, map('a', 1, 'b', 2))", "{'b':2}" } },
    { OVER_MAP("mapExists", bind_test, run_array_exists),
      .doc = "Whether a lambda holds for some pair.", .example = { "mapExists((k, v) -> v > 1, map('a', 1))", "0" } },
    { OVER_MAP("mapAll", bind_test, run_all),
      .doc = "Whether a lambda holds for every pair.", .example = { "mapAll((k, v) -> v > 0, map('a', 1))", "1" } },
    { OVER_MAP("mapSort", bind_sort, run_sort),
      .doc = "Sorts pairs by key, or by a lambda's results.", .example = { "mapSort(map(2, 0, 1, 0))", "{1:0,2:0}" } },
    { OVER_MAP("mapReverseSort", bind_sort, run_sort), .data = &backwards,
      .doc = "As mapSort, but descending.", .example = { "mapReverseSort(map(1, 0, 2, 0))", "{2:0,1:0}" } },
    { "mapPartialSort", 2, 2, bind_sort, run_sort, &(const Manner){ .limited = true },
      .lambda_parameters = pair_parameters,
      .doc = "As mapSort, but only the first n pairs are sure to be in order.",
      .example = { "mapPartialSort(1, map(2, 0, 1, 0))", "{1:0,2:0}" } },
    { "mapPartialReverseSort", 2, 2, bind_sort, run_sort, &(const Manner){ true, .limited = true },
      .lambda_parameters = pair_parameters,
      .doc = "As mapPartialSort, but descending.",
      .example = { "mapPartialReverseSort(1, map(1, 0, 2, 0))", "{2:0,1:0}" } },
    { 0 },
};
// clang-format on

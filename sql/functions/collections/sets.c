/* Arrays as sets. Every value gets a word, which is the value itself if it fits and otherwise its hash, so the loops
 * are the same for all types. */
#include "sql/functions/collections/sets.h"

#include <math.h>

#include "runtime/base/hash.h"
#include "runtime/column/compare.h"
#include "runtime/column/selection.h"
#include "sql/functions/families.h"
#include "sql/functions/numeric/operands.h"

/* Up to this size, looking back over the row is faster than a table. */
#define SHORT_ARRAY 12

typedef struct {
    const Vector *values;
    const u64 *words;
    bool exact; /* equal words mean identical values */
} Words;

static Words words_of(Arena *arena, const Vector *values)
{
    u32 count = values->rows;
    u64 *words = ARENA_ARRAY(arena, u64, count);
    if (values->form == VECTOR_DICTIONARY && values->entries->rows <= count) {
        Words entries = words_of(arena, values->entries);
        gather_values(words, entries.words, sizeof(u64), values->codes, count);
        return (Words){ values, words, entries.exact };
    }
    values = vector_flatten(arena, values);
    Layout layout = values->type->layout;
    bool exact = layout < NATIVE_LAYOUTS;
    if (exact) {
        numbers_convert(words, LAYOUT_U64, values->data, type_integer(false, values->type->width)->layout, count);
    } else if (layout == LAYOUT_STRING) {
        hash_strings(words, values->data, count);
    } else if (layout == LAYOUT_TUPLE) {
        memset(words, 0, count * sizeof(u64));
        for (u32 field = 0; field < values->type->child_count; field++) {
            const u64 *part = words_of(arena, values->children[field]).words;
            for (u32 i = 0; i < count; i++)
                words[i] = hash_combine(hash_combine(0, words[i]), part[i]);
        }
    } else {
        for (u32 i = 0; i < count; i++)
            words[i] = value_hash(values, i);
    }
    for (u32 i = 0; values->nulls && i < count; i++)
        words[i] = values->nulls[i] ? UINT64_MAX : words[i];
    return (Words){ values, words, exact && (!values->nulls || values->type->width < sizeof(u64)) };
}

INLINE bool same_at(const Words *a, u32 i, const Words *b, u32 j)
{
    if (a->words[i] != b->words[j])
        return false;
    if (a->exact && b->exact)
        return true;
    bool same_entry = a == b && a->values->codes && a->values->codes[i] == a->values->codes[j];
    return same_entry || value_identical(a->values, i, b->values, j);
}

const u32 *packed_firsts(Arena *arena, Packed packed)
{
    Words words = words_of(arena, packed.values);
    u32 *firsts = ARENA_ARRAY(arena, u32, packed.values->rows);
    u32 longest = 1;
    for (u32 row = 0; row < packed.rows; row++)
        longest = MAX(longest, packed.spans[row].size);
    /* A slot holds a position plus one. Those of earlier rows count as empty, so it is never cleared. */
    u32 *slots = ARENA_ZEROED(arena, u32, next_power_of_two(3 * (u64)longest));
    for (u32 row = 0; row < packed.rows; row++) {
        Span span = packed.spans[row];
        for (u32 at = span.start; span.size <= SHORT_ARRAY && at < span_end(span); at++) {
            u32 first = span.start;
            while (first < at && !same_at(&words, first, &words, at))
                first++;
            firsts[at] = first;
        }
        if (span.size <= SHORT_ARRAY)
            continue;
        u64 mask = next_power_of_two(3 * (u64)span.size) - 1;
        for (u32 at = span.start; at < span_end(span); at++) {
            u64 slot = hash_u64(words.words[at]) & mask;
            while (slots[slot] > span.start && !same_at(&words, slots[slot] - 1, &words, at))
                slot = (slot + 1) & mask;
            slots[slot] = slots[slot] > span.start ? slots[slot] : at + 1;
            firsts[at] = slots[slot] - 1;
        }
    }
    return firsts;
}

static void bind_same_type(Context *context, Call *call)
{
    call_take_mapped(context, call, 0);
    call->result = call->types[0];
}

static const Vector *run_distinct(const Batch *batch)
{
    Packed packed = arrays_pack(batch->arena, batch->arguments[0]);
    const u32 *firsts = packed_firsts(batch->arena, packed);
    const u8 *nulls = vector_nulls(batch->arena, packed.elements);
    u8 *kept = arena_alloc(batch->arena, packed.elements->rows);
    for (u32 i = 0, count = packed.elements->rows; i < count; i++)
        kept[i] = firsts[i] == i && !(nulls && nulls[i]);
    return packed_filter(batch, packed, kept);
}

static void bind_distinct(Context *context, Call *call)
{
    call->result = type_array(context->shared, type_plain(context->shared, call_take_mapped(context, call, 0)));
}

static const Vector *run_compact(const Batch *batch)
{
    Packed packed = arrays_map(batch, 0);
    Words words = words_of(batch->arena, packed.values);
    u8 *kept = arena_alloc(batch->arena, packed.elements->rows + 1);
    for (u32 i = 1, count = packed.elements->rows; i < count; i++)
        kept[i] = !same_at(&words, i - 1, &words, i);
    for (u32 row = 0; row < packed.rows; row++)
        kept[packed.spans[row].start] = 1;
    return packed_filter(batch, packed, kept);
}

static const Vector *run_uniq(const Batch *batch)
{
    Packed packed = arrays_pack(batch->arena, batch->arguments[0]);
    const u32 *firsts = packed_firsts(batch->arena, packed);
    u32 *counts = ARENA_ZEROED(batch->arena, u32, batch->rows);
    for (u32 row = 0; row < packed.rows; row++) {
        for (u32 at = packed.spans[row].start, end = span_end(packed.spans[row]); at < end; at++)
            counts[row] += firsts[at] == at;
    }
    return batch_values(batch, counts);
}

/* Several arrays count as one array of tuples. */
static void bind_uniq(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        call_take_array(context, call, i);
    if (call->count > 1)
        call_set_argument(context, call, 0, expr_call(context, STR("arrayZip"), call->arguments, call->count));
    call->count = 1;
    call->result = type_of(TYPE_UINT32);
    call->costly = true;
}

typedef enum { IN_ALL, IN_ANY, NOT_IN_ALL, ONLY_IN_FIRST } Membership;

/* Joins each row's arrays, and counts how many of them hold each value. */
static const Vector *run_combine(const Batch *batch)
{
    Arena *arena = batch->arena;
    Membership wanted = *(const Membership *)batch->call->data;
    u32 count = batch->call->count;
    Packed packed = arrays_pack(arena, arrays_join(arena, batch->arguments, count));
    u32 total = packed.elements->rows;
    const u32 *firsts = packed_firsts(arena, packed);
    u32 *holders = ARENA_ZEROED(arena, u32, total);
    u32 *last_holder = ARENA_ZEROED(arena, u32, total);
    for (u32 row = 0, at = 0; row < packed.rows; row++) {
        for (u32 array = 1; array <= count; array++) {
            for (u32 end = at + ((const Span *)batch->arguments[array - 1]->data)[row].size; at < end; at++) {
                holders[firsts[at]] += last_holder[firsts[at]] != array;
                last_holder[firsts[at]] = array;
            }
        }
    }
    u8 *kept = arena_alloc(arena, total);
    for (u32 at = 0; at < total; at++) {
        bool suits = wanted == IN_ANY || (holders[at] == count) == (wanted == IN_ALL);
        kept[at] = wanted == ONLY_IN_FIRST ? last_holder[firsts[at]] == 1 : firsts[at] == at && suits;
    }
    return packed_filter(batch, packed, kept);
}

static void bind_combine(Context *context, Call *call)
{
    call->result = call_unify_arrays(context, call);
    call->costly = true;
}

/* A short constant is searched as it is, rather than joined to every row. */
static const Vector *run_except(const Batch *batch)
{
    Arena *arena = batch->arena;
    const Vector *unwanted = batch->arguments[1];
    if (unwanted->form != VECTOR_CONSTANT || vector_span(unwanted, 0).size > SHORT_ARRAY) {
        Batch flat = *batch;
        flat.arguments =
            (const Vector *[]){ vector_flatten(arena, batch->arguments[0]), vector_flatten(arena, unwanted) };
        return run_combine(&flat);
    }
    Packed packed = arrays_pack(arena, batch->arguments[0]);
    Span span = vector_span(unwanted, 0);
    Words a = words_of(arena, packed.elements);
    Words b = words_of(arena, elements_under(unwanted));
    u32 total = packed.elements->rows;
    u8 *kept = memset(arena_alloc(arena, total), 1, total);
    for (u32 j = span.start; j < span_end(span); j++) {
        for (u32 i = 0; i < total; i++)
            kept[i] &= a.exact && b.exact ? a.words[i] != b.words[j] : !same_at(&a, i, &b, j);
    }
    return packed_filter(batch, packed, kept);
}

static void bind_except(Context *context, Call *call)
{
    const Type *first = type_plain(context->shared, call_take_array(context, call, 0));
    const Type *second = type_plain(context->shared, call_take_array(context, call, 1));
    if (!type_equal(first, second) && first->id != TYPE_NOTHING && second->id != TYPE_NOTHING)
        call_refuse_pair(context, call);
    const Type *result = call->types[0];
    bind_combine(context, call);
    call->takes_constants = true;
    if (first->id != TYPE_NOTHING)
        call->result = result;
}

/* The narrower of two types, which holds whatever is in both. */
static const Type *narrower(Context *context, const Type *a, const Type *b)
{
    const Type *type = NULL;
    if (a->id == TYPE_NOTHING || b->id == TYPE_NOTHING)
        type = type_of(TYPE_NOTHING);
    else if (type_is_number(a) && type_is_number(b) && type_is_float(a) != type_is_float(b))
        type = type_is_float(a) ? b : a;
    else if (type_is_number(a) && type_is_number(b))
        type = a->width < b->width || (a->width == b->width && !layout_is_signed_integer(a->layout)) ? a : b;
    else
        type = common_type(context, (const Type *[]){ a, b }, 2);
    return type_with_flags(context->shared, type, a->nullable && b->nullable, false);
}

static const Vector *run_intersect(const Batch *batch)
{
    Call wide = *batch->call;
    wide.result = wide.types[0];
    Batch common = *batch;
    common.call = &wide;
    return vector_cast(batch->context, batch->arena, run_combine(&common), batch->call->result, CAST_INSERT);
}

static void bind_intersect(Context *context, Call *call)
{
    const Type *element = call_take_array(context, call, 0);
    bool has_unsigned = false;
    bool has_signed = false;
    for (u32 i = 0; i < call->count; i++) {
        const Type *other = call_take_array(context, call, i);
        element = narrower(context, element, other);
        has_unsigned |= other->id == TYPE_UINT64;
        has_signed |= type_is_integer(other) && layout_is_signed_integer(other->layout);
    }
    for (u32 i = 0; has_unsigned && has_signed && i < call->count; i++) {
        const Type *wide = type_with_flags_of(context, type_of(TYPE_INT128), call->types[i]->children[0]);
        call_cast_argument(context, call, i, type_array(context->shared, wide));
    }
    bind_combine(context, call);
    call->result = type_array(context->shared, element);
    if (element->id == TYPE_NOTHING && !element->nullable)
        call->replacement = expr_default(context, call->result);
}

/* ClickHouse counts repeated elements in the union. */
static void bind_jaccard_index(Context *context, Call *call)
{
    const Expr *both = EXPR_CALL_OF(context, "length", expr_call(context, STR("arrayIntersect"), call->arguments, 2));
    const Expr *sizes = EXPR_CALL_OF(context, "plus", EXPR_CALL_OF(context, "length", call->arguments[0]),
                                     EXPR_CALL_OF(context, "length", call->arguments[1]));
    if (call->types[0]->children[0]->id == TYPE_NOTHING && call->types[1]->children[0]->id == TYPE_NOTHING)
        call_refuse_pair(context, call);
    call->replacement = EXPR_CALL_OF(context, "divide", both, EXPR_CALL_OF(context, "minus", sizes, both));
}

/* Words that compare floats as `equals` does: both zeros match, and a NaN matches nothing in the other array. */
static Words comparable_words(Arena *arena, const Vector *values, u32 side)
{
    Words words = words_of(arena, values);
    if (!type_is_float(values->type))
        return words;
    bool is_single = values->type->layout == LAYOUT_F32;
    u64 magnitude = is_single ? INT32_MAX : INT64_MAX;
    u64 infinity = is_single ? load_u32(&(f32){ INFINITY }) : load_u64(&(f64){ INFINITY });
    const u8 *nulls = vector_nulls(arena, values);
    u64 *bits = (u64 *)words.words;
    for (u32 i = 0, rows = values->rows; i < rows; i++) {
        u64 word = bits[i] & magnitude ? bits[i] : 0;
        if (!nulls || !nulls[i])
            bits[i] = (word & magnitude) > infinity ? UINT64_MAX - 1 - side : word;
    }
    return words;
}

typedef enum { HOLDS_ANY, HOLDS_ALL, HOLDS_RUN, HOLDS_PREFIX, HOLDS_SUFFIX } Holding;

static bool holds(Holding holding, const Words *a, Span whole, const Words *b, Span part)
{
    if (holding == HOLDS_ANY || holding == HOLDS_ALL) {
        for (u32 j = part.start; j < span_end(part); j++) {
            u32 i = whole.start;
            while (i < span_end(whole) && !same_at(a, i, b, j))
                i++;
            if ((i < span_end(whole)) == (holding == HOLDS_ANY))
                return holding == HOLDS_ANY;
        }
        return holding == HOLDS_ALL;
    }
    if (part.size > whole.size)
        return false;
    u32 last = holding == HOLDS_PREFIX ? whole.start : span_end(whole) - part.size;
    for (u32 start = holding == HOLDS_SUFFIX ? last : whole.start; start <= last; start++) {
        u32 matched = 0;
        while (matched < part.size && same_at(a, start + matched, b, part.start + matched))
            matched++;
        if (matched == part.size)
            return true;
    }
    return false;
}

static const Vector *run_holds(const Batch *batch)
{
    Holding holding = *(const Holding *)batch->call->data;
    Operand wholes = operand_of(batch->arguments[0]);
    Operand parts = operand_of(batch->arguments[1]);
    Words a = comparable_words(batch->arena, elements_under(batch->arguments[0]), 0);
    Words b = comparable_words(batch->arena, elements_under(batch->arguments[1]), 1);
    u8 *results = arena_alloc(batch->arena, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Span whole = OPERAND_AT(Span, wholes, row);
        Span part = OPERAND_AT(Span, parts, row);
        if ((u64)whole.size * part.size > BLOCK_ROWS)
            context_check(batch->context);
        results[row] = holds(holding, &a, whole, &b, part);
    }
    return batch_values(batch, results);
}

static void bind_holds(Context *context, Call *call)
{
    call_unify_arrays(context, call);
    call->result = type_of(TYPE_UINT8);
    call->takes_constants = true;
    call->costly = true;
}

typedef struct {
    Packed arrays;
    Words words;
    const f64 *weights; /* NULL if every edit costs 1 */
} Edited;

static Edited edited_of(const Batch *batch, u32 index)
{
    Edited edited = { arrays_pack(batch->arena, batch->arguments[index]) };
    edited.words = words_of(batch->arena, edited.arrays.elements);
    if (batch->call->count > 2) {
        Packed weights = arrays_pack(batch->arena, batch->arguments[index + 2]);
        arrays_require_same_sizes(batch, edited.arrays.spans, weights.spans);
        edited.weights = vector_flatten(batch->arena, weights.elements)->data;
    }
    return edited;
}

/* With weights, a replacement costs as much as a deletion and an insertion. `*total` is what all elements weigh. */
static f64 cheapest_edits(const Batch *batch, Edited *from, Edited *to, u32 row, f64 *costs, f64 *total)
{
    Span target = to->arrays.spans[row];
    costs[0] = 0;
    for (u32 j = 0; j < target.size; j++)
        costs[j + 1] = costs[j] + (to->weights ? to->weights[target.start + j] : 1);
    *total = costs[target.size];
    for (u32 at = from->arrays.spans[row].start; at < span_end(from->arrays.spans[row]); at++) {
        if (at % TILE_ROWS == 0)
            context_check(batch->context);
        f64 deletion = from->weights ? from->weights[at] : 1;
        f64 diagonal = costs[0];
        costs[0] += deletion;
        for (u32 j = 0; j < target.size; j++) {
            f64 insertion = to->weights ? to->weights[target.start + j] : 1;
            f64 replacement = to->weights ? deletion + insertion : 1;
            f64 replaced = diagonal + (same_at(&from->words, at, &to->words, target.start + j) ? 0 : replacement);
            diagonal = costs[j + 1];
            costs[j + 1] = MIN(MIN(replaced, diagonal + deletion), costs[j] + insertion);
        }
    }
    *total += costs[0];
    return costs[target.size];
}

/* `data` is set for the similarity. */
static const Vector *run_edit_distance(const Batch *batch)
{
    Edited from = edited_of(batch, 0);
    Edited to = edited_of(batch, 1);
    f64 *costs = ARENA_ARRAY(batch->arena, f64, to.arrays.elements->rows + 1);
    f64 *results = ARENA_ARRAY(batch->arena, f64, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        f64 total;
        f64 cost = cheapest_edits(batch, &from, &to, row, costs, &total);
        results[row] = !batch->call->data ? cost : cost == 0 || total == 0 ? 1 : 1 - cost / total;
    }
    return batch_result_of(batch, results, LAYOUT_F64);
}

static void bind_edit_distance(Context *context, Call *call)
{
    u32 count = call->count;
    call->count = 2;
    bind_combine(context, call);
    call->count = count;
    call->result = type_of(count > 2 ? TYPE_FLOAT64 : TYPE_UINT32);
    call->can_fail = count > 2;
    for (u32 i = 2; i < count; i++) {
        const Type *weight = call_take_array(context, call, i);
        call_expect(context, call, i, type_is_number(weight) && !weight->nullable, "an array of numbers");
        call_cast_argument(context, call, i, type_array(context->shared, call->result));
    }
}

void bind_array_affix(Context *context, Call *call, bool at_end)
{
    static const Holding affixes[] = { HOLDS_PREFIX, HOLDS_SUFFIX };
    bind_holds(context, call);
    call->kernel = run_holds;
    call->data = &affixes[at_end];
}

// clang-format off
const Function array_set_functions[] = {
    { "arrayDistinct", 1, 1, bind_distinct, run_distinct,
      .doc = "The first of each value, without NULL.", .example = { "arrayDistinct([2, 1, 2])", "[2,1]" } },
    { "arrayCompact", 1, ANY_COUNT, bind_same_type, run_compact, .lambda_parameters = element_parameters,
      .doc = "Drops elements that repeat the one before.", .example = { "arrayCompact([1, 1, 2, 1])", "[1,2,1]" } },
    { "arrayUniq", 1, ANY_COUNT, bind_uniq, run_uniq,
      .doc = "How many different elements there are.", .example = { "arrayUniq([2, 1, 2])", "2" } },
    { "arrayIntersect", 1, ANY_COUNT, bind_intersect, run_intersect, &(const Membership){ IN_ALL },
      .doc = "The values that are in every array.", .example = { "arrayIntersect([1, 2], [2, 3])", "[2]" } },
    { "arrayUnion", 1, ANY_COUNT, bind_combine, run_combine, &(const Membership){ IN_ANY },
      .doc = "The values that are in any array.", .example = { "arraySort(arrayUnion([1, 2], [2, 3]))", "[1,2,3]" } },
    { "arraySymmetricDifference", 1, ANY_COUNT, bind_combine, run_combine, &(const Membership){ NOT_IN_ALL },
      .doc = "The values that are in some arrays but not all.",
      .example = { "arraySymmetricDifference([1, 2], [2])", "[1]" } },
    { "arrayExcept", 2, 2, bind_except, run_except, &(const Membership){ ONLY_IN_FIRST },
      .doc = "The elements that a second array lacks.", .example = { "arrayExcept([1, 2, 1], [2])", "[1,1]" } },
    { "arrayJaccardIndex", 2, 2, bind_jaccard_index,
      .doc = "The size of two arrays' intersection over that of their union.",
      .example = { "arrayJaccardIndex([1, 2], [2])", "0.5" } },
    { "arrayLevenshteinDistance", 2, 2, bind_edit_distance, run_edit_distance,
      .doc = "The fewest insertions, deletions and replacements that turn one array into another.",
      .example = { "arrayLevenshteinDistance([1, 2, 4], [2, 3])", "2" } },
    { "arrayLevenshteinDistanceWeighted", 4, 4, bind_edit_distance, run_edit_distance,
      .doc = "The least weight to delete and insert to turn one array into another, given the weights of both.",
      .example = { "arrayLevenshteinDistanceWeighted([1, 2], [1, 3], [1, 2], [3, 4])", "6" } },
    { "arraySimilarity", 4, 4, bind_edit_distance, run_edit_distance, &(const bool){ true },
      .doc = "The share of all the weight that arrayLevenshteinDistanceWeighted leaves alone.",
      .example = { "arraySimilarity([1, 2], [1, 3], [1, 2], [3, 4])", "0.4" } },
    { "hasAny", 2, 2, bind_holds, run_holds, &(const Holding){ HOLDS_ANY },
      .doc = "Whether two arrays share an element.", .example = { "hasAny([1, 2], [2, 3])", "1" } },
    { "hasAll", 2, 2, bind_holds, run_holds, &(const Holding){ HOLDS_ALL },
      .doc = "Whether an array has every element of another.", .example = { "hasAll([1, 2], [2, 3])", "0" } },
    { "hasSubstr", 2, 2, bind_holds, run_holds, &(const Holding){ HOLDS_RUN },
      .doc = "Whether an array has another's elements side by side, in order.",
      .example = { "hasSubstr([1, 2, 3], [2, 3])", "1" } },
    { 0 },
};
// clang-format on

#include "sql/functions/collections/arrays.h"

#include "runtime/column/selection.h"
#include "runtime/column/sort.h"
#include "sql/functions/open/open.h"

#define MOST_ELEMENTS (1U << 30)
#define MOST_COUNTED 8
#define PIECE_ELEMENTS (1U << 19)

const Type *type_without_low_cardinality(Context *context, const Type *type)
{
    if (type->id != TYPE_ARRAY && type->id != TYPE_TUPLE && type->id != TYPE_MAP)
        return type_with_flags(context->shared, type, type->nullable, false);
    const Type **children = ARENA_ARRAY(context->shared, const Type *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        children[i] = type_without_low_cardinality(context, type->children[i]);
    Type *copy = arena_copy(context->shared, type, sizeof *type);
    copy->children = children;
    return copy;
}

const Type *call_take_array(Context *context, Call *call, u32 index)
{
    call_expect(context, call, index, call->types[index]->id == TYPE_ARRAY, "an array");
    call->types[index] = type_without_low_cardinality(context, call->types[index]);
    return call->types[index]->children[0];
}

const Type *call_take_map(Context *context, Call *call, u32 index)
{
    call_expect(context, call, index, call->types[index]->id == TYPE_MAP, "a map");
    return call->types[index]->children[0];
}

const Type *call_unify_arrays(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        call_take_array(context, call, i);
    const Type *type = common_type(context, call->types, call->count);
    for (u32 i = 0; i < call->count; i++)
        call_cast_argument(context, call, i, type);
    return type;
}

void call_take_integer(Context *context, Call *call, u32 index)
{
    call_expect(context, call, index, type_is_integer(call->types[index]), "an integer");
    call_take_i64(context, call, index);
}

static const Type *element_of(Context *context, const Expr *argument, TypeId wanted)
{
    if (argument->type->id != wanted)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "This lambda needs %s to run over, not %s",
             wanted == TYPE_MAP ? "a map" : "an array", type_name(context->arena, argument->type));
    return type_without_low_cardinality(context, argument->type->children[0]);
}

Types element_parameters(Context *context, const Expr *const *arguments, u32 count)
{
    Types types = { 0 };
    for (u32 i = 0; i < count; i++)
        LIST_ADD(context->arena, &types, element_of(context, arguments[i], TYPE_ARRAY));
    return types;
}

Types pair_parameters(Context *context, const Expr *const *arguments, u32 count)
{
    if (count == 0)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "This lambda needs a map to run over");
    return (Types){ (const Type **)element_of(context, arguments[count - 1], TYPE_MAP)->children, 2 };
}

const Type *call_take_mapped(Context *context, Call *call, u32 first)
{
    bool of_map = call->function->lambda_parameters == pair_parameters;
    if (!call->lambda && call->count > first + 1)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s needs a lambda first, to take several arrays", call->function->name);
    for (u32 i = first; i < call->count; i++)
        (of_map ? call_take_map : call_take_array)(context, call, i);
    call->can_fail = call->count > first + 1;
    call->costly = true;
    return type_without_low_cardinality(context,
                                        call->lambda ? call->lambda->body->type : call->types[first]->children[0]);
}

void call_cast_mapped(Context *context, Call *call, const Type *type)
{
    if (call->lambda)
        call_cast_lambda(context, call, type);
    else
        call_cast_argument(context, call, 0, type_array(context->shared, type));
}

const Expr *call_operand(Context *context, const Call *call, u32 arrays, u32 index)
{
    if (index < arrays)
        return expr_column(context, index, type_without_low_cardinality(context, call->types[index]->children[0]));
    return call_constant(call, index) ? call->arguments[index] : expr_column(context, index, call->types[index]);
}

void call_use_lambda(Context *context, Call *call, u32 arrays, const Expr *body)
{
    call->lambda = ARENA_NEW(context->shared, Lambda, body, arrays, call->count - arrays);
    call->can_fail = body->can_fail || arrays > 1;
    call->costly = true;
}

u32 checked_element_count(u64 count)
{
    if (count > MOST_ELEMENTS)
        fail(TOO_LARGE_ARRAY_SIZE, "The arrays of one block cannot hold %lu elements; the most is %u", count,
             MOST_ELEMENTS);
    return count;
}

u32 spans_lay_out(Span *spans, u32 rows)
{
    u64 total = 0;
    for (u32 row = 0; row < rows; row++) {
        spans[row].start = total;
        total += spans[row].size;
    }
    return checked_element_count(total);
}

KERNEL bool lie_end_to_end(const Span *spans, u32 rows)
{
    u32 gaps = 0;
    for (size_t row = 1; row < rows; row++)
        gaps |= spans[row].start ^ (spans[row - 1].start + spans[row - 1].size);
    return gaps == 0;
}

Packed arrays_pack(Arena *arena, const Vector *arrays)
{
    arrays = vector_flatten(arena, arrays);
    u32 rows = arrays->rows;
    const Span *given = arrays->data;
    const Vector *elements = arrays->children[0];
    bool in_order = rows > 0 && lie_end_to_end(given, rows);
    if (in_order)
        elements = vector_slice(arena, elements, given[0].start, span_end(given[rows - 1]) - given[0].start);
    if (in_order && given[0].start == 0)
        return (Packed){ given, rows, elements, elements };
    Span *spans = arena_copy(arena, given, rows * sizeof *spans);
    u32 total = spans_lay_out(spans, rows);
    if (!in_order) {
        u32 *positions = ARENA_ARRAY(arena, u32, total);
        for (u32 row = 0; row < rows; row++) {
            for (size_t i = 0, size = spans[row].size; i < size; i++)
                positions[spans[row].start + i] = given[row].start + i;
        }
        elements = vector_gather(arena, elements, positions, total);
    }
    return (Packed){ spans, rows, elements, elements };
}

Packed packed_merge(Arena *arena, Packed outer, Packed inner)
{
    Span *spans = ARENA_ARRAY(arena, Span, outer.rows);
    for (u32 row = 0, start = 0; row < outer.rows; row++) {
        u32 end = outer.spans[row].size ? span_end(inner.spans[span_end(outer.spans[row]) - 1]) : start;
        spans[row] = (Span){ start, end - start };
        start = end;
    }
    return (Packed){ spans, outer.rows, inner.elements, inner.values };
}

const u32 *packed_rows(Arena *arena, Packed packed)
{
    enum { STEP = 8 };
    u32 *rows = ARENA_ARRAY(arena, u32, packed.elements->rows + STEP);
    for (u32 row = 0; row < packed.rows; row++) {
        Span span = packed.spans[row];
        /* Whole steps, which the next row overwrites, spare short arrays a branch on their size. */
        for (size_t at = span.start; at <= span_end(span); at += STEP) {
            for (size_t i = 0; i < STEP; i++)
                rows[at + i] = row;
        }
    }
    return rows;
}

/* One sort of all the block's values, by row and then by value. */
static bool are_all_short(Packed packed)
{
    u32 longest = 0;
    for (u32 row = 0; row < packed.rows; row++)
        longest = MAX(longest, packed.spans[row].size);
    return longest <= MOST_COUNTED;
}

/* Words in the wanted order with NULL last, or NULL if the values have no such form. */
static const u64 *order_words(Arena *arena, const Vector *values, bool descending)
{
    const Type *type = values->type;
    if (!layout_is_native_integer(type->layout) || (type->nullable && type->width == sizeof(u64)))
        return NULL;
    const i64 *integers = vector_integers(arena, values);
    const u8 *nulls = vector_nulls(arena, values);
    u64 flip = ((u64)(type->layout != LAYOUT_U64) << 63) ^ (descending ? UINT64_MAX : 0);
    u64 *words = ARENA_ARRAY(arena, u64, values->rows);
    for (u32 i = 0, count = values->rows; i < count; i++)
        words[i] = (integers[i] ^ flip) | (nulls ? -(u64)nulls[i] : 0);
    return words;
}

/* A value's place is the number of those that come before it, which takes no branch to count. */
static const u32 *order_by_counting(Arena *arena, Packed packed, const u64 *words, SortKey key)
{
    Block values = { packed.values->rows, 1, &packed.values };
    u32 *order = ARENA_ARRAY(arena, u32, values.rows);
    for (u32 row = 0; row < packed.rows; row++) {
        u32 start = packed.spans[row].start;
        u32 size = packed.spans[row].size;
        u32 places[MOST_COUNTED];
        for (u32 i = 0; i < size; i++) {
            u32 place = i;
            for (u32 j = 0; j < i; j++) {
                bool overtakes = words ? words[start + i] < words[start + j]
                                       : sort_compare(&values, start + i, &values, start + j, &key, 1) < 0;
                place -= overtakes;
                places[j] += overtakes;
            }
            places[i] = place;
        }
        for (u32 i = 0; i < size; i++)
            order[start + places[i]] = start + i;
    }
    return order;
}

const u32 *packed_order(Arena *arena, Packed packed, bool descending)
{
    packed.values = vector_order_keys(arena, packed.values);
    if (are_all_short(packed)) {
        const u64 *words = order_words(arena, packed.values, descending);
        if (words || packed.values->type->layout == LAYOUT_ARRAY)
            return order_by_counting(arena, packed, words, (SortKey){ 0, descending });
    }
    u32 total = packed.values->rows;
    const u32 *rows = packed_rows(arena, packed);
    const Vector *columns[] = { vector_over(arena, type_of(TYPE_UINT32), rows, NULL, total), packed.values };
    SortKey keys[] = { { 0 }, { 1, descending } };
    return total ? sort_rows(arena, &(Block){ total, 2, columns }, keys, 2, total) : rows;
}

void arrays_require_same_sizes(const Batch *batch, const Span *a, const Span *b)
{
    for (u32 row = 0; row < batch->rows; row++) {
        if (a[row].size != b[row].size)
            fail(SIZES_OF_ARRAYS_DONT_MATCH, "%s needs arrays of one size, not of %u and %u elements",
                 batch->call->function->name, a[row].size, b[row].size);
    }
}

Packed arrays_map(const Batch *batch, u32 first)
{
    Arena *arena = batch->arena;
    const Lambda *lambda = batch->call->lambda;
    Packed packed = arrays_pack(arena, batch->arguments[first]);
    if (!lambda)
        return packed;
    u32 count = call_own_count(batch->call) - first;
    const Vector **parameters = ARENA_ARRAY(arena, const Vector *, count);
    parameters[0] = packed.elements;
    for (u32 i = 1; i < count; i++) {
        Packed other = arrays_pack(arena, batch->arguments[first + i]);
        arrays_require_same_sizes(batch, packed.spans, other.spans);
        parameters[i] = other.elements;
    }
    if (lambda->parameter_count > count)
        parameters = vector_flatten(arena, packed.elements)->children;
    bool needs_rows = false;
    for (u32 i = first + count; i < batch->call->count; i++)
        needs_rows |= batch->arguments[i]->form != VECTOR_CONSTANT;
    packed.values =
        lambda_run(batch, parameters, needs_rows ? packed_rows(arena, packed) : NULL, packed.elements->rows);
    return packed;
}

/* For each position up to and including `count`, how many bytes of the mask before it are 1. */
static const u32 *mask_running_counts(Arena *arena, const u8 *mask, u32 count)
{
    u32 *before = ARENA_ARRAY(arena, u32, (size_t)count + 1);
    u32 total = 0;
    for (u32 i = 0; i < count; i++) {
        before[i] = total;
        total += mask[i];
    }
    before[count] = total;
    return before;
}

const Vector *packed_filter(const Batch *batch, Packed packed, const u8 *mask)
{
    u32 total = packed.elements->rows;
    const u32 *before = mask_running_counts(batch->arena, mask, total);
    Span *spans = ARENA_ARRAY(batch->arena, Span, packed.rows);
    for (u32 row = 0; row < packed.rows; row++) {
        u32 start = before[packed.spans[row].start];
        spans[row] = (Span){ start, before[span_end(packed.spans[row])] - start };
    }
    u32 *kept = ARENA_ARRAY(batch->arena, u32, before[total] + SELECTION_SLACK);
    u32 count = select_nonzero(kept, mask, total);
    return batch_arrays(batch, spans, vector_gather(batch->arena, packed.elements, kept, count));
}

const Vector *run_in_pieces(const Batch *batch, Kernel *kernel)
{
    const Span *spans = batch->arguments[0]->data;
    u64 total = 0;
    for (u32 row = 0; row < batch->rows; row++)
        total += spans[row].size;
    if (total <= PIECE_ELEMENTS)
        return kernel(batch);
    u32 step = CEIL_DIV(batch->rows, CEIL_DIV(total, PIECE_ELEMENTS));
    size_t width = batch->call->result->width;
    u8 *results = arena_array(batch->arena, batch->rows, width);
    Block all = { batch->rows, batch->call->count, (const Vector **)batch->arguments };
    Batch piece = *batch;
    piece.arena = arena_child(batch->arena);
    for (u32 start = 0; start < batch->rows; start += piece.rows) {
        piece.rows = MIN(step, batch->rows - start);
        piece.arguments = block_slice(piece.arena, &all, start, piece.rows).columns;
        memcpy(results + start * width, kernel(&piece)->data, piece.rows * width);
        arena_reset(piece.arena);
    }
    arena_destroy(piece.arena);
    return batch_values(batch, results);
}

const Vector *elements_pick(Arena *arena, const Type *type, const Vector *elements, u32 *positions, u32 count)
{
    u32 missing = 0;
    for (u32 i = 0; i < count; i++)
        missing += positions[i] == NO_ELEMENT;
    if (missing == 0)
        return vector_gather(arena, elements, positions, count);
    if (missing == count)
        return vector_defaults(arena, type, count);
    const Vector *both[] = { vector_defaults(arena, type, 1), elements->entries };
    bool keeps_codes = elements->form == VECTOR_DICTIONARY && elements->entries->rows <= count;
    if (keeps_codes) {
        for (u32 i = 0; i < count; i++)
            positions[i] = positions[i] == NO_ELEMENT ? 0 : elements->codes[positions[i]] + 1;
        return vector_dictionary(arena, vector_concat(arena, type, both, 2), positions, count);
    }
    u32 *found = ARENA_ARRAY(arena, u32, count);
    for (u32 i = 0, next = 0; i < count; i++) {
        bool present = positions[i] != NO_ELEMENT;
        found[next] = positions[i];
        next += present;
        positions[i] = present * next;
    }
    both[1] = vector_gather(arena, elements, found, count - missing);
    return vector_gather(arena, vector_concat(arena, type, both, 2), positions, count);
}

const Vector *arrays_over(Arena *arena, const Type *type, const Span *spans, u32 rows, const Vector *elements)
{
    Vector *arrays = vector_over(arena, type, spans, NULL, rows);
    arrays->children[0] = elements;
    return arrays;
}

const Vector *tuples_over(Arena *arena, const Type *type, const Vector *const *fields, u32 rows)
{
    Vector *tuples = vector_new(arena, type, rows);
    for (u32 i = 0; i < type->child_count; i++)
        tuples->children[i] = fields[i];
    return tuples;
}

const Vector *arrays_join(Arena *arena, const Vector *const *arrays, u32 count)
{
    u32 rows = arrays[0]->rows;
    const Span **parts = ARENA_ARRAY(arena, const Span *, count);
    const Vector **pieces = ARENA_ARRAY(arena, const Vector *, count);
    u64 total = 0;
    for (u32 i = 0; i < count; i++) {
        Packed packed = arrays_pack(arena, arrays[i]);
        parts[i] = packed.spans;
        pieces[i] = packed.elements;
        total += pieces[i]->rows;
    }
    u32 *positions = ARENA_ARRAY(arena, u32, checked_element_count(total));
    Span *spans = ARENA_ARRAY(arena, Span, rows);
    size_t next = 0;
    for (u32 row = 0; row < rows; row++) {
        u32 start = next;
        for (u32 i = 0, base = 0; i < count; base += pieces[i++]->rows) {
            Span span = parts[i][row];
            for (u32 j = 0; j < span.size; j++)
                positions[next++] = base + span.start + j;
        }
        spans[row] = (Span){ start, next - start };
    }
    const Vector *pool = vector_concat(arena, arrays[0]->type->children[0], pieces, count);
    return arrays_over(arena, arrays[0]->type, spans, rows, vector_gather(arena, pool, positions, total));
}

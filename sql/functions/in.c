#include "sql/functions/in.h"

#include "runtime/base/hash.h"
#include "runtime/column/compare.h"
#include "runtime/column/selection.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/loops.h"
#include "sql/functions/number.h"

/* Up to this many native values are compared one by one, which vectorises. */
#define MOST_LISTED 8
/* Integers get a bitmap if that takes at most this many bits for each, or this many in all. */
#define BITS_PER_VALUE 256
#define BITS_FREE 65536
#define PREFETCH_ROWS 16

typedef struct {
    const Vector *values; /* flat and distinct */
    u32 *slots;           /* 0, or a value's row plus one under the spare bits of its hash */
    u64 slot_mask;
    bool negated;
    /* Instead of slots: bit i is for the value smallest + i. The bit at `bit_count` is never set. */
    u8 *bitmap;
    u64 smallest;
    u64 bit_count;
} Set;

typedef enum { KEY_WORD, KEY_STRING, KEY_OTHER } KeyKind;

static KeyKind key_kind(const Type *type)
{
    return type->layout < NATIVE_LAYOUTS ? KEY_WORD : type->layout == LAYOUT_STRING ? KEY_STRING : KEY_OTHER;
}

INLINE u64 word_at(const Vector *flat, u32 row)
{
    u32 width = flat->type->width;
    return load_u64((const u8 *)flat->data + (size_t)row * width) & (UINT64_MAX >> (64 - 8 * width));
}

/* A column at a time. A tuple's fields may have any form. */
static u64 *hashes_of(Arena *arena, const Vector *values)
{
    const Vector *flat = vector_flatten(arena, values);
    const Type *type = flat->type;
    u32 rows = flat->rows;
    u64 *hashes = ARENA_ZEROED(arena, u64, rows);
    if (type->layout == LAYOUT_TUPLE) {
        for (u32 field = 0; field < type->child_count; field++) {
            const u64 *more = hashes_of(arena, flat->children[field]);
            for (u32 row = 0; row < rows; row++)
                hashes[row] = hash_combine(hashes[row], more[row]);
        }
    } else if (key_kind(type) == KEY_WORD) {
        for (u32 row = 0; row < rows; row++)
            hashes[row] = hash_u64(word_at(flat, row));
    } else if (key_kind(type) == KEY_STRING) {
        hash_strings(hashes, flat->data, rows);
    } else {
        for (u32 row = 0; row < rows; row++)
            hashes[row] = value_hash(flat, row);
    }
    for (u32 row = 0; flat->nulls && row < rows; row++)
        hashes[row] = flat->nulls[row] ? 0 : hashes[row];
    return hashes;
}

INLINE u32 tag_of(const Set *set, u64 hash)
{
    return (u32)(hash >> 32) & ~set->slot_mask;
}

/* The slot that has the value, or the empty one where it belongs. Both vectors are flat. */
INLINE u32 *find_slot(const Set *set, KeyKind kind, const Vector *keys, const u64 *hashes, u32 row)
{
    __builtin_prefetch(&set->slots[hashes[MIN(row + PREFETCH_ROWS, keys->rows - 1)] & set->slot_mask]);
    u32 tag = tag_of(set, hashes[row]);
    for (u64 at = hashes[row];; at++) {
        u32 *slot = &set->slots[at & set->slot_mask];
        if (!*slot)
            return slot;
        u32 held = (*slot ^ tag) - 1;
        if (held < set->slot_mask && (kind == KEY_WORD     ? word_at(set->values, held) == word_at(keys, row)
                                      : kind == KEY_STRING ? strings_equal(((const Str *)set->values->data)[held],
                                                                           ((const Str *)keys->data)[row])
                                                           : value_identical(set->values, held, keys, row)))
            return slot;
    }
}

/* Indexes `values`, and lists the first row with each value in `distinct` unless that is NULL. */
static u32 set_build(Arena *arena, Arena *scratch, Set *set, const Vector *values, u32 *distinct)
{
    if (values->rows > INT32_MAX)
        fail(MEMORY_LIMIT_EXCEEDED, "The set of an IN cannot hold %u values", values->rows);
    /* A sparse table makes a miss a predictable branch, and costs little while the set is small. */
    u64 slot_count = next_power_of_two(MAX(MIN(16 * (u64)values->rows, 32 * KIB), 2 * (u64)values->rows + 1));
    *set = (Set){ values, ARENA_ZEROED(arena, u32, slot_count), slot_count - 1 };
    KeyKind kind = key_kind(values->type);
    const u64 *hashes = hashes_of(scratch, values);
    u32 count = 0;
    for (u32 row = 0; row < values->rows; row++) {
        u32 *slot = find_slot(set, kind, values, hashes, row);
        if (!*slot && distinct)
            distinct[count++] = row;
        *slot = *slot ? *slot : tag_of(set, hashes[row]) | (row + 1);
    }
    return count;
}

static const Vector *distinct_values(Arena *arena, const Vector *values)
{
    Set set;
    u32 *rows = ARENA_ARRAY(arena, u32, values->rows);
    return vector_gather(arena, values, rows, set_build(arena, arena, &set, values, rows));
}

/* Returns false if the values lie too far apart. */
static bool bitmap_build(Arena *arena, Arena *scratch, Set *set, const Vector *values)
{
    const i64 *integers = vector_integers(scratch, values);
    i64 low = INT64_MAX;
    i64 high = INT64_MIN;
    for (u32 row = 0; row < values->rows; row++) {
        low = MIN(low, integers[row]);
        high = MAX(high, integers[row]);
    }
    u64 extent = (u64)high - (u64)low;
    if (extent >= MAX((u64)values->rows * BITS_PER_VALUE, BITS_FREE))
        return false;
    *set = (Set){ .bitmap = ARENA_ZEROED(arena, u8, extent / 8 + 2), low, extent + 1 };
    u32 *distinct = ARENA_ARRAY(scratch, u32, values->rows);
    u32 count = 0;
    for (u32 row = 0; row < values->rows; row++) {
        u64 bit = (u64)integers[row] - set->smallest;
        distinct[count] = row;
        count += !(set->bitmap[bit / 8] >> bit % 8 & 1);
        set->bitmap[bit / 8] |= 1 << bit % 8;
    }
    set->values = vector_copy(arena, vector_gather(scratch, values, distinct, count));
    return true;
}

static void probe_bitmap(u8 *restrict truths, Set set, const i64 *keys, u32 rows)
{
    for (u32 row = 0; row < rows; row++) {
        u64 bit = MIN((u64)keys[row] - set.smallest, set.bit_count);
        truths[row] = (set.bitmap[bit / 8] >> bit % 8 & 1) ^ set.negated;
    }
}

INLINE void probe(u8 *restrict truths, Set set, KeyKind kind, const Vector *keys, const u64 *hashes)
{
    for (u32 row = 0; row < keys->rows; row++)
        truths[row] = (*find_slot(&set, kind, keys, hashes, row) != 0) != set.negated;
}

#define MARK_EQUAL(Item)              \
    for (size_t i = 0; i < rows; i++) \
    truths[i] ^= ((const Item *)keys)[i] == (Item)value

/* The values are distinct, so at most one of them flips a row. */
KERNEL void flip_equal(u8 *restrict truths, const void *keys, u32 width, u64 value, size_t rows)
{
    if (width == 1)
        MARK_EQUAL(u8);
    else if (width == 2)
        MARK_EQUAL(u16);
    else if (width == 4)
        MARK_EQUAL(u32);
    else
        MARK_EQUAL(u64);
}

static const Vector *run_in(const Batch *batch)
{
    const Set *set = batch->call->data;
    const Vector *keys = batch->arguments[0];
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    KeyKind kind = key_kind(keys->type);
    if (kind == KEY_WORD && set->values->rows <= MOST_LISTED) {
        memset(result->data, set->negated, batch->rows);
        for (u32 start = 0; start < batch->rows; start += TILE_ROWS) {
            for (u32 i = 0; i < set->values->rows; i++)
                flip_equal((u8 *)result->data + start, vector_value(keys, start), keys->type->width,
                           word_at(set->values, i), MIN(batch->rows - start, TILE_ROWS));
        }
    } else if (set->bitmap) {
        probe_bitmap(result->data, *set, vector_integers(batch->arena, keys), batch->rows);
    } else if (kind == KEY_WORD) {
        probe(result->data, *set, KEY_WORD, keys, hashes_of(batch->arena, keys));
    } else if (kind == KEY_STRING) {
        probe(result->data, *set, KEY_STRING, keys, hashes_of(batch->arena, keys));
    } else {
        probe(result->data, *set, KEY_OTHER, keys, hashes_of(batch->arena, keys));
    }
    return result;
}

/* A tuple with a NULL field equals nothing, so the set holds none. */
static const Type *key_type(Context *context, const Type *type)
{
    if (type->id != TYPE_TUPLE)
        return type_plain(context->shared, type);
    const Type **fields = ARENA_ARRAY(context->arena, const Type *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        fields[i] = key_type(context, type->children[i]);
    return type_tuple(context->shared, fields, NULL, type->child_count);
}

static u32 nesting(const Type *type)
{
    u32 deepest = 0;
    for (u32 i = 0; i < type->child_count; i++)
        deepest = MAX(deepest, nesting(type->children[i]));
    return deepest + (type->layout >= LAYOUT_ARRAY);
}

/* A listed string that is no value of the type at all is a mistake, as it is in a comparison. */
static const Vector *listed_values(Context *context, Arena *arena, const Vector *elements, const Type *type)
{
    const Vector *values = vector_cast_fitting(context, arena, elements, type);
    if (values->rows == elements->rows || !type_is_string(elements->type) || type_is_string(type))
        return values;
    for (u32 row = 0; row < elements->rows; row++)
        EXPR_CALL_OF(context, "equals", expr_default(context, type),
                     expr_constant(context, vector_slice(arena, elements, row, 1)));
    return values;
}

static const Vector *values_of_constant(Context *context, Arena *arena, const Vector *right, const Type *type)
{
    const Vector *flat = right->entries;
    bool lists_maps = type->id == TYPE_MAP && right->type->id == TYPE_ARRAY;
    if (!lists_maps && nesting(right->type) <= nesting(type) &&
        (right->type->child_count || right->type->id != TYPE_TUPLE))
        return listed_values(context, arena, flat, type);
    if (right->type->id == TYPE_ARRAY) {
        Span span = vector_span(flat, 0);
        return listed_values(context, arena, vector_slice(arena, flat->children[0], span.start, span.size), type);
    }
    const Vector **pieces = ARENA_ARRAY(arena, const Vector *, right->type->child_count);
    for (u32 i = 0; i < right->type->child_count; i++)
        pieces[i] = listed_values(context, arena, flat->children[i], type);
    return vector_concat(arena, type, pieces, right->type->child_count);
}

static const Expr *compare_with_each(Context *context, const Expr *left, const Expr *right)
{
    bool is_list = nesting(right->type) > nesting(left->type);
    if (is_list && right->type->id != TYPE_TUPLE && !expr_is_call(right, "array"))
        return expr_null_where(context, left, EXPR_CALL_OF(context, "has", right, left));
    u32 count = !is_list ? 1 : right->type->id == TYPE_TUPLE ? right->type->child_count : right->call->count;
    const Expr **tests = ARENA_ARRAY(context->arena, const Expr *, count);
    const Expr *no = expr_integer(context, type_of(TYPE_UINT8), 0);
    for (u32 i = 0; i < count; i++) {
        const Expr *element = right;
        if (is_list && right->type->id == TYPE_TUPLE)
            element = expr_field(context, right, i);
        else if (is_list)
            element = right->call->arguments[i];
        tests[i] = EXPR_CALL_OF(context, "ifNull", EXPR_CALL_OF(context, "equals", left, element), no);
    }
    return expr_null_where(context, left, count == 1 ? tests[0] : expr_call(context, STR("or"), tests, count));
}

static void bind_in(Context *context, Call *call)
{
    bool negated = *(const bool *)call->data;
    const Vector *right = call_constant(call, 1);
    if (!right) {
        const Expr *found = compare_with_each(context, call->arguments[0], call->arguments[1]);
        call->replacement = negated ? EXPR_CALL_OF(context, "not", found) : found;
        return;
    }
    Arena *scratch = arena_child(context->arena);
    const Vector *values = values_of_constant(context, scratch, right, key_type(context, call->types[0]));
    Set *set = ARENA_NEW(context->shared, Set, 0);
    bool are_integers = layout_is_native_integer(values->type->layout) && values->rows > MOST_LISTED;
    if (!are_integers || !bitmap_build(context->shared, scratch, set, values))
        set_build(context->shared, scratch, set, vector_copy(context->shared, distinct_values(scratch, values)), NULL);
    arena_destroy(scratch);
    set->negated = negated;
    call->data = set;
    call->count = 1;
    call->result = type_of(TYPE_UINT8);
    call->costly = key_kind(call->types[0]) != KEY_WORD || (set->values->rows > MOST_LISTED && !set->bitmap);
}

const Expr *expr_in_list(Context *context, const Expr *left, const Expr *right, bool negated)
{
    /* A lone NULL is a list that holds nothing, where as an argument it would make the result NULL. */
    if (right->type->id == TYPE_NOTHING && left->type->layout >= LAYOUT_ARRAY && !type_has_own_null(left->type))
        right = expr_default(context, type_array(context->shared, left->type));
    else if (right->type->nullable)
        right = EXPR_CALL_OF(context, "tuple", right);
    return EXPR_CALL_OF(context, negated ? "notIn" : "in", left, right);
}

SetMembers in_members_for(Context *context, const Expr *left, const Type *const *types, u32 type_count)
{
    const Type *type = key_type(context, left->type);
    bool by_fields = type->id == TYPE_TUPLE && !(type_count == 1 && types[0]->id == TYPE_TUPLE);
    if (type_count != (by_fields ? type->child_count : 1))
        fail(NUMBER_OF_COLUMNS_DOESNT_MATCH, "IN has %u columns on its left and %u on its right",
             by_fields ? type->child_count : 1, type_count);
    return (SetMembers){ type, by_fields ? type_tuple(context->shared, types, NULL, type_count) : types[0], by_fields };
}

const Vector *in_members(Context *context, Arena *arena, SetMembers members, const Block *block)
{
    Vector *tuples = vector_new(arena, members.row_type, 0);
    tuples->rows = block->rows;
    tuples->children = block->columns;
    const Vector *rows = members.by_fields ? tuples : block->columns[0];
    rows = vector_retype(arena, vector_flatten(arena, rows), members.row_type);
    return vector_cast_fitting(context, arena, rows, members.type);
}

const Expr *expr_in_blocks(Context *context, const Expr *left, SetMembers members, const Block *blocks, u32 block_count,
                           bool negated)
{
    const Type *type = members.type;
    if (type->id == TYPE_NOTHING)
        return left;
    Arena *scratch = arena_child(context->arena);
    const Vector **pieces = ARENA_ARRAY(scratch, const Vector *, block_count);
    for (u32 i = 0; i < block_count; i++) {
        context_check(context);
        pieces[i] = in_members(context, scratch, members, &blocks[i]);
        if (!layout_is_native_integer(type->layout))
            pieces[i] = distinct_values(scratch, pieces[i]);
    }
    Vector *list = vector_new(scratch, type_array(context->shared, type), 1);
    list->children[0] = vector_concat(scratch, type, pieces, block_count);
    *(Span *)list->data = (Span){ 0, list->children[0]->rows };
    const Expr *right = expr_constant(context, list);
    arena_destroy(scratch);
    return expr_in_list(context, left, right, negated);
}

const Vector *in_set_values(const Call *call)
{
    return ((const Set *)call->data)->values;
}

// clang-format off
const Function in_functions[] = {
    { "in", 2, 2, bind_in, run_in, &(const bool){ false }, .aliases = "globalIn",
      .doc = "Whether a value is in a list or a subquery's result.", .example = { "2 IN (1, 2, NULL)", "1" } },
    { "notIn", 2, 2, bind_in, run_in, &(const bool){ true }, .aliases = "globalNotIn",
      .doc = "Whether a value is missing from a list or a subquery's result.",
      .example = { "(1, 'a') NOT IN ((1, 'b'), (2, 'a'))", "1" } },
    { 0 },
};
// clang-format on

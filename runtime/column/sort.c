/* Each row is one word: its number in the low bits, and as much of its key as fits above them. Keys are cut into
 * fields that map to integers in the same order. A group of rows is sorted by as many fields as fit once each is
 * narrowed to its range in that group; the rows that then tie are a new group, which goes on from there. */
#include "runtime/column/sort.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/base/list.h"
#include "runtime/column/compare.h"
#include "runtime/column/sort_words.h"

#define SIGN_BIT ((u64)1 << 63)
#define PREFIX_BYTES 7 /* of a string; the word's last byte tells how many there are */
#define FEWEST_USEFUL_BITS 8
#define PREFETCH_ROWS 16

typedef enum { FIELD_NULLS, FIELD_INTEGER, FIELD_FLOAT, FIELD_STRING, FIELD_ARRAY } FieldKind;

typedef struct {
    FieldKind kind;
    SortKey key;
    const Vector *flat;
    const u32 *codes; /* of a dictionary, whose entries are `flat` */
    u32 word;         /* which 8 bytes of a wide integer */
    u32 value_fields; /* after FIELD_NULLS: how many fields a NULL skips */
    u64 rows_seen;
    const u32 *ranks; /* of a dictionary's entries, once it has been read enough to repay them */
} SortField;

/* How far into their keys a group's rows are known to be equal. */
typedef struct {
    u32 field;
    size_t string_offset;
} Depth;

typedef struct {
    Arena *arena;
    LIST(SortField) fields;
    u32 rows;
    u32 row_bits;
    u64 row_mask;
    u64 *values;
} Sorter;

typedef struct {
    u64 *words;
    u32 count;
    u32 limit;
} Group;

static int compare_by(const SortKey *key, const Vector *a, u32 a_row, const Vector *b, u32 b_row)
{
    return key->descending ? value_compare(b, b_row, a, a_row, !key->nulls_first)
                           : value_compare(a, a_row, b, b_row, key->nulls_first);
}

int sort_compare(const Block *a, u32 a_row, const Block *b, u32 b_row, const SortKey *keys, u32 key_count)
{
    int order = 0;
    for (u32 i = 0; order == 0 && i < key_count; i++)
        order = compare_by(&keys[i], a->columns[keys[i].column], a_row, b->columns[keys[i].column], b_row);
    return order;
}

static void add_fields(Sorter *sorter, const Vector *vector, SortKey key);

static void add_tuple_fields(Sorter *sorter, const Vector *flat, SortKey key)
{
    u32 first = sorter->fields.count;
    if (flat->nulls)
        LIST_ADD(sorter->arena, &sorter->fields, (SortField){ FIELD_NULLS, key, flat });
    for (u32 i = 0; i < flat->type->child_count; i++)
        add_fields(sorter, flat->children[i], key);
    if (flat->nulls)
        sorter->fields.items[first].value_fields = sorter->fields.count - first - 1;
}

static void add_fields(Sorter *sorter, const Vector *vector, SortKey key)
{
    const Type *type = vector->type;
    if (vector->form == VECTOR_CONSTANT)
        return;
    if (type->layout == LAYOUT_TUPLE) {
        add_tuple_fields(sorter, vector_flatten(sorter->arena, vector), key);
        return;
    }
    SortField field = { FIELD_NULLS, key, vector->codes ? vector->entries : vector, vector->codes };
    field.value_fields = layout_is_fixed(type->layout) ? CEIL_DIV(type->width, 8) : 1;
    if (field.flat->nulls)
        LIST_ADD(sorter->arena, &sorter->fields, field);
    field.kind = type->layout == LAYOUT_ARRAY    ? FIELD_ARRAY
                 : type->layout == LAYOUT_STRING ? FIELD_STRING
                 : type_is_float(type)           ? FIELD_FLOAT
                                                 : FIELD_INTEGER;
    for (field.word = field.value_fields; field.word-- > 0;)
        LIST_ADD(sorter->arena, &sorter->fields, field);
}

/* The loaders turn `values` from positions in the field's flat vector into integers that sort as the field does. */

INLINE void load_words(u64 *values, u32 count, const u8 *data, size_t stride, size_t width, u64 flip)
{
    for (u32 i = 0; i < count; i++) {
        u64 value = 0;
        memcpy(&value, data + values[i] * stride, width);
        values[i] = value ^ flip;
    }
}

static void load_unsigned(u64 *values, u32 count, const void *data, size_t width, u64 flip)
{
    if (width == 1)
        load_words(values, count, data, 1, 1, flip);
    else if (width == 2)
        load_words(values, count, data, 2, 2, flip);
    else if (width == 4)
        load_words(values, count, data, 4, 4, flip);
    else
        load_words(values, count, data, width, 8, flip);
}

static u64 direction_mask(const SortField *field)
{
    return field->key.descending ? UINT64_MAX : 0;
}

static void load_integers(const SortField *field, u64 *values, u32 count)
{
    const Type *type = field->flat->type;
    bool has_sign = layout_is_signed_integer(type->layout) && field->word + 1 == field->value_fields;
    u64 sign = (u64)has_sign << (8 * MIN(type->width, 8) - 1);
    const u8 *data = (const u8 *)field->flat->data + 8 * field->word;
    load_unsigned(values, count, data, type->width, sign ^ direction_mask(field));
}

static void load_floats(const SortField *field, u64 *values, u32 count)
{
    const void *data = field->flat->data;
    bool is_narrow = field->flat->type->layout == LAYOUT_F32;
    u64 flip = direction_mask(field);
    u64 nan_value = field->key.nulls_first ? 0 : UINT64_MAX;
    for (u32 i = 0; i < count; i++) {
        f64 number = is_narrow ? ((const f32 *)data)[values[i]] : ((const f64 *)data)[values[i]];
        u64 bits = load_u64(&number);
        u64 ordered = bits & SIGN_BIT ? -bits : bits | SIGN_BIT; /* both zeros become SIGN_BIT */
        values[i] = isnan(number) ? nan_value : ordered ^ flip;
    }
}

/* Where two strings first differ, from `from` and up to `end`, which is within both. */
static size_t first_difference(const char *a, const char *b, size_t from, size_t end)
{
    for (size_t at = from; at < end; at += 8) {
        u64 difference = load_u64(a + at) ^ load_u64(b + at);
        if (difference)
            return MIN(end, at + __builtin_ctzll(difference) / 8);
    }
    return end;
}

/* Moves `offset` past the bytes that all the strings share. Returns whether the values hold all that is left. */
static bool load_strings(const SortField *field, u64 *values, u32 count, size_t *offset)
{
    const Str *strings = field->flat->data;
    Str first = strings[values[0]];
    size_t shared = first.size;
    for (u32 i = 1; i < count && shared > *offset; i++) {
        Str other = strings[values[i]];
        shared = first_difference(first.data, other.data, *offset, MIN(shared, other.size));
    }
    *offset = shared;
    u64 flip = direction_mask(field);
    size_t longest = 0;
    for (u32 i = 0; i < count; i++) {
        __builtin_prefetch(&strings[values[MIN(i + 2 * PREFETCH_ROWS, count - 1)]]);
        __builtin_prefetch(strings[values[MIN(i + PREFETCH_ROWS, count - 1)]].data + shared);
        Str string = strings[values[i]];
        size_t left = string.size - shared;
        u64 bytes = left ? __builtin_bswap64(load_u64(string.data + shared)) : 0;
        u64 kept = ~(UINT64_MAX >> 8 * MIN(left, PREFIX_BYTES));
        values[i] = ((bytes & kept) | MIN(left, PREFIX_BYTES + 1)) ^ flip;
        longest = MAX(longest, left);
    }
    return longest <= PREFIX_BYTES;
}

typedef struct {
    const SortField *field;
    const u64 *positions;
} Ranking;

static int compare_positions(const void *a, const void *b, void *data)
{
    const Ranking *ranking = data;
    const Vector *flat = ranking->field->flat;
    return compare_by(&ranking->field->key, flat, ranking->positions[load_u32(a)], flat,
                      ranking->positions[load_u32(b)]);
}

/* Arrays have no integer form, so their values are their ranks in the group. */
static void load_arrays(Sorter *sorter, const SortField *field, u64 *values, u32 count)
{
    Arena *scratch = arena_child(sorter->arena);
    Ranking ranking = { field, arena_copy(scratch, values, count * sizeof *values) };
    u32 *order = ARENA_ARRAY(scratch, u32, count);
    for (u32 i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_positions, &ranking);
    for (u32 i = 0, rank = 0; i < count; i++) {
        rank += i > 0 && compare_positions(&order[i - 1], &order[i], &ranking) != 0;
        values[order[i]] = rank;
    }
    arena_destroy(scratch);
}

static const u32 *rank_entries(Arena *arena, const SortField *field)
{
    const Vector *entries = field->flat;
    SortKey key = { 0, field->key.descending, field->key.nulls_first };
    const u32 *order = sort_rows(arena, &(Block){ entries->rows, 1, &entries }, &key, 1, entries->rows);
    u32 *ranks = ARENA_ARRAY(arena, u32, entries->rows);
    for (u32 i = 0, rank = 0; i < entries->rows; i++) {
        rank += i > 0 && value_compare(entries, order[i - 1], entries, order[i], false) != 0;
        ranks[order[i]] = rank;
    }
    return ranks;
}

INLINE u64 position_of(const SortField *field, u64 row)
{
    return field->codes ? field->codes[row] : row;
}

/* A NULL's hidden number must not tell rows apart, so it is replaced with one that is in the group anyway. */
static void hide_nulls(const Sorter *sorter, const SortField *field, Group group)
{
    u64 *values = sorter->values;
    u32 known = 0;
    while (known + 1 < group.count && field->flat->nulls[position_of(field, group.words[known] & sorter->row_mask)])
        known++;
    u64 stand_in = values[known];
    for (u32 i = 0; i < group.count; i++)
        values[i] = field->flat->nulls[position_of(field, group.words[i] & sorter->row_mask)] ? stand_in : values[i];
}

static bool is_number(const SortField *field)
{
    return field->kind == FIELD_INTEGER || field->kind == FIELD_FLOAT;
}

/* Fills sorter->values for the group. Returns whether equal values mean equal fields. */
static bool load_field(Sorter *sorter, SortField *field, Group group, size_t *string_offset)
{
    u64 *values = sorter->values;
    u64 row_mask = sorter->row_mask;
    const u32 *codes = field->codes;
    for (u32 i = 0; i < group.count; i++)
        values[i] = codes ? codes[group.words[i] & row_mask] : group.words[i] & row_mask;
    field->rows_seen += MIN(group.count, 16 * (u64)group.limit);
    /* Ranking as many strings as there are rows would be sorting them twice. */
    bool repeats = field->kind == FIELD_ARRAY || (field->kind == FIELD_STRING && field->flat->rows <= sorter->rows / 2);
    if (codes && repeats && !field->ranks && field->rows_seen >= field->flat->rows)
        field->ranks = rank_entries(sorter->arena, field);

    if (field->ranks)
        load_unsigned(values, group.count, field->ranks, sizeof(u32), 0);
    else if (field->kind == FIELD_NULLS)
        load_unsigned(values, group.count, field->flat->nulls, 1, field->key.nulls_first);
    else if (field->kind == FIELD_INTEGER)
        load_integers(field, values, group.count);
    else if (field->kind == FIELD_FLOAT)
        load_floats(field, values, group.count);
    else if (field->kind == FIELD_ARRAY)
        load_arrays(sorter, field, values, group.count);
    else
        return load_strings(field, values, group.count, string_offset);
    if (field->flat->nulls && is_number(field))
        hide_nulls(sorter, field, group);
    return true;
}

/* Values that keep their order as (value - least) >> shift, in `bits` bits. */
typedef struct {
    u64 least;
    u32 shift;
    u32 bits;
} Narrowing;

KERNEL Narrowing narrow(const u64 *values, u32 count)
{
    u64 least = UINT64_MAX;
    u64 most = 0;
    u64 differing = 0;
    for (u32 i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
        differing |= values[i] ^ values[0];
    }
    u32 shift = differing ? __builtin_ctzll(differing) : 0;
    return (Narrowing){ least, shift, bit_width((most - least) >> shift) };
}

KERNEL void pack(u64 *restrict words, const u64 *values, u32 count, u64 kept, Narrowing narrowing, u32 position)
{
    for (u32 i = 0; i < count; i++)
        words[i] = (words[i] & kept) | (values[i] - narrowing.least) >> narrowing.shift << position;
}

/* Gives the words new keys, from `depth` on, and moves that past what they cover. False if all the rows tie. */
static bool make_keys(Sorter *sorter, Group group, Depth *depth)
{
    u32 room = 64 - sorter->row_bits;
    /* Past this, few rows are likely to tie, and reading more of every row's key would be wasted. */
    u32 enough = group.limit < group.count / 16 ? 1 : bit_width(group.count) + FEWEST_USEFUL_BITS;
    u32 used = 0;
    while (depth->field < sorter->fields.count && used < enough && room - used >= FEWEST_USEFUL_BITS) {
        SortField *field = &sorter->fields.items[depth->field];
        /* Arrays are ranked by comparing them, which costs less among the rows that still tie. */
        if (field->kind == FIELD_ARRAY && used)
            break;
        bool is_whole = load_field(sorter, field, group, &depth->string_offset);
        Narrowing narrowing = narrow(sorter->values, group.count);
        if (narrowing.bits > room - used) {
            narrowing.shift += narrowing.bits - (room - used);
            narrowing.bits = room - used;
            is_whole = false;
        }
        if (narrowing.bits) {
            u64 kept = used ? UINT64_MAX : sorter->row_mask;
            used += narrowing.bits;
            pack(group.words, sorter->values, group.count, kept, narrowing, 64 - used);
        }
        /* NULLs are set apart first, since only the loaders of numbers can hide what they hold. */
        if (!is_whole || (field->kind == FIELD_NULLS && narrowing.bits && !layout_is_fixed(field->flat->type->layout)))
            break;
        bool all_null = field->kind == FIELD_NULLS && !narrowing.bits && narrowing.least != field->key.nulls_first;
        *depth = (Depth){ depth->field + 1 + (all_null ? field->value_fields : 0) };
    }
    return used > 0;
}

/* Ties are mostly too few to overlap their own cache misses, so what they read next is fetched ahead of the scan. */
INLINE void prefetch_ties(const Sorter *sorter, Group group, Depth depth, u32 from, u32 end)
{
    const SortField *first = &sorter->fields.items[depth.field];
    const SortField *last = &sorter->fields.items[MIN(depth.field + 1, sorter->fields.count - 1)];
    for (u32 i = from + 1; i < MIN(end + 1, group.count); i++) {
        if ((group.words[i - 1] ^ group.words[i]) > sorter->row_mask)
            continue;
        for (const SortField *field = first; field <= last; field++) {
            const u8 *data = field->codes ? (const void *)field->codes : field->flat->data;
            size_t width = field->codes ? sizeof(u32) : field->flat->type->width;
            __builtin_prefetch(data + (group.words[i - 1] & sorter->row_mask) * width);
            __builtin_prefetch(data + (group.words[i] & sorter->row_mask) * width);
        }
    }
}

/* Loops on the largest set of ties and recurses on the others, which keeps the stack logarithmic. */
static void sort_group(Sorter *sorter, Group group, Depth depth)
{
    while (group.count > 1 && make_keys(sorter, group, &depth)) {
        sort_words(group.words, sorter->values, group.count, sorter->row_bits, group.limit);
        if (depth.field == sorter->fields.count)
            return;
        u64 row_mask = sorter->row_mask;
        Group largest = { 0 };
        for (u32 start = 0, fetched = 0, end; start < group.limit; start = end) {
            if (start >= fetched && group.count - start > 2 * PREFETCH_ROWS) {
                fetched = start + PREFETCH_ROWS;
                prefetch_ties(sorter, group, depth, fetched, fetched + PREFETCH_ROWS);
            }
            for (end = start + 1; end < group.count && (group.words[start] ^ group.words[end]) <= row_mask;)
                end++;
            if (end - start == 1)
                continue;
            Group ties = { group.words + start, end - start, MIN(end, group.limit) - start };
            sort_group(sorter, ties.count > largest.count ? largest : ties, depth);
            if (ties.count > largest.count)
                largest = ties;
        }
        group = largest;
    }
}

u32 *sort_rows(Arena *arena, const Block *block, const SortKey *keys, u32 key_count, u32 limit)
{
    u32 rows = block->rows;
    u32 *order = ARENA_ARRAY(arena, u32, rows);
    Sorter sorter = { arena_child(arena), .rows = rows, .row_bits = bit_width(rows) };
    sorter.row_mask = ((u64)1 << sorter.row_bits) - 1;
    sorter.values = ARENA_ARRAY(sorter.arena, u64, rows);
    for (u32 i = 0; i < key_count; i++)
        add_fields(&sorter, block->columns[keys[i].column], keys[i]);
    u64 *words = ARENA_ARRAY(sorter.arena, u64, rows);
    for (u32 row = 0; row < rows; row++)
        words[row] = row;
    sort_group(&sorter, (Group){ words, rows, MIN(rows, limit) }, (Depth){ 0 });
    for (u32 i = 0; i < rows; i++)
        order[i] = words[i] & sorter.row_mask;
    arena_destroy(sorter.arena);
    return order;
}

u32 sort_bound(const Block *sorted, const Block *other, u32 row, const SortKey *keys, u32 key_count, bool is_upper)
{
    u32 low = 0;
    u32 high = sorted->rows;
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (sort_compare(sorted, middle, other, row, keys, key_count) < is_upper)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#include "sql/exec/grouping/keys.h"

#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"

KeyShape key_shape(Arena *arena, const Type *const *types, u32 count)
{
    KeyShape shape = { ARENA_ZEROED(arena, KeyColumn, count), count };
    for (u32 i = 0; i < count; i++)
        shape.string_count += !layout_is_fixed(types[i]->layout);
    u32 size = shape.string_count ? sizeof(u64) : 0;
    for (u32 i = 0; i < count; i++) {
        shape.columns[i] = (KeyColumn){ types[i], size };
        size += layout_is_fixed(types[i]->layout) ? types[i]->width : 0;
        shape.columns[i].null_offset = size;
        size += types[i]->nullable;
    }
    shape.word_count = MAX(1, CEIL_DIV(size, sizeof(u64)));
    shape.size = shape.word_count * sizeof(u64);
    for (u32 i = 0; i < count; i++) {
        if (!layout_is_fixed(types[i]->layout)) {
            shape.columns[i].offset = shape.size;
            shape.size += sizeof(Str);
        }
    }
    return shape;
}

INLINE void copy_each(u8 *restrict to, size_t to_stride, const u8 *from, size_t from_stride, size_t width, u32 count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, width);
}

static void copy_strided(void *to, size_t to_stride, const void *from, size_t from_stride, size_t width, u32 count)
{
    switch (width) {
    case 1:
        copy_each(to, to_stride, from, from_stride, 1, count);
        break;
    case 2:
        copy_each(to, to_stride, from, from_stride, 2, count);
        break;
    case 4:
        copy_each(to, to_stride, from, from_stride, 4, count);
        break;
    case 8:
        copy_each(to, to_stride, from, from_stride, 8, count);
        break;
    case 16:
        copy_each(to, to_stride, from, from_stride, 16, count);
        break;
    default:
        copy_each(to, to_stride, from, from_stride, width, count);
    }
}

/* Hashes and copies each dictionary entry once, however many rows have it. */
static void pack_strings(Arena *arena, const KeyColumn *column, const Vector *key, KeyRows rows, Arena *keeper)
{
    bool is_coded = key->form == VECTOR_DICTIONARY && key->entries->rows / 4 <= key->rows;
    key = is_coded ? vector_prune_entries(arena, key) : vector_flatten(arena, key);
    const Vector *values = is_coded ? key->entries : key;
    Str *strings = column->type->layout == LAYOUT_STRING ? arena_copy(arena, values->data, values->rows * sizeof(Str))
                                                         : values_encode(arena, column->type, values);
    for (u32 i = 0; values->nulls && i < values->rows; i++)
        strings[i].size = values->nulls[i] ? 0 : strings[i].size;
    u64 *hashes = ARENA_ARRAY(arena, u64, values->rows);
    hash_strings(hashes, strings, values->rows);
    if (keeper)
        strings_copy_bytes(keeper, strings, values->rows);
    const u32 *codes = key->codes;
    for (u32 row = 0; row < rows.count; row++) {
        u8 *packed = rows.base + row * rows.stride;
        u32 at = codes ? codes[row] : row;
        *(u64 *)packed = *(u64 *)packed * 0x9e3779b97f4a7c15 + hashes[at];
        *(Str *)(packed + column->offset) = strings[at];
    }
}

KERNEL void place_nulls_last(u32 *restrict places, const u8 *nulls, u32 rows)
{
    for (size_t row = 0; row < rows; row++)
        places[row] = nulls[row] ? rows : (u32)row;
}

static void pack_fixed(Arena *arena, const KeyColumn *column, const Vector *key, KeyRows rows)
{
    size_t width = column->type->width;
    const Vector *flat = vector_flatten(arena, key);
    const void *values = flat->data;
    if (flat->nulls) {
        /* Row i takes value i, or if it is NULL the zeros that follow the values. */
        u8 *padded = memcpy(arena_array(arena, rows.count + (size_t)1, width), values, rows.count * width);
        memset(padded + rows.count * width, 0, width);
        u32 *places = ARENA_ARRAY(arena, u32, rows.count);
        place_nulls_last(places, flat->nulls, rows.count);
        void *blanked = arena_array(arena, rows.count, width);
        gather_values(blanked, padded, width, places, rows.count);
        values = blanked;
    }
    copy_strided(rows.base + column->offset, rows.stride, values, width, width, rows.count);
}

INLINE u64 hash_words(const u8 *key, u32 count)
{
    u64 hash = 0;
    for (u32 i = 0; i < count; i++)
        hash = hash_combine(hash, ((const u64 *)key)[i]);
    return hash_combine(0, hash);
}

void keys_pack(Arena *arena, const KeyShape *shape, const Block *keys, KeyRows rows, Arena *keeper)
{
    for (u32 i = 0; i < shape->count; i++) {
        const KeyColumn *column = &shape->columns[i];
        if (layout_is_fixed(column->type->layout))
            pack_fixed(arena, column, keys->columns[i], rows);
        else
            pack_strings(arena, column, keys->columns[i], rows, keeper);
        const u8 *nulls = column->type->nullable ? vector_nulls(arena, keys->columns[i]) : NULL;
        if (nulls)
            copy_strided(rows.base + column->null_offset, rows.stride, nulls, 1, 1, rows.count);
    }
    for (u32 row = 0; shape->string_count && shape->word_count > 1 && row < rows.count; row++) {
        u8 *packed = rows.base + row * rows.stride;
        *(u64 *)packed = hash_words(packed, shape->word_count);
    }
}

KeyRows keys_of(Arena *arena, const KeyShape *shape, const Block *keys)
{
    KeyRows rows = { arena_zeroed(arena, keys->rows, shape->size), shape->size, keys->rows };
    keys_pack(arena, shape, keys, rows, NULL);
    return rows;
}

INLINE void hash_each(KeyRows rows, u32 word_count, u64 *restrict hashes)
{
    for (u32 row = 0; row < rows.count; row++)
        hashes[row] = hash_words(rows.base + row * rows.stride, word_count);
}

void keys_hash(const KeyShape *shape, KeyRows rows, u64 *hashes)
{
    if (shape->string_count)
        copy_strided(hashes, sizeof(u64), rows.base, rows.stride, sizeof(u64), rows.count);
    else if (shape->word_count == 1)
        hash_each(rows, 1, hashes);
    else if (shape->word_count == 2)
        hash_each(rows, 2, hashes);
    else
        hash_each(rows, shape->word_count, hashes);
}

u64 *keys_hash_block(Arena *arena, const KeyShape *shape, const Block *keys)
{
    u64 *hashes = ARENA_ARRAY(arena, u64, keys->rows);
    keys_hash(shape, keys_of(arena, shape, keys), hashes);
    return hashes;
}

static const Vector *decode_nested(Arena *arena, const Type *type, const u8 *first, KeyRows rows)
{
    Builder builder = builder_start(arena, type, rows.count);
    for (u32 row = 0; row < rows.count; row++) {
        Cursor cursor = cursor_over(*(const Str *)(first + row * rows.stride), LOGICAL_ERROR, "A key");
        if (type->nullable && cursor_left(&cursor) == 0)
            builder_add_default(&builder);
        else
            value_decode(&builder, &cursor);
    }
    return builder_finish(&builder);
}

const Vector *keys_unpack(Arena *arena, const KeyShape *shape, u32 column, KeyRows rows)
{
    const KeyColumn *key = &shape->columns[column];
    const Type *type = key->type;
    if (type->layout > LAYOUT_STRING)
        return decode_nested(arena, type, rows.base + key->offset, rows);
    Vector *vector = vector_new(arena, type, rows.count);
    copy_strided(vector->data, type->width, rows.base + key->offset, rows.stride, type->width, rows.count);
    if (!type->nullable)
        return vector;
    vector->nulls = arena_alloc(arena, rows.count);
    copy_strided(vector->nulls, 1, rows.base + key->null_offset, rows.stride, 1, rows.count);
    /* Packing blanked the values under NULLs, and for some types a blank is not a valid value. */
    const void *blank = type->length ? vector_value(vector_defaults(arena, type, 1), 0) : NULL;
    for (u32 row = 0; blank && row < rows.count; row++) {
        if (vector->nulls[row])
            memcpy((u8 *)vector->data + (size_t)row * type->width, blank, type->width);
    }
    return vector;
}

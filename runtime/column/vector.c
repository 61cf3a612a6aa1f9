#include "runtime/column/vector.h"

#include "runtime/base/error.h"
#include "runtime/column/selection.h"
#include "runtime/column/wide.h"

Vector *vector_over(Arena *arena, const Type *type, const void *data, const u8 *nulls, u32 rows)
{
    Vector *vector = ARENA_NEW(arena, Vector, type, VECTOR_FLAT, rows, (void *)data, (u8 *)nulls);
    if (type->child_count)
        vector->children = ARENA_ZEROED(arena, const Vector *, type->child_count);
    return vector;
}

Vector *vector_new(Arena *arena, const Type *type, u32 rows)
{
    return vector_over(arena, type, arena_array(arena, rows, type->width), NULL, rows);
}

static const Vector *constant_of(Arena *arena, const Vector *entry, u32 rows)
{
    return ARENA_NEW(arena, Vector, entry->type, VECTOR_CONSTANT, rows, .entries = entry);
}

static Vector *dictionary_of(Arena *arena, const Vector *entries, const u32 *codes, u32 rows)
{
    return ARENA_NEW(arena, Vector, entries->type, VECTOR_DICTIONARY, rows, .entries = entries, .codes = codes);
}

const Vector *vector_repeat(Arena *arena, const Vector *source, u32 row, u32 rows)
{
    const Vector *flat = vector_locate(source, &row);
    return constant_of(arena, vector_slice(arena, flat, row, 1), rows);
}

const Vector *vector_dictionary(Arena *arena, const Vector *source, const u32 *codes, u32 rows)
{
    return source->form == VECTOR_FLAT ? dictionary_of(arena, source, codes, rows)
                                       : vector_gather(arena, source, codes, rows);
}

const Vector *vector_with_entries(Arena *arena, const Vector *dictionary, const Vector *entries)
{
    if (entries->form != VECTOR_FLAT)
        return vector_gather(arena, entries, dictionary->codes, dictionary->rows);
    Vector *out = dictionary_of(arena, entries, dictionary->codes, dictionary->rows);
    out->uses_every_entry = dictionary->uses_every_entry;
    return out;
}

const Vector *vector_defaults(Arena *arena, const Type *type, u32 rows)
{
    Vector *entry = vector_over(arena, type, arena_zeroed(arena, 1, type->width), NULL, 1);
    if (type->layout == LAYOUT_STRING)
        *(Str *)entry->data = (Str){ arena_zeroed(arena, type->length, 1), type->length };
    if (type->id == TYPE_ENUM && type->length)
        memcpy(entry->data, &type->members[0].value, type->width);
    if (type->id == TYPE_QBIT)
        *(Span *)entry->data = (Span){ 0, type->length };
    for (u32 i = 0; i < type->child_count; i++)
        entry->children[i] = vector_defaults(arena, type->children[i], type->layout == LAYOUT_TUPLE ? 1 : type->length);
    if (type->nullable)
        entry->nulls = arena_copy(arena, &(u8){ 1 }, 1);
    return constant_of(arena, entry, rows);
}

static const Vector *constant_from(Arena *arena, const Type *type, const void *value)
{
    return constant_of(arena, vector_over(arena, type, arena_copy(arena, value, type->width), NULL, 1), 1);
}

const Vector *vector_of_integer(Arena *arena, const Type *type, u64 value)
{
    u64 fill = layout_is_signed_integer(type->layout) && (i64)value < 0 ? UINT64_MAX : 0;
    return constant_from(arena, type, &(u256){ { value, fill, fill, fill } });
}

const Vector *vector_of_f64(Arena *arena, f64 value)
{
    return constant_from(arena, type_of(TYPE_FLOAT64), &value);
}

const Vector *vector_of_str(Arena *arena, Str value)
{
    Str copy = str_copy(arena, value);
    return constant_from(arena, type_of(TYPE_STRING), &copy);
}

/* Doubles what is filled, so that long runs take a few large copies. */
static void *repeated(Arena *arena, const void *value, size_t width, u32 rows)
{
    size_t total = width * rows;
    u8 *out = arena_alloc(arena, total);
    if (total)
        memcpy(out, value, width);
    for (size_t filled = width; filled < total; filled *= 2)
        memcpy(out + filled, out, MIN(filled, total - filled));
    return out;
}

static const Vector *expand_constant(Arena *arena, const Vector *vector)
{
    const Vector *entry = vector->entries;
    const Type *type = vector->type;
    Vector *flat =
        vector_over(arena, type, repeated(arena, entry->data, type->width, vector->rows), NULL, vector->rows);
    if (entry->nulls && entry->nulls[0])
        flat->nulls = repeated(arena, entry->nulls, 1, vector->rows);
    for (u32 i = 0; i < type->child_count; i++) {
        const Vector *child = entry->children[i];
        flat->children[i] = type->layout == LAYOUT_TUPLE ? vector_repeat(arena, child, 0, vector->rows) : child;
    }
    return flat;
}

const Vector *vector_flatten(Arena *arena, const Vector *vector)
{
    if (vector->form == VECTOR_DICTIONARY)
        return vector_gather(arena, vector->entries, vector->codes, vector->rows);
    return vector->form == VECTOR_CONSTANT ? expand_constant(arena, vector) : vector;
}

static void *gathered(Arena *arena, const void *values, size_t width, const u32 *rows, u32 count)
{
    void *out = arena_array(arena, count, width);
    gather_values(out, values, width, rows, count);
    return out;
}

const Vector *vector_gather(Arena *arena, const Vector *vector, const u32 *rows, u32 count)
{
    if (!rows || vector->form == VECTOR_CONSTANT)
        return vector_slice(arena, vector, 0, count);
    if (vector->form == VECTOR_DICTIONARY)
        return dictionary_of(arena, vector->entries, gathered(arena, vector->codes, sizeof(u32), rows, count), count);
    const Type *type = vector->type;
    Vector *out = vector_over(arena, type, gathered(arena, vector->data, type->width, rows, count), NULL, count);
    if (vector->nulls)
        out->nulls = gathered(arena, vector->nulls, 1, rows, count);
    for (u32 i = 0; i < type->child_count; i++) {
        const Vector *child = vector->children[i];
        out->children[i] = type->layout == LAYOUT_TUPLE ? vector_gather(arena, child, rows, count) : child;
    }
    return out;
}

const Vector *vector_slice(Arena *arena, const Vector *vector, u32 start, u32 count)
{
    if (start == 0 && count == vector->rows)
        return vector;
    if (vector->form == VECTOR_CONSTANT)
        return constant_of(arena, vector->entries, count);
    if (vector->form == VECTOR_DICTIONARY)
        return dictionary_of(arena, vector->entries, vector->codes + start, count);
    const Type *type = vector->type;
    const u8 *data = (const u8 *)vector->data + (size_t)start * type->width;
    Vector *out = vector_over(arena, type, data, vector->nulls ? vector->nulls + start : NULL, count);
    for (u32 i = 0; i < type->child_count; i++) {
        const Vector *child = vector->children[i];
        out->children[i] = type->layout == LAYOUT_TUPLE ? vector_slice(arena, child, start, count) : child;
    }
    return out;
}

static u32 checked_rows(u64 rows)
{
    if (rows > UINT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "A column in memory cannot hold more than %u values", UINT32_MAX);
    return rows;
}

/* Lays the spans end to end from `first`, and returns the elements in that order. */
static const Vector *pack_elements(Arena *arena, Span *spans, u32 rows, const Vector *elements, u32 first)
{
    u64 total = 0;
    for (u32 row = 0; row < rows; row++)
        total += spans[row].size;
    checked_rows(first + total);
    u32 *positions = ARENA_ARRAY(arena, u32, total);
    u32 next = 0;
    for (u32 row = 0; row < rows; row++) {
        for (u32 i = 0; i < spans[row].size; i++)
            positions[next + i] = spans[row].start + i;
        spans[row].start = first + next;
        next += spans[row].size;
    }
    return vector_gather(arena, elements, positions, total);
}

/* Writes a vector's own buffers into `out` from row `at`, and returns the flat vector that has its children. */
static const Vector *place(Arena *arena, Vector *out, u32 at, const Vector *vector)
{
    size_t width = out->type->width;
    u8 *target = (u8 *)out->data + at * width;
    if (vector->form == VECTOR_DICTIONARY && !out->children && !vector->entries->nulls) {
        gather_values(target, vector->entries->data, width, vector->codes, vector->rows);
        return vector;
    }
    const Vector *flat = vector_flatten(arena, vector);
    if (width && flat->rows)
        memcpy(target, flat->data, flat->rows * width);
    if (flat->nulls && !out->nulls)
        out->nulls = ARENA_ZEROED(arena, u8, out->rows);
    if (flat->nulls)
        memcpy(out->nulls + at, flat->nulls, flat->rows);
    return flat;
}

const Vector *vector_concat(Arena *arena, const Type *type, const Vector *const *vectors, u32 count)
{
    u64 rows = 0;
    for (u32 i = 0; i < count; i++)
        rows += vectors[i]->rows;
    Vector *out = vector_new(arena, type, checked_rows(rows));
    const Vector **children = ARENA_ARRAY(arena, const Vector *, (size_t)count * type->child_count);
    u32 at = 0;
    u32 elements = 0;
    for (u32 i = 0; i < count; i++) {
        const Vector *flat = place(arena, out, at, vectors[i]);
        for (u32 child = 0; child < type->child_count; child++)
            children[child * count + i] = flat->children[child];
        if (type->layout == LAYOUT_ARRAY) {
            children[i] = pack_elements(arena, (Span *)out->data + at, flat->rows, children[i], elements);
            elements += children[i]->rows;
        }
        at += flat->rows;
    }
    for (u32 child = 0; child < type->child_count; child++)
        out->children[child] = vector_concat(arena, type->children[child], children + child * count, count);
    return out;
}

const Vector *vector_prune_entries(Arena *arena, const Vector *vector)
{
    if (vector->form != VECTOR_DICTIONARY || vector->uses_every_entry)
        return vector;
    u32 entry_count = vector->entries->rows;
    const u32 *codes = vector->codes;
    u8 *restrict used = ARENA_ZEROED(arena, u8, entry_count);
    for (u32 row = 0, rows = vector->rows; row < rows; row++)
        used[codes[row]] = 1;
    u32 *kept = ARENA_ARRAY(arena, u32, entry_count + SELECTION_SLACK);
    u32 kept_count = select_nonzero(kept, used, entry_count);
    Vector *pruned = dictionary_of(arena, vector->entries, codes, vector->rows);
    pruned->uses_every_entry = true;
    if (kept_count == entry_count)
        return pruned;
    u32 *renumbered = ARENA_ARRAY(arena, u32, entry_count);
    for (u32 i = 0; i < kept_count; i++)
        renumbered[kept[i]] = i;
    pruned->codes = gathered(arena, renumbered, sizeof(u32), codes, vector->rows);
    pruned->entries = vector_gather(arena, vector->entries, kept, kept_count);
    return pruned;
}

void strings_copy_bytes(Arena *arena, Str *strings, u32 rows)
{
    size_t total = 0;
    for (u32 row = 0; row < rows; row++)
        total += strings[row].size;
    char *bytes = arena_alloc(arena, total + COPY_SLACK);
    for (u32 row = 0; row < rows; row++) {
        copy_padded(bytes, strings[row].data, strings[row].size);
        strings[row].data = bytes;
        bytes += strings[row].size;
    }
}

static const Vector *copy_flat(Arena *arena, Arena *scratch, const Vector *vector);

static const Vector *copy_any(Arena *arena, Arena *scratch, const Vector *vector)
{
    if (vector->form == VECTOR_CONSTANT)
        return constant_of(arena, copy_flat(arena, scratch, vector->entries), vector->rows);
    if (vector->form == VECTOR_FLAT || vector->entries->rows / 16 > vector->rows)
        return copy_flat(arena, scratch, vector_flatten(scratch, vector));
    const Vector *pruned = vector_prune_entries(scratch, vector);
    Vector *copy = arena_copy(arena, pruned, sizeof *copy);
    copy->codes = arena_copy(arena, pruned->codes, pruned->rows * sizeof(u32));
    copy->entries = copy_flat(arena, scratch, pruned->entries);
    return copy;
}

static const Vector *copy_flat(Arena *arena, Arena *scratch, const Vector *vector)
{
    const Type *type = vector->type;
    u32 rows = vector->rows;
    Vector *out = vector_over(arena, type, arena_copy(arena, vector->data, (size_t)rows * type->width), NULL, rows);
    if (vector->nulls)
        out->nulls = arena_copy(arena, vector->nulls, rows);
    if (type->layout == LAYOUT_STRING)
        strings_copy_bytes(arena, out->data, rows);
    for (u32 i = 0; i < type->child_count; i++) {
        const Vector *child = vector->children[i];
        if (type->layout == LAYOUT_ARRAY)
            child = pack_elements(scratch, out->data, rows, child, 0);
        out->children[i] = copy_any(arena, scratch, child);
    }
    return out;
}

const Vector *vector_copy(Arena *arena, const Vector *vector)
{
    Arena *scratch = arena_child(arena);
    const Vector *copy = copy_any(arena, scratch, vector);
    arena_destroy(scratch);
    return copy;
}

const Vector *vector_retype(Arena *arena, const Vector *vector, const Type *type)
{
    if (vector->type == type)
        return vector;
    Vector *out = arena_copy(arena, vector, sizeof *vector);
    out->type = type;
    if (vector->entries)
        out->entries = vector_retype(arena, vector->entries, type);
    if (!type->nullable)
        out->nulls = NULL;
    if (vector->children) {
        out->children = ARENA_ARRAY(arena, const Vector *, type->child_count);
        for (u32 i = 0; i < type->child_count; i++)
            out->children[i] = vector_retype(arena, vector->children[i], type->children[i]);
    }
    return out;
}

const Vector *vector_with_nulls(Arena *arena, const Vector *values, const Type *type, const u8 *nulls)
{
    Vector *out = arena_copy(arena, vector_flatten(arena, values), sizeof *out);
    out->type = type;
    out->nulls = (u8 *)nulls;
    return out;
}

const Vector *vector_with_defaults(Arena *arena, const Vector *values, const u8 *marks)
{
    u32 rows = values->rows;
    const Vector *both[] = { values, vector_defaults(arena, values->type, 1) };
    u32 *picks = ARENA_ARRAY(arena, u32, rows);
    for (u32 row = 0; row < rows; row++)
        picks[row] = marks[row] ? rows : row;
    return vector_gather(arena, vector_concat(arena, values->type, both, 2), picks, rows);
}

const Vector *vector_cover_nulls(Arena *arena, const Vector *flat)
{
    if (!flat->nulls)
        return flat;
    const u8 *real = memchr(flat->nulls, 0, flat->rows);
    if (!real)
        return NULL;
    u32 *picks = ARENA_ARRAY(arena, u32, flat->rows);
    for (u32 row = 0; row < flat->rows; row++)
        picks[row] = flat->nulls[row] ? (u32)(real - flat->nulls) : row;
    return vector_with_nulls(arena, vector_gather(arena, flat, picks, flat->rows), flat->type, flat->nulls);
}

const Vector *vector_field(Arena *arena, const Vector *tuples, u32 field)
{
    const Vector *flat = vector_flatten(arena, tuples);
    if (!flat->type->nullable)
        return flat->children[field];
    const Type *type = type_of_field(arena, flat->type, field);
    const Vector *values = vector_retype(arena, flat->children[field], type);
    if (!flat->nulls)
        return values;
    if (!type->nullable)
        return vector_with_defaults(arena, values, flat->nulls);
    const u8 *own = vector_nulls(arena, values);
    u8 *nulls = arena_copy(arena, flat->nulls, flat->rows);
    for (u32 row = 0; own && row < flat->rows; row++)
        nulls[row] |= own[row];
    return vector_with_nulls(arena, values, type, nulls);
}

const u8 *vector_nulls(Arena *arena, const Vector *vector)
{
    if (vector->form == VECTOR_FLAT)
        return vector->nulls;
    const u8 *nulls = vector->entries->nulls;
    if (nulls && vector->form == VECTOR_DICTIONARY)
        return gathered(arena, nulls, 1, vector->codes, vector->rows);
    return nulls && nulls[0] ? repeated(arena, nulls, 1, vector->rows) : NULL;
}

/* The mean size of up to 64 evenly spaced strings or arrays. */
static f64 sampled_size(const Vector *vector)
{
    u32 step = CEIL_DIV(vector->rows, 64);
    u64 total = 0;
    u32 samples = 0;
    for (u64 row = 0; row < vector->rows; row += step, samples++)
        total += vector->type->layout == LAYOUT_STRING ? vector_str(vector, row).size : vector_span(vector, row).size;
    return (f64)total / samples;
}

static f64 bytes_per_row(const Vector *vector)
{
    const Type *type = vector->type;
    if (layout_is_fixed(type->layout) || vector->rows == 0)
        return type->width + type->nullable;
    if (type->layout == LAYOUT_STRING)
        return sizeof(u64) + type->nullable + sampled_size(vector);
    const Vector *flat = vector->entries ? vector->entries : vector;
    f64 children = 0;
    for (u32 i = 0; i < type->child_count; i++)
        children += bytes_per_row(flat->children[i]);
    return type->layout == LAYOUT_TUPLE ? type->nullable + children : sizeof(u64) + children * sampled_size(vector);
}

u64 vector_bytes(const Vector *vector)
{
    return (u64)(bytes_per_row(vector) * vector->rows + 0.5);
}

i64 vector_integer(const Vector *vector, u32 row)
{
    Layout layout = vector->type->layout;
    ENSURE(layout_is_native_integer(layout));
    return (i64)wide_load(vector_value(vector, row), vector->type->width, layout_is_signed_integer(layout)).words[0];
}

INLINE void widen_each(i64 *restrict out, const void *values, size_t rows, Layout layout)
{
    for (size_t i = 0; i < rows; i++) {
        out[i] = layout == LAYOUT_U8    ? ((const u8 *)values)[i]
                 : layout == LAYOUT_I8  ? ((const i8 *)values)[i]
                 : layout == LAYOUT_U16 ? ((const u16 *)values)[i]
                 : layout == LAYOUT_I16 ? ((const i16 *)values)[i]
                 : layout == LAYOUT_I32 ? (i64)((const i32 *)values)[i]
                                        : (i64)((const u32 *)values)[i];
    }
}

KERNEL void widen(i64 *restrict out, const void *values, size_t rows, Layout layout)
{
    if (layout == LAYOUT_U8)
        widen_each(out, values, rows, LAYOUT_U8);
    else if (layout == LAYOUT_I8)
        widen_each(out, values, rows, LAYOUT_I8);
    else if (layout == LAYOUT_U16)
        widen_each(out, values, rows, LAYOUT_U16);
    else if (layout == LAYOUT_I16)
        widen_each(out, values, rows, LAYOUT_I16);
    else if (layout == LAYOUT_I32)
        widen_each(out, values, rows, LAYOUT_I32);
    else
        widen_each(out, values, rows, LAYOUT_U32);
}

const i64 *vector_integers(Arena *arena, const Vector *vector)
{
    ENSURE(vector->type->layout < NATIVE_LAYOUTS);
    const Vector *flat = vector_flatten(arena, vector);
    if (flat->type->width == sizeof(i64))
        return flat->data;
    i64 *values = ARENA_ARRAY(arena, i64, flat->rows);
    widen(values, flat->data, flat->rows, flat->type->layout);
    return values;
}

f64 vector_f64(const Vector *vector, u32 row)
{
    switch (vector->type->layout) {
    case LAYOUT_F32:
        return *(const f32 *)vector_value(vector, row);
    case LAYOUT_F64:
        return *(const f64 *)vector_value(vector, row);
    case LAYOUT_U64:
        return (f64)(u64)vector_integer(vector, row);
    default:
        return (f64)vector_integer(vector, row);
    }
}

Block block_new(Arena *arena, u32 count, u32 rows)
{
    return (Block){ rows, count, ARENA_ZEROED(arena, const Vector *, count) };
}

Block block_gather(Arena *arena, const Block *block, const u32 *rows, u32 count)
{
    Block out = block_new(arena, block->count, count);
    for (u32 i = 0; i < block->count; i++)
        out.columns[i] = vector_gather(arena, block->columns[i], rows, count);
    return out;
}

Block block_slice(Arena *arena, const Block *block, u32 start, u32 count)
{
    Block out = block_new(arena, block->count, count);
    for (u32 i = 0; i < block->count; i++)
        out.columns[i] = vector_slice(arena, block->columns[i], start, count);
    return out;
}

Block block_copy(Arena *arena, const Block *block)
{
    Block out = block_new(arena, block->count, block->rows);
    for (u32 i = 0; i < block->count; i++)
        out.columns[i] = vector_copy(arena, block->columns[i]);
    return out;
}

Block block_concat(Arena *arena, const Block *blocks, u32 count)
{
    if (count == 1)
        return blocks[0];
    u64 rows = 0;
    for (u32 i = 0; i < count; i++)
        rows += blocks[i].rows;
    Block out = block_new(arena, blocks[0].count, checked_rows(rows));
    const Vector **pieces = ARENA_ARRAY(arena, const Vector *, count);
    for (u32 column = 0; column < out.count; column++) {
        for (u32 i = 0; i < count; i++)
            pieces[i] = blocks[i].columns[column];
        out.columns[column] = vector_concat(arena, pieces[0]->type, pieces, count);
    }
    return out;
}

u64 block_bytes(const Block *block)
{
    u64 bytes = 0;
    for (u32 i = 0; i < block->count; i++)
        bytes += vector_bytes(block->columns[i]);
    return bytes;
}

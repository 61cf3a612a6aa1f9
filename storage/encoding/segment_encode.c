#include "storage/encoding/open_types.h"
#include "storage/encoding/segment.h"

#include "runtime/column/selection.h"
#include "storage/encoding/bounds.h"
#include "storage/encoding/distinct.h"
#include "storage/encoding/numbers.h"

#define SHORTEST_TO_COMPRESS 128

static const Vector *encode_vector(const Encoder *encoder, const Vector *vector);

/* A codec compresses the head, so then all numbers stay there. */
static void encode_numbers(const Encoder *encoder, Layout layout, const void *values, u32 count)
{
    Buffer *pages = encoder->codec.kind == CODEC_DEFAULT ? encoder->pages : NULL;
    numbers_encode(encoder->scratch, encoder->head, pages, layout, values, count);
}

static bool has_nulls(const Vector *flat)
{
    return flat->nulls && memchr(flat->nulls, 1, flat->rows);
}

/* Gives each NULL row the value before it, which widens no range and breaks no run. */
static const Vector *fill_nulls(Arena *arena, const Vector *flat)
{
    const u8 *first_value = memchr(flat->nulls, 0, flat->rows);
    if (!first_value)
        return vector_defaults(arena, flat->type, flat->rows);
    size_t width = flat->type->width;
    u8 *data = arena_copy(arena, flat->data, flat->rows * width);
    u32 *rows = ARENA_ARRAY(arena, u32, (size_t)flat->rows + SELECTION_SLACK);
    u32 count = select_nonzero(rows, flat->nulls, flat->rows);
    for (u32 i = 0; i < count; i++)
        memcpy(data + rows[i] * width, data + (rows[i] ? rows[i] - 1 : first_value - flat->nulls) * width, width);
    return vector_over(arena, flat->type, data, flat->nulls, flat->rows);
}

/* The form in which a vector is stored. */
static const Vector *stored_form(Arena *arena, const Vector *vector)
{
    u32 rows = vector->rows;
    if (vector->form == VECTOR_CONSTANT && rows > 1)
        return vector_repeat(arena, stored_form(arena, vector->entries), 0, rows);
    if (vector->type->layout == LAYOUT_STRING && !type_is_open(vector->type)) {
        vector = distinct_strings(arena, vector);
        return vector->entries && vector->entries->rows == 1 ? vector_repeat(arena, vector, 0, rows) : vector;
    }
    const Vector *flat = vector_flatten(arena, vector);
    if (!layout_is_fixed(flat->type->layout) || rows <= 1)
        return flat;
    if (has_nulls(flat))
        return fill_nulls(arena, flat);
    size_t width = flat->type->width;
    bool constant = memcmp(flat->data, (u8 *)flat->data + width, (rows - 1) * width) == 0;
    return constant ? vector_repeat(arena, flat, 0, rows) : flat;
}

/* Each 64-bit word has a stream of its own: the high ones are often constant. */
static void encode_wide(const Encoder *encoder, const Vector *flat)
{
    size_t words = flat->type->width / sizeof(u64);
    u64 *column = ARENA_ARRAY(encoder->scratch, u64, flat->rows);
    for (size_t word = 0; word < words; word++) {
        for (size_t row = 0; row < flat->rows; row++)
            column[row] = ((const u64 *)flat->data)[row * words + word];
        encode_numbers(encoder, LAYOUT_I64, column, flat->rows);
    }
}

static void encode_strings(const Encoder *encoder, const Vector *flat)
{
    const Str *strings = flat->data;
    u32 *lengths = ARENA_ARRAY(encoder->scratch, u32, flat->rows);
    for (u32 row = 0; row < flat->rows; row++) {
        if (strings[row].size > UINT32_MAX)
            fail(TOO_LARGE_STRING_SIZE, "Cannot store a string of %zu bytes", strings[row].size);
        lengths[row] = strings[row].size;
    }
    encode_numbers(encoder, LAYOUT_U32, lengths, flat->rows);
    text_encode(encoder->scratch, encoder->head, encoder->pages, strings, flat->rows, encoder->codec);
}

static void encode_arrays(const Encoder *encoder, const Vector *flat)
{
    const Span *spans = flat->data;
    u32 *sizes = ARENA_ARRAY(encoder->scratch, u32, flat->rows);
    u64 total = 0;
    for (u32 row = 0; row < flat->rows; row++) {
        sizes[row] = spans[row].size;
        total += sizes[row];
    }
    if (total > INT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "Cannot store %llu array elements in one segment", (unsigned long long)total);
    encode_numbers(encoder, LAYOUT_U32, sizes, flat->rows);
    buffer_add_varint(encoder->head, total);
    u32 *elements = ARENA_ARRAY(encoder->scratch, u32, total);
    for (u32 row = 0, next = 0; row < flat->rows; row++) {
        for (u32 i = 0; i < spans[row].size; i++)
            elements[next++] = spans[row].start + i;
    }
    encode_vector(encoder, vector_gather(encoder->scratch, flat->children[0], elements, total));
}

static void encode_flat(const Encoder *encoder, const Vector *flat)
{
    const Type *type = flat->type;
    bool with_nulls = has_nulls(flat);
    buffer_add_byte(encoder->head, with_nulls ? SHAPE_FLAT_WITH_NULLS : SHAPE_FLAT);
    if (with_nulls)
        encode_numbers(encoder, LAYOUT_U8, flat->nulls, flat->rows);
    if (type->layout < NATIVE_LAYOUTS) {
        encode_numbers(encoder, type->layout, flat->data, flat->rows);
    } else if (layout_is_fixed(type->layout)) {
        encode_wide(encoder, flat);
    } else if (type_is_open(type)) {
        (type->id == TYPE_JSON ? documents_encode : dynamics_encode)(encoder, flat);
    } else if (type->layout == LAYOUT_STRING) {
        encode_strings(encoder, flat);
    } else if (type->layout == LAYOUT_ARRAY) {
        encode_arrays(encoder, flat);
    } else {
        for (u32 i = 0; i < type->child_count; i++)
            encode_vector(encoder, vector_slice(encoder->scratch, flat->children[i], 0, flat->rows));
    }
}

/* Returns the flat vector that has the stored values. */
static const Vector *encode_vector(const Encoder *encoder, const Vector *vector)
{
    vector = stored_form(encoder->scratch, vector);
    if (vector->form == VECTOR_CONSTANT)
        buffer_add_byte(encoder->head, SHAPE_CONSTANT);
    if (vector->form == VECTOR_DICTIONARY) {
        buffer_add_byte(encoder->head, SHAPE_DICTIONARY);
        buffer_add_varint(encoder->head, vector->entries->rows);
        encode_numbers(encoder, LAYOUT_U32, vector->codes, vector->rows);
    }
    const Vector *flat = vector->form == VECTOR_FLAT ? vector : vector->entries;
    encode_flat(encoder, flat);
    return flat;
}

static void compress_head(const Encoder *encoder)
{
    Buffer *head = encoder->head;
    Buffer compressed = { encoder->scratch };
    buffer_add_byte(&compressed, SHAPE_COMPRESSED);
    buffer_add_byte(&compressed, encoder->codec.kind);
    buffer_add_varint(&compressed, head->size);
    if (codec_compress(&compressed, encoder->codec, (Str){ head->data, head->size }, head->size * 7 / 8)) {
        head->size = 0;
        buffer_add(head, compressed.data, compressed.size);
    }
}

SegmentFacts segment_encode(Arena *scratch, Buffer *head, Buffer *pages, const Vector *vector, Codec codec)
{
    Encoder encoder = { scratch, head, pages, codec };
    head->size = 0;
    pages->size = 0;
    const Vector *values = encode_vector(&encoder, vector);
    if (codec.kind != CODEC_DEFAULT && head->size >= SHORTEST_TO_COMPRESS)
        compress_head(&encoder);
    return (SegmentFacts){ has_nulls(values), bounds_of(scratch, values) };
}

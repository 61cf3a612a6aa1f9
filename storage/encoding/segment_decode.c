#include "storage/encoding/open_types.h"
#include "storage/encoding/segment.h"

#include "runtime/column/selection.h"
#include "storage/encoding/numbers.h"

/* A dictionary this small is decoded whole, whichever rows are asked for. */
#define FEW_ENTRIES 64

typedef struct {
    Arena *arena;
    Cursor head;
    const Pages *pages;
    bool lengths_only;
    Str path; /* if set, only that of a JSON */
} Decoder;

static const Vector *decode_vector(Decoder *decoder, const Type *type, u32 count, Rows rows);

static void *decode_numbers(Decoder *decoder, u32 width, u32 count, Rows rows)
{
    return numbers_decode(decoder->arena, &decoder->head, decoder->pages, width, count, rows);
}

static void *decode_wide(Decoder *decoder, u32 width, u32 count, Rows rows)
{
    size_t words = width / sizeof(u64);
    u64 *data = arena_array(decoder->arena, rows.count, width);
    for (size_t word = 0; word < words; word++) {
        const u64 *column = decode_numbers(decoder, sizeof(u64), count, rows);
        for (size_t row = 0; row < rows.count; row++)
            data[row * words + word] = column[row];
    }
    return data;
}

KERNEL void widen_lengths(u64 *restrict out, const u32 *lengths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = lengths[i];
}

static u64 *decode_lengths(Decoder *decoder, u32 count, Rows rows)
{
    u64 *lengths = ARENA_ARRAY(decoder->arena, u64, rows.count);
    widen_lengths(lengths, decode_numbers(decoder, sizeof(u32), count, rows), rows.count);
    return lengths;
}

static Str *decode_strings(Decoder *decoder, const Type *type, u32 count, Rows rows)
{
    const u32 *lengths = decode_numbers(decoder, sizeof(u32), count, rows_all(count));
    for (u32 i = 0; type->id == TYPE_FIXED_STRING && i < rows.count; i++)
        cursor_expect(&decoder->head, lengths[rows_at(rows, i)] == type->length, "a FixedString has another length");
    return text_decode(decoder->arena, &decoder->head, decoder->pages, lengths, count, rows);
}

static void decode_arrays(Decoder *decoder, Vector *flat, u32 count, Rows rows)
{
    Arena *arena = decoder->arena;
    const u32 *sizes = decode_numbers(decoder, sizeof(u32), count, rows_all(count));
    u32 *starts = ARENA_ARRAY(arena, u32, (size_t)count + 1);
    u64 total = 0;
    for (u32 row = 0; row < count; row++) {
        starts[row] = total;
        total += sizes[row];
    }
    starts[count] = total;
    cursor_expect(&decoder->head, cursor_varint(&decoder->head) == total && total <= INT32_MAX,
                  "its arrays do not add up");

    Span *spans = ARENA_ARRAY(arena, Span, rows.count);
    Rows elements = { NULL, starts[rows.start] };
    for (u32 i = 0; i < rows.count; i++) {
        spans[i] = (Span){ elements.count, sizes[rows_at(rows, i)] };
        elements.count += spans[i].size;
    }
    if (rows.list) {
        u32 *list = ARENA_ARRAY(arena, u32, elements.count);
        for (u32 i = 0; i < rows.count; i++) {
            for (u32 element = 0; element < spans[i].size; element++)
                list[spans[i].start + element] = starts[rows.list[i]] + element;
        }
        elements = rows_listed(list, elements.count);
    }
    flat->data = spans;
    flat->children[0] = decode_vector(decoder, flat->type->children[0], total, elements);
}

KERNEL u8 all_bits(const u8 *bytes, size_t count)
{
    u8 bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= bytes[i];
    return bits;
}

static const Vector *decode_flat(Decoder *decoder, Shape shape, const Type *type, u32 count, Rows rows)
{
    Cursor *head = &decoder->head;
    cursor_expect(head, shape == SHAPE_FLAT || (shape == SHAPE_FLAT_WITH_NULLS && type->nullable),
                  "its shape is unknown");
    Vector *flat = vector_over(decoder->arena, type, NULL, NULL, rows.count);
    if (shape == SHAPE_FLAT_WITH_NULLS) {
        u8 *nulls = decode_numbers(decoder, 1, count, rows);
        u8 bits = all_bits(nulls, rows.count);
        cursor_expect(head, bits <= 1, "its NULL map is wrong");
        flat->nulls = bits ? nulls : NULL;
    }
    if (decoder->path.data)
        return documents_decode_path(decoder->arena, head, decoder->pages, count, rows, decoder->path);
    if (type->id == TYPE_DYNAMIC)
        return dynamics_decode(decoder->arena, head, decoder->pages, type, count, rows);
    if (type->id == TYPE_JSON) {
        flat->data = documents_decode(decoder->arena, head, decoder->pages, count, rows);
    } else if (decoder->lengths_only) {
        flat->data = decode_lengths(decoder, count, rows);
    } else if (type->layout < NATIVE_LAYOUTS) {
        flat->data = decode_numbers(decoder, type->width, count, rows);
    } else if (layout_is_fixed(type->layout)) {
        flat->data = decode_wide(decoder, type->width, count, rows);
    } else if (type->layout == LAYOUT_STRING) {
        flat->data = decode_strings(decoder, type, count, rows);
    } else if (type->layout == LAYOUT_ARRAY) {
        decode_arrays(decoder, flat, count, rows);
    } else {
        flat->data = arena_alloc(decoder->arena, 0);
        for (u32 i = 0; i < type->child_count; i++)
            flat->children[i] = decode_vector(decoder, type->children[i], count, rows);
    }
    return flat;
}

/* The entries that `codes` use. Renumbers the codes to count among those. */
static Rows keep_used_entries(Arena *arena, u32 *codes, u32 count, u32 entry_count)
{
    u8 *used = ARENA_ZEROED(arena, u8, entry_count);
    for (u32 row = 0; row < count; row++)
        used[codes[row]] = 1;
    u32 *kept = ARENA_ARRAY(arena, u32, MIN(count, entry_count) + SELECTION_SLACK);
    u32 kept_count = select_nonzero(kept, used, entry_count);
    u32 *numbers = ARENA_ARRAY(arena, u32, entry_count);
    for (u32 i = 0; i < kept_count; i++)
        numbers[kept[i]] = i;
    for (u32 row = 0; kept_count < entry_count && row < count; row++)
        codes[row] = numbers[codes[row]];
    return rows_listed(kept, kept_count);
}

static const Vector *decode_dictionary(Decoder *decoder, const Type *type, u32 count, Rows rows)
{
    Arena *arena = decoder->arena;
    u64 entry_count = cursor_varint(&decoder->head);
    cursor_expect(&decoder->head, entry_count > 0 && entry_count <= count, "its dictionary has the wrong size");
    u32 *codes = numbers_decode_codes(arena, &decoder->head, decoder->pages, entry_count, count, rows);
    bool whole = rows.count >= count - count / 4 || decoder->lengths_only ||
                 (entry_count <= rows.count && (entry_count <= FEW_ENTRIES || entry_count <= rows.count / 16));
    Rows wanted = whole ? rows_all(entry_count) : keep_used_entries(arena, codes, rows.count, entry_count);
    const Vector *entries = decode_flat(decoder, cursor_u8(&decoder->head), type, entry_count, wanted);
    return ARENA_NEW(arena, Vector, entries->type, VECTOR_DICTIONARY, rows.count, .entries = entries, .codes = codes,
                     .uses_every_entry = !whole || rows.count == count);
}

/* Decodes the chosen ones of `count` rows. */
static const Vector *decode_vector(Decoder *decoder, const Type *type, u32 count, Rows rows)
{
    Shape shape = cursor_u8(&decoder->head);
    if (shape == SHAPE_DICTIONARY && !type_is_open(type))
        return decode_dictionary(decoder, type, count, rows);
    if (shape != SHAPE_CONSTANT)
        return decode_flat(decoder, shape, type, count, rows);
    const Vector *value = decode_flat(decoder, cursor_u8(&decoder->head), type, 1, rows_all(1));
    return vector_repeat(decoder->arena, value, 0, rows.count);
}

static Cursor open_head(Arena *arena, Str bytes)
{
    Cursor head = cursor_over(bytes, CORRUPTED_DATA, "The data");
    if (bytes.size == 0 || bytes.data[0] != SHAPE_COMPRESSED)
        return head;
    cursor_u8(&head);
    CodecKind codec = cursor_u8(&head);
    u64 size = cursor_varint(&head);
    cursor_expect(&head, size <= INT32_MAX, "it is too large");
    char *plain = arena_alloc(arena, size);
    codec_decompress(codec, (Str){ (const char *)head.at, cursor_left(&head) }, plain, size);
    return cursor_over((Str){ plain, size }, head.code, head.what);
}

const Vector *segment_decode(Arena *arena, const Segment *segment, Rows rows)
{
    ENSURE(rows_end(rows) <= segment->rows);
    Decoder decoder = { arena, open_head(arena, segment->head), &segment->pages };
    const Vector *vector = decode_vector(&decoder, segment->type, segment->rows, rows);
    cursor_expect(&decoder.head, cursor_left(&decoder.head) == 0, "bytes are left over");
    return vector;
}

const Vector *segment_decode_lengths(Arena *arena, const Segment *segment, Rows rows)
{
    ENSURE(rows_end(rows) <= segment->rows && segment->type->layout == LAYOUT_STRING);
    Decoder decoder = { arena, open_head(arena, segment->head), &segment->pages, true };
    const Type *type = type_with_flags(arena, type_of(TYPE_UINT64), segment->type->nullable, false);
    const Vector *lengths = decode_vector(&decoder, type, segment->rows, rows);
    return lengths->form == VECTOR_DICTIONARY ? vector_flatten(arena, lengths) : lengths;
}

const Vector *segment_decode_path(Arena *arena, const Segment *segment, Rows rows, Str path)
{
    ENSURE(rows_end(rows) <= segment->rows && segment->type->id == TYPE_JSON);
    Decoder decoder = { arena, open_head(arena, segment->head), &segment->pages, .path = path };
    return decode_vector(&decoder, segment->type, segment->rows, rows);
}

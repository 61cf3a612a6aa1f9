/* LowCardinality in Native: flags, a count of keys, the keys, a count of rows, and an index for each row. The first key
 * is the type's default; for a Nullable type one more goes before it, and stands for NULL. */
#include "runtime/base/hash.h"
#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"
#include "sql/formats/binary/coding.h"

/* The low byte of the flags is the logarithm of an index's width. */
#define HAS_OWN_KEYS 0x200
#define REPLACES_KEYS 0x400
#define WIDEST_INDEX 3

typedef struct {
    const u32 *indexes; /* for each value */
    const u32 *firsts;  /* where each key after the default first occurs */
    u32 count;          /* of those */
} Keys;

static const Str *bytes_of(Arena *arena, const Type *plain, const Vector *flat)
{
    return plain->layout == LAYOUT_STRING ? flat->data : values_encode(arena, plain, flat);
}

/* Clients such as pandas refuse keys that repeat. */
static Keys find_keys(Arena *arena, const Coding *coding, const Vector *flat)
{
    const Type *plain = coding->children->type;
    const Str *values = bytes_of(arena, plain, flat);
    Str blank = *bytes_of(arena, plain, vector_flatten(arena, vector_defaults(arena, plain, 1)));
    const u8 *nulls = coding->type->nullable ? flat->nulls : NULL;
    u32 blank_index = coding->type->nullable;
    size_t mask = next_power_of_two(2 * (size_t)flat->rows) - 1;
    u32 *slots = ARENA_ZEROED(arena, u32, mask + 1);
    u32 *indexes = ARENA_ARRAY(arena, u32, flat->rows);
    u32 *firsts = ARENA_ARRAY(arena, u32, flat->rows);
    u64 *hashes = ARENA_ARRAY(arena, u64, flat->rows);
    hash_strings(hashes, values, flat->rows);
    u32 count = 0;
    for (u32 row = 0; row < flat->rows; row++) {
        bool is_null = nulls && nulls[row];
        if (is_null || strings_equal(values[row], blank)) {
            indexes[row] = is_null ? 0 : blank_index;
            continue;
        }
        size_t at = hashes[row] & mask;
        while (slots[at] && !strings_equal(values[firsts[slots[at] - 1]], values[row]))
            at = (at + 1) & mask;
        if (!slots[at]) {
            firsts[count++] = row;
            slots[at] = count;
        }
        indexes[row] = blank_index + slots[at];
    }
    return (Keys){ indexes, firsts, count };
}

INLINE void narrow_each(char *restrict out, const u32 *indexes, const u32 *codes, size_t rows, size_t width)
{
    for (size_t i = 0; i < rows; i++)
        memcpy(out + i * width, &indexes[codes ? codes[i] : i], width);
}

static void write_indexes(Buffer *out, const u32 *indexes, const u32 *codes, size_t rows, size_t width)
{
    char *to = buffer_reserve(out, rows * width);
    if (width == sizeof(u8))
        narrow_each(to, indexes, codes, rows, sizeof(u8));
    else if (width == sizeof(u16))
        narrow_each(to, indexes, codes, rows, sizeof(u16));
    else
        narrow_each(to, indexes, codes, rows, sizeof(u32));
    out->size += rows * width;
}

/* Each entry is used, so no value that a filter dropped reaches the client. */
static const Vector *compacted(Arena *arena, const Vector *vector)
{
    if (vector->form == VECTOR_CONSTANT)
        return vector_dictionary(arena, vector->entries, ARENA_ZEROED(arena, u32, vector->rows), vector->rows);
    if (vector->form == VECTOR_DICTIONARY && vector->entries->rows / 4 < vector->rows)
        return vector_prune_entries(arena, vector);
    return vector_flatten(arena, vector);
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    vector = compacted(scratch, vector);
    const Vector *values = vector->entries ? vector->entries : vector;
    Keys keys = find_keys(scratch, coding, values);
    u32 reserved = 1 + coding->type->nullable;
    u64 key_count = reserved + (u64)keys.count;
    u32 shift = key_count <= UINT8_MAX ? 0 : key_count <= UINT16_MAX ? 1 : 2;
    u64 head[] = { HAS_OWN_KEYS | REPLACES_KEYS | shift, key_count };
    buffer_add(out, head, sizeof head);
    coding_write(coding->children, scratch, out, vector_defaults(scratch, coding->children->type, reserved));
    coding_write(coding->children, scratch, out, vector_gather(scratch, values, keys.firsts, keys.count));
    buffer_add(out, &(u64){ vector->rows }, sizeof(u64));
    write_indexes(out, keys.indexes, vector->codes, vector->rows, (size_t)1 << shift);
}

static size_t index_width(u64 flags)
{
    if ((flags & ~(u64)(REPLACES_KEYS | WIDEST_INDEX)) != HAS_OWN_KEYS)
        fail(INCORRECT_DATA, "A LowCardinality column has the flags 0x%lx, which Native does not allow", flags);
    return (size_t)1 << (flags & WIDEST_INDEX);
}

INLINE u32 widen_each(u32 *restrict codes, const char *indexes, size_t rows, size_t width)
{
    u32 greatest = 0;
    for (size_t i = 0; i < rows; i++) {
        const char *index = indexes + i * width;
        codes[i] = width == sizeof(u8)    ? (u8)*index
                   : width == sizeof(u16) ? load_u16(index)
                   : width == sizeof(u32) ? load_u32(index)
                                          : MIN(load_u64(index), UINT32_MAX);
        greatest = MAX(greatest, codes[i]);
    }
    return greatest;
}

/* Returns the greatest. */
KERNEL u32 widen_indexes(u32 *restrict codes, const char *indexes, size_t rows, size_t width)
{
    return width == sizeof(u8)    ? widen_each(codes, indexes, rows, sizeof(u8))
           : width == sizeof(u16) ? widen_each(codes, indexes, rows, sizeof(u16))
           : width == sizeof(u32) ? widen_each(codes, indexes, rows, sizeof(u32))
                                  : widen_each(codes, indexes, rows, sizeof(u64));
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    size_t width = index_width(cursor_u64(cursor));
    u64 key_count = cursor_u64(cursor);
    const Vector *keys = coding_read(coding->children, arena, cursor, key_count);
    if (cursor_u64(cursor) != rows)
        fail(INCORRECT_DATA, "%s is damaged: a LowCardinality column does not have %u rows", cursor->what, rows);
    u32 *codes = ARENA_ARRAY(arena, u32, rows);
    if (widen_indexes(codes, cursor_take(cursor, rows * width), rows, width) >= key_count)
        fail(INCORRECT_DATA, "%s is damaged: an index is past the %lu keys of its column", cursor->what, key_count);
    u8 *nulls = coding->type->nullable ? ARENA_ZEROED(arena, u8, key_count) : NULL;
    if (nulls)
        nulls[0] = 1;
    return vector_dictionary(arena, vector_over(arena, coding->type, keys->data, nulls, key_count), codes, rows);
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    if (cursor_left(cursor) < 2 * sizeof(u64))
        return false;
    scanner_push_bytes(scanner, sizeof(u64) + step->count * index_width(cursor_u64(cursor)));
    scanner_push_values(scanner, step->coding->children, cursor_u64(cursor));
    return true;
}

/* The prefix is the version of the layout. */
const BinaryLayout dictionary_layout = { true, 1, write_column, read_column, scan_column };

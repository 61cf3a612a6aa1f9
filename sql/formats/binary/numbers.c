/* Every type that is a number of some width: little-endian, apart from IPv6. */
#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/value_text.h"

static void reverse_addresses(char *out, const char *in, size_t rows)
{
    for (size_t at = 0; at < rows * sizeof(u128); at += sizeof(u128)) {
        store_u64(out + at, __builtin_bswap64(load_u64(in + at + sizeof(u64))));
        store_u64(out + at + sizeof(u64), __builtin_bswap64(load_u64(in + at)));
    }
}

void numbers_to_bytes(const Coding *coding, char *out, const void *values, u32 rows)
{
    if (coding->type->id == TYPE_IPV6) {
        reverse_addresses(out, values, rows);
    } else if (coding->type->id == TYPE_BFLOAT16) {
        for (size_t i = 0; i < rows; i++)
            memcpy(out + i * sizeof(u16), (const char *)values + i * sizeof(f32) + sizeof(u16), sizeof(u16));
    } else if (coding->type->id == TYPE_NOTHING) {
        memset(out, '0', rows);
    } else {
        memcpy(out, values, (size_t)rows * coding->width);
    }
}

KERNEL void decode_truths(u8 *restrict out, const u8 *bytes, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = bytes[i] != 0;
}

INLINE i32 enum_value(const void *values, size_t row, u32 width)
{
    return width == sizeof(i8) ? (i32)((const i8 *)values)[row] : ((const i16 *)values)[row];
}

static void check_members(const Type *type, void *values, const u8 *blanks, u32 rows)
{
    i32 least = type->members[0].value;
    bool has_no_gaps = (u32)(type->members[type->length - 1].value - least) < type->length;
    for (size_t row = 0; row < rows; row++) {
        i32 value = enum_value(values, row, type->width);
        if (has_no_gaps ? (u32)(value - least) < type->length : text_enum_member(type, value) != NULL)
            continue;
        if (!blanks || !blanks[row])
            fail(UNKNOWN_ELEMENT_OF_ENUM, "The data has the value %d, which is no member of its Enum", value);
        memcpy((char *)values + row * type->width, &type->members[0].value, type->width);
    }
}

void numbers_from_bytes(const Coding *coding, void *values, const void *bytes, const u8 *blanks, u32 rows)
{
    const Type *type = coding->type;
    if (type->id == TYPE_IPV6) {
        reverse_addresses(values, bytes, rows);
    } else if (type->id == TYPE_BFLOAT16) {
        for (size_t i = 0; i < rows; i++)
            memcpy((f32 *)values + i, &(u32){ (u32)load_u16((const char *)bytes + i * sizeof(u16)) << 16 },
                   sizeof(f32));
    } else if (type->id == TYPE_NOTHING) {
        memset(values, 0, rows);
    } else if (type->id == TYPE_BOOL) {
        decode_truths(values, bytes, rows);
    } else {
        memcpy(values, bytes, (size_t)rows * coding->width);
    }
    if (type->id == TYPE_ENUM)
        check_members(type, values, blanks, rows);
}

INLINE void blank_each(char *restrict out, const u8 *nulls, size_t rows, size_t width)
{
    for (size_t i = 0; i < rows; i++) {
        u64 value = 0;
        memcpy(&value, out + i * width, width);
        value &= (u64)nulls[i] - 1;
        memcpy(out + i * width, &value, width);
    }
}

/* What a NULL row hides may be another row's value, which this client is not meant to see. */
KERNEL void blank_nulls(char *restrict out, const u8 *nulls, size_t rows, size_t width)
{
    switch (width) {
    case sizeof(u8):
        blank_each(out, nulls, rows, sizeof(u8));
        break;
    case sizeof(u16):
        blank_each(out, nulls, rows, sizeof(u16));
        break;
    case sizeof(u32):
        blank_each(out, nulls, rows, sizeof(u32));
        break;
    case sizeof(u64):
        blank_each(out, nulls, rows, sizeof(u64));
        break;
    default:
        for (size_t i = 0; i < rows; i++) {
            if (nulls[i])
                memset(out + i * width, 0, width);
        }
    }
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    const Vector *flat = vector_flatten(scratch, vector);
    nulls_write(coding, out, flat);
    size_t size = (size_t)flat->rows * coding->width;
    char *to = buffer_reserve(out, size);
    numbers_to_bytes(coding, to, flat->data, flat->rows);
    if (coding->type->nullable && flat->nulls && coding->type->id != TYPE_NOTHING)
        blank_nulls(to, flat->nulls, flat->rows, coding->width);
    out->size += size;
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const u8 *nulls = nulls_read(coding, arena, cursor, rows);
    const void *bytes = cursor_take(cursor, (size_t)rows * coding->width);
    void *values = arena_array(arena, rows, coding->type->width);
    numbers_from_bytes(coding, values, bytes, nulls, rows);
    return vector_over(arena, coding->type, values, nulls, rows);
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    scanner_push_bytes(scanner, step->count * (step->coding->type->nullable + step->coding->width));
    return true;
}

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    numbers_to_bytes(coding, buffer_reserve(out, coding->width), vector_value(vector, row), 1);
    out->size += coding->width;
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    return partial_skip(cursor, coding->width);
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    numbers_from_bytes(coding, builder_add(builder), cursor_take(cursor, coding->width), NULL, 1);
}

const BinaryLayout number_layout = { .write = write_column, read_column, scan_column, write_row, skip_row, read_row };

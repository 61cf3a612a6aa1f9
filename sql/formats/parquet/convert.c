#include "sql/formats/parquet/convert.h"

#include "sql/formats/container/values.h"

#define JULIAN_DAY_OF_1970 2440588
#define NANOSECONDS_A_DAY (86400 * (i64)1000000000)

void convert_big_endian(u8 *out, u32 width, Str bytes)
{
    parquet_expect(integer_of_big_endian(out, width, bytes), "a decimal is larger than its precision allows");
}

KERNEL void narrow_to_u8(u8 *restrict out, const u8 *plain, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = load_u32(plain + i * sizeof(u32));
}

KERNEL void narrow_to_u16(u16 *restrict out, const u8 *plain, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = load_u32(plain + i * sizeof(u32));
}

static void resize_integers(u8 *out, size_t width, const u8 *plain, size_t plain_width, size_t count)
{
    if (plain_width == sizeof(u32) && width == sizeof(u8)) {
        narrow_to_u8(out, plain, count);
    } else if (plain_width == sizeof(u32) && width == sizeof(u16)) {
        narrow_to_u16((u16 *)out, plain, count);
    } else {
        for (size_t i = 0; i < count; i++, plain += plain_width) {
            i64 value = plain_width == sizeof(i32) ? (i32)load_u32(plain) : (i64)load_u64(plain);
            memcpy(out + i * width, &(u256){ { value, value >> 63, value >> 63, value >> 63 } }, width);
        }
    }
}

/* Nanoseconds of the day, then the Julian day. */
static i64 int96_nanoseconds(const u8 *plain)
{
    i128 days = (i128)(i32)load_u32(plain + sizeof(u64)) - JULIAN_DAY_OF_1970;
    i128 nanoseconds = days * NANOSECONDS_A_DAY + (i64)load_u64(plain);
    if (nanoseconds != (i64)nanoseconds)
        fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "An INT96 time is outside the range of DateTime64(9)");
    return (i64)nanoseconds;
}

static void convert_fixed_bytes(const Type *type, void *out, const char *plain, size_t length, size_t count)
{
    switch (type->id) {
    case TYPE_FIXED_STRING:
        for (size_t i = 0; i < count; i++)
            ((Str *)out)[i] = (Str){ plain + i * length, length };
        break;
    case TYPE_FLOAT32:
        for (size_t i = 0; i < count; i++)
            ((f32 *)out)[i] = half_float(load_u16(plain + i * length));
        break;
    case TYPE_UUID:
        wide_swap_bytes(type, out, plain, count);
        break;
    default:
        for (size_t i = 0; i < count; i++)
            convert_big_endian((u8 *)out + i * type->width, type->width, (Str){ plain + i * length, length });
    }
}

void convert_plain(const ParquetNode *leaf, void *out, const void *plain, u32 count)
{
    size_t width = physical_width(&leaf->element);
    if (leaf->element.physical == PHYSICAL_FIXED_BYTES) {
        convert_fixed_bytes(leaf->type, out, plain, width, count);
    } else if (leaf->element.physical == PHYSICAL_INT96) {
        for (size_t i = 0; i < count; i++)
            ((i64 *)out)[i] = int96_nanoseconds((const u8 *)plain + i * width);
    } else if (width == leaf->type->width) {
        memcpy(out, plain, count * width);
    } else {
        resize_integers(out, leaf->type->width, plain, width, count);
    }
}

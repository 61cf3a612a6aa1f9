#include "sql/formats/container/values.h"

#include <math.h>

#include "runtime/base/error.h"

void pack_bits(u8 *out, const u8 *bytes, size_t count)
{
    const u64 low = 0x7f7f7f7f7f7f7f7f;
    for (size_t i = 0; i < count; i += 8) {
        u64 word = load_u64(bytes + i);
        u64 tops = (((word & low) + low) | word) & ~low;
        u8 bits = (tops >> 7) * 0x0102040810204080 >> 56;
        out[i / 8] = count - i < 8 ? bits & ((1 << (count - i)) - 1) : bits;
    }
}

f32 half_float(u16 bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    f32 magnitude = exponent ? ldexpf((f32)(1024 + fraction), exponent - 25) : ldexpf((f32)fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

bool integer_of_big_endian(u8 *out, u32 width, Str bytes)
{
    const u8 *in = (const u8 *)bytes.data;
    if (bytes.size && bytes.size <= width && width <= sizeof(i64)) {
        i64 value = (i64)__builtin_bswap64(load_u64(in)) >> (64 - 8 * bytes.size);
        if (width == sizeof(i64))
            store_u64(out, value);
        else
            memcpy(out, &value, sizeof(i32));
        return true;
    }
    size_t kept = MIN(bytes.size, width);
    size_t dropped = bytes.size - kept;
    u8 sign = kept && in[dropped] >> 7 ? UINT8_MAX : 0;
    for (size_t i = 0; i < dropped; i++) {
        if (in[i] != sign)
            return false;
    }
    for (size_t i = 0; i < width; i++)
        out[i] = i < kept ? in[bytes.size - 1 - i] : sign;
    return true;
}

void wide_swap_bytes(const Type *type, void *out, const void *values, size_t count)
{
    size_t width = type->width;
    if (type_is_integer(type)) {
        memmove(out, values, count * width);
        return;
    }
    size_t last = type->id == TYPE_UUID ? 0 : width - sizeof(u64);
    for (size_t start = 0; start < count * width; start += width) {
        u256 value;
        memcpy(&value, (const u8 *)values + start, width);
        for (size_t at = 0; at < width; at += sizeof(u64))
            store_u64((u8 *)out + start + (at ^ last), __builtin_bswap64(value.words[at / sizeof(u64)]));
    }
}

const u32 *enum_places(Arena *arena, const Vector *flat)
{
    const Type *type = flat->type;
    const i64 *values = vector_integers(arena, flat);
    u32 *places = ARENA_ARRAY(arena, u32, flat->rows);
    for (u32 i = 0; i < flat->rows; i++) {
        u32 low = 0;
        for (u32 size = type->length; size > 1; size -= size / 2)
            low += type->members[low + size / 2].value <= values[i] ? size / 2 : 0;
        if (type->members[low].value != values[i] && !vector_is_null(flat, i))
            fail(BAD_ARGUMENTS, "%s has no member with the value %d", type_name(arena, type), (int)values[i]);
        places[i] = low;
    }
    return places;
}

const Str *enum_names(Arena *arena, const Vector *flat)
{
    const u32 *places = enum_places(arena, flat);
    Str *names = ARENA_ARRAY(arena, Str, flat->rows);
    for (u32 i = 0; i < flat->rows; i++)
        names[i] = flat->type->members[places[i]].name;
    return names;
}

const i64 *time_ticks(Arena *arena, const Vector *flat, u32 scale)
{
    i64 factor = 1;
    for (u32 digits = flat->type->scale; digits < scale; digits++)
        factor *= 10;
    const i64 *ticks = vector_integers(arena, flat);
    if (factor == 1)
        return ticks;
    i64 *out = ARENA_ARRAY(arena, i64, flat->rows);
    for (u32 i = 0; i < flat->rows; i++) {
        if (__builtin_mul_overflow(ticks[i], factor, &out[i]) && !vector_is_null(flat, i))
            fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "A time does not fit in 64 bits at the scale %u", scale);
    }
    return out;
}

u32 variant_alternative(Arena *arena, const Type *variant, const Type *type)
{
    const Type *plain = type_plain(arena, type);
    for (u32 i = 1; i < variant->child_count; i++) {
        if (type_equal(variant->children[i], plain))
            return i;
    }
    return 0;
}

Builder *variant_add_row(Builder *variant, u32 alternative)
{
    builder_add(variant);
    *(u8 *)builder_add(&variant->children[0]) = alternative;
    for (u32 i = 1; i < variant->type->child_count; i++) {
        if (i != alternative)
            builder_add_default(&variant->children[i]);
    }
    return &variant->children[alternative];
}

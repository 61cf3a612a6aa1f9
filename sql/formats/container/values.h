/* Layouts of values that Parquet, Arrow, Avro and other formats have in common. */
#pragma once

#include "runtime/column/builder.h"

/* How far a stored type may nest. */
#define DEEPEST_SCHEMA 100

/* Eight bits as eight bytes: copy them to every byte, keep one in each, and carry it to the top. */
INLINE u64 spread_bits(u8 bits)
{
    const u64 ones = 0x0101010101010101;
    return ((bits * ones & 0x8040201008040201) + 0x7f * ones) >> 7 & ones;
}

INLINE u64 zigzag_from_signed(i64 value)
{
    return (u64)value << 1 ^ (u64)(value >> 63);
}

INLINE i64 zigzag_to_signed(u64 value)
{
    return (i64)(value >> 1 ^ -(value & 1));
}

/* A bit for each byte, set where that is nonzero. `out` may be `bytes`. */
void pack_bits(u8 *out, const u8 *bytes, size_t count);
f32 half_float(u16 bits);
/* A two's-complement integer of any size into `width` bytes. False if it does not fit. */
bool integer_of_big_endian(u8 *out, u32 width, Str bytes);
/* Between a vector's values of 16 or 32 bytes and their stored form, either way, perhaps in place. Decimals, addresses
 * and each half of a UUID are big-endian. Wide integers keep their bytes. */
void wide_swap_bytes(const Type *type, void *out, const void *values, size_t count);

/* These take flat vectors. */
const Str *enum_names(Arena *arena, const Vector *flat);
/* Each value's place among the members. */
const u32 *enum_places(Arena *arena, const Vector *flat);
/* Times of any type as ticks of a scale that is no smaller than theirs. */
const i64 *time_ticks(Arena *arena, const Vector *flat, u32 scale);

/* The number of the Variant's alternative that is `type`, Nullable or not. */
u32 variant_alternative(Arena *arena, const Type *variant, const Type *type);
/* Adds a row to a Variant, and returns the child to which the caller adds its value. Alternative 0 is NULL. */
Builder *variant_add_row(Builder *variant, u32 alternative);

/* One number of any type, exactly: for constants, and for the types that have no loop of their own.
 * Dates, times and enums count as the integers that they hold, and a DateTime64 as a decimal. */
#pragma once

#include "runtime/column/vector.h"
#include "runtime/column/wide.h"

typedef struct {
    bool is_float;
    f64 real;
    u256 units; /* of 10^-scale */
    bool is_signed;
    u32 scale;
} Number;

/* A bit each, so that a comparison is a set of them. */
typedef enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_NONE = 8 } Order;

INLINE Order order_of_sign(int sign)
{
    return sign < 0 ? ORDER_LESS : sign ? ORDER_GREATER : ORDER_EQUAL;
}

INLINE f64 number_to_f64(Number number)
{
    if (number.is_float)
        return number.real;
    f64 units = wide_to_f64(number.units, number.is_signed);
    return number.scale ? units / wide_to_f64(wide_power_of_ten(number.scale), false) : units;
}

/* Exact, except that a decimal meets a float as a float. */
Order number_order(Number a, Number b);
/* The number, which is not a float, in signed units of 10^-scale, rounded towards zero. False if that overflows. */
bool number_rescale(Number number, u32 scale, u256 *units);

/* Of an integer layout, in any form. */
INLINE u256 vector_wide(const Vector *vector, u32 row)
{
    return wide_load(vector_value(vector, row), vector->type->width, layout_is_signed_integer(vector->type->layout));
}

/* Cut to the width of the vector, which is flat. */
INLINE void vector_set_wide(Vector *vector, u32 row, u256 value)
{
    wide_store((u8 *)vector->data + (size_t)row * vector->type->width, vector->type->width, value);
}

static inline bool type_is_signed(const Type *type)
{
    return layout_is_signed_integer(type->layout) || type_is_float(type);
}

/* The vector may have any form. */
INLINE Number number_at(const Vector *vector, u32 row)
{
    const Type *type = vector->type;
    if (type_is_float(type))
        return (Number){ .is_float = true, .real = vector_f64(vector, row) };
    return (Number){ .units = vector_wide(vector, row), .is_signed = type_is_signed(type), .scale = type->scale };
}

static inline bool type_is_wide(const Type *type)
{
    return type->layout >= NATIVE_LAYOUTS && layout_is_fixed(type->layout);
}

static inline bool type_is_scaled(const Type *type)
{
    return type->id == TYPE_DECIMAL || type->id == TYPE_DATETIME64 || type->id == TYPE_TIME64;
}

static inline bool type_is_temporal(const Type *type)
{
    return type_is_date(type) || type_is_datetime(type);
}

/* The most digits of a Decimal that takes `width` bytes. */
static inline u32 decimal_digits(u32 width)
{
    return width <= 4 ? 9 : width == 8 ? 18 : width == 16 ? 38 : LARGEST_DECIMAL_DIGITS;
}

/* Of a native integer layout. */
static inline i128 type_least(const Type *type)
{
    return type_is_signed(type) ? -((i128)1 << (8 * type->width - 1)) : 0;
}

static inline i128 type_greatest(const Type *type)
{
    return ((i128)1 << (8 * type->width - type_is_signed(type))) - 1;
}

/* Whether one number type holds every value of another. */
bool type_holds(const Type *outer, const Type *inner);

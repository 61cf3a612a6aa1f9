#include "sql/functions/number.h"

#include <float.h>
#include <math.h>

bool number_rescale(Number number, u32 scale, u256 *units)
{
    if (!number.is_signed && wide_is_negative(number.units))
        return false;
    if (scale >= number.scale)
        return wide_multiply_checked(number.units, wide_power_of_ten(scale - number.scale), units);
    *units = wide_divide(number.units, wide_power_of_ten(number.scale - scale), true, NULL);
    return true;
}

static bool is_negative(Number number)
{
    return number.is_signed && wide_is_negative(number.units);
}

static Order reversed(Order order)
{
    return order == ORDER_LESS ? ORDER_GREATER : order == ORDER_GREATER ? ORDER_LESS : order;
}

static Order order_of_floats(f64 a, f64 b)
{
    return isunordered(a, b) ? ORDER_NONE : order_of_sign((a > b) - (a < b));
}

static Order order_with_float(Number a, f64 b)
{
    Order rough = order_of_floats(number_to_f64(a), b);
    if (rough != ORDER_EQUAL || a.is_float || a.scale)
        return rough;
    /* Rounding keeps order, so only a tie needs a second look, and then `b` is whole. */
    return b == 0x1p256 ? ORDER_LESS : order_of_sign(wide_compare(a.units, wide_of_f64(b), false));
}

Order number_order(Number a, Number b)
{
    if (b.is_float)
        return order_with_float(a, b.real);
    if (a.is_float || a.scale > b.scale)
        return reversed(number_order(b, a));
    if (is_negative(a) != is_negative(b))
        return is_negative(a) ? ORDER_LESS : ORDER_GREATER;
    if (a.scale < b.scale && !number_rescale(a, b.scale, &a.units))
        return is_negative(b) ? ORDER_LESS : ORDER_GREATER;
    return order_of_sign(wide_compare(a.units, b.units, false));
}

/* The bits that every value's magnitude fits in. */
static u32 exact_bits(const Type *type)
{
    if (type_is_float(type))
        return type->layout == LAYOUT_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return 8 * type->width - type_is_signed(type);
}

bool type_holds(const Type *outer, const Type *inner)
{
    return exact_bits(outer) >= exact_bits(inner) && type_is_signed(outer) >= type_is_signed(inner) &&
           type_is_float(outer) >= type_is_float(inner);
}

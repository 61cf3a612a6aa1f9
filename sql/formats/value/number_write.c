#include <math.h>
#include <stdlib.h>

#include "sql/formats/value/digits.h"
#include "sql/formats/value/float_text.h"
#include "sql/formats/value/number.h"

/* Outside these powers of ten, ClickHouse writes a float with an exponent. */
#define LOWEST_PLAIN_EXPONENT (-6)
#define HIGHEST_PLAIN_EXPONENT 20

char *text_put_u64(char *out, u64 value)
{
    return digits_put(out, value);
}

static char *put_zeros(char *out, size_t count)
{
    memset(out, '0', count);
    return out + count;
}

/* The digits, with a point after the first `whole` of them, which may lie outside. */
static char *place_point(char *out, const char *digits, int count, int whole)
{
    if (whole >= count)
        return put_zeros(mempcpy(out, digits, count), whole - count);
    if (whole <= 0)
        return mempcpy(put_zeros(stpcpy(out, "0."), -whole), digits, count);
    out = mempcpy(out, digits, whole);
    *out++ = '.';
    return mempcpy(out, digits + whole, count - whole);
}

static char *put_from_scientific(char *out, char *text, char *end)
{
    *end = 0;
    char *mark = strchr(text, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent < LOWEST_PLAIN_EXPONENT || exponent > HIGHEST_PLAIN_EXPONENT)
        return digits_put_signed(mempcpy(out, text, mark + 1 - text), exponent);
    if (text[1] == '.') {
        text[1] = text[0];
        text++;
    }
    return place_point(out, text, (int)(mark - text), exponent + 1);
}

/* `units` of 10^-places, without trailing zeros. `places` is 1 to 8. */
INLINE char *put_short_decimal(char *out, u64 units, u32 places, u64 one)
{
    u64 whole = units / one;
    out = whole < TEN_TO_THE_8 ? digits_put_evenly(out, whole) : digits_put(out, whole);
    u64 fraction = digits_spread(units % one) >> (64 - 8 * places);
    *out = '.';
    store_u64(out + 1, fraction | ASCII_ZEROS);
    return fraction ? out + 9 - __builtin_clzll(fraction) / 8 : out;
}

char *text_put_f64(char *out, f64 value)
{
    if (isnan(value))
        return stpcpy(out, "nan");
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    /* No two decimals of 15 digits share a double, so one that reads back is the shortest. */
    if (value < 1e9) {
        if (value == (i32)value)
            return digits_put(out, (i32)value);
        i64 units = (i64)(value * 2e6 + 1) / 2;
        if ((f64)units / 1e6 == value)
            return put_short_decimal(out, units, 6, 1000000);
    }
    if (isinf(value))
        return stpcpy(out, "inf");
    char text[FLOAT_SCIENTIFIC_SIZE];
    return put_from_scientific(out, text, float_scientific_f64(text, value));
}

char *number_put_f32(char *out, f32 value)
{
    if (!isfinite(value))
        return text_put_f64(out, value);
    *out = '-';
    out += signbit(value) != 0;
    value = fabsf(value);
    /* Floats keep 6 digits apart. */
    if (value < 1e4F) {
        i32 units = (i32)((f64)value * 200 + 1) / 2;
        if ((f32)units / 100 == value)
            return put_short_decimal(out, units, 2, 100);
    }
    char text[FLOAT_SCIENTIFIC_SIZE];
    return put_from_scientific(out, text, float_scientific_f32(text, value));
}

static char *put_magnitude(char *out, u256 number)
{
    if (!(number.words[1] | number.words[2] | number.words[3]))
        return digits_put(out, number.words[0]);
    u64 divisor = powers_of_ten[16];
    u64 rest = 0;
    for (u32 i = COUNT_OF(number.words); i--;) {
        u128 part = (u128)rest << 64 | number.words[i];
        number.words[i] = part / divisor;
        rest = part % divisor;
    }
    out = digits_put_padded(put_magnitude(out, number), rest / TEN_TO_THE_8, 8);
    return digits_put_padded(out, rest % TEN_TO_THE_8, 8);
}

char *number_put_integer(char *out, const Type *type, const void *value)
{
    bool is_signed = layout_is_signed_integer(type->layout);
    u256 number = wide_load(value, type->width, is_signed);
    bool negative = is_signed && wide_is_negative(number);
    *out = '-';
    return put_magnitude(out + negative, negative ? wide_negate(number) : number);
}

char *number_put_decimal(char *out, const Type *type, const void *value, bool trailing_zeros)
{
    if (type->width <= 8 && type->scale >= 1 && type->scale <= 8 && !trailing_zeros) {
        i64 units = type->width == 4 ? *(const i32 *)value : *(const i64 *)value;
        *out = '-';
        return put_short_decimal(out + (units < 0), units < 0 ? -(u64)units : (u64)units, type->scale,
                                 powers_of_ten[type->scale]);
    }
    char text[WIDE_NUMBER_TEXT_SIZE];
    char *end = number_put_integer(text, type, value);
    bool negative = text[0] == '-';
    int count = (int)(end - text) - negative;
    *out = '-';
    out = place_point(out + negative, text + negative, count, count - type->scale);
    if (trailing_zeros || !type->scale)
        return out;
    while (out[-1] == '0')
        out--;
    return out - (out[-1] == '.');
}

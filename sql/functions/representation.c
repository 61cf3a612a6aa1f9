/* A value's bytes as another type, and a number's digits to a fixed place. */
#include <math.h>

#include "sql/formats/value/digits.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/number.h"
#include "sql/functions/string_loops.h"

#define MOST_FLOAT_PLACES 60
#define MOST_PLACES 77
#define MOST_WIDE_DIGITS 78

static bool has_plain_bytes(const Type *type)
{
    return layout_is_fixed(type->layout) && type->id != TYPE_NOTHING;
}

static bool is_plain_array(const Type *type)
{
    return type->id == TYPE_ARRAY && has_plain_bytes(type->children[0]) && !type->children[0]->nullable;
}

/* ClickHouse keeps an IPv6 address in network order. */
static const Vector *swap_if_address(Arena *arena, const Vector *vector)
{
    if (vector->type->id != TYPE_IPV6)
        return vector;
    Vector *swapped = vector_new(arena, vector->type, vector->rows);
    for (size_t i = 0; i < (size_t)2 * vector->rows; i++)
        ((u64 *)swapped->data)[i] = __builtin_bswap64(((const u64 *)vector->data)[i ^ 1]);
    return swapped;
}

static const Str *bytes_of(Arena *arena, const Vector *in)
{
    if (type_is_string(in->type))
        return in->data;
    bool is_array = in->type->id == TYPE_ARRAY;
    const Vector *values = swap_if_address(arena, is_array ? vector_flatten(arena, in->children[0]) : in);
    size_t width = values->type->width;
    Str *bytes = ARENA_ARRAY(arena, Str, in->rows);
    for (u32 row = 0; row < in->rows; row++) {
        Span span = is_array ? vector_span(in, row) : (Span){ row, 1 };
        bytes[row] = (Str){ (const char *)values->data + span.start * width, span.size * width };
    }
    return bytes;
}

static const Vector *split_into_arrays(const Batch *batch, const Str *bytes)
{
    const Type *element = batch->call->result->children[0];
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Buffer all = { batch->arena };
    buffer_reserve(&all, 0);
    for (u32 row = 0; row < batch->rows; row++) {
        if (bytes[row].size % element->width)
            fail(BAD_ARGUMENTS, "%zu bytes are not a whole number of %s", bytes[row].size,
                 type_name(batch->arena, element));
        if (all.size + bytes[row].size > UINT32_MAX)
            fail(TOO_LARGE_ARRAY_SIZE, "reinterpret cannot make arrays of more than 4 GiB in one block");
        ((Span *)result->data)[row] = (Span){ all.size / element->width, bytes[row].size / element->width };
        buffer_add_str(&all, bytes[row]);
    }
    result->children[0] =
        swap_if_address(batch->arena, vector_over(batch->arena, element, all.data, NULL, all.size / element->width));
    return result;
}

/* Cuts each row's bytes to `width`, or pads them with zeros. */
static char *fit_bytes(const Batch *batch, const Str *bytes, size_t width)
{
    char *out = arena_zeroed(batch->arena, batch->rows + 1, MAX(width, sizeof(u64)));
    for (u32 row = 0; row < batch->rows; row++) {
        size_t size = MIN(bytes[row].size, width);
        if (size > sizeof(u64))
            memcpy(out + row * width, bytes[row].data, size);
        else if (size)
            store_u64(out + row * width, load_u64(bytes[row].data) & UINT64_MAX >> (64 - 8 * size));
    }
    return out;
}

static const Vector *run_reinterpret(const Batch *batch)
{
    Arena *arena = batch->arena;
    const Type *from = batch->call->types[0];
    const Type *to = batch->call->result;
    const Vector *in = vector_retype(arena, batch->arguments[0], from);
    if (from->layout < NATIVE_LAYOUTS && to->layout < NATIVE_LAYOUTS) {
        if (from->width == to->width)
            return vector_over(arena, to, in->data, NULL, in->rows);
        Vector *result = vector_new(arena, to, in->rows);
        numbers_convert(result->data, type_integer(false, to->width)->layout, in->data,
                        type_integer(false, from->width)->layout, in->rows);
        return result;
    }
    const Str *bytes = bytes_of(arena, in);
    if (to->id == TYPE_ARRAY)
        return split_into_arrays(batch, bytes);
    if (!type_is_string(to))
        return swap_if_address(arena, vector_over(arena, to, fit_bytes(batch, bytes, to->width), NULL, in->rows));
    Vector *result = vector_new(arena, to, in->rows);
    const char *padded = to->id == TYPE_FIXED_STRING ? fit_bytes(batch, bytes, to->length) : NULL;
    for (u32 row = 0; row < in->rows; row++)
        ((Str *)result->data)[row] = padded                   ? (Str){ padded + (size_t)row * to->length, to->length }
                                     : from->id == TYPE_ARRAY ? bytes[row]
                                                              : str_without_padding(bytes[row]);
    return result;
}

static void use_reinterpret(Context *context, Call *call, const Type *to)
{
    const Type *from = call->types[0];
    call_expect(context, call, 0,
                type_is_string(from) || (to->id != TYPE_ARRAY && has_plain_bytes(from)) ||
                    (to->id == TYPE_STRING && is_plain_array(from)),
                "a string or a value of a fixed size");
    bool is_opaque = from->id == TYPE_DATE32 || from->id == TYPE_ENUM || from->id == TYPE_INTERVAL ||
                     from->id == TYPE_IPV4 || from->id == TYPE_IPV6;
    call_expect(context, call, 0, !is_opaque || type_is_string(to), "a number or a string");
    /* Not every pattern of bits is a Bool or a member of an Enum. */
    const Type *value = to->id == TYPE_ARRAY ? to->children[0] : to;
    if ((!type_is_string(to) && !has_plain_bytes(value)) || value->nullable || value->low_cardinality ||
        value->id == TYPE_ENUM || value->id == TYPE_BOOL)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "Cannot reinterpret bytes as %s", type_name(context->arena, to));
    call->result = to;
    call->count = 1;
    call->kernel = run_reinterpret;
    call->can_fail = to->id == TYPE_ARRAY;
}

static void bind_reinterpret(Context *context, Call *call)
{
    use_reinterpret(context, call, call_constant_type(context, call, 1));
}

static void bind_reinterpret_as(Context *context, Call *call)
{
    use_reinterpret(context, call, type_of(*(const TypeId *)call->data));
}

static void bind_as_fixed_string(Context *context, Call *call)
{
    const Type *from = call->types[0];
    call_expect(context, call, 0, has_plain_bytes(from) || from->id == TYPE_FIXED_STRING, "of a fixed size");
    use_reinterpret(context, call, type_is_string(from) ? from : type_fixed_string(context->shared, from->width));
}

static char *put_wide(char *out, u256 value)
{
    if (!(value.words[1] | value.words[2] | value.words[3]))
        return digits_put(out, value.words[0]);
    u256 rest;
    out = put_wide(out, wide_divide(value, wide_of_i128(TEN_TO_THE_8), false, &rest));
    return digits_put_padded(out, rest.words[0], 8);
}

/* A finite float's magnitude in units of 10^-scale, rounded half up. A whole number needs no scale. */
INLINE u256 float_units(f64 value, u32 *scale)
{
    int exponent;
    u256 mantissa = { { (u64)(frexp(fabs(value), &exponent) * 0x1p53) } };
    int shift = 53 - exponent;
    if (shift <= 0) {
        *scale = 0;
        return wide_shift_left(mantissa, -shift);
    }
    if (*scale < COUNT_OF(powers_of_ten))
        return wide_of_i128((((i128)mantissa.words[0] * powers_of_ten[*scale] >> MIN(shift - 1, 127)) + 1) / 2);
    u256 halves = wide_shift_right(wide_multiply(mantissa, wide_power_of_ten(*scale)), MIN(shift - 1, 255), false);
    return wide_shift_right(wide_add(halves, wide_of_i128(1)), 1, false);
}

static Str write_decimal_string(const Batch *batch, u32 row, Buffer *out)
{
    Number number = number_at(batch->arguments[0], row);
    i64 places = vector_integer(batch->arguments[1], row);
    if (places < 0 || places > (number.is_float ? MOST_FLOAT_PLACES : MOST_PLACES))
        fail(CANNOT_PRINT_FLOAT_OR_DOUBLE_NUMBER, "toDecimalString cannot write %ld places", places);
    if (number.is_float && !isfinite(number.real)) {
        buffer_add_text(out, isnan(number.real) ? "nan" : number.real < 0 ? "-inf" : "inf");
        return WRITTEN;
    }
    if (number.is_float && fabs(number.real) >= 1e60)
        fail(CANNOT_PRINT_FLOAT_OR_DOUBLE_NUMBER, "toDecimalString cannot write %g", number.real);
    bool is_negative = number.is_float ? number.real < 0 : number.is_signed && wide_is_negative(number.units);
    u32 scale = number.is_float ? places : number.scale;
    u256 units = number.is_float ? float_units(number.real, &scale)
                 : is_negative   ? wide_negate(number.units)
                                 : number.units;
    if (scale > places) {
        u256 divisor = wide_power_of_ten(scale - places);
        units = wide_divide(wide_add(units, wide_shift_right(divisor, 1, false)), divisor, false, NULL);
        scale = places;
    }
    /* Zeros on both sides of the digits, to take as many as are needed. */
    char text[MOST_PLACES + 1 + MOST_WIDE_DIGITS + MOST_PLACES];
    char *digits = text + MOST_PLACES + 1;
    memset(text, '0', MOST_PLACES + 1);
    char *end =
        wide_fits(units, false, sizeof(u64), false) ? digits_put(digits, units.words[0]) : put_wide(digits, units);
    memset(end, '0', MOST_PLACES);
    char *point = end - scale;
    char *start = MIN(digits, point - 1);
    if (is_negative)
        buffer_add_byte(out, '-');
    buffer_add(out, start, point - start);
    if (places)
        buffer_add_byte(out, '.');
    buffer_add(out, point, places);
    return WRITTEN;
}

static const Vector *run_decimal_string(const Batch *batch)
{
    return build_strings(batch, write_decimal_string);
}

static void bind_decimal_string(Context *context, Call *call)
{
    call_expect(context, call, 0, type_is_number(call->types[0]) || call->types[0]->id == TYPE_DECIMAL, "a number");
    call_expect(context, call, 1, type_is_integer(call->types[1]), "an integer");
    call_take_i64(context, call, 1);
    call->result = type_of(TYPE_STRING);
    call->takes_constants = true;
    call->can_fail = true;
    call->costly = true;
}

static Str before_zero(const Batch *batch, u32 row, Str text)
{
    return (Str){ text.data, text.size ? strnlen(text.data, text.size) : 0 };
}

static const Vector *run_cut_to_zero(const Batch *batch)
{
    return map_to_views(batch, before_zero);
}

static void bind_cut_to_zero(Context *context, Call *call)
{
    call_take_string(context, call, 0);
    call->result = type_of(TYPE_STRING);
}

// clang-format off
#define AS(name, id, argument, result)                                                      \
    { "reinterpretAs" name, 1, 1, bind_reinterpret_as, .data = &(const TypeId){ id },       \
      .doc = "A value's bytes as " name ".", .example = { "reinterpretAs" name "(" argument ")", result } }
#define AS_INTEGERS(bits) AS("UInt" #bits, TYPE_UINT##bits, "'a'", "97"), AS("Int" #bits, TYPE_INT##bits, "'a'", "97")

const Function representation_functions[] = {
    AS_INTEGERS(8), AS_INTEGERS(16), AS_INTEGERS(32), AS_INTEGERS(64), AS_INTEGERS(128), AS_INTEGERS(256),
    AS("Float32", TYPE_FLOAT32, "0x3f800000", "1"),
    AS("Float64", TYPE_FLOAT64, "0x4000000000000000", "2"),
    AS("Date", TYPE_DATE, "'A'", "1970-03-07"),
    AS("DateTime", TYPE_DATETIME, "'A')::DateTime('UTC'", "1970-01-01 00:01:05"),
    AS("UUID", TYPE_UUID, "'0123456789abcdef'", "37363534-3332-3130-6665-646362613938"),
    AS("String", TYPE_STRING, "0x6261", "ab"),
    { "reinterpretAsFixedString", 1, 1, bind_as_fixed_string,
      .doc = "All of a value's bytes.", .example = { "reinterpretAsFixedString(toUInt16(97))", "a\\0" } },
    { "reinterpret", 2, 2, bind_reinterpret,
      .doc = "A value's bytes, least significant first, cut or padded with zeros to make the named type.",
      .example = { "reinterpret(toInt8(-1), 'UInt32')", "255" } },
    { "toDecimalString", 2, 2, bind_decimal_string, run_decimal_string, .any_case = true,
      .doc = "A number as text with that many digits after the point.",
      .example = { "toDecimalString(2 / 3, 3)", "0.667" } },
    { "toStringCutToZero", 1, 1, bind_cut_to_zero, run_cut_to_zero,
      .doc = "A string up to its first zero byte.", .example = { "toStringCutToZero('ab\\0c')", "ab" } },
    { 0 },
};
// clang-format on

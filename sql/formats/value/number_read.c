#include <math.h>

#include "sql/formats/value/bytes.h"
#include "sql/formats/value/digits.h"
#include "sql/formats/value/float_text.h"
#include "sql/formats/value/number.h"

/* Any larger exponent overflows or vanishes alike. */
#define LARGEST_EXPONENT 1000000000
/* So many digits always fit 64 bits. */
#define SAFE_DIGITS 19

/* Takes a sign off the front, and says whether it was a minus. */
static bool take_sign(Str *text)
{
    bool negative = text->size && text->data[0] == '-';
    if (negative || (text->size && text->data[0] == '+'))
        *text = str_slice(*text, 1, text->size - 1);
    return negative;
}

/* False if it overflowed. */
static bool append_digit(u256 *number, u32 digit)
{
    u128 carry = digit;
    for (u32 i = 0; i < COUNT_OF(number->words); i++) {
        carry += (u128)number->words[i] * 10;
        number->words[i] = (u64)carry;
        carry >>= 64;
    }
    return carry == 0;
}

/* Programs that keep all numbers as floats write 12 as 12.0. */
static bool is_zero_fraction(const char *at, const char *end)
{
    if (*at++ != '.')
        return false;
    while (at < end && *at == '0')
        at++;
    return at == end;
}

TextStatus number_parse_integer(const Type *type, u32 flags, Str text, void *value)
{
    bool is_signed = layout_is_signed_integer(type->layout);
    bool negative = take_sign(&text);
    const char *end = bytes_skip_digits(text.data, str_end(text));
    if (end == text.data || (negative && !is_signed))
        return TEXT_MALFORMED;
    if (end < str_end(text) && ((flags & (TEXT_AS_CAST | TEXT_BASIC)) || !is_zero_fraction(end, str_end(text))))
        return TEXT_MALFORMED;

    u256 number = { 0 };
    bool fits = true;
    const char *at = text.data;
    for (; at < end && at - text.data < SAFE_DIGITS; at++)
        number.words[0] = 10 * number.words[0] + (*at - '0');
    bool surely_fits = at == end && type->width > sizeof(u64);
    for (; at < end; at++)
        fits &= append_digit(&number, *at - '0');
    if (negative && !wide_is_zero(number)) {
        number = wide_negate(number);
        fits &= wide_is_negative(number);
    }
    fits &= surely_fits || wide_fits(number, negative, type->width, is_signed);
    memcpy(value, &number, type->width);
    return fits || (flags & TEXT_AS_CAST) ? TEXT_OK : TEXT_OUT_OF_RANGE;
}

typedef struct {
    Str whole;
    Str fraction;
    i64 exponent;
} DecimalParts;

static bool split_decimal(Str text, DecimalParts *parts)
{
    const char *end = str_end(text);
    const char *at = bytes_skip_digits(text.data, end);
    *parts = (DecimalParts){ .whole = str_between(text.data, at) };
    if (at < end && *at == '.') {
        parts->fraction = str_between(at + 1, bytes_skip_digits(at + 1, end));
        at = str_end(parts->fraction);
    }
    if (at < end && (*at | 0x20) == 'e') {
        Str digits = str_between(at + 1, end);
        bool negative = take_sign(&digits);
        if (!digits.size)
            return false;
        for (at = digits.data; at < end && byte_is_digit(*at); at++)
            parts->exponent = MIN(10 * parts->exponent + (*at - '0'), LARGEST_EXPONENT);
        parts->exponent *= negative ? -1 : 1;
    }
    return at == end && parts->whole.size + parts->fraction.size;
}

/* Zeros follow the last. */
static u32 digit_at(const DecimalParts *parts, size_t place)
{
    if (place < parts->whole.size)
        return parts->whole.data[place] - '0';
    place -= parts->whole.size;
    return place < parts->fraction.size ? parts->fraction.data[place] - '0' : 0;
}

/* The place of the first digit that is not 0, or -1. */
static i64 first_significant(const DecimalParts *parts)
{
    for (size_t place = 0; place < parts->whole.size + parts->fraction.size; place++) {
        if (digit_at(parts, place))
            return (i64)place;
    }
    return -1;
}

TextStatus number_parse_decimal(const Type *type, u32 flags, Str text, void *value)
{
    bool negative = take_sign(&text);
    DecimalParts parts;
    if (!split_decimal(text, &parts))
        return TEXT_MALFORMED;
    i64 first = first_significant(&parts);
    i64 end = first < 0 ? first : (i64)parts.whole.size + parts.exponent + type->scale;
    if (end - first > type->precision)
        return TEXT_OUT_OF_RANGE;
    u256 number = { 0 };
    for (i64 place = first; place < end; place++)
        append_digit(&number, digit_at(&parts, place));
    if (negative)
        number = wide_negate(number);
    memcpy(value, &number, type->width);
    return TEXT_OK;
}

static bool can_start_float(char byte)
{
    return byte_is_digit(byte) || byte == '.' || (byte | 0x20) == 'i' || (byte | 0x20) == 'n';
}

TextStatus number_parse_float(const Type *type, u32 flags, Str text, void *value)
{
    bool negative = take_sign(&text);
    if (!text.size || !can_start_float(text.data[0]))
        return TEXT_MALFORMED;
    f32 narrow = 0;
    f64 number = 0;
    bool out_of_range;
    const char *end = type->width == 4 ? float_read_f32(text.data, str_end(text), &narrow, &out_of_range)
                                       : float_read_f64(text.data, str_end(text), &number, &out_of_range);
    if (end != str_end(text))
        return TEXT_MALFORMED;
    if (type->width == 4)
        number = narrow;
    DecimalParts parts;
    if (out_of_range && split_decimal(text, &parts) &&
        (i64)parts.whole.size + parts.exponent > first_significant(&parts)) {
        if (!(flags & TEXT_AS_CAST))
            return TEXT_OUT_OF_RANGE;
        number = INFINITY;
    }
    number = negative ? -number : number;
    if (type->width == 4)
        *(f32 *)value = (f32)number;
    else
        *(f64 *)value = number;
    return TEXT_OK;
}

/* The size of the space or apostrophe that the text starts with, or 0. */
static size_t group_mark_size(Str text)
{
    static const char *const marks[] = { " ", "'", "\u00a0", "\u202f", "\u2019" };
    for (u32 i = 0; i < COUNT_OF(marks); i++) {
        if (str_starts_with(text, str_of(marks[i])))
            return strlen(marks[i]);
    }
    return 0;
}

/* The size of the mark before a number's next group, or 0. Spaces count only in 1 250,5, which can be nothing else. */
static size_t next_mark_size(Str rest, u32 flags)
{
    if (!(flags & TEXT_DECIMAL_COMMA))
        return str_starts_with(rest, STR(","));
    if (!rest.size || rest.data[0] == ',' || rest.data[0] == '.')
        return str_starts_with(rest, STR("."));
    return bytes_contain(rest, ',') ? group_mark_size(rest) : 0;
}

bool number_remove_groups(Str *text, u32 flags, char room[NUMBER_ROOM])
{
    char mark = flags & TEXT_DECIMAL_COMMA ? ',' : '.';
    if (text->size > WIDE_NUMBER_TEXT_SIZE)
        return false;
    Str digits = *text;
    take_sign(&digits);
    const char *end = str_end(digits);
    const char *at = bytes_skip_digits(digits.data, end);
    bool may_group = at > digits.data && at - digits.data <= 3 && digits.data[0] != '0';
    char *out = mempcpy(room, text->data, at - text->data);
    for (size_t size; (size = next_mark_size(str_between(at, end), flags)); at += size + 3) {
        if (!may_group || bytes_skip_digits(at + size, end) != at + size + 3)
            return false;
        out = mempcpy(out, at + size, 3);
    }
    if (at < end && *at == mark) {
        *out++ = '.';
        at++;
    }
    *text = str_between(room, mempcpy(out, at, end - at));
    return true;
}

void number_tidy(Str *text, char room[NUMBER_ROOM])
{
    if (text->size < 2 || text->size >= WIDE_NUMBER_TEXT_SIZE)
        return;
    const char *at = text->data;
    const char *end = str_end(*text);
    bool has_brackets = *at == '(' && end[-1] == ')';
    size_t before = has_brackets || *at == '-' ? 1 : str_starts_with(*text, STR("\u2212")) ? strlen("\u2212") : 0;
    bool has_mark_after = has_brackets || (!before && end[-1] == '-');
    at += before;
    end -= has_mark_after;
    const char *first = at;
    at = bytes_skip_digits(first, end);
    if (at == first)
        return;
    char *out = mempcpy(stpcpy(room, before || has_mark_after ? "-" : ""), first, at - first);
    bool may_group = at - first <= 3;
    for (size_t mark; may_group && (mark = group_mark_size(str_between(at, end))) &&
                      bytes_skip_digits(at + mark, end) == at + mark + 3;
         at += mark + 3)
        out = mempcpy(out, at + mark, 3);
    *text = str_between(room, mempcpy(out, at, end - at));
}

typedef struct {
    u64 digits;
    u32 places;
    bool negative;
} ShortDecimal;

/* -12.5 and the like, of at most 18 digits. */
INLINE bool read_short_decimal(Str text, ShortDecimal *number)
{
    if (text.size - 1 >= 18)
        return false;
    number->negative = text.data[0] == '-';
    const char *at = text.data + number->negative;
    u32 size = text.size - number->negative;
    u32 point = __builtin_ctz(bytes_equal(bytes_load(at), '.') | 1U << size);
    number->places = size - point - (point < size);
    u32 count = point + number->places;
    if (size <= 8 && point < 8 && count) {
        u64 word = load_u64(at);
        u64 before = ((u64)1 << 8 * point) - 1;
        return digits_read_word((word & before) | (word >> 8 & ~before), count, &number->digits);
    }
    u64 fraction = 0;
    if (!digits_read(at, point, &number->digits) ||
        (number->places && !digits_read(at + point + 1, number->places, &fraction)))
        return false;
    number->digits = number->digits * powers_of_ten[number->places] + fraction;
    return true;
}

#define TEMPLATE "sql/formats/value/number_runs.inc"
#include "runtime/column/each_number.h"

static u32 run_decimal(const Type *type, const Str *texts, u32 count, void *values)
{
    u64 limit = powers_of_ten[type->precision];
    for (u32 i = 0; i < count; i++) {
        ShortDecimal number;
        u64 units;
        if (!read_short_decimal(texts[i], &number) || number.places > type->scale ||
            __builtin_mul_overflow(number.digits, powers_of_ten[type->scale - number.places], &units) || units >= limit)
            return i;
        units = number.negative ? -units : units;
        if (type->width == 4)
            ((u32 *)values)[i] = units;
        else
            ((u64 *)values)[i] = units;
    }
    return count;
}

void number_read_or_mark(const Type *type, u32 flags, const Str *texts, u32 count, void *values, u8 *failed)
{
    static void (*const loops[])(const Type *, u32, const Str *, u32, void *, u8 *) = PER_INTEGER(read_or_mark);
    loops[type->layout](type, flags, texts, count, values, failed);
}

NumberRun *number_run(const Type *type, u32 flags)
{
    static NumberRun *const runs[] = PER_NUMBER(run);
    if (type->layout >= NATIVE_LAYOUTS || type->id == TYPE_BFLOAT16)
        return NULL;
    if (type->id <= TYPE_INT64 || type->id == TYPE_INTERVAL)
        return runs[type->layout];
    if (flags & TEXT_DECIMAL_COMMA)
        return NULL;
    return type_is_float(type) ? runs[type->layout] : type->id == TYPE_DECIMAL ? run_decimal : NULL;
}

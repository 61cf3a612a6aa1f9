#include "sql/formats/value/clock_text.h"

#include "runtime/column/wide.h"
#include "sql/formats/value/bytes.h"

static char *put_digits(char *out, u64 value, u32 count)
{
    for (u32 i = count; i--; value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + count;
}

char *clock_put(char *out, const Type *type, const void *value)
{
    i64 ticks = type->id == TYPE_TIME ? *(const i32 *)value : *(const i64 *)value;
    u64 size = ticks < 0 ? -(u64)ticks : (u64)ticks;
    u64 seconds = MIN(size / powers_of_ten[type->scale], LONGEST_CLOCK_TIME);
    if (ticks < 0)
        *out++ = '-';
    out = put_digits(out, seconds / 3600, seconds / 3600 < 100 ? 2 : 3);
    *out++ = ':';
    out = put_digits(out, seconds / 60 % 60, 2);
    *out++ = ':';
    out = put_digits(out, seconds % 60, 2);
    if (!type->scale)
        return out;
    *out++ = '.';
    return put_digits(out, size, type->scale);
}

TextStatus clock_parse(const Type *type, Str text, void *value)
{
    const char *at = text.data, *end = str_end(text);
    bool is_negative = at < end && *at == '-';
    at += is_negative;
    i64 ticks = 0;
    for (u32 part = 0, first_size = 0;; part++, at++) {
        const char *start = at;
        u32 number = 0;
        while (at < end && at - start < 3 && byte_is_digit(*at))
            number = 10 * number + (*at++ - '0');
        first_size = part ? first_size : at - start;
        bool is_last = part == 2 || at == end || *at != ':';
        if (at == start || (part && at - start != 2) || (is_last && part < 2 && first_size > 2))
            return TEXT_MALFORMED;
        ticks = 60 * ticks + number;
        if (is_last)
            break;
    }
    ticks = MIN(ticks, LONGEST_CLOCK_TIME);
    bool has_fraction = type->id == TYPE_TIME64 && at < end && *at == '.';
    at += has_fraction;
    for (u32 digit = 0; digit < type->scale; digit++)
        ticks = 10 * ticks + (has_fraction && at < end && byte_is_digit(*at) ? *at++ - '0' : 0);
    while (has_fraction && at < end && byte_is_digit(*at))
        at++;
    ticks = is_negative ? -ticks : ticks;
    memcpy(value, &ticks, type->width);
    return at == end ? TEXT_OK : TEXT_MALFORMED;
}

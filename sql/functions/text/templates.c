/* Putting values together as text. */
#include "sql/formats/value/digits.h"
#include "sql/functions/text/signature.h"

/* Of a printf() field, and of its digits after the point. */
#define WIDEST_FIELD 1000000

static void bind_separated(Context *context, Call *call)
{
    call_take_string(context, call, 0);
    Exprs parts = { 0 };
    /* The result is NULL if the separator is, even when it is not written. */
    if (call->count <= 2)
        LIST_ADD(context->arena, &parts,
                 EXPR_CALL_OF(context, "left", call->arguments[0], expr_integer(context, type_of(TYPE_UINT8), 0)));
    for (u32 i = 1; i < call->count; i++) {
        if (i > 1)
            LIST_ADD(context->arena, &parts, call->arguments[0]);
        LIST_ADD(context->arena, &parts, call->arguments[i]);
    }
    call->replacement = expr_call(context, STR("concat"), parts.items, parts.count);
}

static Str joined(const Batch *batch, u32 row, Buffer *out)
{
    Span span = vector_span(batch->arguments[0], row);
    const Vector *elements = array_elements(batch->arguments[0]);
    Str separator = { 0 };
    for (u32 i = span.start; i < span.start + span.size; i++) {
        if (vector_is_null(elements, i))
            continue;
        buffer_add_str(out, separator);
        buffer_add_str(out, vector_str(elements, i));
        separator = batch->call->count > 1 ? argument_str(batch, 1, row) : separator;
    }
    return WRITTEN;
}
STRING_KERNEL(joined)

static void bind_joined(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_ARRAY, "an array");
    const Type *element = call->types[0]->children[0];
    const Type *text = type_with_flags(context->shared, type_of(TYPE_STRING), element->nullable, false);
    if (!type_is_string(element))
        call_cast_argument(context, call, 0, type_array(context->shared, text));
    bind_text(context, call);
}

/* The number of the argument that a field stands for, counting the pattern as 0. */
static u32 field_argument(const Call *call, Str field, u32 *unnumbered, bool *numbered)
{
    u64 index = field.size ? 0 : (*unnumbered)++;
    for (size_t i = 0; i < field.size && index < call->count; i++) {
        if (!ascii_is_digit(field.data[i]))
            fail(BAD_ARGUMENTS, "'%.*s' in the pattern of format is not a number", STR_ARG(field));
        index = index * 10 + field.data[i] - '0';
    }
    *numbered |= field.size > 0;
    if (*numbered && *unnumbered)
        fail(BAD_ARGUMENTS, "The pattern of format must number all of its fields or none");
    if (index + 1 >= call->count)
        fail(BAD_ARGUMENTS, "The pattern of format needs more than the %u values given", call->count - 1);
    return index + 1;
}

static void bind_format(Context *context, Call *call)
{
    Str pattern = call_constant_str(context, call, 0);
    Exprs parts = { 0 };
    Buffer literal = { context->arena };
    u32 unnumbered = 0;
    bool numbered = false;
    for (size_t at = 0; at < pattern.size; at++) {
        bool is_brace = byte_is_one_of(pattern.data[at], "{}");
        if (!is_brace || pattern.data[at + 1] == pattern.data[at]) {
            buffer_add_byte(&literal, pattern.data[at]);
            at += is_brace;
            continue;
        }
        size_t end = str_find_any(pattern, at, "}");
        if (end == at || end == pattern.size)
            fail(BAD_ARGUMENTS, "The brace at position %zu in the pattern of format has no partner", at + 1);
        u32 argument = field_argument(call, str_range(pattern, at + 1, end), &unnumbered, &numbered);
        LIST_ADD(context->arena, &parts, expr_string(context, buffer_finish(&literal)));
        LIST_ADD(context->arena, &parts, call->arguments[argument]);
        literal.size = 0;
        at = end;
    }
    LIST_ADD(context->arena, &parts, expr_string(context, buffer_finish(&literal)));
    /* A NULL gives NULL even where the pattern has no place for it. */
    const Expr *null = expr_default(context, type_nullable(context->shared, type_of(TYPE_STRING)));
    for (u32 i = 0; i < call->count; i++) {
        if (!call->arguments[i]->type->nullable)
            continue;
        const Expr *is_null = EXPR_CALL_OF(context, "isNull", call->arguments[i]);
        LIST_ADD(context->arena, &parts, EXPR_CALL_OF(context, "if", is_null, null, expr_string(context, STR(""))));
    }
    call->replacement = expr_call(context, STR("concat"), parts.items, parts.count);
}

/* One %... of printf(). */
typedef struct {
    Str flags;
    int width;
    int precision; /* -1 if there is none */
    char conversion;
} Conversion;

static int take_width(Str pattern, size_t *at)
{
    int width = 0;
    for (; *at < pattern.size && ascii_is_digit(pattern.data[*at]); ++*at) {
        width = width * 10 + pattern.data[*at] - '0';
        if (width > WIDEST_FIELD)
            fail(BAD_ARGUMENTS, "A field of printf may be at most %d wide", WIDEST_FIELD);
    }
    return width;
}

static Conversion take_conversion(Str pattern, size_t *at)
{
    Conversion conversion = { str_slice(pattern, *at, 0), .precision = -1 };
    for (; *at < pattern.size && byte_is_one_of(pattern.data[*at], "-+ #0"); ++*at)
        conversion.flags.size++;
    conversion.width = take_width(pattern, at);
    if (*at < pattern.size && pattern.data[*at] == '.') {
        ++*at;
        conversion.precision = take_width(pattern, at);
    }
    while (*at < pattern.size && byte_is_one_of(pattern.data[*at], "hlLjzt"))
        ++*at;
    conversion.conversion = (char)(*at < pattern.size ? pattern.data[(*at)++] : 0);
    return conversion;
}

static bool has_flag(Conversion conversion, char flag)
{
    return memchr(conversion.flags.data, flag, conversion.flags.size);
}

static void add_padded(Buffer *out, Conversion conversion, Str text)
{
    text.size = conversion.precision < 0 ? text.size : MIN(text.size, (size_t)conversion.precision);
    size_t missing = conversion.width ? MAX(conversion.width - (i64)characters_count(text), 0) : 0;
    bool text_first = has_flag(conversion, '-');
    buffer_add(out, text.data, text_first ? text.size : 0);
    memset(buffer_reserve(out, missing), ' ', missing);
    out->size += missing;
    buffer_add(out, text.data, text_first ? 0 : text.size);
}

/* The common %d and %05d, several times faster than the C library writes them. */
static void add_natural(Buffer *out, Conversion conversion, u64 value)
{
    char digits[32];
    size_t count = digits_put(digits, value) - digits;
    for (size_t size = count; size < (size_t)conversion.width; size++)
        buffer_add_byte(out, conversion.flags.size ? '0' : ' ');
    buffer_add(out, digits, count);
}

/* The C library sees only a format that is put together here, from flags and letters that have been checked. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void add_converted(Buffer *out, Conversion conversion, const Type *type, const Vector *values, u32 row)
{
    char letter = conversion.conversion;
    bool is_integer = type_is_integer(type);
    if (type_is_string(type) ? letter == 's' : is_integer && letter == 'c') {
        char byte = (char)(is_integer ? vector_integer(values, row) : 0);
        add_padded(out, conversion, is_integer ? (Str){ &byte, 1 } : vector_str(values, row));
        return;
    }
    if (letter == 's')
        letter = is_integer ? 'd' : 'g';
    if (type_is_string(type) || !(is_integer ? byte_is_one_of(letter, "diuoxX") : byte_is_one_of(letter, "fFeEgGaA")))
        fail(BAD_ARGUMENTS, "printf cannot write %s as %%%c", type_name(out->arena, type), letter ? letter : ' ');
    bool is_signed = layout_is_signed_integer(type->layout);
    bool is_plain = conversion.precision < 0 && (!conversion.flags.size || str_is(conversion.flags, "0"));
    if (letter == 'd' && is_plain && vector_integer(values, row) >= 0) {
        add_natural(out, conversion, vector_integer(values, row));
        return;
    }
    char format[sizeof "%-+ #0*.*lld"] = "%";
    char *next = format + 1;
    for (const char *flag = "-+ #0"; *flag; flag++) {
        if (has_flag(conversion, *flag))
            *next++ = *flag;
    }
    next = stpcpy(next, is_integer ? "*.*ll" : "*.*");
    *next = (char)(byte_is_one_of(letter, "di") && !is_signed ? 'u' : letter);
    if (!is_integer) {
        buffer_printf(out, format, conversion.width, conversion.precision, vector_f64(values, row));
        return;
    }
    long long value = vector_integer(values, row);
    buffer_printf(out, format, conversion.width, conversion.precision, value);
}

#pragma GCC diagnostic pop

static Str printed(const Batch *batch, u32 row, Buffer *out)
{
    Str pattern = argument_str(batch, 0, row);
    u32 argument = 1;
    for (size_t at = 0; at < pattern.size;) {
        size_t mark = str_find_any(pattern, at, "%");
        buffer_add_str(out, str_range(pattern, at, mark));
        at = mark + 1;
        if (at < pattern.size && pattern.data[at] == '%') {
            buffer_add_byte(out, pattern.data[at++]);
        } else if (mark < pattern.size) {
            if (argument == batch->call->count)
                fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The pattern of printf has more fields than there are values");
            add_converted(out, take_conversion(pattern, &at), batch->call->types[argument], batch->arguments[argument],
                          row);
            argument++;
        }
    }
    if (argument < batch->call->count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The pattern of printf has fewer fields than there are values");
    return WRITTEN;
}
STRING_KERNEL(printed)

static void bind_printf(Context *context, Call *call)
{
    bind_text(context, call);
    for (u32 i = 1; i < call->count; i++)
        call_expect(context, call, i, type_is_native_number(call->types[i]) || type_is_string(call->types[i]),
                    "a number or a string");
}

/* Reads digits as far as they go. A negative number wraps around, and one that is too large stops at the largest. */
static Str rebased(const Batch *batch, u32 row, Buffer *out)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Str text = argument_str(batch, 0, row);
    u64 from = argument_i64(batch, 1, row, 0);
    u64 to = argument_i64(batch, 2, row, 0);
    if (MIN(from, to) < 2 || MAX(from, to) > strlen(digits))
        fail(BAD_ARGUMENTS, "The bases of conv must be from 2 to 36");
    if (text.size == 0)
        fail(BAD_ARGUMENTS, "conv cannot read an empty string");
    size_t at = 0;
    while (at + 1 < text.size && ascii_is_space(text.data[at]))
        at++;
    bool negative = text.data[at] == '-';
    u64 value = 0;
    for (at += negative || text.data[at] == '+'; at < text.size && ascii_digit_value(text.data[at]) < from; at++)
        value = MIN((u128)value * from + ascii_digit_value(text.data[at]), UINT64_MAX);
    value = negative ? -value : value;
    char room[64];
    size_t start = sizeof room;
    do {
        room[--start] = digits[value % to];
        value /= to;
    } while (value);
    buffer_add(out, room + start, sizeof room - start);
    return WRITTEN;
}
STRING_KERNEL(rebased)

// clang-format off
const Function template_functions[] = {
    { "concatWithSeparator", 1, ANY_COUNT, bind_separated, .aliases = "concat_ws concatWithSeparatorAssumeInjective",
      .doc = "Joins values with the first argument between them.",
      .example = { "concatWithSeparator('-', 'a', 1)", "a-1" } },
    { "arrayStringConcat", 1, 2, bind_joined, run_joined, SIGNATURE("*c", TYPE_STRING), "array_to_string",
      .doc = "Joins an array's elements, but for NULLs, with a separator.",
      .example = { "arrayStringConcat([1, 2], '+')", "1+2" } },
    { "format", 2, ANY_COUNT, bind_format,
      .doc = "Puts values in a pattern's {} or, by number from 0, its {n}.",
      .example = { "format('{1}, {0}', 'a', 2)", "2, a" } },
    { "printf", 1, ANY_COUNT, bind_printf, run_printed, SIGNATURE("s*", TYPE_STRING, CAN_FAIL),
      .doc = "Puts values in a pattern, as C's printf does.", .example = { "printf('%s %03d', 'a', 7)", "a 007" } },
    { "conv", 3, 3, bind_text, run_rebased, SIGNATURE("ti", TYPE_STRING, CAN_FAIL), .any_case = true,
      .doc = "Rewrites a number from one base in another.", .example = { "conv('ff', 16, 2)", "11111111" } },
    { 0 },
};
// clang-format on

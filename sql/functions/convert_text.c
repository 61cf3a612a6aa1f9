/* Conversions to and from strings. */
#include "sql/formats/value_text.h"
#include "sql/functions/conversion.h"
#include "sql/functions/moments.h"
#include "sql/functions/string_loops.h"

static const Str *without_padding(const Conversion *conversion)
{
    if (conversion->from->id != TYPE_FIXED_STRING)
        return conversion->in->data;
    Str *texts = arena_copy(conversion->arena, conversion->in->data, conversion->rows * sizeof(Str));
    for (u32 row = 0; row < conversion->rows; row++)
        texts[row] = str_without_padding(texts[row]);
    return texts;
}

static const Str *texts_of(const Conversion *conversion)
{
    if (type_is_string(conversion->from))
        return without_padding(conversion);
    /* The value that a NULL hides need not be a member of an Enum, so the writer must see the NULLs. */
    const TextWriter *writer =
        text_writer(conversion->arena, conversion->context->settings, conversion->from, TEXT_PLAIN);
    return text_write_all(conversion->arena, writer, conversion->in);
}

static const Vector *convert_to_string(Conversion *conversion)
{
    return vector_over(conversion->arena, conversion->to, texts_of(conversion), NULL, conversion->rows);
}

static const Vector *convert_to_fixed_string(Conversion *conversion)
{
    const Str *texts = texts_of(conversion);
    size_t length = conversion->to->length;
    Vector *out = vector_new(conversion->arena, conversion->to, conversion->rows);
    char *bytes = arena_zeroed(conversion->arena, conversion->rows, length);
    for (u32 row = 0; row < conversion->rows; row++, bytes += length) {
        if (texts[row].size > length)
            conversion_reject(conversion, row, TOO_LARGE_STRING_SIZE, "it is too long");
        else if (texts[row].size)
            memcpy(bytes, texts[row].data, texts[row].size);
        ((Str *)out->data)[row] = (Str){ bytes, length };
    }
    return out;
}

/* Sixteen bytes are an IPv6 address itself, not its spelling. */
static const Vector *convert_bytes_to_ipv6(Conversion *conversion)
{
    Vector *out = vector_new(conversion->arena, conversion->to, conversion->rows);
    for (u32 row = 0; row < out->rows; row++) {
        const char *bytes = vector_str(conversion->in, row).data;
        ((u128 *)out->data)[row] =
            (u128)__builtin_bswap64(load_u64(bytes)) << 64 | __builtin_bswap64(load_u64(bytes + 8));
    }
    return out;
}

static _Noreturn void fail_to_read(const CastRules *rules, const TextReader *reader, Str text, Builder *out)
{
    Error error;
    TextStatus status = text_read(reader, text, out);
    text_describe_failure(reader, text, status, &error);
    if (rules->exact && !rules->null_to_default)
        error.code = CANNOT_PARSE_TEXT;
    fail_with(&error);
}

/* `is_cast` is false for toDateTimeOrNull and its like, which take fewer spellings than CAST does. */
static u32 reader_flags(const Conversion *conversion, bool is_cast)
{
    const Type *to = conversion->to;
    CastRules rules = conversion->rules;
    u32 spellings = type_is_datetime(to) ? TEXT_BEST_EFFORT : 0;
    if (rules.lossless)
        return spellings;
    if (rules.exact)
        return rules.null_to_default ? 0 : TEXT_BASIC;
    /* toUInt8('300') wraps, but toUInt8OrNull('300') is NULL. */
    if (type_is_integer(to) && rules.on_reject != REJECT_FAILS)
        return TEXT_BASIC;
    return TEXT_AS_CAST | (type_is_date(to) || !is_cast ? TEXT_BASIC : spellings);
}

INLINE void fill_marked(u8 *restrict values, const u8 *marks, size_t rows, size_t width, u64 fallback)
{
    for (size_t row = 0; row < rows; row++) {
        u64 value = 0;
        memcpy(&value, values + row * width, width);
        value ^= (value ^ fallback) & -(u64)marks[row];
        memcpy(values + row * width, &value, width);
    }
}

/* Sets the marked rows to what text that does not parse gives. */
static void reset_marked(Vector *out, const u8 *marks)
{
    size_t width = out->type->width;
    if (width == sizeof(u8))
        fill_marked(out->data, marks, out->rows, sizeof(u8), 0);
    else if (width == sizeof(u16))
        fill_marked(out->data, marks, out->rows, sizeof(u16), 0);
    else if (width == sizeof(u32))
        fill_marked(out->data, marks, out->rows, sizeof(u32), out->type->id == TYPE_DATE32 ? FIRST_DAY : 0);
    else if (width == sizeof(u64))
        fill_marked(out->data, marks, out->rows, sizeof(u64), 0);
    for (u32 row = 0; type_is_wide(out->type) && row < out->rows; row++) {
        if (marks[row])
            vector_set_wide(out, row, (u256){ 0 });
    }
}

static const Vector *read_or_reject(Conversion *conversion, const TextReader *reader, const Str *texts)
{
    Vector *out = vector_new(conversion->arena, conversion->to, conversion->rows);
    u8 *failed = ARENA_ARRAY(conversion->arena, u8, out->rows);
    text_read_or_mark(reader, texts, out->rows, out->data, failed);
    if (memchr(failed, 1, out->rows))
        reset_marked(out, failed);
    conversion_reject_marked(conversion, failed, CANNOT_PARSE_TEXT, "it does not parse");
    return out;
}

static const Vector *convert_from_text(Conversion *conversion)
{
    Arena *arena = conversion->arena;
    CastRules *rules = &conversion->rules;
    bool is_cast = rules->on_reject == REJECT_FAILS;
    if (is_cast && !rules->exact && conversion->to->nullable && conversion->to->id != TYPE_ENUM)
        rules->on_reject = REJECT_TO_NULL;
    const Type *type = type_plain(arena, conversion->to);
    const Str *texts = without_padding(conversion);
    const TextReader *reader =
        text_reader(arena, conversion->context->settings, type, TEXT_PLAIN, reader_flags(conversion, is_cast));
    if (rules->on_reject != REJECT_FAILS && layout_is_fixed(type->layout) && type->id != TYPE_ENUM)
        return read_or_reject(conversion, reader, texts);
    Builder out = builder_start(arena, type, conversion->rows);
    while (out.rows < conversion->rows) {
        text_read_many(reader, texts + out.rows, conversion->rows - out.rows, &out);
        u32 row = out.rows;
        if (row == conversion->rows)
            break;
        if (rules->on_reject == REJECT_FAILS && !vector_is_null(conversion->in, row))
            fail_to_read(rules, reader, texts[row], &out);
        conversion_reject(conversion, row, CANNOT_PARSE_TEXT, "it does not parse");
        builder_add_default(&out);
    }
    return vector_retype(arena, builder_finish(&out), conversion->to);
}

Route route_with_text(const Type *from, const Type *to)
{
    /* Arithmetic can take a Date32 past the year 9999, where its text is out of order. */
    if (to->id == TYPE_STRING)
        return (Route){ convert_to_string, .monotonic = from->id == TYPE_DATE };
    if (to->id == TYPE_FIXED_STRING)
        return (Route){ type_is_string(from) || from->id == TYPE_ENUM ? convert_to_fixed_string : NULL, true };
    if (to->id == TYPE_IPV6 && from->id == TYPE_FIXED_STRING && from->length == sizeof(u128))
        return (Route){ convert_bytes_to_ipv6, .monotonic = true };
    return (Route){ to->id == TYPE_NOTHING ? NULL : convert_from_text, .can_fail = true };
}

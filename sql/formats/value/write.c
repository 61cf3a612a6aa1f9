#include <math.h>

#include "runtime/column/selection.h"
#include "runtime/time/zone.h"
#include "sql/formats/value/clock_text.h"
#include "sql/formats/value/digits.h"
#include "sql/formats/value/number.h"
#include "sql/formats/value/quoting.h"
#include "sql/formats/value/writer.h"

/* The first second of year 0 and the last of 9999. */
#define FIRST_WRITTEN_SECOND (-62167219200)
#define LAST_WRITTEN_SECOND 253402300799

/* Many rows share few days. */
#define KNOWN_DAYS 512

struct KnownDay {
    i32 days;
    char text[12];
};

/* Writes a value that needs no escapes, in at most WIDE_NUMBER_TEXT_SIZE bytes. */
typedef char *Put(TextWriter *writer, char *out, const void *value);

INLINE void write_with(Put *put, TextWriter *writer, Buffer *buffer, const Vector *flat, u32 row)
{
    char *out = buffer_reserve(buffer, WIDE_NUMBER_TEXT_SIZE + 2);
    char quote = writer->quote;
    *out = quote;
    out = put(writer, out + (quote != 0), (const char *)flat->data + (size_t)row * writer->width);
    *out = quote;
    buffer->size = out + (quote != 0) - buffer->data;
}

typedef void WriteRun(TextWriter *writer, TextRun *run, const void *values, u32 count);

INLINE void run_with(Put *put, TextWriter *writer, TextRun *run, const char *values, u32 count)
{
    char *start = buffer_reserve(&run->text, (size_t)count * (WIDE_NUMBER_TEXT_SIZE + 2));
    char *out = start;
    const char quote = writer->quote;
    const size_t width = writer->width;
    size_t *ends = run->ends;
    for (u32 i = 0; i < count; i++) {
        *out = quote;
        out = put(writer, out + (quote != 0), values + i * width);
        *out = quote;
        out += quote != 0;
        ends[i] = out - start;
    }
    run->text.size = out - start;
}

/* Defines write_NAME(), around the body of put_NAME() that follows. */
#define WRITER(name)                                                                       \
    INLINE char *put_##name(TextWriter *writer, char *out, const void *value);             \
    static void write_##name(TextWriter *writer, Buffer *out, const Vector *flat, u32 row) \
    {                                                                                      \
        write_with(put_##name, writer, out, flat, row);                                    \
    }                                                                                      \
    INLINE char *put_##name(TextWriter *writer, char *out, const void *value)

#define INTEGERS_ONLY
#define TEMPLATE "sql/formats/value/write_integer.inc"
#include "runtime/column/each_number.h"
#include "sql/formats/binary/coding.h"

WRITER(wide_integer)
{
    return number_put_integer(out, writer->type, value);
}

WRITER(decimal)
{
    return number_put_decimal(out, writer->type, value, writer->settings->output_format_decimal_trailing_zeros);
}

WRITER(clock)
{
    return clock_put(out, writer->type, value);
}

WRITER(real)
{
    f64 number = writer->width == 4 ? *(const f32 *)value : *(const f64 *)value;
    if (UNLIKELY(writer->style == TEXT_JSON && !isfinite(number))) {
        if (!writer->settings->output_format_json_quote_denormals)
            return stpcpy(out, "null");
        const char *quote = writer->quote ? "" : "\"";
        return stpcpy(text_put_f64(stpcpy(out, quote), number), quote);
    }
    return writer->width == 4 ? number_put_f32(out, (f32)number) : text_put_f64(out, number);
}

WRITER(boolean)
{
    bool is_literal = writer->style == TEXT_JSON || writer->style == TEXT_QUOTED;
    if (*(const u8 *)value)
        return stpcpy(out, is_literal ? "true" : writer->settings->bool_true_representation);
    return stpcpy(out, is_literal ? "false" : writer->settings->bool_false_representation);
}

/* Three numbers of two digits around two separators, as in 10:20:30. */
INLINE char *put_triple(char *out, u32 first, u32 second, u32 third, char separator)
{
    u64 numbers = first | (u64)second << 24 | (u64)third << 48;
    u64 tens = (numbers * 103 >> 10) & 0x000f00000f00000f;
    store_u64(out, tens | (numbers - 10 * tens) << 8 | 0x3030003030003030 | (u64)separator * 0x0000010000010000);
    return out + 8;
}

INLINE char *put_day(char *out, i32 days)
{
    CivilDate date = calendar_date(days);
    u32 year = MIN(MAX(date.year, 0), 9999);
    out[0] = (char)('0' + year / 1000);
    out[1] = (char)('0' + year / 100 % 10);
    return put_triple(out + 2, year % 100, date.month, date.day, '-');
}

INLINE char *put_known_day(TextWriter *writer, char *out, i32 days)
{
    if (!writer->days)
        return put_day(out, days);
    KnownDay *known = &writer->days[(u32)days % KNOWN_DAYS];
    if (UNLIKELY(known->days != days || !known->text[0])) {
        known->days = days;
        put_day(known->text, days);
    }
    memcpy(out, known->text, sizeof known->text);
    return out + strlen("2024-03-09");
}

WRITER(date)
{
    return put_known_day(writer, out, writer->width == 2 ? *(const u16 *)value : *(const i32 *)value);
}

INLINE char *put_moment(TextWriter *writer, char *out, i64 utc)
{
    i64 local = MIN(MAX(utc, FIRST_WRITTEN_SECOND), LAST_WRITTEN_SECOND);
    if (!writer->is_iso)
        local += zone_offset(writer->zone, &writer->period, local);
    local = MIN(MAX(local, FIRST_WRITTEN_SECOND), LAST_WRITTEN_SECOND);
    i64 days = floor_divide(local, SECONDS_PER_DAY);
    u32 seconds = local - days * SECONDS_PER_DAY;
    out = put_known_day(writer, out, (i32)days);
    *out++ = writer->is_iso ? 'T' : ' ';
    return put_triple(out, seconds / SECONDS_PER_HOUR, seconds / SECONDS_PER_MINUTE % 60, seconds % 60, ':');
}

/* Leaves a fraction the fewest groups of three digits that hold it. */
static char *end_at_thousands(char *point, char *end)
{
    while (end[-1] == '0')
        end--;
    while ((end - point - 1) % 3)
        *end++ = '0';
    return end == point + 1 ? point : end;
}

WRITER(time)
{
    u32 scale = writer->type->scale;
    i64 ticks = writer->width == 4 ? *(const u32 *)value : *(const i64 *)value;
    if (scale) {
        i64 one = (i64)powers_of_ten[scale];
        char *point = put_moment(writer, out, floor_divide(ticks, one));
        /* A leading 1 keeps the fraction's zeros, and makes way for the point. */
        out = digits_put(point, one + floor_modulo(ticks, one));
        *point = '.';
        if (UNLIKELY(writer->settings->date_time_64_output_format_cut_trailing_zeros_align_to_groups_of_thousands))
            out = end_at_thousands(point, out);
    } else {
        out = put_moment(writer, out, ticks);
    }
    *out = 'Z';
    return out + writer->is_iso;
}

WRITER(timestamp)
{
    return number_put_decimal(out, writer->type, value, true);
}

/* Sixteen digits, as two words of text. */
INLINE void spell_hex(u64 *words, u64 value)
{
    typedef u8 Bytes8 __attribute__((vector_size(8)));
    typedef u16 Pairs8 __attribute__((vector_size(16)));
    Pairs8 pairs = __builtin_convertvector((Bytes8)__builtin_bswap64(value), Pairs8);
    Bytes16 digits = (Bytes16)(pairs >> 4 | pairs << 8) & 15;
    digits += '0' + ((Bytes16)(digits > 9) & ('a' - '0' - 10));
    memcpy(words, &digits, sizeof digits);
}

/* As in -89ab-cdef. Writes 13 bytes. */
INLINE void put_two_groups(char *out, u64 text)
{
    store_u64(out, text << 8 | '-');
    store_u64(out + 5, text >> 32 << 8 | '-');
}

WRITER(uuid)
{
    u64 words[4];
    spell_hex(words, load_u64(value));
    spell_hex(words + 2, load_u64((const u64 *)value + 1));
    store_u64(out, words[0]);
    put_two_groups(out + 8, words[1]);
    put_two_groups(out + 18, words[2]);
    store_u64(out + 28, words[3]);
    return out + 36;
}

WRITER(ipv4)
{
    for (u32 i = 4; i--;) {
        out = digits_put_short(out, ((const u8 *)value)[i]);
        *out++ = '.';
    }
    return out - 1;
}

/* RFC 5952: the first of the longest runs of zero groups becomes ::, if it has at least two. */
WRITER(ipv6)
{
    u16 groups[8]; /* the last comes first */
    memcpy(groups, value, sizeof groups);
    u32 gap_top = 0;
    u32 gap_size = 1;
    for (u32 i = 8, run = 0; i--;) {
        run = groups[i] ? 0 : run + 1;
        if (run > gap_size) {
            gap_top = i + run;
            gap_size = run;
        }
    }
    if (gap_top == 8 && (gap_size == 6 || (gap_size == 5 && groups[2] == UINT16_MAX)))
        return put_ipv4(writer, stpcpy(out, gap_size == 6 ? "::" : "::ffff:"), value);
    for (u32 left = 8; left;) {
        if (left == gap_top) {
            out = stpcpy(out, left == 8 ? "::" : ":");
            left -= gap_size;
            continue;
        }
        u32 group = groups[--left];
        for (u32 digit = CEIL_DIV(bit_width(group | 1), 4); digit--;)
            *out++ = "0123456789abcdef"[group >> 4 * digit & 15];
        *out = ':';
        out += left > 0;
    }
    return out;
}

static void write_nothing(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    buffer_add_str(out, writer->null);
}

static void write_string(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    quoting_write(out, ((const Str *)flat->data)[row], writer->style, writer->quoting);
}

static void write_trimmed(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    Str text = ((const Str *)flat->data)[row];
    while (text.size && !text.data[text.size - 1])
        text.size--;
    quoting_write(out, text, writer->style, writer->quoting);
}

static void write_bytes(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    number_layout.write_row(writer->coding, out, flat, row);
}

static void write_enum(TextWriter *writer, Buffer *out, const Vector *flat, u32 row)
{
    i32 value = writer->width == 1 ? ((const i8 *)flat->data)[row] : ((const i16 *)flat->data)[row];
    const EnumMember *member = text_enum_member(writer->type, value);
    if (!member)
        fail(UNKNOWN_ELEMENT_OF_ENUM, "%d is not a value of %s", value, type_name(out->arena, writer->type));
    buffer_add_str(out, writer->names[member - writer->type->members]);
}

TextWriter *writer_new(Arena *arena, const Settings *settings, const Type *type, TextStyle style, Indent indent)
{
    const char *null = style == TEXT_CSV      ? settings->format_csv_null_representation
                       : style == TEXT_JSON   ? "null"
                       : style == TEXT_PLAIN  ? "ᴺᵁᴸᴸ"
                       : style == TEXT_QUOTED ? "NULL"
                       : style == TEXT_XML    ? "\\N"
                       : style == TEXT_BYTES  ? ""
                                              : settings->format_tsv_null_representation;
    return ARENA_NEW(arena, TextWriter, .settings = settings, .type = type, .width = type->width, .style = style,
                     .quoting = quoting_options(settings), .null = str_of(null), .indent = indent, .scratch = { arena },
                     .children = ARENA_ARRAY(arena, TextWriter *, MAX(type->child_count, 1)));
}

Str writer_quote_name(Arena *arena, const TextWriter *writer, Str name)
{
    Buffer out = { arena };
    quoting_write(&out, str_copy(arena, name), writer->style, writer->quoting);
    return buffer_finish(&out);
}

static void choose_number(TextWriter *writer)
{
    static WriteRow *const integers[] = PER_INTEGER(write);
    const Type *type = writer->type;
    bool is_quoted = false;
    if (type->id == TYPE_DECIMAL) {
        writer->write = write_decimal;
        is_quoted = writer->settings->output_format_json_quote_decimals;
    } else if (type_is_float(type)) {
        writer->write = write_real;
        is_quoted = type->width == 8 && writer->settings->output_format_json_quote_64bit_floats;
    } else {
        writer->write = type->width <= 8 ? integers[type->layout] : write_wide_integer;
        is_quoted = type->width >= 8 && writer->settings->output_format_json_quote_64bit_integers;
    }
    writer->quote = is_quoted && writer->style == TEXT_JSON ? '"' : 0;
}

static void choose_time(TextWriter *writer)
{
    const char *form = writer->settings->date_time_output_format;
    if (!str_is_one_of(str_of(form), "simple iso unix_timestamp"))
        fail(BAD_ARGUMENTS, "date_time_output_format must be simple, iso or unix_timestamp, not '%s'", form);
    writer->zone = zone_of(writer->type, writer->settings->session_timezone);
    writer->is_iso = str_is_one_of(str_of(form), "iso");
    writer->write = str_is_one_of(str_of(form), "unix_timestamp") ? write_timestamp : write_time;
}

TextWriter *writer_create(Arena *arena, const Settings *settings, const Type *type, TextStyle style, Indent indent)
{
    static WriteRow *const simple[TYPE_STATE + 1] = {
        [TYPE_STRING] = write_string,   [TYPE_FIXED_STRING] = write_string, [TYPE_BOOL] = write_boolean,
        [TYPE_NOTHING] = write_nothing, [TYPE_DATE] = write_date,           [TYPE_DATE32] = write_date,
        [TYPE_UUID] = write_uuid,       [TYPE_IPV4] = write_ipv4,           [TYPE_IPV6] = write_ipv6,
        [TYPE_ENUM] = write_enum,       [TYPE_STATE] = write_string,        [TYPE_TIME] = write_clock,
        [TYPE_TIME64] = write_clock,
    };
    TextWriter *writer = writer_new(arena, settings, type, style, indent);
    writer->write = simple[type->id];
    if (type->id != TYPE_BOOL)
        writer->quote = style == TEXT_QUOTED ? '\'' : style == TEXT_CSV || style == TEXT_JSON ? '"' : 0;
    if (type->layout >= LAYOUT_ARRAY || type_is_open(type))
        writer_choose_nested(arena, writer);
    else if (style == TEXT_BYTES)
        writer->write = type->layout == LAYOUT_STRING ? write_string : write_bytes;
    else if (type->id == TYPE_FIXED_STRING && settings->output_format_trim_fixed_string)
        writer->write = write_trimmed;
    else if (type_is_datetime(type))
        choose_time(writer);
    else if (!writer->write)
        choose_number(writer);
    if (style == TEXT_BYTES)
        writer->coding = coding_of(arena, type, false);
    if (type->id == TYPE_ENUM) {
        writer->names = ARENA_ARRAY(arena, Str, type->length);
        for (u32 i = 0; i < type->length; i++)
            writer->names[i] = writer_quote_name(arena, writer, type->members[i].name);
    }
    return writer;
}

char text_csv_delimiter(const Settings *settings)
{
    const char *delimiter = settings->format_csv_delimiter;
    if (strlen(delimiter) > 1 || strpbrk(delimiter, "\"\r\n"))
        fail(BAD_ARGUMENTS, "format_csv_delimiter must be one character, and not a quote or a line end");
    return *delimiter ? *delimiter : ',';
}

static void run_reals(TextWriter *writer, TextRun *run, const void *values, u32 count)
{
    run_with(put_real, writer, run, values, count);
}

static void run_dates(TextWriter *writer, TextRun *run, const void *values, u32 count)
{
    run_with(put_date, writer, run, values, count);
}

static void run_times(TextWriter *writer, TextRun *run, const void *values, u32 count)
{
    run_with(put_time, writer, run, values, count);
}

static void run_strings(TextWriter *writer, TextRun *run, const void *values, u32 count)
{
    quoting_write_many(&run->text, values, count, writer->style, writer->quoting, run->ends);
}

/* NULL if it has none. */
static WriteRun *run_of(const TextWriter *writer)
{
    static WriteRow *const integers[] = PER_INTEGER(write);
    static WriteRun *const integer_runs[] = PER_INTEGER(run);
    Layout layout = writer->type->layout;
    if (layout < COUNT_OF(integers) && writer->write == integers[layout])
        return integer_runs[layout];
    return writer->write == write_string ? run_strings
           : writer->write == write_real ? run_reals
           : writer->write == write_date ? run_dates
           : writer->write == write_time ? run_times
                                         : NULL;
}

void writer_write_run(TextWriter *writer, TextRun *run, const Vector *vector, u32 start, u32 count)
{
    run->text.size = 0;
    if (count == LONGEST_RUN && !writer->days && (type_is_date(writer->type) || type_is_datetime(writer->type)))
        writer->days = ARENA_ZEROED(run->text.arena, KnownDay, KNOWN_DAYS);
    WriteRun *write_run = run_of(writer);
    if (write_run && vector->form == VECTOR_FLAT && !(vector->nulls && memchr(vector->nulls + start, 1, count))) {
        write_run(writer, run, vector_value(vector, start), count);
        return;
    }
    if (write_run && vector->form == VECTOR_DICTIONARY && !vector->entries->nulls) {
        Str values[LONGEST_RUN];
        gather_values(values, vector->entries->data, writer->width, vector->codes + start, count);
        write_run(writer, run, values, count);
        return;
    }
    for (u32 i = 0; i < count; i++) {
        writer_write(writer, &run->text, vector, start + i);
        run->ends[i] = run->text.size;
    }
}

const TextWriter *text_writer(Arena *arena, const Settings *settings, const Type *type, TextStyle style)
{
    return writer_create(arena, settings, type, style, (Indent){ 0 });
}

void text_write(const TextWriter *writer, Buffer *out, const Vector *vector, u32 row)
{
    writer_write((TextWriter *)writer, out, vector, row);
}

Str *text_write_all(Arena *arena, const TextWriter *writer, const Vector *vector)
{
    Str *texts = ARENA_ARRAY(arena, Str, vector->rows);
    Buffer out = { arena };
    buffer_reserve(&out, (size_t)vector->rows * 8);
    for (u32 row = 0; row < vector->rows; row++) {
        size_t start = out.size;
        writer_write((TextWriter *)writer, &out, vector, row);
        texts[row].size = out.size - start;
    }
    const char *at = out.data;
    for (u32 row = 0; row < vector->rows; row++) {
        texts[row].data = at;
        at += texts[row].size;
    }
    return texts;
}

Str text_of_value(Arena *arena, const Settings *settings, const Vector *vector, u32 row, TextStyle style)
{
    Buffer out = { arena };
    text_write(text_writer(arena, settings, vector->type, style), &out, vector, row);
    return buffer_finish(&out);
}

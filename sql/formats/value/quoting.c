#include "sql/formats/value/quoting.h"

#define LONGEST_ESCAPE 6

static const char escape_letters[' '] = { ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't' };

/* The bytes that may need an escape. 0xe2 starts the line separators that JavaScript takes for line ends. */
INLINE u32 find_special(Bytes16 bytes, TextStyle style)
{
    if (style == TEXT_CSV)
        return bytes_equal(bytes, '"');
    if (style == TEXT_XML)
        return bytes_mask((Bytes16)((bytes == '<') | (bytes == '&') | (bytes == '>')));
    Bytes16 common = (Bytes16)((bytes < ' ') | (bytes == '\\'));
    if (style == TEXT_JSON)
        return bytes_mask(common | (Bytes16)((bytes == '"') | (bytes == 0xe2)));
    return bytes_mask(common | (Bytes16)(bytes == '\''));
}

INLINE char *put_pair(char *out, char first, char second)
{
    out[0] = first;
    out[1] = second;
    return out + 2;
}

/* Takes one special byte, or the character that it starts. */
INLINE char *put_special(char *out, const char **at, Str text, TextStyle style, u32 options)
{
    u8 byte = *(*at)++;
    if (style == TEXT_CSV)
        return put_pair(out, '"', '"');
    if (style == TEXT_XML && byte != '>')
        return stpcpy(out, byte == '<' ? "&lt;" : "&amp;");
    if (style == TEXT_XML)
        return stpcpy(out, str_ends_with(str_between(text.data, *at), STR("]]>")) ? "&gt;" : ">");
    if (byte < ' ' && escape_letters[byte])
        return put_pair(out, '\\', escape_letters[byte]);
    if (byte < ' ' && style == TEXT_JSON)
        return put_pair(stpcpy(out, "\\u00"), (char)('0' + byte / 16), "0123456789ABCDEF"[byte % 16]);
    if (byte == 0xe2 && str_end(text) - *at >= 2 && (u8)(*at)[0] == 0x80 && ((u8)(*at)[1] | 1) == 0xa9) {
        *at += 2;
        return put_pair(stpcpy(out, "\\u20"), '2', (*at)[-1] & 1 ? '9' : '8');
    }
    if (style == TEXT_QUOTED && (options & QUOTING_DOUBLE_QUOTES) && byte >= ' ')
        return put_pair(out, (char)byte, (char)byte) - (byte == '\\');
    if (!byte || (byte >= ' ' && byte != 0xe2))
        return put_pair(out, '\\', byte ? (char)byte : '0');
    *out = (char)byte;
    return out + 1;
}

/* Copies `size` bytes, at most 32, with a backslash before each that has a bit in `slashes`. Addresses are full of
 * them. */
INLINE char *put_with_slashes(char *out, const char *at, u32 size, u32 slashes)
{
    memcpy(out, at, 2 * sizeof(Bytes16));
    for (; slashes; slashes &= slashes - 1) {
        u32 place = __builtin_ctz(slashes);
        out++[place] = '\\';
        memcpy(out + place, at + place, 2 * sizeof(Bytes16));
    }
    return out + size;
}

INLINE void write_escaped(Buffer *buffer, Str text, TextStyle style, char quote, u32 options)
{
    const char *at = text.data;
    const char *end = str_end(text);
    size_t growth = style == TEXT_JSON || style == TEXT_XML ? LONGEST_ESCAPE : 2;
    char *out = buffer_reserve(buffer, growth * text.size + 4 * sizeof(Bytes16));
    u32 slash_bits = style == TEXT_JSON && !(options & QUOTING_KEEP_SLASHES) ? UINT32_MAX : 0;
    *out = quote;
    out += quote != 0;
    while (at < end) {
        Bytes16 low = bytes_load(at);
        Bytes16 high = bytes_load(at + sizeof low);
        u32 size = MIN((size_t)(end - at), 2 * sizeof low);
        u32 plain = __builtin_ctzll(find_special(low, style) | find_special(high, style) << 16 | (u64)1 << size);
        u32 slashes = (bytes_equal(low, '/') | bytes_equal(high, '/') << 16) & slash_bits;
        out = put_with_slashes(out, at, plain, slashes & (((u64)1 << plain) - 1));
        at += plain;
        if (plain < size)
            out = put_special(out, &at, text, style, options);
    }
    *out = quote;
    buffer->size = out + (quote != 0) - buffer->data;
}

static void write_markdown(Buffer *out, Str text)
{
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte > ' ' && byte <= '~' && !byte_is_letter(byte) && !byte_is_digit(byte))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, byte);
    }
}

u32 quoting_options(const Settings *settings)
{
    return (settings->output_format_json_escape_forward_slashes ? 0 : QUOTING_KEEP_SLASHES) |
           (settings->output_format_values_escape_quote_with_quote ? QUOTING_DOUBLE_QUOTES : 0);
}

INLINE void write_in_style(Buffer *out, Str text, TextStyle style, u32 options)
{
    switch (style) {
    case TEXT_PLAIN:
    case TEXT_BYTES:
        buffer_add_str(out, text);
        break;
    case TEXT_ESCAPED:
        write_escaped(out, text, TEXT_ESCAPED, 0, 0);
        break;
    case TEXT_QUOTED:
        write_escaped(out, text, TEXT_QUOTED, '\'', options);
        break;
    case TEXT_CSV:
        write_escaped(out, text, TEXT_CSV, '"', 0);
        break;
    case TEXT_JSON:
        write_escaped(out, text, TEXT_JSON, '"', options);
        break;
    case TEXT_XML:
        write_escaped(out, text, TEXT_XML, 0, 0);
        break;
    case TEXT_MARKDOWN:
        write_markdown(out, text);
        break;
    }
}

void quoting_write(Buffer *out, Str text, TextStyle style, u32 options)
{
    write_in_style(out, text, style, options);
}

void quoting_write_many(Buffer *out, const Str *texts, u32 count, TextStyle style, u32 options, size_t *ends)
{
    /* Sorted rows find their strings all over memory. */
    for (u32 i = 0; i < count; i++)
        __builtin_prefetch(texts[i].data);
    for (u32 i = 0; i < count; i++) {
        write_in_style(out, texts[i], style, options);
        ends[i] = out->size;
    }
}

static bool take_hex(const char **at, const char *end, u32 count, u32 *value)
{
    if (end - *at < count)
        return false;
    for (*value = 0; count--;) {
        int digit = byte_hex_digit(*(*at)++);
        if (digit < 0)
            return false;
        *value = *value << 4 | digit;
    }
    return true;
}

/* The control character that a letter stands for after a backslash, or -1. */
static int control_of(char letter)
{
    static const char letters[] = "0abefnrtv";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? "\0\a\b\033\f\n\r\t\v"[found - letters] : -1;
}

bool quoting_unescape(Arena *arena, Str *text, char quote)
{
    const char *end = str_end(*text);
    const char *at = bytes_find(text->data, end, '\\', quote ? quote : '\\');
    if (at == end)
        return true;
    char *start = arena_alloc(arena, text->size);
    char *out = mempcpy(start, text->data, at - text->data);
    while (at < end) {
        char byte = *at++;
        if (byte != '\\') {
            *out++ = byte;
            at += quote && byte == quote;
            continue;
        }
        if (at == end)
            return false;
        byte = *at++;
        u32 code = control_of(byte);
        if (byte == 'x' && !take_hex(&at, end, 2, &code))
            return false;
        if (code <= UINT8_MAX) {
            *out++ = (char)code;
        } else if (byte != 'N') {
            /* An unknown escape keeps its backslash, so that patterns such as \d survive. */
            if ((u8)byte >= ' ' && !strchr("\\'\"`/=", byte))
                *out++ = '\\';
            *out++ = byte;
        }
    }
    *text = str_between(start, out);
    return true;
}

static char *put_utf8(char *out, u32 code)
{
    u32 more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* What follows \u, with the second half of a surrogate pair. */
static bool take_code_point(const char **at, const char *end, u32 *code)
{
    if (!take_hex(at, end, 4, code))
        return false;
    if (*code >> 10 != 0xd800 >> 10 || !str_starts_with(str_between(*at, end), STR("\\u")))
        return true;
    const char *after = *at + 2;
    u32 low;
    if (take_hex(&after, end, 4, &low) && low >> 10 == 0xdc00 >> 10) {
        *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
        *at = after;
    }
    return true;
}

static bool take_json_escape(const char **at, const char *end, char **out)
{
    if (*at + 1 == end)
        return false;
    u32 code = (u8)(*at)[1];
    *at += 2;
    if (code == 'u') {
        if (!take_code_point(at, end, &code))
            return false;
        *out = put_utf8(*out, code);
    } else {
        int control = control_of((char)code);
        *(*out)++ = (char)(control < 0 ? (int)code : control);
    }
    return true;
}

bool quoting_unescape_json(Arena *arena, Str *text)
{
    const char *end = str_end(*text);
    const char *at = text->data;
    if (!bytes_contain(*text, '\\'))
        return true;
    char *start = arena_alloc(arena, text->size + 2 * sizeof(Bytes16));
    char *out = start;
    while (at < end) {
        u32 size = MIN((size_t)(end - at), 2 * sizeof(Bytes16));
        u64 within = ((u64)1 << size) - 1;
        u64 escapes = bytes_equal_32(at, '\\') & within;
        /* The common escapes only lose their backslash. */
        u64 simple = escapes & (bytes_equal_32(at, '/') | bytes_equal_32(at, '"')) >> 1 & within >> 1;
        u32 plain = __builtin_ctzll((escapes & ~simple) | (within + 1));
        memcpy(out, at, 2 * sizeof(Bytes16));
        size_t dropped = 0;
        for (simple &= ((u64)1 << plain) - 1; simple; simple &= simple - 1) {
            u32 place = __builtin_ctzll(simple);
            memcpy(out + place - dropped++, at + place + 1, 2 * sizeof(Bytes16));
        }
        out += plain - dropped;
        at += plain;
        if (plain < size && !take_json_escape(&at, end, &out))
            return false;
    }
    *text = str_between(start, out);
    return true;
}

/* Past the comment at `at`: `at` itself if there is none, and NULL if it does not end. */
static const char *skip_comment(const char *at, const char *end)
{
    Str rest = str_between(at, end);
    if (str_starts_with(rest, STR("--")))
        return memchr(at, '\n', rest.size);
    if (!str_starts_with(rest, STR("/*")))
        return at;
    const char *close = memmem(at + 2, rest.size - 2, "*/", 2);
    return close ? close + 2 : NULL;
}

const char *quoting_skip_comments(const char *at, const char *end)
{
    for (;;) {
        at = bytes_skip_spaces(at, end);
        const char *after = skip_comment(at, end);
        if (!after || after == at)
            return at;
        at = after;
    }
}

typedef enum { MARK_NONE, MARK_OPEN, MARK_CLOSE, MARK_COMMA, MARK_QUOTE, MARK_SQL_QUOTE, MARK_COMMENT } Mark;

static const u8 marks[256] = {
    ['('] = MARK_OPEN,       ['['] = MARK_OPEN,      ['{'] = MARK_OPEN,    [')'] = MARK_CLOSE,
    [']'] = MARK_CLOSE,      ['}'] = MARK_CLOSE,     [','] = MARK_COMMA,   ['"'] = MARK_QUOTE,
    ['\''] = MARK_SQL_QUOTE, ['`'] = MARK_SQL_QUOTE, ['-'] = MARK_COMMENT, ['/'] = MARK_COMMENT,
};

/* Finds the bracket that closes one opened before `at`, or a comma at that depth if `stop_at_comma`. */
INLINE const char *find_close(const char *at, const char *end, bool is_sql, bool stop_at_comma)
{
    size_t depth = 0;
    while (at && at < end) {
        Mark mark = marks[(u8)*at];
        if (mark == MARK_NONE || (mark == MARK_COMMA && (depth || !stop_at_comma))) {
            at++;
        } else if (mark == MARK_QUOTE || (mark == MARK_SQL_QUOTE && is_sql)) {
            at = quoting_skip_string(at, end);
        } else if (mark == MARK_COMMENT && is_sql) {
            const char *after = skip_comment(at, end);
            at = after == at ? at + 1 : after;
        } else if (!depth && (mark == MARK_CLOSE || mark == MARK_COMMA)) {
            return at;
        } else {
            depth += (mark == MARK_OPEN) - (mark == MARK_CLOSE);
            at++;
        }
    }
    return NULL;
}

const char *quoting_skip_brackets(const char *at, const char *end, TextStyle style)
{
    const char *close = find_close(at + 1, end, style == TEXT_QUOTED, false);
    return close ? close + 1 : NULL;
}

const char *quoting_skip_expression(const char *at, const char *end)
{
    return find_close(at, end, true, true);
}

bool quoting_take_string(Arena *arena, const char **at, const char *end, Str *text)
{
    char quote = **at;
    const char *after = quoting_skip_string(*at, end);
    if (!after)
        return false;
    *text = str_between(*at + 1, after - 1);
    *at = after;
    return quote == '"' ? quoting_unescape_json(arena, text) : quoting_unescape(arena, text, quote);
}

bool quoting_take_key(Arena *arena, const char **at, const char *end, Str *key)
{
    *at = bytes_skip_spaces(*at, end);
    return *at < end && **at == '"' && quoting_take_string(arena, at, end, key) && quoting_take(at, end, ':');
}

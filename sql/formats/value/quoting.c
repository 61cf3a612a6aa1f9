#include "sql/formats/value/quoting.h"

/* Brackets inside more than this many are only counted. */
#define DEEPEST_CHECKED_BRACKET 4096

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

typedef enum { MARK_NONE, MARK_OPEN, MARK_CLOSE, MARK_COMMA, MARK_QUOTE, MARK_COMMENT } Mark;

static const u8 marks[256] = {
    ['('] = MARK_OPEN,   ['['] = MARK_OPEN,  ['{'] = MARK_OPEN,    [')'] = MARK_CLOSE,
    [']'] = MARK_CLOSE,  ['}'] = MARK_CLOSE, [','] = MARK_COMMA,   ['"'] = MARK_QUOTE,
    ['\''] = MARK_QUOTE, ['`'] = MARK_QUOTE, ['-'] = MARK_COMMENT, ['/'] = MARK_COMMENT,
};

/* Finds the bracket that closes one opened before `at`, or a comma at that depth if `stop_at_comma`. */
INLINE const char *find_sql_close(const char *at, const char *end, bool stop_at_comma)
{
    size_t depth = 0;
    while (at && at < end) {
        Mark mark = marks[(u8)*at];
        if (mark == MARK_NONE || (mark == MARK_COMMA && (depth || !stop_at_comma))) {
            at++;
        } else if (mark == MARK_QUOTE) {
            at = quoting_skip_string(at, end);
        } else if (mark == MARK_COMMENT) {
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

INLINE u64 brackets_64(const char *at)
{
    u64 found = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 64; i += sizeof(Bytes16)) {
        Bytes16 bytes = bytes_load(at + i);
        found |= (u64)bytes_mask((Bytes16)(((bytes | 0x20) == '{') | ((bytes | 0x20) == '}') | ((bytes | 1) == ')')))
                 << i;
    }
    return found;
}

INLINE char closer_of(char opener)
{
    return (char)(opener == '(' ? ')' : opener + (']' - '['));
}

/* The same for JSON, 64 bytes at a time, with no branch for each string. `start` follows its bracket. */
INLINE const char *find_json_close(const char *start, const char *end, bool checks_kinds)
{
    char closers[DEEPEST_CHECKED_BRACKET];
    closers[0] = closer_of(start[-1]);
    size_t depth = 0;
    u64 in_string = 0;
    for (const char *at = start; at < end; at += 64) {
        u64 quotes = bytes_equal_64(at, '"');
        for (u64 doubts = quotes & bytes_equal_64(at - 1, '\\'); doubts; doubts &= doubts - 1)
            quotes ^= quoting_is_escaped(start, at + __builtin_ctzll(doubts)) ? doubts & -doubts : 0;
        u64 inside = running_parity(quotes) ^ in_string;
        in_string = -(inside >> 63);
        for (u64 brackets = brackets_64(at) & ~inside; brackets; brackets &= brackets - 1) {
            const char *bracket = at + __builtin_ctzll(brackets);
            bool opens = marks[(u8)*bracket] == MARK_OPEN;
            if (checks_kinds && !opens && depth < sizeof closers && *bracket != closers[depth])
                return NULL;
            if (!opens && !depth)
                return bracket < end ? bracket : NULL;
            depth += opens ? 1 : -1;
            if (checks_kinds && opens && depth < sizeof closers)
                closers[depth] = closer_of(*bracket);
        }
    }
    return NULL;
}

const char *quoting_skip_brackets(const char *at, const char *end, TextStyle style)
{
    const char *close = style == TEXT_QUOTED ? find_sql_close(at + 1, end, false) : find_json_close(at + 1, end, false);
    return close ? close + 1 : NULL;
}

const char *quoting_skip_json_brackets(const char *at, const char *end)
{
    const char *close = find_json_close(at + 1, end, true);
    return close ? close + 1 : NULL;
}

const char *quoting_skip_expression(const char *at, const char *end)
{
    return find_sql_close(at, end, true);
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

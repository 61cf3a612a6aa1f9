/* Quotes, escapes and brackets, in SQL's literals and in JSON. Text is read past its end, within ARENA_PADDING. */
#pragma once

#include "sql/formats/value/bytes.h"
#include "sql/formats/value_text.h"

enum {
    QUOTING_KEEP_SLASHES = 1,  /* in JSON */
    QUOTING_DOUBLE_QUOTES = 2, /* in SQL, where a backslash is then an ordinary byte */
};

u32 quoting_options(const Settings *settings);
/* Writes a string in a style. */
void quoting_write(Buffer *out, Str text, TextStyle style, u32 options);
/* The same for many, giving the size of `out` after each. */
void quoting_write_many(Buffer *out, const Str *texts, u32 count, TextStyle style, u32 options, size_t *ends);

/* Undoes SQL's and TabSeparated's backslash escapes, and the doubling of `quote` unless that is 0.
 * Both leave a text without escapes in place, and return false for a broken escape. */
bool quoting_unescape(Arena *arena, Str *text, char quote);
bool quoting_unescape_json(Arena *arena, Str *text);

/* Whether an odd number of backslashes, from `start` on, comes before `at`. */
INLINE bool quoting_is_escaped(const char *start, const char *at)
{
    const char *first = at;
    while (first > start && first[-1] == '\\')
        first--;
    return (at - first) % 2;
}

/* Past the quote that closes the one at `at`, or NULL if none does. */
INLINE const char *quoting_skip_string(const char *at, const char *end)
{
    char quote = *at++;
    for (const char *start = at; at < end;) {
        u32 quotes = bytes_equal_32(at, quote);
        at += quotes ? __builtin_ctz(quotes) + 1 : 32;
        if (!quotes || at > end || quoting_is_escaped(start, at - 1))
            continue;
        if (quote != '\'' || at == end || *at != quote)
            return at;
        at++;
    }
    return NULL;
}

/* Past the bracket that closes the one at `at`, or NULL if none does. `style` is TEXT_QUOTED or TEXT_JSON.
 * Any kind closes any other, so that a malformed row still has an end to cut at. */
const char *quoting_skip_brackets(const char *at, const char *end, TextStyle style);
/* The same, but NULL if a bracket is closed by one of another kind. */
const char *quoting_skip_json_brackets(const char *at, const char *end);
/* The next comma or closing bracket that is outside strings and brackets, or NULL. For SQL. */
const char *quoting_skip_expression(const char *at, const char *end);
/* Past spaces and SQL's comments. A comment that does not end is not skipped. */
const char *quoting_skip_comments(const char *at, const char *end);

/* Past a number or a word such as null. */
INLINE const char *quoting_skip_word(const char *at, const char *end)
{
    for (; at < end; at += sizeof(Bytes16)) {
        Bytes16 bytes = bytes_load(at);
        Bytes16 stops = (Bytes16)((bytes <= '*') | (bytes == ',') | (bytes == ':') | (bytes == '`'));
        u32 found = bytes_mask(stops | (Bytes16)(((bytes | 0x20) == '{') | ((bytes | 0x20) == '}')));
        if (found)
            return MIN(at + __builtin_ctz(found), end);
    }
    return end;
}

/* Past the string, brackets or word at `at`, or NULL if there is none or it does not end. */
INLINE const char *quoting_skip_value(const char *at, const char *end, TextStyle style)
{
    if (at >= end)
        return NULL;
    if (*at == (style == TEXT_JSON ? '"' : '\''))
        return quoting_skip_string(at, end);
    if (*at == '[' || *at == '{' || *at == '(')
        return style == TEXT_JSON ? quoting_skip_json_brackets(at, end) : quoting_skip_brackets(at, end, style);
    const char *after = quoting_skip_word(at, end);
    return after > at ? after : NULL;
}

/* Takes `byte` if it comes next, after any spaces. */
INLINE bool quoting_take(const char **at, const char *end, char byte)
{
    if (LIKELY(*at < end && **at == byte)) {
        ++*at;
        return true;
    }
    *at = bytes_skip_spaces(*at, end);
    bool found = *at < end && **at == byte;
    *at += found;
    return found;
}

/* Takes the string at `*at`, which starts with its quote, and undoes its escapes. */
bool quoting_take_string(Arena *arena, const char **at, const char *end, Str *text);
/* Takes "key": from a JSON object. */
bool quoting_take_key(Arena *arena, const char **at, const char *end, Str *key);

/* The same, faster, if it is spelled exactly "name": with no escapes or spaces. `name` lies in an arena. */
INLINE bool quoting_take_expected_key(const char **at, const char *end, Str name)
{
    const char *key = bytes_skip_spaces(*at, end);
    if ((size_t)(end - key) < name.size + 3 || key[0] != '"' || memcmp(key + name.size + 1, "\":", 2) != 0)
        return false;
    for (size_t i = 0; i < name.size; i += sizeof(Bytes16)) {
        u32 same = bytes_mask((Bytes16)(bytes_load(key + 1 + i) == bytes_load(name.data + i)));
        if ((u32)__builtin_ctz(~same) < MIN(name.size - i, sizeof(Bytes16)))
            return false;
    }
    *at = key + name.size + 3;
    return true;
}

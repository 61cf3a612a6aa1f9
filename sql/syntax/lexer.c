#include "sql/syntax/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "runtime/base/buffer.h"

#define UNCLOSED SIZE_MAX

/* Zero past the end. */
static u8 byte_at(Str text, size_t position)
{
    return position < text.size ? text.data[position] : 0;
}

static Str text_from(Str text, size_t position)
{
    return str_slice(text, position, text.size - position);
}

static bool is_word_byte(u8 byte)
{
    return isalnum(byte) || byte == '_';
}

/* The value of a hex digit, or 16. */
static u32 digit_value(u8 byte)
{
    return isdigit(byte) ? byte - '0' : isxdigit(byte) ? tolower(byte) - 'a' + 10 : 16;
}

/* The bytes of the blank that starts `rest`. Unicode's count too: they come with text pasted from a page. */
static size_t blank_size(Str rest)
{
    u8 first = byte_at(rest, 0);
    if (first < 0x80)
        return isspace(first) ? 1 : 0;
    if (str_starts_with(rest, STR("\u00a0")))
        return 2;
    bool is_typographic =
        str_starts_with(rest, STR("\xe2\x80")) && byte_at(rest, 2) >= 0x80 && byte_at(rest, 2) <= 0x8d;
    return is_typographic || str_starts_with(rest, STR("\ufeff")) || str_starts_with(rest, STR("\u3000")) ? 3 : 0;
}

static size_t comment_size(Str rest)
{
    u8 first = byte_at(rest, 0), second = byte_at(rest, 1);
    if (((first == '-' || first == '/') && second == first) || (first == '#' && (second == ' ' || second == '!'))) {
        const char *newline = memchr(rest.data, '\n', rest.size);
        return newline ? (size_t)(newline - rest.data) : rest.size;
    }
    if (first != '/' || second != '*')
        return 0;
    size_t open = 1, at = 2;
    while (open && at < rest.size) {
        bool opens = str_starts_with(text_from(rest, at), STR("/*"));
        bool closes = str_starts_with(text_from(rest, at), STR("*/"));
        open = open + opens - closes;
        at += opens || closes ? 2 : 1;
    }
    return open ? UNCLOSED : at;
}

static size_t quoted_size(Str rest)
{
    u8 quote = rest.data[0];
    for (size_t at = 1; at < rest.size; at++) {
        if (rest.data[at] == '\\' || (rest.data[at] == quote && byte_at(rest, at + 1) == quote))
            at++;
        else if (rest.data[at] == quote)
            return at + 1;
    }
    return UNCLOSED;
}

/* Word processors turn quotes into these. Nothing between them is an escape. */
static Str closing_curly_quote(Str rest)
{
    return str_starts_with(rest, STR("‘")) ? STR("’") : str_starts_with(rest, STR("“")) ? STR("”") : STR("");
}

static size_t enclosed_size(Str rest, Str closer)
{
    const char *end = memmem(rest.data + closer.size, rest.size - closer.size, closer.data, closer.size);
    return end ? end - rest.data + closer.size : UNCLOSED;
}

static size_t word_size(Str rest)
{
    size_t size = 0;
    while (is_word_byte(byte_at(rest, size)) || byte_at(rest, size) == '$')
        size++;
    return size;
}

/* Of $tag$, or 0. */
static size_t heredoc_tag_size(Str rest)
{
    size_t size = 1;
    while (is_word_byte(byte_at(rest, size)))
        size++;
    return rest.data[0] == '$' && byte_at(rest, size) == '$' ? size + 1 : 0;
}

/* An underscore may stand between two digits. */
static size_t skip_digits(Str rest, size_t at, u32 base)
{
    size_t start = at;
    while (digit_value(byte_at(rest, at)) < base ||
           (at > start && byte_at(rest, at) == '_' && digit_value(byte_at(rest, at + 1)) < base))
        at++;
    return at;
}

static u32 base_of_letter(u8 letter)
{
    return tolower(letter) == 'x' ? 16 : tolower(letter) == 'b' ? 2 : 0;
}

static u32 number_base(Str rest)
{
    u32 base = rest.data[0] == '0' ? base_of_letter(byte_at(rest, 1)) : 0;
    return digit_value(byte_at(rest, 2)) < base ? base : 10;
}

static size_t number_size(Str rest)
{
    u32 base = number_base(rest);
    size_t at = skip_digits(rest, base == 10 ? 0 : 2, base);
    if (base == 2)
        return at;
    if (byte_at(rest, at) == '.')
        at = skip_digits(rest, at + 1, base);
    size_t exponent = at + 1 + (byte_at(rest, at + 1) == '-' || byte_at(rest, at + 1) == '+');
    if (tolower(byte_at(rest, at)) == (base == 16 ? 'p' : 'e') && isdigit(byte_at(rest, exponent)))
        at = skip_digits(rest, exponent, 10);
    return at;
}

/* Of x'61' or b'01', or 0. */
static size_t digit_string_size(Str rest)
{
    u32 base = base_of_letter(rest.data[0]);
    if (!base || byte_at(rest, 1) != '\'')
        return 0;
    size_t at = 2;
    while (digit_value(byte_at(rest, at)) < base)
        at++;
    return byte_at(rest, at) == '\'' ? at + 1 : 0;
}

static size_t symbol_size(Str rest)
{
    static const char *const long_symbols[] = { "<=>", "<=", ">=", "<>", "!=", "==", "||", "->", "::" };
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++)
        if (rest.data[0] == long_symbols[i][0] && str_starts_with(rest, str_of(long_symbols[i])))
            return strlen(long_symbols[i]);
    size_t size = 1;
    while ((u8)rest.data[0] >= 0xc0 && (byte_at(rest, size) & 0xc0) == 0x80)
        size++;
    return size;
}

static Token cut(TokenKind kind, Str rest, size_t size)
{
    return size == UNCLOSED ? (Token){ TOKEN_UNCLOSED, rest } : (Token){ kind, str_slice(rest, 0, size) };
}

/* `before` is the byte before the token. It tells the element in t.1.2 from the number in (.1). */
static Token token_at(Str rest, u8 before)
{
    u8 first = rest.data[0];
    if (first == '\'' || first == '"' || first == '`')
        return cut(first == '\'' ? TOKEN_STRING : TOKEN_QUOTED_NAME, rest, quoted_size(rest));
    bool follows_value = is_word_byte(before) || (before && strchr(")]}`\"'$", before));
    if (isdigit(first) || (first == '.' && isdigit(byte_at(rest, 1)) && !follows_value)) {
        size_t size = before == '.' && first != '.' ? skip_digits(rest, 0, 10) : number_size(rest);
        return word_size(rest) > size ? cut(TOKEN_WORD, rest, word_size(rest)) : cut(TOKEN_NUMBER, rest, size);
    }
    if (digit_string_size(rest))
        return cut(TOKEN_STRING, rest, digit_string_size(rest));
    if (first == '$' && heredoc_tag_size(rest))
        return cut(TOKEN_STRING, rest, enclosed_size(rest, str_slice(rest, 0, heredoc_tag_size(rest))));
    Str curly = closing_curly_quote(rest);
    if (curly.size)
        return cut(str_is(curly, "’") ? TOKEN_STRING : TOKEN_QUOTED_NAME, rest, enclosed_size(rest, curly));
    size_t size = word_size(rest);
    return size ? cut(TOKEN_WORD, rest, size) : cut(TOKEN_SYMBOL, rest, symbol_size(rest));
}

Token lex(Str text, size_t position)
{
    while (position < text.size) {
        Str rest = text_from(text, position);
        size_t skipped = blank_size(rest) + comment_size(rest);
        if (skipped == UNCLOSED)
            return (Token){ TOKEN_UNCLOSED, rest };
        if (!skipped)
            return token_at(rest, position ? text.data[position - 1] : 0);
        position += skipped;
    }
    return (Token){ TOKEN_END, text_from(text, text.size) };
}

bool word_is_any(Str word, const char *words)
{
    while (*words) {
        Str candidate = { words, strcspn(words, " ") };
        if (str_equal_ignoring_case(word, candidate))
            return true;
        words += candidate.size + (words[candidate.size] == ' ');
    }
    return false;
}

static bool is_spelled_out(Token token)
{
    return token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL;
}

bool token_is(Token token, const char *spelling)
{
    return is_spelled_out(token) && str_equal_ignoring_case(token.text, str_of(spelling));
}

bool token_is_any(Token token, const char *spellings)
{
    return is_spelled_out(token) && word_is_any(token.text, spellings);
}

/* `rest` follows a backslash. Returns how many of its bytes were used. */
static size_t add_escaped(Buffer *out, Str rest)
{
    static const char letters[] = "abefnrtv0", meanings[] = "\a\b\033\f\n\r\t\v\0";
    u8 byte = rest.data[0];
    if (byte == 'x' && isxdigit(byte_at(rest, 1)) && isxdigit(byte_at(rest, 2))) {
        buffer_add_byte(out, digit_value(rest.data[1]) * 16 + digit_value(rest.data[2]));
        return 3;
    }
    if (byte == 'N')
        return 1;
    const char *letter = byte ? strchr(letters, byte) : NULL;
    /* An unknown escape keeps its backslash, so that '\d' and '\%' reach a pattern as written. */
    if (!letter && !iscntrl(byte) && !strchr("\\'\"`/=", byte))
        buffer_add_byte(out, '\\');
    buffer_add_byte(out, letter ? meanings[letter - letters] : (char)byte);
    return 1;
}

static void add_unquoted(Buffer *out, Str quoted)
{
    Str body = str_slice(quoted, 1, quoted.size - 2);
    for (size_t at = 0; at < body.size; at++) {
        if (body.data[at] == '\\') {
            at += add_escaped(out, text_from(body, at + 1));
        } else {
            buffer_add_byte(out, body.data[at]);
            at += body.data[at] == quoted.data[0];
        }
    }
}

/* The first byte takes what is left over. */
static void add_digit_string(Buffer *out, Str digits, u32 base)
{
    size_t per_byte = base == 16 ? 2 : 8;
    u32 value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        value = value * base + digit_value(digits.data[i]);
        if ((digits.size - i - 1) % per_byte == 0) {
            buffer_add_byte(out, value);
            value = 0;
        }
    }
}

Str token_value(Arena *arena, Token token)
{
    Str text = token.text;
    if (token.kind != TOKEN_STRING && token.kind != TOKEN_QUOTED_NAME)
        return str_copy(arena, text);
    size_t tag = heredoc_tag_size(text) + closing_curly_quote(text).size;
    if (tag)
        return str_copy(arena, str_slice(text, tag, text.size - 2 * tag));
    Buffer out = { arena, arena_alloc(arena, text.size + 1), .capacity = text.size + 1 };
    u32 base = base_of_letter(text.data[0]);
    if (base)
        add_digit_string(&out, str_slice(text, 2, text.size - 3), base);
    else
        add_unquoted(&out, text);
    return buffer_finish(&out);
}

Literal token_number(Arena *arena, Token token, bool negated)
{
    char *digits = arena_alloc(arena, token.text.size + 1), *end = digits;
    for (size_t i = 0; i < token.text.size; i++)
        if (token.text.data[i] != '_')
            *end++ = token.text.data[i];
    *end = 0;

    u32 base = number_base(token.text);
    errno = 0;
    u64 value = strtoull(base == 2 ? digits + 2 : digits, &end, base);
    if (!*end && !errno && (!negated || !value))
        return (Literal){ LITERAL_NATURAL, .natural = value };
    if (!*end && !errno && value <= (u64)1 << 63)
        return (Literal){ LITERAL_NEGATIVE, .negative = (i64)(0 - value) };
    f64 real = 0;
    if (base == 2)
        for (const char *digit = digits + 2; *digit; digit++)
            real = 2 * real + digit_value(*digit);
    else
        real = strtod(digits, NULL);
    return (Literal){ LITERAL_FLOAT, .real = negated ? -real : real };
}

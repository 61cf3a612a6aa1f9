/* A query's text, or its hash, without what differs between queries of one shape. */
#include "runtime/column/selection.h"
#include "sql/functions/digests/byte_hashes.h"
#include "sql/functions/text/signature.h"
#include "sql/syntax/lexer.h"

#define UUID_TEXT_SIZE 36

enum { KEEPS_NAMES = FAMILY_FLAG };
enum { LITERAL_MARK, NAME_MARK };

/* lex(), with a short cut for the plain names, whole numbers and punctuation that make up most of a query. */
INLINE Token next_token(Str text, size_t at)
{
    at += at < text.size && text.data[at] == ' ';
    if (at == text.size)
        return (Token){ TOKEN_END, str_from(text, at) };
    char first = text.data[at];
    size_t end = at;
    while (end < text.size && ascii_is_digit(text.data[end]))
        end++;
    while (!ascii_is_digit(first) && end < text.size &&
           (ascii_is_alphanumeric(text.data[end]) || text.data[end] == '_'))
        end++;
    if (end == at && byte_is_one_of(first, ",()*;"))
        return (Token){ TOKEN_SYMBOL, str_slice(text, at, 1) };
    if (end > at && (end == text.size || byte_is_one_of(text.data[end], " ,();\n")))
        return (Token){ ascii_is_digit(first) ? TOKEN_NUMBER : TOKEN_WORD, str_range(text, at, end) };
    return lex(text, at);
}

INLINE bool is_symbol(Token token, const char *bytes)
{
    return token.kind == TOKEN_SYMBOL && token.text.size == 1 && byte_is_one_of(token.text.data[0], bytes);
}

INLINE void add_token(Buffer *out, Token token)
{
    copy_padded(buffer_reserve(out, token.text.size + COPY_SLACK), token.text.data, token.text.size);
    out->size += token.text.size;
}

static bool is_literal(Token token)
{
    return token.kind == TOKEN_NUMBER || token.kind == TOKEN_STRING;
}

/* ClickHouse's guess at the names that a program made up. */
INLINE bool is_generated_name(Str text, Token token)
{
    bool is_call = str_starts_with(str_from(text, token_end(text, token)), STR("("));
    if (token.kind != TOKEN_QUOTED_NAME && (token.kind != TOKEN_WORD || is_call))
        return false;
    size_t digits = 0;
    for (size_t i = 0; i < token.text.size; i++) {
        if (ascii_is_space(token.text.data[i]))
            return true;
        digits += ascii_is_digit(token.text.data[i]);
    }
    return digits > 2 || token.text.size >= UUID_TEXT_SIZE;
}

/* Writes one placeholder for the literal that ends at `at` and those that follow, and returns the token after them.
 * As in ClickHouse, commas between them are optional, a sign after a comma is dropped, and a blank goes after the last
 * comma. */
INLINE Token write_literals(Str text, size_t at, Buffer *out)
{
    size_t count = 1;
    bool has_comma = false;
    bool has_blank = false;
    for (;;) {
        Token token = next_token(text, at);
        has_blank |= token_start(text, token) > at;
        if (is_literal(token)) {
            count++;
            has_comma = false;
            has_blank = false;
        } else if (is_symbol(token, ",") || (has_comma && is_symbol(token, "+-"))) {
            has_comma = true;
        } else {
            buffer_add_byte(out, '?');
            if (count > 1)
                buffer_add_text(out, "..");
            buffer_add(out, ",", has_comma);
            buffer_add(out, " ", has_blank);
            return token;
        }
        at = token_end(text, token);
    }
}

INLINE Str normalized(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    bool keeps_names = call_has(batch->call, KEEPS_NAMES);
    for (size_t at = 0; at < text.size;) {
        Token token = next_token(text, at);
        if (at && token_start(text, token) > at)
            buffer_add_byte(out, ' ');
        if (is_literal(token))
            token = write_literals(text, token_end(text, token), out);
        if (token.kind == TOKEN_END || token.kind == TOKEN_UNCLOSED)
            break;
        at = token_end(text, token);
        if (!keeps_names && is_generated_name(text, token))
            buffer_add_text(out, "`?`");
        else
            add_token(out, token);
    }
    return WRITTEN;
}
STRING_KERNEL(normalized)

/* The tokens without blanks, with one mark for a literal and two for a list of them. */
INLINE Str write_outline(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    bool keeps_names = call_has(batch->call, KEEPS_NAMES);
    size_t literals = 0;
    bool has_comma = false;
    for (size_t at = 0;;) {
        Token token = next_token(text, at);
        at = token_end(text, token);
        if (is_literal(token)) {
            if (literals++ < 2)
                buffer_add_byte(out, LITERAL_MARK);
            has_comma = false;
            continue;
        }
        if (literals && is_symbol(token, ",")) {
            has_comma = true;
            continue;
        }
        buffer_add(out, ",", has_comma);
        literals = 0;
        has_comma = false;
        if (token.kind == TOKEN_END || token.kind == TOKEN_UNCLOSED)
            return WRITTEN;
        if (!keeps_names && is_generated_name(text, token))
            buffer_add_byte(out, NAME_MARK);
        else
            add_token(out, token);
    }
}

static const Vector *run_query_hash(const Batch *batch)
{
    Call as_text = *batch->call;
    as_text.result = type_of(TYPE_STRING);
    Batch writing = *batch;
    writing.call = &as_text;
    const Vector *outlines = build_strings(&writing, write_outline);
    Vector *hashes = vector_new(batch->arena, batch->call->result, batch->rows);
    sip64_run(hashes->data, (HashInput){ outlines->data, .rows = batch->rows });
    return hashes;
}

// clang-format off
const Function query_text_functions[] = {
    { "normalizeQuery", 1, 1, bind_text, run_normalized, SIGNATURE("s", TYPE_STRING),
      .doc = "A query with placeholders for its literals, its lists of them, and names that look generated.",
      .example = { "normalizeQuery('SELECT 1, 2 AS a123')", "SELECT ?.. AS `?`" } },
    { "normalizeQueryKeepNames", 1, 1, bind_text, run_normalized, SIGNATURE("s", TYPE_STRING, KEEPS_NAMES),
      .doc = "A query with placeholders for its literals and its lists of them.",
      .example = { "normalizeQueryKeepNames('SELECT 1 AS a123')", "SELECT ? AS a123" } },
    { "normalizedQueryHash", 1, 1, bind_text, run_query_hash, SIGNATURE("s", TYPE_UINT64),
      .doc = "A hash of a query that ignores its literals, and names that look generated.",
      .example = { "normalizedQueryHash('SELECT 1 AS a123') = normalizedQueryHash('SELECT 2 AS b456')", "1" } },
    { "normalizedQueryHashKeepNames", 1, 1, bind_text, run_query_hash, SIGNATURE("s", TYPE_UINT64, KEEPS_NAMES),
      .doc = "A hash of a query that ignores its literals.",
      .example = { "normalizedQueryHashKeepNames('a123') = normalizedQueryHashKeepNames('b456')", "0" } },
    { 0 },
};
// clang-format on

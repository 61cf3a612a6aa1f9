/* Splitting strings into arrays of views. */
#include "sql/functions/text/needle.h"
#include "sql/functions/text/regex.h"
#include "sql/functions/text/signature.h"

enum { ONE_BYTE = FAMILY_FLAG, ALL_TOKENS = FAMILY_FLAG << 1 };

/* Where the pieces of one string go, until enough have been taken. */
typedef struct {
    Builder *elements;
    Str text;
    u64 left;
    bool last_takes_rest;
} Pieces;

/* The limit is the argument after the text. */
INLINE Pieces pieces_start(const Batch *batch, u32 row, u32 text_index, Builder *elements)
{
    i64 limit = argument_i64(batch, text_index + 1, row, 0);
    return (Pieces){ elements, argument_str(batch, text_index, row), limit > 0 ? (u64)limit : UINT64_MAX,
                     batch->context->settings->splitby_max_substrings_includes_remaining_string };
}

/* Returns whether more are wanted. */
INLINE bool pieces_add(Pieces *pieces, size_t start, size_t end)
{
    bool is_last = --pieces->left == 0;
    end = is_last && pieces->last_takes_rest ? pieces->text.size : end;
    builder_add_view(pieces->elements, str_range(pieces->text, start, end));
    return !is_last;
}

INLINE void split_at_string(Pieces *pieces, Str separator)
{
    Str text = pieces->text;
    if (separator.size == 0) {
        for (size_t at = 0; at < text.size && pieces_add(pieces, at, at + 1);)
            at++;
        return;
    }
    for (size_t at = 0;;) {
        size_t found = needle_find(str_from(text, at), separator, false);
        if (!pieces_add(pieces, at, found == NOT_FOUND ? text.size : at + found) || found == NOT_FOUND)
            return;
        at += found + separator.size;
    }
}

INLINE void by_string(const Batch *batch, u32 row, Builder *elements)
{
    Pieces pieces = pieces_start(batch, row, 1, elements);
    split_at_string(&pieces, argument_str(batch, 0, row));
}
ARRAY_KERNEL(by_string)

static void bind_by_string(Context *context, Call *call)
{
    bind_text(context, call);
    Str separator = call_constant_str(context, call, 0);
    if (call_has(call, ONE_BYTE) && separator.size != 1)
        fail(BAD_ARGUMENTS, "The separator of splitByChar must be one byte, not '%.*s'", STR_ARG(separator));
}

/* As in ClickHouse, an empty match ends the search. */
static void by_regex(const Batch *batch, u32 row, Builder *elements)
{
    Pieces pieces = pieces_start(batch, row, 1, elements);
    size_t at = 0;
    for (Str match; regex_search(batch->state, pieces.text, at, &match, 1) && match.size;) {
        size_t found = match.data - pieces.text.data;
        if (!pieces_add(&pieces, at, found))
            return;
        at = found + match.size;
    }
    pieces_add(&pieces, at, pieces.text.size);
}
ARRAY_KERNEL(by_regex)

static void *open_regex(Context *context, Arena *arena, const Call *call)
{
    return regex_compile(arena, vector_str(call_constant(call, 0), 0));
}

static void bind_by_regex(Context *context, Call *call)
{
    bind_text(context, call);
    call->open = open_regex;
    if (call_constant_str(context, call, 0).size == 0)
        call->kernel = run_by_string;
}

INLINE void add_runs(Pieces pieces, bool keeps(u8 byte))
{
    size_t start;
    size_t end = 0;
    while (next_run(pieces.text, &start, &end, keeps) && pieces_add(&pieces, start, end))
        continue;
}

// clang-format off
INLINE bool is_visible(u8 byte) { return !ascii_is_space(byte); }
INLINE bool is_letter(u8 byte) { return ascii_is_letter(byte); }
INLINE bool is_wordlike(u8 byte) { return byte_is_in_token(byte) || byte == 0x7f || (byte < ' ' && is_visible(byte)); }

INLINE void by_space(const Batch *batch, u32 row, Builder *to) { add_runs(pieces_start(batch, row, 0, to), is_visible); }
INLINE void by_marks(const Batch *batch, u32 row, Builder *to) { add_runs(pieces_start(batch, row, 0, to), is_wordlike); }
INLINE void letters(const Batch *batch, u32 row, Builder *to) { add_runs(pieces_start(batch, row, 0, to), is_letter); }
ARRAY_KERNEL(by_space)
ARRAY_KERNEL(by_marks)
ARRAY_KERNEL(letters)
// clang-format on

INLINE void words(const Batch *batch, u32 row, Builder *elements)
{
    add_runs((Pieces){ elements, argument_str(batch, 0, row), UINT64_MAX }, byte_is_in_token);
}
ARRAY_KERNEL(words)

INLINE void ngrams(const Batch *batch, u32 row, Builder *elements)
{
    Str text = argument_str(batch, 0, row);
    size_t end = characters_skip(text, argument_i64(batch, 1, row, 1) - 1);
    for (size_t start = 0; end < text.size; start = str_next_character(text, start)) {
        end = str_next_character(text, end);
        builder_add_view(elements, str_range(text, start, end));
    }
}
ARRAY_KERNEL(ngrams)

static void bind_ngrams(Context *context, Call *call)
{
    if (call_constant_integer(context, call, 1) < 1)
        fail(BAD_ARGUMENTS, "An n-gram must have at least one character");
    bind_text(context, call);
}

/* The pieces that are not empty, between any of the separators. */
static void by_any_string(const Batch *batch, u32 row, Builder *elements)
{
    Str text = argument_str(batch, 0, row);
    Span separators = vector_span(batch->arguments[1], row);
    for (size_t start = 0, at = 0; at <= text.size;) {
        size_t skipped = at == text.size;
        for (u32 i = 0; i < separators.size && !skipped; i++) {
            Str separator = vector_str(array_elements(batch->arguments[1]), separators.start + i);
            skipped = str_starts_with(str_from(text, at), separator) ? separator.size : 0;
        }
        if (skipped && at > start)
            builder_add_view(elements, str_range(text, start, at));
        at += MAX(skipped, 1);
        start = skipped ? at : start;
    }
}
ARRAY_KERNEL(by_any_string)

static void whole(const Batch *batch, u32 row, Builder *elements)
{
    if (argument_str(batch, 0, row).size)
        builder_add_view(elements, argument_str(batch, 0, row));
}
ARRAY_KERNEL(whole)

static void bind_tokens(Context *context, Call *call)
{
    bind_text(context, call);
    Str tokenizer = call->count > 1 ? call_constant_str(context, call, 1) : STR("splitByNonAlpha");
    const Expr *option = call->count > 2 ? call->arguments[2] : NULL;
    if (str_is(tokenizer, "ngrams")) {
        option = option ? option : expr_integer(context, type_of(TYPE_UINT8), 3);
        call->replacement = EXPR_CALL_OF(context, "ngrams", call->arguments[0], option);
    } else if (str_is(tokenizer, "splitByString")) {
        option = option ? option : EXPR_CALL_OF(context, "array", expr_string(context, STR(" ")));
        call_set_argument(context, call, 1, expr_cast(context, option, call->result, CAST_SQL));
        call->count = 2;
        call->kernel = run_by_any_string;
    } else if (str_is(tokenizer, "array")) {
        call->kernel = run_whole;
    } else if (!str_is(tokenizer, "splitByNonAlpha")) {
        fail(str_is(tokenizer, "sparseGrams") ? NOT_IMPLEMENTED : BAD_ARGUMENTS,
             "The tokenizer must be splitByNonAlpha, splitByString, ngrams or array, not '%.*s'", STR_ARG(tokenizer));
    }
}

static void bind_has_tokens(Context *context, Call *call)
{
    const Expr *wanted = call->arguments[1];
    if (type_is_string(call->types[1]))
        call_set_argument(context, call, 1, EXPR_CALL_OF(context, "tokens", wanted));
    if (call->types[0]->id == TYPE_ARRAY)
        call_set_argument(
            context, call, 0,
            EXPR_CALL_OF(context, "arrayStringConcat", call->arguments[0], expr_string(context, STR(" "))));
    bind_text(context, call);
}

static void bind_has_phrase(Context *context, Call *call)
{
    bind_text(context, call);
    if (call->count > 2 && str_is(call_constant_str(context, call, 2), "array"))
        fail(BAD_ARGUMENTS, "The tokenizer 'array' finds no phrases");
    const Expr *text = call->arguments[0];
    const Expr *lists[2];
    for (u32 i = 0; i < COUNT_OF(lists); i++) {
        const Expr *arguments[] = { EXPR_CALL_OF(context, "assumeNotNull", call->arguments[i]),
                                    call->arguments[call->count - 1] };
        lists[i] = expr_call(context, STR("tokens"), arguments, call->count - 1);
    }
    const Expr *found = EXPR_CALL_OF(context, "and", EXPR_CALL_OF(context, "notEmpty", lists[1]),
                                     expr_call(context, STR("hasSubstr"), lists, COUNT_OF(lists)));
    if (text->type->nullable)
        found = EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isNull", text),
                             expr_default(context, type_nullable(context->shared, call->result)), found);
    call->replacement = expr_cast(context, found, type_with_flags_of(context, call->result, text->type), CAST_SQL);
}

static bool has_word(Str text, Str word)
{
    if (needle_find(text, word, false) == NOT_FOUND)
        return false;
    for (size_t start, end = 0; next_run(text, &start, &end, byte_is_in_token);) {
        if (str_equal(str_range(text, start, end), word))
            return true;
    }
    return false;
}

INLINE u64 has_tokens(const Batch *batch, u32 row, Str text)
{
    Span wanted = vector_span(batch->arguments[1], row);
    bool all = call_has(batch->call, ALL_TOKENS);
    for (u32 i = 0; i < wanted.size; i++) {
        if (has_word(text, vector_str(array_elements(batch->arguments[1]), wanted.start + i)) != all)
            return !all;
    }
    return all && wanted.size;
}
NUMBER_KERNEL(has_tokens, u8)

// clang-format off
const Function split_functions[] = {
    { "splitByChar", 2, 3, bind_by_string, run_by_string, SIGNATURE("csi", TYPE_STRING, IN_ARRAY | ONE_BYTE),
      .doc = "The pieces between a byte, up to a limit.", .example = { "splitByChar(',', 'a,,b')", "['a','','b']" } },
    { "splitByString", 2, 3, bind_by_string, run_by_string, SIGNATURE("csi", TYPE_STRING, IN_ARRAY),
      .doc = "The pieces between a string, or each byte if that is empty.",
      .example = { "splitByString(', ', 'a, b')", "['a','b']" } },
    { "splitByRegexp", 2, 3, bind_by_regex, run_by_regex, SIGNATURE("csi", TYPE_STRING, IN_ARRAY | CAN_FAIL),
      .doc = "The pieces between a pattern's matches.", .example = { "splitByRegexp('-+', 'a--b')", "['a','b']" } },
    { "splitByWhitespace", 1, 2, bind_text, run_by_space, SIGNATURE("si", TYPE_STRING, IN_ARRAY),
      .doc = "The pieces between white space.", .example = { "splitByWhitespace(' a  b!')", "['a','b!']" } },
    { "splitByNonAlpha", 1, 2, bind_text, run_by_marks, SIGNATURE("si", TYPE_STRING, IN_ARRAY),
      .doc = "The pieces between white space and punctuation.", .example = { "splitByNonAlpha('a1, b')", "['a1','b']" } },
    { "alphaTokens", 1, 2, bind_text, run_letters, SIGNATURE("si", TYPE_STRING, IN_ARRAY), "splitByAlpha",
      .doc = "The runs of ASCII letters.", .example = { "alphaTokens('a1b')", "['a','b']" } },
    { "ngrams", 2, 2, bind_ngrams, run_ngrams, SIGNATURE("xu", TYPE_STRING, IN_ARRAY),
      .doc = "Every n characters in a row.", .example = { "ngrams('abc', 2)", "['ab','bc']" } },
    { "tokens", 1, 3, bind_tokens, run_words, SIGNATURE("xc*", TYPE_STRING, IN_ARRAY),
      .doc = "The words of a string, or what the named tokenizer finds.", .example = { "tokens('a_b')", "['a','b']" } },
    { "hasAnyTokens", 2, 2, bind_has_tokens, run_has_tokens, SIGNATURE("xa", TYPE_UINT8), "hasAnyToken",
      .doc = "Whether a string has any of the words.", .example = { "hasAnyTokens('a b', ['b', 'c'])", "1" } },
    { "hasAllTokens", 2, 2, bind_has_tokens, run_has_tokens, SIGNATURE("xa", TYPE_UINT8, ALL_TOKENS), "hasAllToken",
      .doc = "Whether a string has all of the words.", .example = { "hasAllTokens('a b', ['b', 'c'])", "0" } },
    { "hasPhrase", 2, 3, bind_has_phrase, NULL, SIGNATURE("xc", TYPE_UINT8), "matchPhrase",
      .doc = "Whether a string has the words of another in a row, perhaps by a named tokenizer.",
      .example = { "hasPhrase('a b, c', 'b c')", "1" } },
    { 0 },
};
// clang-format on

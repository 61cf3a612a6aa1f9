/* Looking for strings in strings, and replacing them. */
#include "sql/functions/collections/operators.h"
#include "sql/functions/text/needle.h"
#include "sql/functions/text/signature.h"

enum { EVERY_ONE = FAMILY_FLAG };

INLINE size_t find(const Batch *batch, Str text, Str needle)
{
    return needle_find(text, needle, call_has(batch->call, ANY_CASE));
}

/* From 1, or 0 if the needle is not there. */
INLINE u64 position_of(const Batch *batch, Str text, Str needle)
{
    size_t found = find(batch, text, needle);
    return found == NOT_FOUND ? 0 : 1 + units_count(str_slice(text, 0, found), call_has(batch->call, UTF8));
}

INLINE u64 position(const Batch *batch, u32 row, Str text)
{
    bool utf8 = call_has(batch->call, UTF8);
    size_t skipped = MAX(argument_i64(batch, 2, row, 1), 1) - 1;
    if (skipped && skipped > units_count(text, utf8))
        return 0;
    text = str_from(text, skipped ? units_skip(text, skipped, utf8) : 0);
    u64 found = position_of(batch, text, argument_str(batch, 1, row));
    return found ? skipped + found : 0;
}
NUMBER_KERNEL(position, u64)

static void bind_locate(Context *context, Call *call)
{
    const Expr *arguments[] = { call->arguments[1], call->arguments[0], call->arguments[call->count - 1] };
    bool swapped = context->settings->function_locate_has_mysql_compatible_argument_order;
    call->replacement = expr_call(context, STR("position"), swapped ? arguments : call->arguments, call->count);
}

INLINE u64 count(const Batch *batch, u32 row, Str text)
{
    Str needle = argument_str(batch, 1, row);
    size_t at = units_skip(text, MAX(argument_i64(batch, 2, row, 1), 1) - 1, call_has(batch->call, UTF8));
    u64 total = 0;
    if (needle.size && text.size - at <= SHORT_HAYSTACK) {
        for (u64 places = needle_places(str_from(text, at), needle, call_has(batch->call, ANY_CASE)); places; total++)
            places &= -(places & -places) << needle.size;
        return total;
    }
    for (size_t found; needle.size && (found = find(batch, str_from(text, at), needle)) != NOT_FOUND; total++)
        at += found + needle.size;
    return total;
}
NUMBER_KERNEL(count, u64)

INLINE u64 has_affix(const Batch *batch, u32 row, Str text)
{
    Str affix = argument_str(batch, 1, row);
    if (affix.size > text.size)
        return false;
    bool at_end = call_has(batch->call, FROM_END);
    size_t edge = at_end ? text.size - affix.size : affix.size;
    if (call_has(batch->call, UTF8) && edge > 0 && edge < text.size && byte_continues_character(text.data[edge]))
        return false;
    return needle_is_at(text.data + (at_end ? edge : 0), affix, call_has(batch->call, ANY_CASE));
}
NUMBER_KERNEL(has_affix, u8)

/* Of strings, or of arrays of them. */
static const Vector *fold_cases(Arena *arena, const Vector *flat, const Type *type)
{
    if (type->id == TYPE_ARRAY) {
        Vector *arrays = vector_over(arena, type, flat->data, NULL, flat->rows);
        arrays->children[0] = fold_cases(arena, vector_flatten(arena, flat->children[0]), type->children[0]);
        return arrays;
    }
    Vector *strings = vector_new(arena, type, flat->rows);
    for (u32 row = 0; row < flat->rows; row++)
        ((Str *)strings->data)[row] = characters_fold(arena, vector_str(flat, row));
    return strings;
}

static const Vector *run_folding(const Batch *batch)
{
    return fold_cases(batch->arena, batch->arguments[0], batch->call->result);
}

static void bind_folding(Context *context, Call *call)
{
    call->result = call->types[0]->id == TYPE_ARRAY ? call->types[0] : type_of(TYPE_STRING);
    call->costly = true;
}

/* The search itself ignores the case of ASCII letters. Others are folded first, which keeps their positions, and by a
 * call of its own, so that a constant is folded once and not for each row. */
static void fold_argument(Context *context, Call *call, u32 index)
{
    static const Function folding = { "foldCase", 1, 1, bind_folding, run_folding };
    call_set_argument(context, call, index, expr_bind(context, &folding, &call->arguments[index], 1));
}

static void bind_search(Context *context, Call *call)
{
    bool may_take_arrays = call->kernel == run_has_affix;
    if (may_take_arrays && bind_collection_sequence(context, call))
        return;
    bind_text(context, call);
    if (call_has(call, UTF8) && call_has(call, ANY_CASE)) {
        fold_argument(context, call, 0);
        fold_argument(context, call, 1);
    }
}

INLINE bool has_bytes_in_order(Str text, Str wanted, bool any_case)
{
    size_t next = 0;
    for (size_t at = 0; at < text.size && next < wanted.size; at += sizeof(Bytes16)) {
        Bytes16 bytes = bytes_load(text.data + at);
        u32 left = (1U << MIN(text.size - at, sizeof bytes)) - 1;
        for (; next < wanted.size; next++) {
            u32 places = left & needle_byte_places(bytes, wanted.data[next], any_case);
            if (!places)
                break;
            left &= ~(places ^ (places - 1));
        }
    }
    return next == wanted.size;
}

INLINE u64 has_subsequence(const Batch *batch, u32 row, Str text)
{
    Str wanted = argument_str(batch, 1, row);
    if (!call_has(batch->call, UTF8) || str_is_ascii(wanted))
        return has_bytes_in_order(text, wanted, call_has(batch->call, ANY_CASE));
    for (size_t at = 0, next; at < wanted.size; at = next) {
        next = str_next_character(wanted, at);
        size_t found = find(batch, text, str_range(wanted, at, next));
        if (found == NOT_FOUND)
            return false;
        text = str_from(text, found + next - at);
    }
    return true;
}
NUMBER_KERNEL(has_subsequence, u8)

INLINE Str needle_at(const Batch *batch, Span needles, u32 index)
{
    return vector_str(array_elements(batch->arguments[1]), needles.start + index);
}

INLINE u64 first_index(const Batch *batch, u32 row, Str text)
{
    Span needles = vector_span(batch->arguments[1], row);
    for (u32 i = 0; i < needles.size; i++) {
        if (find(batch, text, needle_at(batch, needles, i)) != NOT_FOUND)
            return i + 1;
    }
    return 0;
}
NUMBER_KERNEL(first_index, u64)

INLINE u64 has_any(const Batch *batch, u32 row, Str text)
{
    return first_index(batch, row, text) > 0;
}

/* Constant needles each take one pass through all the strings. */
static const Vector *run_has_any(const Batch *batch)
{
    if (batch->arguments[1]->form != VECTOR_CONSTANT)
        return map_to_numbers(batch, sizeof(u8), has_any);
    u32 rows = batch->rows;
    u8 *restrict any = arena_zeroed(batch->arena, rows, 1);
    u8 *restrict one = arena_alloc(batch->arena, rows);
    Span needles = vector_span(batch->arguments[1], 0);
    for (u32 i = 0; i < needles.size; i++) {
        context_check(batch->context);
        needle_mark(one, batch->arguments[0]->data, rows, needle_at(batch, needles, i), call_has(batch->call, ANY_CASE),
                    false);
        for (u32 row = 0; row < rows; row++)
            any[row] |= one[row];
    }
    return vector_over(batch->arena, batch->call->result, any, NULL, rows);
}

INLINE u64 first_position(const Batch *batch, u32 row, Str text)
{
    Span needles = vector_span(batch->arguments[1], row);
    u64 first = UINT64_MAX;
    for (u32 i = 0; i < needles.size; i++) {
        u64 from_zero = position_of(batch, text, needle_at(batch, needles, i)) - 1;
        first = MIN(first, from_zero);
    }
    return first + 1;
}
NUMBER_KERNEL(first_position, u64)

static void all_positions(const Batch *batch, u32 row, Builder *elements)
{
    Span needles = vector_span(batch->arguments[1], row);
    Str text = argument_str(batch, 0, row);
    for (u32 i = 0; i < needles.size; i++)
        *(u64 *)builder_add(elements) = position_of(batch, text, needle_at(batch, needles, i));
}
ARRAY_KERNEL(all_positions)

INLINE bool contains_token(const Batch *batch, Str text, Str token)
{
    for (size_t at = 0, found; (found = find(batch, str_from(text, at), token)) != NOT_FOUND;) {
        size_t start = at + found;
        at = start + token.size;
        if ((start == 0 || !byte_is_in_token(text.data[start - 1])) &&
            (at == text.size || !byte_is_in_token(text.data[at])))
            return true;
    }
    return false;
}

static const Vector *run_has_token(const Batch *batch)
{
    Str token = argument_str(batch, 1, 0);
    const Str *texts = vector_flatten(batch->arena, batch->arguments[0])->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    u8 *truths = result->data;
    needle_mark(truths, texts, batch->rows, token, call_has(batch->call, ANY_CASE), false);
    for (u32 row = 0; row < batch->rows; row++)
        truths[row] = truths[row] && token.size && contains_token(batch, texts[row], token);
    return result;
}

static void bind_has_token(Context *context, Call *call)
{
    bind_text(context, call);
    Str token = call_constant_str(context, call, 1);
    for (size_t i = 0; i < token.size; i++) {
        if (byte_is_in_token(token.data[i]))
            continue;
        if (!call_has(call, OR_NULL))
            fail(BAD_ARGUMENTS, "'%.*s' is not one token: it has a space or another separator", STR_ARG(token));
        call->replacement = expr_default(
            context, type_with_flags(context->shared, call->result, true, call->written[0]->type->low_cardinality));
    }
}

INLINE Str with_byte_replaced(Str text, u8 from, u8 to, Buffer *out)
{
    char *place = buffer_reserve(out, text.size + sizeof(Bytes16));
    for (size_t at = 0; at < text.size; at += sizeof(Bytes16)) {
        Bytes16 bytes = bytes_load(text.data + at);
        bytes ^= (Bytes16)(bytes == from) & (u8)(from ^ to);
        memcpy(place + at, &bytes, sizeof bytes);
    }
    out->size += text.size;
    return WRITTEN;
}

INLINE Str replaced(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    Str needle = argument_str(batch, 1, row);
    size_t found = needle.size ? needle_find(text, needle, false) : NOT_FOUND;
    if (found == NOT_FOUND)
        return text;
    Str replacement = argument_str(batch, 2, row);
    if (needle.size == 1 && replacement.size == 1 && call_has(batch->call, EVERY_ONE))
        return with_byte_replaced(text, needle.data[0], replacement.data[0], out);
    while (found != NOT_FOUND) {
        buffer_add(out, text.data, found);
        buffer_add_str(out, replacement);
        text = str_from(text, found + needle.size);
        found = call_has(batch->call, EVERY_ONE) ? needle_find(text, needle, false) : NOT_FOUND;
    }
    buffer_add_str(out, text);
    return WRITTEN;
}
STRING_KERNEL(replaced)

// clang-format off
#define SEARCH(name, most, kernel, letters, type, flags, text, sample, answer, ...) \
    { name, 2, most, bind_search, kernel, SIGNATURE(letters, type, flags), \
      .doc = text, .example = { name sample, answer }, __VA_ARGS__ }

/* A search, and its forms for any letter case and for UTF-8. */
#define SEARCHES(name, most, kernel, letters, type, flags, text, sample, answer) \
    SEARCH(name, most, kernel, letters, type, flags, text, sample, answer), \
    SEARCH(name "CaseInsensitive", most, kernel, letters, type, (flags) | ANY_CASE, \
           "As " name ", with ASCII letters in any case.", sample, answer), \
    SEARCHES_IN_UTF8(name, most, kernel, letters, type, flags, sample, answer)

#define SEARCHES_IN_UTF8(name, most, kernel, letters, type, flags, sample, answer) \
    SEARCH(name "UTF8", most, kernel, letters, type, (flags) | UTF8, "As " name ", in characters.", sample, answer), \
    SEARCH(name "CaseInsensitiveUTF8", most, kernel, letters, type, (flags) | UTF8 | ANY_CASE, \
           "As " name ", in characters of any case.", sample, answer)

const Function search_functions[] = {
    SEARCH("position", 3, run_position, "esu", TYPE_UINT64, 0,
           "Where a string first occurs in another, in bytes from 1, or 0. A third argument says where to start.",
           "('banana', 'an', 3)", "4", .any_case = true),
    SEARCH("positionCaseInsensitive", 3, run_position, "esu", TYPE_UINT64, ANY_CASE,
           "As position, with ASCII letters in any case.", "('banana', 'AN')", "2", .aliases = "instr"),
    SEARCHES_IN_UTF8("position", 3, run_position, "esu", TYPE_UINT64, 0, "('été', 't')", "2"),
    { "locate", 2, 3, bind_locate, .any_case = true,
      .doc = "As position, with the string to look for first.", .example = { "locate('an', 'banana')", "2" } },
    SEARCH("countSubstrings", 3, run_count, "esu", TYPE_UINT64, 0,
           "How often a string occurs in another, without overlaps.", "('banana', 'an')", "2"),
    SEARCH("countSubstringsCaseInsensitive", 3, run_count, "esu", TYPE_UINT64, ANY_CASE,
           "As countSubstrings, with ASCII letters in any case.", "('banana', 'AN')", "2"),
    SEARCH("countSubstringsCaseInsensitiveUTF8", 3, run_count, "esu", TYPE_UINT64, UTF8 | ANY_CASE,
           "As countSubstrings, in characters of any case.", "('été', 'É')", "2"),
    SEARCHES("startsWith", 2, run_has_affix, "x", TYPE_UINT8, 0,
             "Whether a string or array starts with another.", "('banana', 'ban')", "1"),
    SEARCHES("endsWith", 2, run_has_affix, "x", TYPE_UINT8, FROM_END,
             "Whether a string or array ends with another.", "('banana', 'ban')", "0"),
    SEARCHES("hasSubsequence", 2, run_has_subsequence, "s", TYPE_UINT8, 0,
             "Whether a string has all the bytes of another, in order.", "('banana', 'bnn')", "1"),
    SEARCHES("multiSearchAny", 2, run_has_any, "sa", TYPE_UINT8, 0,
             "Whether any of the strings occurs.", "('banana', ['x', 'an'])", "1"),
    SEARCHES("multiSearchFirstIndex", 2, run_first_index, "sa", TYPE_UINT64, 0,
             "The number of the first of the strings that occurs, or 0.", "('banana', ['x', 'an'])", "2"),
    SEARCHES("multiSearchFirstPosition", 2, run_first_position, "sa", TYPE_UINT64, 0,
             "The first position at which any of the strings occurs, or 0.", "('banana', ['n', 'a'])", "2"),
    SEARCHES("multiSearchAllPositions", 2, run_all_positions, "sa", TYPE_UINT64, IN_ARRAY,
             "The position of each of the strings.", "('banana', ['n', 'x'])", "[3,0]"),
    { "hasToken", 2, 2, bind_has_token, run_has_token, SIGNATURE("ec", TYPE_UINT8),
      .doc = "Whether a word occurs with no letter or digit next to it.", .example = { "hasToken('a cat', 'ca')", "0" } },
    { "hasTokenOrNull", 2, 2, bind_has_token, run_has_token, SIGNATURE("ec", TYPE_UINT8, OR_NULL),
      .doc = "As hasToken, but NULL if it is not given one word.", .example = { "hasTokenOrNull('a b', 'a b')", "\\N" } },
    { "hasTokenCaseInsensitive", 2, 2, bind_has_token, run_has_token, SIGNATURE("ec", TYPE_UINT8, ANY_CASE),
      .doc = "As hasToken, in any ASCII case.", .example = { "hasTokenCaseInsensitive('a cat', 'CAT')", "1" } },
    { "hasTokenCaseInsensitiveOrNull", 2, 2, bind_has_token, run_has_token,
      SIGNATURE("ec", TYPE_UINT8, ANY_CASE | OR_NULL),
      .doc = "As hasTokenOrNull, in any ASCII case.", .example = { "hasTokenCaseInsensitiveOrNull('a', 'A')", "1" } },
    { "replaceOne", 3, 3, bind_text, run_replaced, SIGNATURE("xs", TYPE_STRING),
      .doc = "Replaces the first occurrence of a string.", .example = { "replaceOne('banana', 'a', 'o')", "bonana" } },
    { "replaceAll", 3, 3, bind_text, run_replaced, SIGNATURE("xs", TYPE_STRING, EVERY_ONE), "replace",
      .doc = "Replaces every occurrence of a string.", .example = { "replaceAll('banana', 'a', 'o')", "bonono" } },
    { 0 },
};
// clang-format on

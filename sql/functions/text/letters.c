/* Counting, checking and changing the characters of strings. */
#include <utf8proc.h>

#include "runtime/column/selection.h"
#include "sql/formats/write/utf8.h"
#include "sql/functions/collections/operators.h"
#include "sql/functions/text/signature.h"

enum {
    TO_UPPER = FAMILY_FLAG,
    COMPOSED = FAMILY_FLAG << 1,
    DECOMPOSED = FAMILY_FLAG << 2,
    COMPATIBLE = FAMILY_FLAG << 3,
    UNMARKED = FAMILY_FLAG << 4,
};
enum { SHARP_S = 0xdf, DOTTED_I = 0x130, SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2, FIRST_WITH_IOTA = 0x1f80 };

#define LONGEST_CASE_FOLDING 3
/* Sorting a run of combining marks takes time that grows with its square. */
#define MOST_COMBINING_MARKS 1000

// clang-format off
INLINE u64 length(const Batch *batch, u32 row, Str text) { return characters_count(text); }
INLINE u64 is_valid(const Batch *batch, u32 row, Str text) { return str_is_ascii(text) || characters_are_valid(text); }
INLINE u64 is_ascii(const Batch *batch, u32 row, Str text) { return str_is_ascii(text); }
INLINE u64 first_byte(const Batch *batch, u32 row, Str text) { return text.size ? (u8)text.data[0] : 0; }
NUMBER_KERNEL(length, u64)
NUMBER_KERNEL(is_valid, u8)
NUMBER_KERNEL(is_ascii, u8)
NUMBER_KERNEL(first_byte, i32)
// clang-format on

static Str repaired(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    if (is_valid(batch, row, text))
        return text;
    utf8_repair(out, text);
    return WRITTEN;
}
STRING_KERNEL(repaired)

static bool is_letter(u32 code)
{
    utf8proc_category_t category = utf8proc_category((i32)code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

/* Ligatures and a few others become several capitals: those of the letters that they fold to. */
static void add_upper(Buffer *out, i32 code)
{
    i32 upper = utf8proc_toupper(code);
    i32 parts[LONGEST_CASE_FOLDING];
    utf8proc_ssize_t count = 0;
    if ((upper == code || code == SHARP_S || code >= FIRST_WITH_IOTA) && code < STRAY_BYTE && !utf8proc_isupper(code))
        count = utf8proc_decompose_char(code, parts, COUNT_OF(parts), UTF8PROC_CASEFOLD, NULL);
    if (count < 2 || count > LONGEST_CASE_FOLDING) {
        character_add(out, upper);
        return;
    }
    for (utf8proc_ssize_t i = 0; i < count; i++)
        character_add(out, utf8proc_toupper(parts[i]));
}

static void add_lower(Buffer *out, u32 previous, u32 code, Str rest)
{
    if (code == DOTTED_I)
        buffer_add_text(out, "i\u0307");
    else if (code == SIGMA && is_letter(previous) && !(rest.size && is_letter(character_take(rest, &(size_t){ 0 }))))
        character_add(out, FINAL_SIGMA);
    else
        character_add(out, utf8proc_tolower((i32)code));
}

static void add_recased(Buffer *out, Str text, bool upper)
{
    u32 previous = 0;
    for (size_t at = 0; at < text.size;) {
        u32 code = character_take(text, &at);
        if (code < 0x80)
            buffer_add_byte(out, (char)(upper ? ascii_upper(code) : ascii_lower(code)));
        else if (upper)
            add_upper(out, (i32)code);
        else
            add_lower(out, previous, code, str_from(text, at));
        previous = code;
    }
}

KERNEL void flip_case(char *bytes, size_t size, char first_letter)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] ^= (u8)(bytes[i] - first_letter) < 26 ? 'a' ^ 'A' : 0;
}

/* Changes ASCII letters in one pass over a copy of all the strings, and then redoes those that have others. */
static const Vector *run_case(const Batch *batch)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Str *texts = result->data;
    const Str *in = batch->arguments[0]->data;
    size_t total = 0;
    for (u32 row = 0; row < batch->rows; row++)
        total += in[row].size;
    char *bytes = arena_alloc(batch->arena, total + COPY_SLACK);
    char *next = bytes;
    for (u32 row = 0; row < batch->rows; next += in[row++].size) {
        copy_padded(next, in[row].data, in[row].size);
        texts[row] = (Str){ next, in[row].size };
    }
    flip_case(bytes, total, call_has(batch->call, TO_UPPER) ? 'a' : 'A');
    if (!call_has(batch->call, UTF8) || str_is_ascii((Str){ bytes, total }))
        return result;
    Buffer scratch = { batch->arena };
    for (u32 row = 0; row < batch->rows; row++) {
        if (!str_is_ascii(in[row])) {
            scratch.size = 0;
            add_recased(&scratch, in[row], call_has(batch->call, TO_UPPER));
            texts[row] = str_copy(batch->arena, (Str){ scratch.data, scratch.size });
        }
    }
    return result;
}

static void bind_unicode_case(Context *context, Call *call)
{
    bind_text(context, call);
    if (call->types[0]->id == TYPE_FIXED_STRING)
        fail(BAD_ARGUMENTS, "%s cannot take a FixedString, as it may change the length", call->function->name);
}

static Str capitalized(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    bool utf8 = call_has(batch->call, UTF8);
    bool in_word = false;
    for (size_t at = 0; at < text.size;) {
        u32 code = unit_take(text, &at, utf8);
        if (utf8 && code >= 0x80) {
            character_add(out, in_word ? utf8proc_tolower((i32)code) : utf8proc_toupper((i32)code));
            in_word = is_letter(code) || utf8proc_category((i32)code) == UTF8PROC_CATEGORY_ND;
        } else {
            buffer_add_byte(out, (char)(in_word ? ascii_lower(code) : ascii_upper(code)));
            in_word = ascii_is_alphanumeric(code);
        }
    }
    return WRITTEN;
}
STRING_KERNEL(capitalized)

static Str reversed(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    char *to = buffer_reserve(out, text.size);
    out->size += text.size;
    size_t at = 0;
    if (call_has(batch->call, UTF8) && !str_is_ascii(text)) {
        for (size_t next; at < text.size; at = next) {
            next = str_next_character(text, at);
            for (size_t i = at; i < next; i++)
                to[text.size - next + i - at] = text.data[i];
        }
    }
    for (; at + sizeof(u64) <= text.size; at += sizeof(u64))
        store_u64(to + text.size - at - sizeof(u64), __builtin_bswap64(load_u64(text.data + at)));
    for (; at < text.size; at++)
        to[text.size - 1 - at] = text.data[at];
    return WRITTEN;
}
STRING_KERNEL(reversed)

static void bind_reverse(Context *context, Call *call)
{
    if (!bind_collection_sequence(context, call))
        bind_text(context, call);
}

static void check_normalizable(Str text)
{
    u32 marks = 0;
    for (size_t at = 0; at < text.size;) {
        u32 code = character_take(text, &at);
        if (code >= STRAY_BYTE)
            fail(CANNOT_NORMALIZE_STRING, "Cannot normalize a string whose byte %zu is not valid UTF-8", at);
        utf8proc_category_t category = code < 0x80 ? UTF8PROC_CATEGORY_CN : utf8proc_category((i32)code);
        marks = category >= UTF8PROC_CATEGORY_LM && category <= UTF8PROC_CATEGORY_ME && category != UTF8PROC_CATEGORY_LO
                    ? marks + 1
                    : 0;
        if (marks > MOST_COMBINING_MARKS)
            fail(CANNOT_NORMALIZE_STRING, "Cannot normalize more than %d marks in a row", MOST_COMBINING_MARKS);
    }
}

static utf8proc_option_t normal_form_of(const Call *call)
{
    bool drops_ignorable = call_has(call, ANY_CASE) && call_has(call, COMPATIBLE);
    return UTF8PROC_STABLE | (call_has(call, COMPOSED) ? UTF8PROC_COMPOSE : 0) |
           (call_has(call, DECOMPOSED) ? UTF8PROC_DECOMPOSE : 0) | (call_has(call, COMPATIBLE) ? UTF8PROC_COMPAT : 0) |
           (call_has(call, ANY_CASE) ? UTF8PROC_CASEFOLD : 0) | (drops_ignorable ? UTF8PROC_IGNORE : 0);
}

/* UTF8PROC_STRIPMARK would also take the marks that have a width, such as Indic vowels. */
static utf8proc_ssize_t drop_marks(i32 *codes, utf8proc_ssize_t count)
{
    utf8proc_ssize_t kept = 0;
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        codes[kept] = codes[i];
        kept += utf8proc_category(codes[i]) != UTF8PROC_CATEGORY_MN;
    }
    return kept;
}

/* The code points are laid out in the buffer's free room, where utf8proc turns them back into UTF-8. */
static Str normalized(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    if (str_is_ascii(text) && !call_has(batch->call, ANY_CASE))
        return text;
    if (str_is_ascii(text)) {
        buffer_add_str(out, text);
        flip_case(out->data + out->size - text.size, text.size, 'A');
        return WRITTEN;
    }
    check_normalizable(text);
    utf8proc_option_t options = normal_form_of(batch->call);
    utf8proc_ssize_t count = (utf8proc_ssize_t)text.size;
    utf8proc_ssize_t room;
    i32 *codes;
    do {
        room = count;
        char *free_room = buffer_reserve(out, (room + 2) * sizeof(i32));
        codes = (i32 *)(free_room + -(uintptr_t)free_room % sizeof(i32));
        count = utf8proc_decompose((const u8 *)text.data, (utf8proc_ssize_t)text.size, codes, room, options);
    } while (count > room);
    if (count > 0 && call_has(batch->call, UNMARKED))
        count = drop_marks(codes, count);
    utf8proc_ssize_t size = count < 0 ? count : utf8proc_reencode(codes, count, options);
    if (size < 0)
        fail(CANNOT_NORMALIZE_STRING, "Cannot normalize a string: %s", utf8proc_errmsg(size));
    memmove(out->data + out->size, codes, size);
    out->size += size;
    return WRITTEN;
}
STRING_KERNEL(normalized)

#define REMOVED UINT32_MAX

/* What each code below `count` becomes. */
typedef struct {
    u32 *codes;
    u32 count;
} Translation;

static Str translated(const Batch *batch, u32 row, Buffer *out)
{
    Translation translation = *(const Translation *)batch->call->data;
    Str text = argument_str(batch, 0, row);
    if (!call_has(batch->call, UTF8)) {
        char *to = buffer_reserve(out, text.size);
        for (size_t i = 0; i < text.size; i++) {
            u32 code = translation.codes[(u8)text.data[i]];
            *to = (char)code;
            to += code != REMOVED;
        }
        out->size = to - out->data;
        return WRITTEN;
    }
    for (size_t at = 0; at < text.size;) {
        u32 code = character_take(text, &at);
        code = code < translation.count ? translation.codes[code] : code;
        if (code != REMOVED)
            character_add(out, code);
    }
    return WRITTEN;
}
STRING_KERNEL(translated)

static void bind_translate(Context *context, Call *call)
{
    bind_text(context, call);
    bool utf8 = call_has(call, UTF8);
    Str from = call_constant_str(context, call, 1);
    Str to = call_constant_str(context, call, 2);
    if (utf8 ? !characters_are_valid(from) || !characters_are_valid(to) : !str_is_ascii(from) || !str_is_ascii(to))
        fail(BAD_ARGUMENTS, "The characters given to %s must be %s", call->function->name, utf8 ? "UTF-8" : "ASCII");
    if (characters_count(from) < characters_count(to))
        fail(BAD_ARGUMENTS, "%s has more replacements than characters to replace", call->function->name);
    Translation *translation = ARENA_NEW(context->shared, Translation, .count = UINT8_MAX + 1);
    for (size_t at = 0; at < from.size;) {
        u32 code = character_take(from, &at);
        translation->count = MAX(translation->count, code + 1);
    }
    translation->codes = ARENA_ARRAY(context->shared, u32, translation->count);
    for (u32 code = 0; code < translation->count; code++)
        translation->codes[code] = code;
    for (size_t from_at = 0, to_at = 0; from_at < from.size;)
        translation->codes[character_take(from, &from_at)] = to_at < to.size ? character_take(to, &to_at) : REMOVED;
    call->data = translation;
    if (!utf8 && from.size == to.size)
        call->result = call->types[0];
}

static Str of_bytes(const Batch *batch, u32 row, Buffer *out)
{
    for (u32 i = 0; i < batch->call->count; i++)
        buffer_add_byte(out, (char)argument_i64(batch, i, row, 0));
    return WRITTEN;
}
STRING_KERNEL(of_bytes)

static void bind_char(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++) {
        if (type_is_float(call->types[i])) {
            const Expr *value = call->arguments[i];
            const Expr *limit = expr_integer(context, type_of(TYPE_INT32), INT32_MAX);
            const Expr *fits = EXPR_CALL_OF(context, "less", EXPR_CALL_OF(context, "abs", value), limit);
            call_set_argument(context, call, i,
                              EXPR_CALL_OF(context, "if", fits, value, expr_default(context, call->types[i])));
        }
        if (call->types[i]->id == TYPE_UINT64)
            call_cast_argument(context, call, i, type_of(TYPE_INT64));
    }
    bind_text(context, call);
}

// clang-format off
const Function letter_functions[] = {
    { "lengthUTF8", 1, 1, bind_text, run_length, SIGNATURE("x", TYPE_UINT64), "char_length character_length",
      .doc = "The characters in a string.", .example = { "lengthUTF8('héllo')", "5" } },
    { "isValidUTF8", 1, 1, bind_text, run_is_valid, SIGNATURE("x", TYPE_UINT8),
      .doc = "Whether a string is valid UTF-8.", .example = { "isValidUTF8('\\xff')", "0" } },
    { "isASCII", 1, 1, bind_text, run_is_ascii, SIGNATURE("x", TYPE_UINT8), .aliases = "isValidASCII",
      .doc = "Whether every byte is below 128.", .example = { "isASCII('é')", "0" } },
    { "toValidUTF8", 1, 1, bind_text, run_repaired, SIGNATURE("w", TYPE_STRING),
      .doc = "Replaces each run of invalid bytes by U+FFFD.", .example = { "toValidUTF8('a\\xff')", "a\ufffd" } },
    { "ascii", 1, 1, bind_text, run_first_byte, SIGNATURE("x", TYPE_INT32), .any_case = true,
      .doc = "The first byte, or 0.", .example = { "ascii('A')", "65" } },
    { "char", 1, ANY_COUNT, bind_char, run_of_bytes, SIGNATURE("n", TYPE_STRING), .any_case = true,
      .doc = "A string with a byte for each number.", .example = { "char(72, 105)", "Hi" } },
    { "lower", 1, 1, bind_text, run_case, SIGNATURE("x", .flags = SAME_TYPE), "lcase", .any_case = true,
      .doc = "Makes ASCII letters lower case.", .example = { "lower('Stoa')", "stoa" } },
    { "upper", 1, 1, bind_text, run_case, SIGNATURE("x", .flags = SAME_TYPE | TO_UPPER), "ucase", .any_case = true,
      .doc = "Makes ASCII letters upper case.", .example = { "upper('Stoa')", "STOA" } },
    { "lowerUTF8", 1, 1, bind_unicode_case, run_case, SIGNATURE("x", TYPE_STRING, UTF8),
      .doc = "Makes all letters lower case.", .example = { "lowerUTF8('ÉTÉ')", "été" } },
    { "upperUTF8", 1, 1, bind_unicode_case, run_case, SIGNATURE("x", TYPE_STRING, UTF8 | TO_UPPER),
      .doc = "Makes all letters upper case.", .example = { "upperUTF8('größe')", "GRÖSSE" } },
    { "initcap", 1, 1, bind_text, run_capitalized, SIGNATURE("x", .flags = SAME_TYPE), .any_case = true,
      .doc = "Starts each ASCII word with its only capital.", .example = { "initcap('new YORK')", "New York" } },
    { "initcapUTF8", 1, 1, bind_unicode_case, run_capitalized, SIGNATURE("x", TYPE_STRING, UTF8),
      .doc = "Starts each word with its only capital.", .example = { "initcapUTF8('élan')", "Élan" } },
    { "reverse", 1, 1, bind_reverse, run_reversed, SIGNATURE("x", .flags = SAME_TYPE), .any_case = true,
      .doc = "Reverses a string's bytes, an array or a tuple.", .example = { "reverse('abc')", "cba" } },
    { "reverseUTF8", 1, 1, bind_text, run_reversed, SIGNATURE("w", .flags = SAME_TYPE | UTF8),
      .doc = "Reverses a string's characters.", .example = { "reverseUTF8('añb')", "bña" } },
    { "normalizeUTF8NFC", 1, 1, bind_text, run_normalized, SIGNATURE("w", TYPE_STRING, CAN_FAIL | COMPOSED),
      .doc = "Unicode's composed form.", .example = { "normalizeUTF8NFC('e\u0301')", "é" } },
    { "normalizeUTF8NFD", 1, 1, bind_text, run_normalized, SIGNATURE("w", TYPE_STRING, CAN_FAIL | DECOMPOSED),
      .doc = "Unicode's decomposed form.", .example = { "normalizeUTF8NFD('é')", "e\u0301" } },
    { "normalizeUTF8NFKC", 1, 1, bind_text, run_normalized,
      SIGNATURE("w", TYPE_STRING, CAN_FAIL | COMPOSED | COMPATIBLE),
      .doc = "Unicode's composed compatibility form.", .example = { "normalizeUTF8NFKC('ﬁ')", "fi" } },
    { "normalizeUTF8NFKD", 1, 1, bind_text, run_normalized,
      SIGNATURE("w", TYPE_STRING, CAN_FAIL | DECOMPOSED | COMPATIBLE),
      .doc = "Unicode's decomposed compatibility form.", .example = { "normalizeUTF8NFKD('²')", "2" } },
    { "normalizeUTF8NFKCCasefold", 1, 1, bind_text, run_normalized,
      SIGNATURE("w", TYPE_STRING, CAN_FAIL | COMPOSED | COMPATIBLE | ANY_CASE),
      .doc = "Unicode's form for comparing identifiers.", .example = { "normalizeUTF8NFKCCasefold('Ⅳ')", "iv" } },
    { "caseFoldUTF8", 1, 1, bind_text, run_normalized, SIGNATURE("w", TYPE_STRING, CAN_FAIL | ANY_CASE),
      .doc = "One form for all of a text's cases.", .example = { "caseFoldUTF8('Straße')", "strasse" } },
    { "removeDiacriticsUTF8", 1, 1, bind_text, run_normalized,
      SIGNATURE("w", TYPE_STRING, CAN_FAIL | COMPOSED | UNMARKED), "removeAccentsUTF8",
      .doc = "The letters without their accents.", .example = { "removeDiacriticsUTF8('été')", "ete" } },
    { "translate", 3, 3, bind_translate, run_translated, SIGNATURE("xc", TYPE_STRING),
      .doc = "Replaces each ASCII character of one list by its partner in another, or removes it if it has none.",
      .example = { "translate('a-b.', '-.', '_')", "a_b" } },
    { "translateUTF8", 3, 3, bind_translate, run_translated, SIGNATURE("xc", TYPE_STRING, UTF8),
      .doc = "As translate, with any characters.", .example = { "translateUTF8('été', 'é', 'e')", "ete" } },
    { 0 },
};
// clang-format on

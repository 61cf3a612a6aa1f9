/* RE2 decides what is valid and can run everything. PCRE2's compiled code is several times faster at finding groups,
 * so it takes over patterns that mean the same in both, and hands back any text that it finds hard. */
#include "sql/functions/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>

#include "sql/functions/string_loops.h"
#include "sql/functions/text/characters.h"
#include "sql/functions/text/re2_binding.h"

/* Compiling to machine code pays only for a pattern that is used often. */
#define SEARCHES_BEFORE_JIT 64
/* These two bound the time that backtracking can take on one text. */
#define LONGEST_JIT_TEXT (4 * KIB)
#define JIT_MATCH_LIMIT 20000
#define PREFETCH_ROWS 8

_Static_assert(REGEX_MOST_GROUPS <= RE2_MOST_GROUPS, "RE2 must report every group");

struct Regex {
    Re2 *re2;
    Str pattern;
    u64 searches;
    pcre2_code *for_ascii;   /* needs no decoding */
    bool matches_only_ascii; /* so that `for_ascii` suits any text */
    pcre2_code *for_utf8;
    pcre2_code *for_text; /* one of those, or NULL for RE2 */
    pcre2_match_data *match;
    const size_t *bounds; /* in `match` */
    pcre2_match_context *limits;
    bool is_run; /* of the bytes in `in_run`, which needs neither library */
    bool in_run[UINT8_MAX + 1];
};

static void drop_jit(Regex *regex)
{
    pcre2_code_free(regex->for_ascii);
    pcre2_code_free(regex->for_utf8);
    regex->for_ascii = NULL;
    regex->for_utf8 = NULL;
    regex->for_text = NULL;
}

static void release(void *resource)
{
    Regex *regex = resource;
    drop_jit(regex);
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->limits);
    re2_free(regex->re2);
}

/* Leaves out flags, named classes, most escapes, and repeated groups, whose empty rounds the two treat differently.
 * The pattern is valid, and is followed by a zero byte. */
static bool means_the_same_in_pcre(Str pattern)
{
    for (const char *at = pattern.data; at < pattern.data + pattern.size; at++) {
        bool differs = (at[0] == '\\' && !ispunct((u8)at[1]) && !byte_is_one_of(at[1], "dDwWbtnr")) ||
                       (at[0] == '(' && (at[1] == '*' || (at[1] == '?' && at[2] != ':'))) ||
                       (at[0] == ')' && byte_is_one_of(at[1], "*+{")) ||
                       (at[0] == '[' && byte_is_one_of(at[1], ":.=")) ||
                       (at[0] == '{' && (!byte_is_one_of(at[1], "123456789") && !(at[1] == '0' && at[2] == ','))) ||
                       (at[0] == '{' && !byte_is_one_of(at[1 + strspn(at + 1, "0123456789,")], "}"));
        if (differs)
            return false;
        at += at[0] == '\\';
    }
    return true;
}

/* Of an ASCII pattern that means the same in PCRE2. */
static bool matches_only_ascii(Str pattern)
{
    for (const char *at = pattern.data; at < pattern.data + pattern.size; at++) {
        if (at[0] == '.' || (at[0] == '[' && at[1] == '^') || (at[0] == '\\' && byte_is_one_of(at[1], "DW")))
            return false;
        at += at[0] == '\\';
    }
    return true;
}

/* Such as \d+ or [a-z_]+. */
static bool is_run_of_one_class(Str pattern)
{
    if (str_is(pattern, "\\d+") || str_is(pattern, "\\w+"))
        return true;
    return pattern.size > 3 && pattern.data[0] == '[' && strcmp(strchrnul(pattern.data, ']'), "]+") == 0 &&
           strlen(pattern.data) == pattern.size && str_is_ascii(pattern) && matches_only_ascii(pattern);
}

static void learn_class(Regex *regex)
{
    regex->is_run = true;
    for (u8 byte = 0; byte <= INT8_MAX; byte++)
        regex->in_run[byte] = re2_search(regex->re2, (const char *)&byte, 1, 0, &(size_t){ 0 }, 0) > 0;
}

INLINE const size_t *find_run(const Regex *regex, Str text, size_t at, size_t *bounds)
{
    while (at < text.size && !regex->in_run[(u8)text.data[at]])
        at++;
    if (at >= text.size)
        return NULL;
    bounds[0] = at;
    while (at < text.size && regex->in_run[(u8)text.data[at]])
        at++;
    bounds[1] = at;
    return bounds;
}

static pcre2_code *compile_jit(Str pattern, u32 options)
{
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size,
                                     options | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY, &error, &offset, NULL);
    if (code && pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0)
        return code;
    pcre2_code_free(code);
    return NULL;
}

static void start_jit(Regex *regex)
{
    if (!means_the_same_in_pcre(regex->pattern))
        return;
    if (is_run_of_one_class(regex->pattern)) {
        learn_class(regex);
        return;
    }
    regex->match = pcre2_match_data_create(MIN(regex_group_count(regex) + 1, REGEX_MOST_GROUPS), NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        return;
    regex->bounds = pcre2_get_ovector_pointer(regex->match);
    pcre2_set_match_limit(regex->limits, JIT_MATCH_LIMIT);
    regex->for_utf8 = compile_jit(regex->pattern, PCRE2_UTF);
    regex->for_ascii = str_is_ascii(regex->pattern) ? compile_jit(regex->pattern, 0) : NULL;
    regex->matches_only_ascii = matches_only_ascii(regex->pattern);
}

Regex *regex_compile(Arena *arena, Str pattern)
{
    Regex *regex = ARENA_NEW(arena, Regex, .pattern = str_copy(arena, pattern));
    arena_defer(arena, release, regex);
    regex->re2 = re2_compile(pattern.data, pattern.size);
    if (!regex->re2)
        fail(MEMORY_LIMIT_EXCEEDED, "There is no memory left to compile a regular expression");
    if (re2_error(regex->re2))
        fail(CANNOT_COMPILE_REGEXP, "'%.*s' is not a regular expression: %s", STR_ARG(pattern), re2_error(regex->re2));
    return regex;
}

u32 regex_group_count(const Regex *regex)
{
    return re2_group_count(regex->re2);
}

/* NULL if RE2 must answer. */
INLINE pcre2_code *code_for(const Regex *regex, Str text)
{
    if (!regex->for_utf8 || text.size > LONGEST_JIT_TEXT)
        return NULL;
    if (regex->for_ascii && (regex->matches_only_ascii || str_is_ascii(text)))
        return regex->for_ascii;
    return characters_are_valid(text) ? regex->for_utf8 : NULL;
}

/* The start and end of each of `count` groups, or NULL if there is no match. They may be put in `room`. */
INLINE const size_t *search(Regex *regex, Str text, size_t start, size_t *room, u32 count)
{
    if (regex->is_run)
        return find_run(regex, text, start, room);
    if (start == 0)
        regex->for_text = code_for(regex, text);
    if (regex->for_text) {
        int result =
            pcre2_jit_match(regex->for_text, (PCRE2_SPTR)text.data, text.size, start, 0, regex->match, regex->limits);
        if (result >= PCRE2_ERROR_NOMATCH)
            return result >= 0 ? regex->bounds : NULL;
        drop_jit(regex);
    } else if (++regex->searches == SEARCHES_BEFORE_JIT) {
        start_jit(regex);
    }
    int found = re2_search(regex->re2, text.data, text.size, start, room, (int)count);
    if (found < 0)
        fail(MEMORY_LIMIT_EXCEEDED, "There is no memory left to match a regular expression");
    return found ? room : NULL;
}

INLINE Str group_of(Str text, const size_t *bounds, size_t group)
{
    bounds += 2 * group;
    return bounds[0] == PCRE2_UNSET ? str_slice(text, 0, 0) : str_range(text, bounds[0], bounds[1]);
}

bool regex_search(Regex *regex, Str text, size_t start, Str *groups, u32 count)
{
    size_t room[2 * REGEX_MOST_GROUPS];
    const size_t *bounds = search(regex, text, start, room, count);
    for (u32 i = 0; bounds && i < count; i++)
        groups[i] = group_of(text, bounds, i);
    return bounds;
}

void regex_mark(Regex *regex, const Str *texts, u32 rows, u8 *truths)
{
    size_t room[2];
    for (u32 row = 0; row < rows; row++) {
        __builtin_prefetch(texts[MIN(row + PREFETCH_ROWS, rows - 1)].data);
        truths[row] = search(regex, texts[row], 0, room, 0) != NULL;
    }
}

void regex_keep_group(Regex *regex, const Str *texts, u32 rows, u32 group, bool of_whole_text, Str *out)
{
    size_t room[2 * REGEX_MOST_GROUPS];
    for (u32 row = 0; row < rows; row++) {
        Str text = texts[row];
        __builtin_prefetch(texts[MIN(row + PREFETCH_ROWS, rows - 1)].data);
        const size_t *bounds = search(regex, text, 0, room, group + 1);
        if (!bounds)
            out[row] = str_slice(text, 0, of_whole_text ? text.size : 0);
        else
            out[row] = of_whole_text && bounds[1] - bounds[0] < text.size ? (Str){ 0 } : group_of(text, bounds, group);
    }
}

Regex *regex_cached(RegexCache *cache, Str pattern)
{
    if (!cache->regex || !str_equal(cache->pattern, pattern)) {
        cache->regex = NULL;
        arena_reset(cache->arena);
        cache->regex = regex_compile(cache->arena, pattern);
        cache->pattern = cache->regex->pattern;
    }
    return cache->regex;
}

#include "sql/formats/glob.h"

#include <stdlib.h>

#include "runtime/base/error.h"
#include "sql/formats/value/bytes.h"

#define MOST_RANGE_DIGITS 18
#define MOST_BRACES 100
#define MOST_EXPANDED_BYTES (64 * MIB)

typedef struct {
    Arena *arena;
    GlobPatterns patterns;
    u64 most;
    size_t bytes;
    u32 depth;
} Expansion;

static bool parse_range(Str inside, Str *first, Str *last)
{
    *first = str_between(inside.data, bytes_skip_digits(inside.data, str_end(inside)));
    if (!str_starts_with(str_between(str_end(*first), str_end(inside)), STR("..")))
        return false;
    *last = str_between(str_end(*first) + 2, str_end(inside));
    return first->size - 1 < MOST_RANGE_DIGITS && last->size - 1 < MOST_RANGE_DIGITS &&
           bytes_skip_digits(last->data, str_end(*last)) == str_end(*last);
}

static void expand(Expansion *expansion, Str pattern);

static void expand_with(Expansion *expansion, Str before, Str choice, const char *after)
{
    Str pattern = str_format(expansion->arena, "%.*s%.*s%s", STR_ARG(before), STR_ARG(choice), after);
    expansion->bytes += pattern.size;
    if (++expansion->depth > MOST_BRACES || expansion->bytes > MOST_EXPANDED_BYTES)
        fail(BAD_ARGUMENTS, "A pattern has more than %d pairs of braces, or they stand for too much text", MOST_BRACES);
    expand(expansion, pattern);
    expansion->depth--;
}

/* Replaces the first {a,b} or {1..3}. A range is padded with zeros if it starts with one. */
static void expand(Expansion *expansion, Str pattern)
{
    const char *open = strchr(pattern.data, '{');
    const char *close = open ? strchr(open, '}') : NULL;
    if (!close) {
        if (expansion->patterns.count >= expansion->most)
            fail(BAD_ARGUMENTS, "The braces in a pattern stand for more than %lu names", expansion->most);
        LIST_ADD(expansion->arena, &expansion->patterns, pattern);
        return;
    }
    Str before = str_between(pattern.data, open);
    Str first;
    Str last;
    if (!parse_range(str_between(open + 1, close), &first, &last)) {
        for (const char *start = open + 1, *end; start <= close; start = end + 1) {
            end = start + strcspn(start, ",}");
            expand_with(expansion, before, str_between(start, end), close + 1);
        }
        return;
    }
    u64 a = strtoull(first.data, NULL, 10);
    u64 b = strtoull(last.data, NULL, 10);
    Str lowest = a <= b ? first : last;
    int width = lowest.size > 1 && lowest.data[0] == '0' ? (int)MAX(first.size, last.size) : 0;
    for (u64 number = MIN(a, b); number <= MAX(a, b); number++)
        expand_with(expansion, before, str_format(expansion->arena, "%0*lu", width, number), close + 1);
}

GlobPatterns glob_expand(Arena *arena, Str pattern, u64 most)
{
    Expansion expansion = { arena, .most = MIN(MAX(most, 1), MOST_EXPANSIONS) };
    expand(&expansion, pattern);
    return expansion.patterns;
}

bool glob_matches_name(Str pattern, Str name)
{
    size_t at = 0;
    size_t after_star = 0;
    const char *star_name = NULL;
    for (const char *next = name.data; next < str_end(name);) {
        if (at < pattern.size && pattern.data[at] == '*') {
            after_star = ++at;
            star_name = next;
        } else if (at < pattern.size && (pattern.data[at] == '?' || pattern.data[at] == *next)) {
            for (next++; pattern.data[at] == '?' && next < str_end(name) && (*next & 0xc0) == 0x80;)
                next++;
            at++;
        } else if (star_name) {
            at = after_star;
            next = ++star_name;
        } else {
            return false;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*')
        at++;
    return at == pattern.size;
}

/* As for a name, with parts for characters: after a mismatch, the last ** takes one folder more. */
bool glob_matches_path(Str pattern, Str path)
{
    Str star_pattern = { 0 };
    Str star_path = { 0 };
    while (path.size) {
        bool descends = str_starts_with(pattern, STR("**"));
        if (descends) {
            star_pattern = pattern;
            star_path = path;
        }
        bool has_part = pattern.size;
        Str part = str_take_until(&pattern, '/');
        if (descends && pattern.size && str_is(part, "**"))
            continue;
        if (has_part && glob_matches_name(part, str_take_until(&path, '/')))
            continue;
        str_take_until(&star_path, '/');
        if (!star_path.size)
            return false;
        pattern = star_pattern;
        path = star_path;
    }
    return !pattern.size;
}

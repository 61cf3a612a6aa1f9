/* Regular expressions, which mean what they do in RE2. A Regex is private to its process and ends with its arena. */
#pragma once

#include "runtime/base/str.h"

/* That a search can report, counting the whole match. */
#define REGEX_MOST_GROUPS 128

typedef struct Regex Regex;

/* Fails with CANNOT_COMPILE_REGEXP. */
Regex *regex_compile(Arena *arena, Str pattern);
/* Not counting the whole match. */
u32 regex_group_count(const Regex *regex);

/* Finds the first match at or after `start`, and fills in `count` groups. The first search of a text starts at 0, and
 * later ones at the start of a character. */
bool regex_search(Regex *regex, Str text, size_t start, Str *groups, u32 count);

/* Whether each text has a match. */
void regex_mark(Regex *regex, const Str *texts, u32 rows, u8 *truths);

/* One group of each text's first match, or nothing if it has none. With `of_whole_text`, a text with no match is kept,
 * and one whose match does not cover it gives NULL data. */
void regex_keep_group(Regex *regex, const Str *texts, u32 rows, u32 group, bool of_whole_text, Str *out);

/* Keeps the last pattern compiled, for patterns that come from a column: RegexCache cache = { arena_child(arena) }. */
typedef struct {
    Arena *arena;
    Str pattern;
    Regex *regex;
} RegexCache;

Regex *regex_cached(RegexCache *cache, Str pattern);

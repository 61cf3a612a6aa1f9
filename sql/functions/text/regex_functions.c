/* Matching, extracting and replacing by regular expression. */
#include "sql/functions/text/needle.h"
#include "sql/functions/text/regex.h"
#include "sql/functions/text/signature.h"

enum { EVERY_MATCH = FAMILY_FLAG, BY_GROUP = FAMILY_FLAG << 1 };

typedef struct {
    RegexCache cache;
    Str replacement;
    u32 group_count; /* that the replacement needs */
    Arena *arena;
    LIST(Str) found;
} State;

static void *open_state(Context *context, Arena *arena, const Call *call)
{
    return ARENA_NEW(arena, State, { arena_child(arena) }, .arena = arena);
}

/* Whether an argument may differ from the row before. */
INLINE bool changes(const Batch *batch, u32 argument, u32 row)
{
    return row == 0 || batch->arguments[argument]->form != VECTOR_CONSTANT;
}

INLINE Regex *regex_of(const Batch *batch, u32 row)
{
    RegexCache *cache = &((State *)batch->state)->cache;
    return changes(batch, 1, row) ? regex_cached(cache, vector_str(batch->arguments[1], row)) : cache->regex;
}

static bool is_plain_text(Str pattern)
{
    static const bool is_special[0x80] = {
        ['\\'] = 1, ['.'] = 1, ['+'] = 1, ['*'] = 1, ['?'] = 1, ['('] = 1, [')'] = 1,
        ['|'] = 1,  ['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1, ['^'] = 1, ['$'] = 1,
    };
    size_t at = 0;
    while (at < pattern.size && (u8)pattern.data[at] < COUNT_OF(is_special) && !is_special[(u8)pattern.data[at]])
        at++;
    return at == pattern.size;
}

/* Compiling costs far more than a search, so a column's patterns are spared it where they can be. */
INLINE u64 matches(const Batch *batch, u32 row, Str text)
{
    if (is_plain_text(argument_str(batch, 1, row)))
        return needle_find(text, argument_str(batch, 1, row), false) != NOT_FOUND;
    return regex_search(regex_of(batch, row), text, 0, NULL, 0);
}

static const Vector *run_match(const Batch *batch)
{
    Str pattern = argument_str(batch, 1, 0);
    if (batch->arguments[1]->form != VECTOR_CONSTANT)
        return map_to_numbers(batch, sizeof(u8), matches);
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    if (is_plain_text(pattern))
        needle_mark(result->data, batch->arguments[0]->data, batch->rows, pattern, false, false);
    else
        regex_mark(regex_of(batch, 0), batch->arguments[0]->data, batch->rows, result->data);
    return result;
}

/* Whether only the text differs between rows. */
static bool has_one_pattern(const Batch *batch)
{
    return !changes(batch, 1, 1) && !changes(batch, batch->call->count - 1, 1);
}

static Vector *keep_group(const Batch *batch, u32 group, bool of_whole_text)
{
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    regex_keep_group(regex_of(batch, 0), batch->arguments[0]->data, batch->rows, group, of_whole_text, result->data);
    return result;
}

static u32 group_to_extract(const Batch *batch, u32 row)
{
    u32 count = MIN(regex_group_count(regex_of(batch, row)), REGEX_MOST_GROUPS - 1);
    i64 group = argument_i64(batch, 2, row, count > 0);
    if (group < 0 || group > count)
        fail(INDEX_OF_POSITIONAL_ARGUMENT_IS_OUT_OF_RANGE, "The group must be from 0 to %u, not %lld", count,
             (long long)group);
    return group;
}

INLINE Str extracted(const Batch *batch, u32 row, Str text)
{
    regex_keep_group(regex_of(batch, row), &text, 1, group_to_extract(batch, row), false, &text);
    return text;
}

static const Vector *run_extract(const Batch *batch)
{
    return has_one_pattern(batch) ? keep_group(batch, group_to_extract(batch, 0), false)
                                  : map_to_views(batch, extracted);
}

/* Where the search goes on after a match. */
static size_t after_match(Str text, Str match)
{
    size_t end = match.data + match.size - text.data;
    return match.size ? end : str_next_character(text, end);
}

INLINE u64 count_matches(const Batch *batch, u32 row, Str text)
{
    Regex *regex = regex_of(batch, row);
    u64 count = 0;
    Str match;
    for (size_t at = 0; at < text.size && regex_search(regex, text, at, &match, 1); at = after_match(text, match))
        count += match.size > 0;
    return count;
}
NUMBER_KERNEL(count_matches, u64)

/* As in ClickHouse, an empty match ends the search. */
static void extract_all(const Batch *batch, u32 row, Builder *elements)
{
    Regex *regex = regex_of(batch, row);
    Str text = argument_str(batch, 0, row);
    u32 group = regex_group_count(regex) > 0;
    Str groups[2];
    for (size_t at = 0; regex_search(regex, text, at, groups, group + 1) && groups[0].size;
         at = after_match(text, groups[0]))
        builder_add_view(elements, groups[group]);
}
ARRAY_KERNEL(extract_all)

static u32 count_groups(const Batch *batch, const Regex *regex)
{
    u32 count = regex_group_count(regex);
    if (count == 0 || count >= REGEX_MOST_GROUPS)
        fail(BAD_ARGUMENTS, "The pattern of %s must have from 1 to %d groups, not %u", batch->call->function->name,
             REGEX_MOST_GROUPS - 1, count);
    return count;
}

static void extract_groups(const Batch *batch, u32 row, Builder *elements)
{
    Regex *regex = regex_of(batch, row);
    u32 count = count_groups(batch, regex);
    Str groups[REGEX_MOST_GROUPS];
    if (!regex_search(regex, argument_str(batch, 0, row), 0, groups, count + 1))
        return;
    for (u32 i = 1; i <= count; i++)
        builder_add_view(elements, groups[i]);
}
ARRAY_KERNEL(extract_groups)

static void extract_all_groups(const Batch *batch, u32 row, Builder *arrays)
{
    Regex *regex = regex_of(batch, row);
    Str text = argument_str(batch, 0, row);
    u32 count = count_groups(batch, regex);
    Str groups[REGEX_MOST_GROUPS];
    State *state = batch->state;
    state->found.count = 0;
    for (size_t at = 0; at < text.size && regex_search(regex, text, at, groups, count + 1);
         at = after_match(text, groups[0])) {
        for (u32 i = 1; i <= count; i++)
            LIST_ADD(state->arena, &state->found, groups[i]);
    }
    u32 match_count = state->found.count / count;
    bool by_group = call_has(batch->call, BY_GROUP);
    for (u32 outer = 0; outer < (by_group ? count : match_count); outer++) {
        for (u32 inner = 0; inner < (by_group ? match_count : count); inner++)
            builder_add_view(arrays->children,
                             state->found.items[by_group ? inner * count + outer : outer * count + inner]);
        builder_end_array(arrays);
    }
}
ARRAY_KERNEL(extract_all_groups)

/* How many groups, counting the whole match, a replacement needs. Fails if the pattern has fewer. */
static u32 groups_needed(const Regex *regex, Str replacement)
{
    u32 last = 0;
    for (size_t i = 0; i + 1 < replacement.size; i++) {
        if (replacement.data[i] == '\\' && ascii_is_digit(replacement.data[++i]))
            last = MAX(last, (u32)(replacement.data[i] - '0'));
    }
    if (last && last > regex_group_count(regex))
        fail(BAD_ARGUMENTS, "The replacement uses \\%u, but the pattern has %u groups", last, regex_group_count(regex));
    return last + 1;
}

/* bind_regex() clears `data` when one match is all there can be. */
static bool replaces_every_match(const Call *call)
{
    return call->data && call_has(call, EVERY_MATCH);
}

static void add_replacement(Buffer *out, Str replacement, const Str *groups)
{
    for (size_t i = 0; i < replacement.size; i++) {
        bool escape = replacement.data[i] == '\\' && i + 1 < replacement.size;
        if (escape && ascii_is_digit(replacement.data[i + 1]))
            buffer_add_str(out, groups[replacement.data[++i] - '0']);
        else
            buffer_add_byte(out, replacement.data[i += escape]);
    }
}

static Str write_replaced(const Batch *batch, u32 row, Buffer *out)
{
    Regex *regex = regex_of(batch, row);
    Str text = vector_str(batch->arguments[0], row);
    State *state = batch->state;
    if (changes(batch, 1, row) || changes(batch, 2, row)) {
        state->replacement = vector_str(batch->arguments[2], row);
        state->group_count = groups_needed(regex, state->replacement);
    }
    Str replacement = state->replacement;
    bool all = replaces_every_match(batch->call);
    u32 count = state->group_count;
    Str groups[REGEX_MOST_GROUPS];
    if (state->cache.pattern.size == 0 || !regex_search(regex, text, 0, groups, count))
        return text;
    size_t copied = 0;
    size_t next;
    do {
        size_t start = groups[0].data - text.data;
        buffer_add(out, text.data + copied, start - copied);
        add_replacement(out, replacement, groups);
        copied = start + groups[0].size;
        next = after_match(text, groups[0]);
    } while (all && next <= text.size && regex_search(regex, text, next, groups, count));
    buffer_add(out, text.data + copied, text.size - copied);
    return WRITTEN;
}

/* Keeping one group of a match of the whole text is common, and needs no copy. */
static const Vector *run_replace(const Batch *batch)
{
    Str replacement = argument_str(batch, 2, 0);
    bool keeps_group = replacement.size == 2 && replacement.data[0] == '\\' && ascii_is_digit(replacement.data[1]);
    if (!keeps_group || !has_one_pattern(batch) || replaces_every_match(batch->call) ||
        argument_str(batch, 1, 0).size == 0)
        return build_strings(batch, write_replaced);
    State *state = batch->state;
    state->replacement = replacement;
    state->group_count = groups_needed(regex_of(batch, 0), replacement);
    Vector *result = keep_group(batch, state->group_count - 1, true);
    Str *texts = result->data;
    Buffer scratch = { batch->arena };
    buffer_reserve(&scratch, 0);
    for (u32 row = 0; row < batch->rows; row++) {
        if (UNLIKELY(!texts[row].data)) {
            scratch.size = 0;
            write_replaced(batch, row, &scratch);
            texts[row] = str_copy(batch->arena, (Str){ scratch.data, scratch.size });
        }
    }
    return result;
}

/* A pattern that starts with ^ and has no alternative matches once at most. */
static bool matches_once(Str pattern)
{
    return str_starts_with(pattern, STR("^")) && !memchr(pattern.data, '|', pattern.size) &&
           (pattern.size == 1 || !strchr("*?{", pattern.data[1]));
}

static void bind_regex(Context *context, Call *call)
{
    bind_text(context, call);
    if (call->kernel == run_count_matches && call_constant(call, 1) &&
        is_plain_text(vector_str(call_constant(call, 1), 0))) {
        const char *search = call_has(call, ANY_CASE) ? "countSubstringsCaseInsensitive" : "countSubstrings";
        call->replacement = expr_call(context, str_of(search), call->arguments, call->count);
        return;
    }
    if (call_has(call, ANY_CASE))
        call_set_argument(context, call, 1,
                          EXPR_CALL_OF(context, "concat", expr_string(context, STR("(?i)")), call->arguments[1]));
    call->open = open_state;
    const Vector *pattern = call_constant(call, 1);
    const Vector *replacement = call->kernel == run_replace ? call_constant(call, 2) : NULL;
    call->can_fail |= !pattern || (call->count > 2 && !replacement);
    if (!pattern || vector_is_null(pattern, 0))
        return;
    Arena *scratch = arena_child(context->arena);
    const Regex *regex = regex_compile(scratch, vector_str(pattern, 0));
    if (replacement)
        groups_needed(regex, vector_str(replacement, 0));
    arena_destroy(scratch);
    if (matches_once(vector_str(pattern, 0)))
        call->data = NULL;
}

static void bind_all_groups(Context *context, Call *call)
{
    bind_regex(context, call);
    call->result = type_array(context->shared, call->result);
}

/* One place in the array of patterns. */
typedef struct {
    RegexCache cache;
    Str text;
    Regex *regex; /* NULL for plain text */
} Pattern;

typedef struct {
    Arena *arena;
    LIST(Pattern) places;
    u32 size;  /* of the row's array */
    u32 ready; /* how many of its patterns have been prepared */
} Patterns;

static void *open_patterns(Context *context, Arena *arena, const Call *call)
{
    return ARENA_NEW(arena, Patterns, arena);
}

static void prepare_next(const Batch *batch, u32 row)
{
    Patterns *patterns = batch->state;
    if (patterns->places.count == patterns->ready)
        LIST_ADD(patterns->arena, &patterns->places, (Pattern){ { arena_child(patterns->arena) } });
    u32 element = vector_span(batch->arguments[1], row).start + patterns->ready;
    Pattern *pattern = &patterns->places.items[patterns->ready++];
    pattern->text = vector_str(array_elements(batch->arguments[1]), element);
    pattern->regex = is_plain_text(pattern->text) ? NULL : regex_cached(&pattern->cache, pattern->text);
}

/* The number, from 1, of the first pattern after the first `skipped` that matches, or 0. */
INLINE u32 next_matching(const Batch *batch, u32 row, u32 skipped)
{
    Patterns *patterns = batch->state;
    if (!skipped && changes(batch, 1, row)) {
        patterns->size = vector_span(batch->arguments[1], row).size;
        patterns->ready = 0;
    }
    Str text = argument_str(batch, 0, row);
    for (u32 i = skipped; i < patterns->size; i++) {
        if (i == patterns->ready)
            prepare_next(batch, row);
        const Pattern *pattern = &patterns->places.items[i];
        if (pattern->regex ? regex_search(pattern->regex, text, 0, NULL, 0)
                           : needle_find(text, pattern->text, false) != NOT_FOUND)
            return i + 1;
    }
    return 0;
}

// clang-format off
INLINE u64 match_any(const Batch *batch, u32 row, Str text) { return next_matching(batch, row, 0) > 0; }
INLINE u64 match_index(const Batch *batch, u32 row, Str text) { return next_matching(batch, row, 0); }
NUMBER_KERNEL(match_any, u8)
NUMBER_KERNEL(match_index, u64)
// clang-format on

INLINE void match_indices(const Batch *batch, u32 row, Builder *elements)
{
    for (u32 index = 0; (index = next_matching(batch, row, index));)
        *(u64 *)builder_add(elements) = index;
}
ARRAY_KERNEL(match_indices)

static void bind_patterns(Context *context, Call *call)
{
    bind_text(context, call);
    call->open = open_patterns;
    call->can_fail = true;
}

static Str quote(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == 0 || byte_is_one_of(text.data[i], "\\|()^$.[]?*+{:-"))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, text.data[i]);
    }
    return WRITTEN;
}
STRING_KERNEL(quote)

// clang-format off
const Function regex_functions[] = {
    { "match", 2, 2, bind_regex, run_match, SIGNATURE("es", TYPE_UINT8), "regexp_matches",
      .doc = "Whether a regular expression, in RE2's syntax, matches anywhere in a string.",
      .example = { "match('row 17', '[0-9]+$')", "1" } },
    { "multiMatchAny", 2, 2, bind_patterns, run_match_any, SIGNATURE("sa", TYPE_UINT8),
      .doc = "Whether any of the patterns matches.", .example = { "multiMatchAny('ab', ['x', 'b$'])", "1" } },
    { "multiMatchAnyIndex", 2, 2, bind_patterns, run_match_index, SIGNATURE("sa", TYPE_UINT64),
      .doc = "The number of a pattern that matches, or 0.", .example = { "multiMatchAnyIndex('ab', ['x', 'b'])", "2" } },
    { "multiMatchAllIndices", 2, 2, bind_patterns, run_match_indices, SIGNATURE("sa", TYPE_UINT64, IN_ARRAY),
      .doc = "The numbers of the patterns that match.", .example = { "multiMatchAllIndices('a', ['a', 'x'])", "[1]" } },
    { "countMatches", 2, 2, bind_regex, run_count_matches, SIGNATURE("xs", TYPE_UINT64),
      .doc = "How many matches there are that are not empty.", .example = { "countMatches('a1b22', '[0-9]+')", "2" } },
    { "countMatchesCaseInsensitive", 2, 2, bind_regex, run_count_matches, SIGNATURE("xs", TYPE_UINT64, ANY_CASE),
      .doc = "As countMatches, in any letter case.", .example = { "countMatchesCaseInsensitive('aA', 'a')", "2" } },
    { "extract", 2, 2, bind_regex, run_extract, SIGNATURE("s", TYPE_STRING),
      .doc = "The first group of the first match, or the whole match if there is no group.",
      .example = { "extract('id=17;', 'id=([0-9]+)')", "17" } },
    { "regexpExtract", 2, 3, bind_regex, run_extract, SIGNATURE("sci", TYPE_STRING),
      "regexp_extract regexp_substr",
      .doc = "As extract, with the number of the group.", .example = { "regexpExtract('a=1', '(.)=(.)', 2)", "1" } },
    { "extractAll", 2, 2, bind_regex, run_extract_all, SIGNATURE("sc", TYPE_STRING, IN_ARRAY),
      .doc = "As extract, for every match.", .example = { "extractAll('a1b22', '[0-9]+')", "['1','22']" } },
    { "extractGroups", 2, 2, bind_regex, run_extract_groups, SIGNATURE("xc", TYPE_STRING, IN_ARRAY | CAN_FAIL),
      .doc = "The groups of the first match.", .example = { "extractGroups('a=1', '(.)=(.)')", "['a','1']" } },
    { "extractAllGroupsVertical", 2, 2, bind_all_groups, run_extract_all_groups,
      SIGNATURE("xc", TYPE_STRING, IN_ARRAY | CAN_FAIL), "extractAllGroups", .doc = "The groups of each match.",
      .example = { "extractAllGroupsVertical('a1b2', '(.)(.)')", "[['a','1'],['b','2']]" } },
    { "extractAllGroupsHorizontal", 2, 2, bind_all_groups, run_extract_all_groups,
      SIGNATURE("xc", TYPE_STRING, IN_ARRAY | CAN_FAIL | BY_GROUP), .doc = "The matches of each group.",
      .example = { "extractAllGroupsHorizontal('a1b2', '(.)(.)')", "[['a','b'],['1','2']]" } },
    { "regexpQuoteMeta", 1, 1, bind_text, run_quote, SIGNATURE("s", TYPE_STRING),
      .doc = "A pattern that matches just this text.", .example = { "regexpQuoteMeta('a.b')", "a\\\\.b" } },
    { "replaceRegexpOne", 3, 3, bind_regex, run_replace, SIGNATURE("xs", TYPE_STRING),
      .doc = "Replaces the first match. In the replacement, \\0 is the match and \\1 to \\9 are its groups.",
      .example = { "replaceRegexpOne('a-b-c', '(.)-(.)', '\\\\2\\\\1')", "ba-c" } },
    { "replaceRegexpAll", 3, 3, bind_regex, run_replace, SIGNATURE("xs", TYPE_STRING, EVERY_MATCH), "regexp_replace",
      .doc = "Replaces every match. In the replacement, \\0 is the match and \\1 to \\9 are its groups.",
      .example = { "replaceRegexpAll('a1b22', '[0-9]+', '#')", "a#b#" } },
    { 0 },
};
// clang-format on

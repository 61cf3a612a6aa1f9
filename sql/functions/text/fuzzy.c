/* Regular expressions that match within an edit distance, through Hyperscan or its fork Vectorscan. */
#include "sql/functions/text/signature.h"

enum { GIVES_INDEX = FAMILY_FLAG };

#if __has_include(<hs/hs.h>)

#include <hs/hs.h>

#include "runtime/base/library.h"

#define HYPERSCAN_FUNCTIONS(X) \
    X(hs_compile_ext_multi)    \
    X(hs_free_compile_error) X(hs_free_database) X(hs_alloc_scratch) X(hs_free_scratch) X(hs_scan)

static struct {
    HYPERSCAN_FUNCTIONS(LIBRARY_POINTER)
} hyperscan;

typedef struct {
    u32 count;
    hs_database_t *database; /* NULL if there are no patterns */
    hs_scratch_t *scratch;
    bool *matches;
} Matcher;

static void close_matcher(void *data)
{
    Matcher *matcher = data;
    hyperscan.hs_free_scratch(matcher->scratch);
    hyperscan.hs_free_database(matcher->database);
}

static void compile(Arena *arena, const Call *call, Matcher *matcher)
{
    const Vector *list = call_constant(call, 2);
    const hs_expr_ext_t within = { HS_EXT_FLAG_EDIT_DISTANCE,
                                   .edit_distance = vector_integer(call_constant(call, 1), 0) };
    const char **patterns = ARENA_ARRAY(arena, const char *, matcher->count);
    const hs_expr_ext_t **limits = ARENA_ARRAY(arena, const hs_expr_ext_t *, matcher->count);
    unsigned *flags = ARENA_ARRAY(arena, unsigned, matcher->count);
    unsigned *numbers = ARENA_ARRAY(arena, unsigned, matcher->count);
    for (u32 i = 0; i < matcher->count; i++) {
        Str pattern = vector_str(array_elements(list), vector_span(list, 0).start + i);
        patterns[i] = str_copy(arena, pattern).data;
        if (strlen(patterns[i]) < pattern.size)
            fail(BAD_ARGUMENTS, "Pattern %u of %s has a zero byte. Write it as \\x00", i + 1, call->function->name);
        limits[i] = &within;
        flags[i] = HS_FLAG_DOTALL | HS_FLAG_SINGLEMATCH | HS_FLAG_ALLOWEMPTY;
        numbers[i] = i;
    }
    hs_compile_error_t *error;
    if (hyperscan.hs_compile_ext_multi(patterns, flags, numbers, limits, matcher->count, HS_MODE_BLOCK, NULL,
                                       &matcher->database, &error) == HS_SUCCESS)
        return;
    Str why = str_copy(arena, str_of(error->message));
    int which = error->expression;
    hyperscan.hs_free_compile_error(error);
    fail(BAD_ARGUMENTS, "%s cannot use the pattern '%s': %s", call->function->name, patterns[MAX(which, 0)], why.data);
}

static void *open_matcher(Context *context, Arena *arena, const Call *call)
{
    static const char *const names[] = { HYPERSCAN_FUNCTIONS(LIBRARY_NAME) NULL };
    library_load(call->function->name, (const char *[]){ "libhs.so.5", NULL }, names, &hyperscan);
    Matcher *matcher = ARENA_NEW(arena, Matcher, vector_span(call_constant(call, 2), 0).size);
    matcher->matches = ARENA_ARRAY(arena, bool, matcher->count);
    if (!matcher->count)
        return matcher;
    arena_defer(arena, close_matcher, matcher);
    compile(arena, call, matcher);
    if (hyperscan.hs_alloc_scratch(matcher->database, &matcher->scratch) != HS_SUCCESS)
        fail(EXTERNAL_LIBRARY_ERROR, "Hyperscan has no memory to match in");
    return matcher;
}

static int note_match(unsigned number, unsigned long long from, unsigned long long to, unsigned flags, void *matches)
{
    ((bool *)matches)[number] = true;
    return 0;
}

static const Vector *run_fuzzy(const Batch *batch)
{
    Matcher *matcher = batch->state;
    bool lists_all = call_has(batch->call, IN_ARRAY);
    Builder out = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Str text = argument_str(batch, 0, row);
        memset(matcher->matches, 0, matcher->count);
        if (text.size > UINT32_MAX ||
            (matcher->count && hyperscan.hs_scan(matcher->database, text.size ? text.data : "", text.size, 0,
                                                 matcher->scratch, note_match, matcher->matches) != HS_SUCCESS))
            fail(EXTERNAL_LIBRARY_ERROR, "Hyperscan cannot search a string of %zu bytes", text.size);
        const bool *first = memchr(matcher->matches, true, matcher->count);
        for (u32 i = 0; lists_all && i < matcher->count; i++) {
            if (matcher->matches[i])
                builder_add_integer(out.children, i + 1);
        }
        if (lists_all)
            builder_end_array(&out);
        else
            builder_add_integer(&out,
                                first && call_has(batch->call, GIVES_INDEX) ? first - matcher->matches + 1 : !!first);
    }
    return builder_finish(&out);
}

static void bind_fuzzy(Context *context, Call *call)
{
    bind_text(context, call);
    const Type *list = call->types[2];
    bool is_list = list->id == TYPE_ARRAY && !list->children[0]->nullable &&
                   (type_is_string(list->children[0]) || list->children[0]->id == TYPE_NOTHING);
    call_expect(context, call, 2, is_list, "an array of strings");
    call_require_constant(context, call, 2);
    if (call_constant_integer(context, call, 1) > UINT8_MAX)
        fail(BAD_ARGUMENTS, "The edit distance of %s is too large", call->function->name);
    call->kernel = run_fuzzy;
    call->open = open_matcher;
    call->can_fail = true;
}

#else

static void bind_fuzzy(Context *context, Call *call)
{
    fail(NOT_IMPLEMENTED, "%s needs Hyperscan, and this Stoa was built without it", call->function->name);
}

#endif

// clang-format off
const Function fuzzy_functions[] = {
    { "multiFuzzyMatchAny", 3, 3, bind_fuzzy, NULL, SIGNATURE("su*", TYPE_UINT8),
      .doc = "Whether any of some constant regular expressions matches, with up to so many bytes edited.",
      .example = { "multiFuzzyMatchAny('colour', 1, ['color'])", "1" } },
    { "multiFuzzyMatchAnyIndex", 3, 3, bind_fuzzy, NULL, SIGNATURE("su*", TYPE_UINT64, GIVES_INDEX),
      .doc = "As multiFuzzyMatchAny, but the number of the first that matches, or 0.",
      .example = { "multiFuzzyMatchAnyIndex('colour', 1, ['shade', 'color'])", "2" } },
    { "multiFuzzyMatchAllIndices", 3, 3, bind_fuzzy, NULL, SIGNATURE("su*", TYPE_UINT64, IN_ARRAY),
      .doc = "As multiFuzzyMatchAny, but the numbers of all that match.",
      .example = { "multiFuzzyMatchAllIndices('colour', 1, ['color', 'shade', 'c.ll'])", "[1,3]" } },
    { 0 },
};
// clang-format on

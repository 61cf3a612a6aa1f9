/* Reading a map out of text such as `a:1, b:"two words"`. */
#include "sql/functions/collections/arrays.h"
#include "sql/functions/families.h"

/* What a byte does in the text. */
typedef enum { ROLE_PLAIN, ROLE_JOINS, ROLE_SEPARATES, ROLE_QUOTES } Role;

#define MOST_SEPARATORS 8

typedef LIST(Str) Strs;

static size_t find_role(const u8 *roles, Str text, size_t at, u32 wanted)
{
    while (at < text.size && !(wanted >> roles[(u8)text.data[at]] & 1))
        at++;
    return at;
}

/* Reads a word up to a byte with a role in `stops`. A quote starts the word afresh. False if it is never closed. */
static bool read_word(const u8 *roles, Str text, size_t *at, u32 stops, Str *word)
{
    size_t start = *at;
    *at = find_role(roles, text, start, stops | 1 << ROLE_QUOTES);
    bool quoted = *at < text.size && roles[(u8)text.data[*at]] == ROLE_QUOTES;
    if (quoted) {
        start = *at + 1;
        *at = find_role(roles, text, start, 1 << ROLE_QUOTES);
        if (*at == text.size)
            return false;
    }
    *word = str_slice(text, start, *at - start);
    *at += quoted;
    return true;
}

static void read_pairs(Arena *arena, const u8 *roles, Str text, Strs *keys, Strs *values)
{
    size_t at = 0;
    Str key;
    Str value;
    while (at < text.size && read_word(roles, text, &at, 1 << ROLE_JOINS | 1 << ROLE_SEPARATES, &key)) {
        Role next = at < text.size ? roles[(u8)text.data[at]] : ROLE_SEPARATES;
        at += next == ROLE_JOINS || next == ROLE_SEPARATES;
        if (next != ROLE_JOINS || key.size == 0 || !read_word(roles, text, &at, 1 << ROLE_SEPARATES, &value))
            continue;
        LIST_ADD(arena, keys, key);
        LIST_ADD(arena, values, value);
    }
}

static const Vector *run_extract(const Batch *batch)
{
    Arena *arena = batch->arena;
    const Str *texts = batch->arguments[0]->data;
    Span *spans = ARENA_ARRAY(arena, Span, batch->rows);
    Strs keys = { 0 };
    Strs values = { 0 };
    for (u32 row = 0; row < batch->rows; row++) {
        u32 start = keys.count;
        read_pairs(arena, batch->call->data, texts[row], &keys, &values);
        spans[row] = (Span){ start, checked_element_count(keys.count) - start };
    }
    if (keys.count == 0)
        return vector_defaults(arena, batch->call->result, batch->rows);
    const Vector *fields[] = { vector_over(arena, type_of(TYPE_STRING), keys.items, NULL, keys.count),
                               vector_over(arena, type_of(TYPE_STRING), values.items, NULL, keys.count) };
    return batch_arrays(batch, spans, tuples_over(arena, batch->call->result->children[0], fields, keys.count));
}

static void bind_extract(Context *context, Call *call)
{
    static const char *const defaults[] = { [ROLE_JOINS] = ":", [ROLE_SEPARATES] = " ,;", [ROLE_QUOTES] = "\"" };
    call_take_strings(context, call);
    if (call->count > ROLE_QUOTES + 1)
        fail(NOT_IMPLEMENTED, "extractKeyValuePairs does not take a way to treat unexpected quotes");
    u8 *roles = arena_zeroed(context->shared, UINT8_MAX + 1, 1);
    for (Role role = ROLE_JOINS; role <= ROLE_QUOTES; role++) {
        Str bytes = role < call->count ? call_constant_str(context, call, role) : STR("");
        bytes = bytes.size ? bytes : str_of(defaults[role]);
        if (bytes.size > (role == ROLE_SEPARATES ? MOST_SEPARATORS : 1))
            fail(BAD_ARGUMENTS, "Argument %u of extractKeyValuePairs has too many characters", role + 1);
        for (size_t i = 0; i < bytes.size; i++) {
            u8 *own = &roles[(u8)bytes.data[i]];
            if (*own != ROLE_PLAIN && *own != role)
                fail(BAD_ARGUMENTS, "extractKeyValuePairs cannot use `%c` in two ways", bytes.data[i]);
            *own = role;
        }
    }
    call->data = roles;
    call->count = 1;
    call->result = type_map(context->shared, type_of(TYPE_STRING), type_of(TYPE_STRING));
    call->costly = true;
}

// clang-format off
const Function key_value_functions[] = {
    { "extractKeyValuePairs", 1, 5, bind_extract, run_extract, .aliases = "str_to_map mapFromString",
      .doc = "A map of the pairs in text. Optional: the character within pairs, those between pairs, and the quote.",
      .example = { "extractKeyValuePairs('a:1, b:\"x y\"')", "{'a':'1','b':'x y'}" } },
    { 0 },
};
// clang-format on

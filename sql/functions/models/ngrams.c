#include "sql/functions/models/ngrams.h"

#include <stdlib.h>

#include "runtime/base/error.h"
#include "sql/functions/text/characters.h"

#define LARGEST_NGRAM 1024
#define LAST_CODE_POINT 0x10ffff

static Str padding_of(Arena *arena, NgramUnits units, Str written)
{
    written = str_copy(arena, written);
    for (size_t i = 0; i < written.size; i++)
        if (ascii_is_space(written.data[i]))
            fail(BAD_ARGUMENTS, "The start or end token '%s' cannot hold a space", written.data);
    if (units == UNITS_OF_TOKENS || !written.size)
        return written;
    char *end;
    u64 code = strtoul(written.data, &end, str_starts_with(written, STR("0x")) ? 16 : 10);
    u32 largest = units == UNITS_OF_BYTES ? UINT8_MAX : LAST_CODE_POINT;
    if (!ascii_is_digit(written.data[0]) || end != written.data + written.size || code > largest ||
        (code >= 0xd800 && code <= 0xdfff))
        fail(BAD_ARGUMENTS, "The start or end token '%s' must be the number of a %s", written.data,
             units == UNITS_OF_BYTES ? "byte" : "character");
    Buffer unit = { arena };
    if (units == UNITS_OF_BYTES)
        buffer_add_byte(&unit, (char)code);
    else
        character_add(&unit, code);
    return buffer_finish(&unit);
}

NgramShape ngram_shape(Arena *arena, i64 size, Str mode, Str start, Str end)
{
    static const char *const modes[] = { "byte", "codepoint", "token" };
    if (size < 1 || size > LARGEST_NGRAM)
        fail(BAD_ARGUMENTS, "The size of an n-gram must be from 1 to %d", LARGEST_NGRAM);
    for (NgramUnits units = 0; units < COUNT_OF(modes); units++)
        if (str_is(mode, modes[units]))
            return (NgramShape){ size, units, padding_of(arena, units, start), padding_of(arena, units, end) };
    fail(BAD_ARGUMENTS, "The mode of n-grams is 'byte', 'codepoint' or 'token', not '%.*s'", STR_ARG(mode));
}

/* Empty at the end of the text. */
static Str take_unit(NgramUnits units, Str text, size_t *at)
{
    while (units == UNITS_OF_TOKENS && *at < text.size && ascii_is_space(text.data[*at]))
        ++*at;
    size_t start = *at;
    if (units != UNITS_OF_TOKENS && *at < text.size)
        unit_take(text, at, units == UNITS_OF_CODE_POINTS);
    while (units == UNITS_OF_TOKENS && *at < text.size && !ascii_is_space(text.data[*at]))
        ++*at;
    return str_range(text, start, *at);
}

/* Units end to end, of which each n-gram is a slice. */
typedef struct {
    char *text;
    size_t *starts; /* of each unit, and then the text's size */
    size_t count;
    size_t gap;
} Joined;

INLINE void add_unit(Joined *joined, Str unit, u32 times)
{
    for (u32 i = 0; unit.size && i < times; i++) {
        size_t start = joined->starts[joined->count];
        memcpy(joined->text + start, unit.data, unit.size);
        joined->text[start + unit.size] = ' ';
        joined->starts[++joined->count] = start + unit.size + joined->gap;
    }
}

Ngrams ngrams_of(Arena *arena, Arena *scratch, const NgramShape *shape, Str text)
{
    size_t padding = shape->size - 1;
    size_t most_bytes = text.size + 1 + padding * (shape->start.size + shape->end.size + 2);
    Joined joined = { arena_alloc(arena, most_bytes), ARENA_ARRAY(scratch, size_t, text.size + 2 * padding + 1),
                      .gap = shape->units == UNITS_OF_TOKENS };
    joined.starts[0] = 0;
    add_unit(&joined, shape->start, padding);
    for (size_t at = 0; at < text.size;)
        add_unit(&joined, take_unit(shape->units, text, &at), 1);
    add_unit(&joined, shape->end, padding);
    u32 count = joined.count - MIN(joined.count, padding);
    Str *ngrams = ARENA_ARRAY(scratch, Str, count);
    for (u32 i = 0; i < count; i++)
        ngrams[i] =
            (Str){ joined.text + joined.starts[i], joined.starts[i + shape->size] - joined.gap - joined.starts[i] };
    return (Ngrams){ ngrams, count };
}

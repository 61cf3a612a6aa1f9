/* Finds one string in others. Needles and haystacks are strings of vectors, which may be read past their end. */
#pragma once

#include "runtime/column/selection.h"
#include "sql/formats/value/bytes.h"
#include "sql/functions/text/characters.h"

#define NOT_FOUND SIZE_MAX
#define SHORT_HAYSTACK sizeof(Bytes16)

/* Here `any_case` covers ASCII letters only. */
INLINE bool needle_is_at(const char *place, Str needle, bool any_case)
{
    if (!any_case)
        return strings_equal((Str){ place, needle.size }, needle);
    size_t at = 0;
    while (at < needle.size && ascii_lower(place[at]) == ascii_lower(needle.data[at]))
        at++;
    return at == needle.size;
}

/* A bit for each of the 16 bytes that is this one. A letter's two cases differ in one bit, which is set on both sides.
 */
INLINE u32 needle_byte_places(Bytes16 bytes, char byte, bool any_case)
{
    if (!any_case || !ascii_is_letter(byte))
        return bytes_equal(bytes, byte);
    return bytes_equal(bytes | ('a' ^ 'A'), (char)(byte | ('a' ^ 'A')));
}

/* A bit for each place in a short haystack where the needle starts. */
INLINE u32 needle_places(Str haystack, Str needle, bool any_case)
{
    if (needle.size == 0 || needle.size > haystack.size)
        return needle.size == 0;
    Bytes16 bytes = bytes_load(haystack.data);
    u32 places = (2U << (haystack.size - needle.size)) - 1;
    for (size_t i = 0; i < needle.size && places; i++)
        places &= needle_byte_places(bytes, needle.data[i], any_case) >> i;
    return places;
}

size_t needle_find_long(Str haystack, Str needle, bool any_case);

/* Where `needle` first starts, or NOT_FOUND. */
INLINE size_t needle_find(Str haystack, Str needle, bool any_case)
{
    if (haystack.size > SHORT_HAYSTACK)
        return needle_find_long(haystack, needle, any_case);
    u32 places = needle_places(haystack, needle, any_case);
    return places ? (size_t)__builtin_ctz(places) : NOT_FOUND;
}

/* For each haystack, whether it contains the needle, or with `negated` whether it does not. */
void needle_mark(u8 *truths, const Str *haystacks, u32 rows, Str needle, bool any_case, bool negated);

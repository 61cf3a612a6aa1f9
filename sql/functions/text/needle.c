#include "sql/functions/text/needle.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

/* A longer needle goes to memmem(), whose time is linear whatever the bytes. */
#define LONGEST_FILTERED 64
/* Files put a size between one string and the next. */
#define LONGEST_GAP sizeof(u32)

/* Compares only where the sums of the bytes agree, which keeps a long needle from being tried at every place. */
static size_t find_in_any_case(Str haystack, Str needle)
{
    u32 difference = 0;
    for (size_t i = 0; i < needle.size; i++)
        difference += ascii_lower(haystack.data[i]) - ascii_lower(needle.data[i]);
    for (size_t at = 0; at + needle.size <= haystack.size; at++) {
        if (difference == 0 && needle_is_at(haystack.data + at, needle, true))
            return at;
        difference += ascii_lower(haystack.data[at + needle.size]) - ascii_lower(haystack.data[at]);
    }
    return NOT_FOUND;
}

static size_t find_portably(Str haystack, Str needle, bool any_case)
{
    if (needle.size == 0 || needle.size > haystack.size)
        return needle.size ? NOT_FOUND : 0;
    if (any_case)
        return find_in_any_case(haystack, needle);
    const char *found = memmem(haystack.data, haystack.size, needle.data, needle.size);
    return found ? (size_t)(found - haystack.data) : NOT_FOUND;
}

#if HAVE_AVX2

static bool suits_filter(Str needle)
{
    return needle.size > 0 && needle.size <= LONGEST_FILTERED && cpu_has_avx2();
}

/* Which of 32 places hold the byte. A letter's two cases differ in one bit, which is set on both sides. */
AVX2 INLINE __m256i places_of(const char *window, char byte, bool any_case)
{
    char case_bit = any_case && ascii_is_letter(byte) ? 'a' ^ 'A' : 0;
    __m256i bytes = _mm256_or_si256(_mm256_loadu_si256((const void *)window), _mm256_set1_epi8(case_bit));
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8((char)(byte | case_bit)));
}

/* Tests 32 places at once for two of the needle's bytes, and compares the whole needle only where both match. The
 * first byte of a UTF-8 character is shared by a whole alphabet, so the second stands in for it. */
AVX2 INLINE size_t find_filtered(Str haystack, Str needle, bool any_case)
{
    size_t early = needle.size > 2 && (u8)needle.data[0] >= 0xc0;
    size_t last = needle.size - 1;
    char early_byte = needle.data[early];
    char last_byte = needle.data[last];
    for (size_t at = 0; at + last < haystack.size; at += sizeof(__m256i)) {
        const char *window = haystack.data + at;
        __m256i early_hits = places_of(window + early, early_byte, any_case);
        __m256i last_hits = places_of(window + last, last_byte, any_case);
        for (u32 hits = _mm256_movemask_epi8(_mm256_and_si256(early_hits, last_hits)); UNLIKELY(hits);
             hits &= hits - 1) {
            size_t start = at + __builtin_ctz(hits);
            if (start + last < haystack.size && (last == 0 || needle_is_at(haystack.data + start, needle, any_case)))
                return start;
        }
    }
    return NOT_FOUND;
}

AVX2 static size_t find_one(Str haystack, Str needle, bool any_case)
{
    return any_case ? find_filtered(haystack, needle, true) : find_filtered(haystack, needle, false);
}

/* The haystacks lie nearly end to end, so one search runs through them all, and only a hit needs to know its row. */
AVX2 static void mark_adjacent(u8 *restrict truths, const Str *haystacks, u32 rows, Str needle, bool any_case,
                               bool negated)
{
    const char *end = haystacks[rows - 1].data + haystacks[rows - 1].size;
    const char *from = haystacks[0].data;
    u32 row = 0;
    for (size_t found; (found = find_filtered((Str){ from, end - from }, needle, any_case)) != NOT_FOUND;) {
        const char *hit = from + found;
        while (haystacks[row].data + haystacks[row].size <= hit)
            row++;
        if (UNLIKELY(hit < haystacks[row].data)) {
            from = haystacks[row].data;
            continue;
        }
        from = haystacks[row].data + haystacks[row].size;
        truths[row] = (hit + needle.size <= from) != negated;
    }
}

AVX2 static void mark_filtered(u8 *restrict truths, const Str *haystacks, u32 rows, Str needle, bool any_case,
                               bool negated)
{
    memset(truths, negated, rows);
    for (u32 first = 0, end = 1; first < rows; first = end++) {
        while (end < rows &&
               (uintptr_t)haystacks[end].data - (uintptr_t)haystacks[end - 1].data - haystacks[end - 1].size <=
                   LONGEST_GAP)
            end++;
        if (end == first + 1 && haystacks[first].size <= SHORT_HAYSTACK)
            truths[first] = (needle_places(haystacks[first], needle, any_case) != 0) != negated;
        else
            mark_adjacent(truths + first, haystacks + first, end - first, needle, any_case, negated);
    }
}

#endif

size_t needle_find_long(Str haystack, Str needle, bool any_case)
{
#if HAVE_AVX2
    if (suits_filter(needle))
        return find_one(haystack, needle, any_case);
#endif
    return find_portably(haystack, needle, any_case);
}

void needle_mark(u8 *truths, const Str *haystacks, u32 rows, Str needle, bool any_case, bool negated)
{
#if HAVE_AVX2
    if (suits_filter(needle)) {
        mark_filtered(truths, haystacks, rows, needle, any_case, negated);
        return;
    }
#endif
    for (u32 row = 0; row < rows; row++)
        truths[row] = (find_portably(haystacks[row], needle, any_case) != NOT_FOUND) != negated;
}

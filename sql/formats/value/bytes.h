/* Finding bytes in text, many at a time. These read past the text's end, within ARENA_PADDING. */
#pragma once

#include "runtime/base/str.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef u8 Bytes16 __attribute__((vector_size(16)));

INLINE Bytes16 bytes_load(const char *at)
{
    Bytes16 bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each byte of a comparison's result. */
INLINE u32 bytes_mask(Bytes16 matches)
{
#if defined(__SSE2__)
    return _mm_movemask_epi8((__m128i)matches);
#else
    u64 halves[2];
    memcpy(halves, &matches, sizeof halves);
    u64 low = (halves[0] & 0x8040201008040201) * 0x0101010101010101;
    u64 high = (halves[1] & 0x8040201008040201) * 0x0101010101010101;
    return low >> 56 | high >> 56 << 8;
#endif
}

INLINE u32 bytes_equal(Bytes16 bytes, char byte)
{
    return bytes_mask((Bytes16)(bytes == (u8)byte));
}

/* Where `byte` is among the 32 at `at`. */
INLINE u32 bytes_equal_32(const char *at, char byte)
{
    return bytes_equal(bytes_load(at), byte) | bytes_equal(bytes_load(at + 16), byte) << 16;
}

INLINE u64 bytes_equal_64(const char *at, char byte)
{
    return bytes_equal_32(at, byte) | (u64)bytes_equal_32(at + 32, byte) << 32;
}

/* Each bit becomes the parity of those up to it. */
INLINE u64 running_parity(u64 bits)
{
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ bits << 32;
}

/* The first `a` or `b`, or else `end`. */
INLINE const char *bytes_find(const char *at, const char *end, char a, char b)
{
    for (; at < end; at += sizeof(Bytes16)) {
        Bytes16 bytes = bytes_load(at);
        u32 found = bytes_mask((Bytes16)((bytes == (u8)a) | (bytes == (u8)b)));
        if (found)
            return MIN(at + __builtin_ctz(found), end);
    }
    return end;
}

INLINE const char *str_end(Str text)
{
    return text.data + text.size;
}

INLINE Str str_between(const char *start, const char *end)
{
    return (Str){ start, end - start };
}

INLINE bool bytes_contain(Str text, char byte)
{
    return bytes_find(text.data, str_end(text), byte, byte) != str_end(text);
}

INLINE bool byte_is_digit(char byte)
{
    return (u8)(byte - '0') < 10;
}

INLINE bool byte_is_letter(char byte)
{
    return (u8)((byte | 0x20) - 'a') < 26;
}

INLINE bool byte_is_space(char byte)
{
    return byte == ' ' || (u8)(byte - '\t') <= '\r' - '\t';
}

/* -1 if it is not one. */
INLINE int byte_hex_digit(char byte)
{
    u8 letter = (byte | 0x20) - 'a';
    return byte_is_digit(byte) ? byte - '0' : letter < 6 ? letter + 10 : -1;
}

INLINE const char *bytes_skip_spaces(const char *at, const char *end)
{
    while (at < end && byte_is_space(*at))
        at++;
    return at;
}

INLINE const char *bytes_skip_digits(const char *at, const char *end)
{
    while (at < end && byte_is_digit(*at))
        at++;
    return at;
}

INLINE Str bytes_trim_end(Str text)
{
    while (text.size && byte_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

INLINE Str bytes_trim(Str text)
{
    return bytes_trim_end(str_between(bytes_skip_spaces(text.data, str_end(text)), str_end(text)));
}

/* Whether it is one of the words, which are separated by spaces, in any letter case. */
static inline bool str_is_one_of(Str text, const char *words)
{
    while (words && *words) {
        size_t size = strcspn(words, " ");
        if (str_equal_ignoring_case(text, (Str){ words, size }))
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

/* ASCII classes, and UTF-8 in the strings of vectors, which may be read past their end. */
#pragma once

#include "runtime/base/buffer.h"

/* A byte that is not part of a character decodes to this plus its value, and encodes back to itself. */
#define STRAY_BYTE 0x110000

// clang-format off
INLINE bool ascii_is_digit(u32 code) { return code - '0' < 10; }
INLINE bool ascii_is_letter(u32 code) { return (code | ('a' ^ 'A')) - 'a' < 26; }
INLINE bool ascii_is_alphanumeric(u32 code) { return ascii_is_digit(code) || ascii_is_letter(code); }
INLINE bool ascii_is_space(u32 code) { return code == ' ' || code - '\t' < 5; }
INLINE u32 ascii_lower(u32 code) { return code - 'A' < 26 ? code ^ ('a' ^ 'A') : code; }
INLINE u32 ascii_upper(u32 code) { return code - 'a' < 26 ? code ^ ('a' ^ 'A') : code; }
/* Tokens are runs of these. */
INLINE bool byte_is_in_token(u8 byte) { return byte >= 0x80 || ascii_is_alphanumeric(byte); }
INLINE bool byte_continues_character(char byte) { return (byte & 0xc0) == 0x80; }
INLINE Str str_from(Str text, size_t start) { return str_slice(text, start, text.size - start); }
INLINE Str str_range(Str text, size_t start, size_t end) { return str_slice(text, start, end - start); }
// clang-format on

/* What a digit or letter stands for in the bases up to 36; more than that for any other byte. */
INLINE u32 ascii_digit_value(u32 code)
{
    return ascii_is_digit(code) ? code - '0' : ascii_is_letter(code) ? ascii_lower(code) - 'a' + 10 : UINT32_MAX;
}

INLINE bool byte_is_one_of(char byte, const char *bytes)
{
    bool found = false;
#pragma GCC unroll 16
    for (size_t i = 0; i < strlen(bytes); i++)
        found |= byte == bytes[i];
    return found;
}

/* Where one of a few literal bytes first occurs at or after `at`, or else the text's size. */
INLINE size_t str_find_any(Str text, size_t at, const char *bytes)
{
    const u64 ones = 0x0101010101010101;
    for (; at < text.size; at += sizeof(u64)) {
        u64 hits = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < strlen(bytes); i++) {
            u64 difference = load_u64(text.data + at) ^ ones * (u8)bytes[i];
            hits |= (difference - ones) & ~difference & ones << 7;
        }
        if (hits)
            return MIN(at + __builtin_ctzll(hits) / 8, text.size);
    }
    return text.size;
}

/* Moves `*end` past the next run of bytes that `keeps` accepts. False if there is none. */
INLINE bool next_run(Str text, size_t *start, size_t *end, bool keeps(u8 byte))
{
    size_t at = *end;
    while (at < text.size && !keeps(text.data[at]))
        at++;
    *start = at;
    while (at < text.size && keeps(text.data[at]))
        at++;
    *end = at;
    return at > *start;
}

size_t characters_count(Str text);
size_t characters_skip(Str text, size_t count);

/* Units are characters if `utf8`, and otherwise bytes. */
INLINE size_t units_count(Str text, bool utf8)
{
    return utf8 ? characters_count(text) : text.size;
}

/* The bytes in the first `count` units, or in all if there are fewer. */
INLINE size_t units_skip(Str text, size_t count, bool utf8)
{
    return utf8 ? characters_skip(text, count) : MIN(count, text.size);
}

u32 character_take_long(Str text, size_t *at);
void character_add_long(Buffer *out, u32 code);

/* Decodes the character at `*at`, and moves past it. */
INLINE u32 character_take(Str text, size_t *at)
{
    return (u8)text.data[*at] < 0x80 ? (u8)text.data[(*at)++] : character_take_long(text, at);
}

INLINE u32 unit_take(Str text, size_t *at, bool utf8)
{
    return utf8 ? character_take(text, at) : (u8)text.data[(*at)++];
}

INLINE void character_add(Buffer *out, u32 code)
{
    if (code < 0x80)
        buffer_add_byte(out, (char)code);
    else
        character_add_long(out, code);
}

bool characters_are_valid(Str text);
/* One form for each letter's cases, character for character. ASCII text is returned as it is, capitals too. */
Str characters_fold(Arena *arena, Str text);

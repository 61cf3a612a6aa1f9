/* What the functions of a text's short substrings share. They hash with CRC-32C, and part characters, just as
 * ClickHouse does, since results depend on it. */
#pragma once

#include "sql/functions/text/signature.h"

/* Takes in the low `size` bytes of a word. */
#if defined(__x86_64__)
#define USES_CRC __attribute__((target("sse4.2")))
USES_CRC static inline u32 crc_add(u32 crc, u64 word, u32 size)
{
    if (size == sizeof word)
        return __builtin_ia32_crc32di(crc, word);
    if (size == sizeof(u32))
        return __builtin_ia32_crc32si(crc, word);
    for (; size--; word >>= 8)
        crc = __builtin_ia32_crc32qi(crc, word);
    return crc;
}
#else
#define USES_CRC
static inline u32 crc_add(u32 crc, u64 word, u32 size)
{
    for (u32 bit = 0; bit < 8 * size; bit++, word >>= 1)
        crc = crc >> 1 ^ ((crc ^ word) & 1 ? 0x82f63b78 : 0);
    return crc;
}
#endif

/* Where the character at `at` ends, by what its first byte claims. */
INLINE size_t claimed_character_end(Str text, size_t at)
{
    u8 first = text.data[at];
    size_t size = first < 0xc0 || first >= 0xf8 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    return MIN(at + size, text.size);
}

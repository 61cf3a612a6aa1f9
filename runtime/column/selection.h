/* Lists of row numbers: making them from masks, and moving values by them. */
#pragma once

#include "runtime/base/str.h"

/* How far past its result select_nonzero() may write. */
#define SELECTION_SLACK 8
/* How far past its end copy_padded() may write. */
#define COPY_SLACK 32

/* Writes the positions of the mask's nonzero bytes, and returns how many there are. */
u32 select_nonzero(u32 *out, const u8 *mask, u32 rows);
u32 count_nonzero(const u8 *mask, u32 rows);
/* out[i] = values[rows[i]] */
void gather_values(void *out, const void *values, size_t width, const u32 *rows, u32 count);
/* out[rows[i]] = values[i] */
void scatter_values(void *out, const void *values, size_t width, const u32 *rows, u32 count);

/* memcpy for the short strings of vectors, which may be read past their end. */
INLINE void copy_padded(char *to, const char *from, size_t size)
{
    if (UNLIKELY(size > 256)) {
        memcpy(to, from, size);
        return;
    }
    for (size_t at = 0; at < size; at += COPY_SLACK)
        memcpy(to + at, from + at, COPY_SLACK);
}

/* str_equal() for the strings of vectors, with no call for short ones. */
INLINE bool strings_equal(Str a, Str b)
{
    if (a.size != b.size)
        return false;
    if (a.size - 1 >= sizeof(u64))
        return a.size == 0 || a.data == b.data ||
               (load_u64(a.data + a.size - sizeof(u64)) == load_u64(b.data + a.size - sizeof(u64)) &&
                memcmp(a.data, b.data, a.size) == 0);
    return (load_u64(a.data) ^ load_u64(b.data)) << (64 - 8 * a.size) == 0;
}

/* str_compare() for the strings of vectors, with no call if their first words differ. */
INLINE int strings_compare(Str a, Str b)
{
    if (MIN(a.size, b.size) >= sizeof(u64) && load_u64(a.data) != load_u64(b.data))
        return __builtin_bswap64(load_u64(a.data)) < __builtin_bswap64(load_u64(b.data)) ? -1 : 1;
    return str_compare(a, b);
}

/* Call it for each row of a pass over strings whose bytes may lie scattered, as after a sort. */
INLINE void strings_prefetch(const Str *strings, size_t row, size_t rows)
{
    Str ahead = strings[MIN(row + 16, rows - 1)];
    __builtin_prefetch(ahead.data);
    __builtin_prefetch((const void *)((uintptr_t)ahead.data + ahead.size / 2));
    __builtin_prefetch((const void *)((uintptr_t)ahead.data + ahead.size));
}

/* memcpy for a few whole words, with no call. */
INLINE void copy_words(void *to, const void *from, size_t size)
{
    for (size_t at = 0; at + 16 <= size; at += 16) {
        memcpy((u8 *)to + at, (const u8 *)from + at, 16);
        __asm__(""); /* keeps the compiler from turning the loop into a call */
    }
    memcpy((u8 *)to + size - 8, (const u8 *)from + size - 8, 8);
}

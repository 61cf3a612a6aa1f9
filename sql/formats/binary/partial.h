/* Reading bytes of which more may come. A call that returns false has taken nothing. */
#pragma once

#include "runtime/base/cursor.h"

#define LONGEST_VARINT 10

INLINE bool partial_skip(Cursor *cursor, u64 size)
{
    if (size > cursor_left(cursor))
        return false;
    cursor->at += size;
    return true;
}

INLINE bool partial_u64(Cursor *cursor, u64 *value)
{
    if (cursor_left(cursor) < sizeof *value)
        return false;
    *value = cursor_u64(cursor);
    return true;
}

INLINE bool partial_varint(Cursor *cursor, u64 *value)
{
    u64 sum = 0;
    for (size_t i = 0; i < cursor_left(cursor); i++) {
        if (UNLIKELY(i == LONGEST_VARINT))
            fail(INCORRECT_DATA, "%s is damaged: a number is too long", cursor->what);
        sum |= (u64)(cursor->at[i] & 0x7f) << 7 * i;
        if (LIKELY(cursor->at[i] < 0x80)) {
            cursor->at += i + 1;
            *value = sum;
            return true;
        }
    }
    return false;
}

/* A string's size. Fails at once if that is past `longest`. */
INLINE bool partial_size(Cursor *cursor, u64 longest, u64 *size)
{
    if (!partial_varint(cursor, size))
        return false;
    if (UNLIKELY(*size > longest))
        fail(TOO_LARGE_STRING_SIZE, "%s has a string of %lu bytes, and the most is %lu", cursor->what, *size, longest);
    return true;
}

INLINE bool partial_sized(Cursor *cursor, u64 longest, Str *value)
{
    const u8 *start = cursor->at;
    u64 size;
    if (partial_size(cursor, longest, &size) && size <= cursor_left(cursor)) {
        *value = (Str){ (const char *)cursor->at, size };
        cursor->at += size;
        return true;
    }
    cursor->at = start;
    return false;
}

/* Returns where the number ends. */
INLINE char *put_varint(char *to, u64 value)
{
    for (; UNLIKELY(value >= 0x80); value >>= 7)
        *to++ = (char)(value | 0x80);
    *to = (char)value;
    return to + 1;
}

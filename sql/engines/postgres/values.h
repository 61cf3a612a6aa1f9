/* Values in the form of PostgreSQL's binary COPY, where numbers are big-endian. */
#pragma once

#include <endian.h>

#include "runtime/base/cursor.h"
#include "sql/engines/postgres/columns.h"

/* The signature, no flags and no extension. */
#define POSTGRES_COPY_HEADER STR("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0")
#define POSTGRES_COPY_TRAILER STR("\377\377")

/* A numeric has digits of base 10,000, the first of which counts 10,000 to the power of its weight. */
#define NUMERIC_BASE 10000
#define NUMERIC_BASE_DIGITS 4
#define NUMERIC_NEGATIVE 0x4000
#define JSONB_VERSION 1

static inline Cursor postgres_cursor(Str bytes)
{
    return cursor_over(bytes, INCORRECT_DATA, "What PostgreSQL sent");
}

INLINE i16 postgres_take_i16(Cursor *cursor)
{
    return (i16)be16toh(load_u16(cursor_take(cursor, sizeof(i16))));
}

INLINE i32 postgres_take_i32(Cursor *cursor)
{
    return (i32)be32toh(cursor_u32(cursor));
}

/* Its `data` is NULL for NULL. */
INLINE Str postgres_take_value(Cursor *cursor)
{
    i32 size = postgres_take_i32(cursor);
    return size < 0 ? (Str){ 0 } : (Str){ cursor_take(cursor, size), size };
}

/* decode.c. A vector of the column's `wire` type, whose strings are views of the values. A NULL array is empty. */
const Vector *postgres_decode(Context *context, Arena *arena, const PostgresColumn *column, const Str *values,
                              u32 count);
/* encode.c. Adds rows whose vectors have the columns' `wire` types. */
void postgres_encode(Context *context, Buffer *out, PostgresColumns columns, const Block *block);

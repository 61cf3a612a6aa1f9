/* A column's values for a run of rows, and blocks of such columns.
 *
 * A vector is immutable once it is handed on, so vectors share buffers freely. Strings and arrays are views: the
 * functions here copy no string bytes and no array elements unless they say so, and their result lives only as long
 * as their inputs. Every buffer and every string lies in an arena, so ARENA_PADDING bytes past it can be read. */
#pragma once

#include "runtime/column/type.h"

/* The most rows that a source puts in one block. Operators must also accept larger ones. */
#define BLOCK_ROWS 65536

typedef enum {
    VECTOR_FLAT,       /* row i is data[i] */
    VECTOR_CONSTANT,   /* every row is the one row of `entries` */
    VECTOR_DICTIONARY, /* row i is row codes[i] of `entries`; entries may repeat, or be unused */
} VectorForm;

/* An array's elements: rows of the child vector. Spans may overlap, leave gaps and come in any order. */
typedef struct {
    u32 start;
    u32 size;
} Span;

typedef struct Vector Vector;
struct Vector {
    const Type *type;
    VectorForm form;
    u32 rows;

    /* Flat only. A NULL row still holds some valid value, which means nothing. */
    void *data;
    u8 *nulls;               /* 1 for NULL, else 0; absent when no row is NULL */
    const Vector **children; /* an array's elements, or a tuple's fields; of any form */

    const Vector *entries; /* flat */
    const u32 *codes;
    bool uses_every_entry; /* known to: the maker may set it to save others the check */
};

typedef struct {
    u32 rows;
    u32 count;
    const Vector **columns;
} Block;

/* Flat, with `data` and `children` allocated for the caller to fill, and no NULLs. */
Vector *vector_new(Arena *arena, const Type *type, u32 rows);
/* Flat, over buffers that the caller has filled. */
Vector *vector_over(Arena *arena, const Type *type, const void *data, const u8 *nulls, u32 rows);
/* Row `row` of `source`, `rows` times. */
const Vector *vector_repeat(Arena *arena, const Vector *source, u32 row, u32 rows);
/* Row i is row codes[i] of `source`, which may have any form. Keeps `codes`. */
const Vector *vector_dictionary(Arena *arena, const Vector *source, const u32 *codes, u32 rows);
/* The dictionary's codes over other entries, as many as its own and of any form. */
const Vector *vector_with_entries(Arena *arena, const Vector *dictionary, const Vector *entries);
/* A constant of the type's default: NULL if it is Nullable, else zero, empty or an Enum's first member. */
const Vector *vector_defaults(Arena *arena, const Type *type, u32 rows);

/* One-row constants. The integer is cut to the type's width; the string is copied. */
const Vector *vector_of_integer(Arena *arena, const Type *type, u64 value);
const Vector *vector_of_f64(Arena *arena, f64 value);
const Vector *vector_of_str(Arena *arena, Str value);

/* Only the top level: children keep their form. */
const Vector *vector_flatten(Arena *arena, const Vector *vector);
/* The listed rows, in the same form. NULL `rows` stands for the first `count`. */
const Vector *vector_gather(Arena *arena, const Vector *vector, const u32 *rows, u32 count);
const Vector *vector_slice(Arena *arena, const Vector *vector, u32 start, u32 count);
/* One after another, flat. All have `type`'s layout. */
const Vector *vector_concat(Arena *arena, const Type *type, const Vector *const *vectors, u32 count);
/* A dictionary without its unused entries; any other form as it is. */
const Vector *vector_prune_entries(Arena *arena, const Vector *vector);
/* A copy, strings and elements too, that shares nothing with `vector` but its type. */
const Vector *vector_copy(Arena *arena, const Vector *vector);
/* The same buffers under a type with the same layout. If that is not Nullable, NULL rows show their hidden values. */
const Vector *vector_retype(Arena *arena, const Vector *vector, const Type *type);
/* Flat, under a Nullable type with the same layout, and NULL in just the rows that have a 1 in `nulls`. */
const Vector *vector_with_nulls(Arena *arena, const Vector *values, const Type *type, const u8 *nulls);
/* The default of the vector's type in the rows that have a 1 in `marks`. */
const Vector *vector_with_defaults(Arena *arena, const Vector *values, const u8 *marks);
/* A flat vector whose NULL rows hide a copy of a real value, so that they make no work on its parts fail. NULL if there
 * is no real value. */
const Vector *vector_cover_nulls(Arena *arena, const Vector *flat);
/* One field of each tuple, as type_of_field() has it. */
const Vector *vector_field(Arena *arena, const Vector *tuples, u32 field);
/* A byte a row, or NULL if no row can be NULL. */
const u8 *vector_nulls(Arena *arena, const Vector *vector);
/* About how many bytes the values would take in ClickHouse's memory: for statistics and limits. */
u64 vector_bytes(const Vector *vector);

/* Copies the bytes of a vector's strings into the arena, and points the views there. */
void strings_copy_bytes(Arena *arena, Str *strings, u32 rows);

/* The flat vector that holds `*row`, which becomes the position in it. */
INLINE const Vector *vector_locate(const Vector *vector, u32 *row)
{
    if (vector->form == VECTOR_FLAT)
        return vector;
    *row = vector->form == VECTOR_DICTIONARY ? vector->codes[*row] : 0;
    return vector->entries;
}

/* Single values, from any form. Loops over many rows should flatten and read `data` instead. */
INLINE const void *vector_value(const Vector *vector, u32 row)
{
    const Vector *flat = vector_locate(vector, &row);
    return (const u8 *)flat->data + (size_t)row * flat->type->width;
}

INLINE bool vector_is_null(const Vector *vector, u32 row)
{
    const Vector *flat = vector_locate(vector, &row);
    return flat->nulls && flat->nulls[row];
}

INLINE Str vector_str(const Vector *vector, u32 row)
{
    return *(const Str *)vector_value(vector, row);
}

INLINE Span vector_span(const Vector *vector, u32 row)
{
    return *(const Span *)vector_value(vector, row);
}

/* Of a native integer layout, sign-extended; cast it to u64 for UInt64. */
i64 vector_integer(const Vector *vector, u32 row);
/* The same for every row. A float gives its bits. */
const i64 *vector_integers(Arena *arena, const Vector *vector);
/* Of a native number layout. */
f64 vector_f64(const Vector *vector, u32 row);

/* With `columns` allocated for the caller to fill. */
Block block_new(Arena *arena, u32 count, u32 rows);
Block block_gather(Arena *arena, const Block *block, const u32 *rows, u32 count);
Block block_slice(Arena *arena, const Block *block, u32 start, u32 count);
Block block_copy(Arena *arena, const Block *block);
/* Needs at least one block. */
Block block_concat(Arena *arena, const Block *blocks, u32 count);
u64 block_bytes(const Block *block);

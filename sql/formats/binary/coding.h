/* How each type's values lie in Native, a column at a time, and in RowBinary, a value at a time. */
#pragma once

#include "runtime/base/cursor.h"
#include "runtime/column/builder.h"

typedef struct Coding Coding;
typedef struct Scanner Scanner;
typedef struct ScanStep ScanStep;

/* Passes over what has come of one part of a Native block. False if it needs more: it is then called again. */
typedef bool ScanFunction(Scanner *scanner, ScanStep *step, Cursor *cursor);

struct ScanStep {
    ScanFunction *run;
    const Coding *coding;
    u64 count;
    u64 *tally; /* for the step's own use */
};

/* Has a step run before those that are waiting, so push the last one first. */
void scanner_push(Scanner *scanner, ScanStep step);
void scanner_push_values(Scanner *scanner, const Coding *coding, u64 count);
void scanner_push_bytes(Scanner *scanner, u64 size);
/* Lasts until the column ends. */
Arena *scanner_arena(Scanner *scanner);

typedef struct {
    u64 string_bytes;
    u64 array_elements;
} RowLimits;

/* One family of types. */
typedef struct {
    /* Native. A prefix goes before all of a column's values, those of enclosing types too. Each value takes a byte at
     * least, and none of these is called for no values. Strings that are read are views of the cursor's bytes. */
    bool has_prefix;
    u64 prefix;
    void (*write)(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector);
    const Vector *(*read)(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows);
    ScanFunction *scan;

    /* RowBinary, after a Nullable's flag. The vector is flat. skip_row() returns false if the bytes end too early, and
     * read_row() takes only what skip_row() has passed. */
    void (*write_row)(const Coding *coding, Buffer *out, const Vector *vector, u32 row);
    bool (*skip_row)(const Coding *coding, Cursor *cursor, const RowLimits *limits);
    void (*read_row)(const Coding *coding, Builder *builder, Cursor *cursor);
} BinaryLayout;

extern const BinaryLayout number_layout, string_layout, array_layout, tuple_layout, variant_layout, dictionary_layout;

struct Coding {
    const BinaryLayout *layout;
    const Type *type;
    u32 width; /* of a number's or a FixedString's bytes; otherwise 0 */
    u32 child_count;
    const Coding *children; /* as the type's, or a LowCardinality's keys */
};

/* Without `has_dictionaries`, LowCardinality changes nothing, as in RowBinary. */
const Coding *coding_of(Arena *arena, const Type *type, bool has_dictionaries);

void coding_write_prefix(const Coding *coding, Buffer *out);
void coding_read_prefix(const Coding *coding, Cursor *cursor);
u64 coding_prefix_size(const Coding *coding);
void coding_write(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector);
const Vector *coding_read(const Coding *coding, Arena *arena, Cursor *cursor, u64 rows);
/* A count of a Native column's values. Fails if a column cannot hold that many. */
u32 coding_checked_count(u64 count);

void coding_write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row);
bool coding_skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits);
void coding_read_row(const Coding *coding, Builder *builder, Cursor *cursor);

/* Between a vector's `data` and the bytes of a number_layout. */
void numbers_to_bytes(const Coding *coding, char *out, const void *values, u32 rows);
/* Rows with a 1 in `blanks`, which may be NULL, need not hold a valid value, and are given one. */
void numbers_from_bytes(const Coding *coding, void *values, const void *bytes, const u8 *blanks, u32 rows);

/* The null map of a Nullable column; nothing for any other. */
void nulls_write(const Coding *coding, Buffer *out, const Vector *flat);
const u8 *nulls_read(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows);

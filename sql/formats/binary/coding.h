/* How each type's values lie in Native, a column at a time, and in RowBinary, a value at a time. */
#pragma once

#include "runtime/base/cursor.h"
#include "runtime/column/builder.h"
#include "sql/settings.h"

typedef struct Coding Coding;
typedef struct JsonTexts JsonTexts;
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
    u32 depth; /* the Dynamic values around this one */
} RowLimits;

typedef struct {
    Arena *arena;
    Cursor *cursor;
    const Settings *settings; /* may be NULL if no value will be read */
    u32 depth;
} PrefixReader;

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

    /* For a type whose Native columns depend on its values. Both give the coding its children: the first for writing
     * these values, with an `outline`, and the second from such an outline, unless the bytes end too early. */
    void (*fit)(Coding *coding, Arena *arena, const Vector *vector, const Settings *settings);
    bool (*take_outline)(Coding *coding, PrefixReader *reader);
} BinaryLayout;

extern const BinaryLayout number_layout, string_layout, array_layout, tuple_layout, variant_layout, dictionary_layout;
extern const BinaryLayout qbit_layout, dynamic_layout, json_layout;

struct Coding {
    const BinaryLayout *layout;
    const Type *type;
    u32 width; /* of a number's or a FixedString's bytes; otherwise 0 */
    u32 child_count;
    const Coding *children;   /* as the type's, or a LowCardinality's keys */
    Str outline;              /* the start of the prefix of a Dynamic or JSON */
    const Str *paths;         /* of a JSON's children */
    const Settings *settings; /* if JSON goes as text */
    JsonTexts *texts;
    bool is_flattened; /* a Dynamic or JSON with a column for everything, and nothing shared */
};

/* Without `has_dictionaries`, LowCardinality changes nothing, as in RowBinary. */
const Coding *coding_of(Arena *arena, const Type *type, bool has_dictionaries);

/* A RowBinary coding that has JSON as text, or itself if `settings` is NULL. Only one process may read or write with
 * it. */
const Coding *coding_with_json_text(const Coding *coding, Arena *arena, const Settings *settings);
/* What writes these values, or some of them, in Native. */
const Coding *coding_for_values(const Coding *coding, Arena *arena, const Vector *vector, const Settings *settings);
void coding_write_prefix(const Coding *coding, Buffer *out);
/* Makes a Dynamic or JSON coding suit the values that follow. False, at any place, if the bytes end too early. */
bool coding_take_prefix(const Coding *coding, PrefixReader *reader);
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

/* Values of every type to and from text, as ClickHouse spells them.
 * A writer or reader picks its routine once, for one type. It is private to its process and ends with its arena. */
#pragma once

#include "runtime/base/error.h"
#include "runtime/column/builder.h"
#include "sql/settings.h"

typedef enum {
    TEXT_PLAIN,   /* as toString() gives it: nothing around or within a string, but quotes inside an array */
    TEXT_ESCAPED, /* TabSeparated, and query parameters */
    TEXT_QUOTED,  /* a literal of SQL */
    TEXT_CSV,
    TEXT_JSON,
    /* These are only written. */
    TEXT_XML,
    TEXT_MARKDOWN, /* with a backslash before punctuation */
    TEXT_BYTES,    /* as in RowBinary, but a string has no size */
} TextStyle;

typedef struct TextWriter TextWriter;

const TextWriter *text_writer(Arena *arena, const Settings *settings, const Type *type, TextStyle style);
/* The vector may have any form. */
void text_write(const TextWriter *writer, Buffer *out, const Vector *vector, u32 row);
/* Every row's text, in `arena`. A NULL is spelled out. */
Str *text_write_all(Arena *arena, const TextWriter *writer, const Vector *vector);
/* One value, followed by a zero byte: for names and messages. */
Str text_of_value(Arena *arena, const Settings *settings, const Vector *vector, u32 row, TextStyle style);

/* The most bytes that the two below write, scratch included. They return the end of the text. */
#define NUMBER_TEXT_SIZE 40
char *text_put_u64(char *out, u64 value);
char *text_put_f64(char *out, f64 value);

typedef enum {
    TEXT_OK,
    TEXT_MALFORMED,
    TEXT_OUT_OF_RANGE,
    TEXT_AMBIGUOUS, /* 03/04/2024 */
} TextStatus;

/* Flags. With none, a value is read as written or refused, which is right for data from outside. */
enum {
    TEXT_AS_CAST = 1,         /* as CAST does: integers wrap, dates saturate, and 30 February runs on into March */
    TEXT_BEST_EFFORT = 2,     /* times in any common spelling; 03/04/2024 is in April */
    TEXT_MONTH_FIRST = 4,     /* with TEXT_BEST_EFFORT: it is in March */
    TEXT_DECIMAL_COMMA = 8,   /* 1.250,5 */
    TEXT_GROUPING_COMMA = 16, /* 1,250.5 */
    TEXT_BASIC = 32,          /* no point in an integer, and a time starts with its year and has no offset */
    TEXT_ENUM_AS_NUMBER = 64,
};

typedef struct TextReader TextReader;

/* In TEXT_PLAIN no text stands for NULL. TEXT_CSV takes a field whose quotes have been removed. */
const TextReader *text_reader(Arena *arena, const Settings *settings, const Type *type, TextStyle style, u32 flags);
/* Adds a row if the whole text is one value, and otherwise leaves the builder as it was.
 * ARENA_PADDING bytes past the text must be readable. Strings stay views of it where they can. */
TextStatus text_read(const TextReader *reader, Str text, Builder *out);
/* The same for many, faster. Stops at the first that is not a value or whose `data` is NULL, and returns how many
 * it added. */
u32 text_read_many(const TextReader *reader, const Str *texts, u32 count, Builder *out);
/* For TEXT_PLAIN and a fixed layout: reads every text. One that is not a value has a 1 in `failed`, and any value. */
void text_read_or_mark(const TextReader *reader, const Str *texts, u32 count, void *values, u8 *failed);
/* ClickHouse's code, and a message such as "Cannot read '12 kg' as UInt32", for a text that text_read() refused. */
void text_describe_failure(const TextReader *reader, Str text, TextStatus status, Error *error);

/* The start of a user's text, quoted and followed by a zero byte: for messages. */
Str text_excerpt(Arena *arena, Str text);
/* NULL if the Enum has no such value. */
const EnumMember *text_enum_member(const Type *type, i32 value);
/* What the settings put between CSV fields. */
char text_csv_delimiter(const Settings *settings);

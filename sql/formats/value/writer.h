/* A TextWriter's insides, so that the formats' loops over rows call its routine directly. */
#pragma once

#include "runtime/time/zone.h"
#include "sql/formats/value_text.h"

/* The row is not NULL. */
typedef void WriteRow(TextWriter *writer, Buffer *out, const Vector *flat, u32 row);

/* With a `step`, JSON's objects and nested arrays take a line an item, and their brackets are `depth` steps in.
 * In other styles it makes named tuples JSON. */
typedef struct {
    const char *step;
    u32 depth;
} Indent;

typedef struct KnownDay KnownDay;
typedef struct OpenWriter OpenWriter;

#define LONGEST_RUN 64

/* The texts of some rows, one after another. */
typedef struct {
    Buffer text;
    size_t *ends; /* of each */
} TextRun;

struct TextWriter {
    WriteRow *write;
    u32 width;
    char quote; /* around a value that is not a string, or 0 */
    TextStyle style;
    u32 quoting; /* quoting_options() */
    const Type *type;
    const Settings *settings;
    Str null;
    Str *names; /* an Enum's members or a tuple's fields, as they are written */

    bool is_iso;
    const Zone *zone;
    ZonePeriod period;
    KnownDay *days; /* or NULL */

    TextWriter **children;
    Str open, comma, close;
    Indent indent;
    Buffer scratch;
    OpenWriter *open_type;
    const struct Coding *coding; /* for TEXT_BYTES */
};

TextWriter *writer_create(Arena *arena, const Settings *settings, const Type *type, TextStyle style, Indent indent);
/* Makes each value's text in the `inner` style a string of the writer's own. */
void writer_use_strings(Arena *arena, TextWriter *writer, TextStyle inner);

/* Replaces the run's texts with at most LONGEST_RUN, in one loop for the commonest types. */
void writer_write_run(TextWriter *writer, TextRun *run, const Vector *vector, u32 start, u32 count);

/* For write.c, write_nested.c and write_open.c. */
TextWriter *writer_new(Arena *arena, const Settings *settings, const Type *type, TextStyle style, Indent indent);
void writer_choose_nested(Arena *arena, TextWriter *writer);
void writer_choose_open(Arena *arena, TextWriter *writer);
/* Starts a line at the writer's depth and `more`, if it indents. */
void writer_break_line(const TextWriter *writer, Buffer *out, u32 more);
Str writer_quote_name(Arena *arena, const TextWriter *writer, Str name);

INLINE void writer_write(TextWriter *writer, Buffer *out, const Vector *vector, u32 row)
{
    const Vector *flat = vector_locate(vector, &row);
    if (flat->nulls && flat->nulls[row])
        buffer_add_str(out, writer->null);
    else
        writer->write(writer, out, flat, row);
}

/* Works out a file's line ends, delimiter, titles and header from its first rows. */
#pragma once

#include "sql/formats/read/shape.h"

typedef struct {
    const char *start;
    const Str *cells;
    u32 count;
} Record;

/* The first rows of a file, as one dialect splits them. */
typedef struct {
    Context *context;
    Arena *arena;
    const Structure *structure;
    const Syntax *syntax;
    const char *name;
    Dialect dialect;
    Str text;
    Tile *tile;
    LIST(Record) records;
    const char *end; /* of the last of them */
    u32 usual_count; /* of values in a record */
    u32 votes;       /* the records that have it */
    bool ignores_quotes;
} Sample;

/* Both move the sample's text on past what they find. The first is for a syntax that `is_delimited`, and returns false
 * if it needs more text. */
bool sample_find_dialect(Sample *sample, bool is_whole);
void sample_find_header(Sample *sample, Shape *shape);

/* Exactly if it can, else in spite of letter case and spaces around it. */
const Field *field_nearly_named(Fields fields, Str name);

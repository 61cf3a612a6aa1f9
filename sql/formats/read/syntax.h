/* How one family of text formats marks its rows and values.
 *
 * Text is read in three steps. cut() finds where whole rows end, so that executors can share an input. split() turns
 * a few rows into a tile of cells, which are views of the text as it was written. Then each wanted column of the
 * tile is converted in a loop of its own. */
#pragma once

#include "sql/formats/text_format.h"
#include "sql/formats/value/bytes.h"

typedef struct RowPattern RowPattern;

/* How one file is written. */
typedef struct {
    TextStyle style;
    const TextStyle *styles; /* of each cell, or NULL if all have that one */
    char delimiter;
    char newline;
    bool is_file;
    bool may_end_in_delimiter; /* a row may, with no value after it */
    bool may_have_header;      /* though the format's name does not say so */
    bool may_be_uneven;        /* rows may have more or fewer values than columns */
    bool is_spreadsheet;       /* a line of nothing but delimiters is blank */
    bool ignores_last_blanks;  /* blank lines that end the file are not rows */
    bool has_other_quotes;     /* CSV's are not just the double ones */
    bool has_double_quotes, has_single_quotes;
    bool has_strings;   /* see TextFormat */
    bool is_in_array;   /* JSON's rows lie between brackets */
    bool is_document;   /* and more JSON follows that */
    bool has_row_names; /* or the brackets are braces, and each row follows a key */
    const RowPattern *pattern;
    /* CSV gives a tuple a cell for each field, but only one if it is NULL. For each cell, how many belong to the
     * outermost Nullable tuple that starts there, or 0. NULL if there is no such tuple. */
    const u32 *tuple_widths;
} Dialect;

typedef struct KeyIndex KeyIndex;

/* Is told of each value whose key names no cell. */
typedef struct Stranger Stranger;
typedef struct Tile Tile;
struct Stranger {
    void (*meet)(Stranger *stranger, const Tile *tile, Str key, Str cell);
};

struct Tile {
    Arena *arena;
    const Settings *settings;
    Dialect dialect;
    const char *at; /* the rows that are left */
    const char *end;
    u32 width;
    u32 capacity;      /* in rows */
    const Field *keys; /* for a syntax that `has_keys`: one for each cell */
    KeyIndex *index;
    Stranger *stranger; /* may be NULL */
    void *state;        /* the syntax's own */

    u32 rows;
    Str *cells; /* row after row; `data` is NULL where a row has no value */
    const char **row_starts;
    u32 last_count; /* of the values in the last row */
    /* Set if the row after those in the tile is malformed. `at` is then past it. */
    const char *problem_at;
    Error problem;
    bool is_problem_fatal; /* more than that row would be lost by going on */
    size_t wasted_bytes;   /* that were searched for the ends of malformed rows */
};

typedef enum { CELL_MISSING, CELL_NULL, CELL_BARE, CELL_QUOTED, CELL_BROKEN } CellKind;

/* The start of a file, which a syntax moves on through. */
typedef struct {
    Context *context;
    Arena *arena; /* for scratch */
    const TextFormat *format;
    Fields fields; /* none, if they are about to be inferred */
    Str text;
    Dialect *dialect;
    Fields *header; /* in the region, for the columns that the file or the syntax names */
} Opening;

struct Syntax {
    bool is_delimited;  /* people write it, so its delimiter, titles and line ends are found out */
    bool has_no_mark;   /* its first bytes are data, even if they mark an encoding or a compression */
    bool is_held_whole; /* a long file is most likely one piece */
    bool has_keys;
    bool has_expressions;
    /* Optional. Fills in the dialect, and skips what comes before the header or the rows. */
    void (*open)(Opening *opening);
    /* Whether a text of whole rows, with nothing around them, can be taken from the front, and its size. With
     * `is_last` it takes all the rows, and returns false only if the text ends before it should. */
    bool (*cut)(const Dialect *dialect, Str text, bool is_last, size_t *size);
    void (*split)(Tile *tile);
};

/* delimited.c */
extern const Syntax csv_syntax, tab_separated_syntax;
/* lines.c */
extern const Syntax tskv_syntax, regexp_syntax, line_syntax, blob_syntax;
/* bracketed.c */
extern const Syntax json_object_syntax, json_named_object_syntax, json_text_syntax, json_document_syntax,
    json_array_syntax, values_syntax;
/* json_columns.c */
extern const Syntax json_columns_syntax, json_compact_columns_syntax;
/* patterned.c */
extern const Syntax custom_syntax, spaced_custom_syntax, template_syntax, spaced_template_syntax;

/* A cut() for rows that end at each line end with no backslash before it. */
bool cut_at_newline(const Dialect *dialect, Str text, bool is_last, size_t *size);
/* For a syntax of one String column, whose cells are taken as they are. It fails with `code` for other fields. */
void opening_use_one_column(Opening *opening, const char *name, ErrorCode code);
/* Takes all before the value of "data", if the text is an object that also has "meta". */
bool opening_take_document_head(Opening *opening);

/* The plain text of each row's cell in one column, or a NULL `data` for any that needs cell_decode(). */
void cells_unwrap(const Tile *tile, u32 column, const Type *type, Str *texts);
/* Removes the cell's quotes and escapes. `type` may be NULL. */
CellKind cell_decode(const Tile *tile, u32 column, const Type *type, Str *cell);

INLINE TextStyle tile_style(const Tile *tile, u32 column)
{
    return tile->dialect.styles ? tile->dialect.styles[column] : tile->dialect.style;
}

/* Whether only strings have quotes. */
INLINE bool style_is_literal(TextStyle style)
{
    return style == TEXT_JSON || style == TEXT_QUOTED;
}

/* `most_rows` may be 0, for as many as suit the cache. */
Tile *tile_create(Arena *arena, const Settings *settings, const Dialect *dialect, Str text, u32 width, u32 most_rows);
/* Splits the next rows. False if there are none, and no problem either. */
bool tile_next(Tile *tile, const Syntax *syntax);
void tile_report(Tile *tile, const char *at, ErrorCode code, const char *format, ...) PRINTF(4, 5);
/* `at` is where the row at `start` stops making sense, or NULL if it never ends. Reading goes on at the next line. */
void tile_report_expected(Tile *tile, const char *start, const char *at, const char *expected);
/* Whether a Nullable tuple starts at this cell of a row, and is NULL. */
bool tile_has_null_tuple(const Tile *tile, u32 row, u32 column);
bool tile_end_uneven_row(Tile *tile, const char *start, u32 count);

/* Where the next row's value goes. Those past the width all land in one spare cell. */
INLINE Str *tile_cell(const Tile *tile, u32 position)
{
    return tile->cells + (size_t)tile->rows * tile->width + MIN(position, tile->width);
}

/* Ends a row of `count` values. Returns whether split() should go on. */
INLINE bool tile_end_row(Tile *tile, const char *start, u32 count)
{
    tile->last_count = count;
    if (UNLIKELY(count != tile->width) && !tile_end_uneven_row(tile, start, count))
        return false;
    tile->row_starts[tile->rows++] = start;
    return tile->rows < tile->capacity;
}

/* What the formats made of text have in common: each is a Format whose `data` is one of these. */
#pragma once

#include "sql/formats/format.h"
#include "sql/formats/value_text.h"

typedef struct RowLayout RowLayout;
typedef struct Syntax Syntax;

typedef enum {
    HEADER_NONE,
    HEADER_NAMES,
    HEADER_NAMES_AND_TYPES,
    HEADER_DOCUMENT, /* JSON's "meta" */
} Header;

typedef struct {
    TextStyle style;
    Header header;
    void (*lay_out)(RowLayout *layout); /* for rows_write() */
    const Syntax *syntax;               /* for text_infer() and text_source() */
    bool has_strings;                   /* each value is a JSON string of its plain text */
} TextFormat;

/* The `data` of a Pretty format. */
typedef struct {
    enum { GRID_FULL, GRID_COMPACT, GRID_SPACES } grid;
    bool has_no_escapes;
} PrettyFormat;

/* The callbacks of a Format. */
Sink *rows_write(Context *context, const Format *format, Fields fields, Output *output);
Sink *json_columns_write(Context *context, const Format *format, Fields fields, Output *output);
Sink *page_write(Context *context, const Format *format, Fields fields, Output *output);
Fields text_infer(Context *context, const Format *format, Input *input);
Source *text_source(Context *context, const Format *format, const ReadRequest *request);

/* Whether a file that is named as TabSeparated starts with a header that only CSV makes sense of. */
bool text_is_misnamed_csv(Context *context, const Input *input);

/* Whether settings say what ends its rows. */
bool text_has_given_delimiters(const Format *format);
/* Whether a file that starts so is read as lines that end in CR alone, and an LF after it would change that. */
bool text_has_lone_returns(const Format *format, Str start);

/* CSV gives each field of a tuple a column, named like `point.1`. Each id is the position of the field it came from. */
Fields csv_flatten_fields(Arena *arena, Fields fields);

static inline bool text_is_right_aligned(const Type *type)
{
    return (type_is_number(type) && type->id != TYPE_BOOL) || type->id == TYPE_DECIMAL || type->id == TYPE_INTERVAL ||
           type_is_date(type) || type_is_datetime(type);
}

/* A format that writes row after row says only what goes around the values. One sink does the rest. */
#pragma once

#include "sql/formats/text_format.h"
#include "sql/formats/value/writer.h"

/* A value in a row. */
typedef struct {
    Str before;
    u32 column;
    TextStyle style;
} Slot;

/* The totals and the extremes have a text for each slot, or are NULL. */
typedef struct {
    Context *context;
    const RowLayout *layout;
    Buffer *out;
    u64 rows;
    const Str *totals, *least, *greatest;
} Foot;

/* It lives in the region, as its texts do, which end in zero bytes. The planner fills it in. */
struct RowLayout {
    Context *context; /* the planner's */
    const TextFormat *format;
    Fields fields;

    Buffer head;
    LIST(Slot) slots; /* they start as one for each field, in the format's style */
    Str after_row;
    Str between_rows;
    bool has_given_delimiters; /* so rows that are appended to a file get no others before them */
    Indent indent;
    bool repairs_utf8; /* bytes that are not UTF-8 become U+FFFD */
    const void *data;  /* for the calls below, which may all be NULL */
    /* What starts a row, if that depends on its number. */
    void (*write_lead)(const RowLayout *layout, Buffer *out, u64 number);
    /* What goes between rows now and then. */
    void (*write_news)(Context *context, Buffer *out);
    void (*write_foot)(const Foot *foot);
    Str end;
};

/* For sinks. */
RowLayout layout_create(Context *context, const Format *format, Fields fields);
TextWriter *layout_writer(Context *context, const RowLayout *layout, const Slot *slot, Indent indent);
/* The foot and the end. */
void layout_write_foot(Context *context, const RowLayout *layout, Buffer *out, u64 rows, const OutputExtras *extras);
/* The text as it must go out, perhaps in `scratch`. */
Str layout_repair(const RowLayout *layout, Buffer *scratch, Str text);
void layout_emit(Context *context, const RowLayout *layout, Output *output, Buffer *scratch, Str text);

/* For layouts. */
const char *layout_quote(Context *context, TextStyle style, Str text);
const char *layout_quote_type(Context *context, TextStyle style, const Type *type);
void layout_separate(RowLayout *layout, const char *start, const char *separator, const char *end);
/* Rows of values, after those of names and types that the format asks for. */
void layout_table(RowLayout *layout, Fields named, const char *start, const char *separator, const char *end);
/* As one of the result's own rows, without the first `skipped` bytes. */
void foot_add_row(const Foot *foot, const Str *values, size_t skipped);
u64 foot_rows_before_limit(const Foot *foot);
/* Seconds, as text. */
const char *foot_elapsed(const Foot *foot);

/* line_layouts.c */
void lay_out_tab_separated(RowLayout *layout);
void lay_out_csv(RowLayout *layout);
void lay_out_values(RowLayout *layout);
void lay_out_tskv(RowLayout *layout);
void lay_out_markdown(RowLayout *layout);
void lay_out_sql_insert(RowLayout *layout);
void lay_out_raw_blob(RowLayout *layout);
/* json_layouts.c */
void lay_out_json_each_row(RowLayout *layout);
void lay_out_pretty_json_each_row(RowLayout *layout);
void lay_out_json_compact_each_row(RowLayout *layout);
void lay_out_json_object_each_row(RowLayout *layout);
void lay_out_json_progress(RowLayout *layout);
void lay_out_json_compact_progress(RowLayout *layout);
void lay_out_json(RowLayout *layout);
void lay_out_json_compact(RowLayout *layout);
/* For json_columns_write(), which puts all of a column's values in its slot. */
void lay_out_json_columns(RowLayout *layout);
void lay_out_json_compact_columns(RowLayout *layout);
/* xml_layout.c */
void lay_out_xml(RowLayout *layout);
/* custom_layouts.c */
void lay_out_custom(RowLayout *layout);
void lay_out_template(RowLayout *layout);

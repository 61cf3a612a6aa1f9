/* The formats for people keep a limited number of rows, and draw them when the result has ended. */
#pragma once

#include "sql/formats/text_format.h"

typedef struct {
    Context *context;
    const PrettyFormat *format;
    Fields fields;
    Block block;
    u64 rows;                  /* in the result */
    u32 shown;                 /* of the block's rows */
    u32 *listed;               /* which those are: at first, the first ones */
    const char *const *titles; /* of rows that are not the result's own, or NULL */
    bool has_colour;
    Str **texts; /* by column, then shown row */
    Buffer out;
} Page;

void page_draw_table(Page *page);
void page_draw_vertical(Page *page);

/* Fills in `texts`. */
void page_write_texts(Page *page, bool has_json_tuples);
void page_repeat(Page *page, const char *text, size_t count);
/* The first two are plain without colour. */
void page_add_bold(Page *page, Str text);
void page_add_grey(Page *page, const char *text);
/* All or a line of a value. */
void page_add_value(Page *page, u32 column, Str text);
/* -- 12.35 million. `row` is the block's. */
void page_add_tip(Page *page, u32 column, u32 row);

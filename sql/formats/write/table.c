/* The tables of the Pretty formats. */
#include "sql/formats/value/bytes.h"
#include "sql/formats/write/page.h"
#include "sql/formats/write/utf8.h"

/* A line across the table. */
typedef struct {
    const char *left, *filler, *middle, *right;
} Rule;

typedef struct {
    Rule top, between, bottom;
    Rule heavy_top, heavy_names, below_names, above_names, heavy_bottom;
    const char *bar, *goes_on, *went_on, *cut;
} Charset;

typedef struct {
    Page *page;
    const Settings *settings;
    const Charset *charset;
    size_t *widths;
    size_t width; /* of all columns with their bars */
    size_t widest_value;
    u32 margin;
} Table;

static const Charset unicode = {
    { "┌", "─", "┬", "┐" },
    { "├", "─", "┼", "┤" },
    { "└", "─", "┴", "┘" },
    { "┏", "━", "┳", "┓" },
    { "┃", " ", "┃", "┃" },
    { "┡", "━", "╇", "┩" },
    { "┢", "━", "╈", "┪" },
    { "┗", "━", "┻", "┛" },
    .bar = "│",
    "↴",
    "↳",
    "⋯",
};

#define CROSSES            \
    {                      \
        "+", "-", "+", "+" \
    }

static const Charset ascii = {
    CROSSES, CROSSES, CROSSES, CROSSES, { "|", " ", "|", "|" }, CROSSES, CROSSES, CROSSES, .bar = "|", "\\", ">", "~",
};

/* Takes the next line off the text, whose `data` becomes NULL after the last. */
static Str take_line(const Table *table, Str *text)
{
    if (!text->data)
        return STR("");
    const char *end =
        table->settings->output_format_pretty_multiline_fields ? memchr(text->data, '\n', text->size) : NULL;
    Str line = end ? str_between(text->data, end) : *text;
    *text = end ? str_between(end + 1, str_end(*text)) : (Str){ 0 };
    return line;
}

static void measure_columns(Table *table)
{
    const Page *page = table->page;
    const Settings *settings = table->settings;
    bool is_single = page->shown == 1 && page->fields.count == 1;
    bool is_cut = settings->output_format_pretty_max_value_width &&
                  (!is_single || settings->output_format_pretty_max_value_width_apply_for_single_value);
    table->widest_value = is_cut ? settings->output_format_pretty_max_value_width : SIZE_MAX;
    table->widths = ARENA_ARRAY(page->context->arena, size_t, page->fields.count);
    table->width = 1;
    for (u32 i = 0; i < page->fields.count; i++) {
        size_t start = table->margin + table->width + 1;
        size_t width = 0;
        for (u32 row = 0; row < page->shown; row++) {
            for (Str rest = page->texts[i][row]; rest.data;) {
                size_t line_width = utf8_width(take_line(table, &rest), start);
                width = MAX(width, line_width);
            }
        }
        width = MIN(MIN(width, table->widest_value), settings->output_format_pretty_max_column_pad_width);
        table->widths[i] = MAX(width, utf8_width(page->fields.items[i].name, start));
        table->width += table->widths[i] + 3;
    }
}

static void pad(const Table *table, u32 column, size_t width, const char *filler, bool is_before)
{
    if (is_before == text_is_right_aligned(table->page->fields.items[column].type))
        page_repeat(table->page, filler, table->widths[column] - MIN(width, table->widths[column]));
}

static void draw_rule(const Table *table, Rule rule, bool with_names)
{
    Page *page = table->page;
    page_repeat(page, " ", table->margin);
    for (u32 i = 0; i < page->fields.count; i++) {
        Str name = with_names ? page->fields.items[i].name : STR("");
        buffer_printf(&page->out, "%s%s", i ? rule.middle : rule.left, rule.filler);
        pad(table, i, utf8_width(name, 0), rule.filler, true);
        page_add_bold(page, name);
        pad(table, i, utf8_width(name, 0), rule.filler, false);
        buffer_add_text(&page->out, rule.right || i + 1 < page->fields.count ? rule.filler : "");
    }
    buffer_printf(&page->out, "%s\n", rule.right ? rule.right : "");
}

static Str rule_between_rows(Table table)
{
    Page apart = *table.page;
    apart.out = (Buffer){ apart.context->arena };
    table.page = &apart;
    draw_rule(&table, table.charset->between, false);
    return buffer_finish(&apart.out);
}

static void draw_names(const Table *table, bool is_below)
{
    const Charset *charset = table->charset;
    Buffer *out = &table->page->out;
    switch (table->page->format->grid) {
    case GRID_FULL:
        draw_rule(table, is_below ? charset->above_names : charset->heavy_top, false);
        draw_rule(table, charset->heavy_names, true);
        draw_rule(table, is_below ? charset->heavy_bottom : charset->below_names, false);
        break;
    case GRID_COMPACT:
        draw_rule(table, is_below ? charset->bottom : charset->top, true);
        break;
    case GRID_SPACES:
        buffer_add_text(out, is_below ? "\n" : "");
        draw_rule(table, (Rule){ "", " ", " " }, true);
        buffer_add_byte(out, '\n');
        break;
    }
}

/* The first `count` characters. */
static Str first_characters(Str text, size_t count)
{
    size_t size = 0;
    for (; size < text.size && (count || (text.data[size] & 0xc0) == 0x80); size++)
        count -= (text.data[size] & 0xc0) != 0x80;
    return str_slice(text, 0, size);
}

/* The next line of a value, between the places for its marks. */
static void draw_line(const Table *table, u32 column, size_t start, Str *rest, bool is_first)
{
    Page *page = table->page;
    if (!is_first && rest->data)
        page_add_grey(page, table->charset->went_on);
    else
        buffer_add_byte(&page->out, ' ');
    Str line = take_line(table, rest);
    size_t width = utf8_width(line, start);
    bool is_cut = width > table->widest_value;
    if (is_cut) {
        line = first_characters(line, table->widest_value);
        /* As in ClickHouse, the mark takes no room if another follows it. */
        width = utf8_width(line, start) + !rest->data;
    }
    pad(table, column, width, " ", true);
    page_add_value(page, column, line);
    page_add_grey(page, is_cut ? table->charset->cut : "");
    pad(table, column, width, " ", false);
    if (rest->data)
        page_add_grey(page, table->charset->goes_on);
    else if (!is_cut || width <= table->widths[column])
        buffer_add_byte(&page->out, ' ');
}

static void draw_row(const Table *table, u32 row, Str *rests)
{
    Page *page = table->page;
    bool has_bars = page->format->grid != GRID_SPACES;
    for (u32 i = 0; i < page->fields.count; i++)
        rests[i] = page->texts[i][row];
    for (bool is_first = true, more = true; more; is_first = false) {
        more = false;
        if (is_first && table->margin)
            page_add_grey(page,
                          str_format(page->out.arena, "%*u. ", (int)table->margin - 2, page->listed[row] + 1).data);
        else
            page_repeat(page, " ", table->margin);
        size_t start = table->margin + 2;
        for (u32 i = 0; i < page->fields.count; i++) {
            buffer_add_text(&page->out, has_bars ? table->charset->bar : i ? " " : "");
            draw_line(table, i, start, &rests[i], is_first);
            more |= rests[i].data != NULL;
            start += table->widths[i] + 3;
        }
        buffer_add_text(&page->out, has_bars ? table->charset->bar : "");
        if (page->fields.count == 1)
            page_add_tip(page, 0, page->listed[row]);
        buffer_add_byte(&page->out, '\n');
    }
}

static void draw_gap(const Table *table)
{
    Page *page = table->page;
    if (page->format->grid == GRID_FULL)
        draw_rule(table, table->charset->between, false);
    page_repeat(page, " ", table->margin);
    size_t width = table->width - (page->format->grid == GRID_SPACES ? 3 : 0);
    for (size_t i = 0; i < width; i++)
        buffer_add_text(&page->out, i % 2 ? " " : table->charset->top.filler);
    buffer_add_byte(&page->out, '\n');
}

static bool is_better_vertical(const Table *table)
{
    const Settings *settings = table->settings;
    const Page *page = table->page;
    return settings->output_format_pretty_fallback_to_vertical && page->shown == page->block.rows &&
           page->shown <= settings->output_format_pretty_fallback_to_vertical_max_rows_per_chunk &&
           page->fields.count >= settings->output_format_pretty_fallback_to_vertical_min_columns &&
           table->width >= settings->output_format_pretty_fallback_to_vertical_min_table_width;
}

static const Charset *choose_charset(const Settings *settings)
{
    return strcmp(settings->output_format_pretty_grid_charset, "ASCII") == 0 ? &ascii : &unicode;
}

/* Of more rows than may be shown, it shows the first and the last that were kept. */
void page_draw_table(Page *page)
{
    Arena *arena = page->context->arena;
    const Settings *settings = page->context->settings;
    Table table = { page, settings, choose_charset(settings) };
    u32 left_out = page->block.rows - page->shown;
    u32 gap = left_out ? (page->shown + 1) / 2 : page->shown;
    for (u32 row = gap; row < page->shown; row++)
        page->listed[row] += left_out;
    if (settings->output_format_pretty_row_numbers)
        table.margin = str_format(arena, "%u. ", page->block.rows).size;
    page_write_texts(page, settings->output_format_pretty_named_tuples_as_json);
    measure_columns(&table);
    if (is_better_vertical(&table)) {
        page_draw_vertical(page);
        return;
    }

    draw_names(&table, false);
    Str rule = page->format->grid == GRID_FULL ? rule_between_rows(table) : STR("");
    Str *rests = ARENA_ARRAY(arena, Str, page->fields.count);
    for (u32 row = 0; row < page->shown; row++) {
        if (row == gap)
            draw_gap(&table);
        if (row)
            buffer_add_str(&page->out, rule);
        draw_row(&table, row, rests);
    }
    if (settings->output_format_pretty_display_footer_column_names &&
        page->shown >= settings->output_format_pretty_display_footer_column_names_min_rows)
        draw_names(&table, true);
    else if (page->format->grid != GRID_SPACES)
        draw_rule(&table, table.charset->bottom, false);
    if (page->rows >= settings->output_format_pretty_max_rows) {
        buffer_printf(&page->out, "%sShowed %u out of %lu rows.\n", page->format->grid == GRID_SPACES ? "\n" : "",
                      page->shown, page->rows);
    }
}

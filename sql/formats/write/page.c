#include "sql/formats/write/page.h"

#include <math.h>

#include "sql/formats/value/bytes.h"
#include "sql/formats/value/writer.h"
#include "sql/formats/write/utf8.h"

#define BOLD "\033[1m"
#define GREY "\033[90m"
#define RED "\033[31m"
#define UNDERLINED "\033[4m"
#define NORMAL "\033[0m"

typedef struct {
    Sink sink;
    const PrettyFormat *format; /* NULL for Vertical */
    Fields fields;
    Output *output;
    Block *blocks;
    u32 block_count;
    u32 block_capacity;
    _Atomic u64 kept_rows;
    _Atomic u64 rows;
} PageSink;

typedef struct {
    Context *context;
    PageSink *sink;
} Collector;

void page_repeat(Page *page, const char *text, size_t count)
{
    size_t size = strlen(text);
    char *out = buffer_reserve(&page->out, count * size);
    page->out.size += count * size;
    for (size_t at = 0; at < count * size; at++)
        out[at] = at < size ? text[at] : out[at - size];
}

static void add_marked(Page *page, const char *mark, Str text)
{
    bool is_marked = page->has_colour && text.size;
    buffer_add_text(&page->out, is_marked ? mark : "");
    buffer_add_str(&page->out, text);
    buffer_add_text(&page->out, is_marked ? NORMAL : "");
}

void page_add_bold(Page *page, Str text)
{
    add_marked(page, BOLD, text);
}

void page_add_grey(Page *page, const char *text)
{
    add_marked(page, GREY, str_of(text));
}

/* Underlines the thousands, the millions and so on of a number that has more than four digits. */
static void add_grouped(Page *page, Str text)
{
    const char *start = text.data + str_starts_with(text, STR("-"));
    const char *end = bytes_skip_digits(start, str_end(text));
    for (const char *at = text.data; at < str_end(text); at++) {
        if (end - start > 4 && at >= start && at < end - 1 && (end - at) % 3 == 1)
            add_marked(page, UNDERLINED, (Str){ at, 1 });
        else
            buffer_add_byte(&page->out, *at);
    }
}

void page_add_value(Page *page, u32 column, Str text)
{
    const Settings *settings = page->context->settings;
    const Type *type = page->fields.items[column].type;
    if ((type_is_number(type) || type->id == TYPE_DECIMAL) && settings->output_format_pretty_highlight_digit_groups) {
        add_grouped(page, text);
        return;
    }
    Str kept = settings->output_format_pretty_highlight_trailing_spaces ? bytes_trim_end(text) : text;
    buffer_add_str(&page->out, kept);
    add_marked(page, RED UNDERLINED, str_between(str_end(kept), str_end(text)));
}

void page_write_texts(Page *page, bool has_json_tuples)
{
    Arena *arena = page->context->arena;
    Indent indent = { has_json_tuples ? "  " : NULL };
    page->texts = ARENA_ARRAY(arena, Str *, page->fields.count);
    for (u32 i = 0; i < page->fields.count; i++) {
        const Vector *column = vector_gather(arena, page->block.columns[i], page->listed, page->shown);
        const Settings *settings = page->context->settings;
        bool is_document = !page->format && column->type->id == TYPE_JSON && !column->type->nullable;
        const TextWriter *writer = is_document
                                       ? writer_create(arena, settings, column->type, TEXT_JSON, (Indent){ "    " })
                                       : writer_create(arena, settings, column->type, TEXT_PLAIN, indent);
        page->texts[i] = text_write_all(arena, writer, column);
    }
}

void page_add_tip(Page *page, u32 column, u32 row)
{
    static const char *const units[] = { "", " thousand", " million", " billion", " trillion", " quadrillion" };
    u64 threshold = page->context->settings->output_format_pretty_single_large_number_tip_threshold;
    const Vector *vector = page->block.columns[column];
    if (!threshold || !type_is_native_number(vector->type) || vector_is_null(vector, row))
        return;
    f64 value = vector_f64(vector, row);
    if (!isfinite(value) || fabs(value) <= (f64)threshold)
        return;
    u32 unit = 0;
    for (; unit + 1 < COUNT_OF(units) && fabs(value) >= 1000; unit++)
        value /= 1000;
    page_add_grey(page, str_format(page->context->arena, " -- %.2f%s", value, units[unit]).data);
}

/* What comes before each field's value in the vertical layout. */
static const Str *draw_labels(Page page)
{
    Arena *arena = page.context->arena;
    size_t widest = 0;
    FOR_EACH (field, page.fields)
        widest = MAX(widest, utf8_width(field->name, 0));
    Str *labels = ARENA_ARRAY(arena, Str, page.fields.count);
    for (u32 i = 0; i < page.fields.count; i++) {
        Str name = page.fields.items[i].name;
        page.out = (Buffer){ arena };
        buffer_add_byte(&page.out, '\n');
        page_add_bold(&page, str_format(arena, "%.*s:", STR_ARG(name)));
        page_repeat(&page, " ", 1 + widest - utf8_width(name, 0));
        labels[i] = buffer_finish(&page.out);
    }
    return labels;
}

void page_draw_vertical(Page *page)
{
    Arena *arena = page->context->arena;
    page_write_texts(page, false);
    const Str *labels = draw_labels(*page);
    for (u32 row = 0; row < page->shown; row++) {
        Str title = page->titles ? str_of(page->titles[row]) : str_format(arena, "Row %u:", row + 1);
        buffer_printf(&page->out, "%s%s\n", row ? "\n" : "", title.data);
        page_repeat(page, "─", title.size);
        for (u32 i = 0; i < page->fields.count; i++) {
            buffer_add_str(&page->out, labels[i]);
            page_add_value(page, i, page->texts[i][row]);
            page_add_tip(page, i, row);
        }
        buffer_add_byte(&page->out, '\n');
    }
    if (page->shown < page->rows)
        buffer_printf(&page->out, "\nShowed first %u.\n", page->shown);
}

static void *open_collector(Context *context, Sink *sink)
{
    return ARENA_NEW(context->arena, Collector, context, (PageSink *)sink);
}

static void collect(void *state, Pipe *pipe, const Block *block)
{
    Context *context = ((Collector *)state)->context;
    PageSink *sink = ((Collector *)state)->sink;
    u64 limit = context->settings->output_format_pretty_max_rows;
    output_count(context, sink->output, block);
    sink->rows += block->rows;
    if (sink->kept_rows < limit)
        pipe_wait_turn(pipe);
    if (sink->kept_rows >= limit)
        return;
    /* The list moves by copying, since each executor has its own arena in the region. */
    if (sink->block_count == sink->block_capacity) {
        u32 capacity = 0;
        sink->blocks = list_grow(context->shared, sink->blocks, sink->block_count, &capacity, sizeof(Block));
        sink->block_capacity = capacity;
    }
    sink->blocks[sink->block_count++] = block_copy(context->shared, block);
    sink->kept_rows += block->rows;
}

/* `page` has its context, block, rows and titles. */
static void write_page(PageSink *sink, Page page, const char *heading)
{
    Context *context = page.context;
    if (!page.block.rows)
        return;
    page.format = sink->format;
    page.fields = sink->fields;
    page.has_colour = str_is_one_of(str_of(context->settings->output_format_pretty_color), "1 true") &&
                      !(page.format && page.format->has_no_escapes);
    page.out = (Buffer){ context->arena };
    buffer_add_text(&page.out, heading);
    page.shown = page.titles ? page.block.rows : MIN(page.block.rows, context->settings->output_format_pretty_max_rows);
    page.listed = ARENA_ARRAY(context->arena, u32, page.shown);
    for (u32 row = 0; row < page.shown; row++)
        page.listed[row] = row;
    (page.format ? page_draw_table : page_draw_vertical)(&page);
    output_write(context, sink->output, buffer_finish(&page.out));
}

static void finish(Context *context, Sink *base)
{
    PageSink *sink = (PageSink *)base;
    if (sink->block_count) {
        Block rows = block_concat(context->arena, sink->blocks, sink->block_count);
        write_page(sink, (Page){ context, .block = rows, .rows = sink->rows }, "");
    }
    const OutputExtras *extras = output_extras(sink->output);
    bool is_table = sink->format;
    write_page(sink, (Page){ context, .block = extras->totals, .titles = (const char *[]){ "Totals:" } },
               is_table ? "\nTotals:\n" : "\n\n");
    write_page(sink, (Page){ context, .block = extras->extremes, .titles = (const char *[]){ "Min:", "Max:" } },
               is_table              ? "\nExtremes:\n"
               : extras->totals.rows ? "\n"
                                     : "\n\n");
}

Sink *page_write(Context *context, const Format *format, Fields fields, Output *output)
{
    const char *colour = context->settings->output_format_pretty_color;
    if (!str_is_one_of(str_of(colour), "0 1 true false auto"))
        fail(BAD_ARGUMENTS, "output_format_pretty_color must be 0, 1 or auto, not '%s'", colour);
    return (Sink *)ARENA_NEW(context->shared, PageSink, { open_collector, collect, .finish = finish }, format->data,
                             fields, output);
}

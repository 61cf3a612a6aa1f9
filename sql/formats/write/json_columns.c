/* The sink of the JSON formats that write column after column. The whole text is held until the result ends. */
#include <stdlib.h>

#include "sql/formats/write/layouts.h"

#define SEPARATOR STR(", ")

/* One block's text. */
typedef struct {
    Link link;
    u64 batch;
    u64 serial; /* among its executor's */
    u32 rows;
    Str *columns; /* each value follows a separator */
} Stretch;

typedef struct {
    Sink sink;
    RowLayout layout;
    Output *output;
    Links stretches;
} ColumnSink;

typedef struct {
    Context *context;
    ColumnSink *sink;
    TextWriter **writers;
    Buffer text;
    u64 serial;
} Collector;

static void *open_collector(Context *context, Sink *base)
{
    ColumnSink *sink = (ColumnSink *)base;
    const RowLayout *layout = &sink->layout;
    TextWriter **writers = ARENA_ARRAY(context->arena, TextWriter *, layout->slots.count);
    for (u32 i = 0; i < layout->slots.count; i++)
        writers[i] = layout_writer(context, layout, &layout->slots.items[i], layout->indent);
    return ARENA_NEW(context->arena, Collector, context, sink, writers, { context->arena });
}

static void collect(void *state, Pipe *pipe, const Block *block)
{
    Collector *collector = state;
    Arena *shared = collector->context->shared;
    output_count(collector->context, collector->sink->output, block);
    Stretch *stretch = ARENA_NEW(shared, Stretch, .batch = pipe_batch(pipe), collector->serial++, block->rows,
                                 ARENA_ARRAY(shared, Str, block->count));
    for (u32 i = 0; i < block->count; i++) {
        collector->text.size = 0;
        for (u32 row = 0; row < block->rows; row++) {
            buffer_add_str(&collector->text, SEPARATOR);
            writer_write(collector->writers[i], &collector->text, block->columns[i], row);
        }
        stretch->columns[i] = str_copy(shared, buffer_finish(&collector->text));
    }
    links_add(&collector->sink->stretches, &stretch->link);
}

static int compare_stretches(const void *left, const void *right)
{
    const Stretch *a = left;
    const Stretch *b = right;
    return a->batch != b->batch ? (a->batch > b->batch ? 1 : -1) : (a->serial > b->serial) - (a->serial < b->serial);
}

static void finish(Context *context, Sink *base)
{
    ColumnSink *sink = (ColumnSink *)base;
    const RowLayout *layout = &sink->layout;
    LIST(Stretch) stretches = { 0 };
    u64 rows = 0;
    for (const Link *link = sink->stretches; link; link = link->next) {
        LIST_ADD(context->arena, &stretches, *(const Stretch *)link);
        rows += ((const Stretch *)link)->rows;
    }
    if (stretches.count)
        qsort(stretches.items, stretches.count, sizeof(Stretch), compare_stretches);

    Buffer scratch = { context->arena };
    layout_emit(context, layout, sink->output, &scratch, (Str){ layout->head.data, layout->head.size });
    FOR_EACH (slot, layout->slots) {
        layout_emit(context, layout, sink->output, &scratch, slot->before);
        FOR_EACH (stretch, stretches) {
            Str text = stretch->columns[slot->column];
            size_t start = stretch == stretches.items ? SEPARATOR.size : 0;
            layout_emit(context, layout, sink->output, &scratch, str_slice(text, start, text.size - start));
        }
    }
    Buffer foot = { context->arena };
    buffer_add_str(&foot, layout->after_row);
    layout_write_foot(context, layout, &foot, rows, output_extras(sink->output));
    layout_emit(context, layout, sink->output, &scratch, buffer_finish(&foot));
}

Sink *json_columns_write(Context *context, const Format *format, Fields fields, Output *output)
{
    return (Sink *)ARENA_NEW(context->shared, ColumnSink, { open_collector, collect, .finish = finish },
                             layout_create(context, format, fields), output);
}

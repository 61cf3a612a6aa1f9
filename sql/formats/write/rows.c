/* The sink of every format that writes row after row. Executors format their batches at once, each into its own
 * buffer, and write them in turn. */
#include "runtime/base/clock.h"
#include "runtime/column/selection.h"
#include "sql/formats/output.h"
#include "sql/formats/value/writer.h"
#include "sql/formats/write/layouts.h"
#include "sql/formats/write/single_row.h"
#include "sql/formats/write/utf8.h"

/* With the turn, text goes out while it is still in the cache. Without it, an executor works this far ahead. */
#define FLUSH_BYTES (256 * KIB)
#define LONGEST_LEAD_BYTES (16 * MIB)
#define NEWS_INTERVAL_NS (100 * NS_PER_MS)

typedef struct {
    Sink sink;
    RowLayout layout;
    Output *output;
    bool has_started;
    _Atomic u64 rows; /* that have been written */
    u64 news_ns;
    _Atomic u64 batches_ended;
} RowSink;

typedef struct {
    Str before;
    TextWriter *writer;
    const Vector *vector;
    const Str *entries; /* the text of a small dictionary's entries */
    TextRun run;
    Str texts[LONGEST_RUN];
} ColumnWriter;

typedef struct {
    Context *context;
    RowSink *sink;
    ColumnWriter *columns;
    Arena *block_arena;
    Buffer text; /* every row starts with what goes between rows, and the first has that cut off */
    u32 rows;
    LIST(size_t) row_ends; /* if the layout numbers its rows */
    Buffer numbered;
    Buffer repaired;
    Arena *packing_arena;
} RowWriter;

static void emit(Context *context, const RowSink *sink, Buffer *scratch, Str text)
{
    layout_emit(context, &sink->layout, sink->output, scratch, text);
}

static void start(Context *context, RowSink *sink, Buffer *scratch)
{
    sink->has_started = true;
    if (output_continues(sink->output) && sink->layout.end.size && !sink->layout.write_lead)
        fail(CANNOT_APPEND_TO_FILE,
             "With these settings the rows have an ending, so they cannot be added to a file that exists");
    if (!output_continues(sink->output))
        emit(context, sink, scratch, (Str){ sink->layout.head.data, sink->layout.head.size });
}

/* The text of the writer's rows, once it is known how many come before them. */
static Str take_text(RowWriter *writer, u64 earlier_rows)
{
    const RowLayout *layout = &writer->sink->layout;
    Str text = buffer_finish(&writer->text);
    size_t start = earlier_rows ? 0 : layout->between_rows.size;
    if (layout->write_lead) {
        writer->numbered.size = 0;
        FOR_EACH (end, writer->row_ends) {
            layout->write_lead(layout, &writer->numbered, earlier_rows++);
            buffer_add_str(&writer->numbered, str_slice(text, start, *end - start));
            start = *end;
        }
    }
    writer->text.size = writer->rows = writer->row_ends.count = 0;
    return layout->write_lead ? buffer_finish(&writer->numbered) : str_slice(text, start, text.size - start);
}

static void tell_news(RowWriter *writer)
{
    RowSink *sink = writer->sink;
    u64 now_ns = clock_now_ns();
    if (now_ns - MAX(sink->news_ns, writer->context->query->started_ns) < NEWS_INTERVAL_NS)
        return;
    sink->news_ns = now_ns;
    writer->numbered.size = 0;
    sink->layout.write_news(writer->context, &writer->numbered);
    emit(writer->context, sink, &writer->repaired, buffer_finish(&writer->numbered));
}

static Packed pack_text(RowWriter *writer)
{
    const RowSink *sink = writer->sink;
    Str text = layout_repair(&sink->layout, &writer->repaired, take_text(writer, sink->rows));
    return output_pack(writer->packing_arena, sink->output, text);
}

static void flush(RowWriter *writer, Pipe *pipe)
{
    RowSink *sink = writer->sink;
    if (!writer->rows)
        return;
    u64 rows = writer->rows;
    /* Once any row is out, most layouts' text is final, and can be compressed before the turn comes. */
    bool is_final = sink->rows && !sink->layout.write_lead;
    arena_reset(writer->packing_arena);
    Packed packed = is_final ? pack_text(writer) : (Packed){ 0 };
    pipe_wait_turn(pipe);
    if (!sink->has_started) {
        start(writer->context, sink, &writer->repaired);
        if (output_continues(sink->output) && sink->layout.has_given_delimiters)
            emit(writer->context, sink, &writer->repaired, sink->layout.between_rows);
    }
    output_write_packed(writer->context, sink->output, is_final ? packed : pack_text(writer));
    sink->rows += rows;
    if (sink->layout.write_news)
        tell_news(writer);
}

/* A guess, which only decides when to flush. */
static bool is_next(const RowWriter *writer, const Pipe *pipe)
{
    return writer->sink->batches_ended >= pipe_batch(pipe);
}

INLINE char *put_padded(char *out, Str text)
{
    memcpy(out, text.data, COPY_SLACK);
    for (size_t at = COPY_SLACK; at < text.size; at += COPY_SLACK)
        memcpy(out + at, text.data + at, COPY_SLACK);
    return out + text.size;
}

/* Returns the size of the texts. */
INLINE size_t write_column(ColumnWriter *column, u32 start, u32 count)
{
    size_t size = 0;
    if (column->entries) {
        for (u32 i = 0; i < count; i++) {
            u32 entry = start + i;
            vector_locate(column->vector, &entry);
            column->texts[i] = column->entries[entry];
            size += column->texts[i].size;
        }
        return size;
    }
    writer_write_run(column->writer, &column->run, column->vector, start, count);
    for (u32 i = 0; i < count; size = column->run.ends[i++])
        column->texts[i] = (Str){ column->run.text.data + size, column->run.ends[i] - size };
    return size;
}

/* Each column's values are written in a loop of their own, and then joined. */
KERNEL void write_rows(RowWriter *writer, u32 start, u32 count)
{
    const RowLayout *layout = &writer->sink->layout;
    const Str after_row = layout->after_row;
    ColumnWriter *first = writer->columns;
    ColumnWriter *end = first + layout->slots.count;
    size_t size = count * after_row.size;
    for (ColumnWriter *column = first; column < end; column++)
        size += count * column->before.size + write_column(column, start, count);
    char *out = buffer_reserve(&writer->text, size + COPY_SLACK);
    bool notes_ends = layout->write_lead;
    for (u32 row = 0; row < count; row++) {
        for (const ColumnWriter *column = first; column < end; column++)
            out = put_padded(put_padded(out, column->before), column->texts[row]);
        out = put_padded(out, after_row);
        if (notes_ends)
            LIST_ADD(writer->text.arena, &writer->row_ends, out - writer->text.data);
    }
    writer->text.size += size;
    writer->rows += count;
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    RowWriter *writer = state;
    RowSink *sink = writer->sink;
    output_count(writer->context, sink->output, block);
    arena_reset(writer->block_arena);
    for (u32 i = 0; i < sink->layout.slots.count; i++) {
        ColumnWriter *column = &writer->columns[i];
        const Vector *vector = column->vector = block->columns[sink->layout.slots.items[i].column];
        bool repeats = vector->form != VECTOR_FLAT && vector->entries->rows <= block->rows / 2;
        column->entries = repeats ? text_write_all(writer->block_arena, column->writer, vector->entries) : NULL;
    }
    for (u32 row = 0; row < block->rows; row += LONGEST_RUN) {
        write_rows(writer, row, MIN(LONGEST_RUN, block->rows - row));
        if (writer->text.size >= FLUSH_BYTES && (writer->text.size >= LONGEST_LEAD_BYTES || is_next(writer, pipe)))
            flush(writer, pipe);
    }
    if (is_next(writer, pipe))
        flush(writer, pipe);
}

static void end_batch(void *state, Pipe *pipe)
{
    RowWriter *writer = state;
    flush(writer, pipe);
    writer->sink->batches_ended++;
}

static void *open_writer(Context *context, Sink *base)
{
    RowSink *sink = (RowSink *)base;
    const RowLayout *layout = &sink->layout;
    Arena *arena = context->arena;
    ColumnWriter *columns = ARENA_ZEROED(arena, ColumnWriter, layout->slots.count);
    for (u32 i = 0; i < layout->slots.count; i++) {
        const Slot *slot = &layout->slots.items[i];
        columns[i].before = i ? slot->before : str_format(arena, "%s%s", layout->between_rows.data, slot->before.data);
        columns[i].run = (TextRun){ { arena }, ARENA_ARRAY(arena, size_t, LONGEST_RUN) };
        buffer_reserve(&columns[i].run.text, 1);
        columns[i].writer = layout_writer(context, layout, slot, layout->indent);
    }
    return ARENA_NEW(arena, RowWriter, context, sink, columns, arena_child(arena), .text = { arena },
                     .numbered = { arena }, .repaired = { arena }, arena_child(arena));
}

static void finish(Context *context, Sink *base)
{
    RowSink *sink = (RowSink *)base;
    Buffer scratch = { context->arena };
    if (!sink->has_started)
        start(context, sink, &scratch);
    Buffer foot = { context->arena };
    layout_write_foot(context, &sink->layout, &foot, sink->rows, output_extras(sink->output));
    emit(context, sink, &scratch, buffer_finish(&foot));
}

void rows_write_single(void *state, Buffer *out, const Vector *const *columns, u32 row)
{
    RowWriter *writer = state;
    const RowLayout *layout = &writer->sink->layout;
    for (u32 i = 0; i < layout->slots.count; i++)
        writer->columns[i].vector = columns[layout->slots.items[i].column];
    void (*add)(Buffer *, Str) = layout->repairs_utf8 ? utf8_repair : buffer_add_str;
    add(out, (Str){ layout->head.data, layout->head.size });
    write_rows(writer, row, 1);
    add(out, take_text(writer, 0));
    layout_write_foot(writer->context, layout, out, 1, &(OutputExtras){ 0 });
}

Sink *rows_write(Context *context, const Format *format, Fields fields, Output *output)
{
    RowLayout layout = layout_create(context, format, fields);
    return (Sink *)ARENA_NEW(context->shared, RowSink, { open_writer, write_block, end_batch, .finish = finish },
                             layout, output);
}

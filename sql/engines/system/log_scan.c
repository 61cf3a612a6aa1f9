#include "sql/engines/system/log_scan.h"

#include <lz4.h>

#include "runtime/column/builder.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/system/log_records.h"
#include "sql/exec/evaluator.h"
#include "sql/functions/cast.h"
#include "sql/syntax/parser.h"

#define TASK_BYTES (512 * KIB)
#define USUAL_RECORD_BYTES 256

typedef struct {
    Source source;
    const LogTable *table;
    const Rights *rights;
    Fields fields;
    u32 number_count;
    Exprs columns;
    LogChunks chunks;
    LIST(u32) starts; /* the first chunk of each task, and then how many there are */
} LogScan;

typedef struct {
    Context viewer; /* only for asking what may be seen */
    const LogScan *scan;
    Evaluator *evaluator;
    u64 *numbers;
    Str *texts;
} LogReader;

static void *open_reader(Context *context, Source *source)
{
    const LogScan *scan = (const LogScan *)source;
    Arena *arena = context->arena;
    Context viewer = *context;
    viewer.query = ARENA_NEW(arena, Query, .user = context->query->user, .rights = scan->rights);
    return ARENA_NEW(arena, LogReader, viewer, scan,
                     evaluator_create(context, arena, scan->columns.items, scan->columns.count, NULL),
                     ARENA_ARRAY(arena, u64, scan->fields.count), ARENA_ARRAY(arena, Str, scan->fields.count));
}

static Cursor unpack(Arena *arena, const LogChunk *chunk)
{
    Str records = chunk->bytes;
    if (chunk->plain_size) {
        char *plain = arena_alloc(arena, chunk->plain_size);
        int size = LZ4_decompress_safe(records.data, plain, (int)records.size, (int)chunk->plain_size);
        records = (Str){ plain, MAX(size, 0) };
    }
    return cursor_over(records, CORRUPTED_DATA, "A record of the log");
}

static void add_record(LogReader *reader, Builder *fields, Cursor *records)
{
    const LogScan *scan = reader->scan;
    u32 number_count = scan->number_count, text_count = scan->fields.count - number_count;
    log_record_read(records, reader->numbers, number_count, reader->texts, text_count);
    if (!scan->table->shows(&reader->viewer, reader->texts))
        return;
    for (u32 i = 0; i < number_count; i++)
        *(u64 *)builder_add(&fields[i]) = reader->numbers[i];
    for (u32 i = 0; i < text_count; i++)
        builder_add_view(&fields[number_count + i], reader->texts[i]);
}

static bool read_task(void *state, u64 task, Pipe *pipe)
{
    LogReader *reader = state;
    const LogScan *scan = reader->scan;
    Arena *arena = pipe_arena(pipe);
    Builder *fields = ARENA_ARRAY(arena, Builder, scan->fields.count);
    FOR_EACH (field, scan->fields)
        fields[field->id] = builder_start(arena, field->type, TASK_BYTES / USUAL_RECORD_BYTES);
    for (u32 i = scan->starts.items[task]; i < scan->starts.items[task + 1]; i++)
        for (Cursor records = unpack(arena, &scan->chunks.items[i]); cursor_left(&records);)
            add_record(reader, fields, &records);
    Block stored = block_new(arena, scan->fields.count, fields->rows);
    if (!stored.rows)
        return true;
    for (u32 i = 0; i < stored.count; i++)
        stored.columns[i] = builder_finish(&fields[i]);
    Block shown = evaluator_run(reader->evaluator, arena, &stored);
    pipe_push(pipe, &shown);
    return true;
}

static void divide_into_tasks(Arena *arena, LogScan *scan)
{
    u64 bytes = TASK_BYTES;
    for (u32 i = 0; i < scan->chunks.count; i++) {
        if (bytes >= TASK_BYTES) {
            LIST_ADD(arena, &scan->starts, i);
            bytes = 0;
        }
        bytes += MAX(scan->chunks.items[i].plain_size, scan->chunks.items[i].bytes.size);
    }
    scan->source.task_count = scan->starts.count;
    LIST_ADD(arena, &scan->starts, scan->chunks.count);
}

Source *log_scan(Context *context, const LogTable *table, const Rights *rights, const Relation *relation,
                 const ScanRequest *request)
{
    Arena *shared = context->shared;
    LogScan *scan = ARENA_NEW(shared, LogScan, { .open = open_reader, .read = read_task }, table, rights,
                              structure_parse(shared, str_of(table->fields)));
    FOR_EACH (field, scan->fields)
        scan->number_count += !type_is_string(field->type);
    for (u32 i = 0; i < request->column_count; i++) {
        const Field *column = &relation->fields.items[request->columns[i].position];
        const char *formula = table->formulas[column->id];
        const Expr *value = analyze_expression(
            context, parse_expression(shared, formula ? str_of(formula) : column->name), scan->fields);
        LIST_ADD(shared, &scan->columns, expr_cast(context, value, column->type, CAST_SQL));
    }
    scan->chunks = context->host->monitor->read_log(context, table->kind);
    divide_into_tasks(shared, scan);
    return &scan->source;
}

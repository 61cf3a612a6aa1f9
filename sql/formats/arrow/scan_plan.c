/* The planner's side of a scan: finds the messages of a file or a stream, and cuts them into tasks. */
#include "sql/formats/arrow/scan.h"

#define MAGIC_SIZE (sizeof ARROW_MAGIC - 1)
#define TASK_ROWS (2 * (u64)BLOCK_ROWS)
#define TASK_BYTES (4 * MIB)
#define MOST_TASKS_A_BATCH 256

typedef struct {
    Context *context;
    Arena *scratch; /* for one file */
    const ReadRequest *request;
    const Origin *origin;
    OriginReader reader;
    ArrowFile *file;
    FlatTable footer;  /* absent from a stream */
    u64 stream_offset; /* of the message after the schema */
    LIST(ArrowTask) tasks;
    u64 rows;
    u64 batch_count;
} Planning;

static bool has_magic_at(const OriginReader *reader, u64 offset)
{
    char magic[MAGIC_SIZE];
    origin_read(reader, magic, offset, sizeof magic);
    return memcmp(magic, ARROW_MAGIC, sizeof magic) == 0;
}

/* People mix up Arrow and ArrowStream, so the first bytes tell which it is. */
static FlatTable find_schema(Planning *planning)
{
    const OriginReader *reader = &planning->reader;
    u64 size = planning->origin->size;
    planning->footer = (FlatTable){ 0 };
    if (!has_magic_at(reader, 0)) {
        FlatTable table;
        ArrowMessage message = arrow_message_read(reader, planning->scratch, 0, &table);
        arrow_expect(message.kind == HOLDS_SCHEMA, "it does not start with a schema");
        planning->stream_offset = message.body_offset + message.body_size;
        return flat_table(table, MESSAGE_HEADER);
    }
    u32 footer_size;
    u64 footer_end = size - MAGIC_SIZE - sizeof footer_size;
    arrow_expect(has_magic_at(reader, size - MAGIC_SIZE), "it is cut short: it does not end with '" ARROW_MAGIC "'");
    origin_read(reader, &footer_size, footer_end, sizeof footer_size);
    planning->footer = flat_root(origin_load(reader, planning->scratch, footer_end - footer_size, footer_size));
    return flat_table(planning->footer, FOOTER_SCHEMA);
}

static const Type *column_type(void *state, u32 column)
{
    Planning *planning = state;
    return arrow_column_type(planning->context->shared, &planning->file->schema.columns[column]);
}

static StoredColumns read_columns(Planning *planning)
{
    Context *context = planning->context;
    const Settings *settings = context->settings;
    planning->reader = origin_open(context, planning->scratch, planning->origin);
    ArrowSchema schema = arrow_schema_parse(context->shared, find_schema(planning));
    planning->file = ARENA_NEW(context->shared, ArrowFile, .schema = schema);
    Str *names = ARENA_ARRAY(planning->scratch, Str, schema.count);
    for (u32 i = 0; i < schema.count; i++)
        names[i] = schema.columns[i].name;
    return (StoredColumns){
        "Arrow",
        { settings->input_format_arrow_case_insensitive_column_matching, !settings->input_format_null_as_default },
        settings->input_format_arrow_allow_missing_columns,
        settings->input_format_arrow_skip_columns_with_unsupported_types_in_schema_inference,
        schema.count,
        names,
        column_type,
        planning,
    };
}

static StoredColumns columns_to_infer(Context *context, Arena *scratch, const Origin *origin)
{
    return read_columns(ARENA_NEW(scratch, Planning, context, scratch, .origin = origin));
}

Fields arrow_infer(Context *context, const Format *format, Input *input)
{
    Nullability asked = stored_asked_nullability(context->settings);
    return stored_apply_nullability(context, stored_infer(context, input, columns_to_infer), asked, asked);
}

static ArrowMessage add_message(Planning *planning, u64 offset)
{
    context_check(planning->context);
    ArrowFile *file = planning->file;
    Arena *arena = arena_child(planning->scratch);
    ArrowMessage message = arrow_message_read(&planning->reader, arena, offset, &(FlatTable){ 0 });
    arena_destroy(arena);
    arrow_expect(message.kind != HOLDS_SCHEMA, "it has two schemas");
    message.dictionaries_before = file->dictionaries.count;
    if (message.kind == HOLDS_DICTIONARY)
        LIST_ADD(planning->context->shared, &file->dictionaries, message);
    else if (message.rows)
        LIST_ADD(planning->context->shared, &file->batches, message);
    return message;
}

static void add_listed(Planning *planning, u32 list, MessageKind kind)
{
    FlatList extents = flat_list(planning->footer, list, sizeof(ArrowExtent));
    u64 bytes = 0;
    for (u32 i = 0; i < extents.count; i++) {
        ArrowMessage message = add_message(planning, load_u64(extents.items + i * sizeof(ArrowExtent)));
        bytes += message.body_offset + message.body_size - message.offset;
        arrow_expect(bytes <= planning->origin->size, "its footer lists more than it holds");
        arrow_expect(message.kind == kind, "its footer points at the wrong kind of message");
    }
}

/* A stream may end without its end mark. What follows the mark would be lost, so it is refused. */
static void add_streamed(Planning *planning)
{
    for (u64 offset = planning->stream_offset; offset < planning->origin->size;) {
        ArrowMessage message = add_message(planning, offset);
        offset = message.body_offset + message.body_size;
        if (!message.kind) {
            arrow_expect(planning->origin->size - offset < sizeof(u64), "more follows the end of its stream");
            break;
        }
    }
}

/* A compressed buffer can only be read whole, so such a batch is not shared. */
static void cut_tasks(Planning *planning)
{
    Arena *shared = planning->context->shared;
    const ArrowFile *file = planning->file;
    for (u32 first = 0, end = 0; first < file->batches.count; first = end) {
        u64 rows = 0;
        for (u64 bytes = 0; end < file->batches.count && rows < BLOCK_ROWS / 2 && bytes < TASK_BYTES; end++) {
            if (end > first && file->batches.items[end].rows > TASK_ROWS)
                break;
            rows += file->batches.items[end].rows;
            bytes += file->batches.items[end].body_size;
        }
        bool is_split = end - first == 1 && !file->batches.items[first].is_packed;
        u64 step = is_split ? MAX(TASK_ROWS, ROUND_UP(rows / MOST_TASKS_A_BATCH, BLOCK_ROWS)) : rows;
        for (u64 row = 0; row < rows; row += step)
            LIST_ADD(shared, &planning->tasks, (ArrowTask){ file, first, end - first, row, row + step });
        planning->rows += rows;
    }
    planning->batch_count += file->batches.count;
}

static void plan_file(void *data)
{
    Planning *planning = data;
    StoredColumns stored = read_columns(planning);
    planning->file->matches = stored_match(planning->context, &stored, planning->request, planning->origin);
    if (planning->footer.at) {
        add_listed(planning, FOOTER_DICTIONARIES, HOLDS_DICTIONARY);
        add_listed(planning, FOOTER_BATCHES, HOLDS_BATCH);
    } else {
        add_streamed(planning);
    }
    cut_tasks(planning);
    arena_reset(planning->scratch);
}

Source *arrow_plan_scan(Context *context, const Format *format, const ReadRequest *request)
{
    Planning planning = { context, arena_child(context->arena), request };
    u32 file_count = origin_run_each(context, request->input, &planning.origin, plan_file, &planning);
    arena_destroy(planning.scratch);
    Source source = { NULL,
                      arrow_scan_open,
                      arrow_scan_read,
                      planning.tasks.count,
                      planning.rows,
                      str_format(context->shared, "Files: %u\nBatches: %lu", file_count, planning.batch_count) };
    return (Source *)ARENA_NEW(context->shared, ArrowScan, source, planning.tasks.items);
}

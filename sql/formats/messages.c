#include "sql/formats/messages.h"

#include "sql/exec/collect.h"
#include "sql/exec/program.h"
#include "sql/formats/read/loader.h"
#include "sql/host.h"

#define TASK_BYTES MIB
#define TASK_MESSAGES 16384
/* A message that is read alone holds on to some kilobytes until its task ends. */
#define TASK_MESSAGES_ALONE 256

typedef struct {
    u32 first;
    u32 end;
    Str span; /* all their texts lie within it */
    LIST(MessageRows) blocks;
} Task;

typedef struct {
    Source source;
    Messages messages;
    ReadRequest request;
    const Shape *shape; /* NULL if each message has one of its own */
    MessageFault *faults;
    LIST(Task) tasks;
} MessageSource;

/* One task, while it runs. */
typedef struct {
    Referee referee;
    Context *context;
    Arena *arena;
    MessageSource *source;
    Task *task;
    Blocks blocks;
    LIST(u32) origins;
    bool has_faults;

    u32 next; /* message */
    Str rest; /* of the one before it */
    u32 rows_before_tile;
} Reading;

static void note_fault(Reading *reading, u32 message, ErrorCode code, Str text)
{
    MessageFault *fault = &reading->source->faults[message];
    if (!fault->code)
        *fault = (MessageFault){ code, str_copy(reading->context->shared, text) };
    reading->has_faults = true;
}

static const Syntax *syntax_of(const Format *format)
{
    return ((const TextFormat *)format->data)->syntax;
}

/* JSON's rows may come as an array. */
static Str rows_within(const Syntax *syntax, Str text)
{
    Str trimmed = syntax == &json_object_syntax || syntax == &json_text_syntax ? bytes_trim(text) : (Str){ 0 };
    bool is_array = trimmed.size >= 2 && trimmed.data[0] == '[' && trimmed.data[trimmed.size - 1] == ']';
    return is_array ? str_slice(trimmed, 1, trimmed.size - 2) : text;
}

static void split_rest(Reading *reading, Tile *tile, const Syntax *syntax)
{
    u32 row = tile->rows;
    tile->at = reading->rest.data;
    tile->end = str_end(reading->rest);
    syntax->split(tile);
    for (; row < tile->rows; row++)
        LIST_ADD(reading->arena, &reading->origins, reading->next - 1);
    if (tile->problem_at) {
        note_fault(reading, reading->next - 1, tile->problem.code, str_of(tile->problem.message));
        tile->problem_at = NULL;
        tile->at = tile->end;
    }
    reading->rest = str_between(tile->at, tile->end);
}

static bool fill_tile(Referee *referee, Tile *tile)
{
    Reading *reading = (Reading *)referee;
    const Messages *messages = &reading->source->messages;
    const Syntax *syntax = syntax_of(messages->format);
    reading->rows_before_tile = reading->origins.count;
    tile->rows = 0;
    while (tile->rows < tile->capacity && (reading->rest.size || reading->next < reading->task->end)) {
        if (reading->rest.size)
            split_rest(reading, tile, syntax);
        else if (messages->texts[reading->next++].size)
            reading->rest = rows_within(syntax, messages->texts[reading->next - 1]);
    }
    tile->end = str_end(reading->task->span);
    return tile->rows;
}

static void reject_value(Referee *referee, u32 row, const Field *field, const Error *error)
{
    Reading *reading = (Reading *)referee;
    note_fault(reading, reading->origins.items[reading->rows_before_tile + row], error->code,
               str_format(reading->arena, "Column `%.*s`: %s", STR_ARG(field->name), error->message));
}

/* Tiles run across messages, so that columns are converted in long loops, as a file's are. */
static void read_together(void *data)
{
    Reading *reading = data;
    const MessageSource *source = reading->source;
    Arena *shared = reading->context->shared;
    Piece piece = { reading->task->span, .shape = source->shape };
    Loader *loader = loader_create(reading->context, shared, &source->request, syntax_of(source->messages.format),
                                   &piece, NULL, NULL);
    loader_defer_to(loader, &reading->referee);
    for (Block block; loader_next(loader, shared, &block);)
        LIST_ADD(reading->arena, &reading->blocks, block);
}

static void recruit_nobody(Context *context, u32 executors)
{
}

static CatalogReader *refuse_catalog(Context *context)
{
    fail(NOT_IMPLEMENTED, "A message cannot hold a subquery or call a SQL function");
}

/* As a small query within this process, which works for any format. */
static void read_alone(void *data)
{
    Reading *reading = data;
    const MessageSource *source = reading->source;
    Host host = *reading->context->host;
    host.run = program_work;
    host.recruit = recruit_nobody;
    host.catalog = refuse_catalog;
    Context local = *reading->context;
    local.host = &host;
    local.arena = local.shared = reading->arena;

    ReadRequest request = source->request;
    request.input = &(Input){ .head = source->messages.texts[reading->next], .compression = STR("none") };
    const Format *format = source->messages.format;
    Sink *sink = collect_create(&local);
    program_run_pipeline(&local, format->read(&local, format, &request), request.fields.count, sink);
    Blocks blocks = collect_result(sink);
    FOR_EACH (block, blocks) {
        LIST_ADD(reading->arena, &reading->blocks, *block);
        for (u32 row = 0; row < block->rows; row++)
            LIST_ADD(reading->arena, &reading->origins, reading->next);
    }
}

/* Returns false for a failure that is the data's fault, and passes any other on. */
static bool attempt(void body(void *), Reading *reading, Error *error)
{
    bool succeeded = guard(body, reading, error);
    context_check(reading->context);
    if (!succeeded && (error->code == MEMORY_LIMIT_EXCEEDED || error->code == ACCESS_DENIED))
        fail_with(error);
    return succeeded;
}

static void read_each_alone(Reading *reading)
{
    reading->blocks.count = reading->origins.count = 0;
    for (reading->next = reading->task->first; reading->next < reading->task->end; reading->next++) {
        Error error;
        if (reading->source->messages.texts[reading->next].size && !attempt(read_alone, reading, &error))
            note_fault(reading, reading->next, error.code, str_of(error.message));
    }
}

static void publish(Reading *reading, Block block, const u32 *origins)
{
    Arena *shared = reading->context->shared;
    if (block.rows)
        LIST_ADD(shared, &reading->task->blocks,
                 (MessageRows){ block, arena_copy(shared, origins, block.rows * sizeof *origins) });
}

/* All that has been read, and then a row of defaults. */
static Block join_blocks(const Reading *reading)
{
    Arena *arena = reading->arena;
    Fields fields = reading->source->messages.fields;
    u32 count = reading->blocks.count;
    Block joined = block_new(arena, fields.count, reading->origins.count + 1);
    const Vector **pieces = ARENA_ARRAY(arena, const Vector *, count + 1);
    for (u32 column = 0; column < fields.count; column++) {
        for (u32 i = 0; i < count; i++)
            pieces[i] = reading->blocks.items[i].columns[column];
        pieces[count] = vector_defaults(arena, fields.items[column].type, 1);
        joined.columns[column] = vector_concat(arena, fields.items[column].type, pieces, count + 1);
    }
    return joined;
}

/* Leaves out broken messages' rows, and puts in the rows of defaults. */
static void publish_mended(Reading *reading)
{
    Arena *arena = reading->arena;
    const Messages *messages = &reading->source->messages;
    LIST(u32) rows = { 0 };
    LIST(u32) origins = { 0 };
    u32 row = 0;
    for (u32 message = reading->task->first; message < reading->task->end; message++) {
        bool is_broken = reading->source->faults[message].code;
        for (; row < reading->origins.count && reading->origins.items[row] == message; row++)
            if (!is_broken)
                LIST_ADD(arena, &rows, row);
        if (is_broken ? messages->shows_broken : messages->shows_absent && !messages->texts[message].data)
            LIST_ADD(arena, &rows, reading->origins.count);
        while (origins.count < rows.count)
            LIST_ADD(arena, &origins, message);
    }
    if (!rows.count)
        return;
    Block joined = join_blocks(reading);
    Block kept = block_gather(arena, &joined, rows.items, rows.count);
    publish(reading, block_copy(reading->context->shared, &kept), origins.items);
}

static bool shows_any_absent(const Messages *messages, const Task *task)
{
    for (u32 i = task->first; messages->shows_absent && i < task->end; i++)
        if (!messages->texts[i].data)
            return true;
    return false;
}

static void *open_reading(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, Reading, { fill_tile, reject_value }, context, arena_child(context->arena),
                     (MessageSource *)source);
}

static bool read_task(void *state, u64 number, Pipe *pipe)
{
    Reading reading = *(const Reading *)state;
    reading.task = &reading.source->tasks.items[number];
    reading.next = reading.task->first;
    bool is_read = reading.source->shape && attempt(read_together, &reading, &(Error){ 0 });
    if (!is_read)
        read_each_alone(&reading);
    if (!is_read || reading.has_faults || shows_any_absent(&reading.source->messages, reading.task)) {
        publish_mended(&reading);
    } else {
        for (u32 i = 0, row = 0; i < reading.blocks.count; row += reading.blocks.items[i++].rows)
            publish(&reading, reading.blocks.items[i], reading.origins.items + row);
    }
    arena_reset(reading.arena);
    return true;
}

/* It is found from no text, so that what a message means does not depend on its neighbours. */
static const Shape *common_shape(Context *context, const Messages *messages)
{
    const TextFormat *format = messages->format->read == text_source ? messages->format->data : NULL;
    static const Syntax *const only_rows[] = { &csv_syntax,       &tab_separated_syntax, &tskv_syntax,
                                               &regexp_syntax,    &line_syntax,          &blob_syntax,
                                               &values_syntax,    &json_object_syntax,   &json_text_syntax,
                                               &json_array_syntax };
    for (size_t i = 0; format && format->header == HEADER_NONE && i < COUNT_OF(only_rows); i++)
        if (format->syntax == only_rows[i])
            return shape_find(context, &(Structure){ format, &(Input){ 0 }, messages->fields }, "the message",
                              str_copy(context->arena, STR("")), true, &(size_t){ 0 });
    return NULL;
}

static void cut_tasks(Context *context, MessageSource *source)
{
    const Messages *messages = &source->messages;
    u32 most = source->shape ? TASK_MESSAGES : TASK_MESSAGES_ALONE;
    for (u32 next = 0; next < messages->count;) {
        Task task = { next, .span = STR("") };
        for (; next < messages->count && next - task.first < most && task.span.size < TASK_BYTES; next++) {
            Str text = messages->texts[next];
            if (text.size)
                task.span = str_between(task.span.size ? task.span.data : text.data, str_end(text));
        }
        task.end = next;
        LIST_ADD(context->shared, &source->tasks, task);
    }
    source->source.task_count = source->tasks.count;
}

ReadMessages messages_read(Context *context, const Messages *messages)
{
    Arena *shared = context->shared;
    ScanColumn *columns = ARENA_ZEROED(shared, ScanColumn, messages->fields.count);
    for (u32 i = 0; i < messages->fields.count; i++)
        columns[i].position = i;
    MessageSource *source = ARENA_NEW(
        shared, MessageSource, { NULL, open_reading, read_task, .estimated_rows = messages->count }, *messages,
        { NULL, messages->fields, ARENA_NEW(shared, ScanRequest, columns, messages->fields.count) },
        common_shape(context, messages), ARENA_ZEROED(shared, MessageFault, messages->count));
    cut_tasks(context, source);
    /* Tasks leave their blocks in the region, and push none. */
    program_run_pipeline(context, &source->source, 0, collect_create(context));
    ReadMessages read = { .faults = source->faults };
    FOR_EACH (task, source->tasks)
        FOR_EACH (block, task->blocks)
            LIST_ADD(shared, &read.blocks, *block);
    return read;
}

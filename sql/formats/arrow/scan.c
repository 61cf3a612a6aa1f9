/* An executor's side of a scan. */
#include "sql/formats/arrow/scan.h"

#include "runtime/column/builder.h"
#include "sql/formats/arrow/decode.h"
#include "sql/formats/container/delivery.h"

/* Wide rows come in shorter blocks. */
#define BLOCK_BYTES (32 * MIB)

/* One field's dictionary, as the messages before `applied` left it. */
typedef struct {
    Arena *arena;
    Builder entries;
    u32 applied;
} Dictionary;

typedef struct {
    Context *context;
    const ArrowScan *scan;
    Packer *packer;

    Arena *file_arena;
    const ArrowFile *file;
    OriginReader reader;
    Dictionary *dictionaries;

    Arena *batch_arena;
    const ArrowMessage *message;
    ArrowBatch *batch; /* opened when a column is first needed */
    u64 first_row;
    u32 rows;
} Scanner;

void *arrow_scan_open(Context *context, Source *source)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, Scanner, context, (const ArrowScan *)source, packer_create(arena), arena_child(arena),
                     .batch_arena = arena_child(arena));
}

static void enter_file(Scanner *scanner, const ArrowFile *file)
{
    arena_reset(scanner->file_arena);
    scanner->file = file;
    scanner->reader = origin_open(scanner->context, scanner->file_arena, file->matches->origin);
    scanner->dictionaries = ARENA_ZEROED(scanner->file_arena, Dictionary, file->schema.dictionary_count);
}

static void clear_dictionary(Dictionary *dictionary, const Type *type)
{
    arena_reset(dictionary->arena);
    dictionary->entries = builder_start(dictionary->arena, type, 0);
    builder_add_default(&dictionary->entries);
}

static const Vector *find_dictionary(void *state, const ArrowField *field);

static void extend_dictionary(Scanner *scanner, Dictionary *dictionary, const ArrowField *values,
                              const ArrowMessage *message)
{
    context_check(scanner->context);
    Arena *arena = arena_child(dictionary->arena);
    ArrowDecoder decoder = { arrow_batch_open(arena, &scanner->reader, scanner->packer, message->offset, values, 1),
                             arena, find_dictionary, scanner };
    const Vector *added = vector_copy(dictionary->arena, arrow_decode(&decoder, values, 0, message->rows));
    for (u32 row = 0; row < added->rows; row++)
        builder_add_row(&dictionary->entries, added, row);
    arena_destroy(arena);
}

/* An executor meets batches in order, so a dictionary only moves forward. Those that were replaced are never read. */
static const Vector *find_dictionary(void *state, const ArrowField *field)
{
    Scanner *scanner = state;
    Dictionary *dictionary = &scanner->dictionaries[field->dictionary];
    const ArrowMessage *messages = scanner->file->dictionaries.items;
    u32 end = scanner->message->dictionaries_before;
    bool is_replaced = !dictionary->arena;
    if (!dictionary->arena)
        dictionary->arena = arena_child(scanner->file_arena);
    for (u32 i = dictionary->applied; i < end; i++) {
        if (messages[i].dictionary_id == field->dictionary_id && !messages[i].is_delta) {
            dictionary->applied = i;
            is_replaced = true;
        }
    }
    if (is_replaced)
        clear_dictionary(dictionary, field->type);
    for (; dictionary->applied < end; dictionary->applied++) {
        if (messages[dictionary->applied].dictionary_id == field->dictionary_id)
            extend_dictionary(scanner, dictionary, field->children, &messages[dictionary->applied]);
    }
    Builder so_far = dictionary->entries;
    return builder_finish(&so_far);
}

static const Vector *decode(void *state, Arena *arena, u32 slot)
{
    Scanner *scanner = state;
    const ArrowFile *file = scanner->file;
    if (!scanner->batch)
        scanner->batch = arrow_batch_open(scanner->batch_arena, &scanner->reader, scanner->packer,
                                          scanner->message->offset, file->schema.columns, file->schema.count);
    return arrow_decode(&(ArrowDecoder){ scanner->batch, arena, find_dictionary, scanner },
                        &file->schema.columns[file->matches->slots.items[slot]], scanner->first_row, scanner->rows);
}

static bool push_batch(Scanner *scanner, Pipe *pipe, const ArrowTask *task, const ArrowMessage *message)
{
    u64 block_rows = MIN(BLOCK_ROWS, 1 + BLOCK_BYTES / (1 + message->body_size / message->rows));
    u64 end = MIN(task->end_row, message->rows);
    bool is_wanted = true;
    scanner->message = message;
    for (scanner->first_row = task->first_row; is_wanted && scanner->first_row < end;
         scanner->first_row += scanner->rows) {
        scanner->rows = MIN(block_rows, end - scanner->first_row);
        is_wanted =
            deliver(scanner->context, pipe, task->file->matches, (StoredBlock){ scanner, scanner->rows, decode });
    }
    arena_reset(scanner->batch_arena);
    scanner->batch = NULL;
    return is_wanted;
}

bool arrow_scan_read(void *state, u64 task_number, Pipe *pipe)
{
    Scanner *scanner = state;
    const ArrowTask *task = &scanner->scan->tasks[task_number];
    const ArrowMessage *messages = task->file->batches.items + task->first_batch;
    if (task->file != scanner->file || messages < scanner->message)
        enter_file(scanner, task->file);
    for (u32 i = 0; i < task->batch_count && push_batch(scanner, pipe, task, &messages[i]); i++)
        continue;
    return true;
}

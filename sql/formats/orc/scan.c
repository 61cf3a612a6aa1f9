/* An executor's side of a scan. A task is a stripe. */
#include "sql/formats/orc/scan.h"

#include "runtime/column/builder.h"
#include "sql/formats/container/delivery.h"
#include "sql/formats/orc/column_reader.h"
#include "sql/functions/number.h"

typedef struct {
    OrcReader *reader; /* opened when it is first needed */
    u64 next_row;
} Slot;

typedef struct {
    const OrcScan *scan;
    OrcSource source;
    Arena *file_arena;
    Arena *stripe_arena;
    const OrcFile *file;

    const OrcTask *task;
    OrcLayout layout; /* read when the first column is */
    Slot *slots;
    u64 first_row; /* of the current block */
    u32 rows;
} Scanner;

void *orc_scan_open(Context *context, Source *source)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, Scanner, (const OrcScan *)source, orc_source(context, arena), arena_child(arena),
                     arena_child(arena));
}

static void expect_streams(const Scanner *scanner)
{
    const OrcFile *file = scanner->file;
    LIST(Stretch) stretches = { 0 };
    for (const OrcNode *node = file->nodes; node < file->nodes + file->matches->slots.count; node++) {
        for (u32 column = node->number; column < node->end; column++) {
            for (u32 kind = 0; kind < STREAM_KINDS; kind++) {
                Stretch stream = scanner->layout.columns[column].streams[kind];
                if (stream.end > stream.start)
                    LIST_ADD(scanner->stripe_arena, &stretches, stream);
            }
        }
    }
    windows_expect(scanner->source.file.remote, scanner->stripe_arena, stretches.items, stretches.count);
}

static void read_layout(Scanner *scanner)
{
    scanner->layout =
        orc_read_layout(scanner->stripe_arena, &scanner->source, &scanner->task->stripe, scanner->file->column_count);
    if (scanner->source.file.remote)
        expect_streams(scanner);
}

static const Vector *decode(void *state, Arena *arena, u32 position)
{
    Scanner *scanner = state;
    Slot *slot = &scanner->slots[position];
    if (!scanner->layout.columns)
        read_layout(scanner);
    if (!slot->reader)
        slot->reader =
            orc_reader_open(scanner->stripe_arena, &scanner->source, &scanner->layout, &scanner->file->nodes[position]);
    /* Runs can only be decoded in order, so the blocks that were not asked for are, too. */
    for (; slot->next_row < scanner->first_row; slot->next_row += scanner->file->block_rows) {
        Arena *scratch = arena_child(arena);
        context_check(scanner->source.context);
        orc_reader_read(slot->reader, scratch, scanner->file->block_rows);
        arena_destroy(scratch);
    }
    slot->next_row += scanner->rows;
    return orc_reader_read(slot->reader, arena, scanner->rows);
}

static const Vector *find_bounds(void *state, Arena *arena, u32 slot, bool *has_nulls)
{
    const Scanner *scanner = state;
    const OrcStatistics *statistics = &scanner->task->statistics[slot];
    const Type *type = scanner->file->nodes[slot].type;
    if (!statistics->has_range || statistics->least < type_least(type) || statistics->greatest > type_greatest(type))
        return NULL;
    *has_nulls = statistics->has_nulls;
    Builder bounds = builder_start(arena, type, 2);
    builder_add_integer(&bounds, statistics->least);
    builder_add_integer(&bounds, statistics->greatest);
    return builder_finish(&bounds);
}

static void enter_file(Scanner *scanner, const OrcFile *file)
{
    arena_reset(scanner->file_arena);
    scanner->file = file;
    scanner->source.file = origin_open(scanner->source.context, scanner->file_arena, file->matches->origin);
    scanner->source.codec = file->codec;
}

bool orc_scan_read(void *state, u64 task_number, Pipe *pipe)
{
    Scanner *scanner = state;
    const OrcTask *task = &scanner->scan->tasks[task_number];
    const OrcFile *file = task->file;
    if (file != scanner->file)
        enter_file(scanner, file);
    scanner->task = task;
    scanner->layout = (OrcLayout){ 0 };
    scanner->slots = ARENA_ZEROED(scanner->stripe_arena, Slot, file->matches->slots.count);
    bool is_wanted = true;
    for (scanner->first_row = 0; is_wanted && scanner->first_row < task->stripe.rows;
         scanner->first_row += scanner->rows) {
        scanner->rows = MIN(file->block_rows, task->stripe.rows - scanner->first_row);
        is_wanted = deliver(scanner->source.context, pipe, file->matches,
                            (StoredBlock){ scanner, scanner->rows, decode, task->statistics ? find_bounds : NULL });
    }
    if (scanner->source.file.remote)
        windows_expect(scanner->source.file.remote, scanner->file_arena, NULL, 0);
    arena_reset(scanner->stripe_arena);
    return true;
}

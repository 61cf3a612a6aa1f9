/* An executor's side of a scan. */
#include "sql/formats/parquet/scan.h"

#include "sql/formats/container/delivery.h"
#include "sql/formats/parquet/column_reader.h"
#include "sql/outside/web/windows.h"

typedef struct {
    const ParquetScan *scan;
    PageSource pages;

    Arena *file_arena;
    const ScanFile *file;
    Arena *group_arena;
    const ScanGroup *group;
    ColumnReader **readers; /* by slot; each is opened when it is first needed */
    u64 first_row;          /* of the current block, in its group */
    u32 rows;
} Scanner;

void *parquet_scan_open(Context *context, Source *source)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, Scanner, (const ParquetScan *)source,
                     { context, .packer = packer_create(arena), .scratch = { arena } },
                     .file_arena = arena_child(arena), .group_arena = arena_child(arena));
}

static void leave_group(Scanner *scanner)
{
    arena_reset(scanner->group_arena);
    scanner->group = NULL;
}

static void expect_chunks(const Scanner *scanner, const ScanGroup *group)
{
    Stretch *stretches = ARENA_ARRAY(scanner->group_arena, Stretch, group->chunk_count);
    for (u32 i = 0; i < group->chunk_count; i++) {
        const ColumnChunk *chunk = &group->chunks[i];
        stretches[i] = (Stretch){ chunk->offset, chunk->offset + chunk->compressed_size + USUAL_HEADER };
    }
    windows_expect(scanner->pages.file.remote, scanner->group_arena, stretches, group->chunk_count);
}

static void enter_group(Scanner *scanner, const ScanGroup *group)
{
    leave_group(scanner);
    if (group->file != scanner->file) {
        arena_reset(scanner->file_arena);
        scanner->file = group->file;
        scanner->pages.file = origin_open(scanner->pages.context, scanner->file_arena, group->file->matches->origin);
    }
    if (scanner->pages.file.remote)
        expect_chunks(scanner, group);
    scanner->group = group;
    scanner->readers = ARENA_ZEROED(scanner->group_arena, ColumnReader *, group->file->matches->slots.count);
}

static ColumnReader *reader_of(Scanner *scanner, u32 slot)
{
    const ScanSlot *column = &scanner->file->slots[slot];
    if (!scanner->readers[slot])
        scanner->readers[slot] = column_reader_open(scanner->group_arena, &scanner->pages, column->node,
                                                    scanner->group->chunks + column->first_chunk);
    return scanner->readers[slot];
}

static const Vector *decode(void *state, Arena *arena, u32 slot)
{
    Scanner *scanner = state;
    return column_reader_read(reader_of(scanner, slot), arena, scanner->first_row, scanner->rows);
}

static const Vector *find_bounds(void *state, Arena *arena, u32 slot, bool *has_nulls)
{
    Scanner *scanner = state;
    return column_reader_bounds(reader_of(scanner, slot), arena, scanner->first_row, scanner->rows, has_nulls);
}

bool parquet_scan_read(void *state, u64 task_number, Pipe *pipe)
{
    Scanner *scanner = state;
    const ScanTask *task = &scanner->scan->tasks[task_number];
    const ScanGroup *group = task->group;
    if (group != scanner->group || task->first_row < scanner->first_row)
        enter_group(scanner, group);

    u64 end = task->first_row + task->rows;
    bool is_wanted = true;
    for (scanner->first_row = task->first_row; is_wanted && scanner->first_row < end;) {
        scanner->rows = MIN(group->block_rows, end - scanner->first_row);
        is_wanted = deliver(scanner->pages.context, pipe, group->file->matches,
                            (StoredBlock){ scanner, scanner->rows, decode, find_bounds });
        scanner->first_row += scanner->rows;
    }
    if (end == group->rows)
        leave_group(scanner);
    return true;
}

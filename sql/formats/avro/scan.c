/* A task is a range of a file's bytes. It finds the first marker that starts there, and reads the block after each
 * marker until one starts beyond it. */
#include "sql/formats/avro/scan.h"

#include "runtime/base/fuzzing.h"
#include "sql/formats/avro/decode.h"
#include "sql/formats/avro/header.h"
#include "sql/formats/container/delivery.h"

#define TASK_BYTES (2 * MIB)
/* Read with a task's own bytes, so that its last block seldom needs another read. */
#define READ_AHEAD (64 * KIB)
#define BLOCK_BYTES (8 * MIB)
#define LARGEST_BLOCK GIB
#define MOST_EMPTY_ROWS (1 << 24)
#define LONGEST_COUNTS 20

typedef struct {
    AvroHeader header;
    const Origin *origin;
    const Matches *matches;
} AvroFile;

typedef struct {
    const AvroFile *file;
    u64 start;
    u64 end;
} AvroTask;

typedef struct {
    Source source;
    LIST(AvroTask) tasks;
} AvroScan;

static const Type *column_type(void *state, u32 column)
{
    return ((const AvroFile *)state)->header.record->children[column]->type;
}

static StoredColumns read_columns(Context *context, AvroFile *file)
{
    const Settings *settings = context->settings;
    file->header = avro_header_read(context, file->origin);
    const AvroNode *record = file->header.record;
    AdaptRules rules = { .refuses_nulls =
                             !settings->input_format_null_as_default && !settings->input_format_avro_null_as_default,
                         .keeps_bits = true };
    return (StoredColumns){ "Avro",
                            rules,
                            settings->input_format_avro_allow_missing_fields,
                            .count = record->child_count,
                            record->names,
                            column_type,
                            file };
}

static StoredColumns columns_to_infer(Context *context, Arena *scratch, const Origin *origin)
{
    return read_columns(context, ARENA_NEW(scratch, AvroFile, .origin = origin));
}

Fields avro_infer(Context *context, const Format *format, Input *input)
{
    return stored_apply_nullability(context, stored_infer(context, input, columns_to_infer), NULLABLE_AS_STORED,
                                    NULLABLE_AS_STORED);
}

typedef struct {
    Context *context;
    const AvroScan *scan;
    Packer *packer;

    const AvroTask *task;
    const AvroFile *file;
    Arena *task_arena;
    OriginReader reader;
    Buffer held;   /* the file, from the task's start */
    u64 marker_at; /* in `held`, before the next block */

    Arena *unpacked_arena;
    AvroBytes bytes; /* of the current block */
    u64 rows_left;

    Arena *column_arena;
    Builder **columns; /* by field */
    u32 rows;
} Scanner;

static void *open_scanner(Context *context, Source *source)
{
    Arena *arena = context->arena;
    return ARENA_NEW(arena, Scanner, context, (const AvroScan *)source, packer_create(arena),
                     .task_arena = arena_child(arena), .unpacked_arena = arena_child(arena),
                     .column_arena = arena_child(arena));
}

static u64 bytes_from_start(const Scanner *scanner)
{
    return scanner->file->origin->size - scanner->task->start;
}

/* Earlier strings may point into what was held, so it moves without being freed. */
static void hold(Scanner *scanner, u64 size)
{
    Buffer *held = &scanner->held;
    size = MIN(size, bytes_from_start(scanner));
    if (size <= held->size)
        return;
    size = MIN(size + READ_AHEAD, bytes_from_start(scanner));
    char *larger = arena_alloc(scanner->task_arena, size);
    if (held->size)
        memcpy(larger, held->data, held->size);
    origin_read(&scanner->reader, larger + held->size, scanner->task->start + held->size, size - held->size);
    *held = (Buffer){ .data = larger, size };
}

/* Where the first that starts from `start` up to `end` does; `end` if none does. */
static u64 find_marker(Scanner *scanner, u64 start, u64 end)
{
    hold(scanner, end + AVRO_SYNC_SIZE - 1);
    size_t size = MIN(scanner->held.size, end + AVRO_SYNC_SIZE - 1) - start;
    const char *found = memmem(scanner->held.data + start, size, scanner->file->header.marker, AVRO_SYNC_SIZE);
    return found ? (u64)(found - scanner->held.data) : end;
}

/* Snappy's blocks end in a checksum of what they hold. */
static Str unpack(Scanner *scanner, Str stored)
{
    Packing packing = scanner->file->header.packing;
    size_t checksum_size = packing == PACKING_SNAPPY ? sizeof(u32) : 0;
    avro_expect(stored.size >= checksum_size, "a block lacks its checksum");
    stored.size -= checksum_size;
    Str bytes = packer_unpack_all(scanner->packer, scanner->unpacked_arena, packing, stored, LARGEST_BLOCK);
    avro_expect(bytes.data, "a block does not decompress, or to over 1 GiB");
    bool is_intact = !checksum_size || packer_checksum(bytes) == __builtin_bswap32(load_u32(stored.data + stored.size));
    avro_expect(is_intact || IS_FUZZING, "a block fails its checksum");
    return bytes;
}

/* False at the task's end. */
static bool next_block(Scanner *scanner)
{
    const AvroHeader *header = &scanner->file->header;
    u64 range = scanner->task->end - scanner->task->start;
    u64 start = scanner->marker_at + AVRO_SYNC_SIZE;
    if (scanner->marker_at >= range || start == bytes_from_start(scanner))
        return false;
    context_check(scanner->context);
    hold(scanner, start + LONGEST_COUNTS);
    AvroBytes counts = avro_bytes((Str){ scanner->held.data + start, scanner->held.size - start });
    scanner->rows_left = avro_take_long(&counts);
    u64 size = avro_take_long(&counts);
    start = (const char *)counts.at - scanner->held.data;
    avro_expect(size <= LARGEST_BLOCK, "a block claims over 1 GiB");
    avro_expect(start + size + AVRO_SYNC_SIZE <= bytes_from_start(scanner), "it is cut short");
    u64 end = scanner->marker_at = start + size;
    hold(scanner, end + AVRO_SYNC_SIZE);
    avro_expect(memcmp(scanner->held.data + end, header->marker, AVRO_SYNC_SIZE) == 0,
                "a block does not end in the marker");
    /* Otherwise a later task would start inside this block. */
    avro_expect(end < range || find_marker(scanner, range, end) == end, "a block holds the file's own marker");
    Str bytes = unpack(scanner, (Str){ scanner->held.data + start, size });
    avro_expect(scanner->rows_left <= (header->record->takes_no_bytes ? MOST_EMPTY_ROWS : bytes.size),
                "a block claims more rows than it can hold");
    scanner->bytes = avro_bytes(bytes);
    return true;
}

static void start_columns(Scanner *scanner)
{
    Arena *arena = scanner->column_arena;
    const AvroNode *record = scanner->file->header.record;
    arena_reset(arena);
    if (!scanner->rows_left)
        arena_reset(scanner->unpacked_arena);
    scanner->rows = 0;
    scanner->columns = ARENA_ZEROED(arena, Builder *, record->child_count);
    u32 expected_rows = MIN(BLOCK_ROWS, scanner->held.size / record->weight);
    FOR_EACH (field, scanner->file->matches->slots) {
        Builder builder = builder_start(arena, record->children[*field]->type, expected_rows);
        scanner->columns[*field] = arena_copy(arena, &builder, sizeof builder);
    }
}

/* Leaves no rows at the task's end. It goes on to another block only if it started with one, so that memory is freed.
 */
static void fill_columns(void *data)
{
    Scanner *scanner = data;
    bool is_resuming = scanner->rows_left;
    start_columns(scanner);
    do {
        if (!scanner->rows_left && !next_block(scanner))
            return;
        u32 rows = MIN(scanner->rows_left, BLOCK_ROWS - scanner->rows);
        avro_decode_rows(&scanner->bytes, scanner->file->header.record, scanner->columns, rows);
        scanner->rows += rows;
        scanner->rows_left -= rows;
        avro_expect(scanner->rows_left || scanner->bytes.at == scanner->bytes.end, "a block holds more than its rows");
    } while (!scanner->rows ||
             (!is_resuming && scanner->rows < BLOCK_ROWS / 2 && arena_size(scanner->unpacked_arena) < BLOCK_BYTES));
}

static const Vector *finish_column(void *state, Arena *arena, u32 slot)
{
    const Scanner *scanner = state;
    return builder_finish(scanner->columns[scanner->file->matches->slots.items[slot]]);
}

static bool read_task(void *state, u64 number, Pipe *pipe)
{
    Scanner *scanner = state;
    const AvroTask *task = scanner->task = &scanner->scan->tasks.items[number];
    const AvroFile *file = scanner->file = task->file;
    arena_reset(scanner->task_arena);
    scanner->reader = origin_open(scanner->context, scanner->task_arena, file->origin);
    scanner->held = (Buffer){ 0 };
    scanner->rows_left = 0;
    scanner->marker_at = find_marker(scanner, 0, task->end - task->start);
    do
        origin_run(file->origin, NULL, fill_columns, scanner);
    while (scanner->rows &&
           deliver(scanner->context, pipe, file->matches, (StoredBlock){ scanner, scanner->rows, finish_column }));
    return true;
}

typedef struct {
    Context *context;
    const ReadRequest *request;
    AvroScan *scan;
    const Origin *origin;
} Planning;

static void plan_file(void *data)
{
    const Planning *planning = data;
    Context *context = planning->context;
    const Origin *origin = planning->origin;
    AvroFile *file = ARENA_NEW(context->shared, AvroFile, .origin = origin);
    StoredColumns stored = read_columns(context, file);
    file->matches = stored_match(context, &stored, planning->request, origin);
    for (u64 start = file->header.size - AVRO_SYNC_SIZE; start < origin->size; start += TASK_BYTES)
        LIST_ADD(context->shared, &planning->scan->tasks,
                 (AvroTask){ file, start, MIN(start + TASK_BYTES, origin->size) });
}

Source *avro_plan_scan(Context *context, const Format *format, const ReadRequest *request)
{
    AvroScan *scan = ARENA_NEW(context->shared, AvroScan, { NULL, open_scanner, read_task });
    Planning planning = { context, request, scan };
    u32 file_count = origin_run_each(context, request->input, &planning.origin, plan_file, &planning);
    scan->source.task_count = scan->tasks.count;
    scan->source.description = str_format(context->shared, "Files: %u", file_count);
    return &scan->source;
}

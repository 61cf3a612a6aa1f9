#include "sql/engines/merge_tree/new_part.h"

#include "sql/engines/derived/derived.h"
#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/row_buffer.h"
#include "sql/exec/evaluator.h"
#include "sql/host.h"

#define MOST_GATHERED_BYTES (16 * MIB)

struct PartMaker {
    Context *context;
    const Table *table;
    PieceMaker *pieces;
    PartColumn *columns;
    Evaluator *primary_key;
    Evaluator *partition_key;
    Exprs partition_columns;
    ExpiryClock *clock; /* NULL without TTL */

    Arena *part_arena;
    PartHistory history;
    PartWriter *writer; /* NULL until the part has rows */
    Block partition_value;
    u64 copied_bytes; /* as they would be uncompressed */
    Arena *gathered_arena;
    RowBuffer *gathered; /* NULL while it would be empty */
};

u32 full_segment_rows(const Table *table)
{
    u32 wanted = table->settings.index_granularity;
    u32 granule_rows = wanted ? MIN(wanted, BLOCK_ROWS) : GRANULE_ROWS;
    return BLOCK_ROWS / granule_rows * granule_rows;
}

size_t working_memory(const Context *context, size_t wanted)
{
    u64 limit = context->host->memory_limit ? context->host->memory_limit : UINT64_MAX;
    if (context->settings->max_memory_usage)
        limit = MIN(limit, context->settings->max_memory_usage);
    return MIN(wanted, limit / 4 / context_executors(context));
}

PartMaker *part_maker_create(Context *context, Arena *arena, const Table *table)
{
    return part_maker_over(context, arena, table, piece_maker_create(context, arena, table));
}

PartMaker *part_maker_over(Context *context, Arena *arena, const Table *table, PieceMaker *pieces)
{
    PartMaker *maker = ARENA_NEW(arena, PartMaker, context, table, pieces, stored_columns(arena, table));
    Exprs key = table->primary_key.exprs;
    maker->primary_key = evaluator_create(context, arena, key.items, key.count, NULL);
    key = table->partition_key.exprs;
    maker->partition_key = evaluator_create(context, arena, key.items, key.count, NULL);
    maker->partition_columns = partition_columns(context, table);
    maker->clock = expiry_clock_create(context, arena, table);
    maker->part_arena = arena_child(arena);
    maker->gathered_arena = arena_child(arena);
    return maker;
}

void part_maker_begin(PartMaker *maker, PartHistory history)
{
    maker->history = history;
    maker->copied_bytes = 0;
    if (maker->clock)
        expiry_clock_start(maker->clock, history.expired_at);
}

static void open_writer(PartMaker *maker, const Block *partition_value)
{
    maker->partition_value = block_copy(maker->part_arena, partition_value);
    maker->writer =
        piece_begin(maker->pieces, maker->part_arena, (PartOptions){ maker->columns, maker->table->fields.count });
}

static void add_segment(PartMaker *maker, Arena *scratch, const Block *rows)
{
    if (!maker->writer) {
        Block first_row = block_slice(scratch, rows, 0, 1);
        Block value = evaluator_run(maker->partition_key, scratch, &first_row);
        open_writer(maker, &value);
    }
    if (maker->clock) {
        const Codec *codec = expiry_clock_see(maker->clock, scratch, rows);
        for (u32 i = 0; i < rows->count; i++)
            maker->columns[i].codec = codec ? *codec : maker->table->columns[i].codec;
    }
    Block keys = evaluator_run(maker->primary_key, scratch, rows);
    part_writer_add(maker->writer, rows, &keys);
}

static void add_segments(PartMaker *maker, const Block *rows)
{
    u32 segment_rows = full_segment_rows(maker->table);
    for (u32 start = 0; start < rows->rows; start += segment_rows) {
        context_check(maker->context);
        Arena *scratch = arena_child(maker->part_arena);
        Block segment = block_slice(scratch, rows, start, MIN(segment_rows, rows->rows - start));
        add_segment(maker, scratch, &segment);
        arena_destroy(scratch);
    }
}

static void write_gathered(PartMaker *maker)
{
    if (!maker->gathered)
        return;
    Block rows = row_buffer_finish(maker->gathered);
    add_segments(maker, &rows);
    arena_reset(maker->gathered_arena);
    maker->gathered = NULL;
}

void part_maker_add(PartMaker *maker, const Block *rows)
{
    write_gathered(maker);
    add_segments(maker, rows);
}

void part_maker_gather(PartMaker *maker, const Block *rows)
{
    u32 enough = full_segment_rows(maker->table) / 2;
    if (rows->rows >= enough)
        part_maker_add(maker, rows);
    if (rows->rows >= enough || rows->rows == 0)
        return;
    if (!maker->gathered)
        maker->gathered = row_buffer_create(maker->gathered_arena, maker->table->fields, rows->rows);
    row_buffer_add(maker->gathered, rows);
    if (row_buffer_rows(maker->gathered) >= enough || row_buffer_bytes(maker->gathered) > MOST_GATHERED_BYTES)
        write_gathered(maker);
}

void part_maker_copy(PartMaker *maker, const CatalogPart *record, Part *part, u32 segment)
{
    const Table *table = maker->table;
    write_gathered(maker);
    Arena *scratch = arena_child(maker->part_arena);
    if (!maker->writer) {
        Block value = summary_partition_values(scratch, table, record, 1);
        open_writer(maker, &value);
    }
    if (maker->clock)
        expiry_clock_read(maker->clock, scratch, stored_segment(part, segment));
    Block index = stored_index(scratch, table, part, table->primary_key.exprs.count);
    part_writer_copy(maker->writer, part, segment, &index);
    f64 share = (f64)part_segments(part)[segment].rows / (f64)record->rows;
    maker->copied_bytes += (u64)(share * (f64)summary_of(record).uncompressed_bytes);
    arena_destroy(scratch);
}

void part_maker_derive(PartMaker *maker, CatalogPart *part)
{
    derived_build(maker->context, maker->table, maker->pieces, part);
}

void part_maker_sync(PartMaker *maker)
{
    piece_maker_sync(maker->pieces);
}

CatalogPart part_maker_finish(PartMaker *maker)
{
    Context *context = maker->context;
    Arena *arena = maker->part_arena;
    write_gathered(maker);
    if (!maker->writer)
        return (CatalogPart){ 0 };
    PartSummary written;
    PartPiece piece = piece_finish(maker->pieces, maker->writer, &written);
    CatalogPart part = { .rows = written.rows, .pieces = { arena_copy(context->shared, &piece, sizeof piece), 1 } };
    part.partition = str_copy(context->shared, partition_id(arena, &maker->partition_value));
    Summary summary = summary_make(arena, maker->table, maker->partition_columns, stored_open(context, arena, &part),
                                   &maker->partition_value);
    summary.uncompressed_bytes = written.uncompressed_bytes + maker->copied_bytes;
    if (maker->history.is_folded && engine_folds(maker->table->engine))
        summary.fold_signature = fold_signature(arena, maker->table);
    if (maker->clock)
        summary.expiry = expiry_clock_stop(maker->clock);
    part.summary = summary_encode(context->shared, &summary);
    arena_reset(arena);
    maker->writer = NULL;
    part_maker_derive(maker, &part);
    return part;
}

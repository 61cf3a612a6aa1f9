/* Each executor buffers a batch of the input, sorts it by partition and key, and writes a part for each partition. */
#include <stdlib.h>

#include "runtime/base/clock.h"
#include "sql/engines/merge_tree/fold.h"
#include "sql/engines/merge_tree/merge.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/new_part.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/row_buffer.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/exec/evaluator.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"

#define BATCH_ROWS (1 << 20)
#define BATCH_BYTES (512 * MIB)
/* What sorting needs for each row, beside the row itself. */
#define SORT_BYTES_PER_ROW 32
/* Neighbours below both of these are merged before the commit. */
#define SMALL_PART_ROWS (BLOCK_ROWS / 4)
#define SMALL_PART_BYTES MIB
/* Each part of a partition past this many delays an insert by a millisecond, up to a second. */
#define CROWDED_PARTS 1000
#define LONGEST_DELAY_MS 1000

typedef struct {
    Link link;
    u64 batch;
    u64 sequence; /* within its executor */
    CatalogPart part;
} WrittenPart;

typedef struct {
    Sink sink;
    const Table *table;
    bool folds;
    Links written;
} InsertSink;

typedef struct {
    Context *context;
    InsertSink *insert;
    PartMaker *maker;
    Evaluator *keys; /* the partition key, then the sorting key */
    size_t most_bytes;
    Arena *batch_arena;
    Folding *folding;  /* NULL if rows are kept as they come */
    RowBuffer *buffer; /* NULL while it would be empty */
    u32 previous_rows;
    u64 sequence;
} Inserter;

static void *open_insert(Context *context, Sink *sink)
{
    Arena *arena = context->arena;
    InsertSink *insert = (InsertSink *)sink;
    const Table *table = insert->table;
    Exprs keys = { table->partition_key.exprs.items, table->partition_key.exprs.count };
    FOR_EACH (expr, table->sorting_key.exprs)
        LIST_ADD(arena, &keys, *expr);
    return ARENA_NEW(arena, Inserter, context, insert, part_maker_create(context, arena, table),
                     evaluator_create(context, arena, keys.items, keys.count, NULL),
                     working_memory(context, BATCH_BYTES), arena_child(arena),
                     insert->folds ? folding_create(context, arena, table, NULL) : NULL);
}

typedef LIST(u32) RowNumbers;

/* Where each partition ends in the sorted order. `keys` begins with the partition key. */
static RowNumbers find_partition_ends(const Inserter *inserter, Block keys, const u32 *order, u32 count)
{
    Arena *arena = inserter->batch_arena;
    Block sorted = block_new(arena, inserter->insert->table->partition_key.exprs.count, count);
    const SortKey *sort_keys = ascending_keys(arena, sorted.count);
    for (u32 i = 0; i < sorted.count; i++)
        sorted.columns[i] = vector_dictionary(arena, keys.columns[i], order, count);
    u64 most = inserter->context->settings->max_partitions_per_insert_block;
    RowNumbers ends = { 0 };
    for (u32 row = 0; row < sorted.rows;) {
        if (most && ends.count == most)
            fail(TOO_MANY_PARTS,
                 "One batch of this INSERT has rows of more than %lu partitions. Use a coarser partition key, or "
                 "raise max_partitions_per_insert_block",
                 most);
        row = sorted_search(&sorted, row, &sorted, row, sort_keys, true);
        LIST_ADD(arena, &ends, row);
    }
    return ends;
}

static void write_part(Inserter *inserter, const Block *rows, u64 batch)
{
    part_maker_begin(inserter->maker, (PartHistory){ inserter->folding != NULL });
    part_maker_add(inserter->maker, rows);
    WrittenPart *written = ARENA_NEW(inserter->context->shared, WrittenPart, .batch = batch, inserter->sequence++,
                                     part_maker_finish(inserter->maker));
    links_add(&inserter->insert->written, &written->link);
}

static void flush(void *state, Pipe *pipe)
{
    Inserter *inserter = state;
    Arena *arena = inserter->batch_arena;
    if (!inserter->buffer)
        return;
    Block rows = row_buffer_finish(inserter->buffer);
    Block keys = evaluator_run(inserter->keys, arena, &rows);
    Folded kept = { sort_by_all_columns(arena, &keys), rows.rows };
    if (inserter->folding)
        kept = folding_run(inserter->folding, arena, &rows, &keys, kept.rows);
    RowNumbers ends = find_partition_ends(inserter, keys, kept.rows, kept.count);
    inserter->previous_rows = rows.rows;
    rows = folded_buffer(arena, inserter->buffer, &rows, &kept);
    for (u32 i = 0, start = 0; i < ends.count; start = ends.items[i++]) {
        Arena *scratch = arena_child(arena);
        Block partition = block_slice(scratch, &rows, start, ends.items[i] - start);
        write_part(inserter, &partition, pipe_batch(pipe));
        arena_destroy(scratch);
    }
    inserter->buffer = NULL;
    arena_reset(arena);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    Inserter *inserter = state;
    if (!inserter->buffer) {
        /* Batches tend to be alike, and a buffer that starts large enough is never copied. */
        u32 expected_rows = MAX(block->rows, inserter->previous_rows + inserter->previous_rows / 8);
        inserter->buffer = row_buffer_create(inserter->batch_arena, inserter->insert->table->fields, expected_rows);
    }
    row_buffer_add(inserter->buffer, block);
    size_t rows = row_buffer_rows(inserter->buffer);
    if (rows >= 2 * BATCH_ROWS || row_buffer_bytes(inserter->buffer) + rows * SORT_BYTES_PER_ROW > inserter->most_bytes)
        flush(inserter, pipe);
}

static void close_insert(void *state)
{
    part_maker_sync(((Inserter *)state)->maker);
}

static void wait_for_merges(Context *context, const Table *table)
{
    if (table->stored.part_count <= CROWDED_PARTS)
        return;
    u32 count = catalog_count_newest_partition(context->host->catalog(context), context->arena, table->stored.id);
    u64 until_ns = clock_now_ns() + MIN(count - MIN(count, CROWDED_PARTS), LONGEST_DELAY_MS) * NS_PER_MS;
    for (u64 now_ns = clock_now_ns(); now_ns < until_ns; now_ns = clock_now_ns()) {
        u32 seen = event_read(&context->query->changed);
        context_check(context);
        event_wait(&context->query->changed, seen, until_ns - now_ns);
    }
}

Sink *merge_tree_sink(Context *context, const Table *table, bool folds)
{
    wait_for_merges(context, table);
    Sink sink = { open_insert, write_block, flush, close_insert, .batch_rows = BATCH_ROWS };
    return &ARENA_NEW(context->shared, InsertSink, sink, table, folds)->sink;
}

static int compare_by_input(const void *a, const void *b)
{
    const WrittenPart *left = a;
    const WrittenPart *right = b;
    if (left->batch != right->batch)
        return left->batch < right->batch ? -1 : 1;
    return (left->sequence > right->sequence) - (left->sequence < right->sequence);
}

static int compare_by_partition(const void *a, const void *b)
{
    int order = str_compare(((const WrittenPart *)a)->part.partition, ((const WrittenPart *)b)->part.partition);
    return order ? order : compare_by_input(a, b);
}

static bool is_small(const CatalogPart *part)
{
    return part->rows < SMALL_PART_ROWS && catalog_part_bytes(part) < SMALL_PART_BYTES;
}

CatalogParts merge_tree_written_parts(Context *context, Sink *sink)
{
    const InsertSink *insert = (const InsertSink *)sink;
    LIST(WrittenPart) written = { 0 };
    for (const Link *link = insert->written; link; link = link->next)
        LIST_ADD(context->arena, &written, *(const WrittenPart *)link);
    if (written.count == 0)
        return (CatalogParts){ 0 };
    qsort(written.items, written.count, sizeof(WrittenPart), compare_by_partition);
    CatalogParts parts = { ARENA_ARRAY(context->shared, CatalogPart, written.count) };
    FOR_EACH (one, written)
        parts.items[parts.count++] = one->part;
    return merge_neighbours(context, insert->table, parts, is_small, (MergeRules){ .folds = insert->folds });
}

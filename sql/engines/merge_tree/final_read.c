/* One task of FINAL. It reads the keys of each part's rows in the task's range, folds them a batch at a time, and
 * leaves the other columns to be read on demand, only for the rows that are kept. */
#include "runtime/column/overlay.h"
#include "sql/engines/merge_tree/final_tasks.h"
#include "sql/engines/merge_tree/fold.h"
#include "sql/engines/merge_tree/segment.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"

#define BATCH_ROWS (8 * BLOCK_ROWS)
/* A batch of at least this many rows goes on a segment at a time, and not in the key's order. */
#define MANY_ROWS BLOCK_ROWS

/* Rows of one segment, with their sorting keys. */
typedef struct {
    Arena *arena;
    SegmentReader reader;
    Block keys;
} Chunk;

typedef LIST(Chunk) Chunks;

typedef struct {
    const CatalogPart *record;
    Part *part;
    const GranuleRun *run; /* the one that holds `granule`, or the next */
    const GranuleRun *runs_end;
    u32 granule; /* the first that has not been read */
    u32 end_granule;
    Chunks waiting;
} PartCursor;

typedef struct {
    Context *context;
    const FinalScan *scan;
    Folding *folding;
    bool *key_reads;
    bool *fold_reads;
    bool *filter_reads;
    Evaluator *filter; /* NULL if all rows are folded */
    Evaluator *key;
    const SortKey *sort_keys;

    Arena *parts_arena;
    const FoldedParts *parts;
    Part **opened;

    Arena *task_arena;
    const FinalTask *task;
    PartCursor *cursors;
    u64 waiting_rows;
} FinalReader;

void *final_open(Context *context, Source *source)
{
    Arena *arena = context->arena;
    const FinalScan *scan = (const FinalScan *)source;
    const Table *table = scan->table;
    FinalReader *reader = ARENA_NEW(arena, FinalReader, context, scan);
    reader->key_reads = ARENA_ZEROED(arena, bool, table->fields.count);
    reader->fold_reads = ARENA_ZEROED(arena, bool, table->fields.count);
    bool *wanted = ARENA_ZEROED(arena, bool, scan->relation->fields.count);
    for (u32 i = 0; i < scan->column_count; i++)
        wanted[scan->columns[i].position] = true;
    reader->folding = folding_create(context, arena, table, wanted);
    folding_mark_reads(reader->folding, context, reader->fold_reads);
    Exprs key = table->sorting_key.exprs;
    mark_columns(context, reader->key_reads, key);
    reader->key = evaluator_create(context, arena, key.items, key.count, NULL);
    if (scan->folded) {
        reader->filter_reads = ARENA_ZEROED(arena, bool, table->fields.count);
        mark_columns(context, reader->filter_reads, (Exprs){ (const Expr **)&scan->folded, 1 });
        reader->filter = evaluator_create(context, arena, &scan->folded, 1, NULL);
    }
    reader->sort_keys = ascending_keys(arena, key.count);
    reader->parts_arena = arena_child(arena);
    reader->task_arena = arena_child(arena);
    return reader;
}

/* How many of the sorted keys come before a cut. */
static u32 count_before_cut(const FinalReader *reader, Block keys, u32 cut)
{
    const Block *cuts = &reader->parts->cuts;
    keys.count = cuts->count;
    return sorted_search(&keys, 0, cuts, cut, reader->sort_keys, false);
}

static bool has_unread(PartCursor *cursor)
{
    while (cursor->run < cursor->runs_end && cursor->run->end <= cursor->granule)
        cursor->run++;
    if (cursor->run == cursor->runs_end)
        return false;
    cursor->granule = MAX(cursor->granule, cursor->run->first);
    return cursor->granule < cursor->end_granule;
}

static Chunk chunk_slice(const Chunk *chunk, u32 start, u32 end)
{
    Chunk slice = *chunk;
    if (end - start == chunk->keys.rows)
        return slice;
    StoredRows *rows = &slice.reader.rows;
    if (!rows->rows) {
        u32 *all = ARENA_ARRAY(chunk->arena, u32, rows->count);
        for (u32 row = 0; row < rows->count; row++)
            all[row] = row;
        rows->rows = all;
    }
    rows->rows += start;
    rows->count = end - start;
    slice.keys = block_slice(chunk->arena, &chunk->keys, start, end - start);
    return slice;
}

static StoredRows rows_to_fold(const FinalReader *reader, Arena *arena, StoredRows rows)
{
    rows = stored_alive(arena, rows);
    if (!reader->filter || !rows.count)
        return rows;
    Block columns = stored_read_block(arena, reader->scan->table, reader->filter_reads, rows);
    const u8 *passes = mask_of_true(arena, evaluator_run(reader->filter, arena, &columns).columns[0]);
    Selection passed = mask_select(arena, passes, rows.count);
    return stored_choose(arena, rows, passed.rows, passed.count);
}

/* What it reads may all be deleted, or outside the task. */
static void read_chunk(FinalReader *reader, PartCursor *cursor)
{
    const FinalScan *scan = reader->scan;
    Arena *arena = arena_child(reader->task_arena);
    u32 number = segment_of_granule(cursor->part, cursor->granule);
    const PartSegment *segment = &part_segments(cursor->part)[number];
    u32 end = MIN(MIN(cursor->end_granule, cursor->run->end), segment->first_granule + segment->granule_count);
    Span span = segment_span(segment, cursor->granule, end);
    cursor->granule = end;
    StoredRows rows = rows_to_fold(reader, arena, segment_rows_in(arena, cursor->part, number, &span, 1));
    Chunk chunk = { arena, { scan->table, scan->relation, scan->columns, cursor->record, rows } };
    if (rows.count) {
        Block columns = stored_read_block(arena, scan->table, reader->key_reads, rows);
        chunk.keys = evaluator_run(reader->key, arena, &columns);
        u32 cut = reader->task->cut;
        chunk = chunk_slice(&chunk, cut > 0 ? count_before_cut(reader, chunk.keys, cut - 1) : 0,
                            cut < reader->parts->cuts.rows ? count_before_cut(reader, chunk.keys, cut) : rows.count);
    }
    reader->waiting_rows += chunk.keys.rows;
    if (chunk.keys.rows)
        LIST_ADD(reader->task_arena, &cursor->waiting, chunk);
    else
        arena_destroy(arena);
}

static void start_task(FinalReader *reader, const FinalTask *task)
{
    const Table *table = reader->scan->table;
    u32 count = task->parts->parts.count;
    if (reader->parts != task->parts) {
        arena_reset(reader->parts_arena);
        reader->parts = task->parts;
        reader->opened = ARENA_ZEROED(reader->parts_arena, Part *, count);
    }
    arena_reset(reader->task_arena);
    reader->task = task;
    reader->waiting_rows = 0;
    reader->cursors = ARENA_ARRAY(reader->task_arena, PartCursor, count);
    for (u32 i = 0; i < count; i++) {
        PartRuns runs = task->parts->parts.items[i];
        const CatalogPart *record = &table->stored.parts.items[runs.runs->part];
        if (!reader->opened[i])
            reader->opened[i] = stored_open(reader->context, reader->parts_arena, record);
        Part *part = reader->opened[i];
        Block index = stored_index(reader->task_arena, table, part, task->parts->cuts.count);
        u32 first = task->cut > 0 ? MAX(count_before_cut(reader, index, task->cut - 1), 1) - 1 : 0;
        u32 end = task->cut < task->parts->cuts.rows ? count_before_cut(reader, index, task->cut) : index.rows;
        reader->cursors[i] =
            (PartCursor){ record, part, runs.runs, runs.runs + runs.count, first, MIN(end, index.rows - 1) };
    }
}

static const Block *last_keys(const PartCursor *cursor)
{
    return &cursor->waiting.items[cursor->waiting.count - 1].keys;
}

/* The cursor whose unread rows may come first, which has rows waiting; NULL once all is read. */
static PartCursor *first_to_end(FinalReader *reader)
{
    PartCursor *first = NULL;
    for (PartCursor *cursor = reader->cursors; cursor < reader->cursors + reader->parts->parts.count; cursor++) {
        while (!cursor->waiting.count && has_unread(cursor))
            read_chunk(reader, cursor);
        if (!has_unread(cursor))
            continue;
        const Block *own = last_keys(cursor);
        if (!first || sort_compare(own, own->rows - 1, last_keys(first), last_keys(first)->rows - 1, reader->sort_keys,
                                   own->count) < 0)
            first = cursor;
    }
    return first;
}

/* Takes the waiting rows that come before the last of `bound`, or all if that is NULL. A chunk that is taken whole
 * brings its arena. */
static Chunks take_batch(FinalReader *reader, Arena *arena, const PartCursor *bound)
{
    Block limit = bound ? *last_keys(bound) : (Block){ 0 };
    Chunks batch = { 0 };
    for (PartCursor *cursor = reader->cursors; cursor < reader->cursors + reader->parts->parts.count; cursor++) {
        u32 left = 0;
        FOR_EACH (chunk, cursor->waiting) {
            u32 rows = chunk->keys.rows;
            u32 end = bound ? sorted_search(&chunk->keys, 0, &limit, limit.rows - 1, reader->sort_keys, false) : rows;
            Chunk taken = chunk_slice(chunk, 0, end);
            if (end < rows) {
                cursor->waiting.items[left++] = chunk_slice(chunk, end, rows);
                taken.arena = NULL;
            }
            if (end)
                LIST_ADD(arena, &batch, taken);
            reader->waiting_rows -= end;
        }
        cursor->waiting.count = left;
    }
    return batch;
}

typedef struct {
    const FinalReader *reader;
    Chunks chunks;
    Folded folded;
} FoldedBatch;

static const Vector *fetch_folded(void *state, Arena *arena, u32 column, const u32 *rows, u32 count)
{
    const FoldedBatch *batch = state;
    const FinalScan *scan = batch->reader->scan;
    u32 position = scan->columns[column].position;
    const Folded *folded = &batch->folded;
    const Vector *values = folded->values && position < scan->table->fields.count ? folded->values[position] : NULL;
    if (!values) {
        const Vector **pieces = ARENA_ARRAY(arena, const Vector *, batch->chunks.count);
        for (u32 i = 0; i < batch->chunks.count; i++) {
            LazyBlock block = segment_block(&batch->chunks.items[i].reader);
            pieces[i] = block.fetch(block.state, arena, column, NULL, block.rows);
        }
        values = vector_chain(arena, scan->relation->fields.items[position].type, pieces, batch->chunks.count);
        values = vector_gather(arena, values, folded->rows, folded->count);
    }
    return vector_gather(arena, values, rows, count);
}

static Folded fold_batch(FinalReader *reader, Arena *arena, Chunks chunks)
{
    const Table *table = reader->scan->table;
    Block *all_keys = ARENA_ARRAY(arena, Block, chunks.count);
    for (u32 i = 0; i < chunks.count; i++)
        all_keys[i] = chunks.items[i].keys;
    Block keys = block_concat(arena, all_keys, chunks.count);
    const u32 *order = chunks.count > 1 ? sort_by_all_columns(arena, &keys) : NULL;
    Block rows = { keys.rows, table->fields.count, ARENA_ZEROED(arena, const Vector *, table->fields.count) };
    const Vector **pieces = ARENA_ARRAY(arena, const Vector *, chunks.count);
    FOR_EACH (field, table->fields) {
        if (!reader->fold_reads[field->id])
            continue;
        for (u32 i = 0; i < chunks.count; i++)
            pieces[i] = stored_read(arena, table, field->id, chunks.items[i].reader.rows);
        rows.columns[field->id] = vector_chain(arena, field->type, pieces, chunks.count);
    }
    return folding_run(reader->folding, arena, &rows, &keys, order);
}

static bool push_by_segment(Arena *arena, Pipe *pipe, const FoldedBatch *batch)
{
    u32 rows = 0;
    FOR_EACH (chunk, batch->chunks)
        rows += chunk->keys.rows;
    u8 *is_kept = ARENA_ZEROED(arena, u8, rows);
    for (u32 i = 0; i < batch->folded.count; i++)
        is_kept[batch->folded.rows[i]] = true;
    FOR_EACH (chunk, batch->chunks) {
        Selection kept = mask_select(pipe_arena(pipe), is_kept, chunk->keys.rows);
        is_kept += chunk->keys.rows;
        chunk->reader.rows = stored_choose(pipe_arena(pipe), chunk->reader.rows, kept.rows, kept.count);
        LazyBlock block = segment_block(&chunk->reader);
        if (!pipe_push_lazy(pipe, &block))
            return false;
    }
    return true;
}

/* False when no more rows are wanted. */
static bool push_batch(FinalReader *reader, Pipe *pipe, const PartCursor *bound)
{
    Arena *arena = arena_child(reader->task_arena);
    FoldedBatch batch = { reader, take_batch(reader, arena, bound) };
    if (batch.chunks.count)
        batch.folded = fold_batch(reader, arena, batch.chunks);
    bool wants_more = batch.folded.count >= MANY_ROWS && !batch.folded.values
                          ? push_by_segment(arena, pipe, &batch)
                          : pipe_push_lazy(pipe, &(LazyBlock){ &batch, batch.folded.count, fetch_folded });
    FOR_EACH (chunk, batch.chunks)
        if (chunk->arena)
            arena_destroy(chunk->arena);
    arena_destroy(arena);
    return wants_more;
}

bool final_read(void *state, u64 task, Pipe *pipe)
{
    FinalReader *reader = state;
    start_task(reader, &reader->scan->tasks.items[task]);
    u64 enough = BATCH_ROWS;
    for (PartCursor *bound; (bound = first_to_end(reader)); read_chunk(reader, bound)) {
        context_check(reader->context);
        if (reader->waiting_rows < enough)
            continue;
        if (!push_batch(reader, pipe, bound))
            return true;
        enough = reader->waiting_rows + BATCH_ROWS;
    }
    push_batch(reader, pipe, NULL);
    return true;
}

#include "sql/engines/merge_tree/patch.h"

#include "runtime/column/overlay.h"
#include "sql/engines/derived/derived.h"
#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/new_piece.h"
#include "sql/engines/merge_tree/segment.h"

#define FEWEST_BATCH_ROWS (1 << 20)
/* With more patches than this, beside those that one change makes, a part's are gathered into one. */
#define MOST_PATCHES 16

typedef struct {
    Link link;
    u32 part;
    u64 rows;
    PartPiece piece;
} Patch;

typedef struct {
    Sink sink;
    const Table *table;
    PatchedColumns columns;
    Links patches;
} PatchSink;

typedef struct {
    Context *context;
    PatchSink *sink;
    PieceMaker *pieces;
    PartColumn *columns;
    const Vector **untouched; /* a NULL for each column */

    Arena *patch_arena;
    PartWriter *writer; /* NULL between patches */
    Part *part;
    Patch patch;
    u32 next_segment;
} Patcher;

static void *open_patcher(Context *context, Sink *base)
{
    Arena *arena = context->arena;
    PatchSink *sink = (PatchSink *)base;
    u32 count = sink->columns.count;
    PartColumn *columns = ARENA_ARRAY(arena, PartColumn, count);
    for (u32 i = 0; i < count; i++)
        columns[i] = sink->columns.items[i].column;
    return ARENA_NEW(arena, Patcher, context, sink, piece_maker_create(context, arena, sink->table), columns,
                     ARENA_ZEROED(arena, const Vector *, count), arena_child(arena));
}

static void end_patch(void *state, Pipe *pipe)
{
    Patcher *patcher = state;
    if (!patcher->writer)
        return;
    patcher->patch.piece = piece_finish(patcher->pieces, patcher->writer, NULL);
    Patch *patch = arena_copy(patcher->context->shared, &patcher->patch, sizeof *patch);
    links_add(&patcher->sink->patches, &patch->link);
    arena_reset(patcher->patch_arena);
    patcher->writer = NULL;
}

static void begin_patch(Patcher *patcher, u32 number, u64 first_row)
{
    const CatalogPart *record = &patcher->sink->table->stored.parts.items[number];
    patcher->patch = (Patch){ .part = number };
    patcher->part = stored_open(patcher->context, patcher->patch_arena, record);
    patcher->next_segment = segment_of_row(patcher->part, first_row);
    PartOptions options = { patcher->columns, patcher->sink->columns.count, .first_segment = patcher->next_segment };
    patcher->writer = piece_begin(patcher->pieces, patcher->patch_arena, options);
}

static const Vector *old_values(const Patcher *patcher, Arena *arena, const PatchedColumn *patched, StoredRows all)
{
    const PartColumn *column = &patched->column;
    if (patched->position != NO_COLUMN)
        return stored_read(arena, patcher->sink->table, patched->position, all);
    if (column->id == stored_deletions().id && part_has_segment(all.part, column->id, all.segment))
        return part_read(arena, all.part, column, all.segment, NULL, all.count);
    return vector_defaults(arena, column->type, all.count);
}

static void write_block(void *state, Pipe *pipe, const Block *block)
{
    Patcher *patcher = state;
    Arena *arena = pipe_arena(pipe);
    const u64 *numbers = vector_flatten(arena, block->columns[0])->data;
    u32 part_number = numbers[0] >> PART_ROW_BITS;
    u64 part_start = (u64)part_number << PART_ROW_BITS;
    if (patcher->patch.part != part_number)
        end_patch(patcher, pipe);
    if (!patcher->writer)
        begin_patch(patcher, part_number, numbers[0] - part_start);
    u32 segment = segment_of_row(patcher->part, numbers[0] - part_start);
    for (; patcher->next_segment < segment; patcher->next_segment++)
        part_writer_patch(patcher->writer, patcher->part, patcher->untouched);

    StoredRows all = stored_segment(patcher->part, segment);
    u64 segment_start = part_start + part_segments(patcher->part)[segment].first_row;
    ENSURE(numbers[0] >= segment_start && numbers[block->rows - 1] - segment_start < all.count);
    u32 *rows = ARENA_ARRAY(arena, u32, block->rows);
    for (u32 i = 0; i < block->rows; i++)
        rows[i] = numbers[i] - segment_start;
    PatchedColumns columns = patcher->sink->columns;
    const Vector **vectors = ARENA_ARRAY(arena, const Vector *, columns.count);
    for (u32 i = 0; i < columns.count; i++) {
        vectors[i] = block->columns[i + 1];
        if (block->rows < all.count)
            vectors[i] = vector_overlay(arena, old_values(patcher, arena, &columns.items[i], all), rows, vectors[i]);
    }
    part_writer_patch(patcher->writer, patcher->part, vectors);
    patcher->next_segment++;
    patcher->patch.rows += block->rows;
    patcher->context->query->progress.written_rows += block->rows;
}

static void close_patcher(void *state)
{
    piece_maker_sync(((Patcher *)state)->pieces);
}

Sink *patch_sink(Context *context, const Table *table, PatchedColumns columns)
{
    u64 rows = 0;
    FOR_EACH (part, table->stored.parts)
        rows += part->rows;
    Sink sink = { open_patcher, write_block, end_patch, close_patcher };
    sink.batch_rows = MAX(FEWEST_BATCH_ROWS, rows / context_executors(context) / 2);
    return &ARENA_NEW(context->shared, PatchSink, sink, table, columns)->sink;
}

static u64 live_bytes(Context *context, Arena *arena, const CatalogPart *record, PatchedColumns columns)
{
    Part *part = stored_open(context, arena, record);
    u64 bytes = 0;
    FOR_EACH (patched, columns)
        bytes += part_column_bytes(part, patched->column.id);
    return bytes;
}

/* Returns the bytes that this saves. */
static u64 gather_patches(Context *context, Arena *arena, const Table *table, CatalogPart *record)
{
    u32 count = table->fields.count;
    PartColumn *columns =
        arena_grow(arena, stored_columns(arena, table), count * sizeof *columns, (count + 1) * sizeof *columns);
    columns[count] = stored_deletions();
    Part *part = stored_open(context, arena, record);
    PieceMaker *maker = piece_maker_create(context, arena, table);
    PartWriter *writer = piece_begin(maker, arena, (PartOptions){ columns, count + 1 });
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        context_check(context);
        part_writer_patch(writer, part, NULL);
    }
    u64 bytes_before = catalog_part_bytes(record);
    PartPieces pieces = { 0 };
    FOR_EACH (piece, record->pieces)
        if (piece == record->pieces.items || piece->label != ROWS_LABEL)
            LIST_ADD(context->shared, &pieces, *piece);
    LIST_ADD(context->shared, &pieces, piece_finish(maker, writer, NULL));
    piece_maker_sync(maker);
    record->pieces = (PartPieces){ pieces.items, pieces.count };
    return bytes_before - MIN(bytes_before, catalog_part_bytes(record));
}

typedef struct {
    Context *context;
    const PatchSink *sink;
    const Table *result;
    bool *changed; /* for each of its columns */
    bool deletes;
    bool moves_expiry;
} Patching;

static void summarize(const Patching *patching, const CatalogPart *old, CatalogPart *part, u64 changed_rows)
{
    Context *context = patching->context;
    Arena *arena = arena_child(context->arena);
    Summary summary = summary_of(old);
    PatchedColumns columns = patching->sink->columns;
    u64 kept_or_added = live_bytes(context, arena, old, columns) + catalog_part_bytes(part) - catalog_part_bytes(old);
    summary.dead_bytes += kept_or_added - MIN(kept_or_added, live_bytes(context, arena, part, columns));
    derived_drop_stale(context, patching->result, part, patching->changed, patching->deletes);
    u32 layers = 0;
    FOR_EACH (piece, part->pieces)
        layers += piece->label == ROWS_LABEL;
    if (layers > MOST_PATCHES + 2 * context_executors(context)) {
        u64 saved = gather_patches(context, arena, patching->result, part);
        summary.dead_bytes -= MIN(summary.dead_bytes, saved);
    }
    if (patching->deletes)
        summary.deleted_rows += changed_rows;
    else if (patching->result->engine == ENGINE_SUMMING)
        summary.fold_signature = 0;
    /* Times that were worked out for other rules may be of the changed columns, and those rules may come back. */
    bool has_other_rules = summary.expiry.signature != expiry_signature(arena, patching->result);
    if (patching->moves_expiry || (has_other_rules && !patching->deletes))
        summary.expiry = (Expiry){ 0 };
    part->id = 0;
    part->summary = summary_encode(context->shared, &summary);
    part->pieces.capacity = 0;
    if (summary.deleted_rows == part->rows)
        part->rows = 0;
    arena_destroy(arena);
}

CatalogParts patch_apply(Context *context, Sink *sink, const Table *result)
{
    const PatchSink *self = (const PatchSink *)sink;
    Patching patching = { context, self, result, ARENA_ZEROED(context->arena, bool, result->declared.count) };
    FOR_EACH (patched, self->columns) {
        u32 position = table_find_column_id(result, patched->column.id);
        if (position != NO_COLUMN)
            patching.changed[position] = true;
        patching.deletes |= position == NO_COLUMN;
        patching.moves_expiry |= position != NO_COLUMN && expiry_reads(context, result, position);
    }
    CatalogParts old = self->table->stored.parts;
    CatalogParts parts = { arena_copy(context->shared, old.items, old.count * sizeof(CatalogPart)), old.count };
    u64 *changed_rows = ARENA_ZEROED(context->arena, u64, parts.count);
    for (const Link *link = self->patches; link; link = link->next) {
        const Patch *patch = (const Patch *)link;
        LIST_ADD(context->shared, &parts.items[patch->part].pieces, patch->piece);
        changed_rows[patch->part] += patch->rows;
    }
    for (u32 i = 0; i < parts.count; i++)
        if (changed_rows[i])
            summarize(&patching, &old.items[i], &parts.items[i], changed_rows[i]);
    return parts;
}

/* A merge holds one segment of each source. No unread row can come before the last row of the segment that ends
 * first, so each step moves all rows up to that one into a buffer. Sorting the buffer then finishes their order. */
#include "sql/engines/merge_tree/merge.h"

#include <stdio.h>

#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/fold.h"
#include "sql/engines/merge_tree/groups.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"
#include "sql/host.h"

#define MOST_SOURCES 100
#define SOURCE_BYTES (512 * MIB)
#define BUFFER_BYTES (128 * MIB)
#define BUFFER_ROWS (4 * BLOCK_ROWS)

typedef struct {
    Part *part;
    u32 segments_read;
    Arena *arena; /* the current segment's */
    Block rows;
    Block keys;
    u32 taken;
} MergeSource;

typedef struct {
    Context *context;
    const Table *table;
    PartMaker *maker;
    Progress *progress;
    Evaluator *key;
    const SortKey *sort_keys;
    MergeSource *sources;
    u32 source_count;
    Arena *arena;
    Arena *buffer_arena;
    RowBuffer *buffer;
    u32 expected_rows;

    MergeRules rules;
    Folding *folding;
    Expirer *expirer;
    u32 group_width; /* rows that agree in this many key columns are finished together; UINT32_MAX if none need be */
} Merge;

u32 merge_width(const Context *context, const CatalogPart *parts, u32 count)
{
    size_t most_bytes = working_memory(context, SOURCE_BYTES);
    size_t bytes = 0;
    u32 width = 0;
    for (; width < MIN(count, MOST_SOURCES); width++) {
        Summary summary = summary_of(&parts[width]);
        bytes += summary.uncompressed_bytes / summary.segment_count;
        if (bytes > most_bytes && width >= 2)
            break;
    }
    return width;
}

static bool has_unread_segments(const MergeSource *source)
{
    return source->segments_read < part_segment_count(source->part);
}

/* Passes over segments whose rows are all deleted. The source has no rows if there is no other. */
static void read_segment(Merge *merge, MergeSource *source)
{
    StoredRows alive = { 0 };
    while (!alive.count && has_unread_segments(source)) {
        arena_reset(source->arena);
        alive = stored_alive(source->arena, stored_segment(source->part, source->segments_read++));
    }
    source->rows = source->keys = (Block){ 0 };
    source->taken = 0;
    if (!alive.count)
        return;
    source->rows = stored_read_block(source->arena, merge->table, NULL, alive);
    for (u32 i = 0; has_unread_segments(source) && i < source->rows.count; i++) {
        PartColumn column = stored_column(merge->table, i);
        part_read_ahead(source->part, &column, source->segments_read, false);
    }
    source->keys = evaluator_run(merge->key, source->arena, &source->rows);
    merge->progress->read_rows += alive.count;
    merge->progress->read_bytes += block_bytes(&source->rows);
}

static void write_rows(Merge *merge, const Block *rows)
{
    part_maker_gather(merge->maker, rows);
    merge->progress->written_rows += rows->rows;
    merge->progress->written_bytes += block_bytes(rows);
}

static void start_buffer(Merge *merge)
{
    merge->buffer_arena = arena_child(merge->arena);
    merge->buffer = row_buffer_create(merge->buffer_arena, merge->table->fields, merge->expected_rows);
}

static Block keep_rows(Arena *arena, const Block *rows, const u8 *mask)
{
    Selection kept = mask_select(arena, mask, rows->rows);
    return block_gather(arena, rows, kept.rows, kept.count);
}

static Block without_repeats(const Merge *merge, Arena *arena, const Block *rows)
{
    Block compared = block_new(arena, merge->rules.distinct.count, rows->rows);
    for (u32 i = 0; i < compared.count; i++)
        compared.columns[i] = rows->columns[merge->rules.distinct.items[i]];
    Groups groups = find_groups(arena, &compared, sort_by_all_columns(arena, &compared));
    u8 *is_first = ARENA_ZEROED(arena, u8, rows->rows);
    for (u32 i = 0; i < groups.count; i++)
        is_first[groups.order[groups.starts[i]]] = true;
    return keep_rows(arena, rows, is_first);
}

/* For whole groups. */
static void finish_rows(Merge *merge, Arena *arena, Block rows)
{
    if (rows.rows && merge->rules.distinct.count)
        rows = without_repeats(merge, arena, &rows);
    if (rows.rows && merge->rules.drops_tombstones)
        rows = keep_rows(arena, &rows, mask_of_false(arena, rows.columns[merge->table->roles.is_deleted]));
    if (merge->expirer)
        rows = expirer_run(merge->expirer, arena, rows);
    write_rows(merge, &rows);
}

/* How many of the buffer's sorted rows to write while more may follow: whole segments, and whole groups. */
static u32 count_ready(const Merge *merge, Arena *arena, const Block *rows)
{
    u32 segment_rows = full_segment_rows(merge->table);
    u32 ready = rows->rows >= segment_rows ? rows->rows - rows->rows % segment_rows : rows->rows;
    if (merge->group_width == UINT32_MAX || ready == 0)
        return ready;
    Block keys = evaluator_run(merge->key, arena, rows);
    keys.count = merge->group_width;
    return sorted_search(&keys, 0, &keys, MIN(ready, rows->rows - 1), merge->sort_keys, false);
}

/* Sorts, folds and writes the buffer. Unless that `ends` a group, some rows stay in it. */
static void write_buffer(Merge *merge, bool ends)
{
    if (row_buffer_rows(merge->buffer) == 0)
        return;
    Arena *arena = merge->buffer_arena;
    Block rows = row_buffer_finish(merge->buffer);
    Block keys = evaluator_run(merge->key, arena, &rows);
    Folded kept = { sort_by_all_columns(arena, &keys), rows.rows };
    if (merge->folding)
        kept = folding_run(merge->folding, arena, &rows, &keys, kept.rows);
    rows = folded_buffer(arena, merge->buffer, &rows, &kept);
    u32 ready = ends ? rows.rows : count_ready(merge, arena, &rows);
    finish_rows(merge, arena, block_slice(arena, &rows, 0, ready));
    start_buffer(merge);
    if (ready < rows.rows) {
        Block rest = block_slice(arena, &rows, ready, rows.rows - ready);
        row_buffer_add(merge->buffer, &rest);
    }
    arena_destroy(arena);
}

/* The source whose next segment is needed soonest; NULL if all have been read. */
static MergeSource *first_to_end(const Merge *merge)
{
    MergeSource *first = NULL;
    for (MergeSource *source = merge->sources; source < merge->sources + merge->source_count; source++) {
        if (!has_unread_segments(source))
            continue;
        if (!first || sort_compare(&source->keys, source->keys.rows - 1, &first->keys, first->keys.rows - 1,
                                   merge->sort_keys, source->keys.count) < 0)
            first = source;
    }
    return first;
}

/* Takes every row up to the end of `bound`'s segment, or all that are left if it is NULL. */
static void take_rows(Merge *merge, const MergeSource *bound)
{
    Arena *scratch = arena_child(merge->arena);
    LIST(Block) taken = { 0 };
    for (MergeSource *source = merge->sources; source < merge->sources + merge->source_count; source++) {
        u32 end = source->rows.rows;
        if (bound && source != bound && end)
            end = sorted_search(&source->keys, source->taken, &bound->keys, bound->keys.rows - 1, merge->sort_keys,
                                source < bound);
        if (end > source->taken)
            LIST_ADD(scratch, &taken, block_slice(scratch, &source->rows, source->taken, end - source->taken));
        source->taken = end;
    }
    if (merge->group_width == UINT32_MAX && taken.count == 1 &&
        taken.items[0].rows == full_segment_rows(merge->table)) {
        /* A whole segment that nothing overlaps needs no copy and no sort. */
        write_buffer(merge, true);
        finish_rows(merge, scratch, taken.items[0]);
    } else {
        FOR_EACH (block, taken)
            row_buffer_add(merge->buffer, block);
    }
    arena_destroy(scratch);
}

static void apply_rules(Merge *merge, MergeRules rules)
{
    const Table *table = merge->table;
    merge->rules = rules;
    merge->folding = rules.folds ? folding_create(merge->context, merge->arena, table, NULL) : NULL;
    merge->expirer = rules.expires_at ? expirer_create(merge->context, merge->arena, table, rules.expires_at) : NULL;
    merge->group_width = merge->folding || rules.distinct.count ? table->sorting_key.exprs.count : UINT32_MAX;
    if (merge->expirer)
        merge->group_width = MIN(merge->group_width, expirer_group_width(merge->expirer));
    part_maker_begin(merge->maker, (PartHistory){ merge->folding != NULL, rules.expires_at });
}

CatalogPart merge_parts(Context *context, const Table *table, PartMaker *maker, const CatalogPart *sources, u32 count,
                        MergeRules rules)
{
    Arena *arena = arena_child(context->arena);
    Exprs key = table->sorting_key.exprs;
    Merge merge = { context, table, maker, .source_count = count, .arena = arena };
    merge.progress = rules.shows_progress ? &context->query->progress : ARENA_ZEROED(arena, Progress, 1);
    apply_rules(&merge, rules);
    merge.key = evaluator_create(context, arena, key.items, key.count, NULL);
    merge.sort_keys = ascending_keys(arena, key.count);
    merge.sources = ARENA_ARRAY(arena, MergeSource, count);
    for (u32 i = 0; i < count; i++) {
        merge.sources[i] = (MergeSource){ stored_open(context, arena, &sources[i]), 0, arena_child(arena) };
        read_segment(&merge, &merge.sources[i]);
        merge.expected_rows = MIN(merge.expected_rows + merge.sources[i].rows.rows, BUFFER_ROWS + BLOCK_ROWS);
    }
    start_buffer(&merge);
    size_t most_bytes = working_memory(context, BUFFER_BYTES);
    u32 held = 0;
    for (MergeSource *bound; (bound = first_to_end(&merge));) {
        context_check(context);
        merge_watch(rules.watch);
        take_rows(&merge, bound);
        u32 buffered = row_buffer_rows(merge.buffer);
        /* A group that outgrows the buffer is sorted again only each time that it doubles. */
        if ((buffered >= BUFFER_ROWS || row_buffer_bytes(merge.buffer) > most_bytes) && buffered >= 2 * held) {
            write_buffer(&merge, false);
            held = row_buffer_rows(merge.buffer);
        }
        read_segment(&merge, bound);
    }
    take_rows(&merge, NULL);
    write_buffer(&merge, true);
    arena_destroy(arena);
    return part_maker_finish(maker);
}

void merge_announce(Context *context, const Table *table, const CatalogPart *sources, u32 count)
{
    MergeSubject subject = { table->stored.id, .source_parts = count };
    CatalogPart result = *sources;
    for (const CatalogPart *source = sources; source < sources + count; source++) {
        subject.source_bytes += catalog_part_bytes(source);
        if (str_equal(source->partition, result.partition)) {
            result.last_block = source->last_block;
            result.level = MAX(result.level, source->level + 1);
        }
    }
    snprintf(subject.result_part, sizeof subject.result_part, "%s", catalog_part_name(context->arena, &result).data);
    context->host->announce_merge(context, &subject);
}

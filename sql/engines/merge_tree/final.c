/* The primary key's range is cut into tasks. Rows with one key then meet in one task, and tasks run in parallel. */
#include "sql/engines/merge_tree/final.h"

#include <stdlib.h>

#include "sql/engines/merge_tree/final_tasks.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/segment.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/engines/merge_tree/summary.h"

#define TASK_ROWS (2 * BLOCK_ROWS)
/* A task decodes a little of every part twice, so with many parts it must be larger. */
#define TASK_ROWS_PER_PART (BLOCK_ROWS / 2)

/* Whether rows with one key fold only within their partition. */
static bool partitions_stand_alone(Context *context, const Table *table)
{
    bool follows_from_key = true;
    FOR_EACH (expr, table->partition_key.exprs) {
        bool is_in_key = false;
        FOR_EACH (key, table->sorting_key.exprs)
            is_in_key |= expr_equal(*key, *expr);
        Exprs columns = expr_columns(context, *expr);
        FOR_EACH (column, columns)
            follows_from_key &= is_in_key || table_key_has_column(&table->sorting_key, (*column)->column);
    }
    return follows_from_key || context->settings->do_not_merge_across_partitions_select_final;
}

bool final_changes_nothing(Context *context, const Table *table)
{
    const CatalogParts *parts = &table->stored.parts;
    if (table->engine == ENGINE_COLLAPSING || table->roles.is_deleted != NO_COLUMN ||
        !context->settings->allow_optimizations || (parts->count > 1 && !partitions_stand_alone(context, table)))
        return false;
    u64 folded = fold_signature(context->arena, table);
    for (u32 i = 0; i < parts->count; i++)
        if (partition_length(parts, i) > 1 || summary_of(&parts->items[i]).fold_signature != folded)
            return false;
    return true;
}

typedef struct {
    Arena *arena;
    LIST(Block) keys;
    LIST(u32) rows; /* that follow each key */
    u64 total_rows;
} Marks;

/* Notes the first key of each segment that is read. */
static void add_marks(Context *context, const Table *table, PartRuns runs, Marks *marks)
{
    Arena *scratch = arena_child(marks->arena);
    Part *part = stored_open(context, scratch, &table->stored.parts.items[runs.runs->part]);
    LIST(u32) granules = { 0 };
    for (const GranuleRun *run = runs.runs; run < runs.runs + runs.count; run++) {
        u32 last = segment_of_granule(part, run->end - 1);
        for (u32 number = segment_of_granule(part, run->first); number <= last; number++) {
            const PartSegment *segment = &part_segments(part)[number];
            u32 rows = segment_span(segment, run->first, run->end).size;
            LIST_ADD(scratch, &granules, MAX(run->first, segment->first_granule));
            LIST_ADD(marks->arena, &marks->rows, rows);
            marks->total_rows += rows;
        }
    }
    Block index = stored_index(scratch, table, part, table->primary_key.exprs.count);
    Block keys = block_gather(scratch, &index, granules.items, granules.count);
    LIST_ADD(marks->arena, &marks->keys, block_copy(marks->arena, &keys));
    arena_destroy(scratch);
}

static void add_tasks(Context *context, FinalScan *scan, FoldedParts *group)
{
    Arena *arena = arena_child(context->arena);
    Marks marks = { arena };
    FOR_EACH (runs, group->parts)
        add_marks(context, scan->table, *runs, &marks);
    Block keys = block_concat(arena, marks.keys.items, marks.keys.count);
    const u32 *order = sort_by_all_columns(arena, &keys);
    const SortKey *sort_keys = ascending_keys(arena, keys.count);
    u64 task_rows = MAX(TASK_ROWS, (u64)group->parts.count * TASK_ROWS_PER_PART);
    LIST(u32) cuts = { 0 };
    u64 rows = 0;
    for (u32 i = 0; i < keys.rows; i++) {
        if (rows >= task_rows && sort_compare(&keys, order[i - 1], &keys, order[i], sort_keys, keys.count) != 0) {
            LIST_ADD(arena, &cuts, order[i]);
            rows = 0;
        }
        rows += marks.rows.items[order[i]];
    }
    if (cuts.count) {
        Block chosen = block_gather(arena, &keys, cuts.items, cuts.count);
        group->cuts = block_copy(context->shared, &chosen);
    }
    for (u32 cut = 0; cut <= cuts.count; cut++)
        LIST_ADD(context->shared, &scan->tasks, (FinalTask){ group, cut });
    scan->source.estimated_rows += marks.total_rows;
    arena_destroy(arena);
}

static int oldest_first(const void *a, const void *b, void *records)
{
    u64 left = ((const CatalogPart *)records)[((const PartRuns *)a)->runs->part].last_block;
    u64 right = ((const CatalogPart *)records)[((const PartRuns *)b)->runs->part].last_block;
    return (left > right) - (left < right);
}

Source *final_scan(Context *context, const Table *table, const Relation *relation, const ScanRequest *request,
                   const Expr *folded)
{
    Arena *shared = context->shared;
    bool stand_alone = partitions_stand_alone(context, table);
    const Expr *condition = request->condition ? request->condition : folded;
    GranuleSelection selection =
        select_granules(context, table, condition, stand_alone ? PRUNE_BY_PARTITION_AND_KEY : PRUNE_BY_KEY);
    FinalScan *scan = ARENA_NEW(shared, FinalScan, { .open = final_open, .read = final_read }, table, relation,
                                arena_copy(shared, request->columns, request->column_count * sizeof(ScanColumn)),
                                request->column_count, folded);
    CatalogPart *records = table->stored.parts.items;
    u32 count = selection.runs.count;
    const GranuleRun *runs = arena_copy(shared, selection.runs.items, count * sizeof *runs);
    FoldedParts *group = ARENA_ZEROED(shared, FoldedParts, 1);
    for (u32 first = 0, end = 0; first < count; first = end) {
        while (end < count && runs[end].part == runs[first].part)
            end++;
        LIST_ADD(shared, &group->parts, (PartRuns){ runs + first, end - first });
        if (end < count &&
            (!stand_alone || str_equal(records[runs[first].part].partition, records[runs[end].part].partition)))
            continue;
        qsort_r(group->parts.items, group->parts.count, sizeof(PartRuns), oldest_first, records);
        add_tasks(context, scan, group);
        group = ARENA_ZEROED(shared, FoldedParts, 1);
    }
    scan->source.task_count = scan->tasks.count;
    scan->source.kept = selection.kept;
    scan->source.description = str_format(shared, "Final\n%.*s", STR_ARG(selection.description));
    return &scan->source;
}

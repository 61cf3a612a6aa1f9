/* Parts are judged first, all at once and from their summaries alone. In each one that is left, the primary index is
 * searched from coarse ranges to fine ones, so that a lookup reads a few dozen of its marks. */
#include "sql/engines/merge_tree/selection.h"

#include "runtime/column/compare.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/merge_tree/virtual.h"

/* Into how many ranges each step of the search cuts one that it is not sure of. */
#define SEARCH_FAN_OUT 16

typedef struct {
    u32 first;
    u32 end;
    bool settled; /* kept, with no need to look closer */
} MarkRange;

typedef LIST(MarkRange) MarkRanges;

typedef struct {
    Context *context;
    Arena *arena;
    const Table *table;
    Pruner *key_pruner;
    u32 key_columns; /* as many as the condition needs */
    GranuleSelection selection;
} Selector;

static Bounds exactly(const Vector *values)
{
    return (Bounds){ values, values };
}

/* Judges by the partition key, the columns that it reads and the parts' names. NULL if none of those helps. */
static const u8 *judge_partitions(const Selector *selector, const Expr *condition, Pruning pruning)
{
    Context *context = selector->context;
    Arena *arena = selector->arena;
    const Table *table = selector->table;
    Exprs subjects = stored_subjects(context, table->partition_key.exprs);
    u32 key_count = subjects.count;
    Exprs columns = partition_columns(context, table);
    FOR_EACH (column, columns)
        if (pruning == PRUNE_BY_ANYTHING || table_key_has_column(&table->sorting_key, (*column)->column))
            LIST_ADD(arena, &subjects, *column);
    columns = expr_columns(context, condition);
    FOR_EACH (column, columns)
        if (pruning == PRUNE_BY_ANYTHING && (*column)->column - table->fields.count < VIRTUAL_NAMES)
            LIST_ADD(arena, &subjects, *column);
    const RangeTest *test = range_test_create(context, condition, subjects.items, subjects.count);
    if (!test)
        return NULL;

    CatalogParts parts = table->stored.parts;
    Block values = summary_partition_values(arena, table, parts.items, parts.count);
    Bounds *bounds = ARENA_ZEROED(arena, Bounds, subjects.count);
    for (u32 i = 0; i < subjects.count; i++) {
        if (!range_test_uses(test, i))
            continue;
        Field field = { subjects.items[i]->column, .type = subjects.items[i]->type };
        if (i < key_count)
            bounds[i] = exactly(values.columns[i]);
        else if (field.id < table->fields.count)
            bounds[i] = summary_column_bounds(arena, table, field.id, parts.items, parts.count);
        else
            bounds[i] = exactly(virtual_values(arena, table, &field, parts.items, parts.count));
    }
    return pruner_judge(pruner_create(context, arena, test), arena, bounds, parts.count);
}

/* Judges the rows that sort between two keys. A column is bounded only where those before it do not change.
 * NULL and NaN sort last, so a range that holds one ends in one, and then counts as unknown. */
static const u8 *judge_keys(const Selector *selector, Arena *arena, const Block *low, const Block *high)
{
    Bounds *bounds = ARENA_ZEROED(arena, Bounds, selector->table->primary_key.exprs.count);
    bounds[0] = (Bounds){ low->columns[0], high->columns[0] };
    for (u32 column = 1; column < selector->key_columns; column++) {
        const Bounds *before = &bounds[column - 1];
        u8 *unknown = arena_alloc(arena, low->rows);
        for (u32 i = 0; i < low->rows; i++)
            unknown[i] = (before->unknown && before->unknown[i]) || !value_identical(before->low, i, before->high, i);
        bounds[column] = (Bounds){ low->columns[column], high->columns[column], unknown };
    }
    return pruner_judge(selector->key_pruner, arena, bounds, low->rows);
}

/* Cuts up the ranges that are not settled, and drops the pieces that no row can pass in. False if there were none. */
static bool refine(const Selector *selector, Arena *arena, const Block *index, MarkRanges *ranges)
{
    MarkRanges pieces = { 0 };
    LIST(u32) firsts = { 0 };
    LIST(u32) ends = { 0 };
    FOR_EACH (range, *ranges) {
        u32 step = CEIL_DIV(range->end - range->first, range->settled ? 1 : SEARCH_FAN_OUT);
        for (u32 first = range->first; first < range->end; first += step) {
            u32 end = MIN(first + step, range->end);
            LIST_ADD(arena, &pieces, (MarkRange){ first, end, range->settled });
            if (!range->settled) {
                LIST_ADD(arena, &firsts, first);
                LIST_ADD(arena, &ends, end);
            }
        }
    }
    if (firsts.count == 0)
        return false;
    Block low = block_gather(arena, index, firsts.items, firsts.count);
    Block high = block_gather(arena, index, ends.items, ends.count);
    const u8 *verdicts = judge_keys(selector, arena, &low, &high);
    *ranges = (MarkRanges){ pieces.items };
    FOR_EACH (piece, pieces) {
        Verdict verdict = piece->settled ? EVERY_ROW_PASSES : *verdicts++;
        piece->settled = verdict == EVERY_ROW_PASSES || piece->end - piece->first == 1;
        if (verdict != NO_ROW_PASSES)
            ranges->items[ranges->count++] = *piece;
    }
    return true;
}

static void keep(Selector *selector, GranuleRun run)
{
    GranuleSelection *selection = &selector->selection;
    GranuleRun *last = selection->runs.count ? &selection->runs.items[selection->runs.count - 1] : NULL;
    if (last && last->part == run.part && last->end == run.first)
        last->end = run.end;
    else
        LIST_ADD(selector->context->arena, &selection->runs, run);
}

static void search_index(Selector *selector, u32 number)
{
    context_check(selector->context);
    Arena *arena = arena_child(selector->arena);
    Part *part = stored_open(selector->context, arena, &selector->table->stored.parts.items[number]);
    Block index = stored_index(arena, selector->table, part, selector->key_columns);
    MarkRanges ranges = { &(MarkRange){ 0, part_granule_count(part) }, 1 };
    while (refine(selector, arena, &index, &ranges))
        continue;
    FOR_EACH (range, ranges)
        keep(selector, (GranuleRun){ number, range->first, range->end });
    arena_destroy(arena);
}

/* Judges each part by its first and last key. NULL if the primary key does not help. */
static const u8 *judge_key_ranges(Selector *selector, const Expr *condition)
{
    const Table *table = selector->table;
    Exprs key = stored_subjects(selector->context, table->primary_key.exprs);
    const RangeTest *test = range_test_create(selector->context, condition, key.items, key.count);
    if (!test)
        return NULL;
    selector->key_pruner = pruner_create(selector->context, selector->arena, test);
    for (u32 i = 0; i < key.count; i++)
        if (range_test_uses(test, i))
            selector->key_columns = i + 1;
    Block first;
    Block last;
    summary_key_ranges(selector->arena, table, table->stored.parts.items, table->stored.parts.count, &first, &last);
    return judge_keys(selector, selector->arena, &first, &last);
}

static void describe_step(Buffer *out, const char *title, const TableKey *key, GranuleCount kept, GranuleCount before)
{
    buffer_printf(out, "%s%s%.*s\n  Parts: %u/%u\n  Granules: %lu/%lu\n", title, key->text.size ? ": " : "",
                  STR_ARG(key->text), kept.parts, before.parts, kept.granules, before.granules);
}

static void require_index(const Selector *selector, const TableKey *key, const char *setting)
{
    if (key->exprs.count && selector->context->settings->allow_optimizations)
        fail(INDEX_NOT_USED, "The key (%.*s) of table %.*s is not used, and the setting %s is on", STR_ARG(key->text),
             STR_ARG(selector->table->stored.name), setting);
}

GranuleSelection select_granules(Context *context, const Table *table, const Expr *condition, Pruning pruning)
{
    Selector selector = { context, arena_child(context->arena), table };
    const u8 *by_partition =
        condition && pruning != PRUNE_BY_KEY ? judge_partitions(&selector, condition, pruning) : NULL;
    const u8 *by_key = judge_key_ranges(&selector, condition);
    if (!by_partition && context->settings->force_index_by_date)
        require_index(&selector, &table->partition_key, "force_index_by_date");
    if (!by_key && context->settings->force_primary_key)
        require_index(&selector, &table->primary_key, "force_primary_key");

    GranuleCount all = { table->stored.parts.count };
    GranuleCount in_partitions = { 0 };
    for (u32 i = 0; i < all.parts; i++) {
        u32 granules = summary_of(&table->stored.parts.items[i]).granule_count;
        all.granules += granules;
        if (by_partition && by_partition[i] == NO_ROW_PASSES)
            continue;
        in_partitions.parts++;
        in_partitions.granules += granules;
        Verdict verdict = by_key ? by_key[i] : EVERY_ROW_PASSES;
        if (verdict == SOME_ROWS_MAY_PASS && granules > 1)
            search_index(&selector, i);
        else if (verdict != NO_ROW_PASSES)
            keep(&selector, (GranuleRun){ i, 0, granules });
    }

    GranuleCount kept = { 0 };
    FOR_EACH (run, selector.selection.runs) {
        kept.parts += kept.granules == 0 || run->part != run[-1].part;
        kept.granules += run->end - run->first;
    }
    Buffer description = { context->shared };
    if (table->partition_key.exprs.count || by_partition)
        describe_step(&description, "Partition", &table->partition_key, in_partitions, all);
    describe_step(&description, "PrimaryKey", &table->primary_key, kept, in_partitions);
    selector.selection.kept = kept;
    selector.selection.description = buffer_finish(&description);
    arena_destroy(selector.arena);
    return selector.selection;
}

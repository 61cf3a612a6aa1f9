#include "sql/engines/merge_tree/fold.h"

#include "runtime/column/compare.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/totals.h"
#include "sql/exec/mask.h"

struct Folding {
    const Table *table;
    bool is_final;
    Totals totals;
    Reducer *reducer;
};

Folding *folding_create(Context *context, Arena *arena, const Table *table, const bool *wanted)
{
    if (!engine_folds(table->engine))
        return NULL;
    Folding *folding = ARENA_NEW(arena, Folding, table, wanted != NULL);
    if (table->engine >= ENGINE_SUMMING && table->engine <= ENGINE_COALESCING) {
        folding->totals = totals_plan(context, table, wanted);
        folding->reducer = reducer_create(context, arena, &folding->totals.reduction);
    }
    return folding;
}

void folding_mark_reads(const Folding *folding, Context *context, bool *reads)
{
    const Table *table = folding->table;
    const u32 roles[] = { table->roles.version, table->roles.sign, table->roles.is_deleted };
    for (u32 i = 0; i < COUNT_OF(roles); i++)
        if (roles[i] != NO_COLUMN)
            reads[roles[i]] = true;
    FOR_EACH (call, folding->totals.reduction.calls)
        mark_columns(context, reads, (*call)->arguments);
}

static u32 keep_latest(const Folding *folding, Arena *arena, const Block *rows, const Groups *groups, u32 *kept)
{
    const EngineColumns *roles = &folding->table->roles;
    const Vector *versions = roles->version == NO_COLUMN ? NULL : rows->columns[roles->version];
    for (u32 group = 0; group < groups->count; group++) {
        u32 at = groups->starts[group + 1] - 1;
        u32 best = groups->order[at];
        while (versions && at-- > groups->starts[group])
            if (value_compare(versions, groups->order[at], versions, best, false) > 0)
                best = groups->order[at];
        kept[group] = best;
    }
    if (!folding->is_final || roles->is_deleted == NO_COLUMN)
        return groups->count;
    const u8 *deleted = vector_flatten(arena, rows->columns[roles->is_deleted])->data;
    u32 count = 0;
    for (u32 group = 0; group < groups->count; group++) {
        kept[count] = kept[group];
        count += !deleted[kept[group]];
    }
    return count;
}

/* At most the first cancelling row and the last state stay. */
static u32 collapse(const Folding *folding, const i8 *signs, const Groups *groups, u32 *kept)
{
    u32 count = 0;
    for (u32 group = 0; group < groups->count; group++) {
        i64 balance = 0;
        u32 first_cancel = UINT32_MAX;
        u32 last_state = UINT32_MAX;
        u32 row = 0;
        for (u32 at = groups->starts[group]; at < groups->starts[group + 1]; at++) {
            row = groups->order[at];
            balance += signs[row] > 0 ? 1 : -1;
            if (signs[row] > 0)
                last_state = row;
            else if (first_cancel == UINT32_MAX)
                first_cancel = row;
        }
        if (balance == 0 && signs[row] <= 0)
            continue;
        if (balance <= 0 && !folding->is_final)
            kept[count++] = first_cancel;
        if (balance >= 0)
            kept[count++] = last_state;
    }
    return count;
}

/* The key holds the version, so each row cancels the last one of the other sign. */
static u32 cancel_pairs(const i8 *signs, const Groups *groups, u32 *kept)
{
    u32 count = 0;
    for (u32 group = 0; group < groups->count; group++) {
        u32 before = count;
        for (u32 at = groups->starts[group]; at < groups->starts[group + 1]; at++) {
            u32 row = groups->order[at];
            if (count > before && signs[kept[count - 1]] != signs[row])
                count--;
            else
                kept[count++] = row;
        }
    }
    return count;
}

/* False if every group fits or is a single row. */
static bool halve_overflowing(Arena *arena, Groups *groups, const u8 *fits)
{
    u32 *starts = ARENA_ARRAY(arena, u32, 2 * (size_t)groups->count + 1);
    u32 count = 0;
    for (u32 group = 0; group < groups->count; group++) {
        u32 size = groups->starts[group + 1] - groups->starts[group];
        starts[count++] = groups->starts[group];
        if (!fits[group] && size > 1)
            starts[count++] = groups->starts[group] + size / 2;
    }
    starts[count] = groups->starts[groups->count];
    bool has_split = count > groups->count;
    *groups = (Groups){ groups->order, starts, count };
    return has_split;
}

static Folded add_up(const Folding *folding, Arena *arena, const Block *rows, Groups groups)
{
    Positions totalled = folding->totals.positions;
    if (!folding->totals.drops_zeros && (groups.count == rows->rows || !totalled.count))
        return (Folded){ group_firsts(arena, &groups), groups.count };
    Block results = reducer_run(folding->reducer, arena, rows, &groups);
    while (halve_overflowing(arena, &groups, mask_of_true(arena, results.columns[totalled.count])))
        results = reducer_run(folding->reducer, arena, rows, &groups);
    Selection kept = mask_select(arena, mask_of_false(arena, results.columns[totalled.count + 1]), groups.count);
    const Vector *firsts = vector_over(arena, type_of(TYPE_UINT32), group_firsts(arena, &groups), NULL, groups.count);
    Folded folded = { vector_gather(arena, firsts, kept.rows, kept.count)->data, kept.count,
                      ARENA_ZEROED(arena, const Vector *, rows->count) };
    for (u32 i = 0; i < totalled.count; i++)
        folded.values[totalled.items[i]] = vector_gather(arena, results.columns[i], kept.rows, kept.count);
    return folded;
}

Folded folding_run(Folding *folding, Arena *arena, const Block *rows, const Block *keys, const u32 *order)
{
    const Table *table = folding->table;
    Groups groups = find_groups(arena, keys, order);
    if (folding->reducer)
        return add_up(folding, arena, rows, groups);
    u32 *kept = ARENA_ARRAY(arena, u32, rows->rows);
    if (table->engine == ENGINE_REPLACING || table->engine == ENGINE_KEY_VALUE)
        return (Folded){ kept, keep_latest(folding, arena, rows, &groups, kept) };
    const i8 *signs = vector_flatten(arena, rows->columns[table->roles.sign])->data;
    bool has_versions = table->engine == ENGINE_VERSIONED_COLLAPSING;
    return (Folded){ kept,
                     has_versions ? cancel_pairs(signs, &groups, kept) : collapse(folding, signs, &groups, kept) };
}

Block folded_buffer(Arena *arena, RowBuffer *buffer, const Block *rows, const Folded *folded)
{
    if (folded->count == rows->rows && !folded->values)
        return row_buffer_reorder(buffer, folded->rows);
    Block block = block_new(arena, rows->count, folded->count);
    for (u32 i = 0; i < block.count; i++)
        block.columns[i] = folded->values && folded->values[i]
                               ? folded->values[i]
                               : vector_gather(arena, rows->columns[i], folded->rows, folded->count);
    return block;
}

/* What the optimiser can learn of a table's rows without reading them. */
#include "runtime/column/builder.h"
#include "runtime/column/sort.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/summary.h"

static bool add_bounds(Context *context, Arena *arena, const CatalogPart *record, PartColumn column, Builder *all)
{
    if (summary_of(record).deleted_rows)
        return false;
    Part *part = stored_open(context, arena, record);
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        const Vector *bounds = part_has_segment(part, column.id, segment)
                                   ? part_bounds(arena, part, &column, segment, &(bool){ false })
                                   : NULL;
        if (!bounds)
            return false;
        builder_add_row(all, bounds, 0);
        builder_add_row(all, bounds, 1);
    }
    return true;
}

const Vector *merge_tree_exact_bounds(Context *context, const Table *table, u32 position)
{
    if (position >= table->fields.count || !layout_is_fixed(table->fields.items[position].type->layout))
        return NULL;
    Builder all = builder_start(context->shared, table->fields.items[position].type, 0);
    Arena *part_arena = arena_child(context->arena);
    bool are_known = true;
    for (u32 i = 0; are_known && i < table->stored.parts.count; i++, arena_reset(part_arena)) {
        context_check(context);
        are_known =
            add_bounds(context, part_arena, &table->stored.parts.items[i], stored_column(table, position), &all);
    }
    arena_destroy(part_arena);
    return are_known ? builder_finish(&all) : NULL;
}

bool merge_tree_is_ordered_by(Context *context, const Table *table, Positions columns)
{
    Exprs key = table->primary_key.exprs;
    SortKey *order = ARENA_ARRAY(context->arena, SortKey, columns.count);
    for (u32 i = 0; i < columns.count; i++) {
        if (i >= key.count || key.items[i]->kind != EXPR_COLUMN || key.items[i]->column != columns.items[i])
            return false;
        order[i] = (SortKey){ i };
    }
    CatalogParts parts = table->stored.parts;
    if (parts.count < 2)
        return true;
    Block firsts;
    Block lasts;
    summary_key_ranges(context->arena, table, parts.items, parts.count, &firsts, &lasts);
    for (u32 i = 1; i < parts.count; i++) {
        if (sort_compare(&lasts, i - 1, &firsts, i, order, columns.count) > 0)
            return false;
    }
    return true;
}

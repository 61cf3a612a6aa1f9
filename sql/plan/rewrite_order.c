/* Leaves out the query's last sort if the table's rows are stored in that order. */
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/plan/rewrites.h"

#define NOT_STORED UINT32_MAX

/* Follows a column down through filters and projections to its position in the relation that is scanned. */
static u32 stored_position(const Rel *rel, ColumnId column, const Relation **relation)
{
    u32 position = fields_position(&rel->fields, column);
    if (rel->kind == REL_SCAN) {
        ScanColumn scanned = rel->scanned.items[position];
        *relation = rel->relation;
        return scanned.lengths_only || scanned.row_numbers ? NOT_STORED : scanned.position;
    }
    if (rel->kind == REL_PROJECT && rel->exprs.items[position]->kind == EXPR_COLUMN)
        return stored_position(rel->inputs.items[0], rel->exprs.items[position]->column, relation);
    return rel->kind == REL_FILTER ? stored_position(rel->inputs.items[0], column, relation) : NOT_STORED;
}

static bool is_in_stored_order(Context *context, const Rel *sort)
{
    const Relation *relation = NULL;
    Positions columns = { 0 };
    FOR_EACH (key, sort->order) {
        u32 position = stored_position(sort->inputs.items[0], key->column, &relation);
        if (position == NOT_STORED || key->descending || key->nulls_first)
            return false;
        LIST_ADD(context->arena, &columns, position);
    }
    const Table *table = merge_tree_scanned(relation);
    return table && merge_tree_is_ordered_by(context, table, columns);
}

Rel *use_stored_order(Context *context, Rel *rel)
{
    if (rel->kind == REL_SORT)
        return is_in_stored_order(context, rel) ? rel->inputs.items[0] : rel;
    /* A short top-N reads less through its cutoff. Other operators may count on a small sort's single task. */
    bool is_short_top = rel->kind == REL_LIMIT && rel->limit <= MOST_TOP_ROWS_FETCHED && rel->offset < BLOCK_ROWS;
    if (rel->kind == REL_PROJECT || (rel->kind == REL_LIMIT && !is_short_top))
        rel->inputs.items[0] = use_stored_order(context, rel->inputs.items[0]);
    return rel;
}

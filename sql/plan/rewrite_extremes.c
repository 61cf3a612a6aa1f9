/* The least and greatest values of a whole table's columns are among the bounds that its segments store. */
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/plan/rewrites.h"

/* A smaller table is read sooner than this pays. */
#define FEWEST_ROWS BLOCK_ROWS

static bool is_extreme_of_column(const AggregateCall *call)
{
    return (str_is(call->name, "min") || str_is(call->name, "max")) && call->arguments.items[0]->kind == EXPR_COLUMN;
}

Rel *extremes_from_bounds(Context *context, Rel *rel)
{
    bool applies = rel->kind == REL_AGGREGATE && rel->exprs.count == 0 && rel->aggregates.count > 0;
    FOR_EACH (call, rel->aggregates)
        applies = applies && is_extreme_of_column(*call);
    Rel *scan = applies ? rel->inputs.items[0] : NULL;
    const Table *table = scan ? merge_tree_scanned(scan->relation) : NULL;
    if (!table || scan->relation->estimated_rows < FEWEST_ROWS)
        return rel;
    Block bounds = block_new(context->shared, scan->scanned.count, 0);
    for (u32 i = 0; i < bounds.count; i++) {
        bounds.columns[i] = merge_tree_exact_bounds(context, table, scan->scanned.items[i].position);
        if (!bounds.columns[i])
            return rel;
        bounds.rows = bounds.columns[i]->rows;
    }
    Fields fields = { 0 };
    for (u32 i = 0; i < bounds.count; i++) {
        LIST_ADD(context->shared, &fields, (Field){ i, scan->fields.items[i].name, scan->fields.items[i].type });
        scan->scanned.items[i].position = i;
    }
    Str name = str_format(context->shared, "bounds of %.*s", STR_ARG(scan->relation->name));
    scan->relation = relation_of_blocks(context, name, fields, &bounds, 1);
    return rel;
}

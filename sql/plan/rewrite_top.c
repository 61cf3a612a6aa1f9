/* A top-N that carries many columns finds its rows by the sort keys alone, and then reads the rest of just those. */
#include "sql/plan/rewrites.h"

#define FEWEST_ROWS_SCANNED 200000
/* The bytes a row, beside the keys, that make a second visit worth it. */
#define FEWEST_BYTES_CARRIED 32

static bool note_varying(void *found, const Expr *expr)
{
    *(bool *)found |= expr->varies;
    return false;
}

/* The scan under a chain of projections and filters that give the same rows each time, or NULL. */
static Rel *repeatable_scan(Context *context, Rel *rel)
{
    bool varies = false;
    for (; rel->kind == REL_PROJECT || rel->kind == REL_FILTER; rel = rel->inputs.items[0])
        rel_walk_exprs(context, rel, note_varying, &varies);
    return rel->kind == REL_SCAN && !varies && rel->relation->has_row_numbers ? rel : NULL;
}

static u32 bytes_carried(const Rel *sort)
{
    u32 bytes = 0;
    FOR_EACH (field, sort->fields) {
        if (!rel_sorts_by(sort, field->id))
            bytes += layout_is_fixed(field->type->layout) ? field->type->width : FEWEST_BYTES_CARRIED;
    }
    return bytes;
}

/* Has the scan give each row's number, and the chain above it pass that on. */
static const Expr *add_row_numbers(Context *context, Rel *rel)
{
    Field field = { 0, STR("row number"), type_of(TYPE_UINT64) };
    if (rel->kind == REL_SCAN) {
        field.id = rel_new_column(context);
        LIST_ADD(context->shared, &rel->scanned, (ScanColumn){ .row_numbers = true });
    } else {
        field.id = add_row_numbers(context, rel->inputs.items[0])->column;
    }
    const Expr *column = expr_column(context, field.id, field.type);
    LIST_ADD(context->shared, &rel->fields, field);
    if (rel->kind == REL_PROJECT)
        LIST_ADD(context->shared, &rel->exprs, column);
    return column;
}

Rel *fetch_after_top(Context *context, Rel *rel)
{
    Rel *sort = rel->kind == REL_LIMIT && rel->order.count == 0 && rel->limit <= MOST_TOP_ROWS_FETCHED
                    ? rel->inputs.items[0]
                    : NULL;
    const Rel *scan = sort && sort->kind == REL_SORT ? repeatable_scan(context, sort->inputs.items[0]) : NULL;
    if (!scan || scan->relation->estimated_rows < FEWEST_ROWS_SCANNED || bytes_carried(sort) < FEWEST_BYTES_CARRIED)
        return rel;
    Rel *again = rel_copy(context, sort);
    Rel *top = rel_new(context, REL_PROJECT, rel);
    JoinKey key = { add_row_numbers(context, again->inputs.items[0]) };
    key.right = rel_add_expr(context, top, STR("top row"), add_row_numbers(context, rel));
    Rel *join = rel_join(context, again->inputs.items[0], top, KEEP_LEFT, PAIR_SEMI, NULL);
    LIST_ADD(context->shared, &join->join.keys, key);
    again->inputs.items[0] = join;
    return rel_pass_on(context, again, again->fields);
}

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

bool rel_varies(Context *context, const Rel *rel)
{
    bool varies = false;
    rel_walk_exprs(context, rel, note_varying, &varies);
    return varies;
}

Rel *repeatable_scan(Context *context, Rel *rel)
{
    bool varies = false;
    for (; rel->kind == REL_PROJECT || rel->kind == REL_FILTER; rel = rel->inputs.items[0])
        varies |= rel_varies(context, rel);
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

/* What a projection draws anew each time, such as rand(), is carried over from the first visit. */
static void carry_varying(Context *context, Rel *project, Rel *top)
{
    Rel kept = { 0 };
    for (u32 i = 0; i < project->exprs.count; i++) {
        Field field = project->fields.items[i];
        const Expr *expr = project->exprs.items[i];
        Rel *giver = expr->varies ? top : &kept;
        LIST_ADD(context->shared, &giver->fields, field);
        LIST_ADD(context->shared, &giver->exprs, expr->varies ? expr_column(context, field.id, field.type) : expr);
    }
    project->fields = kept.fields;
    project->exprs = kept.exprs;
}

Rel *fetch_after_top(Context *context, Rel *rel)
{
    bool is_short = rel->kind == REL_LIMIT && rel->order.count == 0 && rel->limit <= MOST_TOP_ROWS_FETCHED;
    Rel *sort = is_short && rel->inputs.items[0]->kind == REL_SORT ? rel->inputs.items[0] : NULL;
    if (!sort)
        return rel;
    Rel *input = sort->inputs.items[0];
    const Rel *scan = repeatable_scan(context, input->kind == REL_PROJECT ? input->inputs.items[0] : input);
    if (!scan || scan->relation->estimated_rows < FEWEST_ROWS_SCANNED || bytes_carried(sort) < FEWEST_BYTES_CARRIED)
        return rel;
    Rel *again = rel_copy(context, sort);
    Rel *top = rel_new(context, REL_PROJECT, rel);
    if (input->kind == REL_PROJECT)
        carry_varying(context, again->inputs.items[0], top);
    JoinKey key = { add_row_numbers(context, again->inputs.items[0]) };
    key.right = rel_add_expr(context, top, STR("top row"), add_row_numbers(context, rel));
    Rel *join = rel_join(context, again->inputs.items[0], top, KEEP_LEFT, PAIR_SEMI, NULL);
    LIST_ADD(context->shared, &join->join.keys, key);
    again->inputs.items[0] = join;
    return rel_pass_on(context, again, again->fields);
}

/* Moves and merges projections, so that each expression is computed where there are fewest rows. */
#include "sql/functions/function.h"
#include "sql/plan/rewrites.h"

const Expr *substitute_definition(void *definitions, const Expr *expr)
{
    const Definitions *self = definitions;
    return expr->kind == EXPR_COLUMN ? self->exprs.items[fields_position(self->fields, expr->column)] : NULL;
}

Rel *inline_projection(Context *context, Rel *rel)
{
    if (rel->kind != REL_PROJECT && rel->kind != REL_AGGREGATE)
        return rel;
    const Rel *project = rel->inputs.items[0];
    if (project->kind != REL_PROJECT || rel_varies(context, project))
        return rel;
    rel_rewrite_exprs(context, rel, substitute_definition, &(Definitions){ &project->fields, project->exprs });
    rel->inputs.items[0] = project->inputs.items[0];
    return rel;
}

/* LIMIT over ORDER BY over a projection: only the sort keys need computing for every row. */
Rel *project_after_limit(Context *context, Rel *rel)
{
    Rel *sort = rel->kind == REL_LIMIT && rel->order.count == 0 ? rel->inputs.items[0] : NULL;
    Rel *early = sort && sort->kind == REL_SORT ? sort->inputs.items[0] : NULL;
    if (!early || early->kind != REL_PROJECT)
        return rel;
    Rel *late = rel_new(context, REL_PROJECT, rel);
    late->fields = early->fields;
    Fields input = early->inputs.items[0]->fields;
    Rel kept = { .fields = { input.items, input.count }, .exprs = fields_columns(context, input) };
    for (u32 i = 0; i < early->fields.count; i++) {
        Field field = early->fields.items[i];
        const Expr *expr = early->exprs.items[i];
        bool is_passed_on = expr->kind == EXPR_COLUMN && expr->column == field.id;
        if (!is_passed_on && (rel_sorts_by(sort, field.id) || expr->varies)) {
            LIST_ADD(context->shared, &kept.fields, field);
            LIST_ADD(context->shared, &kept.exprs, expr);
            expr = expr_column(context, field.id, field.type);
        }
        LIST_ADD(context->shared, &late->exprs, expr);
    }
    early->fields = kept.fields;
    early->exprs = kept.exprs;
    sort->fields = kept.fields;
    rel->fields = kept.fields;
    return late;
}

typedef struct {
    Context *context;
    Rel *scan;
    u8 *needs_bytes;      /* for each of the scan's first fields */
    const Expr **lengths; /* the column of lengths added for each, if any */
} LengthSearch;

static const Expr *measured_column(const Expr *expr)
{
    const Expr *argument = expr_is_call(expr, "length") ? expr->call->arguments[0] : NULL;
    bool qualifies = argument && argument->kind == EXPR_COLUMN && argument->type->id == TYPE_STRING &&
                     type_equal(expr->type, type_of(TYPE_UINT64));
    return qualifies ? argument : NULL;
}

static bool note_byte_use(void *data, const Expr *expr)
{
    LengthSearch *search = data;
    if (expr->kind == EXPR_COLUMN)
        search->needs_bytes[fields_position(&search->scan->fields, expr->column)] = 1;
    return !measured_column(expr);
}

static const Expr *use_stored_length(void *data, const Expr *expr)
{
    LengthSearch *search = data;
    Rel *scan = search->scan;
    const Expr *column = measured_column(expr);
    u32 position = column ? fields_position(&scan->fields, column->column) : 0;
    if (!column || search->needs_bytes[position])
        return NULL;
    if (!search->lengths[position]) {
        Context *context = search->context;
        Str name = str_format(context->shared, "length(%.*s)", STR_ARG(scan->fields.items[position].name));
        Field field = { rel_new_column(context), name, expr->type };
        LIST_ADD(context->shared, &scan->fields, field);
        LIST_ADD(context->shared, &scan->scanned, (ScanColumn){ scan->scanned.items[position].position, true });
        search->lengths[position] = expr_column(context, field.id, field.type);
    }
    return search->lengths[position];
}

/* A string that is only measured need not be read. */
Rel *scan_string_lengths(Context *context, Rel *rel)
{
    if (rel->kind != REL_PROJECT && rel->kind != REL_AGGREGATE)
        return rel;
    Rel *filter = rel->inputs.items[0]->kind == REL_FILTER ? rel->inputs.items[0] : NULL;
    Rel *scan = (filter ? filter : rel)->inputs.items[0];
    if (scan->kind != REL_SCAN || !scan->relation->has_lengths)
        return rel;
    u32 count = scan->fields.count;
    LengthSearch search = { context, scan, ARENA_ZEROED(context->arena, u8, count),
                            ARENA_ZEROED(context->arena, const Expr *, count) };
    rel_walk_exprs(context, rel, note_byte_use, &search);
    if (filter)
        rel_walk_exprs(context, filter, note_byte_use, &search);
    rel_rewrite_exprs(context, rel, use_stored_length, &search);
    if (filter)
        rel_rewrite_exprs(context, filter, use_stored_length, &search);
    return rel;
}

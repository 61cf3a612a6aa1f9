#include "sql/plan/rel.h"

ColumnId rel_new_column(Context *context)
{
    return context->query->column_count++;
}

bool rel_passes_fields(const Rel *rel)
{
    return rel->kind == REL_FILTER || rel->kind == REL_DISTINCT || rel->kind == REL_SORT || rel->kind == REL_LIMIT ||
           rel->kind == REL_LIMIT_BY;
}

bool rel_sorts_by(const Rel *sort, ColumnId column)
{
    bool found = false;
    FOR_EACH (key, sort->order)
        found |= key->column == column;
    return found;
}

const Rel *rel_sort_beneath(const Rel *rel)
{
    while (rel->kind != REL_SORT && (rel->kind == REL_PROJECT || rel_passes_fields(rel)))
        rel = rel->inputs.items[0];
    return rel->kind == REL_SORT ? rel : NULL;
}

Rel *rel_new(Context *context, RelKind kind, Rel *input)
{
    Rel *rel = ARENA_NEW(context->shared, Rel, kind, .limit = NO_LIMIT);
    if (input)
        LIST_ADD(context->shared, &rel->inputs, input);
    if (input && (rel_passes_fields(rel) || kind == REL_ARRAY_JOIN || kind == REL_WINDOW))
        rel->fields = (Fields){ input->fields.items, input->fields.count };
    return rel;
}

static const Expr *add_field(Context *context, Rel *rel, Str name, const Type *type)
{
    Field field = { rel_new_column(context), name, type };
    LIST_ADD(context->shared, &rel->fields, field);
    return expr_column(context, field.id, type);
}

Rel *rel_filter(Context *context, Rel *input, const Expr *condition)
{
    if (!condition)
        return input;
    Rel *filter = rel_new(context, REL_FILTER, input);
    filter->condition = condition;
    return filter;
}

Rel *rel_pass_on(Context *context, Rel *input, Fields fields)
{
    Rel *project = rel_new(context, REL_PROJECT, input);
    project->fields = (Fields){ fields.items, fields.count };
    project->exprs = fields_columns(context, fields);
    return project;
}

Rel *rel_join(Context *context, Rel *left, Rel *right, KeptSides kind, Pairing pairing, const Expr *condition)
{
    Rel *join = rel_new(context, REL_JOIN, left);
    LIST_ADD(context->shared, &join->inputs, right);
    join->join = (JoinSpec){ kind, pairing };
    join->condition = condition;
    FOR_EACH (input, join->inputs) {
        FOR_EACH (field, (*input)->fields)
            LIST_ADD(context->shared, &join->fields, *field);
    }
    return join;
}

Rel *rel_scan(Context *context, const Relation *relation)
{
    Rel *scan = rel_new(context, REL_SCAN, NULL);
    scan->relation = relation;
    for (u32 i = 0; i < relation->fields.count; i++) {
        add_field(context, scan, relation->fields.items[i].name, relation->fields.items[i].type);
        LIST_ADD(context->shared, &scan->scanned, (ScanColumn){ i });
    }
    return scan;
}

const Expr *rel_add_expr(Context *context, Rel *rel, Str name, const Expr *expr)
{
    LIST_ADD(context->shared, &rel->exprs, expr);
    return add_field(context, rel, name, expr->type);
}

const Expr *rel_add_array(Context *context, Rel *array_join, Str name, const Expr *array)
{
    if (!type_is_array_or_map(array->type))
        fail(TYPE_MISMATCH, "ARRAY JOIN takes an array or a map, but %.*s is %s", STR_ARG(name),
             type_name(context->arena, array->type));
    LIST_ADD(context->shared, &array_join->exprs, array);
    return add_field(context, array_join, name, array->type->children[0]);
}

const Expr *rel_add_aggregate(Context *context, Rel *rel, Str name, const AggregateCall *call)
{
    LIST_ADD(context->shared, &rel->aggregates, call);
    return add_field(context, rel, name, call->result);
}

void rel_rewrite_exprs(Context *context, Rel *rel, const Expr *replace(void *data, const Expr *expr), void *data)
{
    if (rel->condition)
        rel->condition = expr_rewrite(context, rel->condition, replace, data);
    FOR_EACH (expr, rel->exprs)
        *expr = expr_rewrite(context, *expr, replace, data);
    FOR_EACH (call, rel->aggregates) {
        Exprs arguments = { 0 };
        FOR_EACH (argument, (*call)->arguments)
            LIST_ADD(context->shared, &arguments, expr_rewrite(context, *argument, replace, data));
        *call = aggregate_with_arguments(context, *call, arguments);
    }
}

void rel_walk_exprs(Context *context, const Rel *rel, bool visit(void *data, const Expr *expr), void *data)
{
    if (rel->condition)
        expr_walk(context, rel->condition, visit, data);
    FOR_EACH (expr, rel->exprs)
        expr_walk(context, *expr, visit, data);
    FOR_EACH (key, rel->join.keys) {
        expr_walk(context, key->left, visit, data);
        expr_walk(context, key->right, visit, data);
    }
    FOR_EACH (call, rel->aggregates) {
        FOR_EACH (argument, (*call)->arguments)
            expr_walk(context, *argument, visit, data);
    }
}

static void *copy_items(Context *context, const void *items, u32 count, u32 *capacity, size_t item_size)
{
    *capacity = count;
    return arena_copy(context->shared, items, count * item_size);
}

#define UNSHARE(context, list) \
    ((list).items = copy_items(context, (list).items, (list).count, &(list).capacity, sizeof *(list).items))

Rel *rel_copy(Context *context, const Rel *rel)
{
    Rel *copy = arena_copy(context->shared, rel, sizeof *rel);
    UNSHARE(context, copy->fields);
    UNSHARE(context, copy->inputs);
    UNSHARE(context, copy->scanned);
    UNSHARE(context, copy->exprs);
    UNSHARE(context, copy->aggregates);
    UNSHARE(context, copy->order);
    FOR_EACH (input, copy->inputs)
        *input = rel_copy(context, *input);
    return copy;
}

/* A path of a stored JSON column becomes a column of the scan, so that the documents need not be read. */
#include "sql/functions/open/open.h"
#include "sql/plan/rewrites.h"

typedef struct {
    Context *context;
    Rel *rel;
} PathSearch;

static const Expr *path_from(Context *context, Rel *rel, ColumnId json, const Expr *path);

static const Expr *path_from_inputs(Context *context, Rel *rel, ColumnId json, const Expr *path)
{
    FOR_EACH (input, rel->inputs) {
        if (fields_have(&(*input)->fields, json))
            return path_from(context, *input, json, path);
    }
    return NULL;
}

static const Expr *add_field(Context *context, Rel *rel, u32 json_position, const Expr *path)
{
    Str name = str_format(context->shared, "%.*s.%.*s", STR_ARG(rel->fields.items[json_position].name),
                          STR_ARG(json_path_of(path)));
    Field field = { rel_new_column(context), name, path->type };
    rel->fields.capacity = 0;
    LIST_ADD(context->shared, &rel->fields, field);
    return expr_column(context, field.id, field.type);
}

static const Expr *path_from_scan(Context *context, Rel *scan, u32 position, const Expr *path)
{
    ScanColumn wanted = { scan->scanned.items[position].position, .path = json_path_of(path) };
    for (u32 i = 0; i < scan->scanned.count; i++) {
        ScanColumn known = scan->scanned.items[i];
        if (known.position == wanted.position && known.path.data && str_equal(known.path, wanted.path))
            return expr_column(context, scan->fields.items[i].id, path->type);
    }
    scan->scanned.capacity = 0;
    LIST_ADD(context->shared, &scan->scanned, wanted);
    return add_field(context, scan, position, path);
}

/* NULL if the column does not come straight from a table. Pruning tells the operators between of the new one. */
static const Expr *path_from(Context *context, Rel *rel, ColumnId json, const Expr *path)
{
    u32 position = fields_position(&rel->fields, json);
    if (rel->kind == REL_SCAN)
        return rel->relation->has_lengths ? path_from_scan(context, rel, position, path) : NULL;
    if (rel->kind != REL_PROJECT)
        return rel->kind == REL_AGGREGATE || rel->kind == REL_UNION ? NULL : path_from_inputs(context, rel, json, path);
    const Expr *source = rel->exprs.items[position];
    const Expr *below = source->kind == EXPR_COLUMN ? path_from_inputs(context, rel, source->column, path) : NULL;
    if (!below)
        return NULL;
    rel->exprs.capacity = 0;
    LIST_ADD(context->shared, &rel->exprs, below);
    return add_field(context, rel, position, path);
}

static const Expr *use_stored_path(void *data, const Expr *expr)
{
    const PathSearch *search = data;
    const Expr *json = json_path_of(expr).data ? expr->call->arguments[0] : NULL;
    return json && json->kind == EXPR_COLUMN ? path_from_inputs(search->context, search->rel, json->column, expr)
                                             : NULL;
}

Rel *scan_json_paths(Context *context, Rel *rel)
{
    bool has_json = false;
    FOR_EACH (input, rel->inputs) {
        FOR_EACH (field, (*input)->fields)
            has_json |= field->type->id == TYPE_JSON;
    }
    if (!has_json)
        return rel;
    PathSearch search = { context, rel };
    rel_rewrite_exprs(context, rel, use_stored_path, &search);
    FOR_EACH (key, rel->join.keys) {
        key->left = expr_rewrite(context, key->left, use_stored_path, &search);
        key->right = expr_rewrite(context, key->right, use_stored_path, &search);
    }
    return rel;
}

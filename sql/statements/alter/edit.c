#include "sql/statements/alter/edit.h"

#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/patch.h"
#include "sql/engines/read.h"
#include "sql/exec/run.h"
#include "sql/functions/arguments.h"
#include "sql/statements/checks.h"
#include "sql/statements/nested.h"

Edit edit_begin(Context *context, const Table *from, const Table *to)
{
    Edit edit = { from, to, merge_tree_relation(context, from, false) };
    edit.given = ARENA_ZEROED(context->arena, GivenColumn, to->declared.count);
    edit.changed = ARENA_ZEROED(context->arena, bool, to->declared.count);
    FOR_EACH (field, to->fields) {
        u32 old = from == to ? field->id : table_find_column_id(from, to->columns[field->id].id);
        if (old < from->fields.count)
            edit.given[field->id].value = expr_column(context, old, from->fields.items[old].type);
    }
    return edit;
}

/* The rows that pass, with the number of each. */
static Rel *plan_rows(Context *context, const Edit *edit, Rel **scan, const Expr **number)
{
    *scan = rel_scan(context, edit->relation);
    Field field = { rel_new_column(context), STR("row number"), type_of(TYPE_UINT64) };
    LIST_ADD(context->shared, &(*scan)->fields, field);
    LIST_ADD(context->shared, &(*scan)->scanned, (ScanColumn){ .row_numbers = true });
    *number = expr_column(context, field.id, field.type);
    return rel_filter(context, *scan, edit->condition ? expr_over_scan(context, edit->condition, *scan) : NULL);
}

static CatalogParts run(Context *context, const Edit *edit, const Rel *plan, Sink *entry, Sink *patches)
{
    if (edit->from->stored.parts.count)
        plan_run(context, plan, entry);
    return patch_apply(context, patches, edit->to);
}

CatalogParts edit_run(Context *context, const Edit *edit)
{
    const Table *to = edit->to;
    Rel *scan;
    const Expr *number;
    Rel *rows = plan_rows(context, edit, &scan, &number);
    GivenColumn *given = ARENA_ZEROED(context->arena, GivenColumn, to->declared.count);
    for (u32 i = 0; i < to->declared.count; i++) {
        given[i].value = edit->given[i].value ? expr_over_scan(context, edit->given[i].value, scan) : NULL;
        given[i].missing = edit->given[i].missing ? expr_over_scan(context, edit->given[i].missing, scan) : NULL;
    }
    nested_complete(context, to, given);
    Rel *plan = rel_new(context, REL_PROJECT, defaults_complete(context, to, rows, given, &number));
    rel_add_expr(context, plan, STR("row number"), number);
    PatchedColumns columns = { 0 };
    FOR_EACH (field, to->fields) {
        if (!edit->changed[field->id])
            continue;
        rel_add_expr(context, plan, field->name, given[field->id].value);
        LIST_ADD(context->shared, &columns,
                 (PatchedColumn){ stored_column(to, field->id), edit->from == to ? field->id : NO_COLUMN });
    }
    Sink *patches = patch_sink(context, edit->from, columns);
    Sink *entry = edit->is_checked ? checks_enforce(context, to, plan, given, edit->changed, patches) : patches;
    return run(context, edit, plan, entry, patches);
}

CatalogParts edit_delete(Context *context, const Edit *edit)
{
    Rel *scan;
    const Expr *number;
    Rel *plan = rel_new(context, REL_PROJECT, plan_rows(context, edit, &scan, &number));
    PatchedColumn deletions = { stored_deletions(), NO_COLUMN };
    rel_add_expr(context, plan, STR("row number"), number);
    rel_add_expr(context, plan, deletions.column.name, expr_integer(context, deletions.column.type, true));
    Sink *patches = patch_sink(context, edit->from,
                               (PatchedColumns){ arena_copy(context->shared, &deletions, sizeof deletions), 1 });
    return run(context, edit, plan, patches, patches);
}

#include "sql/statements/alter/rows.h"

#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/upkeep.h"
#include "sql/functions/cast.h"
#include "sql/statements/alter/dates.h"
#include "sql/statements/alter/derived.h"
#include "sql/statements/alter/edit.h"

static Edit begin(Context *context, const Table *table, const Node *where)
{
    Edit edit = edit_begin(context, table, table);
    if (!where)
        return edit;
    refuse_impossible_dates(table, where);
    edit.condition = table_analyze(context, table, where, edit.relation->fields);
    const Type *type = edit.condition->type;
    if (!type_is_native_number(type) && type->id != TYPE_NOTHING)
        fail(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "WHERE needs a condition, and not %s", type_name(context->arena, type));
    return edit;
}

typedef enum { UNAFFECTED, AFFECTED, NEEDS_LOST_INPUT } Dependence;

/* Whether a default reads a changed column, perhaps through an ALIAS or another MATERIALIZED one. */
static Dependence dependence(Context *context, const Edit *edit, u32 position)
{
    context_check(context);
    Dependence found = UNAFFECTED;
    Exprs columns = expr_columns(context, default_of_column(context, edit->to, position));
    FOR_EACH (column, columns) {
        u32 read = (*column)->column;
        DefaultKind kind = table_default_kind(edit->to, read);
        Dependence own = kind == DEFAULT_ALIAS       ? dependence(context, edit, read)
                         : kind == DEFAULT_EPHEMERAL ? NEEDS_LOST_INPUT
                                                     : edit->changed[read];
        found = MAX(found, own);
    }
    return found;
}

static void refuse_key(Context *context, const Table *table, u32 position, ErrorCode code)
{
    if (table_column_is_key(context, table, position))
        fail(code, "The values of `%s` cannot change, since a key or the engine depends on them",
             table->fields.items[position].name.data);
}

static void recompute_materialized(Context *context, Edit *edit, ErrorCode refusal)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (field, edit->to->fields) {
            if (edit->changed[field->id] || table_default_kind(edit->to, field->id) != DEFAULT_MATERIALIZED ||
                dependence(context, edit, field->id) != AFFECTED)
                continue;
            refuse_key(context, edit->to, field->id, refusal);
            edit->given[field->id].value = NULL;
            has_grown = edit->changed[field->id] = true;
        }
    }
}

/* A literal must fit, as in an INSERT. An expression is cast as ClickHouse casts it. */
static const Expr *assigned_value(Context *context, const Edit *edit, const Node *node, const Type *type)
{
    const Expr *value = table_analyze(context, edit->to, node, edit->relation->fields);
    return expr_cast(context, value, type, node->is_literal && !value->type->nullable ? CAST_EXACT : CAST_SQL);
}

static CatalogParts update(Context *context, const Table *table, const AlterCommand *command)
{
    Edit edit = begin(context, table, command->value);
    edit.is_checked = true;
    FOR_EACH (assignment, command->assignments) {
        u32 position = table_need_column(context, table, assignment->column, NO_SUCH_COLUMN_IN_TABLE);
        if (table_default_kind(table, position) > DEFAULT_PLAIN)
            fail(position < table->fields.count ? CANNOT_UPDATE_COLUMN : NO_SUCH_COLUMN_IN_TABLE,
                 "Column `%s` is %s, so it cannot be updated", assignment->column.data,
                 table_column_default_kind(&table->columns[position]).data);
        refuse_key(context, table, position, table->engine == ENGINE_KEY_VALUE ? BAD_ARGUMENTS : CANNOT_UPDATE_COLUMN);
        if (edit.changed[position])
            fail(MULTIPLE_ASSIGNMENTS_TO_COLUMN, "Column `%s` is assigned twice", assignment->column.data);
        edit.changed[position] = true;
        edit.given[position].value =
            assigned_value(context, &edit, assignment->value, table->fields.items[position].type);
    }
    recompute_materialized(context, &edit, CANNOT_UPDATE_COLUMN);
    return edit_run(context, &edit);
}

/* CLEAR and MATERIALIZE both give the column its default. But a DEFAULT column holds a value in every row already. */
static CatalogParts reset_column(Context *context, const Table *table, const AlterCommand *command)
{
    bool clears = command->kind == ALTER_CLEAR_COLUMN;
    if (command->optional && table_find_column(table, command->name) == NO_COLUMN)
        return table->stored.parts;
    u32 position =
        table_need_column(context, table, command->name, clears ? NOT_FOUND_COLUMN_IN_BLOCK : NO_SUCH_COLUMN_IN_TABLE);
    DefaultKind kind = table_default_kind(table, position);
    ErrorCode refusal = clears ? ALTER_OF_COLUMN_IS_FORBIDDEN : CANNOT_UPDATE_COLUMN;
    refuse_key(context, table, position, refusal);
    if (position >= table->fields.count || (!clears && kind == DEFAULT_NONE))
        fail(BAD_ARGUMENTS, "Column `%s` is not stored, or has no default to compute", command->name.data);
    Edit edit = begin(context, table, NULL);
    if (!clears && (kind == DEFAULT_PLAIN || dependence(context, &edit, position) == NEEDS_LOST_INPUT))
        return table->stored.parts;
    edit.changed[position] = true;
    edit.given[position].value = NULL;
    recompute_materialized(context, &edit, refusal);
    return edit_run(context, &edit);
}

static bool has_deleted_rows(const CatalogPart *part)
{
    return part->rows && summary_of(part).deleted_rows;
}

static bool was_just_thinned(const CatalogPart *part)
{
    return !part->id && has_deleted_rows(part);
}

static bool any_part(const CatalogPart *part)
{
    return true;
}

static CatalogParts rewrite(Context *context, const Table *table, CatalogParts parts, bool chosen(const CatalogPart *),
                            CatalogPart run(Context *, PartMaker *, const PartJob *))
{
    CatalogParts results = { arena_copy(context->shared, parts.items, parts.count * sizeof(CatalogPart)), parts.count };
    MergeRules rules = { .folds = true, .expires_at = context->query->start_time };
    PartJobs jobs = { 0 };
    for (u32 i = 0; i < parts.count; i++) {
        if (!chosen(&parts.items[i]))
            continue;
        LIST_ADD(context->arena, &jobs, (PartJob){ run, table, &parts.items[i], 1, rules, &results.items[i] });
        context->query->progress.total_rows_to_read += parts.items[i].rows;
    }
    part_jobs_run(context, table, jobs);
    for (u32 i = 0; i < parts.count; i++)
        if (!str_equal(results.items[i].summary, parts.items[i].summary))
            results.items[i].id = 0;
    return results;
}

static CatalogParts delete_rows(Context *context, const Table *table, const AlterCommand *command)
{
    Edit edit = begin(context, table, command->value);
    CatalogParts parts = edit_delete(context, &edit);
    return command->kind == ALTER_HIDE ? parts : rewrite(context, table, parts, was_just_thinned, part_job_purge);
}

static bool was_just_retimed(const CatalogPart *part)
{
    return !part->id && !summary_of(part).expiry.signature;
}

/* Rows that the new values have made due expire with the change. */
static CatalogParts update_and_expire(Context *context, const Table *table, const AlterCommand *command)
{
    CatalogParts parts = update(context, table, command);
    bool may_expire = expiry_signature(context->arena, table) && !(table->stored.stopped & STOPPED_EXPIRY);
    return may_expire ? rewrite(context, table, parts, was_just_retimed, part_job_expire) : parts;
}

/* The parts are folded first, so that no replaced row is seen, or comes back when its successor is deleted. The result
 * takes the place of the last one. */
static CatalogParts alter_latest_rows(Context *context, const Table *table, const AlterCommand *command)
{
    const Table *folded = table_with_parts(context, table, merge_tree_fold(context, table));
    CatalogParts changed = (command->kind == ALTER_UPDATE ? update : delete_rows)(context, folded, command);
    u32 count = table->stored.parts.count;
    CatalogParts results = { ARENA_ZEROED(context->shared, CatalogPart, count), count };
    if (changed.count)
        results.items[count - 1] = changed.items[0];
    return results;
}

CatalogParts alter_rows(Context *context, const Table *table, const AlterCommand *command)
{
    bool is_update_or_delete =
        command->kind == ALTER_UPDATE || command->kind == ALTER_DELETE || command->kind == ALTER_HIDE;
    if (table->engine == ENGINE_KEY_VALUE && is_update_or_delete)
        return alter_latest_rows(context, table, command);
    if (!engine_is_merge_tree(table->engine) && table->engine != ENGINE_MEMORY &&
        (table->engine != ENGINE_JOIN || command->kind != ALTER_DELETE))
        fail(command->kind == ALTER_HIDE ? BAD_ARGUMENTS : NOT_IMPLEMENTED, "The rows of a %s table cannot be changed",
             engine_name(table->engine));
    switch (command->kind) {
    case ALTER_UPDATE:
        return update_and_expire(context, table, command);
    case ALTER_DELETE:
    case ALTER_HIDE:
        return delete_rows(context, table, command);
    case ALTER_APPLY_DELETED_MASK:
        return rewrite(context, table, table->stored.parts, has_deleted_rows, part_job_purge);
    case ALTER_MATERIALIZE_TTL:
        if (!expiry_signature(context->arena, table))
            fail(INCORRECT_QUERY, "The table `%s` has no TTL", table->stored.name.data);
        return rewrite(context, table, table->stored.parts, any_part, part_job_expire);
    case ALTER_CLEAR_COLUMN:
    case ALTER_MATERIALIZE_COLUMN:
        return reset_column(context, table, command);
    default:
        return alter_derived(context, table, command);
    }
}

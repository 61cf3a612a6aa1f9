#include "sql/engines/read.h"

#include "sql/access/access.h"
#include "sql/engines/indirect.h"
#include "sql/engines/keyed/join_table.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/engines/lookup.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/mutation_wait.h"
#include "sql/engines/open.h"
#include "sql/engines/replicated/request.h"
#include "sql/engines/sampling.h"
#include "sql/engines/system/system.h"

void refuse_table_modifiers(const TableSource *source)
{
    if (source->final)
        fail(ILLEGAL_FINAL, "FINAL needs a table whose engine folds rows together, and this is not one");
    if (source->sample)
        fail(SAMPLING_NOT_SUPPORTED, "SAMPLE needs a table with SAMPLE BY, and this is not one");
}

TableRows read_relation(Context *context, const Relation *relation, const TableSource *source)
{
    refuse_table_modifiers(source);
    return (TableRows){ rel_scan(context, relation), relation->hidden_count, relation->database };
}

typedef struct {
    Context *context;
    const Rel *scan;
} Renumbering;

static const Expr *renumber(void *data, const Expr *expr)
{
    const Renumbering *renumbering = data;
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    return expr_column(renumbering->context, renumbering->scan->fields.items[expr->column].id, expr->type);
}

const Expr *expr_over_scan(Context *context, const Expr *expr, const Rel *scan)
{
    return expr_rewrite(context, expr, renumber, &(Renumbering){ context, scan });
}

static bool star_includes(const Settings *settings, DefaultKind kind)
{
    return kind == DEFAULT_MATERIALIZED ? settings->asterisk_include_materialized_columns
           : kind == DEFAULT_ALIAS      ? settings->asterisk_include_alias_columns
                                        : kind != DEFAULT_EPHEMERAL;
}

/* EPHEMERAL columns are among the relation's hidden ones, which refuses to read them. */
static void add_declared(Context *context, Rel *project, const Table *table, u32 position)
{
    const Rel *scan = project->inputs.items[0];
    const Field *field = &table->declared.items[position];
    if (table_default_kind(table, position) == DEFAULT_EPHEMERAL)
        return;
    const Expr *value =
        position < table->fields.count
            ? expr_column(context, position, field->type)
            : table_alias_value(context, table, position, scan->relation ? scan->relation->fields : table->fields);
    rel_add_expr(context, project, field->name, expr_over_scan(context, value, scan));
}

/* `starred` are the columns that `*` stands for. */
static TableRows arrange_columns(Context *context, const Table *table, Rel *scan, Positions starred)
{
    bool is_as_scanned = starred.count == table->declared.count && starred.count == table->fields.count;
    bool *is_starred = ARENA_ZEROED(context->arena, bool, table->declared.count);
    for (u32 i = 0; i < starred.count; i++) {
        is_starred[starred.items[i]] = true;
        is_as_scanned &= starred.items[i] == i;
    }
    if (is_as_scanned)
        return (TableRows){ scan, scan->fields.count - table->fields.count, table->stored.database };
    Rel *project = rel_new(context, REL_PROJECT, scan);
    FOR_EACH (position, starred)
        add_declared(context, project, table, *position);
    u32 visible_count = project->fields.count;
    FOR_EACH (position, table->order)
        if (!is_starred[*position])
            add_declared(context, project, table, *position);
    for (const Field *field = scan->fields.items + table->fields.count; field < scan->fields.items + scan->fields.count;
         field++)
        rel_add_expr(context, project, field->name, expr_column(context, field->id, field->type));
    return (TableRows){ project, project->fields.count - visible_count, table->stored.database };
}

/* `face` says which columns `*` stands for: the table itself, or a view that writes to it. */
static Positions starred_columns(Context *context, const Table *table, const Table *face)
{
    Positions starred = { 0 };
    FOR_EACH (own, face->order) {
        u32 position = face == table ? *own : table_find_column(table, face->declared.items[*own].name);
        if (position != NO_COLUMN && star_includes(context->settings, table_default_kind(face, *own)))
            LIST_ADD(context->arena, &starred, position);
    }
    return starred;
}

static TableRows read_join_table(Context *context, const Table *table, Positions starred, const TableSource *source)
{
    refuse_table_modifiers(source);
    if (source->joined)
        join_table_check_use(table, source->joined);
    Rel *rows = rel_scan(context, merge_tree_relation(context, table, false));
    if (join_table_is_any(table))
        rows = keyed_one_row_each(context, rows, keyed_key_positions(context, table), table->settings.takes_last_row);
    return arrange_columns(context, table, rows, starred);
}

static TableRows read_as(Context *context, const Table *table, const Table *face, const TableSource *source)
{
    Positions starred = starred_columns(context, table, face);
    if (engine_is_indirect(table->engine))
        return arrange_columns(context, table, indirect_rows(context, table, source), starred);
    if (table->engine == ENGINE_JOIN)
        return read_join_table(context, table, starred, source);
    bool final = engine_takes_final(table->engine) && (source->final || context->settings->final);
    refuse_table_modifiers(&(TableSource){ .final = source->final && !final,
                                           .sample = table->sampling_key.exprs.count ? NULL : source->sample });
    Sampling sampling = sampling_resolve(context, table, source);
    Rel *scan =
        rel_scan(context, merge_tree_relation(context, sampling.table, final || table->engine == ENGINE_KEY_VALUE));
    TableRows read = arrange_columns(context, table, scan, starred);
    if (sampling.condition) {
        Rel *sampled = rel_filter(context, scan, expr_over_scan(context, sampling.condition, scan));
        if (read.rows == scan)
            read.rows = sampled;
        else
            read.rows->inputs.items[0] = sampled;
    }
    read.database = face->stored.database;
    return read;
}

TableRows read_stored(Context *context, const Table *table, const TableSource *source)
{
    return read_as(context, table, table, source);
}

static const SystemTable *find_system_table(TableName name)
{
    return str_is(name.database, SYSTEM_DATABASE) ? system_table_find(name.name) : NULL;
}

TableRows read_table(Context *context, TableName name, const TableSource *source)
{
    const Relation *external = open_external_table(context, name);
    if (external)
        return read_relation(context, external, source);
    name = lookup_existing(context, name);
    access_need(context, PRIVILEGE_SELECT, name);
    const SystemTable *system = find_system_table(name);
    if (system)
        return read_relation(context, system_table_open(context, system), source);
    const Table *face = lookup_table(context, name, WITH_PARTS);
    const Table *table = lookup_storage_for(context, PRIVILEGE_SELECT, face, WITH_PARTS);
    if (table->engine == ENGINE_VIEW)
        fail(INCORRECT_QUERY, "`%.*s` is a view, and a table is needed here", STR_ARG(table->stored.name));
    if (table->engine == ENGINE_SET && !source->is_set)
        fail(NOT_IMPLEMENTED, "`%.*s` has the engine Set, so it can only stand after IN", STR_ARG(table->stored.name));
    if (table->engine == ENGINE_DICTIONARY)
        return read_stored(context, keyed_named(context, table_name(table), ENGINE_DICTIONARY)->table, source);
    bool must_catch_up = table->stored.is_replicated && context->settings->select_sequential_consistency;
    bool awaits_mutations = table->stored.last_mutation && context->settings->apply_mutations_on_fly;
    if (must_catch_up)
        replica_catch_up(context, &table->stored, CATCH_UP_QUORUM, STR(""));
    if (awaits_mutations)
        mutations_await_pending(context, table);
    if (must_catch_up || awaits_mutations) {
        face = lookup_table(context, name, WITH_PARTS);
        table = lookup_storage_for(context, PRIVILEGE_SELECT, face, WITH_PARTS);
    }
    return read_as(context, table, face, source);
}

Fields read_column_list(Context *context, TableName name)
{
    name = lookup_existing(context, name);
    access_need(context, PRIVILEGE_SHOW_COLUMNS, name);
    const SystemTable *system = find_system_table(name);
    return system ? system_table_open(context, system)->fields : lookup_table(context, name, WITHOUT_PARTS)->declared;
}

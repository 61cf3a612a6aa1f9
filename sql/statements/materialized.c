#include "sql/statements/materialized.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/commit.h"
#include "sql/host.h"
#include "sql/statements/definition.h"
#include "sql/statements/insertion.h"
#include "sql/statements/spool.h"
#include "sql/syntax/walk.h"

typedef struct WithScope WithScope;
struct WithScope {
    const WithScope *outer;
    const Select *select;
    u32 visible; /* how many of its WITH items */
};

static CatalogName leftmost_table(const Select *select, const WithScope *outer)
{
    if (select->kind != SELECT_PLAIN)
        fail(QUERY_IS_NOT_SUPPORTED_IN_MATERIALIZED_VIEW,
             "A materialized view cannot read a UNION. Make a view for each branch, TO one table");
    WithScope own = { outer, select, select->with.count };
    const TableSource *from = select->from;
    if (!from)
        return (CatalogName){ 0 };
    if (from->function)
        fail(QUERY_IS_NOT_SUPPORTED_IN_MATERIALIZED_VIEW,
             "Nothing is ever inserted into a table function, so a materialized view cannot start from one");
    if (from->subquery)
        return leftmost_table(from->subquery, &own);
    for (const WithScope *scope = &own; scope && !from->table.database.size; scope = scope->outer)
        for (u32 i = 0; i < scope->visible; i++)
            if (scope->select->with.items[i].select && str_equal(scope->select->with.items[i].name, from->table.name))
                return leftmost_table(scope->select->with.items[i].select,
                                      &(WithScope){ scope->outer, scope->select, i });
    return (CatalogName){ from->table.database, from->table.name };
}

CatalogName view_source(const Statement *definition)
{
    return definition->create.refresh ? (CatalogName){ 0 } : leftmost_table(definition->select, NULL);
}

static TableName source_of(const Table *view)
{
    return (TableName){ view->stored.source.database, view->stored.source.name };
}

/* NULL if it starts from a system table, or from none. */
static const Table *stored_source(Context *context, const Table *view)
{
    bool is_stored = source_of(view).name.size && !str_is(source_of(view).database, SYSTEM_DATABASE);
    return is_stored ? lookup_table(context, source_of(view), WITHOUT_PARTS) : NULL;
}

static void refuse_cycle(Context *context, const Table *new_view, const Table *view, u32 depth)
{
    context_check(context);
    const TableName written[] = { table_name(view), view->definition->create.to };
    for (u32 i = 0; i < COUNT_OF(written) && written[i].name.size; i++) {
        if (table_names_equal(written[i], source_of(new_view)) || depth > DEEPEST_VIEW_CHAIN)
            fail(view == new_view ? BAD_ARGUMENTS : INFINITE_LOOP, "The view `%s` would feed itself",
                 new_view->stored.name.data);
        Tables fed = lookup_dependent_views(context, written[i]);
        FOR_EACH (next, fed)
            refuse_cycle(context, new_view, *next, depth + 1);
    }
}

static void refuse_modifiers(void *view, const TableSource *source, bool is_named_query)
{
    if ((source->final || source->sample) && table_names_equal(source->table, source_of(view)))
        fail(QUERY_IS_NOT_SUPPORTED_IN_MATERIALIZED_VIEW,
             "A materialized view reads only the inserted rows of `%s`, so FINAL and SAMPLE do not apply",
             source->table.name.data);
}

void view_check(Context *context, const Table *view)
{
    walk_select(&(Visitor){ .source = refuse_modifiers, .data = (void *)view }, view->definition->select);
    const Table *target = lookup_storage_for(context, PRIVILEGE_INSERT, view, WITHOUT_PARTS);
    if (target->engine == ENGINE_VIEW || target->engine == ENGINE_DICTIONARY ||
        (engine_is_indirect(target->engine) && target->engine != ENGINE_KAFKA && target->engine != ENGINE_DISTRIBUTED &&
         target->engine != ENGINE_BUFFER))
        fail(BAD_ARGUMENTS, "`%s` has no rows of its own, so a materialized view cannot write to it",
             target->stored.name.data);
    const Select *select = view->definition->select;
    const Table *source = stored_source(context, view);
    /* Inserted rows are in no part yet, so they lack a table's virtual columns. */
    Rel *rows = source && source->engine != ENGINE_VIEW
                    ? analyze_view_over(context, select, spool_no_rows(context, source))
                    : analyze_view(context, select, (Str){ 0 });
    rows_by_name(context, rows, target, true);
    if (!view->definition->create.refresh)
        refuse_cycle(context, view, view, 0);
}

/* The parts after `done_block`. No merge joins those with earlier ones while the table is claimed. */
static const Table *parts_after(Context *context, const Table *table, u64 done_block)
{
    CatalogParts parts = { 0 };
    FOR_EACH (part, table->stored.parts) {
        if (part->first_block <= done_block && part->last_block > done_block)
            fail(CHANGE_CONFLICT, "The table `%s` was merged during POPULATE. Nothing was done: try again",
                 table->stored.name.data);
        if (part->last_block > table->stored.last_block)
            fail(CHANGE_CONFLICT, "The replica of `%s` has parts to fetch. Nothing was done: try again",
                 table->stored.name.data);
        if (part->first_block > done_block)
            LIST_ADD(context->shared, &parts, *part);
    }
    return table_with_parts(context, table, parts);
}

/* It commits only if the source has no block that it has not read. Otherwise it reads the new ones and tries again,
 * and from the third time on has inserts wait meanwhile. */
void view_populate(Context *context, const Table *view, const Change *creation)
{
    const Table *target = lookup_storage_for(context, PRIVILEGE_INSERT, view, WITHOUT_PARTS);
    const Select *select = view->definition->select;
    Insertion insertion = { context };
    const Table *source = stored_source(context, view);
    if (source && source->definition->create.to.name.size)
        fail(NOT_IMPLEMENTED,
             "POPULATE could miss rows that reach the view `%s` meanwhile. Read its table `%s` instead",
             source->stored.name.data, source->definition->create.to.name.data);
    if (!source || !engine_has_parts(source->engine)) {
        insertion_add(&insertion, target,
                      rows_by_name(context, analyze_view(context, select, (Str){ 0 }), target, false));
        insertion_commit(&insertion, creation);
        return;
    }
    u64 done_block = 0;
    for (u32 round = 0;; round++) {
        context->host->claim(context, (Claim){ source->stored.id, UINT64_MAX, round >= 2 });
        const Table *now = table_reload(context, source->stored.id, true);
        if (!now || !table_names_equal(table_name(now), table_name(source)))
            fail(CHANGE_CONFLICT, "The table `%s` was dropped or renamed during POPULATE", source->stored.name.data);
        context->host->claim(context, (Claim){ source->stored.id, now->stored.last_block, round >= 2 });
        const Table *unread = parts_after(context, now, done_block);
        if (unread->stored.parts.count)
            insertion_add(&insertion, target,
                          rows_by_name(context, analyze_view_over(context, select, unread), target, false));
        done_block = now->stored.last_block;
        Change change = commit_begin(context);
        change_add_about(&change, CHANGE_EXPECT_LAST_BLOCK, &now->stored, done_block);
        change_add_about(&change, CHANGE_EXPECT_LINKS, &now->stored, now->stored.links_version);
        FOR_EACH (operation, creation->operations)
            change_add(&change, *operation);
        if (insertion_try_commit(&insertion, &change))
            return;
    }
}

typedef struct {
    Context *context;
    const Table *view;
    const Table *table; /* stands in for the stored one of its name */
    bool is_read;
    bool renames;
    u32 filled; /* how many of its target's columns the view gives */
} Trial;

static void note_reading(void *data, const TableSource *source, bool is_named_query)
{
    Trial *trial = data;
    trial->is_read |= table_names_equal(source->table, table_name(trial->table));
}

static bool writes_to(const Table *view, const Table *table)
{
    TableName to = view->definition->create.to;
    return to.name.size ? table_names_equal(to, table_name(table)) : view->stored.id == table->stored.id;
}

static void rehearse_view(void *data)
{
    Trial *trial = data;
    Context *context = trial->context;
    const Table *empty = table_with_parts(context, trial->table, (CatalogParts){ 0 });
    Rel *select = analyze_view_over(context, trial->view->definition->select, empty);
    bool is_target = writes_to(trial->view, trial->table);
    const Table *target = is_target ? trial->table : lookup_storage(context, trial->view, WITHOUT_PARTS);
    NewRows rows = rows_by_name(context, select, target, trial->renames);
    FOR_EACH (field, target->declared)
        trial->filled += rows.given[field->id].value != NULL;
}

static void try_view(void *data)
{
    Trial *trial = data;
    access_run_as_definer(trial->context, trial->view->definition, rehearse_view, trial);
}

void views_check_alteration(Context *context, const Table *old, const Table *altered, bool renames)
{
    Tables views = lookup_dependent_views(context, (TableName){ 0 });
    FOR_EACH (view, views) {
        Trial trial = { context, (*view)->stored.id == altered->stored.id ? altered : *view, altered,
                        .renames = renames };
        walk_select(&(Visitor){ .source = note_reading, .data = &trial }, trial.view->definition->select);
        Trial before = { context, *view, old, .renames = renames };
        Error error;
        if ((!trial.is_read && !writes_to(*view, old)) || !guard(try_view, &before, &error))
            continue;
        const char *name = (*view)->stored.name.data;
        if (!guard(try_view, &trial, &error))
            fail(ALTER_OF_COLUMN_IS_FORBIDDEN, "That would break the materialized view `%s`: %s", name, error.message);
        if (!writes_to(*view, old) && trial.filled < before.filled)
            fail(ALTER_OF_COLUMN_IS_FORBIDDEN, "The materialized view `%s` would no longer fill all its columns", name);
    }
}

typedef struct {
    TableName (*follow)(const void *data, TableName name);
    const void *data;
} Following;

static void follow_source(void *data, const TableSource *source, bool is_named_query)
{
    const Following *following = data;
    TableSource *own = (TableSource *)source;
    if (!source->table.database.size)
        return;
    TableName followed = following->follow(following->data, source->table);
    /* The SELECT may write the table's name before a column's. */
    if (!own->alias.size && !str_equal(followed.name, source->table.name))
        own->alias = source->table.name;
    own->table = followed;
}

/* `database.table.column` becomes `table.column`, which the alias keeps true. */
static void follow_column(void *data, const Node *node)
{
    const Following *following = data;
    Names *parts = &((Node *)node)->parts;
    if (node->kind != NODE_NAME || parts->count < 3)
        return;
    TableName table = { parts->items[0], parts->items[1] };
    if (!table_names_equal(following->follow(following->data, table), table))
        *parts = (Names){ parts->items + 1, parts->count - 1 };
}

void view_follow_names(Statement *definition, TableName follow(const void *data, TableName name), const void *data)
{
    walk_select(&(Visitor){ follow_column, follow_source, &(Following){ follow, data } }, definition->select);
    if (definition->create.to.name.size)
        definition->create.to = follow(data, definition->create.to);
}

void views_follow_names(Context *context, Change *change, TableName follow(const void *data, TableName name),
                        const void *data)
{
    Tables views = lookup_dependent_views(context, (TableName){ 0 });
    FOR_EACH (view, views) {
        const CatalogTable *stored = &(*view)->stored;
        Statement *definition = definition_read(context, *view);
        view_follow_names(definition, follow, data);
        Str text = definition_text(context, definition);
        if (str_equal(text, stored->definition))
            continue;
        change_add_about(change, CHANGE_EXPECT_SCHEMA, stored, stored->schema_version);
        change_add(change, (Operation){ CHANGE_ALTER_TABLE, .table = stored->id, .definition = text,
                                        .source = view_source(definition) });
    }
}

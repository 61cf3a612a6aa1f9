#include "sql/engines/lookup.h"

#include <stdlib.h>

#include "runtime/base/suggest.h"
#include "sql/access/access.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"
#include "sql/notes.h"
#include "sql/syntax/parser.h"

Str lookup_temporary_database(const Context *context)
{
    return str_format(context->shared, SESSION_DATABASE_PREFIX "%lu", context->query->session.temporary_id);
}

bool lookup_is_foreign(const Context *context, Str database)
{
    return database_is_temporary(database) && !str_equal(database, lookup_temporary_database(context));
}

TableName lookup_qualify(const Context *context, TableName name)
{
    if (!name.database.size)
        name.database = access_borrowed_database(context);
    if (!name.database.size)
        name.database = str_of(context->query->session.database);
    if (!name.database.size)
        name.database = STR(DEFAULT_DATABASE);
    if (lookup_is_foreign(context, name.database))
        fail(UNKNOWN_DATABASE, "Database `%.*s` does not exist", STR_ARG(name.database));
    return name;
}

static const CatalogTable *find_stored(Context *context, Arena *arena, TableName name, PartsWanted parts)
{
    if (database_is_information_schema(name.database))
        return information_schema_view(arena, name);
    const CatalogTable *stored =
        catalog_find_table(context->host->catalog(context), arena, name.database, name.name, parts);
    return stored && stored->attachment == ATTACHED ? stored : NULL;
}

TableName lookup_existing(Context *context, TableName name)
{
    if (!name.database.size && context->query->session.temporary_id && !access_borrowed_database(context).size) {
        TableName temporary = { lookup_temporary_database(context), name.name };
        if (find_stored(context, context->arena, temporary, WITHOUT_PARTS))
            return temporary;
    }
    return lookup_qualify(context, name);
}

bool lookup_has_database(Context *context, Str database)
{
    /* These cannot be dropped, so a query that names no table never opens the catalog. */
    return str_is(database, DEFAULT_DATABASE) || database_is_built_in(database) ||
           (!database_is_temporary(database) && catalog_has_database(context->host->catalog(context), database));
}

static int compare_names(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

CatalogNames lookup_databases(Context *context)
{
    CatalogNames names = catalog_list_databases(context->host->catalog(context), context->arena);
    LIST_ADD(context->arena, &names, STR(SYSTEM_DATABASE));
    LIST_ADD(context->arena, &names, STR("information_schema"));
    LIST_ADD(context->arena, &names, STR("INFORMATION_SCHEMA"));
    qsort(names.items, names.count, sizeof(Str), compare_names);
    CatalogNames shown = { 0 };
    FOR_EACH (name, names)
        if (access_shows(context, (TableName){ *name }))
            LIST_ADD(context->arena, &shown, *name);
    return shown;
}

void lookup_need_database(Context *context, Str database)
{
    if (lookup_has_database(context, database))
        return;
    Suggestion nearest = { database };
    CatalogNames names = lookup_databases(context);
    FOR_EACH (name, names)
        suggestion_offer(&nearest, *name);
    fail(UNKNOWN_DATABASE, "Database `%.*s` does not exist%s", STR_ARG(database),
         suggestion_text(context->arena, &nearest));
}

bool lookup_has_table(Context *context, TableName name)
{
    name = lookup_existing(context, name);
    if (str_is(name.database, SYSTEM_DATABASE))
        return system_table_find(name.name);
    return find_stored(context, context->arena, name, WITHOUT_PARTS);
}

void lookup_fail_no_table(Context *context, TableName name, ErrorCode code)
{
    name = lookup_qualify(context, name);
    if (database_is_temporary(name.database))
        fail(code, "The session has no temporary table `%.*s`", STR_ARG(name.name));
    lookup_need_database(context, name.database);
    if (catalog_find_table(context->host->catalog(context), context->arena, name.database, name.name, WITHOUT_PARTS))
        fail(code, "Table `%.*s`.`%.*s` is detached. ATTACH TABLE brings it back", STR_ARG(name.database),
             STR_ARG(name.name));
    Suggestion nearest = { name.name };
    const char *elsewhere = "";
    if (str_is(name.database, SYSTEM_DATABASE))
        for (const SystemTable *const *table = system_tables; *table; table++)
            suggestion_offer(&nearest, str_of((*table)->name));
    CatalogTables tables = catalog_list_tables(context->host->catalog(context), context->arena);
    FOR_EACH (table, tables) {
        if (!access_shows(context, (TableName){ table->database, table->name }))
            continue;
        if (str_equal(table->database, name.database))
            suggestion_offer(&nearest, table->name);
        else if (str_equal(table->name, name.name) && !database_is_temporary(table->database))
            elsewhere = str_format(context->arena, ". There is one in database `%.*s`", STR_ARG(table->database)).data;
    }
    fail(code, "Table `%.*s`.`%.*s` does not exist%s", STR_ARG(name.database), STR_ARG(name.name),
         *elsewhere ? elsewhere : suggestion_text(context->arena, &nearest));
}

static const Table *use_table(Context *context, const CatalogTable *stored)
{
    notes_add_table(context->query, (TableName){ stored->database, stored->name });
    return table_resolve(context, stored);
}

const Table *lookup_optional(Context *context, TableName name, PartsWanted parts)
{
    const CatalogTable *stored = find_stored(context, context->shared, lookup_existing(context, name), parts);
    return stored ? use_table(context, stored) : NULL;
}

const Table *lookup_table(Context *context, TableName name, PartsWanted parts)
{
    const Table *table = lookup_optional(context, name, parts);
    if (table)
        return table;
    name = lookup_existing(context, name);
    if (str_is(name.database, SYSTEM_DATABASE) && system_table_find(name.name))
        fail(NOT_IMPLEMENTED, "system.%.*s can only be read", STR_ARG(name.name));
    lookup_fail_no_table(context, name, UNKNOWN_TABLE);
}

static void check_chain(const Table *view, u32 depth)
{
    if (depth > DEEPEST_VIEW_CHAIN)
        fail(INFINITE_LOOP, "The view `%s` writes to itself", view->stored.name.data);
}

const Table *lookup_storage(Context *context, const Table *table, PartsWanted parts)
{
    for (u32 depth = 0; table->definition->create.to.name.size; depth++) {
        check_chain(table, depth);
        table = lookup_table(context, table->definition->create.to, parts);
    }
    return table;
}

const Table *lookup_for(Context *context, Privilege privilege, TableName name, PartsWanted parts)
{
    name = lookup_existing(context, name);
    access_need(context, privilege, name);
    return lookup_table(context, name, parts);
}

typedef struct {
    Context *context;
    Privilege privilege;
    const Table *table;
    PartsWanted parts;
} Step;

static void step_to_target(void *data)
{
    Step *step = data;
    step->table = lookup_for(step->context, step->privilege, step->table->definition->create.to, step->parts);
}

const Table *lookup_storage_for(Context *context, Privilege privilege, const Table *table, PartsWanted parts)
{
    Step step = { context, privilege, table, parts };
    for (u32 depth = 0; step.table->definition->create.to.name.size; depth++) {
        check_chain(step.table, depth);
        access_run_as_definer(context, step.table->definition, step_to_target, &step);
    }
    return step.table;
}

Tables lookup_dependent_views(Context *context, TableName source)
{
    CatalogName name = { source.database, source.name };
    CatalogTables dependents = catalog_list_dependents(context->host->catalog(context), context->shared, name);
    Tables views = { 0 };
    FOR_EACH (stored, dependents)
        if (str_starts_with(stored->definition, STR("CREATE MATERIALIZED VIEW ")))
            LIST_ADD(context->arena, &views, table_resolve(context, stored));
    return views;
}

const Table *lookup_view(Context *context, TableName name)
{
    name = lookup_existing(context, name);
    if (str_is(name.database, SYSTEM_DATABASE))
        return NULL;
    const CatalogTable *stored = find_stored(context, context->shared, name, WITHOUT_PARTS);
    return stored && str_starts_with(stored->definition, STR("CREATE VIEW ")) ? use_table(context, stored) : NULL;
}

const Node *lookup_function(Context *context, Arena *arena, Str name)
{
    const Str *definition = catalog_find_function(context->host->catalog(context), arena, name);
    return definition ? parse_expression(arena, *definition) : NULL;
}

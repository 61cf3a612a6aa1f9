/* CREATE TABLE, CREATE VIEW, CREATE DICTIONARY and CREATE DATABASE. */
#include "sql/analysis/analyze.h"
#include "sql/analysis/name_map.h"
#include "sql/engines/indirect.h"
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/mutation_wait.h"
#include "sql/engines/replicated/definition.h"
#include "sql/engines/words.h"
#include "sql/host.h"
#include "sql/statements/alter/partitions.h"
#include "sql/statements/definition.h"
#include "sql/statements/dictionary.h"
#include "sql/statements/insertion.h"
#include "sql/statements/kinds.h"
#include "sql/statements/materialized.h"
#include "sql/statements/refresh.h"
#include "sql/syntax/walk.h"

/* For a temporary table, adds its database to the change if the session has none yet. */
static TableName new_name(Context *context, const Statement *statement, Change *change)
{
    if (!statement->temporary) {
        TableName name = lookup_qualify(context, statement->target);
        check_new_table_name(context, name);
        return name;
    }
    check_name(statement->target.name);
    if (!catalog_has_database(context->host->catalog(context), lookup_temporary_database(context))) {
        context->query->session.temporary_id = context->query->transaction;
        change_add(change, (Operation){ CHANGE_CREATE_DATABASE, .database = lookup_temporary_database(context) });
    }
    return statement_target(context, statement);
}

/* The commit checks this again, but by then AS SELECT has done its work. */
static bool may_take_name(Context *context, const Statement *statement, TableName name)
{
    if (statement->create.only_replace && !lookup_has_table(context, name))
        lookup_fail_no_table(context, name, UNKNOWN_TABLE);
    if (statement->create.or_replace || !lookup_has_table(context, name))
        return true;
    if (!statement->if_not_exists)
        fail(TABLE_ALREADY_EXISTS, "Table `%.*s`.`%.*s` already exists", STR_ARG(name.database), STR_ARG(name.name));
    return false;
}

static CatalogName source_of(Context *context, const Table *table)
{
    if (table_is_materialized_view(table))
        return view_source(table->definition);
    TableName name = table->engine == ENGINE_DICTIONARY      ? dictionary_source_table(context, table)
                     : table->engine == ENGINE_OF_DICTIONARY ? indirect_dictionary_name(context, table)
                                                             : (TableName){ 0 };
    return (CatalogName){ name.database, name.name };
}

void create_in_change(Context *context, Change *change, Table *table, bool optional, bool fills_at_once)
{
    CatalogTable *stored = &table->stored;
    stored->transient =
        database_is_temporary(stored->database) || table->engine == ENGINE_MEMORY || table->settings.is_transient;
    stored->source = source_of(context, table);
    change_add(change, (Operation){ CHANGE_CREATE_TABLE, optional, stored->transient, stored->database, stored->name,
                                    .definition = stored->definition, .source = stored->source });
    replicated_declare(context, change, table);
    if (table->definition->create.refresh || table->engine == ENGINE_DICTIONARY)
        refresh_plan_first(table, change, fills_at_once);
    if (table->engine == ENGINE_KAFKA)
        change_add(change, (Operation){ CHANGE_MOVE_BOOKMARK, .table = NEW_TABLE });
}

static const Table *add_table(Context *context, const Statement *statement, Change *change, TableName name,
                              Str definition)
{
    definition = replicated_complete(context, definition, name);
    /* Reading the text back checks it, and shows that every later statement will be able to. */
    Table *table =
        (Table *)definition_check(context, &(CatalogTable){ NEW_TABLE, name.database, name.name, definition, 1 });
    if (statement->create.or_replace)
        change_add(change, operation_on_table(context, CHANGE_DROP_TABLE, name, true));
    create_in_change(context, change, table, statement->if_not_exists, !statement->create.empty);
    return table;
}

/* An engine that reads files or topics may keep a query's setting as its own. For the others, it is the statement's. */
static void take_query_settings(Context *context, EngineClauses *storage)
{
    Engine engine = storage->engine ? engine_find(context, storage->engine) : ENGINE_MERGE_TREE;
    if (engine >= ENGINE_SET && engine != ENGINE_NULL)
        return;
    SettingChanges of_table = { 0 };
    SettingChanges of_query = { 0 };
    FOR_EACH (change, storage->settings)
        LIST_ADD(context->arena, table_setting_is_of_query(change->name) ? &of_query : &of_table, *change);
    settings_apply(&context->query->settings, of_query);
    storage->settings = of_table;
}

void run_create_table(Context *context, const Statement *statement)
{
    Change change = commit_begin(context);
    TableName name = new_name(context, statement, &change);
    if (!may_take_name(context, statement, name))
        return;
    Create create = statement->create;
    take_query_settings(context, &create.storage);
    if (create.clone)
        mutations_await_pending(context, lookup_table(context, create.as_table, WITHOUT_PARTS));
    if (statement->temporary && !create.storage.engine)
        create.storage.engine = node_call(context->arena, str_of(engine_name(ENGINE_MEMORY)), NULL, 0);

    Rel *select = statement->select ? analyze_select(context, statement->select) : NULL;
    Str definition = definition_write(context, &create, select ? select->fields : (Fields){ 0 });
    const Table *table = add_table(context, statement, &change, name, definition);
    if (create.clone)
        partitions_clone(context, &change, lookup_table(context, create.as_table, WITH_PARTS), table);
    Insertion insertion = { context };
    if (select && !create.empty)
        insertion_add(&insertion, table, rows_by_position(context, select, table, insertable_columns(context, table)));
    insertion_commit(&insertion, &change);
}

void run_create_dictionary(Context *context, const Statement *statement)
{
    if (statement->temporary)
        fail(NOT_IMPLEMENTED, "A dictionary cannot be temporary");
    Change change = commit_begin(context);
    TableName name = new_name(context, statement, &change);
    if (!may_take_name(context, statement, name))
        return;
    add_table(context, statement, &change, name, dictionary_write_definition(context, &statement->create));
    commit_change(context, &change);
}

static void check_schedule(const Create *create)
{
    if (create->populate)
        fail(SYNTAX_ERROR, "A refreshable view is filled unless it is EMPTY, so it takes no POPULATE");
    FOR_EACH (setting, create->refresh->settings)
        if (!word_is_among(setting->name, "refresh_retries refresh_retry_initial_backoff_ms "
                                          "refresh_retry_max_backoff_ms all_replicas"))
            fail(UNKNOWN_SETTING, "Unknown setting of REFRESH `%.*s`", STR_ARG(setting->name));
}

typedef struct {
    Context *context;
    TableName view;
    NameMap seen;
    LIST(const Select *) pending;
} CycleSearch;

static void follow_source(void *data, const TableSource *source, bool is_named_query)
{
    CycleSearch *search = data;
    Arena *arena = search->context->arena;
    TableName name = source->table;
    if (!name.database.size)
        return;
    if (table_names_equal(name, search->view))
        fail(INFINITE_LOOP, "The view `%.*s` would read itself", STR_ARG(name.name));
    Str key = str_format(arena, "%zu %.*s%.*s", name.database.size, STR_ARG(name.database), STR_ARG(name.name));
    const Table *view = name_map_add(&search->seen, key, source) ? NULL : lookup_view(search->context, name);
    if (view)
        LIST_ADD(arena, &search->pending, view->definition->select);
}

static void refuse_cycle(Context *context, TableName view, const Select *select)
{
    CycleSearch search = { context, view, { context->arena } };
    LIST_ADD(context->arena, &search.pending, select);
    for (u32 i = 0; i < search.pending.count; i++)
        walk_select(&(Visitor){ .source = follow_source, .data = &search }, search.pending.items[i]);
}

void run_create_view(Context *context, const Statement *statement)
{
    if (statement->create.materialized && statement->temporary)
        fail(NOT_IMPLEMENTED, "A materialized view cannot be temporary");
    if (statement->create.refresh)
        check_schedule(&statement->create);
    Change change = commit_begin(context);
    TableName name = new_name(context, statement, &change);
    if (!may_take_name(context, statement, name))
        return;
    const Table *view = add_table(context, statement, &change, name, definition_write_view(context, statement));
    if (!statement->create.materialized)
        refuse_cycle(context, name, view->definition->select);
    else
        view_check(context, view);
    if (statement->create.populate)
        view_populate(context, view, &change);
    else
        commit_change(context, &change);
    if (statement->create.refresh)
        hurry_view(context, name);
}

static void check_database_engine(const Node *engine)
{
    if (!engine || word_is_among(engine->name, "Atomic Ordinary"))
        return;
    bool known = word_is_among(engine->name, "Memory Lazy Replicated MySQL PostgreSQL SQLite Filesystem S3");
    fail(known ? NOT_IMPLEMENTED : UNKNOWN_DATABASE_ENGINE, "There is no database engine `%.*s`. Use Atomic",
         STR_ARG(engine->name));
}

void run_create_database(Context *context, const Statement *statement)
{
    Str name = statement->target.database;
    if (statement->if_not_exists && lookup_has_database(context, name))
        return;
    check_new_database_name(name);
    check_database_engine(statement->create.storage.engine);
    if (statement->create.storage.settings.count)
        fail(NOT_IMPLEMENTED, "A database cannot have settings");
    commit_operation(context, (Operation){ CHANGE_CREATE_DATABASE, statement->if_not_exists, .database = name,
                                           .definition = statement->create.comment });
}

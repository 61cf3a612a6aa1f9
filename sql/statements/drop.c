/* DROP and TRUNCATE, and DETACH and ATTACH of whole tables. */
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/mutation_wait.h"
#include "sql/engines/replicated/request.h"
#include "sql/host.h"
#include "sql/statements/dictionary.h"
#include "sql/statements/kinds.h"

static void drop_database(Context *context, const Statement *statement)
{
    Str name = lookup_qualify(context, statement->target).database;
    check_database_can_go(name);
    if (!statement->if_exists)
        lookup_need_database(context, name);
    refuse_if_needed(context, (TableName){ name }, NULL, NULL);
    commit_operation(context, (Operation){ CHANGE_DROP_DATABASE, statement->if_exists, .database = name });
}

/* NULL if there is none. A detached one is found too. */
static const CatalogTable *find_record(Context *context, TableName name)
{
    name = lookup_existing(context, name);
    return catalog_find_table(context->host->catalog(context), context->shared, name.database, name.name,
                              WITHOUT_PARTS);
}

typedef LIST(TableName) TableNames;

static bool is_listed(const void *names, TableName name)
{
    FOR_EACH (listed, *(const TableNames *)names)
        if (table_names_equal(*listed, name))
            return true;
    return false;
}

static void check_kind(const Statement *statement, const CatalogTable *stored)
{
    bool is_view = !dictionary_is_stored(stored) && !str_starts_with(stored->definition, STR("CREATE TABLE "));
    if (statement->object == OBJECT_TABLE && dictionary_is_stored(stored))
        fail(CANNOT_DETACH_DICTIONARY_AS_TABLE, "`%s` is a dictionary. Use DROP DICTIONARY", stored->name.data);
    if (statement->object == OBJECT_DICTIONARY && !dictionary_is_stored(stored))
        fail(INCORRECT_QUERY, "`%s` is not a dictionary", stored->name.data);
    if (statement->object == OBJECT_VIEW && !is_view)
        fail(INCORRECT_QUERY, "`%s` is not a view", stored->name.data);
}

/* It resolves no definition, so that a table whose definition is at fault can be dropped. */
static void drop_tables(Context *context, const Statement *statement)
{
    TableNames names = { 0 };
    for (u32 i = 0; i <= statement->more_targets.count; i++) {
        Statement one = { .temporary = statement->temporary,
                          .target = i ? statement->more_targets.items[i - 1] : statement->target };
        LIST_ADD(context->arena, &names, lookup_existing(context, statement_target(context, &one)));
    }
    Change change = commit_begin(context);
    LIST(u64) mutated = { 0 };
    FOR_EACH (name, names) {
        const CatalogTable *stored = find_record(context, *name);
        if (stored && stored->attachment != ATTACHED && statement->if_exists)
            continue;
        if (stored) {
            check_kind(statement, stored);
            refuse_if_needed(context, *name, is_listed, &names);
        }
        change_add(&change, operation_on_table(context, CHANGE_DROP_TABLE, *name, statement->if_exists));
        if (stored && stored->last_mutation)
            LIST_ADD(context->arena, &mutated, stored->id);
    }
    commit_change(context, &change);
    FOR_EACH (table, mutated)
        context->host->interrupt_mutation(context, *table, 0);
}

void run_drop(Context *context, const Statement *statement)
{
    if (statement->object == OBJECT_DATABASE)
        drop_database(context, statement);
    else if (statement->object == OBJECT_FUNCTION)
        run_drop_function(context, statement);
    else
        drop_tables(context, statement);
}

/* TRUNCATE ALL TABLES empties them, and TRUNCATE DATABASE drops them. */
static void truncate_database(Context *context, const Statement *statement)
{
    Str database = lookup_qualify(context, statement->target).database;
    if (statement->if_exists && !lookup_has_database(context, database))
        return;
    lookup_need_database(context, database);
    check_database_can_change(database);
    if (!statement->keeps_tables)
        refuse_if_needed(context, (TableName){ database }, NULL, NULL);
    Change change = commit_begin(context);
    CatalogTables tables = catalog_list_tables(context->host->catalog(context), context->arena);
    FOR_EACH (table, tables)
        if (str_equal(table->database, database) && !(statement->keeps_tables && dictionary_is_stored(table)))
            change_add(&change, (Operation){ statement->keeps_tables ? CHANGE_TRUNCATE_TABLE : CHANGE_DROP_TABLE, true,
                                             .database = database, .name = table->name });
    commit_change(context, &change);
}

void run_truncate(Context *context, const Statement *statement)
{
    if (statement->object == OBJECT_DATABASE) {
        truncate_database(context, statement);
        return;
    }
    TableName target = statement_target(context, statement);
    if (statement->if_exists && !lookup_has_table(context, target))
        return;
    Operation operation = operation_on_table(context, CHANGE_TRUNCATE_TABLE, target, statement->if_exists);
    const Table *table = lookup_table(context, target, WITHOUT_PARTS);
    if (table->engine == ENGINE_DICTIONARY)
        fail(SYNTAX_ERROR, "`%.*s` is a dictionary, and cannot be truncated", STR_ARG(target.name));
    if (table->engine == ENGINE_VIEW || engine_is_indirect(table->engine))
        fail(NOT_IMPLEMENTED, "`%.*s` has no rows of its own to remove", STR_ARG(target.name));
    commit_operation(context, operation);
    replica_await_others(context, &table->stored, context->settings->alter_sync);
}

void run_detach(Context *context, const Statement *statement)
{
    if (statement->if_exists && !lookup_has_table(context, statement->target))
        return;
    Operation operation = operation_on_table(context, CHANGE_ATTACH_TABLE, statement->target, false);
    operation.number = statement->permanently ? DETACHED_PERMANENTLY : DETACHED_UNTIL_RESTART;
    for (bool done = false; !done;) {
        const Table *table = lookup_table(context, statement->target, WITHOUT_PARTS);
        mutations_await_pending(context, table);
        Change change = commit_begin(context);
        change_add_about(&change, CHANGE_EXPECT_NO_MUTATION, &table->stored, 0);
        if (table->stored.transient)
            change_add(&change, operation_on_table(context, CHANGE_TRUNCATE_TABLE, statement->target, false));
        change_add(&change, operation);
        done = commit_try(context, &change);
    }
}

void run_attach(Context *context, const Statement *statement)
{
    const CatalogTable *stored = find_record(context, statement->target);
    if (!stored)
        lookup_fail_no_table(context, statement->target, CANNOT_GET_CREATE_TABLE_QUERY);
    if (stored->attachment == ATTACHED && !statement->if_not_exists)
        fail(TABLE_ALREADY_EXISTS, "Table `%.*s` is attached already", STR_ARG(stored->name));
    commit_operation(context, (Operation){ CHANGE_ATTACH_TABLE, .database = stored->database, .name = stored->name,
                                           .number = ATTACHED });
    event_notify(context->host->mutation_news());
}

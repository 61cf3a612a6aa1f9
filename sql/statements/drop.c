/* DROP and TRUNCATE, and DETACH and ATTACH of whole tables. */
#include "sql/engines/mutation_wait.h"
#include "sql/host.h"
#include "sql/statements/kinds.h"

static void drop_database(Context *context, const Statement *statement)
{
    Str name = lookup_qualify(context, statement->target).database;
    check_database_can_go(name);
    if (!statement->if_exists)
        lookup_need_database(context, name);
    commit_operation(context, (Operation){ CHANGE_DROP_DATABASE, statement->if_exists, .database = name });
}

/* NULL if there is none. A detached one is found too. */
static const CatalogTable *find_record(Context *context, TableName name)
{
    name = lookup_existing(context, name);
    return catalog_find_table(context->host->catalog(context), context->shared, name.database, name.name,
                              WITHOUT_PARTS);
}

/* It does not resolve the definition, so that a table whose definition is at fault can be dropped. */
static void drop_table(Context *context, const Statement *statement)
{
    TableName target = statement_target(context, statement);
    const CatalogTable *stored = find_record(context, target);
    if (stored && stored->attachment != ATTACHED && statement->if_exists)
        return;
    if (stored && statement->object == OBJECT_VIEW && str_starts_with(stored->definition, STR("CREATE TABLE ")))
        fail(INCORRECT_QUERY, "`%.*s` is a table, not a view", STR_ARG(target.name));
    commit_operation(context, operation_on_table(context, CHANGE_DROP_TABLE, target, statement->if_exists));
    if (stored && stored->last_mutation)
        context->host->interrupt_mutation(context, stored->id, 0);
}

void run_drop(Context *context, const Statement *statement)
{
    if (statement->object == OBJECT_DATABASE)
        drop_database(context, statement);
    else if (statement->object == OBJECT_FUNCTION)
        run_drop_function(context, statement);
    else
        drop_table(context, statement);
}

void run_truncate(Context *context, const Statement *statement)
{
    TableName target = statement_target(context, statement);
    if (statement->if_exists && !lookup_has_table(context, target))
        return;
    Operation operation = operation_on_table(context, CHANGE_TRUNCATE_TABLE, target, statement->if_exists);
    const Table *table = lookup_table(context, target, WITHOUT_PARTS);
    if (table->engine == ENGINE_VIEW)
        fail(NOT_IMPLEMENTED, "`%.*s` is a view, and has no rows of its own to remove", STR_ARG(target.name));
    commit_operation(context, operation);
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
}

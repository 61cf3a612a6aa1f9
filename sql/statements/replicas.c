/* SYSTEM statements for replicated tables. */
#include "runtime/base/clock.h"
#include "sql/engines/replicated/request.h"
#include "sql/host.h"
#include "sql/statements/kinds.h"

static const Table *replicated_table(Context *context, TableName name)
{
    const Table *table = lookup_table(context, name, WITHOUT_PARTS);
    if (!table->stored.is_replicated)
        fail(BAD_ARGUMENTS, "The table `%s` is not replicated", table->stored.name.data);
    return table;
}

static void sync_replica(Context *context, TableName name)
{
    u64 patience_ns = (u64)(context->settings->receive_timeout * NS_PER_SECOND);
    ReplicaRequest request = { REPLICA_CATCH_UP, replicated_table(context, name)->stored.id, CATCH_UP_ROWS,
                               .patience_ns = patience_ns ? patience_ns : EVENT_FOREVER };
    replica_ask(context, request);
}

static bool is_named(Context *context, const CatalogTable *table, TableName target)
{
    if (target.name.size)
        return table->id == replicated_table(context, target)->stored.id;
    return !target.database.size || str_equal(table->database, target.database);
}

/* With no table named, it is dropped from each that has it. */
static void drop_replica(Context *context, const Statement *statement)
{
    CatalogNames paths = { 0 };
    if (statement->system == SYSTEM_DROP_REPLICA_AT_PATH) {
        LIST_ADD(context->arena, &paths, statement->target.name);
    } else {
        CatalogTables tables = catalog_list_tables(context->host->catalog(context), context->arena);
        FOR_EACH (table, tables) {
            const CatalogReplica *own =
                is_named(context, table, statement->target) ? replica_record(context, table->id) : NULL;
            if (own)
                LIST_ADD(context->arena, &paths, own->path);
        }
    }
    bool has_dropped = false;
    FOR_EACH (path, paths)
        has_dropped |=
            replica_ask(context, (ReplicaRequest){ REPLICA_DROP, .path = *path, .name = statement->replica }).size > 0;
    if (!has_dropped && statement->target.name.size)
        fail(BAD_ARGUMENTS, "The table has no replica '%.*s'", STR_ARG(statement->replica));
}

static void switch_fetches(Context *context, const Statement *statement)
{
    Operation operation = { statement->system == SYSTEM_STOP_FETCHES ? CHANGE_STOP_WORK : CHANGE_START_WORK };
    if (statement->target.name.size)
        operation = operation_on_table(context, operation.kind, statement->target, false);
    operation.number = STOPPED_FETCHES;
    commit_operation(context, operation);
}

void run_system_replica(Context *context, const Statement *statement)
{
    if (statement->system == SYSTEM_SYNC_REPLICA)
        sync_replica(context, statement->target);
    else if (statement->system == SYSTEM_RESTORE_REPLICA)
        replica_ask(context,
                    (ReplicaRequest){ REPLICA_RESTORE, replicated_table(context, statement->target)->stored.id });
    else if (statement->system == SYSTEM_STOP_FETCHES || statement->system == SYSTEM_START_FETCHES)
        switch_fetches(context, statement);
    else
        drop_replica(context, statement);
}

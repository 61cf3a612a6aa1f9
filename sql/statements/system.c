/* SYSTEM statements for logs, dictionaries and refreshable views. */
#include "sql/engines/keyed/dictionary.h"
#include "sql/engines/mutation_wait.h"
#include "sql/host.h"
#include "sql/monitor.h"
#include "sql/statements/kinds.h"
#include "sql/statements/refresh.h"

/* As in ClickHouse, one that has never been loaded is left until it is needed. */
static void reload_dictionaries(Context *context)
{
    CatalogRefreshes refreshes = catalog_list_refreshes(context->host->catalog(context), context->arena);
    FOR_EACH (refresh, refreshes) {
        const Table *table = refresh->success_time ? table_reload(context, refresh->table, false) : NULL;
        if (table && table->engine == ENGINE_DICTIONARY)
            refresh_aside(context, table);
    }
}

static const Table *refreshable_view(Context *context, TableName name)
{
    const Table *view = lookup_optional(context, name, WITHOUT_PARTS);
    if (!view || !view->definition->create.refresh)
        fail(BAD_ARGUMENTS, "There is no refreshable view `%.*s`", STR_ARG(name.name));
    return view;
}

/* Fails if its last refresh did. */
static bool is_at_rest(Context *context, Arena *scratch, void *view)
{
    CatalogReader *catalog = context->host->catalog(context);
    const CatalogTable *table = catalog_get_table(catalog, scratch, ((const Table *)view)->stored.id, WITHOUT_PARTS);
    const CatalogRefresh *refresh = table ? catalog_find_refresh(catalog, scratch, table->id) : NULL;
    if (!refresh || table->attachment != ATTACHED)
        fail(REFRESH_FAILED, "The view was dropped or detached");
    bool has_just_ended =
        refresh->started_ns > context->query->started_ns || refresh->end_time > (u64)context->query->start_time;
    if (refresh->requests || (refresh_is_wanted(table, refresh) && !has_just_ended))
        return false;
    if (refresh->error.size)
        fail(REFRESH_FAILED, "The last refresh failed: %s", refresh->error.data);
    return true;
}

static void wait_for_view(Context *context, const Table *view)
{
    if (!context->host->run_mutation)
        mutations_await(context, EVENT_FOREVER, is_at_rest, (void *)view);
    else if (!is_at_rest(context, context->arena, (void *)view))
        refresh_aside(context, view);
}

void hurry_view(Context *context, TableName name)
{
    event_notify(context->host->mutation_news());
    if (context->host->run_mutation)
        wait_for_view(context, refreshable_view(context, name));
}

static void switch_views(Context *context, const Statement *statement)
{
    Operation operation = { statement->system == SYSTEM_STOP_VIEW ? CHANGE_STOP_WORK : CHANGE_START_WORK };
    if (statement->target.name.size)
        operation = operation_on_table(context, operation.kind,
                                       table_name(refreshable_view(context, statement->target)), false);
    operation.number = STOPPED_REFRESH;
    commit_operation(context, operation);
    event_notify(context->host->mutation_news());
}

void run_system(Context *context, const Statement *statement)
{
    TableName target = statement->target;
    switch (statement->system) {
    case SYSTEM_SYNC_REPLICA:
    case SYSTEM_DROP_REPLICA:
    case SYSTEM_DROP_REPLICA_AT_PATH:
    case SYSTEM_RESTORE_REPLICA:
    case SYSTEM_STOP_FETCHES:
    case SYSTEM_START_FETCHES:
        run_system_replica(context, statement);
        break;
    case SYSTEM_NOTHING:
        break;
    case SYSTEM_FLUSH_LOGS:
        context->host->monitor->flush_logs(context);
        break;
    case SYSTEM_RELOAD_DICTIONARY:
        if (target.name.size)
            refresh_aside(context, dictionary_lookup(context, target));
        else
            reload_dictionaries(context);
        break;
    case SYSTEM_REFRESH_VIEW:
        if (context->host->run_mutation) {
            refresh_aside(context, refreshable_view(context, target));
            break;
        }
        commit_operation(context,
                         (Operation){ CHANGE_PLAN_REFRESH, .table = refreshable_view(context, target)->stored.id,
                                      .refresh.requests = 1 });
        hurry_view(context, target);
        break;
    case SYSTEM_WAIT_VIEW:
        wait_for_view(context, refreshable_view(context, target));
        break;
    case SYSTEM_STOP_VIEW:
    case SYSTEM_START_VIEW:
        switch_views(context, statement);
        break;
    }
}

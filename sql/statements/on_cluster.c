/* ON CLUSTER: queues the statement in ZooKeeper, waits for the hosts, and gives a row for each. */
#include "runtime/base/clock.h"
#include "sql/access/access.h"
#include "sql/cluster/ddl_task.h"
#include "sql/functions/moments.h"
#include "sql/host.h"
#include "sql/statements/kinds.h"

#define CONNECT_TIMEOUT_MS 10000
#define TICK_MS 20

static bool same_address(const HostAddress *a, const HostAddress *b)
{
    return a->port == b->port && strcmp(a->name, b->name) == 0;
}

static HostAddresses hosts_of(Arena *arena, const Cluster *cluster)
{
    HostAddresses hosts = { 0 };
    FOR_EACH (shard, cluster->shards) {
        FOR_EACH (replica, shard->replicas) {
            bool is_listed = false;
            FOR_EACH (host, hosts)
                is_listed |= same_address(host, replica);
            if (!is_listed)
                LIST_ADD(arena, &hosts, *replica);
        }
    }
    return hosts;
}

static bool is_repeatable(const Statement *statement)
{
    FOR_EACH (command, statement->commands)
        if (command->kind >= FIRST_ROW_COMMAND || (statement->commands.count > 1 && command->kind != ALTER_ADD_COLUMN))
            return false;
    return statement->kind != STATEMENT_RENAME && statement->kind != STATEMENT_EXCHANGE;
}

static DdlTask task_of(Context *context, const Statement *statement, const Cluster *cluster)
{
    const Query *query = context->query;
    DdlTask task = { query->start_time,
                     hosts_of(context->arena, cluster),
                     passport_of_query(context),
                     { statement->text, .database = str_of(query->session.database),
                       question_settings(context, context->settings) },
                     query->parameters,
                     query->id,
                     str_of(zone_name(context_zone(context, NULL))),
                     is_repeatable(statement) };
    StatementKind kind = statement->kind;
    if ((kind == STATEMENT_ALTER || kind == STATEMENT_TRUNCATE || kind == STATEMENT_OPTIMIZE) &&
        statement->target.name.size)
        task.shared = lookup_qualify(context, statement->target);
    return task;
}

typedef struct {
    bool is_done;
    Error error;
} Outcome;

typedef struct {
    Context *context;
    Zk *zk;
    const char *path;
    HostAddresses hosts;
    Outcome *outcomes;
    u32 done_count;
    ZkWatch *watch;
} Wait;

static void look(Wait *wait)
{
    Arena *scratch = arena_child(wait->context->arena);
    zk_children(wait->zk, scratch, wait->path, wait->watch, &(ZkNames){ 0 });
    for (u32 i = 0; i < wait->hosts.count; i++) {
        Outcome *outcome = &wait->outcomes[i];
        if (!outcome->is_done && ddl_outcome_get(wait->zk, scratch, wait->path, i, &outcome->error)) {
            outcome->is_done = true;
            wait->done_count++;
        }
    }
    arena_destroy(scratch);
}

static void await_hosts(void *argument)
{
    Wait *wait = argument;
    Context *context = wait->context;
    f64 seconds = context->settings->distributed_ddl_task_timeout;
    u64 started_ns = clock_now_ns();
    look(wait);
    while (wait->done_count < wait->hosts.count && (f64)(clock_now_ns() - started_ns) < seconds * NS_PER_SECOND) {
        context_check(context);
        zk_await(wait->zk, TICK_MS);
        if (atomic_exchange(&wait->watch->has_fired, false))
            look(wait);
    }
    if (wait->done_count == wait->hosts.count)
        ddl_task_delete(wait->zk, context->arena, wait->path);
}

static void fail_unless_all_succeeded(const Wait *wait, Str mode)
{
    Arena *arena = wait->context->arena;
    Buffer late = { arena };
    for (u32 i = 0; i < wait->hosts.count; i++) {
        const Outcome *outcome = &wait->outcomes[i];
        if (outcome->error.code)
            fail_with(&outcome->error);
        if (!outcome->is_done)
            buffer_printf(&late, "%s%s", late.size ? ", " : "", host_address_text(arena, wait->hosts.items[i]).data);
    }
    if (late.size && !str_is(mode, "null_status_on_timeout"))
        fail(TIMEOUT_EXCEEDED,
             "These hosts have not finished within distributed_ddl_task_timeout, and will run the statement when they "
             "can: %s",
             buffer_finish(&late).data);
}

static void answer(const Wait *wait, bool has_nulls)
{
    Context *context = wait->context;
    Listing rows = listing_start(context, has_nulls ? "host String, port UInt16, status Nullable(Int64), error String,"
                                                      " num_hosts_remaining UInt64, num_hosts_active UInt64"
                                                    : "host String, port UInt16, status Int64, error String,"
                                                      " num_hosts_remaining UInt64, num_hosts_active UInt64");
    for (u32 i = 0, remaining = wait->hosts.count; i < wait->hosts.count; i++) {
        const Outcome *outcome = &wait->outcomes[i];
        listing_add_text(&rows, wait->hosts.items[i].name);
        listing_add_integer(&rows, wait->hosts.items[i].port);
        listing_add_optional(&rows, outcome->is_done, outcome->error.code);
        listing_add_text(&rows, outcome->error.message);
        remaining -= outcome->is_done;
        listing_add_integer(&rows, remaining);
        listing_add_integer(&rows, 0);
    }
    answer_with_listing(context, &rows);
}

static void check_possible(Context *context, const Statement *statement)
{
    access_need(context, PRIVILEGE_CLUSTER, EVERYTHING);
    if (statement->temporary || statement->kind == STATEMENT_BACKUP || statement->kind == STATEMENT_RESTORE)
        fail(NOT_IMPLEMENTED, "A temporary table, BACKUP and RESTORE are for one host, and take no ON CLUSTER");
    if (!topology()->zookeeper)
        fail(NO_ELEMENTS_IN_CONFIG, "ON CLUSTER needs `zookeeper` in the configuration");
}

void run_on_cluster(Context *context, const Statement *statement)
{
    const Cluster *cluster = topology_cluster(context->arena, statement->cluster);
    check_possible(context, statement);
    DdlTask task = task_of(context, statement, cluster);
    Str sealed = ddl_task_seal(context->arena, &task);
    if (sealed.size > ZK_LARGEST_REQUEST)
        fail(TOO_MANY_BYTES, "The statement is too long for ZooKeeper to hold");
    Wait wait = { context, .hosts = task.hosts, ARENA_ZEROED(context->arena, Outcome, task.hosts.count),
                  .watch = ARENA_ZEROED(context->arena, ZkWatch, 1) };
    Arena *session = arena_child(context->arena);
    wait.zk = zk_connect(session, topology()->zookeeper, CONNECT_TIMEOUT_MS);
    zk_create_path(wait.zk, session, DDL_QUEUE);
    context->host->forbid_retry(context);
    Str path;
    if (zk_create(wait.zk, session, DDL_QUEUE "/task-", sealed, ZK_SEQUENTIAL, &path) != ZK_OK)
        fail(KEEPER_EXCEPTION, "ZooKeeper did not take the statement");
    wait.path = str_copy(session, path).data;
    if (context->settings->distributed_ddl_task_timeout <= 0)
        return;
    Error error;
    if (!guard(await_hosts, &wait, &error) && wait.done_count < task.hosts.count)
        fail(error.code, "%s. The statement is queued, and each host will still run it", error.message);
    arena_destroy(session);
    Str mode = str_of(context->settings->distributed_ddl_output_mode);
    if (!str_is(mode, "never_throw"))
        fail_unless_all_succeeded(&wait, mode);
    if (!str_is(mode, "none"))
        answer(&wait, !str_is(mode, "throw"));
}

/* The herald runs the statements that were given ON CLUSTER, in their order, as a client of its own server. It keeps
 * nothing: what it has done is in ZooKeeper. See sql/cluster/ddl_task.h. */
#include <stdlib.h>
#include <time.h>

#include "actors/actor.h"
#include "runtime/base/hash.h"
#include "runtime/base/log.h"
#include "sql/cluster/ddl_task.h"
#include "storage/catalog/reader.h"

#define RETRY_NS (500 * NS_PER_MS)
#define CONNECT_TIMEOUT_MS 10000
/* How long a task that all hosts have finished is left for its author to read, and any task for a host to come back. */
#define FINISHED_KEPT_SECONDS (24 * 3600)
#define UNFINISHED_KEPT_SECONDS (30 * 24 * 3600)

typedef struct {
    Arena *session;
    const char *data_folder;
    Zk *zk;
    ZkWatch watch;
    char passed[32]; /* the last task that it has dealt with in this session */
    time_t swept;

    /* ZooKeeper may be lost before it is told. */
    char last_path[64];
    Error last_outcome;
} Herald;

/* Fails if the gateway goes away, as when the server is stopping: that is not the statement's outcome. */
static Error run_statement(Arena *arena, const DdlTask *task, HostAddress self)
{
    Query *query = ARENA_ZEROED(arena, Query, 1);
    query->id = task->id;
    query->parameters = task->parameters;
    query->settings = default_settings;
    query->settings.handshake_timeout_ms = 0;
    query->settings.receive_timeout = 0;
    LABEL_SET(query->settings.session_timezone, task->timezone);
    Context context = { query, &query->settings, arena, arena };
    self.is_self = true;
    Inquiry *inquiry = inquiry_start(&context, arena, &task->passport, (HostAddresses){ &self, 1 }, &task->question);
    while (!inquiry_has_ended(inquiry))
        inquiries_advance(&context, &inquiry, 1);
    if (inquiry_found_nobody(inquiry))
        fail_with(inquiry_error(inquiry));
    return inquiry_error(inquiry) ? *inquiry_error(inquiry) : (Error){ ERROR_NONE };
}

/* Empty unless this host has a replica by that name. */
static Str replication_path(const Herald *herald, Arena *arena, TableName name)
{
    if (!name.name.size)
        return STR("");
    Arena *opened = arena_child(arena);
    CatalogReader *catalog = catalog_reader_open(opened, herald->data_folder);
    const CatalogTable *table = catalog_find_table(catalog, opened, name.database, name.name, WITHOUT_PARTS);
    const CatalogReplica *replica = table ? catalog_find_replica(catalog, opened, table->id) : NULL;
    Str path = str_copy(arena, replica ? replica->path : STR(""));
    arena_destroy(opened);
    return path;
}

/* The host that is to run it for this one's table: this one, unless another replica came first. */
static u32 choose_runner(Herald *herald, Arena *arena, const char *path, u32 own, Str table_path)
{
    const char *claim = str_format(arena, "%s/table-%016lx", path, hash_str(table_path)).data;
    Str runner = str_format(arena, "%u", own);
    if (table_path.size && zk_create(herald->zk, arena, claim, runner, 0, NULL) == ZK_EXISTS)
        zk_get(herald->zk, arena, claim, &runner);
    return strtoul(str_copy(arena, runner).data, NULL, 10);
}

/* A later task must not overtake it. */
static Error await_runner(Herald *herald, Arena *arena, const char *path, u32 runner)
{
    Error outcome = { 0 };
    while (zk_children(herald->zk, arena, path, &herald->watch, &(ZkNames){ 0 }) &&
           !ddl_outcome_get(herald->zk, arena, path, runner, &outcome))
        zk_await(herald->zk, -1);
    return outcome;
}

static Error carry_out(Herald *herald, Arena *arena, const char *path, const DdlTask *task, u32 own)
{
    Error outcome = { 0 };
    u32 runner = choose_runner(herald, arena, path, own, replication_path(herald, arena, task->shared));
    if (runner != own)
        return await_runner(herald, arena, path, runner);
    ZkResult start = zk_create(herald->zk, arena, str_format(arena, "%s/started-%u", path, own).data, STR(""), 0, NULL);
    if (start == ZK_EXISTS && !task->is_repeatable)
        error_set(&outcome, UNFINISHED, "%s stopped while it ran the statement, which may or may not have taken effect",
                  host_address_text(arena, task->hosts.items[own]).data);
    else if (start != ZK_NO_NODE)
        outcome = run_statement(arena, task, task->hosts.items[own]);
    return outcome;
}

static void take_part(Herald *herald, Arena *arena, const char *path, const DdlTask *task)
{
    for (u32 i = 0; i < task->hosts.count; i++) {
        if (!topology_is_self(task->hosts.items[i]) || ddl_outcome_get(herald->zk, arena, path, i, &(Error){ 0 }))
            continue;
        if (strcmp(herald->last_path, path) != 0) {
            herald->last_outcome = carry_out(herald, arena, path, task, i);
            LABEL_SET(herald->last_path, str_of(path));
            if (herald->last_outcome.code)
                log_warning("a statement ON CLUSTER failed: %s", herald->last_outcome.message);
        }
        zk_create(herald->zk, arena, ddl_done_path(arena, path, i), ddl_outcome_encode(arena, &herald->last_outcome), 0,
                  NULL);
    }
}

static bool is_stale(Herald *herald, Arena *arena, const char *path, const DdlTask *task)
{
    i64 age = time(NULL) - (i64)task->created;
    bool is_finished = age > FINISHED_KEPT_SECONDS;
    for (u32 i = 0; is_finished && i < task->hosts.count; i++)
        is_finished = ddl_outcome_get(herald->zk, arena, path, i, &(Error){ 0 });
    return is_finished || age > UNFINISHED_KEPT_SECONDS;
}

static void visit(Herald *herald, Arena *arena, Str name)
{
    const char *path = str_format(arena, DDL_QUEUE "/%.*s", STR_ARG(name)).data;
    Str sealed;
    DdlTask task;
    if (!zk_get(herald->zk, arena, path, &sealed) || !ddl_task_open(arena, sealed, &task))
        return;
    if (is_stale(herald, arena, path, &task))
        ddl_task_delete(herald->zk, arena, path);
    else
        take_part(herald, arena, path, &task);
}

static int compare_names(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

static void work_through_queue(Herald *herald)
{
    Arena *arena = arena_child(herald->session);
    ZkNames names = { 0 };
    if (!zk_children(herald->zk, arena, DDL_QUEUE, &herald->watch, &names))
        fail(KEEPER_EXCEPTION, DDL_QUEUE " is gone from ZooKeeper");
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    if (time(NULL) - herald->swept > FINISHED_KEPT_SECONDS) {
        herald->swept = time(NULL);
        herald->passed[0] = 0;
    }
    FOR_EACH (name, names) {
        if (str_compare(*name, str_of(herald->passed)) <= 0)
            continue;
        Arena *scratch = arena_child(arena);
        visit(herald, scratch, *name);
        arena_destroy(scratch);
        LABEL_SET(herald->passed, *name);
    }
    arena_destroy(arena);
}

static void serve_session(void *argument)
{
    Herald *herald = argument;
    herald->zk = zk_connect(herald->session, topology()->zookeeper, CONNECT_TIMEOUT_MS);
    zk_create_path(herald->zk, herald->session, DDL_QUEUE);
    herald->passed[0] = 0;
    for (;;) {
        herald->watch.has_fired = false;
        work_through_queue(herald);
        while (!herald->watch.has_fired && zk_state(herald->zk) == ZK_UP)
            zk_await(herald->zk, -1);
    }
}

void herald_main(Actor *self)
{
    Herald herald = { arena_child(self->arena), self->host->data_folder };
    for (Error error, last = { 0 };; last = error) {
        guard(serve_session, &herald, &error);
        if (strcmp(error.message, last.message) != 0)
            log_warning("statements ON CLUSTER must wait: %s", error.message);
        arena_reset(herald.session);
        Event never = { 0 };
        event_wait(&never, event_read(&never), RETRY_NS);
    }
}

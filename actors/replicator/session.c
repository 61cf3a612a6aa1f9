#include "actors/replicator/session.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/log.h"
#include "sql/cluster/topology.h"

#define RETRY_NS (NS_PER_SECOND / 4)
/* A server that is starting takes connections that it never answers, and the client would wait much longer. */
#define CONNECTING_PATIENCE_NS (2 * NS_PER_SECOND)

static Arena *arena;
static Zk *zk;
static bool is_up;
static u64 opened_ns;
static Error problem;

static void open_session(void *unused)
{
    error_set(&problem, NO_ZOOKEEPER, "There is no connection to ZooKeeper at %s", topology()->zookeeper);
    zk = zk_open(arena, topology()->zookeeper);
}

bool session_tend(Arena *process)
{
    if (zk)
        zk_await(zk, 0);
    ZkState state = zk ? zk_state(zk) : ZK_LOST;
    bool was_up = is_up;
    is_up = state == ZK_UP;
    if (is_up != was_up)
        (is_up ? log_info : log_warning)("%s ZooKeeper", is_up ? "connected to" : "lost the connection to");
    if (!is_up && clock_now_ns() >= session_retry_ns()) {
        if (!arena)
            arena = arena_child(process);
        zk = NULL;
        arena_reset(arena);
        opened_ns = clock_now_ns();
        guard(open_session, NULL, &problem);
    }
    return is_up != was_up;
}

Zk *session_current(void)
{
    return is_up ? zk : NULL;
}

const char *session_problem(void)
{
    return problem.message;
}

ZkWatch *session_new_watch(void)
{
    return ARENA_ZEROED(arena, ZkWatch, 1);
}

int session_descriptor(void)
{
    return zk ? zk_descriptor(zk) : -1;
}

u64 session_retry_ns(void)
{
    ZkState state = zk ? zk_state(zk) : ZK_LOST;
    if (!opened_ns || state == ZK_UP)
        return 0;
    return opened_ns + (state == ZK_LOST ? RETRY_NS : CONNECTING_PATIENCE_NS);
}

#include "runtime/ipc/zookeeper.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/library.h"
#include "runtime/base/pulse.h"

/* How long a silent host keeps its ephemeral nodes. */
#define SESSION_TIMEOUT_MS 10000
#define STEP_OVERHEAD_BYTES 64
#define SEQUENCE_DIGITS 10
#define ANY_VERSION (-1)

struct Zk {
    void *handle;
    const char *hosts;
    int news;
    _Atomic ZkState state;
    char *buffer; /* for the largest node */
};

ZkState zk_state(const Zk *zk)
{
    return zk->state;
}

int zk_descriptor(const Zk *zk)
{
    return zk->news;
}

bool zk_await(Zk *zk, int timeout_ms)
{
    if (timeout_ms) {
        pulse_rest();
        poll(&(struct pollfd){ zk->news, POLLIN }, 1, timeout_ms);
        pulse_resume();
    }
    eventfd_t count;
    return eventfd_read(zk->news, &count) == 0;
}

Zk *zk_connect(Arena *arena, const char *hosts, int timeout_ms)
{
    Zk *zk = zk_open(arena, hosts);
    u64 deadline_ns = clock_now_ns() + timeout_ms * NS_PER_MS;
    for (u64 now_ns; zk->state == ZK_CONNECTING && (now_ns = clock_now_ns()) < deadline_ns;)
        zk_await(zk, (int)CEIL_DIV(deadline_ns - now_ns, NS_PER_MS));
    if (zk->state != ZK_UP)
        fail(NO_ZOOKEEPER, "Cannot reach ZooKeeper at %s", hosts);
    return zk;
}

void zk_create_path(Zk *zk, Arena *arena, const char *path)
{
    while (zk_create(zk, arena, path, STR(""), 0, NULL) == ZK_NO_NODE) {
        Str parent = { path, strrchr(path, '/') - path };
        if (!parent.size)
            fail(KEEPER_EXCEPTION, "ZooKeeper has no root for %s", path);
        zk_create_path(zk, arena, str_copy(arena, parent).data);
    }
}

bool zk_steps_fit(ZkSteps steps)
{
    size_t size = 0;
    FOR_EACH (step, steps)
        size += STEP_OVERHEAD_BYTES + strlen(step->path) + step->data.size;
    return size <= ZK_LARGEST_REQUEST;
}

#ifdef HAVE_ZOOKEEPER_ZOOKEEPER_H

#define THREADED
#include <zookeeper/zookeeper.h>

#define ZOOKEEPER_FUNCTIONS(X)  \
    X(zookeeper_init2)          \
    X(zookeeper_close)          \
    X(zoo_set_debug_level)      \
    X(zerror)                   \
    X(zoo_get)                  \
    X(zoo_wget_children)        \
    X(deallocate_String_vector) \
    X(zoo_create)               \
    X(zoo_set)                  \
    X(zoo_delete)               \
    X(zoo_multi)                \
    X(zoo_get_context)          \
    X(zoo_create_op_init)       \
    X(zoo_delete_op_init)       \
    X(zoo_set_op_init)          \
    X(zoo_check_op_init)

static struct {
    ZOOKEEPER_FUNCTIONS(LIBRARY_POINTER)
} client;

/* The client exports these as variables. Their values are the protocol's. */
enum { SESSION_EVENT = -1, CONNECTED_STATE = 3, ALL_PERMISSIONS = 31 };
static struct ACL anyone = { ALL_PERMISSIONS, { "world", "anyone" } };
static const struct ACL_vector open_to_all = { 1, &anyone };

/* Runs on the client's thread. */
static void take_event(zhandle_t *handle, int type, int state, const char *path, void *watch)
{
    Zk *zk = (Zk *)client.zoo_get_context(handle);
    if (type == SESSION_EVENT && watch == zk) {
        ZkState connecting = ZK_CONNECTING;
        if (state == CONNECTED_STATE)
            atomic_compare_exchange_strong(&zk->state, &connecting, ZK_UP);
        else
            zk->state = ZK_LOST;
    }
    if (watch != zk)
        ((ZkWatch *)watch)->has_fired = true;
    eventfd_write(zk->news, 1);
}

static void drop_message(const char *message)
{
}

static void close_session(void *zk)
{
    pulse_rest();
    client.zookeeper_close(((Zk *)zk)->handle);
    pulse_resume();
}

Zk *zk_open(Arena *arena, const char *hosts)
{
    static const char *const names[] = { ZOOKEEPER_FUNCTIONS(LIBRARY_NAME) NULL };
    if (library_load("ZooKeeper", (const char *[]){ "libzookeeper_mt.so.2", NULL }, names, &client))
        client.zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
    Zk *zk = ARENA_NEW(arena, Zk, .hosts = hosts, .buffer = arena_alloc(arena, MIB));
    zk->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (zk->news < 0)
        fail_errno(NO_ZOOKEEPER, "Cannot start a session with ZooKeeper");
    arena_defer_close(arena, zk->news);
    pulse_rest();
    zk->handle = client.zookeeper_init2(hosts, take_event, SESSION_TIMEOUT_MS, NULL, zk, 0, drop_message);
    pulse_resume();
    if (!zk->handle)
        fail(NO_ZOOKEEPER, "Cannot resolve ZooKeeper's address %s", hosts);
    arena_defer(arena, close_session, zk);
    return zk;
}

static zhandle_t *begin_call(Zk *zk)
{
    if (zk->state != ZK_UP)
        fail(NO_ZOOKEEPER, "There is no connection to ZooKeeper at %s", zk->hosts);
    pulse_rest();
    return zk->handle;
}

static ZkResult end_call(Zk *zk, const char *path, int status)
{
    pulse_resume();
    switch (status) {
    case ZOK:
        return ZK_OK;
    case ZNONODE:
        return ZK_NO_NODE;
    case ZNODEEXISTS:
        return ZK_EXISTS;
    case ZNOTEMPTY:
        return ZK_NOT_EMPTY;
    case ZBADARGUMENTS:
    case ZNOAUTH:
    case ZNOCHILDRENFOREPHEMERALS:
        fail(KEEPER_EXCEPTION, "ZooKeeper refused a request about %s: %s", path, client.zerror(status));
    default:
        zk->state = ZK_LOST;
        eventfd_write(zk->news, 1);
        fail(NO_ZOOKEEPER, "Lost the connection to ZooKeeper at %s: %s", zk->hosts, client.zerror(status));
    }
}

bool zk_get(Zk *zk, Arena *arena, const char *path, Str *data)
{
    int size = MIB;
    if (end_call(zk, path, client.zoo_get(begin_call(zk), path, false, zk->buffer, &size, NULL)) != ZK_OK)
        return false;
    *data = str_copy(arena, (Str){ zk->buffer, MAX(size, 0) });
    return true;
}

static void free_strings(void *strings)
{
    client.deallocate_String_vector(strings);
}

bool zk_children(Zk *zk, Arena *arena, const char *path, ZkWatch *watch, ZkNames *names)
{
    struct String_vector *found = ARENA_ZEROED(arena, struct String_vector, 1);
    arena_defer(arena, free_strings, found);
    int status = client.zoo_wget_children(begin_call(zk), path, watch ? take_event : NULL, watch, found);
    *names = (ZkNames){ 0 };
    if (end_call(zk, path, status) != ZK_OK)
        return false;
    for (int i = 0; i < found->count; i++)
        LIST_ADD(arena, names, str_of(found->data[i]));
    return true;
}

static const char *bytes_of(Str data)
{
    return data.size ? data.data : "";
}

static void need_room(const char *path, Str data)
{
    if (!zk_steps_fit((ZkSteps){ &(ZkStep){ .path = path, .data = data }, 1 }))
        fail(KEEPER_EXCEPTION, "%zu bytes are too many for ZooKeeper's node %s", data.size, path);
}

ZkResult zk_create(Zk *zk, Arena *arena, const char *path, Str data, int flags, Str *created)
{
    need_room(path, data);
    int room = (int)strlen(path) + SEQUENCE_DIGITS + 2;
    char *name = arena_zeroed(arena, room, 1);
    int status =
        client.zoo_create(begin_call(zk), path, bytes_of(data), (int)data.size, &open_to_all, flags, name, room);
    if (created)
        *created = str_of(name);
    return end_call(zk, path, status);
}

ZkResult zk_set(Zk *zk, const char *path, Str data)
{
    need_room(path, data);
    return end_call(zk, path, client.zoo_set(begin_call(zk), path, bytes_of(data), (int)data.size, ANY_VERSION));
}

ZkResult zk_delete(Zk *zk, const char *path)
{
    return end_call(zk, path, client.zoo_delete(begin_call(zk), path, ANY_VERSION));
}

static void translate(zoo_op_t *op, const ZkStep *step)
{
    const char *data = bytes_of(step->data);
    if (step->verb == ZK_CREATE)
        client.zoo_create_op_init(op, step->path, data, (int)step->data.size, &open_to_all, step->flags, NULL, 0);
    else if (step->verb == ZK_DELETE)
        client.zoo_delete_op_init(op, step->path, ANY_VERSION);
    else if (step->verb == ZK_SET)
        client.zoo_set_op_init(op, step->path, data, (int)step->data.size, ANY_VERSION, NULL);
    else
        client.zoo_check_op_init(op, step->path, ANY_VERSION);
}

ZkResult zk_transact(Zk *zk, Arena *arena, ZkSteps steps)
{
    if (!steps.count)
        return ZK_OK;
    if (!zk_steps_fit(steps))
        fail(KEEPER_EXCEPTION, "%u changes are too many for one request to ZooKeeper", steps.count);
    zoo_op_t *ops = ARENA_ZEROED(arena, zoo_op_t, steps.count);
    zoo_op_result_t *results = ARENA_ZEROED(arena, zoo_op_result_t, steps.count);
    for (u32 i = 0; i < steps.count; i++)
        translate(&ops[i], &steps.items[i]);
    return end_call(zk, steps.items->path, client.zoo_multi(begin_call(zk), (int)steps.count, ops, results));
}

#else

static _Noreturn void refuse(void)
{
    fail(SUPPORT_IS_DISABLED, "This Stoa was built without ZooKeeper's client (Debian: libzookeeper-mt-dev)");
}

Zk *zk_open(Arena *arena, const char *hosts)
{
    refuse();
}

bool zk_get(Zk *zk, Arena *arena, const char *path, Str *data)
{
    refuse();
}

bool zk_children(Zk *zk, Arena *arena, const char *path, ZkWatch *watch, ZkNames *names)
{
    refuse();
}

ZkResult zk_create(Zk *zk, Arena *arena, const char *path, Str data, int flags, Str *created)
{
    refuse();
}

ZkResult zk_set(Zk *zk, const char *path, Str data)
{
    refuse();
}

ZkResult zk_delete(Zk *zk, const char *path)
{
    refuse();
}

ZkResult zk_transact(Zk *zk, Arena *arena, ZkSteps steps)
{
    refuse();
}

#endif

/* One session with ZooKeeper, through its C client, which is loaded at first use and starts two threads. So a process
 * that opens one must not fork. Calls block. A session ends with its arena.
 *
 * A session that loses its connection is over: every later call fails with NO_ZOOKEEPER, and so does the one that was
 * under way, which may or may not have taken effect. What is no ZkResult fails with KEEPER_EXCEPTION. */
#pragma once

#include <stdatomic.h>

#include "runtime/base/list.h"
#include "runtime/base/str.h"

/* ZooKeeper hangs up on a request of a megabyte. */
#define ZK_LARGEST_REQUEST (1000 * KIB)

typedef struct Zk Zk;

typedef enum { ZK_CONNECTING, ZK_UP, ZK_LOST } ZkState;
typedef enum { ZK_OK, ZK_NO_NODE, ZK_EXISTS, ZK_NOT_EMPTY } ZkResult;
enum { ZK_EPHEMERAL = 1, ZK_SEQUENTIAL = 2 };

/* Set once when what was watched changes, or the session does. It must last as long as the session. */
typedef struct {
    _Atomic bool has_fired;
} ZkWatch;

typedef LIST(Str) ZkNames;

/* `hosts` is host:port,host:port. It does not wait for the connection. */
Zk *zk_open(Arena *arena, const char *hosts);
/* The same, but waits, and fails with NO_ZOOKEEPER if there is none in time. */
Zk *zk_connect(Arena *arena, const char *hosts, int timeout_ms);
ZkState zk_state(const Zk *zk);

/* Becomes readable when a watch fires or the state changes, until the next zk_await(). */
int zk_descriptor(const Zk *zk);
/* Waits for that; -1 is for ever. False if nothing has happened since the last call. */
bool zk_await(Zk *zk, int timeout_ms);

/* Both return false if there is no such node, and then set no watch. `watch` may be NULL. Names come in no order.
 * A read may lag behind other sessions' writes, but not behind those that came before this session's last write. */
bool zk_get(Zk *zk, Arena *arena, const char *path, Str *data);
bool zk_children(Zk *zk, Arena *arena, const char *path, ZkWatch *watch, ZkNames *names);

/* `created`, unless it is NULL, gets the node's whole path, which is longer for ZK_SEQUENTIAL. */
ZkResult zk_create(Zk *zk, Arena *arena, const char *path, Str data, int flags, Str *created);
/* Creates an empty node, and those above it, where they are missing. */
void zk_create_path(Zk *zk, Arena *arena, const char *path);
ZkResult zk_set(Zk *zk, const char *path, Str data);
ZkResult zk_delete(Zk *zk, const char *path);

typedef struct {
    enum { ZK_CREATE, ZK_DELETE, ZK_SET, ZK_CHECK } verb; /* the last requires that the node exists */
    const char *path;
    Str data;
    int flags;
} ZkStep;

typedef LIST(ZkStep) ZkSteps;

/* Takes all the steps, or none. */
ZkResult zk_transact(Zk *zk, Arena *arena, ZkSteps steps);
/* Whether they fit in one request. */
bool zk_steps_fit(ZkSteps steps);

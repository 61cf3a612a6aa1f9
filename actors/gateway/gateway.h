/* The gateway's event loop, and the endpoints that speak each protocol on it. Nothing in the gateway may wait. */
#pragma once

#include "actors/actor.h"
#include "actors/listeners.h"

/* Requests that run at once. Further places are kept for users who have none running, and the last few for KILL and for
 * looking at what runs. */
#define GATEWAY_ORDINARY_JOBS 100
#define GATEWAY_NEWCOMER_JOBS (GATEWAY_ORDINARY_JOBS + 8)
/* A query that waits for a shard keeps its place, so those from other hosts have more: the more, the further they have
 * been passed on. */
#define GATEWAY_SHARD_JOBS(depth) (GATEWAY_NEWCOMER_JOBS + 12 + 2 * (depth))
#define GATEWAY_DEEPEST 4
#define GATEWAY_URGENT_JOBS 4
#define GATEWAY_JOBS (GATEWAY_SHARD_JOBS(GATEWAY_DEEPEST) + GATEWAY_URGENT_JOBS)

#define GATEWAY_NO_TIMEOUT UINT64_MAX

/* One protocol. main.c lists them. */
typedef struct {
    void (*start)(Actor *self);
    /* Called last in each turn of the loop. Returns how long the loop may sleep, in nanoseconds. */
    u64 (*advance)(void);
    /* The server is stopping, and every request has been cancelled: whether any answer has yet to go out. */
    bool (*is_busy)(void);
} Endpoint;

extern const Endpoint http_endpoint, native_endpoint, library_endpoint;

typedef struct {
    void (*ready)(void *data);
    void *data;
} Watcher;

/* Calls the watcher whenever the descriptor has one of epoll's `events`. Closing the descriptor ends that, but the
 * watcher must last until the endpoint's next advance(). */
void gateway_watch(int descriptor, u32 events, const Watcher *watcher);

/* Whether it holds so much for its clients that it must keep no more than it has to. */
bool gateway_is_short_of_memory(void);

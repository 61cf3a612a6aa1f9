/* The requests of this host's other processes. One that cannot be answered yet is looked at again in every round. */
#pragma once

#include "actors/messages.h"
#include "actors/replicator/replica.h"
#include "runtime/ipc/channel.h"
#include "sql/engines/replicated/request.h"

typedef struct Commit Commit;

typedef struct {
    Arena *arena;
    ChannelCall *channel_call; /* NULL once it has been answered */
    ReplicatorRequest caller;
    ReplicaRequest request;
    u64 arrived_ns;
    u64 unready_ns; /* since when it has waited for ZooKeeper, or 0 */

    bool wants_barrier;
    Head seen; /* just after that barrier; zeros until then */
    Commit *commit;
} OpenCall;

typedef LIST(OpenCall *) OpenCalls;

/* Oldest first. */
extern OpenCalls calls;

/* Returns whether the list of replicas should be read again. */
bool calls_accept(Arena *arena, ChannelListener *listener);
/* For a replica's turn: whether any call wants a barrier before the ledger is read, and then that it has been. */
bool calls_want_barrier(const Replica *replica);
void calls_note_barrier(const Replica *replica);
/* `zk` is NULL while there is no session. */
void calls_serve(Context *context, Zk *zk);

void call_answer(OpenCall *call, Str answer);
/* False if it must wait for that. Fails if it has waited long enough. */
bool call_finds_ready(OpenCall *call, const Replica *replica);
/* If not, it asks for one. */
bool call_has_passed_barrier(OpenCall *call, Replica *replica);
bool call_is_overdue(const OpenCall *call, u64 since_ns, u64 patience_ns);
bool call_is_abandoned(const OpenCall *call);

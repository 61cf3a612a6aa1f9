/* How planners, the merger and mutators reach the replicator, on a server that has ZooKeeper. */
#pragma once

#include "actors/actor.h"

/* Host.ask_replicator. */
Str replicator_client_ask(Context *context, const ReplicaRequest *request);
/* Host.commit. A change goes to the replicator if it touches a replicated table, and otherwise to the catalog. */
bool replicator_client_commit(Context *context, Str change);

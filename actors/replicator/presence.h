/* What a replica says of itself in its ledger: the entries that end with its session. */
#pragma once

#include "actors/replicator/replica.h"

/* Each makes the ledger say what it should, and returns whether that took a change, which must then be read back. */

/* Only that it is present. */
bool presence_begin_visit(Replica *replica, Arena *arena, Zk *zk);
/* For one that is ready: also its offers, receipts, lacks and pause. */
bool presence_publish(Replica *replica, Arena *arena, Zk *zk);
/* Nothing. */
bool presence_withdraw(Replica *replica, Arena *arena, Zk *zk);

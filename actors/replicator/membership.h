/* How a replica joins its table in ZooKeeper, comes back to it and leaves it. The first founds the table there, and the
 * last takes it away. */
#pragma once

#include "actors/replicator/replica.h"

/* Fails unless a new replica could join. */
void membership_check_join(Arena *arena, Zk *zk, Str path, Str name, Str definition, bool brings_rows);
/* Joins, if it never has, and starts a new visit. Whatever an earlier one sent to ZooKeeper has then either happened or
 * never will. Returns the id of the replica's last commit. */
u64 membership_attach(Replica *replica, Arena *arena, Zk *zk);
/* Fails if the replica has been dropped from its ledger, or shows more than that has. */
void membership_check(Replica *replica, Arena *arena, Zk *zk);

/* With an `id` of 0 it is any replica of that name, which must be absent. False if there is no such replica. */
bool membership_remove(Arena *arena, Zk *zk, Str path, Str name, u64 id);

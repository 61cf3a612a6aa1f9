/* Gives up a part that no replica has, as when the host that made it was destroyed and then dropped. The parts that it
 * was made from take its place again, from the replica that still has the most of their rows. */
#pragma once

#include "actors/replicator/replica.h"

/* Adds an entry for some of the pieces that it has asked every other replica for in vain. */
void salvage_list_lacks(const Replica *replica, Arena *arena, Entries *entries);
/* Acts on one part that all replicas say that they lack. */
void salvage_try(Replica *replica, Arena *arena, Zk *zk);

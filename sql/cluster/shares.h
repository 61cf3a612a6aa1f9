/* max_parallel_replicas: cuts a shard's table into shares for its replicas to scan. A share is a range of the primary
 * key's first column, so it means the same rows on every replica, however far each has merged its parts. */
#pragma once

#include "sql/cluster/destination.h"
#include "sql/plan/relation.h"

/* Conditions of which each row meets exactly one, no more than there are replicas. None if it is not to be cut. */
Names shares_ask(Context *context, const ShardDestination *destination, HostAddresses replicas);
/* scanShares(database, table, count), which one of those replicas answers with. */
const Relation *shares_function(Context *context, Exprs arguments);

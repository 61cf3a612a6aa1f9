/* Where a Distributed table, remote() or cluster() leads. It lives in the region. */
#pragma once

#include "sql/cluster/inquiry.h"
#include "sql/plan/expr.h"

typedef struct {
    Str title; /* for EXPLAIN */
    Shards shards;
    Passport passport;
    TableName table;          /* an empty database is the user's own, there */
    const Node *function;     /* in place of a table */
    const Node *sharding_key; /* may be NULL */
} ShardDestination;

/* From the call of the engine, whose names are strings by now. */
const ShardDestination *destination_of_engine(Context *context, const Node *engine);
/* The same call with strings in place of names, as a table's definition keeps it. */
const Node *destination_fix_engine(Context *context, const Node *engine);
/* From a call of remote(), remoteSecure(), cluster() or clusterAllReplicas(). It checks the user's grant. */
const ShardDestination *destination_of_function(Context *context, const Node *call);
bool is_destination_function(Str name);

bool destination_is_all_self(const ShardDestination *destination);
/* What follows FROM or DESCRIBE there. */
Str destination_source(Context *context, const ShardDestination *destination);
/* In the order in which to try them, in the region. */
HostAddresses destination_replicas(Context *context, const Shard *shard);

/* The sharding key over `fields`, whose ids are positions; NULL if there is none. Fails unless it is an integer. */
const Expr *destination_key(Context *context, const ShardDestination *destination, Fields fields);
/* The number of the shard, from 0, for each of the key's values. */
u32 *destination_route(Arena *arena, const ShardDestination *destination, const Vector *keys);

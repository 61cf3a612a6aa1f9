/* The engine Distributed, and the table functions remote(), remoteSecure(), cluster() and clusterAllReplicas(). */
#pragma once

#include "sql/cluster/destination.h"
#include "sql/engines/read.h"

const ShardDestination *distributed_destination(Context *context, const Table *table);
/* The table's stored columns, and then hidden ones. */
TableRows distributed_rows(Context *context, const Table *table, const TableSource *source);
/* For a CREATE that lists no columns. */
Fields distributed_infer_fields(Context *context, const Node *engine);
/* Fails unless the user may make it, and its cluster and its sharding key are valid. */
void distributed_check(Context *context, const Table *table);

TableRows remote_function(Context *context, const Node *call, const TableSource *source);
/* What INSERT INTO FUNCTION writes to: a Distributed table with the other host's columns, which no catalog has. */
const Table *remote_table(Context *context, const Node *call);

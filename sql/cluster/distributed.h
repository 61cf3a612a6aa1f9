/* The engine Distributed, and the table functions remote(), remoteSecure(), cluster() and clusterAllReplicas(). */
#pragma once

#include "sql/cluster/destination.h"
#include "sql/engines/read.h"

const ShardDestination *distributed_destination(Context *context, const Table *table);
/* The table's stored columns, and then hidden ones. */
TableRows distributed_rows(Context *context, const Table *table, const TableSource *source);
/* Puts strings in place of names, and drops the settings that only tune ClickHouse's queue of inserts. */
void distributed_complete(Context *context, EngineClauses *storage);
/* For a CREATE that lists no columns. */
Fields distributed_infer_fields(Context *context, const Node *engine);
/* Fails unless the user may make it, and its cluster and its sharding key are valid. */
void distributed_check(Context *context, const Table *table);

TableRows remote_function(Context *context, const Node *call, const TableSource *source);
/* A table that was created AS one of the functions is written as a Distributed one. */
const Table *distributed_if_remote(Context *context, const Table *table);
/* What INSERT INTO FUNCTION writes to: a Distributed table with the other host's columns, which no catalog has. */
const Table *remote_table(Context *context, const Node *call);

/* A statement ON CLUSTER, as it waits in ZooKeeper for each host's herald to run it. Tasks run in the order of their
 * numbers. Under a task's node, a host makes `started-N` before it runs the statement and `done-N` afterwards, where N
 * is its place in the task's list. */
#pragma once

#include "runtime/ipc/zookeeper.h"
#include "sql/cluster/inquiry.h"

#define DDL_QUEUE "/stoa/ddl"

typedef struct {
    u64 created; /* seconds since 1970 */
    HostAddresses hosts;
    Passport passport;
    Question question;
    QueryParameters parameters;
    Str id, timezone;
    bool is_repeatable; /* running it twice does no more than once, though it may then fail */
    TableName shared;   /* if that table is replicated, only one of its replicas is to run it */
} DdlTask;

/* Encrypted and signed with the cluster's secret: it may hold a password, and it runs as whoever it says. */
Str ddl_task_seal(Arena *arena, const DdlTask *task);
/* False if it was not sealed with this secret. */
bool ddl_task_open(Arena *arena, Str sealed, DdlTask *task);

const char *ddl_done_path(Arena *arena, const char *task_path, u32 host);
Str ddl_outcome_encode(Arena *arena, const Error *outcome);
/* False if the host has not finished. */
bool ddl_outcome_get(Zk *zk, Arena *arena, const char *task_path, u32 host, Error *outcome);
/* With all that is under it, at once. */
void ddl_task_delete(Zk *zk, Arena *arena, const char *task_path);

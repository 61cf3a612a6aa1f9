/* What statements ask of the replicator, apart from their commits. */
#pragma once

#include "runtime/base/transfer.h"
#include "sql/host.h"
#include "storage/catalog/catalog.h"

/* Set in CatalogMutation.transaction if it was asked for on another replica. */
#define FOREIGN_TRANSACTION ((u64)1 << 62)

/* Under a table's path in ZooKeeper. No path has a level that starts like it, so tables' paths may nest. */
#define LEDGER_FOLDER "@ledger"

typedef enum {
    REPLICA_COMMIT,       /* text is the change; number is the quorum; name lists its replicated tables */
    REPLICA_CHECK_JOIN,   /* path, name; text is the definition; number says whether it brings rows */
    REPLICA_REVIEW,       /* tables have come or gone. It is answered once the new ones have joined */
    REPLICA_CATCH_UP,     /* number is a CatchUp; name is a partition, or empty for all */
    REPLICA_AWAIT_OTHERS, /* number says whether inactive replicas are an error */
    REPLICA_FIND_TOKEN,   /* name */
    REPLICA_REPORT,
    REPLICA_DROP, /* path, name. The answer is empty if there is no such replica */
    REPLICA_RESTORE,
    REPLICA_SUSPECT, /* text is an error, which may blame a part */
    REPLICA_VERBS,
} ReplicaVerb;

/* As a quorum. */
#define MAJORITY UINT64_MAX

struct ReplicaRequest {
    ReplicaVerb verb;
    u64 table;
    u64 number;
    Str path;
    Str name;
    Str text;
    u64 patience_ns; /* for other replicas; 0 for the setting replica_wait_timeout */
};

/* How much of what any replica has committed so far this one must show. Each takes in those before it. */
typedef enum {
    CATCH_UP_ALTERS, /* ALTERs, mutations and commands on partitions */
    CATCH_UP_QUORUM, /* the rows that had a quorum */
    CATCH_UP_ROWS,
} CatchUp;

/* Fails with NO_ZOOKEEPER where there is no replicator. */
Str replica_ask(Context *context, ReplicaRequest request);

/* These two do nothing for a table that is not replicated. */
void replica_catch_up(Context *context, const CatalogTable *table, CatchUp what, Str partition);
/* Waits for other replicas to show its ALTERs so far. With a `level` of 2 that is all, and with 3 the active ones. */
void replica_await_others(Context *context, const CatalogTable *table, u64 level);

/* The partitions for which the table remembers the token. */
CatalogNames replica_find_token(Context *context, const CatalogTable *table, Str token);
/* If the error is of a damaged part that other replicas have, that part is fetched again. */
void replica_suspect(Context *context, const Error *error);
/* NULL if it has none. */
const CatalogReplica *replica_record(Context *context, u64 table);

typedef struct {
    Str name;
    bool is_active;
} ReplicaMember;

/* A part that the replica has yet to show, or to repair. */
typedef struct {
    CatalogPart part; /* only what makes its name, and its commit_time */
    Str source;       /* the replica that made it */
    bool is_running;
    u64 tries;
    Str error;
} ReplicaFetch;

typedef struct {
    bool has_session;
    bool is_writable;
    Str error;
    u64 commits; /* since the table was made */
    u64 update_time;
    LIST(ReplicaMember) members;
    LIST(ReplicaFetch) fetches; /* by partition, then by block */
    CatalogParts unmergeable;   /* those, and the parts whose quorum is not there to take a new one */
} ReplicaReport;

ReplicaReport replica_report(Context *context, Arena *arena, u64 table);
void replica_report_transfer(Transfer *transfer, ReplicaReport *report);
void transfer_part_name(Transfer *transfer, CatalogPart *part);

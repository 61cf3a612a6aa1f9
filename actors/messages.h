/* What other actors ask of the catalog actor and of the replicator, over nng. Each message is safe to repeat. */
#pragma once

#include "runtime/base/error.h"

/* Relative to the data folder, where a server's actors run, since a socket's path must be short. */
#define CATALOG_SOCKET "catalog.socket"
#define CATALOG_URL "ipc://" CATALOG_SOCKET

typedef enum {
    CATALOG_COMMIT,  /* the encoded change follows */
    CATALOG_SETTLE,  /* `number` is the transaction */
    CATALOG_COLLECT, /* answered once the files that no job can see are deleted */
} CatalogVerb;

typedef struct {
    u64 verb;
    u64 number;
} CatalogRequest;

typedef struct {
    bool committed;
    Error error;
} CatalogReply;

#define REPLICATOR_SOCKET "replicator.socket"
#define REPLICATOR_URL "ipc://" REPLICATOR_SOCKET

/* A ReplicaRequest's three texts follow it. The reply is an error code in eight bytes, then its message or the answer.
 */
typedef struct {
    u64 verb;
    u64 table;
    u64 number;
    u64 patience_ns;
    u64 quorum_patience_ns;
    u64 job;
    u64 serial;
    u64 started_ns;
    u64 is_merge;
} ReplicatorRequest;

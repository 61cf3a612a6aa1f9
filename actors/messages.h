/* The messages that travel over nng: what planners, the merger and mutators ask of the catalog actor. Each is safe to
 * repeat. */
#pragma once

#include "runtime/base/error.h"

/* Relative to the data folder, where a server's actors run, since a socket's path must be short. */
#define CATALOG_SOCKET "catalog.socket"
#define CATALOG_URL "ipc://" CATALOG_SOCKET

typedef enum {
    CATALOG_COMMIT,       /* the encoded change follows */
    CATALOG_SETTLE,       /* `number` is the transaction */
    CATALOG_COLLECT,      /* answered once the files that no job can see are deleted */
    CATALOG_AWAIT_CHANGE, /* answered once there has been a commit after the time in `number` */
} CatalogVerb;

typedef struct {
    u64 verb;
    u64 number;
} CatalogRequest;

typedef struct {
    bool committed;
    Error error;
} CatalogReply;

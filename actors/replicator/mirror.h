/* Copies a ledger's mutations into the catalog, where mutators, waiting statements and system.mutations find them. */
#pragma once

#include "actors/replicator/replica.h"
#include "storage/catalog/change.h"

typedef struct {
    u64 stamp; /* for Replica.mirrored, once the change has committed */
    bool ends_any;
} Mirroring;

/* One that is done stays pending on a replica that does not show its result, which is one that is not `current`. */
Mirroring mirror_mutations(const Replica *replica, Context *context, Change *change, bool is_current);

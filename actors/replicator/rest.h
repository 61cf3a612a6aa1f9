/* What a change to replicated tables does to others, such as the rows for a view that is not replicated. It must be
 * committed here if, and only if, ZooKeeper takes the change, so it waits in a hold's note. */
#pragma once

#include "actors/replicator/replica.h"
#include "storage/catalog/change.h"

/* Adds the hold to `change`, unless the rest has only expectations. */
void rest_hold(const Change *rest, Change *change, u64 table, u64 hold);
/* Fails if the catalog would refuse it. Call it just before it becomes too late to refuse. */
void rest_rehearse(const Change *rest, Context *context);
/* Commits the one in that hold, if the replica has it. False if another statement has made that impossible since the
 * rehearsal. Fails if it may succeed later. */
bool rest_finish(Replica *replica, Context *context, u64 id);

static inline bool operation_is_expectation(const Operation *operation)
{
    return operation->kind >= CHANGE_EXPECT_SCHEMA && operation->kind <= CHANGE_EXPECT_NO_MUTATION;
}

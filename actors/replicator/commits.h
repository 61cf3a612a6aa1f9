/* Commits a change that touches replicated tables.
 *
 * 1. Its pieces go into holds in the catalog, so that no crash deletes them.
 * 2. If it needs a quorum, they are offered, until enough replicas have them too.
 * 3. One transaction in ZooKeeper amends every ledger. That is the commit.
 * 4. What it does to other tables, which was kept in a hold's note, is committed here, and the views are updated.
 *
 * Step 3 also records the commit's id. If its answer is lost, the next visit reads that, and takes step 4 or not. */
#pragma once

#include "actors/replicator/calls.h"

/* For a call that has just come. */
void commits_begin(OpenCall *call);
void commits_serve(OpenCall *call, Context *context, Zk *zk);
/* These two take any call. The first rewords an error that leaves its outcome unknown. */
void commits_explain(const OpenCall *call, Error *error);
void commits_end(const OpenCall *call);

/* At the start of a visit, before the replica's view is updated. */
void commits_resolve(Replica *replica, Context *context, u64 last_commit);

bool commits_use_hold(u64 hold);
void commits_list_offers(const Replica *replica, Arena *arena, Entries *entries);
/* Another replica is fetching this piece, so its offer is not in vain. */
void commits_note_interest(PieceDigest digest);

/* Which disk a part belongs on. */
#pragma once

#include "sql/engines/table.h"
#include "sql/engines/tiers/disks.h"

/* Fails with UNKNOWN_POLICY. */
const StoragePolicy *placement_policy(const Table *table);
/* For a new definition: fails unless its policy, and the places in its TTL, exist. */
void placement_check(const Table *table);
/* Its `data` is NULL if the policy has no such place. */
Str placement_find(const StoragePolicy *policy, Destination destination);

/* Where its first piece is. Those that were added later may not have followed yet. */
Str placement_disk(const CatalogPart *part);
bool placement_is_on(const CatalogPart *part, Str disk);
/* Where TTL puts it at `now`, or else where it was put last. It lowers `*next_due` to when that may change.
 * `ttl_signature` is the table's expiry_signature(). */
Str placement_wanted(const Table *table, u64 ttl_signature, const CatalogPart *part, i64 now, i64 *next_due);

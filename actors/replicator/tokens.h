/* The tokens of a table's recent inserts. There are too many for its ledger, so they lie beside it, in buckets by their
 * hashes. A bucket changes only along with an amendment, and sheds its old tokens when it does. */
#pragma once

#include "actors/replicator/amendment.h"
#include "storage/catalog/change.h"

/* The partitions for which the token counts. */
CatalogNames tokens_find(Arena *arena, Zk *zk, const Ledger *ledger, Str token);
/* `operation` is any of the CHANGE_ADD_TOKEN for those partitions. False if the token counts for one already. */
bool tokens_add(Amendment *amendment, Zk *zk, const Operation *operation, CatalogNames partitions);

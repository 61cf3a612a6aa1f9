/* The parts of the tables that a reader used last. */
#pragma once

#include "storage/catalog/store.h"

typedef struct PartCache PartCache;

PartCache *part_cache_create(Arena *arena, Store *store);

/* Copies a table's parts into `arena`. Call it in the transaction that read `table` and its count of parts ever
 * removed: it reads from the store only what those two show to have changed. */
CatalogParts part_cache_get(PartCache *cache, Arena *arena, const CatalogTable *table, u64 removed_parts);
/* Under the same terms: how many parts the partition of the newest part has. */
u32 part_cache_count_newest_partition(PartCache *cache, const CatalogTable *table, u64 removed_parts);

/* What a part's row keeps, so that damage to the rest of it shows. `pieces` is in its stored form. */
u64 part_row_checksum(const CatalogPart *part, Str pieces);

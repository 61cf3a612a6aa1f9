/* Makes an INSERT that is sent again count once. It is known by its token or, if the table keeps a window, by a hash
 * of its rows. The catalog remembers that for each partition written, in the same commit as the rows. */
#pragma once

#include "sql/engines/table.h"
#include "sql/exec/pipeline.h"

typedef struct Deduplication Deduplication;

/* NULL if the INSERT is not to be deduplicated. */
Deduplication *deduplication_create(Context *context, const Table *table, bool may_hash_rows);
/* A sink that looks at the table's rows on their way into `next`. */
Sink *deduplication_watch(Context *context, Deduplication *deduplication, Sink *next);
/* Afterwards: the partitions that have had this INSERT already. A table without parts has one, with an empty id. */
CatalogNames deduplication_known(Context *context, const Deduplication *deduplication, const Table *table);
/* For the partitions of the table's parts. */
void deduplication_remember(Context *context, const Deduplication *deduplication, const Table *table, Change *change);

/* Table entries split by hash into chunks in the region, so that each partition can be finished by one executor. */
#pragma once

#include "sql/exec/grouping/table.h"

typedef struct Chunk {
    struct Chunk *next;
    KeyRows rows;
} Chunk;

/* One executor's. It lives in the region; all zeros is empty. */
typedef struct {
    Chunk *chunks[PARTITIONS]; /* oldest first, so that states are merged in the order of their rows */
    Chunk *newest[PARTITIONS];
    u8 *ends[PARTITIONS]; /* of the room in the newest */
    u64 rows;
} Partitions;

/* Copies the rows, whose strings must be in the region already. `sample`, unless it is NULL, gets the hashes of those
 * in the first partition. */
void partitions_add(Partitions *partitions, Arena *shared, const KeyShape *shape, KeyRows rows, Buffer *sample);

/* A hash table of packed keys. Its entries lie end to end in the order that they came, each a key and then whatever
 * the owner keeps for it, so they can be copied and partitioned as plain bytes. */
#pragma once

#include "sql/exec/grouping/keys.h"

typedef struct {
    const KeyShape *shape;
    KeyRows entries;
    u32 capacity; /* of entries */
    u32 *slots;   /* 0, or an entry's number plus one under the spare bits of its hash */
    u32 slot_mask;
} KeyTable;

#define MOST_TABLE_ENTRIES ((u64)1 << 30)

/* Hashes choose a partition by their top bits, which the table leaves alone. */
#define PARTITION_BITS 8
#define PARTITIONS (1 << PARTITION_BITS)

static inline KeyTable key_table(const KeyShape *shape, size_t entry_size)
{
    return (KeyTable){ shape, { .stride = entry_size } };
}

/* Makes room for `more` entries. Entries move. Each call must have the same arena, or one that borrows. */
void key_table_reserve(KeyTable *table, Arena *arena, u64 more);
/* Finds or adds each row, which has the table's stride, and gives its entry's number. A new entry is a copy of the
 * whole row; its strings are copied to `keeper` unless that is NULL. Reserve room first. */
void key_table_add(KeyTable *table, KeyRows rows, const u64 *hashes, u32 *numbers, Arena *keeper);
void key_table_clear(KeyTable *table);

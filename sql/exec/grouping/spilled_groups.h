/* Partitions of GROUP BY's entries in the spill file. Entries go as they are, each chunk followed by what its entries
 * point to: their keys' strings, and the stored form of each state that is more than its own bytes. */
#pragma once

#include "sql/exec/grouping/group_by.h"

/* `states` is the context that the states were made with. */
void groups_spill(Context *context, Context *states, GroupBy *grouping, const Partitions *partitions);

typedef struct {
    KeyRows entries;
    /* For each entry and aggregate. A state that has a stored form is there, and its bytes in the entry are zeros. */
    const Str *stored;
} SpilledGroups;

/* The next chunk's entries that are in the share, over the cursor's own bytes. */
SpilledGroups groups_take(Arena *arena, const GroupBy *grouping, Cursor *cursor, Share share);
/* A copy of those that are in the share. */
KeyRows entries_in_share(Arena *arena, const KeyShape *shape, KeyRows entries, Share share);

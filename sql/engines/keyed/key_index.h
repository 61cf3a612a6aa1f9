/* Finds rows by their key, and perhaps by a point within their range. Private to one process. */
#pragma once

#include "runtime/column/vector.h"

typedef struct KeyIndex KeyIndex;

/* `keys` has the key's columns, and with `has_range` then both ends of the range, where NULL is open. Rows with ranges
 * must be sorted by those columns. Of several that match, the first counts, unless `takes_last`.
 * The index shares nothing with `keys`. */
KeyIndex *key_index_create(Arena *arena, Block keys, bool has_range, bool takes_last);
/* For each probe, its row, or else the number of rows. A range's point follows the key's columns. */
u32 *key_index_find(const KeyIndex *index, Arena *arena, Block probes);

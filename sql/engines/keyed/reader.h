/* One process's way to a keyed table's rows.
 *
 * A few keys are looked up in the parts, through their primary index. Once that has cost as much as reading all the
 * rows would, the key or the column is read whole, and then kept for this query and later ones. */
#pragma once

#include "sql/engines/keyed/keyed.h"

typedef struct KeyedReader KeyedReader;

/* The reader, and the strings that it gives, last until `arena` ends. */
KeyedReader *keyed_open(Context *context, Arena *arena, const Keyed *keyed);
/* As key_index_find(). */
u32 *keyed_find(KeyedReader *reader, Arena *arena, Block given);
/* `fallback` is the value for no row, and is the same in every call for a column. */
const Vector *keyed_take(KeyedReader *reader, Arena *arena, u32 position, const Vector *fallback, const u32 *rows,
                         u32 count);
/* Frees what no query is using. For a process that goes idle. */
void keyed_cache_clear(void);

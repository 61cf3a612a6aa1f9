/* The commands of ALTER that drop, set aside, copy and move partitions. They write no rows where files can be shared.
 */
#pragma once

#include "sql/engines/table.h"

/* Commits them as one. False if another change overtook them, as it has `conflicts` times before. */
bool partitions_try_alter(Context *context, const Table *table, AlterCommands commands, u32 conflicts);
/* Adds all the parts that `from` holds to a table of the same structure. */
void partitions_clone(Context *context, Change *change, const Table *from, const Table *to);
/* Parts that suit the definition of `to`, wherever they come from. They count as its newest rows. */
void partitions_add_parts(Context *context, Change *change, CatalogParts parts, const Table *to);

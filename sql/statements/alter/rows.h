/* The commands of ALTER that change rows. */
#pragma once

#include "sql/engines/table.h"

/* The table's parts, in its order, after the command. Those that changed have no id, and those that are gone no rows.
 * With no parts, it only checks the command. */
CatalogParts alter_rows(Context *context, const Table *table, const AlterCommand *command);

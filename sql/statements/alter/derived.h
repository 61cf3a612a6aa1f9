/* Builds and clears the skip indexes and projections of parts. */
#pragma once

#include "sql/engines/table.h"

/* CLEAR or MATERIALIZE of one. Returns the parts as alter_rows() does. */
CatalogParts alter_derived(Context *context, const Table *table, const AlterCommand *command);
/* Gives the parts that have no id, but have rows, all that they lack. */
void derive_changed_parts(Context *context, const Table *table, CatalogParts parts);

/* Moves a part to another disk. */
#pragma once

#include "sql/engines/table.h"
#include "storage/catalog/change.h"

/* Copies the pieces that are elsewhere, durably, and has the change put the copy in the part's place. */
void move_part(Context *context, Change *change, const Table *table, const CatalogPart *part, Str disk);

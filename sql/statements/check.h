#pragma once

#include "sql/engines/table.h"

/* Decodes everything that a query could read of the part, which checks every byte of that. Damage fails. */
void check_part(Context *context, const Table *table, const CatalogPart *record);

/* The engine Join(strictness, kind, keys...). */
#pragma once

#include "sql/engines/table.h"

/* For table_resolve(): checks the engine's arguments, and gives those that name the key. */
Nodes join_table_key(const Table *table, Nodes arguments);
/* Whether only one row of each key counts. */
bool join_table_is_any(const Table *table);
/* Fails with INCOMPATIBLE_TYPE_OF_JOIN unless the table was made for a join of this kind. */
void join_table_check_use(const Table *table, const Join *join);

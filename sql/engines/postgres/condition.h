/* The conditions that PostgreSQL can judge exactly as Stoa would. */
#pragma once

#include "sql/engines/postgres/columns.h"

/* Adds " WHERE ..." for those conjuncts of the condition, if there are any, and returns whether that is all of them.
 * The condition is over the table's column positions. */
bool postgres_add_where(Context *context, Buffer *sql, const PostgresTable *table, const Expr *condition);

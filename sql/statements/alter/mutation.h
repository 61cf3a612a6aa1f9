/* Runs the ALTERs that have been queued in the catalog. A table's run one at a time, in order. */
#pragma once

#include "sql/engines/table.h"

/* The statement, with all of the query that its meaning depends on. */
Str mutation_request(Context *context, const Statement *statement, const CatalogTable *table);

/* Chooses a pending mutation that no other mutator has, and announces it. False if there is none. */
bool mutation_choose(Context *context, CatalogMutation *chosen);
/* Writes and commits it. The query takes on the text, session and settings of the one that asked for it. After a
 * failure the mutation is still pending: ABORTED says that it may simply be run again. */
void mutation_run(Context *context, const CatalogMutation *mutation);
/* Ends it as failed, unless it has ended. Only its table and number are read. */
void mutation_give_up(Context *context, const CatalogMutation *mutation, const Error *error);

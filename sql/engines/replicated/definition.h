/* A Replicated engine is its plain form with two more arguments in front: the table's path in ZooKeeper, and the name
 * of this replica. A stored definition has both, with every macro still in them but {database} and {table}. */
#pragma once

#include "sql/engines/table.h"

/* Those that the plain form of the engine takes. Fails if the first two are missing. */
Nodes replicated_other_arguments(const Node *engine);

/* For CREATE TABLE AS one with this stored engine. If that has a usual path, the copy is to get its own. */
const Node *replicated_engine_for_copy(Arena *arena, const Node *engine);
/* For a new table: gives the engine the usual arguments where it has none, and fills in the table's name. */
Str replicated_complete(Context *context, Str definition, TableName name);
/* Adds to a change that has just created the table. Fails unless the server and the user may replicate it. */
void replicated_declare(Context *context, Change *change, const Table *table);

/* Fails unless a replica with the definition `own` may join a table that has `agreed`. */
void replicated_check_match(Arena *arena, Str own, Str agreed);
/* `agreed`, with what each replica keeps for itself: those two arguments, and a materialized view's SELECT. */
Str replicated_adopt(Arena *arena, Str own, Str agreed);

/* Tables that read their rows from somewhere else each time: see engine_is_indirect(). */
#pragma once

#include "sql/engines/read.h"

/* The table's fields, and then hidden ones. */
Rel *indirect_rows(Context *context, const Table *table, const TableSource *source);
/* The columns of a new table whose CREATE lists none. */
Fields indirect_infer_fields(Context *context, Engine engine, const Create *create);
/* The call of an engine or of a table function, with strings in place of names and of calls that give a string.
 * One that reaches another system stays as it is. */
const Node *indirect_fix_arguments(Context *context, const Node *call);
/* The constants that a call of an engine or of a table function is written with. A name stands for its string. */
Exprs indirect_arguments(Context *context, const Node *call);
/* Fails unless the arguments of the engine Merge are valid. */
void indirect_check_merge(Context *context, const Node *engine);
/* The table that a Buffer table reads and writes. */
TableName indirect_buffer_destination(Context *context, const Table *table);
void indirect_check_buffer(Context *context, const Table *table);
/* The dictionary that a table of the engine Dictionary shows. */
TableName indirect_dictionary_name(Context *context, const Table *table);

/* The table functions that read tables. */
TableRows merge_function(Context *context, Exprs arguments, const TableSource *source);
TableRows dictionary_function(Context *context, Exprs arguments, const TableSource *source);

/* Around work that may come back to where it began. Fails if that seems to have happened. End it with arena_destroy. */
Arena *indirect_descend(Context *context, const Table *table);

/* Finds table functions by name. */
#pragma once

#include "sql/engines/read.h"

/* The arguments are constants. Pass a bare identifier, such as CSV in file('a.csv', CSV), as a String of its name.
 * Fails with UNKNOWN_FUNCTION. */
TableRows open_table_function(Context *context, Str name, Exprs arguments, const TableSource *source);
bool is_table_function(Str name);
/* Those that reach another system take their call as it is written: see sql/outside/arguments.h. */
bool is_outside_function(Str name);
TableRows open_outside_function(Context *context, const Node *call, const TableSource *source);
/* The table of that name that came with the request or is the input of `stoa local`, or NULL. Ask once for each
 * reading. */
const Relation *open_external_table(Context *context, TableName name);
/* NULL past the last. */
const char *table_function_name(u32 number);

/* An input whose structure gives some of its columns a DEFAULT, as in format(CSV, 'a UInt8 DEFAULT 9', ...).
 * A MATERIALIZED column is not in the data, and * leaves it out. */
#pragma once

#include "sql/engines/read.h"

/* The columns that the data has. None for an empty structure. */
Fields structure_given_fields(Context *context, Str structure);
/* The relation comes from format_relation(), for those fields. */
TableRows read_with_defaults(Context *context, const Relation *relation, Str structure, const TableSource *source);

/* The structure of data that has some of a table's columns. `*computed` is set to the others that their DEFAULTs need,
 * which it has as MATERIALIZED. */
Str structure_of_columns(Context *context, const Table *table, Positions given, Positions *computed);

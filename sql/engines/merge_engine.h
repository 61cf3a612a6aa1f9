/* The engine Merge: the rows of all the tables whose names match a pattern. */
#pragma once

#include "sql/engines/read.h"

typedef struct {
    Str database;
    Str pattern;
    bool database_is_pattern;
    u64 own_id; /* a table to leave out */
} MergedTables;

/* `fields`, and then the hidden _table and _database. With no fields, every column that any of the tables has. */
TableRows merge_engine_rows(Context *context, MergedTables merged, Fields fields, const TableSource *source);
/* NULL if there is none. */
Field *field_named(Fields fields, Str name);

/* Finds databases and stored tables by name, with errors that suggest a near one. */
#pragma once

#include "sql/access/privileges.h"
#include "sql/engines/table.h"
#include "storage/catalog/reader.h"

/* Holds the system tables, and is not in the catalog. */
#define SYSTEM_DATABASE "system"
/* How many materialized views may feed one another in a row. */
#define DEEPEST_VIEW_CHAIN 64

typedef LIST(const Table *) Tables;

static inline bool database_is_information_schema(Str name)
{
    return str_is(name, "information_schema") || str_is(name, "INFORMATION_SCHEMA");
}

static inline bool database_is_built_in(Str name)
{
    return str_is(name, SYSTEM_DATABASE) || database_is_information_schema(name);
}

/* With the session's database in place of an empty one. Refuses the temporary tables of other sessions. */
TableName lookup_qualify(const Context *context, TableName name);
/* The same for a table that should exist: a name without a database is first tried among the temporary tables. */
TableName lookup_existing(Context *context, TableName name);
/* Where the session's temporary tables are, if it has any. */
Str lookup_temporary_database(const Context *context);
/* Whether the database holds temporary tables that are not this session's. */
bool lookup_is_foreign(const Context *context, Str database);

bool lookup_has_database(Context *context, Str database);
/* Fails with UNKNOWN_DATABASE. */
void lookup_need_database(Context *context, Str database);
/* Those that the user may see, the system's included, in order. */
CatalogNames lookup_databases(Context *context);

/* Stored or system. */
bool lookup_has_table(Context *context, TableName name);
/* Fails with UNKNOWN_DATABASE if that is what is missing, and otherwise with `code`. */
_Noreturn void lookup_fail_no_table(Context *context, TableName name, ErrorCode code);
/* Fails if there is none, or if it is a system table. */
const Table *lookup_table(Context *context, TableName name, PartsWanted parts);
/* NULL if there is none, or if it is a system table. */
const Table *lookup_optional(Context *context, TableName name, PartsWanted parts);
/* The table that holds its rows: itself, or the one that a materialized view writes TO. */
const Table *lookup_storage(Context *context, const Table *table, PartsWanted parts);
/* lookup_table(), once the user is known to hold the privilege on that name. */
const Table *lookup_for(Context *context, Privilege privilege, TableName name, PartsWanted parts);
/* lookup_storage(), where each view's definer must hold the privilege on the table that it writes TO. */
const Table *lookup_storage_for(Context *context, Privilege privilege, const Table *table, PartsWanted parts);
/* The materialized views that an insert into `source` feeds; with an empty name, all of them. */
Tables lookup_dependent_views(Context *context, TableName source);
/* NULL unless that is a plain view. */
const Table *lookup_view(Context *context, TableName name);

/* The lambda that CREATE FUNCTION gave that name, or NULL. */
const Node *lookup_function(Context *context, Arena *arena, Str name);

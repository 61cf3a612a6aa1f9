/* The names that statements create, change and remove. */
#include "sql/statements/kinds.h"

void check_database_can_change(Str database)
{
    if (database_is_built_in(database))
        fail(ACCESS_DENIED, "The database `%.*s` cannot be changed", STR_ARG(database));
}

Operation operation_on_table(Context *context, OperationKind kind, TableName table, bool optional)
{
    table = lookup_existing(context, table);
    check_database_can_change(table.database);
    if (!optional && !lookup_has_table(context, table))
        lookup_fail_no_table(context, table, UNKNOWN_TABLE);
    return (Operation){ kind, optional, .database = table.database, .name = table.name };
}

TableName statement_target(Context *context, const Statement *statement)
{
    if (!statement->temporary)
        return statement->target;
    if (statement->target.database.size)
        fail(BAD_DATABASE_FOR_TEMPORARY_TABLE, "A temporary table is in no database, so its name cannot have one");
    return (TableName){ lookup_temporary_database(context), statement->target.name };
}

void check_name(Str name)
{
    if (name.size > LONGEST_DATABASE_NAME)
        fail(ARGUMENT_OUT_OF_BOUND, "The name of a table or database may have %d bytes, and this one has %zu",
             LONGEST_DATABASE_NAME, name.size);
    if (!name.size || memchr(name.data, 0, name.size))
        fail(BAD_ARGUMENTS, "The name of a table or database cannot be empty or hold a zero byte");
}

void check_new_table_name(Context *context, TableName name)
{
    check_database_can_change(name.database);
    lookup_need_database(context, name.database);
    check_name(name.name);
}

void check_new_database_name(Str name)
{
    check_name(name);
    if (database_is_temporary(name))
        fail(BAD_ARGUMENTS, "Names of databases that start with " SESSION_DATABASE_PREFIX " are reserved");
    if (database_is_built_in(name))
        fail(DATABASE_ALREADY_EXISTS, "Database `%.*s` already exists", STR_ARG(name));
}

void check_database_can_go(Str name)
{
    check_database_can_change(name);
    if (str_is(name, DEFAULT_DATABASE))
        fail(ACCESS_DENIED, "The database `" DEFAULT_DATABASE "` cannot be dropped or renamed");
}

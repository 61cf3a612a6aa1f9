/* RENAME and EXCHANGE. All of a statement's renamings are one commit, which checks each against those before it. */
#include "sql/statements/dictionary.h"
#include "sql/statements/kinds.h"
#include "sql/statements/materialized.h"

static void add_table_renaming(Context *context, Change *change, TableName from, TableName to, bool optional)
{
    Operation operation = operation_on_table(context, CHANGE_RENAME_TABLE, from, true);
    if (database_is_temporary(operation.database))
        fail(NOT_IMPLEMENTED, "The temporary table `%.*s` cannot be renamed", STR_ARG(from.name));
    operation.optional = optional;
    operation.new_database = to.database;
    operation.new_name = to.name;
    change_add(change, operation);
}

static bool moves(const Operation *operation, TableName name)
{
    return str_equal(operation->database, name.database) &&
           (operation->kind == CHANGE_RENAME_DATABASE || str_equal(operation->name, name.name));
}

static TableName destination(const Operation *operation, TableName name)
{
    return (TableName){ operation->new_database,
                        operation->kind == CHANGE_RENAME_DATABASE ? name.name : operation->new_name };
}

/* A view follows its table, unless the statement puts another in that one's place. */
static TableName follow_renamings(const void *data, TableName name)
{
    const Change *renamings = data;
    TableName followed = name;
    bool is_replaced = false;
    FOR_EACH (operation, renamings->operations) {
        if (moves(operation, followed))
            followed = destination(operation, followed);
        is_replaced = table_names_equal(destination(operation, name), name) || (is_replaced && !moves(operation, name));
    }
    return is_replaced ? name : followed;
}

void run_rename(Context *context, const Statement *statement)
{
    Change change = commit_begin(context);
    for (u32 i = 0; i < statement->renamings.count; i++) {
        TableName from = statement->renamings.items[i].from;
        TableName to = lookup_qualify(context, statement->renamings.items[i].to);
        if (statement->object == OBJECT_DATABASE) {
            check_database_can_go(from.database);
            if (database_is_temporary(from.database))
                lookup_need_database(context, from.database);
            check_new_database_name(to.database);
            change_add(&change, (Operation){ CHANGE_RENAME_DATABASE, statement->if_exists, .database = from.database,
                                             .new_database = to.database });
        } else {
            check_new_table_name(context, to);
            add_table_renaming(context, &change, from, to, statement->if_exists);
        }
    }
    Change renamings = change;
    change.operations.capacity = 0;
    FOR_EACH (operation, renamings.operations) {
        TableName name = { operation->database, operation->name };
        if (!table_names_equal(follow_renamings(&renamings, name), name))
            refuse_if_needed(context, name, NULL, NULL);
    }
    views_follow_names(context, &change, follow_renamings, &renamings);
    commit_change(context, &change);
}

void run_exchange(Context *context, const Statement *statement)
{
    Change change = commit_begin(context);
    for (u32 i = 0; i < statement->renamings.count; i++) {
        TableName first = lookup_qualify(context, statement->renamings.items[i].from);
        TableName second = lookup_qualify(context, statement->renamings.items[i].to);
        /* No table has an empty name, so that one is free. */
        TableName aside = { first.database, STR("") };
        add_table_renaming(context, &change, first, aside, false);
        if (!table_names_equal(first, second))
            add_table_renaming(context, &change, second, first, false);
        add_table_renaming(context, &change, aside, second, false);
    }
    commit_change(context, &change);
}

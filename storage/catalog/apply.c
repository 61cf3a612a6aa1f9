/* The operations on names and definitions, and the table that finds every operation's code. */
#include "storage/catalog/applier.h"
#include "storage/encoding/checksum.h"

/* Binds the columns `definition` and `checksum`. */
#define AS_DEFINITION(text) AS_TEXT(text), AS_NUMBER(checksum_of(text))

static u64 find_database(Store *store, Str name)
{
    return store_run(store, "SELECT id FROM databases WHERE name = ?", BOUND(AS_TEXT(name)));
}

/* Returns 0 only if it is optional. */
static u64 need_database(Store *store, Str name, bool optional)
{
    u64 database = find_database(store, name);
    if (!database && !optional)
        fail(UNKNOWN_DATABASE, "Database `%.*s` does not exist", STR_ARG(name));
    return database;
}

static bool database_name_is_free(Store *store, Str name, bool optional)
{
    bool taken = find_database(store, name);
    if (taken && !optional)
        fail(DATABASE_ALREADY_EXISTS, "Database `%.*s` already exists", STR_ARG(name));
    return !taken;
}

static u64 find_table(Store *store, u64 database, Str name)
{
    return store_run(store, "SELECT id FROM tables WHERE database = ? AND name = ?",
                     BOUND(AS_NUMBER(database), AS_TEXT(name)));
}

/* Returns 0 only if the operation is optional. */
static u64 need_table(Store *store, const Operation *operation)
{
    u64 table = find_table(store, need_database(store, operation->database, operation->optional), operation->name);
    if (!table && !operation->optional)
        fail(UNKNOWN_TABLE, "Table `%.*s`.`%.*s` does not exist", STR_ARG(operation->database),
             STR_ARG(operation->name));
    return table;
}

static _Noreturn void fail_table_exists(Str database, Str name)
{
    fail(TABLE_ALREADY_EXISTS, "Table `%.*s`.`%.*s` already exists", STR_ARG(database), STR_ARG(name));
}

static void create_database(Applier *applier, const Operation *operation)
{
    if (database_name_is_free(applier->store, operation->database, operation->optional))
        store_run(applier->store, "INSERT INTO databases (name, comment) VALUES (?, ?)",
                  BOUND(AS_TEXT(operation->database), AS_TEXT(operation->definition)));
}

/* For when a table starts or stops drawing from its source. */
static void touch_source(Store *store, u64 table)
{
    store_run(store,
              "UPDATE tables SET links_version = links_version + 1 WHERE (database, name) ="
              " (SELECT d.id, t.source_name FROM tables t JOIN databases d ON d.name = t.source_database"
              " WHERE t.id = ?)",
              BOUND(AS_NUMBER(table)));
}

static void delete_table(Applier *applier, u64 table)
{
    Store *store = applier->store;
    if (!table)
        return;
    const Bound *id = BOUND(AS_NUMBER(table));
    for (u64 shelf; (shelf = store_run(store, "SELECT id FROM tables WHERE owner = ? LIMIT 1", id));)
        delete_table(applier, shelf);
    touch_source(store, table);
    empty_table(applier, table);
    remove_holds(applier, table);
    store_run(store, "DELETE FROM mutations WHERE table_id = ?", id);
    store_run(store, "DELETE FROM refreshes WHERE table_id = ?", id);
    store_run(store, "DELETE FROM bookmarks WHERE table_id = ?", id);
    store_run(store, "DELETE FROM tables WHERE id = ?", id);
}

static void drop_database(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    const Bound *database = BOUND(AS_NUMBER(need_database(store, operation->database, operation->optional)));
    for (u64 table; (table = store_run(store, "SELECT id FROM tables WHERE database = ? LIMIT 1", database));)
        delete_table(applier, table);
    store_run(store, "DELETE FROM databases WHERE id = ?", database);
}

static void rename_database(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    u64 database = need_database(store, operation->database, operation->optional);
    if (!database || !database_name_is_free(store, operation->new_database, false))
        return;
    store_run(store, "UPDATE databases SET name = ? WHERE id = ?",
              BOUND(AS_TEXT(operation->new_database), AS_NUMBER(database)));
    store_run(store,
              "UPDATE tables SET generation = generation + 1, links_version = links_version + 1 WHERE database = ?",
              BOUND(AS_NUMBER(database)));
}

static void create_table(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    u64 database = need_database(store, operation->database, false);
    applier->new_table = 0;
    if (find_table(store, database, operation->name)) {
        if (operation->optional)
            return;
        fail_table_exists(operation->database, operation->name);
    }
    store_run(store,
              "INSERT INTO tables (database, name, transient, source_database, source_name, definition, checksum)"
              " VALUES (?, ?, ?, ?, ?, ?, ?)",
              BOUND(AS_NUMBER(database), AS_TEXT(operation->name), AS_NUMBER(operation->transient),
                    AS_TEXT(operation->source.database), AS_TEXT(operation->source.name),
                    AS_DEFINITION(operation->definition)));
    applier->new_table = store_inserted_id(store);
    touch_source(store, applier->new_table);
}

static void alter_table(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    u64 table = existing_table(applier, operation);
    touch_source(store, table);
    store_run(store,
              "UPDATE tables SET definition = ?, checksum = ?, source_database = ?, source_name = ?,"
              " schema_version = schema_version + 1, generation = generation + 1 WHERE id = ?",
              BOUND(AS_DEFINITION(operation->definition), AS_TEXT(operation->source.database),
                    AS_TEXT(operation->source.name), AS_NUMBER(table)));
    touch_source(store, table);
}

static void create_shelf(Applier *applier, const Operation *operation)
{
    store_run(applier->store,
              "INSERT INTO tables (owner, transient, definition, checksum)"
              " SELECT id, transient, ?, ? FROM tables WHERE id = ?",
              BOUND(AS_DEFINITION(operation->definition), AS_NUMBER(existing_table(applier, operation))));
    applier->new_table = store_inserted_id(applier->store);
}

static void drop_table(Applier *applier, const Operation *operation)
{
    delete_table(applier, need_table(applier->store, operation));
}

static void rename_table(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    u64 table = need_table(store, operation);
    if (!table)
        return;
    if (store_run(store, "SELECT attachment FROM tables WHERE id = ?", BOUND(AS_NUMBER(table))))
        fail(UNKNOWN_TABLE, "Table `%.*s` is detached, and cannot be renamed", STR_ARG(operation->name));
    u64 database = need_database(store, operation->new_database, false);
    if (find_table(store, database, operation->new_name))
        fail_table_exists(operation->new_database, operation->new_name);
    store_run(store,
              "UPDATE tables SET database = ?, name = ?, generation = generation + 1,"
              " links_version = links_version + 1 WHERE id = ?",
              BOUND(AS_NUMBER(database), AS_TEXT(operation->new_name), AS_NUMBER(table)));
}

static void truncate_table(Applier *applier, const Operation *operation)
{
    u64 table = need_table(applier->store, operation);
    need_own_table(applier, table);
    empty_table(applier, table);
}

static void attach_table(Applier *applier, const Operation *operation)
{
    u64 table = need_table(applier->store, operation);
    store_run(applier->store, "UPDATE tables SET attachment = ?, generation = generation + 1 WHERE id = ?",
              BOUND(AS_NUMBER(operation->number), AS_NUMBER(table)));
    /* Detaching empties a transient table. */
    store_run(applier->store,
              "UPDATE refreshes SET due = min(due, 1), success_time = 0, stamp = 0"
              " WHERE table_id = ?1 AND success_time AND (SELECT transient FROM tables WHERE id = ?1)",
              BOUND(AS_NUMBER(table)));
    touch_source(applier->store, table);
}

static void switch_work(Applier *applier, const Operation *operation)
{
    bool every_table = operation->name.size == 0;
    u64 table = every_table ? 0 : need_table(applier->store, operation);
    u64 stopped = operation->kind == CHANGE_STOP_WORK ? operation->number : 0;
    store_run(applier->store,
              "UPDATE tables SET stopped = stopped & ~? | ?, generation = generation + 1 WHERE ? OR id = ?",
              BOUND(AS_NUMBER(operation->number), AS_NUMBER(stopped), AS_NUMBER(every_table), AS_NUMBER(table)));
}

static void create_function(Applier *applier, const Operation *operation)
{
    store_run(applier->store, "INSERT OR IGNORE INTO functions VALUES (?, ?)",
              BOUND(AS_TEXT(operation->name), AS_TEXT(operation->definition)));
    if (!store_changed_rows(applier->store) && !operation->optional)
        fail(FUNCTION_ALREADY_EXISTS, "Function `%.*s` already exists", STR_ARG(operation->name));
}

static void drop_function(Applier *applier, const Operation *operation)
{
    store_run(applier->store, "DELETE FROM functions WHERE name = ?", BOUND(AS_TEXT(operation->name)));
    if (!store_changed_rows(applier->store) && !operation->optional)
        fail(UNKNOWN_FUNCTION, "Function `%.*s` does not exist", STR_ARG(operation->name));
}

static void replace_collection(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    if (store_run(store, "DELETE FROM collections WHERE name = ? RETURNING checksum",
                  BOUND(AS_TEXT(operation->name))) != operation->number)
        fail(CHANGE_CONFLICT, "Another statement changed the named collection at the same time");
    if (operation->definition.size)
        store_run(store, "INSERT INTO collections VALUES (?, ?, ?)",
                  BOUND(AS_TEXT(operation->name), AS_NUMBER(checksum_of(operation->definition)),
                        AS_BYTES(operation->definition)));
}

static void replace_access(Applier *applier, const Operation *operation)
{
    store_run(applier->store, "UPDATE access SET definition = ?, checksum = ?, version = version + 1 WHERE version = ?",
              BOUND(AS_BYTES(operation->definition), AS_NUMBER(checksum_of(operation->definition)),
                    AS_NUMBER(operation->number)));
    if (!store_changed_rows(applier->store))
        fail(CHANGE_CONFLICT, "Another statement changed users or grants at the same time");
    applier->commit->changes_access = true;
}

static void move_bookmark(Applier *applier, const Operation *operation)
{
    u64 table = existing_or_new_table(applier, operation);
    if (!table)
        return;
    if (store_run(applier->store, "SELECT version FROM bookmarks WHERE table_id = ?", BOUND(AS_NUMBER(table))) !=
        operation->number)
        fail(CHANGE_CONFLICT, "Those messages have been stored already");
    store_run(applier->store, "INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)",
              BOUND(AS_NUMBER(table), AS_NUMBER(operation->number + 1), AS_NUMBER(checksum_of(operation->definition)),
                    AS_BYTES(operation->definition)));
}

static void erase(Applier *applier, const Operation *operation)
{
    applier->commit->erases = true;
}

static OperationApplier *const appliers[OPERATION_KINDS] = {
    [CHANGE_CREATE_DATABASE] = create_database,
    [CHANGE_DROP_DATABASE] = drop_database,
    [CHANGE_RENAME_DATABASE] = rename_database,
    [CHANGE_CREATE_FUNCTION] = create_function,
    [CHANGE_DROP_FUNCTION] = drop_function,
    [CHANGE_REPLACE_ACCESS] = replace_access,
    [CHANGE_REPLACE_COLLECTION] = replace_collection,
    [CHANGE_CREATE_TABLE] = create_table,
    [CHANGE_DROP_TABLE] = drop_table,
    [CHANGE_RENAME_TABLE] = rename_table,
    [CHANGE_TRUNCATE_TABLE] = truncate_table,
    [CHANGE_ATTACH_TABLE] = attach_table,
    [CHANGE_STOP_WORK] = switch_work,
    [CHANGE_START_WORK] = switch_work,
    [CHANGE_EXPECT_SCHEMA] = apply_expectation,
    [CHANGE_EXPECT_LINKS] = apply_expectation,
    [CHANGE_EXPECT_LAST_BLOCK] = apply_expectation,
    [CHANGE_EXPECT_NO_MUTATION] = apply_expectation,
    [CHANGE_ALTER_TABLE] = alter_table,
    [CHANGE_CREATE_SHELF] = create_shelf,
    [CHANGE_ADD_PART] = apply_add_part,
    [CHANGE_REMOVE_PART] = apply_remove_part,
    [CHANGE_ADD_TOKEN] = apply_add_token,
    [CHANGE_FORGET_TOKENS] = apply_forget_tokens,
    [CHANGE_ADD_MUTATION] = apply_add_mutation,
    [CHANGE_END_MUTATION] = apply_end_mutation,
    [CHANGE_PLAN_REFRESH] = apply_plan_refresh,
    [CHANGE_END_REFRESH] = apply_end_refresh,
    [CHANGE_MOVE_BOOKMARK] = move_bookmark,
    [CHANGE_PUT_REPLICA] = apply_put_replica,
    [CHANGE_FORGET_REPLICA] = apply_forget_replica,
    [CHANGE_AS_REPLICATOR] = apply_as_replicator,
    [CHANGE_SET_SCHEMA_VERSION] = apply_set_counter,
    [CHANGE_SET_LAST_BLOCK] = apply_set_counter,
    [CHANGE_ADD_HOLD] = apply_add_hold,
    [CHANGE_REMOVE_HOLD] = apply_remove_hold,
    [CHANGE_ROLL_BACK] = apply_roll_back,
    [CHANGE_DISCARD_FILES] = apply_discard_files,
    [CHANGE_ERASE] = erase,
};

void apply_change(Commit *commit, const Change *change)
{
    Applier applier = { commit, commit->store, change->transaction };
    FOR_EACH (operation, change->operations) {
        if (operation_changes_contents(operation))
            need_own_table(&applier, operation->table);
        appliers[operation->kind](&applier, operation);
        commit->changes_tables |= operation->kind <= CHANGE_ATTACH_TABLE || operation->kind == CHANGE_ALTER_TABLE;
    }
}

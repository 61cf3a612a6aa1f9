#include "storage/catalog/store.h"

#include <errno.h>

#include "runtime/base/log.h"
#include "runtime/base/pulse.h"
#include "storage/catalog/folder.h"
#include "storage/catalog/vfs.h"

/* Readers wait only while a dead writer's log is being recovered. */
#define BUSY_TIMEOUT_MS 10000
/* No commit is made while the writer waits for readers to leave the log. */
#define READERS_TIMEOUT_MS 200

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} Compiled;

struct Store {
    Arena *arena;
    sqlite3 *database;
    LIST(Compiled) compiled;
};

static _Noreturn void fail_in(sqlite3 *database)
{
    int code = sqlite3_extended_errcode(database);
    const char *message = sqlite3_errmsg(database);
    int cause = (code & 0xff) == SQLITE_IOERR || (code & 0xff) == SQLITE_CANTOPEN ? sqlite3_system_errno(database) : 0;
    switch (cause == ENOSPC || cause == EDQUOT ? SQLITE_FULL : code & 0xff) {
    case SQLITE_FULL:
        fail(NOT_ENOUGH_SPACE, "The catalog's disk is full");
    case SQLITE_NOMEM:
        fail(MEMORY_LIMIT_EXCEEDED, "The catalog ran out of memory");
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        fail(CORRUPTED_DATA, "The catalog %s is damaged: %s", sqlite3_db_filename(database, "main"), message);
    default:
        fail(UNKNOWN_EXCEPTION, "Cannot use the catalog: %s (SQLite code %d)", message, code);
    }
}

static void check(Store *store, int result)
{
    if (result != SQLITE_OK)
        fail_in(store->database);
}

static void close_store(void *resource)
{
    Store *store = resource;
    FOR_EACH (compiled, store->compiled)
        sqlite3_finalize(compiled->statement);
    sqlite3_close(store->database);
}

typedef struct {
    Store *store;
    const char *data_folder;
    const char *settings;
    bool writes;
} Opening;

static void connect_store(void *context)
{
    const Opening *opening = context;
    Store *store = opening->store;
    const char *path = folder_catalog_path(store->arena, opening->data_folder);
    arena_defer(store->arena, close_store, store);
    if (sqlite3_open_v2(path, &store->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, catalog_vfs()))
        fail(CANNOT_OPEN_FILE, "Cannot open the catalog %s: %s", path, sqlite3_errmsg(store->database));
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
    check(store, sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !opening->writes, NULL));
    store_run_script(store, opening->settings);
}

/* One that fails leaves nothing open, since its process will try again. */
static Store *open_store(Arena *parent, const char *data_folder, const char *settings, bool writes)
{
    Arena *arena = arena_child(parent);
    Opening opening = { ARENA_NEW(arena, Store, .arena = arena), data_folder, settings, writes };
    Error error;
    if (guard(connect_store, &opening, &error))
        return opening.store;
    arena_destroy(arena);
    fail_with(&error);
}

Store *store_open_to_read(Arena *arena, const char *data_folder)
{
    return open_store(arena, data_folder, "PRAGMA query_only = ON; PRAGMA cache_size = -512", false);
}

/* The log stays near a megabyte. It keeps that size, because overwriting syncs faster than appending. */
#define WRITER_SETTINGS                                                                                 \
    "PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 200; PRAGMA journal_size_limit = 1048576;" \
    "PRAGMA secure_delete = ON;"

Store *store_open_to_write(Arena *arena, const char *data_folder, Durability durability)
{
    if (durability == CATALOG_SCRATCH)
        return open_store(arena, data_folder, WRITER_SETTINGS "PRAGMA synchronous = OFF", true);
    folder_rewrite_log(arena, data_folder);
    return open_store(arena, data_folder, WRITER_SETTINGS "PRAGMA synchronous = FULL", true);
}

void store_empty_log(Store *store)
{
    sqlite3_busy_timeout(store->database, READERS_TIMEOUT_MS);
    if (sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) != SQLITE_OK)
        log_error("deleted rows stay in the catalog's log until it is overwritten: %s",
                  sqlite3_errmsg(store->database));
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
}

void store_run_script(Store *store, const char *sql)
{
    check(store, sqlite3_exec(store->database, sql, NULL, NULL, NULL));
}

void store_checkpoint(Store *store)
{
    sqlite3_wal_checkpoint(store->database, NULL);
}

void store_zero_freed_pages(Store *store, bool zeroes)
{
    sqlite3_exec(store->database, zeroes ? "PRAGMA secure_delete = ON" : "PRAGMA secure_delete = FAST", NULL, NULL,
                 NULL);
}

static sqlite3_stmt *compile(Store *store, const char *sql)
{
    FOR_EACH (compiled, store->compiled)
        if (compiled->sql == sql)
            return compiled->statement;
    LIST_ADD(store->arena, &store->compiled, (Compiled){ 0 });
    Compiled *added = &store->compiled.items[store->compiled.count - 1];
    check(store, sqlite3_prepare_v3(store->database, sql, -1, SQLITE_PREPARE_PERSISTENT, &added->statement, NULL));
    added->sql = sql;
    return added->statement;
}

static int bind_one(sqlite3_stmt *statement, int position, const Bound *value)
{
    /* SQLite takes a null pointer for NULL. */
    const char *data = value->str.size ? value->str.data : "";
    if (value->kind == BOUND_NUMBER)
        return sqlite3_bind_int64(statement, position, (i64)value->number);
    if (value->kind == BOUND_TEXT)
        return sqlite3_bind_text64(statement, position, data, value->str.size, SQLITE_STATIC, SQLITE_UTF8);
    return sqlite3_bind_blob64(statement, position, data, value->str.size, SQLITE_STATIC);
}

Rows *store_select(Store *store, const char *sql, const Bound *parameters)
{
    sqlite3_stmt *statement = compile(store, sql);
    sqlite3_reset(statement);
    for (int i = 0; parameters && parameters[i].kind != BOUND_END; i++)
        check(store, bind_one(statement, i + 1, &parameters[i]));
    return statement;
}

bool rows_next(Rows *rows)
{
    pulse_beat();
    int result = sqlite3_step(rows);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        fail_in(sqlite3_db_handle(rows));
    return result == SQLITE_ROW;
}

u64 rows_number(Rows *rows, int column)
{
    return sqlite3_column_int64(rows, column);
}

Str rows_str(Arena *arena, Rows *rows, int column)
{
    const char *data = sqlite3_column_blob(rows, column);
    return data ? str_copy(arena, (Str){ data, sqlite3_column_bytes(rows, column) }) : STR("");
}

u64 store_run(Store *store, const char *sql, const Bound *parameters)
{
    u64 value = 0;
    for (Rows *rows = store_select(store, sql, parameters); rows_next(rows);)
        value = rows_number(rows, 0);
    return value;
}

u64 store_inserted_id(Store *store)
{
    return sqlite3_last_insert_rowid(store->database);
}

u64 store_changed_rows(Store *store)
{
    return sqlite3_changes64(store->database);
}

/* Rows that were left half read would hold their snapshot past the transaction. */
static void finish_statements(Store *store)
{
    FOR_EACH (compiled, store->compiled)
        if (sqlite3_stmt_busy(compiled->statement))
            sqlite3_reset(compiled->statement);
}

static bool in_transaction(Store *store)
{
    return !sqlite3_get_autocommit(store->database);
}

static void commit(void *context)
{
    store_run(context, "COMMIT", NULL);
}

static void transact(Store *store, const char *begin, void body(void *), void *context)
{
    store_run(store, begin, NULL);
    Error error;
    bool done = guard(body, context, &error);
    finish_statements(store);
    if (done && guard(commit, store, &error))
        return;
    if (in_transaction(store) && sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK)
        panic("Cannot undo a change to the catalog: %s", sqlite3_errmsg(store->database));
    fail_with(&error);
}

void store_read(Store *store, void body(void *), void *context)
{
    if (in_transaction(store))
        body(context);
    else
        transact(store, "BEGIN", body, context);
}

void store_write(Store *store, void body(void *), void *context)
{
    transact(store, "BEGIN IMMEDIATE", body, context);
}

bool store_attempt(Store *store, void body(void *), void *context, Error *error)
{
    store_run(store, "SAVEPOINT attempt", NULL);
    bool done = guard(body, context, error);
    bool is_full = sqlite3_errcode(store->database) == SQLITE_FULL;
    finish_statements(store);
    /* After some errors SQLite has undone the whole transaction. */
    if (!done && (is_full || !in_transaction(store)))
        fail_with(error);
    if (!done)
        store_run(store, "ROLLBACK TO attempt", NULL);
    store_run(store, "RELEASE attempt", NULL);
    return done;
}

/* The cold start, and the catalog's schema. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/log.h"
#include "runtime/io/hook.h"
#include "runtime/io/io.h"
#include "storage/catalog/reserve.h"
#include "storage/catalog/sweep.h"

#define FORMAT_VERSION 1
/* A transaction's id is the number of the server's start, and then this many bits that count within it. */
#define TRANSACTION_BITS 40

/* Large values come last, so that reading or scanning the others does not follow their overflow pages. */
static const char schema[] =
    "CREATE TABLE counters (starts INTEGER NOT NULL, writers INTEGER NOT NULL);"
    "INSERT INTO counters VALUES (0, 0);"

    "CREATE TABLE databases (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, comment TEXT);"
    "INSERT INTO databases (name) VALUES ('" DEFAULT_DATABASE "');"

    /* A shelf has an owner, and no database or name. */
    "CREATE TABLE tables (id INTEGER PRIMARY KEY AUTOINCREMENT, database INTEGER, name TEXT, owner INTEGER,"
    " schema_version INTEGER DEFAULT 1, links_version INTEGER DEFAULT 1, generation INTEGER DEFAULT 1,"
    " create_time INTEGER DEFAULT (unixepoch()), transient INTEGER NOT NULL, stopped INTEGER DEFAULT 0,"
    " attachment INTEGER DEFAULT 0, last_block INTEGER DEFAULT 0, last_mutation INTEGER DEFAULT 0,"
    " part_count INTEGER DEFAULT 0, removed_parts INTEGER DEFAULT 0, source_database TEXT, source_name TEXT,"
    " replicated INTEGER DEFAULT 0, checksum INTEGER, definition TEXT NOT NULL, UNIQUE (database, name));"
    "CREATE INDEX tables_by_owner ON tables (owner);"
    "CREATE INDEX tables_by_source ON tables (source_name);"

    "CREATE TABLE parts (id INTEGER PRIMARY KEY AUTOINCREMENT, table_id INTEGER NOT NULL, first_block INTEGER,"
    " last_block INTEGER, level INTEGER, mutation INTEGER, commit_time INTEGER DEFAULT (unixepoch()),"
    " row_count INTEGER, checksum INTEGER, partition_id TEXT, summary BLOB, pieces BLOB);"
    "CREATE INDEX parts_by_table ON parts (table_id);"
    "CREATE TABLE part_files (file_transaction INTEGER, file_number INTEGER, part_id INTEGER,"
    " PRIMARY KEY (file_transaction, file_number, part_id)) WITHOUT ROWID;"
    "CREATE INDEX part_files_by_part ON part_files (part_id);"

    "CREATE TABLE mutations (table_id INTEGER, number INTEGER, asked_by INTEGER UNIQUE, state INTEGER DEFAULT 0,"
    " create_time INTEGER DEFAULT (unixepoch()), end_time INTEGER, changed_rows INTEGER, error_code INTEGER,"
    " error TEXT, command TEXT, request BLOB, UNIQUE (table_id, number));"
    "CREATE INDEX pending_mutations ON mutations (table_id, number) WHERE state = 0;"

    "CREATE TABLE tokens (table_id INTEGER, token BLOB, partition_id TEXT, place INTEGER,"
    " PRIMARY KEY (table_id, token, partition_id)) WITHOUT ROWID;"
    "CREATE INDEX tokens_by_place ON tokens (table_id, place);"

    "CREATE TABLE refreshes (table_id INTEGER PRIMARY KEY, due INTEGER, requests INTEGER, started_ns INTEGER DEFAULT 0,"
    " duration_ms INTEGER, stamp INTEGER, success_time INTEGER, end_time INTEGER, failures INTEGER DEFAULT 0,"
    " error TEXT);"

    "CREATE TABLE bookmarks (table_id INTEGER PRIMARY KEY, version INTEGER, checksum INTEGER, place BLOB);"

    "CREATE TABLE replicas (table_id INTEGER PRIMARY KEY, path TEXT, name TEXT, id INTEGER, epoch INTEGER,"
    " leads INTEGER, runnable INTEGER);"
    "CREATE TABLE holds (id INTEGER PRIMARY KEY, table_id INTEGER, note BLOB, pieces BLOB);"

    "CREATE TABLE functions (name TEXT PRIMARY KEY, definition TEXT NOT NULL);"
    "CREATE TABLE collections (name TEXT PRIMARY KEY, checksum INTEGER, definition BLOB);"
    "CREATE TABLE access (version INTEGER, checksum INTEGER, definition BLOB);"
    "INSERT INTO access VALUES (0, 0, '');"

    /* Files that only running queries can still see. */
    "CREATE TABLE garbage (file_transaction INTEGER, file_number INTEGER, sequence INTEGER,"
    " PRIMARY KEY (file_transaction, file_number)) WITHOUT ROWID;"
    /* Outcomes that someone may still ask for. `digest` is of the change that committed, or 0 after an abort. */
    "CREATE TABLE transactions (id INTEGER PRIMARY KEY, digest INTEGER NOT NULL, sequence INTEGER);";

typedef struct {
    Arena *arena;
    const char *data_folder;
    Durability durability;
    Store *store;
    PartFileIds files;
    u64 start;
} Recovery;

static void need_no_part_files(const Recovery *recovery)
{
    if (recovery->files.count)
        fail(CORRUPTED_DATA, "%s holds %u part files, but its catalog is missing or empty. Restore catalog.sqlite",
             recovery->data_folder, recovery->files.count);
}

static void create_schema(void *context)
{
    Recovery *recovery = context;
    store_run_script(recovery->store, schema);
    store_run_script(recovery->store, str_format(recovery->arena, "PRAGMA user_version = %d", FORMAT_VERSION).data);
}

static void create_catalog(Recovery *recovery)
{
    need_no_part_files(recovery);
    store_run_script(recovery->store, "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
    store_write(recovery->store, create_schema, recovery);
    if (recovery->durability == CATALOG_DURABLE) {
        io_sync_folder(recovery->data_folder);
        const char *parent = str_format(recovery->arena, "%s/..", recovery->data_folder).data;
        if (access(parent, R_OK) == 0)
            io_sync_folder(parent);
    }
}

static void check_catalog(Recovery *recovery, u64 version)
{
    if (version != FORMAT_VERSION)
        fail(NOT_IMPLEMENTED, "The catalog in %s has format %lu, and this Stoa reads format %d", recovery->data_folder,
             version, FORMAT_VERSION);
    if (!store_run(recovery->store, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)", NULL))
        fail(CORRUPTED_DATA, "The catalog in %s is damaged. Restore catalog.sqlite", recovery->data_folder);
}

static void open_catalog(Recovery *recovery)
{
    const char *path = folder_catalog_path(recovery->arena, recovery->data_folder);
    if (access(path, F_OK) != 0) {
        need_no_part_files(recovery);
        /* SQLite would let everyone read it. Its log takes the same mode. */
        int file = io_hook_allows(IO_CREATE, path) ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
        if (file < 0)
            fail_errno(CANNOT_OPEN_FILE, "Cannot create %s", path);
        close(file);
    }
    recovery->store = store_open_to_write(recovery->arena, recovery->data_folder, recovery->durability);
    u64 version = store_run(recovery->store, "PRAGMA user_version", NULL);
    if (version)
        check_catalog(recovery, version);
    else
        create_catalog(recovery);
}

static void forget_last_run(void *context)
{
    Recovery *recovery = context;
    store_run_script(recovery->store,
                     "DELETE FROM part_files WHERE part_id IN"
                     " (SELECT id FROM parts WHERE table_id IN (SELECT id FROM tables WHERE transient));"
                     "DELETE FROM tokens WHERE table_id IN (SELECT id FROM tables WHERE transient);"
                     "DELETE FROM mutations WHERE table_id IN (SELECT id FROM tables WHERE transient);"
                     "UPDATE refreshes SET started_ns = 0 WHERE started_ns;"
                     "UPDATE refreshes SET due = min(due, 1), success_time = 0, stamp = 0"
                     " WHERE success_time AND table_id IN (SELECT id FROM tables WHERE transient);"
                     "UPDATE tables SET last_mutation = 0 WHERE transient AND last_mutation;"
                     "UPDATE tables SET attachment = 0 WHERE attachment = 1;"
                     "DELETE FROM parts WHERE table_id IN (SELECT id FROM tables WHERE transient);"
                     "DELETE FROM tables WHERE transient AND owner;"
                     "DELETE FROM tables WHERE transient AND database IN"
                     " (SELECT id FROM databases WHERE name GLOB '" SESSION_DATABASE_PREFIX "*');"
                     "DELETE FROM databases WHERE name GLOB '" SESSION_DATABASE_PREFIX "*';"
                     "UPDATE tables SET part_count = 0, removed_parts = removed_parts + part_count,"
                     " generation = generation + 1 WHERE transient AND part_count > 0;"
                     "UPDATE tables SET stopped = 0, generation = generation + 1 WHERE stopped;"
                     "DELETE FROM garbage; DELETE FROM transactions");
    u64 latest = 0;
    FOR_EACH (file, recovery->files)
        latest = MAX(latest, file->transaction >> TRANSACTION_BITS);
    recovery->start = store_run(recovery->store, "UPDATE counters SET starts = max(starts, ?) + 1 RETURNING starts",
                                BOUND(AS_NUMBER(latest)));
}

static void delete_orphans(Recovery *recovery)
{
    PartFileIds orphans = sweep_find_orphans(recovery->arena, recovery->store, recovery->files);
    u64 expected = store_run(
        recovery->store, "SELECT count(*) FROM (SELECT DISTINCT file_transaction, file_number FROM part_files)", NULL);
    u64 found = recovery->files.count - orphans.count;
    /* A catalog that is older than its folder looks like this, and then the orphans hold the only copy of rows. */
    if (found < expected) {
        log_error("%lu part files are missing from %s, so the %u files that no table names are kept", expected - found,
                  recovery->data_folder, orphans.count);
        return;
    }
    FOR_EACH (file, orphans)
        folder_delete_part(recovery->arena, recovery->data_folder, *file);
}

static void recover(void *context)
{
    Recovery *recovery = context;
    arena_reset(recovery->arena);
    folder_create(recovery->arena, recovery->data_folder);
    recovery->files = folder_list_parts(recovery->arena, recovery->data_folder);
    open_catalog(recovery);
    store_write(recovery->store, forget_last_run, recovery);
    delete_orphans(recovery);
}

static void recover_with_reserve(void *context)
{
    Recovery *recovery = context;
    Reserve reserve = reserve_of(recovery->arena, recovery->data_folder);
    recovery->arena = arena_child(recovery->arena);
    reserve_spend_on(&reserve, recover, recovery);
}

u64 catalog_recover(const char *data_folder, Durability durability)
{
    Arena *arena = arena_create();
    Recovery recovery = { arena, data_folder, durability };
    Error error;
    bool recovered = guard(recover_with_reserve, &recovery, &error);
    arena_destroy(arena);
    if (!recovered)
        fail_with(&error);
    return recovery.start << TRANSACTION_BITS;
}

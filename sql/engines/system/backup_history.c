#include "sql/engines/system/backup_history.h"

#include <stdio.h>
#include <sys/mman.h>

#include "runtime/base/clock.h"
#include "sql/engines/system/system.h"

#define KEPT_RECORDS 256

struct BackupHistory {
    _Atomic u64 last_serial;
    BackupRecord records[KEPT_RECORDS];
};

BackupHistory *backup_history_create(void)
{
    void *history = mmap(NULL, sizeof(BackupHistory), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (history == MAP_FAILED)
        fail_errno(MEMORY_LIMIT_EXCEEDED, "Cannot map shared memory");
    return history;
}

static bool is_unfinished(BackupStatus status)
{
    return status == CREATING_BACKUP || status == RESTORING;
}

/* A record whose process died stays unfinished. */
static bool is_running(Context *context, const BackupRecord *record)
{
    QueryInfos queries = is_unfinished(record->status) ? context->host->list_queries(context) : (QueryInfos){ 0 };
    FOR_EACH (query, queries)
        if (str_is(query->id, record->query_id))
            return true;
    return false;
}

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%.*s", STR_ARG(text))

BackupRecord *backup_history_begin(Context *context, bool restores, Str id, Str name, Str base_name)
{
    BackupHistory *history = context->host->backups;
    BackupRecord *record = ARENA_ZEROED(context->arena, BackupRecord, 1);
    u64 serial = 0;
    for (u32 tries = 0; history && tries < KEPT_RECORDS; tries++) {
        serial = ++history->last_serial;
        if (!is_running(context, &history->records[serial % KEPT_RECORDS])) {
            record = &history->records[serial % KEPT_RECORDS];
            break;
        }
    }
    *record = (BackupRecord){ .status = restores ? RESTORING : CREATING_BACKUP, .start_ns = wall_clock_ns() };
    SET_TEXT(record->id, id);
    SET_TEXT(record->query_id, context->query->id);
    SET_TEXT(record->name, name);
    SET_TEXT(record->base_name, base_name);
    record->serial = serial;
    return record;
}

BackupStatus backup_history_end(BackupRecord *record, const Error *error)
{
    bool restores = record->status == RESTORING;
    record->end_ns = wall_clock_ns();
    record->error = error ? *error : (Error){ 0 };
    if (!error)
        record->status = restores ? RESTORED : BACKUP_CREATED;
    else if (error->code == QUERY_WAS_CANCELLED)
        record->status = restores ? RESTORE_CANCELLED : BACKUP_CANCELLED;
    else
        record->status = restores ? RESTORE_FAILED : BACKUP_FAILED;
    return record->status;
}

static void add_record(Listing *rows, const BackupRecord *record)
{
    bool restores =
        record->status == RESTORE_CANCELLED || (record->status >= RESTORING && record->status <= RESTORE_FAILED);
    listing_add_text(rows, record->id);
    listing_add_text(rows, record->name);
    listing_add_text(rows, record->base_name);
    listing_add_text(rows, record->query_id);
    listing_add_integer(rows, record->status);
    listing_add_text(rows, record->error.message);
    listing_add_integer(rows, record->start_ns / 1000);
    listing_add_integer(rows, record->end_ns / 1000);
    listing_add_integer(rows, record->pieces);
    listing_add_integer(rows, record->bytes);
    listing_add_integer(rows, restores ? record->pieces : record->copied_pieces);
    listing_add_integer(rows, restores ? record->bytes : record->copied_bytes);
    listing_add_integer(rows, restores ? record->bytes : record->copied_bytes);
    listing_add_integer(rows, restores ? record->copied_pieces : 0);
    listing_add_integer(rows, restores ? record->copied_bytes : 0);
}

static void fill_backups(Context *context, Listing *rows)
{
    static const Error death = { ABORTED, "Its process died before it could say how the statement ended" };
    BackupHistory *history = context->host->backups;
    u64 last = history ? history->last_serial : 0;
    for (u32 i = 1; last && i <= KEPT_RECORDS; i++) {
        const BackupRecord *shared = &history->records[(last + i) % KEPT_RECORDS];
        u64 serial = shared->serial;
        bool is_alive = serial && is_running(context, shared);
        BackupRecord record = *shared;
        if (!serial || shared->serial != serial)
            continue;
        if (!is_alive && is_unfinished(record.status)) {
            backup_history_end(&record, &death);
            record.end_ns = 0;
        }
        add_record(rows, &record);
    }
}

const SystemTable system_backups = {
    "backups", "SystemBackups", "The latest backups and restores since the server started.",
    "id String, name String, base_backup_name String, query_id String, status " BACKUP_STATUS_TYPE ", error String,"
    " start_time DateTime64(6), end_time DateTime64(6), num_files UInt64, total_size UInt64, num_entries UInt64,"
    " uncompressed_size UInt64, compressed_size UInt64, files_read UInt64, bytes_read UInt64",
    fill_backups
};

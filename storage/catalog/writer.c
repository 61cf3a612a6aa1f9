#include "storage/catalog/writer.h"

#include "runtime/base/clock.h"
#include "runtime/base/hash.h"
#include "runtime/base/log.h"
#include "runtime/io/io.h"
#include "storage/catalog/apply.h"
#include "storage/catalog/reserve.h"
#include "storage/catalog/sweep.h"

#define MOST_MARKS 64

/* Queries that begin after `visible_ns` see every commit up to `sequence`. */
typedef struct {
    u64 sequence;
    u64 visible_ns;
    bool has_files;
} Mark;

struct CatalogWriter {
    Arena *scratch;
    Store *store;
    const char *data_folder;
    Durability durability;
    u64 sequence; /* of the commit being made */
    u64 horizon_ns;
    u64 last_crash_ns;
    u64 earlier_crash_ns;
    Reserve reserve;
    PartWatcher *watcher;
    Mark marks[MOST_MARKS]; /* commits whose garbage has not been collected, oldest first */
    u32 mark_count;
    bool has_changed_access;
    bool has_changed_tables;
};

/* When the marks run out, the last one stands for several commits, and their garbage only waits longer. */
static void mark_commit(CatalogWriter *writer, bool has_files)
{
    if (writer->mark_count == MOST_MARKS)
        has_files |= writer->marks[--writer->mark_count].has_files;
    writer->marks[writer->mark_count++] = (Mark){ writer->sequence++, clock_now_ns(), has_files };
}

typedef struct {
    CatalogWriter *writer;
    void (*body)(void *);
    void *context;
} Writing;

static void write_once(void *context)
{
    const Writing *writing = context;
    if (writing->writer->reserve.is_short)
        store_zero_freed_pages(writing->writer->store, false);
    store_write(writing->writer->store, writing->body, writing->context);
}

static void write_with_reserve(void *context)
{
    const Writing *writing = context;
    reserve_spend_on(&writing->writer->reserve, write_once, context);
}

/* Commits what `body` does, which it may have to do twice. */
static bool try_writing(CatalogWriter *writer, void body(void *), void *context, Error *error)
{
    if (writer->reserve.is_short)
        reserve_fill(&writer->reserve);
    bool done = guard(write_with_reserve, &(Writing){ writer, body, context }, error);
    if (writer->reserve.is_short) {
        store_zero_freed_pages(writer->store, true);
        store_checkpoint(writer->store);
        reserve_fill(&writer->reserve);
    }
    return done;
}

static void adopt_garbage(void *context)
{
    store_run_script(context, "UPDATE counters SET writers = writers + 1;"
                              "UPDATE garbage SET sequence = 0; UPDATE transactions SET sequence = 0");
}

typedef struct {
    CatalogWriter *writer;
    Arena *arena;
} Opening;

static void open_and_commit(void *context)
{
    const Opening *opening = context;
    CatalogWriter *writer = opening->writer;
    arena_reset(opening->arena);
    writer->store = store_open_to_write(opening->arena, writer->data_folder, writer->durability);
    store_write(writer->store, adopt_garbage, writer->store);
}

CatalogWriter *catalog_writer_open(Arena *arena, const char *data_folder, Durability durability)
{
    CatalogWriter *writer = ARENA_NEW(arena, CatalogWriter, .scratch = arena_child(arena), .durability = durability,
                                      .data_folder = str_copy(arena, str_of(data_folder)).data);
    if (durability == CATALOG_DURABLE)
        writer->reserve = reserve_of(arena, data_folder);
    reserve_spend_on(&writer->reserve, open_and_commit, &(Opening){ writer, arena_child(arena) });
    reserve_fill(&writer->reserve);
    bool has_files = store_run(writer->store, "SELECT EXISTS (SELECT * FROM garbage)", NULL);
    if (has_files || store_run(writer->store, "SELECT EXISTS (SELECT * FROM transactions)", NULL))
        mark_commit(writer, has_files);
    return writer;
}

void catalog_writer_distrust(CatalogWriter *writer, u64 last_crash_ns, u64 earlier_crash_ns)
{
    writer->last_crash_ns = last_crash_ns;
    writer->earlier_crash_ns = earlier_crash_ns;
}

typedef enum { UNDECIDED, ABORTED_BEFORE, COMMITTED } Outcome;

/* `digest` gets that of the change that committed. */
static Outcome find_outcome(CatalogWriter *writer, u64 transaction, u64 *digest)
{
    Rows *row =
        store_select(writer->store, "SELECT digest FROM transactions WHERE id = ?", BOUND(AS_NUMBER(transaction)));
    if (!rows_next(row))
        return UNDECIDED;
    *digest = rows_number(row, 0);
    return *digest ? COMMITTED : ABORTED_BEFORE;
}

static void record_outcome(CatalogWriter *writer, u64 transaction, u64 digest)
{
    store_run(writer->store, "INSERT INTO transactions VALUES (?, ?, ?)",
              BOUND(AS_NUMBER(transaction), AS_NUMBER(digest), AS_NUMBER(writer->sequence)));
}

typedef struct {
    CatalogWriter *writer;
    Commit commit;
    const Str *changes;
    Error *errors;
    u32 count;
    u32 current;
    bool needs_folder_sync;
} Batch;

static bool only_adds_parts(const Change *change)
{
    bool adds = false;
    FOR_EACH (operation, change->operations) {
        if (operation->kind == CHANGE_REMOVE_PART || operation->kind == CHANGE_REMOVE_HOLD)
            return false;
        adds |= operation->kind == CHANGE_ADD_PART || operation->kind == CHANGE_ADD_HOLD;
    }
    return adds;
}

static void apply_current(void *context)
{
    Batch *batch = context;
    CatalogWriter *writer = batch->writer;
    Str bytes = batch->changes[batch->current];
    Change change = change_decode(writer->scratch, bytes);
    /* Digests last only until the next cold start, so the hash may change between versions. */
    u64 digest = hash_str(bytes) | 1;

    u64 earlier_digest = 0;
    Outcome outcome = find_outcome(writer, change.transaction, &earlier_digest);
    if (outcome == COMMITTED && earlier_digest == digest)
        return;
    if (outcome == COMMITTED)
        fail(LOGICAL_ERROR, "Transaction %lx has already committed another change", change.transaction);
    if (outcome == ABORTED_BEFORE || change.started_ns < writer->horizon_ns)
        fail(ABORTED, "Transaction %lx was given up before it could commit", change.transaction);
    if (change.started_ns < writer->earlier_crash_ns)
        fail(ABORTED, "The catalog's process crashed twice while this change was being made");
    if (writer->reserve.is_short && only_adds_parts(&change))
        fail(NOT_ENOUGH_SPACE, "The disk that holds %s is full", writer->data_folder);
    batch->commit.adds_durable_files = false;
    apply_change(&batch->commit, &change);
    if (batch->commit.adds_durable_files && change.started_ns < writer->last_crash_ns)
        fail(ABORTED, "The catalog's process crashed, so the files of this change may not be on the disk");
    batch->needs_folder_sync |= batch->commit.adds_durable_files;
    record_outcome(writer, change.transaction, digest);
}

static void apply_batch(void *context)
{
    Batch *batch = context;
    CatalogWriter *writer = batch->writer;
    batch->commit.part_events.count = 0;
    for (batch->current = 0; batch->current < batch->count; batch->current++) {
        Error *error = &batch->errors[batch->current];
        u32 event_count = batch->commit.part_events.count;
        if (store_attempt(writer->store, apply_current, batch, error))
            error->code = ERROR_NONE;
        else
            batch->commit.part_events.count = event_count;
    }
    if (batch->needs_folder_sync && writer->durability == CATALOG_DURABLE)
        io_sync_folder(folder_parts_path(writer->scratch, writer->data_folder));
}

void catalog_writer_watch_parts(CatalogWriter *writer, PartWatcher *watcher)
{
    writer->watcher = watcher;
}

void catalog_writer_commit(CatalogWriter *writer, const Str *changes, Error *errors, u32 count)
{
    Commit commit = { writer->store, writer->scratch, writer->data_folder, writer->sequence,
                      .keeps_part_events = writer->watcher };
    Batch batch = { writer, commit, changes, errors, count };
    Error error;
    bool is_written = try_writing(writer, apply_batch, &batch, &error);
    if (is_written && batch.commit.part_events.count)
        writer->watcher(batch.commit.part_events);
    if (is_written)
        mark_commit(writer, batch.commit.retires_files);
    else
        for (u32 i = 0; i < count; i++)
            errors[i] = error;
    writer->has_changed_access = batch.commit.changes_access;
    writer->has_changed_tables = batch.commit.changes_tables;
    if (batch.commit.erases)
        store_empty_log(writer->store);
    arena_reset(writer->scratch);
}

typedef struct {
    CatalogWriter *writer;
    u64 transaction;
    Outcome outcome;
} Settlement;

static void decide(void *context)
{
    Settlement *settlement = context;
    u64 digest;
    settlement->outcome = find_outcome(settlement->writer, settlement->transaction, &digest);
    if (settlement->outcome == UNDECIDED)
        record_outcome(settlement->writer, settlement->transaction, 0);
}

static void delete_uncommitted_files(void *context)
{
    const Settlement *settlement = context;
    CatalogWriter *writer = settlement->writer;
    PartFileIds files = { 0 };
    PartFileIds all_files = folder_list_parts(writer->scratch, writer->data_folder);
    FOR_EACH (file, all_files)
        if (file->transaction == settlement->transaction)
            LIST_ADD(writer->scratch, &files, *file);
    PartFileIds orphans = sweep_find_orphans(writer->scratch, writer->store, files);
    FOR_EACH (file, orphans)
        folder_delete_part(writer->scratch, writer->data_folder, *file);
}

bool catalog_writer_settle(CatalogWriter *writer, u64 transaction)
{
    arena_reset(writer->scratch);
    Settlement settlement = { writer, transaction };
    /* Deciding comes first, since it overwrites whatever a failed commit left in the log. If it cannot be done, the
     * files may be what has filled the disk; a change that names a missing file is refused. */
    Error error;
    bool is_decided = try_writing(writer, decide, &settlement, &error);
    if (!guard(delete_uncommitted_files, &settlement, &error))
        log_error("cannot delete the files of transaction %lx: %s", transaction, error.message);
    if (!is_decided && !try_writing(writer, decide, &settlement, &error))
        fail_with(&error);
    if (settlement.outcome == UNDECIDED)
        mark_commit(writer, false);
    return settlement.outcome == COMMITTED;
}

typedef struct {
    CatalogWriter *writer;
    u64 sequence;
} Collection;

static void collect(void *context)
{
    Collection *collection = context;
    CatalogWriter *writer = collection->writer;
    const Bound *sequence = BOUND(AS_NUMBER(collection->sequence));
    Rows *rows =
        store_select(writer->store, "SELECT file_transaction, file_number FROM garbage WHERE sequence <= ?", sequence);
    while (rows_next(rows))
        folder_delete_part(writer->scratch, writer->data_folder,
                           (PartFileId){ rows_number(rows, 0), rows_number(rows, 1) });
    store_run(writer->store, "DELETE FROM garbage WHERE sequence <= ?", sequence);
    store_run(writer->store, "DELETE FROM transactions WHERE sequence <= ?", sequence);
    store_run(writer->store, "PRAGMA incremental_vacuum", NULL);
}

void catalog_writer_collect(CatalogWriter *writer, u64 horizon_ns)
{
    writer->horizon_ns = MAX(writer->horizon_ns, horizon_ns);
    u32 passed = 0;
    while (passed < writer->mark_count && writer->marks[passed].visible_ns < horizon_ns)
        passed++;
    if (!passed)
        return;
    arena_reset(writer->scratch);
    Error error;
    if (!try_writing(writer, collect, &(Collection){ writer, writer->marks[passed - 1].sequence }, &error))
        fail_with(&error);
    writer->mark_count -= passed;
    memmove(writer->marks, writer->marks + passed, writer->mark_count * sizeof(Mark));
}

bool catalog_writer_has_garbage(const CatalogWriter *writer)
{
    return writer->mark_count > 0;
}

bool catalog_writer_has_dead_files(const CatalogWriter *writer)
{
    for (u32 i = 0; i < writer->mark_count; i++)
        if (writer->marks[i].has_files)
            return true;
    return false;
}

bool catalog_writer_changed_access(const CatalogWriter *writer)
{
    return writer->has_changed_access;
}

bool catalog_writer_changed_tables(const CatalogWriter *writer)
{
    return writer->has_changed_tables;
}

bool catalog_writer_has_bookmarks(CatalogWriter *writer)
{
    return store_run(writer->store, "SELECT EXISTS (SELECT 1 FROM bookmarks)", NULL);
}

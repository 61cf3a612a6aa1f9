/* Changes the catalog and deletes files. One process at a time may have a folder's writer.
 *
 * A writer ends with its arena, and must not cross a fork. A failed sync is a panic. */
#pragma once

#include "runtime/base/error.h"
#include "storage/catalog/change.h"

typedef struct CatalogWriter CatalogWriter;

typedef enum {
    CATALOG_DURABLE,
    CATALOG_SCRATCH, /* never syncs: for a folder that ends with the process */
} Durability;

/* A cold start: call it with the folder locked, before anything else uses it. It leaves nothing open.
 *
 * Creates the catalog if the folder is new, empties transient tables, lets merges start and deletes the files that no
 * part names. Fails, deleting nothing, if the catalog is corrupt, or is missing beside part files.
 * Returns the first of 2^40 transaction ids that this folder has never used. */
u64 catalog_recover(const char *data_folder, Durability durability);

/* Commits once, so that whatever an earlier writer synced is either visible now or gone for good. */
CatalogWriter *catalog_writer_open(Arena *arena, const char *data_folder, Durability durability);

/* Says when the last two writers crashed, by clock_now_ns(), or 0. A change that began before the last is refused if it
 * has new files: the sync of their folder may have failed, and a second could report success for names that are gone.
 * Any change that began before both is refused, since it may be the cause. The code is ABORTED. */
void catalog_writer_distrust(CatalogWriter *writer, u64 last_crash_ns, u64 earlier_crash_ns);

/* A part that a commit has added to a table that is kept on disk, or removed from it. */
typedef struct {
    u64 transaction;
    u64 table_id;
    CatalogName table;
    bool is_removal;
    CatalogPart part; /* once removed, it has only its name and its rows */
} PartEvent;

typedef LIST(PartEvent) PartEvents;
typedef void PartWatcher(PartEvents events);

/* Has the watcher called after each commit, with its events in order. It must not fail. */
void catalog_writer_watch_parts(CatalogWriter *writer, PartWatcher *watcher);

/* Commits encoded changes with one sync. errors[i].code becomes ERROR_NONE, or says why changes[i] was refused whole.
 * A change that has already committed succeeds again without effect, so one whose answer was lost may be sent again.
 * While the disk is too full for the reserve, a change that only adds parts is refused. Never fails. */
void catalog_writer_commit(CatalogWriter *writer, const Str *changes, Error *errors, u32 count);

/* Returns whether the transaction has committed. If it has not, it never will. Either way, deletes its files that
 * were never committed: call it for each write that fails, once its processes have stopped writing. */
bool catalog_writer_settle(CatalogWriter *writer, u64 transaction);

/* Says that every query and job that began before `horizon_ns`, by clock_now_ns(), has ended and been settled.
 * Deletes the files that only those could see and forgets their transactions; a change from one is then refused.
 * Each call that finds work costs a commit, so call it a few times a second at most. */
void catalog_writer_collect(CatalogWriter *writer, u64 horizon_ns);
/* Whether a later horizon would give catalog_writer_collect() something to do. */
bool catalog_writer_has_garbage(const CatalogWriter *writer);
/* Whether some of that is files. */
bool catalog_writer_has_dead_files(const CatalogWriter *writer);

/* Whether the last commit may have changed users or grants. */
bool catalog_writer_changed_access(const CatalogWriter *writer);
/* The same for any table's name, definition or attachment. */
bool catalog_writer_changed_tables(const CatalogWriter *writer);
/* Whether any table reads a stream. */
bool catalog_writer_has_bookmarks(CatalogWriter *writer);

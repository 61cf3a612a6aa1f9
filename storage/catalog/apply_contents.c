/* The operations on what a table holds: parts, tokens and mutations. */
#include <sys/stat.h>

#include "storage/catalog/applier.h"
#include "storage/catalog/folder.h"
#include "storage/catalog/part_cache.h"

/* A finished mutation is forgotten once it is both this far back and this old. */
#define MUTATIONS_KEPT 100
#define MUTATION_KEPT_SECONDS 600

typedef struct {
    u64 schema_version;
    u64 links_version;
    u64 last_block;
    u64 last_mutation;
    bool transient;
} TableState;

static TableState read_state(Applier *applier, u64 table)
{
    Rows *row = store_select(applier->store,
                             "SELECT schema_version, links_version, last_block, last_mutation, transient"
                             " FROM tables WHERE id = ?",
                             BOUND(AS_NUMBER(table)));
    if (!rows_next(row))
        fail(CHANGE_CONFLICT, "The table was dropped while it was being changed");
    return (TableState){ rows_number(row, 0), rows_number(row, 1), rows_number(row, 2), rows_number(row, 3),
                         rows_number(row, 4) };
}

u64 existing_table(Applier *applier, const Operation *operation)
{
    read_state(applier, operation->table);
    return operation->table;
}

u64 existing_or_new_table(Applier *applier, const Operation *operation)
{
    return operation->table == NEW_TABLE ? applier->new_table : existing_table(applier, operation);
}

static void expect(bool holds)
{
    if (!holds)
        fail(CHANGE_CONFLICT, "Another statement changed the table at the same time");
}

void apply_expectation(Applier *applier, const Operation *operation)
{
    TableState state = read_state(applier, operation->table);
    u64 found = operation->kind == CHANGE_EXPECT_SCHEMA       ? state.schema_version
                : operation->kind == CHANGE_EXPECT_LINKS      ? state.links_version
                : operation->kind == CHANGE_EXPECT_LAST_BLOCK ? state.last_block
                                                              : state.last_mutation;
    expect(found == operation->number);
}

/* A file that no part has waits as garbage, until no query can see it. */
static void retire_if_unused(Applier *applier, PartFileId file)
{
    store_run(applier->store,
              "INSERT OR REPLACE INTO garbage SELECT ?1, ?2, ?3 WHERE NOT EXISTS"
              " (SELECT * FROM part_files WHERE file_transaction = ?1 AND file_number = ?2)",
              BOUND(AS_NUMBER(file.transaction), AS_NUMBER(file.number), AS_NUMBER(applier->commit->sequence)));
    applier->commit->retires_files |= store_changed_rows(applier->store) > 0;
}

void retire_files(Applier *applier, Rows *rows)
{
    PartFileIds files = { 0 };
    while (rows_next(rows))
        LIST_ADD(applier->commit->arena, &files, (PartFileId){ rows_number(rows, 0), rows_number(rows, 1) });
    FOR_EACH (file, files)
        retire_if_unused(applier, *file);
}

void apply_discard_files(Applier *applier, const Operation *operation)
{
    for (u64 number = 1; number <= operation->number; number++)
        retire_if_unused(applier, (PartFileId){ applier->transaction, number });
}

/* False if the table's parts are not watched. */
static bool begin_event(Applier *applier, u64 table, PartEvent *event)
{
    Commit *commit = applier->commit;
    if (!commit->keeps_part_events)
        return false;
    Rows *row = store_select(applier->store,
                             "SELECT databases.name, tables.name FROM tables JOIN databases"
                             " ON databases.id = tables.database WHERE tables.id = ? AND NOT transient",
                             BOUND(AS_NUMBER(table)));
    if (!rows_next(row))
        return false;
    *event = (PartEvent){ applier->transaction,
                          table,
                          { rows_str(commit->arena, row, 0), rows_str(commit->arena, row, 1) } };
    rows_next(row);
    return !database_is_temporary(event->table.database);
}

static void note_removals(Applier *applier, u64 table, const Bound *range)
{
    Arena *arena = applier->commit->arena;
    PartEvent event;
    if (!begin_event(applier, table, &event))
        return;
    Rows *rows = store_select(applier->store,
                              "SELECT first_block, last_block, level, mutation, row_count, partition_id FROM parts"
                              " WHERE table_id = ? AND id BETWEEN ? AND ?",
                              range);
    event.is_removal = true;
    while (rows_next(rows)) {
        event.part = (CatalogPart){ .first_block = rows_number(rows, 0),
                                    .last_block = rows_number(rows, 1),
                                    .level = rows_number(rows, 2),
                                    .mutation = rows_number(rows, 3),
                                    .rows = rows_number(rows, 4),
                                    .partition = rows_str(arena, rows, 5) };
        LIST_ADD(arena, &applier->commit->part_events, event);
    }
}

/* Removes the table's parts with ids in the range, and returns how many there were. */
static u64 remove_parts(Applier *applier, u64 table, u64 first_id, u64 last_id)
{
    Store *store = applier->store;
    const Bound *range = BOUND(AS_NUMBER(table), AS_NUMBER(first_id), AS_NUMBER(last_id));
    note_removals(applier, table, range);
    Rows *rows = store_select(store,
                              "DELETE FROM part_files WHERE part_id IN"
                              " (SELECT id FROM parts WHERE table_id = ? AND id BETWEEN ? AND ?)"
                              " RETURNING file_transaction, file_number",
                              range);
    retire_files(applier, rows);
    store_run(store, "DELETE FROM parts WHERE table_id = ? AND id BETWEEN ? AND ?", range);
    u64 removed = store_changed_rows(store);
    store_run(store,
              "UPDATE tables SET generation = generation + 1, removed_parts = removed_parts + ?1,"
              " part_count = part_count - ?1 WHERE id = ?2",
              BOUND(AS_NUMBER(removed), AS_NUMBER(table)));
    return removed;
}

void empty_table(Applier *applier, u64 table)
{
    remove_parts(applier, table, 0, INT64_MAX);
    store_run(applier->store, "DELETE FROM tokens WHERE table_id = ?", BOUND(AS_NUMBER(table)));
}

void apply_remove_part(Applier *applier, const Operation *operation)
{
    expect(remove_parts(applier, operation->table, operation->part.id, operation->part.id));
    store_run(applier->store, "DELETE FROM tables WHERE id = ? AND owner AND part_count = 0",
              BOUND(AS_NUMBER(operation->table)));
}

static void check_file(Applier *applier, const PartPiece *piece)
{
    const char *path = folder_part_path(applier->commit->arena, applier->commit->data_folder, piece->file);
    struct stat status;
    if (stat(path, &status) != 0)
        fail_errno(FILE_DOESNT_EXIST, "Cannot commit the part %s", path);
    if ((u64)status.st_size != piece->bytes && !piece->is_remote)
        fail(CORRUPTED_DATA, "The part %s has %ld bytes, and should have %lu", path, status.st_size, piece->bytes);
}

/* One that the catalog knows already is taken as it is, so that a part can be detached whatever became of its file. */
void add_file(Applier *applier, u64 owner, const PartPiece *piece)
{
    Bound transaction = AS_NUMBER(piece->file.transaction);
    Bound number = AS_NUMBER(piece->file.number);
    if (!store_run(applier->store,
                   "SELECT 1 FROM part_files WHERE file_transaction = ?1 AND file_number = ?2"
                   " UNION ALL SELECT 1 FROM garbage WHERE file_transaction = ?1 AND file_number = ?2",
                   BOUND(transaction, number)))
        check_file(applier, piece);
    store_run(applier->store, "INSERT OR IGNORE INTO part_files VALUES (?, ?, ?)",
              BOUND(transaction, number, AS_NUMBER(owner)));
    store_run(applier->store, "DELETE FROM garbage WHERE file_transaction = ? AND file_number = ?",
              BOUND(transaction, number));
}

static bool spans_mutation(Applier *applier, u64 table, const CatalogPart *part)
{
    return store_run(applier->store,
                     "SELECT 1 FROM mutations WHERE state = 0 AND table_id = ? AND number BETWEEN ? AND ?",
                     BOUND(AS_NUMBER(table), AS_NUMBER(part->first_block), AS_NUMBER(part->last_block)));
}

void apply_add_part(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    u64 table = operation->table == NEW_TABLE ? applier->new_table : operation->table;
    CatalogPart part = operation->part;
    if (!table) {
        FOR_EACH (piece, part.pieces)
            if (piece->file.transaction)
                retire_if_unused(applier, piece->file);
        return;
    }
    TableState state = read_state(applier, table);
    expect(operation->table == NEW_TABLE || state.schema_version == operation->number);
    if (!part.first_block)
        part.first_block = part.last_block = state.last_block + 1;
    else if (state.last_mutation && !applier->is_replicator)
        expect(!spans_mutation(applier, table, &part));
    Str pieces = pieces_encode(applier->commit->arena, part.pieces);
    store_run(store,
              "INSERT INTO parts (table_id, first_block, last_block, level, mutation, row_count, partition_id,"
              " summary, pieces, checksum) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              BOUND(AS_NUMBER(table), AS_NUMBER(part.first_block), AS_NUMBER(part.last_block), AS_NUMBER(part.level),
                    AS_NUMBER(part.mutation), AS_NUMBER(part.rows), AS_TEXT(part.partition), AS_BYTES(part.summary),
                    AS_BYTES(pieces), AS_NUMBER(part_row_checksum(&part, pieces))));
    u64 id = store_inserted_id(store);
    FOR_EACH (piece, part.pieces) {
        if (!piece->file.transaction)
            continue;
        add_file(applier, id, piece);
        applier->commit->adds_durable_files |= !state.transient && piece->file.transaction == applier->transaction;
    }
    store_run(store,
              "UPDATE tables SET generation = generation + 1, part_count = part_count + 1,"
              " last_block = max(last_block, ?) WHERE id = ?",
              BOUND(AS_NUMBER(part.last_block), AS_NUMBER(table)));
    PartEvent event;
    if (begin_event(applier, table, &event)) {
        event.part = part;
        LIST_ADD(applier->commit->arena, &applier->commit->part_events, event);
    }
}

/* A token has a row for each partition that its insert wrote, and they share one place in the window. */
void apply_add_token(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    Bound table = AS_NUMBER(existing_table(applier, operation));
    Bound token = AS_BYTES(operation->name);
    u64 last = store_run(store, "SELECT max(place) FROM tokens WHERE table_id = ?", BOUND(table));
    bool is_last = store_run(store, "SELECT 1 FROM tokens WHERE table_id = ? AND token = ? AND +place = ?",
                             BOUND(table, token, AS_NUMBER(last)));
    u64 place = last + !is_last;
    store_run(store, "INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)",
              BOUND(table, token, AS_TEXT(operation->part.partition), AS_NUMBER(place)));
    expect(store_changed_rows(store));
    if (place > operation->number)
        store_run(store, "DELETE FROM tokens WHERE table_id = ? AND place <= ?",
                  BOUND(table, AS_NUMBER(place - operation->number)));
}

void apply_forget_tokens(Applier *applier, const Operation *operation)
{
    store_run(applier->store, "DELETE FROM tokens WHERE table_id = ? AND partition_id = ?",
              BOUND(AS_NUMBER(operation->table), AS_TEXT(operation->part.partition)));
}

static void note_last_mutation(Applier *applier, u64 table)
{
    store_run(applier->store,
              "UPDATE tables SET generation = generation + 1, last_mutation ="
              " (SELECT coalesce(max(number), 0) FROM mutations WHERE state = 0 AND table_id = ?1) WHERE id = ?1",
              BOUND(AS_NUMBER(table)));
}

void apply_add_mutation(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    Bound table = AS_NUMBER(existing_table(applier, operation));
    u64 number = operation->mutation.number;
    u64 asker = number ? operation->number : applier->transaction;
    if (!number)
        number = store_run(store, "UPDATE tables SET last_block = last_block + 1 WHERE id = ? RETURNING last_block",
                           BOUND(table));
    store_run(store,
              "INSERT OR REPLACE INTO mutations (table_id, number, asked_by, command, request) VALUES (?, ?, ?, ?, ?)",
              BOUND(table, AS_NUMBER(number), AS_NUMBER(asker), AS_TEXT(operation->mutation.command),
                    AS_BYTES(operation->mutation.request)));
    note_last_mutation(applier, operation->table);
}

void apply_end_mutation(Applier *applier, const Operation *operation)
{
    Store *store = applier->store;
    const CatalogMutation *ended = &operation->mutation;
    Bound table = AS_NUMBER(operation->table);
    store_run(store,
              "UPDATE mutations SET state = ?, end_time = unixepoch(), changed_rows = ?, error_code = ?, error = ?,"
              " request = '' WHERE table_id = ? AND number = ? AND state = 0",
              BOUND(AS_NUMBER(ended->state), AS_NUMBER(ended->changed_rows), AS_NUMBER(ended->error_code),
                    AS_TEXT(ended->error), table, AS_NUMBER(ended->number)));
    if (!store_changed_rows(store) && !operation->optional)
        fail(ABORTED, "The mutation was killed, or its table was dropped");
    store_run(store,
              "DELETE FROM mutations WHERE table_id = ?1 AND state != 0 AND end_time < unixepoch() - ?2 AND number <="
              " (SELECT number FROM mutations WHERE table_id = ?1 ORDER BY number DESC LIMIT 1 OFFSET ?3)",
              BOUND(table, AS_NUMBER(MUTATION_KEPT_SECONDS), AS_NUMBER(MUTATIONS_KEPT)));
    note_last_mutation(applier, operation->table);
}

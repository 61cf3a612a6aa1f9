/* The operations that only replicated tables need. */
#include "storage/catalog/applier.h"

void apply_put_replica(Applier *applier, const Operation *operation)
{
    u64 table = existing_or_new_table(applier, operation);
    const CatalogReplica *replica = &operation->replica;
    if (!table)
        return;
    store_run(applier->store, "INSERT OR REPLACE INTO replicas VALUES (?, ?, ?, ?, ?, ?, ?)",
              BOUND(AS_NUMBER(table), AS_TEXT(replica->path), AS_TEXT(replica->name), AS_NUMBER(replica->id),
                    AS_NUMBER(replica->epoch), AS_NUMBER(replica->leads), AS_NUMBER(replica->runnable)));
    store_run(applier->store, "UPDATE tables SET replicated = 1, generation = generation + 1 WHERE id = ?",
              BOUND(AS_NUMBER(table)));
}

void apply_forget_replica(Applier *applier, const Operation *operation)
{
    store_run(applier->store, "DELETE FROM replicas WHERE table_id = ?", BOUND(AS_NUMBER(operation->table)));
}

void apply_as_replicator(Applier *applier, const Operation *operation)
{
    applier->is_replicator = true;
}

void need_own_table(Applier *applier, u64 table)
{
    if (!applier->is_replicator && table != applier->new_table &&
        store_run(applier->store, "SELECT replicated FROM tables WHERE id = ?", BOUND(AS_NUMBER(table))))
        fail(TABLE_IS_READ_ONLY, "The table is replicated, so only a server that has ZooKeeper can change it");
}

void apply_set_counter(Applier *applier, const Operation *operation)
{
    const char *sql = operation->kind == CHANGE_SET_LAST_BLOCK
                          ? "UPDATE tables SET last_block = ?, generation = generation + 1 WHERE id = ?"
                          : "UPDATE tables SET schema_version = ?, generation = generation + 1 WHERE id = ?";
    store_run(applier->store, sql, BOUND(AS_NUMBER(operation->number), AS_NUMBER(existing_table(applier, operation))));
}

/* Among the owners of files, a hold goes by its id negated. */
void apply_add_hold(Applier *applier, const Operation *operation)
{
    store_run(applier->store, "INSERT INTO holds VALUES (?, ?, ?, ?)",
              BOUND(AS_NUMBER(operation->number), AS_NUMBER(existing_table(applier, operation)),
                    AS_BYTES(operation->definition),
                    AS_BYTES(pieces_encode(applier->commit->arena, operation->part.pieces))));
    FOR_EACH (piece, operation->part.pieces) {
        if (!piece->file.transaction)
            continue;
        add_file(applier, -operation->number, piece);
        applier->commit->adds_durable_files = true;
    }
}

static void remove_hold(Applier *applier, u64 hold)
{
    store_run(applier->store, "DELETE FROM holds WHERE id = ?", BOUND(AS_NUMBER(hold)));
    retire_files(applier,
                 store_select(applier->store,
                              "DELETE FROM part_files WHERE part_id = ? RETURNING file_transaction, file_number",
                              BOUND(AS_NUMBER(-hold))));
}

void apply_remove_hold(Applier *applier, const Operation *operation)
{
    remove_hold(applier, operation->number);
}

void remove_holds(Applier *applier, u64 table)
{
    const Bound *id = BOUND(AS_NUMBER(table));
    for (u64 hold; (hold = store_run(applier->store, "SELECT id FROM holds WHERE table_id = ? LIMIT 1", id));)
        remove_hold(applier, hold);
}

void apply_roll_back(Applier *applier, const Operation *operation)
{
    fail(QUERY_WAS_CANCELLED, "The change was only a rehearsal");
}

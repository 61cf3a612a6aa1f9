#include "actors/replicator/replica.h"

#include <stdlib.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"

#define RETRY_NS NS_PER_SECOND

Replicas replicas;

static Twin twin_create(Arena *parent)
{
    return (Twin){ arena_child(parent), arena_child(parent) };
}

Replica *replica_create(Arena *parent, const CatalogReplica *record)
{
    Arena *arena = arena_child(parent);
    Replica *replica = ARENA_NEW(arena, Replica, arena, *record, .is_due = true, .ledger_memory = twin_create(arena),
                                 .local_memory = twin_create(arena), .wants_memory = twin_create(arena));
    replica->record.path = str_copy(arena, record->path);
    replica->record.name = str_copy(arena, record->name);
    error_set(&replica->error, NO_ZOOKEEPER, "It has not reached ZooKeeper yet");
    return replica;
}

Replica *replica_of(u64 table)
{
    FOR_EACH (replica, replicas)
        if ((*replica)->record.table == table && !(*replica)->is_gone)
            return *replica;
    return NULL;
}

void replica_fail(Replica *replica, const Error *error)
{
    if (error->code != NO_ZOOKEEPER && (replica->is_ready || strcmp(error->message, replica->error.message) != 0))
        log_warning("the replica %s of %s is read-only: %s", replica->record.name.data, replica->record.path.data,
                    error->message);
    replica->is_due = replica->is_ready;
    replica->is_ready = false;
    replica->error = *error;
    replica->retry_ns = error->code == NO_ZOOKEEPER || replica->is_outcast ? 0 : clock_now_ns() + RETRY_NS;
}

void replica_read_ledger(Replica *replica, Zk *zk)
{
    replica->watch->has_fired = false;
    replica->is_outvoted = false;
    replica->ledger =
        ledger_read(twin_begin(&replica->ledger_memory), zk, replica->record.path, replica->watch, &replica->ledger);
    twin_swap(&replica->ledger_memory);
}

void replica_amend(Replica *replica, const Amendment *amendment)
{
    replica->ledger = amendment_result(twin_begin(&replica->ledger_memory), amendment);
    twin_swap(&replica->ledger_memory);
}

void replica_expect_news(Replica *replica)
{
    replica->watch->has_fired = true;
}

bool replica_suspects(const Replica *replica, const PartPiece *piece)
{
    FOR_EACH (file, replica->suspects)
        if (file->transaction == piece->file.transaction && file->number == piece->file.number)
            return true;
    return false;
}

static int compare_stocked(const void *a, const void *b)
{
    int order = digests_compare(a, b);
    return order ? order : ((const Stocked *)a)->is_suspect - ((const Stocked *)b)->is_suspect;
}

static void add_stock(Replica *loaded, Arena *arena, PartPieces pieces)
{
    FOR_EACH (piece, pieces)
        LIST_ADD(arena, &loaded->stock, (Stocked){ piece->digest, piece, replica_suspects(loaded, piece) });
}

void replica_load(Replica *replica, Context *context)
{
    CatalogReader *catalog = context->host->catalog(context);
    u64 id = replica->record.table;
    Arena *arena = twin_begin(&replica->local_memory);
    const CatalogTable *table = catalog_get_table(catalog, arena, id, WITH_PARTS);
    const CatalogReplica *record = catalog_find_replica(catalog, arena, id);
    Replica loaded = *replica;
    loaded.is_gone = !table;
    loaded.table = table ? *table : (CatalogTable){ 0 };
    loaded.holds = catalog_list_holds(catalog, arena, id);
    if (record)
        loaded.record = (CatalogReplica){
            id, loaded.record.path, loaded.record.name, record->id, record->epoch, record->leads, record->runnable
        };
    memset(&loaded.stock, 0, sizeof loaded.stock);
    FOR_EACH (part, loaded.table.parts)
        if (!part->is_damaged)
            add_stock(&loaded, arena, part->pieces);
    FOR_EACH (hold, loaded.holds)
        if (!hold->note.size)
            add_stock(&loaded, arena, hold->pieces);
    if (loaded.stock.count)
        qsort(loaded.stock.items, loaded.stock.count, sizeof(Stocked), compare_stocked);
    twin_swap(&loaded.local_memory);
    *replica = loaded;
}

const Stocked *replica_find_piece(const Replica *replica, PieceDigest digest)
{
    const Stocked *first = replica->stock.items;
    const Stocked *found = first ? bsearch(&digest, first, replica->stock.count, sizeof *first, digests_compare) : NULL;
    while (found && found > first && digests_compare(found - 1, &digest) == 0)
        found--;
    return found;
}

const PartPiece *replica_sound_piece(const Replica *replica, PieceDigest digest)
{
    const Stocked *found = replica_find_piece(replica, digest);
    return found && !found->is_suspect ? found->piece : NULL;
}

bool replica_has_all(const Replica *replica, PartPieces pieces)
{
    FOR_EACH (piece, pieces)
        if (!replica_sound_piece(replica, piece->digest))
            return false;
    return true;
}

void replica_suspect_piece(Replica *replica, const PartPiece *piece)
{
    if (!piece->file.transaction || replica_suspects(replica, piece))
        return;
    log_warning("a file of %s.%s seems damaged, and will be fetched again", replica->table.database.data,
                replica->table.name.data);
    LIST_ADD(replica->arena, &replica->suspects, piece->file);
    replica->is_due = true;
}

Want *wants_find(Wants wants, PieceDigest digest)
{
    return wants.count ? bsearch(&digest, wants.items, wants.count, sizeof(Want), digests_compare) : NULL;
}

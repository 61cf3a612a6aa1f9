#include "actors/replicator/membership.h"

#include <stdlib.h>

#include "actors/replicator/presence.h"
#include "runtime/base/clock.h"
#include "sql/engines/replicated/definition.h"

#define DELETED_AT_ONCE 500
#define MOST_TRIES 200

static void check_newcomer(Arena *arena, const Ledger *ledger, Str name, Str definition)
{
    if (ledger_find(ledger, ENTRY_MEMBER, name))
        fail(REPLICA_ALREADY_EXISTS,
             "The table at %s in ZooKeeper has a replica '%.*s' already. If that is gone for good, use SYSTEM DROP "
             "REPLICA",
             ledger->path.data, STR_ARG(name));
    replicated_check_match(arena, definition, ledger->definition);
}

static Ledger read_afresh(Arena *arena, Zk *zk, Str path)
{
    ledger_barrier(arena, zk, path);
    return ledger_read(arena, zk, path, NULL, NULL);
}

void membership_check_join(Arena *arena, Zk *zk, Str path, Str name, Str definition, bool brings_rows)
{
    Ledger ledger = read_afresh(arena, zk, path);
    if (!ledger.head.position)
        return;
    check_newcomer(arena, &ledger, name, definition);
    if (brings_rows)
        fail(NOT_IMPLEMENTED, "Only a table's first replica can be created with rows. Create this one empty, and it "
                              "will fetch them");
}

/* Others may be deleting them too. What is left is only litter, which a founder clears first. */
static void delete_children(Arena *arena, Zk *zk, const char *folder, ZkNames names)
{
    ZkSteps steps = { 0 };
    FOR_EACH (name, names) {
        LIST_ADD(arena, &steps, (ZkStep){ ZK_DELETE, str_format(arena, "%s/%s", folder, name->data).data });
        if (steps.count < DELETED_AT_ONCE && name < names.items + names.count - 1)
            continue;
        zk_transact(zk, arena, steps);
        steps.count = 0;
    }
}

static void clear_litter(Arena *arena, Zk *zk, const Ledger *ledger)
{
    ZkNames names = { 0 };
    FOR_EACH (entry, ledger->entries)
        if (entry->kind != ENTRY_HEAD && entry->kind != ENTRY_FORMAT)
            LIST_ADD(arena, &names, entry->name);
    delete_children(arena, zk, ledger_folder(arena, ledger->path), names);
}

/* Its schema gets a new version, so that no change planned before it joined can pass for one planned after. */
static void found(Amendment *amendment, const Replica *replica)
{
    const CatalogTable *table = &replica->table;
    Head *head = &amendment->head;
    amendment_define(amendment, table->schema_version + 1, table->definition);
    head->last_block = table->last_block;
    FOR_EACH (part, table->parts) {
        if (part->is_damaged)
            continue;
        amendment_add_part(amendment, (AgreedPart){ *part, head->position, .maker = replica->record.name });
        head->last_block = MAX(head->last_block, part->last_block);
    }
}

static void try_joining(Replica *replica, Arena *arena, Zk *zk)
{
    const Ledger *ledger = &replica->ledger;
    const CatalogReplica *record = &replica->record;
    if (!ledger->head.position && ledger->entries.count) {
        if (ledger_entries(ledger, ENTRY_FORMAT).count)
            fail(CORRUPTED_DATA, "The table at %s in ZooKeeper has lost its head", ledger->path.data);
        clear_litter(arena, zk, ledger);
        return;
    }
    Amendment amendment = amendment_begin(arena, ledger);
    if (ledger->head.position) {
        check_newcomer(arena, ledger, record->name, replica->table.definition);
    } else {
        zk_create_path(zk, arena, ledger_folder(arena, record->path));
        found(&amendment, replica);
    }
    amendment.head.roster = amendment.head.position;
    amendment_add(&amendment, (Entry){ ENTRY_MEMBER, { record->id }, record->name });
    amendment_try(&amendment, zk);
}

static const Entry *find_member(const Ledger *ledger, Str name, u64 id)
{
    const Entry *member = ledger->head.position ? ledger_find(ledger, ENTRY_MEMBER, name) : NULL;
    return member && (!id || member->numbers[0] == id) ? member : NULL;
}

static const Entry *own_member(const Replica *replica)
{
    return find_member(&replica->ledger, replica->record.name, replica->record.id);
}

/* As when ZooKeeper has been restored from a backup. Following it would delete the newer parts. */
static bool is_ahead_of_ledger(const Replica *replica)
{
    const Head *head = &replica->ledger.head;
    bool is_ahead = replica->record.epoch > head->epoch;
    FOR_EACH (part, replica->table.parts)
        is_ahead |= !part->is_damaged && part->last_block > head->last_block;
    return replica->record.epoch && is_ahead;
}

void membership_check(Replica *replica, Arena *arena, Zk *zk)
{
    bool is_member = own_member(replica);
    replica->is_outcast = !is_member || is_ahead_of_ledger(replica);
    if (!replica->is_outcast)
        return;
    presence_withdraw(replica, arena, zk);
    if (is_member)
        fail(TABLE_IS_READ_ONLY,
             "ZooKeeper's record at %s is older than this replica. Use SYSTEM DROP REPLICA on every "
             "replica of the table, and then SYSTEM RESTORE REPLICA",
             replica->record.path.data);
    fail(TABLE_IS_READ_ONLY,
         "ZooKeeper has no record of this replica at %s: it was dropped, or ZooKeeper lost its data. SYSTEM RESTORE "
         "REPLICA joins it again",
         replica->record.path.data);
}

/* False if it has changed the ledger, or tried to, and must look again. */
static bool try_visiting(Replica *replica, Arena *arena, Zk *zk)
{
    replica_read_ledger(replica, zk);
    if (!replica->record.epoch && !own_member(replica)) {
        try_joining(replica, arena, zk);
        return false;
    }
    membership_check(replica, arena, zk);
    return !presence_begin_visit(replica, arena, zk);
}

/* Each commit requires its visit's presence, so taking away the earlier ones shuts out any that is still on its way. */
u64 membership_attach(Replica *replica, Arena *arena, Zk *zk)
{
    replica->visit = MAX(wall_clock_ns() / 1000, replica->visit + 1);
    ledger_barrier(arena, zk, replica->record.path);
    for (u32 tries = 0; !try_visiting(replica, arena, zk); tries++)
        if (tries == MOST_TRIES)
            fail(KEEPER_EXCEPTION, "The table at %s in ZooKeeper keeps changing under this replica",
                 replica->record.path.data);
    Str last_commit = STR("");
    zk_get(zk, arena, entry_path(arena, replica->record.path, own_member(replica)), &last_commit);
    return strtoull(last_commit.data, NULL, 16);
}

static bool try_dissolving(Arena *arena, Zk *zk, const Ledger *ledger)
{
    ZkSteps steps = { 0 };
    FOR_EACH (entry, ledger->entries)
        if (entry->kind == ENTRY_HEAD || entry->kind == ENTRY_FORMAT)
            LIST_ADD(arena, &steps, (ZkStep){ ZK_DELETE, entry_path(arena, ledger->path, entry) });
    if (zk_transact(zk, arena, steps) != ZK_OK)
        return false;
    clear_litter(arena, zk, ledger);
    const char *tokens = ledger_tokens_folder(arena, ledger->path, ledger->head.founded);
    ZkNames buckets;
    zk_children(zk, arena, tokens, NULL, &buckets);
    delete_children(arena, zk, tokens, buckets);
    zk_delete(zk, tokens);
    zk_delete(zk, ledger_folder(arena, ledger->path));
    zk_delete(zk, ledger->path.data);
    return true;
}

static bool try_removing(Arena *arena, Zk *zk, const Ledger *ledger, Str name)
{
    Amendment amendment = amendment_begin(arena, ledger);
    amendment.head.roster = amendment.head.position;
    FOR_EACH (entry, ledger->entries)
        if (str_equal(entry->replica, name))
            amendment_remove(&amendment, entry);
    return amendment_try(&amendment, zk);
}

bool membership_remove(Arena *arena, Zk *zk, Str path, Str name, u64 id)
{
    for (Ledger ledger = read_afresh(arena, zk, path); find_member(&ledger, name, id);
         ledger = ledger_read(arena, zk, path, NULL, &ledger)) {
        if (!id && ledger_find(&ledger, ENTRY_PRESENCE, name))
            fail(TABLE_WAS_NOT_DROPPED, "The replica '%.*s' of %s is active. Use DROP TABLE on its host", STR_ARG(name),
                 ledger.path.data);
        bool is_last = ledger_entries(&ledger, ENTRY_MEMBER).count == 1;
        if (is_last ? try_dissolving(arena, zk, &ledger) : try_removing(arena, zk, &ledger, name))
            return true;
    }
    return false;
}

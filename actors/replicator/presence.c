#include "actors/replicator/presence.h"

#include "actors/replicator/commits.h"
#include "actors/replicator/salvage.h"
#include "actors/replicator/sender.h"
#include "runtime/base/clock.h"

static bool is_among(const Entry *entry, Entries entries)
{
    FOR_EACH (other, entries)
        if (str_equal(other->name, entry->name))
            return true;
    return false;
}

/* `wanted` lack their visit, replica and name. One that was dropped leaves alone what its successor says. */
static bool say(Replica *replica, Arena *arena, Zk *zk, Entries wanted)
{
    const Ledger *ledger = &replica->ledger;
    FOR_EACH (entry, wanted) {
        entry->numbers[0] = replica->visit;
        entry->replica = replica->record.name;
        *entry = entry_named(arena, *entry);
    }
    const Entry *member = ledger_find(ledger, ENTRY_MEMBER, replica->record.name);
    bool is_member = member && member->numbers[0] == replica->record.id;
    Entries said = { 0 };
    FOR_EACH (entry, ledger->entries)
        if (entry_is_ephemeral(entry) && str_equal(entry->replica, replica->record.name) &&
            (is_member || entry->numbers[0] == replica->visit))
            LIST_ADD(arena, &said, *entry);
    ZkSteps steps = { 0 };
    FOR_EACH (entry, said)
        if (!is_among(entry, wanted))
            LIST_ADD(arena, &steps, (ZkStep){ ZK_DELETE, entry_path(arena, ledger->path, entry) });
    FOR_EACH (entry, wanted)
        if (!is_among(entry, said))
            LIST_ADD(arena, &steps,
                     (ZkStep){ ZK_CREATE, entry_path(arena, ledger->path, entry), entry->data, ZK_EPHEMERAL });
    if (!steps.count)
        return false;
    zk_transact(zk, arena, steps);
    replica_expect_news(replica);
    return true;
}

static Entries being_present(const Replica *replica, Arena *arena)
{
    Entries wanted = { 0 };
    LIST_ADD(arena, &wanted, (Entry){ ENTRY_PRESENCE, { 0, replica->record.epoch }, .data = sender_address() });
    return wanted;
}

bool presence_begin_visit(Replica *replica, Arena *arena, Zk *zk)
{
    return say(replica, arena, zk, being_present(replica, arena));
}

bool presence_publish(Replica *replica, Arena *arena, Zk *zk)
{
    Entries wanted = being_present(replica, arena);
    commits_list_offers(replica, arena, &wanted);
    Entries offers = ledger_entries(&replica->ledger, ENTRY_OFFER);
    FOR_EACH (offer, offers)
        if (!str_equal(offer->replica, replica->record.name) && replica_has_all(replica, offer_decode(arena, offer)))
            LIST_ADD(arena, &wanted, (Entry){ ENTRY_RECEIPT, { 0, offer->numbers[0], offer->numbers[1] } });
    salvage_list_lacks(replica, arena, &wanted);
    if (replica->has_had_turn)
        replica->pause_until_ns = 0;
    replica->has_had_turn = false;
    if (replica->pause_until_ns > wall_clock_ns())
        LIST_ADD(arena, &wanted, (Entry){ ENTRY_PAUSE, { 0, replica->pause_until_ns } });
    return say(replica, arena, zk, wanted);
}

bool presence_withdraw(Replica *replica, Arena *arena, Zk *zk)
{
    return say(replica, arena, zk, (Entries){ 0 });
}

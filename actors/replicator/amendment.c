#include "actors/replicator/amendment.h"

#include "runtime/base/clock.h"

#define MOST_FORGETTINGS 256

Amendment amendment_begin(Arena *arena, const Ledger *ledger)
{
    Amendment amendment = { arena, ledger, ledger->head, .is_removed = ARENA_ZEROED(arena, bool, ledger->entries.count),
                            .forgettings = { ledger->forgettings.items, ledger->forgettings.count } };
    Head *head = &amendment.head;
    if (head->position) {
        head->position++;
        return amendment;
    }
    head->position = head->epoch = head->founded = wall_clock_ns() / 1000;
    amendment_add(&amendment, (Entry){ ENTRY_FORMAT, { LEDGER_FORMAT } });
    LIST_ADD(arena, &amendment.steps, (ZkStep){ ZK_CREATE, ledger_tokens_folder(arena, ledger->path, head->founded) });
    return amendment;
}

void amendment_add(Amendment *amendment, Entry entry)
{
    LIST_ADD(amendment->arena, &amendment->added, entry_named(amendment->arena, entry));
}

void amendment_remove(Amendment *amendment, const Entry *entry)
{
    amendment->is_removed[entry - amendment->ledger->entries.items] = true;
}

bool amendment_removes(const Amendment *amendment, const Entry *entry)
{
    return amendment->is_removed[entry - amendment->ledger->entries.items];
}

void amendment_require(Amendment *amendment, const Entry *entry)
{
    Arena *arena = amendment->arena;
    LIST_ADD(arena, &amendment->steps, (ZkStep){ ZK_CHECK, entry_path(arena, amendment->ledger->path, entry) });
}

void amendment_add_part(Amendment *amendment, AgreedPart part)
{
    part.part.commit_time = time(NULL);
    amendment_add(amendment, (Entry){ ENTRY_PART,
                                      { amendment->head.position, amendment->added.count },
                                      .data = agreed_part_encode(amendment->arena, part) });
}

/* For the kinds of which there is only one. */
static void replace(Amendment *amendment, Entry entry)
{
    Entries old = ledger_entries(amendment->ledger, entry.kind);
    FOR_EACH (replaced, old)
        amendment_remove(amendment, replaced);
    amendment_add(amendment, entry);
}

void amendment_define(Amendment *amendment, u64 schema_version, Str definition)
{
    replace(amendment, (Entry){ ENTRY_DEFINITION, { amendment->head.position, schema_version }, .data = definition });
}

void amendment_forget(Amendment *amendment, Forgetting forgetting)
{
    LIST_ADD(amendment->arena, &amendment->forgettings, forgetting);
    amendment->forgets = true;
}

/* The oldest give way to one that forgets all that they did, and more. */
static Forgettings shorten(Forgettings all)
{
    if (all.count <= MOST_FORGETTINGS)
        return all;
    Forgettings kept = { all.items + all.count - MOST_FORGETTINGS, MOST_FORGETTINGS };
    Forgetting wide = { 0 };
    for (const Forgetting *old = all.items; old <= kept.items; old++)
        wide.to = MAX(wide.to, old->to);
    kept.items[0] = wide;
    return kept;
}

void amendment_finish(Amendment *amendment, ZkSteps *steps)
{
    Arena *arena = amendment->arena;
    const Ledger *ledger = amendment->ledger;
    if (amendment->forgets)
        replace(amendment, (Entry){ ENTRY_FORGETTINGS,
                                    { amendment->head.position },
                                    .data = forgettings_encode(arena, shorten(amendment->forgettings)) });
    Entry head = { ENTRY_HEAD };
    memcpy(head.numbers, &amendment->head, sizeof amendment->head);
    replace(amendment, head);
    FOR_EACH (step, amendment->steps)
        LIST_ADD(arena, steps, *step);
    FOR_EACH (entry, ledger->entries)
        if (amendment_removes(amendment, entry))
            LIST_ADD(arena, steps, (ZkStep){ ZK_DELETE, entry_path(arena, ledger->path, entry) });
    FOR_EACH (entry, amendment->added)
        LIST_ADD(arena, steps, (ZkStep){ ZK_CREATE, entry_path(arena, ledger->path, entry), entry->data });
}

bool amendment_try(Amendment *amendment, Zk *zk)
{
    ZkSteps steps = { 0 };
    amendment_finish(amendment, &steps);
    return zk_transact(zk, amendment->arena, steps) == ZK_OK;
}

Ledger amendment_result(Arena *arena, const Amendment *amendment)
{
    Entries entries = { 0 };
    FOR_EACH (entry, amendment->ledger->entries)
        if (!amendment_removes(amendment, entry))
            LIST_ADD(arena, &entries, entry_copy(arena, entry));
    FOR_EACH (entry, amendment->added)
        LIST_ADD(arena, &entries, entry_copy(arena, entry));
    return ledger_of(arena, amendment->ledger->path, entries);
}

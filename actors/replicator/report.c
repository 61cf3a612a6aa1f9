#include "actors/replicator/report.h"

#include "sql/engines/replicated/request.h"

static ReplicaFetch describe_fetch(const Replica *replica, const AgreedPart *agreed)
{
    ReplicaFetch fetch = { agreed->part, agreed->maker };
    FOR_EACH (piece, agreed->part.pieces) {
        const Want *want = wants_find(replica->wants, piece->digest);
        if (!want)
            continue;
        fetch.is_running |= want->is_started;
        fetch.tries = MAX(fetch.tries, want->tries);
        if (ledger_count_present(&replica->ledger) < 2)
            fetch.error = STR("No other replica is active");
        else if (want->problem)
            fetch.error = str_of(want->problem);
    }
    return fetch;
}

static void describe_ledger(Arena *arena, const Replica *replica, ReplicaReport *report)
{
    const Ledger *ledger = &replica->ledger;
    report->commits = ledger->head.position - ledger->head.founded;
    Entries members = ledger_entries(ledger, ENTRY_MEMBER);
    FOR_EACH (member, members)
        LIST_ADD(arena, &report->members,
                 (ReplicaMember){ member->replica, ledger_find(ledger, ENTRY_PRESENCE, member->replica) != NULL });
    u32 present = ledger_count_present(ledger);
    FOR_EACH (agreed, ledger->parts) {
        bool is_fetched = !agreed->is_shown || agreed->is_faulty;
        if (is_fetched)
            LIST_ADD(arena, &report->fetches, describe_fetch(replica, agreed));
        if (is_fetched || (agreed->copies > present && ledger_copies_to_rewrite(ledger, agreed->copies) > present))
            LIST_ADD(arena, &report->unmergeable, agreed->part);
    }
}

Str report_encode(Arena *arena, const Replica *replica, bool has_session)
{
    ReplicaReport report = { has_session, replica && replica->is_ready };
    if (replica)
        report.update_time = replica->update_time;
    if (report.is_writable)
        describe_ledger(arena, replica, &report);
    else if (replica)
        report.error = str_of(replica->error.message);
    Buffer out = { arena };
    replica_report_transfer(&(Transfer){ arena, &out }, &report);
    return buffer_finish(&out);
}

#include "actors/replicator/salvage.h"

#include "runtime/base/log.h"

#define MOST_LACKS 64

/* The places of ENTRY_LACK's numbers. */
enum { LACK_POSITION = 1, LACK_INDEX, LACK_PIECE, LACK_ROSTER, LACK_ROWS };

static u64 rows_instead(const Replica *replica, const CatalogPart *lacking)
{
    u64 rows = 0;
    FOR_EACH (part, replica->table.parts)
        rows += parts_overlap(part, lacking) ? part->rows : 0;
    return rows;
}

/* A piece that all lack cannot appear later, unless the roster changes. One in a damaged record may be there still. */
void salvage_list_lacks(const Replica *replica, Arena *arena, Entries *entries)
{
    const Ledger *ledger = &replica->ledger;
    u32 members = ledger_entries(ledger, ENTRY_MEMBER).count;
    if (!replica->wants.count || ledger_count_present(ledger) < members)
        return;
    FOR_EACH (part, replica->table.parts)
        if (part->is_damaged)
            return;
    u32 count = 0;
    FOR_EACH (agreed, ledger->parts) {
        for (u32 i = 0; !agreed->is_shown && i < agreed->part.pieces.count && count < MOST_LACKS; i++) {
            PieceDigest digest = agreed->part.pieces.items[i].digest;
            const Want *want = wants_find(replica->wants, digest);
            if (!want || want->tries < members - 1 || replica_find_piece(replica, digest))
                continue;
            const u64 *numbers = agreed->entry->numbers;
            LIST_ADD(
                arena, entries,
                (Entry){ ENTRY_LACK,
                         { 0, numbers[0], numbers[1], i, ledger->head.roster, rows_instead(replica, &agreed->part) } });
            count++;
        }
    }
}

static bool all_lack_and_none_has_more(const Ledger *ledger, Entries lacks, const Entry *own)
{
    Entries members = ledger_entries(ledger, ENTRY_MEMBER);
    FOR_EACH (member, members) {
        bool agrees = false;
        FOR_EACH (lack, lacks)
            agrees |= str_equal(lack->replica, member->replica) &&
                      memcmp(lack->numbers + LACK_POSITION, own->numbers + LACK_POSITION,
                             (LACK_ROWS - LACK_POSITION) * sizeof(u64)) == 0 &&
                      lack->numbers[LACK_ROWS] <= own->numbers[LACK_ROWS];
        if (!agrees)
            return false;
    }
    return own->numbers[LACK_ROSTER] == ledger->head.roster;
}

/* Parts that were written for another definition do not come back. Each replica detaches those. */
static void give_up(Replica *replica, Arena *arena, Zk *zk, const AgreedPart *lost)
{
    const Ledger *ledger = &replica->ledger;
    Amendment amendment = amendment_begin(arena, ledger);
    u64 position = amendment.head.epoch = amendment.head.position;
    amendment_remove(&amendment, lost->entry);
    amendment_forget(&amendment, (Forgetting){ lost->part, lost->since, lost->entry->numbers[0], position });
    u64 rows = 0;
    FOR_EACH (part, replica->table.parts) {
        if (replica->table.schema_version != ledger->schema_version || !parts_overlap(part, &lost->part) ||
            part->first_block < lost->part.first_block || part->last_block > lost->part.last_block)
            continue;
        amendment_add_part(&amendment,
                           (AgreedPart){ *part, lost->since, position, lost->copies, replica->record.name });
        rows += part->rows;
    }
    if (amendment_try(&amendment, zk))
        log_warning("no replica of %s has the part %s of %lu rows, so it gives way to older parts of %lu",
                    ledger->path.data, catalog_part_name(arena, &lost->part).data, lost->part.rows, rows);
    replica_expect_news(replica);
}

void salvage_try(Replica *replica, Arena *arena, Zk *zk)
{
    const Ledger *ledger = &replica->ledger;
    Entries lacks = ledger_entries(ledger, ENTRY_LACK);
    FOR_EACH (lack, lacks) {
        if (!str_equal(lack->replica, replica->record.name) || !all_lack_and_none_has_more(ledger, lacks, lack))
            continue;
        FOR_EACH (agreed, ledger->parts) {
            const u64 *numbers = agreed->entry->numbers;
            if (numbers[0] == lack->numbers[LACK_POSITION] && numbers[1] == lack->numbers[LACK_INDEX])
                return give_up(replica, arena, zk, agreed);
        }
    }
}

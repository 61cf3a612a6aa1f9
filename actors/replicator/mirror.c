#include "actors/replicator/mirror.h"

#include "actors/board.h"
#include "sql/engines/replicated/request.h"
#include "storage/catalog/reader.h"

static const CatalogMutation *find_stored(CatalogMutations stored, u64 table, u64 number)
{
    FOR_EACH (mutation, stored)
        if (mutation->table == table && mutation->number == number)
            return mutation;
    return NULL;
}

static bool is_agreed(const Ledger *ledger, u64 number)
{
    FOR_EACH (agreed, ledger->mutations)
        if (agreed->mutation.number == number)
            return true;
    return false;
}

Mirroring mirror_mutations(const Replica *replica, Context *context, Change *change, bool is_current)
{
    const Ledger *ledger = &replica->ledger;
    u64 table = replica->record.table;
    bool is_joining = !replica->record.epoch;
    Mirroring mirroring = { ledger->head.founded };
    FOR_EACH (agreed, ledger->mutations)
        mirroring.stamp = MAX(mirroring.stamp, agreed->entry->numbers[0]);
    mirroring.stamp = 2 * mirroring.stamp + is_current;
    if (mirroring.stamp == replica->mirrored)
        return mirroring;

    CatalogMutations stored = catalog_list_mutations(context->host->catalog(context), context->arena);
    /* The ledger keeps only the last few that have ended. On joining, one that it lacks is from another ledger. */
    FOR_EACH (old, stored) {
        if (old->table != table || old->state != MUTATION_PENDING || !is_current || is_agreed(ledger, old->number))
            continue;
        CatalogMutation ended = { .number = old->number, .state = is_joining ? MUTATION_KILLED : MUTATION_DONE };
        change_add(change, (Operation){ CHANGE_END_MUTATION, .table = table, .mutation = ended });
        mirroring.ends_any = true;
    }
    FOR_EACH (agreed, ledger->mutations) {
        const CatalogMutation *mutation = &agreed->mutation;
        const CatalogMutation *old = is_joining ? NULL : find_stored(stored, table, mutation->number);
        if (!old) {
            u64 asker = agreed->asker == replica->record.id ? mutation->transaction
                                                            : FOREIGN_TRANSACTION | board->next_transaction++;
            change_add(change,
                       (Operation){ CHANGE_ADD_MUTATION, .table = table, .number = asker, .mutation = *mutation });
        }
        bool has_ended = mutation->state == MUTATION_DONE ? is_current : mutation->state != MUTATION_PENDING;
        if (has_ended && (!old || old->state == MUTATION_PENDING)) {
            change_add(change, (Operation){ CHANGE_END_MUTATION, .table = table, .mutation = *mutation });
            mirroring.ends_any = true;
        }
    }
    return mirroring;
}

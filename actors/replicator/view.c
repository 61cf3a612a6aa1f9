/* The rules, which hold across any crash because each update is one commit:
 *
 * - A replica enters the ledger's epoch only when it has every part that is newer than its own epoch. So a mutation, an
 *   ALTER or a command on partitions shows whole or not at all.
 * - A part shows once the replica has it and all that were committed with it.
 * - A part that the ledger has lost goes when its successor shows, or if it has none, when the epoch is entered. */
#include "actors/replicator/view.h"

#include <stdlib.h>

#include "actors/board.h"
#include "actors/replicator/commits.h"
#include "actors/replicator/mirror.h"
#include "sql/engines/commit.h"
#include "sql/engines/replicated/definition.h"
#include "sql/engines/replicated/request.h"

typedef LIST(u64) Numbers;

/* What an update makes of one of the ledger's parts. */
typedef struct {
    bool is_held;  /* it has a sound copy of each piece */
    bool is_added; /* by this update */
} Standing;

typedef struct {
    Replica *replica;
    const Ledger *ledger;
    Arena *arena;
    Change change;
    Standing *standings;
    bool is_joining;
    u64 epoch;    /* that it shows afterwards */
    Wants needed; /* the pieces of parts that it does not show yet, and of offers */
} Update;

static Standing *standing_of(const Update *update, const AgreedPart *agreed)
{
    return &update->standings[agreed - update->ledger->parts.items];
}

static void survey(Update *update)
{
    Replica *replica = update->replica;
    const Ledger *ledger = update->ledger;
    FOR_EACH (agreed, ledger->parts) {
        agreed->is_shown = agreed->is_faulty = false;
        standing_of(update, agreed)->is_held = replica_has_all(replica, agreed->part.pieces);
    }
    FOR_EACH (part, replica->table.parts) {
        AgreedPart *agreed = ledger_match(ledger, part);
        if (!agreed)
            continue;
        agreed->is_shown = true;
        FOR_EACH (piece, part->pieces)
            agreed->is_faulty |= replica_suspects(replica, piece);
    }
    update->epoch = ledger->head.epoch;
    FOR_EACH (agreed, ledger->parts)
        if (!update->is_joining && !agreed->is_shown && !standing_of(update, agreed)->is_held &&
            agreed->epoch > replica->record.epoch)
            update->epoch = replica->record.epoch;
}

static bool is_current(const Update *update)
{
    return update->epoch == update->ledger->head.epoch;
}

static int compare_numbers(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(u64));
}

static void choose_additions(Update *update)
{
    const Ledger *ledger = update->ledger;
    if (!is_current(update) && update->replica->table.schema_version != ledger->schema_version)
        return;
    Numbers incomplete = { 0 };
    FOR_EACH (agreed, ledger->parts)
        if (!agreed->is_shown && !standing_of(update, agreed)->is_held)
            LIST_ADD(update->arena, &incomplete, agreed->entry->numbers[0]);
    if (incomplete.count)
        qsort(incomplete.items, incomplete.count, sizeof(u64), compare_numbers);
    FOR_EACH (agreed, ledger->parts) {
        Standing *standing = standing_of(update, agreed);
        bool awaits_others = incomplete.count && bsearch(agreed->entry->numbers, incomplete.items, incomplete.count,
                                                         sizeof(u64), compare_numbers);
        standing->is_added = standing->is_held &&
                             (agreed->is_shown ? agreed->is_faulty : agreed->epoch <= update->epoch && !awaits_others);
    }
}

static void need_pieces(Update *update, PartPieces pieces, Str source)
{
    FOR_EACH (piece, pieces)
        LIST_ADD(update->arena, &update->needed,
                 (Want){ piece->digest, piece->bytes, piece->file.transaction != 0, source });
}

static void list_needs(Update *update)
{
    FOR_EACH (agreed, update->ledger->parts)
        if ((!agreed->is_shown || agreed->is_faulty) && !standing_of(update, agreed)->is_added)
            need_pieces(update, agreed->part.pieces, agreed->maker);
    Entries offers = ledger_entries(update->ledger, ENTRY_OFFER);
    FOR_EACH (offer, offers)
        if (!str_equal(offer->replica, update->replica->record.name))
            need_pieces(update, offer_decode(update->arena, offer), offer->replica);
    if (update->needed.count)
        qsort(update->needed.items, update->needed.count, sizeof(Want), digests_compare);
}

typedef enum { KEEP, REMOVE, DETACH } Fate;

static bool was_given_up(const Update *update, const CatalogPart *part)
{
    FOR_EACH (forgetting, update->ledger->forgettings)
        if (forgetting->lost_at > update->replica->record.epoch && parts_overlap(&forgetting->range, part))
            return true;
    return false;
}

/* Rows that no statement has removed are never deleted. */
static Fate fate_of(const Update *update, const CatalogPart *part)
{
    const AgreedPart *same = ledger_match(update->ledger, part);
    if (same)
        return standing_of(update, same)->is_added ? REMOVE : KEEP;
    if (update->is_joining)
        return DETACH;
    bool has_successor = false;
    FOR_EACH_OVERLAP (successor, update->ledger, part) {
        if (standing_of(update, successor)->is_added || successor->is_shown)
            return REMOVE;
        has_successor = true;
    }
    /* A damaged record may have the wrong blocks. */
    if (has_successor || !is_current(update) || (part->is_damaged && update->needed.count))
        return KEEP;
    return was_given_up(update, part) ? DETACH : REMOVE;
}

/* Returns whether any that it removes lay in the catalog itself. */
static bool remove_parts(Update *update)
{
    Change *change = &update->change;
    const CatalogTable *table = &update->replica->table;
    PartPieces kept = { 0 };
    bool has_shelf = false;
    bool removes_inline = false;
    FOR_EACH (part, table->parts) {
        Fate fate = fate_of(update, part);
        if (fate == KEEP)
            continue;
        change_remove_part(change, table, part);
        FOR_EACH (piece, part->pieces) {
            removes_inline |= !piece->file.transaction;
            if (wants_find(update->needed, piece->digest))
                LIST_ADD(update->arena, &kept, *piece);
        }
        if (fate == DETACH && !has_shelf)
            change_add(change, (Operation){ CHANGE_CREATE_SHELF, .table = table->id, .definition = table->definition });
        if (fate == DETACH)
            change_put_part(change, &(CatalogTable){ NEW_TABLE }, part);
        has_shelf |= fate == DETACH;
    }
    if (kept.count)
        change_add(change, (Operation){ CHANGE_ADD_HOLD, .table = table->id, .number = board->next_transaction++,
                                        .part.pieces = kept });
    return removes_inline;
}

static void redefine(Update *update)
{
    const CatalogTable *table = &update->replica->table;
    const Ledger *ledger = update->ledger;
    if (!update->is_joining && (!is_current(update) || table->schema_version == ledger->schema_version))
        return;
    change_add(&update->change,
               (Operation){ CHANGE_ALTER_TABLE, .table = table->id, .source = table->source,
                            .definition = replicated_adopt(update->arena, table->definition, ledger->definition) });
    change_add_about(&update->change, CHANGE_SET_SCHEMA_VERSION, table, ledger->schema_version);
}

/* Returns whether it adds any. */
static bool add_parts(Update *update)
{
    CatalogTable table = { update->replica->table.id, .schema_version = update->ledger->schema_version };
    bool adds = false;
    FOR_EACH (agreed, update->ledger->parts) {
        if (!standing_of(update, agreed)->is_added)
            continue;
        CatalogPart part = agreed->part;
        part.pieces = (PartPieces){ 0 };
        FOR_EACH (piece, agreed->part.pieces) {
            PartPiece own = *replica_sound_piece(update->replica, piece->digest);
            own.label = piece->label;
            LIST_ADD(update->arena, &part.pieces, own);
        }
        change_put_part(&update->change, &table, &part);
        adds = true;
    }
    return adds;
}

static void release_holds(Update *update)
{
    FOR_EACH (hold, update->replica->holds) {
        bool is_needed = commits_use_hold(hold->id);
        FOR_EACH (piece, hold->pieces)
            is_needed |= wants_find(update->needed, piece->digest) != NULL;
        if (!is_needed)
            change_add(&update->change, (Operation){ CHANGE_REMOVE_HOLD, .number = hold->id });
    }
}

/* Up to this block it shows all the rows that there are. */
static u64 last_whole_block(const Update *update)
{
    u64 block = update->ledger->head.last_block;
    FOR_EACH (agreed, update->ledger->parts)
        if (!agreed->is_shown && !standing_of(update, agreed)->is_added)
            block = MIN(block, agreed->part.first_block - 1);
    return block;
}

/* The one that has been present longest. Two that both think so only waste work. */
static bool leads(const Replica *replica)
{
    Entries present = ledger_entries(&replica->ledger, ENTRY_PRESENCE);
    FOR_EACH (presence, present)
        if (presence->numbers[0] < replica->visit)
            return false;
    return true;
}

/* A mutation runs where it was asked for, so that its subqueries read that host's tables. */
static u64 runnable_mutation(const Update *update, u64 whole_block)
{
    const Ledger *ledger = update->ledger;
    const AgreedMutation *next = ledger_next_mutation(ledger);
    if (!next || !is_current(update) || whole_block < next->mutation.number)
        return 0;
    u32 present = ledger_count_present(ledger);
    FOR_EACH (agreed, ledger->parts)
        if (agreed->copies > present && ledger_copies_to_rewrite(ledger, agreed->copies) > present)
            return 0;
    Entries members = ledger_entries(ledger, ENTRY_MEMBER);
    FOR_EACH (member, members)
        if (member->numbers[0] == next->asker && ledger_find(ledger, ENTRY_PRESENCE, member->replica))
            return next->asker == update->replica->record.id ? next->mutation.number : 0;
    return leads(update->replica) ? next->mutation.number : 0;
}

static bool note_role(Change *change, const CatalogReplica *old, CatalogReplica record)
{
    bool differs = record.epoch != old->epoch || record.leads != old->leads || record.runnable != old->runnable;
    if (differs)
        change_add(change, (Operation){ CHANGE_PUT_REPLICA, .table = record.table, .replica = record });
    return differs;
}

static void keep_wants(const Update *update)
{
    Replica *replica = update->replica;
    Arena *arena = twin_begin(&replica->wants_memory);
    Wants wants = { 0 };
    FOR_EACH (needed, update->needed) {
        if (replica_sound_piece(replica, needed->digest) || wants_find(wants, needed->digest))
            continue;
        const Want *old = wants_find(replica->wants, needed->digest);
        Want want = old ? *old : *needed;
        want.source = str_copy(arena, needed->source);
        LIST_ADD(arena, &wants, want);
    }
    replica->wants = wants;
    twin_swap(&replica->wants_memory);
}

/* False if there was nothing to change. */
static bool update_once(Replica *replica, Context *context)
{
    const CatalogTable *table = &replica->table;
    Update update = { replica,
                      &replica->ledger,
                      context->arena,
                      commit_begin(context),
                      ARENA_ZEROED(context->arena, Standing, replica->ledger.parts.count),
                      !replica->record.epoch };
    Change *change = &update.change;
    survey(&update);
    choose_additions(&update);
    list_needs(&update);

    change_add(change, (Operation){ CHANGE_AS_REPLICATOR });
    bool removes_inline = remove_parts(&update);
    redefine(&update);
    bool adds = add_parts(&update);
    release_holds(&update);
    Mirroring mirroring = mirror_mutations(replica, context, change, is_current(&update));
    if (mirroring.ends_any && removes_inline)
        change_add(change, (Operation){ CHANGE_ERASE });
    u64 whole_block = last_whole_block(&update);
    u64 last_block = update.is_joining ? whole_block : MAX(whole_block, table->last_block);
    if (adds || last_block != table->last_block)
        change_add_about(change, CHANGE_SET_LAST_BLOCK, table, last_block);
    CatalogReplica record = replica->record;
    record.epoch = update.epoch;
    record.leads = leads(replica);
    record.runnable = runnable_mutation(&update, whole_block);
    bool has_new_role = note_role(change, &replica->record, record);

    bool changes = change->operations.count > 1;
    if (changes)
        commit_change(context, change);
    else
        keep_wants(&update);
    replica->mirrored = mirroring.stamp;
    if (has_new_role || mirroring.ends_any)
        event_notify(&board->mutation_news);
    return changes;
}

void view_update(Replica *replica, Context *context)
{
    while (!replica->is_gone && update_once(replica, context))
        replica_load(replica, context);
    replica->has_news = true;
    replica->update_time = context->query->start_time;
}

void view_withdraw(Replica *replica, Context *context)
{
    const CatalogReplica *old = replica_record(context, replica->record.table);
    Change change = commit_begin(context);
    if (old && note_role(&change, old, (CatalogReplica){ old->table, old->path, old->name, old->id, old->epoch }))
        commit_try(context, &change);
}

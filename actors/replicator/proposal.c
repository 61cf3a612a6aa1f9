#include "actors/replicator/proposal.h"

#include <stdlib.h>

#include "actors/replicator/tokens.h"
#include "runtime/base/clock.h"
#include "sql/engines/replicated/request.h"

#define ENDED_MUTATIONS_KEPT 32

typedef struct {
    Proposal proposal;
    const Replica *replica;
    const Ledger *ledger;
    const Motion *motion;
    u64 schema_version;
    CatalogParts by_id; /* the replica's parts */
    bool starts_epoch;
} Drafter;

/* The first objection stands. */
static void object(Drafter *drafter, bool is_shown_here)
{
    if (drafter->proposal.verdict == VERDICT_SOUND)
        drafter->proposal.verdict = is_shown_here ? VERDICT_CONFLICT : VERDICT_EARLY;
}

static void expect_schema(Drafter *drafter, u64 version)
{
    if (version != drafter->schema_version)
        object(drafter, drafter->replica->table.schema_version == drafter->ledger->schema_version);
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(&((const CatalogPart *)a)->id, &((const CatalogPart *)b)->id, sizeof(u64));
}

static const CatalogPart *find_own_part(Drafter *drafter, const CatalogPart *named)
{
    CatalogParts own = drafter->replica->table.parts;
    if (!own.count)
        return NULL;
    if (!drafter->by_id.count) {
        Arena *arena = drafter->proposal.amendment.arena;
        drafter->by_id = (CatalogParts){ arena_copy(arena, own.items, own.count * sizeof *named), own.count };
        qsort(drafter->by_id.items, own.count, sizeof *named, compare_ids);
    }
    return bsearch(named, drafter->by_id.items, own.count, sizeof *named, compare_ids);
}

static void remove_part(Drafter *drafter, const Operation *operation)
{
    const CatalogPart *own = find_own_part(drafter, &operation->part);
    const AgreedPart *agreed = own ? ledger_match(drafter->ledger, own) : NULL;
    /* So that one whose record is damaged can be dropped, where no replica can repair it. */
    if (own && own->is_damaged)
        agreed = ledger_first_overlap(drafter->ledger, own);
    if (!agreed || (own->is_damaged && agreed->part.level != own->level))
        object(drafter, !own);
    else
        amendment_remove(&drafter->proposal.amendment, agreed->entry);
}

static void truncate_table(Drafter *drafter)
{
    Amendment *amendment = &drafter->proposal.amendment;
    FOR_EACH (agreed, drafter->ledger->parts)
        amendment_remove(amendment, agreed->entry);
    amendment_forget(amendment, (Forgetting){ .to = amendment->head.position });
    drafter->starts_epoch = true;
}

static void add_mutation(Drafter *drafter, const Operation *operation)
{
    Amendment *amendment = &drafter->proposal.amendment;
    AgreedMutation added = { operation->mutation, drafter->replica->record.id };
    added.mutation.number = ++amendment->head.last_block;
    added.mutation.transaction = drafter->motion->transaction;
    amendment_add(amendment, (Entry){ ENTRY_MUTATION,
                                      { amendment->head.position, added.mutation.number },
                                      .data = agreed_mutation_encode(amendment->arena, added) });
}

static void end_mutation(Drafter *drafter, const Operation *operation)
{
    Amendment *amendment = &drafter->proposal.amendment;
    const AgreedMutation *pending = NULL;
    u32 ended_count = 0;
    for (u32 i = drafter->ledger->mutations.count; i-- > 0;) {
        const AgreedMutation *agreed = &drafter->ledger->mutations.items[i];
        if (agreed->mutation.state == MUTATION_PENDING && agreed->mutation.number == operation->mutation.number)
            pending = agreed;
        else if (agreed->mutation.state != MUTATION_PENDING && ++ended_count >= ENDED_MUTATIONS_KEPT)
            amendment_remove(amendment, agreed->entry);
    }
    if (!pending && !operation->optional)
        fail(ABORTED, "The mutation was killed, or another replica has run it");
    if (!pending)
        return;
    AgreedMutation ended = { operation->mutation, pending->asker };
    ended.mutation.transaction = pending->mutation.transaction;
    ended.mutation.command = pending->mutation.command;
    amendment_remove(amendment, pending->entry);
    amendment_add(amendment, (Entry){ ENTRY_MUTATION,
                                      { amendment->head.position, ended.mutation.number },
                                      .data = agreed_mutation_encode(amendment->arena, ended) });
    drafter->starts_epoch |= ended.mutation.state == MUTATION_DONE;
}

static void expect_last_block(Drafter *drafter, u64 block)
{
    if (block == drafter->ledger->head.last_block)
        return;
    drafter->proposal.is_overtaken = true;
    object(drafter, drafter->replica->table.last_block == drafter->ledger->head.last_block ||
                        drafter->replica->table.last_block != block);
}

/* All but the adding of parts and tokens, which depends on the rest. */
static void take_operation(Drafter *drafter, const Operation *operation)
{
    Amendment *amendment = &drafter->proposal.amendment;
    switch (operation->kind) {
    case CHANGE_EXPECT_SCHEMA:
    case CHANGE_ADD_PART:
        return expect_schema(drafter, operation->number);
    case CHANGE_EXPECT_LAST_BLOCK:
        return expect_last_block(drafter, operation->number);
    case CHANGE_EXPECT_NO_MUTATION:
        return ledger_next_mutation(drafter->ledger) ? object(drafter, true) : (void)0;
    case CHANGE_ALTER_TABLE:
        drafter->starts_epoch = true;
        return amendment_define(amendment, ++drafter->schema_version, operation->definition);
    case CHANGE_REMOVE_PART:
        drafter->starts_epoch |= !drafter->motion->is_merge;
        return remove_part(drafter, operation);
    case CHANGE_TRUNCATE_TABLE:
        return truncate_table(drafter);
    case CHANGE_FORGET_TOKENS:
        return amendment_forget(
            amendment, (Forgetting){ .range.partition = operation->part.partition, .to = amendment->head.position });
    case CHANGE_ADD_MUTATION:
        return add_mutation(drafter, operation);
    case CHANGE_END_MUTATION:
        return end_mutation(drafter, operation);
    default:
        return;
    }
}

/* It takes over the oldest rows and the largest quorum of those that it replaces. */
static void add_rewritten(Drafter *drafter, AgreedPart added)
{
    Amendment *amendment = &drafter->proposal.amendment;
    added.epoch = amendment->head.epoch;
    FOR_EACH_OVERLAP (old, drafter->ledger, &added.part) {
        if (!amendment_removes(amendment, old->entry))
            object(drafter, old->is_shown);
        added.since = MIN(added.since, old->since);
        added.copies = MAX(added.copies, old->copies);
    }
    FOR_EACH (agreed, drafter->ledger->mutations)
        if (agreed->mutation.state == MUTATION_PENDING && !amendment_removes(amendment, agreed->entry) &&
            agreed->mutation.number >= added.part.first_block && agreed->mutation.number <= added.part.last_block)
            object(drafter, true);
    drafter->proposal.copies = MAX(drafter->proposal.copies, ledger_copies_to_rewrite(drafter->ledger, added.copies));
    amendment_add_part(amendment, added);
}

/* Of replicas that all ask for a pause, the one whose pause ends first goes first. */
static bool must_yield(const Replica *replica)
{
    u64 now_ns = wall_clock_ns();
    u64 own_ns = replica->pause_until_ns > now_ns ? replica->pause_until_ns : UINT64_MAX;
    Entries pauses = ledger_entries(&replica->ledger, ENTRY_PAUSE);
    FOR_EACH (pause, pauses)
        if (pause->numbers[1] > now_ns && pause->numbers[1] < own_ns &&
            !str_equal(pause->replica, replica->record.name))
            return true;
    return false;
}

static void add_new(Drafter *drafter, AgreedPart added)
{
    Amendment *amendment = &drafter->proposal.amendment;
    u64 quorum = drafter->motion->quorum;
    added.part.first_block = added.part.last_block = ++amendment->head.last_block;
    added.epoch = drafter->starts_epoch ? amendment->head.epoch : 0;
    added.copies = quorum == MAJORITY ? ledger_copies_to_rewrite(drafter->ledger, quorum) : quorum;
    drafter->proposal.copies = MAX(drafter->proposal.copies, added.copies);
    amendment_add_part(amendment, added);
    if (must_yield(drafter->replica))
        object(drafter, false);
}

static void add_parts(Drafter *drafter)
{
    Head *head = &drafter->proposal.amendment.head;
    bool adds = false;
    FOR_EACH (operation, drafter->motion->operations)
        adds |= operation->kind == CHANGE_ADD_PART;
    /* A merge that leaves no rows has no successor to wait for. */
    if (drafter->starts_epoch || (drafter->motion->is_merge && !adds))
        head->epoch = head->position;
    FOR_EACH (operation, drafter->motion->operations) {
        AgreedPart added = { operation->part, head->position, .maker = drafter->replica->record.name };
        if (operation->kind == CHANGE_ADD_PART)
            (added.part.first_block ? add_rewritten : add_new)(drafter, added);
    }
}

Proposal proposal_make(Arena *arena, const Replica *replica, const Motion *motion)
{
    const Ledger *ledger = &replica->ledger;
    Drafter drafter = {
        { .amendment = amendment_begin(arena, ledger) }, replica, ledger, motion, ledger->schema_version
    };
    FOR_EACH (operation, motion->operations)
        take_operation(&drafter, operation);
    add_parts(&drafter);
    return drafter.proposal;
}

/* A statement has one token for a table. */
bool proposal_add_token(Proposal *proposal, Zk *zk, const Motion *motion)
{
    const Operation *any = NULL;
    CatalogNames partitions = { 0 };
    FOR_EACH (operation, motion->operations) {
        if (operation->kind != CHANGE_ADD_TOKEN)
            continue;
        any = operation;
        LIST_ADD(proposal->amendment.arena, &partitions, operation->part.partition);
    }
    return !any || tokens_add(&proposal->amendment, zk, any, partitions);
}

#include "actors/replicator/commits.h"

#include "actors/board.h"
#include "actors/replicator/proposal.h"
#include "actors/replicator/rest.h"
#include "actors/replicator/view.h"
#include "runtime/base/clock.h"
#include "sql/engines/commit.h"

/* How long a merge or a mutation stays on offer while no replica fetches it. */
#define REWRITE_PATIENCE_NS (10 * NS_PER_SECOND)
/* After this many setbacks in a row, a replica asks the others for a pause, so that a busy one cannot starve it. */
#define MOST_SETBACKS 2
#define PAUSE_FOR_VOTE_NS NS_PER_SECOND
#define PAUSE_FOR_COLUMNS_NS (5 * NS_PER_SECOND)

/* The change's part in one replicated table. */
typedef struct {
    u64 table;
    Motion motion;
    PartPieces pieces;
    u64 hold;
    bool is_offered;
} Share;

struct Commit {
    enum { STAGE_NEW, STAGE_HELD, STAGE_IN_DOUBT, STAGE_AGREED } stage;
    u64 id; /* also of the hold whose note is the rest */
    LIST(Share) shares;
    Change rest;
    u64 interest_ns;
    bool is_torn; /* the rest could not be committed */
};

static Share *find_share(const Commit *commit, u64 table)
{
    FOR_EACH (share, commit->shares)
        if (share->table == table)
            return share;
    return NULL;
}

static bool is_for_ledger(const Operation *operation)
{
    return operation_changes_contents(operation) || operation->kind == CHANGE_TRUNCATE_TABLE ||
           (operation_is_expectation(operation) && operation->kind != CHANGE_EXPECT_LINKS);
}

void commits_begin(OpenCall *call)
{
    Arena *arena = call->arena;
    Job *job = &board->jobs[call->caller.job];
    if (job->serial == call->caller.serial && atomic_exchange(&job->attempt.has_reached_replicator, true))
        fail(UNKNOWN_STATUS_OF_INSERT, "The replicator's process died, so this change may or may not have been made");
    Change change = change_decode(arena, call->request.text);
    Commit *commit = ARENA_NEW(arena, Commit, .id = board->next_transaction++, .rest = { arena, change.transaction });
    Motion motion = { .transaction = change.transaction,
                      .quorum = call->request.number,
                      .is_merge = call->caller.is_merge };
    for (Cursor in = cursor_over(call->request.name, UNSUPPORTED_METHOD, "A list of tables"); cursor_left(&in);) {
        Share share = { cursor_varint(&in), motion, .hold = board->next_transaction++ };
        if (!replica_of(share.table))
            call->request.table = share.table;
        LIST_ADD(arena, &commit->shares, share);
    }
    ENSURE(commit->shares.count);
    FOR_EACH (operation, change.operations) {
        Share *share = is_for_ledger(operation) ? find_share(commit, operation->table) : NULL;
        if (!share) {
            if (operation->kind != CHANGE_DISCARD_FILES && operation->kind != CHANGE_ERASE)
                change_add(&commit->rest, *operation);
            continue;
        }
        LIST_ADD(arena, &share->motion.operations, *operation);
        FOR_EACH (piece, operation->part.pieces)
            LIST_ADD(arena, &share->pieces, *piece);
    }
    call->commit = commit;
}

static void hold_pieces(OpenCall *call, Context *context)
{
    Commit *commit = call->commit;
    Change change = commit_begin(context);
    /* The catalog refuses files that were written before it last crashed. */
    change.started_ns = call->caller.started_ns;
    FOR_EACH (share, commit->shares)
        if (share->pieces.count)
            change_add(&change, (Operation){ CHANGE_ADD_HOLD, .table = share->table, .number = share->hold,
                                             .part.pieces = share->pieces });
    rest_hold(&commit->rest, &change, commit->shares.items->table, commit->id);
    commit_change(context, &change);
    commit->stage = STAGE_HELD;
    FOR_EACH (share, commit->shares)
        if (change.operations.count)
            replica_load(replica_of(share->table), context);
}

void commits_resolve(Replica *replica, Context *context, u64 last_commit)
{
    bool is_torn = !rest_finish(replica, context, last_commit);
    FOR_EACH (call, calls) {
        Commit *commit = (*call)->commit;
        if (!commit || commit->stage != STAGE_IN_DOUBT || commit->shares.items->table != replica->record.table)
            continue;
        commit->stage = commit->id == last_commit ? STAGE_AGREED : STAGE_HELD;
        commit->is_torn |= is_torn && commit->id == last_commit;
    }
}

static const Entry *find_own(const Replica *replica, EntryKind kind, u64 number)
{
    Entries entries = ledger_entries(&replica->ledger, kind);
    FOR_EACH (entry, entries)
        if (entry->numbers[0] == replica->visit && (!number || entry->numbers[1] == number) &&
            str_equal(entry->replica, replica->record.name))
            return entry;
    return NULL;
}

/* Counts this one too. The amendment then requires that the offer and those receipts still stand. */
static u64 count_copies(const Replica *replica, const Share *share, Amendment *amendment)
{
    const Entry *offer = find_own(replica, ENTRY_OFFER, share->hold);
    if (!offer)
        return 1;
    amendment_remove(amendment, offer);
    Entries members = ledger_entries(&replica->ledger, ENTRY_MEMBER);
    Entries receipts = ledger_entries(&replica->ledger, ENTRY_RECEIPT);
    u64 copies = 1;
    FOR_EACH (member, members) {
        FOR_EACH (receipt, receipts) {
            if (receipt->numbers[1] != replica->visit || receipt->numbers[2] != share->hold ||
                !str_equal(receipt->replica, member->replica))
                continue;
            amendment_require(amendment, receipt);
            copies++;
            break;
        }
    }
    return copies;
}

static void note_setback(Replica *replica, u32 *count, u64 pause_ns)
{
    if (++*count < MOST_SETBACKS || replica->pause_until_ns > wall_clock_ns())
        return;
    replica->pause_until_ns = wall_clock_ns() + pause_ns;
    replica->has_had_turn = false;
    replica->has_news = true;
}

static void note_outvoted(Replica *replica)
{
    replica->is_outvoted = true;
    replica_expect_news(replica);
    note_setback(replica, &replica->lost_votes, PAUSE_FOR_VOTE_NS);
}

/* The pause ends with the round, so that the calls which are waiting here go through too. */
static void note_success(Replica *replica, const Amendment *amendment)
{
    replica->lost_votes = 0;
    if (amendment->head.epoch == amendment->head.position)
        replica->overtaken = 0;
    replica->has_had_turn = replica->overtaken < MOST_SETBACKS;
}

/* False if it must wait. */
static bool is_sound(OpenCall *call, Replica *replica, const Proposal *proposal)
{
    if (proposal->is_overtaken && proposal->verdict == VERDICT_CONFLICT)
        note_setback(replica, &replica->overtaken, PAUSE_FOR_COLUMNS_NS);
    if (proposal->verdict == VERDICT_CONFLICT || (proposal->verdict == VERDICT_EARLY && call->caller.is_merge))
        fail(CHANGE_CONFLICT, "Another statement changed the table at the same time");
    if (proposal->verdict == VERDICT_EARLY && call_is_overdue(call, 0, call->request.patience_ns))
        fail(TIMEOUT_EXCEEDED,
             "The replica of `%s` is behind the others, so nothing was done. See system.replication_queue",
             replica->table.name.data);
    u32 present = ledger_count_present(&replica->ledger);
    if (proposal->copies > present && !call_has_passed_barrier(call, replica))
        return false;
    if (proposal->copies > present)
        fail(TOO_FEW_LIVE_REPLICAS, "Rows of `%s` need %lu replicas, and %u are active. Nothing was done",
             replica->table.name.data, proposal->copies, present);
    return proposal->verdict == VERDICT_SOUND;
}

static bool has_quorum(OpenCall *call, Share *share, Proposal *proposal)
{
    Replica *replica = replica_of(share->table);
    u64 copies = count_copies(replica, share, &proposal->amendment);
    if (copies >= proposal->copies)
        return true;
    replica->has_news |= !share->is_offered;
    share->is_offered = true;
    bool is_insert = share->motion.quorum;
    if (is_insert ? call_is_overdue(call, 0, call->caller.quorum_patience_ns)
                  : call_is_overdue(call, call->commit->interest_ns, REWRITE_PATIENCE_NS))
        fail(is_insert ? UNKNOWN_STATUS_OF_INSERT : TOO_FEW_LIVE_REPLICAS,
             "Rows of `%s` need %lu replicas, and reached only %lu in time. Nothing was done", replica->table.name.data,
             proposal->copies, copies);
    return false;
}

typedef struct {
    OpenCall *call;
    Context *context;
    Zk *zk;
    Proposal *proposals;
    ZkSteps steps;
} Vote;

static void hold_vote(void *data)
{
    Vote *vote = data;
    Commit *commit = vote->call->commit;
    if (zk_transact(vote->zk, vote->context->arena, vote->steps) != ZK_OK) {
        commit->stage = STAGE_HELD;
        FOR_EACH (share, commit->shares)
            note_outvoted(replica_of(share->table));
        return;
    }
    commit->is_torn = !rest_finish(replica_of(commit->shares.items->table), vote->context, commit->id);
    FOR_EACH (share, commit->shares) {
        Replica *replica = replica_of(share->table);
        if (!replica)
            continue;
        const Amendment *amendment = &vote->proposals[share - commit->shares.items].amendment;
        note_success(replica, amendment);
        replica_amend(replica, amendment);
        share->hold = 0;
        share->is_offered = false;
        view_update(replica, vote->context);
    }
    commit->stage = STAGE_AGREED;
}

/* Whatever goes wrong from here on, the replicas find out the truth when they next visit. */
static void put_to_vote(OpenCall *call, Context *context, Zk *zk, Proposal *proposals)
{
    Commit *commit = call->commit;
    Arena *arena = context->arena;
    Vote vote = { call, context, zk, proposals };
    FOR_EACH (share, commit->shares) {
        Amendment *amendment = &proposals[share - commit->shares.items].amendment;
        const Entry *presence = find_own(replica_of(share->table), ENTRY_PRESENCE, 0);
        if (!presence)
            return;
        if (!proposal_add_token(&proposals[share - commit->shares.items], zk, &share->motion))
            fail(CHANGE_CONFLICT, "Another statement has just inserted the same rows");
        amendment_require(amendment, presence);
        amendment_finish(amendment, &vote.steps);
    }
    const Replica *first = replica_of(commit->shares.items->table);
    const Entry *member = ledger_find(&first->ledger, ENTRY_MEMBER, first->record.name);
    LIST_ADD(arena, &vote.steps,
             (ZkStep){ ZK_SET, entry_path(arena, first->record.path, member), str_format(arena, "%lx", commit->id) });
    if (!zk_steps_fit(vote.steps))
        fail(TOO_MANY_PARTS,
             "The change to `%s` has too many parts for one request to ZooKeeper. Take fewer partitions "
             "at a time",
             first->table.name.data);
    rest_rehearse(&commit->rest, context);
    commit->stage = STAGE_IN_DOUBT;
    Error error;
    if (guard(hold_vote, &vote, &error))
        return;
    FOR_EACH (share, commit->shares)
        if (replica_of(share->table))
            replica_fail(replica_of(share->table), &error);
    if (error.code == KEEPER_EXCEPTION)
        fail_with(&error);
}

static bool are_all_ready(OpenCall *call)
{
    FOR_EACH (share, call->commit->shares) {
        const Replica *replica = replica_of(share->table);
        if (!replica)
            fail(CHANGE_CONFLICT, "The table was dropped while it was being changed");
        if (!call_finds_ready(call, replica))
            return false;
        for (const Share *other = call->commit->shares.items; other < share; other++)
            if (str_equal(replica_of(other->table)->record.path, replica->record.path))
                fail(NOT_IMPLEMENTED, "One statement cannot change two replicas of the same table");
    }
    call->unready_ns = 0;
    return true;
}

static void advance(OpenCall *call, Context *context, Zk *zk)
{
    Commit *commit = call->commit;
    Proposal *proposals = ARENA_ARRAY(context->arena, Proposal, commit->shares.count);
    for (u32 i = 0; i < commit->shares.count; i++) {
        Replica *replica = replica_of(commit->shares.items[i].table);
        if (replica->is_outvoted)
            return;
        proposals[i] = proposal_make(context->arena, replica, &commit->shares.items[i].motion);
        if (!is_sound(call, replica, &proposals[i]))
            return;
    }
    if (commit->stage == STAGE_NEW)
        hold_pieces(call, context);
    if (!are_all_ready(call))
        return;
    bool have_quorums = true;
    for (u32 i = 0; i < commit->shares.count; i++)
        have_quorums &= has_quorum(call, &commit->shares.items[i], &proposals[i]);
    if (have_quorums)
        put_to_vote(call, context, zk, proposals);
}

void commits_serve(OpenCall *call, Context *context, Zk *zk)
{
    if (!are_all_ready(call))
        return;
    if (call->commit->stage < STAGE_IN_DOUBT)
        advance(call, context, zk);
    if (call->commit->is_torn)
        fail(UNFINISHED, "The replicated tables have the change, but another table that it was for has just been "
                         "altered or dropped");
    if (call->commit->stage == STAGE_AGREED)
        call_answer(call, STR(""));
}

void commits_explain(const OpenCall *call, Error *error)
{
    if (!call->commit || call->commit->stage < STAGE_IN_DOUBT || call->commit->is_torn)
        return;
    Error cause = *error;
    error_set(error, UNKNOWN_STATUS_OF_INSERT, "This change may or may not have been made. %s", cause.message);
}

/* One that did not succeed leaves holds to release. */
void commits_end(const OpenCall *call)
{
    if (!call->commit)
        return;
    FOR_EACH (share, call->commit->shares) {
        Replica *replica = replica_of(share->table);
        if (replica && share->hold && call->commit->stage != STAGE_NEW)
            replica->is_due = true;
    }
}

bool commits_use_hold(u64 hold)
{
    FOR_EACH (call, calls) {
        const Commit *commit = (*call)->commit;
        if (!commit)
            continue;
        if (commit->id == hold)
            return true;
        FOR_EACH (share, commit->shares)
            if (share->hold == hold)
                return true;
    }
    return false;
}

void commits_list_offers(const Replica *replica, Arena *arena, Entries *entries)
{
    FOR_EACH (call, calls) {
        const Share *share = (*call)->commit ? find_share((*call)->commit, replica->record.table) : NULL;
        if (share && share->is_offered && (*call)->commit->stage == STAGE_HELD)
            LIST_ADD(arena, entries,
                     (Entry){ ENTRY_OFFER, { 0, share->hold }, .data = offer_encode(arena, share->pieces) });
    }
}

void commits_note_interest(PieceDigest digest)
{
    FOR_EACH (call, calls) {
        Commit *commit = (*call)->commit;
        if (!commit)
            continue;
        FOR_EACH (share, commit->shares)
            FOR_EACH (piece, share->pieces)
                if (digests_compare(&piece->digest, &digest) == 0)
                    commit->interest_ns = clock_now_ns();
    }
}

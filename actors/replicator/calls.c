#include "actors/replicator/calls.h"

#include <stdlib.h>

#include "actors/board.h"
#include "actors/replicator/commits.h"
#include "actors/replicator/membership.h"
#include "actors/replicator/report.h"
#include "actors/replicator/session.h"
#include "actors/replicator/tokens.h"
#include "runtime/base/clock.h"
#include "sql/engines/commit.h"
#include "sql/engines/merge_tree/damage.h"

/* Enough to ride out a reconnection, or the election of ZooKeeper's leader. */
#define ZOOKEEPER_PATIENCE_NS (5 * NS_PER_SECOND)

OpenCalls calls;

static void reply(OpenCall *call, u64 code, Str text)
{
    Buffer out = { call->arena };
    buffer_add(&out, &code, sizeof code);
    buffer_add_str(&out, text);
    channel_reply(call->channel_call, out.data, out.size);
    call->channel_call = NULL;
}

void call_answer(OpenCall *call, Str answer)
{
    reply(call, ERROR_NONE, answer);
}

bool call_is_overdue(const OpenCall *call, u64 since_ns, u64 patience_ns)
{
    return clock_now_ns() - MAX(since_ns, call->arrived_ns) >= patience_ns;
}

bool call_is_abandoned(const OpenCall *call)
{
    const Job *job = &board->jobs[call->caller.job];
    return job->serial != call->caller.serial || query_failed(&job->attempt.query);
}

static bool is_tired_of_waiting(OpenCall *call)
{
    if (!call->unready_ns)
        call->unready_ns = clock_now_ns();
    return call_is_overdue(call, call->unready_ns, MIN(ZOOKEEPER_PATIENCE_NS, call->request.patience_ns));
}

bool call_finds_ready(OpenCall *call, const Replica *replica)
{
    if (replica->is_ready)
        return true;
    if (is_tired_of_waiting(call) || replica->is_outcast)
        fail(TABLE_IS_READ_ONLY, "The replica of `%.*s` is read-only. %s", STR_ARG(replica->table.name),
             replica->error.message);
    return false;
}

/* A call waits for a barrier on the one table that it names. */
bool calls_want_barrier(const Replica *replica)
{
    FOR_EACH (call, calls)
        if ((*call)->wants_barrier && (*call)->request.table == replica->record.table)
            return true;
    return false;
}

void calls_note_barrier(const Replica *replica)
{
    FOR_EACH (call, calls) {
        if (!(*call)->wants_barrier || (*call)->request.table != replica->record.table)
            continue;
        (*call)->wants_barrier = false;
        (*call)->seen = replica->ledger.head;
    }
}

bool call_has_passed_barrier(OpenCall *call, Replica *replica)
{
    call->request.table = replica->record.table;
    call->wants_barrier = !call->seen.position;
    replica->is_due |= call->wants_barrier;
    return !call->wants_barrier;
}

/* NULL if it shows all that the call wants. */
static const char *find_lag(const OpenCall *call, const Replica *replica, Arena *arena)
{
    CatchUp what = call->request.number;
    Str partition = call->request.name;
    if (replica->record.epoch < call->seen.epoch)
        return "the result of an ALTER";
    FOR_EACH (agreed, replica->ledger.parts) {
        bool is_wanted = what == CATCH_UP_ROWS ? !partition.size || str_equal(partition, agreed->part.partition)
                                               : what == CATCH_UP_QUORUM && agreed->copies;
        if (is_wanted && !agreed->is_shown && agreed->since <= call->seen.position)
            return str_format(arena, "the part %s, which the replica '%s' made",
                              catalog_part_name(arena, &agreed->part).data, agreed->maker.data)
                .data;
    }
    return NULL;
}

static void catch_up(OpenCall *call, Replica *replica, Arena *arena)
{
    if (!call_has_passed_barrier(call, replica))
        return;
    const char *lag = find_lag(call, replica, arena);
    if (!lag)
        call_answer(call, STR(""));
    else if (call_is_overdue(call, 0, call->request.patience_ns))
        fail(call->request.number == CATCH_UP_QUORUM ? REPLICA_IS_NOT_IN_QUORUM : TIMEOUT_EXCEEDED,
             "The replica of `%s` could not fetch %s in time. See system.replication_queue", replica->table.name.data,
             lag);
}

static void await_others(OpenCall *call, const Replica *replica)
{
    const Ledger *ledger = &replica->ledger;
    if (!call->seen.position)
        call->seen = ledger->head;
    const Entry *absent = NULL;
    Entries members = ledger_entries(ledger, ENTRY_MEMBER);
    FOR_EACH (member, members) {
        const Entry *presence = ledger_find(ledger, ENTRY_PRESENCE, member->replica);
        if (!presence)
            absent = member;
        else if (presence->numbers[1] < call->seen.epoch)
            return;
    }
    if (absent && call->request.number)
        fail(UNFINISHED, "The change is made, but the replica '%s' is inactive. It will get it when it returns",
             absent->replica.data);
    call_answer(call, STR(""));
}

/* An insert is dropped for a token only after a barrier: its partition may just have been dropped elsewhere. */
static void find_token(OpenCall *call, Replica *replica, Arena *arena, Zk *zk)
{
    CatalogNames partitions = tokens_find(arena, zk, &replica->ledger, call->request.name);
    if (partitions.count && !call_has_passed_barrier(call, replica))
        return;
    Buffer answer = { arena };
    FOR_EACH (partition, partitions)
        buffer_add_sized(&answer, *partition);
    call_answer(call, buffer_finish(&answer));
}

static void suspect_parts(OpenCall *call, Arena *arena)
{
    Error error;
    error_set(&error, CORRUPTED_DATA, "%s", call->request.text.data);
    FOR_EACH (replica, replicas) {
        FOR_EACH (part, (*replica)->table.parts) {
            if (!damage_is_blamed(arena, &error, part))
                continue;
            FOR_EACH (piece, part->pieces)
                replica_suspect_piece(*replica, piece);
        }
    }
    call_answer(call, STR(""));
}

/* It joins as a newcomer, and the call goes on as one that waits for that. */
static void restore(OpenCall *call, Replica *replica, Context *context)
{
    if (replica->is_ready)
        fail(BAD_ARGUMENTS, "ZooKeeper has a record of this replica, so there is nothing to restore");
    if (!replica->is_outcast) {
        call_finds_ready(call, replica);
        return;
    }
    CatalogReplica record = { replica->record.table, replica->record.path, replica->record.name };
    arc4random_buf(&record.id, sizeof record.id);
    commit_operation(context, (Operation){ CHANGE_PUT_REPLICA, .table = record.table, .replica = record });
    replica->is_outcast = false;
    replica->is_due = true;
    call->request.verb = REPLICA_CATCH_UP;
    call->request.number = CATCH_UP_ALTERS;
}

static void serve_for_table(OpenCall *call, Context *context, Zk *zk)
{
    ReplicaVerb verb = call->request.verb;
    Replica *replica = replica_of(call->request.table);
    if (verb == REPLICA_REPORT)
        return call_answer(call, report_encode(context->arena, replica, zk != NULL));
    if (!replica)
        fail(UNKNOWN_TABLE, "The table has just been dropped");
    if (verb == REPLICA_RESTORE)
        return restore(call, replica, context);
    if (!call_finds_ready(call, replica))
        return;
    call->unready_ns = 0;
    if (verb == REPLICA_CATCH_UP)
        catch_up(call, replica, context->arena);
    else if (verb == REPLICA_AWAIT_OTHERS)
        await_others(call, replica);
    else
        find_token(call, replica, context->arena, zk);
}

static void serve_for_path(OpenCall *call, Arena *arena, Zk *zk)
{
    const ReplicaRequest *request = &call->request;
    if (!zk) {
        if (is_tired_of_waiting(call))
            fail(NO_ZOOKEEPER, "%s", session_problem());
    } else if (request->verb == REPLICA_CHECK_JOIN) {
        membership_check_join(arena, zk, request->path, request->name, request->text, request->number);
        call_answer(call, STR(""));
    } else {
        call_answer(call, membership_remove(arena, zk, request->path, request->name, 0) ? STR("1") : STR(""));
    }
}

typedef struct {
    OpenCall *call;
    Context *context;
    Zk *zk;
} Serving;

static void serve(void *data)
{
    const Serving *serving = data;
    OpenCall *call = serving->call;
    ReplicaVerb verb = call->request.verb;
    if (verb == REPLICA_SUSPECT)
        suspect_parts(call, serving->context->arena);
    else if (verb == REPLICA_REVIEW)
        call_answer(call, STR(""));
    else if (call_is_abandoned(call))
        fail(QUERY_WAS_CANCELLED, "The query was cancelled");
    else if (verb == REPLICA_COMMIT)
        commits_serve(call, serving->context, serving->zk);
    else if (verb == REPLICA_CHECK_JOIN || verb == REPLICA_DROP)
        serve_for_path(call, serving->context->arena, serving->zk);
    else
        serve_for_table(call, serving->context, serving->zk);
}

/* One that loses the session waits for the next, like those that come after it. */
static void serve_guarded(OpenCall *call, Context *context, Zk *zk)
{
    Context brief = *context;
    brief.arena = arena_child(context->arena);
    Error error;
    if (!guard(serve, &(Serving){ call, &brief, zk }, &error) && call->channel_call &&
        !(error.code == NO_ZOOKEEPER && zk)) {
        commits_explain(call, &error);
        reply(call, error.code, str_of(error.message));
    }
    arena_destroy(brief.arena);
}

void calls_serve(Context *context, Zk *zk)
{
    FOR_EACH (call, calls)
        serve_guarded(*call, context, zk);
    u32 kept = 0;
    FOR_EACH (call, calls) {
        if ((*call)->channel_call) {
            calls.items[kept++] = *call;
            continue;
        }
        commits_end(*call);
        arena_destroy((*call)->arena);
    }
    calls.count = kept;
}

static void read_request(void *data)
{
    OpenCall *call = data;
    Cursor in = cursor_over(channel_request(call->channel_call), UNSUPPORTED_METHOD, "A request to the replicator");
    ReplicatorRequest *caller = &call->caller;
    memcpy(caller, cursor_take(&in, sizeof *caller), sizeof *caller);
    cursor_expect(&in, caller->verb < REPLICA_VERBS && caller->job < board->job_count, "it is of no known kind");
    ReplicaRequest *request = &call->request;
    *request = (ReplicaRequest){ caller->verb, caller->table, caller->number, .patience_ns = caller->patience_ns };
    request->path = str_copy(call->arena, cursor_sized(&in));
    request->name = str_copy(call->arena, cursor_sized(&in));
    request->text = str_copy(call->arena, cursor_sized(&in));
    if (request->verb == REPLICA_COMMIT)
        commits_begin(call);
}

bool calls_accept(Arena *arena, ChannelListener *listener)
{
    bool needs_review = false;
    for (ChannelCall *accepted; (accepted = channel_accept(listener, 0));) {
        Arena *own = arena_child(arena);
        OpenCall *call = ARENA_NEW(own, OpenCall, own, accepted, .arrived_ns = clock_now_ns());
        Error error;
        if (!guard(read_request, call, &error)) {
            reply(call, error.code, str_of(error.message));
            arena_destroy(own);
            continue;
        }
        ReplicaVerb verb = call->request.verb;
        call->wants_barrier = verb == REPLICA_CATCH_UP;
        needs_review |= verb == REPLICA_REVIEW || verb == REPLICA_CHECK_JOIN ||
                        (call->request.table && !replica_of(call->request.table));
        LIST_ADD(arena, &calls, call);
    }
    return needs_review;
}

/* The replicator is this host's one go-between with ZooKeeper and with other replicas. It works in rounds: each replica
 * that has news catches up with its ledger, then the waiting calls are served, then replicas say how they stand.
 * Between rounds it moves pieces. docs/replication.md has the design. */
#include <unistd.h>

#include "actors/background.h"
#include "actors/replicator/commits.h"
#include "actors/replicator/fetcher.h"
#include "actors/replicator/membership.h"
#include "actors/replicator/presence.h"
#include "actors/replicator/salvage.h"
#include "actors/replicator/sender.h"
#include "actors/replicator/session.h"
#include "actors/replicator/view.h"
#include "runtime/base/log.h"
#include "sql/engines/commit.h"
#include "storage/catalog/reader.h"

/* A waiting call's cancellation or deadline is noticed this soon. */
#define CALL_TICK_NS (50 * NS_PER_MS)
#define PAUSE_AFTER_TROUBLE_NS NS_PER_SECOND

static bool needs_review = true;

typedef struct {
    Replica *replica;
    Context *context;
} Turn;

static void review(Context *context)
{
    Arena *process = context_actor(context)->arena;
    CatalogReplicas records = catalog_list_replicas(context->host->catalog(context), context->arena);
    FOR_EACH (record, records) {
        bool is_known = false;
        FOR_EACH (replica, replicas)
            is_known |= (*replica)->record.table == record->table;
        if (!is_known)
            LIST_ADD(process, &replicas, replica_create(process, record));
    }
    FOR_EACH (replica, replicas)
        (*replica)->is_due = true;
    needs_review = false;
}

static void leave(Replica *replica, Context *context, Zk *zk)
{
    CatalogReplica *record = &replica->record;
    membership_remove(context->arena, zk, record->path, record->name, record->id);
    commit_operation(context, (Operation){ CHANGE_FORGET_REPLICA, .table = record->table });
    record->table = 0;
}

static void attach(Replica *replica, Context *context, Zk *zk)
{
    if (!replica->watch)
        replica->watch = session_new_watch();
    sender_start(context_actor(context)->arena);
    commits_resolve(replica, context, membership_attach(replica, context->arena, zk));
    calls_note_barrier(replica);
}

static void catch_up(Replica *replica, Context *context, Zk *zk)
{
    bool wants_barrier = calls_want_barrier(replica);
    if (wants_barrier)
        ledger_barrier(context->arena, zk, replica->record.path);
    if (wants_barrier || replica->watch->has_fired)
        replica_read_ledger(replica, zk);
    membership_check(replica, context->arena, zk);
    calls_note_barrier(replica);
}

static void follow(void *data)
{
    Replica *replica = ((Turn *)data)->replica;
    Context *context = ((Turn *)data)->context;
    Zk *zk = session_current();
    if (replica->is_ready)
        fetcher_collect(replica, context);
    replica_load(replica, context);
    bool is_in_use = !replica->is_gone && replica->table.attachment == ATTACHED;
    if (!replica->is_gone && (!zk || !is_in_use))
        view_withdraw(replica, context);
    if (!zk)
        fail(NO_ZOOKEEPER, "%s", session_problem());
    if (replica->is_gone) {
        replica->is_ready = false;
        return leave(replica, context, zk);
    }
    if (!is_in_use) {
        if (replica->is_ready) {
            replica_read_ledger(replica, zk);
            presence_withdraw(replica, context->arena, zk);
        }
        replica->is_ready = false;
        return error_set(&replica->error, TABLE_IS_READ_ONLY, "The table is detached");
    }
    (replica->is_ready ? catch_up : attach)(replica, context, zk);
    view_update(replica, context);
    replica->is_ready = !replica->is_gone;
    salvage_try(replica, context->arena, zk);
}

static void publish(void *data)
{
    const Turn *turn = data;
    presence_publish(turn->replica, turn->context->arena, session_current());
}

static void withdraw(void *data)
{
    const Turn *turn = data;
    view_withdraw(turn->replica, turn->context);
}

static void take_turn(Replica *replica, Context *context, void step(void *))
{
    Context brief = *context;
    brief.arena = arena_child(context->arena);
    Turn turn = { replica, &brief };
    Error error;
    if (!guard(step, &turn, &error)) {
        replica_fail(replica, &error);
        guard(withdraw, &turn, &error);
    }
    arena_destroy(brief.arena);
}

static bool is_due(const Replica *replica)
{
    return replica->is_due || (replica->retry_ns && clock_now_ns() >= replica->retry_ns) ||
           (replica->is_ready && (replica->watch->has_fired || calls_want_barrier(replica)));
}

static void forget_those_that_left(void)
{
    u32 kept = 0;
    FOR_EACH (replica, replicas) {
        if ((*replica)->record.table)
            replicas.items[kept++] = *replica;
        else
            arena_destroy((*replica)->arena);
    }
    replicas.count = kept;
}

static void run_round(Context *context)
{
    if (needs_review)
        review(context);
    FOR_EACH (place, replicas) {
        Replica *replica = *place;
        if (!is_due(replica))
            continue;
        replica->is_due = false;
        replica->retry_ns = 0;
        take_turn(replica, context, follow);
    }
    forget_those_that_left();
    calls_serve(context, session_current());
    FOR_EACH (replica, replicas) {
        if ((*replica)->has_news && (*replica)->is_ready)
            take_turn(*replica, context, publish);
        (*replica)->has_news = false;
    }
}

/* Returns whether that calls for a round. */
static bool tend_session(Actor *self)
{
    if ((!replicas.count && !calls.count && session_descriptor() < 0 && !session_retry_ns()) ||
        !session_tend(self->arena))
        return false;
    FOR_EACH (replica, replicas) {
        replica_fail(*replica, &(Error){ NO_ZOOKEEPER, "It has yet to find its place in ZooKeeper again" });
        (*replica)->watch = NULL;
        (*replica)->is_due = true;
    }
    return true;
}

/* When a round is next due, or 0. */
static u64 next_round_ns(u64 last_round_ns)
{
    u64 due_ns = calls.count ? last_round_ns + CALL_TICK_NS : 0;
    FOR_EACH (replica, replicas) {
        if (is_due(*replica) || (*replica)->has_news)
            return 1;
        due_ns = sooner(due_ns, (*replica)->retry_ns);
    }
    return due_ns;
}

static void sleep_until(Arena *scratch, const ChannelListener *listener, u64 wake_ns)
{
    Descriptors descriptors = { 0 };
    int own[] = { channel_descriptor(listener), session_descriptor(), sender_descriptor() };
    for (u32 i = 0; i < COUNT_OF(own); i++)
        LIST_ADD(scratch, &descriptors, (struct pollfd){ own[i], POLLIN });
    fetcher_list_descriptors(scratch, &descriptors);
    u64 now_ns = clock_now_ns();
    int timeout_ms = wake_ns ? (int)CEIL_DIV(wake_ns - MIN(wake_ns, now_ns), NS_PER_MS) : -1;
    pulse_rest();
    poll(descriptors.items, descriptors.count, timeout_ms);
    pulse_resume();
    arena_reset(scratch);
}

void replicator_main(Actor *self)
{
    Job *job = background_adopt(self, REPLICATOR_JOB, 1, NULL);
    unlink(REPLICATOR_SOCKET);
    ChannelListener *listener = channel_listen(self->arena, REPLICATOR_URL);
    Arena *scratch = arena_child(self->arena);
    for (u64 last_round_ns = 0, cool_ns = 0;;) {
        u32 waiting = calls.count;
        needs_review |= calls_accept(self->arena, listener);
        bool has_round = tend_session(self) || needs_review || calls.count > waiting;
        u64 due_ns = next_round_ns(last_round_ns);
        has_round |= due_ns && clock_now_ns() >= due_ns;
        if (has_round && !background_attempt(self, job, run_round)) {
            log_error("cannot replicate: %s", job->attempt.query.error.message);
            event_wait(&(Event){ 0 }, 0, PAUSE_AFTER_TROUBLE_NS);
        }
        if (has_round) {
            last_round_ns = clock_now_ns();
            cool_ns = last_round_ns + IDLE_NS;
        } else if (cool_ns && clock_now_ns() >= cool_ns) {
            background_cool(self, job);
            cool_ns = 0;
        }
        sender_work(scratch, self->host->data_folder);
        u64 wake_ns = sooner(fetcher_work(self->arena, self->host->data_folder, has_round), cool_ns);
        wake_ns = sooner(sooner(wake_ns, next_round_ns(last_round_ns)), session_retry_ns());
        sleep_until(scratch, listener, has_round ? 1 : wake_ns);
    }
}

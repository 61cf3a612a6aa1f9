#include "actors/gateway/queue.h"

#include "actors/gateway/dispatch.h"
#include "actors/gateway/gateway.h"
#include "runtime/base/memory.h"

/* Only so many requests for each core may be in their first tick. A storm of short queries then keeps to a few warm
 * processes, and long queries hold nobody up. */
#define YOUNG_PER_CORE 8

/* Each time that it has run this long beside others, a query's executors are put behind theirs. */
#define LONG_QUERY_NS (250 * NS_PER_MS)
#define LEAST_NICENESS 5
#define MOST_NICENESS 15

#define MOST_WAITING 4000
/* A request that waits holds about this much, and all of them may have this fraction of the memory limit. */
#define WAITING_BYTES (64 * KIB)
#define MEMORY_SHARE 3

/* A user who has requests. Those that other hosts send must not wait behind the ones that wait for them. */
struct Party {
    LIST_ENTRY(Party) link;
    char user[LONGEST_LABEL + 1];
    u32 depth;
    u32 running_count;
    u32 urgent_count; /* among those */
    u32 waiting_count;
    u64 last_admission;
    TAILQ_HEAD(, Request) waiting;
};

static LIST_HEAD(, Party) parties;
static TAILQ_HEAD(, Request) running = TAILQ_HEAD_INITIALIZER(running);
static u32 running_count;
static u32 urgent_count;
static u32 waiting_count;

static Party *party_of(Str user, u32 depth)
{
    Party *party;
    LIST_FOREACH (party, &parties, link) {
        if (party->depth == depth && str_is(user, party->user))
            return party;
    }
    party = memory_take(sizeof *party);
    *party = (Party){ .depth = depth };
    LABEL_SET(party->user, user);
    TAILQ_INIT(&party->waiting);
    LIST_INSERT_HEAD(&parties, party, link);
    return party;
}

/* Any text can be made to look so, which is why no user gets all the urgent places. */
static bool looks_urgent(Str text)
{
    static const char *const signs[] = { "kill query", "processlist", "system.processes", "system.actors" };
    char start[256];
    LABEL_SET(start, text);
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strcasestr(start, signs[i]))
            return true;
    }
    return false;
}

bool queue_enter(Request *request, Error *refusal)
{
    Party *party = request->party =
        party_of(request->query.user, MIN(request->query.provenance.depth, GATEWAY_DEEPEST));
    TAILQ_INSERT_TAIL(&party->waiting, request, queue);
    party->waiting_count++;
    waiting_count++;
    request->stage = REQUEST_QUEUED;
    request->is_urgent = running_count < GATEWAY_JOBS && party->urgent_count < GATEWAY_URGENT_JOBS - 1 &&
                         looks_urgent(request->query.text);
    if (request->is_urgent || !request->events)
        return true;
    u64 most_waiting = MIN(MOST_WAITING, board->memory_limit / MEMORY_SHARE / WAITING_BYTES);
    u64 most = request->query.session.identity.is_vouched ? 0 : request->query.settings.max_concurrent_queries_for_user;
    if (most && party->running_count + party->waiting_count > most)
        error_set(refusal, TOO_MANY_SIMULTANEOUS_QUERIES,
                  "The user %s already has as many queries as max_concurrent_queries_for_user, which is %lu",
                  party->user, most);
    else if (party->waiting_count > most_waiting / 2 || waiting_count > most_waiting)
        error_set(refusal, TOO_MANY_SIMULTANEOUS_QUERIES, "There are already %u queries waiting to run",
                  waiting_count - 1);
    else
        return true;
    return false;
}

static bool has_place_for(const Request *request)
{
    const Party *party = request->party;
    u32 places = party->depth           ? GATEWAY_SHARD_JOBS(party->depth)
                 : party->running_count ? GATEWAY_ORDINARY_JOBS
                                        : GATEWAY_NEWCOMER_JOBS;
    return running_count - MIN(urgent_count, GATEWAY_URGENT_JOBS) < places;
}

static bool are_too_many_young(void)
{
    u64 now = clock_now_ns();
    u32 young = 0;
    const Request *request;
    TAILQ_FOREACH (request, &running, queue)
        young += now - request->admitted_ns < JOB_TICK_NS;
    return young >= YOUNG_PER_CORE * board->cores;
}

bool queue_may_run(const Request *request)
{
    return request->is_urgent || (request == queue_next() && has_place_for(request) && !are_too_many_young());
}

static void count_running(const Request *request, int change)
{
    running_count += change;
    request->party->running_count += change;
    urgent_count += change * request->is_urgent;
    request->party->urgent_count += change * request->is_urgent;
}

static void stop_waiting(Request *request)
{
    TAILQ_REMOVE(&request->party->waiting, request, queue);
    request->party->waiting_count--;
    waiting_count--;
}

void queue_admit(Request *request)
{
    static u64 admissions;
    stop_waiting(request);
    TAILQ_INSERT_TAIL(&running, request, queue);
    count_running(request, 1);
    request->party->last_admission = ++admissions;
}

void queue_leave(Request *request)
{
    Party *party = request->party;
    if (!party)
        return;
    if (request->stage == REQUEST_QUEUED) {
        stop_waiting(request);
    } else {
        TAILQ_REMOVE(&running, request, queue);
        count_running(request, -1);
    }
    request->party = NULL;
    if (party->running_count || party->waiting_count)
        return;
    LIST_REMOVE(party, link);
    memory_give_back(party, sizeof *party);
}

static bool goes_before(const Party *a, const Party *b)
{
    if (a->depth != b->depth)
        return a->depth > b->depth;
    return a->running_count != b->running_count ? a->running_count < b->running_count
                                                : a->last_admission <= b->last_admission;
}

Request *queue_next(void)
{
    Party *party, *best = NULL;
    LIST_FOREACH (party, &parties, link) {
        if (party->waiting_count && (!best || goes_before(party, best)))
            best = party;
    }
    return best ? TAILQ_FIRST(&best->waiting) : NULL;
}

u32 queue_length(void)
{
    return waiting_count;
}

bool queue_has_id(Str id)
{
    Party *party;
    Request *request;
    LIST_FOREACH (party, &parties, link) {
        TAILQ_FOREACH (request, &party->waiting, queue) {
            if (str_equal(request->query.id, id))
                return true;
        }
    }
    return false;
}

/* Three steps of niceness halve a process's share of a core, so the more long queries there are, the less each gets. */
static void put_behind_short_queries(Request *request, u64 now)
{
    if (running_count < 2 || now < MAX(request->admitted_ns, request->lowered_ns) + LONG_QUERY_NS)
        return;
    request->lowered_ns = now;
    request->job->attempt.niceness =
        MIN(LEAST_NICENESS + 3 * bit_width((running_count - 1) / board->cores), MOST_NICENESS);
    doorbell_ring(&board->supervisor);
}

static bool waits_for_client(const Request *request)
{
    const Attempt *attempt = &request->job->attempt;
    return (attempt->output.awaited_tail && !request->holds_output) ||
           (attempt->input.awaited_head > attempt->input.head && !attempt->input.ended);
}

/* The query that its client has held up for longest. A user never loses a place to one who has more. */
static Request *choose_to_give_way(const Request *next)
{
    Request *request, *slowest = NULL;
    TAILQ_FOREACH (request, &running, queue) {
        /* A place is about to come free. */
        if (query_failed(&request->job->attempt.query))
            return NULL;
        if (waits_for_client(request) && request->party->running_count >= next->party->running_count &&
            (f64)request->client_wait_ns >= request->query.settings.slow_client_timeout * NS_PER_SECOND &&
            (!slowest || request->client_wait_ns > slowest->client_wait_ns))
            slowest = request;
    }
    return slowest;
}

void queue_tick(void)
{
    u64 now = clock_now_ns();
    Request *request;
    TAILQ_FOREACH (request, &running, queue) {
        put_behind_short_queries(request, now);
        request->client_wait_ns += waits_for_client(request) ? JOB_TICK_NS : 0;
    }
    const Request *next = queue_next();
    Request *slowest = next && !has_place_for(next) ? choose_to_give_way(next) : NULL;
    if (slowest)
        dispatch_cancel(slowest, &(Error){ SOCKET_TIMEOUT, "The client has kept this query waiting for longer than "
                                                           "slow_client_timeout, and other queries need its place" });
}

#include "actors/gateway/queue.h"

#include "actors/gateway/dispatch.h"
#include "runtime/base/memory.h"

#define MOST_WAITING 4000
/* A request that waits holds about this much, and all of them may have this fraction of the memory limit. */
#define WAITING_BYTES (64 * KIB)
#define MEMORY_SHARE 3

/* A user who has requests. */
struct Party {
    LIST_ENTRY(Party) link;
    char user[LONGEST_LABEL + 1];
    u32 running_count;
    u32 waiting_count;
    u64 last_admission;
    TAILQ_HEAD(, Request) waiting;
};

static LIST_HEAD(, Party) parties;
static u32 waiting_count;

static Party *party_of(Str user)
{
    Party *party;
    LIST_FOREACH (party, &parties, link) {
        if (str_is(user, party->user))
            return party;
    }
    party = memory_take(sizeof *party);
    *party = (Party){ 0 };
    LABEL_SET(party->user, user);
    TAILQ_INIT(&party->waiting);
    LIST_INSERT_HEAD(&parties, party, link);
    return party;
}

bool queue_enter(Request *request, Error *refusal)
{
    Party *party = request->party = party_of(request->query.user);
    TAILQ_INSERT_TAIL(&party->waiting, request, queue);
    party->waiting_count++;
    waiting_count++;
    request->stage = REQUEST_QUEUED;
    if (request->is_urgent || !request->events)
        return true;
    u64 most_waiting = MIN(MOST_WAITING, board->memory_limit / MEMORY_SHARE / WAITING_BYTES);
    u64 most = request->query.settings.max_concurrent_queries_for_user;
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
    request->party->running_count++;
    request->party->last_admission = ++admissions;
}

void queue_leave(Request *request)
{
    Party *party = request->party;
    if (!party)
        return;
    if (request->stage == REQUEST_QUEUED)
        stop_waiting(request);
    else
        party->running_count--;
    request->party = NULL;
    if (party->running_count || party->waiting_count)
        return;
    LIST_REMOVE(party, link);
    memory_give_back(party, sizeof *party);
}

static bool goes_before(const Party *a, const Party *b)
{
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

u32 queue_running_beside(const Request *request)
{
    return request->party ? request->party->running_count : 0;
}

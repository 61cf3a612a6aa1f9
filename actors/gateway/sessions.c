#include "actors/gateway/sessions.h"

#include <search.h>
#include <stdio.h>

#include "actors/gateway/request.h"
#include "runtime/base/memory.h"

#define MOST_SESSIONS 50000
/* They may have this fraction of the memory limit. */
#define MEMORY_SHARE 8

/* The user's name and the session's, with a line break between: neither can hold one. */
typedef char SessionKey[2 * (LONGEST_LABEL + 1)];

struct NamedSession {
    SessionKey key; /* first, so that a session compares as its key */
    NamedSession *next;
    bool is_locked;
    SessionHold *hold;
    u64 timeout_ns;
    u64 expires_ns;
    Session state;
};

static void *by_key;
static NamedSession *all;
static u32 count;
static u64 next_expiry_ns;

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool has_expired(const NamedSession *session, u64 now)
{
    return !session->is_locked && !session->hold && session->expires_ns <= now;
}

void sessions_expire(void)
{
    u64 now = clock_now_ns();
    next_expiry_ns = now + NS_PER_SECOND;
    for (NamedSession **link = &all; *link;) {
        NamedSession *session = *link;
        if (!has_expired(session, now)) {
            link = &session->next;
            continue;
        }
        *link = session->next;
        count--;
        request_end_session(&session->state);
        tdelete(session, &by_key, compare_keys);
        memory_give_back(session, sizeof *session);
    }
}

static NamedSession *add(const char *key)
{
    if (count >= MIN(MOST_SESSIONS, board->memory_limit / MEMORY_SHARE / sizeof(NamedSession)))
        fail(TOO_MANY_SIMULTANEOUS_QUERIES, "There are already %u sessions", count);
    NamedSession *session = memory_take(sizeof *session);
    *session = (NamedSession){ .next = all };
    LABEL_SET(session->key, str_of(key));
    ENSURE(tsearch(session, &by_key, compare_keys));
    all = session;
    count++;
    return session;
}

NamedSession *sessions_join(Str user, Str name, u64 timeout_ns, bool must_exist)
{
    u64 now = clock_now_ns();
    if (now >= next_expiry_ns)
        sessions_expire();
    SessionKey key;
    snprintf(key, sizeof key, "%.*s\n%.*s", STR_ARG(user), STR_ARG(name));
    NamedSession **found = tfind(key, &by_key, compare_keys);
    bool is_new = !found || has_expired(*found, now);
    if (is_new && must_exist)
        fail(SESSION_NOT_FOUND, "There is no session '%.*s'", STR_ARG(name));
    NamedSession *session = found ? *found : add(key);
    if (session->is_locked)
        fail(SESSION_IS_LOCKED, "The session '%.*s' is in use by another query", STR_ARG(name));
    if (is_new) {
        request_end_session(&session->state);
        session->state = session_initial();
    }
    if (session->hold)
        sessions_hold(session->hold, NULL);
    session->is_locked = true;
    session->timeout_ns = timeout_ns;
    return session;
}

Session *sessions_state(NamedSession *session)
{
    return &session->state;
}

void sessions_leave(NamedSession *session)
{
    session->is_locked = false;
    session->expires_ns = clock_now_ns() + session->timeout_ns;
}

void sessions_hold(SessionHold *hold, NamedSession *session)
{
    if (hold->session) {
        hold->session->hold = NULL;
        hold->session->expires_ns = clock_now_ns() + hold->session->timeout_ns;
    }
    hold->session = session;
    if (session)
        session->hold = hold;
}

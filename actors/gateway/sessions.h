/* Sessions that requests find by name. They live in the gateway, and end with it. */
#pragma once

#include "sql/context.h"

typedef struct NamedSession NamedSession;

/* Locks the user's session of that name, creating it if need be. Fails with SESSION_IS_LOCKED or SESSION_NOT_FOUND. */
NamedSession *sessions_join(Str user, Str name, u64 timeout_ns, bool must_exist);
Session *sessions_state(NamedSession *session);
/* Unlocks it, and starts its timeout. */
void sessions_leave(NamedSession *session);

/* A connection's hold on the session that it last used. That does not time out meanwhile, so a client that pauses
 * does not find itself in another database. It starts as zeros, and must not move. */
typedef struct {
    NamedSession *session;
} SessionHold;

/* Lets go of the one that it held, which starts that one's timeout. `session` may be NULL. */
void sessions_hold(SessionHold *hold, NamedSession *session);

/* Frees those that have timed out. */
void sessions_expire(void);

/* Checks passwords on a thread, one at a time, so that the slow hash holds up no other client and takes one core at
 * most. A password that has matched is remembered by a keyed digest, and is then checked at once. */
#pragma once

#include <netinet/in.h>

#include "sql/access/password.h"

typedef struct Verification Verification;
typedef enum { VERDICT_PENDING, VERDICT_RIGHT, VERDICT_WRONG } Verdict;

/* Start with `*verification` NULL. After VERDICT_PENDING, ask again once the gateway's loop has called `ready`.
 * It ends with the arena. Clients' addresses take turns. */
Verdict verifier_check(Arena *arena, Verification **verification, const Password *password, Str given,
                       const struct in6_addr *address, void ready(void *owner), void *owner);

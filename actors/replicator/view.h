/* Brings what a replica shows, which is what its catalog holds, towards its ledger. This is the only way in which a
 * replicated table's parts, definition and mutations change, whichever replica a change came from. */
#pragma once

#include "actors/replicator/replica.h"

/* The replica must be loaded, and have nothing in doubt. Afterwards its `wants` are what it still lacks. */
void view_update(Replica *replica, Context *context);
/* For one that is not ready: it starts no more merges or mutations. */
void view_withdraw(Replica *replica, Context *context);

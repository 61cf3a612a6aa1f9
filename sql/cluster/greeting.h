/* How two hosts show each other that they have the cluster's secret, without sending it.
 *
 * The caller's HELLO names a user and holds random bytes. The other host answers with random bytes of its own. Each
 * then proves over both, the caller first, so a stranger learns nothing and no proof is good twice. */
#pragma once

#include "runtime/base/buffer.h"

#define NONCE_SIZE 16
#define CALLER_PURPOSE "caller"
#define CALLED_PURPOSE "called"
/* The most bytes in all the tables that come with one query. */
#define MOST_ATTACHED_BYTES (128 * MIB)

static inline Str greeting_transcript(Arena *arena, Str hello, Str challenge)
{
    Buffer both = { arena };
    buffer_add_sized(&both, hello);
    buffer_add_str(&both, challenge);
    return buffer_finish(&both);
}

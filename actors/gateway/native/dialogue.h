/* One client's use of the native protocol, from its Hello on, with no socket: bytes come in and bytes go out. No call
 * waits or fails. */
#pragma once

#include <sys/socket.h>

#include "runtime/base/str.h"

typedef struct Dialogue Dialogue;

typedef struct {
    Str output;       /* to send; it starts with the same bytes until dialogue_sent() */
    bool needs_input; /* it cannot take more of the input until that has grown */
    bool is_over;     /* close the connection once the output has gone */
    u64 patience_ns;  /* how long the client may then neither send nor read; 0 while the client is the one who waits */
} DialogueStep;

/* It ends with the arena, after dialogue_end(). `changed` is called from the gateway's loop when it may have more to
 * say, or room for more input. */
Dialogue *dialogue_create(Arena *arena, const struct sockaddr *peer, void changed(void *owner), void *owner);
/* Takes what it can off the front of `*input`, which the next call must start with. `is_overdue` says that the last
 * step's patience has run out. */
DialogueStep dialogue_advance(Dialogue *dialogue, Str *input, bool is_overdue);
void dialogue_sent(Dialogue *dialogue, size_t size);
/* Whether a query runs, or has an answer that has yet to go out. */
bool dialogue_is_busy(const Dialogue *dialogue);
/* Cancels its query and ends its session. */
void dialogue_end(Dialogue *dialogue);

/* One HTTP request and its response, as bytes in and bytes out. No call waits or fails. */
#pragma once

#include <sys/socket.h>

#include "actors/gateway/sessions.h"

typedef struct Exchange Exchange;

/* `changed` is called when its query may have let it go on. `peer` and `hold` are its connection's. */
Exchange *exchange_create(const struct sockaddr *peer, SessionHold *hold, void changed(void *owner), void *owner);
/* Cancels its query, if that still runs. */
void exchange_destroy(Exchange *exchange);

typedef enum {
    EXCHANGE_NEEDS_INPUT,
    EXCHANGE_HAS_OUTPUT,
    EXCHANGE_WAITS, /* for `changed`, or until `due_ns` */
    EXCHANGE_DONE,  /* and another may follow on the connection */
    EXCHANGE_CLOSES,
} ExchangeNeed;

typedef struct {
    ExchangeNeed need;
    Str output; /* valid until the next call; what is not sent comes again */
    /* When to call again, or if it needs the client, when to give up. */
    u64 due_ns;
} ExchangeStep;

/* Does all that it can with `input`, and takes that much off it. What it took must stay in place for as long as
 * exchange_borrows_input(). */
ExchangeStep exchange_advance(Exchange *exchange, Str *input);
bool exchange_borrows_input(const Exchange *exchange);
void exchange_sent(Exchange *exchange, size_t size);
/* Cancels its query. The error still goes out, for a client that has closed only its sending side. */
void exchange_hang_up(Exchange *exchange);

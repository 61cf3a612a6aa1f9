/* One try of one request. Connections stay open for the process's later ones. */
#pragma once

#include "sql/outside/web/http.h"

typedef struct Exchange Exchange;

/* It sends `headers` to `url`, and takes the rest from `call`, whose reply it fills in. It ends with `arena`.
 * Fails unless the host is allowed. */
Exchange *exchange_start(Context *context, Arena *arena, HttpCall *call, Str url, HttpHeaders headers);
/* Moves all of the process's exchanges on, waiting for some milliseconds at most. */
void exchanges_advance(void);

typedef enum {
    EXCHANGE_RUNNING,
    EXCHANGE_ANSWERED,
    EXCHANGE_BROKEN, /* another try may do better */
    EXCHANGE_FAILED,
} ExchangeState;

/* `*error` is set for the last two, with a message that does not name the request. */
ExchangeState exchange_state(Exchange *exchange, Error *error);

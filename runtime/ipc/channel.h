/* Requests and replies between processes, over nng. It starts threads, so a process that uses it must not fork.
 *
 * A request outlives its server: if that dies first, the next one at the address receives it again. Requests must
 * therefore be safe to repeat. Channels and listeners end with their arenas. */
#pragma once

#include "runtime/base/str.h"

typedef struct Channel Channel;
typedef struct ChannelListener ChannelListener;
typedef struct ChannelCall ChannelCall;

#define CHANNEL_FOREVER (-1)

/* The server need not be there yet. */
Channel *channel_dial(Arena *arena, const char *url);
/* Sends `header` and `body` as one message, and waits for the reply, which must have `reply_size` bytes.
 * If none comes in time, `reply` is left as it was. */
void channel_ask(Channel *channel, Str header, Str body, int timeout_ms, void *reply, size_t reply_size);
/* The same for a reply of any size, however long it takes. */
Str channel_consult(Channel *channel, Arena *arena, Str header, Str body);

ChannelListener *channel_listen(Arena *arena, const char *url);
/* NULL if no request came in time. Any number of calls may be open at once. */
ChannelCall *channel_accept(ChannelListener *listener, int timeout_ms);
/* Readable while a request waits to be accepted. */
int channel_descriptor(const ChannelListener *listener);
Str channel_request(const ChannelCall *call);
/* Ends the call. A caller that has gone is no error. */
void channel_reply(ChannelCall *call, const void *reply, size_t size);

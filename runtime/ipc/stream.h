/* The calling end of a connection to another program: TCP, perhaps with TLS, or a socket in the file system.
 * Nothing here waits, except to look a name up. A stream ends with its arena, and every call may fail. */
#pragma once

#include <poll.h>

#include "runtime/base/list.h"
#include "runtime/base/str.h"

typedef struct Stream Stream;

typedef struct {
    const char *path; /* in place of all the rest */
    const char *name; /* that its certificate must have */
    u16 port;
    LIST(Str) numbers; /* to try in turn; with none, those that the name has */
    bool is_secure;
    const char *ca_file; /* NULL for the system's. A process keeps the first that it is given */
} StreamTarget;

Stream *stream_dial(Arena *arena, const StreamTarget *target);
/* Goes on connecting. Sending and receiving need it to have returned true. */
bool stream_is_open(Stream *stream);
/* Whether only TLS is left of that. */
bool stream_has_connected(const Stream *stream);
/* Both return 0 if they would have to wait. The next send must then start with the same bytes. The other end's
 * hanging up is an error. */
size_t stream_send(Stream *stream, Str bytes);
size_t stream_receive(Stream *stream, void *buffer, size_t capacity);
/* What to wait for, once a call has said that it would have to. */
struct pollfd stream_awaited(const Stream *stream, bool has_more_to_send);

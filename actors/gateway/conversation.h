/* One libstoa connection's session and query: turns frames into calls on a request, and back. It does no I/O. */
#pragma once

#include "actors/gateway/request.h"
#include "runtime/ipc/wire.h"

typedef struct Conversation Conversation;

/* Ends with the arena, and cancels its query then. `events` are those of each of its requests.
 * `address` is the client's, as in Credentials, and is borrowed. */
Conversation *conversation_create(Arena *arena, const struct sockaddr *address, const RequestEvents *events,
                                  void *owner);
/* Takes the whole frames, and leaves room for more. False if the client has broken the protocol, and must be cut off.
 */
bool conversation_hear(Conversation *conversation, WireBuffer *in);
/* Does what had to wait for the request: the login, or input that it had no room for. */
void conversation_go_on(Conversation *conversation);
/* Adds what there is to say to an empty buffer. At a tick that includes progress, and output however little. */
void conversation_speak(Conversation *conversation, WireBuffer *out, bool is_tick);
bool conversation_has_query(const Conversation *conversation);
bool conversation_is_logged_in(const Conversation *conversation);

/* A client's connection, with or without TLS. No call waits or fails. */
#pragma once

#include <sys/socket.h>

#include "actors/gateway/gateway.h"

typedef struct Peer Peer;

#define PEER_ENDED ((ssize_t)-1)

/* Calls `adopt` for each client that connects. On the native protocol's plain port, a client that starts with a TLS
 * handshake gets TLS, if the server has a certificate. */
void peers_listen(Arena *arena, const Listener *listener, void adopt(Peer *peer));
/* Whether there is room for only a few more. */
bool peers_are_crowded(void);
/* For the gateway's loop, at the end of each turn. */
void peers_tidy(void);

/* Has the watcher, which is copied, called whenever there may be bytes to receive or room to send. That happens once
 * for each change, so go on until a call returns 0. It replaces any earlier watcher. */
void peer_watch(Peer *peer, Watcher watcher);
/* Both return how many bytes they moved, 0 if they would have to wait, or PEER_ENDED. After a send has returned 0, the
 * next must start with the same bytes. */
ssize_t peer_receive(Peer *peer, void *buffer, size_t capacity);
ssize_t peer_send(Peer *peer, Str bytes);
/* The client sees the end. What is received afterwards is good only for dropping. */
void peer_stop_sending(Peer *peer);
/* The watcher is not called again. The peer and its arena last until the end of the loop's turn. */
void peer_close(Peer *peer);

Arena *peer_arena(Peer *peer);
int peer_socket(const Peer *peer);
/* For Credentials: NULL on a Unix socket. */
const struct sockaddr *peer_address(const Peer *peer);

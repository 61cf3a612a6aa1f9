/* The server's listening sockets. The supervisor opens them, so that new connections wait there while a gateway is
 * being replaced. */
#pragma once

#include "runtime/base/list.h"

typedef enum { PROTOCOL_HTTP, PROTOCOL_NATIVE, PROTOCOL_LIBRARY } Protocol;

typedef struct {
    Protocol protocol;
    bool is_secure;
    int socket;
} Listener;

typedef LIST(Listener) Listeners;
typedef LIST(const char *) Addresses;

extern Listeners server_listeners;

/* Listens at each address, or with none on loopback, until the arena ends. Returns the port, which for 0 is any that
 * is free. Fails with NETWORK_ERROR. */
u16 listeners_open(Arena *arena, Addresses addresses, u16 port, Protocol protocol, bool is_secure);
/* Fails with NETWORK_ERROR unless it is an address, or a name that has one. */
void listeners_check_address(const char *address);
/* Takes over a socket that listens already, and returns its port. `name` is for messages. */
u16 listeners_adopt(Arena *arena, Listener listener, const char *name, bool *is_loopback);
/* Listens for libstoa in the current folder, whose lock says that any socket there is a dead server's. */
void listeners_open_socket(Arena *arena);

#include "actors/listeners.h"

#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/ipc/wire.h"
#include "sql/access/hosts.h"

Listeners server_listeners;

typedef struct {
    Arena *arena;
    const char *address;
    u16 port; /* 0 becomes the one that the kernel chose */
    Listener kind;
} Listening;

static void free_addresses(void *addresses)
{
    freeaddrinfo(addresses);
}

static struct addrinfo *resolve(const char *address, const char *port)
{
    struct addrinfo *found;
    int status = getaddrinfo(address, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (status)
        fail(NETWORK_ERROR, "Cannot listen on %s: %s", address, gai_strerror(status));
    return found;
}

void listeners_check_address(const char *address)
{
    freeaddrinfo(resolve(address, "0"));
}

static u16 port_of(const struct sockaddr *address, socklen_t size)
{
    char port[NI_MAXSERV] = "";
    getnameinfo(address, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    return strtoul(port, NULL, 10);
}

static void listen_on(void *argument)
{
    Listening *listening = argument;
    char port[NI_MAXSERV];
    snprintf(port, sizeof port, "%u", listening->port);
    struct addrinfo *found = resolve(listening->address, port);
    arena_defer(listening->arena, free_addresses, found);

    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        fail_errno(NETWORK_ERROR, "Cannot listen on %s", listening->address);
    arena_defer_close(listening->arena, listener);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN) ||
        getsockname(listener, found->ai_addr, &found->ai_addrlen))
        fail_errno(NETWORK_ERROR, "Cannot listen on port %s of %s", port, listening->address);
    listening->port = port_of(found->ai_addr, found->ai_addrlen);
    listening->kind.socket = listener;
    LIST_ADD(listening->arena, &server_listeners, listening->kind);
}

u16 listeners_open(Arena *arena, Addresses addresses, u16 port, Protocol protocol, bool is_secure)
{
    Listening listening = { arena, "127.0.0.1", port, { protocol, is_secure } };
    FOR_EACH (address, addresses) {
        listening.address = *address;
        listen_on(&listening);
    }
    if (!addresses.count) {
        listen_on(&listening);
        /* Many hosts have no IPv6. */
        Error ignored;
        listening.address = "::1";
        guard(listen_on, &listening, &ignored);
    }
    return listening.port;
}

static int socket_option(int socket, int name)
{
    int value = 0;
    getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){ sizeof value });
    return value;
}

u16 listeners_adopt(Arena *arena, Listener listener, const char *name, bool *is_loopback)
{
    arena_defer_close(arena, listener.socket);
    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t size = sizeof storage;
    if (socket_option(listener.socket, SO_PROTOCOL) != IPPROTO_TCP || !socket_option(listener.socket, SO_ACCEPTCONN) ||
        getsockname(listener.socket, address, &size) || fcntl(listener.socket, F_SETFL, O_NONBLOCK))
        fail(NETWORK_ERROR, "The socket `%s` must listen on a TCP port: use ListenStream=, and not Accept=yes", name);
    struct in6_addr host = host_address(address);
    *is_loopback = host_is_loopback(&host);
    LIST_ADD(arena, &server_listeners, listener);
    return port_of(address, size);
}

void listeners_open_socket(Arena *arena)
{
    const struct sockaddr_un address = { AF_UNIX, WIRE_SOCKET };
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0)
        arena_defer_close(arena, listener);
    unlink(WIRE_SOCKET);
    if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address) ||
        chmod(WIRE_SOCKET, S_IRUSR | S_IWUSR) || listen(listener, SOMAXCONN))
        fail_errno(NETWORK_ERROR, "Cannot listen on " WIRE_SOCKET " in the data folder");
    LIST_ADD(arena, &server_listeners, (Listener){ PROTOCOL_LIBRARY, false, listener });
}

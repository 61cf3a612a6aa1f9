#include "actors/gateway/peer.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actors/gateway/tls.h"

/* Kept for the gateway's own files. */
#define SPARE_DESCRIPTORS 64
#define MOST_PEERS 16384
#define LAST_PLACES 32
#define TLS_HANDSHAKE 0x16

struct Peer {
    Arena *arena;
    int socket;
    struct sockaddr_storage address;
    TlsStream *tls;
    bool may_start_tls;
    bool is_drained; /* a receive found nothing, and the socket has not changed since */
    Watcher own_watcher;
    Watcher watcher;
    Peer *next_closed;
};

typedef struct {
    Listener listener;
    void (*adopt)(Peer *peer);
} Acceptor;

typedef struct {
    const Listener *listener;
    int socket;
    struct sockaddr_storage address;
    Arena *arena;
    Peer *peer;
} Arrival;

static Peer *closed;
static i64 places_left;

static void note_change(void *data)
{
    Peer *peer = data;
    peer->is_drained = false;
    if (peer->watcher.ready)
        peer->watcher.ready(peer->watcher.data);
}

static void start_tls(void *data)
{
    Peer *peer = data;
    peer->tls = tls_accept(peer->arena, peer->socket);
}

static void create(void *data)
{
    Arrival *arrival = data;
    arrival->arena = arena_create();
    Peer *peer = arrival->peer = ARENA_NEW(arrival->arena, Peer, arrival->arena, arrival->socket, arrival->address);
    if (peer_address(peer)) {
        setsockopt(peer->socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
        setsockopt(peer->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
    }
    if (arrival->listener->is_secure)
        start_tls(peer);
    else
        peer->may_start_tls = arrival->listener->protocol == PROTOCOL_NATIVE && tls_is_loaded();
    peer->own_watcher = (Watcher){ note_change, peer };
    gateway_watch(peer->socket, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, &peer->own_watcher);
}

static void accept_all(void *data)
{
    const Acceptor *acceptor = data;
    for (;;) {
        Arrival arrival = { &acceptor->listener };
        arrival.socket = accept4(acceptor->listener.socket, (struct sockaddr *)&arrival.address,
                                 &(socklen_t){ sizeof arrival.address }, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (arrival.socket < 0 && errno == ECONNABORTED)
            continue;
        if (arrival.socket < 0)
            return;
        Error ignored;
        if (places_left > 0 && guard(create, &arrival, &ignored)) {
            places_left--;
            acceptor->adopt(arrival.peer);
            continue;
        }
        close(arrival.socket);
        if (arrival.arena)
            arena_destroy(arrival.arena);
    }
}

void peers_listen(Arena *arena, const Listener *listener, void adopt(Peer *peer))
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    /* The kernel gives the lowest free number, which so says how many are in use. */
    int lowest_free = dup(listener->socket);
    close(lowest_free);
    places_left = MIN((i64)MIN(files.rlim_cur, INT32_MAX) - lowest_free - SPARE_DESCRIPTORS, MOST_PEERS);
    Acceptor *acceptor = ARENA_NEW(arena, Acceptor, *listener, adopt);
    gateway_watch(listener->socket, EPOLLIN | EPOLLET, ARENA_NEW(arena, Watcher, accept_all, acceptor));
}

void peers_tidy(void)
{
    while (closed) {
        Peer *peer = closed;
        closed = peer->next_closed;
        arena_destroy(peer->arena);
    }
}

void peer_watch(Peer *peer, Watcher watcher)
{
    peer->watcher = watcher;
}

static ssize_t outcome(ssize_t size)
{
    return size > 0 ? size : size < 0 && errno == EAGAIN ? 0 : PEER_ENDED;
}

/* Returns as peer_receive() does, but takes nothing. */
static ssize_t look_for_handshake(Peer *peer)
{
    u8 first;
    ssize_t size = outcome(recv(peer->socket, &first, 1, MSG_PEEK));
    peer->may_start_tls = size == 0;
    Error ignored;
    return size > 0 && first == TLS_HANDSHAKE && !guard(start_tls, peer, &ignored) ? PEER_ENDED : size;
}

ssize_t peer_receive(Peer *peer, void *buffer, size_t capacity)
{
    ssize_t size = peer->may_start_tls ? look_for_handshake(peer) : !peer->is_drained;
    if (size <= 0)
        return size;
    if (peer->tls)
        return outcome(tls_receive(peer->tls, buffer, capacity));
    size = outcome(recv(peer->socket, buffer, capacity, 0));
    peer->is_drained = size == 0;
    return size;
}

ssize_t peer_send(Peer *peer, Str bytes)
{
    if (!bytes.size)
        return 0;
    return outcome(peer->tls ? tls_send(peer->tls, bytes.data, bytes.size)
                             : send(peer->socket, bytes.data, bytes.size, MSG_NOSIGNAL));
}

static void finish_tls(Peer *peer)
{
    if (peer->tls)
        tls_finish(peer->tls);
    peer->tls = NULL;
}

void peer_stop_sending(Peer *peer)
{
    finish_tls(peer);
    shutdown(peer->socket, SHUT_WR);
}

void peer_close(Peer *peer)
{
    finish_tls(peer);
    close(peer->socket);
    places_left++;
    peer->watcher = (Watcher){ 0 };
    peer->next_closed = closed;
    closed = peer;
}

bool peers_are_crowded(void)
{
    return places_left < LAST_PLACES;
}

Arena *peer_arena(Peer *peer)
{
    return peer->arena;
}

int peer_socket(const Peer *peer)
{
    return peer->socket;
}

const struct sockaddr *peer_address(const Peer *peer)
{
    return peer->address.ss_family == AF_UNIX ? NULL : (const struct sockaddr *)&peer->address;
}

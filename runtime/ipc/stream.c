#include "runtime/ipc/stream.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/base/pulse.h"

#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

typedef struct {
    struct sockaddr_storage address;
    socklen_t size;
} Candidate;

struct Stream {
    Arena *arena;
    StreamTarget target;
    LIST(Candidate) candidates;
    u32 tried;
    int socket;
    enum { CONNECTING, SHAKING_HANDS, OPEN } stage;
    gnutls_session_t session; /* NULL without TLS */
};

static void end_stream(void *resource)
{
    Stream *stream = resource;
    if (stream->session)
        gnutls_deinit(stream->session);
    if (stream->socket >= 0)
        close(stream->socket);
}

static void free_addresses(void *found)
{
    freeaddrinfo(found);
}

static void add_candidates(Stream *stream, const char *name)
{
    const char *port = str_format(stream->arena, "%u", stream->target.port).data;
    struct addrinfo *found;
    pulse_rest();
    int status = getaddrinfo(name, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    pulse_resume();
    if (status)
        fail(NETWORK_ERROR, "Cannot find the host: %s", gai_strerror(status));
    arena_defer(stream->arena, free_addresses, found);
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        Candidate candidate = { .size = each->ai_addrlen };
        memcpy(&candidate.address, each->ai_addr, each->ai_addrlen);
        LIST_ADD(stream->arena, &stream->candidates, candidate);
    }
}

/* `problem` is what went wrong with the one before. */
static void connect_to_next(Stream *stream, int problem)
{
    while (stream->tried < stream->candidates.count) {
        const Candidate *candidate = &stream->candidates.items[stream->tried++];
        if (stream->socket >= 0)
            close(stream->socket);
        stream->socket = socket(candidate->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (stream->socket >= 0 &&
            (connect(stream->socket, (const struct sockaddr *)&candidate->address, candidate->size) == 0 ||
             errno == EINPROGRESS))
            return;
        problem = errno;
    }
    fail(NETWORK_ERROR, "%s", strerror(problem));
}

Stream *stream_dial(Arena *arena, const StreamTarget *target)
{
    Stream *stream = ARENA_NEW(arena, Stream, arena, *target, .socket = -1);
    arena_defer(arena, end_stream, stream);
    if (target->path) {
        Candidate candidate = { { AF_UNIX }, sizeof(struct sockaddr_un) };
        struct sockaddr_un *address = (struct sockaddr_un *)&candidate.address;
        snprintf(address->sun_path, sizeof address->sun_path, "%s", target->path);
        LIST_ADD(arena, &stream->candidates, candidate);
    } else if (!target->numbers.count) {
        add_candidates(stream, target->name);
    }
    FOR_EACH (number, target->numbers)
        add_candidates(stream, str_copy(arena, *number).data);
    connect_to_next(stream, EHOSTUNREACH);
    return stream;
}

/* Reading the system's authorities takes far longer than a query may. */
static gnutls_certificate_credentials_t trusted(const char *ca_file)
{
    static gnutls_certificate_credentials_t kept;
    if (kept)
        return kept;
    gnutls_certificate_credentials_t made;
    ENSURE(gnutls_certificate_allocate_credentials(&made) == 0);
    int count = ca_file ? gnutls_certificate_set_x509_trust_file(made, ca_file, GNUTLS_X509_FMT_PEM)
                        : gnutls_certificate_set_x509_system_trust(made);
    if (count <= 0) {
        gnutls_certificate_free_credentials(made);
        fail(NETWORK_ERROR, "Cannot read any certificate to trust from %s", ca_file ? ca_file : "the system's");
    }
    return kept = made;
}

static void start_tls(Stream *stream)
{
    gnutls_certificate_credentials_t credentials = trusted(stream->target.ca_file);
    if (gnutls_init(&stream->session, GNUTLS_CLIENT | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL) ||
        gnutls_priority_set_direct(stream->session, PRIORITIES, NULL) ||
        gnutls_credentials_set(stream->session, GNUTLS_CRD_CERTIFICATE, credentials))
        fail(NETWORK_ERROR, "Cannot start TLS");
    gnutls_session_set_verify_cert(stream->session, stream->target.name, 0);
    gnutls_transport_set_int(stream->session, stream->socket);
}

static bool finish_connecting(Stream *stream)
{
    while (poll(&(struct pollfd){ stream->socket, POLLOUT }, 1, 0) > 0) {
        int problem = 0;
        getsockopt(stream->socket, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){ sizeof problem });
        if (!problem)
            return true;
        connect_to_next(stream, problem);
    }
    return false;
}

/* The library also says "again" after a message of its own. The socket may then hold nothing more to wake us. */
static bool goes_on(ssize_t result)
{
    return result == GNUTLS_E_INTERRUPTED || (result == GNUTLS_E_AGAIN && errno != EAGAIN);
}

static size_t check_tls(ssize_t result)
{
    if (result == GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
        fail(NETWORK_ERROR, "Its certificate is not trusted, has expired or is for another name");
    if (result < 0 && result != GNUTLS_E_AGAIN)
        fail(NETWORK_ERROR, "TLS failed: %s", gnutls_strerror((int)result));
    return MAX(result, 0);
}

static size_t check_plain(ssize_t result)
{
    if (result < 0 && errno != EAGAIN && errno != EINTR)
        fail(NETWORK_ERROR, "%s", strerror(errno));
    return MAX(result, 0);
}

bool stream_is_open(Stream *stream)
{
    if (stream->stage == CONNECTING && finish_connecting(stream)) {
        setsockopt(stream->socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
        if (stream->target.is_secure)
            start_tls(stream);
        stream->stage = stream->session ? SHAKING_HANDS : OPEN;
    }
    if (stream->stage == SHAKING_HANDS) {
        int status;
        do {
            errno = 0;
            status = gnutls_handshake(stream->session);
        } while (goes_on(status));
        check_tls(status);
        stream->stage = status ? SHAKING_HANDS : OPEN;
    }
    return stream->stage == OPEN;
}

bool stream_has_connected(const Stream *stream)
{
    return stream->stage != CONNECTING;
}

size_t stream_send(Stream *stream, Str bytes)
{
    if (!stream->session)
        return check_plain(send(stream->socket, bytes.data, bytes.size, MSG_NOSIGNAL));
    ssize_t result;
    do
        result = gnutls_record_send(stream->session, bytes.data, bytes.size);
    while (result == GNUTLS_E_INTERRUPTED);
    return check_tls(result);
}

size_t stream_receive(Stream *stream, void *buffer, size_t capacity)
{
    ssize_t result;
    do {
        errno = 0;
        result = stream->session ? gnutls_record_recv(stream->session, buffer, capacity)
                                 : recv(stream->socket, buffer, capacity, 0);
    } while (stream->session && goes_on(result));
    if (result == 0 || (stream->session && result == GNUTLS_E_PREMATURE_TERMINATION))
        fail(NETWORK_ERROR, "It closed the connection");
    return stream->session ? check_tls(result) : check_plain(result);
}

struct pollfd stream_awaited(const Stream *stream, bool has_more_to_send)
{
    bool writes = stream->stage == OPEN            ? has_more_to_send
                  : stream->stage == SHAKING_HANDS ? gnutls_record_get_direction(stream->session)
                                                   : true;
    return (struct pollfd){ stream->socket, POLLIN | (writes ? POLLOUT : 0) };
}

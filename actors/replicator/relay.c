#include "actors/replicator/relay.h"

#include <arpa/inet.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <nng/supplemental/tls/tls.h>

#include "runtime/base/error.h"
#include "runtime/io/io.h"

#define SYSTEM_CERTIFICATES "/etc/ssl/certs/ca-certificates.crt"
#define QUEUED_MESSAGES 128
#define FIRST_REDIAL_MS 50
#define LONGEST_REDIAL_MS 1000
/* What the protocol wants before a request. Answers are told apart by their tickets. */
#define REQUEST_ID 0x80000001
#define LONGEST_ADDRESS 300
#define PROOF_PURPOSE "replica link"

typedef struct {
    RelayMessage message;
    char address[LONGEST_ADDRESS];
} Covered;

static Str cover(Covered *covered, const RelayMessage *message, Str address)
{
    size_t size = MIN(address.size, sizeof covered->address);
    covered->message = *message;
    covered->message.proof = (Proof){ 0 };
    memcpy(covered->address, address.data, size);
    return (Str){ (const char *)covered, sizeof *message + size };
}

void relay_sign(RelayMessage *message, Str address)
{
    Covered covered;
    message->version = RELAY_VERSION;
    message->proof = topology_prove(PROOF_PURPOSE, cover(&covered, message, address));
}

bool relay_read(nng_msg *received, Str address, RelayMessage *into)
{
    *into = (RelayMessage){ 0 };
    if (nng_msg_len(received) < sizeof *into)
        return false;
    memcpy(into, nng_msg_body(received), sizeof *into);
    Covered covered;
    Str proof = { (const char *)into->proof.bytes, PROOF_SIZE };
    return into->version == RELAY_VERSION && topology_is_proof(PROOF_PURPOSE, cover(&covered, into, address), proof);
}

static void check(int status, const char *action)
{
    if (status)
        fail(NETWORK_ERROR, "Cannot %s: %s", action, nng_strerror(status));
}

static void close_relay(void *relay)
{
    nng_close(((Relay *)relay)->socket);
}

static Relay *open_relay(Arena *arena, int open(nng_socket *), size_t largest_message)
{
    const char *action = "open a link between replicas";
    Relay *relay = ARENA_ZEROED(arena, Relay, 1);
    check(open(&relay->socket), action);
    arena_defer(arena, close_relay, relay);
    check(nng_socket_set_size(relay->socket, NNG_OPT_RECVMAXSZ, largest_message + KIB), action);
    check(nng_socket_set_int(relay->socket, NNG_OPT_SENDBUF, QUEUED_MESSAGES), action);
    check(nng_socket_set_int(relay->socket, NNG_OPT_RECVBUF, QUEUED_MESSAGES), action);
    check(nng_socket_set_ms(relay->socket, NNG_OPT_RECONNMINT, FIRST_REDIAL_MS), action);
    check(nng_socket_set_ms(relay->socket, NNG_OPT_RECONNMAXT, LONGEST_REDIAL_MS), action);
    check(nng_socket_get_int(relay->socket, NNG_OPT_RECVFD, &relay->descriptor), action);
    return relay;
}

static const char *url_of(Arena *arena, HostAddress address)
{
    return str_format(arena, "%s://%s", topology()->uses_tls ? "tls+tcp" : "tcp",
                      host_address_text(arena, address).data)
        .data;
}

static void free_tls(void *config)
{
    nng_tls_config_free(config);
}

static nng_tls_config *make_tls(Arena *arena, nng_tls_mode mode)
{
    nng_tls_config *config;
    check(nng_tls_config_alloc(&config, mode), "set up TLS between replicas");
    arena_defer(arena, free_tls, config);
    return config;
}

/* This TLS library finds only names in a certificate, so for a number it takes any that the cluster's CA has signed. */
static nng_tls_config *client_tls(Arena *arena, HostAddress address)
{
    const char *authorities = topology()->ca_file;
    struct in6_addr number;
    bool is_number = inet_pton(AF_INET, address.name, &number) == 1 || inet_pton(AF_INET6, address.name, &number) == 1;
    if (is_number && !authorities)
        fail(NETWORK_ERROR, "With TLS, the replica at %s needs a name, or the cluster a cluster_ca", address.name);
    nng_tls_config *config = make_tls(arena, NNG_TLS_MODE_CLIENT);
    check(nng_tls_config_ca_file(config, authorities ? authorities : SYSTEM_CERTIFICATES),
          "read the trusted certificates");
    check(nng_tls_config_auth_mode(config, NNG_TLS_AUTH_MODE_REQUIRED), "set up TLS between replicas");
    if (!is_number)
        check(nng_tls_config_server_name(config, address.name), "set up TLS between replicas");
    return config;
}

Relay *relay_dial(Arena *arena, Str address)
{
    HostAddress host = host_address_parse(arena, address);
    Relay *relay = open_relay(arena, nng_req0_open_raw, CHUNK_BYTES);
    nng_dialer dialer;
    check(nng_dialer_create(&dialer, relay->socket, url_of(arena, host)), "dial a replica");
    if (topology()->uses_tls)
        check(nng_dialer_set_ptr(dialer, NNG_OPT_TLS_CONFIG, client_tls(arena, host)), "dial a replica");
    check(nng_dialer_start(dialer, NNG_FLAG_NONBLOCK), "dial a replica");
    return relay;
}

Relay *relay_open_to_listen(Arena *arena)
{
    return open_relay(arena, nng_rep0_open_raw, 0);
}

static const char *read_text(Arena *arena, const char *path)
{
    IoFile file = io_open(arena, path);
    u64 size = io_size(file);
    char *text = arena_zeroed(arena, size + 1, 1);
    io_read(file, text, size, 0);
    return text;
}

u16 relay_listen(Arena *scratch, Relay *relay, HostAddress address, const char *certificate, const char *key)
{
    nng_tls_config *config = topology()->uses_tls ? make_tls(scratch, NNG_TLS_MODE_SERVER) : NULL;
    if (config)
        check(nng_tls_config_own_cert(config, read_text(scratch, certificate), read_text(scratch, key), NULL),
              "use the server's certificate between replicas");
    const char *url = url_of(scratch, address);
    const char *action = str_format(scratch, "listen for other replicas on %s", url).data;
    nng_listener listener;
    check(nng_listener_create(&listener, relay->socket, url), action);
    int port = 0;
    int status = config ? nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, config) : 0;
    if (!status)
        status = nng_listener_start(listener, 0);
    if (!status)
        status = nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port);
    if (status)
        nng_listener_close(listener);
    check(status, action);
    return port;
}

nng_msg *relay_receive(Relay *relay)
{
    nng_msg *message;
    return nng_recvmsg(relay->socket, &message, NNG_FLAG_NONBLOCK) ? NULL : message;
}

void relay_send(Relay *relay, nng_msg *message)
{
    if (nng_sendmsg(relay->socket, message, NNG_FLAG_NONBLOCK))
        nng_msg_free(message);
}

void relay_ask(Relay *relay, const RelayMessage *question)
{
    nng_msg *message;
    if (nng_msg_alloc(&message, sizeof *question))
        return;
    memcpy(nng_msg_body(message), question, sizeof *question);
    nng_msg_header_append_u32(message, REQUEST_ID);
    relay_send(relay, message);
}

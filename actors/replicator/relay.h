/* How replicators talk: one asks for a range of a piece, by its digest, and another sends it. Over nng's raw sockets,
 * so that many questions may be open and nothing ever waits.
 *
 * Each message carries a proof made with the hosts' secret. A question's also covers the address that it was meant for
 * and a nonce of that connection's, so one that is overheard or misdirected is of no use elsewhere. The bytes need no
 * proof, since their digest came from ZooKeeper. */
#pragma once

#include <nng/nng.h>

#include "sql/cluster/topology.h"
#include "storage/catalog/catalog.h"

#define RELAY_VERSION 1
#define CHUNK_BYTES (256 * KIB)

typedef enum {
    RELAY_SEND,
    RELAY_DAMAGED, /* the piece that it sent did not match its digest. This has no answer */

    RELAY_BYTES, /* they follow */
    RELAY_ABSENT,
    RELAY_NEW_NONCE, /* ask again with this one */
    RELAY_STRANGER,  /* the proof was wrong */
} RelayKind;

typedef struct {
    u64 version;
    u64 kind;
    u64 ticket; /* the asker's own, which the answer repeats */
    PieceDigest digest;
    u64 offset;
    Proof nonce;
    Proof proof;
} RelayMessage;

/* `address` is always that of the one who is asked, as its presence gives it. */
void relay_sign(RelayMessage *message, Str address);
/* False unless it is one of this version's, with a true proof. `into` is filled in either case. */
bool relay_read(nng_msg *received, Str address, RelayMessage *into);

typedef struct {
    nng_socket socket;
    int descriptor; /* readable while a message waits */
} Relay;

/* Both end with the arena. Dialling does not wait. */
Relay *relay_dial(Arena *arena, Str address);
Relay *relay_open_to_listen(Arena *arena);
/* Returns the port, which for 0 is any that is free. The two files are for TLS. Fails with NETWORK_ERROR. */
u16 relay_listen(Arena *scratch, Relay *relay, HostAddress address, const char *certificate, const char *key);

/* NULL if none waits. The caller frees it, or sends it back with a new body. */
nng_msg *relay_receive(Relay *relay);
/* Each drops a message that cannot be sent at once. */
void relay_ask(Relay *relay, const RelayMessage *question);
void relay_send(Relay *relay, nng_msg *message);

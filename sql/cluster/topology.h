/* What the configuration says of the other hosts. */
#pragma once

#include <sys/socket.h>

#include "sql/cluster/addresses.h"

#define PROOF_SIZE 32

typedef struct {
    Str name;
    Shards shards; /* every address has its port */
} Cluster;

typedef struct {
    Str name;
    Str value;
} Macro;

typedef struct {
    LIST(Cluster) clusters;
    LIST(Macro) macros;
    const char *zookeeper; /* host:port,host:port; NULL if there is none */
    HostAddress self;      /* where other hosts reach this one's native protocol, with TLS if `uses_tls` */
    bool uses_tls;
    const char *ca_file; /* that other hosts' certificates must lead to; NULL for the system's */
    Str secret;          /* that hosts know each other by; a server that is given none makes one up */
    LIST(struct sockaddr_storage) listening; /* where this server takes the native protocol */
    bool keeps_to_loopback;                  /* it was given no address to listen at */
} Topology;

/* All zeros until a server sets its own, which it does before it forks. So it may be pointed at from a region. */
const Topology *topology(void);
void topology_set(const Topology *configured);
/* Whether the address is one of this server's. It may look the name up. */
bool topology_is_self(HostAddress address);

/* Shared by the server's processes. */
struct HostHealth {
    _Atomic u32 errors; /* since it last answered */
    _Atomic u64 failed_ns;
};

void topology_note_health(const HostAddress *host, bool has_answered);
/* For how much longer it is tried only after its fellow replicas. */
u64 topology_shunned_ns(const HostAddress *host);

/* The name may hold macros. Fails with CLUSTER_DOESNT_EXIST. */
const Cluster *topology_cluster(Arena *scratch, Str name);
/* NULL if there is none. */
const Macro *topology_macro(Str name);
/* Replaces each {name} with a macro's value. One named `cluster`.name goes first; `cluster` may be empty.
 * Fails with NO_ELEMENTS_IN_CONFIG. */
Str topology_expand(Arena *arena, Str text, Str cluster);

typedef struct {
    u8 bytes[PROOF_SIZE];
} Proof;

/* What only a host that has the secret can compute: HMAC-SHA256. A proof for one purpose is none for another. */
Proof topology_prove(const char *purpose, Str message);
/* Takes the same time whatever is given. False if there is no secret. */
bool topology_is_proof(const char *purpose, Str message, Str given);

/* A cluster's hosts, as the configuration and remote() write them: commas part shards, `|` parts replicas, and braces
 * stand for each of several texts, as in 'db{1..3}-{a|b}:9000'. A shard may end in ` weight N`. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"

#define USUAL_MOST_ADDRESSES 1000

typedef struct HostHealth HostHealth;

typedef struct {
    const char *name; /* or a number, without the brackets of IPv6 */
    u16 port;         /* 0 for the usual one */

    /* Set by topology.h. */
    bool is_self;
    HostHealth *health; /* NULL outside the configuration */
} HostAddress;

typedef LIST(HostAddress) HostAddresses;

typedef struct {
    u32 weight;
    HostAddresses replicas;
} Shard;

typedef LIST(Shard) Shards;

/* Both fail with BAD_ARGUMENTS. */
Shards shards_parse(Arena *arena, Str text, u64 most_addresses);
HostAddress host_address_parse(Arena *arena, Str text);
/* name:port */
Str host_address_text(Arena *arena, HostAddress address);

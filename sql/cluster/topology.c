#include "sql/cluster/topology.h"

#include <netdb.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/base/buffer.h"
#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/pulse.h"
#include "runtime/base/suggest.h"
#include "sql/access/hosts.h"

#define SHUNNED_NS (10 * NS_PER_SECOND)

static Topology current;

const Topology *topology(void)
{
    return &current;
}

static bool is_of_this_machine(const struct addrinfo *address)
{
    int probe = socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool is_own = probe >= 0 && bind(probe, address->ai_addr, address->ai_addrlen) == 0;
    if (probe >= 0)
        close(probe);
    return is_own;
}

static bool is_heard_at(const struct sockaddr_storage *listener, const struct addrinfo *address)
{
    struct in6_addr heard = host_address((const struct sockaddr *)listener), wanted = host_address(address->ai_addr);
    bool hears_all = listener->ss_family == AF_INET ? !heard.s6_addr32[3] && address->ai_family == AF_INET
                                                    : IN6_IS_ADDR_UNSPECIFIED(&heard);
    return hears_all ? is_of_this_machine(address) : IN6_ARE_ADDR_EQUAL(&heard, &wanted);
}

bool topology_is_self(HostAddress address)
{
    bool is_self = current.self.name && address.port == current.self.port && !strcmp(address.name, current.self.name);
    FOR_EACH (listener, current.listening) {
        /* The port is in the same place in both kinds. */
        if (is_self || ntohs(((const struct sockaddr_in *)listener)->sin_port) != address.port)
            continue;
        struct addrinfo *found;
        pulse_rest();
        int status = getaddrinfo(address.name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
        pulse_resume();
        if (status)
            return false;
        for (const struct addrinfo *each = found; each; each = each->ai_next)
            is_self = is_self || is_heard_at(listener, each);
        freeaddrinfo(found);
    }
    return is_self;
}

static void know_hosts(Cluster *cluster)
{
    u32 count = 0;
    FOR_EACH (shard, cluster->shards)
        count += shard->replicas.count;
    HostHealth *health = mmap(NULL, count * sizeof *health, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (health == MAP_FAILED)
        fail_errno(MEMORY_LIMIT_EXCEEDED, "Cannot map shared memory");
    FOR_EACH (shard, cluster->shards) {
        FOR_EACH (replica, shard->replicas) {
            replica->is_self = topology_is_self(*replica);
            replica->health = health++;
        }
    }
}

void topology_set(const Topology *configured)
{
    /* With it, the server can still ask itself as a query's user. */
    static char own_secret[PROOF_SIZE];
    current = *configured;
    if (!current.secret.size) {
        arc4random_buf(own_secret, sizeof own_secret);
        current.secret = (Str){ own_secret, sizeof own_secret };
    }
    FOR_EACH (cluster, current.clusters)
        know_hosts(cluster);
}

void topology_note_health(const HostAddress *host, bool has_answered)
{
    HostHealth *health = host->health;
    if (health && has_answered) {
        health->errors = 0;
    } else if (health) {
        health->failed_ns = clock_now_ns();
        health->errors++;
    }
}

u64 topology_shunned_ns(const HostAddress *host)
{
    u64 until_ns = host->health && host->health->errors ? host->health->failed_ns + SHUNNED_NS : 0;
    u64 now_ns = clock_now_ns();
    return until_ns - MIN(until_ns, now_ns);
}

const Cluster *topology_cluster(Arena *scratch, Str name)
{
    Suggestion nearest = { topology_expand(scratch, name, STR("")) };
    FOR_EACH (cluster, current.clusters) {
        if (str_equal(cluster->name, nearest.typed))
            return cluster;
        suggestion_offer(&nearest, cluster->name);
    }
    fail(CLUSTER_DOESNT_EXIST, "There is no cluster `%.*s`%s", STR_ARG(nearest.typed),
         suggestion_text(scratch, &nearest));
}

const Macro *topology_macro(Str name)
{
    FOR_EACH (macro, current.macros)
        if (str_equal(macro->name, name))
            return macro;
    return NULL;
}

Str topology_expand(Arena *arena, Str text, Str cluster)
{
    Buffer out = { arena };
    for (Str rest = text; rest.size;) {
        bool has_macro = memchr(rest.data, '{', rest.size);
        buffer_add_str(&out, str_take_until(&rest, '{'));
        if (!has_macro)
            break;
        if (!rest.size || !memchr(rest.data, '}', rest.size))
            fail(SYNTAX_ERROR, "A macro's brace is not closed in '%.*s'", STR_ARG(text));
        Str name = str_take_until(&rest, '}');
        const Macro *macro = topology_macro(str_format(arena, "%.*s.%.*s", STR_ARG(cluster), STR_ARG(name)));
        if (!macro)
            macro = topology_macro(name);
        if (!macro)
            fail(NO_ELEMENTS_IN_CONFIG, "The configuration has no macro `%.*s`, which '%.*s' needs", STR_ARG(name),
                 STR_ARG(text));
        buffer_add_str(&out, macro->value);
    }
    return buffer_finish(&out);
}

Proof topology_prove(const char *purpose, Str message)
{
    ENSURE(current.secret.size);
    struct hmac_sha256_ctx hmac;
    hmac_sha256_set_key(&hmac, current.secret.size, (const u8 *)current.secret.data);
    hmac_sha256_update(&hmac, strlen(purpose) + 1, (const u8 *)purpose);
    if (message.size)
        hmac_sha256_update(&hmac, message.size, (const u8 *)message.data);
    Proof proof;
    hmac_sha256_digest(&hmac, sizeof proof.bytes, proof.bytes);
    return proof;
}

bool topology_is_proof(const char *purpose, Str message, Str given)
{
    if (!current.secret.size || given.size != PROOF_SIZE)
        return false;
    Proof right = topology_prove(purpose, message);
    return memeql_sec(right.bytes, given.data, PROOF_SIZE);
}

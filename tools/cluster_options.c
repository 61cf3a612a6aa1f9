#include "tools/cluster_options.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "runtime/base/buffer.h"
#include "runtime/base/error.h"
#include "runtime/io/io.h"
#include "runtime/ipc/wire.h"

#define USUAL_ZOOKEEPER_PORT 2181
#define SHORTEST_SECRET 16
#define LONGEST_SECRET 1024

static Str take_name(Str *text, const char *option)
{
    if (!strchr(text->data, '=') || text->data[0] == '=')
        fail(BAD_ARGUMENTS, "%s takes NAME=VALUE, not '%s'", option, text->data);
    return str_take_until(text, '=');
}

/* This and the next replace one of the same name, so that a flag overrides the file. */
static void add_cluster(Arena *arena, Topology *topology, const char *text)
{
    Str value = str_of(text);
    Cluster added = { take_name(&value, "clusters") };
    added.shards = shards_parse(arena, value, USUAL_MOST_ADDRESSES);
    FOR_EACH (shard, added.shards)
        FOR_EACH (replica, shard->replicas)
            if (!replica->port)
                replica->port = topology->uses_tls ? WIRE_USUAL_SECURE_PORT : WIRE_USUAL_PORT;
    FOR_EACH (cluster, topology->clusters) {
        if (str_equal(cluster->name, added.name)) {
            *cluster = added;
            return;
        }
    }
    LIST_ADD(arena, &topology->clusters, added);
}

static void add_macro(Arena *arena, Topology *topology, const char *text)
{
    Str value = str_of(text);
    Str name = take_name(&value, "macros");
    FOR_EACH (macro, topology->macros) {
        if (str_equal(macro->name, name)) {
            macro->value = value;
            return;
        }
    }
    LIST_ADD(arena, &topology->macros, (Macro){ name, value });
}

static void add_zookeeper(Arena *arena, Topology *topology, const char *address)
{
    HostAddress host = host_address_parse(arena, str_of(address));
    const char *before = topology->zookeeper;
    /* Its client wants no brackets around an IPv6 address. */
    topology->zookeeper = str_format(arena, "%s%s%s:%u", before ? before : "", before ? "," : "", host.name,
                                     host.port ? host.port : USUAL_ZOOKEEPER_PORT)
                              .data;
}

static Str read_secret(Arena *arena, const char *path)
{
    Arena *opened = arena_child(arena);
    char *bytes = arena_alloc(arena, LONGEST_SECRET + 1);
    ssize_t size = read(io_open(opened, path).descriptor, bytes, LONGEST_SECRET + 1);
    if (size < 0)
        fail_errno(CANNOT_LOAD_CONFIG, "Cannot read %s", path);
    arena_destroy(opened);
    while (size && size <= LONGEST_SECRET && isspace((u8)bytes[size - 1]))
        size--;
    if (size < SHORTEST_SECRET || size > LONGEST_SECRET)
        fail(INVALID_CONFIG_PARAMETER, "The secret in %s must have from %d to %d bytes", path, SHORTEST_SECRET,
             LONGEST_SECRET);
    return (Str){ bytes, size };
}

static HostAddress own_address(Arena *arena, const char *given)
{
    if (given)
        return host_address_parse(arena, str_of(given));
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, sizeof machine - 1);
    return (HostAddress){ str_copy(arena, str_of(machine)).data };
}

Topology cluster_options_read(Arena *arena, const ServerOptions *options, void blame(void *data, const char *name),
                              void *data)
{
    const ClusterOptions *given = &options->cluster;
    Topology made = { .uses_tls = given->uses_tls,
                      .ca_file = given->ca_file,
                      .keeps_to_loopback = !options->addresses.count };
    blame(data, "macros");
    FOR_EACH (macro, given->macros)
        add_macro(arena, &made, *macro);
    blame(data, "zookeeper");
    FOR_EACH (address, given->zookeeper)
        add_zookeeper(arena, &made, *address);
    blame(data, "clusters");
    FOR_EACH (cluster, given->clusters)
        add_cluster(arena, &made, *cluster);
    if (!given->secret_file && (made.clusters.count || made.zookeeper))
        fail(INVALID_CONFIG_PARAMETER, "With clusters or ZooKeeper, hosts need a cluster_secret_file to know each "
                                       "other by. `openssl rand -hex 32` makes a secret");
    blame(data, "cluster_secret_file");
    if (given->secret_file)
        made.secret = read_secret(arena, given->secret_file);
    blame(data, "cluster_tls");
    if (made.uses_tls && !options->tcp_port_secure.is_given)
        fail(INVALID_CONFIG_PARAMETER, "cluster_tls needs tcp_port_secure");
    blame(data, "cluster_address");
    made.self = own_address(arena, given->own_address);
    return made;
}

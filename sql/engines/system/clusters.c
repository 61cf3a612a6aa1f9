/* What the configuration says of other hosts. */
#include "runtime/base/clock.h"
#include "sql/cluster/topology.h"
#include "sql/engines/system/system.h"

static void add_host(Listing *rows, const Cluster *cluster, const Shard *shard, const HostAddress *host)
{
    listing_add_str(rows, cluster->name);
    listing_add_integer(rows, shard - cluster->shards.items + 1);
    listing_add_integer(rows, shard->weight);
    listing_add_integer(rows, host - shard->replicas.items + 1);
    listing_add_text(rows, host->name);
    listing_add_text(rows, host->name);
    listing_add_integer(rows, host->port);
    listing_add_integer(rows, host->is_self);
    listing_skip(rows, 2);
    listing_add_integer(rows, host->health->errors);
    listing_skip(rows, 1);
    listing_add_integer(rows, CEIL_DIV(topology_shunned_ns(host), NS_PER_SECOND));
    listing_add_str(rows, cluster->name);
}

static void fill_clusters(Context *context, Listing *rows)
{
    FOR_EACH (cluster, topology()->clusters)
        FOR_EACH (shard, cluster->shards)
            FOR_EACH (host, shard->replicas)
                add_host(rows, cluster, shard, host);
}

const SystemTable system_clusters = {
    "clusters",
    "SystemClusters",
    "A row for each host of each cluster.",
    "cluster String, shard_num UInt32, shard_weight UInt32, replica_num UInt32, host_name String,"
    " host_address String, port UInt16, is_local UInt8, user String, default_database String, errors_count UInt32,"
    " slowdowns_count UInt32, estimated_recovery_time UInt32, name String",
    fill_clusters,
    .hidden_count = 1
};

static void fill_macros(Context *context, Listing *rows)
{
    FOR_EACH (macro, topology()->macros) {
        listing_add_str(rows, macro->name);
        listing_add_str(rows, macro->value);
    }
}

const SystemTable system_macros = { "macros", "SystemMacros", "What {name} stands for on this host.",
                                    "macro String, substitution String", fill_macros };

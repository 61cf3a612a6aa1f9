#include "sql/cluster/destination.h"

#include <stdlib.h>

#include "runtime/ipc/wire.h"
#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/lookup.h"
#include "sql/engines/open.h"
#include "sql/functions/number.h"
#include "sql/host.h"
#include "sql/outside/arguments.h"
#include "sql/outside/reach.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

static ShardDestination *in_cluster(Context *context, Str name)
{
    const Cluster *cluster = topology_cluster(context->arena, name);
    return ARENA_NEW(context->shared, ShardDestination, cluster->name, cluster->shards, passport_of_query(context));
}

const Node *destination_fix_engine(Context *context, const Node *engine)
{
    Nodes written = engine->arguments;
    if (written.count < 3)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
             "Distributed takes a cluster, a database, a table, and perhaps a sharding key");
    Node *fixed = node_call(context->arena, engine->name, written.items, written.count);
    fixed->arguments.items = arena_copy(context->arena, written.items, written.count * sizeof *written.items);
    for (u32 i = 0; i < 3; i++)
        fixed->arguments.items[i] = node_string(context->arena, outside_value(context, written.items[i]));
    return fixed;
}

const ShardDestination *destination_of_engine(Context *context, const Node *engine)
{
    Nodes arguments = engine->arguments;
    ShardDestination *destination = in_cluster(context, outside_value(context, arguments.items[0]));
    destination->table =
        (TableName){ outside_value(context, arguments.items[1]), outside_value(context, arguments.items[2]) };
    destination->sharding_key = arguments.count > 3 ? arguments.items[3] : NULL;
    return destination;
}

static const Node *take_argument(Nodes *rest)
{
    rest->count--;
    return *rest->items++;
}

static bool is_source_function(const Node *node)
{
    return node->kind == NODE_CALL && (is_table_function(node->name) || node_is_call(node, "view"));
}

/* A table function, db.table, 'db.table', or a database and then a table. */
static void take_table(Context *context, ShardDestination *destination, Nodes *rest)
{
    destination->table = (TableName){ STR(SYSTEM_DATABASE), STR("one") };
    if (!rest->count)
        return;
    const Node *first = take_argument(rest);
    if (is_source_function(first)) {
        destination->function = first;
        return;
    }
    if (first->kind == NODE_NAME && first->parts.count == 2) {
        destination->table = (TableName){ str_copy(context->shared, first->parts.items[0]),
                                          str_copy(context->shared, first->parts.items[1]) };
        return;
    }
    Str name = outside_value(context, first);
    if (memchr(name.data, '.', name.size)) {
        destination->table.database = str_copy(context->shared, str_take_until(&name, '.'));
        destination->table.name = name;
    } else if (rest->count) {
        destination->table = (TableName){ name, outside_value(context, take_argument(rest)) };
    } else {
        destination->table.database = str_copy(context->shared, lookup_qualify(context, (TableName){ 0 }).database);
        destination->table.name = name;
    }
}

static void take_sharding_key(ShardDestination *destination, const Node *call, Nodes rest)
{
    if (rest.count > 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s has too many arguments", call->name.data);
    destination->sharding_key = rest.count ? rest.items[0] : NULL;
}

static Shards each_replica_a_shard(Arena *arena, Shards shards)
{
    Shards all = { 0 };
    FOR_EACH (shard, shards)
        FOR_EACH (replica, shard->replicas)
            LIST_ADD(arena, &all, (Shard){ 1, { replica, 1 } });
    return all;
}

static const ShardDestination *of_cluster_function(Context *context, const Node *call)
{
    Nodes rest = call->arguments;
    ShardDestination *destination =
        in_cluster(context, rest.count ? outside_value(context, take_argument(&rest)) : STR("default"));
    if (word_is_any(call->name, "clusterAllReplicas"))
        destination->shards = each_replica_a_shard(context->shared, destination->shards);
    take_table(context, destination, &rest);
    take_sharding_key(destination, call, rest);
    return destination;
}

static bool is_configured(const HostAddress *host)
{
    FOR_EACH (cluster, topology()->clusters)
        FOR_EACH (shard, cluster->shards)
            FOR_EACH (replica, shard->replicas)
                if (replica->port == host->port && strcmp(replica->name, host->name) == 0)
                    return true;
    return false;
}

/* Without a port, 127.0.0.2 and its kin are this server, which is how people try shards out on one machine. */
static void complete_address(Context *context, HostAddress *host, bool is_secure)
{
    bool is_server = context->host->access_epoch;
    bool has_port = host->port;
    u16 own_port = is_secure ? (topology()->uses_tls ? topology()->self.port : 0) : context->host->tcp_port;
    if (!has_port)
        host->port = own_port ? own_port : is_secure ? WIRE_USUAL_SECURE_PORT : WIRE_USUAL_PORT;
    reach_check_host(str_of(host->name), host->port);
    bool is_loopback =
        strcmp(host->name, "localhost") == 0 || strcmp(host->name, "::1") == 0 ||
        (str_starts_with(str_of(host->name), STR("127.")) && !host->name[strspn(host->name, "0123456789.")]);
    host->is_self = is_server && (topology_is_self(*host) ||
                                  (!has_port && is_loopback && topology()->keeps_to_loopback && !is_configured(host)));
}

/* The secret goes only to hosts that the configuration names. */
static void address_hosts(Context *context, ShardDestination *destination, Str addresses, Str user, Str password,
                          bool is_secure)
{
    destination->title = addresses;
    destination->shards =
        shards_parse(context->shared, addresses, context->settings->table_function_remote_max_addresses);
    bool are_known = !user.data;
    FOR_EACH (shard, destination->shards) {
        FOR_EACH (host, shard->replicas) {
            complete_address(context, host, is_secure);
            are_known &= host->is_self || is_configured(host);
        }
    }
    destination->passport = are_known ? passport_of_query(context)
                                      : (Passport){ .user = user.size ? user : STR("default"), .password = password };
    destination->passport.is_secure = is_secure;
    destination->passport.is_outside = true;
}

static const ShardDestination *of_collection(Context *context, const Node *call, bool is_secure)
{
    static const Signature signature = {
        "remote", PRIVILEGE_REMOTE, "",
        "addresses_expr|host|hostname port database|db table user|username password sharding_key", "addresses_expr port"
    };
    OutsideArguments arguments = outside_arguments(context, &signature, call, CALLED_BY_USER);
    ShardDestination *destination = ARENA_ZEROED(context->shared, ShardDestination, 1);
    destination->table =
        (TableName){ outside_text(context, arguments, "database"), outside_need(context, arguments, "table") };
    const Node *key = outside_find(arguments, "sharding_key");
    if (key && node_is_literal(key, LITERAL_STRING))
        key = parse_expression(context->shared, key->literal.string);
    destination->sharding_key = key;
    Str addresses = outside_need(context, arguments, "addresses_expr");
    if (outside_find(arguments, "port"))
        addresses = str_format(context->shared, "%s:%s", addresses.data, outside_text(context, arguments, "port").data);
    address_hosts(context, destination, addresses, outside_text(context, arguments, "user"),
                  outside_text(context, arguments, "password"), is_secure);
    return destination;
}

static Str take_string(Context *context, Nodes *rest)
{
    bool is_there = rest->count && node_is_literal(rest->items[0], LITERAL_STRING);
    return is_there ? outside_value(context, take_argument(rest)) : (Str){ 0 };
}

bool is_destination_function(Str name)
{
    return word_is_any(name, "remote remoteSecure cluster clusterAllReplicas");
}

const ShardDestination *destination_of_function(Context *context, const Node *call)
{
    access_need(context, PRIVILEGE_REMOTE, EVERYTHING);
    if (word_is_any(call->name, "cluster clusterAllReplicas"))
        return of_cluster_function(context, call);
    bool is_secure = word_is_any(call->name, "remoteSecure");
    Nodes rest = call->arguments;
    if (!rest.count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
             "%s takes addresses, a table, and perhaps a user, a password and a sharding key", call->name.data);
    if (node_is_word(rest.items[0]) && (rest.count == 1 || outside_is_keyed(rest.items[1])))
        return of_collection(context, call, is_secure);
    Str addresses = outside_value(context, take_argument(&rest));
    ShardDestination *destination = ARENA_ZEROED(context->shared, ShardDestination, 1);
    take_table(context, destination, &rest);
    Str user = take_string(context, &rest);
    Str password = take_string(context, &rest);
    take_sharding_key(destination, call, rest);
    address_hosts(context, destination, addresses, user, password, is_secure);
    return destination;
}

bool destination_is_all_self(const ShardDestination *destination)
{
    bool is_self = true;
    FOR_EACH (shard, destination->shards)
        FOR_EACH (replica, shard->replicas)
            is_self &= replica->is_self;
    return is_self;
}

Str destination_source(Context *context, const ShardDestination *destination)
{
    Buffer text = { context->shared };
    if (destination->function) {
        print_node(&text, destination->function);
        return buffer_finish(&text);
    }
    if (destination->table.database.size) {
        print_name(&text, destination->table.database);
        buffer_add_byte(&text, '.');
    }
    print_name(&text, destination->table.name);
    return buffer_finish(&text);
}

/* Lower goes first. */
static u32 rank_of(const Settings *settings, const HostAddress *host)
{
    return topology_shunned_ns(host) ? 2 : !(host->is_self && settings->prefer_localhost_replica);
}

HostAddresses destination_replicas(Context *context, const Shard *shard)
{
    const Settings *settings = context->settings;
    u32 count = shard->replicas.count;
    Str balancing = str_of(settings->load_balancing);
    u32 first = str_is(balancing, "round_robin") ? context->query->transaction % count
                : str_is(balancing, "random")    ? arc4random_uniform(count)
                                                 : 0;
    HostAddresses ordered = { 0 };
    for (u32 rank = 0; rank <= 2; rank++) {
        for (u32 i = 0; i < count; i++) {
            const HostAddress *host = &shard->replicas.items[(first + i) % count];
            if (rank_of(settings, host) == rank)
                LIST_ADD(context->shared, &ordered, *host);
        }
    }
    /* Another process may have changed a host's rank half way. */
    return ordered.count == count ? ordered : shard->replicas;
}

const Expr *destination_key(Context *context, const ShardDestination *destination, Fields fields)
{
    if (!destination->sharding_key)
        return NULL;
    const Expr *key = analyze_expression(context, destination->sharding_key, fields);
    if (!layout_is_native_integer(key->type->layout) || key->type->id == TYPE_NOTHING || key->type->nullable)
        fail(TYPE_MISMATCH, "A sharding key must be an integer, and %s is %s",
             node_sql(context->arena, destination->sharding_key).data, type_name(context->arena, key->type));
    return key;
}

/* As in ClickHouse, so that rows lie where they did there: the key's bits, of at least 32, as an unsigned number. */
u32 *destination_route(Arena *arena, const ShardDestination *destination, const Vector *keys)
{
    Shards shards = destination->shards;
    u64 *ends = ARENA_ARRAY(arena, u64, shards.count);
    u64 total = 0;
    for (u32 i = 0; i < shards.count; i++) {
        total += shards.items[i].weight;
        ends[i] = total;
    }
    u64 mask = keys->type->width < sizeof(u64) ? UINT32_MAX : UINT64_MAX;
    const i64 *values = vector_integers(arena, keys);
    u32 *numbers = ARENA_ZEROED(arena, u32, keys->rows);
    for (u32 row = 0; total && row < keys->rows; row++) {
        u64 slot = ((u64)values[row] & mask) % total;
        for (u32 i = 0; i < shards.count; i++)
            numbers[row] += slot >= ends[i];
    }
    return numbers;
}

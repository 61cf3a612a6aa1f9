#include "sql/engines/keyed/prefix_index.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "runtime/base/error.h"

#define ADDRESS_BITS 128
#define IPV4_BITS 32

typedef struct Network {
    u128 first;
    u128 last;
    const struct Network *outer; /* the smallest that holds this one */
    u32 row;
} Network;

/* Two networks are either apart, or one holds the other. */
struct PrefixIndex {
    Network *networks; /* by first address, and then the outer ones first */
    u32 count;
};

/* An IPv4 address is mapped into ::ffff:0:0/96. */
static Network parse_network(Arena *arena, Str text, u32 row)
{
    Str length = text;
    const char *address = str_copy(arena, str_take_until(&length, '/')).data;
    u8 bytes[ADDRESS_BITS / 8] = { [10] = 0xff, 0xff };
    bool is_ipv4 = inet_pton(AF_INET, address, bytes + sizeof bytes - IPV4_BITS / 8) == 1;
    u64 width = is_ipv4 ? IPV4_BITS : ADDRESS_BITS;
    const char *digits = str_copy(arena, length).data;
    u64 bits = length.size ? strtoul(digits, NULL, 10) : width;
    if ((!is_ipv4 && inet_pton(AF_INET6, address, bytes) != 1) || strspn(digits, "0123456789") != length.size ||
        bits > width)
        fail(CANNOT_PARSE_INPUT_ASSERTION_FAILED, "The dictionary's key '%.*s' is not a network prefix",
             (int)MIN(text.size, 100), text.data);
    u128 number = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        number = number << 8 | bytes[i];
    u128 hosts = width - bits == ADDRESS_BITS ? ~(u128)0 : ((u128)1 << (width - bits)) - 1;
    return (Network){ number & ~hosts, number | hosts, .row = row };
}

static int compare_networks(const void *left, const void *right)
{
    const Network *a = left;
    const Network *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->last != b->last)
        return a->last > b->last ? -1 : 1;
    return a->row > b->row ? -1 : 1;
}

static const Network *smallest_holder(const Network *network, u128 address)
{
    while (network && network->last < address)
        network = network->outer;
    return network;
}

PrefixIndex *prefix_index_create(Arena *arena, const Vector *prefixes)
{
    Network *networks = ARENA_ARRAY(arena, Network, prefixes->rows);
    Arena *scratch = arena_child(arena);
    for (u32 row = 0; row < prefixes->rows; row++)
        networks[row] = parse_network(scratch, vector_str(prefixes, row), row);
    arena_destroy(scratch);
    qsort(networks, prefixes->rows, sizeof *networks, compare_networks);
    for (u32 i = 1; i < prefixes->rows; i++)
        networks[i].outer = smallest_holder(&networks[i - 1], networks[i].first);
    return ARENA_NEW(arena, PrefixIndex, networks, prefixes->rows);
}

u32 *prefix_index_find(const PrefixIndex *index, Arena *arena, const Vector *addresses)
{
    u32 *found = ARENA_ARRAY(arena, u32, addresses->rows);
    for (u32 row = 0; row < addresses->rows; row++) {
        u128 address;
        memcpy(&address, vector_value(addresses, row), sizeof address);
        u32 after = 0;
        for (u32 end = index->count; after < end;) {
            u32 middle = after + (end - after) / 2;
            if (index->networks[middle].first <= address)
                after = middle + 1;
            else
                end = middle;
        }
        const Network *holder = smallest_holder(after ? &index->networks[after - 1] : NULL, address);
        found[row] = holder ? holder->row : index->count;
    }
    return found;
}

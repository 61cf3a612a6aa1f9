#include "sql/access/hosts.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "runtime/base/error.h"

#define ADDRESS_BITS 128
#define MAPPED_PREFIX_BYTES 12

typedef struct {
    struct in6_addr address;
    u32 bits;
} Network;

static struct in6_addr mapped(struct in_addr address)
{
    struct in6_addr result = { .s6_addr = { [MAPPED_PREFIX_BYTES - 2] = 0xff, 0xff } };
    memcpy(result.s6_addr + MAPPED_PREFIX_BYTES, &address, sizeof address);
    return result;
}

struct in6_addr host_address(const struct sockaddr *peer)
{
    if (!peer || peer->sa_family == AF_UNIX)
        return in6addr_loopback;
    if (peer->sa_family == AF_INET)
        return mapped(((const struct sockaddr_in *)peer)->sin_addr);
    return ((const struct sockaddr_in6 *)peer)->sin6_addr;
}

bool host_is_loopback(const struct in6_addr *address)
{
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[MAPPED_PREFIX_BYTES] == IN_LOOPBACKNET);
}

static bool parse_network(Str text, Network *network)
{
    char written[INET6_ADDRSTRLEN + sizeof "/128"] = { 0 };
    if (text.size >= sizeof written || strlen(text.data) != text.size)
        return false;
    memcpy(written, text.data, text.size);
    char *length = written;
    strsep(&length, "/");
    struct in_addr four;
    bool is_four = inet_pton(AF_INET, written, &four);
    if (is_four)
        network->address = mapped(four);
    else if (!inet_pton(AF_INET6, written, &network->address))
        return false;
    network->bits = ADDRESS_BITS;
    if (!length)
        return true;
    size_t digits = strspn(length, "0123456789");
    network->bits = strtoul(length, NULL, 10) + (is_four ? 8 * MAPPED_PREFIX_BYTES : 0);
    return digits > 0 && digits <= 3 && !length[digits] && network->bits <= ADDRESS_BITS;
}

static bool network_holds(const Network *network, const struct in6_addr *address)
{
    for (u32 bit = 0; bit < network->bits; bit++)
        if ((network->address.s6_addr[bit / 8] ^ address->s6_addr[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

static bool is_address_pattern(Str text)
{
    const char *allowed = strchr(text.data, ':') ? "0123456789abcdefABCDEF:%_" : "0123456789.%_";
    return text.size && text.size < INET6_ADDRSTRLEN && strspn(text.data, allowed) == text.size;
}

static bool pattern_matches(Str pattern, const struct in6_addr *address)
{
    char text[INET6_ADDRSTRLEN], glob[INET6_ADDRSTRLEN] = { 0 };
    if (IN6_IS_ADDR_V4MAPPED(address))
        inet_ntop(AF_INET, address->s6_addr + MAPPED_PREFIX_BYTES, text, sizeof text);
    else
        inet_ntop(AF_INET6, address, text, sizeof text);
    for (size_t i = 0; i < MIN(pattern.size, sizeof glob - 1); i++)
        glob[i] = (char)(pattern.data[i] == '%' ? '*' : pattern.data[i] == '_' ? '?' : pattern.data[i]);
    return fnmatch(glob, text, FNM_CASEFOLD) == 0;
}

HostRule host_rule_check(HostRule written)
{
    Str text = written.text;
    Network network;
    if (written.kind == HOST_ANY || written.kind == HOST_LOCAL)
        return written;
    if (written.kind == HOST_IP && !parse_network(text, &network))
        fail(BAD_ARGUMENTS, "'%s' is not an IP address, or a network such as '10.0.0.0/8'", text.data);
    if (written.kind == HOST_IP)
        return str_is(text, "::1") || str_is(text, "127.0.0.1") ? (HostRule){ HOST_LOCAL } : written;
    if (written.kind != HOST_REGEXP && str_equal_ignoring_case(text, STR("localhost")))
        return (HostRule){ HOST_LOCAL };
    if (written.kind != HOST_LIKE || !is_address_pattern(text))
        fail(NOT_IMPLEMENTED, "Stoa does not look up clients' names, so it cannot match '%s'. Use HOST IP", text.data);
    return str_is(text, "%") ? (HostRule){ HOST_ANY } : written;
}

bool host_rule_admits(const HostRule *rule, const struct in6_addr *address)
{
    Network network;
    switch (rule->kind) {
    case HOST_ANY:
        return true;
    case HOST_LOCAL:
        return host_is_loopback(address);
    case HOST_IP:
        return parse_network(rule->text, &network) && network_holds(&network, address);
    case HOST_LIKE:
        return pattern_matches(rule->text, address);
    default:
        return false;
    }
}

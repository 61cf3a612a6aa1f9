#include "sql/outside/reach.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>

#include "runtime/base/error.h"
#include "runtime/base/pulse.h"

static ReachRules rules;

void reach_configure(ReachRules given)
{
    rules = given;
}

const ReachRules *reach_rules(void)
{
    return &rules;
}

static Str without_brackets(Str host)
{
    return host.size > 2 && host.data[0] == '[' && host.data[host.size - 1] == ']' ? str_slice(host, 1, host.size - 2)
                                                                                   : host;
}

typedef struct {
    Str host;
    bool is_domain; /* `host` starts with a dot, and stands for all that end in it */
    u16 port;       /* 0 for any */
} Pattern;

static Pattern parse_pattern(const char *text)
{
    const char *colon = strrchr(text, ':');
    bool has_port = colon && (colon == strchr(text, ':') || colon[-1] == ']');
    Pattern pattern = { without_brackets((Str){ text, has_port ? (size_t)(colon - text) : strlen(text) }) };
    pattern.is_domain = str_starts_with(pattern.host, STR("*."));
    if (pattern.is_domain)
        pattern.host = str_slice(pattern.host, 1, pattern.host.size - 1);
    char *end = "";
    u64 port = has_port ? strtoull(colon + 1, &end, 10) : 0;
    if (!pattern.host.size || strpbrk(text + pattern.is_domain, "*/@ ") || *end || port > UINT16_MAX ||
        (has_port && !port))
        fail(BAD_ARGUMENTS, "An allowed host is like example.com, example.com:443 or *.example.com, and not '%s'",
             text);
    pattern.port = port;
    return pattern;
}

void reach_check_pattern(const char *pattern)
{
    parse_pattern(pattern);
}

static bool matches(Pattern pattern, Str host, u16 port)
{
    if (pattern.is_domain && host.size > pattern.host.size)
        host = str_slice(host, host.size - pattern.host.size, pattern.host.size);
    return str_equal_ignoring_case(host, pattern.host) && (!pattern.port || pattern.port == port);
}

bool reach_allows_host(Str host, u16 port)
{
    bool is_allowed = !rules.allowed_hosts.count;
    FOR_EACH (pattern, rules.allowed_hosts)
        is_allowed |= matches(parse_pattern(*pattern), without_brackets(host), port);
    return is_allowed;
}

void reach_check_host(Str host, u16 port)
{
    /* Libraries read these as a list of hosts, a socket's path or the end of the name. */
    for (size_t i = 0; i < host.size; i++)
        if ((u8)host.data[i] <= ' ' || strchr(",/@", host.data[i]))
            fail(UNACCEPTABLE_URL, "A host's name cannot hold a blank, a control character, a comma, / or @");
    if (!reach_allows_host(host, port))
        fail(UNACCEPTABLE_URL, "%.*s:%u is not among the configuration's allowed_hosts", STR_ARG(host), port);
}

/* Clouds serve a machine's credentials on link-local addresses, and on two others. */
static bool is_link_local_v4(const u8 *bytes)
{
    return (bytes[0] == 169 && bytes[1] == 254) || memcmp(bytes, (const u8[]){ 100, 100, 100, 200 }, 4) == 0;
}

static bool is_link_local_v6(const struct in6_addr *address)
{
    static const u8 translated[12] = { 0, 0x64, 0xff, 0x9b };
    static const u8 metadata[4] = { 0xfd, 0, 0x0e, 0xc2 };
    const u8 *bytes = address->s6_addr;
    if (IN6_IS_ADDR_V4MAPPED(address) || IN6_IS_ADDR_V4COMPAT(address) ||
        memcmp(bytes, translated, sizeof translated) == 0)
        return is_link_local_v4(bytes + sizeof translated);
    return IN6_IS_ADDR_LINKLOCAL(address) || memcmp(bytes, metadata, sizeof metadata) == 0;
}

bool reach_allows_address(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return rules.allows_link_local ||
               !is_link_local_v4((const u8 *)&((const struct sockaddr_in *)address)->sin_addr);
    return address->sa_family == AF_INET6 &&
           (rules.allows_link_local || !is_link_local_v6(&((const struct sockaddr_in6 *)address)->sin6_addr));
}

void reach_fail_address(Str host)
{
    fail(UNACCEPTABLE_URL, "%.*s has a link-local address, which is refused unless the server has allow_link_local",
         STR_ARG(host));
}

static void free_addresses(void *found)
{
    freeaddrinfo(found);
}

NumericHosts reach_resolve(Arena *arena, Str host, u16 port)
{
    reach_check_host(host, port);
    const char *name = str_copy(arena, without_brackets(host)).data;
    struct addrinfo *found;
    pulse_rest();
    int status = getaddrinfo(name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    pulse_resume();
    if (status)
        fail(DNS_ERROR, "Cannot resolve %s: %s", name, gai_strerror(status));
    arena_defer(arena, free_addresses, found);
    NumericHosts hosts = { 0 };
    for (const struct addrinfo *next = found; next; next = next->ai_next) {
        char text[NI_MAXHOST];
        if (reach_allows_address(next->ai_addr) &&
            !getnameinfo(next->ai_addr, next->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST))
            LIST_ADD(arena, &hosts, str_copy(arena, str_of(text)));
    }
    if (!hosts.count)
        reach_fail_address(host);
    return hosts;
}

/* Where a user may connect from. Addresses are in IPv6, with IPv4 mapped into it. */
#pragma once

#include <netinet/in.h>

#include "sql/syntax/access_tree.h"

/* With one spelling for this host, and one for any. Fails for a rule that is malformed or would need DNS. */
HostRule host_rule_check(HostRule written);
bool host_rule_admits(const HostRule *rule, const struct in6_addr *address);
/* NULL stands for this host. */
struct in6_addr host_address(const struct sockaddr *peer);
bool host_is_loopback(const struct in6_addr *address);

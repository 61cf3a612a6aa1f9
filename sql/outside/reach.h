/* Which hosts a statement may reach. The grant is checked apart from this: see arguments.h. */
#pragma once

#include <sys/socket.h>

#include "runtime/base/list.h"
#include "runtime/base/str.h"

typedef LIST(const char *) HostPatterns;

typedef struct {
    HostPatterns allowed_hosts; /* none allows all */
    bool allows_link_local;
    const char *ca_file; /* NULL for the system's certificates */
} ReachRules;

/* Before the first fork. It keeps the strings. Until then the rules are all zeros. */
void reach_configure(ReachRules given);
const ReachRules *reach_rules(void);
/* Fails unless it is like host, host:port, *.domain or [::1]:port. */
void reach_check_pattern(const char *pattern);

/* By its name as it was written, with or without brackets. Fails with UNACCEPTABLE_URL. */
void reach_check_host(Str host, u16 port);
/* Only the list of allowed hosts. Never fails, as the next. */
bool reach_allows_host(Str host, u16 port);
/* Judges what a name has been resolved to. Never fails, so a library's callback may ask. */
bool reach_allows_address(const struct sockaddr *address);
_Noreturn void reach_fail_address(Str host);

typedef LIST(Str) NumericHosts;

/* Both checks. Connect to one of the results, such as "10.0.0.1" or "::1", and not to the name, which may resolve
 * differently next time. There is at least one. Fails with DNS_ERROR or UNACCEPTABLE_URL. */
NumericHosts reach_resolve(Arena *arena, Str host, u16 port);

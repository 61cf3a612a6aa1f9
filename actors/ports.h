/* Which of its four ports a server opens, and which it takes from systemd. */
#pragma once

#include "actors/server.h"
#include "actors/supervisor/systemd.h"
#include "sql/host.h"

/* Fills in server_listeners, and the host's port numbers.
 * Returns the secure native port, or 0. */
u16 ports_open(Arena *arena, const ServerOptions *options, PassedSockets passed, Host *host);

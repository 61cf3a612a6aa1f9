/* Turns the server's options that concern other hosts into its topology. */
#pragma once

#include "actors/server.h"

/* `blame` is told each option's name before that option can fail. */
Topology cluster_options_read(Arena *arena, const ServerOptions *options, void blame(void *data, const char *name),
                              void *data);

/* `stoa server`: locks the data folder, opens the ports and becomes the supervisor. */
#pragma once

#include "runtime/base/list.h"

typedef struct {
    const char *data_folder;
    const char *files_folder;     /* NULL for `user_files` in the data folder */
    LIST(const char *) addresses; /* none for loopback */
    u16 http_port;                /* 0 for any that is free */
    u16 tcp_port;                 /* the number by which `stoa client` finds it; 0 for none */
    u64 memory_limit;
    u64 stall_timeout_ns; /* 0 for none */
} ServerOptions;

/* Returns after a signal to stop, once every actor has ended. */
void server_run(Arena *arena, const ServerOptions *options);

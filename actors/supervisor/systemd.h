/* What the supervisor and systemd tell each other. Until systemd_connect() finds one, these do nothing. */
#pragma once

#include "runtime/base/list.h"

typedef struct {
    int descriptor;
    const char *name; /* its FileDescriptorName= */
} PassedSocket;

typedef LIST(PassedSocket) PassedSockets;

PassedSockets systemd_connect(Arena *arena);
/* Lines such as READY=1. */
void systemd_notify(const char *format, ...) PRINTF(1, 2);
/* Tells systemd's watchdog that all is well, if that is due. Returns when to call it again, or UINT64_MAX. */
u64 systemd_keep_alive(void);

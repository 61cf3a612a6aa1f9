#include "actors/supervisor/systemd.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/str.h"

#define LIBRARY "libsystemd.so.0"
#define FIND(library, name) ((__typeof__(name) *)find_symbol(library, #name))
/* A sign of life is due this many times in each of the watchdog's periods. */
#define SIGNS_PER_PERIOD 3

static __typeof__(sd_notify) *notify;
static u64 sign_interval_ns;
static u64 next_sign_ns = UINT64_MAX;

static void *find_symbol(void *library, const char *name)
{
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        fail(NOT_IMPLEMENTED, "Running under systemd needs " LIBRARY ": %s", dlerror());
    return symbol;
}

static PassedSockets take_sockets(Arena *arena, void *library)
{
    char **names = NULL;
    int count = FIND(library, sd_listen_fds_with_names)(true, &names);
    if (count < 0)
        fail(NETWORK_ERROR, "Cannot take the sockets that systemd passed: %s", strerror(-count));
    PassedSockets sockets = { 0 };
    for (int i = 0; i < count; i++) {
        LIST_ADD(arena, &sockets, (PassedSocket){ SD_LISTEN_FDS_START + i, str_copy(arena, str_of(names[i])).data });
        free(names[i]);
    }
    free(names);
    return sockets;
}

/* The library brings several others, which would slow down the start of every other command. */
PassedSockets systemd_connect(Arena *arena)
{
    if (!getenv("NOTIFY_SOCKET") && !getenv("LISTEN_FDS"))
        return (PassedSockets){ 0 };
    void *library = dlopen(LIBRARY, RTLD_NOW);
    notify = FIND(library, sd_notify);
    u64 period_us;
    if (FIND(library, sd_watchdog_enabled)(true, &period_us) > 0) {
        sign_interval_ns = period_us / SIGNS_PER_PERIOD * 1000;
        next_sign_ns = 0;
    }
    return take_sockets(arena, library);
}

void systemd_notify(const char *format, ...)
{
    if (!notify)
        return;
    char lines[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines, sizeof lines, format, arguments);
    va_end(arguments);
    notify(false, lines);
}

u64 systemd_keep_alive(void)
{
    if (sign_interval_ns && clock_now_ns() >= next_sign_ns) {
        systemd_notify("WATCHDOG=1");
        next_sign_ns = clock_now_ns() + sign_interval_ns;
    }
    return next_sign_ns;
}

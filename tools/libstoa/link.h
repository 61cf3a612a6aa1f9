/* Inside libstoa: moves frames over an nng stream, which may be dialled again after it breaks. */
#pragma once

#include <nng/nng.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "runtime/base/error.h"
#include "runtime/ipc/wire.h"
#include "tools/libstoa/stoa.h"

typedef struct {
    nng_stream_dialer *dialer;
    nng_stream *stream;
    nng_aio *sending, *receiving;
    bool is_receiving;
    _Atomic bool has_received;
    sem_t wake; /* posted when bytes arrive, and by whoever wants a wait cut short */
    bool is_open;
    u32 silence_timeout_ms;
    StoaError *error;
    WireBuffer in, out;
} Link;

/* `link` is zeroed. Destroy it even if this fails. */
bool link_init(Link *link, StoaError *error);
void link_destroy(Link *link);

/* These return false, for the caller to pass on. Breaking also ends the stream, and keeps the first cause. */
bool link_fail(Link *link, ErrorCode code, const char *format, ...) PRINTF(3, 4);
bool link_break(Link *link, ErrorCode code, const char *cause);

/* From dial.c. Replaces any stream that it had. Of the options, only the address and those for TLS are read. */
bool link_dial(Link *link, const StoaOptions *options, u32 timeout_ms);
void link_hang_up(Link *link);

/* Sends all of `out`. */
bool link_flush(Link *link);
/* False if the link broke, `wake` was posted or the time came, with no whole frame. */
bool link_receive(Link *link, WireFrame *frame, u64 until_ns);
/* Listens while no answer is due, so that link_is_alive() knows if the server has gone since. */
void link_rest(Link *link);
bool link_is_alive(const Link *link);

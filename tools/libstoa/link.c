#include "tools/libstoa/link.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/base/clock.h"

bool link_fail(Link *link, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    link->error->code = code;
    vsnprintf(link->error->message, sizeof link->error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool link_break(Link *link, ErrorCode code, const char *cause)
{
    if (!link->is_open)
        return false;
    link->is_open = false;
    nng_stream_close(link->stream);
    return link_fail(link, code, "The connection to the server is lost: %s", cause);
}

static bool break_with_status(Link *link, int status)
{
    if (status == NNG_EPEERAUTH)
        return link_break(link, NETWORK_ERROR, "its certificate is not trusted, has expired or is for another name");
    if (status == NNG_ECRYPTO)
        return link_break(link, NETWORK_ERROR, "TLS failed: it may have none there, or an untrusted certificate");
    return link_break(link, status == NNG_ETIMEDOUT ? SOCKET_TIMEOUT : NETWORK_ERROR, nng_strerror(status));
}

static void note_received(void *argument)
{
    Link *link = argument;
    link->has_received = true;
    sem_post(&link->wake);
}

bool link_init(Link *link, StoaError *error)
{
    link->error = error;
    sem_init(&link->wake, 0, 0);
    if (nng_aio_alloc(&link->sending, NULL, NULL) || nng_aio_alloc(&link->receiving, note_received, link))
        return link_fail(link, MEMORY_LIMIT_EXCEEDED, "There is no memory for a connection");
    return true;
}

void link_hang_up(Link *link)
{
    if (link->stream)
        nng_stream_close(link->stream);
    if (link->is_receiving) {
        nng_aio_cancel(link->receiving);
        nng_aio_wait(link->receiving);
    }
    nng_stream_free(link->stream);
    nng_stream_dialer_free(link->dialer);
    link->stream = NULL;
    link->dialer = NULL;
    link->has_received = false;
    link->is_open = link->is_receiving = false;
    wire_clear(&link->in);
}

void link_destroy(Link *link)
{
    link_hang_up(link);
    nng_aio_free(link->receiving);
    nng_aio_free(link->sending);
    sem_destroy(&link->wake);
}

bool link_flush(Link *link)
{
    WireBuffer *out = &link->out;
    nng_aio_set_timeout(link->sending, (nng_duration)MIN(link->silence_timeout_ms, INT32_MAX));
    while (link->is_open && out->start < out->end) {
        nng_aio_set_iov(link->sending, 1, &(nng_iov){ out->bytes + out->start, out->end - out->start });
        nng_stream_send(link->stream, link->sending);
        nng_aio_wait(link->sending);
        if (nng_aio_result(link->sending))
            break_with_status(link, nng_aio_result(link->sending));
        out->start += nng_aio_count(link->sending);
    }
    wire_clear(out);
    return link->is_open;
}

static bool start_receiving(Link *link)
{
    WireBuffer *in = &link->in;
    wire_compact(in);
    if (wire_is_garbled(in))
        return link_break(link, UNEXPECTED_PACKET_FROM_SERVER, "it does not speak Stoa's protocol on that port");
    link->is_receiving = true;
    nng_aio_set_iov(link->receiving, 1, &(nng_iov){ in->bytes + in->end, wire_room(in) });
    nng_stream_recv(link->stream, link->receiving);
    return true;
}

static bool finish_receiving(Link *link, u64 until_ns)
{
    u64 silent_ns = clock_now_ns() + link->silence_timeout_ms * NS_PER_MS;
    u64 wake_ns = MIN(until_ns, silent_ns);
    struct timespec wake = { (time_t)(wake_ns / NS_PER_SECOND), (long)(wake_ns % NS_PER_SECOND) };
    sem_clockwait(&link->wake, CLOCK_MONOTONIC, &wake);
    if (!atomic_exchange(&link->has_received, false))
        return clock_now_ns() >= silent_ns && break_with_status(link, NNG_ETIMEDOUT);
    link->is_receiving = false;
    int status = nng_aio_result(link->receiving);
    size_t size = nng_aio_count(link->receiving);
    link->in.end += size;
    return (!status && size) || break_with_status(link, status ? status : NNG_ECONNSHUT);
}

bool link_receive(Link *link, WireFrame *frame, u64 until_ns)
{
    while (link->is_open) {
        if (wire_take(&link->in, frame))
            return true;
        if ((!link->is_receiving && !start_receiving(link)) || !finish_receiving(link, until_ns))
            break;
    }
    return false;
}

void link_rest(Link *link)
{
    if (link->is_open && !link->is_receiving)
        start_receiving(link);
}

/* A server says nothing between statements, so a receive that has finished has failed. */
bool link_is_alive(const Link *link)
{
    return link->is_open && !link->has_received;
}

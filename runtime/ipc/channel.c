#include "runtime/ipc/channel.h"

#include <errno.h>
#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>
#include <nng/protocol/reqrep0/req.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/event.h"
#include "runtime/base/memory.h"
#include "runtime/base/pulse.h"

#define FIRST_REDIAL_MS 2
#define LONGEST_REDIAL_MS 50
#define REPLY_TIMEOUT_MS 1000
/* nng resends on reconnecting only if it also resends by a timer, so the timer is set out of reach. */
#define RESEND_MS (7 * 24 * 3600 * 1000)

typedef struct {
    nng_aio *aio;
    Event finished;
} Operation;

struct Channel {
    nng_socket socket;
    Operation operation;
};

struct ChannelListener {
    nng_socket socket;
    Operation operation;
};

struct ChannelCall {
    ChannelListener *listener;
    nng_ctx context;
    nng_msg *request;
};

/* Stands in for the C library's call, throughout the program. nng 1.5 takes EPIPE during a handshake for the closing
 * of its own listener or dialer, and never accepts or dials again. ECONNRESET says the same, and nng outlives it. */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent < 0 && errno == EPIPE)
        errno = ECONNRESET;
    return sent;
}

static void check(int status, const char *action)
{
    if (status)
        fail(NETWORK_ERROR, "Cannot %s: %s", action, nng_strerror(status));
}

static void close_socket(void *socket)
{
    nng_close(*(nng_socket *)socket);
}

static void free_aio(void *aio)
{
    nng_aio_free(aio);
}

static void note_finished(void *operation)
{
    event_notify(&((Operation *)operation)->finished);
}

static void operation_create(Arena *arena, Operation *operation)
{
    check(nng_aio_alloc(&operation->aio, note_finished, operation), "set up a channel");
    arena_defer(arena, free_aio, operation->aio);
}

/* nng 1.5's timer thread can cancel an operation after it has finished and its context is gone, and crash. So nng is
 * given no time limit but zero, and the waiting thread cancels. Returns what operation_await() needs. */
static u32 operation_prepare(Operation *operation, int timeout_ms)
{
    nng_aio_set_timeout(operation->aio, timeout_ms == 0 ? NNG_DURATION_ZERO : NNG_DURATION_INFINITE);
    return event_read(&operation->finished);
}

static int operation_await(Operation *operation, u32 seen, int timeout_ms)
{
    u64 now_ns = clock_now_ns();
    u64 deadline_ns = now_ns + MAX(timeout_ms, 0) * NS_PER_MS;
    for (; now_ns < deadline_ns && event_read(&operation->finished) == seen; now_ns = clock_now_ns())
        event_wait(&operation->finished, seen, deadline_ns - now_ns);
    if (timeout_ms > 0 && event_read(&operation->finished) == seen)
        nng_aio_abort(operation->aio, NNG_ETIMEDOUT);
    if (timeout_ms == CHANNEL_FOREVER)
        pulse_rest();
    nng_aio_wait(operation->aio);
    pulse_resume();
    return nng_aio_result(operation->aio);
}

static nng_msg *make_message(Str header, Str body)
{
    nng_msg *message;
    check(nng_msg_alloc(&message, header.size + body.size), "allocate a message");
    memcpy(nng_msg_body(message), header.data, header.size);
    if (body.size)
        memcpy((char *)nng_msg_body(message) + header.size, body.data, body.size);
    return message;
}

Channel *channel_dial(Arena *arena, const char *url)
{
    Channel *channel = ARENA_ZEROED(arena, Channel, 1);
    check(nng_req0_open(&channel->socket), "open a channel");
    arena_defer(arena, close_socket, &channel->socket);
    operation_create(arena, &channel->operation);
    check(nng_socket_set_ms(channel->socket, NNG_OPT_REQ_RESENDTIME, RESEND_MS), "set up a channel");
    check(nng_socket_set_ms(channel->socket, NNG_OPT_RECONNMINT, FIRST_REDIAL_MS), "set up a channel");
    check(nng_socket_set_ms(channel->socket, NNG_OPT_RECONNMAXT, LONGEST_REDIAL_MS), "set up a channel");
    check(nng_socket_set_size(channel->socket, NNG_OPT_RECVMAXSZ, 0), "set up a channel");
    check(nng_dial(channel->socket, url, NULL, NNG_FLAG_NONBLOCK), "dial a channel");
    return channel;
}

/* NULL if no reply came in time. */
static nng_msg *exchange(Channel *channel, Str header, Str body, int timeout_ms)
{
    nng_msg *message = make_message(header, body);
    pulse_rest();
    int status = nng_sendmsg(channel->socket, message, 0);
    pulse_resume();
    if (status)
        nng_msg_free(message);
    check(status, "send a request");
    u32 seen = operation_prepare(&channel->operation, timeout_ms);
    nng_recv_aio(channel->socket, channel->operation.aio);
    status = operation_await(&channel->operation, seen, timeout_ms);
    if (status == NNG_ETIMEDOUT)
        return NULL;
    check(status, "receive a reply");
    return nng_aio_get_msg(channel->operation.aio);
}

static void free_message(void *message)
{
    nng_msg_free(message);
}

Str channel_consult(Channel *channel, Arena *arena, Str header, Str body)
{
    nng_msg *message = exchange(channel, header, body, CHANNEL_FOREVER);
    arena_defer(arena, free_message, message);
    return (Str){ nng_msg_body(message), nng_msg_len(message) };
}

void channel_ask(Channel *channel, Str header, Str body, int timeout_ms, void *reply, size_t reply_size)
{
    nng_msg *message = exchange(channel, header, body, timeout_ms);
    if (!message)
        return;
    ENSURE(nng_msg_len(message) == reply_size);
    memcpy(reply, nng_msg_body(message), reply_size);
    nng_msg_free(message);
}

ChannelListener *channel_listen(Arena *arena, const char *url)
{
    ChannelListener *listener = ARENA_ZEROED(arena, ChannelListener, 1);
    check(nng_rep0_open(&listener->socket), "open a channel");
    arena_defer(arena, close_socket, &listener->socket);
    operation_create(arena, &listener->operation);
    check(nng_socket_set_size(listener->socket, NNG_OPT_RECVMAXSZ, 0), "set up a channel");
    check(nng_listen(listener->socket, url, NULL, 0), "listen on a channel");
    return listener;
}

static int perform(ChannelCall *call, void start(nng_ctx, nng_aio *), int timeout_ms)
{
    Operation *operation = &call->listener->operation;
    u32 seen = operation_prepare(operation, timeout_ms);
    start(call->context, operation->aio);
    return operation_await(operation, seen, timeout_ms);
}

static void end_call(ChannelCall *call)
{
    nng_ctx_close(call->context);
    if (call->request)
        nng_msg_free(call->request);
    memory_give_back(call, sizeof *call);
}

ChannelCall *channel_accept(ChannelListener *listener, int timeout_ms)
{
    ChannelCall *call = memory_take(sizeof *call);
    *call = (ChannelCall){ listener };
    int status = nng_ctx_open(&call->context, listener->socket);
    if (!status)
        status = perform(call, nng_ctx_recv, timeout_ms);
    if (!status) {
        call->request = nng_aio_get_msg(listener->operation.aio);
        return call;
    }
    end_call(call);
    if (status != NNG_ETIMEDOUT)
        check(status, "receive a request");
    return NULL;
}

int channel_descriptor(const ChannelListener *listener)
{
    int descriptor;
    check(nng_socket_get_int(listener->socket, NNG_OPT_RECVFD, &descriptor), "set up a channel");
    return descriptor;
}

Str channel_request(const ChannelCall *call)
{
    return (Str){ nng_msg_body(call->request), nng_msg_len(call->request) };
}

void channel_reply(ChannelCall *call, const void *reply, size_t size)
{
    nng_msg *message = make_message((Str){ reply, size }, (Str){ 0 });
    nng_aio_set_msg(call->listener->operation.aio, message);
    if (perform(call, nng_ctx_send, REPLY_TIMEOUT_MS))
        nng_msg_free(message);
    end_call(call);
}

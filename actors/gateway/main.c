/* The gateway moves bytes between clients and jobs, and keeps sessions. Its death ends every open connection, so it
 * parses no SQL and no data, and follows no pointer that another actor wrote. */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "actors/gateway/dispatch.h"
#include "actors/gateway/login.h"
#include "actors/gateway/peer.h"

#define EVENTS_PER_TURN 64
/* What it may hold freely: this much, and this fraction of the memory limit. */
#define AMPLE_MEMORY (64 * MIB)
#define MEMORY_SHARE 16

static const Endpoint *const endpoints[] = { &http_endpoint, &native_endpoint, &library_endpoint };

static const Seat *own_seat;
static int poller;
static bool is_stopping;

void gateway_watch(int descriptor, u32 events, const Watcher *watcher)
{
    struct epoll_event event = { events, { .ptr = (void *)watcher } };
    if (epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event))
        fail_errno(NETWORK_ERROR, "Cannot watch a descriptor");
}

bool gateway_is_short_of_memory(void)
{
    return own_seat->memory_bytes > MIN(AMPLE_MEMORY, board->memory_limit / MEMORY_SHARE);
}

static void begin_stopping(void *unused)
{
    is_stopping = true;
    dispatch_stop();
}

static void watch_for_stop(void)
{
    static const Watcher watcher = { begin_stopping };
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    gateway_watch(signalfd(-1, &signals, SFD_CLOEXEC), EPOLLIN | EPOLLONESHOT, &watcher);
}

static void sleep_and_dispatch(u64 timeout_ns)
{
    int timeout_ms = timeout_ns == GATEWAY_NO_TIMEOUT ? -1 : (int)MIN(CEIL_DIV(timeout_ns, NS_PER_MS), INT32_MAX);
    if (timeout_ms && !doorbell_may_sleep(&board->gateway))
        timeout_ms = 0;
    struct epoll_event events[EVENTS_PER_TURN];
    pulse_rest();
    int count = epoll_wait(poller, events, EVENTS_PER_TURN, timeout_ms);
    pulse_resume();
    doorbell_answer(&board->gateway);
    for (int i = 0; i < count; i++) {
        const Watcher *watcher = events[i].data.ptr;
        if (watcher)
            watcher->ready(watcher->data);
    }
}

static bool is_busy(void)
{
    bool busy = dispatch_is_busy();
    for (size_t i = 0; i < COUNT_OF(endpoints); i++)
        busy |= endpoints[i]->is_busy();
    return busy;
}

void gateway_main(Actor *self)
{
    own_seat = self->seat;
    poller = epoll_create1(EPOLL_CLOEXEC);
    watch_for_stop();
    gateway_watch(board->gateway.descriptor, EPOLLIN | EPOLLET, NULL);
    dispatch_start(self->host->data_folder);
    login_start(self->host);
    for (size_t i = 0; i < COUNT_OF(endpoints); i++)
        endpoints[i]->start(self);
    for (;;) {
        dispatch_advance();
        u64 timeout_ns = GATEWAY_NO_TIMEOUT;
        for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
            u64 wanted_ns = endpoints[i]->advance();
            timeout_ns = MIN(timeout_ns, wanted_ns);
        }
        peers_tidy();
        if (is_stopping && !is_busy())
            return;
        u64 wanted_ns = dispatch_timeout_ns();
        sleep_and_dispatch(MIN(timeout_ns, wanted_ns));
    }
}

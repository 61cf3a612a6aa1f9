#include "runtime/base/event.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "runtime/base/pulse.h"

void event_wait(Event *event, u32 seen, u64 timeout_ns)
{
    struct timespec timeout = { timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND };
    atomic_fetch_add(&event->sleepers, 1);
    pulse_rest();
    syscall(SYS_futex, &event->count, FUTEX_WAIT, seen, timeout_ns == EVENT_FOREVER ? NULL : &timeout, NULL, 0);
    pulse_resume();
    atomic_fetch_sub(&event->sleepers, 1);
}

void event_notify(Event *event)
{
    atomic_fetch_add(&event->count, 1);
    if (atomic_load(&event->sleepers))
        syscall(SYS_futex, &event->count, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

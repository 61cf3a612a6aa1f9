#include "actors/priority.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/base/clock.h"

/* From Linux 6.12, a process that wakes with a shorter slice than the running one's need not wait for its end. */
#define LONG_SLICE_NS (5 * NS_PER_MS)

/* A slice of 0 is the usual one. */
static bool set(int pid, int priority, u64 slice_ns)
{
    struct sched_attr wanted = { sizeof wanted, .sched_flags = SCHED_FLAG_KEEP_POLICY, .sched_nice = priority,
                                 .sched_runtime = slice_ns };
    return syscall(SYS_sched_setattr, pid, &wanted, 0) == 0;
}

void priority_lower(int pid, u32 niceness)
{
    set(pid, getpriority(PRIO_PROCESS, 0) + (int)MIN(niceness, PRIO_MAX), LONG_SLICE_NS);
}

bool priority_restore(int usual)
{
    return getpriority(PRIO_PROCESS, 0) <= usual || set(0, usual, 0);
}

int priority_usual(void)
{
    return getpriority(PRIO_PROCESS, getppid());
}

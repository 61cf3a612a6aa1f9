#include "actors/supervisor/watchdog.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/base/clock.h"

/* In timeouts. A stop is certain, and a hang only likely. One segment at zstd's top level can take a minute. */
#define HANG_PATIENCE 10
#define MERGE_PATIENCE 600

/* Not if it is running, queued for a core, waiting for the disk or held by a debugger. */
static bool is_asleep(pid_t pid)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[MAX(size, 0)] = 0;
    return strstr(text, ") S ");
}

static u64 cpu_time_ns(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
        return 0;
    return used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}

/* In timeouts, or 0 for no limit: a user's SQL may compute for as long as anyone wants its result. */
static u64 spin_patience(Role role, const Seat *seat)
{
    const Job *job = duty_job(seat->duty);
    if (!job || query_failed(&job->attempt.query))
        return HANG_PATIENCE;
    return role == ROLE_MERGER ? MERGE_PATIENCE : 0;
}

/* For one that is at work, and has given no sign of life since the last look. */
static const char *diagnose_silence(Vitals *vitals, pid_t pid, u64 patience_ns)
{
    vitals->asleep_looks = is_asleep(pid) ? vitals->asleep_looks + 1 : 0;
    if (vitals->asleep_looks > HANG_PATIENCE * LOOKS_PER_TIMEOUT)
        return "hung in a system call";
    u64 cpu_ns = cpu_time_ns(pid);
    if (!vitals->quiet_since_cpu_ns || !patience_ns)
        vitals->quiet_since_cpu_ns = cpu_ns;
    return cpu_ns > vitals->quiet_since_cpu_ns + patience_ns ? "hung in a loop" : NULL;
}

bool watchdog_examine(Vitals *vitals, pid_t pid, Role role, Seat *seat, u64 timeout_ns)
{
    /* It could not even leave its last words. */
    if (vitals->stall) {
        kill(pid, SIGKILL);
        return false;
    }
    u64 pulse = seat->pulse.count;
    bool has_moved = pulse != vitals->pulse;
    vitals->pulse = pulse;
    vitals->stopped_looks = vitals->is_stopped && !has_moved ? vitals->stopped_looks + 1 : 0;
    if (vitals->stopped_looks > LOOKS_PER_TIMEOUT) {
        vitals->stall = "was stopped";
    } else if (has_moved || pulse_is_resting(pulse)) {
        vitals->asleep_looks = 0;
        vitals->quiet_since_cpu_ns = 0;
    } else {
        vitals->stall = diagnose_silence(vitals, pid, spin_patience(role, seat) * timeout_ns);
    }
    if (vitals->stall) {
        /* To the main thread, whose stack is the one that matters. It runs nothing but the handler. */
        tgkill(pid, pid, STALL_SIGNAL);
        kill(pid, SIGCONT);
    }
    return vitals->is_stopped || has_moved || !pulse_is_resting(pulse);
}

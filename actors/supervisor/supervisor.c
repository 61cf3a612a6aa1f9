#include "actors/supervisor/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/crash_log.h"
#include "actors/priority.h"
#include "actors/supervisor/systemd.h"
#include "actors/supervisor/title.h"
#include "actors/supervisor/watchdog.h"
#include "runtime/base/log.h"

/* A role whose actors keep dying young, with no query to blame, is restarted ever more slowly. If they are only
 * being killed, the delay does not grow. */
#define YOUNG_NS (200 * NS_PER_MS)
#define FREE_EARLY_DEATHS 5
#define FIRST_DELAY_NS (10 * NS_PER_MS)
#define MOST_DOUBLINGS 7

#define FORK_RETRY_NS (100 * NS_PER_MS)
#define GATEWAY_STOP_NS (3 * NS_PER_SECOND)
#define NEVER UINT64_MAX

typedef struct {
    pid_t pid; /* 0 if the seat holds no child */
    Role role;
    bool is_permanent;
    u64 born_ns;
    Vitals vitals;
} Child;

typedef struct {
    u32 owed; /* actors to start, whether or not a job wants them */
    u32 permanent;
    bool is_needed; /* it has answered board_need() */
    u32 early_deaths;
    u64 next_fork_ns;
} Pool;

/* What it acts on is its own: any actor can write to the board. */
typedef struct {
    const Cast *cast;
    int signals;
    int doorbell;
    u32 job_count;
    u32 first_seat;
    u32 seats_used;
    u64 wake_ns;
    u64 next_look_ns; /* NEVER while every actor rests */
    u64 stop_by_ns;   /* NEVER until it is told to stop */
    Pool pools[ROLES];
    Child children[MOST_SEATS];
} Supervisor;

static sigset_t watched_signals(bool reloads)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    /* A blocked signal is delivered even if it is ignored, which would defeat nohup. */
    struct sigaction hang_up;
    if (reloads || (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN))
        sigaddset(&signals, SIGHUP);
    return signals;
}

void supervisor_block_signals(void)
{
    sigset_t signals = watched_signals(true);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
}

Seat *supervisor_reserve_seat(Role role)
{
    Seat *seat = &board->seats[board->seats_used++];
    seat->role = role;
    seat->pid = getpid();
    seat->duty = DUTY_STARTED;
    return seat;
}

static void ask_to_be_watched(void)
{
    if (!board->is_watched && !atomic_exchange(&board->is_watched, true))
        doorbell_ring(&board->supervisor);
}

static _Noreturn void become_actor(const Supervisor *supervisor, const Child *child, Seat *seat, pid_t parent)
{
    last_words_attach(&seat->last_words);
    pulse_attach(&seat->pulse, ask_to_be_watched);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    close(supervisor->signals);
    title_set(role_name(child->role), NULL);
    log_set_role(role_name(child->role));
    /* A terminal's signals stay blocked, so that the supervisor stops actors in order. The gateway reads its SIGTERM.
     */
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    if (child->role != ROLE_GATEWAY)
        sigprocmask(SIG_UNBLOCK, &terminate, NULL);
    const Cast *cast = supervisor->cast;
    if (cast->after_fork)
        cast->after_fork(child->role);
    Actor self;
    actor_init(&self, seat, cast->host);
    self.is_permanent = child->is_permanent;
    cast->roles[child->role].main(&self);
    _exit(0);
}

/* Empties a dead actor's seat. A job that it had begun fails with `death`; one that it had not goes to another actor.
 * Returns whether it had begun one. */
static bool vacate(Seat *seat, Role role, const Error *death)
{
    u32 duty = seat->duty;
    Job *job;
    do {
        job = duty_job(duty);
        if (job && duty & DUTY_STARTED) {
            job->attempt.lost_actor = true;
            query_cancel(&job->attempt.query, death);
        } else if (job && role < POOLED_ROLES) {
            job->attempt.wanted[role]++;
            job->attempt.handovers++;
        }
    } while (!atomic_compare_exchange_strong(&seat->duty, &duty, DUTY_VACANT));
    seat->memory_bytes = 0;
    seat->warm_bytes = 0;
    if (job) {
        event_notify(&job->attempt.crew_changed);
        job_tell_gateway(job);
    }
    return job && duty & DUTY_STARTED;
}

/* A process can die between leaving a message and waking its reader. */
static void wake_everyone(const Supervisor *supervisor)
{
    for (u32 i = 0; i < supervisor->seats_used; i++) {
        if (duty_job(board->seats[i].duty))
            event_notify(&board->seats[i].summons);
    }
    event_notify(&board->mutation_news);
}

static void wake_by(Supervisor *supervisor, u64 time_ns)
{
    supervisor->wake_ns = MIN(supervisor->wake_ns, time_ns);
}

static bool postpone_fork(Supervisor *supervisor, Role role, const char *reason)
{
    log_error("cannot start another %s: %s", role_name(role), reason);
    supervisor->pools[role].next_fork_ns = clock_now_ns() + FORK_RETRY_NS;
    wake_by(supervisor, supervisor->pools[role].next_fork_ns);
    return false;
}

/* Starts an idle actor, which can be summoned at once. False if that has to wait. */
static bool spawn(Supervisor *supervisor, Role role)
{
    Pool *pool = &supervisor->pools[role];
    u64 now = clock_now_ns();
    if (now < pool->next_fork_ns) {
        wake_by(supervisor, pool->next_fork_ns);
        return false;
    }
    u32 number = supervisor->first_seat;
    while (number < MOST_SEATS && supervisor->children[number].pid)
        number++;
    if (number == MOST_SEATS)
        return postpone_fork(supervisor, role, "there are too many actors");

    Child child = { 0, role, pool->permanent < supervisor->cast->roles[role].permanent, now };
    Seat *seat = &board->seats[number];
    *seat = (Seat){ .role = role, .last_job = UINT32_MAX };
    seat->duty = duty_idle(role);
    supervisor->seats_used = MAX(supervisor->seats_used, number + 1);
    board->seats_used = supervisor->seats_used;
    pid_t parent = getpid();
    child.pid = fork();
    if (child.pid == 0)
        become_actor(supervisor, &child, seat, parent);
    if (child.pid < 0) {
        int cause = errno;
        vacate(seat, role, NULL);
        return postpone_fork(supervisor, role, strerror(cause));
    }
    seat->pid = child.pid;
    supervisor->children[number] = child;
    pool->permanent += child.is_permanent;
    board->is_watched = true;
    return true;
}

static void pay_debts(Supervisor *supervisor, Role role)
{
    Pool *pool = &supervisor->pools[role];
    if (board->is_needed[role] && !pool->is_needed && supervisor->cast->roles[role].main) {
        pool->is_needed = true;
        pool->owed++;
    }
    while (pool->owed && spawn(supervisor, role))
        pool->owed--;
}

static void fill_wants(Supervisor *supervisor, Job *job, Role role)
{
    _Atomic u32 *wanted = &job->attempt.wanted[role];
    while (*wanted && supervisor->cast->roles[role].main) {
        if (!board_claim_actor(job, role)) {
            if (!spawn(supervisor, role))
                return;
            continue;
        }
        /* Only now, so that the job never looks deserted. The planner may have taken its wishes back meanwhile. */
        for (u32 count = *wanted; count && !atomic_compare_exchange_weak(wanted, &count, count - 1);)
            continue;
        if (job->attempt.outcome != JOB_UNDECIDED)
            job_tell_gateway(job);
    }
}

static bool kill_role(Supervisor *supervisor, const Job *job, Role role)
{
    bool found = false;
    for (u32 i = 0; i < supervisor->seats_used; i++) {
        const Child *child = &supervisor->children[i];
        u32 duty = board->seats[i].duty;
        if (!child->pid || child->role != role || duty_job(duty) != job)
            continue;
        found = true;
        if (atomic_compare_exchange_strong(&board->seats[i].duty, &duty, duty | DUTY_DOOMED))
            kill(child->pid, SIGKILL);
    }
    return found;
}

static void lower_priority(const Supervisor *supervisor, const Job *job, u32 niceness)
{
    for (u32 i = 0; i < supervisor->seats_used; i++) {
        const Child *child = &supervisor->children[i];
        if (child->pid && child->role == ROLE_EXECUTOR && duty_job(board->seats[i].duty) == job)
            priority_lower(child->pid, niceness);
    }
}

static void serve_job(Supervisor *supervisor, Job *job)
{
    /* A planner whose executors are stuck is only waiting for them. */
    if (job->attempt.is_doomed && atomic_exchange(&job->attempt.is_doomed, false) &&
        !kill_role(supervisor, job, ROLE_EXECUTOR) && !kill_role(supervisor, job, ROLE_PLANNER))
        kill_role(supervisor, job, ROLE_PARSER);
    if (job->attempt.niceness)
        lower_priority(supervisor, job, atomic_exchange(&job->attempt.niceness, 0));
    for (Role role = 0; role < POOLED_ROLES; role++)
        fill_wants(supervisor, job, role);
}

static void throttle(Pool *pool, const Child *child, bool was_killed)
{
    u64 now = clock_now_ns();
    pool->early_deaths = now - child->born_ns < YOUNG_NS ? pool->early_deaths + 1 : 0;
    if (pool->early_deaths <= FREE_EARLY_DEATHS)
        return;
    u32 doublings = was_killed ? 0 : MIN(pool->early_deaths - FREE_EARLY_DEATHS - 1, MOST_DOUBLINGS);
    pool->next_fork_ns = now + (FIRST_DELAY_NS << doublings);
}

static Crash examine_body(const Child *child, const Seat *seat, int status)
{
    Crash crash = { child->role, child->pid, WIFSIGNALED(status) ? WTERMSIG(status) : 0, .words = seat->last_words };
    if (child->vitals.stall)
        snprintf(crash.cause, sizeof crash.cause, "%s, and was ended as stalled", child->vitals.stall);
    else if (!crash.signal)
        snprintf(crash.cause, sizeof crash.cause, "exited with status %d", WEXITSTATUS(status));
    else if (crash.words.panic[0])
        snprintf(crash.cause, sizeof crash.cause, "crashed: %.*s", LONGEST_CAUSE - 16, crash.words.panic);
    else
        snprintf(crash.cause, sizeof crash.cause, "%s signal %d (%s)",
                 crash.words.is_own_fault ? "crashed with" : "was ended by", crash.signal, strsignal(crash.signal));
    bool has_hung = child->vitals.stall && !child->vitals.stopped_looks;
    crash.words.is_own_fault |= has_hung || !crash.signal;
    return crash;
}

static void log_death(const Error *death, const LastWords *words)
{
    char stack[1024];
    last_words_print_stack(words, stack, sizeof stack);
    log_error("%s%s%s", death->message, stack[0] ? "; its stack:" : "", stack);
}

static void bury(Supervisor *supervisor, u32 number, int status)
{
    Child child = supervisor->children[number];
    Pool *pool = &supervisor->pools[child.role];
    Seat *seat = &board->seats[number];
    supervisor->children[number].pid = 0;
    pool->permanent -= child.is_permanent;
    bool has_retired = status == 0 && seat->duty == DUTY_VACANT;
    bool is_released = has_retired || (child.role == ROLE_GATEWAY && supervisor->stop_by_ns != NEVER);
    Crash crash = examine_body(&child, seat, status);
    if (!is_released && !(seat->duty & DUTY_DOOMED))
        crash_log_add(&crash, seat);
    Error death;
    error_set(&death, ABORTED, "The %s (process %d) %s", role_name(child.role), child.pid, crash.cause);
    bool was_working = vacate(seat, child.role, &death);
    pool->owed += has_retired && child.is_permanent;
    if (is_released)
        return;
    log_death(&death, &crash.words);
    wake_everyone(supervisor);
    board->restarts[child.role]++;
    pool->owed++;
    /* A pool's actor has its query to blame, and that runs only twice. */
    if (!was_working || child.role >= POOLED_ROLES)
        throttle(pool, &child, !crash.words.is_own_fault);
}

static void take_news(Supervisor *supervisor, u32 number, int status)
{
    if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
        supervisor->children[number].vitals.is_stopped = WIFSTOPPED(status);
        board->is_watched = true;
    } else {
        bury(supervisor, number, status);
    }
}

static void reap(Supervisor *supervisor)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        for (u32 i = 0; i < supervisor->seats_used; i++) {
            if (supervisor->children[i].pid == pid)
                take_news(supervisor, i, status);
        }
    }
}

/* Looks stop once every actor rests. The flag falls first, so an actor that wakes is either seen or rings. */
static void watch_for_stalls(Supervisor *supervisor)
{
    u64 timeout_ns = supervisor->cast->stall_timeout_ns;
    u64 now = clock_now_ns();
    if (now >= supervisor->next_look_ns) {
        supervisor->next_look_ns = NEVER;
        board->is_watched = false;
        for (u32 i = 0; i < supervisor->seats_used; i++) {
            Child *child = &supervisor->children[i];
            if (child->pid && watchdog_examine(&child->vitals, child->pid, child->role, &board->seats[i], timeout_ns))
                board->is_watched = true;
        }
    }
    if (timeout_ns && board->is_watched && supervisor->next_look_ns == NEVER)
        supervisor->next_look_ns = now + timeout_ns / LOOKS_PER_TIMEOUT;
    wake_by(supervisor, supervisor->next_look_ns);
}

static pid_t find_gateway(const Supervisor *supervisor)
{
    for (u32 i = 0; i < supervisor->seats_used; i++) {
        if (supervisor->children[i].pid && supervisor->children[i].role == ROLE_GATEWAY)
            return supervisor->children[i].pid;
    }
    return 0;
}

/* The gateway goes first, while the others still run, so that every client learns how its query ended. */
static void begin_stopping(Supervisor *supervisor)
{
    systemd_notify("STOPPING=1");
    supervisor->stop_by_ns = MIN(supervisor->stop_by_ns, clock_now_ns() + GATEWAY_STOP_NS);
    supervisor->pools[ROLE_GATEWAY].owed = 0;
    pid_t gateway = find_gateway(supervisor);
    if (gateway)
        kill(gateway, SIGTERM);
}

static void take_signal(Supervisor *supervisor, u32 number)
{
    const Cast *cast = supervisor->cast;
    if (number == SIGCHLD)
        reap(supervisor);
    else if (number == SIGHUP && cast->reload && supervisor->stop_by_ns == NEVER)
        cast->reload(cast->reload_data);
    else if (number != SIGINT || !cast->ignores_interrupt)
        begin_stopping(supervisor);
}

static void sleep_until_needed(Supervisor *supervisor)
{
    u64 now = clock_now_ns();
    int timeout_ms = -1;
    if (!doorbell_may_sleep(&board->supervisor) || supervisor->wake_ns <= now)
        timeout_ms = 0;
    else if (supervisor->wake_ns != NEVER)
        timeout_ms = (int)MIN(CEIL_DIV(supervisor->wake_ns - now, NS_PER_MS), INT32_MAX);
    struct pollfd watched[] = { { supervisor->signals, POLLIN }, { supervisor->doorbell, POLLIN } };
    poll(watched, COUNT_OF(watched), timeout_ms);
    if (watched[1].revents)
        doorbell_drain(supervisor->doorbell);
    struct signalfd_siginfo info;
    while (watched[0].revents && read(supervisor->signals, &info, sizeof info) > 0) {
        take_signal(supervisor, info.ssi_signo);
    }
}

static void kill_everyone(const Supervisor *supervisor)
{
    for (u32 i = 0; i < supervisor->seats_used; i++) {
        if (supervisor->children[i].pid)
            kill(supervisor->children[i].pid, SIGKILL);
    }
    for (u32 i = 0; i < supervisor->seats_used; i++) {
        if (supervisor->children[i].pid)
            waitpid(supervisor->children[i].pid, NULL, 0);
    }
}

void supervisor_run(const Cast *cast)
{
    sigset_t signals = watched_signals(cast->reload);
    Supervisor supervisor = {
        .cast = cast,
        .signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
        .doorbell = board->supervisor.descriptor,
        .job_count = board->job_count,
        .first_seat = board->seats_used,
        .seats_used = board->seats_used,
        .next_look_ns = NEVER,
        .stop_by_ns = NEVER,
    };
    if (supervisor.signals < 0)
        fail_errno(CANNOT_SCHEDULE_TASK, "Cannot watch for signals");
    last_words_prepare();
    for (Role role = 0; role < ROLES; role++)
        supervisor.pools[role].owed = cast->roles[role].permanent;
    while (supervisor.stop_by_ns == NEVER || (find_gateway(&supervisor) && clock_now_ns() < supervisor.stop_by_ns)) {
        doorbell_answer(&board->supervisor);
        supervisor.wake_ns = supervisor.stop_by_ns;
        for (Role role = 0; role < ROLES; role++)
            pay_debts(&supervisor, role);
        for (u32 i = 0; i < MIN(board->jobs_used, supervisor.job_count); i++)
            serve_job(&supervisor, &board->jobs[i]);
        watch_for_stalls(&supervisor);
        wake_by(&supervisor, systemd_keep_alive());
        sleep_until_needed(&supervisor);
    }
    kill_everyone(&supervisor);
    close(supervisor.signals);
}

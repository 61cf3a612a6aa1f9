#include "actors/board.h"

#include <sys/mman.h>

#include "actors/job.h"

Board *board;

void board_create(u32 job_count, u64 memory_limit)
{
    size_t size = sizeof(Board) + job_count * sizeof(Job);
    board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        fail_errno(MEMORY_LIMIT_EXCEEDED, "Cannot map shared memory");
    board->memory_limit = memory_limit;
    board->cores = context_executors(&(Context){ .settings = &default_settings });
    board->job_count = job_count;
    doorbell_init(&board->gateway);
    doorbell_init(&board->supervisor);
    size_t slot_size;
    char *slots = region_map_slots(job_count, &slot_size);
    for (u32 i = 0; i < job_count; i++)
        region_init(&board->jobs[i].region, slots + i * slot_size, slot_size, 2 * JOB_RING_SIZE);
}

const char *role_name(Role role)
{
    static const char *const names[ROLES] = { "parser",  "planner",  "executor",   "catalog", "merger",
                                              "mutator", "consumer", "replicator", "mover",   "logger",
                                              "herald",  "gateway",  "supervisor" };
    return names[role % ROLES];
}

Job *duty_job(u32 duty)
{
    u32 number = duty & DUTY_JOB_MASK;
    return duty & DUTY_SUMMONED && number < board->job_count ? &board->jobs[number] : NULL;
}

/* The lowest seats are used most, so they are warmest, and the highest can retire. Better still is an actor that has
 * this job's region mapped. */
static Seat *choose_idle(const Job *job, Role role)
{
    Seat *chosen = NULL;
    FOR_EACH_SEAT (seat) {
        if (seat->duty != duty_idle(role))
            continue;
        if (seat->last_job == job_number(job))
            return seat;
        if (!chosen)
            chosen = seat;
    }
    return chosen;
}

bool board_claim_actor(Job *job, Role role)
{
    for (Seat *seat; (seat = choose_idle(job, role));) {
        u32 idle = duty_idle(role);
        if (atomic_compare_exchange_strong(&seat->duty, &idle, DUTY_SUMMONED | job_number(job))) {
            event_notify(&seat->summons);
            return true;
        }
    }
    return false;
}

void board_summon(Job *job, Role role)
{
    if (!board_claim_actor(job, role)) {
        job->attempt.wanted[role]++;
        doorbell_ring(&board->supervisor);
    }
    job->attempt.handovers++;
}

void board_need(Role role)
{
    board->is_needed[role] = true;
    doorbell_ring(&board->supervisor);
}

bool board_revoke_executors(Job *job)
{
    job->attempt.wanted[ROLE_EXECUTOR] = 0;
    bool at_work = false;
    FOR_EACH_SEAT (seat) {
        if (duty_job(seat->duty) != job || seat->role != ROLE_EXECUTOR)
            continue;
        u32 summoned = DUTY_SUMMONED | job_number(job);
        if (!atomic_compare_exchange_strong(&seat->duty, &summoned, duty_idle(ROLE_EXECUTOR)))
            at_work |= duty_job(summoned) == job;
    }
    return at_work;
}

bool board_is_deserted(Job *job)
{
    /* A scan can miss a job that moves from a seat ahead of it to one behind it, but then the count has moved too. */
    u32 handovers = job->attempt.handovers;
    for (Role role = 0; role < POOLED_ROLES; role++) {
        if (job->attempt.wanted[role])
            return false;
    }
    FOR_EACH_SEAT (seat) {
        if (duty_job(seat->duty) == job)
            return false;
    }
    return handovers == job->attempt.handovers;
}

u32 board_count_busy(Role role)
{
    u32 count = 0;
    FOR_EACH_SEAT (seat)
        count += seat->role == role && duty_job(seat->duty);
    return count;
}

u64 board_horizon_ns(void)
{
    u64 horizon_ns = clock_now_ns();
    FOR_EACH_JOB (job) {
        u64 began_ns = job->began_ns;
        if (began_ns)
            horizon_ns = MIN(horizon_ns, began_ns);
    }
    return horizon_ns;
}

#include "actors/background.h"

#include <unistd.h>

#include "actors/catalog/client.h"

static void take_job(Actor *self, Job *job)
{
    self->seat->duty = DUTY_SUMMONED | DUTY_STARTED | job_number(job);
    actor_enter(self, job);
}

static void end_job(Actor *self, bool succeeded)
{
    Job *job = self->job;
    job_dismiss_executors(job);
    if (!succeeded)
        catalog_client_settle(self);
    actor_leave(self);
    job_end(job);
    self->seat->duty = duty_idle(self->seat->role);
}

static bool is_kept(u32 keeper)
{
    FOR_EACH_SEAT (seat)
        if (keeper && seat->pid == keeper && seat->duty != DUTY_VACANT)
            return true;
    return false;
}

/* The supervisor empties a dead actor's seat before it starts another, so one job is free. */
static Job *find_free_job(u32 first, u32 count)
{
    for (u32 turn = 0;; turn++) {
        Job *job = &board->jobs[first + turn % count];
        u32 keeper = job->keeper;
        if ((keeper == (u32)getpid() || !is_kept(keeper)) &&
            atomic_compare_exchange_strong(&job->keeper, &keeper, getpid()))
            return job;
    }
}

Job *background_adopt(Actor *self, u32 first, u32 count, void after_death(const Job *job))
{
    Job *job = find_free_job(first, count);
    actor_open_region(self, job);
    if (!job->began_ns)
        return job;
    take_job(self, job);
    job->attempt.lost_actor = true;
    query_cancel(&job->attempt.query, &(Error){ ABORTED, "The process that worked on it died" });
    if (after_death)
        after_death(job);
    end_job(self, false);
    return job;
}

bool background_attempt(Actor *self, Job *job, void step(Context *context))
{
    Query query = { .user = STR(DEFAULT_USER), .session = session_initial(), .settings = default_settings };
    job_begin(job, &query, clock_now_ns());
    take_job(self, job);
    bool succeeded = actor_attempt(self, step);
    end_job(self, succeeded);
    return succeeded;
}

void background_cool(Actor *self, Job *job)
{
    job_cool(job);
    actor_cool(self);
}

void background_rest(Actor *self, Job *job, Event *news, u32 seen, u64 timeout_ns)
{
    event_wait(news, seen, MIN(timeout_ns, IDLE_NS));
    if (timeout_ns <= IDLE_NS || event_read(news) != seen)
        return;
    background_cool(self, job);
    event_wait(news, seen, timeout_ns == EVENT_FOREVER ? timeout_ns : timeout_ns - IDLE_NS);
}

#include "actors/actor.h"

#include <unistd.h>

#include "actors/budget.h"
#include "runtime/base/memory.h"
#include "sql/engines/keyed/reader.h"
#include "sql/engines/postgres/link.h"
#include "sql/engines/replicated/request.h"
#include "storage/part/reader.h"

void actor_init(Actor *self, Seat *seat, const Host *host)
{
    *self = (Actor){ .seat = seat, .host = host, .arena = arena_create() };
    self->job_arena = arena_child(self->arena);
    seat->pid = getpid();
    budget_attach(seat);
}

void actor_open_region(Actor *self, Job *job)
{
    if (self->opened_job == job)
        return;
    if (self->opened_job)
        region_close(&self->opened_job->region);
    region_open(&job->region);
    self->opened_job = job;
    self->seat->last_job = job_number(job);
}

static void *take_shared(void *actor, size_t size)
{
    Actor *self = actor;
    size_t taken = self->job->region.taken;
    if ((taken + size) / MIB != taken / MIB)
        budget_check(self->job, size);
    return region_take(&self->cursor, size);
}

void actor_enter(Actor *self, Job *job)
{
    actor_open_region(self, job);
    self->job = job;
    self->cursor = (RegionCursor){ &job->region };
    self->seat->memory_before_job = self->seat->memory_bytes;
    Query *query = &job->attempt.query;
    self->context = (Context){
        .query = query,
        .settings = &query->settings,
        .arena = self->job_arena,
        .shared = arena_borrowing(self->arena, take_shared, self),
        .host = self->host,
        .actor = self,
    };
}

void actor_cool(Actor *self)
{
    keyed_cache_clear();
    part_cache_clear();
    postgres_close_spare(true);
    memory_trim();
    self->seat->warm_bytes = 0;
}

void actor_leave(Actor *self)
{
    arena_reset(self->job_arena);
    arena_destroy(self->context.shared);
    self->job = NULL;
    postgres_close_spare(false);
    if (self->seat->warm_bytes > self->seat->memory_bytes + 4 * MIB && budget_heaps_too_warm())
        actor_cool(self);
}

typedef struct {
    Context *context;
    void (*step)(Context *context);
} Step;

static void take_step(void *argument)
{
    const Step *step = argument;
    context_check(step->context);
    step->step(step->context);
}

static void report_damage(void *context)
{
    replica_suspect(context, &((Context *)context)->query->error);
}

bool actor_attempt(Actor *self, void step(Context *context))
{
    Error error;
    budget_enforce_for(self->job);
    bool succeeded = guard(take_step, &(Step){ &self->context, step }, &error);
    budget_enforce_for(NULL);
    if (!succeeded)
        query_cancel(self->context.query, &error);
    Role role = self->seat->role;
    if (!succeeded && (role == ROLE_PLANNER || role == ROLE_MERGER || role == ROLE_MUTATOR))
        guard(report_damage, &self->context, &error);
    return succeeded;
}

/* NULL once the actor has retired. */
static Job *await_summons(Actor *self)
{
    Seat *seat = self->seat;
    u64 idle_at = clock_now_ns() + IDLE_NS;
    for (bool is_cool = false;;) {
        u32 seen = event_read(&seat->summons);
        u32 duty = seat->duty;
        if (duty_job(duty) && !(duty & DUTY_DOOMED)) {
            if (atomic_compare_exchange_strong(&seat->duty, &duty, duty | DUTY_STARTED))
                return duty_job(duty);
            continue;
        }
        u64 now = clock_now_ns();
        if (!self->is_spent && (is_cool || now < idle_at)) {
            event_wait(&seat->summons, seen, is_cool ? EVENT_FOREVER : idle_at - now);
        } else if (!self->is_spent && self->is_permanent) {
            actor_cool(self);
            is_cool = true;
        } else if (duty & DUTY_IDLE && atomic_compare_exchange_strong(&seat->duty, &duty, DUTY_VACANT)) {
            return NULL;
        }
    }
}

static void report_back(Seat *seat, Job *job)
{
    u32 duty = DUTY_SUMMONED | DUTY_STARTED | job_number(job);
    if (!atomic_compare_exchange_strong(&seat->duty, &duty, duty_idle(seat->role))) {
        for (;;)
            pause(); /* doomed: SIGKILL is on its way */
    }
    Attempt *attempt = &job->attempt;
    if (seat->role == ROLE_EXECUTOR)
        event_notify(&attempt->crew_changed);
    if (attempt->outcome != JOB_UNDECIDED || query_failed(&attempt->query))
        job_tell_gateway(job);
}

void actor_serve(Actor *self, void work(Actor *self))
{
    for (Job *job; (job = await_summons(self));) {
        actor_enter(self, job);
        work(self);
        actor_leave(self);
        report_back(self->seat, job);
    }
}

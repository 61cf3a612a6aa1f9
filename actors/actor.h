/* What every actor's process has, and the loop that parsers, planners and executors share. */
#pragma once

#include "actors/job.h"
#include "runtime/ipc/channel.h"

typedef struct {
    Seat *seat;
    const Host *host;
    Arena *arena;      /* lasts as long as the process */
    bool is_spent;     /* it retires as soon as it is idle */
    bool is_permanent; /* otherwise it retires when it has been idle */

    Job *job; /* the one that it works for now, or NULL */
    Job *opened_job;
    Arena *job_arena;
    RegionCursor cursor;
    Context context;

    /* Opened on first use. */
    CatalogReader *catalog;
    Channel *catalog_channel;
} Actor;

/* Each role's whole life. Returning ends the process in good order. */
typedef void ActorMain(Actor *self);
ActorMain parser_main, planner_main, executor_main, catalog_main, merger_main, mutator_main, consumer_main, logger_main,
    replicator_main, mover_main, herald_main, gateway_main;

void actor_init(Actor *self, Seat *seat, const Host *host);

/* Lets the process touch this job's region, and no other. */
void actor_open_region(Actor *self, Job *job);
/* Starts and stops working for a job. Leaving frees all that the work held. */
void actor_enter(Actor *self, Job *job);
void actor_leave(Actor *self);
/* Runs a step of the job within its memory limits. If that fails, cancels the query and returns false. */
bool actor_attempt(Actor *self, void step(Context *context));
/* Gives back the memory and files that it kept for the next job. */
void actor_cool(Actor *self);

/* Calls work(self) for each job that the actor is summoned to, and returns when it retires. */
void actor_serve(Actor *self, void work(Actor *self));

static inline Actor *context_actor(const Context *context)
{
    return context->actor;
}

static inline Job *context_job(const Context *context)
{
    return context_actor(context)->job;
}

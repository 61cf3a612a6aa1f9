/* The supervisor forks every actor, replaces those that die or stall, and cancels what they were working for.
 * It has one thread, never calls nng, opens no region, and is not on the path of a query that finds idle actors. */
#pragma once

#include "actors/actor.h"

typedef struct {
    const Host *host;
    struct {
        ActorMain *main;
        u32 permanent; /* how many there always are; pools grow past that on demand */
    } roles[ROLES];
    /* Optional. Runs in each new actor, to drop what that role should not inherit. */
    void (*after_fork)(Role role);
    u64 stall_timeout_ns;   /* 0 leaves stalled actors alone */
    bool ignores_interrupt; /* SIGINT is for the shell that started it */
    /* Optional. With it, SIGHUP calls it in place of stopping. It must not fail, and may change the timeout. */
    void (*reload)(void *data);
    void *reload_data;
} Cast;

/* Call it before doing anything that must be undone: from then on a signal to stop waits for supervisor_run(). */
void supervisor_block_signals(void);
/* Takes the next seat for a process that the supervisor does not fork. Call it before supervisor_run(). */
Seat *supervisor_reserve_seat(Role role);
/* Returns after a signal to stop, once every actor has ended. */
void supervisor_run(const Cast *cast);

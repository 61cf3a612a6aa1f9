/* Tells a stalled actor from one that is busy or rightly waiting. See docs/reliability.md for the rules.
 *
 * It counts looks and the actor's own CPU time, never time on the clock, so a machine that was suspended or is
 * overloaded condemns nobody. */
#pragma once

#include <sys/types.h>

#include "actors/board.h"

#define LOOKS_PER_TIMEOUT 4

/* What the supervisor remembers of one actor. It starts as zeros. */
typedef struct {
    bool is_stopped; /* by a signal, as waitpid() tells */
    u32 stopped_looks;
    u32 asleep_looks;
    u64 pulse;
    u64 quiet_since_cpu_ns; /* 0 while the pulse moves */
    const char *stall;      /* what it was found to be doing, such as "was stopped" */
} Vitals;

/* Takes a look at the actor, and ends it if it has stalled. False if it needs no more looks until it next wakes. */
bool watchdog_examine(Vitals *vitals, pid_t pid, Role role, Seat *seat, u64 timeout_ns);

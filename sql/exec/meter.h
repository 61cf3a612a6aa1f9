/* What EXPLAIN ANALYZE measures. Lowering puts a gate after each operator of the plan, which counts the rows and moves
 * the executor's stopwatch from one meter to the next and back. Other programs have no gates, and read no clock. */
#pragma once

#include "runtime/base/clock.h"
#include "sql/exec/operator.h"

/* Lives in the region. */
typedef struct {
    _Atomic u64 rows;    /* that it gave */
    _Atomic u64 time_ns; /* of all executors together, without that of other operators */
} Meter;

/* Private to an executor. All zeros is stopped. */
typedef struct {
    Meter *meter;
    u64 since_ns;
} Stopwatch;

/* From now on, time goes to `meter`, or with NULL to none. Returns the one before. */
static inline Meter *stopwatch_switch(Stopwatch *stopwatch, Meter *meter)
{
    Meter *before = stopwatch->meter;
    if (LIKELY(before == meter))
        return before;
    u64 now = clock_now_ns();
    if (before)
        before->time_ns += now - stopwatch->since_ns;
    *stopwatch = (Stopwatch){ meter, now };
    return before;
}

Stopwatch *pipe_stopwatch(Pipe *pipe);

/* Passes rows from what `giver` measures to what `taker` does, which may be NULL. */
Operator *gate_create(Context *context, Meter *giver, Meter *taker);
/* Sets the meters of the feed's source and of its sink, if it has gates. */
void feed_find_meters(const Feed *feed, Meter **source, Meter **sink);

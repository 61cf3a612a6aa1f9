/* Inside local.h: the processes that do the work, on a board of their own with one job. */
#pragma once

#include "actors/job.h"
#include "actors/local/input_table.h"

/* In shared memory, so that it outlives a planner. */
typedef struct {
    const char *folder;
    bool is_temporary; /* the folder is removed when the crew ends */
    InputTable input;

    _Atomic bool is_recovered;
    _Atomic bool has_taken_input_table;
    /* For the current statement: the standard streams take the place of the job's rings. */
    _Atomic bool reads_standard_input;
    _Atomic bool writes_standard_output;
} CrewOrders;

/* Forks the supervisor, and returns its pid. It ends on SIGTERM, or when the caller does, and not on SIGINT. */
pid_t crew_start(CrewOrders *given, u64 memory_limit);

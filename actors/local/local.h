/* `stoa local`: runs statements with no server. The calling process keeps the job, as a gateway would. A supervisor
 * forks one planner, which is also parser, catalog and first executor, and more executors when a query recruits them.
 *
 * A data folder is only read, through a private view of it, until the first statement that changes something. */
#pragma once

#include "actors/local/errand.h"
#include "actors/local/input_table.h"

typedef struct Local Local;

typedef struct {
    const char *data_folder; /* NULL for a temporary one */
    u64 memory_limit;
    Session session;
    QueryParameters parameters;
    InputTable input;
} LocalOptions;

/* A process has one. What it starts ends with the arena. */
Local *local_open(Arena *arena, const LocalOptions *options);
/* Fails with the statement's error, and can then be called again. */
void local_run(Local *local, Errand *errand);

/* Memory accounting. Each actor's heap is counted in its seat and each query's region in its job, so sums need no
 * shared counter, and a dead actor's share ends with its seat. */
#pragma once

#include "actors/board.h"

/* Nine tenths of the machine's memory, or of the control group's limit if that is lower. */
u64 budget_default_limit(void);

/* Counts this process's heap in `seat` from now on. */
void budget_attach(Seat *seat);
/* Until it is called with NULL, growth past the job's or the server's limit fails. */
void budget_enforce_for(Job *job);
/* Fails if the job or the server cannot have that much more. Near the server's limit, it first has this process give
 * back what it has freed, and stops a background merge. */
void budget_check(Job *job, u64 more_bytes);
MemoryUse budget_use(const Job *job, u64 more_bytes);
u64 budget_job_bytes(const Job *job);
u64 budget_server_bytes(void);

/* Memory that is kept for the next query is not charged to any. These say when there is too much of it. */
bool budget_regions_too_warm(void);
bool budget_heaps_too_warm(void);

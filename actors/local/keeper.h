/* Inside local.h: sees one job through, and moves its input and output. */
#pragma once

#include "actors/job.h"
#include "actors/local/errand.h"

/* Hands the job, which has begun, to the planner. Returns whether it succeeded, once every actor has left it.
 * If not, its query holds the error. `*supervisor` becomes 0 if that process has ended. */
bool keeper_run(Arena *arena, Job *job, Errand *errand, pid_t *supervisor);

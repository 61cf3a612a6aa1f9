/* What the background actors share. Each keeps a job of its own, and begins a new query in it for each step. */
#pragma once

#include "actors/actor.h"

/* Takes over one of the jobs from `first` on. If its last keeper died at work, settles what that one had begun, and
 * calls `after_death`, which may be NULL, while the job still shows what that was. */
Job *background_adopt(Actor *self, u32 first, u32 count, void after_death(const Job *job));
/* Runs a step as a new query. If that fails, returns false, and the job's attempt has the error. */
bool background_attempt(Actor *self, Job *job, void step(Context *context));
/* For one that has been idle for a while. */
void background_cool(Actor *self, Job *job);
/* Waits for news, for that long at most, and cools if none comes soon. */
void background_rest(Actor *self, Job *job, Event *news, u32 seen, u64 timeout_ns);

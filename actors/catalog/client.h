/* How other actors reach the catalog actor. Each call waits for its answer, across the catalog's restarts. */
#pragma once

#include "actors/actor.h"

/* These two act on the transaction of the actor's job. */
void catalog_client_commit(Actor *self, Str change, Error *refusal);
/* Whether it has committed. If not, it never will, and its files are gone. */
bool catalog_client_settle(Actor *self);
/* For a job that has committed and will read no more: deletes the files that only it could still see. */
void catalog_client_collect(Actor *self);

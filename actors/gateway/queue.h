/* Inside dispatch.h: who runs, who waits and who gives way. Each user's requests keep their order, and the user who has
 * the fewest running goes first. */
#pragma once

#include "actors/gateway/request.h"

typedef struct Party Party;

/* Counts the request as its user's, and waiting. False, with `refusal` filled in, if it may not even wait.
 * Urgent requests, and the server's own, always may. */
bool queue_enter(Request *request, Error *refusal);
/* Whether one that waits is urgent, or is next and there is room for it. */
bool queue_may_run(const Request *request);
/* It no longer waits, and counts as running. */
void queue_admit(Request *request);
/* At its end, whether or not it has entered. */
void queue_leave(Request *request);

/* NULL if none waits. */
Request *queue_next(void);
u32 queue_length(void);
bool queue_has_id(Str id);

/* Call it every JOB_TICK_NS. It puts long queries behind short ones, and may cancel one whose client is slow. */
void queue_tick(void);

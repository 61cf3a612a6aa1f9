/* The merger looks after parts in the background, one job at a time, and sleeps until the catalog changes or TTL
 * falls due. */
#include <unistd.h>

#include "actors/background.h"
#include "actors/catalog/client.h"
#include "runtime/base/log.h"
#include "sql/engines/merge_tree/background.h"

/* Looking after every one of many small inserts would cost as much as the inserts. */
#define PAUSE_BETWEEN_LOOKS_US 10000

static MergeSchedule *schedule;
static bool found_merge;

static void merge(Context *context)
{
    found_merge = merge_schedule_run_next(schedule, context);
}

/* False if there was nothing to do. */
static bool merge_next(Actor *self, Job *job)
{
    if (background_attempt(self, job, merge))
        return found_merge;
    const Error *error = &job->attempt.query.error;
    if (error->code != ABORTED)
        log_error("a merge failed: %s", error->message);
    return job->attempt.is_merge;
}

void merger_main(Actor *self)
{
    Job *job = background_adopt(self, MERGER_JOB, 1, NULL);
    schedule = merge_schedule_create(self->arena);
    for (;;) {
        u64 looked_ns = clock_now_ns();
        if (merge_next(self, job))
            continue;
        usleep(PAUSE_BETWEEN_LOOKS_US);
        u64 rest_ns = merge_schedule_rest_ns(schedule);
        if (catalog_client_await_change(self, looked_ns, MIN(rest_ns, IDLE_NS)) || rest_ns <= IDLE_NS)
            continue;
        background_cool(self, job);
        catalog_client_await_change(self, looked_ns, merge_schedule_rest_ns(schedule));
    }
}

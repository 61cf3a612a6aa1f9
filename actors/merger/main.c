/* The merger looks after parts in the background, one job at a time, and sleeps until the catalog changes or TTL
 * falls due. On a server with S3 disks a second one has the parts there, so that a slow store holds up no other. */
#include "actors/background.h"
#include "actors/crash_log.h"
#include "runtime/base/log.h"
#include "sql/engines/merge_tree/background.h"
#include "sql/engines/tiers/disks.h"

/* Looking after every one of many small inserts would cost as much as the inserts. */
#define PAUSE_BETWEEN_LOOKS_NS (10 * NS_PER_MS)
/* A table whose merges have cost this many processes their lives waits, so that the others get their turn. */
#define MOST_DEATHS 3
#define SHUN_SECONDS 600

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

/* A kill from outside is the merge's doing only if it comes again for the same one, as when memory runs out. */
static u32 count_like_deaths(const Crash *latest, u64 age)
{
    u32 count = 0;
    for (Crash crash; crash_log_get(age, &crash); age++)
        count += crash.role == ROLE_MERGER && crash.merge.table_id == latest->merge.table_id &&
                 (strcmp(crash.merge.result_part, latest->merge.result_part) == 0 ||
                  (crash.words.is_own_fault && latest->words.is_own_fault));
    return count;
}

static void shun_deadly_tables(void)
{
    Crash crash;
    for (u64 age = 0; crash_log_get(age, &crash); age++) {
        if (crash.role == ROLE_MERGER && crash.merge.table_id && count_like_deaths(&crash, age) >= MOST_DEATHS)
            merge_schedule_shun(schedule, crash.merge.table_id, (i64)(crash.time_ns / NS_PER_SECOND) + SHUN_SECONDS);
    }
}

void merger_main(Actor *self)
{
    Job *job = background_adopt(self, FIRST_MERGER_JOB, 1 + (disks_all()->disks.count > 0), NULL);
    schedule = merge_schedule_create(self->arena, job_number(job) != FIRST_MERGER_JOB);
    shun_deadly_tables();
    for (;;) {
        u32 seen = event_read(&board->part_news);
        bool has_more = merge_next(self, job);
        u64 pause_ns = merge_schedule_pause_ns(schedule);
        if (!has_more || pause_ns > PAUSE_BETWEEN_LOOKS_NS)
            event_wait(&(Event){ 0 }, 0, MAX(pause_ns, PAUSE_BETWEEN_LOOKS_NS));
        if (!has_more)
            background_rest(self, job, &board->part_news, seen, merge_schedule_rest_ns(schedule));
    }
}

/* The mover exists only on a server that has S3 disks, so that no merge waits for an upload. It owns nothing durable,
 * and may be killed at any point. */
#include "actors/background.h"
#include "runtime/base/log.h"
#include "sql/engines/tiers/mover.h"

/* Looking after every one of many commits would cost more than they do. */
#define PAUSE_BETWEEN_LOOKS_NS (100 * NS_PER_MS)
#define FIRST_RETRY_NS NS_PER_SECOND
#define LONGEST_RETRY_NS (300 * NS_PER_SECOND)

static MoveSchedule *schedule;
static bool has_moved;

static void move(Context *context)
{
    has_moved = move_schedule_run_next(schedule, context);
}

/* Returns how long to wait for news before looking again. */
static u64 move_next(Actor *self, Job *job)
{
    if (background_attempt(self, job, move))
        return has_moved ? 0 : move_schedule_rest_ns(schedule);
    if (job->attempt.query.error.code != ABORTED)
        log_error("a move failed: %s", job->attempt.query.error.message);
    return PAUSE_BETWEEN_LOOKS_NS;
}

/* The same. */
static u64 delete_objects(Actor *self, Job *job)
{
    static u64 pause_ns;
    static u64 retry_ns;
    u64 now_ns = clock_now_ns();
    if (now_ns < retry_ns)
        return retry_ns - now_ns;
    if (background_attempt(self, job, mover_delete_dropped)) {
        pause_ns = 0;
        return EVENT_FOREVER;
    }
    log_error("cannot delete objects yet: %s", job->attempt.query.error.message);
    pause_ns = MIN(MAX(2 * pause_ns, FIRST_RETRY_NS), LONGEST_RETRY_NS);
    retry_ns = clock_now_ns() + pause_ns;
    return pause_ns;
}

void mover_main(Actor *self)
{
    Job *job = background_adopt(self, MOVER_JOB, 1, NULL);
    schedule = move_schedule_create(self->arena);
    Event *news = &board->part_news;
    for (;;) {
        u32 seen = event_read(news);
        u64 deletion_ns = delete_objects(self, job);
        u64 move_ns = move_next(self, job);
        u64 wait_ns = MIN(deletion_ns, move_ns);
        if (!wait_ns)
            continue;
        event_wait(&(Event){ 0 }, 0, PAUSE_BETWEEN_LOOKS_NS);
        background_rest(self, job, news, seen, wait_ns);
    }
}

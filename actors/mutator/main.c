/* A mutator runs queued mutations, one at a time, with executors for the heavy work. All that it needs is in the
 * catalog, so after its death another starts the mutation afresh. */
#include "actors/background.h"
#include "runtime/base/log.h"
#include "sql/statements/alter/mutation.h"

/* A mutation that has cost this many processes their lives is given up. */
#define MOST_DEATHS 5
#define PAUSE_AFTER_TROUBLE_NS NS_PER_SECOND

static CatalogMutation current; /* of which only the numbers outlive a step */
static Error failure;

/* Mutations that share a slot can only hide each other's count. */
static MutationDeaths *deaths_of(u64 table, u64 number)
{
    MutationDeaths *deaths = &board->mutation_deaths[table % COUNT_OF(board->mutation_deaths)];
    if (deaths->table != table || deaths->mutation != number)
        *deaths = (MutationDeaths){ table, number };
    return deaths;
}

static void count_death(const Job *job)
{
    if (job->attempt.is_merge)
        deaths_of(job->attempt.merge.table_id, job->attempt.merge.mutation)->count++;
}

static void run_next(Context *context)
{
    if (!mutation_choose(context, &current))
        return;
    if (deaths_of(current.table, current.number)->count >= MOST_DEATHS)
        fail(LOGICAL_ERROR, "A process died in each of its %d attempts", MOST_DEATHS);
    mutation_run(context, &current);
}

static void give_up(Context *context)
{
    mutation_give_up(context, &current, &failure);
}

/* Returns how long to wait for news before looking again. */
static u64 take_turn(Actor *self, Job *job)
{
    current = (CatalogMutation){ 0 };
    if (background_attempt(self, job, run_next))
        return current.number ? 0 : EVENT_FOREVER;
    failure = job->attempt.query.error;
    if (job->attempt.lost_actor)
        count_death(job);
    if (failure.code == ABORTED || (current.number && background_attempt(self, job, give_up)))
        return 0;
    log_error("cannot run mutations: %s", job->attempt.query.error.message);
    return PAUSE_AFTER_TROUBLE_NS;
}

void mutator_main(Actor *self)
{
    Job *job = background_adopt(self, FIRST_MUTATOR_JOB, MUTATORS, count_death);
    Event *news = &board->mutation_news;
    for (;;) {
        u32 seen = event_read(news);
        u64 wait_ns = take_turn(self, job);
        /* Only now that the job has ended can the files that it replaced be deleted. */
        if (current.number)
            event_notify(news);
        if (wait_ns)
            event_wait(news, current.number ? event_read(news) : seen, MIN(wait_ns, IDLE_NS));
        if (wait_ns == EVENT_FOREVER && event_read(news) == seen) {
            background_cool(self, job);
            event_wait(news, seen, EVENT_FOREVER);
        }
    }
}

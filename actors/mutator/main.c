/* A mutator runs queued mutations and refreshes that are due, one at a time, with executors for the heavy work. All
 * that it needs is in the catalog, so after its death another starts the mutation afresh. */
#include "actors/background.h"
#include "runtime/base/log.h"
#include "sql/statements/alter/mutation.h"
#include "sql/statements/refresh.h"

/* A mutation that has cost this many processes their lives is given up. */
#define MOST_DEATHS 5
#define PAUSE_AFTER_TROUBLE_NS NS_PER_SECOND

static CatalogMutation current; /* of which only the numbers outlive a step */
static CatalogRefresh refresh;  /* the same */
static u64 rest_ns;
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
    else if (job->attempt.claimed_table)
        deaths_of(job->attempt.claimed_table, 0)->count++;
}

static void check_deaths(u64 table, u64 number)
{
    MutationDeaths *deaths = deaths_of(table, number);
    if (deaths->count < MOST_DEATHS)
        return;
    deaths->count = 0;
    fail(LOGICAL_ERROR, "A process died in each of its %d attempts", MOST_DEATHS);
}

static void run_next(Context *context)
{
    if (mutation_choose(context, &current)) {
        check_deaths(current.table, current.number);
        mutation_run(context, &current);
    } else if (refresh_choose(context, &refresh, &rest_ns)) {
        check_deaths(refresh.table, 0);
        refresh_run(context, &refresh);
    }
}

static void give_up(Context *context)
{
    if (current.number)
        mutation_give_up(context, &current, &failure);
    else
        refresh_give_up(context, &refresh, &failure);
}

static bool had_work(void)
{
    return current.number || refresh.table;
}

/* Returns how long to wait for news before looking again. */
static u64 take_turn(Actor *self, Job *job)
{
    current = (CatalogMutation){ 0 };
    refresh = (CatalogRefresh){ 0 };
    if (background_attempt(self, job, run_next))
        return had_work() ? 0 : rest_ns;
    failure = job->attempt.query.error;
    if (job->attempt.lost_actor)
        count_death(job);
    if (failure.code == ABORTED || (had_work() && background_attempt(self, job, give_up)))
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
        if (had_work())
            event_notify(news);
        if (wait_ns)
            background_rest(self, job, news, had_work() ? event_read(news) : seen, wait_ns);
    }
}

/* How queries keep out of each other's way on a table, and how they reach the mutators. */
#include "actors/host.h"

#define CLAIM_POLL_NS (NS_PER_MS / 2)

static Job *find_rival(const Job *own, u64 table_id)
{
    FOR_EACH_JOB (job)
        if (job != own && job->serial && job->attempt.claimed_table == table_id)
            return job;
    return NULL;
}

Claim host_rival_claim(Context *context, u64 table_id)
{
    const Job *rival = find_rival(context_job(context), table_id);
    return rival ? (Claim){ table_id, rival->attempt.claimed_block, rival->attempt.holds_inserts } : (Claim){ 0 };
}

/* Of two that claim at once, each sees the other and steps back. They then sleep for different times. */
void host_claim(Context *context, Claim claim)
{
    Job *job = context_job(context);
    Attempt *attempt = &job->attempt;
    attempt->claimed_block = claim.last_block;
    attempt->holds_inserts = claim.holds_inserts;
    while (attempt->claimed_table != claim.table_id) {
        if (!claim.table_id || !find_rival(job, claim.table_id))
            attempt->claimed_table = claim.table_id;
        if (!claim.table_id || !find_rival(job, claim.table_id))
            continue;
        attempt->claimed_table = 0;
        context_check(context);
        event_wait(&context->query->changed, event_read(&context->query->changed),
                   CLAIM_POLL_NS + clock_now_ns() % CLAIM_POLL_NS);
    }
}

Event *host_mutation_news(void)
{
    return &board->mutation_news;
}

/* Should the job have just moved on to another mutation, that one is only run again. */
void host_interrupt_mutation(Context *context, u64 table_id, u64 mutation)
{
    FOR_EACH_JOB (job) {
        const MergeSubject *subject = &job->attempt.merge;
        if (job != context_job(context) && job->serial && job->attempt.is_merge && subject->table_id == table_id &&
            subject->mutation && (!mutation || subject->mutation == mutation))
            query_cancel(&job->attempt.query, &(Error){ ABORTED, "The mutation is no longer wanted" });
    }
    event_notify(&board->mutation_news);
}

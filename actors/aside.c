/* Work that a query does in a transaction apart from its own, such as loading a dictionary that it needs. */
#include "actors/host.h"

typedef struct {
    Context *context;
    u64 claimed_table;
    void (*body)(Context *context, void *data);
    void *data;
} Aside;

static void run_body(void *argument)
{
    const Aside *aside = argument;
    if (aside->claimed_table)
        host_claim(aside->context, (Claim){ aside->claimed_table });
    aside->body(aside->context, aside->data);
}

void host_run_aside(Context *context, u64 table_id, void body(Context *context, void *data), void *data,
                    void abandon(Context *context))
{
    /* The caller's may be a stand-in, with private memory or a host that runs nothing. */
    context = &context_actor(context)->context;
    Job *job = context_job(context);
    Attempt *attempt = &job->attempt;
    Query *query = context->query;
    u64 transaction = query->transaction;
    u32 files_named = query->files_named;
    u32 files_written = query->files_written;
    bool has_committed = attempt->has_committed;
    bool forbids_retry = attempt->forbids_retry;

    /* Should this process die meanwhile, the commit made here must not be taken for the statement's. */
    attempt->forbids_retry = true;
    query->transaction = board->next_transaction++;
    query->files_named = query->files_written = 0;
    Aside aside = { context, attempt->claimed_table ? 0 : table_id, body, data };
    Error error;
    bool succeeded = guard(run_body, &aside, &error);
    if (!succeeded) {
        job_dismiss_executors(job);
        abandon(context);
    }
    if (aside.claimed_table)
        host_claim(context, (Claim){ 0 });

    query->transaction = transaction;
    query->files_named = files_named;
    query->files_written = files_written;
    attempt->has_committed = has_committed;
    attempt->forbids_retry = forbids_retry;
    if (!succeeded)
        fail_with(&error);
}

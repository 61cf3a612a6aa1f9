/* A planner runs one statement from its tree to its commit, with executors for the heavy work, and decides how it
 * ended. If a planner dies during a write, the next one finds out from the catalog. */
#include "actors/catalog/client.h"
#include "actors/envelope.h"
#include "actors/host.h"
#include "actors/spill_files.h"
#include "sql/statements/statement.h"
#include "sql/syntax/ast.h"

/* Users look at the disk right after these. */
static bool frees_space(StatementKind kind)
{
    return kind == STATEMENT_OPTIMIZE || kind == STATEMENT_DROP || kind == STATEMENT_TRUNCATE ||
           kind == STATEMENT_ALTER;
}

static void run(Context *context)
{
    Job *job = context_job(context);
    const Statement *statement = context->query->statement;
    job->attempt.writes = !statement_only_reads(statement);
    statement_run(context);
    envelope_close(context);
    host_publish_format(job);
    if (job->attempt.has_committed && frees_space(statement->kind))
        catalog_client_collect(context_actor(context));
}

/* A write that has committed has succeeded, whatever went wrong afterwards, unless that commit was only a step. */
static bool committed_after_all(Actor *self)
{
    Attempt *attempt = &self->job->attempt;
    if (!attempt->writes)
        return false;
    bool committed = catalog_client_settle(self) || attempt->has_committed;
    return committed && !attempt->forbids_retry;
}

static void work(Actor *self)
{
    Attempt *attempt = &self->job->attempt;
    bool succeeded = !attempt->only_settle && actor_attempt(self, run);
    if (!succeeded) {
        job_dismiss_executors(self->job);
        succeeded = committed_after_all(self);
    }
    /* Freeing gigabytes takes a while, which the gateway cannot spare. */
    spill_file_empty(self->job);
    attempt->outcome = succeeded ? JOB_SUCCEEDED : JOB_FAILED;
}

void planner_main(Actor *self)
{
    actor_serve(self, work);
}

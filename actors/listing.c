/* What the system tables and KILL QUERY see of the board. Jobs come and go while it is read, so a copy counts only if
 * the job's serial is the same afterwards. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "actors/budget.h"
#include "actors/host.h"

#define KILL_POLL_NS (2 * NS_PER_MS)

/* As `ps` shows it; 0 if the process has just gone. */
static u64 resident_bytes(int pid)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const char *second_field = fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
    fclose(file);
    return second_field ? strtoull(second_field, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

ActorInfos host_list_actors(Context *context)
{
    ActorInfos actors = { 0 };
    FOR_EACH_SEAT (seat) {
        u32 duty = seat->duty;
        Role role = seat->role % ROLES;
        if (duty == DUTY_VACANT || !seat->pid)
            continue;
        Job *job = duty_job(duty);
        ActorInfo actor = {
            .role = role_name(role),
            .pid = seat->pid,
            .state = job ? "busy" : "idle",
            .query_id = job ? LABEL_COPY(context->shared, job->attempt.id) : STR(""),
            .memory_bytes = resident_bytes(seat->pid),
            .restarts = board->restarts[role],
        };
        LIST_ADD(context->shared, &actors, actor);
    }
    return actors;
}

static bool describe(Arena *arena, Job *job, QueryInfo *info)
{
    u64 serial = job->serial;
    if (!serial)
        return false;
    const Query *query = &job->attempt.query;
    u64 started_ns = query->started_ns;
    u64 memory_bytes = budget_job_bytes(job);
    *info = (QueryInfo){
        .id = LABEL_COPY(arena, job->attempt.id),
        .user = LABEL_COPY(arena, job->attempt.user),
        .database = LABEL_COPY(arena, query->session.database),
        .text = LABEL_COPY(arena, job->text),
        .elapsed_seconds = (f64)(clock_now_ns() - started_ns) / NS_PER_SECOND,
        .read_rows = query->progress.read_rows,
        .read_bytes = query->progress.read_bytes,
        .total_rows_to_read = query->progress.total_rows_to_read,
        .written_rows = query->progress.written_rows,
        .written_bytes = query->progress.written_bytes,
        .memory_bytes = memory_bytes,
        .peak_memory_bytes = MAX(memory_bytes, job->attempt.peak_memory_bytes),
        .is_cancelled = query_failed(query) || job->killed_serial == serial,
    };
    return job->serial == serial;
}

QueryInfos host_list_queries(Context *context)
{
    QueryInfos queries = { 0 };
    FOR_EACH_JOB (job) {
        QueryInfo query;
        /* Background jobs have no id. */
        if (describe(context->shared, job, &query) && query.id.size)
            LIST_ADD(context->shared, &queries, query);
    }
    return queries;
}

MergeInfos host_list_merges(Context *context)
{
    MergeInfos merges = { 0 };
    FOR_EACH_JOB (job) {
        if (!job->attempt.is_merge)
            continue;
        MergeInfo merge = { job->attempt.merge };
        merge.subject.result_part[sizeof merge.subject.result_part - 1] = 0;
        if (describe(context->shared, job, &merge.work) && job->attempt.is_merge)
            LIST_ADD(context->shared, &merges, merge);
    }
    return merges;
}

bool host_kill_query(Context *context, Str id, bool wait)
{
    FOR_EACH_JOB (job) {
        u64 serial = job->serial;
        if (!serial || !id.size || !str_equal(LABEL_COPY(context->arena, job->attempt.id), id))
            continue;
        /* The gateway cancels it, since only there is it certain that the job still belongs to that query. */
        job->killed_serial = serial;
        job_tell_gateway(job);
        while (wait && job->serial == serial && job != context_job(context)) {
            context_check(context);
            event_wait(&context->query->changed, event_read(&context->query->changed), KILL_POLL_NS);
        }
        return true;
    }
    return false;
}

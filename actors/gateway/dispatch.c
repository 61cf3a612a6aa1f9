#include "actors/gateway/dispatch.h"

#include "actors/gateway/gateway.h"
#include "actors/gateway/query_log.h"
#include "runtime/base/memory.h"
#include "sql/access/rights.h"

/* While the gateway is short of memory, more output than this waits for its client on disk. */
#define SMALL_BACKLOG (64 * KIB)

#define FIRST_JOB BACKGROUND_JOBS

static Request *running[FIRST_JOB + GATEWAY_JOBS];
static u32 running_count;
static const char *backlog_folder;
static u64 next_tick_ns;
static u64 idle_at_ns = GATEWAY_NO_TIMEOUT;
static bool is_stopping;

static const Error stopping_error = { QUERY_WAS_CANCELLED, "The server is stopping" };

void dispatch_refresh_status(Request *request)
{
    RequestStatus *status = &request->status;
    const Attempt *attempt = &request->job->attempt;
    memcpy(status->format, attempt->format, LONGEST_LABEL);
    memcpy(status->content_type, attempt->content_type, LONGEST_LABEL);
    memcpy(status->session_timezone, attempt->query.settings.session_timezone, sizeof(SettingTEXT) - 1);
    memcpy(&status->progress, &attempt->query.progress, sizeof(Progress));
    status->elapsed_ns = clock_now_ns() - request->admitted_ns;
    status->peak_memory_bytes = attempt->peak_memory_bytes;
}

static void end(Request *request, const Error *error)
{
    queue_leave(request);
    request->stage = REQUEST_ENDED;
    request->status.has_ended = true;
    if (error)
        request->status.error = *error;
    request->status.error.message[sizeof error->message - 1] = 0;
    query_log_add(request);
    if (request->named_session)
        sessions_leave(request->named_session);
    request->named_session = NULL;
}

static void announce(Request *request)
{
    if (request->events)
        request->events->changed(request->owner);
}

static void occupy(Request *request, Job *job)
{
    request->stage = REQUEST_RUNNING;
    request->job = job;
    request->admitted_ns = clock_now_ns();
    running[job_number(job)] = request;
    if (running_count++ == 0)
        next_tick_ns = request->admitted_ns + JOB_TICK_NS;
}

static void attempt(Request *request)
{
    job_begin(request->job, &request->query, request->serial);
    /* Its endpoint may have asked before there was a ring. */
    ring_await_bytes(&request->job->attempt.output, request->awaited_output);
    board_summon(request->job, ROLE_PARSER);
}

/* Takes the lowest free job, whose region is the warmest. */
static void admit(Request *request)
{
    u32 number = FIRST_JOB;
    while (running[number])
        number++;
    queue_admit(request);
    occupy(request, &board->jobs[number]);
    attempt(request);
    /* Input that had to wait can flow now. */
    if (request->query.has_input)
        job_tell_gateway(request->job);
}

static bool is_id_taken(Str id)
{
    for (u32 i = FIRST_JOB; i < board->jobs_used; i++) {
        if (running[i] && str_equal(running[i]->query.id, id))
            return true;
    }
    return queue_has_id(id);
}

void dispatch_submit(Request *request)
{
    static u64 last_serial;
    u64 now = clock_now_ns();
    request->serial = last_serial = MAX(last_serial + 1, now);
    request->may_retry = !request->query.has_input;
    Error error;
    if (is_stopping) {
        end(request, &stopping_error);
    } else if (is_id_taken(request->query.id)) {
        error_set(&error, QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING, "A query with the id '%.*s' is already running",
                  STR_ARG(request->query.id));
        end(request, &error);
    } else if (!queue_enter(request, &error)) {
        end(request, &error);
    } else if (running_count < GATEWAY_JOBS && queue_may_run(request)) {
        admit(request);
    }
}

void dispatch_cancel(Request *request, const Error *error)
{
    request->may_retry = false;
    if (request->stage == REQUEST_RUNNING) {
        query_cancel(&request->job->attempt.query, error);
        return;
    }
    if (request->stage != REQUEST_ENDED)
        end(request, error);
}

static bool may_run_again(Request *request)
{
    const Attempt *attempt = &request->job->attempt;
    return request->may_retry && attempt->lost_actor && attempt->query.error.code == ABORTED && !attempt->forbids_retry;
}

static void keep_session(Request *request)
{
    const Query *query = &request->job->attempt.query;
    request->session->settings = query->session.settings;
    if (query->chose_roles)
        request->session->roles = query->session.roles;
    if (query->chose_database)
        memcpy(request->session->database, query->session.database, LONGEST_DATABASE_NAME);
}

/* Even a request that has failed may have committed a temporary table. */
static void keep_temporary_tables(Request *request)
{
    const Session *changed = &request->job->attempt.query.session;
    if (changed->temporary_id == request->query.session.temporary_id)
        return;
    if (request->session)
        request->session->temporary_id = changed->temporary_id;
    else
        request_end_session(changed);
}

static void set_output_aside(void *argument)
{
    Request *request = argument;
    Attempt *attempt = &request->job->attempt;
    backlog_add_to_file(&request->backlog, &attempt->output, backlog_folder);
    if (ring_writer_is_due(&attempt->output))
        event_notify(&attempt->query.changed);
}

/* If more has come meanwhile, that waits for the loop's next turn. */
static void hold_output(Request *request)
{
    Error error;
    if (query_failed(&request->job->attempt.query) ||
        !ring_await_bytes(&request->job->attempt.output, REQUEST_LONGEST_WAIT))
        return;
    if (guard(set_output_aside, request, &error))
        job_tell_gateway(request->job);
    else
        dispatch_cancel(request, &error);
}

static void keep_last_output(void *argument)
{
    Request *request = argument;
    Ring *ring = &request->job->attempt.output;
    if (request->backlog.file_size || (ring_size(ring) > SMALL_BACKLOG && gateway_is_short_of_memory()))
        set_output_aside(request);
    backlog_finish(&request->backlog, ring);
}

static void finish(Request *request)
{
    Job *job = request->job;
    bool succeeded = job->attempt.outcome == JOB_SUCCEEDED;
    /* Whatever went wrong, a job that did not succeed must not look as if it had. */
    if (!succeeded)
        query_cancel(&job->attempt.query, &(Error){ LOGICAL_ERROR, "The query ended without an outcome" });
    dispatch_refresh_status(request);
    if (succeeded && request->session)
        keep_session(request);
    keep_temporary_tables(request);
    Error lost_output;
    bool has_output = !request->events || guard(keep_last_output, request, &lost_output);
    end(request, !succeeded ? &job->attempt.query.error : has_output ? NULL : &lost_output);
    job_end(job);
    request->job = NULL;
    running[job_number(job)] = NULL;
    running_count--;
    idle_at_ns = clock_now_ns() + IDLE_NS;
    if (request->events)
        announce(request);
    else
        arena_destroy(request->arena);
}

/* Every actor has left the job, or died. */
static void conclude(Request *request)
{
    Job *job = request->job;
    if (job->attempt.outcome == JOB_UNDECIDED && job->attempt.writes) {
        job->attempt.only_settle = true;
        board_summon(job, ROLE_PLANNER);
    } else if (job->attempt.outcome != JOB_SUCCEEDED && may_run_again(request)) {
        request->may_retry = false;
        backlog_forget_file(&request->backlog);
        job_cool(job);
        attempt(request);
    } else {
        finish(request);
    }
}

static void look_after(Request *request, bool is_tick)
{
    Job *job = request->job;
    bool has_news = job->attempt.has_news && atomic_exchange(&job->attempt.has_news, false);
    if (!has_news && !is_tick)
        return;
    if (request->serial && job->killed_serial == request->serial)
        dispatch_cancel(request, &(Error){ QUERY_WAS_CANCELLED, "The query was cancelled by KILL QUERY" });
    if (board_is_deserted(job)) {
        conclude(request);
        return;
    }
    job_enforce(job);
    if (request->holds_output)
        hold_output(request);
    announce(request);
}

static void cool_down(void)
{
    for (u32 i = FIRST_JOB; i < board->jobs_used; i++) {
        if (!running[i] && board->jobs[i].warm_bytes)
            job_cool(&board->jobs[i]);
    }
    sessions_expire();
    memory_trim();
    idle_at_ns = GATEWAY_NO_TIMEOUT;
}

void dispatch_advance(void)
{
    u64 now = clock_now_ns();
    bool is_tick = now >= next_tick_ns;
    if (is_tick)
        next_tick_ns = now + JOB_TICK_NS;
    for (u32 i = FIRST_JOB; i < board->jobs_used; i++) {
        if (running[i])
            look_after(running[i], is_tick);
    }
    for (Request *request; running_count < GATEWAY_JOBS && (request = queue_next()) && queue_may_run(request);)
        admit(request);
    board->tallies.waiting_queries = queue_length();
    if (is_tick)
        queue_tick();
    if (now >= idle_at_ns)
        cool_down();
}

u64 dispatch_timeout_ns(void)
{
    u64 wake_ns = running_count ? next_tick_ns : idle_at_ns;
    u64 now = clock_now_ns();
    return wake_ns == GATEWAY_NO_TIMEOUT ? wake_ns : wake_ns - MIN(wake_ns, now);
}

void dispatch_start(const char *data_folder)
{
    backlog_folder = data_folder;
    for (u32 i = FIRST_JOB; i < COUNT_OF(running); i++) {
        Job *job = &board->jobs[i];
        region_open(&job->region);
        if (!job->began_ns)
            continue;
        Request *orphan = request_create(NULL, NULL);
        orphan->is_internal = true;
        occupy(orphan, job);
        dispatch_cancel(orphan, &(Error){ QUERY_WAS_CANCELLED, "The gateway died" });
    }
    idle_at_ns = clock_now_ns() + IDLE_NS;
}

void dispatch_stop(void)
{
    is_stopping = true;
    for (Request *request; (request = queue_next());) {
        dispatch_cancel(request, &stopping_error);
        announce(request);
    }
    for (u32 i = FIRST_JOB; i < board->jobs_used; i++) {
        if (running[i])
            dispatch_cancel(running[i], &stopping_error);
    }
}

bool dispatch_is_busy(void)
{
    return running_count > 0;
}

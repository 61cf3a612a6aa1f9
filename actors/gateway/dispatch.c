#include "actors/gateway/dispatch.h"

#include "actors/gateway/gateway.h"
#include "runtime/base/memory.h"

/* Only so many requests for each core may be in their first tick. A storm of short queries then keeps to a few warm
 * processes, and long queries hold nobody up. */
#define YOUNG_PER_CORE 8

#define FIRST_JOB BACKGROUND_JOBS

static Request *running[FIRST_JOB + GATEWAY_JOBS];
static u32 running_count;
static TAILQ_HEAD(, Request) queued = TAILQ_HEAD_INITIALIZER(queued);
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
    request->stage = REQUEST_ENDED;
    request->status.has_ended = true;
    if (error)
        request->status.error = *error;
    request->status.error.message[sizeof error->message - 1] = 0;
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

/* A guess from the text is enough, since it only decides who may wait less. */
static bool is_urgent(Str text)
{
    static const char *const signs[] = { "kill query", "processlist", "system.processes", "system.actors" };
    char start[256];
    LABEL_SET(start, text);
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strcasestr(start, signs[i]))
            return true;
    }
    return false;
}

static bool has_ordinary_room(void)
{
    u32 most_young = YOUNG_PER_CORE * board->cores;
    if (running_count >= GATEWAY_ORDINARY_JOBS || running_count < most_young)
        return running_count < GATEWAY_ORDINARY_JOBS;
    u64 now = clock_now_ns();
    u32 young = 0;
    for (u32 i = FIRST_JOB; i < board->jobs_used; i++)
        young += running[i] && now - running[i]->admitted_ns < JOB_TICK_NS;
    return young < most_young;
}

/* Takes the lowest free job, whose region is the warmest. */
static void admit(Request *request)
{
    u32 number = FIRST_JOB;
    while (running[number])
        number++;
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
    Request *waiting;
    TAILQ_FOREACH (waiting, &queued, queue) {
        if (str_equal(waiting->query.id, id))
            return true;
    }
    return false;
}

void dispatch_submit(Request *request)
{
    static u64 last_serial;
    u64 now = clock_now_ns();
    request->serial = last_serial = MAX(last_serial + 1, now);
    request->may_retry = !request->query.has_input;
    if (is_stopping) {
        end(request, &stopping_error);
    } else if (is_id_taken(request->query.id)) {
        Error error;
        error_set(&error, QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING, "A query with the id '%.*s' is already running",
                  STR_ARG(request->query.id));
        end(request, &error);
    } else if ((TAILQ_EMPTY(&queued) && has_ordinary_room()) ||
               (running_count < GATEWAY_JOBS && is_urgent(request->query.text))) {
        admit(request);
    } else {
        request->stage = REQUEST_QUEUED;
        TAILQ_INSERT_TAIL(&queued, request, queue);
    }
}

void dispatch_cancel(Request *request, const Error *error)
{
    request->may_retry = false;
    if (request->stage == REQUEST_RUNNING) {
        query_cancel(&request->job->attempt.query, error);
        return;
    }
    if (request->stage == REQUEST_QUEUED)
        TAILQ_REMOVE(&queued, request, queue);
    if (request->stage != REQUEST_ENDED)
        end(request, error);
}

static bool may_run_again(Request *request)
{
    const Attempt *attempt = &request->job->attempt;
    if (!request->may_retry || !attempt->lost_actor || attempt->query.error.code != ABORTED || attempt->forbids_retry)
        return false;
    const RequestEvents *events = request->events;
    return !request->has_consumed || (events->take_back_output && events->take_back_output(request->owner));
}

static void keep_session(Request *request)
{
    const Session *changed = &request->job->attempt.query.session;
    request->session->settings = changed->settings;
    /* A database that was named for this request alone does not stick. */
    if (strncmp(changed->database, request->query.session.database, LONGEST_DATABASE_NAME) != 0)
        memcpy(request->session->database, changed->database, LONGEST_DATABASE_NAME);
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

static void keep_last_output(Request *request)
{
    Ring *ring = &request->job->attempt.output;
    size_t size = ring_size(ring);
    request->last_output.size = ring_read(ring, buffer_reserve(&request->last_output, size), size);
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
    if (request->events)
        keep_last_output(request);
    end(request, succeeded ? NULL : &job->attempt.query.error);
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
        request->has_consumed = false;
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
    for (Request *request; (request = TAILQ_FIRST(&queued)) && has_ordinary_room();) {
        TAILQ_REMOVE(&queued, request, queue);
        admit(request);
    }
    if (now >= idle_at_ns)
        cool_down();
}

u64 dispatch_timeout_ns(void)
{
    u64 wake_ns = running_count ? next_tick_ns : idle_at_ns;
    u64 now = clock_now_ns();
    return wake_ns == GATEWAY_NO_TIMEOUT ? wake_ns : wake_ns - MIN(wake_ns, now);
}

void dispatch_start(void)
{
    for (u32 i = FIRST_JOB; i < COUNT_OF(running); i++) {
        Job *job = &board->jobs[i];
        region_open(&job->region);
        if (!job->began_ns)
            continue;
        Request *orphan = request_create(NULL, NULL);
        occupy(orphan, job);
        dispatch_cancel(orphan, &(Error){ QUERY_WAS_CANCELLED, "The gateway died" });
    }
    idle_at_ns = clock_now_ns() + IDLE_NS;
}

void dispatch_stop(void)
{
    is_stopping = true;
    for (Request *request; (request = TAILQ_FIRST(&queued));) {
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

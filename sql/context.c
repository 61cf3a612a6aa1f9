#include "sql/context.h"

#include <sched.h>

#include "runtime/base/clock.h"
#include "sql/exec/spill/gauge.h"
#include "sql/host.h"

#define MOST_EXECUTORS 256

enum { RUNNING, FAILING, FAILED };

void query_cancel(Query *query, const Error *error)
{
    u32 expected = RUNNING;
    if (atomic_compare_exchange_strong(&query->failure_stage, &expected, FAILING))
        query->error = *error;
    else if (expected == FAILED)
        return;
    else
        /* Let the first caller finish writing. If it has died at that very point, this error stands in. */
        for (u32 tries = 0; tries < 10000 && !query_failed(query); tries++)
            sched_yield();
    if (query->error.code == ERROR_NONE)
        query->error = *error;
    query->failure_stage = FAILED;
    event_notify(&query->changed);
}

bool query_failed(const Query *query)
{
    return query->failure_stage == FAILED;
}

static u64 time_left_ns(const Context *context)
{
    f64 limit = context->settings->max_execution_time;
    if (limit <= 0)
        return EVENT_FOREVER;
    f64 elapsed = (f64)(clock_now_ns() - context->query->started_ns) / NS_PER_SECOND;
    if (elapsed >= limit)
        fail(TIMEOUT_EXCEEDED, "The query ran for %.3f seconds, and max_execution_time is %g", elapsed, limit);
    return (u64)(MIN(limit - elapsed, 3600) * NS_PER_SECOND);
}

/* Loops ask for every row, and the coarse clock is several times cheaper. It lags by one tick of the kernel at most. */
static bool may_be_late(const Context *context)
{
    const f64 longest_tick = 0.01;
    f64 limit = context->settings->max_execution_time;
    struct timespec now;
    if (limit <= 0 || clock_gettime(CLOCK_MONOTONIC_COARSE, &now) != 0)
        return limit > 0;
    i64 elapsed_ns = (i64)(now.tv_sec * NS_PER_SECOND + now.tv_nsec - context->query->started_ns);
    return (f64)elapsed_ns >= (limit - longest_tick) * NS_PER_SECOND;
}

void context_check(Context *context)
{
    if (query_failed(context->query))
        fail_with(&context->query->error);
    if (may_be_late(context))
        time_left_ns(context);
}

void context_wait(Context *context, u32 seen)
{
    context_check(context);
    event_wait(&context->query->changed, seen, time_left_ns(context));
    context_check(context);
}

u32 context_executors(const Context *context)
{
    static u32 cores;
    if (!cores) {
        cpu_set_t allowed;
        cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    }
    u64 wanted = context->settings->max_threads ? context->settings->max_threads : cores;
    u64 limits[] = { context->settings->max_memory_usage, context->host ? context->host->memory_limit : 0 };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        wanted = limits[i] ? MIN(wanted, MAX(1, limits[i] / LEAST_BYTES_PER_EXECUTOR)) : wanted;
    return MIN(wanted, MOST_EXECUTORS);
}

#include "actors/local/keeper.h"

#include <poll.h>
#include <sys/wait.h>

#define PIECE_BYTES (256 * KIB)

typedef struct {
    Job *job;
    Errand *errand;
    char *buffer; /* NULL if there is no more data to pass on */
    Str unsent;
    bool has_more; /* to move without waiting */
    bool has_failed;
} Keeper;

static void move_input(Keeper *keeper)
{
    Attempt *attempt = &keeper->job->attempt;
    ByteReader *data = keeper->errand->data;
    if (!keeper->unsent.size)
        keeper->unsent = (Str){ keeper->buffer, data->read(data, keeper->buffer, PIECE_BYTES) };
    if (!keeper->unsent.size) {
        ring_end(&attempt->input);
        keeper->buffer = NULL;
    }
    size_t size = ring_write(&attempt->input, keeper->unsent);
    keeper->unsent = str_slice(keeper->unsent, size, keeper->unsent.size - size);
    if (ring_reader_is_due(&attempt->input))
        event_notify(&attempt->query.changed);
    keeper->has_more = keeper->buffer && (!keeper->unsent.size || ring_await_room(&attempt->input));
}

static void move_output(Keeper *keeper)
{
    Attempt *attempt = &keeper->job->attempt;
    Str bytes = ring_peek(&attempt->output);
    bytes.size = MIN(bytes.size, 2 * PIECE_BYTES);
    if (bytes.size)
        keeper->errand->write(keeper->errand, bytes);
    ring_consume(&attempt->output, bytes.size);
    if (ring_writer_is_due(&attempt->output))
        event_notify(&attempt->query.changed);
    keeper->has_more |= ring_await_bytes(&attempt->output, PIECE_BYTES);
}

static void move(void *argument)
{
    Keeper *keeper = argument;
    if (keeper->buffer && !query_failed(&keeper->job->attempt.query))
        move_input(keeper);
    move_output(keeper);
}

static void move_the_rest(void *argument)
{
    Keeper *keeper = argument;
    while (ring_size(&keeper->job->attempt.output))
        move_output(keeper);
}

/* A failure cancels the query, and nothing is moved after it. */
static void try_moving(Keeper *keeper, void step(void *))
{
    Error error;
    if (keeper->has_failed || guard(step, keeper, &error))
        return;
    keeper->has_failed = true;
    query_cancel(&keeper->job->attempt.query, &error);
}

static void count(const Query *query, Errand *errand)
{
    const Progress *progress = &query->progress;
    errand->tally = (Tally){ progress->read_rows,    progress->read_bytes,  progress->total_rows_to_read,
                             progress->written_rows, progress->result_rows, clock_now_ns() - query->started_ns };
}

static void tick(Job *job, Errand *errand, pid_t *supervisor)
{
    Query *query = &job->attempt.query;
    count(query, errand);
    if (!errand->report(errand))
        query_cancel(query, &(Error){ QUERY_WAS_CANCELLED, "The query was cancelled" });
    job_enforce(job);
    if (waitpid(*supervisor, NULL, WNOHANG) == 0)
        return;
    *supervisor = 0;
    query_cancel(query, &(Error){ ABORTED, "The processes that run statements have been ended" });
}

/* A write whose planner died goes to the next one, to find out if it had committed. */
static bool is_over(Job *job)
{
    if (!board_is_deserted(job))
        return false;
    if (job->attempt.outcome != JOB_UNDECIDED || !job->attempt.writes || job->attempt.only_settle)
        return true;
    job->attempt.only_settle = true;
    board_summon(job, ROLE_PLANNER);
    return false;
}

static void rest(void)
{
    Doorbell *bell = &board->gateway;
    if (doorbell_may_sleep(bell) && poll(&(struct pollfd){ bell->descriptor, POLLIN }, 1, JOB_TICK_NS / NS_PER_MS) > 0)
        doorbell_drain(bell->descriptor);
}

bool keeper_run(Arena *arena, Job *job, Errand *errand, pid_t *supervisor)
{
    Query *query = &job->attempt.query;
    Keeper keeper = { job, errand };
    if (errand->data && !errand->reads_standard_input)
        keeper.buffer = arena_alloc(arena, PIECE_BYTES);
    board_summon(job, ROLE_PLANNER);
    for (u64 tick_ns = query->started_ns + JOB_TICK_NS; *supervisor;) {
        doorbell_answer(&board->gateway);
        keeper.has_more = false;
        try_moving(&keeper, move);
        if (is_over(job))
            break;
        if (clock_now_ns() >= tick_ns) {
            tick(job, errand, supervisor);
            tick_ns = clock_now_ns() + JOB_TICK_NS;
        }
        if (!keeper.has_more)
            rest();
    }
    try_moving(&keeper, move_the_rest);
    count(query, errand);
    errand->has_result = job->attempt.format[0];
    return job->attempt.outcome == JOB_SUCCEEDED && (!keeper.has_failed || job->attempt.writes);
}

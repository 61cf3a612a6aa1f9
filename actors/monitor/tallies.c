#include "actors/monitor/tallies.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "actors/budget.h"
#include "actors/job.h"

#define MOST_TRIES 1000

void tally_add(TallyKind tally, u64 amount)
{
    atomic_fetch_add_explicit(&board->tallies.counts[tally], amount, memory_order_relaxed);
}

void tally_error(const Error *error, Str query_id, Str user)
{
    Tallies *tallies = &board->tallies;
    u32 place = 0;
    while (place < MIN(tallies->error_kinds, MOST_ERROR_KINDS) && tallies->errors[place].last.code != error->code)
        place++;
    if (place == MOST_ERROR_KINDS)
        return;
    ErrorTally *tally = &tallies->errors[place];
    tally->version |= 1;
    tally->count++;
    tally->last_time = time(NULL);
    LABEL_SET(tally->query_id, query_id);
    LABEL_SET(tally->user, user);
    tally->last = *error;
    tally->version++;
    tallies->error_kinds = MAX(tallies->error_kinds, place + 1);
}

/* A mixed copy could show one user another's message. */
static bool copy_error(Arena *arena, const ErrorTally *tally, ErrorCount *copy)
{
    u32 version = tally->version;
    *copy = (ErrorCount){ tally->count, tally->last_time, LABEL_COPY(arena, tally->query_id),
                          LABEL_COPY(arena, tally->user), tally->last };
    copy->last.message[sizeof copy->last.message - 1] = 0;
    atomic_thread_fence(memory_order_acquire);
    return !(version & 1) && tally->version == version;
}

static ErrorCounts list_errors(Context *context)
{
    ErrorCounts errors = { 0 };
    for (u32 i = 0; i < MIN(board->tallies.error_kinds, MOST_ERROR_KINDS); i++) {
        ErrorCount error;
        u32 tries = 0;
        for (; tries < MOST_TRIES && !copy_error(context->shared, &board->tallies.errors[i], &error); tries++)
            sched_yield();
        if (tries < MOST_TRIES)
            LIST_ADD(context->shared, &errors, error);
    }
    return errors;
}

static Measures list_events(Arena *arena)
{
    static const Measure all[] = {
#define X(name, description) { #name, description },
#include "actors/monitor/tallies.def"
#undef X
    };
    Measures events = { arena_copy(arena, all, sizeof all), TALLY_COUNT };
    for (TallyKind tally = 0; tally < TALLY_COUNT; tally++)
        events.items[tally].value = board->tallies.counts[tally];
    u64 restarts = 0;
    for (Role role = 0; role < ROLES; role++)
        restarts += board->restarts[role];
    LIST_ADD(arena, &events, (Measure){ "ActorRestarts", "Processes that have died and been replaced.", restarts });
    return events;
}

static Measures list_metrics(Arena *arena)
{
    u64 queries = 0, merges = 0, mutations = 0, actors = 0, busy = 0;
    FOR_EACH_JOB (job) {
        const Attempt *attempt = &job->attempt;
        if (!job->serial)
            continue;
        queries += attempt->id[0] != 0;
        merges += attempt->is_merge && !attempt->merge.mutation;
        mutations += attempt->is_merge && attempt->merge.mutation;
    }
    FOR_EACH_SEAT (seat) {
        actors += seat->duty != DUTY_VACANT;
        busy += duty_job(seat->duty) != NULL;
    }
    const Measure metrics[] = {
        { "Query", "Statements that are running.", queries },
        { "QueryWaiting", "Statements that wait for their turn to run.", board->tallies.waiting_queries },
        { "Merge", "Merges that are running.", merges },
        { "PartMutation", "Mutations that are running.", mutations },
        { "MemoryTracking", "Bytes that count against the server's memory limit.", budget_server_bytes() },
        { "MemoryLimit", "That limit.", board->memory_limit },
        { "Actors", "The server's processes.", actors },
        { "ActorsBusy", "Those of them that work for a statement, a merge or a mutation.", busy },
    };
    return (Measures){ arena_copy(arena, metrics, sizeof metrics), COUNT_OF(metrics) };
}

/* With each shared page divided among the processes that have it. 0 if the process has just gone. */
static u64 proportional_bytes(u32 pid)
{
    char line[128];
    snprintf(line, sizeof line, "/proc/%u/smaps_rollup", pid);
    FILE *file = fopen(line, "re");
    if (!file)
        return 0;
    u64 bytes = 0;
    while (!bytes && fgets(line, sizeof line, file))
        if (str_starts_with(str_of(line), STR("Pss:")))
            bytes = strtoull(line + strlen("Pss:"), NULL, 10) * KIB;
    fclose(file);
    return bytes;
}

static Measures list_measures(Context *context, MeasureKind kind)
{
    if (kind != MEASURE_ASYNCHRONOUS)
        return kind == MEASURE_EVENT ? list_events(context->shared) : list_metrics(context->shared);
    Measure *resident =
        ARENA_NEW(context->shared, Measure, "MemoryResident", "Bytes of memory that the server's processes hold.");
    FOR_EACH_SEAT (seat)
        resident->value += seat->duty == DUTY_VACANT ? 0 : proportional_bytes(seat->pid);
    return (Measures){ resident, 1 };
}

const Monitor board_monitor = { journal_read, journals_flush, list_measures, list_errors };

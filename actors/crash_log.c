#include "actors/crash_log.h"

#include "actors/job.h"

#define LABEL_TAKE(label, from) LABEL_SET(label, ((Str){ from, strnlen(from, sizeof(from)) }))

void crash_log_add(Crash *crash, const Seat *seat)
{
    crash->time_ns = wall_clock_ns();
    u32 duty = seat->duty;
    const Job *job = duty & DUTY_STARTED ? duty_job(duty) : NULL;
    if (job) {
        LABEL_TAKE(crash->query_id, job->attempt.id);
        LABEL_TAKE(crash->query, job->text);
    }
    if (job && job->attempt.is_merge)
        crash->merge = job->attempt.merge;
    crash->merge.result_part[sizeof crash->merge.result_part - 1] = 0;
    if (crash->role == ROLE_CATALOG && crash->words.is_own_fault)
        board->catalog_crashes_ns[1] = atomic_exchange(&board->catalog_crashes_ns[0], clock_now_ns());
    board->crashes[board->crash_count % COUNT_OF(board->crashes)] = *crash;
    board->crash_count++;
}

/* The oldest place is the one being written. */
static bool copy_crash(u64 number, Crash *crash)
{
    *crash = board->crashes[number % COUNT_OF(board->crashes)];
    atomic_thread_fence(memory_order_acquire);
    return board->crash_count - number <= KEPT_CRASHES;
}

bool crash_log_get(u64 age, Crash *crash)
{
    u64 count = board->crash_count;
    return age < count && copy_crash(count - 1 - age, crash);
}

static CrashInfo describe(Arena *arena, const Crash *crash)
{
    const MergeSubject *merge = &crash->merge;
    CrashInfo info = {
        .time_ns = crash->time_ns,
        .role = role_name(crash->role),
        .pid = crash->pid,
        .signal = crash->signal,
        .cause = LABEL_COPY(arena, crash->cause),
        .query_id = LABEL_COPY(arena, crash->query_id),
        .query = LABEL_COPY(arena, crash->query),
    };
    if (merge->table_id && !info.query.size)
        info.query = merge->mutation ? str_format(arena, "(mutation_%lu.txt)", merge->mutation)
                                     : str_format(arena, "(merge into %s)", merge->result_part);
    for (u32 i = 0; i < MIN(crash->words.depth, DEEPEST_STACK); i++) {
        Str name = last_words_name_frame(arena, &crash->words, i);
        LIST_ADD(arena, &info.stack, (StackFrame){ (uintptr_t)crash->words.frames[i], name });
    }
    return info;
}

CrashInfos crash_log_list(Context *context)
{
    CrashInfos crashes = { 0 };
    u64 count = board->crash_count;
    for (u64 number = count - MIN(count, KEPT_CRASHES); number < count; number++) {
        Crash crash;
        if (copy_crash(number, &crash))
            LIST_ADD(context->shared, &crashes, describe(context->shared, &crash));
    }
    return crashes;
}

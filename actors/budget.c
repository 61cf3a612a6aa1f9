#include "actors/budget.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "runtime/base/memory.h"

/* Warm regions and warm heaps may each hold this fraction of the limit. */
#define WARM_SHARE 8
/* Kept in hand for what nobody counts, such as stacks and the libraries' own memory. */
#define RESERVED_BYTES (12 * MIB)
#define RESERVED_SHARE 16
/* Less than this fraction is not worth taking back. */
#define TRIFLING_SHARE 32
#define LONGEST_WAIT_FOR_MERGER_MS 2000

static Seat *own_seat;
static Job *charged_job;

static bool read_line(const char *path, const char *prefix, char *line, int capacity)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, capacity, file))
        found = str_starts_with(str_of(line), str_of(prefix));
    fclose(file);
    if (found)
        line[strcspn(line, "\n")] = 0;
    return found;
}

static u64 lower_to_file(u64 limit, const char *path)
{
    char line[32];
    u64 stated = read_line(path, "", line, sizeof line) ? strtoull(line, NULL, 10) : 0;
    return stated ? MIN(limit, stated) : limit;
}

u64 budget_default_limit(void)
{
    u64 limit = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    limit = lower_to_file(limit, "/sys/fs/cgroup/memory/memory.limit_in_bytes");
    char group[1024];
    if (read_line("/proc/self/cgroup", "0::/", group, sizeof group)) {
        /* The group's own limit, then each of its ancestors'. */
        for (char *end = strchr(group, 0); end; end = strrchr(group, '/')) {
            *end = 0;
            char path[sizeof group + 32];
            snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + strlen("0::"));
            limit = lower_to_file(limit, path);
        }
    }
    return limit / 10 * 9;
}

u64 budget_job_bytes(const Job *job)
{
    u64 total = job->region.taken;
    FOR_EACH_SEAT (seat) {
        u64 held = seat->memory_bytes;
        u64 before = seat->memory_before_job;
        if (duty_job(seat->duty) == job && held > before)
            total += held - before;
    }
    return total;
}

u64 budget_server_bytes(void)
{
    u64 total = 0;
    FOR_EACH_SEAT (seat)
        total += seat->memory_bytes;
    FOR_EACH_JOB (job)
        total += job->region.taken;
    return total;
}

/* In memory, but free for the process's next allocations. */
static u64 spare_bytes(const Seat *seat)
{
    u64 warm = seat->warm_bytes;
    u64 held = seat->memory_bytes;
    return warm - MIN(warm, held);
}

static u64 reserved_bytes(void)
{
    return RESERVED_BYTES + board->memory_limit / RESERVED_SHARE;
}

static u64 resident_bytes(void)
{
    u64 total = 0;
    FOR_EACH_SEAT (seat)
        total += seat->memory_bytes + spare_bytes(seat);
    FOR_EACH_JOB (job)
        total += MAX(job->region.taken, job->warm_bytes);
    return total;
}

/* Gaps make a heap larger than the most that it has held, and only the kernel knows by how much. */
static void measure_own_heap(void)
{
    char line[128];
    if (!read_line("/proc/self/statm", "", line, sizeof line))
        return;
    char *next = line + strcspn(line, " ");
    u64 resident_pages = strtoull(next, &next, 10);
    u64 shared_pages = strtoull(next, NULL, 10);
    own_seat->warm_bytes = (resident_pages - shared_pages) * sysconf(_SC_PAGESIZE);
}

/* A merge can be done later, and a query cannot. */
static void stop_merge(Job *asking, u64 trifle)
{
    FOR_EACH_SEAT (seat) {
        Job *merge = seat->role == ROLE_MERGER ? duty_job(seat->duty) : NULL;
        u64 began_ns = merge ? merge->began_ns : 0;
        if (!began_ns || merge == asking || seat->memory_bytes < trifle)
            continue;
        Query *query = &asking->attempt.query;
        query_cancel(&merge->attempt.query, &(Error){ ABORTED, "A query needs the merge's memory" });
        for (u32 ms = 0; ms < LONGEST_WAIT_FOR_MERGER_MS && merge->began_ns == began_ns && !query_failed(query); ms++)
            event_wait(&query->changed, event_read(&query->changed), NS_PER_MS);
    }
}

/* Keeps what is really in memory, and not only what is in use, inside the limit. */
static void make_room(Job *job, u64 more_bytes, bool in_heap)
{
    u64 limit = board->memory_limit;
    if (!limit || resident_bytes() + more_bytes < limit / 2)
        return;
    measure_own_heap();
    u64 trifle = MAX(limit / TRIFLING_SHARE, 4 * MIB);
    u64 reused = in_heap ? MIN(more_bytes, spare_bytes(own_seat)) : 0;
    if (resident_bytes() + more_bytes - reused + reserved_bytes() < limit)
        return;
    if (spare_bytes(own_seat) >= reused + trifle) {
        memory_trim();
        measure_own_heap();
    }
    if (resident_bytes() + more_bytes + reserved_bytes() > limit)
        stop_merge(job, trifle);
}

static void check_limit(const char *subject, u64 bytes, const char *limit_name, u64 limit)
{
    if (limit && bytes > limit)
        fail(MEMORY_LIMIT_EXCEEDED, "The %s would use %.1f MiB of memory, and %s is %.1f MiB", subject,
             (f64)bytes / MIB, limit_name, (f64)limit / MIB);
}

static void check_growth(Job *job, u64 more_bytes, bool in_heap)
{
    u64 job_bytes = budget_job_bytes(job) + more_bytes;
    check_limit("query", job_bytes, "max_memory_usage", job->attempt.query.settings.max_memory_usage);
    make_room(job, more_bytes, in_heap);
    check_limit("server", budget_server_bytes() + more_bytes, "--max-memory", board->memory_limit);
    if (job_bytes > job->attempt.peak_memory_bytes)
        job->attempt.peak_memory_bytes = job_bytes;
}

void budget_check(Job *job, u64 more_bytes)
{
    check_growth(job, more_bytes, false);
}

static MemoryUse use_of(u64 bytes, u64 limit)
{
    return limit ? (MemoryUse){ (f64)bytes / (f64)limit, limit - MIN(bytes, limit) } : (MemoryUse){ 0, UINT64_MAX };
}

MemoryUse budget_use(const Job *job, u64 more_bytes)
{
    MemoryUse query = use_of(budget_job_bytes(job) + more_bytes, job->attempt.query.settings.max_memory_usage);
    MemoryUse server = use_of(budget_server_bytes() + more_bytes, board->memory_limit);
    server.room_bytes -= MIN(server.room_bytes, reserved_bytes());
    /* What the query's processes have needed for one block, they will need for the next. */
    u64 spare = 0;
    FOR_EACH_SEAT (seat)
        spare += duty_job(seat->duty) == job ? spare_bytes(seat) : 0;
    server.share += use_of(spare, board->memory_limit).share;
    return (MemoryUse){ MAX(query.share, server.share), MIN(query.room_bytes, server.room_bytes) };
}

static void account(size_t total_bytes, bool growing)
{
    if (growing && charged_job && total_bytes > own_seat->memory_bytes)
        check_growth(charged_job, total_bytes - own_seat->memory_bytes, true);
    own_seat->memory_bytes = total_bytes;
    if (total_bytes > own_seat->warm_bytes)
        own_seat->warm_bytes = total_bytes;
}

void budget_attach(Seat *seat)
{
    own_seat = seat;
    memory_set_accountant(account);
}

void budget_enforce_for(Job *job)
{
    charged_job = job;
}

bool budget_regions_too_warm(void)
{
    u64 total = 0;
    FOR_EACH_JOB (job)
        total += job->serial ? 0 : job->warm_bytes;
    return total > board->memory_limit / WARM_SHARE;
}

bool budget_heaps_too_warm(void)
{
    u64 total = 0;
    FOR_EACH_SEAT (seat)
        total += seat->warm_bytes;
    return total > board->memory_limit / WARM_SHARE;
}

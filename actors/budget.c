#include "actors/budget.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/base/memory.h"

/* Warm regions and warm heaps may each hold this fraction of the limit. */
#define WARM_SHARE 8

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

static u64 server_bytes(void)
{
    u64 total = 0;
    FOR_EACH_SEAT (seat)
        total += seat->memory_bytes;
    FOR_EACH_JOB (job)
        total += job->region.taken;
    return total;
}

static void check_limit(const char *subject, u64 bytes, const char *limit_name, u64 limit)
{
    if (limit && bytes > limit)
        fail(MEMORY_LIMIT_EXCEEDED, "The %s would use %.1f MiB of memory, and %s is %.1f MiB", subject,
             (f64)bytes / MIB, limit_name, (f64)limit / MIB);
}

void budget_check(Job *job, u64 more_bytes)
{
    u64 job_bytes = budget_job_bytes(job) + more_bytes;
    check_limit("query", job_bytes, "max_memory_usage", job->attempt.query.settings.max_memory_usage);
    check_limit("server", server_bytes() + more_bytes, "--max-memory", board->memory_limit);
    if (job_bytes > job->attempt.peak_memory_bytes)
        job->attempt.peak_memory_bytes = job_bytes;
}

static MemoryUse use_of(u64 bytes, u64 limit)
{
    return limit ? (MemoryUse){ (f64)bytes / (f64)limit, limit - MIN(bytes, limit) } : (MemoryUse){ 0, UINT64_MAX };
}

MemoryUse budget_use(const Job *job, u64 more_bytes)
{
    MemoryUse query = use_of(budget_job_bytes(job) + more_bytes, job->attempt.query.settings.max_memory_usage);
    MemoryUse server = use_of(server_bytes() + more_bytes, board->memory_limit);
    return (MemoryUse){ MAX(query.share, server.share), MIN(query.room_bytes, server.room_bytes) };
}

static void account(size_t total_bytes, bool growing)
{
    if (growing && charged_job && total_bytes > own_seat->memory_bytes)
        budget_check(charged_job, total_bytes - own_seat->memory_bytes);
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

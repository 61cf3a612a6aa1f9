#include "sql/exec/spill/gauge.h"

#include "sql/host.h"

/* An operator this small frees nothing by spilling, however full the server is. */
#define LEAST_SPILLED MIB
#define SMALLEST_BUFFER (256 * KIB)
#define LARGEST_BUFFER (128 * MIB)
#define SMALLEST_TASK MIB

typedef struct {
    u64 bytes;
    f64 share;
} Threshold;

static Threshold threshold_of(const Settings *settings, SpillKind kind)
{
    if (kind == SPILL_GROUP_BY)
        return (Threshold){ settings->max_bytes_before_external_group_by,
                            settings->max_bytes_ratio_before_external_group_by };
    if (kind == SPILL_SORT)
        return (Threshold){ settings->max_bytes_before_external_sort, settings->max_bytes_ratio_before_external_sort };
    return (Threshold){ settings->max_bytes_before_external_join, settings->max_bytes_ratio_before_external_join };
}

bool gauge_add(Context *context, SpillGauge *gauge, u64 held_bytes, u64 coming_bytes)
{
    if (gauge->spills || held_bytes + coming_bytes == 0)
        return gauge->spills;
    u64 coming = atomic_fetch_add(&gauge->coming_bytes, coming_bytes) + coming_bytes;
    u64 total = atomic_fetch_add(&gauge->held_bytes, held_bytes) + held_bytes + coming;
    Threshold threshold = threshold_of(context->settings, gauge->kind);
    bool is_large = threshold.bytes && total > threshold.bytes;
    if (is_large || (threshold.share > 0 && total >= LEAST_SPILLED &&
                     context->host->memory_use(context, coming).share > threshold.share))
        gauge->spills = true;
    return gauge->spills;
}

bool spill_is_likely(const Context *context, SpillKind kind, f64 bytes)
{
    Threshold threshold = threshold_of(context->settings, kind);
    f64 limits[] = { (f64)threshold.bytes, threshold.share * (f64)context->settings->max_memory_usage,
                     threshold.share * (f64)context->host->memory_limit };
    bool is_likely = false;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        is_likely |= limits[i] > 0 && bytes > limits[i];
    return is_likely;
}

static u64 room_for_each(Context *context)
{
    return context->host->memory_use(context, 0).room_bytes / context_executors(context);
}

bool gauge_buffer_is_full(Context *context, const SpillGauge *gauge, u64 bytes)
{
    if (bytes < SMALLEST_BUFFER)
        return false;
    u64 stated = threshold_of(context->settings, gauge->kind).bytes;
    return bytes >= LARGEST_BUFFER || (stated && bytes >= stated / context_executors(context)) ||
           bytes >= room_for_each(context) / 3;
}

u64 spill_task_bytes(Context *context)
{
    return MAX(SMALLEST_TASK, room_for_each(context) / 2);
}

static void *take_from(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

Context *context_with_private_memory(const Context *context, Arena *memory)
{
    Context *private = arena_copy(memory, context, sizeof *context);
    /* Its users count on `shared` never freeing what has been outgrown. */
    private->shared = arena_borrowing(memory, take_from, memory);
    return private;
}

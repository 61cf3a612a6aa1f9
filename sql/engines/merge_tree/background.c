#include "sql/engines/merge_tree/background.h"

#include "runtime/base/clock.h"
#include "sql/engines/commit.h"
#include "sql/engines/merge_tree/damage.h"
#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/merge_policy.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/upkeep.h"
#include "sql/engines/replicated/request.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"

#define WATCH_INTERVAL_NS (50 * NS_PER_MS)
/* A finished merge waits this long for a claim on its parts to end, since the claimant may leave them as they are. */
#define LONGEST_WAIT_NS (2 * NS_PER_SECOND)
#define WAIT_TICK_NS (2 * NS_PER_MS)
/* Looking for work costs more with every table and part, so a pause this many times as long follows. */
#define PAUSE_PER_LOOK 10
#define LONGEST_PAUSE_NS NS_PER_SECOND
/* In a table of more parts than this, one look also finds a small chore in each stretch of about as many. */
#define STRETCH_PARTS 64
#define SMALL_CHORE_ROWS 100000
#define SMALL_CHORES_NS NS_PER_SECOND
#define RETRY_SECONDS 60
#define DAMAGED_RETRY_SECONDS 3600

/* A table in which nothing is left to try at this generation, until `due`. */
typedef struct {
    u64 table;
    u64 generation;
    i64 due;
} Settled;

/* A table, or one of its parts, that is left alone for a time. */
typedef struct {
    u64 table;
    u64 part; /* 0 for all */
    i64 until;
} Shunned;

struct MergeSchedule {
    Arena *arena;
    bool takes_remote;
    Arena *round_arena;
    LIST(Settled) round; /* the tables that had parts when they were last listed, by id; each has one turn */
    u32 next_turn;
    u64 looking_ns; /* CPU time spent on this round, apart from the work that it found */
    i64 next_due;
    LIST(Shunned) shunned;
};

MergeSchedule *merge_schedule_create(Arena *arena, bool takes_remote)
{
    return ARENA_NEW(arena, MergeSchedule, arena, takes_remote);
}

static Shunned *find_shunned(const MergeSchedule *schedule, u64 table, u64 part)
{
    FOR_EACH (shunned, schedule->shunned)
        if (shunned->table == table && shunned->part == part)
            return shunned;
    return NULL;
}

static i64 shunned_until(const MergeSchedule *schedule, u64 table, u64 part)
{
    const Shunned *shunned = find_shunned(schedule, table, part);
    return shunned ? shunned->until : 0;
}

static void shun(MergeSchedule *schedule, Shunned added)
{
    Shunned *known = find_shunned(schedule, added.table, added.part);
    if (known)
        known->until = MAX(known->until, added.until);
    else
        LIST_ADD(schedule->arena, &schedule->shunned, added);
}

void merge_schedule_shun(MergeSchedule *schedule, u64 table, i64 until)
{
    shun(schedule, (Shunned){ table, 0, until });
}

typedef struct {
    Context *context;
    const PartJob *job;
    u64 checked_ns;
} Watcher;

static bool has_sources(const CatalogTable *table, const PartJob *job)
{
    u32 found = 0;
    FOR_EACH (part, table->parts)
        found += found < job->count && part->id == job->sources[found].id;
    return found == job->count;
}

static bool is_claimed(Context *context, const PartJob *job)
{
    return context->host->rival_claim(context, job->table->stored.id).last_block >= job->sources->first_block;
}

static void check_still_wanted(void *data)
{
    Watcher *watcher = data;
    Context *context = watcher->context;
    const CatalogTable *old = &watcher->job->table->stored;
    if (clock_now_ns() - watcher->checked_ns < WATCH_INTERVAL_NS)
        return;
    Arena *scratch = arena_child(context->arena);
    const CatalogTable *table = catalog_get_table(context->host->catalog(context), scratch, old->id, WITH_PARTS);
    if (!table || table->stopped != old->stopped || table->schema_version != old->schema_version ||
        !has_sources(table, watcher->job) || is_claimed(context, watcher->job))
        fail(ABORTED, "The merge is no longer wanted");
    arena_destroy(scratch);
    watcher->checked_ns = clock_now_ns();
}

static void await_claims(Context *context, const PartJob *job)
{
    Event *changed = &context->query->changed;
    for (u64 started_ns = clock_now_ns(); is_claimed(context, job);) {
        if (clock_now_ns() - started_ns > LONGEST_WAIT_NS)
            fail(ABORTED, "Another statement is at work on the merged parts");
        event_wait(changed, event_read(changed), WAIT_TICK_NS);
    }
}

typedef struct {
    Context *context;
    PartJob job;
} Running;

static void run_chore(void *argument)
{
    Context *context = ((Running *)argument)->context;
    PartJob job = ((Running *)argument)->job;
    const CatalogTable *stored = &job.table->stored;
    merge_announce(context, job.table, job.sources, job.count);
    for (u32 i = 0; i < job.count; i++)
        context->query->progress.total_rows_to_read += job.sources[i].rows;
    job.rules.watch = &(MergeWatch){ check_still_wanted, &(Watcher){ context, &job, clock_now_ns() } };
    PartMaker *maker = part_maker_create(context, context->arena, job.table);
    CatalogPart result = job.run(context, maker, &job);
    part_maker_sync(maker);
    Change change = commit_begin(context);
    if (job.run == part_job_review) {
        change_remove_part(&change, stored, job.sources);
        change_put_part(&change, stored, &result);
    } else {
        change_replace_parts(&change, stored, job.sources, job.count, &result);
    }
    await_claims(context, &job);
    if (!commit_try(context, &change))
        fail(ABORTED, "Another change overtook the merge");
}

/* If a source cannot be read, the table is looked at again at once, without that part. */
static void run_or_shun(MergeSchedule *schedule, Context *context, PartJob job, Settled *settled, i64 now)
{
    Error error;
    if (guard(run_chore, &(Running){ context, job }, &error))
        return;
    for (u32 i = 0; i < job.count; i++) {
        if (!damage_is_blamed(context->arena, &error, &job.sources[i]))
            continue;
        i64 seconds = error.code == S3_ERROR ? RETRY_SECONDS : DAMAGED_RETRY_SECONDS;
        shun(schedule, (Shunned){ settled->table, job.sources[i].id, now + seconds });
        settled->due = now;
    }
    fail_with(&error);
}

/* Whether a replica must leave alone any block of the part, or any between it and the one before, which may be NULL. */
static bool has_gap(const ReplicaReport *report, const CatalogPart *before, const CatalogPart *part)
{
    u64 first_block =
        before && str_equal(before->partition, part->partition) ? before->last_block + 1 : part->first_block;
    FOR_EACH (gap, report->unmergeable)
        if (gap->first_block <= part->last_block && gap->last_block >= first_block &&
            str_equal(gap->partition, part->partition))
            return true;
    return false;
}

static bool may_take(const MergeSchedule *schedule, u64 table, const CatalogPart *part, i64 now)
{
    bool is_remote = false;
    FOR_EACH (piece, part->pieces)
        is_remote |= piece->is_remote;
    return is_remote == schedule->takes_remote && !part->is_damaged && shunned_until(schedule, table, part->id) <= now;
}

/* Only neighbours merge, so the runs of parts between those that are missing, or that it may not take, are looked after
 * as if each were the table. */
static Chore choose_in_runs(const MergeSchedule *schedule, Context *context, const Table *table, i64 now)
{
    u64 held_block = MAX(context->host->rival_claim(context, table->stored.id).last_block, table->stored.last_mutation);
    CatalogParts parts = table->stored.parts;
    i64 next_due = NEVER_DUE;
    ReplicaReport report = { 0 };
    if (table->stored.is_replicated)
        report = replica_report(context, context->arena, table->stored.id);
    for (u32 first = 0, end; first < parts.count; first = MAX(end, first + 1)) {
        end = first;
        while (end < parts.count && may_take(schedule, table->stored.id, &parts.items[end], now) &&
               !has_gap(&report, end > first ? &parts.items[end - 1] : NULL, &parts.items[end]))
            end++;
        if (end == first)
            continue;
        const Table *run = table_with_parts(context, table, (CatalogParts){ parts.items + first, end - first });
        Chore chore = choose_chore(context, run, held_block, now);
        if (chore.job.count)
            return chore;
        next_due = MIN(next_due, chore.next_due);
    }
    return (Chore){ .next_due = next_due };
}

static bool is_small(const PartJob *job)
{
    u64 rows = 0;
    for (u32 i = 0; i < job->count; i++)
        rows += job->sources[i].rows;
    return job->count && rows <= SMALL_CHORE_ROWS;
}

/* Without this, thousands of partitions would each cost a look at all the others. `done` are parts of the table. */
static void run_small_chores(MergeSchedule *schedule, Context *context, const Table *table, const CatalogPart *done,
                             Settled *settled, i64 now)
{
    CatalogParts parts = table->stored.parts;
    u64 until_ns = clock_now_ns() + SMALL_CHORES_NS;
    for (u32 first = 0, end = 0; first < parts.count && clock_now_ns() < until_ns; first = end) {
        while (end < parts.count && end - first < STRETCH_PARTS)
            end += partition_length(&parts, end);
        if (done >= parts.items + first && done < parts.items + end)
            continue;
        Context brief = *context;
        brief.arena = brief.shared = arena_child(context->arena);
        const Table *stretch = table_with_parts(&brief, table, (CatalogParts){ parts.items + first, end - first });
        PartJob job = choose_in_runs(schedule, &brief, stretch, now).job;
        if (is_small(&job))
            run_or_shun(schedule, &brief, job, settled, now);
        arena_destroy(brief.arena);
    }
}

static u64 cpu_time_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}

/* False if nothing is due. */
static bool try_table(MergeSchedule *schedule, Context *context, Settled *settled, i64 now)
{
    u64 started_ns = cpu_time_ns();
    /* Many tables may be looked at in one job, and the region never gives memory back. */
    Context brief = *context;
    brief.arena = brief.shared = arena_child(context->arena);
    const Table *table = table_reload(&brief, settled->table, true);
    Chore chore = { .next_due = NEVER_DUE };
    bool has_claim = context->host->rival_claim(context, settled->table).table_id;
    const CatalogReplica *replica =
        table && table->stored.is_replicated ? replica_record(&brief, settled->table) : NULL;
    if (table && !(table->stored.stopped & STOPPED_MERGES) && (!replica || replica->leads))
        chore = choose_in_runs(schedule, &brief, table, now);
    if (chore.job.count) {
        run_or_shun(schedule, context, chore.job, settled, now);
        if (table->stored.parts.count > STRETCH_PARTS)
            run_small_chores(schedule, context, table, chore.job.sources, settled, now);
        return true;
    }
    /* A claim may end without a commit. */
    settled->due = has_claim ? now + 1 : chore.next_due;
    arena_destroy(brief.arena);
    schedule->looking_ns += cpu_time_ns() - started_ns;
    return false;
}

/* A table that has changed falls due. */
static void begin_round(MergeSchedule *schedule, Context *context)
{
    u64 started_ns = cpu_time_ns();
    TableGenerations tables = catalog_list_generations(context->host->catalog(context), context->arena);
    Arena *arena = arena_child(schedule->arena);
    Settled *round = ARENA_ARRAY(arena, Settled, tables.count);
    for (u32 i = 0, old = 0; i < tables.count; i++) {
        round[i] = (Settled){ tables.items[i].id, tables.items[i].generation };
        for (; old < schedule->round.count && schedule->round.items[old].table <= round[i].table; old++) {
            const Settled *known = &schedule->round.items[old];
            if (known->table == round[i].table && known->generation == round[i].generation)
                round[i].due = known->due;
        }
    }
    if (schedule->round_arena)
        arena_destroy(schedule->round_arena);
    schedule->round_arena = arena;
    schedule->round.items = round;
    schedule->round.count = tables.count;
    schedule->next_turn = 0;
    schedule->looking_ns = cpu_time_ns() - started_ns;
}

static bool continue_round(MergeSchedule *schedule, Context *context, i64 now)
{
    while (schedule->next_turn < schedule->round.count) {
        Settled *settled = &schedule->round.items[schedule->next_turn++];
        i64 until = shunned_until(schedule, settled->table, 0);
        if (until > now) {
            settled->due = until;
        } else if (settled->due <= now) {
            /* Noted first, so that work that fails is not tried again at once. A commit moves the generation. */
            settled->due = now + RETRY_SECONDS;
            if (try_table(schedule, context, settled, now))
                return true;
        }
    }
    return false;
}

bool merge_schedule_run_next(MergeSchedule *schedule, Context *context)
{
    i64 now = schedule->next_due = context->query->start_time;
    bool is_new_round = schedule->next_turn == schedule->round.count;
    if (is_new_round)
        begin_round(schedule, context);
    if (continue_round(schedule, context, now) || !is_new_round)
        return true;
    schedule->next_due = NEVER_DUE;
    FOR_EACH (settled, schedule->round)
        schedule->next_due = MIN(schedule->next_due, settled->due);
    return false;
}

u64 merge_schedule_pause_ns(const MergeSchedule *schedule)
{
    return schedule->next_turn < schedule->round.count ? 0
                                                       : MIN(schedule->looking_ns * PAUSE_PER_LOOK, LONGEST_PAUSE_NS);
}

u64 merge_schedule_rest_ns(const MergeSchedule *schedule)
{
    if (schedule->next_due == NEVER_DUE)
        return EVENT_FOREVER;
    /* The clock may be set meanwhile. */
    return MIN(MAX(schedule->next_due - time(NULL), 1), RETRY_SECONDS) * NS_PER_SECOND;
}

#include "sql/engines/merge_tree/background.h"

#include "runtime/base/clock.h"
#include "sql/engines/commit.h"
#include "sql/engines/merge_tree/damage.h"
#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/merge_policy.h"
#include "sql/engines/merge_tree/upkeep.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"

#define WATCH_INTERVAL_NS (50 * NS_PER_MS)
/* A finished merge waits this long for a claim on its parts to end, since the claimant may leave them as they are. */
#define LONGEST_WAIT_NS (2 * NS_PER_SECOND)
#define WAIT_TICK_NS (2 * NS_PER_MS)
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
    Settled *settled; /* in the order of the last list of tables */
    u32 settled_count;
    u32 next_table; /* tables take turns */
    i64 next_due;
    LIST(Shunned) shunned;
};

MergeSchedule *merge_schedule_create(Arena *arena)
{
    return ARENA_NEW(arena, MergeSchedule, arena);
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
        shun(schedule, (Shunned){ settled->table, job.sources[i].id, now + DAMAGED_RETRY_SECONDS });
        settled->due = now;
    }
    fail_with(&error);
}

/* Only neighbours merge, so the runs of parts between damaged ones are looked after as if each were the table. */
static Chore choose_around_damage(const MergeSchedule *schedule, Context *context, const Table *table, u64 held_block,
                                  i64 now)
{
    CatalogParts parts = table->stored.parts;
    i64 next_due = NEVER_DUE;
    for (u32 first = 0, end = 0; first < parts.count; first = ++end) {
        while (end < parts.count && !parts.items[end].is_damaged &&
               shunned_until(schedule, table->stored.id, parts.items[end].id) <= now)
            end++;
        const Table *run = table_with_parts(context, table, (CatalogParts){ parts.items + first, end - first });
        Chore chore = choose_chore(context, run, held_block, now);
        if (chore.job.count)
            return chore;
        next_due = MIN(next_due, chore.next_due);
    }
    return (Chore){ .next_due = next_due };
}

/* False if nothing is due. */
static bool try_table(MergeSchedule *schedule, Context *context, Settled *settled, i64 now)
{
    /* Many tables may be looked at in one job, and the region never gives memory back. */
    Context brief = *context;
    brief.arena = brief.shared = arena_child(context->arena);
    const Table *table = table_reload(&brief, settled->table, true);
    Chore chore = { .next_due = NEVER_DUE };
    Claim claim = context->host->rival_claim(context, settled->table);
    if (table && !(table->stored.stopped & STOPPED_MERGES))
        chore = choose_around_damage(schedule, &brief, table, MAX(claim.last_block, table->stored.last_mutation), now);
    if (chore.job.count) {
        run_or_shun(schedule, context, chore.job, settled, now);
        return true;
    }
    /* A claim may end without a commit. */
    settled->due = claim.table_id ? now + 1 : chore.next_due;
    arena_destroy(brief.arena);
    return false;
}

/* A table that has moved in the list is merely looked at again. */
static void make_room(MergeSchedule *schedule, u32 count)
{
    if (count <= schedule->settled_count)
        return;
    Settled *settled = arena_grow(schedule->arena, schedule->settled, schedule->settled_count * sizeof(Settled),
                                  2 * (size_t)count * sizeof(Settled));
    memset(settled + schedule->settled_count, 0, (2 * count - schedule->settled_count) * sizeof(Settled));
    schedule->settled = settled;
    schedule->settled_count = 2 * count;
}

bool merge_schedule_run_next(MergeSchedule *schedule, Context *context)
{
    CatalogTables tables = catalog_list_tables(context->host->catalog(context), context->arena);
    i64 now = context->query->start_time;
    make_room(schedule, tables.count);
    schedule->next_due = now;
    i64 next_due = NEVER_DUE;
    for (u32 turn = 0; turn < tables.count; turn++) {
        u32 position = schedule->next_table++ % tables.count;
        const CatalogTable *table = &tables.items[position];
        Settled *settled = &schedule->settled[position];
        if (table->part_count == 0)
            continue;
        i64 until = shunned_until(schedule, table->id, 0);
        if (until > now) {
            *settled = (Settled){ table->id, table->generation, until };
        } else if (settled->table != table->id || settled->generation != table->generation || settled->due <= now) {
            /* Noted first, so that work that fails is not tried again at once. A commit moves the generation. */
            *settled = (Settled){ table->id, table->generation, now + RETRY_SECONDS };
            if (try_table(schedule, context, settled, now))
                return true;
        }
        next_due = MIN(next_due, settled->due);
    }
    schedule->next_due = next_due;
    return false;
}

u64 merge_schedule_rest_ns(const MergeSchedule *schedule)
{
    if (schedule->next_due == NEVER_DUE)
        return EVENT_FOREVER;
    /* The clock may be set meanwhile. */
    return MIN(MAX(schedule->next_due - time(NULL), 1), RETRY_SECONDS) * NS_PER_SECOND;
}

#include "sql/engines/tiers/mover.h"

#include <unistd.h>

#include "runtime/base/clock.h"
#include "sql/engines/commit.h"
#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/tiers/move.h"
#include "sql/engines/tiers/placement.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"
#include "storage/catalog/stub.h"

#define RETRY_SECONDS 5
#define LONGEST_REST_SECONDS 60
/* Small parts share a commit, and a conflict wastes little. */
#define PARTS_A_COMMIT 16
#define BYTES_A_COMMIT (64 * MIB)

/* A table in which nothing is to be moved at this generation, until `due`. */
typedef struct {
    TableGeneration table;
    i64 due;
    bool has_failed; /* then it waits, whatever changes */
} Resting;

struct MoveSchedule {
    Arena *arena;
    Arena *tables_arena;
    LIST(Resting) tables; /* by id */
    u32 next_turn;
};

MoveSchedule *move_schedule_create(Arena *arena)
{
    return ARENA_NEW(arena, MoveSchedule, arena, arena_child(arena));
}

static void list_tables(MoveSchedule *schedule, Context *context)
{
    TableGenerations now = catalog_list_generations(context->host->catalog(context), context->arena);
    Arena *arena = arena_child(schedule->arena);
    Resting *tables = ARENA_ARRAY(arena, Resting, now.count);
    for (u32 i = 0, old = 0; i < now.count; i++) {
        tables[i] = (Resting){ now.items[i] };
        for (; old < schedule->tables.count && schedule->tables.items[old].table.id <= now.items[i].id; old++) {
            const Resting *known = &schedule->tables.items[old];
            if (known->table.id == now.items[i].id &&
                (known->has_failed || known->table.generation == now.items[i].generation))
                tables[i] = (Resting){ now.items[i], known->due, known->has_failed };
        }
    }
    arena_destroy(schedule->tables_arena);
    schedule->tables_arena = arena;
    schedule->tables.items = tables;
    schedule->tables.count = now.count;
}

/* Returns when to look again, or `now` if it has added moves to the change. */
static i64 plan_moves(Context *context, Change *change, const Table *table, i64 now)
{
    if (!table || !engine_is_merge_tree(table->engine) || table->stored.stopped & STOPPED_MOVES ||
        !storage_policy_find(table->settings.storage_policy))
        return NEVER_DUE;
    u64 held_block = MAX(context->host->rival_claim(context, table->stored.id).last_block, table->stored.last_mutation);
    u64 ttl_signature = expiry_signature(context->arena, table);
    i64 next_due = NEVER_DUE;
    u64 bytes = 0;
    u32 count = 0;
    FOR_EACH (part, table->stored.parts) {
        if (part->is_damaged || count == PARTS_A_COMMIT || bytes >= BYTES_A_COMMIT)
            continue;
        Str disk = placement_wanted(table, ttl_signature, part, now, &next_due);
        if (placement_is_on(part, disk))
            continue;
        /* A claim may end without a commit. */
        if (part->first_block <= held_block) {
            next_due = MIN(next_due, now + 1);
            continue;
        }
        move_part(context, change, table, part, disk);
        bytes += catalog_part_bytes(part);
        count++;
    }
    return count ? now : next_due;
}

static bool try_table(Context *context, Resting *resting, i64 now)
{
    /* Noted first, in case it fails. */
    *resting = (Resting){ resting->table, now + RETRY_SECONDS, true };
    /* Many tables may be looked at in one job, and the region never gives memory back. */
    Context brief = *context;
    brief.arena = brief.shared = arena_child(context->arena);
    Change change = commit_begin(&brief);
    i64 due = plan_moves(&brief, &change, table_reload(&brief, resting->table.id, true), now);
    bool moves = change.operations.count;
    bool is_overtaken = moves && !commit_try(context, &change);
    *resting = (Resting){ resting->table, due };
    if (is_overtaken)
        fail(ABORTED, "Another change overtook the move");
    arena_destroy(brief.arena);
    return moves;
}

bool move_schedule_run_next(MoveSchedule *schedule, Context *context)
{
    i64 now = context->query->start_time;
    list_tables(schedule, context);
    for (u32 i = 0; i < schedule->tables.count; i++) {
        Resting *resting = &schedule->tables.items[schedule->next_turn++ % schedule->tables.count];
        if (resting->due <= now && try_table(context, resting, now))
            return true;
    }
    return false;
}

u64 move_schedule_rest_ns(const MoveSchedule *schedule)
{
    i64 due = NEVER_DUE;
    FOR_EACH (resting, schedule->tables)
        due = MIN(due, resting->due);
    /* The clock may be set meanwhile. */
    return due == NEVER_DUE ? EVENT_FOREVER : MIN(MAX(due - time(NULL), 1), LONGEST_REST_SECONDS) * NS_PER_SECOND;
}

typedef struct {
    Context *context;
    const char *path;
    const Disk *disk;
    Stub stub;
    LIST(const Disk *) failed; /* each is tried once a round */
} Deletion;

static void abort_upload(void *data)
{
    const Deletion *deletion = data;
    Context *context = deletion->context;
    bucket_delete(context, deletion->disk->bucket, disk_key(context->arena, deletion->disk, deletion->stub.object),
                  deletion->stub.upload_id);
}

static void delete_object(void *data)
{
    Deletion *deletion = data;
    Context *context = deletion->context;
    deletion->disk = NULL;
    deletion->stub = stub_read(context->arena, deletion->path);
    const Disk *disk = disk_need(deletion->stub.disk);
    FOR_EACH (failed, deletion->failed)
        if (*failed == disk)
            return;
    deletion->disk = disk;
    /* Servers refuse an upload that was completed in different ways. */
    if (deletion->stub.upload_id.size)
        guard(abort_upload, deletion, &(Error){ 0 });
    bucket_delete(context, disk->bucket, disk_key(context->arena, disk, deletion->stub.object), STR(""));
    if (unlink(deletion->path) != 0)
        fail_errno(CANNOT_OPEN_FILE, "Cannot delete %s", deletion->path);
}

void mover_delete_dropped(Context *context)
{
    StubPaths paths = stubs_list_dropped(context->arena, context->host->data_folder);
    Context own = *context;
    own.arena = arena_child(context->arena);
    Deletion deletion = { &own };
    Error first = { 0 };
    FOR_EACH (path, paths) {
        Error error;
        deletion.path = *path;
        if (!guard(delete_object, &deletion, &error)) {
            first = first.code ? first : error;
            if (deletion.disk)
                LIST_ADD(context->arena, &deletion.failed, deletion.disk);
        }
        arena_reset(own.arena);
    }
    if (first.code)
        fail_with(&first);
}

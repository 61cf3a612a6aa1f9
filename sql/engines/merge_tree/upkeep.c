#include "sql/engines/merge_tree/upkeep.h"

#include "sql/engines/derived/derived.h"
#include "sql/engines/merge_tree/expiry.h"

/* A segment that has lost this much of its length is written again, together with its neighbours. */
#define SHORT_SEGMENT_SHARE 8

CatalogPart part_job_purge(Context *context, PartMaker *maker, const PartJob *job)
{
    const CatalogPart *record = job->sources;
    Summary summary = summary_of(record);
    Arena *arena = arena_child(context->arena);
    Part *part = stored_open(context, arena, record);
    bool is_current = summary.expiry.signature == expiry_signature(arena, job->table);
    part_maker_begin(maker, (PartHistory){ summary_is_folded(arena, job->table, &summary),
                                           is_current ? summary.expiry.applied_at : 0 });
    Arena *scratch = arena_child(arena);
    for (u32 segment = 0; segment < summary.segment_count; segment++) {
        context_check(context);
        merge_watch(job->rules.watch);
        StoredRows all = stored_segment(part, segment);
        StoredRows alive = stored_alive(scratch, all);
        bool is_short = all.count < full_segment_rows(job->table) / SHORT_SEGMENT_SHARE;
        /* The index of a copied segment ends with the next one's first key, which must not outlive its row. */
        bool precedes_loss = segment + 1 < summary.segment_count && alive.count == all.count &&
                             stored_is_dead(scratch, part, segment + 1);
        if (alive.count == all.count && !is_short && !precedes_loss) {
            part_maker_copy(maker, record, part, segment);
        } else if (alive.count) {
            Block rows = stored_read_block(scratch, job->table, NULL, alive);
            part_maker_gather(maker, &rows);
        }
        context->query->progress.read_rows += all.count;
        arena_reset(scratch);
    }
    arena_destroy(arena);
    return part_maker_finish(maker);
}

static Expiry reckon_expiry(Context *context, Arena *arena, const PartJob *job, Part *part)
{
    ExpiryClock *clock = expiry_clock_create(context, arena, job->table);
    if (!clock)
        return (Expiry){ 0 };
    expiry_clock_start(clock, 0);
    Arena *scratch = arena_child(arena);
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        context_check(context);
        merge_watch(job->rules.watch);
        expiry_clock_read(clock, scratch, stored_alive(scratch, stored_segment(part, segment)));
        arena_reset(scratch);
    }
    return expiry_clock_stop(clock);
}

CatalogPart part_job_review(Context *context, PartMaker *maker, const PartJob *job)
{
    const Table *table = job->table;
    CatalogPart record = *job->sources;
    Summary summary = summary_of(&record);
    Arena *arena = arena_child(context->arena);
    Part *part = stored_open(context, arena, &record);
    if (summary.expiry.signature != expiry_signature(arena, table))
        summary.expiry = reckon_expiry(context, arena, job, part);
    derived_drop_stale(context, table, &record, NULL, false);
    u64 bytes = 0;
    FOR_EACH (piece, record.pieces)
        bytes += piece->label == ROWS_LABEL ? piece->bytes : 0;
    u64 live_bytes = part_column_bytes(part, stored_deletions().id);
    for (u32 i = 0; i < table->fields.count; i++)
        live_bytes += part_column_bytes(part, table->columns[i].id);
    summary.dead_bytes = bytes - MIN(bytes, live_bytes);
    summary.schema_version = table->stored.schema_version;
    record.summary = summary_encode(context->shared, &summary);
    arena_destroy(arena);
    return record;
}

CatalogPart part_job_expire(Context *context, PartMaker *maker, const PartJob *job)
{
    CatalogPart record = *job->sources;
    if (summary_of(&record).expiry.signature != expiry_signature(context->arena, job->table))
        record = part_job_review(context, maker, job);
    Expiry expiry = summary_of(&record).expiry;
    i64 now = job->rules.expires_at;
    if (expiry.signature && expiry.all_due <= now)
        return (CatalogPart){ 0 };
    return expiry.signature && expiry.next_due <= now ? part_job_merge(context, maker, job) : record;
}

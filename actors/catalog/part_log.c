#include "actors/catalog/part_log.h"

#include "actors/job.h"
#include "sql/engines/system/log_records.h"

/* Its keeper waits for this commit, unless it has died. */
static const Attempt *find_attempt(u64 transaction)
{
    FOR_EACH_JOB (job)
        if (job->serial && job->attempt.query.transaction == transaction)
            return &job->attempt;
    return NULL;
}

static bool is_source_of(const PartEvent *removal, const PartEvent *addition)
{
    const CatalogPart *old = &removal->part, *new = &addition->part;
    return removal->is_removal && removal->transaction == addition->transaction &&
           removal->table_id == addition->table_id && str_equal(old->partition, new->partition) &&
           old->first_block >= new->first_block && old->last_block <= new->last_block;
}

/* A change removes a part's sources just before it adds the part. */
static void describe_addition(Arena *arena, PartRecord *record, const PartEvent *first, const PartEvent *addition)
{
    const PartEvent *source = addition;
    while (source > first && is_source_of(source - 1, addition))
        source--;
    u64 source_count = addition - source;
    bool is_merge = source_count && source->part.level < addition->part.level;
    Buffer names = { arena };
    for (; source < addition; source++) {
        log_list_add(&names, catalog_part_name(arena, &source->part));
        record->read_rows += source->part.rows;
    }
    record->merged_from = (Str){ names.data, names.size };
    record->event_type = is_merge ? MERGE_PARTS : source_count ? MUTATE_PART : NEW_PART;
    tally_add(TALLY_MutationTotalParts, record->event_type == MUTATE_PART);
    if (is_merge) {
        tally_add(TALLY_Merge, 1);
        tally_add(TALLY_MergeSourceParts, source_count);
        tally_add(TALLY_MergedRows, record->read_rows);
    }
}

void part_log_add(PartEvents events)
{
    Arena *arena = arena_create();
    FOR_EACH (event, events) {
        const Attempt *attempt = find_attempt(event->transaction);
        PartRecord record = {
            .event_type = REMOVE_PART,
            .ended_us = wall_clock_ns() / 1000,
            .table_id = event->table_id,
            .rows = event->part.rows,
            .size_in_bytes = catalog_part_bytes(&event->part),
            .database = event->table.database,
            .table = event->table.name,
            .query_id = attempt ? LABEL_COPY(arena, attempt->id) : STR(""),
            .part_name = catalog_part_name(arena, &event->part),
            .partition_id = event->part.partition,
        };
        if (!event->is_removal) {
            u64 started_ns = attempt ? attempt->query.started_ns : clock_now_ns();
            record.duration_us = (clock_now_ns() - started_ns) / 1000;
            describe_addition(arena, &record, events.items, event);
        }
        Buffer row = { arena };
        part_record_write(&row, &record);
        journal_add(LOG_OF_PARTS, (Str){ row.data, row.size });
        arena_reset(arena);
    }
    arena_destroy(arena);
}

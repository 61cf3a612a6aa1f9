#include "sql/engines/merge_tree/merge_policy.h"

#include <math.h>

#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/upkeep.h"

/* What a part costs beyond its bytes. It makes all tiny parts count as alike, so they merge promptly. */
#define PART_OVERHEAD_BYTES (64 * KIB)
/* A merge must make a part this many times its largest source, so a row is rewritten a logarithmic number of times.
 * Tiny parts wait for a larger batch, since their cost is the commit. A crowded partition settles for less. */
#define GROWTH 5.0
#define TINY_GROWTH 10.0
#define CROWDED_GROWTH 1.5
#define CROWDED_PARTS 64

/* A part is purged once this share of it is dead. A small one first waits for a merge that would do as well. */
#define DEAD_ROWS_SHARE 0.2
#define DEAD_BYTES_SHARE 0.3
#define SMALL_PART_BYTES MIB
#define SMALL_PART_WAIT_SECONDS 60
/* While its rows expire one by one, a part is written again no faster than this. */
#define EXPIRY_BYTES_PER_SECOND (100 * KIB)

typedef struct {
    const CatalogPart *sources;
    u32 count;
    f64 cost; /* bytes written for each part saved */
} Choice;

/* Considers the merges that begin with `parts`. */
static void consider(Choice *best, const CatalogPart *parts, u32 most, bool is_crowded, u64 most_bytes)
{
    u64 bytes = 0;
    u64 largest = 0;
    for (u32 count = 1; count <= most; count++) {
        bytes += catalog_part_bytes(&parts[count - 1]);
        largest = MAX(largest, catalog_part_bytes(&parts[count - 1]));
        if (bytes > most_bytes)
            return;
        f64 needed = is_crowded ? CROWDED_GROWTH : largest <= LARGEST_INLINE_PART ? TINY_GROWTH : GROWTH;
        if ((f64)(bytes + count * PART_OVERHEAD_BYTES) < needed * (f64)(largest + PART_OVERHEAD_BYTES))
            continue;
        f64 cost = (f64)(bytes + PART_OVERHEAD_BYTES) / (count - 1);
        if (cost < best->cost)
            *best = (Choice){ parts, count, cost };
    }
}

static Choice choose_merge(const Context *context, const Table *table, u64 held_block)
{
    const CatalogParts *parts = &table->stored.parts;
    Choice best = { .cost = INFINITY };
    for (u32 first = 0, length; first < parts->count; first += length) {
        length = partition_length(parts, first);
        for (u32 i = 0; i + 1 < length; i++) {
            const CatalogPart *from = &parts->items[first + i];
            if (from->first_block > held_block)
                consider(&best, from, merge_width(context, from, length - i), length >= CROWDED_PARTS,
                         table->settings.largest_merged_bytes);
        }
    }
    return best;
}

typedef struct {
    const Table *table;
    u64 ttl_signature;
    MergeRules rules;
    i64 now;
    Chore chore;
} Chooser;

static void offer(Chooser *chooser, i64 due, const CatalogPart *part,
                  CatalogPart run(Context *, PartMaker *, const PartJob *))
{
    Chore *chore = &chooser->chore;
    chore->next_due = MIN(chore->next_due, due);
    if (due <= chooser->now && !chore->job.count)
        chore->job = (PartJob){ run, chooser->table, part, 1, chooser->rules };
}

static bool knows_expiry(const Chooser *chooser, const Summary *summary)
{
    return chooser->ttl_signature && summary->expiry.signature == chooser->ttl_signature && chooser->rules.expires_at;
}

/* This reads nothing, so it cannot fail and keep merges waiting. */
static void offer_removal(Chooser *chooser, const CatalogPart *part)
{
    Summary summary = summary_of(part);
    if (knows_expiry(chooser, &summary))
        offer(chooser, summary.expiry.all_due, part, part_job_expire);
}

static void offer_review(Chooser *chooser, const CatalogPart *part)
{
    Summary summary = summary_of(part);
    bool may_hold_dropped_columns =
        summary.schema_version != chooser->table->stored.schema_version && catalog_part_bytes(part) >= SMALL_PART_BYTES;
    if (may_hold_dropped_columns || (chooser->ttl_signature && summary.expiry.signature != chooser->ttl_signature))
        offer(chooser, 0, part, part_job_review);
}

static void offer_rewrite(Chooser *chooser, const CatalogPart *part)
{
    const TableSettings *settings = &chooser->table->settings;
    Summary summary = summary_of(part);
    u64 bytes = catalog_part_bytes(part);
    if (knows_expiry(chooser, &summary) && !settings->ttl_only_drop_parts) {
        i64 pause = (i64)MIN(settings->merge_with_ttl_timeout, bytes / EXPIRY_BYTES_PER_SECOND);
        offer(chooser, MAX(summary.expiry.next_due, summary.expiry.applied_at + pause), part, part_job_expire);
    }
    bool has_dead_rows = (f64)summary.deleted_rows >= DEAD_ROWS_SHARE * (f64)part->rows;
    bool has_dead_bytes = bytes > LARGEST_INLINE_PART && (f64)summary.dead_bytes >= DEAD_BYTES_SHARE * (f64)bytes;
    if (has_dead_rows || has_dead_bytes)
        offer(chooser, bytes < SMALL_PART_BYTES ? (i64)part->commit_time + SMALL_PART_WAIT_SECONDS : 0, part,
              part_job_purge);
}

Chore choose_chore(Context *context, const Table *table, u64 held_block, i64 now)
{
    MergeRules rules = { .folds = true,
                         .expires_at = table->stored.stopped & STOPPED_EXPIRY ? 0 : now,
                         .shows_progress = true };
    Chooser chooser = { table, expiry_signature(context->arena, table), rules, now, { .next_due = NEVER_DUE } };
    FOR_EACH (part, table->stored.parts)
        if (part->first_block > held_block)
            offer_removal(&chooser, part);
    Choice merge = chooser.chore.job.count ? (Choice){ 0 } : choose_merge(context, table, held_block);
    if (merge.count)
        return (Chore){ { part_job_merge, table, merge.sources, merge.count, rules } };
    FOR_EACH (part, table->stored.parts) {
        if (part->first_block <= held_block)
            continue;
        offer_review(&chooser, part);
        offer_rewrite(&chooser, part);
    }
    return chooser.chore;
}

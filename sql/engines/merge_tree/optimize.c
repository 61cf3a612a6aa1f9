/* OPTIMIZE: merges that a query waits for. */
#include "sql/engines/commit.h"
#include "sql/engines/merge_tree/expiry.h"
#include "sql/engines/merge_tree/merge_tree.h"
#include "sql/engines/merge_tree/part_jobs.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/mutation_wait.h"
#include "sql/host.h"

static bool always(const CatalogPart *part)
{
    return true;
}

static u64 total_bytes(const CatalogPart *parts, u32 count)
{
    u64 bytes = 0;
    for (u32 i = 0; i < count; i++)
        bytes += catalog_part_bytes(&parts[i]);
    return bytes;
}

static CatalogParts choose_sources(Context *context, const Table *table, const Optimization *wanted)
{
    const CatalogParts *parts = &table->stored.parts;
    bool takes_all = wanted->final || wanted->partition_id.size || wanted->distinct.count;
    CatalogParts sources = { 0 };
    for (u32 first = 0, length; first < parts->count; first += length) {
        const CatalogPart *partition = &parts->items[first];
        length = partition_length(parts, first);
        bool suits =
            takes_all || (length > 1 && total_bytes(partition, length) <= table->settings.largest_merged_bytes);
        if (!suits || (wanted->partition_id.size && !str_equal(partition->partition, wanted->partition_id)))
            continue;
        for (u32 i = 0; i < length; i++)
            LIST_ADD(context->shared, &sources, partition[i]);
    }
    return sources;
}

/* Whether a merge of this part alone would write the same again. */
static bool is_finished(Context *context, const Table *table, const CatalogPart *part, const MergeRules *rules)
{
    Summary summary = summary_of(part);
    u64 ttl = expiry_signature(context->arena, table);
    bool has_expired = ttl && (summary.expiry.signature != ttl || summary.expiry.next_due <= rules->expires_at);
    bool has_changed =
        summary.schema_version != table->stored.schema_version || summary.codec_signature != codec_signature(table);
    return !has_expired && !has_changed && !summary.deleted_rows && !summary.dead_bytes && !rules->distinct.count &&
           !rules->drops_tombstones && summary_is_folded(context->arena, table, &summary);
}

static bool needs_more_than_one_merge(const Context *context, const CatalogParts *parts)
{
    for (u32 first = 0, length; first < parts->count; first += length) {
        length = partition_length(parts, first);
        if (merge_width(context, &parts->items[first], length) < length)
            return true;
    }
    return false;
}

/* One part for each partition that has rows left. Only its last merge sees all its rows, and follows all the rules. */
static CatalogParts merge_partitions(Context *context, const Table *table, CatalogParts parts, MergeRules rules)
{
    while (needs_more_than_one_merge(context, &parts))
        parts = merge_neighbours(context, table, parts, always, (MergeRules){ .folds = true });
    CatalogParts merged = { ARENA_ARRAY(context->shared, CatalogPart, parts.count) };
    PartJobs jobs = { 0 };
    for (u32 first = 0, length; first < parts.count; first += length) {
        const CatalogPart *sources = &parts.items[first];
        length = partition_length(&parts, first);
        CatalogPart *result = &merged.items[merged.count++];
        *result = *sources;
        if (length > 1 || !is_finished(context, table, sources, &rules))
            LIST_ADD(context->arena, &jobs, (PartJob){ part_job_merge, table, sources, length, rules, result });
    }
    part_jobs_run(context, table, jobs);
    parts_drop_empty(&merged);
    return merged;
}

CatalogParts merge_tree_fold(Context *context, const Table *table)
{
    return merge_partitions(context, table, table->stored.parts, (MergeRules){ .folds = true });
}

static void check_merges_run(const Table *table)
{
    if (table->stored.stopped & STOPPED_MERGES)
        fail(ABORTED, "Merges of table %.*s are stopped. Run SYSTEM START MERGES first", STR_ARG(table->stored.name));
}

/* Mutations that were asked for after the OPTIMIZE wait for it, so the parts that came after those are left out. */
static const Table *claim_table(Context *context, const Table *old)
{
    context->host->claim(context, (Claim){ old->stored.id, UINT64_MAX });
    const Table *table = table_reload(context, old->stored.id, true);
    if (!table)
        fail(UNKNOWN_TABLE, "Table %.*s was dropped during OPTIMIZE", STR_ARG(old->stored.name));
    check_merges_run(table);
    context->host->claim(context, (Claim){ old->stored.id, table->stored.last_block });
    u64 first_mutation = mutations_first_pending(context, context->arena, old->stored.id);
    CatalogParts earlier = { 0 };
    FOR_EACH (part, table->stored.parts)
        if (part->last_block < first_mutation)
            LIST_ADD(context->shared, &earlier, *part);
    return table_with_parts(context, table, earlier);
}

/* False if another change overtook it. */
static bool try_optimize(Context *context, const Table *old, const Optimization *wanted)
{
    const Table *table = claim_table(context, old);
    if (wanted->distinct.count && table->stored.schema_version != old->stored.schema_version)
        fail(CHANGE_CONFLICT, "Table %.*s was altered during OPTIMIZE", STR_ARG(table->stored.name));
    CatalogParts sources = choose_sources(context, table, wanted);
    if (sources.count == 0 && context->settings->optimize_throw_if_noop)
        fail(CANNOT_ASSIGN_OPTIMIZE, "There is nothing to merge, and the setting optimize_throw_if_noop is on");
    if (sources.count == 0)
        return true;
    merge_announce(context, table, sources.items, sources.count);
    FOR_EACH (source, sources)
        context->query->progress.total_rows_to_read += source->rows;
    i64 now = table->stored.stopped & STOPPED_EXPIRY ? 0 : context->query->start_time;
    MergeRules rules = { true, wanted->drops_tombstones, now, wanted->distinct, .shows_progress = true };
    CatalogParts merged = merge_partitions(context, table, sources, rules);
    Change change = commit_begin(context);
    for (u32 first = 0, next = 0, length; first < sources.count; first += length) {
        length = partition_length(&sources, first);
        bool has_rows = next < merged.count && str_equal(merged.items[next].partition, sources.items[first].partition);
        change_replace_parts(&change, &table->stored, &sources.items[first], length,
                             has_rows ? &merged.items[next++] : &(CatalogPart){ 0 });
    }
    return commit_try(context, &change);
}

void merge_tree_optimize(Context *context, const Table *table, const Optimization *wanted)
{
    check_merges_run(table);
    mutations_await_pending(context, table);
    while (!try_optimize(context, table, wanted))
        context_check(context);
}

/* System tables that show how replicated tables stand. */
#include "sql/engines/replicated/request.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"

static bool is_insert(const CatalogPart *part)
{
    return !part->level && !part->mutation;
}

static void add_queue_counts(Listing *rows, const ReplicaReport *report)
{
    u64 inserts = 0;
    u64 mutations = 0;
    u64 oldest = 0;
    FOR_EACH (fetch, report->fetches) {
        inserts += is_insert(&fetch->part);
        mutations += fetch->part.mutation > fetch->part.last_block;
        oldest = oldest ? MIN(oldest, fetch->part.commit_time) : fetch->part.commit_time;
    }
    listing_add_integer(rows, report->fetches.count);
    listing_add_integer(rows, report->fetches.count);
    listing_add_integer(rows, inserts);
    listing_add_integer(rows, report->fetches.count - inserts - mutations);
    listing_add_integer(rows, mutations);
    listing_add_integer(rows, oldest);
    u64 now = rows->context->query->start_time;
    u64 fresh_at = oldest ? oldest : report->is_writable ? now : report->update_time;
    listing_add_integer(rows, now - MIN(now, fresh_at));
}

static void add_members(Listing *rows, Arena *scratch, const ReplicaReport *report)
{
    Names active = { 0 };
    FOR_EACH (member, report->members)
        if (member->is_active)
            LIST_ADD(scratch, &active, member->name);
    listing_add_integer(rows, report->members.count);
    listing_add_integer(rows, active.count);
    add_texts(rows, active);
}

static void add_replica(Listing *rows, Arena *scratch, const Table *table)
{
    const CatalogReplica *replica = replica_record(rows->context, table->stored.id);
    if (!replica)
        return;
    ReplicaReport report = replica_report(rows->context, scratch, replica->table);
    listing_add_str(rows, table->stored.database);
    listing_add_str(rows, table->stored.name);
    listing_add_str(rows, table_engine_name(table));
    listing_add_integer(rows, replica->leads && report.is_writable);
    listing_add_integer(rows, true);
    listing_add_integer(rows, !report.is_writable);
    listing_add_integer(rows, !report.has_session);
    listing_add_str(rows, replica->path);
    listing_add_str(rows, replica->name);
    listing_add_str(rows, str_format(scratch, "%s/" LEDGER_FOLDER, replica->path.data));
    listing_skip(rows, 1);
    add_queue_counts(rows, &report);
    listing_add_integer(rows, report.commits);
    listing_add_integer(rows, report.commits + 1);
    listing_add_integer(rows, report.update_time);
    add_members(rows, scratch, &report);
    listing_add_str(rows, report.has_session ? report.error : STR(""));
    listing_add_str(rows, report.has_session ? STR("") : report.error);
}

static void fill_replicas(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITHOUT_PARTS, add_replica);
}

const SystemTable system_replicas = {
    "replicas", "SystemReplicas", "This host's replicas of tables.",
    "database String, table String, engine String, is_leader UInt8, can_become_leader UInt8, is_readonly UInt8,"
    " is_session_expired UInt8, zookeeper_path String, replica_name String, replica_path String,"
    " parts_to_check UInt32, future_parts UInt32, queue_size UInt32,"
    " inserts_in_queue UInt32, merges_in_queue UInt32, part_mutations_in_queue UInt32, queue_oldest_time DateTime,"
    " absolute_delay UInt64, log_max_index UInt64, log_pointer UInt64, last_queue_update DateTime,"
    " total_replicas UInt32, active_replicas UInt32, active_replica_names Array(String),"
    " last_queue_update_exception String, zookeeper_exception String",
    fill_replicas
};

static void add_fetches(Listing *rows, Arena *scratch, const Table *table)
{
    const CatalogReplica *replica = replica_record(rows->context, table->stored.id);
    if (!replica)
        return;
    ReplicaReport report = replica_report(rows->context, scratch, replica->table);
    FOR_EACH (fetch, report.fetches) {
        listing_add_str(rows, table->stored.database);
        listing_add_str(rows, table->stored.name);
        listing_add_str(rows, replica->name);
        listing_add_integer(rows, fetch - report.fetches.items);
        listing_add_text(rows, "GET_PART");
        listing_add_integer(rows, fetch->part.commit_time);
        listing_add_str(rows, fetch->source);
        listing_add_str(rows, catalog_part_name(scratch, &fetch->part));
        listing_add_integer(rows, fetch->is_running);
        listing_add_integer(rows, fetch->tries);
        listing_add_str(rows, fetch->error);
        listing_add_text(rows, table->stored.stopped & STOPPED_FETCHES ? "Fetches are stopped" : "");
    }
}

static void fill_replication_queue(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITHOUT_PARTS, add_fetches);
}

const SystemTable system_replication_queue = {
    "replication_queue", "SystemReplicationQueue", "The parts that this host's replicas have yet to fetch.",
    "database String, table String, replica_name String, position UInt32, type String, create_time DateTime,"
    " source_replica String, new_part_name String, is_currently_executing UInt8, num_tries UInt32,"
    " last_exception String, postpone_reason String",
    fill_replication_queue
};

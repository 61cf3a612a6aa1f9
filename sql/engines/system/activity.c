/* System tables that show what is running. */
#include "runtime/base/clock.h"
#include "sql/access/access.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"

static void fill_actors(Context *context, Listing *rows)
{
    ActorInfos actors = context->host->list_actors(context);
    FOR_EACH (actor, actors) {
        listing_add_text(rows, actor->role);
        listing_add_integer(rows, actor->pid);
        listing_add_text(rows, actor->state);
        listing_add_str(rows, actor->query_id);
        listing_add_integer(rows, actor->memory_bytes);
        listing_add_integer(rows, actor->restarts);
    }
}

const SystemTable system_actors = {
    "actors", "SystemActors", "The server's processes, each with the id of the query that it works for.",
    "role String, pid UInt32, state String, query String, memory UInt64, restarts UInt32", fill_actors
};

static void add_stack(Listing *rows, const CrashInfo *crash)
{
    Builder *addresses = listing_next_cell(rows);
    Builder *names = listing_next_cell(rows);
    FOR_EACH (frame, crash->stack) {
        builder_add_integer(addresses->children, frame->address);
        builder_add_str(names->children, frame->name);
    }
    builder_end_array(addresses);
    builder_end_array(names);
}

static void fill_crash_log(Context *context, Listing *rows)
{
    CrashInfos crashes = context->host->list_crashes(context);
    FOR_EACH (crash, crashes) {
        listing_add_integer(rows, crash->time_ns / NS_PER_SECOND);
        listing_add_integer(rows, crash->time_ns);
        listing_add_text(rows, crash->role);
        listing_add_integer(rows, crash->pid);
        listing_add_integer(rows, crash->signal);
        listing_add_str(rows, crash->cause);
        listing_add_str(rows, crash->query_id);
        listing_add_str(rows, crash->query);
        add_stack(rows, crash);
    }
}

const SystemTable system_crash_log = {
    "crash_log", "SystemCrashLog", "The latest processes to have died or stalled since the server started.",
    "event_time DateTime, timestamp_ns UInt64, role String, pid UInt32, signal Int32, signal_description String,"
    " query_id String, query String, trace Array(UInt64), trace_full Array(String)",
    fill_crash_log
};

static void fill_nothing(Context *context, Listing *rows)
{
}

/* Clients ask for it when they connect. */
const SystemTable system_warnings = { "warnings", "SystemWarnings", "No rows: the server's warnings go to its own log.",
                                      "message String, message_format_string LowCardinality(String)", fill_nothing };

static void fill_processes(Context *context, Listing *rows)
{
    QueryInfos queries = context->host->list_queries(context);
    bool sees_all = access_allows(context, PRIVILEGE_SELECT, (TableName){ STR(SYSTEM_DATABASE), STR("processes") }) ||
                    access_allows(context, PRIVILEGE_KILL_QUERY, EVERYTHING);
    FOR_EACH (query, queries) {
        if (!sees_all && !str_equal(query->user, context->query->user))
            continue;
        listing_add_integer(rows, true);
        listing_add_str(rows, query->user);
        listing_add_str(rows, query->id);
        listing_add_f64(rows, query->elapsed_seconds);
        listing_add_integer(rows, query->is_cancelled);
        listing_add_integer(rows, query->read_rows);
        listing_add_integer(rows, query->read_bytes);
        listing_add_integer(rows, query->total_rows_to_read);
        listing_add_integer(rows, query->written_rows);
        listing_add_integer(rows, query->written_bytes);
        listing_add_integer(rows, query->memory_bytes);
        listing_add_integer(rows, query->peak_memory_bytes);
        listing_add_str(rows, query->text);
        listing_add_str(rows, query->database);
    }
}

const SystemTable system_processes = {
    "processes", "SystemProcesses", "The queries that are running.",
    "is_initial_query UInt8, user String, query_id String, elapsed Float64, is_cancelled UInt8, read_rows UInt64,"
    " read_bytes UInt64, total_rows_approx UInt64, written_rows UInt64, written_bytes UInt64, memory_usage Int64,"
    " peak_memory_usage Int64, query String, current_database String",
    fill_processes
};

static void fill_merges(Context *context, Listing *rows)
{
    MergeInfos merges = context->host->list_merges(context);
    FOR_EACH (merge, merges) {
        const CatalogTable *table =
            catalog_get_table(context->host->catalog(context), context->arena, merge->subject.table_id, WITHOUT_PARTS);
        if (!table || !is_shown(context, table))
            continue;
        const QueryInfo *work = &merge->work;
        const char *part = merge->subject.result_part;
        listing_add_str(rows, table->database);
        listing_add_str(rows, table->name);
        listing_add_f64(rows, work->elapsed_seconds);
        listing_add_f64(rows, work->total_rows_to_read ? (f64)work->read_rows / work->total_rows_to_read : 0);
        listing_add_integer(rows, merge->subject.source_parts);
        listing_add_text(rows, part);
        listing_add_str(rows, (Str){ part, strcspn(part, "_") });
        listing_add_integer(rows, merge->subject.mutation != 0);
        listing_add_integer(rows, merge->subject.source_bytes);
        listing_add_integer(rows, work->read_bytes);
        listing_add_integer(rows, work->read_rows);
        listing_add_integer(rows, work->written_bytes);
        listing_add_integer(rows, work->written_rows);
        listing_add_integer(rows, work->memory_bytes);
        /* Grafana's dashboard asks for these. */
        listing_skip(rows, 4);
    }
}

const SystemTable system_merges = {
    "merges", "SystemMerges", "The merges that are running.",
    "database String, table String, elapsed Float64, progress Float64, num_parts UInt64, result_part_name String,"
    " partition_id String, is_mutation UInt8, total_size_bytes_compressed UInt64, bytes_read_uncompressed UInt64,"
    " rows_read UInt64, bytes_written_uncompressed UInt64, rows_written UInt64, memory_usage UInt64,"
    " result_part_path String, source_part_paths Array(String), columns_written UInt64, thread_id UInt64",
    fill_merges
};

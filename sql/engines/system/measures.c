/* System tables of numbers: what has been counted, and how things stand. */
#include <stdlib.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/system/system.h"
#include "sql/functions/server.h"
#include "sql/host.h"
#include "sql/monitor.h"

static void add_measures(Context *context, Listing *rows, MeasureKind kind)
{
    Measures measures = context->host->monitor->list_measures(context, kind);
    FOR_EACH (measure, measures) {
        listing_add_text(rows, measure->name);
        listing_add_integer(rows, measure->value);
        listing_add_text(rows, measure->description);
        listing_add_text(rows, measure->name);
    }
}

static void fill_metrics(Context *context, Listing *rows)
{
    add_measures(context, rows, MEASURE_METRIC);
}

const SystemTable system_metrics = { "metrics",
                                     "SystemMetrics",
                                     "What the server is doing at this moment.",
                                     "metric String, value Int64, description String, name String",
                                     fill_metrics,
                                     .hidden_count = 1 };

static void fill_events(Context *context, Listing *rows)
{
    add_measures(context, rows, MEASURE_EVENT);
}

const SystemTable system_events = { "events",
                                    "SystemEvents",
                                    "What has happened since the server started.",
                                    "event String, value UInt64, description String, name String",
                                    fill_events,
                                    .hidden_count = 1 };

static void add_reading(Listing *rows, const char *name, f64 value, const char *description)
{
    listing_add_text(rows, name);
    listing_add_f64(rows, value);
    listing_add_text(rows, description);
    listing_add_text(rows, name);
}

typedef struct {
    u64 parts;
    u64 rows;
    u64 bytes;
    u64 most_in_partition;
} PartTotals;

static void count_parts(PartTotals *totals, CatalogParts parts)
{
    u64 in_partition = 0;
    FOR_EACH (part, parts) {
        in_partition = in_partition && str_equal(part->partition, part[-1].partition) ? in_partition + 1 : 1;
        totals->most_in_partition = MAX(totals->most_in_partition, in_partition);
        totals->parts++;
        totals->rows += part->rows - summary_to_list(part).deleted_rows;
        totals->bytes += catalog_part_bytes(part);
    }
}

static void add_catalog_readings(Context *context, Listing *rows)
{
    CatalogReader *catalog = context->host->catalog(context);
    CatalogTables tables = catalog_list_tables(catalog, context->arena);
    Arena *scratch = arena_child(context->arena);
    PartTotals totals = { 0 };
    FOR_EACH (listed, tables) {
        context_check(context);
        const CatalogTable *table =
            listed->transient ? NULL : catalog_get_table(catalog, scratch, listed->id, WITH_PARTS);
        if (table)
            count_parts(&totals, table->parts);
        arena_reset(scratch);
    }
    add_reading(rows, "NumberOfDatabases", catalog_list_databases(catalog, scratch).count,
                "Databases, not counting the built-in ones.");
    add_reading(rows, "NumberOfTables", tables.count, "Tables, views and dictionaries in them.");
    add_reading(rows, "TotalPartsOfMergeTreeTables", (f64)totals.parts, "Parts of the tables that are kept on disk.");
    add_reading(rows, "TotalRowsOfMergeTreeTables", (f64)totals.rows, "Their rows.");
    add_reading(rows, "TotalBytesOfMergeTreeTables", (f64)totals.bytes, "Their bytes on disk.");
    add_reading(rows, "MaxPartCountForPartition", (f64)totals.most_in_partition,
                "The most parts in one partition. It grows when merges fall behind.");
}

static void fill_asynchronous_metrics(Context *context, Listing *rows)
{
    Measures measures = context->host->monitor->list_measures(context, MEASURE_ASYNCHRONOUS);
    FOR_EACH (measure, measures)
        add_reading(rows, measure->name, (f64)measure->value, measure->description);
    add_reading(rows, "Uptime", server_uptime(context), "Seconds since the server started.");
    add_reading(rows, "OSMemoryTotal", (f64)sysconf(_SC_PHYS_PAGES) * (f64)sysconf(_SC_PAGESIZE),
                "Bytes of memory that the machine has.");
    f64 loads[3];
    if (getloadavg(loads, COUNT_OF(loads)) == COUNT_OF(loads)) {
        add_reading(rows, "LoadAverage1", loads[0], "The machine's load over a minute.");
        add_reading(rows, "LoadAverage5", loads[1], "The machine's load over 5 minutes.");
        add_reading(rows, "LoadAverage15", loads[2], "The machine's load over 15 minutes.");
    }
    DiskSpace disk = server_disk_space(context);
    add_reading(rows, "DiskTotal_default", (f64)disk.total, "Bytes of the file system that holds the data.");
    add_reading(rows, "DiskAvailable_default", (f64)disk.available, "Those that the server may still write.");
    add_reading(rows, "DiskUsed_default", (f64)(disk.total - disk.available), "The others.");
    add_catalog_readings(context, rows);
}

const SystemTable system_asynchronous_metrics = { "asynchronous_metrics",
                                                  "SystemAsynchronousMetrics",
                                                  "Memory, disk and tables, measured when it is read.",
                                                  "metric String, value Float64, description String, name String",
                                                  fill_asynchronous_metrics,
                                                  .hidden_count = 1 };

static void fill_errors(Context *context, Listing *rows)
{
    ErrorCounts errors = context->host->monitor->list_errors(context);
    FOR_EACH (error, errors) {
        bool is_shown = may_see_queries_of(context, error->user);
        listing_add_text(rows, error_code_name(error->last.code));
        listing_add_integer(rows, error->last.code);
        listing_add_integer(rows, error->count);
        listing_add_integer(rows, error->last_time);
        listing_add_text(rows, is_shown ? error->last.message : "");
        listing_skip(rows, 2);
        listing_add_str(rows, is_shown ? error->query_id : STR(""));
    }
}

const SystemTable system_errors = {
    "errors", "SystemErrors", "The errors that requests have ended in since the server started.",
    "name String, code Int32, value UInt64, last_error_time DateTime, last_error_message String,"
    " last_error_trace Array(UInt64), remote UInt8, query_id String",
    fill_errors
};

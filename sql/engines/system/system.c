#include "sql/engines/system/system.h"

#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/lookup.h"
#include "sql/engines/table_functions.h"
#include "sql/notes.h"

static void fill_one(Context *context, Listing *rows)
{
    listing_add_integer(rows, 0);
}

static const SystemTable one = { "one", "SystemOne", "One row: what a SELECT without FROM reads.", "dummy UInt8",
                                 fill_one };
static const SystemTable numbers = { "numbers", "SystemNumbers", "Every number from 0 up.", "number UInt64",
                                     .function = numbers_function };
static const SystemTable numbers_mt = { "numbers_mt", "SystemNumbers", "The same as numbers.", "number UInt64",
                                        .function = numbers_function };
static const SystemTable zeros = { "zeros", "SystemZeros", "Zeros without end.", "zero UInt8",
                                   .function = zeros_function };
static const SystemTable zeros_mt = { "zeros_mt", "SystemZeros", "The same as zeros.", "zero UInt8",
                                      .function = zeros_function };

const SystemTable *const system_tables[] = {
    &system_actors,
    &system_aggregate_function_combinators,
    &system_asynchronous_metrics,
    &system_backups,
    &system_clusters,
    &system_columns,
    &system_crash_log,
    &system_current_roles,
    &system_data_skipping_indices,
    &system_data_type_families,
    &system_databases,
    &system_detached_parts,
    &system_dictionaries,
    &system_disks,
    &system_enabled_roles,
    &system_errors,
    &system_events,
    &system_formats,
    &system_functions,
    &system_grants,
    &system_kafka_consumers,
    &system_keywords,
    &system_time_zones,
    &system_macros,
    &system_merge_tree_settings,
    &system_merges,
    &system_metrics,
    &system_mutations,
    &system_named_collections,
    &numbers,
    &numbers_mt,
    &one,
    &system_part_log,
    &system_parts,
    &system_parts_columns,
    &system_privileges,
    &system_processes,
    &system_projections,
    &system_query_log,
    &system_replicas,
    &system_replication_queue,
    &system_role_grants,
    &system_roles,
    &system_settings,
    &system_settings_profile_elements,
    &system_settings_profiles,
    &system_storage_policies,
    &system_table_engines,
    &system_table_functions,
    &system_tables_table,
    &system_users,
    &system_view_refreshes,
    &system_warnings,
    &zeros,
    &zeros_mt,
    NULL,
};

const SystemTable *system_table_find(Str name)
{
    const SystemTable *const *table = system_tables;
    while (*table && !str_is(name, (*table)->name))
        table++;
    return *table;
}

typedef struct {
    Relation relation;
    const SystemTable *table;
    const Rights *rights; /* of whoever named it, who may be a view's definer */
} SystemRelation;

typedef struct {
    const SystemTable *table;
    Listing *rows;
} Filling;

static void fill(void *data)
{
    const Filling *filling = data;
    filling->table->fill(filling->rows->context, filling->rows);
}

static const Relation *make_rows(Context *context, const SystemRelation *relation, const ScanRequest *request)
{
    const SystemTable *table = relation->table;
    if (table->function)
        return table->function(context, (Exprs){ 0 });
    Listing listing = listing_start(context, table->structure);
    listing.request = request;
    access_run_with(context, relation->rights, fill, &(Filling){ table, &listing });
    return listing_finish(&listing, str_of(table->name));
}

static Source *scan_system_table(Context *context, const Relation *relation, const ScanRequest *request)
{
    const SystemRelation *system = (const SystemRelation *)relation;
    if (system->table->log)
        return log_scan(context, system->table->log, system->rights, relation, request);
    const Relation *rows = make_rows(context, system, request);
    return rows->scan(context, rows, request);
}

const Relation *system_table_open(Context *context, const SystemTable *table)
{
    notes_add_table(context->query, (TableName){ STR(SYSTEM_DATABASE), str_of(table->name) });
    Relation relation = { STR(SYSTEM_DATABASE), str_of(table->name),
                          structure_parse(context->shared, str_of(table->structure)), table->hidden_count,
                          .scan = scan_system_table };
    return &ARENA_NEW(context->shared, SystemRelation, relation, table, context->query->rights)->relation;
}

/* The tables of the database `system`. Each has those of ClickHouse's columns that mean something in Stoa. */
#pragma once

#include "sql/engines/listing.h"
#include "sql/engines/lookup.h"
#include "sql/engines/system/log_scan.h"

typedef struct {
    const char *name;
    const char *engine;
    const char *comment;
    const char *structure;
    /* One of these gives the rows, when the table is scanned. */
    void (*fill)(Context *context, Listing *rows);
    const Relation *(*function)(Context *context, Exprs no_arguments);
    u32 hidden_count; /* the last columns, which are other names for earlier ones */
    /* In place of both, for a table that is too large to list at once. */
    const LogTable *log;
} SystemTable;

/* By name, then NULL. */
extern const SystemTable *const system_tables[];

/* NULL if there is none. */
const SystemTable *system_table_find(Str name);
const Relation *system_table_open(Context *context, const SystemTable *table);

/* each_table.c, for a fill() */
/* Whether the user and the session may see it. */
bool is_shown(const Context *context, const CatalogTable *table);
/* Calls `add` for each such table that the scan may want. What it takes from `scratch` ends with the call. */
void add_each_table(Context *context, Listing *rows, PartsWanted parts,
                    void add(Listing *rows, Arena *scratch, const Table *table));
/* Whether the scan reads any of these columns, which spaces separate. The others may be left empty. */
bool is_any_scanned(const Listing *rows, const char *names);
/* Each fills the next cell. */
void add_uuid(Listing *rows, u64 table_id);
void add_texts(Listing *rows, Names texts);

/* information_schema.c */
/* As the catalog would keep it. NULL if there is none. */
const CatalogTable *information_schema_view(Arena *arena, TableName name);
Names information_schema_names(Arena *arena);

/* parts.c */
typedef struct {
    u64 compressed;
    u64 uncompressed; /* only with `reads_values` */
} ColumnSize;

ColumnSize column_size(Context *context, const Table *table, u32 position, const CatalogPart *record,
                       bool reads_values);
extern const SystemTable system_parts, system_parts_columns;
/* refreshes.c: what is loaded again from time to time. */
extern const SystemTable system_dictionaries, system_view_refreshes;
/* schema.c: what is stored. */
extern const SystemTable system_databases, system_tables_table, system_columns;
/* indexes.c: what is worked out from it. */
extern const SystemTable system_data_skipping_indices, system_projections;
/* activity.c: what is running. */
extern const SystemTable system_actors, system_crash_log, system_merges, system_processes, system_warnings;
/* sql/engines/kafka/report.c */
extern const SystemTable system_kafka_consumers;
/* backup_history.c */
extern const SystemTable system_backups;
/* sql/outside/collection.c */
extern const SystemTable system_named_collections;
/* changes.c: what is pending or set aside. */
extern const SystemTable system_detached_parts, system_mutations;
/* disks.c */
extern const SystemTable system_disks, system_storage_policies;
/* features.c: what SQL can use. */
extern const SystemTable system_data_type_families, system_table_engines, system_formats, system_functions,
    system_settings, system_table_functions, system_aggregate_function_combinators, system_merge_tree_settings,
    system_keywords, system_time_zones;
/* access.c: who may do what. */
extern const SystemTable system_users, system_roles, system_settings_profiles, system_settings_profile_elements,
    system_grants, system_role_grants, system_current_roles, system_enabled_roles, system_privileges;
/* logs.c: what has happened. */
bool may_see_queries_of(const Context *context, Str user);
extern const SystemTable system_query_log, system_part_log;
/* measures.c: what is counted and measured. */
extern const SystemTable system_metrics, system_events, system_asynchronous_metrics, system_errors;
/* replicas.c */
extern const SystemTable system_replicas, system_replication_queue;
/* clusters.c: what the configuration says of other hosts. */
extern const SystemTable system_clusters, system_macros;

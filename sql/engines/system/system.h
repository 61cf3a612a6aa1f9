/* The tables of the database `system`. Each has those of ClickHouse's columns that mean something in Stoa. */
#pragma once

#include "sql/engines/listing.h"
#include "sql/engines/lookup.h"

typedef struct {
    const char *name;
    const char *engine;
    const char *comment;
    const char *structure;
    /* One of these gives the rows, when the table is scanned. */
    void (*fill)(Context *context, Listing *rows);
    const Relation *(*function)(Context *context, Exprs no_arguments);
} SystemTable;

/* By name, then NULL. */
extern const SystemTable *const system_tables[];

/* NULL if there is none. */
const SystemTable *system_table_find(Str name);
const Relation *system_table_open(Context *context, const SystemTable *table);

/* For a fill(): calls `add` for each stored table. What it takes from `scratch` ends with the call. */
void add_each_table(Context *context, Listing *rows, PartsWanted parts,
                    void add(Listing *rows, Arena *scratch, const Table *table));

/* schema.c: what is stored. */
extern const SystemTable system_databases, system_tables_table, system_columns, system_parts;
/* indexes.c: what is worked out from it. */
extern const SystemTable system_data_skipping_indices, system_projections;
/* activity.c: what is running. */
extern const SystemTable system_actors, system_crash_log, system_merges, system_processes;
/* changes.c: what is pending or set aside. */
extern const SystemTable system_detached_parts, system_mutations;
/* features.c: what SQL can use. */
extern const SystemTable system_formats, system_functions, system_settings;

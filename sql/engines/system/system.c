#include "sql/engines/system/system.h"

#include "sql/analysis/analyze.h"
#include "sql/engines/lookup.h"
#include "sql/engines/table_functions.h"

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
    &system_columns,
    &system_crash_log,
    &system_data_skipping_indices,
    &system_databases,
    &system_detached_parts,
    &system_formats,
    &system_functions,
    &system_merges,
    &system_mutations,
    &numbers,
    &numbers_mt,
    &one,
    &system_parts,
    &system_processes,
    &system_projections,
    &system_settings,
    &system_tables_table,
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
} SystemRelation;

static const Relation *make_rows(Context *context, const SystemTable *table)
{
    if (table->function)
        return table->function(context, (Exprs){ 0 });
    Listing listing = listing_start(context, table->structure);
    table->fill(context, &listing);
    return listing_finish(&listing, str_of(table->name));
}

static Source *scan_system_table(Context *context, const Relation *relation, const ScanRequest *request)
{
    const Relation *rows = make_rows(context, ((const SystemRelation *)relation)->table);
    return rows->scan(context, rows, request);
}

const Relation *system_table_open(Context *context, const SystemTable *table)
{
    Relation relation = { STR(SYSTEM_DATABASE), str_of(table->name),
                          structure_parse(context->shared, str_of(table->structure)), .scan = scan_system_table };
    return &ARENA_NEW(context->shared, SystemRelation, relation, table)->relation;
}

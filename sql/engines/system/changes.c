/* System tables that show mutations and detached parts. */
#include "sql/engines/lookup.h"
#include "sql/engines/system/system.h"
#include "sql/engines/tiers/placement.h"
#include "sql/host.h"

static void add_array_of_one(Listing *rows, Str text, u64 number)
{
    Builder *array = listing_next_cell(rows);
    if (type_is_string(array->children->type))
        builder_add_str(array->children, text);
    else
        builder_add_integer(array->children, number);
    builder_end_array(array);
}

/* NULL unless it is running. */
static const QueryInfo *find_work(MergeInfos merges, const CatalogMutation *mutation)
{
    FOR_EACH (merge, merges)
        if (merge->subject.table_id == mutation->table && merge->subject.mutation == mutation->number)
            return &merge->work;
    return NULL;
}

static void add_progress(Listing *rows, const CatalogMutation *mutation, const QueryInfo *work)
{
    f64 progress = work && work->total_rows_to_read ? MIN(1, (f64)work->read_rows / (f64)work->total_rows_to_read) : 0;
    listing_add_f64(rows, mutation->state == MUTATION_DONE ? 1 : progress);
    listing_add_integer(rows, work ? work->written_rows : mutation->changed_rows);
    if (progress > 0 || mutation->state != MUTATION_PENDING)
        listing_add_f64(rows, progress > 0 ? work->elapsed_seconds * (1 - progress) / progress : 0);
    else
        listing_skip(rows, 1);
}

/* Every part stays to do until the one commit. */
static void add_parts_to_do(Listing *rows, const CatalogTable *table, const CatalogMutation *mutation)
{
    Builder *names = listing_next_cell(rows);
    u64 count = 0;
    for (u32 i = 0; mutation->state == MUTATION_PENDING && i < table->parts.count; i++) {
        if (table->parts.items[i].last_block > mutation->number)
            continue;
        builder_add_view(names->children, catalog_part_name(names->arena, &table->parts.items[i]));
        count++;
    }
    builder_end_array(names);
    listing_add_integer(rows, count);
}

static void fill_mutations(Context *context, Listing *rows)
{
    CatalogReader *catalog = context->host->catalog(context);
    MergeInfos merges = context->host->list_merges(context);
    CatalogMutations mutations = catalog_list_mutations(catalog, context->arena);
    const CatalogTable *table = NULL;
    FOR_EACH (mutation, mutations) {
        if (!table || table->id != mutation->table)
            table = catalog_get_table(catalog, context->arena, mutation->table, WITH_PARTS);
        if (!table || table->attachment != ATTACHED || !is_shown(context, table))
            continue;
        bool has_failed = mutation->state == MUTATION_FAILED;
        listing_add_str(rows, table->database);
        listing_add_str(rows, table->name);
        listing_add_str(rows, str_format(context->arena, "mutation_%lu.txt", mutation->number));
        listing_add_str(rows, mutation->command);
        listing_add_integer(rows, mutation->create_time);
        add_array_of_one(rows, STR(""), 0);
        add_array_of_one(rows, STR(""), mutation->number);
        listing_skip(rows, 1);
        add_parts_to_do(rows, table, mutation);
        listing_skip(rows, 1);
        listing_add_integer(rows, mutation->state != MUTATION_PENDING);
        listing_add_integer(rows, mutation->state == MUTATION_KILLED);
        listing_skip(rows, 1);
        listing_add_integer(rows, has_failed ? mutation->end_time : 0);
        listing_add_str(rows, mutation->error);
        listing_add_text(rows, has_failed ? error_code_name(mutation->error_code) : "");
        add_progress(rows, mutation, mutation->state == MUTATION_PENDING ? find_work(merges, mutation) : NULL);
    }
}

const SystemTable system_mutations = {
    "mutations", "SystemMutations", "Each table's pending mutations, and those that ended lately.",
    "database String, table String, mutation_id String, command String, create_time DateTime,"
    " `block_numbers.partition_id` Array(String), `block_numbers.number` Array(Int64),"
    " parts_in_progress_names Array(String), parts_to_do_names Array(String), parts_to_do Int64,"
    " parts_postpone_reasons Map(String, String), is_done UInt8, is_killed UInt8, latest_failed_part String,"
    " latest_fail_time DateTime, latest_fail_reason String, latest_fail_error_code_name String, progress Float64,"
    " rows_changed UInt64, estimated_seconds_left Nullable(Float64)",
    fill_mutations
};

static void add_detached_part(Listing *rows, const CatalogTable *table, const CatalogPart *part)
{
    listing_add_str(rows, table->database);
    listing_add_str(rows, table->name);
    listing_add_str(rows, part->partition);
    listing_add_str(rows, catalog_part_name(rows->context->arena, part));
    listing_add_integer(rows, catalog_part_bytes(part));
    listing_add_integer(rows, part->commit_time);
    listing_add_str(rows, placement_disk(part));
    listing_add_text(rows, "");
    listing_add_integer(rows, part->first_block);
    listing_add_integer(rows, part->last_block);
    listing_add_integer(rows, part->level);
}

static void fill_detached_parts(Context *context, Listing *rows)
{
    CatalogReader *catalog = context->host->catalog(context);
    CatalogTables tables = catalog_list_tables(catalog, context->arena);
    FOR_EACH (table, tables) {
        if (!is_shown(context, table))
            continue;
        CatalogTables shelves = catalog_list_shelves(catalog, context->arena, table->id);
        FOR_EACH (shelf, shelves) {
            FOR_EACH (part, shelf->parts)
                add_detached_part(rows, table, part);
        }
    }
}

const SystemTable system_detached_parts = {
    "detached_parts", "SystemDetachedParts", "The parts that ALTER TABLE ... DETACH has set aside.",
    "database String, table String, partition_id Nullable(String), name String, bytes_on_disk UInt64,"
    " modification_time DateTime, disk String, reason Nullable(String), min_block_number Nullable(Int64),"
    " max_block_number Nullable(Int64), level Nullable(UInt32)",
    fill_detached_parts
};

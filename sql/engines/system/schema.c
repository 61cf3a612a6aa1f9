/* System tables that describe what is stored. */
#include "sql/analysis/analyze.h"
#include "sql/engines/lookup.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"
#include "sql/syntax/print.h"
#include "storage/catalog/folder.h"

void add_each_table(Context *context, Listing *rows, PartsWanted parts,
                    void add(Listing *rows, Arena *scratch, const Table *table))
{
    CatalogReader *catalog = context->host->catalog(context);
    CatalogTables tables = catalog_list_tables(catalog, context->arena);
    Arena *scratch = arena_child(context->arena);
    /* Only this process reads these definitions, so they need not take room in the region. */
    Context local = *context;
    local.arena = local.shared = scratch;
    FOR_EACH (listed, tables) {
        context_check(context);
        const CatalogTable *stored =
            parts == WITH_PARTS ? catalog_get_table(catalog, scratch, listed->id, parts) : listed;
        if (stored && !lookup_is_foreign(context, stored->database))
            add(rows, scratch, table_resolve(&local, stored));
        arena_reset(scratch);
    }
}

static void fill_databases(Context *context, Listing *rows)
{
    CatalogNames names = lookup_databases(context);
    FOR_EACH (name, names) {
        listing_add_str(rows, *name);
        listing_add_text(rows, "Atomic");
        listing_add_text(rows, "Atomic");
        listing_skip(rows, 1);
    }
}

const SystemTable system_databases = { "databases", "SystemDatabases", "The databases.",
                                       "name String, engine String, engine_full String, comment String",
                                       fill_databases };

static void add_table_totals(Listing *rows, CatalogParts parts)
{
    u64 row_count = 0, bytes = 0, uncompressed_bytes = 0, granules = 0;
    FOR_EACH (part, parts) {
        Summary summary = summary_of(part);
        row_count += part->rows - summary.deleted_rows;
        bytes += catalog_part_bytes(part);
        uncompressed_bytes += summary.uncompressed_bytes;
        granules += summary.granule_count;
    }
    listing_add_integer(rows, row_count);
    listing_add_integer(rows, bytes);
    listing_add_integer(rows, uncompressed_bytes);
    listing_add_integer(rows, parts.count);
    listing_add_integer(rows, parts.count);
    listing_add_integer(rows, granules);
}

static void add_table(Listing *rows, Arena *scratch, const Table *table)
{
    const Create *create = &table->definition->create;
    Buffer create_text = { scratch }, engine_text = { scratch }, select_text = { scratch };
    print_create(&create_text, table->definition, PRINT_ONE_LINE);
    print_engine(&engine_text, &create->storage);
    if (table->definition->select)
        print_select(&select_text, table->definition->select, PRINT_ONE_LINE);

    listing_add_str(rows, table->definition->target.database);
    listing_add_str(rows, table->stored.name);
    listing_add_text(rows, create->materialized ? "MaterializedView" : engine_name(table->engine));
    listing_add_str(rows, create->comment);
    listing_add_integer(rows, table->definition->temporary);
    listing_add_integer(rows, table->stored.create_time);
    listing_add_str(rows, buffer_finish(&create_text));
    listing_add_str(rows, buffer_finish(&engine_text));
    listing_add_str(rows, buffer_finish(&select_text));
    listing_add_str(rows, table->partition_key.text);
    listing_add_str(rows, table->sorting_key.text);
    listing_add_str(rows, table->primary_key.text);
    listing_add_str(rows, table->sampling_key.text);
    if (table->engine == ENGINE_VIEW)
        listing_skip(rows, rows->fields.count - rows->next_column);
    else
        add_table_totals(rows, table->stored.parts);
}

static void fill_tables(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITH_PARTS, add_table);
    for (const SystemTable *const *table = system_tables; *table; table++) {
        listing_add_text(rows, SYSTEM_DATABASE);
        listing_add_text(rows, (*table)->name);
        listing_add_text(rows, (*table)->engine);
        listing_add_text(rows, (*table)->comment);
        listing_skip(rows, rows->fields.count - rows->next_column);
    }
}

const SystemTable system_tables_table = {
    "tables", "SystemTables", "The tables of every database.",
    "database String, name String, engine String, comment String, is_temporary UInt8,"
    " metadata_modification_time DateTime, create_table_query String, engine_full String, as_select String,"
    " partition_key String,"
    " sorting_key String, primary_key String, sampling_key String, total_rows Nullable(UInt64),"
    " total_bytes Nullable(UInt64), total_bytes_uncompressed Nullable(UInt64), parts Nullable(UInt64),"
    " active_parts Nullable(UInt64), total_marks Nullable(UInt64)",
    fill_tables
};

static void add_whether_in_key(Listing *rows, const TableKey *key, ColumnId position)
{
    listing_add_integer(rows, table_key_reads(rows->context, key, position));
}

static void add_field(Listing *rows, Arena *scratch, Str database, Str table, const Field *field)
{
    listing_add_str(rows, database);
    listing_add_str(rows, table);
    listing_add_str(rows, field->name);
    listing_add_text(rows, type_name(scratch, field->type));
    listing_add_integer(rows, field->id + 1);
}

static void add_columns(Listing *rows, Arena *scratch, const Table *table)
{
    for (u32 place = 0; place < table->order.count; place++) {
        u32 i = table->order.items[place];
        Field field = { place, table->declared.items[i].name, table->declared.items[i].type };
        const TableColumn *column = &table->columns[i];
        Str codecs = table_column_codec_text(scratch, column);
        add_field(rows, scratch, table->definition->target.database, table->stored.name, &field);
        listing_add_str(rows, table_column_default_kind(column));
        listing_add_str(rows, table_column_default_text(scratch, column));
        listing_add_str(rows, column->definition->comment);
        add_whether_in_key(rows, &table->partition_key, i);
        add_whether_in_key(rows, &table->sorting_key, i);
        add_whether_in_key(rows, &table->primary_key, i);
        add_whether_in_key(rows, &table->sampling_key, i);
        listing_add_str(rows, codecs.size ? str_format(scratch, "CODEC(%.*s)", STR_ARG(codecs)) : codecs);
    }
}

static void fill_columns(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITHOUT_PARTS, add_columns);
    for (const SystemTable *const *table = system_tables; *table; table++) {
        Fields fields = structure_parse(context->arena, str_of((*table)->structure));
        FOR_EACH (field, fields) {
            add_field(rows, context->arena, STR(SYSTEM_DATABASE), str_of((*table)->name), field);
            listing_skip(rows, rows->fields.count - rows->next_column);
        }
    }
}

const SystemTable system_columns = {
    "columns", "SystemColumns", "The columns of every table.",
    "database String, table String, name String, type String, position UInt64, default_kind String,"
    " default_expression String, comment String, is_in_partition_key UInt8, is_in_sorting_key UInt8,"
    " is_in_primary_key UInt8, is_in_sampling_key UInt8, compression_codec String",
    fill_columns
};

static void add_parts(Listing *rows, Arena *scratch, const Table *table)
{
    const char *data_folder = rows->context->host->data_folder;
    for (u32 i = 0; engine_is_merge_tree(table->engine) && i < table->stored.parts.count; i++) {
        const CatalogPart *part = &table->stored.parts.items[i];
        Summary summary = summary_of(part);
        listing_add_str(rows, partition_text(rows->context, scratch, table, part));
        listing_add_str(rows, catalog_part_name(scratch, part));
        listing_add_text(rows, part->pieces.items->file.transaction ? "File" : "Inline");
        listing_add_integer(rows, true);
        listing_add_integer(rows, summary.granule_count);
        listing_add_integer(rows, part->rows);
        listing_add_integer(rows, catalog_part_bytes(part));
        listing_add_integer(rows, catalog_part_bytes(part));
        listing_add_integer(rows, summary.uncompressed_bytes);
        listing_add_integer(rows, part->commit_time);
        listing_add_str(rows, part->partition);
        listing_add_integer(rows, part->first_block);
        listing_add_integer(rows, part->last_block);
        listing_add_integer(rows, part->level);
        listing_add_str(rows, table->stored.database);
        listing_add_str(rows, table->stored.name);
        listing_add_text(rows, engine_name(table->engine));
        listing_add_text(rows, "default");
        listing_add_text(rows, part->pieces.items->file.transaction
                                   ? folder_part_path(scratch, data_folder, part->pieces.items->file)
                                   : "");
        listing_add_integer(rows, catalog_part_bytes(part));
    }
}

static void fill_parts(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITH_PARTS, add_parts);
}

const SystemTable system_parts = {
    "parts", "SystemParts", "The parts of MergeTree tables. A part that has been replaced is not shown.",
    "partition String, name String, part_type String, active UInt8, marks UInt64, rows UInt64, bytes_on_disk UInt64,"
    " data_compressed_bytes UInt64, data_uncompressed_bytes UInt64, modification_time DateTime, partition_id String,"
    " min_block_number Int64, max_block_number Int64, level UInt32, database String, table String, engine String,"
    " disk_name String, path String, bytes UInt64",
    fill_parts
};

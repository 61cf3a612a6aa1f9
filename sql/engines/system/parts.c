/* System tables that describe parts. */
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/system/system.h"
#include "sql/engines/tiers/placement.h"
#include "sql/host.h"
#include "storage/catalog/folder.h"

#define PART_COLUMNS                                                                                                   \
    "partition String, name String, uuid UUID, part_type String, active UInt8, marks UInt64, rows UInt64,"             \
    " bytes_on_disk UInt64, data_compressed_bytes UInt64, data_uncompressed_bytes UInt64, modification_time DateTime," \
    " min_date Date, max_date Date, min_time DateTime, max_time DateTime, partition_id String,"                        \
    " min_block_number Int64, max_block_number Int64, level UInt32, data_version UInt64, database String,"             \
    " table String, engine String, disk_name String, path String, bytes UInt64, part_name String, marks_bytes UInt64," \
    " primary_key_bytes_in_memory UInt64, primary_key_bytes_in_memory_allocated UInt64"

/* Of the first column of that type that the partition key reads. */
static void add_time_bounds(Listing *rows, Arena *scratch, const Table *table, const CatalogPart *part, TypeId type)
{
    Context local = *rows->context;
    local.arena = local.shared = scratch;
    Exprs columns = partition_columns(&local, table);
    FOR_EACH (column, columns) {
        if ((*column)->type->id != type || part->is_damaged || (*column)->type->nullable)
            continue;
        Bounds bounds = summary_column_bounds(scratch, table, (*column)->column, part, 1);
        if (!bounds.low || (bounds.unknown && *bounds.unknown))
            break;
        listing_add_integer(rows, vector_integer(bounds.low, 0));
        listing_add_integer(rows, vector_integer(bounds.high, 0));
        return;
    }
    listing_skip(rows, 2);
}

/* Fills PART_COLUMNS. */
static void add_part(Listing *rows, Arena *scratch, const Table *table, const CatalogPart *part)
{
    Summary summary = summary_to_list(part);
    PartFileId file = part->pieces.items->file;
    listing_add_str(rows, part->is_damaged ? part->partition : partition_text(rows->context, scratch, table, part));
    listing_add_str(rows, catalog_part_name(scratch, part));
    listing_skip(rows, 1);
    listing_add_text(rows, file.transaction ? "File" : "Inline");
    listing_add_integer(rows, true);
    listing_add_integer(rows, summary.granule_count);
    listing_add_integer(rows, part->rows);
    listing_add_integer(rows, catalog_part_bytes(part));
    listing_add_integer(rows, catalog_part_bytes(part));
    listing_add_integer(rows, summary.uncompressed_bytes);
    listing_add_integer(rows, part->commit_time);
    add_time_bounds(rows, scratch, table, part, TYPE_DATE);
    add_time_bounds(rows, scratch, table, part, TYPE_DATETIME);
    listing_add_str(rows, part->partition);
    listing_add_integer(rows, part->first_block);
    listing_add_integer(rows, part->last_block);
    listing_add_integer(rows, part->level);
    listing_add_integer(rows, part->mutation ? part->mutation : part->first_block);
    listing_add_str(rows, table->stored.database);
    listing_add_str(rows, table->stored.name);
    listing_add_str(rows, table_engine_name(table));
    listing_add_str(rows, placement_disk(part));
    listing_add_text(rows, file.transaction ? folder_part_path(scratch, rows->context->host->data_folder, file) : "");
    listing_add_integer(rows, catalog_part_bytes(part));
    listing_add_str(rows, catalog_part_name(scratch, part));
    listing_skip(rows, 3);
}

static void add_parts(Listing *rows, Arena *scratch, const Table *table)
{
    for (u32 i = 0; engine_is_merge_tree(table->engine) && i < table->stored.parts.count; i++) {
        const CatalogPart *part = &table->stored.parts.items[i];
        add_part(rows, scratch, table, part);
        listing_add_integer(rows, summary_to_list(part).deleted_rows > 0);
        listing_add_integer(rows, true);
    }
}

static void fill_parts(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITH_PARTS, add_parts);
}

const SystemTable system_parts = { "parts", "SystemParts",
                                   "The parts of MergeTree tables. A part that has been replaced is not shown.",
                                   PART_COLUMNS ", has_lightweight_delete UInt8, visible UInt8", fill_parts };

/* Values of varying size have to be read. */
static u64 uncompressed_bytes(Context *context, Arena *arena, const Table *table, u32 position, Part *part)
{
    const Type *type = table->fields.items[position].type;
    if (layout_is_fixed(type->layout))
        return part_rows(part) * (type->width + type->nullable);
    Arena *scratch = arena_child(arena);
    u64 bytes = 0;
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        context_check(context);
        if (!stored_is_dead(scratch, part, segment)) {
            const Vector *values = stored_read(scratch, table, position, stored_segment(part, segment));
            bytes += vector_bytes(vector_flatten(scratch, values));
        }
        arena_reset(scratch);
    }
    return bytes;
}

ColumnSize column_size(Context *context, const Table *table, u32 position, const CatalogPart *record, bool reads_values)
{
    Arena *arena = arena_child(context->arena);
    Part *part = stored_open(context, arena, record);
    ColumnSize size = { part_column_bytes(part, table->columns[position].id) };
    if (size.compressed && reads_values)
        size.uncompressed = uncompressed_bytes(context, arena, table, position, part);
    arena_destroy(arena);
    return size;
}

static void add_parts_columns(Listing *rows, Arena *scratch, const Table *table)
{
    bool reads_values = is_any_scanned(rows, "column_data_uncompressed_bytes");
    Arena *arena = arena_child(scratch);
    for (u32 i = 0; engine_is_merge_tree(table->engine) && i < table->stored.parts.count; i++) {
        const CatalogPart *part = &table->stored.parts.items[i];
        FOR_EACH (field, table->fields) {
            ColumnSize size = column_size(rows->context, table, field->id, part, reads_values);
            if (!size.compressed)
                continue;
            add_part(rows, arena, table, part);
            listing_add_str(rows, field->name);
            listing_add_text(rows, type_name(arena, field->type));
            listing_add_integer(rows, field->id + 1);
            listing_add_str(rows, table_column_default_kind(&table->columns[field->id]));
            listing_add_str(rows, table_column_default_text(arena, &table->columns[field->id]));
            listing_add_integer(rows, size.compressed);
            listing_add_integer(rows, size.compressed);
            listing_add_integer(rows, size.uncompressed);
            listing_skip(rows, 1);
            listing_add_text(rows, "Default");
            arena_reset(arena);
        }
    }
}

static void fill_parts_columns(Context *context, Listing *rows)
{
    add_each_table(context, rows, WITH_PARTS, add_parts_columns);
}

const SystemTable system_parts_columns = {
    "parts_columns", "SystemPartsColumns", "The columns that each part of a MergeTree table holds.",
    PART_COLUMNS ", column String, type String, column_position UInt64, default_kind String,"
                 " default_expression String, column_bytes_on_disk UInt64, column_data_compressed_bytes UInt64,"
                 " column_data_uncompressed_bytes UInt64, column_marks_bytes UInt64, serialization_kind String",
    fill_parts_columns
};

/* System tables that describe what is stored. */
#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/lookup.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/engines/system/system.h"
#include "sql/host.h"
#include "sql/syntax/print.h"

static void fill_databases(Context *context, Listing *rows)
{
    CatalogNames names = lookup_databases(context);
    FOR_EACH (name, names) {
        const char *engine = database_is_information_schema(*name) ? "Memory" : "Atomic";
        listing_add_str(rows, *name);
        listing_add_text(rows, engine);
        listing_skip(rows, 3);
        listing_add_text(rows, engine);
        listing_add_str(rows, catalog_database_comment(context->host->catalog(context), context->arena, *name));
        listing_add_integer(rows, false);
        listing_add_str(rows, *name);
    }
}

const SystemTable system_databases = {
    "databases",
    "SystemDatabases",
    "The databases.",
    "name String, engine String, data_path String, metadata_path String, uuid UUID, engine_full String,"
    " comment String, is_external UInt8, database String",
    fill_databases,
    .hidden_count = 1
};

/* Fills what is left of a row, whose last column repeats a name. */
static void finish_row(Listing *rows, Str name)
{
    listing_skip(rows, rows->fields.count - rows->next_column - 1);
    listing_add_str(rows, name);
}

static void add_dependents(Listing *rows, Arena *scratch, const Table *table)
{
    CatalogTables dependents = { 0 };
    if (is_any_scanned(rows,
                       "dependencies_database dependencies_table loading_dependent_database loading_dependent_table"))
        dependents = catalog_list_dependents(rows->context->host->catalog(rows->context), scratch,
                                             (CatalogName){ table->stored.database, table->stored.name });
    for (u32 turn = 0; turn < 2; turn++) {
        Names databases = { 0 };
        Names names = { 0 };
        FOR_EACH (dependent, dependents) {
            if (str_starts_with(dependent->definition, STR("CREATE MATERIALIZED VIEW ")) != (turn == 0) ||
                !is_shown(rows->context, dependent))
                continue;
            LIST_ADD(scratch, &databases, dependent->database);
            LIST_ADD(scratch, &names, dependent->name);
        }
        add_texts(rows, databases);
        add_texts(rows, names);
    }
}

static void add_table_totals(Listing *rows, CatalogParts parts)
{
    u64 row_count = 0, bytes = 0, uncompressed_bytes = 0, granules = 0;
    FOR_EACH (part, parts) {
        Summary summary = summary_to_list(part);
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
    listing_add_str(rows, create->materialized ? STR("MaterializedView") : table_engine_name(table));
    listing_add_str(rows, create->comment);
    listing_add_integer(rows, table->definition->temporary);
    listing_add_integer(rows, table->stored.create_time);
    listing_add_sql(rows, scratch, buffer_finish(&create_text));
    listing_add_sql(rows, scratch, buffer_finish(&engine_text));
    listing_add_sql(rows, scratch, buffer_finish(&select_text));
    bool is_merge_tree = engine_is_merge_tree(table->engine);
    listing_add_sql(rows, scratch, table->partition_key.text);
    listing_add_sql(rows, scratch, is_merge_tree ? table->sorting_key.text : STR(""));
    listing_add_sql(rows, scratch,
                    is_merge_tree || table->engine == ENGINE_KEY_VALUE ? table->primary_key.text : STR(""));
    listing_add_sql(rows, scratch, table->sampling_key.text);
    Str policy = table->settings.storage_policy;
    listing_add_str(rows, is_merge_tree && !policy.size ? STR("default") : policy);
    add_uuid(rows, table->stored.id);
    listing_skip(rows, 2);
    listing_add_integer(rows, engine_has_parts(table->engine) && table->engine != ENGINE_DICTIONARY);
    listing_add_str(rows, create->to.database);
    listing_add_str(rows, create->to.name);
    add_dependents(rows, scratch, table);
    if (table->engine <= ENGINE_NULL && table->engine != ENGINE_KEY_VALUE)
        add_table_totals(rows, table->stored.parts);
    finish_row(rows, table->stored.name);
}

static void add_built_in(Listing *rows, const char *database, Str name, const char *engine, const char *comment)
{
    if (!access_shows(rows->context, (TableName){ str_of(database), name }))
        return;
    listing_add_text(rows, database);
    listing_add_str(rows, name);
    listing_add_text(rows, engine);
    listing_add_text(rows, comment);
    finish_row(rows, name);
}

static void fill_tables(Context *context, Listing *rows)
{
    bool needs_parts =
        is_any_scanned(rows, "total_rows total_bytes total_bytes_uncompressed parts active_parts total_marks");
    add_each_table(context, rows, needs_parts ? WITH_PARTS : WITHOUT_PARTS, add_table);
    for (const SystemTable *const *table = system_tables; *table; table++)
        add_built_in(rows, SYSTEM_DATABASE, str_of((*table)->name), (*table)->engine, (*table)->comment);
    Names views = information_schema_names(context->arena);
    FOR_EACH (view, views) {
        add_built_in(rows, "INFORMATION_SCHEMA", *view, "View", "");
        add_built_in(rows, "information_schema", *view, "View", "");
    }
}

const SystemTable system_tables_table = {
    "tables",
    "SystemTables",
    "The tables of every database.",
    "database String, name String, engine String, comment String, is_temporary UInt8,"
    " metadata_modification_time DateTime, create_table_query String, engine_full String, as_select String,"
    " partition_key String, sorting_key String, primary_key String, sampling_key String, storage_policy String,"
    " uuid UUID, data_paths Array(String), metadata_path String, has_own_data UInt8, target_database String,"
    " target_table String, dependencies_database Array(String), dependencies_table Array(String),"
    " loading_dependent_database Array(String), loading_dependent_table Array(String), total_rows Nullable(UInt64),"
    " total_bytes Nullable(UInt64), total_bytes_uncompressed Nullable(UInt64), parts Nullable(UInt64),"
    " active_parts Nullable(UInt64), total_marks Nullable(UInt64), lifetime_rows Nullable(UInt64),"
    " lifetime_bytes Nullable(UInt64), table String",
    fill_tables,
    .hidden_count = 1
};

static void add_whether_in_key(Listing *rows, const TableKey *key, ColumnId position)
{
    listing_add_integer(rows, table_key_reads(rows->context, key, position));
}

static void add_precision(Listing *rows, const Type *type)
{
    bool is_integer = type_is_integer(type);
    bool is_exact = is_integer || type->id == TYPE_DECIMAL;
    listing_add_optional(rows, type->id == TYPE_FIXED_STRING, type->length);
    listing_add_optional(rows, is_exact, is_integer ? 8 * type->width : type->precision);
    listing_add_optional(rows, is_exact, is_integer ? 2 : 10);
    listing_add_optional(rows, is_exact, type->scale);
    listing_add_optional(rows, type_is_date(type) || type_is_datetime(type), type->scale);
}

static void add_column_size(Listing *rows, const Table *table, u32 position)
{
    bool reads_values = is_any_scanned(rows, "data_uncompressed_bytes");
    ColumnSize total = { 0 };
    for (u32 i = 0; position < table->fields.count && i < table->stored.parts.count; i++) {
        ColumnSize size = column_size(rows->context, table, position, &table->stored.parts.items[i], reads_values);
        total.compressed += size.compressed;
        total.uncompressed += size.uncompressed;
    }
    listing_add_integer(rows, total.compressed);
    listing_add_integer(rows, total.uncompressed);
}

static void add_field(Listing *rows, Arena *scratch, Str database, Str table, const Field *field)
{
    listing_add_str(rows, database);
    listing_add_str(rows, table);
    listing_add_str(rows, field->name);
    listing_add_text(rows, type_name(scratch, field->type));
    listing_add_integer(rows, field->id + 1);
    add_precision(rows, field->type);
}

static void add_columns(Listing *rows, Arena *scratch, const Table *table)
{
    if (!access_allows(rows->context, PRIVILEGE_SHOW_COLUMNS, table_name(table)))
        return;
    for (u32 place = 0; place < table->order.count; place++) {
        u32 i = table->order.items[place];
        Field field = { place, table->declared.items[i].name, table->declared.items[i].type };
        const TableColumn *column = &table->columns[i];
        Str codecs = table_column_codec_text(scratch, column);
        add_field(rows, scratch, table->definition->target.database, table->stored.name, &field);
        listing_add_str(rows, table_column_default_kind(column));
        listing_add_sql(rows, scratch, table_column_default_text(scratch, column));
        listing_add_str(rows, column->definition->comment);
        add_whether_in_key(rows, &table->partition_key, i);
        add_whether_in_key(rows, &table->sorting_key, i);
        add_whether_in_key(rows, &table->primary_key, i);
        add_whether_in_key(rows, &table->sampling_key, i);
        listing_add_str(rows, codecs.size ? str_format(scratch, "CODEC(%.*s)", STR_ARG(codecs)) : codecs);
        add_column_size(rows, table, i);
        finish_row(rows, field.name);
    }
}

static void fill_columns(Context *context, Listing *rows)
{
    bool needs_parts = is_any_scanned(rows, "data_compressed_bytes data_uncompressed_bytes");
    add_each_table(context, rows, needs_parts ? WITH_PARTS : WITHOUT_PARTS, add_columns);
    for (const SystemTable *const *table = system_tables; *table; table++) {
        if (!access_shows(context, (TableName){ STR(SYSTEM_DATABASE), str_of((*table)->name) }))
            continue;
        Fields fields = structure_parse(context->arena, str_of((*table)->structure));
        FOR_EACH (field, fields) {
            add_field(rows, context->arena, STR(SYSTEM_DATABASE), str_of((*table)->name), field);
            finish_row(rows, field->name);
        }
    }
}

const SystemTable system_columns = {
    "columns",
    "SystemColumns",
    "The columns of every table.",
    "database String, table String, name String, type String, position UInt64,"
    " character_octet_length Nullable(UInt64), numeric_precision Nullable(UInt64),"
    " numeric_precision_radix Nullable(UInt64), numeric_scale Nullable(UInt64), datetime_precision Nullable(UInt64),"
    " default_kind String,"
    " default_expression String, comment String, is_in_partition_key UInt8, is_in_sorting_key UInt8,"
    " is_in_primary_key UInt8, is_in_sampling_key UInt8, compression_codec String,"
    " data_compressed_bytes UInt64, data_uncompressed_bytes UInt64, marks_bytes UInt64, column String",
    fill_columns,
    .hidden_count = 1
};

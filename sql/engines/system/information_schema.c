/* The views of information_schema. Each view, and each of its columns, has a name in either letter case. */
#include <ctype.h>

#include "sql/engines/system/system.h"

#define AS_NO_OR_YES(value) "CAST(" value ", 'Enum8(\\'NO\\' = 0, \\'YES\\' = 1)')"

typedef struct {
    const char *name;
    const char *value; /* NULL for a string that is always NULL */
} StandardColumn;

static const StandardColumn columns_view[] = {
    { "table_catalog", "database" },
    { "table_schema", "database" },
    { "table_name", "table" },
    { "column_name", "name" },
    { "ordinal_position", "position" },
    { "column_default", "default_expression" },
    { "is_nullable", "toString(type LIKE 'Nullable(%' OR type LIKE 'LowCardinality(Nullable(%')" },
    { "data_type", "type" },
    { "character_maximum_length", "character_octet_length" },
    { "character_octet_length", "character_octet_length" },
    { "numeric_precision", "numeric_precision" },
    { "numeric_precision_radix", "numeric_precision_radix" },
    { "numeric_scale", "numeric_scale" },
    { "datetime_precision", "datetime_precision" },
    { "character_set_catalog" },
    { "character_set_schema" },
    { "character_set_name" },
    { "collation_catalog" },
    { "collation_schema" },
    { "collation_name" },
    { "domain_catalog" },
    { "domain_schema" },
    { "domain_name" },
    { "extra", "toNullable(multiIf(default_kind = 'DEFAULT', 'DEFAULT_GENERATED', default_kind = 'MATERIALIZED',"
               " 'STORED GENERATED', default_kind = 'ALIAS', 'VIRTUAL GENERATED', ''))" },
    { "column_comment", "comment" },
    { "column_type", "type" },
    { 0 },
};

static const StandardColumn engines_view[] = { { "engine", "name" }, { "support", "'YES'" }, { 0 } };

static const StandardColumn keys_view[] = {
    { "constraint_catalog", "'def'" },
    { "constraint_schema", "database" },
    { "constraint_name", "toNullable('PRIMARY')" },
    { "table_catalog", "'def'" },
    { "table_schema", "database" },
    { "table_name", "table" },
    { "column_name", "toNullable(name)" },
    { "ordinal_position", "toUInt32(position)" },
    { "position_in_unique_constraint", "CAST(NULL, 'Nullable(UInt32)')" },
    { "referenced_table_schema" },
    { "referenced_table_name" },
    { "referenced_column_name" },
    { 0 },
};

static const StandardColumn references_view[] = {
    { "constraint_catalog", "''" },
    { "constraint_schema", "''" },
    { "constraint_name" },
    { "unique_constraint_catalog", "''" },
    { "unique_constraint_schema", "''" },
    { "unique_constraint_name" },
    { "match_option", "''" },
    { "update_rule", "''" },
    { "delete_rule", "''" },
    { "table_name", "''" },
    { "referenced_table_name", "''" },
    { 0 },
};

static const StandardColumn schemata_view[] = {
    { "catalog_name", "name" },
    { "schema_name", "name" },
    { "schema_owner", "'default'" },
    { "default_character_set_catalog" },
    { "default_character_set_schema" },
    { "default_character_set_name" },
    { "sql_path" },
    { 0 },
};

static const StandardColumn tables_view[] = {
    { "table_catalog", "database" },
    { "table_schema", "database" },
    { "table_name", "name" },
    { "table_type", "multiIf(is_temporary, 'LOCAL TEMPORARY', engine LIKE '%View', 'VIEW', engine LIKE 'System%',"
                    " 'SYSTEM VIEW', has_own_data = 0, 'FOREIGN TABLE', 'BASE TABLE')" },
    { "table_rows", "total_rows" },
    { "data_length", "total_bytes" },
    { "index_length", "toNullable(toUInt64(0))" },
    { "table_collation", "toNullable('utf8mb4_0900_ai_ci')" },
    { "table_comment", "toNullable(comment)" },
    { 0 },
};

static const StandardColumn views_view[] = {
    { "table_catalog", "database" },
    { "table_schema", "database" },
    { "table_name", "name" },
    { "view_definition", "as_select" },
    { "check_option", "'NONE'" },
    { "is_updatable", AS_NO_OR_YES("0") },
    { "is_insertable_into", AS_NO_OR_YES("engine = 'MaterializedView'") },
    { "is_trigger_updatable", AS_NO_OR_YES("0") },
    { "is_trigger_deletable", AS_NO_OR_YES("0") },
    { "is_trigger_insertable_into", AS_NO_OR_YES("0") },
    { 0 },
};

typedef struct {
    const char *name;
    const StandardColumn *columns;
    const char *from;
} StandardView;

static const StandardView views[] = {
    { "columns", columns_view, "system.columns" },
    { "engines", engines_view, "system.table_engines" },
    { "key_column_usage", keys_view, "system.columns WHERE is_in_primary_key" },
    { "referential_constraints", references_view, "system.one WHERE 0" },
    { "schemata", schemata_view, "system.databases" },
    { "tables", tables_view, "system.tables" },
    { "views", views_view, "system.tables WHERE engine LIKE '%View'" },
};

static Str capitals(Arena *arena, Str name)
{
    char *copy = (char *)str_copy(arena, name).data;
    for (size_t i = 0; i < name.size; i++)
        copy[i] = (char)toupper(copy[i]);
    return (Str){ copy, name.size };
}

static Str definition_of(Arena *arena, const StandardView *view)
{
    Buffer text = { arena };
    buffer_add_text(&text, "CREATE VIEW _ AS SELECT");
    for (const StandardColumn *column = view->columns; column->name; column++)
        buffer_printf(&text, "%s %s AS %s", column == view->columns ? "" : ",",
                      column->value ? column->value : "CAST(NULL, 'Nullable(String)')", column->name);
    for (const StandardColumn *column = view->columns; column->name; column++)
        buffer_printf(&text, ", %s AS %s", column->name, capitals(arena, str_of(column->name)).data);
    buffer_printf(&text, " FROM %s", view->from);
    return buffer_finish(&text);
}

const CatalogTable *information_schema_view(Arena *arena, TableName name)
{
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (str_is(name.name, views[i].name) || str_equal(name.name, capitals(arena, str_of(views[i].name))))
            return ARENA_NEW(arena, CatalogTable, .database = str_copy(arena, name.database),
                             .name = str_copy(arena, name.name), .definition = definition_of(arena, &views[i]));
    return NULL;
}

Names information_schema_names(Arena *arena)
{
    Names names = { 0 };
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        LIST_ADD(arena, &names, capitals(arena, str_of(views[i].name)));
        LIST_ADD(arena, &names, str_of(views[i].name));
    }
    return names;
}

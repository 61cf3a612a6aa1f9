/* The views of information_schema. Each view, and each of its columns, has a name in either letter case. */
#include <ctype.h>

#include "sql/engines/system/system.h"

#define NO_TEXT "CAST(NULL, 'Nullable(String)')"
#define NO_YES ", 'Enum8(\\'NO\\' = 0, \\'YES\\' = 1)')"
#define OF_TABLE(name) "database table_catalog; database table_schema; " name " table_name; "

typedef struct {
    const char *name;
    const char *columns; /* separated by semicolons: each an expression, a space and a name */
    const char *from;
} StandardView;

static const StandardView views[] = {
    { "columns",
      OF_TABLE(
          "table") "name column_name; position ordinal_position; default_expression column_default;"
                   " toString(type LIKE 'Nullable(%' OR type LIKE 'LowCardinality(Nullable(%') is_nullable; type "
                   "data_type;"
                   " character_octet_length character_maximum_length; character_octet_length character_octet_length;"
                   " numeric_precision numeric_precision; numeric_precision_radix numeric_precision_radix;"
                   " numeric_scale numeric_scale; datetime_precision datetime_precision; " NO_TEXT
                   " character_set_catalog; " NO_TEXT " character_set_schema; " NO_TEXT " character_set_name; " NO_TEXT
                   " collation_catalog; " NO_TEXT " collation_schema; " NO_TEXT " collation_name; " NO_TEXT
                   " domain_catalog; " NO_TEXT " domain_schema; " NO_TEXT " domain_name;"
                   " toNullable(multiIf(default_kind = 'DEFAULT', 'DEFAULT_GENERATED', default_kind = 'MATERIALIZED',"
                   " 'STORED GENERATED', default_kind = 'ALIAS', 'VIRTUAL GENERATED', '')) extra;"
                   " comment column_comment; type column_type",
      "system.columns" },
    { "engines", "name engine; 'YES' support", "system.table_engines" },
    { "key_column_usage",
      "'def' constraint_catalog; database constraint_schema; toNullable('PRIMARY') constraint_name;"
      " 'def' table_catalog; database table_schema; table table_name; toNullable(name) column_name;"
      " toUInt32(position) ordinal_position; CAST(NULL, 'Nullable(UInt32)') position_in_unique_constraint; " NO_TEXT
      " referenced_table_schema; " NO_TEXT " referenced_table_name; " NO_TEXT " referenced_column_name",
      "system.columns WHERE is_in_primary_key" },
    { "referential_constraints",
      "'' constraint_catalog; '' constraint_schema; " NO_TEXT " constraint_name; '' unique_constraint_catalog;"
      " '' unique_constraint_schema; " NO_TEXT " unique_constraint_name; '' match_option; '' update_rule;"
      " '' delete_rule; '' table_name; '' referenced_table_name",
      "system.one WHERE 0" },
    { "schemata",
      "name catalog_name; name schema_name; 'default' schema_owner; " NO_TEXT " default_character_set_catalog; " NO_TEXT
      " default_character_set_schema; " NO_TEXT " default_character_set_name; " NO_TEXT " sql_path",
      "system.databases" },
    { "tables",
      OF_TABLE(
          "name") "multiIf(is_temporary, 'LOCAL TEMPORARY', engine LIKE '%View', 'VIEW', engine LIKE 'System%',"
                  " 'SYSTEM VIEW', has_own_data = 0, 'FOREIGN TABLE', 'BASE TABLE') table_type; total_rows table_rows;"
                  " total_bytes data_length; toNullable(toUInt64(0)) index_length;"
                  " toNullable('utf8mb4_0900_ai_ci') table_collation; toNullable(comment) table_comment",
      "system.tables" },
    { "views",
      OF_TABLE("name") "as_select view_definition; 'NONE' check_option; CAST(0" NO_YES " is_updatable;"
                       " CAST(engine = 'MaterializedView'" NO_YES " is_insertable_into; CAST(0" NO_YES
                       " is_trigger_updatable;"
                       " CAST(0" NO_YES " is_trigger_deletable; CAST(0" NO_YES " is_trigger_insertable_into",
      "system.tables WHERE engine LIKE '%View'" },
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
    Buffer repeats = { arena };
    buffer_add_text(&text, "CREATE VIEW _ AS SELECT ");
    for (Str rest = str_of(view->columns); rest.size;) {
        Str column = str_take_until(&rest, ';');
        size_t split = (const char *)memrchr(column.data, ' ', column.size) - column.data;
        Str name = str_slice(column, split + 1, column.size - split - 1);
        buffer_printf(&text, "%.*s AS %.*s%s", (int)split, column.data, STR_ARG(name), rest.size ? "," : "");
        buffer_printf(&repeats, ", %.*s AS %s", STR_ARG(name), capitals(arena, name).data);
    }
    buffer_printf(&text, "%s FROM %s", buffer_finish(&repeats).data, view->from);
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

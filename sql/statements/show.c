/* SHOW, as a SELECT from a system table. */
#include "sql/statements/kinds.h"
#include "sql/syntax/print.h"

static void add_equals(Buffer *sql, const char *column, Str value)
{
    buffer_printf(sql, " AND %s = ", column);
    buffer_add_quoted(sql, value, '\'');
}

static const char indexes_query[] =
    "SELECT table, 1 AS non_unique, key_name, seq_in_index, pk_col, collation, 0 AS cardinality, NULL AS sub_part,"
    " NULL AS packed, NULL AS `null`, index_type, '' AS comment, '' AS index_comment, 'YES' AS visible, expression"
    " FROM (SELECT database, name AS table, 'PRIMARY' AS key_name, toUInt64(place) AS seq_in_index, pk_col,"
    " toNullable('A') AS collation, 'PRIMARY' AS index_type, '' AS expression FROM system.tables"
    " ARRAY JOIN splitByString(', ', primary_key) AS pk_col, arrayEnumerate(splitByString(', ', primary_key)) AS place"
    " WHERE primary_key != ''"
    " UNION ALL SELECT database, table, name, 1, '', NULL, upper(type), expr FROM system.data_skipping_indices) WHERE "
    "1";

/* Writes the query up to a WHERE clause that more conditions can follow, and returns its order. */
static const char *write_source(Context *context, Buffer *sql, const Statement *statement)
{
    const Show *show = &statement->show;
    TableName target = lookup_qualify(context, statement->target);
    switch (show->kind) {
    case SHOW_TABLES:
        lookup_need_database(context, target.database);
        buffer_printf(sql, "SELECT name%s FROM system.tables WHERE 1", show->full ? ", engine" : "");
        if (statement->temporary)
            buffer_add_text(sql, " AND is_temporary");
        else
            add_equals(sql, "database", target.database);
        break;
    case SHOW_SETTING:
        settings_find(target.name);
        buffer_add_text(sql, "SELECT value FROM system.settings WHERE 1");
        add_equals(sql, "name", target.name);
        break;
    case SHOW_DATABASES:
        buffer_add_text(sql, "SELECT name FROM system.databases WHERE 1");
        break;
    case SHOW_COLUMNS:
        buffer_add_text(sql, "SELECT name AS field, type, if(type LIKE '%Nullable(%', 'YES', 'NO') AS `null`,"
                             " multiIf(is_in_primary_key, 'PRI SOR', is_in_sorting_key, 'SOR', '') AS key,"
                             " if(default_kind = '', NULL, default_expression) AS `default`, '' AS extra"
                             " FROM system.columns WHERE 1");
        add_equals(sql, "database", target.database);
        add_equals(sql, "table", target.name);
        break;
    case SHOW_PROCESSLIST:
        buffer_add_text(sql, "SELECT * FROM system.processes WHERE 1");
        return "elapsed DESC";
    case SHOW_SETTINGS:
        buffer_printf(sql, "SELECT name, type, value FROM system.settings WHERE %s", show->changed ? "changed" : "1");
        break;
    case SHOW_FUNCTIONS:
        buffer_add_text(sql, "SELECT * FROM system.functions WHERE 1");
        break;
    case SHOW_DICTIONARIES:
        lookup_need_database(context, target.database);
        buffer_add_text(sql, "SELECT name FROM system.dictionaries WHERE 1");
        add_equals(sql, "database", target.database);
        break;
    case SHOW_INDEXES:
        buffer_add_text(sql, indexes_query);
        add_equals(sql, "database", target.database);
        add_equals(sql, "table", target.name);
        return "index_type, expression, seq_in_index";
    case SHOW_CLUSTERS:
        buffer_add_text(sql, "SELECT DISTINCT cluster FROM system.clusters WHERE 1");
        return "cluster";
    case SHOW_MERGES:
        buffer_add_text(sql, "SELECT table, database, round(took * (1 - done) / done, 2) AS estimate_complete,"
                             " round(took, 2) AS elapsed, round(done * 100, 2) AS progress, is_mutation,"
                             " formatReadableSize(total_size_bytes_compressed) AS size_compressed,"
                             " formatReadableSize(memory) AS memory_usage FROM (SELECT *, table AS name,"
                             " elapsed AS took, progress AS done, memory_usage AS memory FROM system.merges) WHERE 1");
        return "elapsed DESC";
    case SHOW_ENGINES:
        buffer_add_text(sql, "SELECT * FROM system.table_engines WHERE 1");
        break;
    }
    return "name";
}

void run_show(Context *context, const Statement *statement)
{
    const Show *show = &statement->show;
    Buffer sql = { context->arena };
    const char *order = write_source(context, &sql, statement);
    if (show->match) {
        buffer_printf(&sql, " AND %s(name, ", show->match);
        buffer_add_quoted(&sql, show->pattern, '\'');
        buffer_add_byte(&sql, ')');
    }
    if (statement->where) {
        buffer_add_text(&sql, " AND (");
        print_node(&sql, statement->where);
        buffer_add_byte(&sql, ')');
    }
    buffer_printf(&sql, " ORDER BY %s", order);
    if (show->limit) {
        buffer_add_text(&sql, " LIMIT ");
        print_node(&sql, show->limit);
    }
    answer_with_plan(context, plan_of_text(context, &sql));
}

#include "sql/engines/merge_engine.h"

#include "runtime/column/builder.h"
#include "sql/access/access.h"
#include "sql/analysis/analyze.h"
#include "sql/analysis/scope.h"
#include "sql/engines/lookup.h"
#include "sql/exec/evaluator.h"
#include "sql/functions/arguments.h"
#include "sql/host.h"

Field *field_named(Fields fields, Str name)
{
    FOR_EACH (field, fields)
        if (str_equal(field->name, name))
            return field;
    return NULL;
}

static const Vector *match_names(Context *context, CatalogTables tables, bool of_database, Str pattern)
{
    Builder names = builder_start(context->arena, type_of(TYPE_STRING), tables.count);
    FOR_EACH (table, tables)
        builder_add_view(&names, of_database ? table->database : table->name);
    const Vector *column = builder_finish(&names);
    const Expr *test =
        EXPR_CALL_OF(context, "match", expr_column(context, 0, column->type), expr_string(context, pattern));
    return evaluate(context, context->arena, test, &(Block){ tables.count, 1, &column });
}

/* A view with parameters has no columns, and is left out. */
static Tables find_tables(Context *context, MergedTables merged)
{
    if (!merged.database_is_pattern)
        lookup_need_database(context, merged.database);
    CatalogTables all = catalog_list_tables(context->host->catalog(context), context->arena);
    const Vector *named = match_names(context, all, false, merged.pattern);
    const Vector *placed = merged.database_is_pattern ? match_names(context, all, true, merged.database) : NULL;
    Tables tables = { 0 };
    for (u32 i = 0; i < all.count; i++) {
        const CatalogTable *stored = &all.items[i];
        bool is_placed = placed ? vector_integer(placed, i) && !database_is_temporary(stored->database)
                                : str_equal(stored->database, merged.database);
        if (!is_placed || !vector_integer(named, i) || stored->id == merged.own_id ||
            !access_shows(context, (TableName){ stored->database, stored->name }))
            continue;
        const Table *table = table_reload(context, stored->id, false);
        if (table && table->declared.count)
            LIST_ADD(context->arena, &tables, table);
    }
    return tables;
}

static Fields all_columns(Context *context, Tables tables)
{
    if (!tables.count)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "No table's name matches the pattern, so the columns are not known");
    Fields fields = { 0 };
    FOR_EACH (table, tables) {
        FOR_EACH (position, (*table)->order) {
            const Field *field = &(*table)->declared.items[*position];
            Field *known = field_named(fields, field->name);
            if (table_default_kind(*table, *position) == DEFAULT_EPHEMERAL)
                continue;
            if (known)
                known->type = common_type(context, (const Type *[]){ known->type, field->type }, 2);
            else
                LIST_ADD(context->shared, &fields, (Field){ fields.count, field->name, field->type });
        }
    }
    return fields;
}

static void add_origin(Context *context, Rel *project, TableName name)
{
    const Type *type = type_with_flags(context->shared, type_of(TYPE_STRING), false, true);
    rel_add_expr(context, project, STR("_table"), expr_cast(context, expr_string(context, name.name), type, CAST_SQL));
    rel_add_expr(context, project, STR("_database"),
                 expr_cast(context, expr_string(context, name.database), type, CAST_SQL));
}

static Rel *select_columns(Context *context, const Table *table, Fields fields, const TableSource *source)
{
    TableSource from = { table_name(table), .sample = source->sample, .sample_offset = source->sample_offset,
                         .final =
                             source->final && (engine_takes_final(table->engine) || table->engine == ENGINE_MERGE ||
                                               table->engine == ENGINE_DISTRIBUTED) };
    Select *select = ARENA_NEW(context->shared, Select, .from = arena_copy(context->shared, &from, sizeof from));
    FOR_EACH (field, fields) {
        u32 position = table_find_column(table, field->name);
        if (position != NO_COLUMN && table_default_kind(table, position) != DEFAULT_EPHEMERAL)
            LIST_ADD(context->shared, &select->columns, node_word(context->shared, field->name));
    }
    if (!select->columns.count)
        LIST_ADD(context->shared, &select->columns, node_natural(context->shared, 1));
    return analyze_view(context, select, table->stored.database);
}

/* A column that the rows lack has its type's default. */
static Rel *conform(Context *context, Rel *rows, Fields fields, TableName origin)
{
    Rel *project = rel_new(context, REL_PROJECT, rows);
    FOR_EACH (field, fields) {
        const Field *found = field_named(rows->fields, field->name);
        rel_add_expr(context, project, field->name,
                     found ? expr_cast(context, expr_column(context, found->id, found->type), field->type, CAST_SQL)
                           : expr_default(context, field->type));
    }
    add_origin(context, project, origin);
    return project;
}

TableRows merge_engine_rows(Context *context, MergedTables merged, Fields fields, const TableSource *source)
{
    Tables tables = find_tables(context, merged);
    if (!fields.count)
        fields = all_columns(context, tables);
    LIST(Rel *) inputs = { 0 };
    FOR_EACH (table, tables) {
        context_check(context);
        LIST_ADD(context->arena, &inputs,
                 conform(context, select_columns(context, *table, fields, source), fields, table_name(*table)));
    }
    if (!inputs.count) {
        Rel *none = rel_scan(context, relation_of_blocks(context, STR("merge"), fields, NULL, 0));
        LIST_ADD(context->arena, &inputs, conform(context, none, fields, (TableName){ STR(""), STR("") }));
    }
    Rel *rows = plan_union(context, inputs.items, inputs.count);
    return (TableRows){ rows, rows->fields.count - fields.count };
}

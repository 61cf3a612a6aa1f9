#include "sql/engines/table.h"

#include "runtime/base/suggest.h"
#include "runtime/column/row_binary.h"
#include "sql/analysis/analyze.h"
#include "sql/functions/cast.h"
#include "sql/host.h"
#include "sql/syntax/print.h"
#include "storage/catalog/reader.h"

const Table *table_reload(Context *context, u64 id, bool with_parts)
{
    const CatalogTable *stored = catalog_get_table(context->host->catalog(context), context->shared, id,
                                                   with_parts ? WITH_PARTS : WITHOUT_PARTS);
    return stored ? table_resolve(context, stored) : NULL;
}

const Table *table_with_parts(Context *context, const Table *table, CatalogParts parts)
{
    Table *copy = arena_copy(context->shared, table, sizeof *table);
    copy->stored.parts = parts;
    copy->stored.part_count = parts.count;
    return copy;
}

u32 table_find_column(const Table *table, Str name)
{
    FOR_EACH (field, table->declared)
        if (str_equal(field->name, name))
            return field->id;
    return NO_COLUMN;
}

u32 table_find_column_id(const Table *table, u64 id)
{
    for (u32 i = 0; i < table->declared.count; i++)
        if (table->columns[i].id == id)
            return i;
    return NO_COLUMN;
}

u32 table_need_column(Context *context, const Table *table, Str name, ErrorCode code)
{
    u32 position = table_find_column(table, name);
    if (position != NO_COLUMN)
        return position;
    Suggestion nearest = { name };
    FOR_EACH (field, table->declared)
        suggestion_offer(&nearest, field->name);
    fail(code, "The table has no column `%.*s`%s", STR_ARG(name), suggestion_text(context->arena, &nearest));
}

const Vector *table_missing_value(Arena *arena, const Table *table, u32 position)
{
    Builder value = builder_start(arena, table->fields.items[position].type, 1);
    Cursor bytes = cursor_over(table->columns[position].missing, CORRUPTED_DATA, "A column's value for older rows");
    value_decode(&value, &bytes);
    return builder_finish(&value);
}

Str table_nested_name(const Field *field)
{
    Str rest = field->name;
    Str group = str_take_until(&rest, '.');
    return field->type->id == TYPE_ARRAY && rest.size ? group : STR("");
}

bool table_key_has_column(const TableKey *key, u32 position)
{
    FOR_EACH (expr, key->exprs)
        if ((*expr)->kind == EXPR_COLUMN && (*expr)->column == position)
            return true;
    return false;
}

bool table_key_reads(Context *context, const TableKey *key, u32 position)
{
    FOR_EACH (expr, key->exprs)
        if (expr_reads(context, *expr, position))
            return true;
    return false;
}

bool expr_reads(Context *context, const Expr *expr, u32 position)
{
    Exprs columns = expr_columns(context, expr);
    FOR_EACH (column, columns)
        if ((*column)->column == position)
            return true;
    return false;
}

bool table_column_is_key(Context *context, const Table *table, u32 position)
{
    return position == table->roles.version || position == table->roles.sign ||
           table_key_reads(context, &table->sorting_key, position) ||
           table_key_reads(context, &table->partition_key, position);
}

/* The unstored columns are numbered after `fields`. */
typedef struct {
    Context *context;
    const Table *table;
    Fields fields;
    u32 depth;
} Expansion;

static const Expr *analyze_expanding(Expansion *expansion, const Node *node);

static const Expr *alias_value(Expansion *expansion, u32 position)
{
    const Table *table = expansion->table;
    const Field *field = &table->declared.items[position];
    if (table_default_kind(table, position) == DEFAULT_EPHEMERAL)
        fail(NO_SUCH_COLUMN_IN_TABLE, "The column `%s` is EPHEMERAL, so it has no values to read", field->name.data);
    if (expansion->depth++ > table->declared.count)
        fail(CYCLIC_ALIASES, "The ALIAS column `%s` depends on itself", field->name.data);
    const Expr *value = analyze_expanding(expansion, table->columns[position].definition->default_value);
    expansion->depth--;
    return expr_cast(expansion->context, value, field->type, CAST_INSERT);
}

static const Expr *expand_alias(void *data, const Expr *expr)
{
    Expansion *expansion = data;
    if (expr->kind != EXPR_COLUMN || expr->column < expansion->fields.count)
        return NULL;
    return alias_value(expansion, expr->column - expansion->fields.count + expansion->table->fields.count);
}

static const Expr *analyze_expanding(Expansion *expansion, const Node *node)
{
    Context *context = expansion->context;
    const Table *table = expansion->table;
    context_check(context);
    Fields known = { expansion->fields.items, expansion->fields.count };
    for (u32 i = table->fields.count; i < table->declared.count; i++)
        LIST_ADD(context->arena, &known,
                 (Field){ known.count, table->declared.items[i].name, table->declared.items[i].type });
    const Expr *expr = analyze_table_expression(context, node, table_name(table), known);
    return known.count == expansion->fields.count ? expr : expr_rewrite(context, expr, expand_alias, expansion);
}

const Expr *table_analyze(Context *context, const Table *table, const Node *node, Fields fields)
{
    return analyze_expanding(&(Expansion){ context, table, fields }, node);
}

const Expr *table_analyze_stored(Context *context, const Table *table, const Node *node)
{
    Context neutral = *context;
    neutral.settings = &default_settings;
    return table_analyze(&neutral, table, node, table->fields);
}

const Expr *table_alias_value(Context *context, const Table *table, u32 position, Fields fields)
{
    return alias_value(&(Expansion){ context, table, fields }, position);
}

Str table_column_default_kind(const TableColumn *column)
{
    static const char *const names[] = { "", "DEFAULT", "MATERIALIZED", "ALIAS", "EPHEMERAL" };
    return str_of(names[column->definition->default_kind]);
}

Str table_column_default_text(Arena *arena, const TableColumn *column)
{
    return column->definition->default_value ? node_sql(arena, column->definition->default_value) : STR("");
}

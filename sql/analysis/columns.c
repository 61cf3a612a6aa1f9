/* The columns that a scope's tables offer, and how names find them. */
#include "sql/analysis/scope.h"

/* ClickHouse settles a name that two tables share in favour of the left one, but only in a join of two. */
#define MOST_TABLES_WITH_PREFERENCE 2
#define MOST_NAME_PARTS 8

static ScopeColumn *add_column(Scope *scope, Field field, u32 table)
{
    ScopeColumn *column = ARENA_NEW(scope->analysis->scratch, ScopeColumn, field, table);
    LIST_ADD(scope->analysis->scratch, &scope->columns, column);
    return column;
}

const ScopeTable *scope_add_table(Scope *scope, ScopeTable table)
{
    Arena *arena = scope->analysis->scratch;
    FOR_EACH (other, scope->tables)
        if (table.alias.size && str_equal(other->alias, table.alias))
            fail(MULTIPLE_EXPRESSIONS_FOR_ALIAS, "Two tables have the alias `%s`", table.alias.data);
    table.by_name = (NameMap){ arena };
    table.fields.count -= scope->tables.count ? 0 : scope->of_source.outer.count;
    for (u32 i = 0; i < table.fields.count; i++) {
        ScopeColumn *column = add_column(scope, table.fields.items[i], scope->tables.count);
        name_map_add(&table.by_name, column->field.name, column);
        LIST_ADD(arena, &table.columns, column);
        if (i < table.fields.count - table.hidden_count)
            LIST_ADD(arena, &scope->starred, column);
    }
    LIST_ADD(arena, &scope->tables, table);
    scope->has_tables = true;
    return &scope->tables.items[scope->tables.count - 1];
}

ScopeColumn *scope_make_column(Scope *scope, Str name, const Expr *column)
{
    Field field = { column->column, str_copy(scope->context->shared, name), column->type };
    ScopeColumn *made = add_column(scope, field, NO_TABLE);
    name_map_set(&scope->made_columns, field.name, made);
    return made;
}

bool table_is_named(const ScopeTable *table, const Str *parts, u32 count)
{
    if (count == 1)
        return str_equal(parts[0], table->alias) || str_equal(parts[0], table->name.name);
    return count == 0 ||
           (count == 2 && str_equal(parts[0], table->name.database) && str_equal(parts[1], table->name.name));
}

typedef struct {
    Arena *arena;
    Names parts;
    ScopeColumn *best;
    u32 used;
} Lookup;

/* The match that takes the most parts wins, and of those the first. A column's own name may hold dots. */
static void look_in(Lookup *lookup, const NameMap *columns, u32 qualifiers)
{
    const Str *parts = lookup->parts.items + qualifiers;
    Str name = parts[0];
    for (u32 own = 1; own <= MIN(MOST_NAME_PARTS, lookup->parts.count - qualifiers); own++) {
        if (own > 1)
            name = str_format(lookup->arena, "%s.%s", name.data, parts[own - 1].data);
        ScopeColumn *column = name_map_get(columns, name);
        if (column && qualifiers + own > lookup->used) {
            lookup->best = column;
            lookup->used = qualifiers + own;
        }
    }
}

ScopeColumn *scope_find_column(const Scope *scope, Names parts, u32 *used)
{
    Lookup lookup = { scope->analysis->scratch, parts };
    look_in(&lookup, &scope->made_columns, 0);
    FOR_EACH (table, scope->tables)
        if (parts.count > 1 && str_equal(table->alias, parts.items[0]))
            look_in(&lookup, &table->by_name, 1);
    for (u32 qualifiers = 0; qualifiers < MIN(parts.count, 3); qualifiers++) {
        FOR_EACH (table, scope->tables)
            if (table_is_named(table, parts.items, qualifiers))
                look_in(&lookup, &table->by_name, qualifiers);
    }
    *used = lookup.used;
    return lookup.best;
}

static bool needs_qualifier(const Scope *scope, const ScopeColumn *column)
{
    if (column->table == NO_TABLE)
        return false;
    u32 rivals = scope->tables.count > MOST_TABLES_WITH_PREFERENCE ? scope->tables.count : column->table;
    for (u32 i = 0; i < rivals; i++)
        if (i != column->table && name_map_get(&scope->tables.items[i].by_name, column->field.name))
            return true;
    return false;
}

void scope_check_unambiguous(const Scope *scope, const ScopeColumn *column)
{
    bool is_ambiguous = needs_qualifier(scope, column);
    for (u32 i = 0; !scope->context->settings->single_join_prefer_left_table && i < scope->tables.count; i++)
        is_ambiguous |= column->table < i && name_map_get(&scope->tables.items[i].by_name, column->field.name);
    if (is_ambiguous)
        fail(AMBIGUOUS_IDENTIFIER, "Several tables have a column `%.*s`; write the table's name before it",
             STR_ARG(column->field.name));
}

Str column_label(const Scope *scope, const ScopeColumn *column)
{
    if (!needs_qualifier(scope, column))
        return column->field.name;
    const ScopeTable *table = &scope->tables.items[column->table];
    Str qualifier = table->alias.size ? table->alias : table->name.name;
    if (!qualifier.size)
        return column->field.name;
    return str_format(scope->context->shared, "%s.%.*s", qualifier.data, STR_ARG(column->field.name));
}

const Expr *column_value(const Scope *scope, const ScopeColumn *column)
{
    return expr_column(scope->context, column->field.id, column->field.type);
}

/* Matches a SELECT's results with a table's columns. */
#include "sql/functions/cast.h"
#include "sql/statements/insertion.h"

Positions insertable_columns(Context *context, const Table *table)
{
    Positions positions = { 0 };
    FOR_EACH (position, table->order)
        if (table_default_kind(table, *position) <= DEFAULT_PLAIN)
            LIST_ADD(context->arena, &positions, *position);
    return positions;
}

static GivenColumn give(Context *context, const Field *result, const Field *column)
{
    const Expr *value = expr_column(context, result->id, result->type);
    if (!context->settings->insert_null_as_default && value->type->nullable && !column->type->nullable)
        return (GivenColumn){ expr_cast(context, value, column->type, CAST_SQL) };
    GivenColumn given = { expr_cast(context, value, column->type, CAST_INSERT) };
    if (value->type->nullable && !column->type->nullable)
        given.missing = EXPR_CALL_OF(context, "isNull", value);
    return given;
}

NewRows rows_by_position(Context *context, Rel *select, const Table *table, Positions filled)
{
    if (select->fields.count != filled.count)
        fail(NUMBER_OF_COLUMNS_DOESNT_MATCH, "The SELECT gives %u columns, and %u are to be filled",
             select->fields.count, filled.count);
    NewRows rows = { select, ARENA_ZEROED(context->arena, GivenColumn, table->declared.count) };
    for (u32 i = 0; i < filled.count; i++)
        rows.given[filled.items[i]] = give(context, &select->fields.items[i], &table->declared.items[filled.items[i]]);
    return rows;
}

NewRows rows_by_name(Context *context, Rel *select, const Table *table, bool is_strict)
{
    NewRows rows = { select, ARENA_ZEROED(context->arena, GivenColumn, table->declared.count) };
    FOR_EACH (result, select->fields) {
        u32 position = is_strict ? table_need_column(context, table, result->name, THERE_IS_NO_COLUMN)
                                 : table_find_column(table, result->name);
        if (position != NO_COLUMN && table_default_kind(table, position) != DEFAULT_ALIAS)
            rows.given[position] = give(context, result, &table->declared.items[position]);
    }
    return rows;
}

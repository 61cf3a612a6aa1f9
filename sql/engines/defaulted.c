#include "sql/engines/defaulted.h"

#include "sql/analysis/analyze.h"
#include "sql/statements/defaults.h"
#include "sql/syntax/parser.h"

bool structure_has_defaults(Context *context, Str structure)
{
    ColumnDefinitions columns = structure.size ? parse_columns(context->arena, structure) : (ColumnDefinitions){ 0 };
    FOR_EACH (column, columns) {
        if (column->default_kind != DEFAULT_NONE)
            return true;
    }
    return false;
}

static Table table_of_structure(Context *context, Str structure)
{
    ColumnDefinitions columns = parse_columns(context->shared, structure);
    Table table = { .columns = ARENA_ZEROED(context->arena, TableColumn, columns.count) };
    FOR_EACH (column, columns) {
        if (column->default_kind > DEFAULT_PLAIN || !column->type)
            fail(NOT_IMPLEMENTED, "Column `%s` of a structure needs a type, and can have only a DEFAULT",
                 column->name.data);
        if (table_find_column(&table, column->name) != NO_COLUMN)
            fail(DUPLICATE_COLUMN, "The structure has two columns named `%s`", column->name.data);
        u32 position = table.declared.count;
        table.columns[position].definition = column;
        LIST_ADD(context->shared, &table.declared,
                 (Field){ position, column->name, type_resolve(context->shared, column->type) });
    }
    table.fields = table.declared;
    return table;
}

TableRows read_with_defaults(Context *context, const Format *format, Input *input, Str structure,
                             const TableSource *source)
{
    Table table = table_of_structure(context, structure);
    u32 count = table.declared.count;
    Rel *scan = read_relation(context, format_insert_relation(context, format, input, table.declared), source).rows;
    Exprs columns = fields_columns(context, scan->fields);
    GivenColumn *given = ARENA_ARRAY(context->arena, GivenColumn, count);
    for (u32 i = 0; i < count; i++)
        given[i] =
            (GivenColumn){ columns.items[i], format->tells_gaps ? columns.items[columns.count - count + i] : NULL };
    return (TableRows){ defaults_complete(context, &table, scan, given, NULL) };
}

#include "sql/statements/nested.h"

#include "sql/analysis/name_map.h"

static void add_arrays(Arena *arena, ColumnDefinitions *columns, const ColumnDefinition *nested)
{
    if (!nested->type->arguments.count || nested->default_value)
        fail(BAD_ARGUMENTS, "The Nested column `%s` needs fields, and cannot have a default", nested->name.data);
    FOR_EACH (field, nested->type->arguments) {
        if (!field->name.data || !field->type)
            fail(BAD_ARGUMENTS, "Each field of the Nested column `%s` needs a name and a type", nested->name.data);
        TypeNode *array = ARENA_NEW(arena, TypeNode, STR("Array"), true);
        LIST_ADD(arena, &array->arguments, (TypeArgument){ .type = field->type });
        ColumnDefinition column = *nested;
        column.name = str_format(arena, "%s.%s", nested->name.data, field->name.data);
        column.type = array;
        LIST_ADD(arena, columns, column);
    }
}

ColumnDefinitions nested_flatten(Arena *arena, ColumnDefinitions columns)
{
    ColumnDefinitions flat = { 0 };
    FOR_EACH (column, columns) {
        if (column->type && !column->id && str_is(column->type->name, "Nested"))
            add_arrays(arena, &flat, column);
        else
            LIST_ADD(arena, &flat, *column);
    }
    return flat;
}

void nested_complete(Context *context, const Table *table, GivenColumn *given)
{
    NameMap models = { context->arena };
    FOR_EACH (field, table->fields)
        if (table_nested_name(field).size && given[field->id].value)
            name_map_add(&models, table_nested_name(field), given[field->id].value);
    FOR_EACH (field, table->fields) {
        const Expr *model = name_map_get(&models, table_nested_name(field));
        if (!model || given[field->id].value || table->columns[field->id].definition->default_value)
            continue;
        const Expr *empty = expr_constant(context, vector_defaults(context->arena, field->type, 1));
        given[field->id].value = EXPR_CALL_OF(context, "arrayResize", empty, EXPR_CALL_OF(context, "length", model));
    }
}

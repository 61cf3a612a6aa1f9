#include "sql/engines/defaulted.h"

#include "sql/analysis/analyze.h"
#include "sql/analysis/name_map.h"
#include "sql/formats/gaps.h"
#include "sql/statements/defaults.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

static ColumnDefinitions columns_of(Context *context, Str structure)
{
    return structure.size ? parse_columns(context->shared, structure) : (ColumnDefinitions){ 0 };
}

Fields structure_given_fields(Context *context, Str structure)
{
    ColumnDefinitions columns = columns_of(context, structure);
    Fields fields = { 0 };
    NameMap seen = { context->arena };
    FOR_EACH (column, columns) {
        if (column->default_kind > DEFAULT_MATERIALIZED || !column->type)
            fail(NOT_IMPLEMENTED, "Column `%s` of a structure needs a type, and cannot be ALIAS or EPHEMERAL",
                 column->name.data);
        if (name_map_add(&seen, column->name, column))
            fail(DUPLICATE_COLUMN, "The structure has two columns named `%s`", column->name.data);
        if (column->default_kind != DEFAULT_MATERIALIZED)
            LIST_ADD(context->shared, &fields,
                     (Field){ fields.count, column->name, type_resolve(context->shared, column->type) });
    }
    FOR_EACH (field, fields)
        type_check_enabled(context, field->type);
    if (columns.count && !fields.count)
        fail(EMPTY_LIST_OF_COLUMNS_PASSED, "A structure needs a column that is not MATERIALIZED");
    return fields;
}

static bool has_defaults(ColumnDefinitions columns)
{
    FOR_EACH (column, columns) {
        if (column->default_kind != DEFAULT_NONE)
            return true;
    }
    return false;
}

static void add_column(Context *context, Table *table, const ColumnDefinition *definition, Str name, const Type *type)
{
    u32 position = table->declared.count;
    table->columns[position].definition = definition;
    LIST_ADD(context->shared, &table->declared, (Field){ position, name, type });
    table->fields = table->declared;
}

/* The relation's fields, hidden ones too, and then the MATERIALIZED columns. */
static Table table_of(Context *context, Fields fields, ColumnDefinitions columns)
{
    static const ColumnDefinition plain;
    Table table = { .columns = ARENA_ZEROED(context->arena, TableColumn, fields.count + columns.count) };
    FOR_EACH (field, fields)
        add_column(context, &table, &plain, field->name, field->type);
    u32 position = 0;
    FOR_EACH (column, columns) {
        if (column->default_kind == DEFAULT_MATERIALIZED)
            add_column(context, &table, column, column->name, type_resolve(context->shared, column->type));
        else
            table.columns[position++].definition = column;
    }
    return table;
}

TableRows read_with_defaults(Context *context, const Relation *relation, Str structure, const TableSource *source)
{
    ColumnDefinitions columns = columns_of(context, structure);
    if (!has_defaults(columns))
        return read_relation(context, relation, source);
    u32 count = relation->fields.count, shown = count - relation->hidden_count;
    Table table = table_of(context, relation->fields, columns);
    Positions with_gaps = { 0 };
    for (u32 i = 0; i < shown; i++) {
        if (table_default_kind(&table, i) == DEFAULT_PLAIN && relation_add_gaps(context, relation, i))
            LIST_ADD(context->arena, &with_gaps, i);
    }
    Rel *scan = read_relation(context, relation, source).rows;
    Exprs values = fields_columns(context, scan->fields);
    GivenColumn *given = ARENA_ZEROED(context->arena, GivenColumn, table.declared.count);
    for (u32 i = 0; i < count; i++)
        given[i].value = values.items[i];
    for (u32 i = 0; i < with_gaps.count; i++)
        given[with_gaps.items[i]].missing = values.items[count + i];
    return (TableRows){ defaults_complete(context, &table, scan, given, NULL), table.declared.count - shown };
}

static void add_definition(Context *context, Buffer *text, const Table *table, u32 position, bool is_given)
{
    const Field *field = &table->declared.items[position];
    const Node *value = table->columns[position].definition->default_value;
    Str type = str_of(type_name(context->arena, field->type));
    buffer_add_text(text, text->size ? ", " : "");
    buffer_add_quoted(text, field->name, '`');
    buffer_printf(text, " %s%s", type.data, !is_given ? " MATERIALIZED " : value ? " DEFAULT " : "");
    if (value) {
        print_node(text, value);
    } else if (!is_given) {
        buffer_add_text(text, "defaultValueOfTypeName(");
        buffer_add_quoted(text, type, '\'');
        buffer_add_byte(text, ')');
    }
}

Str structure_of_columns(Context *context, const Table *table, Positions given, Positions *computed)
{
    bool *is_listed = ARENA_ZEROED(context->arena, bool, table->declared.count);
    FOR_EACH (position, given)
        is_listed[*position] = true;
    *computed = (Positions){ 0 };
    Buffer text = { context->shared };
    for (u32 i = 0; i < given.count + computed->count; i++) {
        u32 position = i < given.count ? given.items[i] : computed->items[i - given.count];
        add_definition(context, &text, table, position, i < given.count);
        const Expr *value = default_of_column(context, table, position);
        Exprs needed = value ? expr_columns(context, value) : (Exprs){ 0 };
        FOR_EACH (column, needed) {
            if (!is_listed[(*column)->column])
                LIST_ADD(context->arena, computed, (*column)->column);
            is_listed[(*column)->column] = true;
        }
    }
    return buffer_finish(&text);
}

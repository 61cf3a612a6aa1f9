/* values(['structure',] row, row, ...), where a row is a tuple, or a single value if there is one column. */
#include "runtime/column/builder.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/table_functions.h"
#include "sql/functions/cast.h"

typedef struct {
    Arena *arena;
    Str text;
    Fields fields;
} Structure;

static void parse_structure(void *context)
{
    Structure *structure = context;
    structure->fields = structure_parse(structure->arena, structure->text);
}

/* A first string that is no structure is a row, as in values('a', 'b'). Then there are no fields. */
static Fields given_fields(Context *context, Exprs arguments)
{
    const Expr *first = arguments.items[0];
    if (arguments.count < 2 || first->type->id != TYPE_STRING || vector_is_null(first->value, 0))
        return (Fields){ 0 };
    Structure structure = { context->shared, vector_str(first->value, 0) };
    Error error;
    bool rows_are_strings = type_is_string(arguments.items[1]->type);
    if (!guard(parse_structure, &structure, &error) && (!rows_are_strings || error.code == MEMORY_LIMIT_EXCEEDED))
        fail_with(&error);
    return structure.fields;
}

/* A Nullable tuple is one value. */
static bool has_cells(const Expr *row)
{
    return row->type->id == TYPE_TUPLE && !row->type->nullable;
}

static u32 row_width(const Expr *row)
{
    return has_cells(row) ? row->type->child_count : 1;
}

static const Type *cell_type(const Expr *row, u32 column)
{
    return has_cells(row) ? row->type->children[column] : row->type;
}

static Fields infer_fields(Context *context, Exprs rows)
{
    u32 width = row_width(rows.items[0]);
    FOR_EACH (row, rows)
        if (row_width(*row) != width || !width)
            fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "The rows of values() must all have the same number of columns");
    Fields fields = { 0 };
    const Type **types = ARENA_ARRAY(context->arena, const Type *, rows.count);
    for (u32 column = 0; column < width; column++) {
        for (u32 row = 0; row < rows.count; row++)
            types[row] = cell_type(rows.items[row], column);
        Str name = str_format(context->shared, "c%u", column + 1);
        LIST_ADD(context->shared, &fields, (Field){ column, name, common_type(context, types, rows.count) });
    }
    return fields;
}

static const Expr *cell_of(Context *context, const Expr *row, Fields fields, u32 column)
{
    bool is_one_value = !has_cells(row) || (fields.items[0].type->id == TYPE_TUPLE && row_width(row) > 1);
    if (fields.count == 1 && is_one_value)
        return row;
    if (row_width(row) != fields.count)
        fail(BAD_ARGUMENTS, "A row of values() has %u values for %u columns", row_width(row), fields.count);
    u32 at = 0;
    const Vector *tuple = vector_locate(row->value, &at);
    const Vector *cell = vector_repeat(context->shared, tuple->children[column], at, 1);
    return expr_constant(context, vector_retype(context->shared, cell, cell_type(row, column)));
}

static const Vector *build_column(Context *context, Exprs rows, Fields fields, u32 column)
{
    const Field *field = &fields.items[column];
    Builder builder = builder_start(context->shared, field->type, rows.count);
    FOR_EACH (row, rows) {
        const Expr *cell = cell_of(context, *row, fields, column);
        if (vector_is_null(cell->value, 0) && !field->type->nullable)
            fail(TYPE_MISMATCH, "Column `%.*s` of values() is not Nullable, and has a NULL", STR_ARG(field->name));
        const Expr *converted = expr_cast(context, cell, field->type, CAST_EXACT);
        ENSURE(converted->kind == EXPR_CONSTANT);
        builder_add_row(&builder, converted->value, 0);
    }
    return builder_finish(&builder);
}

const Relation *values_function(Context *context, Exprs arguments)
{
    if (!arguments.count)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "values() needs at least one row");
    Fields fields = given_fields(context, arguments);
    Exprs rows = fields.count ? (Exprs){ arguments.items + 1, arguments.count - 1 } : arguments;
    if (!fields.count)
        fields = infer_fields(context, rows);

    Block block = block_new(context->shared, fields.count, rows.count);
    for (u32 column = 0; column < fields.count; column++)
        block.columns[column] = build_column(context, rows, fields, column);
    return relation_of_blocks(context, STR("values"), fields, arena_copy(context->shared, &block, sizeof block), 1);
}

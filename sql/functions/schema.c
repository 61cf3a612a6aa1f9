/* Functions of how tables are laid out: their columns, subcolumns and partitions. */
#include "sql/analysis/subcolumn.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/read.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"

static Str constant_name(Context *context, const Call *call, u32 index)
{
    const Vector *name = call_constant(call, index);
    call_expect(context, call, index, name && name->type->id == TYPE_STRING && !vector_is_null(name, 0),
                "a constant string");
    return str_copy(context->shared, vector_str(name, 0));
}

static void bind_subcolumn(Context *context, Call *call)
{
    Str path = constant_name(context, call, 1);
    const Expr *value = call->written[0];
    for (Str rest = path; value && !(call->replacement = expr_subcolumn(context, value, rest));)
        value = expr_subcolumn(context, value, str_take_until(&rest, '.'));
    if (!value)
        fail(ILLEGAL_COLUMN, "%s has no subcolumn `%s`", type_name(context->arena, call->written[0]->type), path.data);
}

static void bind_has_column(Context *context, Call *call)
{
    Str database = constant_name(context, call, 0);
    Str table = constant_name(context, call, 1);
    Str column = constant_name(context, call, 2);
    if (database.size == 0)
        fail(UNKNOWN_DATABASE, "hasColumnInTable needs the name of a database");
    Fields fields = read_column_list(context, (TableName){ database, table });
    bool found = false;
    FOR_EACH (field, fields)
        found |= str_equal(field->name, column);
    call->replacement = expr_integer(context, type_of(TYPE_UINT8), found);
}

static const Vector *run_partition_id(const Batch *batch)
{
    Block keys = { batch->rows, batch->call->count, (const Vector **)batch->arguments };
    Vector *ids = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Block key = block_slice(batch->arena, &keys, row, 1);
        ((Str *)ids->data)[row] = partition_id(batch->arena, &key);
    }
    return ids;
}

static void bind_partition_id(Context *context, Call *call)
{
    call->result = type_of(TYPE_STRING);
    call->costly = true;
}

const Function schema_functions[] = {
    { "partitionId", 1, ANY_COUNT, bind_partition_id, run_partition_id, .aliases = "partitionID",
      .drops_low_cardinality = true, .doc = "The id of the partition whose key has these values.",
      .example = { "partitionId(202401, 7)", "202401-7" } },
    { "getSubcolumn", 2, 2, bind_subcolumn, .takes_nulls = true,
      .doc = "The named part of a value, such as a tuple's element or an array's size0.",
      .example = { "getSubcolumn([7, 8], 'size0')", "2" } },
    { "hasColumnInTable", 3, 3, bind_has_column, .describes_query = true,
      .doc = "Whether a database's table has a column of that name.",
      .example = { "hasColumnInTable('system', 'one', 'dummy')", "1" } },
    { 0 },
};

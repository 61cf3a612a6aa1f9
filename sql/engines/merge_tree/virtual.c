#include "sql/engines/merge_tree/virtual.h"

#include "runtime/column/builder.h"
#include "sql/engines/merge_tree/summary.h"

u32 virtual_count(const Table *table)
{
    if (!engine_is_merge_tree(table->engine))
        return 0;
    return VIRTUAL_PARTITION_VALUE + (table->partition_key.exprs.count > 0);
}

static const Type *virtual_type(Arena *arena, const Table *table, VirtualColumn column)
{
    if (column < VIRTUAL_NAMES)
        return type_with_flags(arena, type_of(TYPE_STRING), false, true);
    if (column == VIRTUAL_PART_OFFSET)
        return type_of(TYPE_UINT64);
    if (column == VIRTUAL_SAMPLE_FACTOR)
        return type_of(TYPE_FLOAT64);
    Exprs key = table->partition_key.exprs;
    return type_tuple(arena, exprs_types(arena, key), NULL, key.count);
}

Field virtual_field(Context *context, const Table *table, VirtualColumn column)
{
    static const char *const names[] = { "_part",        "_partition_id",  "_table",          "_database",
                                         "_part_offset", "_sample_factor", "_partition_value" };
    return (Field){ table->fields.count + column, str_copy(context->shared, str_of(names[column])),
                    virtual_type(context->shared, table, column) };
}

const Vector *virtual_values(Arena *arena, const Table *table, const Field *field, const CatalogPart *parts, u32 count)
{
    VirtualColumn column = field->id - table->fields.count;
    if (column == VIRTUAL_SAMPLE_FACTOR)
        return vector_repeat(arena, vector_of_f64(arena, MAX(table->sample_factor, 1)), 0, count);
    if (column == VIRTUAL_PARTITION_VALUE) {
        Vector *tuples = vector_new(arena, field->type, count);
        tuples->children = summary_partition_values(arena, table, parts, count).columns;
        return tuples;
    }
    Builder names = builder_start(arena, field->type, count);
    for (u32 i = 0; i < count; i++)
        builder_add_str(&names, column == VIRTUAL_PART           ? catalog_part_name(arena, &parts[i])
                                : column == VIRTUAL_PARTITION_ID ? parts[i].partition
                                : column == VIRTUAL_TABLE        ? table->stored.name
                                                                 : table->stored.database);
    return builder_finish(&names);
}

#include "sql/formats/orc/schema.h"

static OrcKind kind_of(const Type *type, const Settings *settings)
{
    switch (type->id) {
    case TYPE_BOOL:
        return ORC_BOOLEAN;
    case TYPE_UINT8 ... TYPE_INT64:
    case TYPE_ENUM:
    case TYPE_IPV4:
        return ORC_BYTE + __builtin_ctz(type->width);
    case TYPE_FLOAT32:
        return ORC_FLOAT;
    case TYPE_FLOAT64:
        return ORC_DOUBLE;
    case TYPE_UINT128 ... TYPE_INT256:
    case TYPE_IPV6:
        return ORC_BINARY;
    case TYPE_DECIMAL:
        return type->width > sizeof(i128) ? ORC_BINARY : ORC_DECIMAL;
    case TYPE_STRING:
    case TYPE_FIXED_STRING:
        return settings->output_format_orc_string_as_string ? ORC_STRING : ORC_BINARY;
    case TYPE_DATE:
    case TYPE_DATE32:
        return ORC_DATE;
    case TYPE_DATETIME:
    case TYPE_DATETIME64:
        return ORC_TIMESTAMP;
    case TYPE_ARRAY:
        return ORC_LIST;
    case TYPE_MAP:
        return ORC_MAP;
    case TYPE_TUPLE:
        return ORC_STRUCT;
    default:
        return ORC_UNKNOWN;
    }
}

/* Adds a column and its descendants. `name` is for a field of a struct. */
static void add_column(Context *context, OrcColumns *columns, u32 parent, const Type *type, Str name)
{
    Arena *shared = context->shared;
    u32 number = columns->count;
    OrcKind kind = kind_of(type, context->settings);
    if (kind == ORC_UNKNOWN)
        fail(ILLEGAL_COLUMN, "ORC cannot hold the type %s", type_name(context->arena, type));
    LIST_ADD(shared, &columns->items[parent].children, number);
    if (columns->items[parent].kind == ORC_STRUCT)
        LIST_ADD(shared, &columns->items[parent].names, str_copy(shared, name));
    LIST_ADD(shared, columns, (OrcColumn){ kind, .precision = type->precision, type->scale });
    const Type *parts = kind == ORC_MAP ? type->children[0] : type;
    for (u32 i = 0; i < parts->child_count; i++)
        add_column(context, columns, number, parts->children[i],
                   parts->child_names ? parts->child_names[i] : str_format(context->arena, "%u", i + 1));
}

OrcColumns orc_columns_of(Context *context, Fields fields)
{
    OrcColumns columns = { 0 };
    LIST_ADD(context->shared, &columns, (OrcColumn){ ORC_STRUCT });
    FOR_EACH (field, fields)
        add_column(context, &columns, 0, field->type, field->name);
    return columns;
}

#include "sql/formats/parquet/physical.h"

#include "sql/formats/container/json_text.h"
#include "sql/formats/container/values.h"

static SchemaElement fixed_bytes(u32 length, Annotation annotation)
{
    return (SchemaElement){ .physical = PHYSICAL_FIXED_BYTES, .length = length, .annotation = annotation };
}

static SchemaElement integer(const Type *type, Annotation annotation)
{
    if (type->width > sizeof(u64))
        return fixed_bytes(type->width, annotation);
    return (SchemaElement){ .physical = type->width == sizeof(u64) ? PHYSICAL_INT64 : PHYSICAL_INT32,
                            .annotation = annotation };
}

static bool is_written_as_number(const Settings *settings, const Type *type)
{
    return (type->id == TYPE_DATE && settings->output_format_parquet_date_as_uint16) ||
           (type->id == TYPE_DATETIME && settings->output_format_parquet_datetime_as_uint32) ||
           (type->id == TYPE_ENUM && !settings->output_format_parquet_enum_as_byte_array);
}

static SchemaElement leaf_element(Context *context, Str name, const Type *type)
{
    const Settings *settings = context->settings;
    SchemaElement text = { .physical = PHYSICAL_BYTES,
                           .annotation = { settings->output_format_parquet_string_as_string ? LOGICAL_STRING
                                                                                            : LOGICAL_NONE } };
    if (is_written_as_number(settings, type))
        type = type_of_layout(type->layout);
    switch (type->id) {
    case TYPE_BOOL:
        return (SchemaElement){ .physical = PHYSICAL_BOOLEAN };
    case TYPE_BFLOAT16:
    case TYPE_FLOAT32:
        return (SchemaElement){ .physical = PHYSICAL_FLOAT };
    case TYPE_FLOAT64:
        return (SchemaElement){ .physical = PHYSICAL_DOUBLE };
    case TYPE_STRING:
        return type_is_json_text(type) ? (SchemaElement){ .physical = PHYSICAL_BYTES, .annotation = { LOGICAL_JSON } }
                                       : text;
    case TYPE_STATE:
        return (SchemaElement){ .physical = PHYSICAL_BYTES };
    case TYPE_ENUM:
        return (SchemaElement){ .physical = PHYSICAL_BYTES, .annotation = { LOGICAL_ENUM } };
    case TYPE_FIXED_STRING:
        return settings->output_format_parquet_fixed_string_as_fixed_byte_array
                   ? fixed_bytes(type->length, (Annotation){ 0 })
                   : text;
    case TYPE_UUID:
        return fixed_bytes(type->width, (Annotation){ LOGICAL_UUID });
    case TYPE_DATE:
    case TYPE_DATE32:
        return integer(type, (Annotation){ LOGICAL_DATE });
    case TYPE_DATETIME:
    case TYPE_DATETIME64:
        return (SchemaElement){ .physical = PHYSICAL_INT64,
                                .annotation = { LOGICAL_TIMESTAMP, .scale = ROUND_UP(MAX(1, type->scale), 3) } };
    case TYPE_DECIMAL:
        return integer(type, (Annotation){ LOGICAL_DECIMAL, .scale = type->scale, .precision = type->precision });
    case TYPE_NOTHING:
        return integer(type, (Annotation){ type->nullable ? LOGICAL_NULL : LOGICAL_NONE });
    case TYPE_INTERVAL:
    case TYPE_TIME:
    case TYPE_TIME64:
    case TYPE_TUPLE:
    case TYPE_VARIANT:
        fail(UNKNOWN_TYPE, "Parquet cannot hold the type %s, of column `%.*s`", type_name(context->arena, type),
             STR_ARG(name));
    default:
        if (type->width > sizeof(u64) || type->layout == LAYOUT_I32 || type->layout == LAYOUT_I64)
            return integer(type, (Annotation){ 0 });
        return integer(type, (Annotation){ LOGICAL_INTEGER, 8 * type->width, layout_is_signed_integer(type->layout) });
    }
}

static void add_group(Arena *arena, SchemaElements *schema, Str name, Repetition repetition, u32 count, Logical logical)
{
    LIST_ADD(arena, schema, (SchemaElement){ name, PHYSICAL_NONE, 0, repetition, count, { logical } });
}

static void add_field(Context *context, SchemaElements *schema, Str name, const Type *type)
{
    Arena *arena = context->shared;
    Repetition repetition = type->nullable ? FIELD_OPTIONAL : FIELD_REQUIRED;
    if (type->id == TYPE_ARRAY || type->id == TYPE_QBIT) {
        add_group(arena, schema, name, FIELD_REQUIRED, 1, LOGICAL_LIST);
        add_group(arena, schema, STR("list"), FIELD_REPEATED, 1, LOGICAL_NONE);
        add_field(context, schema, STR("element"), type->children[0]);
    } else if (type->id == TYPE_MAP) {
        add_group(arena, schema, name, FIELD_REQUIRED, 1, LOGICAL_MAP);
        add_group(arena, schema, STR("key_value"), FIELD_REPEATED, 2, LOGICAL_NONE);
        add_field(context, schema, STR("key"), type->children[0]->children[0]);
        add_field(context, schema, STR("value"), type->children[0]->children[1]);
    } else if (type->child_count && type->id != TYPE_VARIANT) {
        add_group(arena, schema, name, repetition, type->child_count, LOGICAL_NONE);
        for (u32 i = 0; i < type->child_count; i++)
            add_field(context, schema, type->child_names ? type->child_names[i] : str_format(arena, "%u", i + 1),
                      type->children[i]);
    } else {
        SchemaElement element = leaf_element(context, name, type);
        element.name = name;
        element.repetition = repetition;
        LIST_ADD(arena, schema, element);
    }
}

SchemaElements physical_schema(Context *context, Fields fields)
{
    SchemaElements schema = { 0 };
    add_group(context->shared, &schema, STR("schema"), FIELD_REQUIRED, fields.count, LOGICAL_NONE);
    FOR_EACH (field, fields)
        add_field(context, &schema, field->name, field->type);
    return schema;
}

KERNEL void widen(i32 *restrict out, const void *values, Layout layout, size_t rows)
{
    for (size_t i = 0; layout == LAYOUT_U8 && i < rows; i++)
        out[i] = ((const u8 *)values)[i];
    for (size_t i = 0; layout == LAYOUT_I8 && i < rows; i++)
        out[i] = ((const i8 *)values)[i];
    for (size_t i = 0; layout == LAYOUT_U16 && i < rows; i++)
        out[i] = ((const u16 *)values)[i];
    for (size_t i = 0; layout == LAYOUT_I16 && i < rows; i++)
        out[i] = ((const i16 *)values)[i];
}

static const Str *wide_values(Arena *arena, const Vector *flat)
{
    size_t width = flat->type->width;
    char *stored = arena_array(arena, flat->rows, width);
    wide_swap_bytes(flat->type, stored, flat->data, flat->rows);
    Str *views = ARENA_ARRAY(arena, Str, flat->rows);
    for (size_t row = 0; row < flat->rows; row++)
        views[row] = (Str){ stored + row * width, width };
    return views;
}

const void *physical_values(Arena *arena, const SchemaElement *element, const Vector *flat)
{
    const Type *type = flat->type;
    if (element->annotation.logical == LOGICAL_ENUM)
        return enum_names(arena, flat);
    if (element->annotation.logical == LOGICAL_TIMESTAMP)
        return time_ticks(arena, flat, element->annotation.scale);
    if (element->physical == PHYSICAL_FIXED_BYTES && !type_is_string(type))
        return wide_values(arena, flat);
    if (type->width >= physical_width(element) || type_is_string(type))
        return flat->data;
    i32 *wide = ARENA_ARRAY(arena, i32, flat->rows);
    widen(wide, flat->data, type->layout, flat->rows);
    return wide;
}

#include "sql/formats/parquet/physical.h"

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

static SchemaElement leaf_element(Arena *arena, Str name, const Type *type)
{
    switch (type->id) {
    case TYPE_BOOL:
        return (SchemaElement){ .physical = PHYSICAL_BOOLEAN };
    case TYPE_BFLOAT16:
    case TYPE_FLOAT32:
        return (SchemaElement){ .physical = PHYSICAL_FLOAT };
    case TYPE_FLOAT64:
        return (SchemaElement){ .physical = PHYSICAL_DOUBLE };
    case TYPE_STRING:
        return (SchemaElement){ .physical = PHYSICAL_BYTES, .annotation = { LOGICAL_STRING } };
    case TYPE_STATE:
        return (SchemaElement){ .physical = PHYSICAL_BYTES };
    case TYPE_ENUM:
        return (SchemaElement){ .physical = PHYSICAL_BYTES, .annotation = { LOGICAL_ENUM } };
    case TYPE_FIXED_STRING:
        return fixed_bytes(type->length, (Annotation){ 0 });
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
        fail(UNKNOWN_TYPE, "Parquet cannot hold the type %s, of column `%.*s`", type_name(arena, type), STR_ARG(name));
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

static void add_field(Arena *arena, SchemaElements *schema, Str name, const Type *type)
{
    if (type->id == TYPE_ARRAY) {
        add_group(arena, schema, name, FIELD_REQUIRED, 1, LOGICAL_LIST);
        add_group(arena, schema, STR("list"), FIELD_REPEATED, 1, LOGICAL_NONE);
        add_field(arena, schema, STR("element"), type->children[0]);
    } else if (type->id == TYPE_MAP) {
        add_group(arena, schema, name, FIELD_REQUIRED, 1, LOGICAL_MAP);
        add_group(arena, schema, STR("key_value"), FIELD_REPEATED, 2, LOGICAL_NONE);
        add_field(arena, schema, STR("key"), type->children[0]->children[0]);
        add_field(arena, schema, STR("value"), type->children[0]->children[1]);
    } else if (type->child_count && type->id != TYPE_VARIANT) {
        add_group(arena, schema, name, FIELD_REQUIRED, type->child_count, LOGICAL_NONE);
        for (u32 i = 0; i < type->child_count; i++)
            add_field(arena, schema, type->child_names ? type->child_names[i] : str_format(arena, "%u", i + 1),
                      type->children[i]);
    } else {
        SchemaElement element = leaf_element(arena, name, type);
        element.name = name;
        element.repetition = type->nullable ? FIELD_OPTIONAL : FIELD_REQUIRED;
        LIST_ADD(arena, schema, element);
    }
}

SchemaElements physical_schema(Arena *arena, Fields fields)
{
    SchemaElements schema = { 0 };
    add_group(arena, &schema, STR("schema"), FIELD_REQUIRED, fields.count, LOGICAL_NONE);
    FOR_EACH (field, fields)
        add_field(arena, &schema, field->name, field->type);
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

static const i64 *timestamps(Arena *arena, const Vector *flat, u32 scale)
{
    i64 factor = 1;
    for (u32 digits = flat->type->scale; digits < scale; digits++)
        factor *= 10;
    if (factor == 1)
        return flat->data;
    i64 *out = ARENA_ARRAY(arena, i64, flat->rows);
    bool is_seconds = flat->type->id == TYPE_DATETIME;
    for (u32 i = 0; i < flat->rows; i++) {
        i64 ticks = is_seconds ? ((const u32 *)flat->data)[i] : ((const i64 *)flat->data)[i];
        if (__builtin_mul_overflow(ticks, factor, &out[i]))
            fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "A time does not fit in a Parquet timestamp of scale %u", scale);
    }
    return out;
}

static const Str *enum_names(Arena *arena, const Vector *flat)
{
    const Type *type = flat->type;
    Str *names = ARENA_ARRAY(arena, Str, flat->rows);
    for (u32 i = 0; i < flat->rows; i++) {
        i64 value = vector_integer(flat, i);
        u32 low = 0;
        for (u32 size = type->length; size > 1; size -= size / 2)
            low += type->members[low + size / 2].value <= value ? size / 2 : 0;
        if (type->members[low].value != value)
            fail(BAD_ARGUMENTS, "%s has no member with the value %d", type_name(arena, type), (int)value);
        names[i] = type->members[low].name;
    }
    return names;
}

/* Decimals, addresses and each half of a UUID are big-endian. Wide integers keep their bytes. */
static const Str *wide_values(Arena *arena, const Vector *flat)
{
    const Type *type = flat->type;
    size_t words = type->width / sizeof(u64);
    u64 *stored = ARENA_ARRAY(arena, u64, words * flat->rows);
    Str *views = ARENA_ARRAY(arena, Str, flat->rows);
    const u64 *value = flat->data;
    for (u32 row = 0; row < flat->rows; row++, value += words, stored += words) {
        for (size_t i = 0; i < words; i++)
            stored[i] =
                type_is_integer(type) ? value[i] : __builtin_bswap64(value[type->id == TYPE_UUID ? i : words - 1 - i]);
        views[row] = (Str){ (const char *)stored, type->width };
    }
    return views;
}

const void *physical_values(Arena *arena, const SchemaElement *element, const Vector *flat)
{
    const Type *type = flat->type;
    if (type->id == TYPE_ENUM)
        return enum_names(arena, flat);
    if (type_is_datetime(type))
        return timestamps(arena, flat, element->annotation.scale);
    if (element->physical == PHYSICAL_FIXED_BYTES && !type_is_string(type))
        return wide_values(arena, flat);
    if (type->width >= physical_width(element) || type_is_string(type))
        return flat->data;
    i32 *wide = ARENA_ARRAY(arena, i32, flat->rows);
    widen(wide, flat->data, type->layout, flat->rows);
    return wide;
}

#include "sql/formats/avro/schema.h"
#include "sql/formats/value/bytes.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/text/regex.h"

#define TICKS_PRECISION 18

typedef struct {
    Arena *shared;
    Buffer *text;
    Str column;
    Regex *text_columns; /* NULL for all */
    u32 names_given;
} Describing;

static void add_json_string(Describing *describing, Str text)
{
    quoting_write(describing->text, text, TEXT_JSON, QUOTING_KEEP_SLASHES);
}

static AvroNode *new_node(Describing *describing, AvroKind kind, const Type *type, u32 child_count)
{
    return ARENA_NEW(describing->shared, AvroNode, kind, type, .child_count = child_count,
                     ARENA_ARRAY(describing->shared, const AvroNode *, child_count));
}

static AvroNode *plain(Describing *describing, AvroKind kind, const Type *type)
{
    buffer_printf(describing->text, "\"%s\"", avro_kind_names[kind]);
    return new_node(describing, kind, type, 0);
}

static AvroNode *logical(Describing *describing, AvroKind kind, const Type *type, const char *name)
{
    buffer_printf(describing->text, "{\"type\":\"%s\",\"logicalType\":\"%s\"}", avro_kind_names[kind], name);
    return new_node(describing, kind, type, 0);
}

static AvroNode *decimal(Describing *describing, const Type *type, u32 precision)
{
    buffer_printf(describing->text, "{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":%u,\"scale\":%u}",
                  precision, type->scale);
    return new_node(describing, AVRO_BYTES, type, 0);
}

/* The caller ends the object. */
static AvroNode *start_named(Describing *describing, AvroKind kind, const Type *type, u32 child_count)
{
    const char *name = avro_kind_names[kind];
    buffer_printf(describing->text, "{\"type\":\"%s\",\"name\":", name);
    if (describing->names_given++)
        buffer_printf(describing->text, "\"%s_%u\"", name, describing->names_given - 1);
    else
        buffer_add_text(describing->text, "\"row\"");
    return new_node(describing, kind, type, child_count);
}

static AvroNode *fixed(Describing *describing, const Type *type, u32 size)
{
    AvroNode *node = start_named(describing, AVRO_FIXED, type, 0);
    buffer_printf(describing->text, ",\"size\":%u}", size);
    node->size = size;
    return node;
}

static bool is_symbol(Str name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (!byte_is_letter(name.data[i]) && name.data[i] != '_' && !(i && byte_is_digit(name.data[i])))
            return false;
    }
    return name.size;
}

/* Avro's symbols are identifiers. Other names are written as strings. */
static AvroNode *enumeration(Describing *describing, const Type *type)
{
    for (u32 i = 0; i < type->length; i++) {
        if (!is_symbol(type->members[i].name))
            return plain(describing, AVRO_STRING, type);
    }
    AvroNode *node = start_named(describing, AVRO_ENUM, type, 0);
    for (u32 i = 0; i < type->length; i++) {
        buffer_add_text(describing->text, i ? "," : ",\"symbols\":[");
        add_json_string(describing, type->members[i].name);
    }
    buffer_add_text(describing->text, "]}");
    return node;
}

static const AvroNode *describe(Describing *describing, const Type *type);

static void add_field(Describing *describing, AvroNode *record, u32 position, Str name, const Type *type)
{
    buffer_add_text(describing->text, position ? ",{\"name\":" : "{\"name\":");
    add_json_string(describing, name);
    buffer_add_text(describing->text, ",\"type\":");
    record->children[position] = describe(describing, type);
    buffer_add_byte(describing->text, '}');
}

static AvroNode *start_record(Describing *describing, const Type *type, u32 count)
{
    AvroNode *node = start_named(describing, AVRO_RECORD, type, count);
    buffer_add_text(describing->text, ",\"fields\":[");
    return node;
}

static AvroNode *record(Describing *describing, const Type *type)
{
    AvroNode *node = start_record(describing, type, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        add_field(describing, node, i,
                  type->child_names ? type->child_names[i] : str_format(describing->shared, "%u", i + 1),
                  type->children[i]);
    buffer_add_text(describing->text, "]}");
    return node;
}

static AvroNode *collection(Describing *describing, const Type *type)
{
    bool is_map = type->id == TYPE_MAP;
    AvroNode *node = new_node(describing, is_map ? AVRO_MAP : AVRO_ARRAY, type, 1);
    buffer_add_text(describing->text, is_map ? "{\"type\":\"map\",\"values\":" : "{\"type\":\"array\",\"items\":");
    node->children[0] = describe(describing, is_map ? type->children[0]->children[1] : type->children[0]);
    buffer_add_byte(describing->text, '}');
    return node;
}

static _Noreturn void refuse(const Describing *describing, const Type *type)
{
    fail(ILLEGAL_COLUMN, "Avro cannot hold the type %s, of column `%.*s`", type_name(describing->shared, type),
         STR_ARG(describing->column));
}

/* Its members are the alternatives, and then null. Only named types may share a kind. */
static AvroNode *variant(Describing *describing, const Type *type)
{
    AvroNode *node = new_node(describing, AVRO_UNION, type, type->child_count - 1);
    u32 kinds = 0;
    for (u32 i = 0; i < node->child_count; i++) {
        buffer_add_byte(describing->text, i ? ',' : '[');
        AvroKind kind = (node->children[i] = describe(describing, type->children[i + 1]))->kind;
        if (kinds >> kind & 1 && kind != AVRO_FIXED && kind != AVRO_ENUM && kind != AVRO_RECORD)
            refuse(describing, type);
        kinds |= 1U << kind;
    }
    buffer_add_text(describing->text, ",\"null\"]");
    return node;
}

static AvroNode *nullable(Describing *describing, const Type *type)
{
    AvroNode *node = new_node(describing, AVRO_UNION, type, 1);
    buffer_add_text(describing->text, "[\"null\",");
    node->children[0] = describe(describing, type_plain(describing->shared, type));
    buffer_add_byte(describing->text, ']');
    return node;
}

static const AvroNode *describe(Describing *describing, const Type *type)
{
    static const char *const moments[] = { NULL, "timestamp-millis", "timestamp-micros", "timestamp-nanos" };
    if (type->nullable && type->id != TYPE_NOTHING)
        return nullable(describing, type);
    switch (type->id) {
    case TYPE_NOTHING:
        return plain(describing, AVRO_NULL, type);
    case TYPE_BOOL:
        return plain(describing, AVRO_BOOLEAN, type);
    case TYPE_STRING: {
        Regex *pattern = describing->text_columns;
        bool is_text = !pattern || regex_search(pattern, describing->column, 0, &(Str){ 0 }, 1);
        return plain(describing, is_text ? AVRO_STRING : AVRO_BYTES, type);
    }
    case TYPE_STATE:
        return plain(describing, AVRO_BYTES, type);
    case TYPE_FIXED_STRING:
        return fixed(describing, type, type->length);
    case TYPE_UUID:
        return logical(describing, AVRO_STRING, type, "uuid");
    case TYPE_DATE:
    case TYPE_DATE32:
        return logical(describing, AVRO_INT, type, "date");
    case TYPE_DATETIME64:
        if (type->scale && type->scale % 3 == 0)
            return logical(describing, AVRO_LONG, type, moments[type->scale / 3]);
        return decimal(describing, type, TICKS_PRECISION);
    case TYPE_TIME64:
        if (type->scale == 6)
            return logical(describing, AVRO_LONG, type, "time-micros");
        return plain(describing, AVRO_LONG, type);
    case TYPE_DECIMAL:
        return decimal(describing, type, type->precision);
    case TYPE_ENUM:
        return enumeration(describing, type);
    case TYPE_ARRAY:
    case TYPE_QBIT:
    case TYPE_MAP:
        return collection(describing, type);
    case TYPE_TUPLE:
        return record(describing, type);
    case TYPE_VARIANT:
        return variant(describing, type);
    default:
        break;
    }
    if (type_is_float(type))
        return plain(describing, type->width == sizeof(f32) ? AVRO_FLOAT : AVRO_DOUBLE, type);
    if (layout_is_native_integer(type->layout))
        return plain(describing, type->width <= sizeof(i32) ? AVRO_INT : AVRO_LONG, type);
    if (!layout_is_fixed(type->layout))
        refuse(describing, type);
    return fixed(describing, type, type->width);
}

const AvroNode *avro_schema_of(Context *context, Fields fields, Buffer *text)
{
    Str pattern = str_of(context->settings->output_format_avro_string_column_pattern);
    Describing describing = { context->shared, text,
                              .text_columns = pattern.size ? regex_compile(context->arena, pattern) : NULL };
    AvroNode *root = start_record(&describing, NULL, fields.count);
    for (u32 i = 0; i < fields.count; i++) {
        describing.column = str_copy(context->arena, fields.items[i].name);
        add_field(&describing, root, i, describing.column, fields.items[i].type);
    }
    buffer_add_text(text, "]}");
    return root;
}

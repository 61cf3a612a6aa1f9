#include "runtime/time/zone.h"
#include "sql/formats/arrow/schema.h"

typedef struct {
    Context *context;
    Str column;
    u32 dictionaries;
} Describing;

static ArrowField integer_field(u32 width, bool is_signed)
{
    return (ArrowField){ .kind = ARROW_INTEGER, width, .is_signed = is_signed };
}

static ArrowField leaf_field(const Describing *describing, const Type *type)
{
    const Settings *settings = describing->context->settings;
    Arena *shared = describing->context->shared;
    ArrowField text = { .kind = settings->output_format_arrow_string_as_string ? ARROW_TEXT : ARROW_BINARY };
    i32 scale = ROUND_UP(type->scale, DIGITS_A_UNIT);
    switch (type->id) {
    case TYPE_NOTHING:
        return (ArrowField){ .kind = ARROW_NULL, .nullable = true };
    case TYPE_BOOL:
        return (ArrowField){ .kind = ARROW_BOOL };
    case TYPE_STRING:
        return text;
    case TYPE_FIXED_STRING:
        if (settings->output_format_arrow_fixed_string_as_fixed_byte_array)
            return (ArrowField){ .kind = ARROW_FIXED_BINARY, type->length };
        return text;
    case TYPE_DATE:
    case TYPE_DATE32:
        if (type->id == TYPE_DATE && settings->output_format_arrow_date_as_uint16)
            break;
        return (ArrowField){ .kind = ARROW_DATE, sizeof(i32) };
    case TYPE_DATETIME64:
        return (ArrowField){ .kind = ARROW_TIMESTAMP,
                             sizeof(i64),
                             .scale = scale,
                             .zone = str_copy(shared, str_of(zone_name(zone_of(type, settings->session_timezone)))) };
    case TYPE_TIME:
    case TYPE_TIME64:
        return (ArrowField){ .kind = ARROW_TIME, scale > DIGITS_A_UNIT ? sizeof(i64) : sizeof(i32), .scale = scale };
    case TYPE_INTERVAL:
        if (type->unit > UNIT_SECOND)
            break;
        return (ArrowField){ .kind = ARROW_DURATION,
                             sizeof(i64),
                             .scale = DIGITS_A_UNIT * (UNIT_SECOND - (i32)type->unit) };
    case TYPE_DECIMAL:
        return (
            ArrowField){ .kind = ARROW_DECIMAL, MAX(sizeof(i128), type->width), .scale = type->scale, type->precision };
    default:
        break;
    }
    if (type_is_float(type))
        return (ArrowField){ .kind = ARROW_FLOAT, type->width };
    if (layout_is_native_integer(type->layout))
        return integer_field(type->width, layout_is_signed_integer(type->layout));
    if (layout_is_fixed(type->layout))
        return (ArrowField){ .kind = ARROW_FIXED_BINARY,
                             type->width,
                             .is_uuid =
                                 type->id == TYPE_UUID && !settings->output_format_arrow_uuid_as_fixed_byte_array };
    if (type->layout != LAYOUT_STRING || !settings->output_format_arrow_unsupported_types_as_binary)
        fail(UNKNOWN_TYPE, "Arrow cannot hold the type %s, of column `%.*s`", type_name(shared, type),
             STR_ARG(describing->column));
    return (ArrowField){ .kind = ARROW_BINARY };
}

static ArrowField parent_field(Arena *arena, ArrowKind kind, u32 count)
{
    return (ArrowField){ .kind = kind, .child_count = count, ARENA_ARRAY(arena, ArrowField, count) };
}

static ArrowField describe(Describing *describing, Str name, const Type *type);

/* The last member stands for NULL. */
static ArrowField union_field(Describing *describing, const Type *type)
{
    Arena *shared = describing->context->shared;
    if (type->child_count > INT8_MAX)
        fail(UNKNOWN_TYPE, "Arrow cannot hold a Variant of so many types, in column `%.*s`",
             STR_ARG(describing->column));
    ArrowField field = parent_field(shared, ARROW_UNION, type->child_count);
    for (u32 i = 1; i < type->child_count; i++)
        field.children[i - 1] = describe(describing, str_of(type_name(shared, type->children[i])), type->children[i]);
    field.children[type->child_count - 1] = describe(describing, STR("NULL"), type_of(TYPE_NOTHING));
    return field;
}

static ArrowField dictionary_field(Describing *describing, const Type *type)
{
    const Settings *settings = describing->context->settings;
    ArrowField field = parent_field(describing->context->shared, ARROW_DICTIONARY, 1);
    field.width = settings->output_format_arrow_use_64_bit_indexes_for_dictionary ? sizeof(u64) : sizeof(u32);
    field.is_signed = settings->output_format_arrow_use_signed_indexes_for_dictionary;
    field.dictionary_id = field.dictionary = describing->dictionaries++;
    field.children[0] = describe(describing, STR(""), type_plain(describing->context->shared, type));
    return field;
}

static ArrowField describe(Describing *describing, Str name, const Type *type)
{
    Arena *shared = describing->context->shared;
    ArrowField field;
    if (type->low_cardinality && describing->context->settings->output_format_arrow_low_cardinality_as_dictionary) {
        field = dictionary_field(describing, type);
    } else if (type->layout == LAYOUT_ARRAY) {
        bool is_map = type->id == TYPE_MAP;
        field = parent_field(shared, is_map ? ARROW_MAP : ARROW_LIST, 1);
        field.children[0] = describe(describing, is_map ? STR("entries") : STR("item"), type->children[0]);
        if (is_map) {
            field.children[0].children[0].name = STR("key");
            field.children[0].children[1].name = STR("value");
        }
    } else if (type->id == TYPE_VARIANT) {
        field = union_field(describing, type);
    } else if (type->id == TYPE_TUPLE) {
        field = parent_field(shared, ARROW_STRUCT, type->child_count);
        for (u32 i = 0; i < type->child_count; i++)
            field.children[i] =
                describe(describing, type->child_names ? type->child_names[i] : str_format(shared, "%u", i + 1),
                         type->children[i]);
    } else {
        field = leaf_field(describing, type);
    }
    field.name = name;
    field.type = type;
    field.nullable |= type->nullable;
    return field;
}

ArrowSchema arrow_schema_of(Context *context, Fields fields)
{
    Describing describing = { context };
    ArrowField *columns = ARENA_ARRAY(context->shared, ArrowField, fields.count);
    for (u32 i = 0; i < fields.count; i++) {
        describing.column = fields.items[i].name;
        columns[i] = describe(&describing, describing.column, fields.items[i].type);
    }
    return (ArrowSchema){ columns, fields.count, describing.dictionaries };
}

static void write_type(Buffer *out, size_t link, const ArrowField *field)
{
    i64 bits = 8 * (i64)field->width;
    i64 unit = field->scale / DIGITS_A_UNIT;
    switch (field->kind) {
    case ARROW_DICTIONARY:
    case ARROW_INTEGER:
        FLAT_PUT_TABLE(out, link, bits, field->is_signed);
        break;
    case ARROW_FLOAT:
        FLAT_PUT_TABLE(out, link, field->width / sizeof(f32));
        break;
    case ARROW_DECIMAL:
        FLAT_PUT_TABLE(out, link, field->precision, field->scale, bits);
        break;
    case ARROW_TIME:
        FLAT_PUT_TABLE(out, link, unit, bits);
        break;
    case ARROW_TIMESTAMP:
        flat_put_string(out, flat_link_of(FLAT_PUT_TABLE(out, link, unit, FLAT_LINK), 1), field->zone);
        break;
    case ARROW_DATE:
    case ARROW_DURATION:
        FLAT_PUT_TABLE(out, link, unit);
        break;
    case ARROW_FIXED_BINARY:
        FLAT_PUT_TABLE(out, link, field->width);
        break;
    case ARROW_UNION: {
        i32 tags[INT8_MAX];
        for (u32 i = 0; i < field->child_count; i++)
            tags[i] = (i32)i;
        size_t dense = FLAT_PUT_TABLE(out, link, true, FLAT_LINK);
        flat_put_list(out, flat_link_of(dense, 1), tags, field->child_count, sizeof *tags);
        break;
    }
    default:
        flat_put_table(out, link, NULL, 0);
    }
}

static void write_fields(Buffer *out, size_t link, const ArrowField *fields, u32 count);

static void write_field(Buffer *out, size_t link, const ArrowField *field)
{
    bool has_codes = field->kind == ARROW_DICTIONARY;
    const ArrowField *values = has_codes ? field->children : field;
    size_t table =
        FLAT_PUT_TABLE(out, link, FLAT_LINK, field->nullable, values->kind, FLAT_LINK,
                       has_codes ? FLAT_LINK : FLAT_ABSENT, FLAT_LINK, values->is_uuid ? FLAT_LINK : FLAT_ABSENT);
    flat_put_string(out, flat_link_of(table, FIELD_NAME), field->name);
    write_type(out, flat_link_of(table, FIELD_TYPE), values);
    write_fields(out, flat_link_of(table, FIELD_CHILDREN), values->children, values->child_count);
    if (has_codes) {
        size_t encoding = FLAT_PUT_TABLE(out, flat_link_of(table, FIELD_DICTIONARY), field->dictionary_id, FLAT_LINK);
        write_type(out, flat_link_of(encoding, 1), field);
    }
    if (values->is_uuid) {
        size_t item = flat_put_list(out, flat_link_of(table, FIELD_METADATA), NULL, 1, sizeof(u32));
        size_t pair = FLAT_PUT_TABLE(out, item, FLAT_LINK, FLAT_LINK);
        flat_put_string(out, flat_link_of(pair, 0), STR(ARROW_EXTENSION_KEY));
        flat_put_string(out, flat_link_of(pair, 1), STR(ARROW_UUID));
    }
}

static void write_fields(Buffer *out, size_t link, const ArrowField *fields, u32 count)
{
    size_t items = flat_put_list(out, link, NULL, count, sizeof(u32));
    for (u32 i = 0; i < count; i++)
        write_field(out, items + i * sizeof(u32), &fields[i]);
}

void arrow_schema_write(Buffer *out, size_t link, ArrowSchema schema)
{
    size_t table = FLAT_PUT_TABLE(out, link, FLAT_ABSENT, FLAT_LINK);
    write_fields(out, flat_link_of(table, SCHEMA_FIELDS), schema.columns, schema.count);
}

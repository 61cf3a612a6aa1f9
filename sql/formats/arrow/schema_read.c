#include "runtime/time/zone.h"
#include "sql/formats/arrow/schema.h"
#include "sql/formats/container/values.h"

#define MOST_FIELDS 1000000

typedef struct {
    Arena *arena;
    size_t fields_left; /* tables may be shared, so that a few bytes would spell out a huge tree */
    u32 nodes;
    u32 dictionaries;
} Parsing;

static u32 bytes_of_bits(i64 bits, i64 fewest, i64 most)
{
    arrow_expect(bits >= fewest && bits <= most && (u64)bits == next_power_of_two(bits), "a type has a bad width");
    return bits / 8;
}

static void parse_integer(ArrowField *field, FlatTable type)
{
    field->width = bytes_of_bits(flat_integer(type, 0, sizeof(i32), 0), 8, 64);
    field->is_signed = flat_integer(type, 1, 1, false);
}

static i64 parse_choice(FlatTable type, i64 if_absent, i64 count)
{
    i64 choice = flat_integer(type, 0, sizeof(i16), if_absent);
    arrow_expect(choice >= 0 && choice < count, "a type has an unknown unit or mode");
    return choice;
}

static void parse_union(ArrowField *field, FlatTable type)
{
    field->is_dense = parse_choice(type, 0, 2);
    FlatList tags = flat_list(type, 1, sizeof(i32));
    arrow_expect(!tags.count || tags.count == field->child_count, "a union does not have a tag for each member");
    for (u32 i = 0; i < field->child_count; i++) {
        u32 tag = tags.count ? load_u32(tags.items + i * sizeof(i32)) : i;
        arrow_expect(tag <= INT8_MAX && i <= INT8_MAX, "a union has a bad tag");
        field->children[i].union_tag = tag;
    }
}

static void parse_type(Arena *arena, ArrowField *field, FlatTable type)
{
    switch (field->kind) {
    case ARROW_INTEGER:
        parse_integer(field, type);
        break;
    case ARROW_FLOAT:
        field->width = sizeof(u16) << parse_choice(type, 0, 3);
        break;
    case ARROW_DECIMAL:
        field->precision = (i32)flat_integer(type, 0, sizeof(i32), 0);
        field->scale = (i32)flat_integer(type, 1, sizeof(i32), 0);
        field->width = bytes_of_bits(flat_integer(type, 2, sizeof(i32), 128), 32, 256);
        break;
    case ARROW_DATE:
        field->width = sizeof(i32) << parse_choice(type, 1, 2);
        break;
    case ARROW_TIME:
        field->scale = DIGITS_A_UNIT * (i32)parse_choice(type, 1, 4);
        field->width = bytes_of_bits(flat_integer(type, 1, sizeof(i32), 32), 32, 64);
        break;
    case ARROW_TIMESTAMP:
    case ARROW_DURATION:
        field->scale = DIGITS_A_UNIT * (i32)parse_choice(type, field->kind == ARROW_DURATION, 4);
        field->zone = str_copy(arena, field->kind == ARROW_TIMESTAMP ? flat_string(type, 1) : STR(""));
        field->width = sizeof(i64);
        break;
    case ARROW_INTERVAL:
        field->width = sizeof(i32) << parse_choice(type, 0, 3);
        break;
    case ARROW_FIXED_BINARY:
    case ARROW_FIXED_LIST:
        field->width = flat_integer(type, 0, sizeof(i32), 0);
        arrow_expect(field->width <= INT32_MAX, "a type has a negative size");
        break;
    case ARROW_UNION:
        parse_union(field, type);
        break;
    case ARROW_LARGE_BINARY:
    case ARROW_LARGE_TEXT:
    case ARROW_LARGE_LIST:
    case ARROW_LARGE_LIST_VIEW:
        field->width = sizeof(i64);
        break;
    default:
        field->width = sizeof(i32);
    }
}

static bool has_right_children(const ArrowField *field)
{
    switch (field->kind) {
    case ARROW_STRUCT:
    case ARROW_UNION:
        return true;
    case ARROW_RUNS:
        return field->child_count == 2 && field->children[0].kind == ARROW_INTEGER;
    case ARROW_MAP:
        return field->child_count == 1 && field->children[0].kind == ARROW_STRUCT &&
               field->children[0].child_count == 2;
    case ARROW_LIST:
    case ARROW_LARGE_LIST:
    case ARROW_FIXED_LIST:
    case ARROW_LIST_VIEW:
    case ARROW_LARGE_LIST_VIEW:
        return field->child_count == 1;
    default:
        return field->child_count == 0;
    }
}

static void count_items(Parsing *parsing, u32 count)
{
    arrow_expect(count <= parsing->fields_left, "its schema has too many fields");
    parsing->fields_left -= count;
}

static bool is_marked_uuid(Parsing *parsing, FlatTable table)
{
    FlatList pairs = flat_list(table, FIELD_METADATA, sizeof(u32));
    count_items(parsing, pairs.count);
    for (u32 i = 0; i < pairs.count; i++) {
        FlatTable pair = flat_item(pairs, i);
        if (str_is(flat_string(pair, 0), ARROW_EXTENSION_KEY))
            return str_is(flat_string(pair, 1), ARROW_UUID);
    }
    return false;
}

static ArrowField *parse_fields(Parsing *parsing, FlatList list, u32 depth);

static ArrowField parse_values(Parsing *parsing, FlatTable table, u32 depth)
{
    ArrowField field = { str_copy(parsing->arena, flat_string(table, FIELD_NAME)),
                         flat_integer(table, FIELD_KIND, 1, 0),
                         .nullable = flat_integer(table, FIELD_NULLABLE, 1, false), .node = parsing->nodes++ };
    arrow_expect(field.kind != ARROW_DICTIONARY && field.kind < ARROW_KINDS, "a column has an unknown type");
    FlatList children = flat_list(table, FIELD_CHILDREN, sizeof(u32));
    field.child_count = children.count;
    field.children = parse_fields(parsing, children, depth + 1);
    arrow_expect(has_right_children(&field), "a column has the wrong parts for its type");
    parse_type(parsing->arena, &field, flat_table(table, FIELD_TYPE));
    field.is_uuid = field.kind == ARROW_FIXED_BINARY && field.width == sizeof(u128) && is_marked_uuid(parsing, table);
    return field;
}

/* A dictionary's values come in batches of their own. */
static ArrowField parse_field(Parsing *parsing, FlatTable table, u32 depth)
{
    FlatTable encoding = flat_table(table, FIELD_DICTIONARY);
    if (!encoding.at)
        return parse_values(parsing, table, depth);
    u32 node = parsing->nodes;
    parsing->nodes = 0;
    ArrowField values = parse_values(parsing, table, depth);
    parsing->nodes = node + 1;
    ArrowField codes = { values.name,
                         ARROW_DICTIONARY,
                         sizeof(i32),
                         values.nullable,
                         true,
                         .dictionary_id = flat_integer(encoding, 0, sizeof(i64), 0),
                         parsing->dictionaries++,
                         .node = node,
                         1,
                         arena_copy(parsing->arena, &values, sizeof values) };
    if (flat_table(encoding, 1).at)
        parse_integer(&codes, flat_table(encoding, 1));
    return codes;
}

static ArrowField *parse_fields(Parsing *parsing, FlatList list, u32 depth)
{
    if (depth > DEEPEST_SCHEMA)
        fail(TOO_DEEP_RECURSION, "The Arrow schema is nested more than %d deep", DEEPEST_SCHEMA);
    count_items(parsing, list.count);
    ArrowField *fields = ARENA_ARRAY(parsing->arena, ArrowField, list.count);
    for (u32 i = 0; i < list.count; i++)
        fields[i] = parse_field(parsing, flat_item(list, i), depth);
    return fields;
}

ArrowSchema arrow_schema_parse(Arena *arena, FlatTable table)
{
    arrow_expect(table.at, "it has no schema");
    if (flat_integer(table, SCHEMA_BYTE_ORDER, sizeof(i16), 0))
        fail(NOT_IMPLEMENTED, "Big-endian Arrow data is not supported");
    Parsing parsing = { arena, MIN(MOST_FIELDS, table.bytes.size / sizeof(u32)) };
    FlatList list = flat_list(table, SCHEMA_FIELDS, sizeof(u32));
    ArrowField *columns = parse_fields(&parsing, list, 0);
    return (ArrowSchema){ columns, list.count, parsing.dictionaries };
}

/* Arrow also has offsets, such as +05:30. */
static const char *zone_named(Arena *arena, Str name)
{
    if (!name.size)
        return NULL;
    if (str_is(name, "+00:00"))
        return "UTC";
    if (name.data[0] == '+' || name.data[0] == '-')
        name = str_format(arena, "Fixed/UTC%s:00", name.data);
    return zone_name(zone_find(name));
}

static const Type *leaf_type(Arena *arena, const ArrowField *field)
{
    switch (field->kind) {
    case ARROW_NULL:
        return type_of(TYPE_NOTHING);
    case ARROW_BOOL:
        return type_of(TYPE_BOOL);
    case ARROW_INTEGER:
        return type_integer(field->is_signed, field->width);
    case ARROW_FLOAT:
        return type_of(field->width == sizeof(f64) ? TYPE_FLOAT64 : TYPE_FLOAT32);
    case ARROW_DECIMAL:
        if (field->scale < 0 || field->scale > field->precision)
            fail(NOT_IMPLEMENTED, "An Arrow decimal of %d digits and scale %d is not supported", field->precision,
                 field->scale);
        return type_decimal(arena, field->precision, field->scale);
    case ARROW_DATE:
        return type_of(TYPE_DATE32);
    case ARROW_TIME:
        return type_time64(arena, field->scale);
    case ARROW_TIMESTAMP:
        return type_datetime64(arena, field->scale, zone_named(arena, field->zone));
    case ARROW_DURATION:
        return type_interval(arena, UNIT_SECOND - field->scale / DIGITS_A_UNIT);
    case ARROW_INTERVAL:
        if (field->width != sizeof(i32))
            fail(NOT_IMPLEMENTED, "Arrow intervals of several units are not supported");
        return type_interval(arena, UNIT_MONTH);
    case ARROW_FIXED_BINARY:
        return field->is_uuid ? type_of(TYPE_UUID) : type_fixed_string(arena, field->width);
    default:
        return type_of(TYPE_STRING);
    }
}

static const Type *resolve(Arena *arena, ArrowField *field, bool nullable);

static const Type *struct_type(Arena *arena, ArrowField *field)
{
    const Type **types = ARENA_ARRAY(arena, const Type *, field->child_count);
    Str *names = ARENA_ARRAY(arena, Str, field->child_count);
    bool is_named = field->child_count;
    for (u32 i = 0; i < field->child_count; i++) {
        types[i] = resolve(arena, &field->children[i], field->children[i].nullable);
        names[i] = field->children[i].name;
        is_named &= names[i].size > 0;
    }
    return type_tuple(arena, types, is_named ? names : NULL, field->child_count);
}

static const Type *map_type(Arena *arena, ArrowField *entry)
{
    const Type *key = resolve(arena, &entry->children[0], false);
    const Type *type = type_map(arena, key, resolve(arena, &entry->children[1], entry->children[1].nullable));
    entry->type = type->children[0];
    return type;
}

static const Type *union_type(Arena *arena, ArrowField *field)
{
    const Type **types = ARENA_ARRAY(arena, const Type *, field->child_count);
    u32 count = 0;
    for (u32 i = 0; i < field->child_count; i++) {
        const Type *type = resolve(arena, &field->children[i], true);
        if (type->id == TYPE_VARIANT)
            fail(NOT_IMPLEMENTED, "An Arrow union of unions is not supported");
        if (type->id != TYPE_NOTHING)
            types[count++] = type_plain(arena, type);
    }
    if (!count)
        fail(NOT_IMPLEMENTED, "An Arrow union of nothing but nulls is not supported");
    return type_variant(arena, types, count);
}

static const Type *resolve(Arena *arena, ArrowField *field, bool nullable)
{
    ArrowField *children = field->children;
    if (field->kind == ARROW_STRUCT) {
        field->type = type_with_flags(arena, struct_type(arena, field), nullable, false);
    } else if (field->kind == ARROW_UNION) {
        field->type = union_type(arena, field);
    } else if (field->kind == ARROW_MAP) {
        field->type = map_type(arena, children);
    } else if (field->kind == ARROW_DICTIONARY) {
        field->type = resolve(arena, children, nullable);
    } else if (field->kind == ARROW_RUNS) {
        resolve(arena, &children[0], false);
        field->type = resolve(arena, &children[1], nullable);
    } else if (field->child_count) {
        field->type = type_array(arena, resolve(arena, children, children->nullable));
    } else {
        field->type = type_with_flags(arena, leaf_type(arena, field), nullable || field->kind == ARROW_NULL, false);
    }
    return field->type;
}

const Type *arrow_column_type(Arena *arena, ArrowField *column)
{
    const Type *type = column->type ? column->type : resolve(arena, column, column->nullable);
    bool suits_low_cardinality = type_is_string(type) || type_is_number(type) || type_is_date(type);
    return column->kind == ARROW_DICTIONARY && suits_low_cardinality
               ? type_with_flags(arena, type, type->nullable, true)
               : type;
}

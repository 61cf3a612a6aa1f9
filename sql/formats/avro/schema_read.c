#include <stdlib.h>

#include "runtime/column/wide.h"
#include "sql/analysis/name_map.h"
#include "sql/formats/avro/schema.h"
#include "sql/formats/container/values.h"
#include "sql/functions/digests/json.h"

#define MOST_NODES 1000000

const char *const avro_kind_names[AVRO_UNION] = { "null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                                  "string", "fixed",   "enum", "array", "map",   "record" };

typedef struct {
    Arena *arena;
    Arena *scratch;
    NameMap named;
} Parsing;

static Str member(const Parsing *parsing, Str object, const char *key)
{
    for (JsonItems items = json_items(object); items.has_keys && json_next(&items);) {
        if (str_is(json_text(parsing->scratch, items.key), key))
            return items.value;
    }
    return JSON_NONE;
}

static Str text_member(const Parsing *parsing, Str object, const char *key)
{
    Str value = member(parsing, object, key);
    return json_kind(value) == '"' ? json_text(parsing->scratch, value) : STR("");
}

/* 0 if it is absent. */
static u64 count_member(const Parsing *parsing, Str object, const char *key)
{
    Str value = member(parsing, object, key);
    return json_is_number(value) ? strtoull(str_copy(parsing->scratch, value).data, NULL, 10) : 0;
}

static Str list_member(const Parsing *parsing, Str object, const char *key)
{
    Str list = member(parsing, object, key);
    avro_expect(json_kind(list) == '[', "a record lacks its fields, or an enum its symbols");
    return list;
}

/* NULL if it has none. The specification says to ignore one that does not suit its type. */
static const Type *logical_type(const Parsing *parsing, const AvroNode *node, Str object)
{
    static const struct {
        const char *name;
        AvroKind kind;
        u32 scale;
        const char *zone;
    } moments[] = {
        { "timestamp-millis", AVRO_LONG, 3 },
        { "timestamp-micros", AVRO_LONG, 6 },
        { "timestamp-nanos", AVRO_LONG, 9 },
        { "local-timestamp-millis", AVRO_LONG, 3, "UTC" },
        { "local-timestamp-micros", AVRO_LONG, 6, "UTC" },
        { "local-timestamp-nanos", AVRO_LONG, 9, "UTC" },
    };
    Str name = text_member(parsing, object, "logicalType");
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        if (node->kind == moments[i].kind && str_is(name, moments[i].name))
            return type_datetime64(parsing->arena, moments[i].scale, moments[i].zone);
    }
    if (node->kind == AVRO_INT && str_is(name, "date"))
        return type_of(TYPE_DATE32);
    if ((node->kind == AVRO_INT && str_is(name, "time-millis")) ||
        (node->kind == AVRO_LONG && str_is(name, "time-micros")))
        return type_time64(parsing->arena, node->kind == AVRO_INT ? 3 : 6);
    if (str_is(name, "uuid") && (node->kind == AVRO_STRING || (node->kind == AVRO_FIXED && node->size == sizeof(u128))))
        return type_of(TYPE_UUID);
    if (!str_is(name, "decimal") || (node->kind != AVRO_BYTES && node->kind != AVRO_FIXED))
        return NULL;
    u64 precision = count_member(parsing, object, "precision");
    u64 scale = count_member(parsing, object, "scale");
    bool is_sound = precision && precision <= LARGEST_DECIMAL_DIGITS && scale <= precision;
    return is_sound ? type_decimal(parsing->arena, precision, scale) : NULL;
}

static const Type *leaf_type(const Parsing *parsing, const AvroNode *node, Str object)
{
    static const TypeId plain[] = { TYPE_NOTHING, TYPE_BOOL,    TYPE_INT32,  TYPE_INT64,
                                    TYPE_FLOAT32, TYPE_FLOAT64, TYPE_STRING, TYPE_STRING };
    const Type *type = logical_type(parsing, node, object);
    if (type)
        return type;
    if (node->kind == AVRO_FIXED)
        return node->size ? type_fixed_string(parsing->arena, node->size) : type_of(TYPE_STRING);
    return type_with_flags(parsing->arena, type_of(plain[node->kind]), node->kind == AVRO_NULL, false);
}

static const AvroNode *parse_node(Parsing *parsing, Str value, Str space, u32 depth);

static void expect_depth(u32 depth)
{
    if (depth > DEEPEST_SCHEMA)
        fail(TOO_DEEP_RECURSION, "The Avro schema is nested more than %d deep", DEEPEST_SCHEMA);
}

static const AvroNode *add_child(Parsing *parsing, AvroNode *node, Str value, Str space, u32 depth)
{
    const AvroNode *child = parse_node(parsing, value, space, depth + 1);
    node->children[node->child_count++] = child;
    node->takes_no_bytes &= child->takes_no_bytes;
    node->depth = MAX(node->depth, child->depth + 1);
    node->weight += child->weight;
    expect_depth(node->depth);
    avro_expect(node->weight <= MOST_NODES, "its schema has over a million parts");
    return child;
}

static AvroNode *new_node(const Parsing *parsing, AvroKind kind, size_t children)
{
    return ARENA_NEW(parsing->arena, AvroNode, kind,
                     .children = ARENA_ARRAY(parsing->arena, const AvroNode *, children),
                     .takes_no_bytes = kind == AVRO_NULL || kind == AVRO_RECORD, .weight = 1);
}

static const AvroNode *parse_union(Parsing *parsing, Str list, Str space, u32 depth)
{
    Arena *arena = parsing->arena;
    size_t count = json_count(list);
    AvroNode *node = new_node(parsing, AVRO_UNION, count);
    const Type **types = ARENA_ARRAY(parsing->scratch, const Type *, count);
    u32 typed = 0;
    for (JsonItems items = json_items(list); json_next(&items);) {
        const AvroNode *child = add_child(parsing, node, items.value, space, depth);
        avro_expect(child->kind != AVRO_UNION, "a union holds another");
        if (child->kind != AVRO_NULL)
            types[typed++] = child->type;
    }
    if (typed <= 1) {
        const Type *type = typed ? types[0] : type_of(TYPE_NOTHING);
        node->type = (typed < count || !typed) && type_can_be_nullable(type) ? type_nullable(arena, type) : type;
        return node;
    }
    node->type = type_variant(arena, types, typed);
    node->alternatives = ARENA_ARRAY(arena, u8, count);
    for (u32 i = 0; i < count; i++)
        node->alternatives[i] =
            node->children[i]->kind == AVRO_NULL ? 0 : variant_alternative(arena, node->type, node->children[i]->type);
    return node;
}

static void parse_fields(Parsing *parsing, AvroNode *node, Str list, Str space, u32 depth)
{
    size_t count = json_count(list);
    node->children = ARENA_ARRAY(parsing->arena, const AvroNode *, count);
    const Type **types = ARENA_ARRAY(parsing->scratch, const Type *, count);
    Str *names = ARENA_ARRAY(parsing->scratch, Str, count);
    JsonItems items = json_items(list);
    for (u32 i = 0; json_next(&items); i++) {
        names[i] = text_member(parsing, items.value, "name");
        types[i] = add_child(parsing, node, member(parsing, items.value, "type"), space, depth)->type;
    }
    node->type = type_tuple(parsing->arena, types, count ? names : NULL, count);
    node->names = node->type->child_names;
}

static void parse_symbols(const Parsing *parsing, AvroNode *node, Str list)
{
    size_t count = json_count(list);
    avro_expect(count && count <= INT16_MAX, "an enum has no symbols, or over 32,767");
    EnumMember *members = ARENA_ARRAY(parsing->scratch, EnumMember, count);
    for (JsonItems items = json_items(list); json_next(&items); node->size++)
        members[node->size] = (EnumMember){ json_text(parsing->scratch, items.value), (i16)node->size };
    node->type = type_enum(parsing->arena, count <= INT8_MAX ? sizeof(i8) : sizeof(i16), members, count);
}

static Str full_name(const Parsing *parsing, Str space, Str name)
{
    if (!space.size || memchr(name.data, '.', name.size))
        return name;
    return str_format(parsing->scratch, "%.*s.%.*s", STR_ARG(space), STR_ARG(name));
}

static const AvroNode *parse_named(Parsing *parsing, AvroKind kind, Str object, Str space, u32 depth)
{
    if (member(parsing, object, "namespace").data)
        space = text_member(parsing, object, "namespace");
    Str name = full_name(parsing, space, text_member(parsing, object, "name"));
    const char *dot = memrchr(name.data, '.', name.size);
    AvroNode *node = new_node(parsing, kind, 0);
    name_map_add(&parsing->named, name, node);
    if (kind == AVRO_RECORD) {
        parse_fields(parsing, node, list_member(parsing, object, "fields"),
                     str_slice(name, 0, dot ? dot - name.data : 0), depth);
    } else if (kind == AVRO_ENUM) {
        parse_symbols(parsing, node, list_member(parsing, object, "symbols"));
    } else {
        u64 size = count_member(parsing, object, "size");
        avro_expect(size <= INT32_MAX, "a fixed type has a bad size");
        node->size = size;
        node->takes_no_bytes = !size;
        node->type = leaf_type(parsing, node, object);
    }
    return node;
}

static const AvroNode *find_named(const Parsing *parsing, Str space, Str name)
{
    const AvroNode *node = name_map_get(&parsing->named, full_name(parsing, space, name));
    if (!node && !(node = name_map_get(&parsing->named, name)))
        fail(AVRO_EXCEPTION, "The Avro schema uses the unknown type '%.*s'", STR_ARG(name));
    if (!node->type)
        fail(ILLEGAL_COLUMN, "The Avro type '%.*s' holds itself, which no column can", STR_ARG(name));
    return node;
}

/* AVRO_UNION, which has no name, if there is none. A protocol's "error" is a record. */
static AvroKind kind_named(Str name)
{
    if (str_is(name, "error"))
        return AVRO_RECORD;
    AvroKind kind = AVRO_NULL;
    while (kind < AVRO_UNION && !str_is(name, avro_kind_names[kind]))
        kind++;
    return kind;
}

static const AvroNode *parse_node(Parsing *parsing, Str value, Str space, u32 depth)
{
    expect_depth(depth);
    if (json_kind(value) == '[')
        return parse_union(parsing, value, space, depth);
    Str inner = json_kind(value) == '{' ? member(parsing, value, "type") : value;
    if (json_is_container(inner))
        return parse_node(parsing, inner, space, depth + 1);
    avro_expect(json_kind(inner) == '"', "its schema lacks a type");
    Str name = json_text(parsing->scratch, inner);
    AvroKind kind = kind_named(name);
    if (kind == AVRO_UNION || (kind >= AVRO_FIXED && json_kind(value) != '{'))
        return find_named(parsing, space, name);
    if (kind == AVRO_FIXED || kind == AVRO_ENUM || kind == AVRO_RECORD)
        return parse_named(parsing, kind, value, space, depth);
    AvroNode *node = new_node(parsing, kind, kind == AVRO_ARRAY || kind == AVRO_MAP);
    if (kind == AVRO_ARRAY)
        node->type =
            type_array(parsing->arena, add_child(parsing, node, member(parsing, value, "items"), space, depth)->type);
    else if (kind == AVRO_MAP)
        node->type = type_map(parsing->arena, type_of(TYPE_STRING),
                              add_child(parsing, node, member(parsing, value, "values"), space, depth)->type);
    else
        node->type = leaf_type(parsing, node, value);
    return node;
}

const AvroNode *avro_schema_parse(Arena *arena, Arena *scratch, Str text)
{
    Str document = json_find(scratch, text, NULL, 0);
    avro_expect(document.data, "its schema is not JSON");
    const AvroNode *root = parse_node(&(Parsing){ arena, scratch, { scratch } }, document, STR(""), 0);
    if (root->kind != AVRO_RECORD)
        fail(TYPE_MISMATCH, "The rows of Avro data must be records");
    return root;
}

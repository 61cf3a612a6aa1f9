#include "sql/formats/container/adapt.h"
#include "sql/formats/orc/schema.h"

/* What Hive 0.11, whose decimals had no precision, is read with. */
#define OLD_DECIMAL_SCALE 6
#define LONGEST_CHAR 255

static const Type *decimal_type(Arena *arena, const OrcColumn *column)
{
    if (!column->precision)
        return type_decimal(arena, ORC_LARGEST_PRECISION, OLD_DECIMAL_SCALE);
    orc_expect(column->precision <= ORC_LARGEST_PRECISION && column->scale <= column->precision,
               "a decimal has too many digits");
    return type_decimal(arena, column->precision, column->scale);
}

static const Type *string_type(Arena *arena, const OrcSchema *schema, u32 number, bool nullable)
{
    const OrcColumn *column = &schema->columns.items[number];
    if (column->kind == ORC_BINARY && !schema->infers)
        return type_raw_bytes(arena, nullable);
    bool is_fixed = schema->infers && column->kind == ORC_CHAR && column->length && column->length <= LONGEST_CHAR;
    return type_with_flags(arena, is_fixed ? type_fixed_string(arena, column->length) : type_of(TYPE_STRING), nullable,
                           schema->encodings && schema->encodings[number].encoding & ORC_HAS_DICTIONARY);
}

static const Type *leaf_type(Arena *arena, const OrcSchema *schema, u32 number, bool nullable)
{
    static const TypeId simple[] = {
        [ORC_BOOLEAN] = TYPE_BOOL, [ORC_BYTE] = TYPE_INT8,     [ORC_SHORT] = TYPE_INT16,    [ORC_INT] = TYPE_INT32,
        [ORC_LONG] = TYPE_INT64,   [ORC_FLOAT] = TYPE_FLOAT32, [ORC_DOUBLE] = TYPE_FLOAT64, [ORC_DATE] = TYPE_DATE32,
    };
    const OrcColumn *column = &schema->columns.items[number];
    switch (column->kind) {
    case ORC_STRING:
    case ORC_BINARY:
    case ORC_VARCHAR:
    case ORC_CHAR:
        return string_type(arena, schema, number, nullable);
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        return type_with_flags(arena, type_datetime64(arena, 9, column->kind == ORC_INSTANT ? "UTC" : NULL), nullable,
                               false);
    case ORC_DECIMAL:
        return type_with_flags(arena, decimal_type(arena, column), nullable, false);
    case ORC_UNKNOWN:
        fail(NOT_IMPLEMENTED, "The ORC data has a type that Stoa does not know");
    default:
        return type_with_flags(arena, type_of(simple[column->kind]), nullable, false);
    }
}

static const Type *union_type(Arena *arena, const Type **alternatives, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        if (alternatives[i]->id == TYPE_VARIANT)
            fail(NOT_IMPLEMENTED, "An ORC union that holds a union is not supported");
        alternatives[i] = type_plain(arena, alternatives[i]);
    }
    return type_variant(arena, alternatives, count);
}

static OrcNode make_node(Arena *arena, const OrcSchema *schema, u32 number, bool nullable)
{
    const OrcColumn *column = &schema->columns.items[number];
    OrcNode node = { column->kind, number, column->end, .child_count = column->children.count };
    if (node.kind < ORC_LIST || node.kind > ORC_UNION) {
        node.type = leaf_type(arena, schema, number, nullable);
        return node;
    }
    node.children = ARENA_ARRAY(arena, OrcNode, node.child_count);
    const Type **types = ARENA_ARRAY(arena, const Type *, node.child_count);
    for (u32 i = 0; i < node.child_count; i++) {
        bool is_key = node.kind == ORC_MAP && i == 0;
        node.children[i] = make_node(arena, schema, column->children.items[i], !is_key);
        types[i] = node.children[i].type;
    }
    if (node.kind == ORC_LIST)
        node.type = type_array(arena, types[0]);
    else if (node.kind == ORC_MAP)
        node.type = type_map(arena, types[0], types[1]);
    else if (node.kind == ORC_STRUCT)
        node.type =
            type_with_flags(arena, type_tuple(arena, types, column->names.items, node.child_count), nullable, false);
    else
        node.type = union_type(arena, types, node.child_count);
    return node;
}

OrcNode orc_node(Arena *arena, const OrcSchema *schema, u32 number)
{
    return make_node(arena, schema, number, true);
}

#include "sql/formats/parquet/schema.h"
#include "runtime/column/wide.h"
#include "sql/formats/container/values.h"

#define LONGEST_FIXED_STRING 0xffffff

typedef struct {
    const SchemaElement *next;
    const SchemaElement *end;
    u32 leaves;
} Walk;

static void walk_subtree(Walk *walk, u32 depth)
{
    parquet_expect(walk->next < walk->end, "its schema ends too early");
    if (depth >= DEEPEST_SCHEMA)
        fail(TOO_DEEP_RECURSION, "The Parquet schema is nested more than %d deep", DEEPEST_SCHEMA);
    const SchemaElement *element = walk->next++;
    parquet_expect(element->repetition <= FIELD_REPEATED, "a column has an unknown repetition");
    walk->leaves += element->physical != PHYSICAL_NONE;
    for (u32 i = 0; i < element->child_count; i++)
        walk_subtree(walk, depth + 1);
}

ParquetColumns schema_columns(Arena *arena, Footer footer)
{
    const SchemaElement *root = footer.schema.items;
    parquet_expect(footer.schema.count && root->child_count, "it has no columns");
    ParquetColumns columns = { 0 };
    Walk walk = { root + 1, root + footer.schema.count };
    for (u32 i = 0; i < root->child_count; i++) {
        ParquetColumn column = { walk.next, walk.leaves };
        walk_subtree(&walk, 0);
        column.leaf_count = walk.leaves - column.first_leaf;
        LIST_ADD(arena, &columns, column);
    }
    FOR_EACH (group, footer.groups)
        parquet_expect(group->chunks.count == walk.leaves, "a row group does not have the columns of the schema");
    return columns;
}

static const Type *decimal_type(Arena *arena, const SchemaElement *element)
{
    const Annotation *annotation = &element->annotation;
    if (annotation->precision > LARGEST_DECIMAL_DIGITS)
        fail(NOT_IMPLEMENTED, "A Parquet decimal has %u digits, and at most %d are supported", annotation->precision,
             LARGEST_DECIMAL_DIGITS);
    parquet_expect(annotation->precision && annotation->scale <= annotation->precision, "a decimal has a bad scale");
    return type_decimal(arena, annotation->precision, annotation->scale);
}

static const Type *integer_type(Arena *arena, const SchemaElement *element, bool local_is_utc)
{
    const Annotation *annotation = &element->annotation;
    u32 bits = annotation->bits;
    switch (annotation->logical) {
    case LOGICAL_INTEGER:
        parquet_expect(bits >= 8 && bits <= 8 * physical_width(element) && bits == next_power_of_two(bits),
                       "an integer has a bad width");
        return type_integer(annotation->is_signed, bits / 8);
    case LOGICAL_DECIMAL:
        return decimal_type(arena, element);
    case LOGICAL_DATE:
        return type_of(TYPE_DATE32);
    case LOGICAL_TIME:
    case LOGICAL_TIMESTAMP:
        return type_datetime64(arena, annotation->scale, annotation->is_local && !local_is_utc ? NULL : "UTC");
    default:
        return type_integer(true, physical_width(element));
    }
}

static const Type *fixed_bytes_type(Arena *arena, const SchemaElement *element)
{
    Logical logical = element->annotation.logical;
    parquet_expect(element->length && element->length <= LONGEST_FIXED_STRING, "a fixed string has a bad length");
    if (logical == LOGICAL_DECIMAL)
        return decimal_type(arena, element);
    if (logical == LOGICAL_UUID && element->length == sizeof(u128))
        return type_of(TYPE_UUID);
    if (logical == LOGICAL_FLOAT16 && element->length == sizeof(u16))
        return type_of(TYPE_FLOAT32);
    return type_fixed_string(arena, element->length);
}

static const Type *leaf_type(Arena *arena, const SchemaElement *element, bool local_is_utc)
{
    switch (element->physical) {
    case PHYSICAL_BOOLEAN:
        return type_of(TYPE_BOOL);
    case PHYSICAL_INT32:
    case PHYSICAL_INT64:
        return integer_type(arena, element, local_is_utc);
    case PHYSICAL_INT96:
        return type_datetime64(arena, 9, "UTC");
    case PHYSICAL_FLOAT:
        return type_of(TYPE_FLOAT32);
    case PHYSICAL_DOUBLE:
        return type_of(TYPE_FLOAT64);
    case PHYSICAL_BYTES:
        return element->annotation.logical == LOGICAL_DECIMAL ? decimal_type(arena, element) : type_of(TYPE_STRING);
    case PHYSICAL_FIXED_BYTES:
        return fixed_bytes_type(arena, element);
    default:
        fail(NOT_IMPLEMENTED, "A Parquet group without fields is not supported");
    }
}

typedef struct {
    Arena *arena;
    const SchemaElement *next;
    bool local_is_utc;
    u32 leaves;
} Mapping;

/* Where in the tree an element stands. */
typedef struct {
    Levels levels;
    Levels row;
    bool is_key;
} Place;

static Place element_place(Place list)
{
    Place place = { list.levels };
    place.levels.definition++;
    place.levels.repetition++;
    place.row = place.levels;
    return place;
}

static ParquetNode map_field(Mapping *mapping, Place place);

static ParquetNode map_leaf(Mapping *mapping, const SchemaElement *element, Place place)
{
    const Type *type = leaf_type(mapping->arena, element, mapping->local_is_utc);
    if (place.levels.definition > place.row.definition && !place.is_key)
        type = type_nullable(mapping->arena, type);
    ParquetNode node = { type, NULL, place.row, place.levels, mapping->leaves++, *element };
    node.element.name = STR("");
    return node;
}

static ParquetNode map_tuple(Mapping *mapping, u32 count, Place place, bool is_map_entry)
{
    ParquetNode *children = ARENA_ARRAY(mapping->arena, ParquetNode, count);
    const Type **types = ARENA_ARRAY(mapping->arena, const Type *, count);
    Str *names = ARENA_ARRAY(mapping->arena, Str, count);
    for (u32 i = 0; i < count; i++) {
        Place child = place;
        child.is_key = is_map_entry && i == 0;
        names[i] = mapping->next->name;
        children[i] = map_field(mapping, child);
        types[i] = children[i].type;
    }
    return (ParquetNode){ type_tuple(mapping->arena, types, names, count), children, place.row, place.levels,
                          children[0].leaf };
}

static ParquetNode array_over(Mapping *mapping, ParquetNode element, Place place)
{
    return (ParquetNode){ type_array(mapping->arena, element.type),
                          arena_copy(mapping->arena, &element, sizeof element), place.row, .leaf = element.leaf };
}

static ParquetNode map_entries(Mapping *mapping, Place place)
{
    mapping->next++;
    ParquetNode entry = map_tuple(mapping, 2, element_place(place), true);
    const Type *type = type_map(mapping->arena, entry.children[0].type, entry.children[1].type);
    entry.type = type->children[0];
    ParquetNode node = array_over(mapping, entry, place);
    node.type = type;
    return node;
}

/* Whether a list's repeated child only wraps the element. In older files it is the element. */
static bool wraps_element(const SchemaElement *repeated)
{
    return repeated->child_count == 1 && repeated[1].repetition != FIELD_REPEATED && !str_is(repeated->name, "array") &&
           !str_ends_with(repeated->name, STR("_tuple"));
}

/* The next element, apart from its own repetition. */
static ParquetNode map_content(Mapping *mapping, Place place)
{
    const SchemaElement *element = mapping->next++;
    if (!element->child_count)
        return map_leaf(mapping, element, place);
    const SchemaElement *child = mapping->next;
    bool holds_repeated = element->child_count == 1 && child->repetition == FIELD_REPEATED;
    if (holds_repeated && element->annotation.logical == LOGICAL_MAP && child->child_count == 2)
        return map_entries(mapping, place);
    if (!holds_repeated || element->annotation.logical != LOGICAL_LIST) {
        ParquetNode tuple = map_tuple(mapping, element->child_count, place, false);
        if (element->repetition == FIELD_OPTIONAL && !place.is_key)
            tuple.type = type_nullable(mapping->arena, tuple.type);
        return tuple;
    }
    if (!wraps_element(child))
        return map_field(mapping, place);
    mapping->next++;
    return array_over(mapping, map_field(mapping, element_place(place)), place);
}

static ParquetNode map_field(Mapping *mapping, Place place)
{
    if (mapping->next->repetition == FIELD_REPEATED)
        return array_over(mapping, map_content(mapping, element_place(place)), place);
    place.levels.definition += mapping->next->repetition == FIELD_OPTIONAL;
    return map_content(mapping, place);
}

const ParquetNode *schema_node(Arena *arena, const ParquetColumn *column, bool local_is_utc)
{
    ParquetNode node = map_field(&(Mapping){ arena, column->element, local_is_utc }, (Place){ 0 });
    return arena_copy(arena, &node, sizeof node);
}

/* Infers a structure from the first rows. While it is not known, a type is Nothing. */
#include "sql/analysis/name_map.h"
#include "sql/formats/binary/bson.h"
#include "sql/formats/container/columns.h"
#include "sql/formats/container/values.h"

static bool have_same_fields(const Type *a, const Type *b)
{
    bool same = a->child_count == b->child_count && !a->child_names == !b->child_names;
    for (u32 i = 0; same && a->child_names && i < a->child_count; i++)
        same = str_equal(a->child_names[i], b->child_names[i]);
    return same;
}

static bool is_signed_number(const Type *type)
{
    return type->id == TYPE_INT32 || type->id == TYPE_INT64 || type->id == TYPE_FLOAT64;
}

/* The type that holds both, or NULL. Numbers of different types have one only if `widens`. */
static const Type *unite(Arena *arena, const Type *a, const Type *b, bool widens)
{
    if (b->id == TYPE_NOTHING || type_equal(a, b))
        return a;
    if (a->id == TYPE_NOTHING)
        return b;
    if (widens && is_signed_number(a) && is_signed_number(b))
        return a->id > b->id ? a : b;
    if (a->id != b->id || !a->child_count || !have_same_fields(a, b))
        return NULL;
    Type *united = arena_copy(arena, a, sizeof *a);
    const Type **children = ARENA_ARRAY(arena, const Type *, a->child_count);
    for (u32 i = 0; i < a->child_count; i++) {
        children[i] = unite(arena, a->children[i], b->children[i], widens);
        if (!children[i])
            return NULL;
    }
    united->children = children;
    return united;
}

static const Type *type_of_element(Arena *arena, const Cursor *outer, const BsonElement *element, u32 depth);

/* An Array or Map if its values are of one type, and otherwise a Tuple. NULL if one of them has no type. */
static const Type *nested_type(Arena *arena, Cursor elements, bool is_document, u32 depth)
{
    if (depth >= DEEPEST_SCHEMA)
        fail(TOO_DEEP_RECURSION, "%s is nested more than %u deep", elements.what, DEEPEST_SCHEMA);
    LIST(const Type *) types = { 0 };
    LIST(Str) names = { 0 };
    const Type *common = type_of(TYPE_NOTHING);
    for (BsonElement element; bson_take_element(&elements, &element);) {
        const Type *type = type_of_element(arena, &elements, &element, depth + 1);
        if (!type)
            return NULL;
        LIST_ADD(arena, &types, type);
        if (is_document)
            LIST_ADD(arena, &names, element.name);
        common = common ? unite(arena, common, type, false) : NULL;
    }
    if (!common)
        return type_with_flags(arena, type_tuple(arena, types.items, names.items, types.count), true, false);
    return is_document ? type_map(arena, type_of(TYPE_STRING), common) : type_array(arena, common);
}

/* NULL if Stoa has none for it. */
static const Type *type_of_element(Arena *arena, const Cursor *outer, const BsonElement *element, u32 depth)
{
    static const TypeId simple[] = {
        [BSON_DOUBLE] = TYPE_FLOAT64, [BSON_STRING] = TYPE_STRING, [BSON_BINARY] = TYPE_STRING,
        [BSON_BOOL] = TYPE_BOOL,      [BSON_CODE] = TYPE_STRING,   [BSON_SYMBOL] = TYPE_STRING,
        [BSON_INT32] = TYPE_INT32,    [BSON_INT64] = TYPE_INT64,
    };
    BsonKind kind = element->kind;
    if (kind == BSON_DOCUMENT || kind == BSON_ARRAY)
        return nested_type(arena, bson_elements_of(outer, element), kind == BSON_DOCUMENT, depth);
    if (kind == BSON_NULL)
        return type_of(TYPE_NOTHING);
    if (kind == BSON_DATETIME)
        return type_nullable(arena, type_datetime64(arena, BSON_DATETIME_SCALE, "UTC"));
    if (kind == BSON_OBJECT_ID)
        return type_nullable(arena, type_fixed_string(arena, element->value.size));
    if (element->subtype == BSON_UUID || element->subtype == BSON_OLD_UUID)
        return type_nullable(arena, type_of(TYPE_UUID));
    return kind < COUNT_OF(simple) && simple[kind] ? type_nullable(arena, type_of(simple[kind])) : NULL;
}

typedef struct {
    const BinaryPiece *piece;
    NameMap by_name;
    LIST(Field *) fields; /* one that is left out has no type */
} Survey;

static void note_element(Survey *survey, const Cursor *row, const BsonElement *element)
{
    Arena *arena = survey->piece->arena;
    Field *field = name_map_get(&survey->by_name, element->name);
    if (!field) {
        field = ARENA_NEW(arena, Field, .name = element->name, type_of(TYPE_NOTHING));
        name_map_set(&survey->by_name, field->name, field);
        LIST_ADD(arena, &survey->fields, field);
    }
    const Type *type = type_of_element(arena, row, element, 0);
    if (!type &&
        !survey->piece->context->settings->input_format_bson_skip_fields_with_unsupported_types_in_schema_inference)
        fail(UNKNOWN_TYPE, "The field `%.*s` is %s, and is or holds a type that is not supported", STR_ARG(field->name),
             bson_kind_name(element->kind));
    const Type *united = type && field->type ? unite(arena, field->type, type, true) : NULL;
    if (type && field->type && !united)
        fail(TYPE_MISMATCH, "The field `%.*s` is both %s and %s", STR_ARG(field->name), type_name(arena, field->type),
             type_name(arena, type));
    field->type = united;
}

static bool is_known(const Type *type)
{
    bool known = type->id != TYPE_NOTHING;
    for (u32 i = 0; known && i < type->child_count; i++)
        known = is_known(type->children[i]);
    return known;
}

Fields bson_describe(const BinaryPiece *piece)
{
    Context *context = piece->context;
    Survey survey = { piece, { piece->arena } };
    Cursor rows = binary_piece_cursor(piece);
    u64 most = context->settings->input_format_max_rows_to_read_for_schema_inference;
    for (u64 left = most ? most : UINT64_MAX; left && cursor_left(&rows); left--) {
        Cursor row = bson_take_document(&rows);
        for (BsonElement element; bson_take_element(&row, &element);)
            note_element(&survey, &row, &element);
    }
    Fields fields = { 0 };
    FOR_EACH (each, survey.fields) {
        const Field *field = *each;
        if (field->type && !is_known(field->type))
            fail(INCORRECT_DATA, "The first rows have only nulls or empty lists for `%.*s`", STR_ARG(field->name));
        if (field->type)
            LIST_ADD(context->shared, &fields,
                     (Field){ fields.count, str_copy(context->shared, field->name),
                              type_copy(context->shared, field->type) });
    }
    Nullability asked = stored_asked_nullability(context->settings);
    return stored_apply_nullability(context, fields, asked, asked);
}

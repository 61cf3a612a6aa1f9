/* From a type's name to the type. */
#include "runtime/base/suggest.h"
#include "runtime/time/zone.h"
#include "sql/aggregates/aggregate.h"
#include "sql/analysis/analyze.h"
#include "sql/analysis/name_map.h"
#include "sql/analysis/open_types.h"
#include "sql/analysis/type_families.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"

#define DEEPEST_TYPE 64

typedef struct Family Family;

/* A type's name that is being resolved. */
typedef struct {
    Arena *arena;
    const Family *family;
    const TypeArgument *arguments;
    u32 count;
    u32 depth;
} Use;

struct Family {
    const char *name;
    const Type *(*make)(const Use *use);
    u32 detail; /* a TypeId, a width or a precision */
    bool any_case;
    const char *aliases; /* separated by commas; they match in any case */
};

static const Type *resolve(Arena *arena, const TypeNode *node, u32 depth);

static void need_arguments(const Use *use, u32 least, u32 most)
{
    if (use->count < least || use->count > most)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The type %s cannot take %u arguments", use->family->name, use->count);
}

static bool is_literal(const Use *use, u32 index, LiteralKind kind)
{
    return index < use->count && !use->arguments[index].type && use->arguments[index].value.kind == kind;
}

static u32 number_argument(const Use *use, u32 index, u32 otherwise)
{
    if (index >= use->count)
        return otherwise;
    if (!is_literal(use, index, LITERAL_NATURAL))
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "Argument %u of the type %s must be a whole number", index + 1,
             use->family->name);
    return MIN(use->arguments[index].value.natural, UINT32_MAX);
}

static const char *zone_argument(const Use *use, u32 index)
{
    if (index >= use->count)
        return NULL;
    if (!is_literal(use, index, LITERAL_STRING))
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "The time zone of %s must be a string", use->family->name);
    Str zone = use->arguments[index].value.string;
    if (!zone.size)
        return NULL;
    zone_find(zone);
    return zone.data;
}

static const Type *type_argument(const Use *use, u32 index)
{
    if (!use->arguments[index].type)
        fail(UNEXPECTED_AST_STRUCTURE, "Argument %u of %s must be a type", index + 1, use->family->name);
    return resolve(use->arena, use->arguments[index].type, use->depth + 1);
}

static const Type *make_simple(const Use *use)
{
    if (use->count)
        fail(DATA_TYPE_CANNOT_HAVE_ARGUMENTS, "The type %s takes no arguments", use->family->name);
    return type_of(use->family->detail);
}

/* The sizes in INT(11), FLOAT(7, 4) and VARCHAR(20) mean nothing here, as in ClickHouse. */
static const Type *make_sized(const Use *use)
{
    const Type *type = type_of(use->family->detail);
    need_arguments(use, 0, type_is_float(type) ? 2 : 1);
    for (u32 i = 0; i < use->count; i++)
        number_argument(use, i, 0);
    return type;
}

static const Type *make_fixed_string(const Use *use)
{
    need_arguments(use, 1, 1);
    return type_fixed_string(use->arena, number_argument(use, 0, 0));
}

static const Type *make_datetime(const Use *use)
{
    bool has_scale = is_literal(use, 0, LITERAL_NATURAL);
    need_arguments(use, 0, 1 + has_scale);
    u32 scale = has_scale ? number_argument(use, 0, 0) : 0;
    const char *zone = zone_argument(use, has_scale);
    return scale ? type_datetime64(use->arena, scale, zone) : type_datetime(use->arena, zone);
}

static const Type *make_datetime64(const Use *use)
{
    need_arguments(use, 0, 2);
    return type_datetime64(use->arena, number_argument(use, 0, 3), zone_argument(use, 1));
}

static const Type *make_time64(const Use *use)
{
    need_arguments(use, 0, 1);
    return type_time64(use->arena, number_argument(use, 0, 3));
}

static const Type *make_decimal(const Use *use)
{
    u32 precision = use->family->detail;
    need_arguments(use, precision ? 1 : 0, precision ? 1 : 2);
    if (precision)
        return type_decimal(use->arena, precision, number_argument(use, 0, 0));
    return type_decimal(use->arena, number_argument(use, 0, 10), number_argument(use, 1, 0));
}

/* A member without a value follows the one before it. */
static const Type *make_enum(const Use *use)
{
    need_arguments(use, 1, UINT16_MAX + 1);
    EnumMember *members = ARENA_ARRAY(use->arena, EnumMember, use->count);
    u32 width = use->family->detail, needed_width = 1;
    i64 value = 0;
    NameMap seen = { use->arena };
    for (u32 i = 0; i < use->count; i++) {
        const TypeArgument *argument = &use->arguments[i];
        Str name = argument->name;
        if (!name.data && is_literal(use, i, LITERAL_STRING)) {
            name = argument->value.string;
            value++;
        } else if (name.data && is_literal(use, i, LITERAL_NATURAL)) {
            value = MIN(argument->value.natural, (u64)INT64_MAX);
        } else if (name.data && is_literal(use, i, LITERAL_NEGATIVE)) {
            value = argument->value.negative;
        } else {
            fail(UNEXPECTED_AST_STRUCTURE, "An Enum's members are written as 'name' = number");
        }
        needed_width = value == (i8)value ? needed_width : 2;
        if (value != (i16)value || (width && needed_width > width))
            fail(ARGUMENT_OUT_OF_BOUND, "The value %ld of '%s' does not fit %s", value, name.data, use->family->name);
        members[i] = (EnumMember){ name, value };
        if (name_map_add(&seen, name, argument))
            fail(SYNTAX_ERROR, "The Enum has two members named '%s'", name.data);
    }
    const Type *type = type_enum(use->arena, width ? width : needed_width, members, use->count);
    for (u32 i = 1; i < type->length; i++) {
        if (type->members[i].value == type->members[i - 1].value)
            fail(SYNTAX_ERROR, "The Enum has two members with the value %d", type->members[i].value);
    }
    return type;
}

static const Type *make_array(const Use *use)
{
    need_arguments(use, 1, 1);
    return type_array(use->arena, type_argument(use, 0));
}

static const Type *make_tuple(const Use *use)
{
    const Type **children = ARENA_ARRAY(use->arena, const Type *, use->count);
    Str *names = use->count && use->arguments[0].name.data ? ARENA_ARRAY(use->arena, Str, use->count) : NULL;
    NameMap seen = { use->arena };
    for (u32 i = 0; i < use->count; i++) {
        Str name = use->arguments[i].name;
        children[i] = type_argument(use, i);
        if (!names != !name.data)
            fail(BAD_ARGUMENTS, "Either all of a Tuple's elements have names, or none has");
        if (names && name_map_add(&seen, name, children[i]))
            fail(DUPLICATE_COLUMN, "The Tuple has two elements named `%s`", name.data);
        if (names)
            names[i] = name;
    }
    return type_tuple(use->arena, children, names, use->count);
}

static const Type *make_nested(const Use *use)
{
    need_arguments(use, 1, UINT32_MAX);
    const Type *tuple = make_tuple(use);
    if (!tuple->child_names)
        fail(BAD_ARGUMENTS, "The elements of Nested need names");
    Str name = str_format(use->arena, "Nested%s", type_name(use->arena, tuple) + strlen("Tuple"));
    return type_aliased(use->arena, type_array(use->arena, tuple), name.data);
}

static const Type *make_map(const Use *use)
{
    need_arguments(use, 2, 2);
    const Type *key = type_argument(use, 0);
    if (key->nullable)
        fail(BAD_ARGUMENTS, "A Map's key cannot be %s", type_name(use->arena, key));
    return type_map(use->arena, key, type_argument(use, 1));
}

static const Type *make_qbit(const Use *use)
{
    need_arguments(use, 2, 3);
    const Type *element = type_argument(use, 0);
    u32 length = is_literal(use, 1, LITERAL_NATURAL) ? number_argument(use, 1, 0) : 0;
    if (!length)
        fail(UNEXPECTED_AST_STRUCTURE, "The length of a QBit must be a whole number above 0");
    if (number_argument(use, 2, length) != length)
        fail(NOT_IMPLEMENTED, "A QBit with a stride is not supported");
    return type_qbit(use->arena, element, length);
}

static const Type *make_variant(const Use *use)
{
    const Type **alternatives = ARENA_ARRAY(use->arena, const Type *, use->count);
    u32 count = 0;
    for (u32 i = 0; i < use->count; i++) {
        const Type *type = type_argument(use, i);
        if (type->nullable || type_has_own_null(type))
            fail(BAD_ARGUMENTS, "%s cannot be inside Variant", type_name(use->arena, type));
        if (type->id != TYPE_NOTHING)
            alternatives[count++] = type;
    }
    return type_variant(use->arena, alternatives, count);
}

static const Type *make_dynamic(const Use *use)
{
    return dynamic_type_of(use->arena, use->arguments, use->count);
}

static const Type *make_json(const Use *use)
{
    const Type **types = ARENA_ARRAY(use->arena, const Type *, use->count);
    for (u32 i = 0; i < use->count; i++)
        types[i] = use->arguments[i].type ? type_argument(use, i) : NULL;
    return json_type_of(use->arena, use->arguments, types, use->count);
}

/* A point, or an array of the part that the family's detail numbers. */
static const Type *make_shape(const Use *use)
{
    static const char *const parts[] = { NULL, "Point", "LineString", "Ring", "Polygon" };
    need_arguments(use, 0, 0);
    const char *part = parts[use->family->detail];
    const Type *coordinates[] = { type_of(TYPE_FLOAT64), type_of(TYPE_FLOAT64) };
    const Type *type =
        part ? type_array(use->arena, resolve(use->arena, &(TypeNode){ .name = str_of(part) }, use->depth))
             : type_tuple(use->arena, coordinates, NULL, 2);
    return type_aliased(use->arena, type, use->family->name);
}

/* Nullable, or LowCardinality, which goes outside it. */
static const Type *make_wrapped(const Use *use)
{
    need_arguments(use, 1, 1);
    const Type *inner = type_argument(use, 0);
    bool low_cardinality = use->family->detail;
    bool suits = low_cardinality ? type_is_scalar(inner) && !type_is_open(inner)
                                 : type_can_be_nullable(inner) && !inner->nullable;
    if (!suits || inner->low_cardinality)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot be inside %s", type_name(use->arena, inner), use->family->name);
    return type_with_flags(use->arena, inner, inner->nullable || !low_cardinality, low_cardinality);
}

static const Vector *parameter_vector(Arena *arena, const TypeArgument *argument)
{
    Literal value = argument->value;
    if (argument->type || value.kind < LITERAL_NATURAL)
        fail(PARAMETERS_TO_AGGREGATE_FUNCTIONS_MUST_BE_LITERALS, "Parameters in a type must be numbers or strings");
    if (value.kind == LITERAL_STRING)
        return vector_of_str(arena, value.string);
    if (value.kind == LITERAL_FLOAT)
        return vector_of_f64(arena, value.real);
    return vector_of_integer(arena, type_integer(value.kind == LITERAL_NEGATIVE, sizeof(u64)), value.natural);
}

/* AggregateFunction or SimpleAggregateFunction. A version before the function is dropped: each state has its own. */
static const Type *make_aggregate(const Use *use)
{
    bool is_simple = use->family->detail;
    u32 first = !is_simple && is_literal(use, 0, LITERAL_NATURAL);
    if (is_simple)
        need_arguments(use, 2, 2);
    const TypeNode *function = first < use->count ? use->arguments[first++].type : NULL;
    if (!function)
        fail(BAD_ARGUMENTS, "The type %s needs the name of an aggregate function", use->family->name);
    Context context = { .settings = &default_settings, .arena = use->arena, .shared = use->arena };
    Exprs parameters = { 0 };
    FOR_EACH (parameter, function->arguments)
        LIST_ADD(use->arena, &parameters, expr_constant(&context, parameter_vector(use->arena, parameter)));
    const Type **arguments = ARENA_ARRAY(use->arena, const Type *, use->count);
    for (u32 i = first; i < use->count; i++)
        arguments[i - first] = type_argument(use, i);
    return is_simple ? aggregate_simple_type(&context, function->name, parameters, arguments[0])
                     : aggregate_state_type(&context, function->name, parameters, arguments, use->count - first);
}

static const Family families[] = {
    { "UInt8", make_sized, TYPE_UINT8, .aliases = "TINYINT UNSIGNED,INT1 UNSIGNED" },
    { "UInt16", make_sized, TYPE_UINT16, .aliases = "SMALLINT UNSIGNED,YEAR" },
    { "UInt32", make_sized, TYPE_UINT32, .aliases = "INT UNSIGNED,INTEGER UNSIGNED,MEDIUMINT UNSIGNED" },
    { "UInt64", make_sized, TYPE_UINT64, .aliases = "BIGINT UNSIGNED,UNSIGNED,BIT,SET" },
    { "UInt128", make_sized, TYPE_UINT128 },
    { "UInt256", make_sized, TYPE_UINT256 },
    { "Int8", make_sized, TYPE_INT8, .aliases = "TINYINT,TINYINT SIGNED,INT1,INT1 SIGNED,BYTE" },
    { "Int16", make_sized, TYPE_INT16, .aliases = "SMALLINT,SMALLINT SIGNED" },
    { "Int32", make_sized, TYPE_INT32, .aliases = "INT,INT SIGNED,INTEGER,INTEGER SIGNED,MEDIUMINT,MEDIUMINT SIGNED" },
    { "Int64", make_sized, TYPE_INT64, .aliases = "BIGINT,BIGINT SIGNED,SIGNED" },
    { "Int128", make_sized, TYPE_INT128 },
    { "Int256", make_sized, TYPE_INT256 },
    { "Float32", make_sized, TYPE_FLOAT32, .aliases = "FLOAT,REAL,SINGLE" },
    { "Float64", make_sized, TYPE_FLOAT64, .aliases = "DOUBLE,DOUBLE PRECISION" },
    { "String", make_sized, TYPE_STRING,
      .aliases = "TEXT,TINYTEXT,MEDIUMTEXT,LONGTEXT,BLOB,TINYBLOB,MEDIUMBLOB,LONGBLOB,CLOB,BYTEA,VARCHAR,VARCHAR2,"
                 "NVARCHAR,VARBINARY,BINARY VARYING,BINARY LARGE OBJECT,CHAR,CHAR VARYING,CHAR LARGE OBJECT,CHARACTER,"
                 "CHARACTER VARYING,CHARACTER LARGE OBJECT,NCHAR,NCHAR VARYING,NCHAR LARGE OBJECT,NATIONAL CHAR,"
                 "NATIONAL CHAR VARYING,NATIONAL CHARACTER,NATIONAL CHARACTER VARYING,"
                 "NATIONAL CHARACTER LARGE OBJECT" },
    { "FixedString", make_fixed_string, .aliases = "BINARY" },
    { "Bool", make_simple, TYPE_BOOL, .any_case = true, .aliases = "BOOLEAN" },
    { "Nothing", make_simple, TYPE_NOTHING },
    { "UUID", make_simple, TYPE_UUID },
    { "IPv4", make_simple, TYPE_IPV4, .aliases = "INET4" },
    { "IPv6", make_simple, TYPE_IPV6, .aliases = "INET6" },
    { "Date", make_simple, TYPE_DATE, .any_case = true },
    { "Date32", make_simple, TYPE_DATE32, .any_case = true },
    { "DateTime", make_datetime, .any_case = true, .aliases = "TIMESTAMP,DateTime32" },
    { "DateTime64", make_datetime64, .any_case = true },
    { "Time", make_simple, TYPE_TIME, .any_case = true },
    { "Time64", make_time64, .any_case = true },
    { "BFloat16", make_simple, TYPE_BFLOAT16 },
    { "Decimal", make_decimal, 0, .any_case = true, .aliases = "DEC,NUMERIC,FIXED" },
    { "Decimal32", make_decimal, 9, .any_case = true },
    { "Decimal64", make_decimal, 18, .any_case = true },
    { "Decimal128", make_decimal, 38, .any_case = true },
    { "Decimal256", make_decimal, 76, .any_case = true },
    { "Enum", make_enum, 0, .any_case = true },
    { "Enum8", make_enum, 1 },
    { "Enum16", make_enum, 2 },
    { "Array", make_array },
    { "Tuple", make_tuple },
    { "Map", make_map },
    { "QBit", make_qbit },
    { "Nested", make_nested },
    { "AggregateFunction", make_aggregate, false },
    { "SimpleAggregateFunction", make_aggregate, true },
    { "Variant", make_variant },
    { "Dynamic", make_dynamic },
    { "JSON", make_json, .any_case = true },
    { "Point", make_shape, 0 },
    { "LineString", make_shape, 1 },
    { "Ring", make_shape, 1 },
    { "MultiLineString", make_shape, 2 },
    { "Polygon", make_shape, 3 },
    { "MultiPolygon", make_shape, 4 },
    { "Nullable", make_wrapped, false },
    { "LowCardinality", make_wrapped, true },
};

bool type_family_describe(u32 number, TypeFamily *family)
{
    if (number < COUNT_OF(families))
        *family = (TypeFamily){ families[number].name, families[number].any_case, families[number].aliases };
    return number < COUNT_OF(families);
}

static bool family_is_named(const Family *family, Str name)
{
    if (family->any_case ? str_equal_ignoring_case(name, str_of(family->name)) : str_is(name, family->name))
        return true;
    for (Str aliases = str_of(family->aliases ? family->aliases : ""); aliases.size;)
        if (str_equal_ignoring_case(name, str_take_until(&aliases, ',')))
            return true;
    return false;
}

_Noreturn static void fail_unknown(Arena *arena, Str name)
{
    if (word_is_any(name, "Geometry Object"))
        fail(NOT_IMPLEMENTED, "The type %s is not supported", name.data);
    Suggestion nearest = { name };
    for (size_t i = 0; i < COUNT_OF(families); i++)
        suggestion_offer(&nearest, str_of(families[i].name));
    fail(UNKNOWN_TYPE, "Unknown type `%s`%s", name.data, suggestion_text(arena, &nearest));
}

static const Type *resolve(Arena *arena, const TypeNode *node, u32 depth)
{
    if (depth > DEEPEST_TYPE)
        fail(TOO_DEEP_RECURSION, "Types nest at most %d deep", DEEPEST_TYPE);
    for (const Family *family = families; family < families + COUNT_OF(families); family++)
        if (family_is_named(family, node->name))
            return family->make(&(Use){ arena, family, node->arguments.items, node->arguments.count, depth });
    Str prefix = STR("Interval");
    for (TimeUnit unit = 0; unit < TIME_UNITS && str_starts_with(node->name, prefix); unit++)
        if (strcmp(node->name.data + prefix.size, time_unit_names[unit]) == 0 && !node->arguments.count)
            return type_interval(arena, unit);
    fail_unknown(arena, node->name);
}

const Type *type_resolve(Arena *arena, const TypeNode *node)
{
    return resolve(arena, node, 1);
}

const Type *type_parse(Arena *arena, Str text)
{
    return type_resolve(arena, parse_type(arena, text));
}

void type_check_enabled(Context *context, const Type *type)
{
    if (!context->settings->enable_nullable_tuple_type && type_holds_nullable_tuple(type))
        fail(ILLEGAL_COLUMN, "The type %s needs enable_nullable_tuple_type = 1", type_name(context->arena, type));
}

Fields structure_parse(Arena *arena, Str text)
{
    ColumnDefinitions columns = parse_columns(arena, text);
    Fields fields = { 0 };
    NameMap seen = { arena };
    FOR_EACH (column, columns) {
        if (column->default_kind != DEFAULT_NONE)
            fail(NOT_IMPLEMENTED, "Column `%s` of a structure cannot have a default", column->name.data);
        if (name_map_add(&seen, column->name, column))
            fail(DUPLICATE_COLUMN, "The structure has two columns named `%s`", column->name.data);
        LIST_ADD(arena, &fields, (Field){ fields.count, column->name, type_resolve(arena, column->type) });
    }
    return fields;
}

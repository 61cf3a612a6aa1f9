#include "runtime/column/type.h"

#include <ctype.h>
#include <stdlib.h>

#include "runtime/base/error.h"
#include "runtime/column/vector.h"

#define LONGEST_FIXED_STRING 0xffffff

const char *const time_unit_names[TIME_UNITS] = {
    "Nanosecond", "Microsecond", "Millisecond", "Second", "Minute", "Hour", "Day", "Week", "Month", "Quarter", "Year",
};

#define NULLABLE_OR_NOT(...)              \
    {                                     \
        { __VA_ARGS__ },                  \
        {                                 \
            __VA_ARGS__, .nullable = true \
        }                                 \
    }
#define WITH_EACH_FLAG(...)                                                                 \
    {                                                                                       \
        NULLABLE_OR_NOT(__VA_ARGS__), NULLABLE_OR_NOT(__VA_ARGS__, .low_cardinality = true) \
    }

/* With their flags too, so that a vector made in scratch memory can be kept, or passed to another process. */
static const struct {
    const char *name;
    Type types[2][2]; /* by low_cardinality, then nullable */
} simple_types[] = {
    { "UInt8", WITH_EACH_FLAG(TYPE_UINT8, LAYOUT_U8, 1) },
    { "UInt16", WITH_EACH_FLAG(TYPE_UINT16, LAYOUT_U16, 2) },
    { "UInt32", WITH_EACH_FLAG(TYPE_UINT32, LAYOUT_U32, 4) },
    { "UInt64", WITH_EACH_FLAG(TYPE_UINT64, LAYOUT_U64, 8) },
    { "Int8", WITH_EACH_FLAG(TYPE_INT8, LAYOUT_I8, 1) },
    { "Int16", WITH_EACH_FLAG(TYPE_INT16, LAYOUT_I16, 2) },
    { "Int32", WITH_EACH_FLAG(TYPE_INT32, LAYOUT_I32, 4) },
    { "Int64", WITH_EACH_FLAG(TYPE_INT64, LAYOUT_I64, 8) },
    { "Float32", WITH_EACH_FLAG(TYPE_FLOAT32, LAYOUT_F32, 4) },
    { "Float64", WITH_EACH_FLAG(TYPE_FLOAT64, LAYOUT_F64, 8) },
    { "UInt128", WITH_EACH_FLAG(TYPE_UINT128, LAYOUT_U128, 16) },
    { "Int128", WITH_EACH_FLAG(TYPE_INT128, LAYOUT_I128, 16) },
    { "UInt256", WITH_EACH_FLAG(TYPE_UINT256, LAYOUT_U256, 32) },
    { "Int256", WITH_EACH_FLAG(TYPE_INT256, LAYOUT_I256, 32) },
    { "String", WITH_EACH_FLAG(TYPE_STRING, LAYOUT_STRING, sizeof(Str)) },
    { "Bool", WITH_EACH_FLAG(TYPE_BOOL, LAYOUT_U8, 1) },
    { "Nothing", WITH_EACH_FLAG(TYPE_NOTHING, LAYOUT_U8, 1) },
    { "Date", WITH_EACH_FLAG(TYPE_DATE, LAYOUT_U16, 2) },
    { "Date32", WITH_EACH_FLAG(TYPE_DATE32, LAYOUT_I32, 4) },
    { "DateTime", WITH_EACH_FLAG(TYPE_DATETIME, LAYOUT_U32, 4) },
    { "UUID", WITH_EACH_FLAG(TYPE_UUID, LAYOUT_U128, 16) },
    { "IPv4", WITH_EACH_FLAG(TYPE_IPV4, LAYOUT_U32, 4) },
    { "IPv6", WITH_EACH_FLAG(TYPE_IPV6, LAYOUT_U128, 16) },
    { "Time", WITH_EACH_FLAG(TYPE_TIME, LAYOUT_I32, 4) },
    { "BFloat16", WITH_EACH_FLAG(TYPE_BFLOAT16, LAYOUT_F32, 4) },
};

const Type *type_of(TypeId id)
{
    ENSURE(id < COUNT_OF(simple_types));
    return &simple_types[id].types[false][false];
}

const Type *type_of_layout(Layout layout)
{
    ENSURE(layout <= LAYOUT_STRING);
    return type_of((TypeId)layout);
}

const Type *type_integer(bool is_signed, u32 width)
{
    if (width > 8)
        return type_of((width == 16 ? TYPE_UINT128 : TYPE_UINT256) + is_signed);
    return type_of((is_signed ? TYPE_INT8 : TYPE_UINT8) + __builtin_ctz(width));
}

/* A new type that lies in vectors as `like` does. */
static Type *derive(Arena *arena, TypeId id, const Type *like)
{
    return ARENA_NEW(arena, Type, .id = id, .layout = like->layout, .width = like->width);
}

static const char *copy_text(Arena *arena, const char *text)
{
    return text ? str_copy(arena, str_of(text)).data : NULL;
}

const Type *type_datetime(Arena *arena, const char *zone)
{
    Type *type = derive(arena, TYPE_DATETIME, type_of(TYPE_UINT32));
    type->zone = copy_text(arena, zone);
    return type;
}

const Type *type_datetime64(Arena *arena, u32 scale, const char *zone)
{
    if (scale > 9)
        fail(ARGUMENT_OUT_OF_BOUND, "DateTime64 has at most 9 digits after the point, not %u", scale);
    Type *type = derive(arena, TYPE_DATETIME64, type_of(TYPE_INT64));
    type->scale = scale;
    type->zone = copy_text(arena, zone);
    return type;
}

const Type *type_time64(Arena *arena, u32 scale)
{
    if (scale > 9)
        fail(ARGUMENT_OUT_OF_BOUND, "Time64 has at most 9 digits after the point, not %u", scale);
    Type *type = derive(arena, TYPE_TIME64, type_of(TYPE_INT64));
    type->scale = scale;
    return type;
}

const Type *type_decimal(Arena *arena, u32 precision, u32 scale)
{
    if (precision < 1 || precision > 76 || scale > precision)
        fail(ARGUMENT_OUT_OF_BOUND, "Decimal(%u, %u) needs a precision of 1 to 76 and a scale no larger", precision,
             scale);
    u32 width = precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
    Type *type = derive(arena, TYPE_DECIMAL, type_integer(true, width));
    type->precision = precision;
    type->scale = scale;
    return type;
}

const Type *type_interval(Arena *arena, TimeUnit unit)
{
    Type *type = derive(arena, TYPE_INTERVAL, type_of(TYPE_INT64));
    type->unit = unit;
    return type;
}

const Type *type_fixed_string(Arena *arena, u32 length)
{
    if (length == 0 || length > LONGEST_FIXED_STRING)
        fail(ARGUMENT_OUT_OF_BOUND, "FixedString needs a length of 1 to %u, not %u", LONGEST_FIXED_STRING, length);
    Type *type = derive(arena, TYPE_FIXED_STRING, type_of(TYPE_STRING));
    type->length = length;
    return type;
}

static int compare_members(const void *a, const void *b)
{
    return ((const EnumMember *)a)->value - ((const EnumMember *)b)->value;
}

static int compare_names(const void *a, const void *b)
{
    return str_compare(((const EnumMember *)a)->name, ((const EnumMember *)b)->name);
}

static const EnumMember *copy_members(Arena *arena, const EnumMember *members, u32 count)
{
    EnumMember *copy = ARENA_ARRAY(arena, EnumMember, count);
    for (u32 i = 0; i < count; i++)
        copy[i] = (EnumMember){ str_copy(arena, members[i].name), members[i].value };
    qsort(copy, count, sizeof *copy, compare_members);
    return copy;
}

const Type *type_enum(Arena *arena, u32 width, const EnumMember *members, u32 count)
{
    Type *type = derive(arena, TYPE_ENUM, type_integer(true, width));
    type->length = count;
    type->members = copy_members(arena, members, count);
    return type;
}

static Type *list_of(Arena *arena, TypeId id, const Type *element)
{
    const Type *const *children = arena_copy(arena, &element, sizeof element);
    return ARENA_NEW(arena, Type, id, LAYOUT_ARRAY, sizeof(Span), .child_count = 1, .children = children);
}

const Type *type_array(Arena *arena, const Type *element)
{
    return list_of(arena, TYPE_ARRAY, element);
}

static const Str *copy_names(Arena *arena, const Str *names, u32 count)
{
    if (!names)
        return NULL;
    Str *copy = ARENA_ARRAY(arena, Str, count);
    for (u32 i = 0; i < count; i++)
        copy[i] = str_copy(arena, names[i]);
    return copy;
}

const Type *type_tuple(Arena *arena, const Type *const *children, const Str *names, u32 count)
{
    Type *type = ARENA_NEW(arena, Type, TYPE_TUPLE, LAYOUT_TUPLE, .child_count = count);
    type->children = arena_copy(arena, children, count * sizeof *children);
    type->child_names = copy_names(arena, names, count);
    return type;
}

const Type *type_map(Arena *arena, const Type *key, const Type *value)
{
    const Type *pair[] = { key, value };
    Str names[] = { STR("keys"), STR("values") };
    return list_of(arena, TYPE_MAP, type_tuple(arena, pair, names, 2));
}

const Type *type_qbit(Arena *arena, const Type *element, u32 length)
{
    bool suits = element->id == TYPE_INT8 || type_is_float(element);
    if (!suits || element->nullable || element->low_cardinality)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "A QBit holds Int8, BFloat16, Float32 or Float64, not %s",
             type_name(arena, element));
    if (length > 8 * LONGEST_FIXED_STRING)
        fail(ARGUMENT_OUT_OF_BOUND, "A QBit has at most %u elements", 8 * LONGEST_FIXED_STRING);
    Type *type = list_of(arena, TYPE_QBIT, element);
    type->length = length;
    return type;
}

const Type *type_variant(Arena *arena, const Type *const *alternatives, u32 count)
{
    if (count == 0 || count >= UINT8_MAX)
        fail(BAD_ARGUMENTS, "A Variant needs 1 to %u types, not %u", UINT8_MAX - 1, count);
    EnumMember *sorted = ARENA_ARRAY(arena, EnumMember, count);
    for (u32 i = 0; i < count; i++)
        sorted[i] = (EnumMember){ str_of(type_name(arena, alternatives[i])), i };
    qsort(sorted, count, sizeof *sorted, compare_names);
    const Type **children = ARENA_ARRAY(arena, const Type *, count + 1);
    Type *type = ARENA_NEW(arena, Type, TYPE_VARIANT, LAYOUT_TUPLE, .child_count = 1, .children = children);
    children[0] = type_of(TYPE_UINT8);
    for (u32 i = 0; i < count; i++) {
        if (i == 0 || !str_equal(sorted[i].name, sorted[i - 1].name))
            children[type->child_count++] = alternatives[sorted[i].value];
    }
    return type;
}

static const StateOf *copy_state(Arena *arena, const StateOf *state)
{
    return ARENA_NEW(arena, StateOf, str_copy(arena, state->function), str_copy(arena, state->spelling),
                     str_copy(arena, state->form), type_copy(arena, state->arguments),
                     type_copy(arena, state->parameters), str_copy(arena, state->parameter_bytes));
}

const Type *type_state(Arena *arena, const StateOf *state)
{
    Type *type = derive(arena, TYPE_STATE, type_of(TYPE_STRING));
    type->state = copy_state(arena, state);
    return type;
}

const Type *type_dynamic(Arena *arena, u32 max_types)
{
    Type *type = derive(arena, TYPE_DYNAMIC, type_of(TYPE_STRING));
    type->max_types = max_types;
    return type;
}

static const JsonOf *copy_json(Arena *arena, const JsonOf *json)
{
    JsonOf *copy = arena_copy(arena, json, sizeof *json);
    copy->typed = json->typed ? type_copy(arena, json->typed) : type_tuple(arena, NULL, NULL, 0);
    copy->skips = copy_names(arena, json->skips, json->skip_count + json->pattern_count);
    return copy;
}

const Type *type_json(Arena *arena, u32 max_types, const JsonOf *json)
{
    Type *type = derive(arena, TYPE_JSON, type_of(TYPE_STRING));
    type->max_types = max_types;
    type->json = copy_json(arena, json);
    return type;
}

bool type_holds_open(const Type *type)
{
    bool holds = type_is_open(type);
    for (u32 i = 0; !holds && i < type->child_count; i++)
        holds = type_holds_open(type->children[i]);
    return holds;
}

bool type_holds_qbit(const Type *type)
{
    bool holds = type->id == TYPE_QBIT;
    for (u32 i = 0; !holds && i < type->child_count; i++)
        holds = type_holds_qbit(type->children[i]);
    return holds;
}

bool type_holds_nullable_tuple(const Type *type)
{
    bool holds = type_is_nullable_tuple(type);
    for (u32 i = 0; !holds && i < type->child_count; i++)
        holds = type_holds_nullable_tuple(type->children[i]);
    return holds;
}

const Type *type_of_optional_part(Arena *arena, const Type *part)
{
    return type_is_scalar(part) ? type_nullable(arena, part) : part;
}

const Type *type_of_field(Arena *arena, const Type *tuple, u32 field)
{
    return tuple->nullable ? type_of_optional_part(arena, tuple->children[field]) : tuple->children[field];
}

const Type *type_aliased(Arena *arena, const Type *type, const char *alias)
{
    Type *copy = arena_copy(arena, type, sizeof *type);
    copy->alias = copy_text(arena, alias);
    return copy;
}

const Type *type_opaque(Arena *arena, u32 width)
{
    return ARENA_NEW(arena, Type, TYPE_NOTHING, LAYOUT_U256, width);
}

const Type *type_copy(Arena *arena, const Type *type)
{
    Type *copy = arena_copy(arena, type, sizeof *type);
    const Type **children = ARENA_ARRAY(arena, const Type *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        children[i] = type_copy(arena, type->children[i]);
    copy->children = children;
    copy->child_names = copy_names(arena, type->child_names, type->child_count);
    copy->zone = copy_text(arena, type->zone);
    copy->alias = copy_text(arena, type->alias);
    if (type->state)
        copy->state = copy_state(arena, type->state);
    if (type->json)
        copy->json = copy_json(arena, type->json);
    if (type->members)
        copy->members = copy_members(arena, type->members, type->length);
    return copy;
}

const Type *type_with_flags(Arena *arena, const Type *type, bool nullable, bool low_cardinality)
{
    static const char *const point_names[] = { "Point", "Nullable(Point)" };
    if (type->nullable == nullable && type->low_cardinality == low_cardinality)
        return type;
    if (type->id < COUNT_OF(simple_types) &&
        type == &simple_types[type->id].types[type->low_cardinality][type->nullable])
        return &simple_types[type->id].types[low_cardinality][nullable];
    Type *copy = arena_copy(arena, type, sizeof *type);
    /* A point keeps its name in and out of Nullable. */
    bool is_point = type->alias && strcmp(type->alias, point_names[type->nullable]) == 0;
    copy->alias = is_point ? point_names[nullable] : NULL;
    copy->nullable = nullable;
    copy->low_cardinality = low_cardinality;
    return copy;
}

const Type *type_nullable(Arena *arena, const Type *type)
{
    return type_with_flags(arena, type, true, type->low_cardinality);
}

const Type *type_plain(Arena *arena, const Type *type)
{
    return type_with_flags(arena, type, false, false);
}

static bool json_equal(const JsonOf *a, const JsonOf *b)
{
    bool alike = a->max_paths == b->max_paths && a->skip_count == b->skip_count &&
                 a->pattern_count == b->pattern_count && type_equal(a->typed, b->typed);
    for (u32 i = 0; alike && i < a->skip_count + a->pattern_count; i++)
        alike = str_equal(a->skips[i], b->skips[i]);
    return alike;
}

bool type_equal(const Type *a, const Type *b)
{
    if (a == b)
        return true;
    bool alike = a->id == b->id && a->layout == b->layout && a->nullable == b->nullable &&
                 a->low_cardinality == b->low_cardinality && a->precision == b->precision && a->scale == b->scale &&
                 a->unit == b->unit && a->length == b->length && a->child_count == b->child_count &&
                 !a->child_names == !b->child_names && strcmp(a->zone ? a->zone : "", b->zone ? b->zone : "") == 0;
    alike = alike && a->max_types == b->max_types && (!a->json || json_equal(a->json, b->json));
    if (alike && a->state)
        alike =
            str_equal(a->state->spelling, b->state->spelling) && type_equal(a->state->arguments, b->state->arguments);
    for (u32 i = 0; alike && a->members && i < a->length; i++)
        alike = a->members[i].value == b->members[i].value && str_equal(a->members[i].name, b->members[i].name);
    for (u32 i = 0; alike && i < a->child_count; i++) {
        alike = type_equal(a->children[i], b->children[i]) &&
                (!a->child_names || str_equal(a->child_names[i], b->child_names[i]));
    }
    return alike;
}

static void write_child_name(Buffer *out, Str name)
{
    bool bare = name.size > 0 && !isdigit((u8)name.data[0]);
    for (size_t i = 0; i < name.size; i++)
        bare = bare && (isalnum((u8)name.data[i]) || name.data[i] == '_');
    if (bare)
        buffer_add_str(out, name);
    else
        buffer_add_quoted(out, name, '`');
}

static void write_name(Buffer *out, const Type *type, u32 depth);

/* Unless `depth` is 0, each named child starts a line, indented that many times. */
static void write_children(Buffer *out, const char *family, const Type *parent, bool named, u32 depth)
{
    bool breaks = named && depth;
    buffer_printf(out, "%s(", family);
    for (u32 i = 0; i < parent->child_count; i++) {
        buffer_add_text(out, !i ? "" : breaks ? "," : ", ");
        if (breaks)
            buffer_printf(out, "\n%*s", 4 * (int)depth, "");
        if (named) {
            write_child_name(out, parent->child_names[i]);
            buffer_add_byte(out, ' ');
        }
        write_name(out, parent->children[i], depth + breaks);
    }
    buffer_add_byte(out, ')');
}

static void write_enum(Buffer *out, const Type *type)
{
    buffer_printf(out, "Enum%u(", 8 * type->width);
    for (u32 i = 0; i < type->length; i++) {
        buffer_add_text(out, i ? ", " : "");
        buffer_add_quoted(out, type->members[i].name, '\'');
        buffer_printf(out, " = %d", type->members[i].value);
    }
    buffer_add_byte(out, ')');
}

static void write_state(Buffer *out, const StateOf *state)
{
    buffer_printf(out, "AggregateFunction(%.*s", STR_ARG(state->spelling));
    for (u32 i = 0; i < state->arguments->child_count; i++) {
        buffer_add_text(out, ", ");
        type_write_name(out, state->arguments->children[i]);
    }
    buffer_add_byte(out, ')');
}

static void write_json(Buffer *out, const Type *type)
{
    const JsonOf *json = type->json;
    buffer_add_text(out, "JSON(");
    size_t start = out->size;
    if (type->max_types != DEFAULT_DYNAMIC_TYPES)
        buffer_printf(out, "max_dynamic_types=%u, ", type->max_types);
    if (json->max_paths != DEFAULT_DYNAMIC_PATHS)
        buffer_printf(out, "max_dynamic_paths=%u, ", json->max_paths);
    for (u32 i = 0; i < json->typed->child_count; i++) {
        Str path = json->typed->child_names[i];
        if (str_equal_ignoring_case(path, STR("SKIP")))
            buffer_add_quoted(out, path, '`');
        else
            write_child_name(out, path);
        buffer_add_byte(out, ' ');
        type_write_name(out, json->typed->children[i]);
        buffer_add_text(out, ", ");
    }
    for (u32 i = 0; i < json->skip_count + json->pattern_count; i++) {
        buffer_add_text(out, i < json->skip_count ? "SKIP " : "SKIP REGEXP ");
        if (i < json->skip_count)
            write_child_name(out, json->skips[i]);
        else
            buffer_add_quoted(out, json->skips[i], '\'');
        buffer_add_text(out, ", ");
    }
    bool is_bare = out->size == start;
    out->size -= is_bare ? strlen("(") : strlen(", ");
    buffer_add_text(out, is_bare ? "" : ")");
}

static void write_plain_name(Buffer *out, const Type *type, u32 depth)
{
    switch (type->id) {
    case TYPE_DATETIME:
        buffer_add_text(out, "DateTime");
        if (type->zone)
            buffer_printf(out, "('%s')", type->zone);
        break;
    case TYPE_DATETIME64:
        buffer_printf(out, "DateTime64(%u", type->scale);
        if (type->zone)
            buffer_printf(out, ", '%s'", type->zone);
        buffer_add_byte(out, ')');
        break;
    case TYPE_TIME64:
        buffer_printf(out, "Time64(%u)", type->scale);
        break;
    case TYPE_DECIMAL:
        buffer_printf(out, "Decimal(%u, %u)", type->precision, type->scale);
        break;
    case TYPE_INTERVAL:
        buffer_printf(out, "Interval%s", time_unit_names[type->unit]);
        break;
    case TYPE_FIXED_STRING:
        buffer_printf(out, "FixedString(%u)", type->length);
        break;
    case TYPE_ENUM:
        write_enum(out, type);
        break;
    case TYPE_ARRAY:
        write_children(out, "Array", type, false, depth);
        break;
    case TYPE_TUPLE:
        write_children(out, "Tuple", type, type->child_names != NULL, depth);
        break;
    case TYPE_MAP:
        write_children(out, "Map", type->children[0], false, depth);
        break;
    case TYPE_QBIT:
        buffer_printf(out, "QBit(%s, %u)", simple_types[type->children[0]->id].name, type->length);
        break;
    case TYPE_VARIANT:
        write_children(out, "Variant", &(Type){ .child_count = type->child_count - 1, .children = type->children + 1 },
                       false, 0);
        break;
    case TYPE_DYNAMIC:
        buffer_add_text(out, "Dynamic");
        if (type->max_types != DEFAULT_DYNAMIC_TYPES)
            buffer_printf(out, "(max_types=%u)", type->max_types);
        break;
    case TYPE_JSON:
        write_json(out, type);
        break;
    case TYPE_STATE:
        write_state(out, type->state);
        break;
    default:
        buffer_add_text(out, simple_types[type->id].name);
    }
}

static void write_name(Buffer *out, const Type *type, u32 depth)
{
    if (type->alias) {
        buffer_add_text(out, type->alias);
        return;
    }
    buffer_add_text(out, type->low_cardinality ? "LowCardinality(" : "");
    buffer_add_text(out, type->nullable ? "Nullable(" : "");
    write_plain_name(out, type, type->nullable ? 0 : depth);
    buffer_add(out, "))", type->nullable + type->low_cardinality);
}

void type_write_name(Buffer *out, const Type *type)
{
    write_name(out, type, 0);
}

Str type_pretty_name(Arena *arena, const Type *type)
{
    Buffer name = { arena };
    write_name(&name, type, 1);
    return buffer_finish(&name);
}

const char *type_name(Arena *arena, const Type *type)
{
    Buffer name = { arena };
    type_write_name(&name, type);
    return buffer_finish(&name).data;
}

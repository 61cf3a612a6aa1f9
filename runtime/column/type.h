/* ClickHouse's types. A Type is immutable, and static or in an arena; compare with type_equal(), never by address.
 *
 * `id` says what a value means and `layout` how it lies in a vector. Code that only moves, stores, hashes or sorts
 * values looks at the layout alone. Nullable and LowCardinality are flags on the type that they wrap. */
#pragma once

#include "runtime/base/buffer.h"

typedef struct {
    u64 words[4]; /* least significant first; two's complement if signed */
} u256;

typedef enum {
    LAYOUT_U8,
    LAYOUT_U16,
    LAYOUT_U32,
    LAYOUT_U64,
    LAYOUT_I8,
    LAYOUT_I16,
    LAYOUT_I32,
    LAYOUT_I64,
    LAYOUT_F32,
    LAYOUT_F64,
    LAYOUT_U128,
    LAYOUT_I128,
    LAYOUT_U256,
    LAYOUT_I256,
    LAYOUT_STRING, /* Str */
    LAYOUT_ARRAY,  /* Span, over one child */
    LAYOUT_TUPLE,  /* children only */
} Layout;

/* The layouts before this are C's own numbers. */
#define NATIVE_LAYOUTS LAYOUT_U128

typedef enum {
    /* These have the layout of the same name. */
    TYPE_UINT8,
    TYPE_UINT16,
    TYPE_UINT32,
    TYPE_UINT64,
    TYPE_INT8,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_UINT128,
    TYPE_INT128,
    TYPE_UINT256,
    TYPE_INT256,
    TYPE_STRING,

    TYPE_BOOL,     /* u8, 0 or 1; counts as an unsigned integer */
    TYPE_NOTHING,  /* u8 */
    TYPE_DATE,     /* u16 days since 1970 */
    TYPE_DATE32,   /* i32 days */
    TYPE_DATETIME, /* u32 seconds */
    TYPE_UUID,     /* u128: the first 16 hex digits are the low half, which is how ClickHouse orders them */
    TYPE_IPV4,     /* u32 */
    TYPE_IPV6,     /* u128, as a number */
    TYPE_TIME,     /* i32 seconds */
    TYPE_BFLOAT16, /* f32 whose low 16 bits are zero; counts as a float */

    /* These need parameters. */
    TYPE_DATETIME64,   /* i64 ticks of 10^-scale seconds */
    TYPE_TIME64,       /* the same, as a length of time */
    TYPE_DECIMAL,      /* i32, i64, i128 or i256 units of 10^-scale */
    TYPE_INTERVAL,     /* i64 units */
    TYPE_FIXED_STRING, /* Str of exactly `length` bytes */
    TYPE_ENUM,         /* i8 or i16 */
    TYPE_ARRAY,
    TYPE_TUPLE,
    TYPE_MAP,     /* laid out as Array(Tuple(key, value)), and that tuple is its child */
    TYPE_QBIT,    /* laid out as an array, of exactly `length` numbers */
    TYPE_VARIANT, /* a tuple: a UInt8 that is the number of the child in use, or 0 for NULL; the others hold defaults */
    TYPE_DYNAMIC, /* a Str that holds a type and a value: see document.h */
    TYPE_JSON,    /* a Str that holds paths with such values */
    TYPE_STATE,   /* AggregateFunction: a Str with the stored form of a state, which is empty for that of no rows */
} TypeId;

typedef enum {
    UNIT_NANOSECOND,
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
    TIME_UNITS,
} TimeUnit;

/* "Nanosecond" to "Year". */
extern const char *const time_unit_names[TIME_UNITS];

typedef struct {
    Str name;
    i16 value;
} EnumMember;

typedef struct Type Type;

/* The aggregate function whose states a TYPE_STATE holds. */
typedef struct {
    Str function;
    Str spelling;           /* the function with its parameters, as the type's name shows it */
    Str form;               /* equal for types whose states mean the same */
    const Type *arguments;  /* a tuple */
    const Type *parameters; /* a tuple, */
    Str parameter_bytes;    /* and its value, by value_encode() */
} StateOf;

#define DEFAULT_DYNAMIC_TYPES 32
#define DEFAULT_DYNAMIC_PATHS 1024

/* What a JSON type declares. */
typedef struct {
    u32 max_paths;
    const Type *typed; /* a tuple whose names are paths, in order */
    const Str *skips;  /* paths in order, and then patterns */
    u32 skip_count;
    u32 pattern_count;
} JsonOf;

struct Type {
    TypeId id;
    Layout layout;
    u32 width; /* bytes a row in a vector's `data` */
    bool nullable;
    bool low_cardinality; /* shows in the name; it does not choose the vector's form */
    u8 precision;
    u8 scale;
    u8 max_types; /* of a Dynamic, or of each path of a JSON */
    TimeUnit unit;
    u32 length;                /* FixedString's bytes, an Enum's members, or a QBit's elements */
    const char *zone;          /* NULL: the session's */
    const EnumMember *members; /* by ascending value */
    u32 child_count;
    const Type *const *children;
    const Str *child_names; /* NULL unless a named tuple */
    const StateOf *state;
    const JsonOf *json;
    const char *alias; /* a name to show instead, such as SimpleAggregateFunction(sum, UInt64); it changes no meaning */
};

/* A type without parameters. */
const Type *type_of(TypeId id);
/* The number type with this layout. */
const Type *type_of_layout(Layout layout);
const Type *type_integer(bool is_signed, u32 width);

/* These copy the names and lists that they are given, but not child types. */
const Type *type_datetime(Arena *arena, const char *zone);
const Type *type_datetime64(Arena *arena, u32 scale, const char *zone);
const Type *type_time64(Arena *arena, u32 scale);
const Type *type_decimal(Arena *arena, u32 precision, u32 scale);
const Type *type_interval(Arena *arena, TimeUnit unit);
const Type *type_fixed_string(Arena *arena, u32 length);
const Type *type_enum(Arena *arena, u32 width, const EnumMember *members, u32 count);
const Type *type_array(Arena *arena, const Type *element);
const Type *type_tuple(Arena *arena, const Type *const *children, const Str *names, u32 count);
const Type *type_map(Arena *arena, const Type *key, const Type *value);
const Type *type_qbit(Arena *arena, const Type *element, u32 length);
/* Sorts the alternatives by name and drops repeats. */
const Type *type_variant(Arena *arena, const Type *const *alternatives, u32 count);
const Type *type_state(Arena *arena, const StateOf *state);
const Type *type_dynamic(Arena *arena, u32 max_types);
const Type *type_json(Arena *arena, u32 max_types, const JsonOf *json);
const Type *type_aliased(Arena *arena, const Type *type, const char *alias);
/* `width` bytes a row that a plan carries from one operator to the next, and that nothing else may look into. */
const Type *type_opaque(Arena *arena, u32 width);
/* The type and all that it points to. */
const Type *type_copy(Arena *arena, const Type *type);

const Type *type_with_flags(Arena *arena, const Type *type, bool nullable, bool low_cardinality);
const Type *type_nullable(Arena *arena, const Type *type);
/* Without Nullable and LowCardinality. */
const Type *type_plain(Arena *arena, const Type *type);

bool type_equal(const Type *a, const Type *b);
/* As ClickHouse spells it. */
void type_write_name(Buffer *out, const Type *type);
const char *type_name(Arena *arena, const Type *type);
/* With a line for each field of a named tuple. */
Str type_pretty_name(Arena *arena, const Type *type);

static inline bool layout_is_signed_integer(Layout layout)
{
    return (layout >= LAYOUT_I8 && layout <= LAYOUT_I64) || layout == LAYOUT_I128 || layout == LAYOUT_I256;
}

static inline bool layout_is_native_integer(Layout layout)
{
    return layout <= LAYOUT_I64;
}

static inline bool layout_is_float(Layout layout)
{
    return layout == LAYOUT_F32 || layout == LAYOUT_F64;
}

/* Whether `data` holds the whole value, so that copying its bytes copies it. */
static inline bool layout_is_fixed(Layout layout)
{
    return layout < LAYOUT_STRING;
}

/* An integer, Bool or float; not a Decimal. */
static inline bool type_is_number(const Type *type)
{
    return type->id <= TYPE_INT256 || type->id == TYPE_BOOL || type->id == TYPE_BFLOAT16;
}

static inline bool type_is_float(const Type *type)
{
    return layout_is_float(type->layout);
}

static inline bool type_is_integer(const Type *type)
{
    return type_is_number(type) && !type_is_float(type);
}

/* A number of at most 64 bits. */
static inline bool type_is_native_number(const Type *type)
{
    return type_is_number(type) && type->layout < NATIVE_LAYOUTS;
}

static inline bool type_is_string(const Type *type)
{
    return type->id == TYPE_STRING || type->id == TYPE_FIXED_STRING;
}

static inline bool type_is_date(const Type *type)
{
    return type->id == TYPE_DATE || type->id == TYPE_DATE32;
}

static inline bool type_is_datetime(const Type *type)
{
    return type->id == TYPE_DATETIME || type->id == TYPE_DATETIME64;
}

static inline bool type_is_time(const Type *type)
{
    return type->id == TYPE_TIME || type->id == TYPE_TIME64;
}

static inline bool type_is_array_or_map(const Type *type)
{
    return type->id == TYPE_ARRAY || type->id == TYPE_MAP;
}

/* Its values say what their own types are. */
static inline bool type_is_open(const Type *type)
{
    return type->id == TYPE_DYNAMIC || type->id == TYPE_JSON;
}

/* It holds NULL without being Nullable. */
static inline bool type_has_own_null(const Type *type)
{
    return type->id == TYPE_VARIANT || type->id == TYPE_DYNAMIC;
}

/* Whether it, or a type inside it, is open. */
bool type_holds_open(const Type *type);

/* The same for a QBit. */
bool type_holds_qbit(const Type *type);

/* One value that has no parts in a vector, and that can be NULL. */
static inline bool type_is_scalar(const Type *type)
{
    return type->layout < LAYOUT_ARRAY && type->id != TYPE_STATE && type->id != TYPE_DYNAMIC;
}

static inline bool type_can_be_nullable(const Type *type)
{
    return type_is_scalar(type) || type->id == TYPE_TUPLE;
}

static inline bool type_is_nullable_tuple(const Type *type)
{
    return type->id == TYPE_TUPLE && type->nullable;
}

/* Whether it, or a type inside it, is one. */
bool type_holds_nullable_tuple(const Type *type);
/* For a part of a value that some rows lack. As in ClickHouse, a scalar is NULL there, and all else its default. */
const Type *type_of_optional_part(Arena *arena, const Type *part);
/* What taking a field out of such a tuple gives. */
const Type *type_of_field(Arena *arena, const Type *tuple, u32 field);

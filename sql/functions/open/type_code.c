#include "sql/functions/open/type_code.h"

#include "sql/analysis/analyze.h"
#include "sql/analysis/name_map.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/value/bytes.h"

#define DEEPEST_CODE 128
#define LONGEST_NAME MIB
#define MOST_REMEMBERED_BYTES MIB
#define SHAPES "Point LineString Ring MultiLineString Polygon MultiPolygon"

static const u8 simple_codes[TYPE_BFLOAT16 + 1] = {
    [TYPE_NOTHING] = 0x00, [TYPE_UINT8] = 0x01,   [TYPE_UINT16] = 0x02,   [TYPE_UINT32] = 0x03,   [TYPE_UINT64] = 0x04,
    [TYPE_UINT128] = 0x05, [TYPE_UINT256] = 0x06, [TYPE_INT8] = 0x07,     [TYPE_INT16] = 0x08,    [TYPE_INT32] = 0x09,
    [TYPE_INT64] = 0x0a,   [TYPE_INT128] = 0x0b,  [TYPE_INT256] = 0x0c,   [TYPE_FLOAT32] = 0x0d,  [TYPE_FLOAT64] = 0x0e,
    [TYPE_DATE] = 0x0f,    [TYPE_DATE32] = 0x10,  [TYPE_DATETIME] = 0x11, [TYPE_STRING] = 0x15,   [TYPE_UUID] = 0x1d,
    [TYPE_IPV4] = 0x28,    [TYPE_IPV6] = 0x29,    [TYPE_BOOL] = 0x2d,     [TYPE_BFLOAT16] = 0x31, [TYPE_TIME] = 0x32,
};

static void write_pair(Buffer *out, u8 code, u8 parameter)
{
    buffer_add(out, (u8[]){ code, parameter }, 2);
}

static void write_children(Buffer *out, const Type *type, u32 first)
{
    buffer_add_varint(out, type->child_count - first);
    for (u32 i = first; i < type->child_count; i++) {
        if (type->child_names)
            buffer_add_sized(out, type->child_names[i]);
        type_code_write(out, type->children[i]);
    }
}

static void write_json(Buffer *out, const Type *type)
{
    const JsonOf *json = type->json;
    write_pair(out, CODE_JSON, 0);
    buffer_add_varint(out, json->max_paths);
    buffer_add_byte(out, (char)type->max_types);
    write_children(out, json->typed, 0);
    buffer_add_varint(out, json->skip_count);
    for (u32 i = 0; i < json->skip_count; i++)
        buffer_add_sized(out, json->skips[i]);
    buffer_add_varint(out, json->pattern_count);
    for (u32 i = 0; i < json->pattern_count; i++)
        buffer_add_sized(out, json->skips[json->skip_count + i]);
}

static void write_plain(Buffer *out, const Type *type)
{
    switch (type->id) {
    case TYPE_DATETIME:
        buffer_add_byte(out, type->zone ? CODE_ZONED_DATETIME : CODE_DATETIME);
        break;
    case TYPE_DATETIME64:
        write_pair(out, type->zone ? CODE_ZONED_DATETIME64 : CODE_DATETIME64, type->scale);
        break;
    case TYPE_TIME64:
        write_pair(out, CODE_TIME64, type->scale);
        break;
    case TYPE_DECIMAL:
        write_pair(out, CODE_DECIMAL32 + __builtin_ctz(type->width / sizeof(i32)), type->precision);
        buffer_add_byte(out, (char)type->scale);
        break;
    case TYPE_INTERVAL:
        write_pair(out, CODE_INTERVAL, type->unit);
        break;
    case TYPE_FIXED_STRING:
        buffer_add_byte(out, CODE_FIXED_STRING);
        buffer_add_varint(out, type->length);
        break;
    case TYPE_ENUM:
        buffer_add_byte(out, type->width == 1 ? CODE_ENUM8 : CODE_ENUM16);
        buffer_add_varint(out, type->length);
        for (u32 i = 0; i < type->length; i++) {
            buffer_add_sized(out, type->members[i].name);
            buffer_add(out, &type->members[i].value, type->width);
        }
        break;
    case TYPE_ARRAY:
        buffer_add_byte(out, CODE_ARRAY);
        type_code_write(out, type->children[0]);
        break;
    case TYPE_TUPLE:
        buffer_add_byte(out, type->child_names ? CODE_NAMED_TUPLE : CODE_TUPLE);
        write_children(out, type, 0);
        break;
    case TYPE_MAP:
        buffer_add_byte(out, CODE_MAP);
        type_code_write(out, type->children[0]->children[0]);
        type_code_write(out, type->children[0]->children[1]);
        break;
    case TYPE_QBIT:
        write_pair(out, CODE_QBIT, simple_codes[type->children[0]->id]);
        buffer_add_varint(out, type->length);
        break;
    case TYPE_VARIANT:
        buffer_add_byte(out, CODE_VARIANT);
        write_children(out, type, 1);
        break;
    case TYPE_DYNAMIC:
        write_pair(out, CODE_DYNAMIC, type->max_types);
        break;
    case TYPE_JSON:
        write_json(out, type);
        break;
    case TYPE_STATE:
        fail(NOT_IMPLEMENTED, "Dynamic and JSON cannot hold the state of an aggregate function");
    default:
        buffer_add_byte(out, (char)simple_codes[type->id]);
    }
    if (type->zone)
        buffer_add_sized(out, str_of(type->zone));
}

void type_code_write(Buffer *out, const Type *type)
{
    if (type->alias && str_is_one_of(str_of(type->alias), SHAPES)) {
        buffer_add_byte(out, CODE_ALIAS);
        buffer_add_sized(out, str_of(type->alias));
        return;
    }
    if (type->low_cardinality)
        buffer_add_byte(out, CODE_LOW_CARDINALITY);
    if (type->nullable)
        buffer_add_byte(out, CODE_NULLABLE);
    write_plain(out, type);
}

Str type_code_of_values(Arena *arena, const Type *type)
{
    Buffer code = { arena };
    type_code_write(&code, type_with_flags(arena, type, false, type->low_cardinality));
    return buffer_finish(&code);
}

/* Reads a code and spells it. Once the bytes have ended, all that it reads is zero. */
typedef struct {
    Cursor cursor;
    Buffer *name; /* or NULL */
    bool has_ended;
} Speller;

PRINTF(2, 3) static void say(const Speller *speller, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (speller->name)
        buffer_vprintf(speller->name, format, arguments);
    va_end(arguments);
}

static u8 take_byte(Speller *speller)
{
    speller->has_ended |= !cursor_left(&speller->cursor);
    return speller->has_ended ? 0 : cursor_u8(&speller->cursor);
}

static u64 take_number(Speller *speller)
{
    u64 number = 0;
    speller->has_ended = speller->has_ended || !partial_varint(&speller->cursor, &number);
    return number;
}

static Str take_text(Speller *speller)
{
    Str text = STR("");
    speller->has_ended = speller->has_ended || !partial_sized(&speller->cursor, LONGEST_NAME, &text);
    return text;
}

static void spell_text(Speller *speller, char quote)
{
    Str text = take_text(speller);
    if (speller->name)
        buffer_add_quoted(speller->name, text, quote);
}

static void spell(Speller *speller, u32 depth);

/* Each is followed by a comma, which may also end a type's arguments. */
static void spell_children(Speller *speller, u64 count, bool are_named, u32 depth)
{
    for (; count && !speller->has_ended; count--) {
        if (are_named)
            spell_text(speller, '`');
        say(speller, " ");
        spell(speller, depth + 1);
        say(speller, ",");
    }
}

static void spell_json(Speller *speller, u32 depth)
{
    cursor_expect(&speller->cursor, !take_byte(speller), "a JSON type has an unknown version");
    say(speller, "JSON(max_dynamic_paths=%lu,", take_number(speller));
    say(speller, "max_dynamic_types=%u,", take_byte(speller));
    spell_children(speller, take_number(speller), true, depth);
    for (u32 are_patterns = 0; are_patterns < 2; are_patterns++) {
        for (u64 left = take_number(speller); left && !speller->has_ended; left--) {
            say(speller, "SKIP %s", are_patterns ? "REGEXP " : "");
            spell_text(speller, are_patterns ? '\'' : '`');
            say(speller, ",");
        }
    }
}

static void spell_enum(Speller *speller, bool is_wide)
{
    say(speller, "Enum%d(", is_wide ? 16 : 8);
    for (u64 left = take_number(speller); left && !speller->has_ended; left--) {
        spell_text(speller, '\'');
        u8 low = take_byte(speller);
        say(speller, "=%d,", is_wide ? (i16)(low | take_byte(speller) << 8) : (i8)low);
    }
}

/* All but the closing parenthesis. */
static void spell_with_arguments(Speller *speller, u8 code, u32 depth)
{
    static const char *const parents[] = {
        [CODE_ARRAY] = "Array",     [CODE_NULLABLE] = "Nullable", [CODE_LOW_CARDINALITY] = "LowCardinality",
        [CODE_MAP] = "Map",         [CODE_TUPLE] = "Tuple",       [CODE_NAMED_TUPLE] = "Tuple",
        [CODE_VARIANT] = "Variant",
    };
    if (code < COUNT_OF(parents) && parents[code]) {
        bool is_counted = code == CODE_TUPLE || code == CODE_NAMED_TUPLE || code == CODE_VARIANT;
        say(speller, "%s(", parents[code]);
        spell_children(speller, is_counted ? take_number(speller) : 1 + (code == CODE_MAP), code == CODE_NAMED_TUPLE,
                       depth);
    } else if (code >= CODE_DECIMAL32 && code <= CODE_DECIMAL256) {
        say(speller, "Decimal(%u,", take_byte(speller));
        say(speller, "%u", take_byte(speller));
    } else if (code == CODE_DATETIME64 || code == CODE_ZONED_DATETIME64 || code == CODE_TIME64) {
        say(speller, "%sTime64(%u,", code == CODE_TIME64 ? "" : "Date", take_byte(speller));
    } else if (code == CODE_ZONED_DATETIME) {
        say(speller, "DateTime(");
    } else if (code == CODE_FIXED_STRING) {
        say(speller, "FixedString(%lu", take_number(speller));
    } else if (code == CODE_QBIT) {
        say(speller, "QBit(");
        spell_children(speller, 1, false, depth);
        say(speller, "%lu", take_number(speller));
    } else if (code == CODE_DYNAMIC) {
        say(speller, "Dynamic(max_types=%u", take_byte(speller));
    } else if (code == CODE_ENUM8 || code == CODE_ENUM16) {
        spell_enum(speller, code == CODE_ENUM16);
    } else if (code == CODE_JSON) {
        spell_json(speller, depth);
    } else {
        fail(INCORRECT_DATA, "%s has a value of type number %u, which Dynamic cannot hold", speller->cursor.what, code);
    }
    if (code == CODE_ZONED_DATETIME || code == CODE_ZONED_DATETIME64)
        spell_text(speller, '\'');
}

static void spell(Speller *speller, u32 depth)
{
    cursor_expect(&speller->cursor, depth < DEEPEST_CODE, "a type nests too deeply");
    u8 code = take_byte(speller);
    const u8 *simple = memchr(simple_codes, code, sizeof simple_codes);
    if (simple) {
        if (speller->name)
            type_write_name(speller->name, type_of(simple - simple_codes));
    } else if (code == CODE_INTERVAL) {
        u8 unit = take_byte(speller);
        cursor_expect(&speller->cursor, unit < TIME_UNITS, "an interval's unit is unknown");
        say(speller, "Interval%s", time_unit_names[unit]);
    } else if (code == CODE_ALIAS) {
        Str name = take_text(speller);
        cursor_expect(&speller->cursor, speller->has_ended || str_is_one_of(name, SHAPES), "a type is unknown");
        say(speller, "%.*s", STR_ARG(name));
    } else {
        spell_with_arguments(speller, code, depth);
        say(speller, ")");
    }
}

bool type_code_take(Cursor *cursor, Str *code)
{
    Speller speller = { *cursor };
    spell(&speller, 0);
    *code = (Str){ (const char *)cursor->at, speller.cursor.at - cursor->at };
    *cursor = speller.cursor;
    return !speller.has_ended;
}

typedef struct {
    const Type *type;
    Str name;
} Known;

/* A code means the same to every query, and parsing its name costs more than reading many values. */
static const Known *known_code(Arena *arena, Str code)
{
    static NameMap remembered;
    if (!remembered.arena)
        remembered.arena = arena_create();
    const Known *known = name_map_get(&remembered, code);
    if (known)
        return known;
    Speller speller = { document_cursor(code), &(Buffer){ arena } };
    spell(&speller, 0);
    cursor_expect(&speller.cursor, !speller.has_ended, "its type is cut short");
    const Type *type = type_parse(arena, buffer_finish(speller.name));
    if (arena_size(remembered.arena) + code.size > MOST_REMEMBERED_BYTES)
        return ARENA_NEW(arena, Known, type, str_of(type_name(arena, type)));
    arena = remembered.arena;
    known = ARENA_NEW(arena, Known, type_copy(arena, type), str_of(type_name(arena, type)));
    name_map_set(&remembered, str_copy(arena, code), known);
    return known;
}

const Type *type_of_code(Arena *arena, Str code)
{
    return known_code(arena, code)->type;
}

Str type_name_of_code(Arena *arena, Str code)
{
    return known_code(arena, code)->name;
}

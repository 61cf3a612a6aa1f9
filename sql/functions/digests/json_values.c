#include "sql/functions/digests/json_values.h"

#include <math.h>

#include "runtime/column/wide.h"
#include "sql/formats/value/number.h"

struct JsonReader {
    const Type *type;
    const TextReader *text; /* for a type with no children */
    JsonReader **children;
};

JsonReader *json_reader(Arena *arena, const Settings *settings, const Type *type)
{
    if (type->id == TYPE_VARIANT || type->id == TYPE_STATE || type->id == TYPE_INTERVAL || type->id == TYPE_QBIT)
        fail(type->id == TYPE_VARIANT ? NOT_IMPLEMENTED : ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot be extracted from JSON",
             type_name(arena, type));
    if (type->id == TYPE_MAP && type->children[0]->children[0]->id != TYPE_STRING)
        fail(ILLEGAL_TYPE_OF_ARGUMENT, "A Map extracted from JSON must have String keys");
    JsonReader *reader = ARENA_NEW(arena, JsonReader, type);
    reader->children = ARENA_ARRAY(arena, JsonReader *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        reader->children[i] = json_reader(arena, settings, type->children[i]);
    if (type->layout < LAYOUT_ARRAY)
        reader->text = text_reader(arena, settings, type, type->id == TYPE_DYNAMIC ? TEXT_JSON : TEXT_PLAIN,
                                   type_is_datetime(type) ? TEXT_BEST_EFFORT : 0);
    return reader;
}

bool json_read_number(Arena *arena, const Type *type, Str value, void *number)
{
    if (json_kind(value) == '"')
        value = json_text(arena, value);
    else if (!json_is_number(value))
        return false;
    else if (str_is(value, "-0"))
        value = str_slice(value, 1, 1);
    if (!value.size)
        return false;
    if (type_is_float(type))
        return number_parse_float(type, 0, value, number) == TEXT_OK;
    TextStatus status = number_parse_integer(type, 0, value, number);
    if (status != TEXT_MALFORMED)
        return status == TEXT_OK;
    f64 real;
    if (number_parse_float(type_of(TYPE_FLOAT64), 0, value, &real) != TEXT_OK || !(fabs(real) < 0x1p255))
        return false;
    u256 whole = wide_of_f64(real);
    memcpy(number, &whole, type->width);
    return wide_fits(whole, true, type->width, layout_is_signed_integer(type->layout));
}

static bool add_number(const JsonReader *reader, const Type *type, Str value, Builder *out)
{
    u256 number;
    if (json_kind(value) == 't' || json_kind(value) == 'f')
        value = str_copy(out->arena, json_kind(value) == 't' ? STR("1") : STR("0"));
    if (!json_read_number(out->arena, type, value, &number))
        return false;
    if (reader->type->id == TYPE_BOOL)
        builder_add_integer(out, *(const u8 *)&number != 0);
    else if (reader->type->id == TYPE_ENUM &&
             !text_enum_member(reader->type, (i32)wide_load(&number, type->width, true).words[0]))
        return false;
    else
        memcpy(builder_add(out), &number, type->width);
    return true;
}

static bool add_scalar(const JsonReader *reader, Str value, Builder *out)
{
    const Type *type = reader->type;
    bool counts = type_is_datetime(type) || type->id == TYPE_ENUM;
    if (type_is_number(type) || (counts && json_is_integer(value)))
        return add_number(reader, type_of_layout(type->layout), value, out);
    bool takes_numbers = type->id == TYPE_DECIMAL || type->id == TYPE_DATETIME64;
    if (json_kind(value) != '"' && !type_is_string(type) && !(takes_numbers && json_is_number(value)))
        return false;
    Str text = json_text(out->arena, value);
    if (type->id == TYPE_ENUM && text.size && json_is_integer(text)) {
        for (u32 i = 0; i < type->length; i++) {
            if (str_equal(type->members[i].name, text))
                return text_read(reader->text, text, out) == TEXT_OK;
        }
        return false;
    }
    return text_read(reader->text, text, out) == TEXT_OK;
}

/* As in ClickHouse, a container with items of which none can be read counts as unreadable itself. */
static bool add_array(JsonReader *reader, Str value, Builder *out)
{
    bool is_map = reader->type->id == TYPE_MAP;
    if (json_kind(value) != (is_map ? '{' : '['))
        return false;
    JsonReader *inner = reader->children[0];
    Builder *elements = &out->children[0];
    bool is_empty = true;
    bool has_any = is_map;
    for (JsonItems items = json_items(value); json_next(&items); is_empty = false) {
        if (is_map) {
            builder_add(elements);
            builder_add_view(&elements->children[0], json_text(out->arena, items.key));
            json_read_or_default(inner->children[1], items.value, &elements->children[1]);
        } else {
            has_any |= json_read_or_default(inner, items.value, elements);
        }
    }
    if (has_any || is_empty)
        builder_end_array(out);
    else
        builder_truncate(out, out->rows);
    return has_any || is_empty;
}

static bool add_tuple(JsonReader *reader, Str value, Builder *out)
{
    const Type *type = reader->type;
    u32 row = out->rows;
    bool has_any = false;
    JsonItems items = json_items(value);
    bool by_name = items.has_keys && type->child_names;
    for (u32 position = 0; json_next(&items); position++) {
        u32 field = by_name ? 0 : position;
        Str name = by_name ? json_text(out->arena, items.key) : JSON_NONE;
        while (by_name && field < type->child_count && !str_equal(type->child_names[field], name))
            field++;
        if (field < type->child_count && out->children[field].rows == row)
            has_any |= json_read_or_default(reader->children[field], items.value, &out->children[field]);
    }
    for (u32 field = 0; field < type->child_count; field++) {
        if (out->children[field].rows == row)
            builder_add_default(&out->children[field]);
    }
    builder_add(out);
    if (!has_any)
        builder_truncate(out, row);
    return has_any;
}

bool json_read(JsonReader *reader, Str value, Builder *out)
{
    if (json_kind(value) == 'n') {
        builder_add_default(out);
        return true;
    }
    if (!value.data)
        return false;
    if (type_is_open(reader->type))
        return text_read(reader->text, value, out) == TEXT_OK;
    if (reader->type->layout == LAYOUT_ARRAY)
        return add_array(reader, value, out);
    return reader->type->layout == LAYOUT_TUPLE ? add_tuple(reader, value, out) : add_scalar(reader, value, out);
}

bool json_read_or_default(JsonReader *reader, Str value, Builder *out)
{
    bool is_read = json_read(reader, value, out);
    if (!is_read)
        builder_add_default(out);
    return is_read;
}

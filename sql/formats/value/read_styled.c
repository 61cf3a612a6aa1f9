/* Reads values with the quotes, brackets and NULLs of a style. */
#include "sql/formats/container/values.h"
#include "sql/formats/value/quoting.h"
#include "sql/formats/value/reader.h"

/* The rest of a text that holds quotes and brackets. */
typedef struct {
    const char *at;
    const char *end;
} Rest;

static TextStatus read_null(const TextReader *reader, Builder *out)
{
    bool is_default = reader->settings->input_format_null_as_default && !(reader->flags & TEXT_AS_CAST);
    if (!reader->type->nullable && !type_has_own_null(reader->type) && !is_default)
        return TEXT_MALFORMED;
    builder_add_default(out);
    return TEXT_OK;
}

static TextStatus take_value(const TextReader *reader, Rest *rest, Builder *out);

static bool take(Rest *rest, char byte)
{
    return quoting_take(&rest->at, rest->end, byte);
}

static TextStatus take_map_entry(const TextReader *entry, Rest *rest, Builder *out)
{
    builder_add(out);
    TextStatus status = take_value(entry->children[0], rest, &out->children[0]);
    if (status != TEXT_OK)
        return status;
    return take(rest, ':') ? take_value(entry->children[1], rest, &out->children[1]) : TEXT_MALFORMED;
}

static TextStatus take_items(const TextReader *reader, Rest *rest, Builder *out)
{
    bool is_map = reader->type->id == TYPE_MAP &&
                  !(reader->style == TEXT_JSON && reader->settings->input_format_json_map_as_array_of_tuples);
    char close = is_map ? '}' : ']';
    if (!take(rest, is_map ? '{' : '['))
        return TEXT_MALFORMED;
    for (bool more = true; !take(rest, close); more = take(rest, ',')) {
        if (!more)
            return TEXT_MALFORMED;
        TextStatus status = (is_map ? take_map_entry : take_value)(reader->children[0], rest, out->children);
        if (status != TEXT_OK)
            return status;
    }
    if (reader->type->id == TYPE_QBIT && out->children->rows - out->elements != reader->type->length)
        return TEXT_MALFORMED;
    builder_end_array(out);
    return TEXT_OK;
}

/* Fields that the object leaves out get their defaults. */
static TextStatus take_object(const TextReader *reader, const Str *names, Rest *rest, Builder *out)
{
    const Type *type = reader->type;
    for (bool more = true; !take(rest, '}'); more = take(rest, ',')) {
        Str key;
        if (!more || !quoting_take_key(out->arena, &rest->at, rest->end, &key))
            return TEXT_MALFORMED;
        u32 field = 0;
        while (field < type->child_count && !str_equal(names[field], key))
            field++;
        TextStatus status;
        if (field == type->child_count) {
            rest->at = quoting_skip_value(bytes_skip_spaces(rest->at, rest->end), rest->end, TEXT_JSON);
            status = status_of(rest->at && reader->settings->input_format_json_ignore_unknown_keys_in_named_tuple);
        } else if (out->children[field].rows == out->rows) {
            status = TEXT_MALFORMED;
        } else {
            status = take_value(reader->children[field], rest, &out->children[field]);
        }
        if (status != TEXT_OK)
            return status;
    }
    for (u32 i = 0; i < type->child_count; i++) {
        if (out->children[i].rows == out->rows)
            continue;
        if (!reader->settings->input_format_json_defaults_for_missing_elements_in_named_tuple)
            return TEXT_MALFORMED;
        builder_add_default(&out->children[i]);
    }
    return TEXT_OK;
}

static TextStatus take_tuple(const TextReader *reader, Rest *rest, Builder *out)
{
    bool is_json = reader->style == TEXT_JSON;
    builder_add(out);
    if (is_json && reader->keys && take(rest, '{'))
        return take_object(reader, reader->keys, rest, out);
    if (!take(rest, is_json ? '[' : '('))
        return TEXT_MALFORMED;
    for (u32 i = 0; i < reader->type->child_count; i++) {
        TextStatus status =
            i && !take(rest, ',') ? TEXT_MALFORMED : take_value(reader->children[i], rest, &out->children[i]);
        if (status != TEXT_OK)
            return status;
    }
    take(rest, ',');
    return status_of(take(rest, is_json ? ']' : ')'));
}

static bool may_be_string(const Settings *settings, Str json)
{
    switch (json.data[0]) {
    case '[':
        return settings->input_format_json_read_arrays_as_strings;
    case '{':
        return settings->input_format_json_read_objects_as_strings;
    case 't':
    case 'f':
        return settings->input_format_json_read_bools_as_strings;
    default:
        return settings->input_format_json_read_numbers_as_strings;
    }
}

/* As for a DateTime64, a whole number is ticks, and one with a point is seconds. */
static TextStatus read_clock_number(const TextReader *reader, Str word, void *value)
{
    const Type *type = reader->type;
    u32 scale = bytes_contain(word, '.') ? type->scale : 0;
    Type number = { TYPE_DECIMAL, type->layout, type->width, .precision = 9 + type->scale, .scale = scale };
    return number_parse_decimal(&number, reader->flags, word, value);
}

/* A value without quotes. JSON's may go into a String as they are written. */
static TextStatus read_word(const TextReader *reader, Str word, Builder *out)
{
    const Type *type = reader->type;
    if (reader->dynamic)
        return dynamic_reader_read(reader->dynamic, out->arena, word,
                                   reader->style == TEXT_JSON ? TEXT_JSON : TEXT_QUOTED, builder_add(out));
    if (reader->json)
        return reader_read_scalar(reader, word, out);
    if (reader->time)
        return time_read_number(reader->time, word, builder_add(out));
    if (type_is_time(type) && !bytes_contain(word, ':'))
        return read_clock_number(reader, word, builder_add(out));
    /* A member's name may be digits too, but then it has quotes. */
    if (type->id == TYPE_ENUM && (byte_is_digit(word.data[0]) || word.data[0] == '-'))
        return status_of(enum_parse_number(type, word, builder_add(out)));
    if (type->layout == LAYOUT_STRING && (reader->style != TEXT_JSON || !may_be_string(reader->settings, word)))
        return TEXT_MALFORMED;
    bool takes_bools = reader->style != TEXT_JSON || reader->settings->input_format_json_read_bools_as_numbers;
    if (type_is_number(type) && takes_bools && byte_is_letter(word.data[0]) && str_is_one_of(word, "true false"))
        word = str_copy(out->arena, word.size == strlen("true") ? STR("1") : STR("0"));
    return reader_read_scalar(reader, word, out);
}

/* The first alternative that takes the whole text, or else, given `rest`, the value that starts it. */
static TextStatus read_variant(const TextReader *reader, Str text, Rest *rest, Builder *out)
{
    char first = text.size ? text.data[0] : 0;
    u32 rows = out->rows;
    for (u32 i = 1; i < reader->type->child_count; i++) {
        u32 tag = reader->tags[i];
        const TextReader *child = reader->children[tag];
        if ((child->type->id == TYPE_BOOL && !byte_is_letter(first)) ||
            (rest && first == '\'' && (type_is_number(child->type) || child->type->id == TYPE_DECIMAL)))
            continue;
        Builder *own = &out->children[tag];
        if (rest)
            rest->at = text.data;
        if ((rest ? take_value(child, rest, own) : reader_read_styled(child, text, own)) != TEXT_OK) {
            builder_truncate(own, rows);
            continue;
        }
        variant_add_row(out, tag);
        return TEXT_OK;
    }
    return TEXT_MALFORMED;
}

static TextStatus take_value(const TextReader *reader, Rest *rest, Builder *out)
{
    const char *start = rest->at = bytes_skip_spaces(rest->at, rest->end);
    if (start == rest->end)
        return TEXT_MALFORMED;
    if ((*start | 0x20) == 'n' && str_is_one_of(str_between(start, quoting_skip_word(start, rest->end)), "null")) {
        rest->at += strlen("null");
        return read_null(reader, out);
    }
    if (reader->type->id == TYPE_VARIANT)
        return read_variant(reader, str_between(start, rest->end), rest, out);
    if (reader->type->layout >= LAYOUT_ARRAY)
        return (reader->type->id == TYPE_TUPLE ? take_tuple : take_items)(reader, rest, out);
    bool is_json = reader->style == TEXT_JSON;
    if (*start == (is_json ? '"' : '\'') && !reader->dynamic) {
        Str text;
        bool is_whole = quoting_take_string(out->arena, &rest->at, rest->end, &text);
        return is_whole ? reader_read_scalar(reader, text, out) : TEXT_MALFORMED;
    }
    rest->at = quoting_skip_value(start, rest->end, is_json ? TEXT_JSON : TEXT_QUOTED);
    return rest->at ? read_word(reader, str_between(start, rest->at), out) : TEXT_MALFORMED;
}

TextStatus reader_read_styled(const TextReader *reader, Str text, Builder *out)
{
    TextStyle style = reader->style;
    if ((style == TEXT_ESCAPED && str_is(text, reader->settings->format_tsv_null_representation)) ||
        (style == TEXT_CSV && str_is(text, reader->settings->format_csv_null_representation)))
        return read_null(reader, out);
    if (reader->type->id == TYPE_VARIANT && style != TEXT_QUOTED && style != TEXT_JSON)
        return style == TEXT_PLAIN && str_is(text, "NULL") ? read_null(reader, out)
                                                           : read_variant(reader, text, NULL, out);
    if (style == TEXT_QUOTED || style == TEXT_JSON || reader->type->layout >= LAYOUT_ARRAY) {
        Rest rest = { text.data, str_end(text) };
        TextStatus status = take_value(reader, &rest, out);
        return status == TEXT_OK ? status_of(bytes_skip_spaces(rest.at, rest.end) == rest.end) : status;
    }
    if (style == TEXT_ESCAPED && !quoting_unescape(out->arena, &text, 0))
        return TEXT_MALFORMED;
    return reader_read_scalar(reader, text, out);
}

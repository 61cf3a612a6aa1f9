#include "runtime/base/hash.h"
#include "sql/formats/value/clock_text.h"
#include "sql/formats/value/identifiers.h"
#include "sql/formats/value/quoting.h"
#include "sql/formats/value/time_text.h"

#define LONGEST_TEXT_SHOWN 120

struct TextReader {
    const Type *type;
    const Settings *settings;
    TextStyle style;
    u32 flags;
    NumberRun *run;
    TimeReader *time;
    const TextReader **children;
    const Str *keys; /* of a tuple that JSON may write as an object */
    u32 *members;    /* an Enum's, from 1, by the hash of their names */
    u32 member_mask;
    u8 *tags; /* a Variant's, in the order in which to try them */
    Arena *arena;
};

/* The rest of a text that holds quotes and brackets. */
typedef struct {
    const char *at;
    const char *end;
} Rest;

const EnumMember *text_enum_member(const Type *type, i32 value)
{
    u32 low = 0;
    for (u32 high = type->length; low < high;) {
        u32 middle = (low + high) / 2;
        if (type->members[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low < type->length && type->members[low].value == value ? &type->members[low] : NULL;
}

/* The slot that holds the name, or the empty one where it belongs. */
static u32 *find_member(const TextReader *reader, Str name)
{
    for (u64 hash = hash_str(name);; hash++) {
        u32 *slot = &reader->members[hash & reader->member_mask];
        if (!*slot || str_equal(reader->type->members[*slot - 1].name, name))
            return slot;
    }
}

static bool parse_enum(const TextReader *reader, Str text, void *value)
{
    u32 found = reader->flags & TEXT_ENUM_AS_NUMBER ? 0 : *find_member(reader, text);
    i16 number;
    if (found)
        number = reader->type->members[found - 1].value;
    else if (number_parse_integer(type_of(TYPE_INT16), 0, text, &number) || !text_enum_member(reader->type, number))
        return false;
    memcpy(value, &number, reader->type->width);
    return true;
}

static bool parse_bool(const Settings *settings, Str text, u8 *value)
{
    *value = str_is(text, settings->bool_true_representation);
    if (*value || str_is(text, settings->bool_false_representation))
        return true;
    *value = str_is_one_of(text, "true 1 t yes y on enable enabled");
    return *value || str_is_one_of(text, "false 0 f no n off disable disabled");
}

static TextStatus parse_number(const TextReader *reader, Str text, void *value)
{
    const Type *type = reader->type;
    char room[NUMBER_ROOM];
    if ((reader->flags & (TEXT_DECIMAL_COMMA | TEXT_GROUPING_COMMA)) &&
        !number_remove_groups(&text, reader->flags, room))
        return TEXT_MALFORMED;
    if (type->id == TYPE_DECIMAL)
        return number_parse_decimal(type, reader->flags, text, value);
    if (!type_is_float(type))
        return number_parse_integer(type, reader->flags, text, value);
    TextStatus status = number_parse_float(type, reader->flags, text, value);
    if (type->id == TYPE_BFLOAT16)
        memset(value, 0, sizeof(u16));
    return status;
}

static TextStatus parse_string(const Type *type, Arena *arena, Str text, Str *value)
{
    *value = text;
    if (type->id != TYPE_FIXED_STRING || text.size == type->length)
        return TEXT_OK;
    if (text.size > type->length)
        return TEXT_OUT_OF_RANGE;
    char *padded = arena_zeroed(arena, type->length, 1);
    if (text.size)
        memcpy(padded, text.data, text.size);
    *value = (Str){ padded, type->length };
    return TEXT_OK;
}

static TextStatus status_of(bool is_valid)
{
    return is_valid ? TEXT_OK : TEXT_MALFORMED;
}

/* Stores as many numbers or times as a fast loop can take. */
INLINE u32 parse_run(const TextReader *reader, const Str *texts, u32 count, void *values)
{
    if (reader->run)
        return reader->run(reader->type, texts, count, values);
    return reader->time ? time_read_run(reader->time, texts, count, values) : 0;
}

static TextStatus zero_address(const TextReader *reader, void *value)
{
    const Settings *settings = reader->settings;
    memset(value, 0, reader->type->width);
    bool is_allowed = reader->type->id == TYPE_IPV4 ? settings->input_format_ipv4_default_on_conversion_error
                                                    : settings->input_format_ipv6_default_on_conversion_error;
    return status_of(is_allowed && !(reader->flags & TEXT_AS_CAST));
}

static TextStatus parse_scalar(const TextReader *reader, Arena *arena, Str text, void *value)
{
    switch (reader->type->id) {
    case TYPE_STRING:
    case TYPE_FIXED_STRING:
    case TYPE_STATE:
        return parse_string(reader->type, arena, text, value);
    case TYPE_BOOL:
        return status_of(parse_bool(reader->settings, text, value));
    case TYPE_NOTHING:
        return TEXT_MALFORMED;
    case TYPE_DATE:
    case TYPE_DATE32:
    case TYPE_DATETIME:
    case TYPE_DATETIME64:
        return time_read(reader->time, text, value);
    case TYPE_TIME:
    case TYPE_TIME64:
        return clock_parse(reader->type, text, value);
    case TYPE_UUID:
        return status_of(uuid_parse(text, value));
    case TYPE_IPV4:
        return ipv4_parse(text, false, value) ? TEXT_OK : zero_address(reader, value);
    case TYPE_IPV6:
        return ipv6_parse(text, value) ? TEXT_OK : zero_address(reader, value);
    case TYPE_ENUM:
        return status_of(parse_enum(reader, text, value));
    default:
        return parse_number(reader, text, value);
    }
}

/* Like all the functions below, it may leave part of a row behind when it fails. */
static TextStatus read_scalar(const TextReader *reader, Str text, Builder *out)
{
    void *value = builder_add(out);
    return parse_run(reader, &text, 1, value) ? TEXT_OK : parse_scalar(reader, out->arena, text, value);
}

static TextStatus read_null(const TextReader *reader, Builder *out)
{
    bool is_default = reader->settings->input_format_null_as_default && !(reader->flags & TEXT_AS_CAST);
    if (!reader->type->nullable && reader->type->id != TYPE_VARIANT && !is_default)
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

/* A value without quotes. JSON's may go into a String as they are written. */
static TextStatus read_word(const TextReader *reader, Str word, Builder *out)
{
    const Type *type = reader->type;
    if (reader->time)
        return time_read_number(reader->time, word, builder_add(out));
    if (type_is_time(type) && !bytes_contain(word, ':')) {
        Type seconds = { TYPE_DECIMAL, type->layout, type->width, .precision = 9 + type->scale, .scale = type->scale };
        return number_parse_decimal(&seconds, reader->flags, word, builder_add(out));
    }
    if (type->layout == LAYOUT_STRING && (reader->style != TEXT_JSON || !may_be_string(reader->settings, word)))
        return TEXT_MALFORMED;
    bool takes_bools = reader->style != TEXT_JSON || reader->settings->input_format_json_read_bools_as_numbers;
    if (type_is_number(type) && takes_bools && byte_is_letter(word.data[0]) && str_is_one_of(word, "true false"))
        word = str_copy(out->arena, word.size == strlen("true") ? STR("1") : STR("0"));
    return read_scalar(reader, word, out);
}

static TextStatus read_styled(const TextReader *reader, Str text, Builder *out);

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
        if ((rest ? take_value(child, rest, own) : read_styled(child, text, own)) != TEXT_OK) {
            builder_truncate(own, rows);
            continue;
        }
        builder_add(out);
        builder_add_integer(&out->children[0], tag);
        for (u32 other = 1; other < reader->type->child_count; other++) {
            if (other != tag)
                builder_add_default(&out->children[other]);
        }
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
    if (*start == (is_json ? '"' : '\'')) {
        Str text;
        bool is_whole = quoting_take_string(out->arena, &rest->at, rest->end, &text);
        return is_whole ? read_scalar(reader, text, out) : TEXT_MALFORMED;
    }
    rest->at = quoting_skip_value(start, rest->end, is_json ? TEXT_JSON : TEXT_QUOTED);
    return rest->at ? read_word(reader, str_between(start, rest->at), out) : TEXT_MALFORMED;
}

static TextStatus read_styled(const TextReader *reader, Str text, Builder *out)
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
    return read_scalar(reader, text, out);
}

TextStatus text_read(const TextReader *reader, Str text, Builder *out)
{
    u32 rows = out->rows;
    TextStatus status = read_styled(reader, text, out);
    if (status != TEXT_OK)
        builder_truncate(out, rows);
    return status;
}

static u32 copy_strings(const Str *texts, u32 count, Str *values)
{
    u32 i = 0;
    for (; i < count && texts[i].data; i++)
        values[i] = texts[i];
    return i;
}

/* Adds as many values as a fast loop can take. */
static u32 read_run(const TextReader *reader, const Str *texts, u32 count, Builder *out)
{
    while (out->capacity - out->rows < count)
        builder_grow(out);
    void *values = out->data + (size_t)out->rows * reader->type->width;
    u32 added =
        reader->type->id == TYPE_STRING ? copy_strings(texts, count, values) : parse_run(reader, texts, count, values);
    out->rows += added;
    return added;
}

u32 text_read_many(const TextReader *reader, const Str *texts, u32 count, Builder *out)
{
    u32 done = 0;
    for (; done < count; done++) {
        if (reader->style == TEXT_PLAIN)
            done += read_run(reader, texts + done, count - done, out);
        if (done == count || !texts[done].data || text_read(reader, texts[done], out) != TEXT_OK)
            break;
    }
    return done;
}

void text_read_or_mark(const TextReader *reader, const Str *texts, u32 count, void *values, u8 *failed)
{
    const Type *type = reader->type;
    if (reader->run && type_is_integer(type) && !(reader->flags & (TEXT_DECIMAL_COMMA | TEXT_GROUPING_COMMA))) {
        number_read_or_mark(type, reader->flags, texts, count, values, failed);
        return;
    }
    size_t width = type->width;
    memset(failed, 0, count);
    for (u32 i = 0; i < count; i++) {
        /* After a failure, another is likelier than a run. */
        if (i == 0 || !failed[i - 1])
            i += parse_run(reader, texts + i, count - i, (u8 *)values + i * width);
        if (i == count)
            break;
        failed[i] =
            !texts[i].data || parse_scalar(reader, reader->arena, texts[i], (u8 *)values + i * width) != TEXT_OK;
    }
}

static TimeReader *create_time_reader(Arena *arena, const Settings *settings, const Type *type, u32 flags)
{
    Str convention = str_of(settings->date_time_input_format);
    if (convention.size && !str_is_one_of(convention, "basic best_effort best_effort_us"))
        fail(BAD_ARGUMENTS, "date_time_input_format must be basic, best_effort or best_effort_us, not '%s'",
             convention.data);
    bool follows_setting = convention.size && !(flags & (TEXT_AS_CAST | TEXT_BEST_EFFORT | TEXT_MONTH_FIRST));
    if (follows_setting)
        flags |= str_is_one_of(convention, "best_effort_us") ? TEXT_MONTH_FIRST : TEXT_BEST_EFFORT;
    bool iso_only = (flags & TEXT_BASIC) || (follows_setting && str_is_one_of(convention, "basic"));
    return ARENA_NEW(arena, TimeReader, type, flags, .iso_only = iso_only,
                     .zone = type_is_datetime(type) ? zone_of(type, settings->session_timezone) : NULL);
}

/* Lower for the types that take less: small integers before large ones, then fractions, times and strings. */
static u32 leniency_of(const Type *type)
{
    u32 kind = type->id == TYPE_BOOL                          ? 0
               : type_is_integer(type)                        ? 2
               : type->id == TYPE_DECIMAL                     ? 3
               : type_is_float(type)                          ? 4
               : type_is_date(type) || type_is_datetime(type) ? 5
               : type_is_string(type)                         ? 6 + (type->id == TYPE_STRING)
                                                              : 1;
    return kind << 8 | type->width << 1 | layout_is_signed_integer(type->layout);
}

static u8 *order_alternatives(Arena *arena, const Type *type)
{
    u8 *tags = ARENA_ZEROED(arena, u8, type->child_count);
    for (u32 tag = 1; tag < type->child_count; tag++) {
        u32 at = tag;
        for (; at > 1 && leniency_of(type->children[tags[at - 1]]) > leniency_of(type->children[tag]); at--)
            tags[at] = tags[at - 1];
        tags[at] = tag;
    }
    return tags;
}

const TextReader *text_reader(Arena *arena, const Settings *settings, const Type *type, TextStyle style, u32 flags)
{
    NumberRun *run = identifier_run(type) ? identifier_run(type) : number_run(type, flags);
    TextReader *reader = ARENA_NEW(arena, TextReader, type, settings, style, flags, run, .arena = arena);
    if (type_is_date(type) || type_is_datetime(type))
        reader->time = create_time_reader(arena, settings, type, flags);
    if (type->id == TYPE_ENUM) {
        reader->member_mask = next_power_of_two(2 * type->length + 1) - 1;
        reader->members = ARENA_ZEROED(arena, u32, reader->member_mask + 1);
        for (u32 i = 0; i < type->length; i++)
            *find_member(reader, type->members[i].name) = i + 1;
    }
    if (type->id == TYPE_VARIANT) {
        reader->tags = order_alternatives(arena, type);
        flags &= ~TEXT_AS_CAST;
    }
    reader->children = ARENA_ARRAY(arena, const TextReader *, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        reader->children[i] = text_reader(arena, settings, type->children[i], style, flags);
    static const Str entry_keys[] = { STR("keys"), STR("values") };
    if (type->id == TYPE_MAP)
        ((TextReader *)reader->children[0])->keys = entry_keys;
    else if (type->id == TYPE_TUPLE && settings->input_format_json_named_tuples_as_objects)
        reader->keys = type->child_names;
    return reader;
}

static ErrorCode code_of_malformed(const Type *type, Str text)
{
    static const ErrorCode codes[TYPE_STATE + 1] = {
        [TYPE_BOOL] = CANNOT_PARSE_BOOL,
        [TYPE_DATE] = CANNOT_PARSE_DATE,
        [TYPE_DATE32] = CANNOT_PARSE_DATE,
        [TYPE_DATETIME] = CANNOT_PARSE_DATETIME,
        [TYPE_DATETIME64] = CANNOT_PARSE_DATETIME,
        [TYPE_UUID] = CANNOT_PARSE_UUID,
        [TYPE_IPV4] = CANNOT_PARSE_IPV4,
        [TYPE_IPV6] = CANNOT_PARSE_IPV6,
        [TYPE_ENUM] = UNKNOWN_ELEMENT_OF_ENUM,
        [TYPE_DECIMAL] = CANNOT_PARSE_TEXT,
        [TYPE_STRING] = CANNOT_PARSE_ESCAPE_SEQUENCE,
        [TYPE_FIXED_STRING] = CANNOT_PARSE_ESCAPE_SEQUENCE,
    };
    if (codes[type->id])
        return codes[type->id];
    char first = text.size ? text.data[0] : 0;
    if (type_is_time(type))
        return byte_is_digit(first) || first == '-' ? CANNOT_PARSE_TEXT : CANNOT_PARSE_DATETIME;
    if (type->layout >= LAYOUT_ARRAY)
        return type->id == TYPE_ARRAY && first != '[' ? CANNOT_READ_ARRAY_FROM_TEXT
                                                      : CANNOT_PARSE_INPUT_ASSERTION_FAILED;
    bool has_sign = first == '-' || first == '+';
    bool has_digit = text.size > has_sign && byte_is_digit(text.data[has_sign]);
    if (type_is_float(type))
        return has_digit ? CANNOT_PARSE_TEXT : CANNOT_PARSE_NUMBER;
    if (!text.size)
        return ATTEMPT_TO_READ_AFTER_EOF;
    bool is_bad_sign = (has_sign && !has_digit) || (first == '-' && !layout_is_signed_integer(type->layout));
    return is_bad_sign ? CANNOT_PARSE_NUMBER : CANNOT_PARSE_TEXT;
}

Str text_excerpt(Arena *arena, Str text)
{
    Buffer out = { arena };
    size_t size = MIN(text.size, LONGEST_TEXT_SHOWN);
    while (size && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    buffer_add_quoted(&out, str_slice(text, 0, size), '\'');
    buffer_add_text(&out, size < text.size ? "..." : "");
    return buffer_finish(&out);
}

static bool takes_any_keys(const Settings *settings)
{
    return settings->input_format_json_ignore_unknown_keys_in_named_tuple &&
           settings->input_format_json_defaults_for_missing_elements_in_named_tuple;
}

void text_describe_failure(const TextReader *reader, Str text, TextStatus status, Error *error)
{
    const Type *type = reader->type;
    ErrorCode code = code_of_malformed(type, text);
    const char *reason = "";
    if (reader->style == TEXT_JSON && type_is_string(type))
        code = str_starts_with(text, STR("[")) ? INCORRECT_DATA : CANNOT_PARSE_QUOTED_STRING;
    if (reader->style == TEXT_JSON && reader->keys && !takes_any_keys(reader->settings))
        code = INCORRECT_DATA;
    if (status == TEXT_OUT_OF_RANGE) {
        code = type->id == TYPE_DECIMAL        ? ARGUMENT_OUT_OF_BOUND
               : type->id == TYPE_FIXED_STRING ? TOO_LARGE_STRING_SIZE
                                               : VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE;
        reason = ": it does not fit the type";
    } else if (status == TEXT_AMBIGUOUS) {
        reason = ": either the day or the month could come first. Set date_time_input_format to 'best_effort' for the "
                 "day, or 'best_effort_us' for the month";
    }
    Arena *arena = arena_child(reader->arena);
    error_set(error, code, "Cannot read %s as %s%s", text_excerpt(arena, text).data, type_name(arena, type), reason);
    arena_destroy(arena);
}

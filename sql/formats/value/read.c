#include "runtime/base/hash.h"
#include "sql/formats/value/clock_text.h"
#include "sql/formats/value/identifiers.h"
#include "sql/formats/value/reader.h"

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

bool enum_parse_number(const Type *type, Str text, void *value)
{
    i16 number;
    if (number_parse_integer(type_of(TYPE_INT16), 0, text, &number) != TEXT_OK || !text_enum_member(type, number))
        return false;
    memcpy(value, &number, type->width);
    return true;
}

static bool parse_enum(const TextReader *reader, Str text, void *value)
{
    u32 found = reader->flags & TEXT_ENUM_AS_NUMBER ? 0 : *find_member(reader, text);
    if (!found)
        return enum_parse_number(reader->type, text, value);
    memcpy(value, &reader->type->members[found - 1].value, reader->type->width);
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
    case TYPE_JSON:
        return status_of(json_parse_document(reader->json, arena, text, value));
    case TYPE_DYNAMIC:
        return dynamic_reader_read(reader->dynamic, arena, text, TEXT_PLAIN, value);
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

TextStatus reader_read_scalar(const TextReader *reader, Str text, Builder *out)
{
    void *value = builder_add(out);
    return parse_run(reader, &text, 1, value) ? TEXT_OK : parse_scalar(reader, out->arena, text, value);
}

TextStatus text_read(const TextReader *reader, Str text, Builder *out)
{
    u32 rows = out->rows;
    TextStatus status = reader_read_styled(reader, text, out);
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
    reader->json = type->id == TYPE_JSON ? json_parser(arena, settings, type) : NULL;
    reader->dynamic = type->id == TYPE_DYNAMIC ? dynamic_reader(arena, settings) : NULL;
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

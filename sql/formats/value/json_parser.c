/* A text is checked whole first, so the walk below trusts its syntax. */
#include "sql/formats/value/json_parser.h"

#include <stdlib.h>

#include "sql/formats/value/number.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/digests/json.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/text/regex.h"

/* What values have been seen to be. */
enum {
    SAW_NULL = 1 << 0,
    SAW_BOOL = 1 << 1,
    SAW_INTEGER = 1 << 2,
    SAW_NEGATIVE = 1 << 3,
    SAW_UNSIGNED = 1 << 4,
    SAW_FLOAT = 1 << 5,
    SAW_DATE = 1 << 6,
    SAW_DATETIME = 1 << 7,
    SAW_DATETIME64 = 1 << 8,
    SAW_TEXT = 1 << 9,
    SAW_OBJECT = 1 << 10,
    SAW_MIXTURE = 1 << 11,
    SAW_FAR_DATE = 1 << 12, /* one that no DateTime holds */
    SAW_NUMBERS = SAW_BOOL | SAW_INTEGER | SAW_NEGATIVE | SAW_UNSIGNED | SAW_FLOAT,
    SAW_STRINGS = SAW_DATE | SAW_DATETIME | SAW_DATETIME64 | SAW_TEXT,
};

/* `depth` levels of arrays around such values. */
typedef struct {
    u32 depth;
    u32 saw;
} Form;

enum { TIME_DATE, TIME_SECONDS, TIME_NANOSECONDS, TIME_KINDS };

/* What a parser shares with those of the objects in its arrays. */
typedef struct {
    Arena *arena;
    Arena *scratch;
    const Settings *settings;
    const TextReader *times[TIME_KINDS];
    u32 open_arrays;
    Error problem;
} Shared;

/* A path and where its entry lies in `entries`. */
typedef struct {
    Str path;
    size_t start;
    size_t size;
} Found;

struct JsonParser {
    Shared *shared;
    const Type *type;
    Str code;
    Str defaults;
    const TextReader **typed;
    Regex **patterns;
    JsonParser *nested; /* for the objects of an array of objects */
    JsonParser *plain;  /* for those of a mixed array */
    Buffer path;
    Buffer entries;
    LIST(Found) found;
    LIST(u32) order; /* that sorted the last document, and so most likely sorts the next */
    Buffer result;
};

static JsonParser *create(Shared *shared, const Type *type)
{
    Arena *arena = shared->arena;
    const JsonOf *json = type->json;
    JsonParser *parser = ARENA_NEW(
        arena, JsonParser, shared, type, type_code_of_values(arena, type), json_defaults(arena, type),
        ARENA_ARRAY(arena, const TextReader *, json->typed->child_count),
        ARENA_ARRAY(arena, Regex *, json->pattern_count), .path = { arena }, .entries = { arena }, .result = { arena });
    for (u32 i = 0; i < json->typed->child_count; i++) {
        const Type *own = json->typed->children[i];
        parser->typed[i] =
            text_reader(arena, shared->settings, own, TEXT_JSON, type_is_datetime(own) ? TEXT_BEST_EFFORT : 0);
    }
    for (u32 i = 0; i < json->pattern_count; i++)
        parser->patterns[i] = regex_compile(arena, json->skips[json->skip_count + i]);
    return parser;
}

JsonParser *json_parser(Arena *arena, const Settings *settings, const Type *json)
{
    Shared *shared = ARENA_NEW(arena, Shared, arena, arena_child(arena), settings);
    const Type *times[] = { type_of(TYPE_DATE), type_of(TYPE_DATETIME), type_datetime64(arena, 9, NULL) };
    for (u32 i = 0; i < TIME_KINDS; i++)
        shared->times[i] = text_reader(arena, settings, times[i], TEXT_PLAIN, 0);
    return create(shared, json);
}

static Str contents_of(const Shared *shared, Str string)
{
    Str text = str_slice(string, 1, string.size - 2);
    quoting_unescape_json(shared->scratch, &text);
    return text;
}

static bool read_time(const Shared *shared, u32 kind, Str text, u64 *value)
{
    u8 failed;
    text_read_or_mark(shared->times[kind], &text, 1, value, &failed);
    return !failed;
}

static u32 class_of_string(const Shared *shared, Str string)
{
    const Settings *settings = shared->settings;
    Str text = str_slice(string, 1, string.size - 2);
    size_t date_size = strlen("2000-01-01");
    if (text.size < date_size || (text.data[4] != '-' && text.data[4] != '/') || text.data[7] != text.data[4] ||
        !byte_is_digit(text.data[0]))
        return SAW_TEXT;
    u64 value;
    if (text.size == date_size && settings->input_format_try_infer_dates &&
        read_time(shared, TIME_DATE, text, &value)) {
        bool is_near = str_starts_with(text, STR("20")) || read_time(shared, TIME_SECONDS, text, &value);
        return is_near ? SAW_DATE : SAW_DATE | SAW_FAR_DATE;
    }
    if (!settings->input_format_try_infer_datetimes)
        return SAW_TEXT;
    bool needs_fraction = settings->input_format_try_infer_datetimes_only_datetime64 || bytes_contain(text, '.');
    if (!needs_fraction && read_time(shared, TIME_SECONDS, text, &value))
        return SAW_DATETIME;
    return read_time(shared, TIME_NANOSECONDS, text, &value) ? SAW_DATETIME64 : SAW_TEXT;
}

static u32 class_of_number(Str number)
{
    if (!json_is_integer(number))
        return SAW_FLOAT;
    if (number.data[0] == '-')
        return SAW_NEGATIVE;
    Str largest = STR("9223372036854775807");
    return number.size > largest.size || (number.size == largest.size && str_compare(number, largest) > 0)
               ? SAW_UNSIGNED
               : SAW_INTEGER;
}

static bool is_mixture(u32 saw)
{
    bool has_no_integer_type = (saw & SAW_NEGATIVE) && (saw & SAW_UNSIGNED) && !(saw & SAW_FLOAT);
    return !!(saw & SAW_NUMBERS) + !!(saw & SAW_STRINGS) + !!(saw & SAW_OBJECT) + !!(saw & SAW_MIXTURE) > 1 ||
           has_no_integer_type;
}

static Form form_of(const Shared *shared, Str value, u32 open_arrays);

static Form form_of_array(const Shared *shared, Str array, u32 open_arrays)
{
    if (open_arrays >= DEEPEST_JSON_ARRAYS)
        fail(TOO_DEEP_RECURSION, "The arrays of a JSON value nest at most %d deep", DEEPEST_JSON_ARRAYS);
    Form all = { 0 };
    for (JsonItems items = json_items(array); json_next(&items);) {
        Form one = form_of(shared, items.value, open_arrays + 1);
        /* An empty array suits any that is as deep or deeper. */
        bool is_uneven = one.depth != all.depth && (one.depth < all.depth ? one.saw : all.saw);
        all = (Form){ MAX(all.depth, one.depth), all.saw | one.saw };
        if (is_uneven || is_mixture(all.saw))
            return (Form){ 1, SAW_MIXTURE };
    }
    return (Form){ all.depth + 1, all.saw };
}

static Form form_of(const Shared *shared, Str value, u32 open_arrays)
{
    switch (value.data[0]) {
    case '[':
        return form_of_array(shared, value, open_arrays);
    case '{':
        return (Form){ 0, SAW_OBJECT };
    case '"':
        return (Form){ 0, class_of_string(shared, value) };
    case 'n':
        return (Form){ 0, SAW_NULL };
    case 't':
    case 'f':
        return (Form){ 0, SAW_BOOL };
    default:
        return (Form){ 0, class_of_number(value) };
    }
}

static u8 code_of(u32 saw)
{
    if (saw & (SAW_MIXTURE | SAW_OBJECT))
        return saw & SAW_MIXTURE ? CODE_DYNAMIC : CODE_JSON;
    if (saw & SAW_NUMBERS)
        return saw & SAW_FLOAT                      ? CODE_FLOAT64
               : saw & SAW_UNSIGNED                 ? CODE_UINT64
               : saw & (SAW_INTEGER | SAW_NEGATIVE) ? CODE_INT64
                                                    : CODE_BOOL;
    if (!(saw & SAW_STRINGS) || (saw & SAW_TEXT))
        return CODE_STRING;
    if (!(saw & (SAW_DATETIME | SAW_DATETIME64)))
        return CODE_DATE;
    return saw & (SAW_DATETIME64 | SAW_FAR_DATE) ? CODE_DATETIME64 : CODE_DATETIME;
}

/* How to write the values inside all the arrays. */
typedef struct {
    u8 code;
    bool is_nullable;
    JsonParser *objects;
} Leaf;

static void write_document(JsonParser *parser, Buffer *out, Str object);
static void write_dynamic(JsonParser *parser, Buffer *out, Str value);

static void write_scalar(const Shared *shared, Buffer *out, u8 code, Str value)
{
    u64 bits = value.data[0] == 't';
    size_t width = code == CODE_BOOL       ? sizeof(u8)
                   : code == CODE_DATE     ? sizeof(u16)
                   : code == CODE_DATETIME ? sizeof(u32)
                                           : sizeof(u64);
    if (value.data[0] == '"') {
        u32 kind = code == CODE_DATE ? TIME_DATE : code == CODE_DATETIME ? TIME_SECONDS : TIME_NANOSECONDS;
        if (!read_time(shared, kind, str_slice(value, 1, value.size - 2), &bits))
            fail(INCORRECT_DATA, "%.*s does not fit the type of the other times in its array", STR_ARG(value));
    } else if (code == CODE_FLOAT64 && json_is_number(value)) {
        number_parse_float(type_of(TYPE_FLOAT64), 0, value, &bits);
    } else if (code == CODE_FLOAT64) {
        memcpy(&bits, &(f64){ (f64)bits }, sizeof bits);
    } else if (json_is_number(value) && !str_is(value, "-0")) {
        number_parse_integer(type_of(code == CODE_INT64 ? TYPE_INT64 : TYPE_UINT64), 0, value, &bits);
    }
    store_u64(buffer_reserve(out, sizeof bits), bits);
    out->size += width;
}

/* As value_encode() does. */
static void write_value(JsonParser *parser, Buffer *out, const Leaf *leaf, u32 depth, Str value)
{
    Shared *shared = parser->shared;
    if (depth) {
        buffer_add_varint(out, json_count(value));
        shared->open_arrays++;
        for (JsonItems items = json_items(value); json_next(&items);)
            write_value(parser, out, leaf, depth - 1, items.value);
        shared->open_arrays--;
        return;
    }
    if (leaf->is_nullable)
        buffer_add_byte(out, (char)(value.data[0] == 'n'));
    if (leaf->is_nullable && value.data[0] == 'n')
        return;
    if (leaf->code == CODE_STRING) {
        buffer_add_sized(out, contents_of(shared, value));
    } else if (leaf->code == CODE_JSON || leaf->code == CODE_DYNAMIC) {
        size_t start = sized_begin(out);
        if (leaf->code == CODE_JSON)
            write_document(leaf->objects, out, value);
        else
            write_dynamic(parser, out, value);
        sized_end(out, start);
    } else {
        write_scalar(shared, out, leaf->code, value);
    }
}

static JsonParser *parser_of_objects(JsonParser *parser, bool are_elements)
{
    Arena *arena = parser->shared->arena;
    JsonParser **inner = are_elements ? &parser->nested : &parser->plain;
    if (!*inner) {
        *inner = create(parser->shared, are_elements ? json_nested_type(arena, parser->type) : type_plain_json(arena));
    }
    return *inner;
}

static void write_dynamic(JsonParser *parser, Buffer *out, Str value)
{
    if (value.data[0] == 'n')
        return;
    Form form = form_of(parser->shared, value, parser->shared->open_arrays);
    Leaf leaf = { code_of(form.saw) };
    leaf.is_nullable = form.depth && leaf.code != CODE_DYNAMIC && (leaf.code != CODE_JSON || (form.saw & SAW_NULL));
    size_t start = sized_begin(out);
    for (u32 i = 0; i < form.depth; i++)
        buffer_add_byte(out, CODE_ARRAY);
    if (leaf.is_nullable)
        buffer_add_byte(out, CODE_NULLABLE);
    if (leaf.code == CODE_JSON) {
        leaf.objects = parser_of_objects(parser, form.depth);
        buffer_add_str(out, leaf.objects->code);
    } else {
        buffer_add_byte(out, (char)leaf.code);
    }
    if (leaf.code == CODE_DATETIME64 || leaf.code == CODE_DYNAMIC)
        buffer_add_byte(out, leaf.code == CODE_DYNAMIC ? DEFAULT_DYNAMIC_TYPES : 9);
    sized_end(out, start);
    if (!form.depth && leaf.code == CODE_STRING)
        buffer_add_str(out, contents_of(parser->shared, value));
    else
        write_value(parser, out, &leaf, form.depth, value);
}

/* A default is left out. */
static void write_typed(JsonParser *parser, Buffer *out, u32 position, Str value)
{
    Arena *scratch = parser->shared->scratch;
    const Type *typed = parser->type->json->typed;
    Str path = typed->child_names[position];
    if (value.data[0] == 'n')
        return;
    Builder builder = builder_start(scratch, typed->children[position], 1);
    Str text = json_is_container(value) ? json_compact(scratch, value) : value;
    bool is_read = text_read(parser->typed[position], text, &builder) == TEXT_OK;
    if (!is_read && parser->shared->settings->type_json_skip_invalid_typed_paths)
        return;
    if (!is_read)
        fail(INCORRECT_DATA, "The path `%s` is %s, and cannot hold %s", path.data, type_name(scratch, builder.type),
             text_excerpt(scratch, value).data);
    size_t start = out->size;
    dynamic_write(out, builder.type, builder_finish(&builder), 0);
    if (str_equal((Str){ out->data + start, out->size - start }, document_find(parser->defaults, path)))
        out->size = start;
}

static bool is_skipped(const JsonParser *parser, Str path)
{
    const JsonOf *json = parser->type->json;
    for (u32 i = 0; i < json->skip_count; i++) {
        Str skip = json->skips[i];
        if (str_starts_with(path, skip) && (path.size == skip.size || path.data[skip.size] == '.'))
            return true;
    }
    for (u32 i = 0; i < json->pattern_count; i++) {
        if (regex_search(parser->patterns[i], path, 0, &(Str){ 0 }, 1))
            return true;
    }
    return false;
}

static void add_entry(JsonParser *parser, Str path, i64 typed, Str value)
{
    if (parser->found.count == MOST_JSON_PATHS)
        fail(TOO_LARGE_ARRAY_SIZE, "A JSON value has at most %d paths", MOST_JSON_PATHS);
    Buffer *entries = &parser->entries;
    Found found = { { NULL, path.size }, entries->size };
    buffer_add_sized(entries, path);
    size_t start = sized_begin(entries);
    if (typed >= 0)
        write_typed(parser, entries, typed, value);
    else
        write_dynamic(parser, entries, value);
    bool is_empty = entries->size == start;
    sized_end(entries, start);
    found.size = is_empty ? 0 : entries->size - found.start;
    if (!is_empty || value.data[0] != 'n')
        LIST_ADD(parser->shared->arena, &parser->found, found);
}

static void add_key(JsonParser *parser, Str key)
{
    Buffer *path = &parser->path;
    while (parser->shared->settings->json_type_escape_dots_in_keys && bytes_contain(key, '.')) {
        buffer_add_str(path, str_take_until(&key, '.'));
        buffer_add_text(path, ESCAPED_DOT);
    }
    if (path->size + key.size > LONGEST_JSON_PATH)
        fail(TOO_LARGE_STRING_SIZE, "A path of a JSON value has at most %d bytes", LONGEST_JSON_PATH);
    buffer_add_str(path, key);
}

/* Returns where the object at `at` ends. */
static const char *add_members(JsonParser *parser, const char *at, const char *end, bool is_root)
{
    Buffer *path = &parser->path;
    size_t own_size = path->size;
    for (at++; !quoting_take(&at, end, '}'); quoting_take(&at, end, ',')) {
        Str key = STR("");
        quoting_take_key(parser->shared->scratch, &at, end, &key);
        path->size = own_size;
        if (!is_root)
            buffer_add_byte(path, '.');
        add_key(parser, key);
        Str name = buffer_finish(path);
        const char *start = bytes_skip_spaces(at, end);
        i64 typed = json_typed_position(parser->type->json, name);
        bool is_kept = typed >= 0 || !is_skipped(parser, name);
        if (*start == '{' && typed < 0 && is_kept) {
            at = add_members(parser, start, end, false);
            continue;
        }
        at = quoting_skip_value(start, end, TEXT_JSON);
        if (is_kept)
            add_entry(parser, name, typed, str_between(start, at));
    }
    return at;
}

static int compare_found(const void *a, const void *b, void *all)
{
    u32 left = *(const u32 *)a, right = *(const u32 *)b;
    int order = str_compare(((const Found *)all)[left].path, ((const Found *)all)[right].path);
    return order ? order : left < right ? -1 : 1;
}

static void sort_found(JsonParser *parser)
{
    Found *all = parser->found.items;
    u32 count = parser->found.count;
    FOR_EACH (found, parser->found) {
        Cursor cursor =
            document_cursor((Str){ parser->entries.data + found->start, parser->entries.size - found->start });
        found->path = cursor_sized(&cursor);
    }
    bool is_sorted = parser->order.count == count;
    for (u32 i = 1; is_sorted && i < count; i++)
        is_sorted = compare_found(&parser->order.items[i - 1], &parser->order.items[i], all) < 0;
    if (is_sorted)
        return;
    parser->order.count = 0;
    for (u32 i = 0; i < count; i++)
        LIST_ADD(parser->shared->arena, &parser->order, i);
    if (count)
        qsort_r(parser->order.items, count, sizeof(u32), compare_found, all);
}

static void write_document(JsonParser *parser, Buffer *out, Str object)
{
    parser->path.size = parser->entries.size = parser->found.count = 0;
    add_members(parser, object.data, str_end(object), true);
    sort_found(parser);
    const Found *last = NULL;
    FOR_EACH (position, parser->order) {
        const Found *found = &parser->found.items[*position];
        if (!last || !str_equal(last->path, found->path))
            buffer_add(out, parser->entries.data + found->start, found->size);
        else if (!parser->shared->settings->type_json_skip_duplicated_paths)
            fail(INCORRECT_DATA, "The path `%.*s` comes twice. To keep the first, set type_json_skip_duplicated_paths",
                 STR_ARG(found->path));
        last = found;
    }
}

typedef struct {
    JsonParser *parser;
    Str text;
    bool is_document;
} Parsing;

static void parse(void *data)
{
    const Parsing *parsing = data;
    JsonParser *parser = parsing->parser;
    Str value = json_find(parser->shared->scratch, parsing->text, NULL, 0);
    if (!value.data)
        fail(INCORRECT_DATA, "It is not valid JSON, or nests more than %d deep", JSON_DEEPEST);
    if (parsing->is_document && json_kind(value) != '{')
        fail(INCORRECT_DATA, "It is not an object");
    (parsing->is_document ? write_document : write_dynamic)(parser, &parser->result, value);
}

static bool parse_into(Arena *arena, Parsing parsing, Str *bytes)
{
    JsonParser *parser = parsing.parser;
    Shared *shared = parser->shared;
    scratch_trim(shared->scratch);
    parser->result.size = shared->open_arrays = 0;
    if (guard(parse, &parsing, &shared->problem)) {
        *bytes = (Str){ arena_copy(arena, parser->result.data, parser->result.size), parser->result.size };
        return true;
    }
    if (shared->problem.code == MEMORY_LIMIT_EXCEEDED)
        fail_with(&shared->problem);
    return false;
}

bool json_parse_document(JsonParser *parser, Arena *arena, Str text, Str *document)
{
    return parse_into(arena, (Parsing){ parser, text, true }, document);
}

bool json_parse_dynamic(JsonParser *parser, Arena *arena, Str text, Str *dynamic)
{
    return parse_into(arena, (Parsing){ parser, text, false }, dynamic);
}

const Error *json_parser_problem(const JsonParser *parser)
{
    return &parser->shared->problem;
}

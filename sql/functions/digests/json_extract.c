/* Functions of a JSON document and a path of keys and positions. A bad document or path gives the default. */
#include "sql/analysis/analyze.h"
#include "sql/formats/value/digits.h"
#include "sql/functions/arguments.h"
#include "sql/functions/digests/json_values.h"
#include "sql/functions/loops.h"
#include "sql/functions/text/needle.h"

typedef struct Extraction Extraction;

/* Adds a row for `item.value`, which is there, or else returns false. */
typedef bool Extract(const Batch *batch, const JsonItems *item, Builder *out);

struct Extraction {
    const char *type; /* NULL if the last argument names it */
    Extract *extract;
    bool ignores_case;
};

INLINE bool is_key(const Batch *batch, Str key, Str wanted)
{
    bool ignores_case = ((const Extraction *)batch->call->data)->ignores_case;
    return key.size == wanted.size && needle_is_at(key.data, wanted, ignores_case);
}

static bool find_key(const Batch *batch, JsonItems *items, Str wanted)
{
    while (items->has_keys && json_next(items)) {
        if (is_key(batch, json_text(batch->arena, items->key), wanted))
            return true;
    }
    return false;
}

/* From 1, or from -1 for the last. */
static bool find_position(JsonItems *items, Str container, i64 position)
{
    if (position < 0)
        position += (i64)json_count(container) + 1;
    while (position > 0 && json_next(items)) {
        if (--position == 0)
            return true;
    }
    return false;
}

/* Follows the arguments from `step` on. */
static JsonItems follow(const Batch *batch, u32 row, u32 step, Str value)
{
    JsonItems item = { .value = value };
    for (; step < batch->call->count; step++) {
        const Vector *argument = batch->arguments[step];
        value = item.value;
        item = json_items(value);
        if (type_is_string(batch->call->types[step]) ? !find_key(batch, &item, vector_str(argument, row))
                                                     : !find_position(&item, value, vector_integer(argument, row)))
            return (JsonItems){ 0 };
    }
    return item;
}

static bool extract_key(const Batch *batch, const JsonItems *item, Builder *out)
{
    if (item->has_keys)
        builder_add_view(out, json_text(batch->arena, item->key));
    return item->has_keys;
}

/* A value in a constant document, which is parsed as far as the rows' paths go into it. */
typedef struct Branch {
    JsonItems item;
    Str name;
    struct Branch *children; /* NULL until a path goes on from here */
    size_t count;
    u32 entry; /* of the result; 0 until a path ends here */
} Branch;

static void open_branch(Arena *arena, Branch *branch)
{
    branch->count = json_count(branch->item.value);
    branch->children = ARENA_ARRAY(arena, Branch, branch->count);
    Branch *child = branch->children;
    for (JsonItems items = json_items(branch->item.value); json_next(&items); child++)
        *child = (Branch){ items, items.has_keys ? json_text(arena, items.key) : JSON_NONE };
}

/* NULL if the step leads nowhere. It is a key unless there are `positions`. */
INLINE Branch *child_of(const Batch *batch, Branch *branch, u32 step, const i64 *positions, u32 row)
{
    if (UNLIKELY(!branch->children))
        open_branch(batch->arena, branch);
    if (positions) {
        u64 index = positions[row] < 0 ? branch->count + positions[row] : (u64)positions[row] - 1;
        return index < branch->count ? &branch->children[index] : NULL;
    }
    Str wanted = vector_str(batch->arguments[step], row);
    for (size_t i = 0; i < branch->count && branch->children[i].item.has_keys; i++) {
        if (is_key(batch, branch->children[i].name, wanted))
            return &branch->children[i];
    }
    return NULL;
}

/* Gives a dictionary of the default and the values that some path leads to. */
static const Vector *extract_from_constant(const Batch *batch)
{
    const Call *call = batch->call;
    Arena *arena = batch->arena;
    const i64 **positions = ARENA_ARRAY(arena, const i64 *, call->count);
    for (u32 step = 1; step < call->count; step++)
        positions[step] = type_is_string(call->types[step]) ? NULL : vector_integers(arena, batch->arguments[step]);
    Branch root = { { .value = json_find(arena, vector_str(batch->arguments[0], 0), NULL, 0) } };
    Builder entries = builder_start(arena, call->result, 1);
    builder_add_default(&entries);
    u32 *codes = ARENA_ARRAY(arena, u32, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Branch *branch = &root;
        for (u32 step = 1; branch && step < call->count; step++)
            branch = child_of(batch, branch, step, positions[step], row);
        if (UNLIKELY(branch && !branch->entry)) {
            branch->entry = entries.rows;
            if (!((const Extraction *)call->data)->extract(batch, &branch->item, &entries))
                builder_add_default(&entries);
        }
        codes[row] = branch ? branch->entry : 0;
    }
    return vector_dictionary(arena, builder_finish(&entries), codes, batch->rows);
}

static const Vector *run_extraction(const Batch *batch)
{
    if (batch->arguments[0]->form == VECTOR_CONSTANT)
        return extract_from_constant(batch);
    const Call *call = batch->call;
    const Extraction *extraction = call->data;
    /* The constant keys at the start of the path are followed while the document is checked. */
    Str *keys = ARENA_ARRAY(batch->arena, Str, call->count);
    u32 count = 0;
    bool needs_items = extraction->ignores_case || extraction->extract == extract_key;
    for (; !needs_items && count + 1 < call->count; count++) {
        if (!type_is_string(call->types[count + 1]) || batch->arguments[count + 1]->form != VECTOR_CONSTANT)
            break;
        keys[count] = vector_str(batch->arguments[count + 1], 0);
    }
    Operand documents = operand_of(batch->arguments[0]);
    Builder out = builder_start(batch->arena, call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        JsonItems item = { .value = json_find(batch->arena, OPERAND_AT(Str, documents, row), keys, count) };
        if (count + 1 < call->count)
            item = follow(batch, row, count + 1, item.value);
        if (!item.value.data || !extraction->extract(batch, &item, &out))
            builder_add_default(&out);
    }
    return builder_finish(&out);
}

static bool extract_presence(const Batch *batch, const JsonItems *item, Builder *out)
{
    *(u8 *)builder_add(out) = 1;
    return true;
}

static bool extract_length(const Batch *batch, const JsonItems *item, Builder *out)
{
    *(u64 *)builder_add(out) = json_count(item->value);
    return true;
}

static bool extract_array_length(const Batch *batch, const JsonItems *item, Builder *out)
{
    return json_kind(item->value) == '[' && extract_length(batch, item, out);
}

static bool extract_type(const Batch *batch, const JsonItems *item, Builder *out)
{
    char kind = json_kind(item->value);
    i64 integer;
    if (json_is_integer(item->value))
        kind = json_read_number(batch->arena, type_of(TYPE_INT64), item->value, &integer) ? 'i' : 'u';
    else if (json_is_number(item->value))
        kind = 'd';
    *(char *)builder_add(out) = (char)(kind == 'n' ? 0 : kind == 't' || kind == 'f' ? 'b' : kind);
    return true;
}

static bool extract_number(const Batch *batch, const JsonItems *item, Builder *out)
{
    u64 number;
    bool is_short = !type_is_float(out->type) && item->value.size <= 18;
    if (!(is_short && digits_read(item->value.data, item->value.size, &number)) &&
        !json_read_number(batch->arena, out->type, item->value, &number))
        return false;
    *(u64 *)builder_add(out) = number;
    return true;
}

static bool extract_bool(const Batch *batch, const JsonItems *item, Builder *out)
{
    Str value = item->value;
    *(u8 *)builder_add(out) =
        json_kind(value) == 't' || (json_is_integer(value) && value.data[value.data[0] == '-'] != '0');
    return true;
}

static bool extract_string(const Batch *batch, const JsonItems *item, Builder *out)
{
    if (json_kind(item->value) == 'n')
        return false;
    builder_add_view(out, json_text(batch->arena, item->value));
    return true;
}

static bool extract_raw(const Batch *batch, const JsonItems *item, Builder *out)
{
    builder_add_view(out, json_compact(batch->arena, item->value));
    return true;
}

static bool extract_typed(const Batch *batch, const JsonItems *item, Builder *out)
{
    return json_read(batch->state, item->value, out);
}

static bool extract_each(const Batch *batch, Str container, char kind, Extract *extract, Builder *out)
{
    if (json_kind(container) != kind)
        return false;
    for (JsonItems items = json_items(container); json_next(&items);)
        extract(batch, &items, &out->children[0]);
    builder_end_array(out);
    return true;
}

static bool extract_elements(const Batch *batch, const JsonItems *item, Builder *out)
{
    return extract_each(batch, item->value, '[', extract_raw, out);
}

static bool extract_keys(const Batch *batch, const JsonItems *item, Builder *out)
{
    return extract_each(batch, item->value, '{', extract_key, out);
}

static bool extract_pair(const Batch *batch, const JsonItems *item, Builder *out)
{
    if (batch->state && json_kind(item->value) == 'n' && !out->children[1].type->nullable)
        return false;
    if (!(batch->state ? extract_typed : extract_raw)(batch, item, &out->children[1]))
        return false;
    builder_add(out);
    return extract_key(batch, item, &out->children[0]);
}

static bool extract_pairs(const Batch *batch, const JsonItems *item, Builder *out)
{
    return extract_each(batch, item->value, '{', extract_pair, out);
}

static void *open_reader(Context *context, Arena *arena, const Call *call)
{
    bool is_pairs = ((const Extraction *)call->data)->extract == extract_pairs;
    return json_reader(arena, context->settings, is_pairs ? call->result->children[0]->children[1] : call->result);
}

static void bind_named_type(Context *context, Call *call)
{
    u32 last = --call->count;
    if (!call_constant(call, last) || !type_is_string(call->types[last]))
        fail(ILLEGAL_COLUMN, "The last argument of %s must be a constant string that names a type",
             call->function->name);
    const Type *type = type_parse(context->shared, call_constant_str(context, call, last));
    if (((const Extraction *)call->data)->extract == extract_pairs) {
        const Type *pair[] = { type_of(TYPE_STRING), type };
        type = type_array(context->shared, type_tuple(context->shared, pair, NULL, 2));
    }
    call->result = type;
    call->open = open_reader;
}

static void bind_extraction(Context *context, Call *call)
{
    const Extraction *extraction = call->data;
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a string of JSON");
    if (extraction->type)
        call->result = type_parse(context->shared, str_copy(context->arena, str_of(extraction->type)));
    else
        bind_named_type(context, call);
    for (u32 i = 1; i < call->count; i++) {
        const Type *type = call->types[i];
        call_expect(context, call, i, type->id == TYPE_STRING || (type_is_integer(type) && type_is_native_number(type)),
                    "a key or a position");
    }
    if (call->result->layout == LAYOUT_ARRAY)
        call_expect(context, call, 0, !call->written[0]->type->nullable, "a String, since an array cannot be NULL");
    call->takes_constants = true;
    call->costly = true;
}

#define EXTRACTION(...)                                  \
    bind_extraction, run_extraction, &(const Extraction) \
    {                                                    \
        __VA_ARGS__                                      \
    }
#define WITH_PATH(name, least, ...) name, least, ANY_COUNT, EXTRACTION(__VA_ARGS__), .drops_low_cardinality = true

/* A function, and its twin for keys in any letter case. The example's path ends in the key a. */
#define TWINS(name, least, type, extract, what, value, last_argument, result)       \
    { WITH_PATH(name, least, type, extract), .doc = what,                           \
      .example = { name "('{\"a\": " value "}', 'a'" last_argument ")", result } }, \
    {                                                                               \
        WITH_PATH(name "CaseInsensitive", least, type, extract, true),              \
            .doc = name ", with keys in any letter case.", .example = {             \
                name "CaseInsensitive('{\"A\": " value "}', 'a'" last_argument ")", \
                result                                                              \
            }                                                                       \
    }

#define KINDS                                                                                                     \
    "Enum8('Null' = 0, 'String' = 34, 'Array' = 91, 'Bool' = 98, 'Double' = 100, 'Int64' = 105, 'UInt64' = 117, " \
    "'Object' = 123)"

// clang-format off
const Function json_extract_functions[] = {
    { "isValidJSON", 1, 1, EXTRACTION("UInt8", extract_presence), .drops_low_cardinality = true,
      .doc = "Whether a string is a JSON document.", .example = { "isValidJSON('[1,]')", "0" } },
    { "JSONArrayLength", 1, 1, EXTRACTION("Nullable(UInt64)", extract_array_length), .aliases = "JSON_ARRAY_LENGTH",
      .doc = "The size of a JSON array, or NULL for other text.", .example = { "JSONArrayLength('[1, []]')", "2" } },
    { WITH_PATH("JSONHas", 1, "UInt8", extract_presence),
      .doc = "Whether a path of keys and positions leads to a value.", .example = { "JSONHas('[1]', 2)", "0" } },
    { WITH_PATH("JSONLength", 1, "UInt64", extract_length),
      .doc = "The size of the array or object at a path.", .example = { "JSONLength('[[1, 2]]', 1)", "2" } },
    { WITH_PATH("JSONKey", 1, "String", extract_key),
      .doc = "The key of the member at a path.", .example = { "JSONKey('{\"a\": 1}', -1)", "a" } },
    { WITH_PATH("JSONType", 1, KINDS, extract_type),
      .doc = "The kind of the value at a path.", .example = { "JSONType('[1.5]', 1)", "Double" } },
    TWINS("JSONExtractInt", 1, "Int64", extract_number, "The value at a path, as an Int64.", "-2", "", "-2"),
    TWINS("JSONExtractUInt", 1, "UInt64", extract_number, "The value at a path, as a UInt64.", "2", "", "2"),
    TWINS("JSONExtractFloat", 1, "Float64", extract_number, "The value at a path, as a Float64.", "2.5", "", "2.5"),
    TWINS("JSONExtractBool", 1, "UInt8", extract_bool, "Whether the value at a path is true.", "true", "", "1"),
    TWINS("JSONExtractString", 1, "String", extract_string, "The value at a path, as a String.", "\"b\"", "", "b"),
    TWINS("JSONExtractRaw", 1, "String", extract_raw, "The value at a path, as JSON.", "[1, 2]", "", "[1,2]"),
    TWINS("JSONExtract", 2, NULL, extract_typed, "The value at a path, as the type that the last argument names.",
          "[1, 2]", ", 'Array(UInt8)'", "[1,2]"),
    TWINS("JSONExtractArrayRaw", 1, "Array(String)", extract_elements, "The elements of the array at a path, as JSON.",
          "[1, {}]", "", "['1','{}']"),
    TWINS("JSONExtractKeys", 1, "Array(String)", extract_keys, "The keys of the object at a path.",
          "{\"b\": 1}", "", "['b']"),
    TWINS("JSONExtractKeysAndValues", 2, NULL, extract_pairs,
          "The members of the object at a path whose values suit the type that the last argument names.",
          "{\"b\": 1}", ", 'Int8'", "[('b',1)]"),
    TWINS("JSONExtractKeysAndValuesRaw", 1, "Array(Tuple(String, String))", extract_pairs,
          "The members of the object at a path, with their values as JSON.", "{\"b\": 1}", "", "[('b','1')]"),
    { 0 },
};
// clang-format on

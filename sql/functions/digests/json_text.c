/* Making JSON, and the simpleJSON functions, which search for a field's name at any depth without parsing. */
#include "runtime/base/hash.h"
#include "sql/formats/value/float_text.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/arguments.h"
#include "sql/functions/digests/json.h"

static const Vector *run_to_json(const Batch *batch)
{
    const TextWriter *writer = text_writer(batch->arena, batch->context->settings, batch->call->types[0], TEXT_JSON);
    const Str *texts = text_write_all(batch->arena, writer, batch->arguments[0]);
    return vector_over(batch->arena, batch->call->result, texts, NULL, batch->rows);
}

static void bind_to_json(Context *context, Call *call)
{
    call->result = type_of(TYPE_STRING);
    call->costly = true;
}

typedef struct {
    Str name;
    Str key;
    Str value;
    Str patch; /* an object to merge into the value */
} Member;

static void write_merged(Arena *arena, Buffer *out, Str object, Str patch)
{
    size_t most = json_count(object) + json_count(patch);
    size_t mask = next_power_of_two(2 * most) - 1;
    Member **slots = ARENA_ZEROED(arena, Member *, mask + 1);
    Member *members = ARENA_ARRAY(arena, Member, most);
    size_t count = 0;
    for (u32 side = 0; side < 2; side++) {
        for (JsonItems items = json_items(side ? patch : object); json_next(&items);) {
            Str name = json_text(arena, items.key);
            size_t slot = hash_str(name) & mask;
            while (slots[slot] && !str_equal(slots[slot]->name, name))
                slot = (slot + 1) & mask;
            if (!slots[slot])
                slots[slot] = &members[count++];
            else if (json_kind(slots[slot]->value) == '{' && json_kind(items.value) == '{') {
                slots[slot]->patch = items.value;
                continue;
            }
            *slots[slot] = (Member){ name, items.key, items.value };
        }
    }
    buffer_add_byte(out, '{');
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, ",", i > 0);
        buffer_add_str(out, members[i].key);
        buffer_add_byte(out, ':');
        if (members[i].patch.data)
            write_merged(arena, out, members[i].value, members[i].patch);
        else
            buffer_add_str(out, members[i].value);
    }
    buffer_add_byte(out, '}');
}

static const Vector *run_merge(const Batch *batch)
{
    Builder out = builder_start(batch->arena, batch->call->result, batch->rows);
    Arena *scratch = arena_child(batch->arena);
    for (u32 row = 0; row < batch->rows; row++) {
        Str merged = JSON_NONE;
        for (u32 i = 0; i < batch->call->count; i++) {
            Str text = vector_str(batch->arguments[i], row);
            Str patch = json_find(scratch, text, NULL, 0);
            if (json_kind(patch) != '{')
                fail(BAD_ARGUMENTS, "JSONMergePatch takes JSON objects, not %s", text_excerpt(scratch, text).data);
            Buffer next = { scratch };
            if (i)
                write_merged(scratch, &next, merged, patch);
            merged = i ? buffer_finish(&next) : patch;
        }
        /* Only at the end: 1e20 becomes an integer that is too large to be read again. */
        builder_add_str(&out, json_compact(scratch, merged));
        if (row % 256 == 255)
            arena_reset(scratch);
    }
    return builder_finish(&out);
}

static void bind_merge(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        call_expect(context, call, i, call->types[i]->id == TYPE_STRING, "a string of JSON");
    bind_to_json(context, call);
    call->can_fail = true;
}

/* Stores the value at the start of `rest`, if it can read one. */
typedef void ReadField(Arena *arena, Str rest, void *value);

typedef struct {
    TypeId type;
    ReadField *read;
    Str label; /* "name": */
} Simple;

static void read_presence(Arena *arena, Str rest, void *value)
{
    *(u8 *)value = 1;
}

static void read_bool(Arena *arena, Str rest, void *value)
{
    *(u8 *)value = str_starts_with(rest, STR("true"));
}

static bool take(Str *rest, char byte)
{
    bool is_next = rest->size && rest->data[0] == byte;
    *rest = str_slice(*rest, is_next, rest->size - is_next);
    return is_next;
}

static u64 leading_number(Str rest)
{
    u64 number = 0;
    for (size_t at = 0; at < rest.size && byte_is_digit(rest.data[at]); at++)
        number = 10 * number + (rest.data[at] - '0');
    return number;
}

static void read_unsigned(Arena *arena, Str rest, void *value)
{
    take(&rest, '"');
    take(&rest, '+');
    *(u64 *)value = leading_number(rest);
}

static void read_signed(Arena *arena, Str rest, void *value)
{
    take(&rest, '"');
    take(&rest, '+');
    bool is_negative = take(&rest, '-');
    *(u64 *)value = is_negative ? -leading_number(rest) : leading_number(rest);
}

static void read_float(Arena *arena, Str rest, void *value)
{
    take(&rest, '"');
    take(&rest, '+');
    float_read_f64(rest.data, str_end(rest), value, &(bool){ false });
}

static void read_string(Arena *arena, Str rest, void *value)
{
    const char *end = str_end(rest);
    const char *at = rest.data;
    Str text;
    if (at < end && *at == '"' && quoting_take_string(arena, &at, end, &text))
        *(Str *)value = text;
}

static void read_raw(Arena *arena, Str rest, void *value)
{
    const char *end = str_end(rest);
    const char *at = rest.data;
    while (at && at < end && *at != ',' && *at != '}')
        at = *at == '"' || *at == '[' || *at == '{' ? quoting_skip_value(at, end, TEXT_JSON) : at + 1;
    if (at && at < end)
        *(Str *)value = str_between(rest.data, at);
}

static const Vector *run_simple(const Batch *batch)
{
    const Simple *simple = batch->call->data;
    const Type *type = batch->call->result;
    u8 *values = arena_zeroed(batch->arena, batch->rows, type->width);
    for (size_t row = 0; row < batch->rows; row++) {
        Str text = vector_str(batch->arguments[0], row);
        if (simple->type == TYPE_STRING)
            ((Str *)values)[row] = str_slice(text, 0, 0);
        size_t at = ((const u64 *)batch->arguments[1]->data)[row];
        if (at--)
            simple->read(batch->arena, str_between(text.data + at + simple->label.size, str_end(text)),
                         values + row * type->width);
    }
    return vector_over(batch->arena, type, values, NULL, batch->rows);
}

static void bind_simple(Context *context, Call *call)
{
    call_take_string(context, call, 0);
    call_expect(context, call, 1, call->types[1]->id == TYPE_STRING, "a String");
    Simple *simple = arena_copy(context->shared, call->data, sizeof *simple);
    Buffer label = { context->shared };
    buffer_add_byte(&label, '"');
    buffer_add_str(&label, call_constant_str(context, call, 1));
    buffer_add_text(&label, "\":");
    simple->label = buffer_finish(&label);
    call_set_argument(context, call, 1,
                      EXPR_CALL_OF(context, "position", call->arguments[0], expr_string(context, simple->label)));
    call->data = simple;
    call->result = type_of(simple->type);
    call->costly = true;
}

#define SIMPLE(name, type, read, what, value, result)                                    \
    {                                                                                    \
        "simpleJSON" name, 2, 2, bind_simple, run_simple, &(const Simple){ type, read }, \
            .aliases = "visitParam" name, .doc = what, .example = {                      \
                "simpleJSON" name "('{\"a\":" value "}', 'a')",                          \
                result                                                                   \
            }                                                                            \
    }

// clang-format off
const Function json_text_functions[] = {
    { "toJSONString", 1, 1, bind_to_json, run_to_json,
      .doc = "Any value as JSON.", .example = { "toJSONString(map('a', [1]))", "{\"a\":[1]}" } },
    { "JSONMergePatch", 1, ANY_COUNT, bind_merge, run_merge, .any_case = true,
      .doc = "Merges JSON objects at every depth; later values win.",
      .example = { "JSONMergePatch('{\"a\":1,\"b\":2}', '{\"a\":3}')", "{\"a\":3,\"b\":2}" } },
    SIMPLE("Has", TYPE_UINT8, read_presence, "Whether JSON has a field of this name at any depth.", "0", "1"),
    SIMPLE("ExtractBool", TYPE_UINT8, read_bool, "Whether the first field of this name is true.", "true", "1"),
    SIMPLE("ExtractUInt", TYPE_UINT64, read_unsigned, "The first field of this name, as a UInt64.", "2", "2"),
    SIMPLE("ExtractInt", TYPE_INT64, read_signed, "The first field of this name, as an Int64.", "-2", "-2"),
    SIMPLE("ExtractFloat", TYPE_FLOAT64, read_float, "The first field of this name, as a Float64.", "2.5", "2.5"),
    SIMPLE("ExtractString", TYPE_STRING, read_string, "The string in the first field of this name.", "\"b\"", "b"),
    SIMPLE("ExtractRaw", TYPE_STRING, read_raw, "The first field of this name, as it is written.", "[1, 2]", "[1, 2]"),
    { 0 },
};
// clang-format on

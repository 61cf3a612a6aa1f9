/* SQL's JSON functions, which take a path such as $.a[0 to 2].b that may match many values. */
#include "sql/formats/value/digits.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/arguments.h"
#include "sql/functions/digests/json.h"

typedef struct {
    u64 start;
    u64 end;
} Positions;

typedef struct {
    Str key; /* if there are no positions */
    LIST(Positions) positions;
} Step;

typedef enum { WANTS_PRESENCE, WANTS_VALUE, WANTS_ALL } Wanted;

typedef struct {
    Wanted wanted;
    LIST(Step) steps;
} Path;

static bool take_position(const char **at, const char *end, u64 *position)
{
    const char *start = bytes_skip_spaces(*at, end);
    *at = bytes_skip_digits(start, end);
    return digits_read(start, *at - start, position) && *position < UINT32_MAX;
}

static bool take_positions(Arena *arena, const char **at, const char *end, Step *step)
{
    do {
        Positions range = { 0, UINT64_MAX };
        if (!quoting_take(at, end, '*')) {
            if (!take_position(at, end, &range.start))
                return false;
            range.end = range.start + 1;
            bool is_range = quoting_take(at, end, 't') || quoting_take(at, end, 'T');
            if (is_range &&
                ((*(*at)++ | 0x20) != 'o' || !take_position(at, end, &range.end) || range.end <= range.start))
                return false;
        }
        LIST_ADD(arena, &step->positions, range);
    } while (quoting_take(at, end, ','));
    return true;
}

static bool take_step(Arena *arena, const char **at, const char *end, Step *step)
{
    bool has_dot = quoting_take(at, end, '.');
    bool has_bracket = quoting_take(at, end, '[');
    const char *start = *at = bytes_skip_spaces(*at, end);
    if (start == end || !(has_dot || has_bracket))
        return false;
    if (*start == '"' || *start == '\'')
        return quoting_take_string(arena, at, end, &step->key) && (!has_bracket || quoting_take(at, end, ']'));
    if (has_bracket && (*start == '*' || byte_is_digit(*start)))
        return take_positions(arena, at, end, step) && quoting_take(at, end, ']');
    while (*at < end && (byte_is_letter(**at) || byte_is_digit(**at) || **at == '_' || **at == '$' || (i8) * *at < 0))
        ++*at;
    step->key = str_between(start, *at);
    return step->key.size && (!has_bracket || quoting_take(at, end, ']'));
}

typedef struct {
    const Batch *batch;
    Str first;
    Buffer all;
    u32 visits;
} Matches;

/* Returns whether to look for more. */
static bool match(Matches *matches, Str value, u32 index)
{
    const Path *path = matches->batch->call->data;
    Arena *arena = matches->batch->arena;
    if (++matches->visits % KIB == 0)
        context_check(matches->batch->context);
    if (index == path->steps.count) {
        if (path->wanted == WANTS_VALUE && json_is_container(value))
            return true;
        if (path->wanted == WANTS_ALL) {
            buffer_add_text(&matches->all, matches->first.data ? ", " : "[");
            buffer_add_str(&matches->all, json_compact(arena, value));
        }
        matches->first = value;
        return path->wanted == WANTS_ALL;
    }
    const Step *step = &path->steps.items[index];
    if (json_kind(value) != (step->positions.count ? '[' : '{'))
        return true;
    for (JsonItems items = json_items(value); items.has_keys && json_next(&items);) {
        if (str_equal(json_text(arena, items.key), step->key))
            return match(matches, items.value, index + 1);
    }
    FOR_EACH (range, step->positions) {
        JsonItems items = json_items(value);
        for (u64 position = 0; position < range->end && json_next(&items); position++) {
            if (position >= range->start && !match(matches, items.value, index + 1))
                return false;
        }
    }
    return true;
}

static const Vector *run_path(const Batch *batch)
{
    const Path *path = batch->call->data;
    Str *keys = ARENA_ARRAY(batch->arena, Str, path->steps.count);
    u32 count = 0;
    for (; count < path->steps.count && !path->steps.items[count].positions.count; count++)
        keys[count] = path->steps.items[count].key;
    Builder out = builder_start(batch->arena, batch->call->result, batch->rows);
    Matches matches = { batch, .all = { batch->arena } };
    for (u32 row = 0; row < batch->rows; row++) {
        Str value = json_find(batch->arena, vector_str(batch->arguments[0], row), keys, count);
        matches.first = JSON_NONE;
        matches.all.size = 0;
        if (value.data)
            match(&matches, value, count);
        if (!matches.first.data) {
            builder_add_default(&out);
        } else if (path->wanted == WANTS_PRESENCE) {
            builder_add_integer(&out, 1);
        } else if (path->wanted == WANTS_VALUE) {
            builder_add_view(&out, json_text(batch->arena, matches.first));
        } else {
            buffer_add_byte(&matches.all, ']');
            builder_add_str(&out, (Str){ matches.all.data, matches.all.size });
        }
    }
    return builder_finish(&out);
}

/* An array or tuple of paths gives one of results. */
static const Expr *for_each_path(Context *context, const Call *call)
{
    const Expr *paths = call->arguments[1];
    const Expr *json = call->arguments[0];
    bool is_tuple = paths->type->id == TYPE_TUPLE;
    u32 count = is_tuple ? paths->type->child_count : vector_span(paths->value, 0).size;
    const Expr *text = json->type->nullable ? EXPR_CALL_OF(context, "assumeNotNull", json) : json;
    if (!count && !is_tuple) {
        TypeId result = *(const Wanted *)call->data == WANTS_PRESENCE ? TYPE_UINT8 : TYPE_STRING;
        return expr_default(context, type_array(context->shared, type_of(result)));
    }
    Exprs results = { 0 };
    for (u32 i = 0; i < count; i++) {
        const Expr *position = expr_integer(context, type_of(TYPE_UINT32), i + 1);
        const Expr *path = EXPR_CALL_OF(context, is_tuple ? "tupleElement" : "arrayElement", paths, position);
        LIST_ADD(context->arena, &results, expr_bind(context, call->function, (const Expr *[]){ text, path }, 2));
    }
    const Expr *all = expr_call(context, is_tuple ? STR("tuple") : STR("array"), results.items, count);
    return is_tuple ? expr_null_where(context, json, all) : all;
}

static void bind_path(Context *context, Call *call)
{
    call_require_constant(context, call, 1);
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a string of JSON");
    if (call->types[1]->id == TYPE_ARRAY || call->types[1]->id == TYPE_TUPLE) {
        call->replacement = for_each_path(context, call);
        return;
    }
    call_expect(context, call, 1, call->types[1]->id == TYPE_STRING, "a path");
    Path *path = ARENA_NEW(context->shared, Path, *(const Wanted *)call->data);
    Str text = call_constant_str(context, call, 1);
    const char *at = text.data;
    const char *end = str_end(text);
    bool is_valid = quoting_take(&at, end, '$');
    while (is_valid && bytes_skip_spaces(at, end) < end) {
        Step step = { 0 };
        is_valid = take_step(context->shared, &at, end, &step);
        LIST_ADD(context->shared, &path->steps, step);
    }
    if (!is_valid)
        fail(BAD_ARGUMENTS, "Cannot read the JSON path %s at byte %td", text_excerpt(context->arena, text).data,
             at - text.data + 1);
    call->data = path;
    call->count = 1;
    call->result = type_of(path->wanted == WANTS_PRESENCE ? TYPE_UINT8 : TYPE_STRING);
    call->costly = true;
}

// clang-format off
const Function json_path_functions[] = {
    { "JSON_EXISTS", 2, 2, bind_path, run_path, &(const Wanted){ WANTS_PRESENCE },
      .doc = "Whether a JSON path matches.", .example = { "JSON_EXISTS('{\"a\": 1}', '$.a')", "1" } },
    { "JSON_VALUE", 2, 2, bind_path, run_path, &(const Wanted){ WANTS_VALUE },
      .doc = "The first scalar that a JSON path matches, or that each in an array or tuple of paths does.",
      .example = { "JSON_VALUE('[1, \"b\"]', '$[1]')", "b" } },
    { "JSON_QUERY", 2, 2, bind_path, run_path, &(const Wanted){ WANTS_ALL },
      .doc = "A JSON array of all that a path matches.", .example = { "JSON_QUERY('[1, 2]', '$[*]')", "[1, 2]" } },
    { 0 },
};
// clang-format on

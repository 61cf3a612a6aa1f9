/* The paths and types that Dynamic and JSON values have. Each row gives some names, and the state is a set of them. */
#include <stdlib.h>

#include "runtime/column/selection.h"
#include "sql/aggregates/family.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/open/open.h"

/* A path with its type is one name: the path, a zero byte and the type. */
enum { TYPES, PATHS, PATHS_AND_TYPES };

typedef struct {
    AggregateOps ops;
    const AggregateOps *set;
    int variant;
    const Type *argument;
} NameOps;

static const AggregateOps *set_of(const AggregateOps *ops)
{
    return ((const NameOps *)ops)->set;
}

static void list_types(Builder *out, const Vector *dynamics)
{
    const Str *names = dynamic_type_names(out->arena, dynamics);
    for (u32 row = 0; row < dynamics->rows; row++) {
        if (vector_str(dynamics, row).size)
            builder_add_view(out->children, names[row]);
        builder_end_array(out);
    }
}

static void list_paths(Builder *out, const Vector *maps, bool with_types)
{
    const Vector *const *pairs = maps->children[0]->children;
    Buffer name = { out->arena };
    for (u32 row = 0; row < maps->rows; row++) {
        Span span = vector_span(maps, row);
        for (u32 i = span.start; i < span.start + span.size; i++) {
            name.size = 0;
            buffer_add_str(&name, vector_str(pairs[0], i));
            if (with_types) {
                buffer_add_byte(&name, 0);
                buffer_add_str(&name, vector_str(pairs[1], i));
            }
            builder_add_str(out->children, buffer_finish(&name));
        }
        builder_end_array(out);
    }
}

static bool have_one_type(Str a, Str b)
{
    return str_equal(dynamic_open(a).code, dynamic_open(b).code);
}

static bool have_one_shape(Str a, Str b)
{
    Cursor left = document_cursor(a);
    Cursor right = document_cursor(b);
    for (Entry one, other; document_next(&left, &one);) {
        if (!document_next(&right, &other) || !str_equal(one.path, other.path) ||
            !have_one_type(one.value, other.value))
            return false;
    }
    return !cursor_left(&right);
}

/* Most rows have the names of the row before, and then add nothing to the same state. */
static Selection rows_with_news(const NameOps *self, Arena *arena, States states, const Vector *values, u32 rows)
{
    u32 *kept = ARENA_ARRAY(arena, u32, rows);
    u32 count = 0;
    if (!states.stride && values->form == VECTOR_CONSTANT)
        rows = MIN(rows, 1);
    for (u32 row = 0; row < rows; row++) {
        kept[count] = row;
        count += !row || state_at(states, row) != state_at(states, row - 1) ||
                 !(self->variant == TYPES ? have_one_type : have_one_shape)(vector_str(values, row - 1),
                                                                            vector_str(values, row));
    }
    return (Selection){ kept, count };
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const NameOps *self = (const NameOps *)ops;
    Selection news = rows_with_news(self, work->arena, states, arguments[0], rows);
    const Vector *values = vector_gather(work->arena, arguments[0], news.rows, news.count);
    if (states.ids) {
        u32 *ids = ARENA_ARRAY(work->arena, u32, news.count);
        gather_values(ids, states.ids, sizeof *ids, news.rows, news.count);
        states.ids = ids;
    }
    Builder names = builder_start(work->arena, self->set->result, news.count);
    if (self->variant == TYPES)
        list_types(&names, values);
    else
        list_paths(&names, json_paths_with_types(work->arena, self->argument, values),
                   self->variant == PATHS_AND_TYPES);
    self->set->add(self->set, work, states, (const Vector *[]){ builder_finish(&names) }, news.count);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    set_of(ops)->merge(set_of(ops), work, into, from, count);
}

static Str path_of(Str name)
{
    const char *end = name.size ? memrchr(name.data, 0, name.size) : NULL;
    return str_slice(name, 0, end ? (size_t)(end - name.data) : 0);
}

static void add_types_by_path(Builder *pairs, const Str *names, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        Str path = path_of(names[i]);
        size_t skipped = MIN(path.size + 1, names[i].size);
        builder_add_view(pairs->children[1].children, str_slice(names[i], skipped, names[i].size - skipped));
        if (i + 1 < count && str_equal(path, path_of(names[i + 1])))
            continue;
        builder_add(pairs);
        builder_add_view(&pairs->children[0], path);
        builder_end_array(&pairs->children[1]);
    }
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const NameOps *self = (const NameOps *)ops;
    const Vector *sets = vector_flatten(work->arena, self->set->finish(self->set, work, states, count));
    const Str *all = vector_flatten(work->arena, sets->children[0])->data;
    Builder out = builder_start(work->arena, ops->result, count);
    for (u32 row = 0; row < count; row++) {
        Span span = vector_span(sets, row);
        Str *names = arena_copy(work->arena, span.size ? all + span.start : NULL, span.size * sizeof *names);
        qsort(names, span.size, sizeof *names, compare_leading_strs);
        if (self->variant == PATHS_AND_TYPES)
            add_types_by_path(out.children, names, span.size);
        for (u32 i = 0; self->variant != PATHS_AND_TYPES && i < span.size; i++)
            builder_add_view(out.children, names[i]);
        builder_end_array(&out);
    }
    return builder_finish(&out);
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    ops_save(set_of(ops), work, state, out);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    ops_absorb(set_of(ops), work, state, stored);
}

static const AggregateOps *bind_names(Context *context, const Signature *signature)
{
    int variant = signature->function->variant;
    const Type *argument = signature->types[0];
    if (argument->id != (variant == TYPES ? TYPE_DYNAMIC : TYPE_JSON))
        signature_refuse(context, signature, 0, variant == TYPES ? "a Dynamic" : "a JSON");
    const Type *names = type_array(context->shared, type_of(TYPE_STRING));
    const AggregateOps *set = ops_of(context, "groupUniqArrayArray", names);
    const Type *result = variant == PATHS_AND_TYPES ? type_map(context->shared, type_of(TYPE_STRING), names) : names;
    AggregateOps ops = { set->size, add, merge, finish, result, save, absorb };
    return &ARENA_NEW(context->shared, NameOps, ops, set, variant, argument)->ops;
}

// clang-format off
const Aggregate distinct_name_aggregates[] = {
    { ABOUT("distinctDynamicTypes", "The names of the types that Dynamic values hold, in order.",
            "distinctDynamicTypes(CAST(1 AS Dynamic))", "['UInt8']"),
      1, 1, bind_names, TYPES },
    { ABOUT("distinctJSONPaths", "The paths that JSON values have, in order.",
            "distinctJSONPaths('{\"a\": 1}'::JSON)", "['a']"),
      1, 1, bind_names, PATHS },
    { ABOUT("distinctJSONPathsAndTypes", "A Map from those paths to the names of the types at each.",
            "distinctJSONPathsAndTypes('{\"a\": 1}'::JSON)", "{'a':['Int64']}"),
      1, 1, bind_names, PATHS_AND_TYPES },
    { { 0 } },
};
// clang-format on

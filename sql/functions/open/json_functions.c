/* Functions that list the paths of a JSON. */
#include "sql/formats/value_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/open/open.h"

/* A document's first max_dynamic_paths that are not typed count as dynamic, and the others as shared. */
enum { TYPED_PATHS = 1, DYNAMIC_PATHS = 2, SHARED_PATHS = 4, ALL_PATHS = 7, WITH_TYPES = 8, AS_VALUES = 16 };

static const Type *listing_type(Arena *arena, u32 wanted)
{
    const Type *string = type_of(TYPE_STRING);
    return wanted & WITH_TYPES ? type_map(arena, string, string) : type_array(arena, string);
}

static const Str *with_defaults(Arena *arena, const Type *type, const Vector *documents)
{
    const Str *stored = vector_flatten(arena, documents)->data;
    Str defaults = json_defaults(arena, type);
    if (!defaults.size)
        return stored;
    Str *whole = ARENA_ARRAY(arena, Str, documents->rows);
    Buffer bytes = { arena };
    for (u32 row = 0; row < documents->rows; row++) {
        size_t start = bytes.size;
        document_merge(&bytes, stored[row], defaults);
        whole[row].size = bytes.size - start;
    }
    strings_place(whole, documents->rows, &bytes);
    return whole;
}

static const Vector *list_paths(Arena *arena, const Type *type, const Vector *documents, const Type *result, u32 wanted)
{
    const JsonOf *json = type->json;
    const Str *whole = with_defaults(arena, type, documents);
    Builder out = builder_start(arena, result, documents->rows);
    Builder *items = out.children;
    for (u32 row = 0; row < documents->rows; row++) {
        Entry entry;
        u32 untyped = 0;
        for (Cursor cursor = document_cursor(whole[row]); document_next(&cursor, &entry);) {
            i64 typed = json->typed->child_count ? json_typed_position(json, entry.path) : -1;
            untyped += typed < 0;
            u32 kind = typed >= 0 ? TYPED_PATHS : untyped <= json->max_paths ? DYNAMIC_PATHS : SHARED_PATHS;
            if (!(wanted & kind))
                continue;
            builder_add_view(wanted & WITH_TYPES ? &items->children[0] : items,
                             wanted & AS_VALUES ? entry.value : entry.path);
            if (!(wanted & WITH_TYPES))
                continue;
            builder_add(items);
            builder_add_view(&items->children[1], typed >= 0
                                                      ? str_of(type_name(arena, json->typed->children[typed]))
                                                      : type_name_of_code(arena, dynamic_open(entry.value).code));
        }
        builder_end_array(&out);
    }
    return builder_finish(&out);
}

const Vector *json_paths_with_types(Arena *arena, const Type *json, const Vector *documents)
{
    return list_paths(arena, json, documents, listing_type(arena, WITH_TYPES), ALL_PATHS | WITH_TYPES);
}

static const Vector *run_paths(const Batch *batch)
{
    const Call *call = batch->call;
    return list_paths(batch->arena, call->types[0], batch->arguments[0], call->result, *(const u32 *)call->data);
}

static const Vector *run_values(const Batch *batch)
{
    Arena *arena = batch->arena;
    const Vector *lists = run_paths(batch);
    const Vector *dynamics = vector_retype(arena, lists->children[0], &plain_dynamic_type);
    Str *texts =
        text_write_all(arena, text_writer(arena, batch->context->settings, dynamics->type, TEXT_PLAIN), dynamics);
    Vector *out = vector_over(arena, lists->type, lists->data, NULL, lists->rows);
    out->children[0] = vector_over(arena, lists->type->children[0], texts, NULL, dynamics->rows);
    return out;
}

static void bind_paths(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_JSON, "a JSON");
    call->result = listing_type(context->shared, *(const u32 *)call->data);
}

static bool has_path(Str document, Str path)
{
    Entry entry;
    for (Cursor cursor = document_cursor(document); document_next(&cursor, &entry);) {
        if (str_starts_with(entry.path, path) && (entry.path.size == path.size || entry.path.data[path.size] == '.'))
            return true;
    }
    return false;
}

static const Vector *run_has_path(const Batch *batch)
{
    Str defaults = json_defaults(batch->arena, batch->call->types[0]);
    Vector *out = vector_new(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        Str path = vector_str(batch->arguments[1], row);
        ((u8 *)out->data)[row] = has_path(vector_str(batch->arguments[0], row), path) || has_path(defaults, path);
    }
    return out;
}

static void bind_has_path(Context *context, Call *call)
{
    call_take_string(context, call, 1);
    call->result = type_of(TYPE_UINT8);
}

const Expr *expr_json_has(Context *context, const Expr *json, const Expr *path)
{
    static const Function has = { "jsonHasPath", 2, 2, bind_has_path, run_has_path };
    return expr_bind(context, &has, (const Expr *[]){ json, path }, 2);
}

// clang-format off
#define LISTING(name, wanted, which, paths, types)                                                   \
    { name, 1, 1, bind_paths, run_paths, &(const u32){ wanted }, .doc = "A JSON's paths" which ".",  \
      .example = { name "('{\"a\": 1, \"b\": 2}'::JSON(max_dynamic_paths = 1))", paths } },          \
    { name "WithTypes", 1, 1, bind_paths, run_paths, &(const u32){ (wanted) | WITH_TYPES },          \
      .doc = "The same, as a Map to the names of their types.",                                      \
      .example = { name "WithTypes('{\"a\": 1, \"b\": 2}'::JSON(max_dynamic_paths = 1))", types } }

const Function json_type_functions[] = {
    LISTING("JSONAllPaths", ALL_PATHS, ", in order", "['a','b']", "{'a':'Int64','b':'Int64'}"),
    LISTING("JSONDynamicPaths", DYNAMIC_PATHS, " that are not typed, up to max_dynamic_paths", "['a']", "{'a':'Int64'}"),
    LISTING("JSONSharedDataPaths", SHARED_PATHS, " past max_dynamic_paths", "['b']", "{'b':'Int64'}"),
    { "JSONAllValues", 1, 1, bind_paths, run_values, &(const u32){ ALL_PATHS | AS_VALUES },
      .doc = "The text of a JSON's values, in the order of their paths.",
      .example = { "JSONAllValues('{\"b\": 1, \"a\": \"x\"}'::JSON)", "['x','1']" } },
    { 0 },
};
// clang-format on

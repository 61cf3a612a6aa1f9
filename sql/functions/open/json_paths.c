/* The subcolumns of a JSON. */
#include "sql/analysis/analyze.h"
#include "sql/functions/arguments.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/open/open.h"

const Vector *json_path_values(Arena *arena, const Vector *documents, Str path)
{
    Vector *out = vector_new(arena, &plain_dynamic_type, documents->rows);
    for (u32 row = 0; row < out->rows; row++)
        ((Str *)out->data)[row] =
            document_find(vector_is_null(documents, row) ? STR("") : vector_str(documents, row), path);
    return out;
}

static const Vector *run_path(const Batch *batch)
{
    return json_path_values(batch->arena, batch->arguments[0], *(const Str *)batch->call->data);
}

static void take_path(Context *context, Call *call)
{
    Str path = call_constant_str(context, call, 1);
    call->data = arena_copy(context->shared, &path, sizeof path);
    call->count = 1;
    call->costly = true;
}

static void bind_path(Context *context, Call *call)
{
    take_path(context, call);
    call->result = type_dynamic(context->shared, call->types[0]->max_types);
}

const Expr *expr_json_path(Context *context, const Expr *json, Str path)
{
    static const Function function = { "jsonPath", 2, 2, bind_path, run_path, .takes_nulls = true };
    return expr_bind(context, &function, (const Expr *[]){ json, expr_string(context, path) }, 2);
}

Str json_path_of(const Expr *expr)
{
    return expr->kind == EXPR_CALL && expr->call->kernel == run_path ? *(const Str *)expr->call->data : (Str){ 0 };
}

/* Takes the object's path and a dot off the front, if the path lies inside it. */
static bool take_inner_path(Str *path, Str object)
{
    if (path->size <= object.size || path->data[object.size] != '.' || !str_starts_with(*path, object))
        return false;
    *path = str_slice(*path, object.size + 1, path->size - object.size - 1);
    return true;
}

static const Vector *run_object(const Batch *batch)
{
    Str object = *(const Str *)batch->call->data;
    Vector *out = vector_new(batch->arena, batch->call->result, batch->rows);
    Str *documents = out->data;
    Buffer bytes = { batch->arena };
    for (u32 row = 0; row < batch->rows; row++) {
        size_t start = bytes.size;
        Entry entry;
        for (Cursor cursor = document_cursor(vector_str(batch->arguments[0], row)); document_next(&cursor, &entry);) {
            if (take_inner_path(&entry.path, object))
                document_add(&bytes, entry);
        }
        documents[row].size = bytes.size - start;
    }
    strings_place(documents, batch->rows, &bytes);
    return out;
}

static void bind_object(Context *context, Call *call)
{
    take_path(context, call);
    Arena *arena = context->arena;
    JsonOf json = *call->types[0]->json;
    Types types = { 0 };
    LIST(Str) paths = { 0 };
    for (u32 i = 0; i < json.typed->child_count; i++) {
        Str path = json.typed->child_names[i];
        if (take_inner_path(&path, *(const Str *)call->data)) {
            LIST_ADD(arena, &types, json.typed->children[i]);
            LIST_ADD(arena, &paths, path);
        }
    }
    json.typed = type_tuple(arena, types.items, paths.items, types.count);
    call->result = type_json(context->shared, call->types[0]->max_types, &json);
}

static const Expr *expr_object(Context *context, const Expr *json, Str path)
{
    static const Function function = { "jsonObject", 2, 2, bind_object, run_object };
    return expr_bind(context, &function, (const Expr *[]){ json, expr_string(context, path) }, 2);
}

static const Expr *subcolumn_of(Context *context, const Expr *value, Str name)
{
    return name.size ? EXPR_CALL_OF(context, "getSubcolumn", value, expr_string(context, name)) : value;
}

/* Takes the text up to a backtick, the backtick, and a dot after it. */
static Str take_quoted(Str *rest)
{
    Str text = str_take_until(rest, '`');
    if (rest->size)
        str_take_until(rest, '.');
    return text;
}

/* In an array, a bare JSON means the type that this JSON gives to such objects. */
static const Type *with_nested_objects(Arena *arena, const Type *type, const Type *json, bool is_element)
{
    if (type->id == TYPE_ARRAY && !type->alias)
        return type_array(arena, with_nested_objects(arena, type->children[0], json, true));
    if (!is_element || strcmp(type_name(arena, type_plain(arena, type)), "JSON") != 0)
        return type;
    return type_with_flags(arena, json_nested_type(arena, json), type->nullable, false);
}

/* A typed path, a subcolumn of one, or else a Dynamic. */
static const Expr *expr_value(Context *context, const Expr *json, Str path)
{
    const Type *typed = json->type->json->typed;
    for (u32 i = typed->child_count; i--;) {
        Str own = typed->child_names[i], rest = path;
        const Type *type = typed->children[i];
        bool has_parts = type->child_count || type_is_open(type) || type->nullable;
        if (str_equal(own, path))
            rest.size = 0;
        else if (!has_parts || !take_inner_path(&rest, own))
            continue;
        const Expr *value = expr_dynamic_extract(context, expr_json_path(context, json, own), type);
        if (type_is_scalar(type))
            value = expr_null_where(context, json, value);
        return subcolumn_of(context, value, rest);
    }
    return expr_json_path(context, json, path);
}

const Expr *expr_json_element(Context *context, const Expr *json, Str path)
{
    const Expr *value = expr_value(context, json, path);
    if (!json_path_of(value).data)
        return value;
    const Expr *object = expr_cast(context, expr_object(context, json, path), value->type, CAST_SQL);
    const Expr *is_object = EXPR_CALL_OF(context, "and", expr_dynamic_is_null(context, value),
                                         expr_json_has(context, json, expr_string(context, path)));
    return EXPR_CALL_OF(context, "if", is_object, object, value);
}

const Expr *json_subcolumn(Context *context, const Expr *json, Str name)
{
    if (str_starts_with(name, STR("^`")) || str_starts_with(name, STR("@`"))) {
        Str rest = str_slice(name, 2, name.size - 2);
        Str first = take_quoted(&rest);
        Str path = str_format(context->arena, "%.*s%s%.*s", STR_ARG(first), rest.size ? "." : "", STR_ARG(rest));
        return (name.data[0] == '^' ? expr_object : expr_json_element)(context, json, path);
    }
    Str mark = STR(".:`");
    const char *hint = memmem(name.data, name.size, mark.data, mark.size);
    const Expr *value = expr_value(context, json, str_slice(name, 0, hint ? (size_t)(hint - name.data) : name.size));
    if (!hint)
        return value;
    Str rest = { hint + mark.size, name.data + name.size - hint - mark.size };
    const Type *type = type_parse(context->shared, take_quoted(&rest));
    if (value->type->id == TYPE_DYNAMIC)
        value = expr_dynamic_element(context, value, with_nested_objects(context->shared, type, json->type, false));
    else if (!type_equal(value->type, type))
        return NULL;
    return subcolumn_of(context, value, rest);
}

/* Functions that look inside a Dynamic. */
#include "sql/analysis/analyze.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/open/open.h"

static const Vector *run_extract(const Batch *batch)
{
    return dynamics_extract(batch->arena, batch->arguments[0], batch->call->result);
}

/* The second argument is there only for its type. */
static void bind_extract(Context *context, Call *call)
{
    call->result = call->written[1]->type;
    call->count = 1;
}

const Expr *expr_dynamic_extract(Context *context, const Expr *dynamic, const Type *type)
{
    static const Function extract = {
        "dynamicExtract", 2, 2, bind_extract, run_extract, .takes_nulls = true, .drops_low_cardinality = true
    };
    return expr_bind(context, &extract, (const Expr *[]){ dynamic, expr_default(context, type) }, 2);
}

const Expr *expr_dynamic_element(Context *context, const Expr *dynamic, const Type *type)
{
    return expr_dynamic_extract(context, dynamic, type_of_optional_part(context->shared, type));
}

static void bind_element(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_DYNAMIC, "a Dynamic");
    call->replacement = expr_dynamic_element(context, call->arguments[0], call_constant_type(context, call, 1));
}

typedef struct {
    Arena *arena;
    Str name;
    const Type *type;
} Naming;

static void parse_name(void *data)
{
    Naming *naming = data;
    naming->type = type_parse(naming->arena, naming->name);
}

const Expr *dynamic_subcolumn(Context *context, const Expr *dynamic, Str name)
{
    Naming naming = { context->shared, name };
    Error error;
    if (guard(parse_name, &naming, &error))
        return expr_dynamic_element(context, dynamic, naming.type);
    if (error.code == MEMORY_LIMIT_EXCEEDED)
        fail_with(&error);
    return NULL;
}

static const Vector *run_is_null(const Batch *batch)
{
    Vector *out = vector_new(batch->arena, batch->call->result, batch->rows);
    const Str *values = batch->arguments[0]->data;
    for (u32 row = 0; row < batch->rows; row++)
        ((u8 *)out->data)[row] = !values[row].size;
    return out;
}

static void bind_is_null(Context *context, Call *call)
{
    call->result = type_of(TYPE_UINT8);
}

const Expr *expr_dynamic_is_null(Context *context, const Expr *dynamic)
{
    static const Function is_null = { "dynamicIsNull", 1, 1, bind_is_null, run_is_null };
    return expr_bind(context, &is_null, &dynamic, 1);
}

Str *dynamic_type_names(Arena *arena, const Vector *dynamics)
{
    StringGroups groups = dynamics_group(arena, vector_flatten(arena, dynamics)->data, dynamics->rows);
    Str *names = ARENA_ARRAY(arena, Str, dynamics->rows);
    FOR_EACH (group, groups) {
        Str name = str_copy(arena, group->key.size ? type_name_of_code(arena, group->key) : STR("None"));
        for (u32 i = 0; i < group->count; i++)
            names[group->members[i]] = name;
    }
    return names;
}

static const Vector *run_type(const Batch *batch)
{
    return vector_over(batch->arena, batch->call->result, dynamic_type_names(batch->arena, batch->arguments[0]), NULL,
                       batch->rows);
}

static void bind_type(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_DYNAMIC, "a Dynamic");
    call->result = type_with_flags(context->shared, type_of(TYPE_STRING), false, true);
}

static void bind_is_shared(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_DYNAMIC, "a Dynamic");
    call->replacement = expr_integer(context, type_of(TYPE_BOOL), false);
}

// clang-format off
const Function dynamic_functions[] = {
    { "dynamicType", 1, 1, bind_type, run_type, .takes_dynamic = true,
      .doc = "The name of the type that a Dynamic holds, or None.",
      .example = { "dynamicType(CAST(1 AS Dynamic))", "UInt8" } },
    { "dynamicElement", 2, 2, bind_element, .takes_dynamic = true,
      .doc = "A Dynamic's value if it has the named type, else NULL.",
      .example = { "dynamicElement(CAST(1 AS Dynamic), 'String')", "\\N" } },
    { "isDynamicElementInSharedData", 1, 1, bind_is_shared, .takes_dynamic = true,
      .doc = "False, since max_types does not decide how a Dynamic's value is held.",
      .example = { "isDynamicElementInSharedData(CAST(1 AS Dynamic))", "false" } },
    { 0 },
};
// clang-format on

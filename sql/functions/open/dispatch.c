/* Ordinary functions on Dynamic and JSON. With a Dynamic, one is bound again for each type that a block holds. */
#include "sql/exec/evaluator.h"
#include "sql/formats/value/bytes.h"
#include "sql/functions/arguments.h"
#include "sql/functions/open/dynamic.h"
#include "sql/functions/open/open.h"

typedef struct {
    const Function *function;
    bool is_lenient;
} Dispatch;

typedef struct {
    Context *context;
    const Call *call;
    const Expr **arguments;
    const Expr *bound;
} Binding;

Context *context_with_lenient_dynamics(Arena *arena, const Context *context)
{
    Settings *settings = arena_copy(arena, context->settings, sizeof *settings);
    settings->dynamic_throw_on_type_mismatch = false;
    Context *lenient = arena_copy(arena, context, sizeof *context);
    lenient->settings = settings;
    return lenient;
}

static void bind_function(void *data)
{
    Binding *binding = data;
    const Dispatch *dispatch = binding->call->data;
    binding->bound = expr_bind(binding->context, dispatch->function, binding->arguments + 1, binding->call->count - 1);
}

/* The call's first argument names the function, and the others are that function's. NULL if it refuses them. */
static const Expr *try_binding(Context *context, const Call *call, const Expr **arguments, bool may_refuse)
{
    Binding binding = { context, call, arguments };
    Error error;
    if (!guard(bind_function, &binding, &error) && (!may_refuse || error.code == MEMORY_LIMIT_EXCEEDED))
        fail_with(&error);
    return binding.bound;
}

static const Vector *run_on_each_type(const Batch *batch)
{
    Arena *arena = batch->arena;
    const Call *call = batch->call;
    bool is_lenient = ((const Dispatch *)call->data)->is_lenient;
    Context local = is_lenient ? *context_with_lenient_dynamics(arena, batch->context) : *batch->context;
    local.arena = local.shared = arena;
    u32 chosen = 1;
    while (call->types[chosen]->id != TYPE_DYNAMIC)
        chosen++;
    Alternatives alternatives = dynamics_split(arena, batch->arguments[chosen]);
    const Expr **arguments = ARENA_ARRAY(arena, const Expr *, call->count);
    FOR_EACH (own, alternatives) {
        Block block = block_new(arena, call->count, own->rows.count);
        for (u32 i = 0; i < call->count; i++) {
            const Type *type = i == chosen ? own->values->type : call->types[i];
            const Vector *values =
                i == chosen ? own->values : vector_gather(arena, batch->arguments[i], own->rows.rows, block.rows);
            block.columns[i] = vector_retype(arena, values, type);
            arguments[i] = i != chosen && call_constant(call, i) ? call->arguments[i] : expr_column(&local, i, type);
        }
        const Expr *result = try_binding(&local, call, arguments, is_lenient);
        own->values = result ? evaluate(&local, arena, expr_cast(&local, result, call->result, CAST_SQL), &block)
                             : vector_defaults(arena, call->result, block.rows);
    }
    return alternatives_join(arena, alternatives, call->result, batch->rows);
}

/* The result's type if each Dynamic held `stand_in`, or NULL. */
static const Type *result_for(Context *context, const Call *call, const Type *stand_in)
{
    const Expr **arguments = ARENA_ARRAY(context->arena, const Expr *, call->count);
    for (u32 i = 1; i < call->count; i++)
        arguments[i] = call->types[i]->id == TYPE_DYNAMIC ? expr_column(context, i, stand_in) : call->arguments[i];
    const Expr *result = try_binding(context, call, arguments, true);
    return result ? result->type : NULL;
}

/* A function whose result has one type, whatever kind of value it is given, keeps that type. Others give Dynamic. */
static const Type *result_of(Context *context, const Call *call)
{
    Arena *arena = arena_child(context->arena);
    Context local = *context;
    local.arena = local.shared = arena;
    const Type *integer = type_of(TYPE_INT64), *real = type_of(TYPE_FLOAT64), *string = type_of(TYPE_STRING);
    const Type *stand_ins[] = {
        integer,
        type_of(TYPE_UINT8),
        real,
        type_decimal(arena, 18, 2),
        string,
        type_of(TYPE_DATE),
        type_of(TYPE_DATETIME),
        type_array(arena, integer),
        type_array(arena, string),
        type_array(arena, real),
    };
    const Type *agreed = NULL;
    bool agree = true;
    for (u32 i = 0; agree && i < COUNT_OF(stand_ins); i++) {
        const Type *result = result_for(&local, call, stand_ins[i]);
        agree = !result || !agreed || agreed->id == result->id;
        agreed = result ? result : agreed;
    }
    TypeId id = agree && agreed ? agreed->id : TYPE_DYNAMIC;
    arena_destroy(arena);
    bool is_plain = id <= TYPE_UINT64 || id == TYPE_FLOAT64 || id == TYPE_STRING;
    return is_plain ? type_nullable(context->shared, type_of(id)) : &plain_dynamic_type;
}

static void bind_on_each_type(Context *context, Call *call)
{
    call->data = ARENA_NEW(context->shared, Dispatch, function_find(call_constant_str(context, call, 0)),
                           !context->settings->dynamic_throw_on_type_mismatch);
    call->result = result_of(context, call);
    call->takes_constants = true;
    call->can_fail = true;
    call->costly = true;
}

static const Expr *call_on_dynamic(Context *context, const Function *function, const Expr *const *arguments, u32 count)
{
    static const Function on_each_type = { "onEachType",
                                           2,
                                           ANY_COUNT,
                                           bind_on_each_type,
                                           run_on_each_type,
                                           .takes_nulls = true,
                                           .drops_low_cardinality = true };
    const Expr **all = ARENA_ARRAY(context->arena, const Expr *, count + 1);
    all[0] = expr_string(context, str_of(function->name));
    memcpy(all + 1, arguments, count * sizeof *all);
    return expr_bind(context, &on_each_type, all, count + 1);
}

static const Expr *call_on_json(Context *context, const Function *function, const Expr *const *arguments, u32 count)
{
    Str name = str_of(function->name);
    const Expr *json = arguments[0];
    bool is_named = count == 2 && arguments[1]->kind == EXPR_CONSTANT && arguments[1]->type->id == TYPE_STRING;
    if (str_is(name, "tupleElement") && is_named)
        return expr_json_element(context, json, vector_str(arguments[1]->value, 0));
    if (str_is_one_of(name, "empty notEmpty"))
        return EXPR_CALL_OF(context, function->name, EXPR_CALL_OF(context, "JSONAllPaths", json));
    if (str_is(name, "has"))
        return expr_json_has(context, json, arguments[1]);
    if (!str_starts_with(name, STR("JSONExtract")) && !str_is_one_of(name, "JSONHas JSONLength JSONType JSONKey"))
        return NULL;
    const Expr **with_text = arena_copy(context->arena, arguments, count * sizeof *arguments);
    with_text[0] = expr_json_source(context, json);
    return expr_bind(context, function, with_text, count);
}

const Expr *call_with_open_types(Context *context, const Function *function, const Expr *const *arguments, u32 count)
{
    bool has_dynamic = false, has_open = false;
    for (u32 i = 0; i < count; i++) {
        has_dynamic |= arguments[i]->type->id == TYPE_DYNAMIC;
        has_open |= type_holds_open(arguments[i]->type);
    }
    Str name = str_of(function->name);
    if (!has_open || function->takes_dynamic || function->varies || function_find(name) != function)
        return NULL;
    if (has_dynamic &&
        (!function->takes_nulls || (str_is(name, "tupleElement") && arguments[0]->type->id == TYPE_DYNAMIC)))
        return call_on_dynamic(context, function, arguments, count);
    if (str_is_one_of(name, "less greater lessOrEquals greaterOrEquals")) {
        const Type *type = common_type_of(context, arguments, count);
        return EXPR_CALL_OF(context, function->name,
                            expr_order_key(context, expr_cast(context, arguments[0], type, CAST_SQL)),
                            expr_order_key(context, expr_cast(context, arguments[1], type, CAST_SQL)));
    }
    return arguments[0]->type->id == TYPE_JSON ? call_on_json(context, function, arguments, count) : NULL;
}

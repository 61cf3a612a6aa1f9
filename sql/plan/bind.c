/* Binds a function to its arguments: the rules for NULL, LowCardinality and constants that all functions share. */
#include "sql/exec/evaluator.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"
#include "sql/functions/function.h"
#include "sql/functions/open/open.h"

const Vector *call_constant(const Call *call, u32 index)
{
    return call->arguments[index]->kind == EXPR_CONSTANT ? call->arguments[index]->value : NULL;
}

static const Type *visible_type(Context *context, const Function *function, const Type *type)
{
    return type_with_flags(context->shared, type, type->nullable && function->takes_nulls, false);
}

void call_cast_argument(Context *context, Call *call, u32 index, const Type *type)
{
    if (type_equal(call->types[index], type))
        return;
    const Expr *argument = call->arguments[index];
    bool keeps_nulls = !call->function->takes_nulls && argument->type->nullable;
    const Type *target = keeps_nulls ? type_nullable(context->shared, type) : type;
    call->arguments[index] = expr_cast(context, argument, target, CAST_SQL);
    call->types[index] = visible_type(context, call->function, target);
}

static void check_count(const Function *function, u32 count)
{
    u32 least = function->min_arguments;
    u32 most = function->max_arguments;
    if (count >= least && count <= most)
        return;
    const char *bound = least == most ? "" : count < least ? "at least " : "at most ";
    u32 wanted = count < least ? least : most;
    fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes %s%u argument%s, not %u", function->name, bound, wanted,
         wanted == 1 ? "" : "s", count);
}

static bool can_be_low_cardinality(const Type *type)
{
    bool is_simple = type->id <= TYPE_BFLOAT16 && type->id != TYPE_NOTHING;
    return is_simple || type->id == TYPE_FIXED_STRING;
}

/* As in ClickHouse, LowCardinality survives when the only argument that is not constant has it. */
static const Type *full_result_type(Context *context, const Call *call)
{
    bool nullable = false;
    bool low_cardinality = false;
    u32 varying = 0;
    u32 varying_plain = 0;
    for (u32 i = 0; i < call->written_count; i++) {
        const Expr *argument = call->written[i];
        nullable |= argument->type->nullable && !call->function->takes_nulls;
        low_cardinality |= argument->type->low_cardinality;
        varying += argument->kind != EXPR_CONSTANT;
        varying_plain += argument->kind != EXPR_CONSTANT && !argument->type->low_cardinality;
    }
    const Type *result = call->result;
    low_cardinality = low_cardinality && varying <= 1 && varying_plain == 0 && can_be_low_cardinality(result) &&
                      !call->function->drops_low_cardinality;
    nullable = nullable && type_can_be_nullable(result);
    return type_with_flags(context->shared, result, result->nullable || nullable,
                           result->low_cardinality || low_cardinality);
}

static const Expr *fold(Context *context, const Expr *expr)
{
    for (u32 i = 0; i < expr->call->count; i++) {
        if (expr->call->arguments[i]->kind != EXPR_CONSTANT)
            return expr;
    }
    if (expr->varies)
        return expr;
    Arena *scratch = arena_child(context->arena);
    const Expr *constant = expr_constant(context, evaluate(context, scratch, expr, &(Block){ .rows = 1 }));
    arena_destroy(scratch);
    return constant;
}

static const Expr *null_of(Context *context, const Type *type)
{
    return expr_default(context, type_nullable(context->shared, type));
}

/* Makes the columns that a lambda captures the call's last arguments, so that every pass sees them. */
static void append_captured(Context *context, Call *call, Exprs captured)
{
    Exprs arguments = { call->arguments, call->count };
    Types types = { call->types, call->count };
    FOR_EACH (column, captured) {
        LIST_ADD(context->shared, &arguments, *column);
        LIST_ADD(context->shared, &types, (*column)->type);
    }
    const Lambda *lambda = call->lambda;
    call->lambda = ARENA_NEW(context->shared, Lambda, lambda->body, lambda->parameter_count, captured.count);
    call->arguments = arguments.items;
    call->types = types.items;
    call->count = arguments.count;
    call->can_fail |= lambda->body->can_fail;
    call->costly = true;
}

/* An array or map cannot be NULL, so it is computed from the default in a NULL argument's place. */
static void default_null_arguments(Context *context, Call *call)
{
    if (call->function->takes_nulls || call->can_fail || type_can_be_nullable(call->result))
        return;
    for (u32 i = 0; i < call_own_count(call); i++) {
        if (!call->arguments[i]->type->nullable)
            continue;
        const Expr *fallback = expr_default(context, call->types[i]);
        call->arguments[i] = EXPR_CALL_OF(context, "ifNull", call->arguments[i], fallback);
    }
}

static const Expr *with_spelling(Context *context, const Expr *replacement, const Call *call)
{
    bool is_new = replacement->kind == EXPR_CALL && !replacement->varies;
    for (u32 i = 0; i < call->written_count; i++)
        is_new &= replacement != call->written[i];
    if (!is_new)
        return replacement;
    Expr *spelled = arena_copy(context->shared, replacement, sizeof *replacement);
    spelled->spelling = call;
    return spelled;
}

/* Whether the replacement works field by field, which would make the fields NULL and not the whole. */
static bool passes_nulls_to_fields(const Call *call)
{
    bool some_nullable = false;
    bool some_tuple = call->replacement->type->id == TYPE_TUPLE && !call->replacement->type->nullable;
    for (u32 i = 0; i < call->written_count; i++) {
        some_nullable |= call->written[i]->type->nullable;
        some_tuple |= type_is_nullable_tuple(call->written[i]->type);
    }
    return some_nullable && some_tuple && !call->function->takes_nulls && !call->lambda;
}

/* The call on the values alone, and NULL where any argument is. */
static const Expr *bind_inside_nulls(Context *context, const Call *call)
{
    const Expr **values = ARENA_ARRAY(context->arena, const Expr *, call->written_count);
    for (u32 i = 0; i < call->written_count; i++) {
        const Expr *value = call->written[i];
        /* Folding the default in its place could fail, as a division by zero does. */
        if (value->kind == EXPR_CONSTANT && vector_is_null(value->value, 0))
            value = EXPR_CALL_OF(context, "materialize", value);
        values[i] = value->type->nullable ? EXPR_CALL_OF(context, "assumeNotNull", value) : value;
    }
    const Expr *result = expr_bind(context, call->function, values, call->written_count);
    for (u32 i = 0; i < call->written_count; i++)
        result = expr_null_where(context, call->written[i], result);
    return result;
}

static const Expr *bind_call(Context *context, const Function *function, const Expr *const *arguments, u32 count,
                             const Lambda *lambda, Exprs captured)
{
    check_count(function, count);
    if (function->describes_query || function->varies)
        context_refuse_if_stored(context, function->name);
    const Expr *on_open_types = lambda ? NULL : call_with_open_types(context, function, arguments, count);
    if (on_open_types)
        return on_open_types;
    Call *call = ARENA_NEW(context->shared, Call, function, count, .kernel = function->kernel, .data = function->data);
    call->arguments = arena_copy(context->shared, arguments, count * sizeof *arguments);
    call->written = arena_copy(context->shared, arguments, count * sizeof *arguments);
    call->written_count = count;
    call->lambda = lambda;
    call->types = ARENA_ARRAY(context->shared, const Type *, count);
    bool always_null = false;
    bool nullable_constant = false;
    for (u32 i = 0; i < count; i++) {
        const Expr *argument = arguments[i];
        call->types[i] = visible_type(context, function, argument->type);
        if (function->takes_nulls)
            continue;
        /* NULL, or the element of an empty array, of which there is never a value. */
        if (argument->type->id == TYPE_NOTHING)
            return expr_default(context, argument->type);
        nullable_constant |= argument->kind == EXPR_CONSTANT && argument->type->nullable;
        always_null |= argument->kind == EXPR_CONSTANT && vector_is_null(argument->value, 0);
    }
    function->bind(context, call);
    const Expr *replacement = call->replacement;
    if (replacement && passes_nulls_to_fields(call))
        return with_spelling(context, bind_inside_nulls(context, call), call);
    /* bind() may have read a constant and left it out, but it still makes the result Nullable. */
    if (replacement && nullable_constant && type_can_be_nullable(replacement->type)) {
        const Type *type = type_nullable(context->shared, replacement->type);
        return always_null ? null_of(context, type) : expr_cast(context, replacement, type, CAST_SQL);
    }
    if (replacement)
        return with_spelling(context, replacement, call);
    if (lambda)
        append_captured(context, call, captured);
    default_null_arguments(context, call);
    const Type *type = full_result_type(context, call);
    if (always_null && type->nullable)
        return null_of(context, type);
    if (type->id != TYPE_BFLOAT16 || function->takes_nulls)
        return fold(context, expr_of_call(context, call, type));
    /* Kernels compute in Float32, so the extra bits are cut off afterwards. */
    call->result = type_of(TYPE_FLOAT32);
    return expr_cast(context, fold(context, expr_of_call(context, call, full_result_type(context, call))), type,
                     CAST_SQL);
}

const Expr *expr_bind(Context *context, const Function *function, const Expr *const *arguments, u32 count)
{
    return bind_call(context, function, arguments, count, NULL, (Exprs){ 0 });
}

typedef struct {
    Context *context;
    Fields inputs;
} LambdaInputs;

static const Expr *by_position(void *data, const Expr *expr)
{
    const LambdaInputs *lambda = data;
    if (expr->kind != EXPR_COLUMN)
        return NULL;
    return expr_column(lambda->context, fields_position(&lambda->inputs, expr->column), expr->type);
}

const Expr *expr_bind_lambda(Context *context, const Function *function, Fields parameters, const Expr *body,
                             const Expr *const *arguments, u32 count)
{
    Fields inputs = { parameters.items, parameters.count };
    Exprs captured = { 0 };
    Exprs columns = expr_columns(context, body);
    FOR_EACH (column, columns) {
        if (fields_have(&parameters, (*column)->column))
            continue;
        LIST_ADD(context->arena, &captured, *column);
        LIST_ADD(context->arena, &inputs, (Field){ (*column)->column });
    }
    body = expr_rewrite(context, body, by_position, &(LambdaInputs){ context, inputs });
    return bind_call(context, function, arguments, count, ARENA_NEW(context->shared, Lambda, body, parameters.count),
                     captured);
}

void call_cast_lambda(Context *context, Call *call, const Type *type)
{
    const Expr *body = expr_cast(context, call->lambda->body, type, CAST_SQL);
    call->lambda = ARENA_NEW(context->shared, Lambda, body, call->lambda->parameter_count);
}

const Expr *expr_call(Context *context, Str name, const Expr *const *arguments, u32 count)
{
    const Function *function = function_find(name);
    if (!function)
        fail(UNKNOWN_FUNCTION, "There is no function `%.*s`", STR_ARG(name));
    return expr_bind(context, function, arguments, count);
}

#include "sql/functions/arguments.h"

void call_refuse(Context *context, const Call *call, u32 index, const char *wanted)
{
    fail(ILLEGAL_TYPE_OF_ARGUMENT, "Argument %u of %s must be %s, not %s", index + 1, call->function->name, wanted,
         type_name(context->arena, call->written[index]->type));
}

void call_refuse_pair(Context *context, const Call *call)
{
    fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot take %s and %s", call->function->name,
         type_name(context->arena, call->written[0]->type), type_name(context->arena, call->written[1]->type));
}

void call_take_string(Context *context, Call *call, u32 index)
{
    if (call->types[index]->id == TYPE_ENUM)
        call_cast_argument(context, call, index, type_of(TYPE_STRING));
    call_expect(context, call, index, type_is_string(call->types[index]), "a string");
}

void call_take_strings(Context *context, Call *call)
{
    for (u32 i = 0; i < call->count; i++)
        call_take_string(context, call, i);
}

void call_take_i64(Context *context, Call *call, u32 index)
{
    call_expect(context, call, index, type_is_native_number(call->types[index]), "a number");
    if (call->types[index]->id == TYPE_UINT64) {
        const Expr *value = call->arguments[index];
        const Expr *largest = expr_integer(context, type_of(TYPE_UINT64), INT64_MAX);
        const Expr *too_large = EXPR_CALL_OF(context, "greater", value, largest);
        call_set_argument(context, call, index, EXPR_CALL_OF(context, "if", too_large, largest, value));
    }
    call_cast_argument(context, call, index, type_of(TYPE_INT64));
}

void call_take_real(Context *context, Call *call, u32 index)
{
    const Type *type = call->types[index];
    call_expect(context, call, index, type_is_number(type) || type->id == TYPE_DECIMAL, "a number");
    if (!type_is_native_number(type))
        call_cast_argument(context, call, index, type_of(TYPE_FLOAT64));
}

void call_take_condition(Context *context, Call *call, u32 index)
{
    const Type *type = call->types[index];
    call_expect(context, call, index, type_is_native_number(type) || type->id == TYPE_NOTHING, "a number");
    if (type->id != TYPE_UINT8 && type->id != TYPE_BOOL)
        call_cast_argument(context, call, index, type_with_flags_of(context, type_of(TYPE_BOOL), type));
}

const Vector *call_require_constant(Context *context, const Call *call, u32 index)
{
    const Vector *value = call_constant(call, index);
    if (!value)
        fail(ILLEGAL_COLUMN, "Argument %u of %s must be a constant", index + 1, call->function->name);
    return value;
}

i64 call_constant_integer(Context *context, const Call *call, u32 index)
{
    const Type *type = call->types[index];
    call_expect(context, call, index, type_is_integer(type) && layout_is_native_integer(type->layout), "an integer");
    i64 value = vector_integer(call_require_constant(context, call, index), 0);
    return type->layout == LAYOUT_U64 && value < 0 ? INT64_MAX : value;
}

Str call_constant_str(Context *context, const Call *call, u32 index)
{
    call_expect(context, call, index, type_is_string(call->types[index]), "a string");
    return str_copy(context->shared, vector_str(call_require_constant(context, call, index), 0));
}

void call_set_argument(Context *context, Call *call, u32 index, const Expr *expr)
{
    call->arguments[index] = expr;
    call->types[index] =
        type_with_flags(context->shared, expr->type, call->function->takes_nulls && expr->type->nullable, false);
}

const Type *type_with_flags_of(Context *context, const Type *type, const Type *like)
{
    return type_with_flags(context->shared, type, type_can_be_nullable(type) && like->nullable,
                           type_is_scalar(type) && like->low_cardinality);
}

const Expr *expr_cast_values(Context *context, const Expr *expr, const Type *type)
{
    return expr_cast(context, expr, type_with_flags_of(context, type, expr->type), CAST_SQL);
}

const Expr *expr_integer(Context *context, const Type *type, u64 value)
{
    return expr_constant(context, vector_of_integer(context->arena, type, value));
}

const Expr *expr_string(Context *context, Str value)
{
    return expr_constant(context, vector_of_str(context->arena, value));
}

const Expr *expr_field(Context *context, const Expr *tuple, u32 field)
{
    return EXPR_CALL_OF(context, "tupleElement", tuple, expr_integer(context, type_of(TYPE_UINT32), field + 1));
}

const Expr *expr_null_where(Context *context, const Expr *source, const Expr *value)
{
    if (!source->type->nullable || !type_can_be_nullable(value->type))
        return value;
    const Expr *null = expr_default(context, type_nullable(context->shared, value->type));
    return EXPR_CALL_OF(context, "if", EXPR_CALL_OF(context, "isNull", source), null, value);
}

const Expr *expr_default(Context *context, const Type *type)
{
    return expr_constant(context, vector_defaults(context->arena, type, 1));
}

void bind_negation(Context *context, Call *call)
{
    const Expr *positive = expr_call(context, str_of(call->data), call->arguments, call->count);
    call->replacement = EXPR_CALL_OF(context, "not", positive);
}

/* From an expression's tree to a typed expression. */
#include "sql/analysis/scope.h"
#include "sql/formats/value_text.h"
#include "sql/functions/arguments.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

/* An integer takes the narrowest type that holds it. */
static const Vector *literal_value(Arena *arena, Literal literal, Arena *type_arena)
{
    u32 width = 1;
    switch (literal.kind) {
    case LITERAL_NULL:
        return vector_defaults(arena, type_nullable(type_arena, type_of(TYPE_NOTHING)), 1);
    case LITERAL_BOOL:
        return vector_of_integer(arena, type_of(TYPE_BOOL), literal.natural);
    case LITERAL_NATURAL:
        while (bit_width(literal.natural) > 8 * width)
            width *= 2;
        return vector_of_integer(arena, type_integer(false, width), literal.natural);
    case LITERAL_NEGATIVE:
        while (bit_width(~literal.negative) >= 8 * width)
            width *= 2;
        return vector_of_integer(arena, type_integer(true, width), literal.negative);
    case LITERAL_FLOAT:
        return vector_of_f64(arena, literal.real);
    default:
        return vector_of_str(arena, literal.string);
    }
}

const Expr *integer_constant(Context *context, TypeId type, u64 value)
{
    return expr_integer(context, type_of(type), value);
}

/* The value is read as data of its type, so it can never become SQL. */
static const Expr *resolve_parameter(Scope *scope, const Node *node)
{
    Context *context = scope->context;
    Arena *arena = scope->analysis->scratch;
    const Type *type = type_resolve(context->shared, node->type);
    Str text = str_copy(arena, parameter_value(context, node->name));
    Builder value = builder_start(arena, type, 1);
    if (text_read(text_reader(arena, context->settings, type, TEXT_ESCAPED, 0), text, &value) != TEXT_OK)
        fail(BAD_QUERY_PARAMETER, "The query parameter `%s` is not of the type %s: '%.200s'", node->name.data,
             type_name(arena, type), text.data);
    return expr_constant(context, builder_finish(&value));
}

static const Expr *resolve_by_kind(Scope *scope, const Node *node)
{
    Arena *arena = scope->analysis->scratch;
    switch (node->kind) {
    case NODE_LITERAL:
        return expr_constant(scope->context, literal_value(arena, node->literal, scope->context->shared));
    case NODE_NAME:
        return resolve_name(scope, node);
    case NODE_CALL:
        return resolve_call(scope, node);
    case NODE_SUBQUERY:
        return resolve_scalar_subquery(scope, node->select);
    case NODE_PARAMETER:
        return resolve_parameter(scope, node);
    case NODE_LAMBDA:
        fail(BAD_ARGUMENTS, "The lambda %s is not a value: it must be called, or be a function's first argument",
             node_sql(arena, node).data);
    default:
        fail(UNSUPPORTED_METHOD, "%s stands for a list of columns, where one value is needed",
             node_sql(arena, node).data);
    }
}

const Expr *resolve_without_alias(Scope *scope, const Node *node)
{
    analysis_descend(scope->analysis);
    const Expr *expr = resolve_by_kind(scope, node);
    analysis_ascend(scope->analysis);
    const Expr *key =
        scope->nullable_keys.count && !scope->in_aggregate ? expr_map_get(&scope->nullable_keys, expr) : NULL;
    return key ? key : expr;
}

const Expr *resolve(Scope *scope, const Node *node)
{
    Alias *alias = node->alias.size ? name_map_get(&scope->aliases, node->alias) : NULL;
    return alias && !alias->in_progress ? resolve_alias(scope, alias) : resolve_without_alias(scope, node);
}

const Expr *resolve_condition(Scope *scope, const Node *node, const char *clause)
{
    const Expr *condition = resolve(scope, node);
    if (!type_is_native_number(condition->type) && condition->type->id != TYPE_NOTHING)
        fail(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "%s needs a condition or a number, not a value of the type %s", clause,
             type_name(scope->analysis->scratch, condition->type));
    return condition;
}

/* Sums of one integer column under different constants share their work: sum(x + 2) is sum(x) + 2 * count(x).
 * Integer sums wrap at 64 bits, so the two agree even where they overflow. */
#include "sql/functions/arguments.h"
#include "sql/functions/function.h"
#include "sql/plan/rewrites.h"

static bool is_word_integer(const Type *type)
{
    return type_is_integer(type) && layout_is_native_integer(type->layout);
}

/* Which operand of the summed +, - or * is the constant; -1 if the call is anything else. */
static int constant_operand(const AggregateCall *call)
{
    const Expr *term = str_is(call->name, "sum") ? call->arguments.items[0] : NULL;
    if (!term || term->varies || !is_word_integer(term->type) ||
        !(expr_is_call(term, "plus") || expr_is_call(term, "minus") || expr_is_call(term, "multiply")))
        return -1;
    const Expr *const *operands = term->call->arguments;
    if (term->call->count != 2 || !is_word_integer(operands[0]->type) || !is_word_integer(operands[1]->type))
        return -1;
    int side = operands[1]->kind == EXPR_CONSTANT;
    return operands[side]->kind == EXPR_CONSTANT && !operands[side]->type->nullable ? side : -1;
}

static const Expr *shared_aggregate(Context *context, Rel *grouping, Str name, const AggregateCall *call)
{
    for (u32 i = 0; i < grouping->aggregates.count; i++) {
        if (aggregate_equal(grouping->aggregates.items[i], call))
            return expr_column(context, grouping->fields.items[grouping->exprs.count + i].id, call->result);
    }
    return rel_add_aggregate(context, grouping, name, call);
}

static const Expr *aggregate_of(Context *context, Rel *grouping, const char *name, const Expr *value)
{
    const AggregateCall *call = aggregate_bind(context, str_of(name), (Exprs){ 0 }, (Exprs){ &value, 1 });
    return shared_aggregate(context, grouping, str_of(name), call);
}

static const Expr *from_plain_sum(Context *context, Rel *grouping, const AggregateCall *call, int side)
{
    const Expr *term = call->arguments.items[0];
    const Expr *operands[] = { term->call->arguments[0], term->call->arguments[1] };
    const Expr *value = operands[!side];
    operands[!side] = aggregate_of(context, grouping, "sum", value);
    if (!expr_is_call(term, "multiply"))
        operands[side] =
            EXPR_CALL_OF(context, "multiply", operands[side], aggregate_of(context, grouping, "count", value));
    return expr_cast_values(context, expr_bind(context, term->call->function, operands, 2), call->result);
}

Rel *share_sums(Context *context, Rel *rel)
{
    u32 candidates = 0;
    for (u32 i = 0; rel->kind == REL_AGGREGATE && i < rel->aggregates.count; i++)
        candidates += constant_operand(rel->aggregates.items[i]) >= 0;
    if (candidates < 2)
        return rel;
    Rel *grouping = rel_new(context, REL_AGGREGATE, rel->inputs.items[0]);
    Rel *project = rel_new(context, REL_PROJECT, grouping);
    project->fields = rel->fields;
    u32 keys = rel->exprs.count;
    for (u32 i = 0; i < keys; i++)
        LIST_ADD(context->shared, &project->exprs,
                 rel_add_expr(context, grouping, rel->fields.items[i].name, rel->exprs.items[i]));
    for (u32 i = 0; i < rel->aggregates.count; i++) {
        const AggregateCall *call = rel->aggregates.items[i];
        int side = constant_operand(call);
        LIST_ADD(context->shared, &project->exprs,
                 side < 0 ? shared_aggregate(context, grouping, rel->fields.items[keys + i].name, call)
                          : from_plain_sum(context, grouping, call, side));
    }
    return project;
}

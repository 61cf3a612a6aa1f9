/* The registry of aggregate functions, and calls of them. */
#include "runtime/column/row_binary.h"
#include "sql/aggregates/combinators.h"
#include "sql/aggregates/wrappers.h"

#define MOST_AGGREGATES 512

static const Aggregate *const families[] = {
#define AGGREGATE_FAMILY(name) name##_aggregates,
#include "sql/aggregates/families.def"
#undef AGGREGATE_FAMILY
};

const AggregateInfo *const *aggregate_list(void)
{
    static const AggregateInfo *all[MOST_AGGREGATES + 1];
    if (all[0])
        return all;
    u32 count = 0;
    for (u32 family = 0; family < COUNT_OF(families); family++) {
        for (const Aggregate *function = families[family]; function->info.name; function++) {
            ENSURE(count < MOST_AGGREGATES);
            all[count++] = &function->info;
        }
    }
    return all;
}

bool aggregate_is_named(const AggregateInfo *info, Str name)
{
    if (info->any_case ? str_equal_ignoring_case(name, str_of(info->name)) : str_is(name, info->name))
        return true;
    for (Str aliases = str_of(info->aliases ? info->aliases : ""); aliases.size;) {
        if (str_equal_ignoring_case(name, str_take_until(&aliases, ' ')))
            return true;
    }
    return false;
}

const Aggregate *aggregate_find(Str name)
{
    /* count(DISTINCT x) */
    if (str_equal_ignoring_case(name, STR("countDistinct")))
        name = STR("uniqExact");
    for (const AggregateInfo *const *info = aggregate_list(); *info; info++) {
        if (aggregate_is_named(*info, name))
            return (const Aggregate *)*info;
    }
    return NULL;
}

void signature_refuse(Context *context, const Signature *signature, u32 index, const char *wanted)
{
    fail(ILLEGAL_TYPE_OF_ARGUMENT, "%s takes %s as argument %u, not %s", signature->function->info.name, wanted,
         index + 1, type_name(context->arena, signature->types[index]));
}

const AggregateOps *ops_of(Context *context, const char *name, const Type *argument)
{
    return bind_combined(context, (Wanted){ str_of(name), .types = &argument, 1 }).ops;
}

static Exprs copy_exprs(Context *context, Exprs exprs)
{
    return (Exprs){ arena_copy(context->shared, exprs.items, exprs.count * sizeof *exprs.items), exprs.count };
}

const AggregateCall *aggregate_bind(Context *context, Str name, Exprs parameters, Exprs arguments)
{
    if (str_ends_with(name, STR(SAVED_SUFFIX)) && aggregate_exists(name))
        return aggregate_saving(context, aggregate_bind(context, without_saved(name), parameters, arguments));
    /* groupConcat may be given its separator as a second argument. */
    const Aggregate *function = aggregate_find(name);
    if (function && str_is(str_of(function->info.name), "groupConcat") && arguments.count == 2) {
        parameters = parameters.count ? copy_exprs(context, parameters)
                                      : (Exprs){ ARENA_ARRAY(context->arena, const Expr *, 1), 1 };
        parameters.items[0] = arguments.items[1];
        arguments.count = 1;
    }
    AggregateCall *call = ARENA_ZEROED(context->shared, AggregateCall, 1);
    call->parameters = copy_exprs(context, parameters);
    call->arguments = copy_exprs(context, arguments);
    Bound bound = bind_combined(
        context, (Wanted){ name, call->parameters, exprs_types(context->shared, arguments), arguments.count });
    call->name = bound.name;
    call->ops = bound.ops;
    call->result = bound.ops->result;
    /* Counting a column that has no NULLs need not read it. */
    if (str_is(call->name, "count") && arguments.count && !arguments.items[0]->type->nullable &&
        !arguments.items[0]->can_fail)
        call->arguments.count = 0;
    return call;
}

bool aggregate_equal(const AggregateCall *a, const AggregateCall *b)
{
    return str_equal(a->name, b->name) && exprs_equal(a->parameters, b->parameters) &&
           exprs_equal(a->arguments, b->arguments);
}

const AggregateCall *aggregate_with_arguments(Context *context, const AggregateCall *call, Exprs arguments)
{
    AggregateCall *copy = arena_copy(context->shared, call, sizeof *call);
    copy->arguments = copy_exprs(context, arguments);
    return copy;
}

static const AggregateCall *derived_call(Context *context, const AggregateCall *call, const char *suffix,
                                         Exprs arguments, const AggregateOps *ops)
{
    Str name = str_format(context->shared, "%.*s%s", STR_ARG(call->name), suffix);
    return ARENA_NEW(context->shared, AggregateCall, name, call->parameters, copy_exprs(context, arguments),
                     ops->result, ops);
}

const AggregateCall *aggregate_where(Context *context, const AggregateCall *call, const Expr *condition)
{
    Exprs arguments = { call->arguments.items, call->arguments.count };
    LIST_ADD(context->arena, &arguments, condition);
    return derived_call(context, call, "Where", arguments, ops_conditional(context, call->ops, call->arguments.count));
}

const AggregateCall *aggregate_first_step(Context *context, const AggregateCall *call)
{
    return derived_call(context, call, "Partial", call->arguments, ops_giving_states(context, call->ops));
}

const AggregateCall *aggregate_second_step(Context *context, const AggregateCall *call, const Expr *states)
{
    return derived_call(context, call, "Final", (Exprs){ &states, 1 }, ops_taking_states(context, call->ops));
}

const AggregateCall *aggregate_saving(Context *context, const AggregateCall *call)
{
    return derived_call(context, call, SAVED_SUFFIX, call->arguments,
                        ops_saving(context, call->ops, type_of(TYPE_STRING)));
}

const AggregateCall *aggregate_absorbing(Context *context, const AggregateCall *call, const Expr *states)
{
    return derived_call(context, call, "Resumed", (Exprs){ &states, 1 }, ops_absorbing(context, call->ops));
}

const AggregateCall *aggregate_merging(Context *context, const Expr *states)
{
    const StateOf *state = states->type->state;
    Builder builder = builder_start(context->arena, state->parameters, 1);
    Cursor bytes = cursor_over(state->parameter_bytes, LOGICAL_ERROR, "A type's parameters");
    value_decode(&builder, &bytes);
    const Vector *values = builder_finish(&builder);
    Exprs parameters = { 0 };
    for (u32 i = 0; i < state->parameters->child_count; i++)
        LIST_ADD(context->arena, &parameters, expr_constant(context, values->children[i]));
    Str name = str_format(context->arena, "%.*sMerge", STR_ARG(state->function));
    return aggregate_bind(context, name, parameters, (Exprs){ &states, 1 });
}

#include "sql/aggregates/combinators.h"

#include "runtime/column/row_binary.h"
#include "sql/aggregates/bitmap.h"
#include "sql/aggregates/wrappers.h"
#include "sql/formats/value_text.h"

#define MOST_COMBINATORS 16

typedef struct {
    const char *suffix;
    Bound (*bind)(Context *context, Wanted inner); /* `inner` has the name without the suffix */
    bool passes_nulls;                             /* leaves Nullable arguments to what it wraps */
} Combinator;

static Bound with_ops(Bound bound, const AggregateOps *ops)
{
    return (Bound){ ops, bound.name, bound.form };
}

/* For a combinator that changes what the state means. */
static Bound with_state(Context *context, Bound bound, const AggregateOps *ops, const char *change)
{
    return (Bound){ ops, bound.name, str_format(context->shared, "%s(%.*s)", change, STR_ARG(bound.form)) };
}

static const Type *take_last(Wanted *wanted, const char *suffix, const char *purpose)
{
    if (wanted->count == 0)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*s%s needs %s as its last argument", STR_ARG(wanted->name), suffix,
             purpose);
    return wanted->types[--wanted->count];
}

_Noreturn static void refuse(Context *context, Wanted inner, const char *suffix, const char *wanted, const Type *given)
{
    fail(ILLEGAL_TYPE_OF_ARGUMENT, "%.*s%s takes %s, not %s", STR_ARG(inner.name), suffix, wanted,
         type_name(context->arena, given));
}

static Bound bind_if(Context *context, Wanted inner)
{
    const Type *condition = take_last(&inner, "If", "a condition");
    if (condition->id != TYPE_UINT8 && condition->id != TYPE_BOOL && condition->id != TYPE_NOTHING)
        refuse(context, inner, "If", "a UInt8 as its last argument", condition);
    inner.is_under_if = true;
    Bound bound = bind_combined(context, inner);
    return with_ops(bound, ops_conditional(context, bound.ops, inner.count));
}

/* The same function over the arguments' elements, or for maps their values. */
static Bound bind_inside(Context *context, Wanted inner, const char *suffix, TypeId container)
{
    if (inner.count == 0)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*s%s needs an argument", STR_ARG(inner.name), suffix);
    const Type **types = ARENA_ARRAY(context->shared, const Type *, inner.count);
    for (u32 i = 0; i < inner.count; i++) {
        if (inner.types[i]->id != container)
            refuse(context, inner, suffix, container == TYPE_MAP ? "maps" : "arrays", inner.types[i]);
        const Type *element = inner.types[i]->children[0];
        types[i] = container == TYPE_MAP ? element->children[1] : element;
    }
    inner.types = types;
    return bind_combined(context, inner);
}

static Bound bind_array(Context *context, Wanted inner)
{
    Bound bound = bind_inside(context, inner, "Array", TYPE_ARRAY);
    return with_ops(bound, ops_over_elements(context, bound.ops, inner.count));
}

static Bound bind_for_each(Context *context, Wanted inner)
{
    Bound bound = bind_inside(context, inner, "ForEach", TYPE_ARRAY);
    return with_state(context, bound, ops_for_each(context, bound.ops, inner.count), "each");
}

static Bound bind_map(Context *context, Wanted inner)
{
    if (inner.count > 1 && inner.types[0]->id == TYPE_MAP)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*sMap takes one map", STR_ARG(inner.name));
    Bound bound = bind_inside(context, inner, "Map", TYPE_MAP);
    const Type *key = type_plain(context->shared, inner.types[0]->children[0]->children[0]);
    return with_state(context, bound, ops_by_key(context, bound.ops, inner.count, key), type_name(context->arena, key));
}

static Bound bind_distinct(Context *context, Wanted inner)
{
    if (inner.count == 0)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*sDistinct needs an argument", STR_ARG(inner.name));
    Bound bound = bind_combined(context, inner);
    const Type *arguments = type_tuple(context->shared, inner.types, NULL, inner.count);
    return with_state(context, bound, ops_distinct(context, bound.ops, arguments),
                      type_name(context->arena, arguments));
}

static Bound bind_or_default(Context *context, Wanted inner)
{
    Bound bound = bind_combined(context, inner);
    return with_state(context, bound, ops_or_default(context, bound.ops, bound.ops->result), "flagged");
}

static Bound bind_or_null(Context *context, Wanted inner)
{
    Bound bound = bind_combined(context, inner);
    const Type *result = bound.ops->result;
    result = type_can_be_nullable(result) ? type_nullable(context->shared, result) : result;
    return with_state(context, bound, ops_or_default(context, bound.ops, result), "flagged");
}

static i128 integer_parameter(Context *context, Wanted inner, const Expr *parameter)
{
    if (!layout_is_native_integer(parameter->type->layout) || !type_is_integer(parameter->type))
        refuse(context, inner, "Resample", "integers as its last three parameters", parameter->type);
    i64 bits = vector_integer(parameter->value, 0);
    return parameter->type->layout == LAYOUT_U64 ? (i128)(u64)bits : bits;
}

static Bound bind_resample(Context *context, Wanted inner)
{
    const Type *key = take_last(&inner, "Resample", "the value to split by");
    if (!layout_is_native_integer(key->layout) || key->id == TYPE_DECIMAL || key->id == TYPE_DATETIME64)
        refuse(context, inner, "Resample", "an integer as its last argument", key);
    if (inner.parameters.count < 3)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*sResample needs a start, an end and a step as parameters",
             STR_ARG(inner.name));
    inner.parameters.count -= 3;
    const Expr **range = inner.parameters.items + inner.parameters.count;
    i128 start = integer_parameter(context, inner, range[0]);
    i128 end = integer_parameter(context, inner, range[1]);
    i128 step = integer_parameter(context, inner, range[2]);
    Bound bound = bind_combined(context, inner);
    const char *change = str_format(context->arena, "from %ld to %ld by %ld", (i64)start, (i64)end, (i64)step).data;
    return with_state(context, bound, ops_resampling(context, bound.ops, inner.count, start, end, MAX(step, 0)),
                      change);
}

static Bound bind_at_extreme(Context *context, Wanted inner, const char *suffix, Str function)
{
    const Type **key = ARENA_ARRAY(context->shared, const Type *, 1);
    *key = take_last(&inner, suffix, "a key");
    Bound extreme = bind_combined(context, (Wanted){ function, .types = key, 1 });
    Bound bound = bind_combined(context, inner);
    return with_state(context, bound, ops_at_extreme(context, bound.ops, inner.count, extreme.ops), extreme.form.data);
}

static Bound bind_arg_min(Context *context, Wanted inner)
{
    return bind_at_extreme(context, inner, "ArgMin", STR("min"));
}

static Bound bind_arg_max(Context *context, Wanted inner)
{
    return bind_at_extreme(context, inner, "ArgMax", STR("max"));
}

static Str spelled_with_parameters(Context *context, Str name, Exprs parameters)
{
    Buffer text = { context->arena };
    buffer_add_str(&text, name);
    FOR_EACH (parameter, parameters) {
        buffer_add_text(&text, parameter == parameters.items ? "(" : ", ");
        buffer_add_str(&text, text_of_value(context->arena, context->settings, (*parameter)->value, 0, TEXT_QUOTED));
    }
    buffer_add_text(&text, parameters.count ? ")" : "");
    return buffer_finish(&text);
}

static const Type *state_type(Context *context, Wanted wanted, Bound bound)
{
    Arena *arena = context->arena;
    Buffer bytes = { arena };
    FOR_EACH (parameter, wanted.parameters)
        value_encode(&bytes, (*parameter)->type, (*parameter)->value, 0);
    const Type **arguments = ARENA_ARRAY(arena, const Type *, wanted.count);
    for (u32 i = 0; i < wanted.count; i++)
        arguments[i] = type_with_flags(arena, wanted.types[i], wanted.types[i]->nullable, false);
    StateOf state = { bound.name,
                      spelled_with_parameters(context, bound.name, wanted.parameters),
                      bound.form,
                      type_tuple(arena, arguments, NULL, wanted.count),
                      type_tuple(arena, exprs_types(arena, wanted.parameters), NULL, wanted.parameters.count),
                      buffer_finish(&bytes) };
    return type_state(context->shared, &state);
}

const Type *aggregate_state_type(Context *context, Str name, Exprs parameters, const Type *const *arguments, u32 count)
{
    Wanted wanted = { name, parameters, arguments, count };
    return state_type(context, wanted, bind_combined(context, wanted));
}

static Bound bind_state(Context *context, Wanted inner)
{
    Bound bound = bind_combined(context, inner);
    /* A union or intersection of bitmaps is a bitmap. */
    if (str_starts_with(bound.form, STR("groupBitmap")) && bitmap_element(inner.types[0]))
        bound.merged = inner.types[0];
    return with_ops(bound,
                    ops_saving(context, bound.ops, bound.merged ? bound.merged : state_type(context, inner, bound)));
}

/* The state's own function may be another, as long as its states mean the same: sumMerge takes those of sumIf. */
static Bound bind_merge(Context *context, Wanted inner)
{
    if (inner.count != 1)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*sMerge takes one argument", STR_ARG(inner.name));
    const Type *type = inner.types[0];
    if (type->id != TYPE_STATE)
        refuse(context, inner, "Merge", "the states of an aggregate function", type);
    const StateOf *state = type->state;
    Wanted same = { inner.name, inner.parameters, state->arguments->children, state->arguments->child_count };
    for (Str longer = state->function; longer.size > inner.name.size && str_ends_with(longer, STR("If"));
         longer.size -= 2)
        same.count--;
    Bound bound = bind_combined(context, same);
    if (!str_equal(bound.form, state->form))
        refuse(context, inner, "Merge", "states of the same function with the same parameters", type);
    return (Bound){ ops_absorbing(context, bound.ops), bound.name, bound.form, type };
}

/* The functions whose result is their state. */
static const Type *simple_type(Context *context, Wanted wanted, Bound bound, const Type *storage)
{
    Str allowed = STR("any anyLast min max sum sumWithOverflow groupBitAnd groupBitOr groupBitXor sumMap minMap maxMap "
                      "sumMappedArrays minMappedArrays maxMappedArrays groupArrayArray groupArrayLastArray "
                      "groupUniqArrayArray groupUniqArrayArrayMap any_respect_nulls anyLast_respect_nulls");
    while (!str_equal(str_take_until(&allowed, ' '), bound.name)) {
        if (allowed.size == 0)
            fail(BAD_ARGUMENTS, "SimpleAggregateFunction cannot hold %.*s, whose state is more than its result",
                 STR_ARG(bound.name));
    }
    Str spelled = spelled_with_parameters(context, bound.name, wanted.parameters);
    Str alias =
        str_format(context->arena, "SimpleAggregateFunction(%s, %s)", spelled.data, type_name(context->arena, storage));
    return type_aliased(context->shared, storage, alias.data);
}

const Type *aggregate_simple_type(Context *context, Str name, Exprs parameters, const Type *argument)
{
    Wanted wanted = { name, parameters, &argument, 1 };
    Bound bound = bind_combined(context, wanted);
    const Type *type = simple_type(context, wanted, bound, argument);
    if (!type_equal(bound.ops->result, type_with_flags(context->arena, argument, argument->nullable, false)))
        fail(BAD_ARGUMENTS, "%s cannot hold the function's result, which is %s", type->alias,
             type_name(context->arena, bound.ops->result));
    return type;
}

static Bound bind_simple_state(Context *context, Wanted inner)
{
    Bound bound = bind_combined(context, inner);
    return with_ops(bound, ops_retyped(context, bound.ops, simple_type(context, inner, bound, bound.ops->result)));
}

/* A suffix comes before any that ends it. */
static const Combinator combinators[] = {
    { "If", bind_if, true },       { "SimpleState", bind_simple_state, true },
    { "State", bind_state, true }, { "Merge", bind_merge },
    { "Array", bind_array },       { "ForEach", bind_for_each },
    { "Map", bind_map },           { "Distinct", bind_distinct },
    { "OrNull", bind_or_null },    { "OrDefault", bind_or_default },
    { "Resample", bind_resample }, { "ArgMin", bind_arg_min },
    { "ArgMax", bind_arg_max },
};

const char *combinator_suffix(u32 number)
{
    return number < COUNT_OF(combinators) ? combinators[number].suffix : NULL;
}

static const Combinator *strip_combinator(Str *name)
{
    for (const Combinator *combinator = combinators; combinator < combinators + COUNT_OF(combinators); combinator++) {
        if (str_ends_with(*name, str_of(combinator->suffix))) {
            name->size -= strlen(combinator->suffix);
            return combinator;
        }
    }
    return NULL;
}

/* The function under all the combinators, or NULL. */
static const Aggregate *innermost(Str name)
{
    for (u32 depth = 0; depth <= MOST_COMBINATORS; depth++) {
        const Aggregate *function = aggregate_find(name);
        if (function || !strip_combinator(&name))
            return function;
    }
    return NULL;
}

bool aggregate_exists(Str name)
{
    return str_ends_with(name, STR(SAVED_SUFFIX)) ? innermost(without_saved(name)) : innermost(name);
}

Str aggregate_or_null(Arena *arena, Str name)
{
    static const char *const kept_last[] = { "MergeState", "Merge", "State", "If", "" };
    const Aggregate *function = innermost(name);
    if (!function || function->never_null || str_starts_with(name, STR("quantiles")) ||
        str_ends_with(name, STR("OrNull")))
        return name;
    const char *const *suffix = kept_last;
    while (!str_ends_with(name, str_of(*suffix)))
        suffix++;
    return str_format(arena, "%.*sOrNull%s", (int)(name.size - strlen(*suffix)), name.data, *suffix);
}

Str aggregate_with_or_null_placed(Arena *arena, Str name)
{
    if (!str_ends_with(name, STR("OrNull")))
        return name;
    Str inner = str_slice(name, 0, name.size - strlen("OrNull"));
    Str placed = aggregate_or_null(arena, inner);
    return placed.size > inner.size ? placed : name;
}

static Bound bind_function(Context *context, const Aggregate *function, Wanted wanted)
{
    const char *name = function->info.name;
    if (wanted.count < function->min_arguments || wanted.count > function->max_arguments)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s cannot take %u argument%s", name, wanted.count,
             wanted.count == 1 ? "" : "s");
    if (wanted.parameters.count > function->max_parameters)
        fail(function->max_parameters ? NUMBER_OF_ARGUMENTS_DOESNT_MATCH : AGGREGATE_FUNCTION_DOESNT_ALLOW_PARAMETERS,
             "%s takes %u parameters at most", name, function->max_parameters);
    Signature signature = { function, wanted.parameters, wanted.count, (const Type **)wanted.types };
    const AggregateOps *ops = function->bind(context, &signature);
    Str spelled =
        function->form ? str_of(function->form) : spelled_with_parameters(context, str_of(name), wanted.parameters);
    const Type *arguments = type_tuple(context->arena, wanted.types, NULL, str_is(spelled, "count") ? 0 : wanted.count);
    return (Bound){ ops, str_of(name),
                    str_format(context->shared, "%s %s", spelled.data, type_name(context->arena, arguments)) };
}

/* sumMap, minMap and maxMap are -Map over a map, and functions of their own over arrays. */
static const Aggregate *find_for(Wanted wanted)
{
    bool takes_map = str_ends_with(wanted.name, STR("Map")) && wanted.count == 1 && wanted.types[0]->id == TYPE_MAP;
    return takes_map && aggregate_exists(str_slice(wanted.name, 0, wanted.name.size - 3)) ? NULL
                                                                                          : aggregate_find(wanted.name);
}

/* sumIfState gives the states of a sum that knows NULLs, and sumStateIf those of one that does not. */
static bool leaves_nulls(const Combinator *combinator, Wanted inner)
{
    const Combinator *next = strip_combinator(&inner.name);
    if (combinator->bind == bind_if && next && next->bind == bind_state && inner.count)
        return inner.types[inner.count - 1]->id == TYPE_NOTHING;
    return combinator->passes_nulls;
}

Bound bind_combined(Context *context, Wanted wanted)
{
    const Aggregate *base = innermost(wanted.name);
    if (!base)
        fail(UNKNOWN_AGGREGATE_FUNCTION, "There is no aggregate function `%.*s`", STR_ARG(wanted.name));
    FOR_EACH (parameter, wanted.parameters) {
        if ((*parameter)->kind != EXPR_CONSTANT)
            fail(PARAMETERS_TO_AGGREGATE_FUNCTIONS_MUST_BE_LITERALS, "The parameters of %.*s must be constants",
                 STR_ARG(wanted.name));
    }
    const Aggregate *function = find_for(wanted);
    const Combinator *combinator = function ? NULL : strip_combinator(&wanted.name);
    bool passes_nulls = base->takes_nulls || (combinator && leaves_nulls(combinator, wanted));
    bool skips_nulls = false;
    const Type **types = ARENA_ARRAY(context->shared, const Type *, wanted.count);
    for (u32 i = 0; i < wanted.count; i++) {
        const Type *type = wanted.types[i];
        bool is_state_of_null = combinator && combinator->bind == bind_state && !base->takes_nulls;
        if (type->id == TYPE_NOTHING && type->nullable && (!passes_nulls || is_state_of_null)) {
            Str name = str_format(context->shared, "nothing%s", base->never_null ? "UInt64" : "Null");
            return (Bound){ ops_constant(context, base->never_null ? type_of(TYPE_UINT64) : type), name, name };
        }
        skips_nulls |= type->nullable && !passes_nulls;
        types[i] = type_with_flags(context->shared, type, type->nullable && passes_nulls, false);
    }
    /* As in ClickHouse, argMaxIf leaves a tuple as it is, where argMax makes it Nullable. */
    bool spares_tuples = wanted.is_under_if;
    wanted.is_under_if = false;
    wanted.types = types;
    Bound bound = function ? bind_function(context, function, wanted) : combinator->bind(context, wanted);
    if (combinator)
        bound.name = str_format(context->shared, "%.*s%s", STR_ARG(bound.name), combinator->suffix);
    if (!skips_nulls)
        return bound;
    bool gives_null = !base->never_null && !base->keeps_result_type && type_can_be_nullable(bound.ops->result) &&
                      !(spares_tuples && bound.ops->result->id == TYPE_TUPLE);
    const AggregateOps *ops = ops_skipping_nulls(context, bound.ops, wanted.count, gives_null);
    return gives_null ? with_state(context, bound, ops, "flagged") : with_ops(bound, ops);
}

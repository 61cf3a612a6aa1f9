/* Casts as expressions. */
#include "sql/functions/arguments.h"
#include "sql/functions/conversion.h"
#include "sql/functions/numeric/variant.h"

static CastRules rules_of(CastMode mode)
{
    return (CastRules){ .null_to_default = mode != CAST_SQL, .exact = mode == CAST_EXACT };
}

/* Flat values of an Enum as a dictionary of its members, so that each name is written and then worked on once. They
 * stay flat where that would not pay, or where one is no member. */
static const Vector *as_members(Arena *arena, const Vector *values)
{
    const Type *type = values->type;
    if (values->form != VECTOR_FLAT || values->nulls || !type->length)
        return values;
    i64 least = type->members[0].value;
    u64 range = type->members[type->length - 1].value - least + 1;
    if (range > values->rows)
        return values;
    u32 *places = ARENA_ZEROED(arena, u32, range + 1);
    Vector *members = vector_new(arena, type, type->length);
    for (u32 i = 0; i < type->length; i++) {
        places[type->members[i].value - least] = i + 1;
        vector_set_wide(members, i, wide_of_i128(type->members[i].value));
    }
    const i64 *numbers = vector_integers(arena, values);
    u32 *codes = ARENA_ARRAY(arena, u32, values->rows);
    for (u32 row = 0, rows = values->rows; row < rows; row++) {
        u32 place = places[MIN((u64)(numbers[row] - least), range)];
        if (!place)
            return values;
        codes[row] = place - 1;
    }
    return vector_dictionary(arena, members, codes, values->rows);
}

static const Vector *run_cast(const Batch *batch)
{
    const Call *call = batch->call;
    const Vector *in = vector_retype(batch->arena, batch->arguments[0], call->types[0]);
    if (in->type->id == TYPE_ENUM && call->result->id == TYPE_STRING)
        in = as_members(batch->arena, in);
    return convert_vector(batch->context, batch->arena, in, call->result, *(const CastRules *)call->data, NULL);
}

/* The second argument is there only for its type. */
static void bind_cast(Context *context, Call *call)
{
    const Type *from = call->types[0];
    call->result = call->written[1]->type;
    call->count = 1;
    /* A Dynamic remembers that its value was LowCardinality. */
    if (call->result->id == TYPE_DYNAMIC)
        call->types[0] = call->written[0]->type;
    const CastRules *rules = call->data;
    Route route = route_find(context, from, call->result, *rules);
    call->can_fail = route.can_fail && rules->on_reject == REJECT_FAILS;
    call->monotonic = route.monotonic && !route.can_fail;
    call->costly = type_is_string(from) != type_is_string(call->result);
}

#define CAST_FUNCTION(name, ...)                                                                          \
    {                                                                                                     \
        name, 2, 2, bind_cast, run_cast, &(const CastRules){ __VA_ARGS__ }, .takes_nulls = true,          \
                                                                            .drops_low_cardinality = true \
    }

static const Function casts[] = {
    CAST_FUNCTION("CAST", .on_reject = REJECT_FAILS),
    CAST_FUNCTION("castForInsert", .null_to_default = true),
    CAST_FUNCTION("castExactly", .null_to_default = true, .exact = true),
    CAST_FUNCTION("castOrZero", .on_reject = REJECT_TO_ZERO),
    CAST_FUNCTION("castOrNull", .on_reject = REJECT_TO_NULL),
    CAST_FUNCTION("castInRange", .exact = true),
    CAST_FUNCTION("castInRangeOrNull", .exact = true, .on_reject = REJECT_TO_NULL),
    CAST_FUNCTION("castUnrounded", .exact = true, .lossless = true),
    CAST_FUNCTION("castUnroundedOrNull", .exact = true, .lossless = true, .on_reject = REJECT_TO_NULL),
};

static const Expr *expr_cast_call(Context *context, const Expr *expr, const Type *type, CastRules rules)
{
    const Function *cast = casts;
    for (;; cast++) {
        ENSURE(cast < casts + COUNT_OF(casts));
        const CastRules *own = cast->data;
        if (own->null_to_default == rules.null_to_default && own->exact == rules.exact &&
            own->lossless == rules.lossless && own->on_reject == rules.on_reject)
            break;
    }
    return expr_bind(context, cast, (const Expr *[]){ expr, expr_default(context, type) }, 2);
}

const Expr *expr_convert(Context *context, const Expr *expr, const Type *type, CastRules rules)
{
    bool reads_address = (type->id == TYPE_IPV4 || type->id == TYPE_IPV6) && type_is_string(expr->type);
    if (reads_address && context->settings->cast_ipv4_ipv6_default_on_conversion_error && !type->nullable &&
        !rules.exact && !rules.null_to_default)
        rules.on_reject = REJECT_TO_ZERO;
    return type_equal(expr->type, type) ? expr : expr_cast_call(context, expr, type, rules);
}

const Expr *expr_cast(Context *context, const Expr *expr, const Type *type, CastMode mode)
{
    return expr_convert(context, expr, type, rules_of(mode));
}

const Expr *expr_cast_written(Context *context, const Expr *expr, const Type *type)
{
    if (type->id == TYPE_VARIANT && expr->type->id == TYPE_STRING)
        return expr_parse_variant(context, expr, type);
    if (type_is_datetime(type) && !type->zone && expr->type->zone) {
        Type *zoned = arena_copy(context->shared, type, sizeof *type);
        zoned->zone = expr->type->zone;
        type = zoned;
    }
    if (context->settings->cast_keep_nullable && expr->type->nullable && type_can_be_nullable(type))
        type = type_nullable(context->shared, type);
    /* Equal types may still differ in the name that they show. */
    if (type->alias || expr->type->alias)
        return expr_cast_call(context, expr, type, rules_of(CAST_SQL));
    return expr_cast(context, expr, type, CAST_SQL);
}

const Vector *vector_cast(Context *context, Arena *arena, const Vector *vector, const Type *type, CastMode mode)
{
    return convert_vector(context, arena, vector, type, rules_of(mode), NULL);
}

const Expr *expr_before_widening(const Expr *expr)
{
    if (expr->kind != EXPR_CALL || expr->call->kernel != run_cast)
        return expr;
    const Expr *operand = expr->call->arguments[0];
    const Type *from = operand->type;
    const Type *to = expr->type;
    bool widens = layout_is_native_integer(from->layout) && type_is_number(from) && type_is_integer(to) &&
                  to->id != TYPE_BOOL && type_holds(to, from) && from->nullable == to->nullable;
    return widens && !type_is_wide(to) ? operand : expr;
}

#include "sql/functions/collections/operators.h"

#include "sql/functions/collections/arrays.h"
#include "sql/functions/collections/sets.h"
#include "sql/functions/collections/tuples.h"

static bool is_named(const Call *call, const char *name)
{
    return strcmp(call->function->name, name) == 0;
}

/* With or without a suffix such as UTF8. */
static bool is_form_of(const Call *call, const char *name)
{
    return str_starts_with(str_of(call->function->name), str_of(name));
}

static u32 count_of_kind(const Call *call, TypeId id)
{
    u32 count = 0;
    for (u32 i = 0; i < call->count; i++)
        count += call->types[i]->id == id;
    return count;
}

static void bind_elementwise(Context *context, Call *call, u32 arrays)
{
    /* A lambda's array comes first. */
    bool swapped = call->types[0]->id != TYPE_ARRAY;
    const Expr *array = call->arguments[swapped];
    const Expr *other = call->arguments[!swapped];
    /* An array cannot be NULL, so a NULL number counts as zero. */
    if (other->type->nullable && other->type->id != TYPE_NOTHING)
        other = EXPR_CALL_OF(context, "ifNull", other, expr_default(context, type_plain(context->shared, other->type)));
    call_set_argument(context, call, 0, array);
    call_set_argument(context, call, 1, other);
    const Expr *body = EXPR_CALL_OF(context, call->function->name, call_operand(context, call, arrays, swapped),
                                    call_operand(context, call, arrays, !swapped));
    call_use_lambda(context, call, arrays, body);
    call->kernel = run_array_map;
    call->result = type_array(context->shared, type_without_low_cardinality(context, body->type));
}

bool bind_collection_arithmetic(Context *context, Call *call)
{
    u32 arrays = count_of_kind(call, TYPE_ARRAY);
    u32 tuples = count_of_kind(call, TYPE_TUPLE);
    bool additive = is_named(call, "plus") || is_named(call, "minus") || is_named(call, "negate");
    bool multiplies = is_named(call, "multiply");
    u32 collections = arrays ? arrays : tuples;
    bool scales = collections == 1 && (arrays || multiplies || call->types[0]->layout >= LAYOUT_ARRAY);
    if (tuples == 2 && multiplies) {
        call->replacement = expr_call(context, STR("dotProduct"), call->arguments, 2);
        return true;
    }
    if (additive ? collections != call->count : !scales)
        return false;
    if (arrays && call->count == 2) {
        bind_elementwise(context, call, arrays);
    } else if (tuples) {
        Exprs fields = call_each_field(context, call, call->function->name);
        call->replacement = expr_call(context, STR("tuple"), fields.items, fields.count);
    }
    return tuples || call->count == 2;
}

static const Expr *reversed_tuple(Context *context, const Expr *tuple)
{
    Exprs fields = { 0 };
    for (u32 field = tuple->type->child_count; field > 0; field--)
        LIST_ADD(context->arena, &fields, expr_field(context, tuple, field - 1));
    return expr_call(context, STR("tuple"), fields.items, fields.count);
}

/* ClickHouse's concat joins Nullable tuples as text. */
static bool has_nullable(const Call *call)
{
    bool has = false;
    for (u32 i = 0; i < call->count; i++)
        has |= call->written[i]->type->nullable;
    return has;
}

bool bind_collection_sequence(Context *context, Call *call)
{
    if (call->count == 0 || count_of_kind(call, call->types[0]->id) != call->count)
        return false;
    TypeId id = call->types[0]->id;
    if (is_named(call, "concat") && (id == TYPE_ARRAY || id == TYPE_MAP || (id == TYPE_TUPLE && !has_nullable(call)))) {
        const char *name = id == TYPE_ARRAY ? "arrayConcat" : id == TYPE_MAP ? "mapConcat" : "tupleConcat";
        call->replacement = expr_call(context, str_of(name), call->arguments, call->count);
    } else if (is_named(call, "reverse") && id == TYPE_TUPLE) {
        call->replacement = reversed_tuple(context, call->arguments[0]);
    } else if (is_named(call, "reverse") && id == TYPE_ARRAY) {
        call->replacement = EXPR_CALL_OF(context, "arrayReverse", call->arguments[0]);
    } else if (id == TYPE_ARRAY && (is_form_of(call, "startsWith") || is_form_of(call, "endsWith"))) {
        bind_array_affix(context, call, is_form_of(call, "endsWith"));
    } else {
        return false;
    }
    return true;
}
